//! Descriptors and the memory behind them.

use std::collections::BTreeMap;
use std::fmt;

use crate::{Image, Sampler};

/// The place of one descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
    /// The index in an array of descriptors; 0 where the binding is no array.
    pub element: u32,
}

impl Slot {
    /// The first, or only, descriptor of a binding.
    pub fn new(set: u32, binding: u32) -> Self {
        Slot { set, binding, element: 0 }
    }

    /// Another descriptor of the same binding.
    pub fn at(self, element: u32) -> Self {
        Slot { element, ..self }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.set, self.binding)?;
        if self.element != 0 {
            write!(f, "[{}]", self.element)?;
        }
        Ok(())
    }
}

/// Little-endian memory with robust access: out of range, reads give 0 and writes are dropped, dword by dword.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Buffer {
    pub bytes: Vec<u8>,
}

impl Buffer {
    /// A buffer that holds `words`.
    pub fn from_words(words: impl IntoIterator<Item = u32>) -> Self {
        Buffer { bytes: words.into_iter().flat_map(u32::to_le_bytes).collect() }
    }

    /// The whole dwords of the buffer.
    pub fn words(&self) -> impl Iterator<Item = u32> + '_ {
        self.bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
    }

    /// Whether all `size` bytes at `offset` are in range.
    pub fn contains(&self, offset: u64, size: usize) -> bool {
        offset.saturating_add(size as u64) <= self.bytes.len() as u64
    }

    /// Reads 1, 2, 4 or 8 bytes, zero-extended.
    pub fn read(&self, offset: u64, size: usize) -> u64 {
        if size == 8 {
            return self.read(offset, 4) | self.read(offset.saturating_add(4), 4) << 32;
        }
        if !self.contains(offset, size) {
            return 0;
        }
        self.bytes[offset as usize..][..size].iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
    }

    /// Writes the low 1, 2, 4 or 8 bytes of `value`.
    pub fn write(&mut self, offset: u64, size: usize, value: u64) {
        if size == 8 {
            self.write(offset, 4, value);
            self.write(offset.saturating_add(4), 4, value >> 32);
        } else if self.contains(offset, size) {
            self.bytes[offset as usize..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
    }
}

/// All that a shader can reach through descriptors and device addresses. No two entries share memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Resources {
    /// Uniform and storage buffers. The shader's declaration says which of the two a slot is.
    pub buffers: BTreeMap<Slot, Buffer>,
    /// Sampled and storage images, texel buffers and input attachments.
    pub images: BTreeMap<Slot, Image>,
    /// Samplers. A combined image and sampler has the same slot here and in `images`.
    pub samplers: BTreeMap<Slot, Sampler>,
    /// Memory reachable by device address, by its first address. Simulators keep their own tables and descriptor
    /// memory out of [`Resources::DEVICE_ADDRESSES`].
    pub device_memory: BTreeMap<u64, Buffer>,
}

impl Resources {
    /// Where `device_memory` may lie.
    pub const DEVICE_ADDRESSES: std::ops::Range<u64> = 0x4000_0000_0000..0x5000_0000_0000;

    /// The key in `device_memory` of the allocation that holds all `size` bytes at `address`.
    pub fn allocation_at(&self, address: u64, size: usize) -> Option<u64> {
        let (&base, buffer) = self.device_memory.range(..=address).next_back()?;
        buffer.contains(address - base, size).then_some(base)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn access_is_robust_dword_by_dword() {
        let mut buffer = Buffer::from_words([1, 2]);
        assert_eq!(buffer.read(4, 8), 2);
        assert_eq!(buffer.read(6, 4), 0);
        assert_eq!(buffer.read(u64::MAX, 8), 0);
        buffer.write(4, 8, 0x7_0000_0009);
        buffer.write(1, 1, 0x1ff);
        assert_eq!(buffer.words().collect::<Vec<_>>(), [0xff01, 9]);
    }

    #[test]
    fn an_address_belongs_to_the_allocation_around_it() {
        let mut resources = Resources::default();
        resources.device_memory.insert(64, Buffer::from_words([0; 4]));
        assert_eq!([60, 76, 77].map(|address| resources.allocation_at(address, 4)), [None, Some(64), None]);
    }
}
