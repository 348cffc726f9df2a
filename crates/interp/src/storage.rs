//! What the lanes of a subgroup hold: words with a poison bit, in registers and in private memory.

use prismc_workload::low_lanes;

/// One bit for each lane.
pub(crate) type Mask = u64;

/// What undefined values hold: something that stands out, and is not what another executor would leave there.
pub(crate) const JUNK: u64 = 0x5bad_5bad_5bad_5bad;

pub(crate) fn has_lane(mask: Mask, lane: usize) -> bool {
    mask >> lane & 1 != 0
}

/// The mask of the lanes below `count`.
pub(crate) fn lanes_below(count: usize) -> Mask {
    low_lanes(count as u32)
}

/// One lane's scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Word {
    pub bits: u64,
    pub poison: bool,
}

impl Word {
    pub const UNDEFINED: Self = Self { bits: JUNK, poison: true };

    pub fn defined(bits: impl Into<u64>) -> Self {
        Self { bits: bits.into(), poison: false }
    }

    pub fn poisoned_if(self, poison: bool) -> Self {
        Self { poison: self.poison || poison, ..self }
    }

    /// The bits, if they are defined.
    pub fn known(self) -> Option<u64> {
        (!self.poison).then_some(self.bits)
    }
}

/// One column of lanes for each component of each value.
pub(crate) struct Registers {
    pub width: usize,
    pub bits: Vec<u64>,
    pub poison: Vec<Mask>,
}

impl Registers {
    #[inline]
    pub fn get(&self, column: usize, lane: usize) -> Word {
        Word { bits: self.bits[column * self.width + lane], poison: has_lane(self.poison[column], lane) }
    }

    #[inline]
    pub fn set(&mut self, column: usize, lane: usize, word: Word) {
        self.bits[column * self.width + lane] = word.bits;
        self.poison[column] = self.poison[column] & !(1 << lane) | Mask::from(word.poison) << lane;
    }

    /// Copies every lane.
    pub fn copy(&mut self, from: usize, to: usize) {
        self.bits.copy_within(from * self.width..(from + 1) * self.width, to * self.width);
        self.poison[to] = self.poison[from];
    }
}

/// The bits of the low `size` bytes.
#[inline]
fn byte_mask(size: usize) -> u64 {
    !u64::MAX.unbounded_shl(8 * size as u32)
}

/// The bytes of the variables that each lane has to itself, lane after lane.
///
/// Unoptimized shaders spend most of their time here, so every access moves eight bytes and masks them.
#[derive(Default)]
pub(crate) struct PrivateMemory {
    bytes: Vec<u8>,
    /// All ones for each undefined byte.
    poison: Vec<u8>,
}

impl PrivateMemory {
    pub fn undefined(size: usize) -> Self {
        Self { bytes: vec![JUNK as u8; size + 8], poison: vec![u8::MAX; size + 8] }
    }

    pub fn initialize(&mut self, offset: usize, bytes: &[u8]) {
        self.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
        self.poison[offset..][..bytes.len()].fill(0);
    }

    #[inline]
    pub fn read(&self, offset: usize, size: usize) -> Word {
        let read = |bytes: &[u8]| u64::from_le_bytes(*bytes[offset..].first_chunk().expect("the end is padded"));
        let mask = byte_mask(size);
        Word { bits: read(&self.bytes) & mask, poison: read(&self.poison) & mask != 0 }
    }

    #[inline]
    pub fn write(&mut self, offset: usize, size: usize, word: Word) {
        let mask = byte_mask(size);
        let write = |bytes: &mut [u8], bits: u64| {
            let chunk = bytes[offset..].first_chunk_mut().expect("the end is padded");
            *chunk = (u64::from_le_bytes(*chunk) & !mask | bits & mask).to_le_bytes();
        };
        write(&mut self.bytes, word.bits);
        write(&mut self.poison, if word.poison { mask } else { 0 });
    }
}
