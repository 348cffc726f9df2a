//! Float arithmetic, with its modifiers.

use prismc_ir::{Alu, Derivative, Type, Value};
use prismc_machine::Operand;
use prismc_machine::select::MOST_MODIFIERS;

use super::Test;
use crate::backend::description::{Operation, state};
use crate::backend::given::Given;
use crate::isa::{Field, FloatCondition, Logic, Op, Opcode};
use crate::select::Selector;
use crate::select::values::{Source, halves, int};

fn sign_bit(halves: u8) -> u32 {
    1 << (16 * halves - 1)
}

/// Adding it changes no number.
pub(super) fn minus_zero(halves: u8) -> Source {
    Given::Literal(sign_bit(halves)).operand(halves).into()
}

/// The one instruction for an operation on this type.
pub(super) fn opcode(alu: Alu, ty: Type) -> Option<Opcode> {
    let by_size = |half, single| if ty == Type::F16 { half } else { single };
    Some(match alu {
        Alu::FAdd => by_size(Opcode::HAdd, Opcode::FAdd),
        Alu::FMul => by_size(Opcode::HMul, Opcode::FMul),
        Alu::FFma => by_size(Opcode::HFma, Opcode::FFma),
        Alu::FFloor => Opcode::Floor,
        Alu::FCeil => Opcode::Ceil,
        Alu::FTrunc => Opcode::Trunc,
        Alu::FRoundEven => Opcode::RoundEven,
        Alu::FRcp => Opcode::Rcp,
        Alu::FRsq => Opcode::Rsq,
        Alu::FRsqForRoot => Opcode::RsqForRoot,
        Alu::FExp2 => Opcode::Exp2,
        Alu::FLog2 => Opcode::Log2,
        Alu::FSinFold => Opcode::SinFold,
        Alu::FSinRatio => Opcode::SinRatio,
        _ => return None,
    })
}

impl Selector<'_> {
    /// A float source, with the changes of sign and the widening that it absorbs.
    pub(in crate::select) fn float(&mut self, mut value: Value) -> Source {
        let (mut absolute, mut negate) = (false, false);
        for _ in 0..MOST_MODIFIERS {
            value = match self.alu_of(value) {
                Some((Alu::FNeg, &[inner])) => {
                    negate ^= !absolute;
                    inner
                }
                Some((Alu::FAbs, &[inner])) => {
                    absolute = true;
                    inner
                }
                Some((Alu::FConvert, &[inner])) if self.func.ty(inner) == Type::F16 => inner,
                _ => break,
            };
        }
        let (mut source, size) = (self.source(value), halves(self.func.ty(value)));
        if let Some(bits) = source.literal().or(source.operand.is_undef().then_some(0)) {
            let sign = |is_set: bool| if is_set { sign_bit(size) } else { 0 };
            return Given::Literal(bits & !sign(absolute) ^ sign(negate)).operand(size).into();
        }
        (source.view.absolute, source.view.negate) = (absolute, negate);
        source
    }

    pub(super) fn float_instruction(&mut self, op: Op, halves: u8, args: &[Value]) -> Operand {
        let mut sources = [int(0); 3];
        sources.iter_mut().zip(args).for_each(|(source, &arg)| *source = self.float(arg));
        self.compute(op, halves, &sources[..args.len()])
    }

    pub(super) fn float_result(&mut self, value: Value, alu: Alu, args: &[Value]) -> Option<Operand> {
        let (ty, size) = (self.func.ty(value), halves(self.func.ty(value)));
        Some(match alu {
            // An addition would flush a denormal, and change a NaN.
            Alu::FNeg | Alu::FAbs => {
                let (logic, inner) = match self.alu_of(args[0]) {
                    _ if alu == Alu::FAbs => (Logic::AndNotB, args[0]),
                    Some((Alu::FAbs, &[inner])) => (Logic::Or, inner),
                    _ => (Logic::Xor, args[0]),
                };
                let source = self.source(inner);
                self.logic(logic, size, source, minus_zero(size))
            }
            Alu::FSat => {
                let saturating = |opcode: Opcode| Op::from(opcode).set(Field::Saturate, true);
                match self.alu_of(args[0]).and_then(|(alu, _)| opcode(alu, ty)).filter(|_| self.is_private(args[0])) {
                    Some(opcode) => self.float_instruction(saturating(opcode), size, self.func.args(args[0])),
                    None => {
                        let source = self.float(args[0]);
                        self.compute(saturating(opcode(Alu::FAdd, ty)?), size, &[source, minus_zero(size)])
                    }
                }
            }
            Alu::FMin | Alu::FMax | Alu::FLesser | Alu::FGreater => self.extreme(alu, [args[0], args[1]], size),
            _ => self.float_instruction(opcode(alu, ty)?.into(), size, args),
        })
    }

    /// The hardware gives the second of two zeros.
    fn extreme(&mut self, alu: Alu, mut args: [Value; 2], size: u8) -> Operand {
        let is_least = matches!(alu, Alu::FMin | Alu::FLesser);
        let constant = self.func.constant(args[1]).filter(|_| matches!(alu, Alu::FMin | Alu::FMax));
        if constant == Some(if is_least { 0 } else { sign_bit(size).into() }) {
            args.swap(0, 1);
        }
        let ([a, b], [x, y]) = (args.map(|arg| self.float(arg)), args.map(|arg| self.source(arg)));
        let condition = if is_least { FloatCondition::Min } else { FloatCondition::Max };
        let picked = self.pick(Test::new(condition, a, b), x, y);
        if constant.is_some() || matches!(alu, Alu::FLesser | Alu::FGreater) {
            return picked;
        }
        let of_equals = self.logic(if is_least { Logic::Or } else { Logic::And }, size, x, y);
        self.pick(Test::new(FloatCondition::Eq, a, b), of_equals, picked)
    }

    pub(in crate::select) fn derivative(&mut self, value: Value, derivative: Derivative) {
        let opcode = if derivative == Derivative::XFine { Opcode::DerivativeX } else { Opcode::DerivativeY };
        let (ty, arg) = (self.func.ty(value), self.func.args(value)[0]);
        let mut results = self.operands(arg);
        for result in &mut results {
            let source = if ty.is_vector() { (*result).into() } else { self.float(arg) };
            *result = self.compute(Operation::reading(opcode, state::PIXEL), halves(ty), &[source]);
        }
        self.define(value, &results);
    }
}
