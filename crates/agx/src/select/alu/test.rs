//! Comparisons, which the hardware has only as a part of a select, a branch or a ballot.

use prismc_ir::{Alu, Value};
use prismc_machine::Operand;

use crate::backend::given::half;
use crate::isa::{Field, FloatCondition, INVERTED, IntCondition, Modifier, Op, Opcode};
use crate::select::Selector;
use crate::select::values::{Source, Words, int};

/// How many levels of logic a test or a select takes apart. Code that is not optimized may have chains of any length.
const DEPTH: u32 = 4;

#[derive(Clone, Copy)]
pub(in crate::select) struct Test {
    /// That of the integer conditions, or of the float ones.
    field: Field,
    code: u8,
    pub sources: [Source; 2],
}

impl Test {
    pub fn new<M: Modifier>(condition: M, a: impl Into<Source>, b: impl Into<Source>) -> Self {
        Self { field: M::FIELD, code: condition.code(), sources: [a.into(), b.into()] }
    }

    pub fn inverted(self) -> Self {
        Self { code: self.code ^ INVERTED, ..self }
    }

    /// The one of an integer and a float opcode that has this condition.
    pub fn op(self, opcodes: [Opcode; 2]) -> Op {
        Op::from(opcodes[usize::from(self.field == Field::FloatCondition)]).set(self.field, self.code)
    }
}

impl Selector<'_> {
    /// Holds where a `bool` does.
    pub(in crate::select) fn test(&mut self, value: Value) -> Test {
        self.test_through(value, DEPTH)
    }

    fn test_through(&mut self, value: Value, depth: u32) -> Test {
        let (alu, a, b) = match self.alu_of(value) {
            Some((Alu::Not, &[inner])) if depth > 0 => return self.test_through(inner, depth - 1).inverted(),
            Some((alu, &[a, b])) => (alu, a, b),
            _ => (Alu::Select, value, value),
        };
        let float = |this: &mut Self, condition: FloatCondition| Test::new(condition, this.float(a), this.float(b));
        let signed = |this: &mut Self, condition: IntCondition| Test::new(condition, this.source(a), this.source(b));
        let unsigned =
            |this: &mut Self, condition: IntCondition| Test::new(condition, this.unsigned(a), this.unsigned(b));
        match alu {
            Alu::FEq => float(self, FloatCondition::Eq),
            Alu::FNe => float(self, FloatCondition::Ne),
            Alu::FLt => float(self, FloatCondition::Lt),
            Alu::FGe => float(self, FloatCondition::Ge),
            Alu::SLt => signed(self, IntCondition::SLt),
            Alu::SGe => signed(self, IntCondition::SGe),
            Alu::IEq => unsigned(self, IntCondition::Eq),
            Alu::INe | Alu::Xor => unsigned(self, IntCondition::Ne),
            Alu::ULt => unsigned(self, IntCondition::ULt),
            Alu::UGe => unsigned(self, IntCondition::UGe),
            _ => Test::new(IntCondition::Ne, self.source(value), half(0)),
        }
    }

    /// Both choices have the size of the result.
    pub(in crate::select) fn pick(&mut self, test: Test, yes: impl Into<Source>, no: impl Into<Source>) -> Operand {
        let (yes, no, [a, b]) = (yes.into(), no.into(), test.sources);
        let (test, yes, no) = if test.code & INVERTED == 0 { (test, yes, no) } else { (test.inverted(), no, yes) };
        self.compute(test.op([Opcode::IntSelect, Opcode::FloatSelect]), yes.view.size.halves() as u8, &[a, b, yes, no])
    }

    /// A select for each test in the condition is shorter than the logic on them and one more.
    fn choose(&mut self, condition: Value, yes: Source, no: Source, depth: u32) -> Operand {
        let splits = depth > 0 && self.is_private(condition);
        match self.alu_of(condition) {
            Some((Alu::Not, &[inner])) if splits && self.func.alu_args(inner, Alu::Not).is_none() => {
                self.choose(inner, no, yes, depth)
            }
            Some((alu @ (Alu::And | Alu::Or), &[a, b])) if splits => {
                let inner = self.choose(b, yes, no, depth - 1).into();
                let (yes, no) = if alu == Alu::And { (inner, no) } else { (yes, inner) };
                self.choose(a, yes, no, depth - 1)
            }
            _ => {
                let test = self.test(condition);
                self.pick(test, yes, no)
            }
        }
    }

    pub(super) fn select(&mut self, value: Value, args: &[Value]) {
        let ty = self.func.ty(value);
        let (yes, no) = (self.parts(args[1]), self.parts(args[2]));
        let depth = if yes.len() == 1 { DEPTH } else { 0 };
        let each = |(yes, no)| {
            let (yes, no) = (self.read(yes, ty), self.read(no, ty));
            self.choose(args[0], yes, no, depth)
        };
        let results: Words = yes.into_iter().zip(no).map(each).collect();
        self.define(value, &results);
    }

    pub(in crate::select) fn define_test(&mut self, value: Value, test: Test) {
        let result = self.pick(test, half(1), half(0));
        self.define(value, &[result]);
    }

    pub(super) fn boolean(&mut self, value: Value, alu: Alu, args: &[Value]) {
        let result = match (alu, args) {
            (Alu::And | Alu::Or, &[a, b]) => {
                // One operand is the test, and the other must be in a register. It may have to be there anyway.
                let is_test = |it: Value| self.alu_of(it).is_some_and(|(alu, _)| !matches!(alu, Alu::And | Alu::Or));
                let rank = |it: Value| (is_test(it), self.uses[it].count == 1);
                let (test, other) = if rank(a) >= rank(b) { (a, b) } else { (b, a) };
                let (test, other) = (self.test(test), self.source(other));
                if alu == Alu::And { self.pick(test, other, int(0)) } else { self.pick(test, int(1), other) }
            }
            _ => {
                let test = self.test(value);
                return self.define_test(value, test);
            }
        };
        self.define(value, &[result]);
    }
}
