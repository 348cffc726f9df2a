//! Reads a value where it came from, if that lets a move go.
//!
//! ```text
//! r5 = r2;  r6 = add r5, r0     =>     r6 = add r2, r0
//! ```
//!
//! Such moves come from splitting a tuple that stays live, since two temporaries never share a register.

use crate::{Function, InstId, Kind, Operand, Reg, Registers};

/// How many instructions after a move its last reader may be.
const REACH: usize = 24;

pub(super) fn forward_moves<Op: Copy>(func: &mut Function<Op>, registers: &Registers) {
    let mut any = false;
    for block in func.block_ids() {
        for place in 0..func[block].insts.len() {
            let inst = func[block].insts[place];
            let Some((to, from)) = plain_move(func, registers, inst) else { continue };
            let Some(last) = last_reader(func, registers, &func[block].insts[place + 1..], to, from) else { continue };
            for place in place + 1..=place + 1 + last {
                let operands = func.operands_mut(func[block].insts[place]).iter_mut();
                for operand in operands.filter(|operand| covers(operand, to)) {
                    operand.set_reg(from);
                    operand.set_dies(false);
                }
            }
            func.remove(inst);
            any = true;
        }
    }
    if any {
        func.sweep();
    }
}

/// The result and the source of a move of one unit within the allocated range of a file.
#[inline]
fn plain_move<Op: Copy>(func: &Function<Op>, registers: &Registers, inst: InstId) -> Option<(Reg, Reg)> {
    let (Kind::Copy, [result], [source]) = (&func[inst].kind, func.results(inst), func.operands(inst)) else {
        return None;
    };
    let (to, from) = (result.reg()?, source.reg()?);
    let info = registers.file(registers.file_of(to)?);
    (result.size() == 1 && info.is_general(to, 1) && info.is_general(from, 1)).then_some((to, from))
}

/// The place in `insts` where the value in `to` dies, if every read until then could as well be of `from`.
fn last_reader<Op: Copy>(
    func: &Function<Op>,
    registers: &Registers,
    insts: &[InstId],
    to: Reg,
    from: Reg,
) -> Option<usize> {
    for (place, &inst) in insts.iter().take(REACH).enumerate() {
        let (results, mut dies) = (func.results(inst), false);
        for operand in func.operands(inst).iter().filter(|operand| covers(operand, to)) {
            let is_free = operand.as_temp().is_some_and(|temp| temp.size() == 1 && temp.class().align == 1)
                && !operand.is_constrained()
                && !results.iter().any(Operand::is_constrained);
            if !is_free || func[inst].op().is_none() {
                return None;
            }
            dies |= operand.dies();
        }
        if dies {
            return Some(place);
        }
        if results.iter().any(|result| covers(result, to) || covers(result, from) || registers.is_exec(result)) {
            return None;
        }
    }
    None
}

fn covers(operand: &Operand, reg: Reg) -> bool {
    operand.reg().is_some_and(|first| (first..first.offset(operand.size().into())).contains(&reg))
}
