//! The operands of a lookup, in the forms that both texture units take.

use prismc_ir::{Alu, Dim, ImageArg, ImageKind, Op as IrOp, Value};
use prismc_machine::Operand;

use super::Access;
use crate::abi::register;
use crate::backend::given::{as_int, int};
use crate::isa::bifrost::TextureKind;
use crate::isa::{Channel, Choice, Clamp, Lod, Name, Number, Op, Round, Shape, Test, Ty};
use crate::select::alu::FACE_SHIFT;
use crate::select::source::Source;
use crate::select::values::{Part, Words};
use crate::select::{Result, Selector, unsupported};

/// A level of detail has 8 bits after the point.
const LEVEL_ONE: f32 = 256.0;
/// Far past the last level of any image, and within 16 bits.
const MOST_LEVELS: f32 = 64.0;

/// The channels in which a gather has Vulkan's four texels.
const GATHER_ORDER: [usize; 4] = [2, 3, 1, 0];

pub(super) struct Lookup<'a> {
    pub access: Access<'a>,
    pub kind: TextureKind,
    pub shape: Shape,
    pub texture: Operand,
    /// `None` for a fetch.
    pub sampler: Option<Operand>,
    /// Without the layer. A cube has s and t, and its face apart.
    pub coordinates: Words,
    pub face: Option<Operand>,
    /// A float if there is a sampler.
    pub layer: Option<Operand>,
    pub reference: Option<Operand>,
    /// One byte for each axis.
    pub offsets: Operand,
    /// A fixed-point level or bias, or the level of a fetch.
    pub level: Operand,
    pub sample: Operand,
    /// Along x and along y.
    pub gradients: Option<[Words; 2]>,
}

impl Lookup<'_> {
    /// The texel, from the words that hold the channels of a mask without gaps.
    pub fn texel(&self, words: &[Operand], channels: u8) -> [Part; 4] {
        let place = |channel: u8| (channels & ((1 << channel) - 1)).count_ones().min(channels.count_ones() - 1) as u8;
        [0, 1, 2, 3].map(|channel| Part::of_element(words, place(channel), self.access.is_narrow))
    }
}

/// `has_level` is false for a level that is known to be the first.
fn kind_of(access: Access, has_level: bool) -> Result<TextureKind> {
    let has = |arg: ImageArg| access.op.args.has(arg);
    Ok(match access.op.kind {
        _ if has(ImageArg::MinLod) => return unsupported("a lookup with a minimum level of detail"),
        ImageKind::Gather(_) if has_level || has(ImageArg::Bias) => {
            return unsupported("a gather from another level than the first");
        }
        ImageKind::Gather(channel) => TextureKind::Gather(Channel::VALUES[usize::from(channel)]),
        ImageKind::QueryLod => TextureKind::Gradient,
        ImageKind::Sample if has(ImageArg::Ddx) => TextureKind::Sample(Lod::Descriptor),
        ImageKind::Sample if has(ImageArg::Bias) => TextureKind::Sample(Lod::Bias),
        ImageKind::Sample if has_level => TextureKind::Sample(Lod::Explicit),
        ImageKind::Sample if has(ImageArg::Lod) => TextureKind::Sample(Lod::Zero),
        ImageKind::Sample => TextureKind::Sample(Lod::Computed),
        _ => TextureKind::Fetch,
    })
}

impl Selector<'_> {
    pub(super) fn look_up(&mut self, access: Access) -> Result<[Part; 4]> {
        use ImageArg::*;
        let level = access.get(Lod).filter(|&lod| self.func.constant(lod) != Some(0));
        let kind = kind_of(access, level.is_some())?;
        let is_fetch = kind == TextureKind::Fetch;
        let mut lookup = Lookup {
            access,
            kind,
            shape: match access.ty.dim {
                Dim::D1 => Shape::D1,
                Dim::D3 => Shape::D3,
                Dim::Cube if !is_fetch => Shape::Cube,
                _ => Shape::D2,
            },
            texture: self.image_handle(access),
            sampler: (!is_fetch).then(|| {
                let index = self.word_or_zero(access, SamplerIndex);
                self.handle(access.op.sampler, true, index)
            }),
            coordinates: access.get(Coord).map(|coord| self.words(coord)).unwrap_or_default(),
            face: None,
            layer: None,
            reference: access.get(Reference).map(|reference| self.word(reference)),
            offsets: int(0),
            level: match level.or(access.get(Bias)) {
                Some(level) if is_fetch => self.word(level),
                level => level.map_or(int(0), |level| self.fixed_level(level)),
            },
            sample: self.word_or_zero(access, Sample),
            gradients: access.get(Ddx).zip(access.get(Ddy)).map(|(dx, dy)| [self.words(dx), self.words(dy)]),
        };
        self.place_lookup(&mut lookup);
        let texel = if self.on_valhall() { self.look_up_on_valhall(lookup) } else { self.look_up_on_bifrost(lookup) };
        Ok(if matches!(kind, TextureKind::Gather(_)) { GATHER_ORDER.map(|at| texel[at]) } else { texel })
    }

    fn place_lookup(&mut self, lookup: &mut Lookup) {
        let access = lookup.access;
        if let Some(coordinates) = access.get(ImageArg::FaceCoord) {
            return self.place_on_cube(lookup, coordinates);
        }
        let axes = [1, 2, 3][lookup.shape as usize];
        lookup.layer = lookup.coordinates.get(axes).copied().filter(|_| lookup.kind != TextureKind::Gradient);
        lookup.coordinates.truncate(axes);
        let mut offsets = access.get(ImageArg::Offset).map(|offsets| self.words(offsets)).unwrap_or_default();
        if access.ty.dim == Dim::Subpass {
            let pixel = self.preloaded(register::PIXEL);
            offsets =
                [0, 2].into_iter().map(|byte| self.extend(Part::new(pixel, 16, byte), Number::Unsigned)).collect();
        }
        let is_known = access.ty.dim != Dim::Subpass && offsets.iter().all(|&offset| as_int(offset).is_some());
        if lookup.kind == TextureKind::Fetch && !is_known {
            lookup.coordinates.iter_mut().zip(offsets).for_each(|(axis, offset)| *axis = self.add(*axis, offset));
        } else if !offsets.is_empty() {
            offsets.resize(4, int(0));
            lookup.offsets = self.pack(&[0, 1, 2, 3].map(|axis| Part::new(offsets[axis], 8, 0)));
        }
    }

    fn place_on_cube(&mut self, lookup: &mut Lookup, coordinates: Value) {
        let words = self.words(coordinates);
        let lower = Op::new(Name::FAdd, Ty::F32).with(Clamp::Saturate);
        lookup.coordinates =
            words[..2].iter().map(|&word| self.alu(lower, &[word.into(), Source::float(1.0).negated()])).collect();
        let slice = (self.func[coordinates].op == IrOp::Vec).then(|| self.func.args(coordinates)[2]);
        let has_layer = lookup.access.ty.arrayed && lookup.kind != TextureKind::Gradient;
        if let Some(direction) = slice.and_then(|slice| self.func.alu_args(slice, Alu::CubeFace)) {
            (lookup.face, lookup.layer) = (Some(self.cube_face(direction)[1]), has_layer.then_some(int(0)));
            return;
        }
        let slice = self.alu(Op::convert(Ty::F32, Ty::U32).with(Round::Zero), &[words[2].into()]);
        lookup.face = Some(self.shift(Name::ShlOr, slice, int(FACE_SHIFT), int(0)));
        lookup.layer = has_layer.then(|| {
            let layer = self.shift(Name::ShrOr, slice, int(32 - FACE_SHIFT), int(0));
            self.alu(Op::convert(Ty::U32, Ty::F32), &[layer.into()])
        });
    }

    /// The face takes the place of the top bits of s, which are the same for all of [0, 1].
    pub(super) fn pack_face(&mut self, lookup: &mut Lookup) {
        if let Some(face) = lookup.face {
            let sources = [lookup.coordinates[0], face, int((1 << FACE_SHIFT) - 1)];
            lookup.coordinates[0] = self.compute(Op::new(Name::Mux, Ty::I32).with(Test::Bitwise), 1, &sources);
        }
    }

    /// In the low half, with zero above.
    fn fixed_level(&mut self, level: Value) -> Operand {
        if let Some(bits) = self.func.constant(level) {
            let level = prismc_ir::eval::to_f64(self.func.ty(level).scalar, bits) as f32;
            return int((level.clamp(-MOST_LEVELS, MOST_LEVELS) * LEVEL_ONE).round_ties_even() as i32 as u32 & 0xffff);
        }
        let (fma, level) = (Op::new(Name::Fma, Ty::F32), self.widened_source(level));
        let share = self.alu(fma.with(Clamp::Unit), &[level, Source::float(MOST_LEVELS.recip()), Source::MINUS_ZERO]);
        // The low bits of a sum with this are the other term, rounded to an integer.
        let rounder = Source::float(1.5 * (1 << 23) as f32);
        let sum = self.alu(fma, &[share.into(), Source::float(MOST_LEVELS * LEVEL_ONE), rounder]);
        self.extend(Part::new(sum, 16, 0), Number::Unsigned)
    }

    /// The float for the level in a gradient descriptor.
    pub(super) fn level_of(&mut self, descriptor: Operand) -> Operand {
        let fixed = self.alu(Op::convert(Ty::one(Number::Signed, 16), Ty::F32), &[Part::new(descriptor, 16, 0).into()]);
        self.alu(Op::new(Name::Fma, Ty::F32), &[fixed.into(), Source::float(LEVEL_ONE.recip()), Source::MINUS_ZERO])
    }

    /// A word of bytes with one more, in a place that is zero so far.
    pub(super) fn insert_byte(&mut self, word: Operand, byte: Operand, place: u32) -> Operand {
        match (as_int(word), as_int(byte)) {
            (_, Some(0)) => word,
            (Some(word), Some(byte)) => int(word | byte << (8 * place)),
            _ => self.shift(Name::ShlOr, byte, int(8 * place), word),
        }
    }
}

pub(super) fn level_mode(kind: TextureKind) -> Option<Lod> {
    if let TextureKind::Sample(mode) = kind { Some(mode) } else { None }
}
