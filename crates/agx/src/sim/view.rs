//! An image as the driver presents it: its descriptors, and how its texels lie in memory.

use prismc_workload::{Image, ImageDim, Slot, TexelAddress};

use crate::abi::Descriptor;
use crate::abi::descriptor::{self, BitField, texture, writable};
use crate::isa::{Dim, Modifier};

/// Views start at this texel of a buffer, and at level 1 of an image, so that code which takes either for 0 goes wrong.
pub(super) const FIRST_TEXEL: u32 = 4;
const LEVEL_OFFSET: u64 = 128;

pub(super) struct View {
    pub slot: Slot,
    pub image: Image,
    /// What the descriptor says.
    pub dim: Dim,
}

impl View {
    pub fn new(slot: Slot, image: &Image, descriptor: Descriptor) -> View {
        let dim = match (image.dim, image.arrayed, image.samples > 1) {
            (ImageDim::D3, ..) => Dim::D3,
            (ImageDim::Cube, ..) if descriptor == Descriptor::Storage => Dim::D2Array,
            (ImageDim::Cube, true, _) => Dim::CubeArray,
            (ImageDim::Cube, ..) => Dim::Cube,
            (_, true, true) => Dim::D2SamplesArray,
            (_, true, false) => Dim::D2Array,
            (_, false, true) => Dim::D2Samples,
            (_, false, false) => Dim::D2,
        };
        View { slot, image: image.clone(), dim }
    }

    /// Where its texels start, if they have 32 bits. A multisampled image has only one level.
    pub fn start(&self) -> u64 {
        match self.image.dim {
            ImageDim::Buffer => 4 * u64::from(FIRST_TEXEL),
            _ if self.dim.has_samples() => 0,
            _ => LEVEL_OFFSET,
        }
    }

    /// The side of a tile, and the texels in a row of whole tiles and in a layer, which is a multiple of 128 bytes.
    fn tiling(&self) -> [u32; 3] {
        let side = if self.image.dim.axes() == 1 { 1 } else { 4 };
        let [width, height, _] = self.image.extent.map(|extent| extent.next_multiple_of(side));
        [side, width, (width * height).next_multiple_of(128)]
    }

    /// The sample with this index in memory.
    pub fn untile(&self, index: u32) -> TexelAddress {
        let ([side, row, layer], samples) = (self.tiling(), self.image.samples);
        let (sample, layer, texel) = (index % samples, index / samples / layer, index / samples % layer);
        let (tile, inner, across) = (texel / (side * side), texel % (side * side), row / side);
        let [x, y] = [inner, inner >> 1].map(|bits| bits & 1 | bits >> 1 & 2);
        TexelAddress { sample, ..self.texel([tile % across * side + x, tile / across * side + y, layer]) }
    }

    /// The third coordinate is the depth or the layer.
    pub fn texel(&self, [x, y, third]: [u32; 3]) -> TexelAddress {
        let (z, layer) = if self.dim == Dim::D3 { (third, 0) } else { (0, third) };
        TexelAddress { position: [x, y, z], layer, level: 0, sample: 0 }
    }

    /// Fills in the descriptor for texels at this address.
    pub fn describe(&self, address: u64, bytes: &mut [u8]) {
        let image = &self.image;
        let layers = if matches!(self.dim, Dim::Cube | Dim::CubeArray) { image.array_size() } else { image.layers };
        let level = u64::from(self.start() == LEVEL_OFFSET);
        let [width, height, depth] = image.extent.map(|extent| (u64::from(extent) << level) - 1);
        let (is_buffer, [side, row, layer]) = (image.dim == ImageDim::Buffer, self.tiling().map(u64::from));
        put_fields(
            bytes,
            &[
                (texture::DIM, self.dim.code().into()),
                (texture::LAYOUT, if is_buffer { 0 } else { 2 }),
                (texture::WIDTH, if is_buffer { u64::from(descriptor::BUFFER_WIDTH - 1) } else { width }),
                (texture::HEIGHT, height),
                (texture::FIRST_LEVEL, level),
                (texture::LAST_LEVEL, level + u64::from(image.levels - 1)),
                (texture::FOUR_SAMPLES, (image.samples == 4).into()),
                (texture::ADDRESS, address >> 4),
                (texture::DEPTH, if self.dim == Dim::D3 { depth } else { u64::from(layers - 1) }),
                (texture::BUFFER_TEXELS, if is_buffer { width + 1 } else { 0 }),
                (texture::BUFFER_OFFSET, if is_buffer { FIRST_TEXEL.into() } else { 0 }),
            ],
        );
        if bytes.len() == Descriptor::Storage.bytes() as usize {
            let tiled = [
                (writable::WIDTH, width),
                (writable::LEVEL, level),
                (writable::LEVEL_OFFSET, level),
                (writable::TILE_WIDTH_LOG2, side.ilog2().into()),
                (writable::TILE_HEIGHT_LOG2, side.ilog2().into()),
                (writable::LAYER_STRIDE, layer * u64::from(image.samples) * image.format.size() as u64 / 128),
                (writable::ALIGNED_WIDTH, if image.samples > 1 { row } else { 0 }),
                (writable::SAMPLES_LOG2, image.samples.ilog2().into()),
            ];
            let bytes = &mut bytes[descriptor::WRITABLE as usize..];
            put_fields(bytes, &[(writable::ADDRESS, address >> 4)]);
            put_fields(bytes, if is_buffer { &[(writable::BUFFER_OFFSET, FIRST_TEXEL as u64)] } else { &tiled });
        }
    }
}

fn put_fields(bytes: &mut [u8], fields: &[(BitField, u64)]) {
    for &((first, width), value) in fields {
        (0..width)
            .for_each(|bit| bytes[(first + bit) as usize / 8] |= ((value >> bit & 1) as u8) << ((first + bit) % 8));
    }
}
