//! What the emitter tries before it appends an instruction: scalarizing, the algebraic rules, and expansion.

mod matcher;
mod questions;
#[cfg(test)]
mod random_tests;
mod repack;
mod scalarize;
mod table;
#[cfg(test)]
mod tests;

use prismc_ir::{Alu, Flags, Op, Type, Value};

use crate::{Emitter, Pass, expand};
use matcher::RuleSet;

/// Sees every instruction before the emitter appends it, after folding, and may emit something else for it.
#[inline]
pub(crate) fn rewrite(out: &mut Emitter, op: Op, ty: Type, flags: Flags, args: &[Value]) -> Option<Value> {
    let is_machine = out.config.target.scalar;
    match op {
        Op::Alu(Alu::Bitcast) => repack::bitcast(out, ty, args[0]),
        Op::Alu(alu) if is_machine && ty.is_vector() && alu.is_componentwise() => {
            Some(scalarize::split(out, op, ty, flags, args))
        }
        Op::Alu(alu) => {
            // Even an exact rewrite changes what a driver then does with the freedoms that it is left.
            let stays_as_written = (flags & Flags::FREEDOMS).intersects(!out.config.freedoms);
            if out.config.runs(Pass::Algebra)
                && !stays_as_written
                && !must_expand(out, alu, flags, args)
                && let Some(simpler) = matcher::apply_rules(out, RuleSet::of(&out.config), alu, ty, flags, args)
            {
                return Some(simpler);
            }
            if is_machine { expand::expand(out, alu, ty, flags, args) } else { None }
        }
        Op::Derivative(_) | Op::Subgroup(_) if is_machine => scalarize::across_lanes(out, op, ty, flags, args),
        _ => None,
    }
}

/// For scalar arithmetic that has been through [`rewrite`] in an earlier phase.
#[inline]
pub(crate) fn rewrite_late(out: &mut Emitter, alu: Alu, ty: Type, flags: Flags, args: &[Value]) -> Option<Value> {
    out.config.runs(Pass::Algebra).then(|| matcher::apply_rules(out, RuleSet::OnlyLate, alu, ty, flags, args))?
}

/// Whether the operation must become its expansion and nothing else. That differs from the reference in the last bits,
/// and without the freedom the result must not depend on what the optimizer happens to know.
#[inline]
pub(crate) fn must_expand(out: &Emitter, alu: Alu, flags: Flags, args: &[Value]) -> bool {
    !flags.contains(Flags::APPROXIMATE)
        && alu.is_approximate()
        && !(out.config.target.is_native)(alu, out.ty(args[0]).scalar)
}
