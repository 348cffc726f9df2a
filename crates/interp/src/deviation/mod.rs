//! Makes a run stray from the reference as far as a compiler or a Vulkan device may.
//!
//! Each result that Vulkan does not fix is moved within its allowed range, most often to an end. Where to is a hash of
//! the seed, the instruction and the result, so that lanes with equal operands still agree.

mod results;

use prismc_ir::{ImageKind, Scalar, Slot, Value, eval};
use prismc_workload::{Filter, Format, Gradients, Image, Lod, Lookup, NumberKind, Sampler, Texel};

use crate::precision::{Latitude, ulp};
use crate::storage::Word;

/// Vulkan asks fixed-function arithmetic, such as interpolation, to be accurate to about one part in 10^5.
const FIXED_FUNCTION_ERROR: f32 = 1e-5;
/// An offset for interpolation may be rounded to 1/256 of a pixel, in a triangle that is several pixels wide.
const OFFSET_ERROR: f32 = 1.0 / 512.0;
/// A texel's fraction has 8 bits on the devices of interest, and so has the reference's.
const TEXEL_FRACTION_ERROR: f32 = 1.0 / 256.0;
/// A device may measure a gradient by its largest component, which is up to a factor of sqrt(3) off, and may
/// approximate the logarithm.
const LOD_ERROR: f32 = 0.9;
/// `mipmapPrecisionBits` is at least 4.
const LOD_FRACTION_ERROR: f32 = 1.0 / 16.0;

const LARGEST_HALF: f64 = 65504.0;

// The parts of an image instruction's [`site`]s. The first three are the axes of its position.
const LAYER: usize = 3;
const LOD: usize = 4;
const FIRST_CHANNEL: usize = 8;
const OVERFLOW: usize = 13;

// The bits of a seed that pick a manner of deviating. The lowest turns each choice round.
const CHOOSES_ALIKE: u64 = 2;
const STOPS_SHORT: u64 = 4;
const PROJECTS_DERIVATIVES: u64 = 8;

/// Whose freedoms a run takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deviant {
    /// prismc's own: approximate operations, and arithmetic with float freedoms.
    Compiler,
    /// Also the order of reductions, fine derivatives in place of coarse ones, and levels of detail as `f16`.
    CompilerWithLessHardware,
    /// Also rounding modes, denormals, interpolation and filtering.
    Device,
}

/// Picks one of the many ways in which a shader could run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deviation {
    pub of: Deviant,
    pub seed: u64,
}

impl Deviation {
    /// A pseudo-random choice for one use of one instruction. Errors that are independent average out in a long sum,
    /// and a device's need not, so under every second pair of seeds an instruction always chooses alike.
    fn hash(self, site: u64, data: u64) -> u64 {
        let mix = |state: u64, word: u64| {
            let state = (state ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (state ^ state >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(31)
        };
        mix(mix(mix(1, self.seed / 2), site), if self.seed & CHOOSES_ALIKE == 0 { data } else { 0 })
    }

    /// Seeds come in pairs that choose opposites.
    fn chooses(self, site: u64, data: u64) -> bool {
        (self.hash(site, data) ^ self.seed) & 1 == 1
    }

    /// The part of the largest error to make, from -1 to 1. The ends alone would not show what a function that is far
    /// from linear, such as a hash, makes of the range.
    fn share(self, site: u64, data: u64) -> f64 {
        let size = if self.seed & STOPS_SHORT == 0 { 1.0 } else { (self.hash(site, data) >> 48) as f64 / 65536.0 };
        if self.chooses(site, data) { size } else { -size }
    }

    /// Whether a cube's gradients come from the derivatives of its direction, and not from points on a face.
    pub(crate) fn projects_derivatives(self) -> bool {
        self.seed & PROJECTS_DERIVATIVES != 0
    }

    fn apply(self, site: u64, scalar: Scalar, word: Word, latitude: Latitude) -> Word {
        let value = match latitude {
            Latitude::Within(0.0) => return word,
            Latitude::Within(error) => eval::to_f64(scalar, word.bits) + self.share(site, word.bits) * error,
            Latitude::Or(other) if self.chooses(site, word.bits) => other,
            Latitude::Or(_) => return word,
            Latitude::Anything => return word.poisoned_if(true),
        };
        Word { bits: eval::from_f64(scalar, value), ..word }
    }

    fn shift(self, site: u64, value: f32, error: f32) -> f32 {
        value + self.share(site, value.to_bits().into()) as f32 * error
    }

    /// Moves an input by this share of the largest float that it was interpolated from.
    fn input(self, slot: Slot, bits: u32, from: &[u32], share: f32) -> u32 {
        let size = from.iter().fold(0f32, |size, &bits| size.max(f32::from_bits(bits).abs()));
        let site = match slot {
            Slot::Location(location, component) => 4 * u64::from(location) + u64::from(component),
            Slot::Builtin(_, component) => !u64::from(component),
        };
        self.shift(site.rotate_left(48), f32::from_bits(bits), share * size).to_bits()
    }

    /// Moves a lookup by the precision of texel coordinates and of the level of detail. `None` if it is not finite.
    pub(crate) fn lookup(self, value: Value, image: &Image, mut lookup: Lookup) -> Option<Lookup> {
        for (axis, position) in lookup.point.position.iter_mut().enumerate().take(image.dim.axes()) {
            let smallest_level = image.level_extent(image.levels - 1)[axis] as f32;
            let error = TEXEL_FRACTION_ERROR / smallest_level + FIXED_FUNCTION_ERROR * position.abs();
            *position = Some(self.shift(site(value, axis), *position, error)).filter(|moved| moved.is_finite())?;
        }
        // A layer halfway between two may be rounded to either.
        lookup.point.layer = self.shift(site(value, LAYER), lookup.point.layer, TEXEL_FRACTION_ERROR);
        match &mut lookup.lod {
            Lod::Level(level) if level.fract() == 0.0 => {}
            Lod::Level(level) => *level = self.shift(site(value, LOD), *level, LOD_FRACTION_ERROR),
            Lod::Gradients { bias, .. } => *bias = self.shift(site(value, LOD), *bias, LOD_ERROR),
        }
        if lookup.min_lod.fract().abs() > 0.0 {
            lookup.min_lod = self.shift(site(value, LOD), lookup.min_lod, LOD_FRACTION_ERROR);
        }
        Some(lookup)
    }

    /// Moves the level of detail as far as rounding it to an `f16` may.
    pub(crate) fn narrowed_lod(self, value: Value, mut lookup: Lookup) -> Lookup {
        let (Lod::Level(lod) | Lod::Gradients { bias: lod, .. }) = &mut lookup.lod;
        for lod in [lod, &mut lookup.min_lod].into_iter().filter(|lod| lod.fract().abs() > 0.0) {
            *lod = self.shift(site(value, LOD), *lod, ulp(Scalar::F16, (*lod).into()) as f32);
        }
        lookup
    }

    /// Gradients that give a level of detail as far off as a device's may be.
    pub(crate) fn gradients(self, value: Value, Gradients { dx, dy }: Gradients) -> Gradients {
        let factor = self.shift(site(value, LOD), 0.0, LOD_ERROR).exp2();
        Gradients { dx: dx.map(|part| part * factor), dy: dy.map(|part| part * factor) }
    }

    /// A texel that was read. Filtering keeps only the format's precision, and normalizing rounds.
    pub(crate) fn texel(self, value: Value, kind: ImageKind, format: Format, sampler: &Sampler, texel: Texel) -> Texel {
        let is_filtered = kind == ImageKind::Sample && [sampler.filter, sampler.mip_filter].contains(&Filter::Linear);
        // A gather gives one channel of four texels.
        let format = match kind {
            ImageKind::Gather(_) if format.is_normalized() => Format::Rgba8Unorm,
            ImageKind::Sample | ImageKind::Fetch | ImageKind::Read => format,
            _ => return texel,
        };
        self.each_channel(value, format, texel, |channel, number| match is_filtered {
            true => format.spacing(channel, number) + FIXED_FUNCTION_ERROR,
            false if format.is_normalized() && number.fract() != 0.0 => ulp(Scalar::F32, number.into()) as f32,
            false => 0.0,
        })
    }

    /// A texel to be written, which may be rounded to the representable value on either side.
    fn written(self, value: Value, format: Format, texel: Texel) -> Texel {
        let mut stored = [0; 16];
        format.encode(texel, &mut stored);
        let stored = format.decode(&stored).map(f32::from_bits);
        // Rounding toward zero stops at the largest half.
        let texel = std::array::from_fn(|at| match f32::from_bits(texel[at]) {
            number if number.is_finite() && stored[at].is_infinite() && self.chooses(site(value, OVERFLOW), 0) => {
                (LARGEST_HALF as f32).copysign(number).to_bits()
            }
            _ => texel[at],
        });
        self.each_channel(value, format, texel, |channel, number| {
            if stored[channel].is_infinite() || stored[channel] == number {
                0.0
            } else {
                0.5 * format.spacing(channel, number)
            }
        })
    }

    fn each_channel(self, value: Value, format: Format, mut texel: Texel, error: impl Fn(usize, f32) -> f32) -> Texel {
        let floats = if format.kind() == NumberKind::Float { format.channels() } else { 0 };
        for (channel, bits) in texel.iter_mut().enumerate().take(floats) {
            let number = f32::from_bits(*bits);
            let error = error(channel, number);
            if error > 0.0 && number.is_finite() {
                *bits = self.shift(site(value, FIRST_CHANNEL + channel), number, error).to_bits();
            }
        }
        texel
    }
}

/// Names one choice that an instruction makes.
fn site(value: Value, part: usize) -> u64 {
    u64::from(value.0) << 8 | part as u64
}
