//! Messages to the shared units, and the descriptors that stand for them.
//!
//! A payload is the registers of the first source followed by those of the second. For the sampler, the render target
//! and DG2's URB it may be cut anywhere; an LSC message has its addresses in the first and its data in the second. A
//! *row* is one value for each lane, in a whole number of registers.

mod fixed;
mod memory;
mod sampler;

pub use fixed::{Interpolate, InterpolateAt, TargetWrite, Urb};
pub use memory::{Access, Atomic, DataSize, Fence, FenceScope, Flush, Lsc, Typed};
pub use sampler::{Sample, SampleOp};

use crate::Gpu;

coded! {
    /// A shared function.
    Unit {
        Sampler = 2 "sampler",
        Gateway = 3 "gateway",
        RenderTarget = 5 "render",
        Urb = 6 "urb",
        Interpolator = 11 "pi",
        /// The data port from before the LSC, which DG2 still uses for storage images.
        DataPort = 12 "hdc1",
        /// The LSC's unit for storage images.
        Typed = 13 "tgm",
        Shared = 14 "slm",
        Global = 15 "ugm",
    }
}

/// What a message reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Surface {
    /// None: addresses are absolute, or into shared memory or the URB.
    Flat,
    /// An entry of the binding table.
    Table(u8),
    /// The state whose offset in the bindless heap is in the address register, in bits 6 to 31.
    Bindless,
    /// The same in the heap of surface states. Scratch memory is one, with the offset from dword 5 of `r0`.
    State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Message {
    Sample(Sample),
    Lsc(Lsc),
    Fence(Fence),
    Typed(Typed),
    Urb(Urb),
    TargetWrite(TargetWrite),
    Interpolate(Interpolate),
    /// One register, all zero but for bytes 10 and 11, which both hold the workgroup's threads: byte 11 of `r0`. Xe2
    /// also sets bit 8 of dword 2, to count only running threads. `sync.bar` then waits.
    Barrier,
    /// Ends a compute thread. One register, a copy of `r0`.
    EndThread,
}

/// In registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lengths {
    /// Up to 31.
    pub response: u8,
    /// Up to 15.
    pub first: u8,
    /// Up to 15 on DG2 and 31 on Xe2.
    pub second: u8,
}

/// What a `send` says about its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Send {
    pub unit: Unit,
    /// Without the lengths.
    pub descriptor: u32,
    /// Without the length. If it is in a register, these are the bits of an offset that Xe2 keeps in the instruction.
    pub extended: u32,
    pub lengths: Lengths,
    /// The descriptor is dword 0 of `a0`. The fields above then hold what is known of it, and are not encoded.
    pub descriptor_in_register: bool,
    /// The dword of `a0` that holds the extended descriptor.
    pub extended_register: Option<u8>,
    /// That register is all the offset of a surface state, and the second length is in the instruction.
    pub extended_is_surface: bool,
    /// The payload must then lie in `r112` to `r127`.
    pub ends_thread: bool,
    /// `sendc`: waits for earlier threads that cover the same pixels.
    pub in_pixel_order: bool,
    /// DG2 runs threads in pairs, which share a message's descriptors unless this is set.
    pub unfused: bool,
}

/// The descriptor and the extended descriptor, without lengths.
type Descriptors = (u32, u32);

const BARRIER: u32 = 4;
/// The index in the binding table that stands for [`Surface::Bindless`], outside the LSC.
const BINDLESS_INDEX: u32 = 252;

impl Send {
    /// The dword of `a0` in which [`Send::new`] expects the offset of a surface state.
    pub(crate) const SURFACE_DWORD: u8 = 1;

    pub fn new(gpu: Gpu, message: Message, lengths: Lengths) -> Self {
        let (unit, (descriptor, extended), surface) = match message {
            Message::Sample(it) => (Unit::Sampler, it.encode(gpu), it.surface),
            Message::Lsc(it) => (it.unit, it.encode(gpu), it.surface),
            Message::Fence(it) => (it.unit, it.encode(), Surface::Flat),
            Message::Typed(it) => (Unit::DataPort, it.encode(), it.surface),
            Message::Urb(it) => (Unit::Urb, it.encode(), Surface::Flat),
            Message::TargetWrite(it) => (Unit::RenderTarget, it.encode(gpu), Surface::Flat),
            Message::Interpolate(it) => (Unit::Interpolator, it.encode(gpu), Surface::Flat),
            Message::Barrier => (Unit::Gateway, (BARRIER, 0), Surface::Flat),
            Message::EndThread => (Unit::Gateway, (0, 0), Surface::Flat),
        };
        let extended_is_surface = matches!(surface, Surface::Bindless | Surface::State);
        Self {
            unit,
            descriptor,
            extended,
            lengths,
            descriptor_in_register: false,
            extended_register: extended_is_surface.then_some(Self::SURFACE_DWORD),
            extended_is_surface,
            ends_thread: message == Message::EndThread,
            in_pixel_order: unit == Unit::RenderTarget,
            unfused: false,
        }
    }

    /// `None` for a message that prismc does not know.
    pub fn message(&self, gpu: Gpu) -> Option<Message> {
        let descriptors = (self.descriptor, self.extended);
        Some(match self.unit {
            Unit::Sampler => Message::Sample(Sample::decode(gpu, self.descriptor)?),
            Unit::Gateway if self.descriptor & 7 == BARRIER => Message::Barrier,
            Unit::Gateway if self.descriptor == 0 && self.ends_thread => Message::EndThread,
            Unit::Gateway => return None,
            Unit::RenderTarget => Message::TargetWrite(TargetWrite::decode(gpu, descriptors)?),
            Unit::Urb if gpu == Gpu::Dg2 => Message::Urb(Urb::decode(self.descriptor)?),
            Unit::Interpolator => Message::Interpolate(Interpolate::decode(gpu, self.descriptor)),
            Unit::DataPort => Message::Typed(Typed::decode(self.descriptor)?),
            unit if Fence::is_fence(self.descriptor) => Message::Fence(Fence::decode(unit, self.descriptor)?),
            unit => Message::Lsc(Lsc::decode(gpu, unit, descriptors)?),
        })
    }

    /// The same with what it takes from the dwords of `a0`, and the offset of its surface state if it has one there.
    pub(crate) fn resolve(mut self, address: impl Fn(u8) -> u32) -> (Self, Option<u32>) {
        if self.descriptor_in_register {
            self.set_whole_descriptor(address(0));
        }
        let extended = self.extended_register.map(address);
        if let Some(bits) = extended.filter(|_| !self.extended_is_surface) {
            self.set_whole_extended(bits);
        }
        (self, extended.filter(|_| self.extended_is_surface).map(|bits| bits & !63))
    }

    pub(crate) fn reads_address(&self) -> bool {
        self.descriptor_in_register || self.extended_register.is_some()
    }

    /// With the lengths, as the instruction or `a0` holds it.
    pub(crate) fn whole_descriptor(&self) -> u32 {
        self.descriptor | u32::from(self.lengths.first) << 25 | u32::from(self.lengths.response) << 20
    }

    pub(crate) fn whole_extended(&self) -> u32 {
        self.extended | u32::from(self.lengths.second) << 6
    }

    pub(super) fn set_whole_descriptor(&mut self, bits: u32) {
        self.descriptor = bits & !(0x1ff << 20);
        (self.lengths.first, self.lengths.response) = (field(bits, 25, 4) as u8, field(bits, 20, 5) as u8);
    }

    pub(super) fn set_whole_extended(&mut self, bits: u32) {
        (self.extended, self.lengths.second) = (bits & !0x7ff, field(bits, 6, 5) as u8);
    }
}

impl Surface {
    fn index(self) -> u32 {
        match self {
            Self::Table(index) => index.into(),
            _ => BINDLESS_INDEX,
        }
    }

    fn from_index(descriptor: u32) -> Self {
        if descriptor & 0xff == BINDLESS_INDEX { Self::Bindless } else { Self::Table(descriptor as u8) }
    }
}

const fn field(bits: u32, low: u32, width: u32) -> u32 {
    bits >> low & ((1 << width) - 1)
}

const fn bit(bits: u32, position: u32) -> bool {
    bits >> position & 1 != 0
}

const fn bit_if(is_set: bool, position: u32) -> u32 {
    (is_set as u32) << position
}
