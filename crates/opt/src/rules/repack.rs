//! Bit casts. They do not work component by component, so the rule files cannot describe them.
//!
//! A scalar target keeps only casts between two scalars, and between one scalar and its 16- or 32-bit parts.

use prismc_ir::{Alu, Flags, Op, Scalar, Type, Value};

use crate::emitter::Values;
use crate::{Emitter, Pass};

pub(super) fn bitcast(out: &mut Emitter, ty: Type, value: Value) -> Option<Value> {
    let from = out.ty(value);
    if from == ty {
        return Some(value);
    }
    if out.config.runs(Pass::Algebra)
        && let Some(simpler) = simplify(out, ty, value)
    {
        return Some(simpler);
    }
    if !out.config.target.scalar {
        return None;
    }
    match (from.is_vector(), ty.is_vector()) {
        (true, true) => Some(split(out, ty, value)),
        (true, false) if from.scalar == Scalar::I8 => Some(join_bytes(out, ty, value)),
        (false, true) if ty.scalar == Scalar::I8 => Some(take_bytes(out, value)),
        _ => None,
    }
}

fn simplify(out: &mut Emitter, ty: Type, value: Value) -> Option<Value> {
    let is_machine = out.config.target.scalar;
    match (out.func()[value].op, out.func().args(value)) {
        (Op::Undef, _) => Some(out.undef(ty)),
        (Op::Alu(Alu::Bitcast), &[inner]) => Some(out.bitcast(ty, inner)),
        (Op::Alu(alu @ (Alu::UConvert | Alu::SConvert)), &[low])
            if is_machine && ty == Scalar::I32.times(2) && out.ty(value) == Type::I64 =>
        {
            let low =
                if out.ty(low) == Type::I32 { low } else { out.typed_alu(alu, Type::I32, Flags::empty(), &[low]) };
            let high = if alu == Alu::UConvert { out.int(0) } else { out.with_int(Alu::SShr, low, 31) };
            Some(out.vec(&[low, high]))
        }
        _ => None,
    }
}

/// One cast for each component of the wider type.
fn split(out: &mut Emitter, ty: Type, value: Value) -> Value {
    let from = out.ty(value);
    let groups = from.components.min(ty.components);
    let mut parts = Values::new();
    for group in out.components(value).chunks((from.components / groups).into()) {
        let group = out.vec(group);
        let cast = out.bitcast(ty.scalar.times(ty.components / groups), group);
        parts.extend(out.components(cast));
    }
    out.vec(&parts)
}

fn resize(out: &mut Emitter, ty: Type, value: Value) -> Value {
    if out.ty(value) == ty { value } else { out.typed_alu(Alu::UConvert, ty, Flags::empty(), &[value]) }
}

fn join_bytes(out: &mut Emitter, ty: Type, bytes: Value) -> Value {
    let mut words = Values::new();
    for group in out.components(bytes).chunks(4) {
        let mut word = resize(out, Type::I32, group[0]);
        for (index, &byte) in group.iter().enumerate().skip(1) {
            let byte = resize(out, Type::I32, byte);
            let placed = out.with_int(Alu::Shl, byte, 8 * index as u32);
            word = out.exact(Alu::Or, &[word, placed]);
        }
        words.push(word);
    }
    let bits = if ty.scalar.bits() == 16 { resize(out, Type::I16, words[0]) } else { out.vec(&words) };
    out.bitcast(ty, bits)
}

fn take_bytes(out: &mut Emitter, value: Value) -> Value {
    let count = out.ty(value).bytes();
    let bits = out.bitcast(if count == 2 { Type::I16 } else { Scalar::I32.times(count as u8 / 4) }, value);
    let byte = |index: u32| {
        let word = out.extract(bits, index as u8 / 4);
        let word = resize(out, Type::I32, word);
        let lowest = out.with_int(Alu::UShr, word, index % 4 * 8);
        resize(out, Type::I8, lowest)
    };
    let bytes: Values = (0..count).map(byte).collect();
    out.vec(&bytes)
}
