//! Pairs of 16-bit values in one register.

use prismc_ir::{Alu, Op as IrOp, Type, Value};
use prismc_machine::select::MOST_MODIFIERS;
use prismc_machine::{Constraint, Kind, Operand};

use crate::backend::vgprs;
use crate::isa::Opcode::*;
use crate::isa::{Extension, Modifiers, Sdwa, Select, Unused};
use crate::select::Selector;
use crate::select::instruction::Operands;
use crate::select::values::{in_vgpr, int, needs_literal};

/// A register or constant, and whether its upper half is meant.
pub(in crate::select) type Half = (Operand, bool);

impl Selector<'_> {
    pub(super) fn packed(&mut self, value: Value, alu: Alu, args: &[Value]) -> Option<()> {
        let ty = self.func.ty(value);
        if ty.bytes() != 4 || ty.components != 2 {
            return None;
        }
        let (opcode, args) = match alu {
            Alu::FNeg | Alu::FAbs => {
                self.change_sign(value);
                return Some(());
            }
            Alu::FSat if self.clamp_in_place(value, args[0]) => return Some(()),
            Alu::And | Alu::Or | Alu::Xor | Alu::Not => return self.integer(value, alu, args),
            Alu::FSat => (v_pk_max_f16, &[args[0], args[0]][..]),
            Alu::FAdd => (v_pk_add_f16, args),
            Alu::FMul => (v_pk_mul_f16, args),
            Alu::FFma => (v_pk_fma_f16, args),
            Alu::FMin => (v_pk_min_f16, args),
            Alu::FMax => (v_pk_max_f16, args),
            Alu::IAdd => (v_pk_add_u16, args),
            Alu::ISub => (v_pk_sub_u16, args),
            Alu::IMul => (v_pk_mul_lo_u16, args),
            Alu::UMin => (v_pk_min_u16, args),
            Alu::UMax => (v_pk_max_u16, args),
            Alu::SMin => (v_pk_min_i16, args),
            Alu::SMax => (v_pk_max_i16, args),
            _ => return None,
        };
        let mut mods = Modifiers::default();
        let sources: Operands = (0..args.len()).map(|index| self.pair_source(args[index], index, &mut mods)).collect();
        let (result, inst) = self.valu_with(opcode, mods, &sources);
        self.define(value, result);
        self.homes.of[value].definition = Some(inst);
        if alu == Alu::FSat {
            self.set_clamp(value);
        }
        Some(())
    }

    /// Each half of a packed source can be negated, and can be either half of one register.
    fn pair_source(&mut self, mut value: Value, index: usize, mods: &mut Modifiers) -> Operand {
        let mut negated = [false; 2];
        for _ in 0..MOST_MODIFIERS {
            let Some(&[inner]) = self.func.alu_args(value, Alu::FNeg) else { break };
            (value, negated) = (inner, negated.map(|neg| !neg));
        }
        let args = self.func.args(value);
        let (mut source, mut high) = (self.operand(value), [false, true]);
        match self.func[value].op {
            IrOp::Swizzle([a, b, ..]) if a / 2 == b / 2 => {
                (source, high) = (self.words(args[0])[usize::from(a / 2)], [a % 2 == 1, b % 2 == 1]);
            }
            IrOp::Vec => {
                let parts = [args[0], args[1]].map(|part| self.func.alu_args(part, Alu::FNeg).map_or(part, |x| x[0]));
                let [a, b] = parts.map(|part| self.half(part));
                if a.0 == b.0 {
                    (source, high) = (a.0, [a.1, b.1]);
                    negated = [0, 1].map(|i| negated[i] ^ (parts[i] != args[i]));
                }
            }
            _ => {}
        }
        mods.neg |= u8::from(negated[0]) << index;
        mods.neg_hi |= u8::from(negated[1]) << index;
        mods.op_sel |= u8::from(high[0]) << index;
        mods.op_sel_hi |= u8::from(high[1]) << index;
        source
    }

    pub(in crate::select) fn half(&mut self, value: Value) -> Half {
        let field = self.narrow_field(value);
        match field.word.as_const() {
            Some(bits) => (int((bits >> field.offset) as u32 & 0xffff), false),
            None => (field.word, field.offset == 16),
        }
    }

    /// Two 16-bit values in one register.
    pub(in crate::select) fn pack_values(&mut self, low: Value, high: Value) -> Operand {
        let low_half = self.half(low);
        if self.func[high].op == IrOp::Undef && !low_half.1 {
            return low_half.0;
        }
        if in_vgpr(low_half.0)
            && !low_half.1
            && self.usage.values[low].count == 1
            && let Some(pair) = self.compute_into_upper_half(high, low_half.0)
        {
            return pair;
        }
        let high_half = self.half(high);
        let signs = [low, high].map(|part| self.signed(part));
        if self.func.ty(low) != Type::F16 || signs.iter().all(|signed| !signed.neg && !signed.abs) {
            return self.pack_halves(low_half, high_half);
        }
        self.valu_on(v_pack_b32_f16, &[low, high]).0
    }

    /// Repeats the instruction that computes `value`, with its result in the upper half of `low`'s register.
    fn compute_into_upper_half(&mut self, value: Value, low: Operand) -> Option<Operand> {
        let uses = self.usage.values[value];
        if let Some(&[wide]) = self.func.alu_args(value, Alu::FConvert)
            && uses.count == 1
            && self.can_narrow(wide, uses.block)
        {
            return Some(self.narrowed(wide, Some(low)));
        }
        let inst = self.homes.of[value].definition.filter(|_| uses.count == 1)?;
        let Kind::Op((opcode, mut mods)) = self.out.func[inst].kind else { return None };
        let mut sources = Operands::from_slice(self.out.func.operands(inst));
        let is_here = self.out.func[self.out.block].insts.iter().rev().take(64).any(|&other| other == inst);
        let is_half = opcode.info().defs.iter().all(|ty| ty.is_16_bit());
        if !is_here || !is_half || !opcode.takes_sdwa() || needs_literal(opcode, &sources) {
            return None;
        }
        let sdwa = if let Extension::Sdwa(sdwa) = mods.extension { sdwa } else { Sdwa::default() };
        mods.extension = Extension::Sdwa(Sdwa { dst: Select::Word1, unused: Unused::Preserve, ..sdwa });
        let pair = Operand::from(self.out.temp(vgprs(1)));
        let tied = pair.with(Constraint::Tied(sources.len() as u8));
        sources.push(low);
        self.push(opcode, mods, &[tied], &sources);
        Some(pair)
    }

    /// Moves bits alone, so that it serves integers and keeps NaNs as they are.
    pub(in crate::select) fn pack_halves(&mut self, low: Half, high: Half) -> Operand {
        if let (Some(low_bits), Some(high_bits)) = (low.0.as_const(), high.0.as_const()) {
            let half = |bits: u64, upper: bool| (bits >> (16 * u32::from(upper))) as u32 & 0xffff;
            return int(half(low_bits, low.1) | half(high_bits, high.1) << 16);
        }
        match (low.1, high.1) {
            (false, true) if low.0 == high.0 => low.0,
            (true, false) => self.valu(v_alignbit_b32, &[high.0, low.0, int(16)]),
            (false, false) if !in_vgpr(low.0) && !in_vgpr(high.0) => self.salu(s_pack_ll_b32_b16, &[low.0, high.0]),
            _ => {
                // Bytes 0 to 3 are those of the second source, and 4 to 7 those of the first.
                let selector = 0x0504_0100 + 0x0202 * u32::from(low.1) + 0x0202_0000 * u32::from(high.1);
                self.valu(v_perm_b32, &[high.0, low.0, int(selector)])
            }
        }
    }
}
