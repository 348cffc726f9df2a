//! The analysis behind `unroll`: counts a loop's turns by running it on what is constant in it.

use std::cell::Cell;

use prismc_ir::{Alu, Function, Op, RegionId, Value, eval};
use smallvec::SmallVec;

use super::cost::Amount;

/// How far a search looks back from a test, an index or a counter's next value.
pub(super) const DEPTH: u32 = 8;
/// The same from a parameter's first value, which a sweep has folded already.
const FIRST_DEPTH: u32 = 2;
/// The values that all searches in one function may visit. Without a bound, each turn of each parameter could cost
/// four to the power of `DEPTH`.
const MOST_VISITS: u32 = 1 << 23;

/// A branch that every turn passes, and that ends the loop.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub condition: Value,
    pub leaves_when: bool,
    /// The code of the turn up to here.
    pub before: Amount,
}

impl Test {
    /// Appends the conditions of which each is enough to end the loop.
    pub fn split(self, func: &Function, depth: u32, tests: &mut Vec<Test>) {
        let either = if self.leaves_when { Alu::Or } else { Alu::And };
        match (func[self.condition].op, func.args(self.condition)) {
            (Op::Alu(Alu::Not), &[condition]) if depth > 0 => {
                Test { condition, leaves_when: !self.leaves_when, ..self }.split(func, depth - 1, tests);
            }
            (Op::Alu(alu), conditions) if depth > 0 && alu == either => {
                conditions.iter().for_each(|&condition| Test { condition, ..self }.split(func, depth - 1, tests));
            }
            _ => tests.push(self),
        }
    }
}

/// Looks back through operands. Once it has visited too many, it finds nothing, and the loops that are left stay.
pub(super) struct Search<'a> {
    func: &'a Function,
    visits_left: Cell<u32>,
}

impl<'a> Search<'a> {
    pub fn new(func: &'a Function) -> Self {
        Self { func, visits_left: Cell::new(MOST_VISITS) }
    }

    fn visit(&self, value: Value) -> Option<Op> {
        self.visits_left.set(self.visits_left.get().checked_sub(1)?);
        Some(self.func[value].op)
    }

    /// Whether a value is computed from constants and from those parameters of loops that `accepts` does.
    pub fn is_made_of(&self, value: Value, depth: u32, accepts: &mut dyn FnMut(RegionId, u32) -> bool) -> bool {
        match self.visit(value) {
            Some(Op::Const(_)) => true,
            Some(Op::Param(region, index)) => accepts(region, index),
            Some(Op::Input(..)) | None => false,
            Some(op) => {
                let args = self.func.args(value);
                op.is_pure() && depth > 0 && args.iter().all(|&arg| self.is_made_of(arg, depth - 1, accepts))
            }
        }
    }
}

/// The channels of a loop's parameters that are known in one turn.
#[derive(Clone)]
pub(super) struct Turn<'a> {
    search: &'a Search<'a>,
    region: RegionId,
    /// The parameter's index, the channel, and the bits, in order.
    known: SmallVec<[(u32, u8, u64); 8]>,
}

impl<'a> Turn<'a> {
    /// For the loop that `inst` runs.
    pub fn first(search: &'a Search<'a>, region: RegionId, inst: Value) -> Self {
        let func = search.func;
        let mut turn = Self { search, region, known: SmallVec::new() };
        for (index, &arg) in (0..).zip(func.args(inst)) {
            for channel in 0..func.ty(arg).components {
                let bits = turn.evaluate(arg, channel, FIRST_DEPTH);
                turn.known.extend(bits.map(|bits| (index, channel, bits)));
            }
        }
        turn
    }

    /// Runs the loop until one of `tests` ends it.
    pub fn count<'t>(mut self, tests: &'t [Test], continues: &[Value], max_turns: u32) -> Option<(u32, &'t Test)> {
        for turns in 0..=max_turns {
            let mut any_known = false;
            for test in tests {
                match self.evaluate(test.condition, 0, DEPTH) {
                    Some(bits) if (bits != 0) == test.leaves_when => return Some((turns, test)),
                    outcome => any_known |= outcome.is_some(),
                }
            }
            if !any_known {
                break;
            }
            let next = |&(index, channel, _): &(u32, u8, u64)| {
                let passed = |&jump: &Value| self.evaluate(self.search.func.args(jump)[index as usize], channel, DEPTH);
                let bits = passed(continues.first()?)?;
                continues[1..].iter().all(|jump| passed(jump) == Some(bits)).then_some((index, channel, bits))
            };
            self.known = self.known.iter().filter_map(next).collect();
        }
        None
    }

    /// Whether `value` is computed from a known parameter.
    pub fn feeds(&self, value: Value, depth: u32) -> bool {
        let args = self.search.func.args(value);
        self.search.visit(value).is_some_and(|op| match op {
            Op::Param(region, index) => {
                region == self.region && self.known.binary_search_by_key(&index, |known| known.0).is_ok()
            }
            op => op.is_pure() && depth > 0 && args.iter().any(|&arg| self.feeds(arg, depth - 1)),
        })
    }

    fn evaluate(&self, value: Value, channel: u8, depth: u32) -> Option<u64> {
        let func = self.search.func;
        let args = func.args(value);
        let operand = |arg: Value, channel: u8| self.evaluate(arg, channel, depth.checked_sub(1)?);
        match self.search.visit(value)? {
            Op::Const(bits) => Some(bits),
            Op::Param(region, index) if region == self.region => self
                .known
                .binary_search_by_key(&(index, channel), |known| (known.0, known.1))
                .ok()
                .map(|at| self.known[at].2),
            Op::Vec => operand(args[usize::from(channel)], 0),
            Op::Extract(index) => operand(args[0], index),
            Op::Swizzle(indices) => operand(args[0], indices[usize::from(channel)]),
            Op::Alu(Alu::Select) => operand(args[if operand(args[0], channel)? != 0 { 1 } else { 2 }], channel),
            Op::Alu(alu) if alu.is_componentwise() => {
                let mut bits = [0; 4];
                for (bits, &arg) in bits.iter_mut().zip(args) {
                    *bits = operand(arg, channel)?;
                }
                Some(eval::scalar(alu, func.ty(value).scalar, func.ty(args[0]).scalar, bits))
            }
            _ => None,
        }
    }
}
