//! How each value is used, which selection must know ahead of its walk.

use prismc_ir::{Block, Function, IdVec, Op, Place, RegionKind, Shader, Space, SubgroupOp, Type, Value};

#[derive(Clone, Copy, Default)]
pub struct Uses {
    pub count: u32,
    /// One bit for each component that is read.
    pub components: u16,
    /// The block that defines it.
    pub block: Block,
    /// Its place in program order, from 1.
    pub position: u32,
}

impl Uses {
    /// The uses of every value.
    pub fn of(func: &Function) -> IdVec<Value, Self> {
        let mut table = IdVec::filled(func.insts.len(), Self::default());
        scan(func, Function::BODY, &mut table, &mut 0);
        table
    }

    /// The components of a texel of this type that something reads; one at least.
    pub fn channels(&self, ty: Type) -> u8 {
        (self.components as u8 & ((1 << ty.components) - 1)).max(1)
    }
}

fn scan(func: &Function, block: Block, table: &mut IdVec<Value, Uses>, position: &mut u32) {
    for &value in &func.blocks[block] {
        let op = func[value].op;
        *position += 1;
        (table[value].block, table[value].position) = (block, *position);
        let components = if let Op::Extract(index) = op { 1 << index } else { u16::MAX };
        for &arg in func.args(value) {
            table[arg].count += 1;
            table[arg].components |= components;
        }
        if let Op::Region(region) = op {
            func.regions[region].arms.iter().for_each(|&arm| scan(func, arm, table, position));
        }
    }
}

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
