//! What a rule's condition or computed constant can ask about a node of its pattern. Integers come as `i128`, so that
//! arithmetic on them does not overflow.

use prismc_ir::{Alu, Flags, Op, Value, eval};

use super::matcher::{Match, splat_bits};
use crate::facts::{FloatFacts, IntFacts};

impl Match<'_, '_> {
    fn constant_bits(&self, node: usize) -> u64 {
        splat_bits(self.out.func(), self.values[node]).expect("the rule compiler has marked the node as a number")
    }

    fn int_facts(&mut self, node: usize) -> IntFacts {
        self.out.int_facts(self.values[node])
    }

    fn float_facts(&mut self, node: usize) -> FloatFacts {
        self.out.float_facts(self.values[node])
    }

    pub(super) fn int(&self, node: usize) -> i128 {
        self.constant_bits(node).into()
    }

    pub(super) fn float(&self, node: usize) -> f64 {
        eval::to_f64(self.scalar(node), self.constant_bits(node))
    }

    pub(super) fn signed(&self, node: usize) -> i128 {
        self.scalar(node).signed(self.constant_bits(node)).into()
    }

    /// A power of two; for a float, of either sign, and one whose reciprocal every float type holds.
    pub(super) fn pow2(&self, node: usize) -> bool {
        if !self.scalar(node).is_float() {
            return self.constant_bits(node).is_power_of_two();
        }
        let size = self.float(node).abs();
        size.to_bits() << 12 == 0 && (2f64.powi(-14)..=2f64.powi(14)).contains(&size)
    }

    /// Some low bits set, and no others.
    pub(super) fn low_mask(&self, node: usize) -> bool {
        self.int(node) != 0 && self.int(node) & (self.int(node) + 1) == 0
    }

    /// How many bits are needed to write the constant.
    pub(super) fn length(&self, node: usize) -> i128 {
        (64 - self.constant_bits(node).leading_zeros()).into()
    }

    pub(super) fn width(&self, node: usize) -> i128 {
        self.scalar(node).bits().into()
    }

    /// Whether the target shifts and adds a value of this type in one instruction.
    pub(super) fn adds_shifted(&self, node: usize) -> bool {
        self.out.config.target.adds_shifted && self.width(node) == 32
    }

    /// All bits of the node's type.
    pub(super) fn ones(&self, node: usize) -> i128 {
        self.scalar(node).mask().into()
    }

    /// Every whole number up to this one fits the node's float type.
    pub(super) fn exact_limit(&self, node: usize) -> i128 {
        1 << [11, 24, 53][self.scalar(node).bits() as usize / 32]
    }

    pub(super) fn umin(&mut self, node: usize) -> i128 {
        self.int_facts(node).unsigned_min().into()
    }

    pub(super) fn umax(&mut self, node: usize) -> i128 {
        self.int_facts(node).unsigned_max().into()
    }

    pub(super) fn smin(&mut self, node: usize) -> i128 {
        self.int_facts(node).min.into()
    }

    pub(super) fn smax(&mut self, node: usize) -> i128 {
        self.int_facts(node).max.into()
    }

    /// The bits that may be set.
    pub(super) fn bits(&mut self, node: usize) -> i128 {
        self.int_facts(node).bits.into()
    }

    /// How many of the lowest bits are clear.
    pub(super) fn zeros(&mut self, node: usize) -> i128 {
        self.int_facts(node).trailing_zeros().into()
    }

    pub(super) fn low(&mut self, node: usize) -> f64 {
        self.float_facts(node).min
    }

    pub(super) fn high(&mut self, node: usize) -> f64 {
        self.float_facts(node).max
    }

    pub(super) fn never_nan(&mut self, node: usize) -> bool {
        !self.float_facts(node).may_be_nan
    }

    pub(super) fn finite(&mut self, node: usize) -> bool {
        self.never_nan(node) && self.low(node).is_finite() && self.high(node).is_finite()
    }

    pub(super) fn integral(&mut self, node: usize) -> bool {
        self.float_facts(node).integral
    }

    /// How likely other operations are to have this operand too.
    pub(super) fn sharing(&self, node: usize) -> u32 {
        let value = self.behind_negation(node);
        if self.out.is_constant(value) { u32::MAX } else { self.out.expected_uses(value).max(1) }
    }

    pub(super) fn is_constant(&self, node: usize) -> bool {
        self.out.is_constant(self.values[node])
    }

    pub(super) fn is_multiply(&self, node: usize) -> bool {
        self.out.func().alu_args(self.behind_negation(node), Alu::FMul).is_some()
    }

    fn behind_negation(&self, node: usize) -> Value {
        self.out.func().alu_args(self.values[node], Alu::FNeg).map_or(self.values[node], |negated| negated[0])
    }

    /// Whether the integer product of two nodes has been computed already.
    pub(super) fn multiplied(&self, a: usize, b: usize) -> bool {
        let (a, b) = (self.values[a], self.values[b]);
        [Alu::IMul, Alu::UMul24]
            .iter()
            .any(|&alu| self.out.has_computed(Op::Alu(alu), self.out.ty(a), &[a.min(b), a.max(b)]))
    }

    /// A multiply that `fuse-fma` could fold into its only user.
    pub(super) fn product(&self, node: usize) -> bool {
        self.is_sum_of_products(self.values[node], 1)
    }

    /// A product, or a short chain that adds up nothing else, so that its first multiply has no add to fuse with.
    pub(super) fn products(&self, node: usize) -> bool {
        self.is_sum_of_products(self.values[node], 8)
    }

    fn is_sum_of_products(&self, value: Value, most_terms: u32) -> bool {
        let func = self.out.func();
        if let Some(&[negated]) = func.alu_args(value, Alu::FNeg) {
            return self.is_used_once(value) && self.is_sum_of_products(negated, most_terms);
        }
        let is_sum = |a, b| self.is_sum_of_products(b, 1) && self.is_sum_of_products(a, most_terms - 1);
        let fits = match func.alu_args(value, Alu::FAdd) {
            Some(&[a, b]) => most_terms > 1 && (is_sum(a, b) || is_sum(b, a)),
            _ => func.alu_args(value, Alu::FMul).or(func.alu_args(value, Alu::FMulZ)).is_some(),
        };
        fits && func[value].flags.contains(Flags::CONTRACT) && self.is_used_once(value)
    }
}
