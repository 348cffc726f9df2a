//! Sampler state.

/// How texels, or mip levels, are combined. The discriminants are Vulkan's, here and below.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    #[default]
    Nearest = 0,
    Linear = 1,
}

/// What lies beyond the edge of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AddressMode {
    #[default]
    Repeat = 0,
    MirroredRepeat = 1,
    ClampToEdge = 2,
    /// The border is transparent black.
    ClampToBorder = 3,
}

impl AddressMode {
    /// The texel that stands at `coordinate` on an axis of `size` texels; `None` for the border.
    pub(crate) fn wrap(self, coordinate: i64, size: u32) -> Option<u32> {
        let size = i64::from(size);
        let wrapped = match self {
            AddressMode::Repeat => coordinate.rem_euclid(size),
            AddressMode::MirroredRepeat => coordinate.rem_euclid(2 * size).min((-1 - coordinate).rem_euclid(2 * size)),
            AddressMode::ClampToEdge => coordinate.clamp(0, size - 1),
            AddressMode::ClampToBorder => coordinate,
        };
        (0..size).contains(&wrapped).then_some(wrapped as u32)
    }
}

/// How a depth lookup compares its reference (on the left) with a texel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CompareOp {
    Less = 1,
    #[default]
    LessOrEqual = 3,
    Greater = 4,
    GreaterOrEqual = 6,
}

impl CompareOp {
    pub(crate) fn passes(self, reference: f32, texel: f32) -> bool {
        match self {
            CompareOp::Less => reference < texel,
            CompareOp::LessOrEqual => reference <= texel,
            CompareOp::Greater => reference > texel,
            CompareOp::GreaterOrEqual => reference >= texel,
        }
    }
}

/// A sampler with normalized coordinates, and without anisotropy, LOD bias or LOD clamps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    /// For both magnification and minification. Integer formats are never filtered.
    pub filter: Filter,
    pub mip_filter: Filter,
    /// For each axis. Cubes are seamless and ignore it.
    pub address: [AddressMode; 3],
    /// Set where the sampler serves depth comparisons. A lookup with a reference takes the default without it.
    pub compare: Option<CompareOp>,
}
