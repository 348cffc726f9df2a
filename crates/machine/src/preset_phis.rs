//! Sets a phi's constant before a branch, where the side that it comes from has nothing else to do.
//!
//! ```text
//!                              y = copy 1.0
//! if c { x = ... } else {}     if c { x = ... } else {}
//! z = phi x, 1.0          =>   z = phi x, y
//! ```
//!
//! The move would be all that the `else` does. `y` is live on that side only, so it can share a register with `x`, and
//! the side stays empty for the target to remove.

use crate::edges::Edge;
use crate::{Function, Graph, InstId, Kind, Operand, Part, Registers};
use smallvec::SmallVec;

/// The other side pays for the moves too, so there must be few.
const MOST_UNITS: u8 = 4;

/// Moves the constant operands of phis out of the empty sides of branches.
pub fn preset_phis<Op: Copy>(func: &mut Function<Op>, registers: &Registers) {
    for side in func.block_ids() {
        let &[head] = func[side].preds(Graph::Lane) else { continue };
        let Some(lane_edge) = Edge::leaving(func, side, Graph::Lane) else { continue };
        let depth = func[head].loop_depth;
        if func[head].succs(Graph::Lane).len() < 2
            || func[lane_edge.to].loop_depth != depth
            || func[side].insts.iter().any(|&inst| func[inst].part == Part::Body)
        {
            continue;
        }
        let is_uniform = func[side].preds(Graph::Wave) == [head] && func[side].succs(Graph::Wave) == [lane_edge.to];
        let wave_edge = Edge::leaving(func, side, Graph::Wave).filter(|_| is_uniform);
        let mut constants = SmallVec::<[(InstId, usize); 4]>::new();
        for edge in wave_edge.into_iter().chain([lane_edge]) {
            let phis = edge.phis(func, registers).filter(|&phi| func.operands(phi)[edge.operand].as_const().is_some());
            constants.extend(phis.map(|phi| (phi, edge.operand)));
        }
        if constants.iter().map(|&(phi, _)| u32::from(func.phi_result(phi).size())).sum::<u32>() > MOST_UNITS.into() {
            continue;
        }
        // The last instruction is likely to be the comparison, which targets like to have next to the branch.
        let body = func.part_range(head, Part::Body);
        let exec_is_final = |&inst: &InstId| !func.results(inst).iter().any(|result| registers.is_exec(result));
        let place = body.end - usize::from(func[head].insts[body].last().is_some_and(exec_is_final));
        for (phi, operand) in constants {
            let preset = Operand::temp(func.new_temp(func.phi_result(phi).class()));
            let constant = std::mem::replace(&mut func.operands_mut(phi)[operand], preset);
            let copy = func.new_inst(Kind::Copy, Part::Body, func[phi].position, &[preset], &[constant]);
            func[head].insts.insert(place, copy);
        }
    }
}
