//! The memory that a simulated shader addresses.

use prismc_workload::{Buffer, Resources, RunError, Slot};

use super::Word;

/// Buffers lie this far apart, so that no 32-bit offset leads from one into another.
const BUFFER_SPACING: u64 = 1 << 33;
/// A load this close past the end of an allocation is harmless on a GPU, which maps whole pages.
const SLACK: u64 = 4096;
/// What a driver uploads, however few push constants a workload has.
const PUSH_CONSTANT_BYTES: usize = 256;

/// The store that last wrote a dword.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Writer {
    /// The number of the wave in the run, from 1; 0 if nothing has written the dword.
    pub wave: u32,
    /// The number of the store in that wave.
    pub store: u32,
}

#[derive(Debug)]
enum Origin {
    Buffer(Slot),
    DeviceMemory,
    /// Read-only data from the driver.
    Table,
}

#[derive(Debug)]
struct Region {
    base: u64,
    contents: Buffer,
    origin: Origin,
    /// One for each dword, once anything is written.
    writers: Vec<Writer>,
}

/// Global memory: a workload's buffers and device memory, and the driver's tables.
#[derive(Debug)]
pub struct AddressSpace {
    /// Sorted by address.
    regions: Vec<Region>,
}

impl AddressSpace {
    /// Gives each buffer an address below [`Resources::DEVICE_ADDRESSES`]. Addresses above that range are free for tables.
    pub fn new(resources: &Resources) -> Result<Self, RunError> {
        let buffers = resources.buffers.iter().zip(1..);
        let buffers = buffers.map(|((&slot, buffer), index)| (index * BUFFER_SPACING, buffer, Origin::Buffer(slot)));
        let device = resources.device_memory.iter().map(|(&base, buffer)| (base, buffer, Origin::DeviceMemory));
        if (resources.buffers.len() as u64 + 1) * BUFFER_SPACING > Resources::DEVICE_ADDRESSES.start {
            return Err(RunError::Unsupported(format!("{} buffers", resources.buffers.len())));
        }
        let region = |(base, buffer, origin): (u64, &Buffer, Origin)| Region {
            base,
            contents: buffer.clone(),
            origin,
            writers: Vec::new(),
        };
        Ok(AddressSpace { regions: buffers.chain(device).map(region).collect() })
    }

    /// Every buffer of the workload with its address and size.
    pub fn buffers(&self) -> impl Iterator<Item = (Slot, u64, usize)> + '_ {
        self.regions.iter().filter_map(|region| match region.origin {
            Origin::Buffer(slot) => Some((slot, region.base, region.contents.bytes.len())),
            _ => None,
        })
    }

    /// Maps read-only data at `base`.
    pub fn add_table(&mut self, base: u64, contents: Buffer) {
        let index = self.regions.partition_point(|region| region.base < base);
        self.regions.insert(index, Region { base, contents, origin: Origin::Table, writers: Vec::new() });
    }

    /// Maps the push constants at `base`, padded with zeros.
    pub fn add_push_constants(&mut self, base: u64, given: &Buffer) {
        let mut padded = given.clone();
        padded.bytes.resize(padded.bytes.len().max(PUSH_CONSTANT_BYTES), 0);
        self.add_table(base, padded);
    }

    #[inline]
    fn find(&self, address: u64) -> Option<(usize, u64)> {
        let index = self.regions.partition_point(|region| region.base <= address).checked_sub(1)?;
        let offset = address - self.regions[index].base;
        (offset < self.regions[index].contents.bytes.len() as u64 + SLACK).then_some((index, offset))
    }

    /// Reads 1, 2 or 4 bytes and tells who wrote them. Just past the end of an allocation, they are undefined.
    #[inline]
    pub fn load(&self, address: u64, size: usize) -> Result<(Word, Writer), RunError> {
        let Some((index, offset)) = self.find(address) else {
            return Err(RunError::Fault(format!("loads from the unmapped address {address:#x}")));
        };
        let Region { contents, writers, .. } = &self.regions[index];
        let inside = contents.contains(offset, size);
        let word = if inside { Word::new(contents.read(offset, size) as u32) } else { Word::UNDEFINED };
        Ok((word, writers.get(offset as usize / 4).copied().unwrap_or_default()))
    }

    /// Writes the low 1, 2 or 4 bytes of `bits`.
    #[inline]
    pub fn store(&mut self, address: u64, size: usize, bits: u32, writer: Writer) -> Result<(), RunError> {
        let found = self.find(address).map(|(index, offset)| (&mut self.regions[index], offset));
        match found {
            Some((region, offset))
                if region.contents.contains(offset, size) && !matches!(region.origin, Origin::Table) =>
            {
                region.contents.write(offset, size, bits.into());
                region.writers.resize(region.contents.bytes.len().div_ceil(4), Writer::default());
                region.writers[offset as usize / 4] = writer;
                Ok(())
            }
            _ => Err(RunError::Fault(format!("stores to the address {address:#x}, which is not writable"))),
        }
    }

    /// Moves the buffers and the device memory, as they are now, into `resources`.
    pub fn write_back(self, resources: &mut Resources) {
        for region in self.regions {
            match region.origin {
                Origin::Buffer(slot) => resources.buffers.insert(slot, region.contents),
                Origin::DeviceMemory => resources.device_memory.insert(region.base, region.contents),
                Origin::Table => None,
            };
        }
    }
}

/// Memory that remembers which bits are undefined: a lane's scratch, or a workgroup's shared memory.
#[derive(Clone, Debug)]
pub struct PrivateMemory {
    /// Each byte, and its undefined bits.
    bytes: Vec<[u8; 2]>,
}

impl PrivateMemory {
    /// Memory of which each byte starts as the low byte of `fill`.
    pub fn new(size: u32, fill: Word) -> Self {
        PrivateMemory { bytes: vec![[fill.bits as u8, fill.undefined as u8]; size as usize] }
    }

    /// Reads 1, 2 or 4 bytes. Past the end, they are undefined.
    #[inline]
    pub fn load(&self, offset: u64, size: usize) -> Word {
        let Some(bytes) = self.bytes.get(offset as usize..(offset as usize).saturating_add(size)) else {
            return Word::UNDEFINED;
        };
        bytes.iter().rev().fold(Word::new(0), |word, &[bits, undefined]| Word {
            bits: word.bits << 8 | u32::from(bits),
            undefined: word.undefined << 8 | u32::from(undefined),
        })
    }

    /// Writes the low 1, 2 or 4 bytes of `word`; `None` past the end.
    #[inline]
    pub fn store(&mut self, offset: u64, size: usize, word: Word) -> Option<()> {
        for (index, byte) in
            self.bytes.get_mut(offset as usize..(offset as usize).saturating_add(size))?.iter_mut().enumerate()
        {
            *byte = [(word.bits >> (8 * index)) as u8, (word.undefined >> (8 * index)) as u8];
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_workloads_memory_is_writable() {
        let mut resources = Resources::default();
        resources.buffers.insert(Slot::new(0, 1), Buffer::from_words([1, 2]));
        let mut memory = AddressSpace::new(&resources).unwrap();
        let table = Resources::DEVICE_ADDRESSES.end;
        memory.add_table(table, Buffer::from_words([9]));
        let (_, base, _) = memory.buffers().next().unwrap();
        let writer = Writer { wave: 3, store: 4 };
        memory.store(base + 5, 1, 7, writer).unwrap();
        assert_eq!(memory.load(base + 4, 4), Ok((Word::new(0x702), writer)));
        assert_eq!(memory.load(table + 4, 4).unwrap().0, Word::UNDEFINED);
        assert!(memory.load(0, 4).is_err() && memory.load(base + (1 << 20), 4).is_err());
        assert!(memory.store(base + 8, 4, 0, writer).is_err() && memory.store(table, 4, 0, writer).is_err());
        memory.write_back(&mut resources);
        assert_eq!(resources.buffers[&Slot::new(0, 1)], Buffer::from_words([1, 0x702]));
    }

    #[test]
    fn private_memory_carries_undefined_bits() {
        let mut memory = PrivateMemory::new(8, Word::UNDEFINED);
        assert_eq!(memory.store(1, 2, Word::new(0x1234)), Some(()));
        assert_eq!((memory.load(1, 2), memory.load(0, 4).undefined), (Word::new(0x1234), 0xff00_00ff));
        assert_eq!((memory.store(6, 4, Word::new(0)), memory.load(6, 4)), (None, Word::UNDEFINED));
    }
}
