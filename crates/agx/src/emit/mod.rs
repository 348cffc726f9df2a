//! From allocated machine IR to bytes: real instructions, the nesting counter, hints, waits, and the encoding.

mod expand;
mod hints;
mod nesting;
mod tree;
mod waits;

use std::ops::{BitOr, Range};

use prismc_ir::Stage;
use prismc_machine::Function;
use prismc_machine::select::Result;
use prismc_machine::target::{CodeSettings, TargetError};

use crate::abi::stack_dwords;
use crate::backend::description::Operation;
use crate::backend::{CACHE_HINTS, SKIP_IDLE_CODE};
use crate::isa::{self, Field, Inst, Op, Opcode, Operand, Size};
pub use tree::{Label, Mark};

/// A frame's dwords are counted in a signed half.
const MOST_STACK_BYTES: u32 = 127 << 10;

/// What a program is launched as.
#[derive(Clone, Copy)]
pub struct Frame {
    /// `None` for a preamble.
    pub stage: Option<Stage>,
    /// It runs in the driver's loop over the samples.
    pub per_sample: bool,
    /// `r1l` has a mask of samples throughout.
    pub holds_samples: bool,
    /// Of the local variables, which lie below the spills.
    pub local_bytes: u32,
}

#[derive(Default)]
pub struct Assembled {
    pub bytes: Vec<u8>,
    /// The position of each instruction in the machine IR, or 0.
    pub origins: Vec<u32>,
    pub scratch_bytes: u32,
    /// The halves that were spilled.
    pub spills: u32,
}

/// An instruction with its position in the machine IR.
#[derive(Clone, Copy)]
struct Placed {
    inst: Inst,
    origin: u32,
}

/// The program in its final order. Instructions are named by their index in one list.
#[derive(Clone, Copy)]
enum Line {
    Inst(usize),
    /// A jump to the target with this number.
    Jump(Opcode, usize),
    Target(usize),
}

/// A set of register halves.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Halves([u64; 4]);

impl Halves {
    fn insert(&mut self, halves: Range<u16>) {
        halves.for_each(|half| self.0[usize::from(half / 64)] |= 1 << (half % 64));
    }

    fn remove(&mut self, halves: Range<u16>) {
        halves.for_each(|half| self.0[usize::from(half / 64)] &= !(1 << (half % 64)));
    }

    fn meets(&self, mut halves: Range<u16>) -> bool {
        halves.any(|half| self.0[usize::from(half / 64)] >> (half % 64) & 1 != 0)
    }
}

impl BitOr for Halves {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }
}

/// The instructions in any order, and the lines that order them.
struct Program {
    insts: Vec<Placed>,
    lines: Vec<Line>,
    targets: usize,
}

impl Program {
    fn push(&mut self, inst: Inst, origin: u32) {
        self.lines.push(Line::Inst(self.insts.len()));
        self.insts.push(Placed { inst, origin });
    }

    fn push_bare(&mut self, op: impl Into<Op>, sources: &[Operand]) {
        self.push(Inst::new(op, Operand::NONE, sources), 0);
    }
}

pub fn emit(
    func: &Function<Operation>,
    frame: Frame,
    spilled_halves: u32,
    settings: &CodeSettings,
) -> Result<Assembled> {
    let spill_base = frame.local_bytes.next_multiple_of(4);
    let scratch_bytes = (spill_base + 2 * spilled_halves).next_multiple_of(16);
    // A larger offset goes through r1.
    let most = if frame.holds_samples { u16::MAX.into() } else { MOST_STACK_BYTES };
    if scratch_bytes > most {
        return Err(TargetError::unsupported(format!("a stack of {scratch_bytes} bytes")));
    }
    let expand::Expanded { mut insts, marks, exported, shuffles } = expand::expand(func, frame, spill_base);
    let tree = tree::build(&marks, &mut insts);
    if settings.runs(CACHE_HINTS) {
        hints::mark(&tree, &mut insts, exported);
    }
    let last_output = insts.iter_mut().rfind(|placed| placed.inst.op.opcode == Opcode::StoreOutput);
    let has_outputs = last_output.map(|last| last.inst.op = last.inst.op.set(Field::Last, true)).is_some();
    // The hardware has no need of a register here. Tools that compare statistics take a count of zero for a missing one.
    let is_empty = frame.stage == Some(Stage::Compute) && insts.iter().all(|placed| placed.inst.writes().is_empty());

    let mut program = Program { lines: Vec::with_capacity(insts.len() + 16), insts, targets: 0 };
    let adjust = |dwords: u32| Operand { sign_extend: true, ..Operand::immediate(dwords & 0xffff) };
    if scratch_bytes > 0 {
        program.push_bare(Opcode::StackAdjust, &[adjust(stack_dwords(scratch_bytes))]);
    }
    if shuffles || is_empty || (!marks.is_empty() && !frame.per_sample) {
        let size = if shuffles || is_empty { Size::B32 } else { Size::B16 };
        program.push(expand::load_immediate(Operand::register(0, size), 0), 0);
    }
    nesting::lay_out(&tree, &mut program, settings.runs(SKIP_IDLE_CODE));
    waits::insert(&mut program, frame.stage == Some(Stage::Fragment));
    match frame.stage {
        Some(Stage::Fragment) if frame.per_sample && scratch_bytes > 0 => {
            program.push_bare(Opcode::StackAdjust, &[adjust(stack_dwords(scratch_bytes).wrapping_neg())]);
        }
        Some(Stage::Fragment) => {}
        Some(Stage::Vertex) if !has_outputs => {
            program.push_bare(Opcode::NoOutputs, &[]);
            program.push_bare(Opcode::Stop, &[]);
        }
        _ => program.push_bare(Opcode::Stop, &[]),
    }
    Ok(Assembled { scratch_bytes, ..assemble(&program)? })
}

fn assemble(program: &Program) -> std::result::Result<Assembled, isa::Error> {
    let (mut bytes, mut origins) = (Vec::with_capacity(7 * program.lines.len()), Vec::new());
    let (mut offsets, mut jumps) = (vec![0; program.targets], Vec::new());
    for &line in &program.lines {
        match line {
            Line::Inst(index) => {
                isa::encode(&program.insts[index].inst, &mut bytes)?;
                origins.push(program.insts[index].origin);
            }
            Line::Jump(opcode, target) => {
                jumps.push((bytes.len(), target));
                isa::encode(&Inst::new(opcode, Operand::NONE, &[Operand::immediate(0)]), &mut bytes)?;
                origins.push(0);
            }
            Line::Target(target) => offsets[target] = bytes.len(),
        }
    }
    // A jump has two bytes of opcode, and then its distance.
    for (at, target) in jumps {
        bytes[at + 2..at + 6].copy_from_slice(&(offsets[target] as i32 - at as i32).to_le_bytes());
    }
    Ok(Assembled { bytes, origins, ..Assembled::default() })
}
