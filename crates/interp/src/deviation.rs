//! Makes a run stray from the reference as far as a compiler or a Vulkan device may.
//!
//! Each result that Vulkan does not fix is moved within its allowed range, most often to an end. Where to is a hash of
//! the seed, the instruction and the result, so that lanes with equal operands still agree.

use prismc_ir::{
    Alu, Derivative, Flags, ImageKind, Interpolation, Op, Scalar, Signature, Slot, SubgroupOp, Value, eval,
};
use prismc_workload::{Filter, Format, Gradients, Image, Lod, Lookup, NumberKind, Sampler, Texel};
use smallvec::SmallVec;

use crate::precision::{Latitude, latitude, smallest_normal, ulp, vector_latitude};
use crate::subgroup::{Executor, Word, lanes};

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
    /// and a device's need not, so under every second seed an instruction always chooses alike.
    fn hash(self, site: u64, data: u64) -> u64 {
        let mix = |state: u64, word: u64| {
            let state = (state ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (state ^ state >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(31)
        };
        mix(mix(mix(1, self.seed / 2), site), if self.seed & 2 == 0 { data } else { 0 })
    }

    /// Seeds come in pairs that choose opposites.
    fn chooses(self, site: u64, data: u64) -> bool {
        (self.hash(site, data) ^ self.seed) & 1 == 1
    }

    /// The part of the largest error to make, from -1 to 1. The ends alone would not show what a function that is far
    /// from linear, such as a hash, makes of the range.
    fn share(self, site: u64, data: u64) -> f64 {
        let size = if self.seed & 4 == 0 { 1.0 } else { (self.hash(site, data) >> 48) as f64 / 65536.0 };
        if self.chooses(site, data) { size } else { -size }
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
        lookup.point.layer = self.shift(site(value, 3), lookup.point.layer, TEXEL_FRACTION_ERROR);
        match &mut lookup.lod {
            Lod::Level(level) if level.fract() == 0.0 => {}
            Lod::Level(level) => *level = self.shift(site(value, 4), *level, LOD_FRACTION_ERROR),
            Lod::Gradients { bias, .. } => *bias = self.shift(site(value, 4), *bias, LOD_ERROR),
        }
        Some(lookup)
    }

    /// Moves the level of detail as far as rounding it to an `f16` may.
    pub(crate) fn narrowed_lod(self, value: Value, mut lookup: Lookup) -> Lookup {
        let (Lod::Level(lod) | Lod::Gradients { bias: lod, .. }) = &mut lookup.lod;
        for lod in [lod, &mut lookup.min_lod].into_iter().filter(|lod| lod.fract().abs() > 0.0) {
            *lod = self.shift(site(value, 4), *lod, ulp(Scalar::F16, (*lod).into()) as f32);
        }
        lookup
    }

    /// Gradients that give a level of detail as far off as a device's may be.
    pub(crate) fn gradients(self, value: Value, Gradients { dx, dy }: Gradients) -> Gradients {
        let factor = self.shift(site(value, 4), 0.0, LOD_ERROR).exp2();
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
            number if number.is_finite() && stored[at].is_infinite() && self.chooses(site(value, 13), 0) => {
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
                *bits = self.shift(site(value, 8 + channel), number, error).to_bits();
            }
        }
        texel
    }
}

/// Names one choice that an instruction makes.
fn site(value: Value, part: usize) -> u64 {
    u64::from(value.0) << 8 | part as u64
}

impl Executor<'_> {
    /// Moves the results of an instruction that has just run.
    pub fn deviate(&mut self, deviation: Deviation, value: Value) {
        // A derivative that need not be fine may be so all the same.
        let is_fine = deviation.seed & 1 == 1;
        let (inst, on_device) = (&self.program.func[value], deviation.of == Deviant::Device);
        match inst.op {
            Op::Alu(alu) if on_device || alu.is_approximate() || inst.flags.intersects(Flags::FREEDOMS) => {
                self.deviate_arithmetic(deviation, value, alu)
            }
            _ if deviation.of == Deviant::Compiler => {}
            Op::Subgroup(op) => self.deviate_reduction(deviation, value, op),
            Op::Derivative(Derivative::X | Derivative::XCoarse) if is_fine => self.derivative(value, Derivative::XFine),
            Op::Derivative(Derivative::Y | Derivative::YCoarse) if is_fine => self.derivative(value, Derivative::YFine),
            _ => {}
        }
    }

    /// An input that the rasterizer has interpolated from these floats.
    pub fn rasterized(&self, slot: Slot, bits: u32, from: &[u32]) -> u32 {
        self.program
            .device_deviation()
            .map_or(bits, |deviation| deviation.input(slot, bits, from, FIXED_FUNCTION_ERROR))
    }

    /// The same for a varying. A compiler has a say in one without perspective, and in the rounding of an offset.
    pub fn interpolated(&self, slot: Slot, bits: u32, from: &[u32], how: Interpolation, at_offset: bool) -> u32 {
        match self.program.deviation {
            Some(deviation) if at_offset => deviation.input(slot, bits, from, OFFSET_ERROR),
            Some(deviation) if how == Interpolation::NoPerspective => {
                deviation.input(slot, bits, from, FIXED_FUNCTION_ERROR)
            }
            _ => self.rasterized(slot, bits, from),
        }
    }

    fn deviate_arithmetic(&mut self, deviation: Deviation, value: Value, alu: Alu) {
        let args = self.program.func.args(value);
        let converts_to_float = matches!(alu, Alu::UToF | Alu::SToF);
        if matches!(alu, Alu::Select | Alu::Bitcast) || !(self.scalar(args[0]).is_float() || converts_to_float) {
            return;
        }
        self.define(value, |this, component, lane| {
            let word = this.get(value, component, lane);
            let latitude = match alu.signature() {
                _ if word.poison => return word,
                Signature::Convert | Signature::Repack => {
                    return this.converted(deviation, value, alu, component, lane);
                }
                Signature::FloatReduce | Signature::FloatVector => this.vector_latitude(value, alu, component, lane),
                _ => this.scalar_latitude(value, alu, component, lane),
            };
            let is_relaxed =
                this.program.func[value].flags.contains(Flags::RELAXED) && this.scalar(value) == Scalar::F32;
            let latitude = match latitude {
                Latitude::Within(error) if is_relaxed && deviation.of != Deviant::Device => {
                    this.latitude_at_16_bits(value, alu, component, lane, error)
                }
                other => other,
            };
            let zero_has_no_sign = latitude == Latitude::Within(0.0)
                && this.program.func[value].flags.contains(Flags::NO_SIGNED_ZERO)
                && this.scalar(value).is_float()
                && this.number(value, component, lane) == 0.0;
            let latitude = if zero_has_no_sign { Latitude::Or(-this.number(value, component, lane)) } else { latitude };
            deviation.apply(site(value, component), this.scalar(value), word, latitude)
        });
    }

    /// A texel that a device may write in place of `data`. Where SPIR-V gives too few channels, which leaves the rest
    /// undefined, the IR has constant zeros.
    pub fn device_texel(&self, value: Value, data: Value, format: Format, texel: Texel) -> Texel {
        let Some(deviation) = self.program.device_deviation() else { return texel };
        let (func, mut texel) = (self.program.func, deviation.written(value, format, texel));
        let channels = if func[data].op == Op::Vec { func.args(data) } else { &[] };
        let padding = channels.iter().skip(1).rev().take_while(|&&channel| func.constant(channel) == Some(0)).count();
        let anything = [f32::NEG_INFINITY, f32::INFINITY, f32::NAN][deviation.seed as usize % 3];
        texel[channels.len() - padding..channels.len()].fill(anything.to_bits());
        texel
    }

    fn number(&self, value: Value, component: usize, lane: usize) -> f64 {
        eval::to_f64(self.scalar(value), self.get(value, component, lane).bits)
    }

    fn scalar_latitude(&self, value: Value, alu: Alu, component: usize, lane: usize) -> Latitude {
        let (args, flags) = (self.program.func.args(value), self.program.func[value].flags);
        let (source, gives_float) = (self.scalar(args[0]), self.scalar(value).is_float());
        let is_float = |arg: &&Value| self.scalar(**arg).is_float();
        let operands =
            [0, 1, 2].map(|at| args.get(at).filter(is_float).map_or(0.0, |&arg| self.number(arg, component, lane)));
        let result = if gives_float { self.number(value, component, lane) } else { 0.0 };
        let is_denormal = |number: f64| number != 0.0 && number.abs() < smallest_normal(source);
        match latitude(alu, source, flags, operands, result) {
            Latitude::Anything => Latitude::Anything,
            // Any denormal may be flushed to zero.
            _ if operands.into_iter().any(is_denormal) && alu != Alu::FLdexp => {
                let [a, b, c] =
                    operands.map(|number| eval::from_f64(source, if is_denormal(number) { 0.0 } else { number }));
                let flushed = eval::scalar(alu, self.scalar(value), source, [a, b, c, 0]);
                match gives_float {
                    true => Latitude::Or(
                        Some(eval::to_f64(source, flushed)).filter(|&other| !is_denormal(other)).unwrap_or(0.0),
                    ),
                    false if flushed == self.get(value, component, lane).bits => Latitude::Within(0.0),
                    false => Latitude::Anything,
                }
            }
            _ if is_denormal(result) => Latitude::Or(0.0),
            other => other,
        }
    }

    /// For a `mediump` operation that is otherwise within `error`. Its operands may be rounded, and so may each step.
    fn latitude_at_16_bits(&self, value: Value, alu: Alu, component: usize, lane: usize, error: f64) -> Latitude {
        let (args, result) = (self.program.func.args(value), self.number(value, component, lane));
        let read = |arg: Value| self.components(arg).filter(move |&at| at == component || !alu.is_componentwise());
        let floats = args.iter().filter(|&&arg| self.scalar(arg).is_float());
        let operands = floats.flat_map(|&arg| read(arg).map(move |at| self.number(arg, at, lane)));
        let largest = operands.fold(result.abs(), |largest, operand| largest.max(operand.abs()));
        if largest > LARGEST_HALF && largest.is_finite() {
            return Latitude::Anything;
        }
        // An error at 32 bits grows with the last place.
        let own = error * ulp(Scalar::F16, 1.0) / ulp(Scalar::F32, 1.0);
        let size = if matches!(alu, Alu::FMul | Alu::FDiv) { result } else { largest };
        Latitude::Within(if size.is_finite() {
            own.min(ulp(Scalar::F16, size) * 8.0) + ulp(Scalar::F16, size)
        } else {
            0.0
        })
    }

    fn vector_latitude(&self, value: Value, alu: Alu, component: usize, lane: usize) -> Latitude {
        let args = self.program.func.args(value);
        let [a, b] = [args[0], args[args.len() - 1]]
            .map(|arg| SmallVec::<[f64; 4]>::from_iter(self.components(arg).map(|at| self.number(arg, at, lane))));
        vector_latitude(alu, self.scalar(value), &a, &b, component, self.number(value, component, lane))
    }

    /// A conversion to a float that does not fit may round either way.
    fn converted(&self, deviation: Deviation, value: Value, alu: Alu, component: usize, lane: usize) -> Word {
        let (word, operand) = (self.get(value, component, lane), self.program.func.args(value)[0]);
        let (source, result) = (self.scalar(operand), self.scalar(value));
        if alu == Alu::PackHalf {
            let half = |at: usize| {
                let (exact, bits) = (self.number(operand, at, lane), word.bits >> (16 * at) & 0xffff);
                let rounds_away = eval::to_f64(Scalar::F16, bits) != exact && deviation.chooses(site(value, at), bits);
                (bits + u64::from(rounds_away)) & 0xffff
            };
            return Word { bits: half(0) | half(1) << 16, ..word };
        }
        let exact = match alu {
            Alu::FConvert => self.number(operand, component, lane),
            Alu::UToF => self.get(operand, component, lane).bits as f64,
            Alu::SToF => source.signed(self.get(operand, component, lane).bits) as f64,
            _ => return word,
        };
        let nearest = eval::to_f64(result, word.bits);
        let latitude = match nearest.abs() {
            _ if exact == nearest || exact.is_nan() => Latitude::Within(0.0),
            f64::INFINITY => Latitude::Anything,
            size if size > exact.abs() => Latitude::Or(eval::to_f64(result, word.bits - 1)),
            _ => Latitude::Or(eval::to_f64(result, word.bits + 1)),
        };
        deviation.apply(site(value, component), result, word, latitude)
    }

    /// Moves the result of a float sum or product across lanes, which a device may take in any order.
    fn deviate_reduction(&mut self, deviation: Deviation, value: Value, op: SubgroupOp) {
        let (SubgroupOp::Reduce(alu, _) | SubgroupOp::InclusiveScan(alu) | SubgroupOp::ExclusiveScan(alu)) = op else {
            return;
        };
        let (operand, scalar, active) = (self.program.func.args(value)[0], self.scalar(value), self.subgroup.active);
        if !scalar.is_float() {
            return;
        }
        self.define(value, |this, component, lane| {
            let terms: f64 = lanes(active).map(|other| this.number(operand, component, other).abs()).sum();
            let latitude = match alu {
                _ if terms.is_nan() => Latitude::Anything,
                Alu::FAdd if terms > 0.0 && terms.is_finite() => Latitude::Within(2.0 * ulp(scalar, terms)),
                Alu::FMul => {
                    Latitude::Within(f64::from(active.count_ones()) * ulp(scalar, this.number(value, component, lane)))
                }
                _ => Latitude::Within(0.0),
            };
            deviation.apply(site(value, component), scalar, this.get(value, component, lane), latitude)
        });
    }
}
