//! Integer division and remainders at 32 and 64 bits.
//!
//! Constant divisors follow Granlund and Montgomery, "Division by Invariant Integers using Multiplication" (1994), with
//! the multiplier chosen for the dividend's known range, and Robison's rounded-down multiplier ("N-Bit Unsigned Division
//! via N-Bit Multiply-Add", 2005) where theirs needs one bit too many. Others follow Rodeheffer, "Software Integer
//! Division" (2008).

use prismc_ir::{Alu, Scalar};

use super::Term;

pub(super) fn is_division(alu: Alu) -> bool {
    matches!(alu, Alu::UDiv | Alu::URem | Alu::SDiv | Alu::SRem | Alu::SMod)
}

pub(super) fn expand<'s>(alu: Alu, n: Term<'s>, d: Term<'s>) -> Term<'s> {
    let constant = d.bits().filter(|&bits| bits != 0);
    let positive = constant.filter(|&bits| d.scalar.signed(bits) > 0);
    let negate_where = |value: Term<'s>, mask: Term<'s>| (value ^ mask) - mask;
    match (alu, constant, positive) {
        // Undefined, and common where specialization constants keep placeholder values.
        _ if d.bits() == Some(0) => d,
        (Alu::UDiv, Some(divisor), _) => by_constant(n, divisor, n.facts().unsigned_max()),
        (Alu::URem, Some(divisor), _) | (Alu::SMod, _, Some(divisor)) if divisor.is_power_of_two() => {
            n & (divisor - 1) as i64
        }
        (Alu::URem, Some(_), _) => n - n / d * d,
        (Alu::UDiv | Alu::URem, ..) => by_reciprocal(alu, n, d),
        (Alu::SDiv, _, Some(divisor)) => signed_by_constant(n, divisor),
        (Alu::SDiv, ..) => negate_where(n.abs() / d.abs(), (n ^ d).sign_mask()),
        (Alu::SRem, _, Some(_)) => n - n.binary(Alu::SDiv, d) * d,
        (Alu::SRem, ..) => negate_where(n.abs().binary(Alu::URem, d.abs()), n.sign_mask()),
        // For a negative n, floor(n / d) is !(!n / d).
        (_, _, Some(divisor)) => {
            n - (by_constant(n ^ n.sign_mask(), divisor, n.scalar.mask() >> 1) ^ n.sign_mask()) * d
        }
        _ => {
            let remainder = n.binary(Alu::SRem, d);
            ((n ^ d).lt(0) & remainder.binary(Alu::INe, 0)).select(remainder + d, remainder)
        }
    }
}

/// The smallest shift from `least` on, with its multiplier, for which `n * multiplier >> shift` is `n / divisor` for
/// every `n` up to `limit`.
fn multiplier(divisor: u64, limit: u64, least: u32) -> Option<(u128, u32)> {
    (least..128).find_map(|shift| {
        let multiplier = (1u128 << shift).div_ceil(divisor.into());
        let excess = multiplier * u128::from(divisor) - (1 << shift);
        (excess * u128::from(limit) < 1 << shift).then_some((multiplier, shift))
    })
}

fn by_constant(n: Term, divisor: u64, limit: u64) -> Term {
    let (width, mask) = (n.scalar.bits(), u128::from(n.scalar.mask()));
    if divisor.is_power_of_two() {
        return n >> i64::from(divisor.ilog2());
    } else if divisor > limit / 2 {
        return n.binary(Alu::UGe, divisor as i64).as_int(n.scalar);
    }
    match (multiplier(divisor, limit, 0), multiplier(divisor, limit, width)) {
        (Some((factor, shift)), _) if factor.saturating_mul(limit.into()) <= mask => {
            (n * factor as i64) >> i64::from(shift)
        }
        (_, Some((factor, shift))) if factor <= mask => {
            n.binary(Alu::UMulHigh, factor as i64) >> i64::from(shift - width)
        }
        _ if divisor.is_multiple_of(2) => {
            let zeros = divisor.trailing_zeros();
            by_constant(n >> i64::from(zeros), divisor >> zeros, limit >> zeros)
        }
        _ => {
            let factor = (1u128 << (width + divisor.ilog2())) / u128::from(divisor);
            n.binary(Alu::UAddSat, 1).binary(Alu::UMulHigh, factor as i64) >> i64::from(divisor.ilog2())
        }
    }
}

fn signed_by_constant(n: Term, divisor: u64) -> Term {
    let width = n.scalar.bits();
    if divisor.is_power_of_two() {
        return (n + (n.sign_mask() & (divisor - 1) as i64)).counted(Alu::SShr, i64::from(divisor.ilog2()));
    }
    let (factor, shift) = multiplier(divisor, 1 << (width - 1), width).expect("one fits for half the range");
    let high = n.binary(Alu::SMulHigh, factor as i64);
    // A multiplier with its top bit set was read as negative.
    let high = if factor >> (width - 1) == 0 { high } else { high + n };
    high.counted(Alu::SShr, i64::from(shift - width)) - n.sign_mask()
}

fn by_reciprocal<'s>(alu: Alu, n: Term<'s>, d: Term<'s>) -> Term<'s> {
    let scalar = n.scalar;
    let float = |term: Term<'s>| term.exact().convert(Alu::UToF, Scalar::F32);
    let rough = float(d).unary(Alu::FRcp);
    // (n + 1/2) / d is further from a whole number than the errors of the reciprocal and the product reach.
    if n.facts().unsigned_max() < 1 << 20 {
        let quotient = ((float(n) + 0.5) * rough).convert(Alu::FToU, scalar);
        return if alu == Alu::UDiv { quotient } else { n - quotient * d };
    }
    // 2^width / d, from below. The quotient is then at most two short.
    let scale = 2f64.powi(scalar.bits() as i32) * (1.0 - 2f64.powi(-21));
    let mut inverse = (rough * scale).convert(Alu::FToU, scalar);
    for _ in 0..scalar.bits() / 32 {
        inverse = inverse + inverse.binary(Alu::UMulHigh, -d * inverse);
    }
    let mut quotient = n.binary(Alu::UMulHigh, inverse);
    let mut remainder = n - quotient * d;
    for _ in 0..2 {
        quotient = quotient + remainder.binary(Alu::UGe, d).as_int(scalar);
        remainder = remainder.binary(Alu::UMin, remainder - d);
    }
    if alu == Alu::UDiv { quotient } else { remainder }
}
