//! Whole clauses.

use prismc_machine::target::TargetError;
use smallvec::SmallVec;

use super::quadwords::Parts;
use super::tuple::{self, Formed, Ports};
use super::{Fau, Pool, TextureOperation, Tuple, port_write};
use crate::isa::*;

pub const MOST_TUPLES: usize = 8;

/// Where the fields of the header start.
const FLOW: u32 = 11;
const ENDS_HELPERS: u32 = 15;
const PREFETCH: u32 = 16;
const FREES_STAGING: u32 = 17;
const STAGING: u32 = 18;
const WAITS: u32 = 24;
const SLOT: u32 = 32;
const MESSAGE: u32 = 35;
const NEXT_MESSAGE: u32 = 40;
/// The bits of the header that are reserved, or ask for float modes that prismc does not know.
const UNKNOWN_MODES: u64 = 0x479f;

/// The kinds of flow. Others run clauses back to back, which nothing here needs.
const END: u8 = 0;
const RECONVERGE: u8 = 2;
const GO_ON: u8 = 3;

#[derive(Clone, Debug, Default)]
pub struct Clause {
    pub tuples: Vec<Tuple>,
    pub control: Control,
}

impl Clause {
    fn message(&self) -> Option<&Inst> {
        self.tuples.iter().map(|tuple| &tuple[1]).find(|inst| inst.name().message().is_some())
    }

    /// Appends its bytes. `next` is the clause that it falls into, if any.
    pub fn encode(&self, next: Option<&Clause>, out: &mut Vec<u8>) -> Result<(), TargetError> {
        let refuse = |tuple: &Tuple| illegal(&tuple[1], &format!("no tuple with {:?} and", tuple[0]));
        let formed = self.tuples.iter().map(|tuple| Formed::new(tuple).ok_or_else(|| refuse(tuple)));
        let formed: SmallVec<[Formed; MOST_TUPLES]> = formed.collect::<Result<_, _>>()?;
        let mut pool = Pool::default();
        formed.iter().for_each(|formed| pool.add(formed.fau));
        let (constants, relative) = pool.arrange(self.tuples.len());
        let tuples = self.tuples.iter().zip(&formed).enumerate().map(|(index, (tuple, formed))| {
            let before = &self.tuples[(index + self.tuples.len() - 1) % self.tuples.len()];
            let bits =
                pool.select(formed.fau).zip(tuple::assign_ports(tuple)).and_then(|((fau_selector, fau), reads)| {
                    let ports = Ports { reads, writes: before.each_ref().map(port_write), fau_selector };
                    Some(u128::from(ports.encode(index == 0)?) | tuple::encode(tuple, formed, reads, fau)?)
                });
            bits.ok_or_else(|| refuse(tuple))
        });
        Parts { header: self.header(next), tuples: tuples.collect::<Result<_, _>>()?, constants, relative }.pack(out);
        Ok(())
    }

    fn header(&self, next: Option<&Clause>) -> u64 {
        let kind =
            |clause: &Clause| clause.message().and_then(|inst| message_in_header(&inst.op)).map_or(0, |it| it as u8);
        let staging = self.message().map_or(0, |it| if it.staged.count > 0 { it.staged.first } else { it.dest.first });
        let control = self.control;
        let fields = [
            (if control.ends { END } else { [GO_ON, RECONVERGE][usize::from(control.reconverges)] }, FLOW),
            (control.ends_helpers.into(), ENDS_HELPERS),
            (next.is_some().into(), PREFETCH),
            (control.frees_staging.into(), FREES_STAGING),
            (staging, STAGING),
            (control.waits, WAITS),
            (control.slot, SLOT),
            (kind(self), MESSAGE),
            (next.map_or(0, kind), NEXT_MESSAGE),
        ];
        fields.into_iter().map(|(value, start)| u64::from(value) << start).sum()
    }
}

/// Two loads are served by other units than their opcodes suggest.
fn message_in_header(op: &Op) -> Option<Message> {
    match op.name() {
        Name::Load if op.get::<Segment>() == Segment::Uniform => Some(Message::Attribute),
        Name::LoadSpecial if op.get::<Raster>() == Raster::Z => Some(Message::DepthStencil),
        name => name.message(),
    }
}

/// How many staging registers the ADD instruction of a tuple reads and writes. The encoding does not say.
fn staging_counts(fma: &Inst, add: &Inst) -> (u8, u8) {
    use Name::*;
    let (op, words) = (&add.op, add.op.ty().words());
    match (add.name(), add.sources[2]) {
        (Load | Clock, _) => (0, words),
        (Store, _) => (words, 0),
        (Exchange, _) => (words, words),
        (CompareExchange, _) => (2 * words, words),
        (AtomicPaired, _) => {
            let takes_value = matches!(fma.name(), AtomicFor | AtomicReturnFor);
            (takes_value.into(), if matches!(fma.name(), AtomicReturnFor | AtomicOneReturnFor) { 2 } else { 0 })
        }
        (StoreConverted, _) => (op.components(), 0),
        // The blend descriptor says whether it is two or four.
        (Blend, _) => (4, 0),
        (AttributeAddress | AttributeAddressImm | AttributeTexelAddress, _) => (0, 3),
        (TextureComplete, Source::Constant(word)) => {
            TextureOperation::decode(word).map_or((0, 4), |it| (it.staged_words(), it.result_words()))
        }
        (Barrier, _) => (0, 0),
        _ => (0, op.vector_words()),
    }
}

fn decode_clause(parts: &Parts, program: &mut Program) -> Result<(), String> {
    let field = |start: u32, width: u32| (parts.header >> start & ((1 << width) - 1)) as u8;
    let blocks = parts.tuples.iter().enumerate().map(|(index, &bits)| Ports::decode(bits as u64, index == 0));
    let blocks: Vec<Ports> = blocks.collect::<Option<_>>().ok_or("a register block has an unknown mode")?;
    let (start, mut message) = (program.insts.len(), 0);
    for (index, (&bits, ports)) in parts.tuples.iter().zip(&blocks).enumerate() {
        let fau = Fau::decode(ports.fau_selector, &parts.constants, parts.relative).ok_or("a constant is missing")?;
        let mut pair = [tuple::decode(bits, 0, ports, fau)?, tuple::decode(bits, 1, ports, fau)?];
        for (decoded, written) in pair.iter_mut().zip(blocks[(index + 1) % blocks.len()].writes) {
            decoded.inst.dest = written.map(Span::one).unwrap_or_default();
        }
        if let Some(kind) = message_in_header(&pair[1].inst.op) {
            if std::mem::replace(&mut message, kind as u8) != 0 {
                return Err("the clause has two messages".into());
            }
            let (reads, writes) = staging_counts(&pair[0].inst, &pair[1].inst);
            let span = |count: u8| {
                check_span(if count > 0 { Span { first: field(STAGING, 6), count } } else { Span::default() })
            };
            pair[1].inst.staged = span(reads)?;
            if kind != Message::Blend {
                pair[1].inst.dest = span(writes)?;
            }
        }
        program.insts.extend(pair);
    }
    if message != field(MESSAGE, 5) {
        return Err("the header names another message".into());
    }
    if !matches!(field(FLOW, 3), END | RECONVERGE | GO_ON) || parts.header & UNKNOWN_MODES != 0 {
        return Err("the header has a mode that prismc does not know".into());
    }
    let control = Control {
        slot: field(SLOT, 3),
        waits: field(WAITS, 8),
        frees_staging: field(FREES_STAGING, 1) != 0,
        awaits_tile: false,
        reconverges: field(FLOW, 3) == RECONVERGE,
        ends_helpers: field(ENDS_HELPERS, 1) != 0,
        ends: field(FLOW, 3) == END,
    };
    let (offset, last) = (program.size, program.insts[program.insts.len() - 1].inst);
    let relative =
        |source| if let Source::Relative(bytes) = source { Some(i64::from(offset) + i64::from(bytes)) } else { None };
    let target = last.sources.into_iter().find_map(relative).filter(|_| last.name().is_branch());
    program.steps.push(Step { offset, insts: start..program.insts.len(), control, target });
    Ok(())
}

pub(in crate::isa) fn decode(code: &[u8]) -> Result<Program, DecodeError> {
    let mut program = Program::default();
    loop {
        let rest = &code[program.size as usize..];
        if rest.iter().take(4).all(|&byte| byte == 0) {
            return Ok(program);
        }
        let (parts, size) =
            Parts::unpack(rest.as_chunks().0).ok_or((program.size, "no whole clause starts here".into()))?;
        decode_clause(&parts, &mut program).map_err(|why| (program.size, why))?;
        program.size += 16 * size as u32;
    }
}
