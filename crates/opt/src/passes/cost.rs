//! What an instruction costs, and whether it may run where it would not have.

use prismc_ir::{Alu, Flags, Function, MemTypeKind, Op, Place, Shader, Space, Type, Value, Var};

use crate::TargetOptions;

/// About how many scalar instructions it takes, not counting the contents of a region.
pub(crate) fn cost(func: &Function, value: Value) -> u32 {
    use Alu::*;
    let inst = &func[value];
    match inst.op {
        Op::Vec | Op::Extract(_) | Op::Swizzle(_) | Op::Alu(FNeg | FAbs | FSat | Bitcast) => 0,
        Op::Alu(UDiv | SDiv | URem | SRem | SMod) if func.constant(func.args(value)[1]).is_none() => 16,
        Op::Alu(_) => func.ty(func.args(value)[0]).components.into(),
        op => (!op.is_terminator()).into(),
    }
}

/// How much code there is.
#[derive(Clone, Copy, Default)]
pub(super) struct Amount {
    /// For the target to run.
    pub cost: u32,
    /// For a sweep to copy. It also counts what is free to run: signs, casts and the values that jumps pass.
    size: u32,
}

impl Amount {
    /// Of a region without its contents.
    pub const BRANCH: Self = Self { cost: 0, size: 1 };

    /// Of any other instruction.
    pub fn of(func: &Function, value: Value) -> Self {
        let size = if func[value].op.is_terminator() { func.args(value).len() as u32 } else { 1 };
        Self { cost: cost(func, value), size }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { cost: self.cost.saturating_add(other.cost), size: self.size.saturating_add(other.size) }
    }

    pub fn times(self, count: u32) -> Self {
        Self { cost: self.cost.saturating_mul(count), size: self.size.saturating_mul(count) }
    }

    /// How much more this is than `before`, by the measure that has grown most.
    pub fn growth_from(self, before: Self) -> u32 {
        self.cost.saturating_sub(before.cost).max(self.size.saturating_sub(before.size))
    }
}

/// The 32-bit registers that a value takes.
pub(crate) fn registers(ty: Type) -> i32 {
    ty.bytes().div_ceil(4) as i32
}

/// Whether running it in lanes that would have skipped it can do no harm.
pub(crate) fn can_speculate(shader: &Shader, func: &Function, target: &TargetOptions, value: Value) -> bool {
    let args = func.args(value);
    match func[value].op {
        // SPIR-V makes a bad division undefined behaviour, and not just an undefined value.
        Op::Alu(Alu::UDiv | Alu::SDiv | Alu::URem | Alu::SRem | Alu::SMod) if !target.scalar => false,
        Op::Input(..) => args.is_empty(),
        Op::Load(place) => !func[value].flags.contains(Flags::VOLATILE) && is_in_bounds(shader, func, place, value),
        op => op.is_pure(),
    }
}

/// Whether a load reads, at a constant place, read-only memory that is certainly there.
fn is_in_bounds(shader: &Shader, func: &Function, place: Place, load: Value) -> bool {
    let Some(var) = place.var().filter(|&var| shader.descriptor_array(var).is_none()) else { return false };
    let args = func.args(load);
    if !matches!(shader.vars[var].space, Space::Uniform | Space::Push | Space::Input | Space::Constant) {
        return false;
    }
    if let Place::Bytes { offset, .. } = place {
        let end = func.constant(args[1]).map(|start| start + u64::from(offset) + u64::from(func.ty(load).bytes()));
        return end.is_some_and(|end| end <= shader.types.size(shader.vars[var].ty).into());
    }
    let is_inside = |(&index, &(_, count)): (&Value, &(u32, Option<u32>))| {
        func.constant(index).zip(count).is_some_and(|(index, count)| index < count.into())
    };
    !crosses_overridable_array(shader, func, var, args)
        && shader.follow(func, var, args).is_some_and(|layout| args.iter().zip(&layout.steps).all(is_inside))
}

fn crosses_overridable_array(shader: &Shader, func: &Function, var: Var, path: &[Value]) -> bool {
    let mut ty = shader.vars[var].ty;
    for &index in path {
        ty = match shader.types[ty] {
            MemTypeKind::Array { overridable: true, .. } => return true,
            MemTypeKind::Array { element, .. } => element,
            MemTypeKind::Struct(ref members) => members[func.constant(index).unwrap_or(0) as usize].ty,
            _ => break,
        };
    }
    false
}
