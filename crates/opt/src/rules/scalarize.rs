//! Splits operations on vectors for a scalar target.
//!
//! ```text
//! c = fadd a, b    =>    c = vec (fadd a.x, b.x), (fadd a.y, b.y)
//! ```

use prismc_ir::{Alu, Flags, Op, SubgroupOp, Type, Value};
use smallvec::SmallVec;

use crate::Emitter;
use crate::emitter::Values;

/// Does `op` on each component. Scalar operands, such as a lane, go to all.
pub(super) fn split(out: &mut Emitter, op: Op, ty: Type, flags: Flags, args: &[Value]) -> Value {
    let component = |index: u8| {
        let parts: SmallVec<[Value; 4]> = args.iter().map(|&arg| out.extract(arg, index)).collect();
        out.emit(op, ty.element(), flags, &parts)
    };
    let parts: Values = (0..ty.components).map(component).collect();
    out.split_vector(&parts)
}

impl Emitter<'_> {
    /// The vector of the components that an operation was split into. Only the next sweep counts their uses, so until
    /// then they pass for shared.
    pub(crate) fn split_vector(&mut self, parts: &[Value]) -> Value {
        parts.iter().for_each(|&part| self.expect_uses(part, 2));
        self.vec(parts)
    }
}

/// Splits a derivative or a subgroup operation on a vector. Ballots stay whole.
pub(super) fn across_lanes(out: &mut Emitter, op: Op, ty: Type, flags: Flags, args: &[Value]) -> Option<Value> {
    match op {
        Op::Subgroup(SubgroupOp::AllEqual) if out.ty(args[0]).is_vector() => {
            let equal: Values = out.components(args[0]).iter().map(|&part| out.emit(op, ty, flags, &[part])).collect();
            equal.into_iter().reduce(|a, b| out.exact(Alu::And, &[a, b]))
        }
        Op::Subgroup(SubgroupOp::Ballot) => None,
        _ => ty.is_vector().then(|| split(out, op, ty, flags, args)),
    }
}
