//! Whether a discard has to stop its lanes, or may let them run on as helpers.

use prismc_ir::{Function, Op, Place, RegionKind, Shader, Space, SubgroupOp, Value};

/// Whether a discarded lane that goes on as a helper must not get to this instruction, since it could hang, fault or
/// be seen there.
pub fn harms_discarded_lane(shader: &Shader, value: Value) -> bool {
    let func = &shader.func;
    match func[value].op {
        Op::Region(region) => func.regions[region].kind == RegionKind::Loop,
        Op::Load(place) | Op::Store(place) | Op::Atomic(place, ..) => match place {
            Place::Bytes { var, .. } => {
                func.constant(func.args(value)[1]).is_none() && shader.vars[var].space != Space::Uniform
            }
            // What a preamble has left in a register.
            Place::Path(_) => false,
            _ => true,
        },
        Op::Subgroup(op) => !matches!(op, SubgroupOp::QuadBroadcast | SubgroupOp::QuadSwap(_)),
        _ => false,
    }
}

/// Whether so little follows a discard, and only arithmetic, that stopping early would cost more than it saves.
pub fn is_nearly_last(func: &Function, discard: Value) -> bool {
    const MOST_OPERATIONS: usize = 6;
    let is_free = |&&value: &&Value| matches!(func[value].op, Op::Output(_) | Op::Extract(_) | Op::Vec | Op::Return);
    let from_end = func.blocks[Function::BODY].iter().rev().filter(|value| !is_free(value));
    from_end.take(MOST_OPERATIONS + 1).find(|&&value| !func[value].op.is_pure()) == Some(&discard)
}
