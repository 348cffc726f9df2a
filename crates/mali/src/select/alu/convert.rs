//! Conversions.

use prismc_ir::{Alu, Op as IrOp, Scalar, Value};
use prismc_machine::Operand;

use super::float::rounding;
use crate::backend::given::int;
use crate::isa::{Flag, Name, Number, Op, Round, Ty};
use crate::select::source::Source;
use crate::select::{Result, Selector, unsupported};

impl Selector<'_> {
    pub(super) fn conversion(&mut self, value: Value, alu: Alu, arg: Value) -> Result<()> {
        let (from, to) = (self.func.ty(arg).scalar, self.func.ty(value).scalar);
        let is_signed = matches!(alu, Alu::FToS | Alu::SToF | Alu::SConvert);
        let number = if is_signed { Number::Signed } else { Number::Unsigned };
        let to_halves = Op::convert(Ty::V2F32, Ty::V2F16);
        let word = match alu {
            Alu::UConvert | Alu::SConvert => {
                self.resize(value, arg, number);
                return Ok(());
            }
            Alu::FConvert if from == to => self.word(arg),
            Alu::FConvert if to == Scalar::F32 => {
                let source = self.float_source(arg, false);
                self.alu(Op::convert(Ty::F16, Ty::F32), &[source])
            }
            Alu::FConvert if !self.part(arg, 0).is_whole() => {
                self.define_parts(value, &[self.part(arg, 0)]);
                return Ok(());
            }
            Alu::FConvert => self.narrow_floats([arg; 2], to_halves),
            Alu::FConvertRtz => self.narrow_floats([arg; 2], to_halves.with(Round::Zero)),
            Alu::PackHalf => {
                let words = self.words(arg);
                self.compute(to_halves.with(Round::Zero), 1, &words)
            }
            Alu::FToU | Alu::FToS => self.float_to_int(arg, number),
            Alu::UToF | Alu::SToF => {
                let bits = from.bits() as u8;
                // A byte or half without a sign fits a signed word too.
                let extension = self.extension(arg).filter(|found| is_signed || found.1 == Number::Unsigned);
                let (source, from) = match extension {
                    Some((part, number)) => (part, Ty::one(number, part.swizzle.bits())),
                    None => (self.whole(arg), Ty::filling(number, bits)),
                };
                self.alu(Op::convert(from, Ty::filling(Number::Float, bits)), &[source.into()])
            }
            _ => return unsupported(format!("the operation {alu} from {from} to {to}")),
        };
        self.define(value, &[word]);
        Ok(())
    }

    fn float_to_int(&mut self, arg: Value, number: Number) -> Operand {
        let round = if let IrOp::Alu(alu) = self.func[arg].op { rounding(alu) } else { None };
        let arg = if round.is_some() { self.func.args(arg)[0] } else { arg };
        let bits = self.func.ty(arg).scalar.bits() as u8;
        let (from, source): (_, Source) = match self.func.alu_args(arg, Alu::FConvert) {
            Some(&[half]) if bits == 32 => (Ty::F16, self.float_source(half, false)),
            _ => (Ty::filling(Number::Float, bits), self.float_source(arg, false)),
        };
        self.alu(Op::convert(from, Ty::filling(number, bits)).with(round.unwrap_or(Round::Zero)), &[source])
    }

    fn resize(&mut self, value: Value, arg: Value, number: Number) {
        let (from, to) = (self.func.ty(arg).scalar.bits(), self.func.ty(value).scalar.bits());
        if to <= from {
            let parts = if to < 32 {
                [self.low_bits(arg, to); 2]
            } else {
                [0, usize::from(to == 64)].map(|word| self.part(arg, word))
            };
            return self.define_parts(value, &parts);
        }
        let low = if from < 32 { self.extend(self.part(arg, 0), number) } else { self.word(arg) };
        let high = if to == 64 && number == Number::Signed { self.shift_with_sign(low, int(31)) } else { int(0) };
        self.define(value, &[low, high]);
    }

    pub(super) fn shift_with_sign(&mut self, word: Operand, count: Operand) -> Operand {
        let op = match self.on_valhall() {
            true => Op::new(Name::ShrOr, Ty::I32).flagged(Flag::Signed, true),
            false => Op::new(Name::ShrSigned, Ty::I32),
        };
        self.alu(op, &[word.into(), int(0).into(), self.byte_source(count)])
    }
}
