//! Division and roots at 64 bits: a 32-bit estimate on the significand, then steps that each double the good bits.

use prismc_ir::{Alu, Scalar};

use super::Term;

fn estimate(alu: Alu, x: Term) -> Term {
    x.convert(Alu::FConvert, Scalar::F32).unary(alu).convert(Alu::FConvert, Scalar::F64)
}

/// The steps turn zeros and infinities into NaN, and there the estimate is the answer.
fn unless_nan<'s>(refined: Term<'s>, estimate: Term<'s>) -> Term<'s> {
    refined.binary(Alu::FNe, refined).select(estimate, refined)
}

pub(super) fn divide<'s>(a: Term<'s>, b: Term<'s>) -> Term<'s> {
    let (a, b) = (a.exact(), b.exact());
    let (top, bottom) = (a.unary(Alu::FMantissa), b.unary(Alu::FMantissa));
    let rough = estimate(Alu::FRcp, bottom);
    let inverse = (-bottom).fma(rough, 1.0).fma(rough, rough);
    let quotient = top * inverse;
    let quotient = (-bottom).fma(quotient, top).fma(inverse, quotient);
    let quotient = quotient.abs().binary(Alu::FGe, 0.25).select(quotient, top * rough);
    quotient.counted(Alu::FLdexp, a.unary(Alu::FExponent) - b.unary(Alu::FExponent))
}

/// `fsqrt` or `frsq`.
pub(super) fn root(alu: Alu, x: Term) -> Term {
    let x = x.exact();
    let half_exponent = x.unary(Alu::FExponent).counted(Alu::SShr, 1);
    let x = x.counted(Alu::FLdexp, half_exponent * -2);
    let rough = estimate(Alu::FRsq, x);
    let inverse = improve_rsq(x, rough);
    if alu == Alu::FRsq {
        return unless_nan(improve_rsq(x, inverse), rough).counted(Alu::FLdexp, -half_exponent);
    }
    let root = x * inverse;
    let root = (-root).fma(root, x).fma(inverse * 0.5, root);
    (x.eq(0.0) | x.eq(f64::INFINITY)).select(x, root).counted(Alu::FLdexp, half_exponent)
}

fn improve_rsq<'s>(x: Term<'s>, y: Term<'s>) -> Term<'s> {
    (-(x * y)).fma(y, 1.0).fma(y * 0.5, y)
}
