//! What is known about values: ranges and bits of integers, ranges and classes of floats.
//!
//! Facts are worked out when first asked for, and kept. They cover every component of a vector, hold wherever the
//! value is visible, and never rest on flags, which an instruction loses when it is merged with another.

mod counter;
mod float;
mod int;

use prismc_ir::{Id, IdVec, Value};

use crate::Emitter;
pub(crate) use counter::{counter_facts, opening_test};
pub(crate) use float::FloatFacts;
pub(crate) use int::IntFacts;

/// How far back one question looks through values that nobody has asked about.
const DEPTH: u32 = 12;

/// The facts found so far.
#[derive(Default)]
pub(crate) struct FactTable {
    /// One more than the value's index in the list for its kind; 0 if it has none yet.
    slots: IdVec<Value, u32>,
    ints: Vec<IntFacts>,
    floats: Vec<FloatFacts>,
}

impl FactTable {
    #[inline]
    fn slot(&self, value: Value) -> Option<usize> {
        (*self.slots.get(value)? as usize).checked_sub(1)
    }

    #[inline]
    fn set_slot(&mut self, value: Value, slot: usize) {
        if value.index() >= self.slots.len() {
            self.slots.resize(2 * value.index() + 256, 0);
            self.ints.reserve(self.slots.len() / 8);
            self.floats.reserve(self.slots.len() / 8);
        }
        self.slots[value] = slot as u32;
    }

    pub fn set_int(&mut self, value: Value, facts: IntFacts) {
        self.ints.push(facts);
        self.set_slot(value, self.ints.len());
    }

    pub fn set_float(&mut self, value: Value, facts: FloatFacts) {
        self.floats.push(facts);
        self.set_slot(value, self.floats.len());
    }
}

impl Emitter<'_> {
    /// The range and the possible bits of an integer.
    #[inline]
    pub(crate) fn int_facts(&mut self, value: Value) -> IntFacts {
        self.int_facts_within(value, DEPTH)
    }

    #[inline]
    pub(crate) fn float_facts(&mut self, value: Value) -> FloatFacts {
        self.float_facts_within(value, DEPTH)
    }

    #[inline]
    fn int_facts_within(&mut self, value: Value, depth: u32) -> IntFacts {
        match self.facts.slot(value) {
            Some(slot) => self.facts.ints[slot],
            None if depth == 0 => IntFacts::unknown(self.ty(value).scalar),
            None => {
                let facts = int::derive(self, value, depth - 1);
                self.facts.set_int(value, facts);
                facts
            }
        }
    }

    #[inline]
    fn float_facts_within(&mut self, value: Value, depth: u32) -> FloatFacts {
        match self.facts.slot(value) {
            Some(slot) => self.facts.floats[slot],
            None if depth == 0 => FloatFacts::UNKNOWN,
            None => {
                let facts = float::derive(self, value, depth - 1);
                self.facts.set_float(value, facts);
                facts
            }
        }
    }
}
