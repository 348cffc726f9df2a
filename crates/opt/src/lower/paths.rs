//! Turns paths into byte offsets.
//!
//! ```text
//! load @lights[1, i + 2, 3]     =>     load bytes(@lights, 140, 4)[0, i * 48]            if i cannot be negative
//!                                      load bytes(@lights, 44, 4)[0, i * 48 + 96]        otherwise
//! ```
//!
//! Constants move to the outside of the sum either way, so that neighbouring accesses share the rest of it. A column
//! of a row-major matrix becomes one access for each component.

use prismc_ir::{Alu, Flags, Op, PathLayout, Place, Shader, Slot, Type, Value, Var};

use super::{builtins, initializers};
use crate::emitter::Values;
use crate::{Config, Emitter, Pass, Site, rewrite};

/// No access is wider, so none needs to know of a greater alignment.
const MOST_ALIGNMENT: u32 = 16;
/// How many operations deep an index is searched for constants.
const DEPTH: u32 = 5;
/// In bytes, of a constant that is taken out of an index which the target scales.
const LARGEST_TERM: u32 = 1 << 24;

pub(crate) fn paths(shader: &mut Shader, config: Config) {
    initializers::lower(shader);
    rewrite(shader, config, |out, site| match site.inst.op {
        Op::Load(Place::Path(var)) | Op::Store(Place::Path(var)) | Op::Atomic(Place::Path(var), ..) => {
            lower_access(out, site, var)
        }
        Op::Input(Slot::Builtin(builtin, component), ..) => Some(builtins::read(out, builtin, component, site.inst.ty)),
        _ => None,
    });
}

/// A byte offset into a variable.
struct Offset {
    /// Not negative, if the access is in bounds.
    dynamic: Value,
    constant: u32,
    /// The sum is this much more than a multiple of `1 << zeros`.
    residue: u32,
    zeros: u32,
}

impl Offset {
    fn place(&self, var: Var, further: u32) -> Place {
        let zeros = self.zeros.min(self.residue.wrapping_add(further).trailing_zeros()).min(MOST_ALIGNMENT.ilog2());
        Place::Bytes { var, offset: self.constant.wrapping_add(further), align: 1 << zeros }
    }
}

fn lower_access(out: &mut Emitter, site: &Site, var: Var) -> Option<Value> {
    let path_length = out.shader.func.split_access(site.old).0.len();
    let (path, data) = site.args.split_at(path_length);
    let (descriptor, indices) = out.shader.split_path(var, path);
    let layout = out.shader.follow(out.func(), var, indices)?;
    let offset = byte_offset(out, &layout, indices);
    let operands = [descriptor.unwrap_or_else(|| out.int(0)), offset.dynamic];
    let emit = |out: &mut Emitter, op: Op, ty: Type, data: &[Value]| {
        let args: Values = operands.iter().chain(data).copied().collect();
        out.emit(op, ty, site.inst.flags, &args)
    };
    if let Op::Atomic(_, atomic, scope) = site.inst.op {
        return Some(emit(out, Op::Atomic(offset.place(var, 0), atomic, scope), site.inst.ty, data));
    }

    let ty = layout.ty;
    let is_scattered = layout.component_stride != ty.scalar.bytes();
    let (piece, pieces) = if is_scattered { (ty.element(), ty.components) } else { (ty, 1) };
    let mut loaded = Values::new();
    for index in 0..pieces {
        let place = offset.place(var, u32::from(index).wrapping_mul(layout.component_stride));
        if let Some(&data) = data.first() {
            let part = if is_scattered { out.extract(data, index) } else { data };
            emit(out, Op::Store(place), Type::VOID, &[part]);
        } else {
            loaded.push(emit(out, Op::Load(place), piece, &[]));
        }
    }
    Some(data.first().copied().unwrap_or_else(|| out.vec(&loaded)))
}

fn byte_offset(out: &mut Emitter, layout: &PathLayout, indices: &[Value]) -> Offset {
    // What constant indices add, and what the constant terms of the other indices add.
    let (mut constant, mut pulled_out) = (layout.offset, 0u32);
    let (mut sum, mut zeros, mut is_natural) = (None, u32::BITS, true);
    let steps = || indices.iter().zip(&layout.steps).map(|(&index, &(step, _))| (index, step));
    let varying = steps().filter(|&(index, _)| out.config.target.indexes_elements && !out.is_constant(index));
    let scale = varying.map(|(_, step)| step.trailing_zeros().min(MOST_ALIGNMENT.ilog2())).min();
    for (index, step) in steps() {
        let (mut rest, mut term) = split_constant(out, index, if out.config.runs(Pass::Algebra) { DEPTH } else { 0 });
        // A scaled index does not wrap where its offset would, so no term may rely on that.
        if scale.is_some() && rest.is_some() && (term as i32).unsigned_abs().saturating_mul(step) >= LARGEST_TERM {
            (rest, term) = (Some(index), 0);
        }
        let Some(rest) = rest else {
            constant = constant.wrapping_add(term.wrapping_mul(step));
            continue;
        };
        let facts = out.int_facts(rest);
        // An index that is in bounds is not negative, but without its constant term it may be, unless that only fills
        // low bits that are clear.
        let fills_low_bits = term.checked_ilog2().is_none_or(|highest| highest < facts.trailing_zeros());
        is_natural &= fills_low_bits || (facts.min >= 0 && term as i32 > 0);
        pulled_out = pulled_out.wrapping_add(term.wrapping_mul(step));
        zeros = zeros.min(facts.trailing_zeros() + step.trailing_zeros());
        let step = out.int(step >> scale.unwrap_or(0));
        let product = out.exact(Alu::IMul, &[rest, step]);
        let flags = if is_natural { Flags::NO_WRAP } else { Flags::empty() };
        sum = Some(sum.map_or(product, |sum| out.alu(Alu::IAdd, flags, &[sum, product])));
    }
    if let Some((index, scale)) = sum.zip(scale) {
        let scale = out.int(scale);
        sum = Some(out.exact(Alu::Scale, &[index, scale]));
    }
    let (dynamic, residue) = (sum.unwrap_or_else(|| out.int(0)), constant.wrapping_add(pulled_out));
    if is_natural {
        return Offset { dynamic, constant: residue, residue, zeros };
    }
    let pulled_out = out.int(pulled_out);
    Offset { dynamic: out.exact(Alu::IAdd, &[dynamic, pulled_out]), constant, residue, zeros }
}

/// An `i32` as the wrapping sum of a constant and, unless it is that constant, another value.
fn split_constant(out: &mut Emitter, value: Value, depth: u32) -> (Option<Value>, u32) {
    let whole = (Some(value), 0);
    let (alu, a, b) = match (out.func()[value].op, out.func().args(value)) {
        (Op::Const(bits), _) => return (None, bits as u32),
        (Op::Undef, _) => return (None, 0),
        (Op::Alu(alu), &[a, b]) if depth > 0 => (alu, a, b),
        _ => return whole,
    };
    let factor = out.func().constant(b).map(|bits| bits as u32);
    match (alu, factor) {
        (Alu::Or, Some(bits)) if out.int_facts(a).bits & u64::from(bits) == 0 => {
            let (rest, term) = split_constant(out, a, depth - 1);
            (rest, term.wrapping_add(bits))
        }
        (Alu::IAdd | Alu::ISub, _) => {
            let ((a, a_term), (b, b_term)) = (split_constant(out, a, depth - 1), split_constant(out, b, depth - 1));
            let term = if alu == Alu::IAdd { a_term.wrapping_add(b_term) } else { a_term.wrapping_sub(b_term) };
            let rest = match (a, b) {
                _ if a_term == 0 && b_term == 0 => return whole,
                (Some(a), Some(b)) => Some(out.exact(alu, &[a, b])),
                (None, Some(_)) if alu == Alu::ISub => return whole,
                _ => a.or(b),
            };
            (rest, term)
        }
        (Alu::IMul, Some(factor)) | (Alu::Shl, Some(factor @ ..32)) => {
            let (Some(rest), term @ 1..) = split_constant(out, a, depth - 1) else { return whole };
            (Some(out.exact(alu, &[rest, b])), if alu == Alu::Shl { term << factor } else { term.wrapping_mul(factor) })
        }
        _ => whole,
    }
}
