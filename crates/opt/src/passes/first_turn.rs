//! The part of `simplify-regions` for an opening test that is the same in every turn. It can only leave in the first.
//!
//! ```text
//! loop (sum = 0) {                        loop (sum = 0) {
//!   if c { exit (sum) }           =>        if c { exit (0) }
//!   continue (sum + f())                    continue (sum + f())
//! }                                       }
//! ```
//!
//! What the loop computes may then be dead.

use prismc_ir::{Function, Op, RegionId, Value};

use crate::facts::opening_test;

/// How many operations deep a condition is searched.
const DEPTH: u32 = 3;

/// Changes the loop that `inst` runs, and returns whether it did.
pub(super) fn pass_first_values(func: &mut Function, inst: Value, region: RegionId) -> bool {
    let Some((condition, test)) = opening_test(func, region) else { return false };
    let ends = [0, 1].map(|arm| func.terminator(test.arms[arm]));
    let Some(side) = ends.iter().position(|&end| func[end].op == Op::Exit(region)) else { return false };
    // An arm that may go round the loop again could leave in a later turn.
    let is_straight = func.blocks[test.arms[side]].len() == 1;
    if !is_straight || !is_invariant(func, condition, (inst, region), DEPTH) {
        return false;
    }
    let mut changed = false;
    for position in 0..func.args(ends[side]).len() {
        if let Op::Param(of, index) = func[func.args(ends[side])[position]].op
            && of == region
        {
            func.args_mut(ends[side])[position] = func.args(inst)[index as usize];
            changed = true;
        }
    }
    changed
}

/// A sweep numbers all that is inside a loop, but for its parameters, after the instruction that runs it.
fn is_invariant(func: &Function, value: Value, the_loop @ (inst, region): (Value, RegionId), depth: u32) -> bool {
    match func[value].op {
        Op::Param(of, _) => of != region && value < inst,
        op if op.is_global() || value < inst => true,
        op => {
            op.is_pure()
                && depth > 0
                && func.args(value).iter().all(|&arg| is_invariant(func, arg, the_loop, depth - 1))
        }
    }
}
