//! Which registers hold nothing at each swap. There is no instruction that swaps, and three moves through a third
//! register are cheaper than three exclusive ors.

use prismc_machine::layout::solve_backward;
use prismc_machine::{BlockId, Function, Graph, InstId, Kind, Operand, Reg};

use super::description::Operation;

/// For each swap, the first of the `work_registers` that nothing reads before it is written again, if there is one.
pub fn at_swaps(func: &Function<Operation>, work_registers: u8) -> Vec<(InstId, Reg)> {
    if !func.all_insts().any(|inst| matches!(func[inst].kind, Kind::Swap)) {
        return Vec::new();
    }
    let block = |index: usize| &func[BlockId(index as u32)];
    let live_before = |live: u64, &inst: &InstId| live & !mask(func.results(inst)) | mask(func.operands(inst));
    let live_at_exits = solve_backward(
        func.block_ids().count(),
        |index| block(index).succs(Graph::Lane).iter().map(|next| next.index()),
        |index, live| block(index).insts.iter().rfold(live, live_before),
    );
    let mut found = Vec::new();
    for (index, mut live) in live_at_exits.into_iter().enumerate() {
        for inst in block(index).insts.iter().rev() {
            live = live_before(live, inst);
            if matches!(func[*inst].kind, Kind::Swap) && live.trailing_ones() < work_registers.into() {
                found.push((*inst, Reg(live.trailing_ones() as u16)));
            }
        }
    }
    found.sort_unstable_by_key(|&(inst, _)| inst);
    found
}

fn mask(operands: &[Operand]) -> u64 {
    let units = |operand: &Operand| Some(((1u64 << operand.size()) - 1) << operand.reg()?.0);
    operands.iter().filter_map(units).fold(0, |all, units| all | units)
}
