//! 64-bit integer arithmetic.

use prismc_ir::{Alu, Value};
use prismc_machine::Operand;

use crate::isa::Modifiers;
use crate::isa::Opcode::*;
use crate::select::Selector;
use crate::select::values::{Words, in_vgpr};

impl Selector<'_> {
    pub(super) fn wide_integer(&mut self, value: Value, alu: Alu, args: &[Value]) -> Option<()> {
        let (a, b) = (self.words(args[0]), self.words(args[args.len() - 1]));
        let (scalar, vector) = match alu {
            Alu::IAdd | Alu::ISub => {
                let sum = self.add_wide(&a, &b, alu == Alu::ISub);
                self.define_words(value, &sum);
                return Some(());
            }
            Alu::And => (s_and_b32, v_and_b32),
            Alu::Or => (s_or_b32, v_or_b32),
            Alu::Xor => (s_xor_b32, v_xor_b32),
            Alu::Not => (s_not_b32, v_not_b32),
            Alu::Shl => (s_lshl_b64, v_lshlrev_b64),
            Alu::UShr => (s_lshr_b64, v_lshrrev_b64),
            Alu::SShr => (s_ashr_i64, v_ashrrev_i64),
            _ => return None,
        };
        if matches!(alu, Alu::Shl | Alu::UShr | Alu::SShr) {
            let whole = self.operand(args[0]);
            let shifted = self.shift(scalar, vector, whole, b[0]);
            self.define(value, shifted);
        } else {
            let words: Words = (0..2).map(|i| self.either_unit(scalar, vector, &[a[i], b[i]][..args.len()])).collect();
            self.define_words(value, &words);
        }
        Some(())
    }

    /// The sum or difference of two pairs of words.
    pub(in crate::select) fn add_wide(&mut self, a: &[Operand], b: &[Operand], subtract: bool) -> [Operand; 2] {
        if !a.iter().chain(b).any(|&word| in_vgpr(word)) {
            let [low, high] = if subtract { [s_sub_u32, s_subb_u32] } else { [s_add_u32, s_addc_u32] };
            return [self.salu(low, &[a[0], b[0]]), self.salu(high, &[a[1], b[1]])];
        }
        let [low, high] = if subtract { [v_sub_co_u32, v_sub_co_ci_u32] } else { [v_add_co_u32, v_add_co_ci_u32] };
        let (low, inst) = self.valu_with(low, Modifiers::default(), &[a[0], b[0]]);
        let carry = self.out.func.results(inst)[1];
        [low, self.valu(high, &[a[1], b[1], carry])]
    }
}
