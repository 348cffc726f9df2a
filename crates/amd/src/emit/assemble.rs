//! Blocks to bytes: the code, then `s_code_end` padding, then the constant data.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Exit, Program, TEMPORARY};
use crate::isa::{Format, Illegal, Inst, Opcode, Operand, Reg, WaveSize, encode};

const CACHE_LINE: usize = 64;
/// The hardware fetches this many lines ahead, so they must hold no data that could pass for instructions.
const PREFETCHED_LINES: usize = 3;
/// `s_getpc_b64`, two additions with literals, `s_setpc_b64`.
const LONG_JUMP_BYTES: usize = 24;

/// The bytes of a shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assembled {
    pub bytes: Vec<u8>,
    /// The length of the code, without padding and data.
    pub code_size: usize,
    /// By rising offset. Each holds until the next.
    pub positions: Vec<SourcePosition>,
}

/// Where in the source the code from a byte offset on comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourcePosition {
    pub offset: u32,
    pub position: u32,
}

/// A branch at the end of a block.
#[derive(Clone, Copy)]
struct Jump {
    opcode: Opcode,
    target: usize,
    /// Whether the target is beyond the reach of 16 bits.
    long: bool,
}

impl Jump {
    fn size(&self) -> usize {
        match (self.long, self.opcode) {
            (false, _) => 4,
            (true, Opcode::s_branch) => LONG_JUMP_BYTES,
            (true, _) => 4 + LONG_JUMP_BYTES,
        }
    }
}

/// A block on its way into the binary.
struct Piece {
    /// Its instructions, in [`Bodies::bytes`].
    body: Range<usize>,
    jumps: SmallVec<[Jump; 2]>,
    /// If it heads an innermost loop, the loop's last block.
    loop_end: Option<usize>,
    /// Its place in the binary.
    offset: usize,
}

impl Piece {
    fn size(&self) -> usize {
        self.body.len() + self.jumps.iter().map(Jump::size).sum::<usize>()
    }
}

/// The instructions of all blocks without their branches, and the places in them that matter later.
#[derive(Default)]
struct Bodies {
    bytes: Vec<u8>,
    positions: Vec<SourcePosition>,
    /// For each constant address: the block, and the offset that `s_getpc_b64` returns.
    addresses: Vec<(usize, usize)>,
}

pub(super) fn assemble(program: &Program, constant_data: &[u8]) -> Result<Assembled, Illegal> {
    let (bodies, mut pieces) = encode_bodies(program)?;
    mark_innermost_loops(&mut pieces);
    while lay_out(&mut pieces) {}

    let mut bytes = Vec::with_capacity(bodies.bytes.len() + 8 * pieces.len() + 5 * CACHE_LINE + constant_data.len());
    let mut positions = bodies.positions;
    let mut unplaced = positions.iter_mut().peekable();
    for piece in &pieces {
        pad(&mut bytes, piece.offset, Opcode::s_nop, program.wave)?;
        bytes.extend_from_slice(&bodies.bytes[piece.body.clone()]);
        while let Some(entry) = unplaced.next_if(|entry| (entry.offset as usize) < piece.body.end) {
            entry.offset = (piece.offset + entry.offset as usize - piece.body.start) as u32;
        }
        for jump in &piece.jumps {
            encode_jump(jump, pieces[jump.target].offset, program.wave, &mut bytes)?;
        }
    }
    let code_size = bytes.len();
    let data_start = code_size.next_multiple_of(CACHE_LINE) + PREFETCHED_LINES * CACHE_LINE;
    pad(&mut bytes, data_start, Opcode::s_code_end, program.wave)?;
    bytes.extend_from_slice(constant_data);
    for (block, after_getpc) in bodies.addresses {
        let pc = pieces[block].offset + after_getpc - pieces[block].body.start;
        let distance = (data_start - pc) as i32;
        bytes[pc + 4..pc + 8].copy_from_slice(&distance.to_le_bytes());
    }
    Ok(Assembled { bytes, code_size, positions })
}

fn encode_bodies(program: &Program) -> Result<(Bodies, Vec<Piece>), Illegal> {
    let (wave, mut bodies) = (program.wave, Bodies::default());
    bodies.bytes.reserve(8 * program.blocks.iter().map(|block| block.insts.len()).sum::<usize>());
    let mut pieces = Vec::with_capacity(program.blocks.len());
    let mut previous: Option<&Inst> = None;
    for (index, block) in program.blocks.iter().enumerate() {
        let start = bodies.bytes.len();
        for inst in &block.insts {
            if inst.position != 0 && bodies.positions.last().is_none_or(|last| last.position != inst.position) {
                bodies.positions.push(SourcePosition { offset: bodies.bytes.len() as u32, position: inst.position });
            }
            if previous.is_some_and(|previous| is_hazard(previous, inst)) {
                encode(&Inst::with_imm(Opcode::s_nop, 0), wave, &mut bodies.bytes)?;
            }
            if let (Opcode::p_constant_address, Some(pair)) = (inst.opcode, inst.def(0).reg()) {
                bodies.addresses.push((index, bodies.bytes.len() + 4));
                encode_relative_address(pair, 0, Operand::ZERO, wave, &mut bodies.bytes)?;
            } else {
                encode(inst, wave, &mut bodies.bytes)?;
            }
            previous = Some(inst);
        }
        let jumps = jumps(block.exit, index + 1);
        previous = previous.filter(|_| jumps.is_empty());
        pieces.push(Piece { body: start..bodies.bytes.len(), jumps, loop_end: None, offset: 0 });
    }
    Ok((bodies, pieces))
}

/// The one hazard of gfx10.3 that our code can meet: an image instruction of four words or more can hang if the
/// scalar instruction right before it brings lanes back.
fn is_hazard(previous: &Inst, next: &Inst) -> bool {
    next.format() == Format::Mimg && previous.format().is_salu() && previous.writes_exec() && next.nsa_words() > 1
}

/// The branches that a block needs if the block `next` follows it.
fn jumps(exit: Exit, next: usize) -> SmallVec<[Jump; 2]> {
    let (conditional, last) = match exit {
        Exit::End => (None, next),
        Exit::Jump(target) => (None, target),
        Exit::Branch { opcode, taken, otherwise, .. } if taken == next => (Some((opposite(opcode), otherwise)), taken),
        Exit::Branch { opcode, taken, otherwise, .. } => (Some((opcode, taken)), otherwise),
    };
    let wanted = conditional.into_iter().chain((last != next).then_some((Opcode::s_branch, last)));
    wanted.map(|(opcode, target)| Jump { opcode, target, long: false }).collect()
}

fn opposite(branch: Opcode) -> Opcode {
    // Opposite conditions differ in the lowest bit of their numbers.
    Opcode::from_number(Format::Sopp, branch.info().number ^ 1).unwrap_or(branch)
}

fn mark_innermost_loops(pieces: &mut [Piece]) {
    let mut latest_header = None;
    for index in 0..pieces.len() {
        for jump in pieces[index].jumps.clone() {
            if jump.target <= index && Some(jump.target) >= latest_header {
                pieces[jump.target].loop_end = Some(index);
                latest_header = Some(jump.target);
            }
        }
    }
}

/// Places the pieces. Returns whether a jump turned out to be long, so that they must be placed again.
fn lay_out(pieces: &mut [Piece]) -> bool {
    let mut offset = 0;
    for index in 0..pieces.len() {
        if let Some(end) = pieces[index].loop_end {
            offset += loop_padding(offset, pieces[index..=end].iter().map(Piece::size).sum());
        }
        pieces[index].offset = offset;
        offset += pieces[index].size();
    }
    let mut grew = false;
    for index in 0..pieces.len() {
        let mut after = pieces[index].offset + pieces[index].body.len();
        for which in 0..pieces[index].jumps.len() {
            let jump = pieces[index].jumps[which];
            after += jump.size();
            if !jump.long && i16::try_from((pieces[jump.target].offset as i64 - after as i64) / 4).is_err() {
                (pieces[index].jumps[which].long, grew) = (true, true);
            }
        }
    }
    grew
}

/// The padding that saves a loop a cache line, if the loop is short or the padding is.
fn loop_padding(offset: usize, size: usize) -> usize {
    let (lines, padding) = (size.div_ceil(CACHE_LINE), offset.next_multiple_of(CACHE_LINE) - offset);
    let straddles = (offset % CACHE_LINE + size).div_ceil(CACHE_LINE) > lines;
    if straddles && (lines <= PREFETCHED_LINES || padding < CACHE_LINE / 2) { padding } else { 0 }
}

fn pad(bytes: &mut Vec<u8>, to: usize, filler: Opcode, wave: WaveSize) -> Result<(), Illegal> {
    let start = bytes.len();
    if start < to {
        encode(&Inst::with_imm(filler, 0), wave, bytes)?;
    }
    while bytes.len() < to {
        bytes.extend_from_within(start..start + 4);
    }
    Ok(())
}

fn encode_jump(jump: &Jump, target: usize, wave: WaveSize, bytes: &mut Vec<u8>) -> Result<(), Illegal> {
    let distance = |bytes: &[u8]| target as i32 - (bytes.len() as i32 + 4);
    if !jump.long {
        return encode(&Inst::with_imm(jump.opcode, distance(bytes) / 4), wave, bytes);
    }
    if jump.opcode != Opcode::s_branch {
        encode(&Inst::with_imm(opposite(jump.opcode), LONG_JUMP_BYTES as i32 / 4), wave, bytes)?;
    }
    let distance = distance(bytes);
    encode_relative_address(TEMPORARY, distance, Operand::Literal((distance >> 31) as u32), wave, bytes)?;
    encode(&Inst::new(Opcode::s_setpc_b64, &[], &[Operand::Reg(TEMPORARY, 2)]), wave, bytes)
}

/// Sets `pair` to the address after the first of these instructions, plus the 64 bits `low` and `high`.
fn encode_relative_address(
    pair: Reg,
    low: i32,
    high: Operand,
    wave: WaveSize,
    bytes: &mut Vec<u8>,
) -> Result<(), Illegal> {
    let halves = [Operand::Reg(pair, 1), Operand::Reg(pair.offset(1), 1)];
    encode(&Inst::new(Opcode::s_getpc_b64, &[Operand::Reg(pair, 2)], &[]), wave, bytes)?;
    encode(&Inst::new(Opcode::s_add_u32, &[halves[0]], &[halves[0], Operand::Literal(low as u32)]), wave, bytes)?;
    encode(&Inst::new(Opcode::s_addc_u32, &[halves[1]], &[halves[1], high]), wave, bytes)
}
