//! `RelaxedPrecision` on instructions that only move floats. The IR keeps it for arithmetic and sampling alone, but a
//! driver may widen a value at each shuffle or phi that lacks it. So a move is relaxed if all that it moves is.

use spirv::{Decoration, Op};

use super::declarations::Declarations;

/// What is known of the value with some id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precision {
    /// A constant that loses nothing at 16 bits.
    Any,
    Relaxed,
    #[default]
    Full,
}

impl Declarations<'_> {
    pub fn set_precision(&mut self, id: u32, precision: Precision) {
        self.precisions.resize(self.precisions.len().max(id as usize + 1), Precision::Full);
        self.precisions[id as usize] = precision;
    }

    pub fn relax(&mut self, id: u32) {
        self.has_relaxed = true;
        self.set_precision(id, Precision::Relaxed);
        self.decorate(id, Decoration::RelaxedPrecision, &[]);
    }

    /// Relaxes the result of an instruction if it moves relaxed values.
    #[inline]
    pub fn inherit_precision(&mut self, op: Op, id: u32, operands: &[u32]) {
        let (moved, step) = match op {
            _ if !self.has_relaxed => return,
            Op::CompositeExtract => (&operands[..1], 1),
            Op::VectorShuffle | Op::CompositeInsert => (&operands[..2], 1),
            Op::CompositeConstruct => (operands, 1),
            Op::Phi => (operands, 2),
            _ => return,
        };
        let precision = |&id: &u32| self.precisions.get(id as usize).copied().unwrap_or_default();
        if moved.iter().step_by(step).map(precision).max() == Some(Precision::Relaxed) {
            self.relax(id);
        }
    }
}
