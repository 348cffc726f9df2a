//! Removes instructions that nothing needs, including cycles of phis.

use crate::{Function, InstId, Kind, Machine, Operand};

/// Removes every instruction that has no effect and whose results do not lead to one, and sweeps the function.
///
/// An instruction of the target has an effect if it writes state or a physical register other than the flag, or has
/// no results at all.
pub fn remove_dead_code<M: Machine>(func: &mut Function<M::Op>, machine: &M) {
    let is_flag = |operand: &Operand| machine.registers().is_flag(operand);
    let mut used = vec![false; func.temp_count()];
    let mut needed = vec![false; func.inst_count()];
    // One backward sweep sees every use before its definition, except for phi operands on back edges.
    let mut passed_over = vec![false; func.temp_count()];
    let mut again = true;
    while std::mem::take(&mut again) {
        passed_over.fill(false);
        for block in func.blocks.iter().rev() {
            let mut flag_live = false;
            for &inst in block.insts.iter().rev() {
                let results = func.results(inst);
                let keep = needed[inst.index()]
                    || results.iter().any(|result| match result.as_temp() {
                        Some(temp) => used[temp.index()],
                        None => flag_live || !is_flag(result),
                    })
                    || has_effect(func, machine, inst);
                if !keep {
                    results.iter().filter_map(Operand::as_temp).for_each(|temp| passed_over[temp.index()] = true);
                    continue;
                }
                needed[inst.index()] = true;
                flag_live &= !results.iter().any(is_flag);
                for operand in func.operands(inst) {
                    match operand.as_temp() {
                        Some(temp) => {
                            used[temp.index()] = true;
                            again |= passed_over[temp.index()];
                        }
                        None => flag_live |= is_flag(operand),
                    }
                }
            }
        }
    }
    for block in &mut func.blocks {
        block.insts.retain(|inst| needed[inst.index()]);
    }
}

fn has_effect<M: Machine>(func: &Function<M::Op>, machine: &M, inst: InstId) -> bool {
    match &func[inst].kind {
        Kind::Op(op) => func.results(inst).is_empty() || machine.info(op).writes != 0,
        Kind::Entry | Kind::Spill { .. } => true,
        _ => false,
    }
}
