//! How code names surfaces and samplers.
//!
//! Every buffer, image and texel buffer is a *surface*. Messages check a buffer's bounds dword by dword: past its end,
//! loads give zero and stores are dropped. The sampler's `resinfo` gives a buffer's size in bytes, and a texel buffer's
//! in texels. Storage images are read and written with typed messages, which convert formats.

/// What a binding holds. A combined image and sampler is two bindings with one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Descriptor {
    /// A uniform or storage buffer.
    Buffer,
    /// An image of any kind, or a texel buffer.
    Image,
    Sampler,
}

impl Descriptor {
    /// From the bindless handle of one element of a binding to that of the next.
    pub fn handle_stride(self) -> u32 {
        if self == Self::Sampler { 32 } else { 64 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Element `n` has this index plus `n` in the binding table, or in the table of samplers.
    ///
    /// A message's descriptor holds the low four bits of a sampler's index. From 16 on it needs a header, whose dword 3
    /// is [`SAMPLER_TABLE`](super::SAMPLER_TABLE) plus 256 for every 16 samplers.
    Table(u32),
    /// Element `n` has as its handle the sum of its set's [`Uniform::SurfaceHandles`](super::Uniform::SurfaceHandles) or
    /// [`Uniform::SamplerHandles`](super::Uniform::SamplerHandles), this offset, and `n` times
    /// [`Descriptor::handle_stride`].
    ///
    /// A surface's handle is the message's extended descriptor, in the address register. A sampler's is dword 3 of the
    /// header, and the descriptor names sampler 0.
    Bindless(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlacedBinding {
    pub set: u32,
    pub binding: u32,
    pub descriptor: Descriptor,
    /// The elements of the array; 1 if it is none.
    pub count: u32,
    pub placement: Placement,
}

/// Where each binding that the code uses lies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Descriptors {
    pub bindings: Vec<PlacedBinding>,
    /// How many entries at the start of the binding table are render targets. Entry `n` is the colour at location `n`. A
    /// fragment shader has at least one.
    pub render_targets: u32,
    /// The entry of the binding table for a buffer that holds the tables of constants after the code.
    pub constants: Option<u32>,
}

impl Descriptors {
    /// The entries of the binding table.
    pub(crate) const SURFACES: u32 = 240;
    pub(crate) const SAMPLERS: u32 = 128;
}
