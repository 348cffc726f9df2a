//! Scalar loads, and vector access to buffers, global memory, scratch and LDS.

use prismc_machine::sim::{Value, Word, Writer, lanes};
use prismc_workload::{NumberKind, RunError};

use super::access::{Access, Atomic, Half};
use super::compute::Group;
use super::device::{ADDRESS_MASK, CHECK_INDEX, CHECK_OFFSET, Device, scratch_base};
use super::wave::Wave;
use super::{Result, fault};
use crate::isa::{Flags, Format, Inst, Operand, Reg, Traits, Type};

/// One memory instruction, with all that it can reach.
pub(super) struct Accessor<'a> {
    pub wave: &'a mut Wave,
    pub group: &'a mut Group,
    pub device: &'a mut Device,
    pub inst: &'a Inst,
}

/// Where the access of one lane starts.
#[derive(Clone, Copy)]
enum Place {
    /// Past `in_range` bytes, loads give zero and stores are dropped.
    Global {
        address: u64,
        in_range: u64,
    },
    Lds(u64),
    Scratch {
        lane: usize,
        offset: u64,
    },
    Texel {
        image: usize,
        index: u32,
    },
}

/// What the lanes of an instruction have in common of their addresses.
#[derive(Clone, Copy)]
enum Base {
    Buffer {
        descriptor: BufferDescriptor,
        scalar_offset: u64,
    },
    /// The scalar address, or zero.
    Global(u64),
    Scratch(u64),
    Lds,
}

#[derive(Clone, Copy)]
struct BufferDescriptor {
    address: u64,
    stride: u64,
    records: u64,
    checks_index: bool,
}

impl BufferDescriptor {
    fn new(words: [u32; 4]) -> Result<Self> {
        const SWIZZLE: u32 = 1 << 31;
        const ADD_LANE: u32 = 1 << 23;
        let range_check = words[3] >> 28;
        if words != [0; 4]
            && (![CHECK_INDEX, CHECK_OFFSET].contains(&range_check) || words[1] & SWIZZLE | words[3] & ADD_LANE != 0)
        {
            return Err(fault!("{words:x?} is no buffer descriptor of the calling convention"));
        }
        Ok(BufferDescriptor {
            address: (u64::from(words[1]) << 32 | u64::from(words[0])) & ADDRESS_MASK,
            stride: (words[1] >> 16 & 0x3fff).into(),
            records: words[2].into(),
            checks_index: range_check == CHECK_INDEX,
        })
    }

    fn place(&self, index: u64, offset: u64) -> Place {
        let in_range = match self.checks_index {
            true if index < self.records => u64::MAX,
            true => 0,
            false => self.records.saturating_sub(offset),
        };
        Place::Global { address: self.address + index * self.stride + offset, in_range }
    }
}

impl Accessor<'_> {
    pub fn scalar_load(&mut self) -> Result<()> {
        let operands = self.inst.memory();
        let offset =
            self.wave.defined_scalar(operands.scalar, Type::B32, "offset")? as i64 + i64::from(self.inst.mods.imm);
        let (address, in_range) = if operands.resource.size() == 4 {
            let descriptor = BufferDescriptor::new(self.wave.descriptor(operands.resource)?)?;
            (descriptor.address, (descriptor.records * descriptor.stride.max(1)).saturating_sub(offset as u64 & !3))
        } else {
            (self.wave.defined_scalar(operands.resource, Type::B64, "address")?, u64::MAX)
        };
        let address = address.wrapping_add_signed(offset) & ADDRESS_MASK & !3;
        for (delta, number) in (0..).step_by(4).zip(self.inst.def(0).span()) {
            let mut word = Word::new(0);
            if delta + 4 <= in_range {
                let (loaded, writer) = self.device.memory.load(address + delta, 4)?;
                // Vector stores go past the scalar cache. A wide load may fetch a stale dword, as long as it is not used.
                let stale = writer.wave == self.wave.number
                    && !self.wave.waits.scalar_load_sees(writer.store, self.inst.mods.has(Flags::GLC));
                word = if stale { Word::UNDEFINED } else { loaded };
            }
            self.wave.set_sgpr(Reg(number as u16), word);
        }
        Ok(())
    }

    pub fn execute(&mut self, access: &Access, exec: u64) -> Result<()> {
        if self.inst.format() == Format::Ds {
            self.wave.waits.note_lds_access();
        }
        if exec == 0 {
            return Ok(());
        }
        self.check_writers(exec)?;
        if let Access::Counter(step) = *access {
            return self.counter(step, exec);
        }
        let base = self.base()?;
        for lane in lanes(exec) {
            let Some(places) = self.places(base, access, lane) else {
                self.undefined_address(lane)?;
                continue;
            };
            for (part, place) in places.into_iter().flatten().enumerate() {
                match *access {
                    Access::Plain { size, count, signed, half } => {
                        (0..count).try_for_each(|piece| {
                            let at = self.advance(place, 4 * piece as u64, size)?;
                            if self.inst.opcode.has(Traits::LOAD) {
                                let word = self.load(at, size)?.extract(0, 8 * size as u32, signed);
                                self.put_result(lane, part * count + piece, word, half);
                                return Ok(());
                            }
                            let word = self.wave.lane_word(self.data(part), piece, lane);
                            self.store(
                                at,
                                size,
                                word.extract(16 * half.map_or(0, |half| half as u32), 8 * size as u32, false),
                            )
                        })?;
                    }
                    Access::Formatted { channels, half } => self.formatted(place, lane, channels, half)?,
                    Access::Atomic { operation, count } => self.atomic(place, lane, operation, count)?,
                    Access::Counter(_) => unreachable!("counters have no address in a VGPR"),
                }
            }
        }
        Ok(())
    }

    /// Only real invocations may change memory that others see.
    pub(super) fn check_writers(&self, exec: u64) -> Result<()> {
        let writes = self.inst.opcode.has(Traits::STORE | Traits::ATOMIC) && self.inst.format() != Format::Scratch;
        match lanes(exec & !self.wave.live).next() {
            Some(lane) if writes => Err(fault!("lane {lane} writes memory, but it is a helper or no invocation")),
            _ => Ok(()),
        }
    }

    /// A helper lane may load from an undefined address, and gets an undefined result.
    pub(super) fn undefined_address(&mut self, lane: usize) -> Result<()> {
        if self.wave.is_live(lane) || !self.inst.opcode.has(Traits::LOAD) {
            return Err(fault!("the address is undefined in lane {lane}"));
        }
        self.undefined_result(lane);
        Ok(())
    }

    pub(super) fn undefined_result(&mut self, lane: usize) {
        let result = self.inst.def(0);
        (0..result.size().into()).for_each(|index| self.wave.set_lane_word(result, index, lane, Word::UNDEFINED));
    }

    /// The data of a store: LDS has a second operand for its second place.
    fn data(&self, part: usize) -> Operand {
        if part == 0 { self.inst.memory().data } else { self.inst.src(2) }
    }

    fn base(&self) -> Result<Base> {
        let operands = self.inst.memory();
        Ok(match self.inst.format() {
            Format::Ds => Base::Lds,
            Format::Global => Base::Global(self.wave.defined_scalar(operands.scalar, Type::B64, "address")?),
            Format::Scratch => {
                let [low, high] = self.wave.scratch_base;
                if Value::from_words(low, high).defined() != Some(scratch_base(self.wave.number)) {
                    return Err(fault!("FLAT_SCRATCH does not hold the wave's scratch address"));
                }
                Base::Scratch(self.wave.defined_scalar(operands.scalar, Type::B32, "address")?)
            }
            _ => Base::Buffer {
                descriptor: BufferDescriptor::new(self.wave.descriptor(operands.resource)?)?,
                scalar_offset: self.wave.defined_scalar(operands.scalar, Type::B32, "offset")?,
            },
        })
    }

    /// The one or two places of a lane; `None` if its address is undefined.
    fn places(&self, base: Base, access: &Access, lane: usize) -> Option<[Option<Place>; 2]> {
        let (mods, opcode) = (&self.inst.mods, self.inst.opcode);
        let address = self.wave.lane_value(self.inst.memory().address, 0, 2, lane).defined()?;
        // A 32-bit address and the instruction's offset wrap round together.
        let wrapped = |address: u64, offset: i32| u64::from((address as u32).wrapping_add_signed(offset));
        let place = match (base, *access) {
            (Base::Lds, Access::Plain { count, .. }) if opcode.has(Traits::TWO_OFFSETS) => {
                let unit = 4 * count as i32 * if opcode.name().contains("st64") { 64 } else { 1 };
                return Some(
                    [mods.imm & 255, mods.imm >> 8 & 255].map(|units| Some(Place::Lds(wrapped(address, units * unit)))),
                );
            }
            (Base::Lds, _) => Place::Lds(wrapped(address, mods.imm)),
            (Base::Scratch(scalar), _) => Place::Scratch { lane, offset: wrapped(address + scalar, mods.imm) },
            (Base::Global(scalar), _) => {
                let address = scalar.wrapping_add(address).wrapping_add_signed(mods.imm.into());
                Place::Global { address: address & ADDRESS_MASK, in_range: u64::MAX }
            }
            (Base::Buffer { descriptor, scalar_offset }, _) => {
                let (index, offset) =
                    if mods.has(Flags::IDXEN) { (address as u32, address >> 32) } else { (0, address) };
                let offset = wrapped(offset, mods.imm) + scalar_offset;
                match self.device.texel_buffer(descriptor.address) {
                    Some(image) if offset == 0 => Place::Texel { image, index },
                    _ => descriptor.place(index.into(), offset),
                }
            }
        };
        Some([Some(place), None])
    }

    /// The place of the `size` bytes that lie `delta` bytes further on.
    #[inline]
    fn advance(&self, place: Place, delta: u64, size: usize) -> Result<Place> {
        Ok(match place {
            Place::Global { address, in_range } => {
                Place::Global { address: address + delta, in_range: in_range.saturating_sub(delta) }
            }
            Place::Lds(offset) if offset % size as u64 != 0 => {
                return Err(fault!("the address {offset:#x} is misaligned"));
            }
            Place::Lds(offset) => Place::Lds(offset + delta),
            Place::Scratch { lane, offset } => Place::Scratch { lane, offset: offset + delta },
            Place::Texel { .. } => place,
        })
    }

    #[inline]
    fn load(&self, place: Place, size: usize) -> Result<Word> {
        match place {
            Place::Global { in_range, .. } if in_range < size as u64 => Ok(Word::new(0)),
            Place::Global { address, .. } => {
                let (word, writer) = self.device.memory.load(address, size)?;
                if writer.wave != self.wave.number && self.group.is_unsettled(writer) {
                    return Err(fault!("reads what another wave stored without waiting for vscnt before the barrier"));
                }
                Ok(word)
            }
            Place::Lds(offset) => Ok(self.group.lds.load(offset, size)),
            Place::Scratch { lane, offset } => {
                Ok(self.wave.scratch.get(lane).map_or(Word::UNDEFINED, |scratch| scratch.load(offset, size)))
            }
            Place::Texel { .. } => Err(fault!("a texel buffer is accessed without its format")),
        }
    }

    #[inline]
    fn store(&mut self, place: Place, size: usize, word: Word) -> Result<()> {
        match place {
            // Spills may carry undefined bits.
            Place::Scratch { lane, offset } => (self.wave.scratch.get_mut(lane))
                .and_then(|scratch| scratch.store(offset, size, word))
                .ok_or_else(|| fault!("offset {offset:#x} is past the declared scratch")),
            _ if word.undefined != 0 => Err(fault!("stores an undefined value")),
            Place::Global { in_range, .. } if in_range < size as u64 => Ok(()),
            Place::Global { address, .. } => {
                // An atomic that returns a value counts as a load, and is taken to be complete.
                let store = if self.inst.defs().len() == 0 { self.wave.waits.stores_issued() } else { 0 };
                self.device.memory.store(address, size, word.bits, Writer { wave: self.wave.number, store })
            }
            Place::Lds(offset) => self
                .group
                .lds
                .store(offset, size, word)
                .ok_or_else(|| fault!("offset {offset:#x} is past the declared LDS")),
            Place::Texel { .. } => Err(fault!("a texel buffer is accessed without its format")),
        }
    }

    /// Writes item `index` of a result. With `half`, items have 16 bits and start there.
    #[inline]
    pub(super) fn put_result(&mut self, lane: usize, index: usize, word: Word, half: Option<Half>) {
        let result = self.inst.def(0);
        match half.map(|half| half as usize + index) {
            None => self.wave.set_lane_word(result, index, lane, word),
            Some(index) => {
                let merged = self.wave.lane_word(result, index / 2, lane).insert(word, 16 * (index as u32 % 2), 16);
                self.wave.set_lane_word(result, index / 2, lane, merged);
            }
        }
    }

    fn formatted(&mut self, place: Place, lane: usize, channels: usize, half: Option<Half>) -> Result<()> {
        let is_load = self.inst.opcode.has(Traits::LOAD);
        if let (Place::Texel { image, index }, Format::Mubuf) = (place, self.inst.format()) {
            let address = self.device.images[image].1.address(&[index]);
            return self.texel(image, address, lane, (1 << channels) - 1, half);
        }
        let (stored, kind) = match (self.inst.format(), self.inst.mods.slot) {
            // A null descriptor, or that of a plain buffer.
            (Format::Mubuf, _) => (1, NumberKind::Float),
            (_, format) => typed_format(format)?,
        };
        for channel in 0..channels {
            let at = self.advance(place, 4 * channel as u64, 4)?;
            if is_load {
                let one = if kind == NumberKind::Float { 1f32.to_bits() } else { 1 };
                let word =
                    if channel < stored { self.load(at, 4)? } else { Word::new(if channel == 3 { one } else { 0 }) };
                self.put_channel(lane, channel, word, kind, half);
            } else if channel < stored {
                self.store(at, 4, self.stored_channel(lane, channel, kind, half))?;
            }
        }
        Ok(())
    }

    /// The one or two data operands of an atomic, of `count` dwords each.
    pub(super) fn atomic_operands(&self, lane: usize, count: usize) -> Result<[u64; 2]> {
        let (second, at) = if self.inst.format() == Format::Ds { (self.data(1), 0) } else { (self.data(0), count) };
        let values =
            [self.wave.lane_value(self.data(0), 0, count, lane), self.wave.lane_value(second, at, count, lane)];
        match values.map(Value::defined) {
            [Some(first), Some(second)] => Ok([first, second]),
            _ => Err(fault!("the data is undefined in lane {lane}")),
        }
    }

    fn atomic(&mut self, place: Place, lane: usize, operation: Atomic, count: usize) -> Result<()> {
        if let Place::Texel { image, index } = place {
            let address = self.device.images[image].1.address(&[index]);
            return self.texel_atomic(image, address, lane, operation);
        }
        let operands = self.atomic_operands(lane, count)?;
        let places = [self.advance(place, 0, 4 * count)?, self.advance(place, 4, 4)?];
        let high = if count == 2 { self.load(places[1], 4)? } else { Word::new(0) };
        let old = Value::from_words(self.load(places[0], 4)?, high);
        let new = Value::new(operation.apply(old.bits, operands, 32 * count as u32));
        for (index, (old, new)) in
            [(old.low(), new.low()), (old.high(), new.high())].into_iter().enumerate().take(count)
        {
            self.store(places[index], 4, new)?;
            self.put_result(lane, index, old, None);
        }
        Ok(())
    }

    fn counter(&mut self, step: i32, exec: u64) -> Result<()> {
        let place = self.advance(Place::Lds(self.inst.mods.imm as u64), 0, 4)?;
        let old = self.load(place, 4)?;
        self.store(place, 4, Word::new(old.bits.wrapping_add_signed(step * exec.count_ones() as i32)))?;
        lanes(exec).for_each(|lane| self.put_result(lane, 0, old, None));
        Ok(())
    }
}

/// The number of channels and their kind, for the formats of typed buffer instructions that have 32-bit channels.
fn typed_format(format: u8) -> Result<(usize, NumberKind)> {
    const KINDS: [NumberKind; 3] = [NumberKind::Uint, NumberKind::Sint, NumberKind::Float];
    let found = (1..)
        .zip([20, 62, 72, 75])
        .find_map(|(channels, first)| Some((channels, *KINDS.get(usize::from(format.checked_sub(first)?))?)));
    found.ok_or_else(|| RunError::Unsupported(format!("the buffer format {format}")))
}
