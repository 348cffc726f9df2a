//! Folds what a vector instruction's sources can do for free: negate, take the absolute value, pick a byte or a half.

use prismc_ir::{Alu, Op as IrOp, Type, Value};
use prismc_machine::select::MOST_MODIFIERS;
use prismc_machine::{InstId, Operand};
use smallvec::SmallVec;

use super::Selector;
use super::instruction::Operands;
use super::values::needs_literal;
use crate::isa::{Extension, Modifiers, Opcode, Sdwa, Select};

/// A value behind its sign operations.
#[derive(Clone, Copy)]
pub(super) struct Signed {
    pub value: Value,
    pub neg: bool,
    pub abs: bool,
}

/// Some bits of a register.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub word: Operand,
    pub offset: u32,
    pub bits: u32,
    pub signed: bool,
}

impl Field {
    fn select(self) -> Option<Select> {
        Select::ALL.into_iter().find(|select| select.field() == (self.offset, self.bits))
    }
}

impl<'a> Selector<'a> {
    /// The operands of `value`, if it is this operation and `user`, in the same block, is its only user.
    pub(super) fn absorb(&self, user: Value, value: Value, alu: Alu) -> Option<&'a [Value]> {
        let uses = &self.usage.values;
        let args = self.func.alu_args(value, alu)?;
        (uses[value].count == 1 && uses[value].block == uses[user].block).then_some(args)
    }

    pub(super) fn signed(&self, value: Value) -> Signed {
        let mut signed = Signed { value, neg: false, abs: false };
        for _ in 0..MOST_MODIFIERS {
            match self.func[signed.value].op {
                IrOp::Alu(Alu::FNeg) => signed.neg ^= !signed.abs,
                IrOp::Alu(Alu::FAbs) => signed.abs = true,
                _ => break,
            }
            signed.value = self.func.args(signed.value)[0];
        }
        signed
    }

    /// Where an 8- or 16-bit value can be read without extracting it.
    pub(super) fn narrow_field(&mut self, value: Value) -> Field {
        let bits = self.func.ty(value).scalar.bits();
        let args = self.func.args(value);
        let (word, offset) = match self.func[value].op {
            IrOp::Alu(Alu::Bitcast) if !self.func.ty(args[0]).is_vector() => return self.narrow_field(args[0]),
            IrOp::Extract(index) => (self.words(args[0])[usize::from(index / 2)], u32::from(index % 2) * 16),
            IrOp::Alu(Alu::UConvert) if self.func.ty(args[0]) == Type::I32 => match self.shifted_down(args[0]) {
                Some((whole, offset)) if offset % bits == 0 => (self.operand(whole), offset),
                _ => (self.operand(args[0]), 0),
            },
            _ => (self.operand(value), 0),
        };
        Field { word, offset, bits, signed: false }
    }

    fn shifted_down(&self, value: Value) -> Option<(Value, u32)> {
        let args = self.func.alu_args(value, Alu::UShr)?;
        Some((args[0], self.func.constant(args[1]).filter(|&count| count < 32)? as u32))
    }

    /// The bit field that a 32-bit value is the extension of.
    fn extended_field(&mut self, value: Value) -> Option<Field> {
        let IrOp::Alu(alu) = self.func[value].op else { return None };
        let args = self.func.args(value);
        let constant = |index: usize| self.func.constant(args[index]).map(|bits| bits as u32);
        let signed = matches!(alu, Alu::SConvert | Alu::SShr | Alu::SBitExtract);
        let (whole, offset, bits) = match alu {
            Alu::UConvert | Alu::SConvert if self.func.ty(args[0]).scalar.bits() < 32 => {
                return Some(Field { signed, ..self.narrow_field(args[0]) });
            }
            Alu::UShr | Alu::SShr => (args[0], constant(1)?, 32u32.checked_sub(constant(1)?)?),
            Alu::UBitExtract | Alu::SBitExtract => (args[0], constant(1)?, constant(2)?),
            Alu::And => {
                let mask = constant(1).filter(|&mask| mask == 0xff || mask == 0xffff)?;
                let (whole, offset) = self.shifted_down(args[0]).unwrap_or((args[0], 0));
                (whole, offset, mask.count_ones())
            }
            _ => return None,
        };
        Some(Field { word: self.operand(whole), offset, bits, signed })
    }

    /// A vector instruction on IR values, with all that its sources can absorb.
    pub(super) fn valu_on(&mut self, opcode: Opcode, values: &[Value]) -> (Operand, InstId) {
        let mut mods = Modifiers::default();
        let mut values: SmallVec<[Value; 3]> = values.into();
        let mut sources = Operands::new();
        for (index, value) in values.iter_mut().enumerate() {
            let ty = self.func.ty(*value);
            // `v_cndmask_b32` puts the sign in bit 31 whatever it moves.
            if opcode.takes_float_modifiers(index) && (opcode != Opcode::v_cndmask_b32 || ty == Type::F32) {
                let signed = self.signed(*value);
                mods.neg |= u8::from(signed.neg) << index;
                mods.abs |= u8::from(signed.abs) << index;
                *value = signed.value;
            }
            sources.push(self.operand(*value));
        }
        if opcode.takes_op_sel() {
            self.select_halves(&values, &mut sources, &mut mods);
        } else if opcode.takes_sdwa() && opcode != Opcode::v_cndmask_b32 {
            self.select_fields(opcode, &values, &mut sources, &mut mods);
        }
        self.valu_with(opcode, mods, &sources)
    }

    fn select_halves(&mut self, values: &[Value], sources: &mut [Operand], mods: &mut Modifiers) {
        for (index, &value) in values.iter().enumerate() {
            if self.func.ty(value).scalar.bits() == 16 {
                let field = self.narrow_field(value);
                if field.word.as_temp().is_some() {
                    sources[index] = field.word;
                    mods.op_sel |= u8::from(field.offset == 16) << index;
                }
            }
        }
    }

    fn select_fields(&mut self, opcode: Opcode, values: &[Value], sources: &mut [Operand], mods: &mut Modifiers) {
        let mut sdwa = Sdwa::default();
        let mut words = Operands::from_slice(sources);
        for (index, &value) in values.iter().enumerate() {
            let field = match self.func.ty(value) {
                Type::I32 => self.extended_field(value),
                Type::F16 | Type::I16 => Some(self.narrow_field(value)).filter(|field| field.offset != 0),
                _ => None,
            };
            if let Some(field) = field.filter(|field| field.word.as_temp().is_some())
                && let Some(select) = field.select()
            {
                (words[index], sdwa.src[index], sdwa.sign_extend[index]) = (field.word, select, field.signed);
            }
        }
        if sdwa != Sdwa::default() && !needs_literal(opcode, sources) {
            sources.copy_from_slice(&words);
            mods.extension = Extension::Sdwa(sdwa);
        }
    }

    /// Defines `value` as one vector instruction on IR values.
    pub(super) fn define_valu(&mut self, value: Value, opcode: Opcode, values: &[Value]) {
        let (result, inst) = self.valu_on(opcode, values);
        self.define_for_users(value, result);
        self.homes.of[value].definition = Some(inst);
    }
}
