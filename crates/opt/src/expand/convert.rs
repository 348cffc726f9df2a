//! Conversions, through the few that machines have.

use prismc_ir::Alu;
use prismc_ir::Scalar::{self, F16, F32, F64, I8, I16, I32, I64};

use super::Term;

/// Whether every machine target is expected to do this conversion in one step.
pub(super) fn is_direct(alu: Alu, from: Scalar, to: Scalar) -> bool {
    match alu {
        Alu::FConvert => from == F32 || to == F32,
        Alu::FToU | Alu::FToS | Alu::UToF | Alu::SToF => {
            matches!((from, to), (F32 | F64, I32) | (I32, F32 | F64) | (F16, I16) | (I16, F16))
        }
        _ => true,
    }
}

pub(super) fn expand(alu: Alu, x: Term, to: Scalar) -> Option<Term> {
    let x = x.exact();
    let extend = if matches!(alu, Alu::FToS | Alu::SToF) { Alu::SConvert } else { Alu::UConvert };
    let through_f32 = |first: Alu, second: Alu| x.convert(first, F32).convert(second, to);
    Some(match (x.scalar, to) {
        (F64, F16) => round_to_odd(x).convert(alu, to),
        (F16, I8) => x.convert(alu, I16).convert(Alu::UConvert, to),
        (F16, I64) => x.convert(alu, I32).convert(extend, to),
        (F16, I32 | F64) => through_f32(Alu::FConvert, alu),
        (F32 | F64, I8 | I16) => x.convert(alu, I32).convert(Alu::UConvert, to),
        (F32 | F64, I64) if alu == Alu::FToS => {
            let size = x.abs().convert(Alu::FToU, to);
            x.lt(0.0).select(-size, size)
        }
        (F32 | F64, I64) => {
            let high = (x * 2f64.powi(-32)).unary(Alu::FTrunc);
            high.fma(-(2f64.powi(32)), x).convert(alu, I32).join(high.convert(alu, I32))
        }
        (I8, F16) => x.convert(extend, I16).convert(alu, to),
        (I8 | I16, F32 | F64) => x.convert(extend, I32).convert(alu, to),
        // What f32 would round is infinite as an f16.
        (I32 | I64, F16) => through_f32(alu, Alu::FConvert),
        (I64, F64) => {
            let [low, high] = x.halves(I32);
            high.convert(alu, to).fma(2f64.powi(32), low.convert(Alu::UToF, to))
        }
        (I64, F32) if alu == Alu::SToF => {
            let size = x.abs().convert(Alu::UToF, to);
            x.lt(0).select(-size, size)
        }
        // The top 32 bits, with the lowest set if any below it is, round as the whole does.
        (I64, F32) => {
            let dropped = x.halves(I32)[1].unary(Alu::UFindMsb) + 1;
            let [rest, top] = (x << (x.int(32) - dropped)).halves(I32);
            (top | rest.binary(Alu::UMin, 1)).convert(alu, to).counted(Alu::FLdexp, dropped)
        }
        _ => return None,
    })
}

/// An `f32` that rounds to the `f16` that the `f64` does: 23 bits of the significand, the last set if any was lost.
fn round_to_odd(x: Term) -> Term {
    let [low, high] = x.halves(I32);
    let sticky = (low & 0x1fff_ffff).binary(Alu::UMin, 1) << 29;
    (low & 0xe000_0000 | sticky).join(high).cast(F64).convert(Alu::FConvert, F32)
}
