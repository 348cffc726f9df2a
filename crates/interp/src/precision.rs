//! How far Vulkan lets a device's float arithmetic be from the reference.
//!
//! The figures are those of "Precision and Operation of SPIR-V Instructions" in the Vulkan specification. Where it says
//! that a precision is inherited from a formula, the bound here follows that formula's roundings.

use prismc_ir::{Alu, Flags, Scalar};

/// What a device may give in place of the reference's result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Latitude {
    /// Anything this close; 0 where there is one answer.
    Within(f64),
    /// The reference's result or this one.
    Or(f64),
    Anything,
}

/// The distance from 1 to the next float.
fn epsilon(scalar: Scalar) -> f64 {
    match scalar {
        Scalar::F16 => 1.0 / 1024.0,
        Scalar::F32 => f32::EPSILON.into(),
        _ => f64::EPSILON,
    }
}

pub(crate) fn smallest_normal(scalar: Scalar) -> f64 {
    match scalar {
        Scalar::F16 => 1.0 / 16384.0,
        Scalar::F32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}

/// One unit in the last place of `value`, or up to twice that.
pub(crate) fn ulp(scalar: Scalar, value: f64) -> f64 {
    value.abs().max(smallest_normal(scalar)) * epsilon(scalar)
}

fn is_power_of_two(value: f64) -> bool {
    value.is_normal() && value.to_bits() << 12 == 0
}

/// The latitude of a component-wise operation on floats of type `scalar`, whose reference result is `result`.
pub(crate) fn latitude(alu: Alu, scalar: Scalar, flags: Flags, [a, b, c]: [f64; 3], result: f64) -> Latitude {
    use Alu::*;
    let operands = &[a, b, c][..if alu == FLdexp { 1 } else { alu.arity() }];
    let has_nan = result.is_nan() || operands.iter().any(|operand| operand.is_nan());
    let has_infinity = operands.iter().any(|operand| operand.is_infinite());
    let is_undefined = match alu {
        FPow => a < 0.0 || (a == 0.0 && b <= 0.0),
        FAtan2 => a == 0.0 && b == 0.0,
        FClamp => b > c,
        FSmoothStep => a >= b,
        FLdexp | FMantissa | FExponent => !result.is_finite() || has_infinity,
        _ => false,
    };
    let is_open_at_infinity = alu.is_approximate() && !matches!(alu, FDiv | FRcp | FExp | FExp2);
    // Not even an exact minimum or maximum says which operand it gives when one is a NaN.
    let ignores_nan = flags.contains(Flags::NO_NAN) || alu.is_approximate() || matches!(alu, FMin | FMax | FClamp);
    if is_undefined || (has_nan && ignores_nan) || (has_infinity && is_open_at_infinity) {
        return Latitude::Anything;
    }
    if has_nan || has_infinity || result.is_infinite() {
        return Latitude::Within(0.0);
    }
    if let FMod | FRem = alu {
        // A quotient that is almost whole may be rounded down to either side.
        let quotient = a / b;
        if !is_power_of_two(b) && a != 0.0 && (quotient - quotient.round()).abs() <= 2.5 * ulp(scalar, quotient) {
            return Latitude::Anything;
        }
    }
    Latitude::Within(error(alu, scalar, flags, [a, b, c], result))
}

/// The largest error where operands and result are finite.
fn error(alu: Alu, scalar: Scalar, flags: Flags, [a, b, c]: [f64; 3], result: f64) -> f64 {
    use Alu::*;
    let ulp = |value: f64| ulp(scalar, value);
    let is_half = scalar == Scalar::F16;
    // A rounding that fusing or regrouping may skip or move. Without those freedoms, devices round as the reference.
    let rounding = |is_exact: bool, size: f64| {
        let may_move = flags.intersects(Flags::CONTRACT | Flags::REASSOCIATE);
        if may_move && (!is_exact || scalar == Scalar::F64) { ulp(size) } else { 0.0 }
    };
    let exponential = |x: f64| if is_half { 1.0 + 2.0 * x.abs() } else { 3.0 + 2.0 * x.abs() };
    let logarithm = |x: f64, result: f64| match (0.5..=2.0).contains(&x) {
        true if is_half => 2f64.powi(-7),
        true => 2f64.powi(-21),
        false => 3.0 * ulp(result),
    };
    // Vulkan bounds it from -pi to pi. Further out, reducing the angle costs its last places too.
    let sine = if is_half { 2f64.powi(-7) } else { 2f64.powi(-11) } + 2.0 * ulp(a);
    let arc_tangent = |angle: f64| if is_half { 5.0 } else { 4096.0 } * ulp(angle);
    match alu {
        FAdd => rounding(result - a == b && result - b == a, result.abs().max(a.abs()).max(b.abs())),
        FMul | FMulZ => rounding(a * b == result, result),
        // A device need not fuse it, whatever the flags.
        FFma | FFmaZ if a * b + c == result && (a * b) as f32 as f64 == a * b && !is_half => 0.0,
        FFma | FFmaZ => ulp(a * b) + ulp(result),
        FFract if a - a.floor() == result => 0.0,
        FFract => ulp(1.0),
        FDiv if a == 0.0 || is_power_of_two(b) => 0.0,
        FDiv | FRcp => 2.5 * ulp(result),
        FMod | FRem if a == 0.0 || (is_power_of_two(b) && a > 0.0) => 0.0,
        FMod | FRem => 2.0 * ulp(a.abs().max(b.abs())),
        FRsq => 2.0 * ulp(result),
        FSqrt if a == 0.0 => 0.0,
        FSqrt => 4.5 * ulp(result),
        FExp | FExp2 => exponential(a) * ulp(result),
        FLog | FLog2 => logarithm(a, result),
        FPow if a == 0.0 => 0.0,
        FPow => (exponential(b * a.log2()) + 1.0) * ulp(result) + result * b.abs() * logarithm(a, a.log2()),
        FSin | FCos | FSinTurns | FCosTurns => sine,
        FTan => sine * (1.0 + result.abs()) * (1.0 + result * result).sqrt() + 2.5 * ulp(result),
        FAtan | FAtan2 | FAsin | FAcos => arc_tangent(result),
        FSinh | FCosh => (exponential(a) + 1.0) * ulp(a.cosh()),
        FTanh => (2.0 * exponential(a.abs().min(16.0)) + 4.5) * ulp(1.0),
        FAsinh | FAcosh | FAtanh => {
            // Each is the logarithm of a sum or a quotient, whose relative error becomes an absolute one.
            let cancellation = match alu {
                FAsinh => 1.0 + a * a,
                FAcosh => 1.0 + (a * a - 1.0).sqrt().recip(),
                _ => 1.0,
            };
            logarithm(1.0, 0.0) + 3.0 * ulp(result) + 8.0 * ulp(cancellation)
        }
        FMix if c == 0.0 => 0.0,
        FMix => 2.0 * ulp((a.abs() + b.abs()) * c.abs() + a.abs()),
        FSmoothStep if c <= a => 0.0,
        FSmoothStep if c > b + 8.0 * ulp(a.abs().max(b.abs())) => 0.0,
        FSmoothStep => 12.0 * ulp(result),
        _ => 0.0,
    }
}

/// The latitude of one component of an operation on whole vectors.
pub(crate) fn vector_latitude(
    alu: Alu,
    scalar: Scalar,
    a: &[f64],
    b: &[f64],
    component: usize,
    result: f64,
) -> Latitude {
    if !result.is_finite() || a.iter().chain(b).any(|operand| !operand.is_finite()) {
        return Latitude::Anything;
    }
    let count = a.len() as f64;
    let terms: f64 = a.iter().zip(b).map(|(a, b)| (a * b).abs()).sum();
    let size = match alu {
        Alu::FDot => count / 2.0 * terms,
        // Squares that leave the range of normal numbers lose everything.
        Alu::FLength | Alu::FNormalize if terms > 0.0 && terms < smallest_normal(scalar) => return Latitude::Anything,
        Alu::FLength | Alu::FNormalize => (count + 7.0) * result,
        Alu::FCross => {
            let (next, last) = ((component + 1) % 3, (component + 2) % 3);
            (a[next] * b[last]).abs() + (a[last] * b[next]).abs()
        }
        Alu::FReflect => a[component].abs() + (count + 2.0) * terms * b[component].abs(),
        _ => 0.0,
    };
    Latitude::Within(if size == 0.0 { 0.0 } else { ulp(scalar, size) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(alu: Alu, flags: Flags, operands: [f32; 2], result: f32) -> Latitude {
        latitude(alu, Scalar::F32, flags, [operands[0].into(), operands[1].into(), 0.0], result.into())
    }

    #[test]
    fn exact_and_precise_arithmetic_has_one_answer() {
        assert_eq!(of(Alu::FMul, Flags::FAST, [3.0, 0.5], 1.5), Latitude::Within(0.0));
        assert_eq!(of(Alu::FAdd, Flags::empty(), [0.1, 0.7], 0.1 + 0.7), Latitude::Within(0.0));
        assert_ne!(of(Alu::FAdd, Flags::FAST, [0.1, 0.7], 0.1 + 0.7), Latitude::Within(0.0));
        assert_ne!(of(Alu::FAdd, Flags::FAST, [1.0, 1e-30], 1.0), Latitude::Within(0.0));
    }

    #[test]
    fn approximate_operations_have_vulkans_bounds() {
        assert_eq!(of(Alu::FDiv, Flags::empty(), [3.0, 3.0], 1.0), Latitude::Within(2.5 * f64::from(f32::EPSILON)));
        assert_eq!(of(Alu::FLog2, Flags::empty(), [1.0, 0.0], 0.0), Latitude::Within(2f64.powi(-21)));
        assert_eq!(of(Alu::FPow, Flags::empty(), [0.0, 0.0], 1.0), Latitude::Anything);
        assert_eq!(of(Alu::FMod, Flags::FAST, [6.0, 3.0], 0.0), Latitude::Anything);
    }
}
