//! Comparisons, logic on lane masks, and selects.

use prismc_ir::{Alu, Op as IrOp, Scalar, Signature, Type, Value};
use prismc_machine::Operand;

use super::float::by_width;
use crate::isa::Opcode::{self, *};
use crate::select::Selector;
use crate::select::values::{Padding, Words, in_vgpr, int};

fn vector_comparison(alu: Alu, scalar: Scalar) -> Option<Opcode> {
    let opcodes = match alu {
        Alu::FEq => [v_cmp_eq_f16, v_cmp_eq_f32, v_cmp_eq_f64],
        Alu::FNe => [v_cmp_neq_f16, v_cmp_neq_f32, v_cmp_neq_f64],
        Alu::FLt => [v_cmp_lt_f16, v_cmp_lt_f32, v_cmp_lt_f64],
        Alu::FGe => [v_cmp_ge_f16, v_cmp_ge_f32, v_cmp_ge_f64],
        Alu::IEq => [v_cmp_eq_u16, v_cmp_eq_u32, v_cmp_eq_u64],
        Alu::INe => [v_cmp_ne_u16, v_cmp_ne_u32, v_cmp_ne_u64],
        Alu::SLt => [v_cmp_lt_i16, v_cmp_lt_i32, v_cmp_lt_i64],
        Alu::SGe => [v_cmp_ge_i16, v_cmp_ge_i32, v_cmp_ge_i64],
        Alu::ULt => [v_cmp_lt_u16, v_cmp_lt_u32, v_cmp_lt_u64],
        Alu::UGe => [v_cmp_ge_u16, v_cmp_ge_u32, v_cmp_ge_u64],
        _ => return None,
    };
    by_width(scalar, &opcodes)
}

/// A scalar instruction that leaves a `bool` in scc.
#[derive(Clone, Copy)]
struct ScalarTest {
    opcode: Opcode,
    sources: [Operand; 2],
}

impl Selector<'_> {
    /// A `bool` behind its negations, and whether their number is odd.
    pub(in crate::select) fn condition(&self, mut value: Value) -> (Value, bool) {
        let mut negated = false;
        while let Some(&[inner]) = self.func.alu_args(value, Alu::Not) {
            (value, negated) = (inner, !negated);
        }
        (value, negated)
    }

    /// Whether a mask is all ones or all zeros.
    fn is_full(&self, value: Value) -> bool {
        self.homes.of[value].padding == Padding::Copies || self.func[value].op.is_global()
    }

    /// Whether a mask has no bits outside exec.
    pub(in crate::select) fn is_within_exec(&self, value: Value) -> bool {
        self.homes.of[value].padding == Padding::ZerosOutside(self.control.epoch)
    }

    /// The active lanes in which a `bool` is true.
    pub(in crate::select) fn active_lanes_where(&mut self, value: Value) -> Operand {
        if self.is_within_exec(value) {
            return self.operand(value);
        }
        let (value, negated) = self.condition(value);
        let mask = self.operand(value);
        self.mask_op(if negated { s_andn2_b64 } else { s_and_b64 }, &[self.exec(), mask])
    }

    /// The comparison that `value` is, if the scalar unit can do it.
    fn scalar_test(&mut self, value: Value) -> Option<ScalarTest> {
        let (IrOp::Alu(alu), &[a, b]) = (self.func[value].op, self.func.args(value)) else { return None };
        let opcode = match (alu, self.func.ty(a)) {
            (Alu::IEq, Type::I32) => s_cmp_eq_u32,
            (Alu::INe, Type::I32) => s_cmp_lg_u32,
            (Alu::SLt, Type::I32) => s_cmp_lt_i32,
            (Alu::SGe, Type::I32) => s_cmp_ge_i32,
            (Alu::ULt, Type::I32) => s_cmp_lt_u32,
            (Alu::UGe, Type::I32) => s_cmp_ge_u32,
            (Alu::IEq, Type::I64) => s_cmp_eq_u64,
            (Alu::INe, Type::I64) => s_cmp_lg_u64,
            _ => return None,
        };
        let mut test = ScalarTest { opcode, sources: [self.operand(a), self.operand(b)] };
        if let (s_cmp_eq_u32 | s_cmp_lg_u32, Some(0)) = (opcode, self.func.constant(b))
            && let Some(&[word, mask]) = self.func.alu_args(a, Alu::And)
            && let Some(mask) = self.func.constant(mask).filter(|mask| mask.is_power_of_two())
            && !in_vgpr(self.operand(word))
        {
            let opcode = if opcode == s_cmp_eq_u32 { s_bitcmp0_b32 } else { s_bitcmp1_b32 };
            test = ScalarTest { opcode, sources: [self.operand(word), int(mask.ilog2())] };
        }
        (!test.sources.into_iter().any(in_vgpr)).then_some(test)
    }

    /// Puts a uniform `bool` in scc, or its negation: the answer says which.
    pub(in crate::select) fn test(&mut self, value: Value) -> bool {
        let (value, negated) = self.condition(value);
        if let Some(test) = self.scalar_test(value) {
            self.salu(test.opcode, &test.sources);
        } else {
            let mask = self.operand(value);
            self.mask_op(s_and_b64, &[mask, self.exec()]);
        }
        negated
    }

    /// Defines a uniform `bool` from scc.
    pub(in crate::select) fn define_from_scc(&mut self, value: Value, negated: bool) {
        let mask = self.mask_op(s_cselect_b64, &[self.mask_constant(!negated), self.mask_constant(negated)]);
        self.define_mask(value, mask, Padding::Copies);
    }

    pub(in crate::select) fn define_mask(&mut self, value: Value, mask: Operand, padding: Padding) {
        self.define(value, mask);
        self.homes.of[value].padding = padding;
    }

    /// Defines `value` as a comparison, or as its negation.
    pub(super) fn compare(&mut self, value: Value, negated: bool, comparison: Value) -> Option<()> {
        if let Some(test) = self.scalar_test(comparison) {
            self.salu(test.opcode, &test.sources);
            self.define_from_scc(value, negated);
            return Some(());
        }
        let (IrOp::Alu(alu), args) = (self.func[comparison].op, self.func.args(comparison)) else { return None };
        let opcode = vector_comparison(alu, self.func.ty(args[0]).scalar)?;
        let mask = self.valu_on(if negated { opcode.negated_comparison()? } else { opcode }, args).0;
        self.define_mask(value, mask, Padding::ZerosOutside(self.control.epoch));
        Some(())
    }

    pub(super) fn logic(&mut self, value: Value, alu: Alu, args: &[Value]) -> Option<()> {
        if alu == Alu::Not {
            return self.negate(value, args[0]);
        }
        let (mut a, mut b) = (self.condition(args[0]), self.condition(args[1]));
        if self.scalar_test(a.0).is_some() {
            std::mem::swap(&mut a, &mut b);
        }
        let full = self.is_full(a.0) && self.is_full(b.0);
        let within = |(value, negated): (Value, bool)| !negated && self.is_within_exec(value);
        let within = if alu == Alu::And { within(a) || within(b) } else { within(a) && within(b) };
        let mask = if alu != Alu::Xor && self.scalar_test(b.0).is_some() {
            // Picking by scc saves making a mask of the second operand.
            let other = self.operand(if self.condition(args[0]) == a { args[0] } else { args[1] });
            let mut choices = [other, self.mask_constant(alu == Alu::Or)];
            if self.test(b.0) ^ b.1 ^ (alu == Alu::Or) {
                choices.reverse();
            }
            self.mask_op(s_cselect_b64, &choices)
        } else {
            if a.1 && !b.1 {
                std::mem::swap(&mut a, &mut b);
            }
            let opcodes = match alu {
                Alu::And => [s_and_b64, s_andn2_b64, s_nor_b64],
                Alu::Or => [s_or_b64, s_orn2_b64, s_nand_b64],
                _ => [s_xor_b64, s_xnor_b64, s_xor_b64],
            };
            let masks = [self.operand(a.0), self.operand(b.0)];
            self.mask_op(opcodes[usize::from(a.1) + usize::from(b.1)], &masks)
        };
        let padding = match (full, within) {
            (true, _) => Padding::Copies,
            (_, true) => Padding::ZerosOutside(self.control.epoch),
            _ => Padding::Unknown,
        };
        self.define_mask(value, mask, padding);
        Some(())
    }

    fn negate(&mut self, value: Value, source: Value) -> Option<()> {
        if let IrOp::Alu(alu) = self.func[source].op
            && matches!(alu.signature(), Signature::FloatCompare | Signature::IntCompare)
            && self.absorb(value, source, alu).is_some()
        {
            return self.compare(value, true, source);
        }
        let mask = self.operand(source);
        if self.is_full(source) {
            let mask = self.mask_op(s_not_b64, &[mask]);
            self.define_mask(value, mask, Padding::Copies);
        } else {
            let mask = self.mask_op(s_andn2_b64, &[self.exec(), mask]);
            self.define_mask(value, mask, Padding::ZerosOutside(self.control.epoch));
        }
        Some(())
    }

    pub(super) fn select(&mut self, value: Value, args: &[Value]) -> Option<()> {
        let (condition, negated) = self.condition(args[0]);
        let [yes, no] = if negated { [args[2], args[1]] } else { [args[1], args[2]] };
        if self.func.ty(value) == Type::BOOL {
            self.select_mask(value, condition, yes, no);
            return Some(());
        }
        let (yes_words, no_words) = (self.words(yes), self.words(no));
        let prefers_scalar =
            self.is_full(condition) || (!self.divergence.is_divergent(condition) && self.usage.wants_sgpr[value]);
        let pairs = yes_words.iter().zip(&no_words);
        let words: Words = if prefers_scalar && !yes_words.iter().chain(&no_words).any(|&word| in_vgpr(word)) {
            self.test(condition);
            pairs.map(|(&yes, &no)| self.salu(s_cselect_b32, &[yes, no])).collect()
        } else if yes_words.len() == 1 {
            [self.valu_on(v_cndmask_b32, &[no, yes, condition]).0].into_iter().collect()
        } else {
            let mask = self.operand(condition);
            pairs.map(|(&yes, &no)| self.valu(v_cndmask_b32, &[no, yes, mask])).collect()
        };
        self.define_words(value, &words);
        Some(())
    }

    fn select_mask(&mut self, value: Value, condition: Value, yes: Value, no: Value) {
        let full = [condition, yes, no].into_iter().all(|mask| self.is_full(mask));
        let [mask, yes, no] = [condition, yes, no].map(|mask| self.operand(mask));
        let result = if self.divergence.is_divergent(condition) {
            let (yes, no) = (self.mask_op(s_and_b64, &[yes, mask]), self.mask_op(s_andn2_b64, &[no, mask]));
            self.mask_op(s_or_b64, &[yes, no])
        } else {
            self.test(condition);
            self.mask_op(s_cselect_b64, &[yes, no])
        };
        self.define_mask(value, result, if full { Padding::Copies } else { Padding::Unknown });
    }
}
