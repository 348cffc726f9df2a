//! The word that tells `TEXC` what to do.

use crate::isa::{Channel, Choice, Format, Lod, Shape, byte_field};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureKind {
    Sample(Lod),
    Fetch,
    Gather(Channel),
    /// The level of detail of the quad's coordinates.
    Gradient,
    /// The level of detail for given derivatives.
    GradientOfDerivatives,
}

/// The indices that the word holds. The others are in staging registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Indices {
    pub texture: Option<u8>,
    pub sampler: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureOperation {
    pub kind: TextureKind,
    pub indices: Indices,
    pub shape: Shape,
    pub array: bool,
    /// For a gradient: without the sampler's bias.
    pub offset: bool,
    /// For a gradient: without clamping.
    pub shadow: bool,
    pub format: Format,
}

const KINDS: [(u8, u8, TextureKind); 12] = [
    (7, 3, TextureKind::Sample(Lod::Descriptor)),
    (7, 4, TextureKind::Sample(Lod::Explicit)),
    (7, 5, TextureKind::Sample(Lod::Bias)),
    (7, 6, TextureKind::Sample(Lod::Zero)),
    (7, 7, TextureKind::Sample(Lod::Computed)),
    (6, 1, TextureKind::Fetch),
    (6, 4, TextureKind::Gather(Channel::Red)),
    (6, 5, TextureKind::Gather(Channel::Green)),
    (6, 6, TextureKind::Gather(Channel::Blue)),
    (6, 7, TextureKind::Gather(Channel::Alpha)),
    (5, 0, TextureKind::Gradient),
    (4, 0, TextureKind::GradientOfDerivatives),
];
const FORMATS: [(u8, Format); 6] =
    [(0, Format::F16), (4, Format::F32), (12, Format::U16), (13, Format::S16), (14, Format::U32), (15, Format::S32)];
const BOTH_INDICES: u32 = 1 << 11;
const SINGLE: u8 = 12;
const ALL_CHANNELS: u8 = 15;

impl TextureOperation {
    /// `None` for an operation on two textures, among others.
    pub fn decode(word: u32) -> Option<Self> {
        let field = |start, width| byte_field(word.into(), start, width);
        let index = Some(field(4, 7));
        let (texture, sampler) = match field(0, 4) {
            sampler if word & BOTH_INDICES != 0 => (index, Some(sampler)),
            ..SINGLE => return None,
            mode => [(index, index), (None, index), (index, None), (None, None)][mode as usize & 3],
        };
        let operation = Self {
            kind: KINDS.into_iter().find(|known| (known.0, known.1) == (field(12, 3), field(20, 3)))?.2,
            indices: Indices { texture, sampler },
            shape: Shape::VALUES[(field(18, 2) as usize + 3) % 4],
            offset: field(15, 1) != 0,
            shadow: field(16, 1) != 0,
            array: field(17, 1) != 0,
            format: FORMATS.into_iter().find(|known| known.0 == field(24, 4))?.1,
        };
        (field(28, 4) == ALL_CHANNELS).then_some(operation)
    }

    /// How many staging registers it reads. They hold, each only if it is needed: z, the level of detail, the depth to
    /// compare with, the layer, the offsets, the sampler and the texture.
    pub fn staged_words(self) -> u8 {
        let indices = u8::from(self.indices.texture.is_none()) + u8::from(self.indices.sampler.is_none());
        let (z, extras) = (u8::from(self.shape == Shape::D3), [self.shadow, self.array, self.offset].map(u8::from));
        let level = match self.kind {
            TextureKind::GradientOfDerivatives => return [1, 2, 4, 2][self.shape as usize] + indices,
            TextureKind::Gradient => return z + indices,
            TextureKind::Sample(Lod::Descriptor) => 2,
            TextureKind::Sample(Lod::Computed | Lod::Zero) => 0,
            TextureKind::Sample(_) | TextureKind::Fetch | TextureKind::Gather(_) => 1,
        };
        z + level + extras.iter().sum::<u8>() + indices
    }

    pub fn result_words(self) -> u8 {
        if self.format.is_narrow() { 2 } else { 4 }
    }
}
