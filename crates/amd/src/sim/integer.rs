//! Integer arithmetic that the scalar and vector units share. It is done exactly, in `i128`; an instruction then wraps
//! or saturates the result, and finds its carry in it.

use crate::isa::Type;

/// An operation on exact integers.
pub(super) type Exact = fn(i128, i128, i128) -> i128;

/// The number of bits that one lane has of an operand. For a lane mask, that is one.
#[inline]
pub(super) fn width(ty: Type) -> u32 {
    match ty {
        Type::Mask => 1,
        Type::B16 | Type::F16 => 16,
        Type::B64 | Type::F64 => 64,
        _ => 32,
    }
}

/// The number that the low `width` bits of `bits` stand for.
#[inline]
pub(super) fn extend(bits: u64, width: u32, signed: bool) -> i128 {
    let top = bits << (64 - width);
    if signed { (top as i64 >> (64 - width)).into() } else { (top >> (64 - width)).into() }
}

/// The nearest number that `width` bits can hold.
#[inline]
pub(super) fn saturate(value: i128, width: u32, signed: bool) -> i128 {
    if signed { value.clamp(-1 << (width - 1), (1 << (width - 1)) - 1) } else { value.clamp(0, ones(width.into())) }
}

#[inline]
pub(super) fn ones(count: i128) -> i128 {
    (1 << count) - 1
}

/// `count` bits of `value` from `offset` on, with the top one as their sign if `signed`.
pub(super) fn field(value: i128, offset: i128, count: i128, signed: bool) -> i128 {
    if count == 0 { 0 } else { extend((value >> offset) as u64, count.min(64) as u32, signed) }
}

/// The position of the lowest set bit, or -1.
pub(super) fn lowest_bit(value: i128) -> i128 {
    if value == 0 { -1 } else { value.trailing_zeros().into() }
}

/// How many of the top bits of a `width`-bit number equal its sign, or -1 if all do.
pub(super) fn leading_bits(value: i128, width: u32) -> i128 {
    let magnitude = if value < 0 { !value } else { value };
    if magnitude == 0 { -1 } else { (magnitude.leading_zeros() - (128 - width)).into() }
}
