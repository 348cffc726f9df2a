//! Messages that load, store and order memory.

use super::{Descriptors, Surface, Unit, bit, bit_if, field};
use crate::Gpu;

coded! {
    /// A compare and exchange takes two rows of data: the value to compare with, then the one to store.
    Atomic {
        Increment = 8 "inc",
        Decrement = 9 "dec",
        Load = 10 "load",
        Exchange = 11 "store",
        Add = 12 "add",
        Subtract = 13 "sub",
        SignedMin = 14 "min",
        SignedMax = 15 "max",
        UnsignedMin = 16 "umin",
        UnsignedMax = 17 "umax",
        CompareExchange = 18 "cmpxchg",
        FloatAdd = 19 "fadd",
        FloatSubtract = 20 "fsub",
        FloatMin = 21 "fmin",
        FloatMax = 22 "fmax",
        FloatCompareExchange = 23 "fcmpxchg",
        And = 24 "and",
        Or = 25 "or",
        Xor = 26 "xor",
    }
}

impl Atomic {
    /// The rows of data that it takes.
    pub(crate) const fn operands(self) -> u32 {
        match self {
            Self::Increment | Self::Decrement | Self::Load => 0,
            Self::CompareExchange | Self::FloatCompareExchange => 2,
            _ => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Of this many consecutive elements: 1, 2, 3, 4 or 8, and for a block also 16, 32 or 64.
    Load(u8),
    Store(u8),
    /// Of the channels in this mask of four, with a row for each that is set.
    LoadChannels(u8),
    StoreChannels(u8),
    /// It returns the old value if the message has a response.
    Atomic(Atomic),
}

impl Access {
    pub(crate) const fn is_load(self) -> bool {
        matches!(self, Self::Load(_) | Self::LoadChannels(_))
    }
}

coded! {
    DataSize {
        D8 = 0 "d8",
        D16 = 1 "d16",
        D32 = 2 "d32",
        D64 = 3 "d64",
        /// A byte of memory in a dword of a register.
        D8In32 = 4 "d8u32",
        D16In32 = 5 "d16u32",
    }
}

/// A message to the load and store cache.
///
/// The first source is a row of byte addresses, or for [`Unit::Typed`] a row for each of `u`, `v`, `r` and `lod`, as
/// far as its length goes. The second source and the response have a row for each element. It has at most twice the
/// native width, and a typed message at most the native width. On Xe2 the URB takes these messages too, with the
/// vertex's handle as the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lsc {
    pub unit: Unit,
    pub access: Access,
    pub surface: Surface,
    /// 2, 4 or 8.
    pub address_bytes: u8,
    pub data: DataSize,
    /// One lane gives one address, and the elements lie side by side in the registers.
    pub is_block: bool,
    /// The cache policy, in the generation's own code. 0 leaves it to the surface.
    pub cache: u8,
    /// Added to each address. Xe2 only, with the bits that [`Lsc::offset_bits`] gives.
    pub offset: i32,
}

const VECTOR_LENGTHS: [u8; 8] = [1, 2, 3, 4, 8, 16, 32, 64];

impl Lsc {
    /// Of dwords at a 32-bit address for each lane.
    pub(crate) const fn new(unit: Unit, access: Access, surface: Surface) -> Self {
        Self { unit, access, surface, address_bytes: 4, data: DataSize::D32, is_block: false, cache: 0, offset: 0 }
    }

    /// The policy that goes past both caches.
    pub(crate) const fn uncached(gpu: Gpu) -> u8 {
        if matches!(gpu, Gpu::Dg2) { 1 } else { 2 }
    }

    /// Of the signed offset.
    pub const fn offset_bits(surface: Surface) -> u32 {
        match surface {
            Surface::Flat => 20,
            Surface::Table(_) => 12,
            Surface::Bindless | Surface::State => 17,
        }
    }

    const fn cache_position(gpu: Gpu) -> u32 {
        if matches!(gpu, Gpu::Dg2) { 17 } else { 16 }
    }

    pub(super) fn encode(self, gpu: Gpu) -> Descriptors {
        let vector = |length| VECTOR_LENGTHS.partition_point(|&known| known < length) as u32;
        let (op, elements) = match self.access {
            Access::Load(length) => (0, vector(length)),
            Access::LoadChannels(mask) => (2, mask.into()),
            Access::Store(length) => (4, vector(length)),
            Access::StoreChannels(mask) => (6, mask.into()),
            Access::Atomic(atomic) => (atomic as u32, 0),
        };
        let offset = field(self.offset as u32, 0, Self::offset_bits(self.surface));
        let split_offset = (offset >> 4) << 19 | (offset & 15) << 12;
        let (surface, extended) = match self.surface {
            Surface::Flat => (0, offset << 12),
            Surface::Bindless => (1, split_offset),
            Surface::State => (2, split_offset),
            Surface::Table(index) => (3, u32::from(index) << 24 | offset << 12),
        };
        let descriptor = op
            | self.address_bytes.ilog2() << 7
            | (self.data as u32) << 9
            | elements << 12
            | bit_if(self.is_block, 15)
            | u32::from(self.cache) << Self::cache_position(gpu)
            | surface << 29;
        (descriptor, extended)
    }

    pub(super) fn decode(gpu: Gpu, unit: Unit, (descriptor, extended): Descriptors) -> Option<Self> {
        let (length, mask) = (VECTOR_LENGTHS[field(descriptor, 12, 3) as usize], field(descriptor, 12, 4) as u8);
        let access = match field(descriptor, 0, 6) {
            0 => Access::Load(length),
            2 => Access::LoadChannels(mask),
            4 => Access::Store(length),
            6 => Access::StoreChannels(mask),
            op => Access::Atomic(Atomic::from_code(op)?),
        };
        let split_offset = (extended >> 19) << 4 | field(extended, 12, 4);
        let (surface, offset) = match field(descriptor, 29, 2) {
            0 => (Surface::Flat, extended >> 12),
            1 => (Surface::Bindless, split_offset),
            2 => (Surface::State, split_offset),
            _ => (Surface::Table((extended >> 24) as u8), extended >> 12),
        };
        let (unused, cache) = (32 - Self::offset_bits(surface), Self::cache_position(gpu));
        Some(Self {
            unit,
            access,
            surface,
            address_bytes: Some(1 << field(descriptor, 7, 2)).filter(|&bytes| bytes > 1)?,
            data: DataSize::from_code(field(descriptor, 9, 3))?,
            is_block: matches!(access, Access::Load(_) | Access::Store(_)) && bit(descriptor, 15),
            cache: field(descriptor, cache, 20 - cache) as u8,
            offset: ((offset << unused) as i32) >> unused,
        })
    }
}

coded! {
    FenceScope {
        Workgroup = 0 "threadgroup",
        Local = 1 "local",
        Tile = 2 "tile",
        Gpu = 3 "gpu",
        AllGpus = 4 "all_gpu",
        SystemRelease = 5 "system_release",
        SystemAcquire = 6 "system_acquire",
    }
}

coded! {
    Flush {
        None = 0 "none",
        Evict = 1 "evict",
        Invalidate = 2 "invalidate",
        Discard = 3 "discard",
        Clean = 4 "clean",
        L3 = 5 "l3only",
        /// What DG2 needs in place of `None` beyond [`FenceScope::Local`], or it narrows the scope.
        NoneKeepingScope = 6 "none_6",
    }
}

/// Orders one unit's accesses. It has one unmasked lane, `r0` as its payload, and a response of one register, whose
/// arrival says that it is over. `emit` waits for that before the next message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fence {
    pub unit: Unit,
    pub scope: FenceScope,
    pub flush: Flush,
}

impl Fence {
    const OP: u32 = 31;

    pub(super) fn is_fence(descriptor: u32) -> bool {
        field(descriptor, 0, 6) == Self::OP
    }

    pub(super) fn encode(self) -> Descriptors {
        (Self::OP | 2 << 7 | (self.scope as u32) << 9 | (self.flush as u32) << 12, 0)
    }

    pub(super) fn decode(unit: Unit, descriptor: u32) -> Option<Self> {
        let scope = FenceScope::from_code(field(descriptor, 9, 3))?;
        Some(Self { unit, scope, flush: Flush::from_code(field(descriptor, 12, 3))? })
    }
}

/// DG2's access to a storage image, of eight lanes. The payload is a header if it has one, a row for each of `u`, `v`
/// and `r` as far as the first source goes, and the data in the second. Dword 7 of a header masks the lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Typed {
    /// Of channels, or an atomic on integers.
    pub access: Access,
    pub surface: Surface,
    /// Whether its lanes are the upper 8 of 16: its group is 8 or 24.
    pub upper_half: bool,
    /// Whether an atomic returns the old value.
    pub returns: bool,
    pub has_header: bool,
}

/// The data port's codes for atomics.
const OLD_ATOMICS: [(u32, Atomic); 13] = [
    (1, Atomic::And),
    (2, Atomic::Or),
    (3, Atomic::Xor),
    (4, Atomic::Exchange),
    (5, Atomic::Increment),
    (6, Atomic::Decrement),
    (7, Atomic::Add),
    (8, Atomic::Subtract),
    (10, Atomic::SignedMax),
    (11, Atomic::SignedMin),
    (12, Atomic::UnsignedMax),
    (13, Atomic::UnsignedMin),
    (14, Atomic::CompareExchange),
];

impl Typed {
    const READ: u32 = 5;
    const ATOMIC: u32 = 6;
    const WRITE: u32 = 13;

    /// An access that the data port lacks gets a descriptor that does not decode, which the validator refuses.
    pub(super) fn encode(self) -> Descriptors {
        let channels = |mask: u8| u32::from(!mask & 15) | (1 + u32::from(self.upper_half)) << 4;
        let (kind, control) = match self.access {
            Access::LoadChannels(mask) => (Self::READ, channels(mask)),
            Access::StoreChannels(mask) => (Self::WRITE, channels(mask)),
            access => {
                let code = OLD_ATOMICS.iter().find(|(_, atomic)| access == Access::Atomic(*atomic));
                (Self::ATOMIC, code.map_or(0, |it| it.0) | bit_if(self.upper_half, 4) | bit_if(self.returns, 5))
            }
        };
        (self.surface.index() | control << 8 | kind << 14 | bit_if(self.has_header, 19), 0)
    }

    pub(super) fn decode(descriptor: u32) -> Option<Self> {
        let low = field(descriptor, 8, 4);
        let (access, upper_half, returns) = match field(descriptor, 14, 5) {
            Self::READ => (Access::LoadChannels(!low as u8 & 15), bit(descriptor, 13), false),
            Self::WRITE => (Access::StoreChannels(!low as u8 & 15), bit(descriptor, 13), false),
            Self::ATOMIC => {
                let (_, atomic) = OLD_ATOMICS.iter().find(|(code, _)| *code == low)?;
                (Access::Atomic(*atomic), bit(descriptor, 12), bit(descriptor, 13))
            }
            _ => return None,
        };
        let surface = Surface::from_index(descriptor);
        Some(Self { access, surface, upper_half, returns, has_header: bit(descriptor, 19) })
    }
}
