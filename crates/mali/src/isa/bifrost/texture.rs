//! The word that tells `TEXC` what to do.

use crate::isa::{Channel, Choice, Format, Lod, Shape};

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

impl Indices {
    /// As many of the known indices as the word can hold.
    pub(crate) fn fitting(texture: Option<u32>, sampler: Option<u32>) -> Self {
        let [texture, sampler] = [texture, sampler].map(|index| index.filter(|&it| it < 128).map(|it| it as u8));
        Self { texture, sampler: sampler.filter(|&it| it < 16 || texture.is_none_or(|texture| texture == it)) }
    }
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

const KINDS: [(u32, u32, TextureKind); 12] = [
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
const FORMATS: [(u32, Format); 6] =
    [(0, Format::F16), (4, Format::F32), (12, Format::U16), (13, Format::S16), (14, Format::U32), (15, Format::S32)];
const BOTH_INDICES: u32 = 1 << 11;
const SINGLE: u32 = 12;
const ALL_CHANNELS: u32 = 15;

impl TextureOperation {
    pub fn encode(self) -> u32 {
        let (operation, mode, _) = KINDS.into_iter().find(|known| known.2 == self.kind).expect("every kind is listed");
        let format = FORMATS.into_iter().find(|known| known.1 == self.format).expect("the format is explicit").0;
        let indices = match (self.indices.texture.map(u32::from), self.indices.sampler.map(u32::from)) {
            (Some(texture), Some(sampler @ ..16)) => BOTH_INDICES | texture << 4 | sampler,
            (Some(shared), Some(_)) => shared << 4 | SINGLE,
            (None, Some(sampler)) => sampler << 4 | SINGLE | 1,
            (Some(texture), None) => texture << 4 | SINGLE | 2,
            (None, None) => SINGLE | 3,
        };
        let flags = u32::from(self.offset) | u32::from(self.shadow) << 1 | u32::from(self.array) << 2;
        let shape = (self.shape as u32 + 1) % 4;
        indices | operation << 12 | flags << 15 | shape << 18 | mode << 20 | format << 24 | ALL_CHANNELS << 28
    }

    /// `None` for an operation on two textures, among others.
    pub fn decode(word: u32) -> Option<Self> {
        let field = |start: u32, width: u32| word >> start & ((1 << width) - 1);
        let index = Some(field(4, 7) as u8);
        let (texture, sampler) = match field(0, 4) {
            sampler if word & BOTH_INDICES != 0 => (index, Some(sampler as u8)),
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
    pub(crate) fn staged_words(self) -> u8 {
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

    pub(crate) fn result_words(self) -> u8 {
        if self.format.is_narrow() { 2 } else { 4 }
    }
}
