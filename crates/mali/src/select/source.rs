//! Looks through the IR for what a source's modifiers can do.

use prismc_ir::{Alu, Op as IrOp, Scalar, Type, Value, eval};
use prismc_machine::Operand;
use prismc_machine::select::MOST_MODIFIERS;

use super::Selector;
use super::values::Part;
use crate::backend::given::{as_int, int};
use crate::isa::{Number, Swizzle, View, valhall};

#[derive(Clone, Copy, Debug)]
pub(super) struct Source {
    pub operand: Operand,
    pub view: View,
    /// The same value with less of a view, for an instruction that lacks the modifiers.
    pub fallback: Option<Part>,
}

impl From<Part> for Source {
    fn from(Part { operand, swizzle }: Part) -> Self {
        Self { operand, view: View { swizzle, ..View::PLAIN }, fallback: None }
    }
}

impl From<Operand> for Source {
    fn from(operand: Operand) -> Self {
        Self { operand, view: View::PLAIN, fallback: None }
    }
}

impl Source {
    /// What a multiply adds, since every number keeps its sign when this is added.
    pub const MINUS_ZERO: Self = Self { operand: int(0), view: View { neg: true, ..View::PLAIN }, fallback: None };

    /// For an instruction that is sure to have the modifier.
    pub fn negated(self) -> Self {
        Self { view: View { neg: !self.view.neg, ..self.view }, fallback: None, ..self }
    }

    pub fn float(number: f32) -> Self {
        int(number.to_bits()).into()
    }
}

impl Selector<'_> {
    /// The operation and the operands of a value that its user may compute for itself, at no cost in registers to speak of.
    pub(super) fn look_through(&self, value: Value) -> Option<(Alu, &'_ [Value])> {
        let IrOp::Alu(alu) = self.func[value].op else { return None };
        (self.usage.values[value].block == self.control.block).then(|| (alu, self.func.args(value)))
    }

    pub(super) fn is_used_once(&self, value: Value) -> bool {
        self.usage.values[value].count == 1
    }

    /// A value of one word as an operation on its own type reads it. A 16-bit scalar is in both halves.
    pub(super) fn whole(&mut self, value: Value) -> Part {
        let low = self.part(value, 0);
        if !self.func.ty(value).is_vector() {
            return low;
        }
        match self.part(value, 1) {
            high if high.operand == low.operand => {
                Part { swizzle: Swizzle::halves(low.byte() / 2, high.byte() / 2), ..low }
            }
            high => Part { operand: self.pack(&[low, high]), swizzle: Swizzle::NONE },
        }
    }

    /// With `may_widen`, for a 32-bit operation that can read a half.
    pub(super) fn float_source(&mut self, value: Value, may_widen: bool) -> Source {
        let (func, plain) = (self.func, self.whole(value));
        let (mut view, mut inner) = (View::PLAIN, value);
        for _ in 0..MOST_MODIFIERS {
            match (func[inner].op, func.args(inner)) {
                (IrOp::Alu(Alu::FNeg), _) => view.neg ^= !view.abs,
                (IrOp::Alu(Alu::FAbs), _) => view.abs = true,
                // The hardware gives the size, and the sign takes two more instructions.
                (IrOp::Alu(Alu::CubeMajor), direction) if view.abs && !view.neg => {
                    let size = self.cube_face(direction)[0];
                    return self.twice_the_major(size).into();
                }
                (IrOp::Alu(Alu::FConvert), &[half])
                    if may_widen && func.ty(half) == Type::F16 && func.constant(half).is_none() => {}
                (IrOp::Vec, &[low, high]) => return self.negated_pair([low, high], view, plain),
                _ if inner == value => return plain.into(),
                _ => break,
            }
            inner = func.args(inner)[0];
        }
        let Part { operand, swizzle } = self.whole(inner);
        Source { operand, view: View { swizzle, ..view }, fallback: Some(plain) }
    }

    /// A pair that is built from two halves, which may be those of one register negated.
    fn negated_pair(&mut self, halves: [Value; 2], view: View, plain: Part) -> Source {
        let inner = halves.map(|half| self.func.alu_args(half, Alu::FNeg).map(|args| self.part(args[0], 0)));
        match inner {
            [Some(low), Some(high)] if low.operand == high.operand && !view.abs => {
                let view = View { swizzle: Swizzle::halves(low.byte() / 2, high.byte() / 2), neg: !view.neg, ..view };
                Source { operand: low.operand, view, fallback: Some(plain) }
            }
            _ => plain.into(),
        }
    }

    /// A float scalar of either width, for a 32-bit operation that can read a half.
    pub(super) fn widened_source(&mut self, value: Value) -> Source {
        match (self.func.constant(value), self.func.ty(value).scalar) {
            (Some(bits), Scalar::F16) => Source::float(eval::to_f64(Scalar::F16, bits) as f32),
            _ => self.float_source(value, true),
        }
    }

    /// The `f16` that an `f32` is the extension of.
    pub(super) fn exact_half(&self, value: Value) -> Option<Part> {
        match (self.func[value].op, self.func.ty(value)) {
            (IrOp::Alu(Alu::FConvert), Type::F32) => Some(self.part(self.func.args(value)[0], 0)),
            (IrOp::Const(bits), Type::F32) => {
                let half = eval::from_f64(Scalar::F16, eval::to_f64(Scalar::F32, bits));
                (eval::to_f64(Scalar::F16, half) == eval::to_f64(Scalar::F32, bits))
                    .then(|| Part::new(int(half as u32), 16, 0))
            }
            _ => None,
        }
    }

    /// The byte or half that an `i32` is the extension of.
    pub(super) fn extension(&self, value: Value) -> Option<(Part, Number)> {
        let func = self.func;
        let IrOp::Alu(alu) = func[value].op else { return None };
        let (inner, constant) = (func.args(value)[0], func.args(value).get(1).and_then(|&arg| func.constant(arg)));
        let number = if matches!(alu, Alu::SConvert | Alu::SShr) { Number::Signed } else { Number::Unsigned };
        let part = match (alu, constant) {
            _ if func.ty(value) != Type::I32 => return None,
            (Alu::UConvert | Alu::SConvert, _) if func.ty(inner).scalar.bits() < 32 => self.part(inner, 0),
            (Alu::And, Some(mask @ (0xff | 0xffff))) => self.low_bits(inner, mask.count_ones()),
            (Alu::UShr | Alu::SShr, Some(count @ (16 | 24))) => {
                let bits = 32 - count as u32;
                let raised = func.alu_args(inner, Alu::Shl).and_then(|args| Some((args[0], func.constant(args[1])?)));
                let (word, by) =
                    raised.filter(|&(_, by)| by <= count && by % u64::from(bits) == 0).unwrap_or((inner, 0));
                Part::new(self.part(word, 0).operand, bits, (count - by) as u8 / 8)
            }
            _ => return None,
        };
        Some((part, number))
    }

    /// The low 8 or 16 bits of a wider integer.
    pub(super) fn low_bits(&self, value: Value, bits: u32) -> Part {
        if let (IrOp::Alu(Alu::UShr | Alu::SShr), &[word, count], Type::I32) =
            (self.func[value].op, self.func.args(value), self.func.ty(value))
            && let Some(count) = self.func.constant(count).filter(|&count| count < 32 && count % u64::from(bits) == 0)
        {
            return Part::new(self.part(word, 0).operand, bits, count as u8 / 8);
        }
        let part = self.part(value, 0);
        Part::new(part.operand, bits, part.byte())
    }

    /// For a 32-bit operation that extends what it reads as `number`, and minds only the low bits of a narrow scalar.
    pub(super) fn int_source(&mut self, value: Value, number: Number) -> Source {
        let (plain, is_scalar) = (self.whole(value), !self.func.ty(value).is_vector());
        match self.extension(value) {
            Some((part, extended)) if extended == number => Source { fallback: Some(plain), ..part.into() },
            _ if is_scalar && plain.byte() == 0 => plain.operand.into(),
            _ => plain.into(),
        }
    }

    /// The count of a shift, or the number of a lane.
    pub(super) fn byte_source(&self, word: Operand) -> Source {
        let small = as_int(word).filter(|&count| self.on_valhall() && (1..32).contains(&count));
        let Some(count) = small else { return Part::new(word, 8, 0).into() };
        Part::new(int(valhall::CONSTANTS[valhall::FIRST_SMALL_BYTES + count as usize / 4]), 8, count as u8 % 4).into()
    }
}
