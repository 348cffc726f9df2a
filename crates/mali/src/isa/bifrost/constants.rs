//! What a tuple reads beside registers: one 64-bit uniform, one special value, or one of its clause's constants.

use smallvec::SmallVec;

use super::quadwords::{free_constants, relative_place, would_be_modified};
use crate::isa::{Source, Special};

/// Tuples and constants together.
const MOST_ITEMS: usize = 13;
const UNIFORM: u8 = 0x80;
/// The high four bits of a tuple's selector, for each constant.
const CONSTANT_SELECTORS: [u8; 6] = [4, 5, 6, 7, 2, 3];
const SPECIALS: [(u8, Special); 3] =
    [(1, Special::LaneId), (5, Special::AlphaTestDatum), (6, Special::SamplePositions)];
const FIRST_BLEND: u8 = 8;

/// The low and the high word that a tuple needs. `Source::None` is free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fau(pub [Source; 2]);

impl Fau {
    /// These words and `source`, if they can be had together. Anything but a uniform or a constant needs nothing.
    #[inline]
    pub fn and(self, source: Source) -> Option<Self> {
        let whole = |low, high| (self == Self::default() || self.0 == [low, high]).then_some(Self([low, high]));
        match (source, self.0) {
            (Source::Uniform(word), _) => whole(Source::Uniform(word & !1), Source::Uniform(word | 1)),
            (Source::Special(special, _), _) => whole(Source::Special(special, false), Source::Special(special, true)),
            (Source::Constant(_) | Source::Relative(_), _) if self.0.contains(&source) => Some(self),
            (Source::Constant(_), [Source::None, high]) => Some(Self([source, high])),
            (Source::Constant(_) | Source::Relative(_), [low, Source::None]) => Some(Self([low, source])),
            (Source::Constant(_) | Source::Relative(_), _) => None,
            _ => Some(self),
        }
    }

    /// The selector for what needs no constant of the clause.
    fn fixed_selector(self) -> Option<u8> {
        match self.0 {
            [Source::None | Source::Constant(0), Source::None] => Some(0),
            [Source::Uniform(word), _] => Some(UNIFORM | (word / 2)),
            [Source::Special(Special::BlendDescriptor(target), _), _] => Some(FIRST_BLEND + target),
            [Source::Special(special, _), _] => SPECIALS.iter().find(|known| known.1 == special).map(|known| known.0),
            _ => None,
        }
    }

    pub(super) fn decode(selector: u8, constants: &[u64], relative: Option<usize>) -> Option<Self> {
        let special = |special| Self::default().and(Source::Special(special, false));
        match selector {
            0 => Some(Self([Source::Constant(0); 2])),
            FIRST_BLEND..16 => special(Special::BlendDescriptor(selector - FIRST_BLEND)),
            1..FIRST_BLEND => special(SPECIALS.iter().find(|known| known.0 == selector)?.1),
            UNIFORM.. => Self::default().and(Source::Uniform(selector << 1)),
            _ => {
                let index = CONSTANT_SELECTORS.iter().position(|&known| known == selector >> 4)?;
                let bits = constants.get(index)? | u64::from(selector & 15);
                let high = (bits >> 32) as u32;
                let is_relative = relative == Some(index);
                let high = if is_relative { Source::Relative((high << 4) as i32 >> 4) } else { Source::Constant(high) };
                Some(Self([Source::Constant(bits as u32), high]))
            }
        }
    }

    fn bits(self) -> u64 {
        let [low, high] = self.0.map(|word| match word {
            Source::Constant(bits) => bits,
            Source::Relative(offset) => offset as u32 & 0x0fff_ffff,
            _ => 0,
        });
        u64::from(low) | u64::from(high) << 32
    }

    /// The words of both, if one tuple can have them.
    #[inline]
    pub fn joined(self, other: Self) -> Option<Self> {
        match (self.0, other.0) {
            (_, [Source::None, Source::None]) => Some(self),
            ([Source::None, Source::None], _) => Some(other),
            (_, [low, high]) => self.and(low)?.and(high),
        }
    }
}

/// The constants of a clause. The scheduler and the encoder both fill it from the first tuple on, and so agree.
#[derive(Clone, Debug, Default)]
pub struct Pool(SmallVec<[Fau; 8]>);

impl Pool {
    /// Whether a clause of `tuples` tuples has room for these constants, and for `more`.
    pub(crate) fn has_room(&self, more: Fau, tuples: usize) -> bool {
        let is_crowded = self.0.len() + tuples >= MOST_ITEMS;
        let is_new = || more.fixed_selector().is_none() && self.0.iter().all(|entry| entry.joined(more).is_none());
        !is_crowded || self.0.len() + usize::from(is_new()) + tuples <= MOST_ITEMS
    }

    pub(crate) fn add(&mut self, fau: Fau) {
        if fau.fixed_selector().is_none() {
            let holds_all = self.0.iter().any(|&entry| entry.joined(fau) == Some(entry));
            match self.0.iter_mut().find_map(|entry| entry.joined(fau).map(|joined| (entry, joined))) {
                _ if holds_all => {}
                Some((entry, joined)) => *entry = joined,
                None => self.0.push(fau),
            }
        }
    }

    /// Puts the constants in an order that the quadwords can hold. Gives their bits, and which one is relative.
    pub(super) fn arrange(&mut self, tuples: usize) -> (Vec<u64>, Option<usize>) {
        let found = self.0.iter().position(|entry| matches!(entry.0[1], Source::Relative(_)));
        let relative = found.map(|_| relative_place(tuples));
        if let Some((found, place)) = found.zip(relative) {
            self.0.resize(self.0.len().max(place + 1), Fau::default());
            self.0.swap(found, place);
        }
        for first in (free_constants(tuples)..self.0.len().saturating_sub(1)).step_by(2) {
            if relative != Some(first) && would_be_modified(self.0[first].bits(), self.0[first + 1].bits()) {
                self.0.swap(first, first + 1);
            }
        }
        (self.0.iter().map(|entry| entry.bits()).collect(), relative)
    }

    /// The selector for a tuple that needs `fau`, and the words that it then gets.
    pub(super) fn select(&self, fau: Fau) -> Option<(u8, Fau)> {
        if let Some(selector) = fau.fixed_selector() {
            return Some((selector, fau));
        }
        let index = self.0.iter().position(|&entry| entry.joined(fau) == Some(entry))?;
        Some((CONSTANT_SELECTORS.get(index)? << 4 | self.0[index].bits() as u8 & 15, self.0[index]))
    }
}
