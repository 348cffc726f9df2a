//! Comparisons, logic on their results, and what picks by them.

use prismc_ir::{Alu, Op as IrOp, Type, Value};
use prismc_machine::Operand;
use smallvec::SmallVec;

use crate::backend::description::{Operation, state};
use crate::backend::given::int;
use crate::isa::{Condition, Name, Number, Op, Truth, Ty, View};
use crate::select::Selector;
use crate::select::source::Source;
use crate::select::values::{Part, part_count};

#[derive(Clone, Copy)]
struct Comparison {
    ty: Ty,
    condition: Condition,
    sources: [Source; 2],
}

impl Comparison {
    fn with_zero(word: Operand, condition: Condition) -> Self {
        Self { ty: Ty::U32, condition, sources: [word.into(), int(0).into()] }
    }

    /// `None` where NaN would make both false.
    fn negated(self) -> Option<Self> {
        let condition = match self.condition {
            Condition::Eq => Condition::Ne,
            Condition::Ne => Condition::Eq,
            _ if self.ty.number == Number::Float => return None,
            Condition::Lt => Condition::Ge,
            _ => Condition::Lt,
        };
        Some(Self { condition, ..self })
    }

    fn is_plain(&self) -> bool {
        self.ty.bits == 32 && self.sources.iter().all(|source| source.view == View::PLAIN)
    }
}

fn relation(alu: Alu) -> Option<(Number, Condition)> {
    use {Condition::*, Number::*};
    Some(match alu {
        Alu::FEq => (Float, Eq),
        Alu::FNe => (Float, Ne),
        Alu::FLt => (Float, Lt),
        Alu::FGe => (Float, Ge),
        Alu::IEq => (Unsigned, Eq),
        Alu::INe => (Unsigned, Ne),
        Alu::ULt => (Unsigned, Lt),
        Alu::UGe => (Unsigned, Ge),
        Alu::SLt => (Signed, Lt),
        Alu::SGe => (Signed, Ge),
        _ => return None,
    })
}

/// How many different registers, and how many other words, these operands are.
fn count_distinct(operands: &[Operand]) -> (usize, usize) {
    let distinct = operands.iter().enumerate().filter(|&(index, operand)| !operands[..index].contains(operand));
    distinct.fold((0, 0), |(registers, others), (_, operand)| match operand.as_temp() {
        Some(_) => (registers + 1, others),
        None => (registers, others + 1),
    })
}

impl Selector<'_> {
    fn relate(&mut self, alu: Alu, args: &[Value]) -> Option<Comparison> {
        let (number, condition) = relation(alu)?;
        let is_narrow = number != Number::Float && self.func.ty(args[0]).scalar.bits() == 16;
        let sources = [args[0], args[1]].map(|arg| match number {
            Number::Float => self.widened_source(arg),
            // With the value in both halves, both halves of the result agree.
            _ if is_narrow || !self.on_valhall() => self.whole(arg).into(),
            _ => self.int_source(arg, number),
        });
        Some(Comparison { ty: Ty::filling(number, if is_narrow { 16 } else { 32 }), condition, sources })
    }

    /// What a `not` negates, unless that is another. Only unsimplified code has chains of them, and to follow one from
    /// each of its links would take quadratic time.
    fn under_lone_not(&self, value: Value) -> Option<Value> {
        self.func.alu_args(value, Alu::Not).map(|args| args[0]).filter(|&it| self.func[it].op != IrOp::Alu(Alu::Not))
    }

    /// Any `bool` as a comparison: the one that gives it, or else that of its word with zero.
    fn comparison(&mut self, value: Value) -> Comparison {
        let own = match self.look_through(value).map(|found| found.0) {
            Some(Alu::Not) => self.under_lone_not(value).map(|inner| self.opposite(inner)),
            alu => alu.and_then(|alu| self.relate(alu, self.func.args(value))),
        };
        own.unwrap_or_else(|| Comparison::with_zero(self.word(value), Condition::Ne))
    }

    fn opposite(&mut self, value: Value) -> Comparison {
        self.comparison(value).negated().unwrap_or_else(|| Comparison::with_zero(self.word(value), Condition::Eq))
    }

    /// On Valhall, the result is combined with a word.
    fn compare_and_combine(&mut self, comparison: Comparison, truth: Truth, alu: Alu, other: Operand) -> Operand {
        let Comparison { mut ty, condition, sources: [a, b] } = comparison;
        let is_float = ty.number == Number::Float;
        let name = match (self.on_valhall(), alu) {
            (false, _) => [Name::ICmp, Name::FCmp],
            (true, Alu::And) => [Name::ICmpAnd, Name::FCmpAnd],
            (true, _) => [Name::ICmpOr, Name::FCmpOr],
        };
        if !self.on_valhall() && !is_float && matches!(condition, Condition::Eq | Condition::Ne) {
            ty.number = Number::Bits;
        }
        let op = Op::new(name[usize::from(is_float)], ty).with(condition).with(truth);
        self.alu(op, &[a, b, other.into()][..2 + usize::from(self.on_valhall())])
    }

    fn compare(&mut self, comparison: Comparison, truth: Truth) -> Operand {
        self.compare_and_combine(comparison, truth, Alu::Or, int(0))
    }

    /// Compares unsigned words.
    pub(in crate::select) fn compare_words(
        &mut self,
        condition: Condition,
        a: Operand,
        b: Operand,
        truth: Truth,
    ) -> Operand {
        self.compare(Comparison { ty: Ty::U32, condition, sources: [a.into(), b.into()] }, truth)
    }

    pub(super) fn boolean(&mut self, alu: Alu, args: &[Value]) -> Operand {
        let comparison = match alu {
            Alu::Not => self.opposite(args[0]),
            Alu::And | Alu::Or if self.on_valhall() => {
                let is_absorbed = |value: Value| {
                    self.is_used_once(value)
                        && self.look_through(value).is_some_and(|(alu, _)| alu == Alu::Not || relation(alu).is_some())
                };
                let (first, second) = if is_absorbed(args[1]) { (args[1], args[0]) } else { (args[0], args[1]) };
                let comparison = match is_absorbed(first) {
                    true => self.comparison(first),
                    false => Comparison::with_zero(self.word(first), Condition::Ne),
                };
                let other = self.word(second);
                return self.compare_and_combine(comparison, Truth::Ones, alu, other);
            }
            Alu::And | Alu::Or => return self.logic(alu, args, false),
            _ => self.relate(if alu == Alu::Xor { Alu::INe } else { alu }, args).expect("nothing else gives a bool"),
        };
        self.compare(comparison, Truth::Ones)
    }

    /// A word to branch on, and whether the `bool` holds where that is zero.
    pub(in crate::select) fn zero_test(&mut self, value: Value) -> (Operand, bool) {
        if let Some(inner) = self.under_lone_not(value) {
            let (word, holds_if_zero) = self.zero_test(inner);
            return (word, !holds_if_zero);
        }
        match (self.func[value].op, self.func.args(value)) {
            (IrOp::Alu(alu @ (Alu::IEq | Alu::INe)), &[word, zero])
                if self.func.ty(word) == Type::I32 && self.func.constant(zero) == Some(0) =>
            {
                (self.word(word), alu == Alu::IEq)
            }
            _ => (self.word(value), false),
        }
    }

    pub(super) fn select(&mut self, value: Value, args: &[Value]) {
        let count = part_count(self.func.ty(value));
        let pick = |index: usize| {
            let condition = if self.func.ty(args[0]).is_vector() { self.func.args(args[0])[index] } else { args[0] };
            let [yes, no] = [args[1], args[2]].map(|arm| self.part(arm, index));
            // Narrow values in the same place of their registers can stay there.
            if yes.swizzle == no.swizzle {
                return Part { operand: self.pick(condition, yes.operand, no.operand), ..yes };
            }
            let [yes_word, no_word] = [yes, no].map(|part| self.pack(&[part]));
            Part::new(self.pick(condition, yes_word, no_word), yes.swizzle.bits().into(), 0)
        };
        let parts: SmallVec<[Part; 2]> = (0..count).map(pick).collect();
        self.define_parts(value, &parts);
    }

    fn pick(&mut self, condition: Value, yes: Operand, no: Operand) -> Operand {
        let (comparison, word) = (self.comparison(condition), self.word(condition));
        if let (Some(truth), true) = (truth_of(yes, &comparison), no == int(0)) {
            return if truth == Truth::Ones { word } else { self.compare(comparison, truth) };
        }
        let [a, b] = comparison.sources.map(|source| source.operand);
        let (registers, words) = count_distinct(&[a, b, yes, no]);
        // A word too many costs a move, which is no worse than a comparison that nothing else needs.
        let spare_words = usize::from(self.is_used_once(condition) && self.look_through(condition).is_some());
        let fits = match self.on_valhall() {
            true => words <= 2 + spare_words,
            false => registers <= 3 && words <= 2 + usize::from([a, b, yes, no].contains(&int(0))),
        };
        if comparison.is_plain() && fits && (self.on_valhall() || a != word) {
            return self.compare_select(comparison, yes, no);
        }
        let (word, holds_if_zero) = self.zero_test(condition);
        let (if_zero, otherwise) = if holds_if_zero { (yes, no) } else { (no, yes) };
        self.pick_by_zero(word, if_zero, otherwise)
    }

    pub(in crate::select) fn pick_by_zero(&mut self, word: Operand, if_zero: Operand, otherwise: Operand) -> Operand {
        // Valhall's `MUX` is on the slowest unit, but has no zero among its sources.
        if self.on_valhall() && count_distinct(&[word, int(0), if_zero, otherwise]).1 <= 2 {
            return self.compare_select(Comparison::with_zero(word, Condition::Eq), if_zero, otherwise);
        }
        self.compute(Op::new(Name::Mux, Ty::I32), 1, &[if_zero, otherwise, word])
    }

    fn compare_select(&mut self, comparison: Comparison, yes: Operand, no: Operand) -> Operand {
        let Comparison { mut ty, condition, sources: [a, b] } = comparison;
        let (condition, yes, no) =
            if condition == Condition::Ne { (Condition::Eq, no, yes) } else { (condition, yes, no) };
        if !self.on_valhall() && condition == Condition::Eq && ty.number != Number::Float {
            ty.number = Number::Bits;
        }
        self.alu(Op::new(Name::CompareSelect, ty).with(condition), &[a, b, yes.into(), no.into()])
    }

    /// Makes lanes helpers. `DISCARD` compares floats, and a true `bool` is a NaN, which differs from zero.
    pub(in crate::select) fn demote_if(&mut self, condition: Value) {
        let mut comparison = self.comparison(condition);
        let is_free = comparison.is_plain() || (self.on_valhall() && comparison.ty.bits == 32);
        if comparison.ty.number != Number::Float || !is_free {
            let negated = self.func.alu_args(condition, Alu::Not).map(|args| args[0]);
            let word = self.word(negated.unwrap_or(condition));
            comparison = Comparison::with_zero(word, if negated.is_some() { Condition::Eq } else { Condition::Ne });
        }
        let (op, operands) =
            self.fit_modifiers(Op::new(Name::Discard, Ty::F32).with(comparison.condition), &comparison.sources);
        self.push(Operation { writes: state::ALL, ..op.into() }, &[], &operands);
    }
}

/// The form of a comparison that gives this constant for true.
fn truth_of(constant: Operand, comparison: &Comparison) -> Option<Truth> {
    match constant {
        _ if constant == int(!0) => Some(Truth::Ones),
        _ if comparison.ty.bits != 32 => None,
        _ if constant == int(1) => Some(Truth::One),
        _ => (constant == int(1f32.to_bits()) && comparison.ty.number == Number::Float).then_some(Truth::FloatOne),
    }
}
