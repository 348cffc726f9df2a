//! Where each binding lies in its set, offsets in descriptors, and the bit fields of the hardware's 24-byte states.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Descriptor {
    /// A 64-bit address, and at `BUFFER_BYTES` the size.
    Buffer,
    /// A texture, a sampler or both; or an input attachment.
    Sampled,
    /// A texture to read, and at `WRITABLE` the state to write with. All texel buffers are of this kind.
    Storage,
}

impl Descriptor {
    /// From one element of an array to the next.
    pub fn bytes(self) -> u32 {
        match self {
            Descriptor::Buffer => 16,
            Descriptor::Sampled => 64,
            Descriptor::Storage => 48,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlacedBinding {
    pub set: u32,
    pub binding: u32,
    pub descriptor: Descriptor,
    pub count: u32,
    /// Of the first element, in bytes from [`Uniform::SetAddress`](super::Uniform::SetAddress).
    pub offset: u32,
}

impl PlacedBinding {
    /// Converted OpenGL shaders give a buffer and an image the same number, and mean two things by it.
    pub(crate) fn key(&self) -> (u32, u32, bool) {
        (self.set, self.binding, self.descriptor != Descriptor::Buffer)
    }
}

/// Lays out the sets. A binding that comes more than once gets room for the largest of its uses.
pub fn place_bindings(mut bindings: Vec<PlacedBinding>) -> Vec<PlacedBinding> {
    bindings.sort_by_key(|it| (it.key(), std::cmp::Reverse((it.descriptor.bytes(), it.count))));
    bindings.dedup_by(|other, kept| {
        let is_same = other.key() == kept.key();
        kept.count = kept.count.max(if is_same { other.count } else { 0 });
        is_same
    });
    let mut ends = std::collections::BTreeMap::new();
    for placed in &mut bindings {
        let end: &mut u32 = ends.entry(placed.set).or_default();
        let alignment = if placed.descriptor == Descriptor::Storage { 8 } else { placed.descriptor.bytes() };
        placed.offset = end.checked_next_multiple_of(alignment).unwrap_or(u32::MAX);
        *end = placed.offset.saturating_add(placed.count.saturating_mul(placed.descriptor.bytes()));
    }
    bindings
}

pub const BUFFER_BYTES: u32 = 8;
pub const WRITABLE: u32 = 24;
/// For `SamplerStateStore`.
pub const SAMPLER: u32 = 24;
/// 16 bits: the sampler operand for the same sampler in the heap.
pub const SAMPLER_INDEX: u32 = 32;
/// An `f16`. The hardware's samplers have no bias, so every lookup must add this.
pub const LOD_BIAS: u32 = 36;
/// A texel buffer is a 2D image of this width.
pub const BUFFER_WIDTH: u32 = 16384;

/// The first bit, and the number of bits.
pub type BitField = (u32, u32);

/// Sizes are one less, and those of level 0 of the image, not of the view.
pub mod texture {
    use super::BitField;
    pub const DIM: BitField = (0, 4);
    pub const LAYOUT: BitField = (4, 2);
    pub const WIDTH: BitField = (28, 14);
    pub const HEIGHT: BitField = (42, 14);
    pub const FIRST_LEVEL: BitField = (56, 4);
    pub const LAST_LEVEL: BitField = (60, 4);
    /// Set for four samples, and clear for two.
    pub const FOUR_SAMPLES: BitField = (64, 1);
    /// In units of 16 bytes.
    pub const ADDRESS: BitField = (66, 36);
    /// Or the number of layers, or of cubes. A storage cube is an array of its faces.
    pub const DEPTH: BitField = (110, 14);
    /// Of a texel buffer, exactly, and the texel of the 2D image at which it starts.
    pub const BUFFER_TEXELS: BitField = (128, 32);
    pub const BUFFER_OFFSET: BitField = (160, 32);
}

/// Atomics go to a texel's address. Tiles lie row by row, and in a tile the bits of x and y are interleaved.
pub mod writable {
    use super::BitField;
    /// One less.
    pub const WIDTH: BitField = (24, 14);
    /// In units of 16 bytes.
    pub const ADDRESS: BitField = (64, 36);
    pub const LEVEL: BitField = (100, 4);
    /// This and the stride are in units of 128 bytes.
    pub const LEVEL_OFFSET: BitField = (128, 27);
    pub const LAYER_STRIDE: BitField = (163, 27);
    pub const TILE_WIDTH_LOG2: BitField = (155, 4);
    pub const TILE_HEIGHT_LOG2: BitField = (159, 4);
    /// A multisampled image has these in place of the offset. It is written as a texel buffer of its samples.
    pub const ALIGNED_WIDTH: BitField = (128, 15);
    pub const SAMPLES_LOG2: BitField = (143, 2);
    /// A texel buffer has only this and the address.
    pub const BUFFER_OFFSET: BitField = (128, 32);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_binding_has_the_largest_descriptor_and_the_largest_count() {
        let placed = |binding, descriptor, count| PlacedBinding { set: 0, binding, descriptor, count, offset: 0 };
        let uses = vec![
            placed(0, Descriptor::Sampled, 1),
            placed(0, Descriptor::Storage, 4),
            placed(1, Descriptor::Buffer, 1),
        ];
        assert_eq!(place_bindings(uses)[1].offset, 4 * Descriptor::Sampled.bytes());
    }
}
