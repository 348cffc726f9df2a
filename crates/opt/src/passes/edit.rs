//! Small edits of a function in place. What they leave untidy, the next sweep cleans up.

use prismc_ir::{Flags, Function, IdVec, Op, Pos, RegionId, Type, Value};

/// A constant or an undefined value. It may be a second copy, until the next sweep.
pub(crate) fn global(func: &mut Function, op: Op, ty: Type) -> Value {
    func.create(op, ty, Flags::empty(), &[], Pos::default())
}

/// Makes `value` another instruction, so that its users need no change.
pub(crate) fn redefine(func: &mut Function, value: Value, op: Op, ty: Type, args: &[Value]) {
    let inst = &mut func.insts[value];
    (inst.op, inst.ty, inst.flags) = (op, ty, Flags::empty());
    func.set_args(value, args);
}

/// A new last parameter. The caller gives the loop and its jumps their operands.
pub(crate) fn add_param(func: &mut Function, region: RegionId, ty: Type) -> Value {
    let param = global(func, Op::Param(region, func.regions[region].params.len() as u32), ty);
    func.regions[region].params.push(param);
    param
}

/// A new last result. The caller gives the exits their operands.
pub(crate) fn add_result(func: &mut Function, region: RegionId, ty: Type) -> Value {
    let result = global(func, Op::Result(region, func.regions[region].results.len() as u32), ty);
    func.regions[region].results.push(result);
    result
}

/// Values that stand for others. A walk in program order applies them to each instruction that it meets.
pub(crate) struct Replacements(IdVec<Value, Value>);

impl Replacements {
    pub fn new(func: &Function) -> Self {
        Self(func.insts.ids().collect::<Vec<_>>().into())
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.0[old] = new;
    }

    #[inline]
    pub fn apply(&self, func: &mut Function, user: Value) {
        for arg in func.args_mut(user) {
            *arg = self.0.get(*arg).copied().unwrap_or(*arg);
        }
    }
}
