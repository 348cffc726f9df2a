//! Turns a parallel copy into a sequence of moves and swaps.
//!
//! ```text
//! r0, r1, r2, r3 = r1, r0, r0, 7     =>     r2 = r0;  r3 = 7;  swap r0, r1
//! ```
//!
//! The copy is cut into units, ordered so that nothing is overwritten before it is read, and neighbouring units are
//! joined again where the file has wider moves.

use crate::{File, FileInfo, Function, InstId, Kind, Operand, Part, Reg, Registers, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    Reg(Reg),
    Const(u64),
}

#[derive(Clone, Copy, Debug)]
struct Move {
    file: File,
    to: Reg,
    from: Source,
    size: u8,
    is_swap: bool,
}

/// Collects the moves of one parallel copy at a time.
pub(crate) struct ParallelCopy<'a> {
    registers: &'a Registers,
    pending: Vec<Move>,
    ordered: Vec<Move>,
    /// By register: how many pending moves read it.
    readers: Vec<u16>,
    /// By register: one more than the index of the pending move that writes it, or zero.
    writer: Vec<u16>,
}

impl<'a> ParallelCopy<'a> {
    pub fn new(registers: &'a Registers) -> Self {
        let table = vec![0; Reg::FIRST_RESERVED.index()];
        ParallelCopy { registers, pending: Vec::new(), ordered: Vec::new(), readers: table.clone(), writer: table }
    }

    /// Adds a copy of `size` units to a register of `file`.
    pub fn add_move(&mut self, file: File, to: Reg, from: Reg, size: u8) {
        if to != from {
            for unit in 0..size.into() {
                self.add_unit(file, to.offset(unit), Source::Reg(from.offset(unit)));
            }
        }
    }

    /// Adds a copy of `size` units of an operand that has its register, from unit `skip` on.
    pub fn add_operand(&mut self, file: File, to: Reg, from: &Operand, skip: u8, size: u8) {
        if let Value::Const(bits) = from.value() {
            for unit in 0..size {
                let bits = self.registers.file(file).constant_unit(bits, skip + unit);
                self.add_unit(file, to.offset(unit.into()), Source::Const(bits));
            }
        } else if let Some(reg) = from.reg() {
            self.add_move(file, to, reg.offset(skip.into()), size);
        }
    }

    fn add_unit(&mut self, file: File, to: Reg, from: Source) {
        self.pending.push(Move { file, to, from, size: 1, is_swap: false });
    }

    /// Appends the instructions for all that was added to `out`, and starts afresh.
    #[inline]
    pub fn emit<Op: Copy>(&mut self, func: &mut Function<Op>, part: Part, position: u32, out: &mut Vec<InstId>) {
        if self.pending.is_empty() {
            return;
        }
        self.order();
        for Move { to, from, size, is_swap, .. } in self.ordered.drain(..) {
            let to = Operand::physical(to, size);
            let from = match from {
                Source::Reg(reg) => Operand::physical(reg, size),
                Source::Const(bits) => Operand::constant(bits, size),
            };
            out.push(match is_swap {
                true => func.new_inst(Kind::Swap, part, position, &[to, from], &[to, from]),
                false => func.new_inst(Kind::Copy, part, position, &[to], &[from]),
            });
        }
    }

    fn order(&mut self) {
        let mut pending = std::mem::take(&mut self.pending);
        pending.sort_unstable_by_key(|step| step.to);
        for (index, step) in pending.iter().enumerate() {
            self.writer[step.to.index()] = index as u16 + 1;
            if let Source::Reg(from) = step.from {
                self.readers[from.index()] += 1;
            }
        }
        // `ordered` doubles as a first-in, first-out queue, which keeps the units of a tuple next to each other.
        self.ordered.extend(pending.iter().filter(|step| self.readers[step.to.index()] == 0));
        let mut next = 0;
        while let Some(&step) = self.ordered.get(next) {
            next += 1;
            self.writer[step.to.index()] = 0;
            if let Source::Reg(from) = step.from {
                self.readers[from.index()] -= 1;
                if let (0, writer @ 1..) = (self.readers[from.index()], self.writer[from.index()]) {
                    self.ordered.push(pending[usize::from(writer) - 1]);
                }
            }
        }
        for step in &pending {
            if self.writer[step.to.index()] != 0 {
                self.rotate(&pending, *step);
            }
        }
        pending.clear();
        self.pending = pending;
        self.widen();
    }

    /// Carries out the cycle that `first` is part of.
    fn rotate(&mut self, pending: &[Move], first: Move) {
        let scratch = self.registers.file(first.file).swap_scratch;
        if let Some(scratch) = scratch {
            self.ordered.push(Move { to: scratch, from: Source::Reg(first.to), ..first });
        }
        let mut step = first;
        loop {
            (self.writer[step.to.index()], self.readers[step.to.index()]) = (0, 0);
            match step.from {
                Source::Reg(from) if from != first.to => {
                    self.ordered.push(Move { is_swap: scratch.is_none(), ..step });
                    step = pending[usize::from(self.writer[from.index()]) - 1];
                }
                _ => break,
            }
        }
        if let Some(scratch) = scratch {
            self.ordered.push(Move { from: Source::Reg(scratch), ..step });
        }
    }

    fn widen(&mut self) {
        let mut kept = 0;
        for next in 0..self.ordered.len() {
            let mut step = self.ordered[next];
            let info = self.registers.file(step.file);
            while let Some(joined) = self.ordered[..kept].last().and_then(|&low| join(info, low, step)) {
                (step, kept) = (joined, kept - 1);
            }
            self.ordered[kept] = step;
            kept += 1;
        }
        self.ordered.truncate(kept);
    }
}

/// One move that does both. Aligned halves cannot overlap crosswise, so their order does not matter.
fn join(info: &FileInfo, low: Move, high: Move) -> Option<Move> {
    let size = low.size * 2;
    let adjoin = |low: Reg, high: Reg| low.0.is_multiple_of(size.into()) && low.offset(u16::from(size) / 2) == high;
    let alike = (low.file, low.size, low.is_swap) == (high.file, high.size, high.is_swap);
    if size > info.widest_move || !alike || !adjoin(low.to, high.to) {
        return None;
    }
    let half_bits = u32::from(low.size) * u32::from(info.unit_bits);
    let from = match (low.from, high.from) {
        (Source::Reg(low), Source::Reg(high)) if adjoin(low, high) && !spans_two_kinds(info, low, high) => {
            Source::Reg(low)
        }
        (Source::Const(low), Source::Const(high)) if half_bits <= 32 => {
            let sign = if low >> (half_bits - 1) == 0 { 0 } else { (1 << half_bits) - 1 };
            (high == sign).then_some(Source::Const(low | high << half_bits))?
        }
        _ => return None,
    };
    (!spans_two_kinds(info, low.to, high.to)).then_some(Move { from, size, ..low })
}

fn spans_two_kinds(info: &FileInfo, low: Reg, high: Reg) -> bool {
    info.is_general(low, 1) != info.is_general(high, 1)
}
