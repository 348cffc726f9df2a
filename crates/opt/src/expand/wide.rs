//! 64-bit integer operations on 32-bit words.

use prismc_ir::{Alu, Scalar};

use super::Term;

/// `None` where the formula for any width is as good.
pub(super) fn expand<'s>(alu: Alu, a: Term<'s>, b: Term<'s>) -> Option<Term<'s>> {
    let words = |term: Term<'s>| term.halves(Scalar::I32);
    let product = |a: Term<'s>, b: Term<'s>| (a * b).join(a.binary(Alu::UMulHigh, b));
    Some(match alu {
        Alu::IMul => {
            let ([a0, a1], [b0, b1]) = (words(a), words(b));
            (a0 * b0).join(a0.binary(Alu::UMulHigh, b0) + a0 * b1 + a1 * b0)
        }
        Alu::UMulHigh => {
            let ([a0, a1], [b0, b1]) = (words(a), words(b));
            let [first_low, first_high] = words(product(a1, b0) + a0.binary(Alu::UMulHigh, b0).join(0));
            let [_, second_high] = words(product(a0, b1) + first_low.join(0));
            product(a1, b1) + first_high.join(0) + second_high.join(0)
        }
        Alu::BitReverse => {
            let [low, high] = words(a).map(|word| word.unary(alu));
            high.join(low)
        }
        Alu::BitCount => {
            let [low, high] = words(a).map(|word| word.unary(alu));
            low + high
        }
        // Setting bit 5 adds 32 to a position and leaves -1 as it is.
        Alu::FindLsb => {
            let [low, high] = words(a).map(|word| word.unary(alu));
            low.binary(Alu::UMin, high | 32)
        }
        Alu::UFindMsb => {
            let [low, high] = words(a).map(|word| word.unary(alu));
            low.binary(Alu::SMax, high | 32)
        }
        Alu::SFindMsb => (a ^ a.sign_mask()).unary(Alu::UFindMsb),
        _ => return None,
    })
}
