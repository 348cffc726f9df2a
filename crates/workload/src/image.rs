//! Images: their layout, and access by integer coordinates.

use crate::{Format, Texel};

/// The fragment mask of a pixel whose samples are each stored in their own place.
pub const IDENTITY_FRAGMENT_MASK: u32 = 0x7654_3210;

/// The shape of an image. An input attachment is a 2D image that is read at the pixel's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageDim {
    D1,
    D2,
    D3,
    Cube,
    /// A texel buffer.
    Buffer,
}

impl ImageDim {
    /// The number of axes of one layer or face.
    pub fn axes(self) -> usize {
        match self {
            ImageDim::D1 | ImageDim::Buffer => 1,
            ImageDim::D2 | ImageDim::Cube => 2,
            ImageDim::D3 => 3,
        }
    }
}

/// An image with its view. Access is robust: out of range, a read gives a texel of zero bits and a write is dropped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub dim: ImageDim,
    /// Whether coordinates and sizes have a layer.
    pub arrayed: bool,
    pub format: Format,
    /// The width, height and depth of level 0; 1 on the axes that `dim` lacks.
    pub extent: [u32; 3],
    /// Six for each cube, faces in the order +X, -X, +Y, -Y, +Z, -Z.
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    /// Tightly packed texels. From slowest to fastest: level, layer, z, y, x, sample.
    pub bytes: Vec<u8>,
}

/// The place of one texel. A negative coordinate is a large one, and so out of range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TexelAddress {
    pub position: [u32; 3],
    /// For a cube, six times the cube's index plus the face.
    pub layer: u32,
    pub level: u32,
    pub sample: u32,
}

impl Image {
    /// An image of zeros with one level and one sample. `array_size` counts layers or cubes.
    pub fn new(dim: ImageDim, format: Format, extent: [u32; 3], array_size: Option<u32>) -> Self {
        let layers = array_size.unwrap_or(1) * if dim == ImageDim::Cube { 6 } else { 1 };
        let arrayed = array_size.is_some();
        Image { dim, arrayed, format, extent, layers, levels: 1, samples: 1, bytes: Vec::new() }.allocated()
    }

    /// The same shape with `levels` mip levels.
    pub fn with_levels(self, levels: u32) -> Self {
        Image { levels, ..self }.allocated()
    }

    /// The same shape with `samples` samples a texel.
    pub fn with_samples(self, samples: u32) -> Self {
        Image { samples, ..self }.allocated()
    }

    fn allocated(mut self) -> Self {
        self.bytes.resize(self.level_offset(self.levels), 0);
        self
    }

    /// Sets every texel, in the order of `bytes`.
    pub fn fill(&mut self, mut texel: impl FnMut() -> Texel) {
        for bytes in self.bytes.chunks_exact_mut(self.format.size()) {
            self.format.encode(texel(), bytes);
        }
    }

    /// The width, height and depth of a level.
    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        self.extent.map(|extent| extent.unbounded_shr(level).max(1))
    }

    /// Where a level starts in `bytes`.
    pub fn level_offset(&self, level: u32) -> usize {
        let texels: usize = (0..level).map(|level| self.level_extent(level).iter().product::<u32>() as usize).sum();
        texels * (self.layers * self.samples) as usize * self.format.size()
    }

    /// The number of layers, or of cubes.
    pub fn array_size(&self) -> u32 {
        if self.dim == ImageDim::Cube { self.layers / 6 } else { self.layers }
    }

    /// The answer to a size query in SPIR-V's order: each axis, then the array size if there is one, then zeros.
    pub fn size(&self, level: u32) -> [u32; 4] {
        let axes = self.dim.axes();
        let mut size = [0; 4];
        size[..axes].copy_from_slice(&self.level_extent(level)[..axes]);
        if self.arrayed {
            size[axes] = self.array_size();
        }
        size
    }

    /// Sample 0 in level 0 at integer coordinates in SPIR-V's order: each axis, then the layer or face if there is one.
    pub fn address(&self, coordinates: &[u32]) -> TexelAddress {
        let coordinate = |index: usize| coordinates.get(index).copied().unwrap_or(0);
        let axes = self.dim.axes();
        TexelAddress {
            position: std::array::from_fn(|axis| if axis < axes { coordinate(axis) } else { 0 }),
            layer: if self.arrayed || self.dim == ImageDim::Cube { coordinate(axes) } else { 0 },
            ..TexelAddress::default()
        }
    }

    /// Where a texel starts in `bytes`, if it is in range.
    pub fn offset(&self, address: TexelAddress) -> Option<usize> {
        if address.level >= self.levels {
            return None;
        }
        let ([x, y, z], [width, height, depth]) = (address.position, self.level_extent(address.level));
        let mut index = 0;
        for (at, count) in
            [(address.layer, self.layers), (z, depth), (y, height), (x, width), (address.sample, self.samples)]
        {
            if at >= count {
                return None;
            }
            index = index * count as usize + at as usize;
        }
        Some(self.level_offset(address.level) + index * self.format.size())
    }

    /// Fetches or reads one texel.
    pub fn read(&self, address: TexelAddress) -> Texel {
        self.format.decode(self.offset(address).map_or(&[0; 16], |offset| &self.bytes[offset..]))
    }

    /// Writes one texel.
    pub fn write(&mut self, address: TexelAddress, texel: Texel) {
        if let Some(offset) = self.offset(address) {
            self.format.encode(texel, &mut self.bytes[offset..]);
        }
    }

    /// Replaces the red channel by `update` of it, and returns what it was.
    pub fn atomic(&mut self, address: TexelAddress, update: impl FnOnce(u32) -> u32) -> u32 {
        let [old, green, blue, alpha] = self.read(address);
        self.write(address, [update(old), green, blue, alpha]);
        old
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_and_layers_are_packed_in_order() {
        let mut image = Image::new(ImageDim::D2, Format::R32Uint, [4, 2, 1], Some(2)).with_levels(3);
        let mut counter = 0..;
        image.fill(|| [counter.next().unwrap(); 4]);
        assert_eq!(image.bytes.len(), (16 + 4 + 2) * 4);
        assert_eq!(image.size(1), [2, 1, 2, 0]);
        assert_eq!(image.read(TexelAddress { level: 1, ..image.address(&[1, 0, 1]) }), [19, 0, 0, 1]);
        assert_eq!(image.read(image.address(&[4, 0, 0])), [0, 0, 0, 1]);
        let address = image.address(&[1, 1, 1]);
        assert_eq!((image.atomic(address, |old| old + 2), image.read(address)[0]), (13, 15));
    }
}
