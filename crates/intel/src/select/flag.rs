//! Conditions. One flag serves them all: whatever tests a comparison makes it again, unless the flag still has it.

use prismc_ir::{Alu, Op as IrOp, Scalar, Value};
use prismc_machine::BlockId;

use super::Selector;
use super::alu::integer_type;
use super::build::{Span, form};
use super::source::{Source, int};
use super::values::Words;
use crate::isa::{Condition, Inst, Op, Operand, Place, Predicate, Type};

/// How many negations or joined comparisons one test looks through. Code that was not optimized can have any number.
const LONGEST_CHAIN: u32 = 4;

/// The flag with a bit for each lane that is still a covered pixel, in a shader that needs one.
pub(super) const COVERED: u8 = 0;
/// The scheduler keeps all instructions from a write of the flag to its last reader together, so there must be few.
const LONGEST_HOLD: u32 = 3;

pub(super) struct Flag {
    pub number: u8,
    holds: Option<(Value, Span, BlockId)>,
    /// The instructions since it was last used.
    age: u32,
}

impl Flag {
    pub fn new(tracks_coverage: bool) -> Self {
        Self { number: if tracks_coverage { 2 } else { 0 }, holds: None, age: 0 }
    }

    /// Takes note of an instruction, and says whether it reads and whether it writes the flag.
    pub fn note(&mut self, inst: &Inst) -> (bool, bool) {
        let (is_ours, place) = (inst.flag == self.number, Operand::flag(self.number, Type::Ud).place);
        let reads = (is_ours && inst.predicate.is_some()) || inst.src[0].place == place;
        let writes = (is_ours && inst.sets_flag()) || inst.dst.place == place;
        self.age = if reads || writes { 0 } else { self.age + 1 };
        if writes || self.age > LONGEST_HOLD || inst.send().is_some() {
            self.holds = None;
        }
        (reads, writes)
    }
}

impl Selector<'_> {
    /// The condition and the sources of a comparison.
    pub(super) fn comparison(&self, value: Value) -> Option<(Condition, [Source; 2])> {
        use Alu::*;
        let (IrOp::Alu(alu), &[a, b]) = (self.func[value].op, self.func.args(value)) else { return None };
        let condition = match alu {
            FEq | IEq => Condition::Equal,
            FNe | INe => Condition::NotEqual,
            FLt | SLt | ULt => Condition::Less,
            FGe | SGe | UGe => Condition::GreaterEqual,
            _ => return None,
        };
        let ty = self.func.ty(a);
        let source = |arg| match ty.scalar.is_float() {
            true => self.float_source(arg),
            false => self.word(arg).typed(integer_type(ty, !matches!(alu, ULt | UGe))),
        };
        Some((condition, [a, b].map(source)))
    }

    fn compare_form(&self, condition: Condition, ty: Type) -> Inst {
        Inst { condition: Some(condition), flag: self.flag.number, ..form(Op::Cmp, ty) }
    }

    /// A comparison as a `bool`.
    pub(super) fn compare(&mut self, condition: Condition, sources: [Source; 2]) -> Source {
        let ty = sources[0].view.ty;
        let result = self.compute(self.compare_form(condition, ty), self.span_of(&sources), &sources);
        if ty.bytes() == 2 { self.extend(result, Type::W) } else { result }
    }

    pub(super) fn define_comparison(&mut self, value: Value, condition: Condition, sources: [Source; 2]) {
        let result = self.compare(condition, sources);
        self.flag.holds = Some((value, self.span_of(&sources), self.out.block));
        self.define(value, &[result]);
    }

    /// A comparison that only sets the flag.
    pub(super) fn test_form(&self, condition: Condition, ty: Type, span: Span) -> Inst {
        let inst = self.spanning(self.compare_form(condition, ty), span);
        Inst { dst: Operand { place: Place::Null, ..inst.dst }, ..inst }
    }

    /// What to compare for a `bool`. Making a comparison again keeps its sources alive, so it must be near.
    pub(super) fn test_of(&self, value: Value) -> (Condition, [Source; 2]) {
        let comparison = self.comparison(value).filter(|_| self.usage.values[value].block == self.control.block);
        comparison.unwrap_or((Condition::NotEqual, [self.word(value), int(0)]))
    }

    /// Puts a `bool` in the flag, and gives the predicate under which it is true.
    pub(super) fn set_flag(&mut self, mut value: Value, span: Span) -> Predicate {
        let mut predicate = Predicate::SET;
        for _ in 0..LONGEST_CHAIN {
            let Some(&[inner]) = self.func.alu_args(value, Alu::Not) else { break };
            (value, predicate.invert) = (inner, !predicate.invert);
        }
        self.test_into_flag(value, span, LONGEST_CHAIN);
        self.flag.holds = Some((value, span, self.out.block));
        predicate
    }

    /// A predicated comparison leaves the bits of other lanes as they are, which joins it with the one before.
    fn test_into_flag(&mut self, value: Value, span: Span, most_links: u32) {
        if self.flag.holds == Some((value, span, self.out.block)) {
            return;
        }
        let (mut last, mut predicate) = (value, None);
        if let (IrOp::Alu(alu @ (Alu::And | Alu::Or)), &[a, b]) = (self.func[value].op, self.func.args(value))
            && most_links > 0
            && self.is_absorbed(value)
            && let Some((first, second)) =
                [(a, b), (b, a)].into_iter().find(|&(_, it)| self.is_absorbed(it) && self.comparison(it).is_some())
        {
            self.test_into_flag(first, span, most_links - 1);
            (last, predicate) = (second, Some(if alu == Alu::And { Predicate::SET } else { Predicate::CLEAR }));
        }
        let (condition, sources) = self.test_of(last);
        self.issue(Inst { predicate, ..self.test_form(condition, sources[0].view.ty, span) }, &sources);
    }

    /// Selects a `select`.
    pub(super) fn choose(&mut self, value: Value, args: &[Value]) {
        let (ty, condition) = (self.func.ty(value), self.word(args[0]));
        let sides = [args[1], args[2]];
        let is_float = matches!(ty.scalar, Scalar::F16 | Scalar::F32) && !ty.is_vector();
        if is_float && let Some(chosen) = self.choose_by_sign(args[0], sides) {
            return self.define(value, &[chosen]);
        }
        let modified = is_float
            .then(|| sides.map(|side| self.float_source(side)))
            .filter(|both| both.iter().any(|it| it.is_modified()));
        let bits = if ty.scalar.bits() == 16 || ty.scalar.bits() == 8 { Type::Uw } else { Type::Ud };
        let mut words = Words::new();
        for (yes, no) in self.words_of(args[1]).into_iter().zip(self.words_of(args[2])) {
            let sources = modified.unwrap_or([yes.typed(bits), no.typed(bits)]);
            words.push(match (yes.constant(), no.constant()) {
                (Some(bits), Some(0)) => self.alu(Op::And, Type::Ud, &[condition, int(bits)]),
                (Some(0), Some(bits)) => self.alu(Op::And, Type::Ud, &[condition.inverted(), int(bits)]),
                _ => {
                    let span = self.span_of(&[condition, sources[0], sources[1]]);
                    let predicate = Some(self.set_flag(args[0], span));
                    self.compute(
                        Inst { predicate, flag: self.flag.number, ..form(Op::Sel, sources[0].view.ty) },
                        span,
                        &sources,
                    )
                }
            });
        }
        self.define(value, &words);
    }

    /// A choice between floats by the comparison of another with zero needs no flag.
    fn choose_by_sign(&mut self, condition: Value, sides: [Value; 2]) -> Option<Source> {
        let (test, [a, b]) = self.comparison(condition).filter(|_| self.is_absorbed(condition))?;
        let (test, tested) = match (test, a.constant(), b.constant()) {
            (_, None, Some(0)) => (test, a),
            (Condition::Less, Some(0), None) => (Condition::Greater, b),
            (Condition::GreaterEqual, Some(0), None) => (Condition::LessEqual, b),
            _ => return None,
        };
        let [yes, no] = sides.map(|side| self.float_source(side));
        let sources = [yes, no, tested];
        let suits = sources.iter().all(|source| source.view.ty == Type::F);
        suits.then(|| {
            self.compute(Inst { condition: Some(test), ..form(Op::Csel, Type::F) }, self.span_of(&sources), &sources)
        })
    }
}
