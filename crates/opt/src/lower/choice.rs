//! Replaces the dynamic indices of a path with a choice among constant ones.

use prismc_ir::{Alu, PathLayout, Value};
use smallvec::SmallVec;

use crate::Emitter;
use crate::emitter::Values;

type Indices = SmallVec<[u32; 4]>;

/// The places that a path can lead to.
pub(super) struct Choice<'a> {
    pub layout: &'a PathLayout,
    pub path: &'a [Value],
}

impl Choice<'_> {
    /// The byte offset of one of the places.
    pub fn offset(&self, indices: &[u32]) -> u64 {
        let steps = indices.iter().zip(&self.layout.steps).map(|(&index, step)| u64::from(index) * u64::from(step.0));
        steps.fold(self.layout.offset.into(), u64::saturating_add)
    }

    /// Reads every place, and selects what the indices pick.
    pub fn read(&self, out: &mut Emitter, read: &mut impl FnMut(&mut Emitter, &[u32]) -> Value) -> Value {
        self.read_from(out, &mut Indices::new(), read)
    }

    fn read_from(
        &self,
        out: &mut Emitter,
        chosen: &mut Indices,
        read: &mut impl FnMut(&mut Emitter, &[u32]) -> Value,
    ) -> Value {
        let Some(&index) = self.path.get(chosen.len()) else { return read(out, chosen) };
        let mut values = Values::new();
        for candidate in self.candidates(out, chosen.len()) {
            chosen.push(candidate);
            values.push(self.read_from(out, chosen, read));
            chosen.pop();
        }
        pick(out, index, &values)
    }

    /// Visits every place, with the condition under which it is the one; `None` if it is the only one.
    pub fn visit(&self, out: &mut Emitter, visit: &mut impl FnMut(&mut Emitter, &[u32], Option<Value>)) {
        self.visit_from(out, &mut Indices::new(), None, visit);
    }

    fn visit_from(
        &self,
        out: &mut Emitter,
        chosen: &mut Indices,
        condition: Option<Value>,
        visit: &mut impl FnMut(&mut Emitter, &[u32], Option<Value>),
    ) {
        let Some(&index) = self.path.get(chosen.len()) else { return visit(out, chosen, condition) };
        let candidates = self.candidates(out, chosen.len());
        for candidate in candidates.clone() {
            let mut condition = condition;
            if candidates.start() != candidates.end() {
                let is_this = out.with_int(Alu::IEq, index, candidate);
                condition = Some(condition.map_or(is_this, |outer| out.exact(Alu::And, &[outer, is_this])));
            }
            chosen.push(candidate);
            self.visit_from(out, chosen, condition, visit);
            chosen.pop();
        }
    }

    fn candidates(&self, out: &mut Emitter, level: usize) -> std::ops::RangeInclusive<u32> {
        if let Some(index) = out.func().constant(self.path[level]) {
            return index as u32..=index as u32;
        }
        let last = self.layout.steps[level].1.unwrap_or(0).saturating_sub(1);
        0..=out.int_facts(self.path[level]).unsigned_max().min(last.into()) as u32
    }
}

/// `values[index]`. A tree that tests one bit of the index at each level needs the fewest comparisons.
fn pick(out: &mut Emitter, index: Value, values: &[Value]) -> Value {
    let mut level = Values::from_slice(values);
    let mut bit = 1;
    while level.len() > 1 {
        let is_set = if level.len() == 2 {
            out.with_int(Alu::UGe, index, bit)
        } else if values.len() == 3 {
            out.with_int(Alu::IEq, index, 1)
        } else {
            let masked = out.with_int(Alu::And, index, bit);
            out.with_int(Alu::INe, masked, 0)
        };
        let choose = |pair: &[Value]| if let [even, odd] = *pair { out.select(is_set, odd, even) } else { pair[0] };
        level = level.chunks(2).map(choose).collect();
        bit *= 2;
    }
    level[0]
}
