//! Sets of register units.

use crate::{Reg, each_bit};
use std::ops::Range;

/// One more word than the registers need, so that a run can always be read from two.
const WORDS: usize = Reg::FIRST_RESERVED.0 as usize / 64 + 1;

#[derive(Clone, Copy, Default)]
pub(super) struct RegSet([u64; WORDS]);

/// The mask of the first `size` units, of which there is at least one.
#[inline]
pub(super) fn ones(size: u8) -> u64 {
    u64::MAX >> (64 - size)
}

impl RegSet {
    #[inline]
    pub fn insert(&mut self, reg: Reg, size: u8) {
        let (word, run) = (reg.index() / 64, u128::from(ones(size)) << (reg.0 % 64));
        self.0[word] |= run as u64;
        self.0[word + 1] |= (run >> 64) as u64;
    }

    #[inline]
    pub fn remove(&mut self, reg: Reg, size: u8) {
        let (word, run) = (reg.index() / 64, u128::from(ones(size)) << (reg.0 % 64));
        self.0[word] &= !(run as u64);
        self.0[word + 1] &= !((run >> 64) as u64);
    }

    /// The `size` units from `reg` on, as the low bits of a word.
    #[inline]
    pub fn run(&self, reg: Reg, size: u8) -> u64 {
        let word = reg.index() / 64;
        ((u128::from(self.0[word]) | u128::from(self.0[word + 1]) << 64) >> (reg.0 % 64)) as u64 & ones(size)
    }

    #[inline]
    pub fn contains(&self, reg: Reg, size: u8) -> bool {
        self.run(reg, size) == ones(size)
    }

    /// The lowest member within `range` that passes `test`.
    #[inline]
    pub fn find(&self, range: Range<u16>, mut test: impl FnMut(Reg) -> bool) -> Option<Reg> {
        let mut start = range.start;
        while start < range.end {
            let word = self.run(Reg(start), (range.end - start).min(64) as u8);
            if let Some(reg) = each_bit(word).map(|bit| Reg(start + bit as u16)).find(|&reg| test(reg)) {
                return Some(reg);
            }
            start += 64;
        }
        None
    }
}
