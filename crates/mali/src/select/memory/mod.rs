//! Loads and stores.

mod address;
mod atomic;
mod descriptor;

use prismc_ir::{Flags, Place, Space, Value};
use prismc_machine::Operand;

use super::values::{Part, Words, word_count};
use super::{Result, Selector};
use crate::abi::Uniform;
use crate::backend::description::{Operation, state};
use crate::backend::given::as_int;
use crate::isa::{Name, Number, Ty};
pub(super) use address::Address;
pub(super) use descriptor::TABLE_SHIFT;

/// The words of the FAU that push constants leave to the other values from the driver.
const WORDS_KEPT_BACK: isize = 24;

pub(super) fn access_type(bytes: u32) -> Ty {
    Ty::one(Number::Bits, 8 * bytes as u8)
}

impl Selector<'_> {
    /// A volatile load counts as writing what it reads, so that it keeps its place and happens even if unread.
    pub(super) fn writes_of_load(&self, load: Value, reads: u8) -> u8 {
        if self.func[load].flags.contains(Flags::VOLATILE) { reads } else { 0 }
    }

    fn space(&self, place: Place) -> Space {
        place.var().map_or(Space::Storage, |var| self.shader.vars[var].space)
    }

    /// The kind of state that an access touches, unless nothing can change it.
    fn state_of(&self, value: Value, place: Place) -> u8 {
        match self.space(place) {
            Space::Shared => state::SHARED,
            Space::Local => state::STACK,
            Space::Storage => self.buffer_state(value),
            _ => 0,
        }
    }

    pub(super) fn buffer_state(&self, access: Value) -> u8 {
        let is_shared = self.func[access].flags.intersects(Flags::VOLATILE | Flags::COHERENT);
        if self.interface.writes_memory || is_shared { state::MEMORY } else { 0 }
    }

    /// The most words that one access may move. On the stack it must stay within 16 aligned bytes.
    fn widest_access(&self, place: Place) -> usize {
        match place {
            Place::Bytes { align, .. } if self.space(place) == Space::Local => usize::from(align / 4).max(1),
            _ => 4,
        }
    }

    pub(super) fn load(&mut self, value: Value, place: Place) -> Result<()> {
        let ty = self.func.ty(value);
        if self.read_pushed(value, place).is_some() {
            return Ok(());
        }
        // A part of a vertex shader may need less of a load than the whole does.
        let (count, used) = (word_count(ty), self.usage.values[value].components);
        let (first, end) = match ty.scalar.bits() {
            32 if used != 0 => (used.trailing_zeros() as u8, count.min(used.ilog2() as u8 + 1)),
            _ => (0, count),
        };
        let reads = self.state_of(value, place);
        let writes = self.writes_of_load(value, reads);
        let mut words = Words::from_elem(Operand::undef(1), count.into());
        let widest = self.widest_access(place);
        for start in (0..end).step_by(widest) {
            let (start, stop) = (start.max(first), end.min(start + widest as u8));
            if start < stop {
                let address = self.address(value, place, 4 * u32::from(start), Name::Load)?;
                let op = address.op.typed(access_type(ty.bytes().min(4 * u32::from(stop - start))));
                let loaded = self.compute(Operation { reads, writes, ..op.into() }, stop - start, &address.sources);
                words[start.into()..stop.into()].copy_from_slice(&self.split(loaded));
            }
        }
        self.define(value, &words);
        Ok(())
    }

    /// Push constants at known places are in the FAU, as far as there is room.
    fn read_pushed(&mut self, value: Value, place: Place) -> Option<()> {
        let Place::Bytes { offset, .. } = place else { return None };
        if self.space(place) != Space::Push || self.interface.uniforms.room() < WORDS_KEPT_BACK {
            return None;
        }
        let (ty, start) = (self.func.ty(value), as_int(self.word(self.func.args(value)[1]))?.wrapping_add(offset));
        let indices = (start / 4..).take(word_count(ty).into());
        let words: Words = indices.map(|index| self.uniform(Uniform::PushConstant(index))).collect();
        if ty.bytes() < 4 {
            self.define_parts(value, &[Part::new(words[0], ty.scalar.bits(), (start % 4) as u8)]);
        } else {
            self.define(value, &words);
        }
        Some(())
    }

    pub(super) fn store(&mut self, value: Value, place: Place) -> Result<()> {
        let data = self.func.split_access(value).1[0];
        let (words, widest) = (self.words(data), self.widest_access(place));
        for (index, words) in (0..).zip(words.chunks(widest)) {
            let address = self.address(value, place, index * 4 * widest as u32, Name::Store)?;
            let op = address.op.typed(access_type(self.func.ty(data).bytes().min(4 * words.len() as u32)));
            self.exchange(op, self.state_of(value, place), words, 0, &address.sources);
        }
        Ok(())
    }

    /// Loads words that never change.
    fn load_fixed(&mut self, address: Address, count: u8) -> Words {
        let loaded = self.compute(address.op.typed(access_type(4 * u32::from(count))), count, &address.sources);
        self.split(loaded)
    }
}
