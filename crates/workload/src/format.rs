//! Texel formats.

use half::f16;

/// Red, green, blue and alpha as a shader sees them: the bits of four f32, u32 or i32.
pub type Texel = [u32; 4];

/// The type of a texel's or an output's components in a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    Float,
    Uint,
    Sint,
}

/// How a channel's bits stand for a number.
#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Unorm,
    Snorm,
    Uint,
    Sint,
    /// Signed at 16 and 32 bits; at 10 and 11 bits an f16 without its sign and its last bits.
    Float,
}

macro_rules! formats {
    ($($name:ident = $vulkan:literal, $encoding:ident, $widths:expr;)*) => {
        /// A texel format. The discriminant is its `VkFormat`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Format {
            $($name = $vulkan,)*
        }

        impl Format {
            /// Every format.
            pub const ALL: &[Format] = &[$(Format::$name,)*];

            /// The encoding, and the width of each channel from red in the lowest bits on.
            fn layout(self) -> (Encoding, &'static [u32]) {
                match self {
                    $(Format::$name => (Encoding::$encoding, &$widths),)*
                }
            }
        }
    };
}

formats! {
    R8Unorm = 9, Unorm, [8];
    R8Snorm = 10, Snorm, [8];
    R8Uint = 13, Uint, [8];
    R8Sint = 14, Sint, [8];
    Rg8Unorm = 16, Unorm, [8; 2];
    Rg8Snorm = 17, Snorm, [8; 2];
    Rg8Uint = 20, Uint, [8; 2];
    Rg8Sint = 21, Sint, [8; 2];
    Rgba8Unorm = 37, Unorm, [8; 4];
    Rgba8Snorm = 38, Snorm, [8; 4];
    Rgba8Uint = 41, Uint, [8; 4];
    Rgba8Sint = 42, Sint, [8; 4];
    Rgb10A2Unorm = 64, Unorm, [10, 10, 10, 2];
    Rgb10A2Uint = 68, Uint, [10, 10, 10, 2];
    R16Unorm = 70, Unorm, [16];
    R16Snorm = 71, Snorm, [16];
    R16Uint = 74, Uint, [16];
    R16Sint = 75, Sint, [16];
    R16Float = 76, Float, [16];
    Rg16Unorm = 77, Unorm, [16; 2];
    Rg16Snorm = 78, Snorm, [16; 2];
    Rg16Uint = 81, Uint, [16; 2];
    Rg16Sint = 82, Sint, [16; 2];
    Rg16Float = 83, Float, [16; 2];
    Rgba16Unorm = 91, Unorm, [16; 4];
    Rgba16Snorm = 92, Snorm, [16; 4];
    Rgba16Uint = 95, Uint, [16; 4];
    Rgba16Sint = 96, Sint, [16; 4];
    Rgba16Float = 97, Float, [16; 4];
    R32Uint = 98, Uint, [32];
    R32Sint = 99, Sint, [32];
    R32Float = 100, Float, [32];
    Rg32Uint = 101, Uint, [32; 2];
    Rg32Sint = 102, Sint, [32; 2];
    Rg32Float = 103, Float, [32; 2];
    Rgba32Uint = 107, Uint, [32; 4];
    Rgba32Sint = 108, Sint, [32; 4];
    Rgba32Float = 109, Float, [32; 4];
    Rg11B10Float = 122, Float, [11, 11, 10];
    D32Float = 126, Float, [32];
}

impl Format {
    /// The size of a texel in bytes.
    pub fn size(self) -> usize {
        self.layout().1.iter().sum::<u32>() as usize / 8
    }

    /// The number of channels that are stored.
    pub fn channels(self) -> usize {
        self.layout().1.len()
    }

    /// What a shader reads from this format.
    pub fn kind(self) -> NumberKind {
        match self.layout().0 {
            Encoding::Uint => NumberKind::Uint,
            Encoding::Sint => NumberKind::Sint,
            Encoding::Unorm | Encoding::Snorm | Encoding::Float => NumberKind::Float,
        }
    }

    /// Whether its channels are integers that stand for fractions.
    pub fn is_normalized(self) -> bool {
        matches!(self.layout().0, Encoding::Unorm | Encoding::Snorm)
    }

    /// How far apart the values near `value` are that a channel can hold; 0 where it keeps all 32 bits or integers.
    pub fn spacing(self, channel: usize, value: f32) -> f32 {
        let (encoding, widths) = self.layout();
        match (encoding, widths[channel]) {
            (Encoding::Unorm, width) => (largest(width) as f32).recip(),
            (Encoding::Snorm, width) => (largest(width - 1) as f32).recip(),
            (Encoding::Uint | Encoding::Sint, _) | (Encoding::Float, 32) => 0.0,
            (Encoding::Float, width) => {
                let binade = f32::from_bits(value.to_bits() & f32::INFINITY.to_bits()).max(f16::MIN_POSITIVE.to_f32());
                binade / (1 << (width.min(15) - 5)) as f32
            }
        }
    }

    /// The texel in the first [`size`](Format::size) bytes. Missing channels read as (0, 0, 0, 1).
    pub fn decode(self, bytes: &[u8]) -> Texel {
        let (encoding, widths) = self.layout();
        let mut packed = bytes[..self.size()].iter().rev().fold(0, |packed, &byte| packed << 8 | u128::from(byte));
        let mut texel = [0, 0, 0, if self.kind() == NumberKind::Float { 1f32.to_bits() } else { 1 }];
        for (channel, &width) in texel.iter_mut().zip(widths) {
            *channel = encoding.decode(packed as u32 & largest(width), width);
            packed >>= width;
        }
        texel
    }

    /// Stores `texel` in the first [`size`](Format::size) bytes. Values beyond the format's range are clamped.
    pub fn encode(self, texel: Texel, bytes: &mut [u8]) {
        let (encoding, widths) = self.layout();
        let packed = widths.iter().zip(texel).rev().fold(0, |packed, (&width, channel)| {
            packed << width | u128::from(encoding.encode(channel, width) & largest(width))
        });
        bytes[..self.size()].copy_from_slice(&packed.to_le_bytes()[..self.size()]);
    }
}

fn largest(width: u32) -> u32 {
    u32::MAX >> (32 - width)
}

impl Encoding {
    fn decode(self, bits: u32, width: u32) -> u32 {
        let signed = ((bits << (32 - width)) as i32) >> (32 - width);
        match (self, width) {
            (Encoding::Unorm, _) => (bits as f32 / largest(width) as f32).to_bits(),
            (Encoding::Snorm, _) => (signed as f32 / largest(width - 1) as f32).max(-1.0).to_bits(),
            (Encoding::Sint, _) => signed as u32,
            (Encoding::Uint, _) | (Encoding::Float, 32) => bits,
            (Encoding::Float, _) => f16::from_bits((bits << 15u32.saturating_sub(width)) as u16).to_f32().to_bits(),
        }
    }

    fn encode(self, word: u32, width: u32) -> u32 {
        let value = f32::from_bits(word);
        let signed_max = largest(width - 1) as i32;
        match (self, width) {
            (Encoding::Unorm, _) => (value.clamp(0.0, 1.0) * largest(width) as f32).round_ties_even() as u32,
            (Encoding::Snorm, _) => (value.clamp(-1.0, 1.0) * signed_max as f32).round_ties_even() as i32 as u32,
            (Encoding::Uint, _) => word.min(largest(width)),
            (Encoding::Sint, _) => (word as i32).clamp(!signed_max, signed_max) as u32,
            (Encoding::Float, 32) => word,
            (Encoding::Float, 16) if !value.is_nan() => f16::from_f32(value).to_bits().into(),
            (Encoding::Float, _) if value <= 0.0 => 0,
            (Encoding::Float, _) => u32::from(crate::f16_toward_zero(value)) >> 15u32.saturating_sub(width),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(format: Format, texel: [f32; 4]) -> u32 {
        let mut bytes = [0; 4];
        format.encode(texel.map(f32::to_bits), &mut bytes);
        u32::from_le_bytes(bytes)
    }

    #[test]
    fn known_encodings() {
        assert_eq!(encoded(Format::Rgba8Unorm, [2.0, 0.2, -1.0, f32::NAN]), 0x0000_33ff);
        assert_eq!(encoded(Format::Rg16Snorm, [-3.0, 1.0, 0.0, 0.0]), 0x7fff_8001);
        assert_eq!(encoded(Format::Rgb10A2Unorm, [1.0, 0.0, 0.0, 1.0]), 0xc000_03ff);
        assert_eq!(encoded(Format::Rg11B10Float, [1.0, -1.0, 2.0, 0.0]), 0x3c0 | 0x200 << 22);
        assert_eq!(Format::R8Sint.decode(&[0xfe]), [-2i32 as u32, 0, 0, 1]);
    }

    #[test]
    fn decoded_texels_encode_to_the_same_bytes() {
        let bytes: [u8; 16] = std::array::from_fn(|index| 0x23 + 3 * index as u8);
        for format in Format::ALL {
            let mut again = [0; 16];
            format.encode(format.decode(&bytes), &mut again);
            assert_eq!(again[..format.size()], bytes[..format.size()], "{format:?}");
        }
    }
}
