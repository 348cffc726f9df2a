//! Drops the moves whose register holds the value already.
//!
//! ```text
//! r1 = 0;  store r1;  r1 = 0;  store r1     =>     r1 = 0;  store r1;  store r1
//! ```

use crate::{Function, Kind, Operand, Reg, Registers};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Constant(u64),
    /// What a register held when it was first looked at, numbered.
    Opaque(u32),
}

/// What is known of the registers within one block.
struct Contents {
    /// By register; valid if its number is `epoch`.
    known: Vec<(u32, Content)>,
    epoch: u32,
    opaque: u32,
}

impl Contents {
    fn get(&mut self, reg: Reg) -> Content {
        if self.known[reg.index()].0 != self.epoch {
            self.opaque += 1;
            self.known[reg.index()] = (self.epoch, Content::Opaque(self.opaque));
        }
        self.known[reg.index()].1
    }

    /// Carries out a move, and returns whether it changed anything.
    fn copy(&mut self, registers: &Registers, to: &Operand, from: &Operand) -> bool {
        let Some((first, file)) = to.reg().and_then(|reg| Some((reg, registers.file_of(reg)?))) else { return true };
        let mut changed = false;
        for unit in 0..to.size() {
            let content = match from.reg() {
                Some(reg) => self.get(reg.offset(unit.into())),
                None => Content::Constant(registers.file(file).constant_unit(from.as_const().unwrap_or(0), unit)),
            };
            let entry = &mut self.known[first.index() + usize::from(unit)];
            changed |= std::mem::replace(entry, (self.epoch, content)) != (self.epoch, content);
        }
        changed
    }
}

pub(super) fn drop_redundant_moves<Op: Copy>(func: &mut Function<Op>, registers: &Registers) {
    let mut contents = Contents { known: Vec::new(), epoch: 0, opaque: 0 };
    for block in func.block_ids() {
        if func[block].insts.iter().filter(|&&inst| matches!(func[inst].kind, Kind::Copy)).nth(1).is_none() {
            continue;
        }
        contents.known.resize(Reg::FIRST_RESERVED.index(), (0, Content::Opaque(0)));
        contents.epoch += 1;
        let mut insts = std::mem::take(&mut func[block].insts);
        insts.retain(|&inst| {
            if let (Kind::Copy, [to], [from]) = (&func[inst].kind, func.results(inst), func.operands(inst)) {
                return contents.copy(registers, to, from);
            }
            for result in func.results(inst) {
                // Lanes that are switched on have missed the moves so far.
                contents.epoch += u32::from(registers.is_exec(result));
                let units = result.reg().map_or(0..0, |reg| reg.index()..reg.index() + usize::from(result.size()));
                contents.known.get_mut(units).into_iter().flatten().for_each(|entry| entry.0 = 0);
            }
            true
        });
        func[block].insts = insts;
    }
}
