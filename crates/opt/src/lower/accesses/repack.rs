//! Moves scalars into and out of the words that memory is accessed in.

use prismc_ir::{Alu, Op, Scalar, Type, Value};

use crate::Emitter;
use crate::emitter::Values;

/// The components of a value, with each 64-bit one as two words and each `bool` as one.
pub(super) fn split(out: &mut Emitter, value: Value) -> Values {
    let components = out.components(value);
    if out.ty(value).scalar == Scalar::Bool {
        let (one, zero) = (out.int(1), out.int(0));
        return components.into_iter().map(|holds| out.select(holds, one, zero)).collect();
    }
    if out.ty(value).scalar.bits() < 64 {
        return components;
    }
    let halves = |component| {
        let words = out.bitcast(Scalar::I32.times(2), component);
        out.components(words)
    };
    components.into_iter().flat_map(halves).collect()
}

/// Undoes [`split`].
pub(super) fn join(out: &mut Emitter, ty: Type, parts: &[Value]) -> Value {
    if ty.scalar == Scalar::Bool {
        let zero = out.int(0);
        let components: Values = parts.iter().map(|&word| out.exact(Alu::INe, &[word, zero])).collect();
        return out.vec(&components);
    }
    if ty.scalar.bits() < 64 {
        return out.vec(parts);
    }
    let components: Values = parts.chunks(2).map(|halves| side_by_side(out, ty.element(), halves)).collect();
    out.vec(&components)
}

/// The scalar that starts `skipped` bytes into a chunk.
pub(super) fn take(out: &mut Emitter, chunk: Value, skipped: u32, ty: Type) -> Value {
    let word = out.extract(chunk, (skipped / 4) as u8);
    let per_word = out.ty(word).bytes() / ty.bytes();
    let parts = out.bitcast(ty.scalar.times(per_word as u8), word);
    out.extract(parts, (skipped % 4 / ty.bytes()) as u8)
}

/// A chunk of scalars that follow each other without gaps.
pub(super) fn assemble(out: &mut Emitter, ty: Type, mut parts: &[Value]) -> Value {
    let mut words = Values::new();
    for _ in 0..ty.components {
        let (mut count, mut bytes) = (0, 0);
        while bytes < ty.scalar.bytes() {
            bytes += out.ty(parts[count]).bytes();
            count += 1;
        }
        words.push(side_by_side(out, ty.element(), &parts[..count]));
        parts = &parts[count..];
    }
    out.vec(&words)
}

/// One scalar of the bits of several, the first lowest.
fn side_by_side(out: &mut Emitter, ty: Type, parts: &[Value]) -> Value {
    let narrowest = parts.iter().map(|&part| out.ty(part).scalar).min_by_key(|scalar| scalar.bits());
    let unit = narrowest.expect("there is a part");
    let is_undefined = |out: &Emitter, part: Value| out.func()[part].op == Op::Undef;
    if parts.iter().all(|&part| is_undefined(out, part)) {
        return out.undef(ty);
    }
    let mut units = Values::new();
    for &part in parts {
        // An undefined part must not make its neighbours undefined.
        let part = if is_undefined(out, part) { out.constant(out.ty(part).scalar, 0) } else { part };
        let cast = out.bitcast(unit.times((out.ty(part).bytes() / unit.bytes()) as u8), part);
        units.extend(out.components(cast));
    }
    let units = out.vec(&units);
    out.bitcast(ty, units)
}
