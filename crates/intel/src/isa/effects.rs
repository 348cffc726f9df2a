//! What an instruction reads and writes, and which pipe runs it.

use std::ops::Range;

use super::{Arf, Inst, Op, Operand, Pipe, Place, Reduction, Type};
use crate::Gpu;

impl Inst {
    /// The bytes of the general registers from the first that it writes to the last. Empty if it names none directly.
    pub(crate) fn bytes_written(&self, gpu: Gpu) -> Range<u32> {
        self.bytes_of(gpu, &self.dst, self.send().map(|send| send.lengths.response))
    }

    /// The same for a source.
    pub(crate) fn bytes_read(&self, gpu: Gpu, index: usize) -> Range<u32> {
        let registers = self.send().map(|send| if index == 0 { send.lengths.first } else { send.lengths.second });
        self.bytes_of(gpu, &self.src[index], registers)
    }

    fn bytes_of(&self, gpu: Gpu, operand: &Operand, registers: Option<u8>) -> Range<u32> {
        let Place::Grf(start) = operand.place else { return 0..0 };
        let length = registers.map_or_else(|| operand.span(self.lanes), |it| u32::from(it) * gpu.register_bytes());
        start.into()..u32::from(start) + length
    }

    /// The bytes of the flags that its predicate reads, a bit for each.
    pub(crate) fn flags_tested(&self) -> u32 {
        match self.predicate.map(|predicate| predicate.reduction) {
            None => 0,
            Some(Reduction::None) => self.flag_bytes(1),
            Some(Reduction::Any(lanes) | Reduction::All(lanes)) => self.flag_bytes(lanes),
            Some(Reduction::AnyRegister | Reduction::AllRegisters) => self.flag_bytes(1) * 0x11,
        }
    }

    /// Those that its condition writes.
    pub(crate) fn flags_set(&self) -> u32 {
        if self.sets_flag() { self.flag_bytes(1) } else { 0 }
    }

    /// Those that an operand names.
    pub(crate) fn flags_in(&self, operand: &Operand) -> u32 {
        let Place::Arf { kind: Arf::Flag, number, byte } = operand.place else { return 0 };
        let start = u32::from(4 * number + byte);
        bits(start..start + operand.span(self.lanes))
    }

    fn flag_bytes(&self, alignment: u8) -> u32 {
        let start = (16 * u32::from(self.flag) + u32::from(self.group)) & !(u32::from(alignment) - 1);
        bits(start / 8..(start + u32::from(self.lanes.max(alignment))).div_ceil(8))
    }

    /// Without naming it.
    pub(crate) fn uses_accumulator(&self) -> bool {
        matches!(self.op, Op::Mac | Op::Mach | Op::Macl)
    }

    /// Without naming it.
    pub(crate) fn sets_accumulator(&self) -> bool {
        self.writes_accumulator || matches!(self.op, Op::Mach | Op::Macl | Op::Addc | Op::Subb)
    }

    /// Whether an operand is an architecture register other than the address register, the accumulator or a flag.
    pub(crate) fn names_thread_state(&self) -> bool {
        self.sources().iter().chain([&self.dst]).any(|operand| {
            matches!(operand.place, Place::Arf { kind, .. } if !matches!(kind, Arf::Address | Arf::Accumulator | Arf::Flag))
        })
    }

    /// The size of the elements that the ALU works on.
    pub(crate) fn execution_bytes(&self) -> u32 {
        let widest = self.sources().iter().map(|source| source.ty.bytes().max(2)).max().unwrap_or(4);
        let has_half = |operand: &Operand| operand.ty == Type::Hf;
        let converts_half = self.sources().iter().any(has_half) != has_half(&self.dst);
        if converts_half { widest.max(4) } else { widest }
    }

    /// Whether it finishes out of order, and so is waited for by a token.
    pub(crate) fn takes_token(&self, gpu: Gpu) -> bool {
        matches!((self.op, gpu), (Op::Send(_), _) | (Op::Math(_), Gpu::Dg2))
    }

    /// The pipe in whose distances it counts.
    pub(crate) fn pipe(&self, gpu: Gpu) -> Option<Pipe> {
        match self.op {
            Op::Sync(_) | Op::Nop | Op::Do | Op::HaltTarget => None,
            _ if self.takes_token(gpu) => None,
            Op::Math(_) => Some(Pipe::Math),
            _ if self.dst.ty == Type::Df => Some(Pipe::Long),
            _ if self.dst.ty.is_float() => Some(Pipe::Float),
            _ => Some(Pipe::Integer),
        }
    }

    /// What [`Pipe::Inferred`] stands for, where that is certain.
    pub(crate) fn inferred_pipe(&self) -> Option<Pipe> {
        let types = || self.sources().iter().map(|source| source.ty);
        if matches!(self.op, Op::Send(_) | Op::Sync(_)) || self.op.sources() == 0 {
            None
        } else if types().any(|ty| ty.bytes() == 8) {
            Some(Pipe::Long)
        } else if types().all(Type::is_float) {
            Some(Pipe::Float)
        } else {
            Some(Pipe::Integer)
        }
    }
}

fn bits(range: Range<u32>) -> u32 {
    ((1u64 << range.end.min(32)) - (1 << range.start.min(32))) as u32
}
