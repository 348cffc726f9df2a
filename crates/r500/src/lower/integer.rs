//! Integers as floats. They are exact up to 2^24 and do not wrap; a quotient is exact for dividends up to 2^21.

use prismc_ir::{Alu, Scalar, Value};

use super::{Lowering, Result, unsupported};
use crate::limits::LARGEST_INTEGER;

impl Lowering<'_> {
    /// The value of an old integer, if it is a constant.
    pub(super) fn signed_constant(&self, value: Value) -> Option<i64> {
        self.old.constant(value).map(|bits| Scalar::I32.signed(bits))
    }

    pub(super) fn integer_constant(&mut self, number: i64) -> Result<Value> {
        match number.abs() - LARGEST_INTEGER {
            excess @ 1.. => {
                unsupported(format!("the integer {number} ({excess} beyond the limit of {LARGEST_INTEGER})"))
            }
            _ => Ok(self.out.number(number as f32)),
        }
    }

    /// `old` has the operands, and `args` their floats.
    pub(super) fn integer(&mut self, alu: Alu, old: &[Value], args: &[Value]) -> Result<Value> {
        use Alu::*;
        let same = match alu {
            IAdd => FAdd,
            IMul => FMul,
            INeg => FNeg,
            IAbs => FAbs,
            ISign => FSign,
            SMin => FMin,
            SMax => FMax,
            SToF | UToF => return Ok(args[0]),
            ISub => return Ok(self.out.sub(args[0], args[1])),
            UDiv | URem | SDiv | SRem | SMod => return Ok(self.divide(alu, old, args[0], args[1])),
            _ => return unsupported(format!("the operation `{alu}` on the bits of an integer")),
        };
        self.float(same, old[0], args)
    }

    fn divide(&mut self, alu: Alu, old: &[Value], a: Value, b: Value) -> Value {
        let is_natural = matches!(alu, Alu::UDiv | Alu::URem) || old.iter().all(|&arg| self.is_natural(arg));
        let out = &mut self.out;
        let (dividend, divisor) = match alu {
            _ if is_natural => (a, b),
            Alu::SMod => (out.with_sign(a, b), out.abs(b)),
            _ => (out.abs(a), out.abs(b)),
        };
        // Half a step keeps the product clear of a whole number, whichever way the reciprocal errs.
        let (centred, inverse) = (out.offset(dividend, 0.5), out.apply(Alu::FRcp, &[divisor]));
        let ratio = out.mul(centred, inverse);
        let (floor, sign) = (out.floor(ratio), out.mul(a, b));
        let quotient = if is_natural || alu == Alu::SMod { floor } else { out.with_sign(floor, sign) };
        if matches!(alu, Alu::UDiv | Alu::SDiv) {
            return quotient;
        }
        let multiple = self.out.mul(quotient, b);
        self.out.sub(a, multiple)
    }

    /// What arithmetic can do of logic and shifts: those with a constant.
    pub(super) fn bitwise(&mut self, alu: Alu, old: &[Value]) -> Result<Value> {
        let a = self.number(old[0])?;
        let constant = old.get(1).and_then(|&arg| self.signed_constant(arg));
        Ok(match (alu, constant) {
            (Alu::Not, _) => {
                let next = self.out.offset(a, 1.0);
                self.out.neg(next)
            }
            (Alu::Shl, Some(count @ 0..=24)) => self.out.scale(a, (1 << count) as f32),
            (Alu::UShr | Alu::SShr, Some(count @ 0..32)) if alu == Alu::SShr || count <= 24 => {
                let scaled = self.out.scale(a, 0.5f32.powi(count as i32));
                self.out.floor(scaled)
            }
            (Alu::And | Alu::Or | Alu::Xor, Some(mask)) => {
                let (whole_mask, common) = (self.integer_constant(mask)?, self.masked(a, mask));
                if alu == Alu::And {
                    return Ok(common);
                }
                let (sum, twice) =
                    (self.out.add(a, whole_mask), self.out.scale(common, if alu == Alu::Or { 1.0 } else { 2.0 }));
                self.out.sub(sum, twice)
            }
            _ => return unsupported(format!("the operation `{alu}` on the bits of an integer")),
        })
    }

    /// Each run of ones in the mask takes the difference of two remainders.
    fn masked(&mut self, a: Value, mask: i64) -> Value {
        let mut sum = if mask < 0 { a } else { self.out.number(0.0) };
        for bit in (1..=25).filter(|bit| (mask >> bit ^ mask >> (bit - 1)) & 1 != 0) {
            let modulus = (1 << bit) as f32;
            let scaled = self.out.scale(a, modulus.recip());
            let fraction = self.out.fraction(scaled);
            let remainder = self.out.scale(fraction, if mask >> bit & 1 == 0 { modulus } else { -modulus });
            sum = self.out.add(sum, remainder);
        }
        sum
    }
}
