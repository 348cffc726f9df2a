//! Images: what goes to the sampler, and the typed messages for storage images.

mod combine;
mod lookup;
mod sampler;
mod typed;

use prismc_ir::{Dim, ImageArg, ImageKind, ImageOp, Scalar, Value, Var};
use prismc_machine::select::{IDENTITY_FRAGMENT_MASK, ImageAccess as Access};

use super::alu::{exact_type, float_type};

use super::source::{Source, int};
use super::values::Words;
use super::{Result, Selector, unsupported};
use crate::isa::{Op, SampleOp, Type};
use sampler::Request;

impl Selector<'_> {
    /// The components of an operand at 32 bits, or none if it is not there.
    fn widened(&mut self, access: Access, name: ImageArg) -> Words {
        let Some(arg) = access.get(name) else { return Words::new() };
        let (ty, is_signed) = (self.func.ty(arg), name != ImageArg::Data || access.ty.signed);
        let words = self.words_of(arg);
        let widen = |word: Source| match ty.scalar {
            Scalar::F16 => self.alu(Op::Mov, Type::F, &[word.typed(Type::Hf)]).typed(Type::Ud),
            Scalar::I8 | Scalar::I16 => self.extend(word, exact_type(ty, is_signed)),
            _ => word,
        };
        words.into_iter().map(widen).collect()
    }

    /// One bit for each component of the result that is read.
    fn wanted(&self, value: Value) -> u16 {
        self.usage.values[value].components & ((1 << self.func.ty(value).components) - 1)
    }

    fn define_texel(&mut self, value: Value, mut words: Words) {
        let ty = self.func.ty(value);
        for word in words.iter_mut().filter(|word| ty.scalar == Scalar::F16 && !word.is_undefined()) {
            *word = self.alu(Op::Mov, float_type(ty), &[word.typed(Type::F)]);
        }
        self.define(value, &words);
    }

    pub(super) fn image(&mut self, value: Value, op: ImageOp) -> Result<()> {
        let access @ Access { ty, .. } = Access::new(self.shader, value, op)?;
        if ty.scalar.bits() == 64 {
            return unsupported("an image of 64-bit texels");
        }
        let words = match op.kind {
            ImageKind::Sample | ImageKind::Gather(_) | ImageKind::QueryLod => self.look_up(access)?,
            ImageKind::FragmentMask => Words::from_slice(&[int(IDENTITY_FRAGMENT_MASK)]),
            ImageKind::Size | ImageKind::Levels | ImageKind::Samples => self.measure(access),
            _ if !ty.storage || ty.dim == Dim::Subpass => self.fetch(access),
            _ => self.typed_access(access)?,
        };
        self.define_texel(value, words);
        Ok(())
    }

    fn request(&mut self, access: Access, op: SampleOp, parameters: Words) -> Request {
        let bound = self.bind(access.op.image, access.get(ImageArg::ImageIndex));
        Request::new(op, bound, parameters, self.wanted(access.value))
    }

    fn measure(&mut self, access: Access) -> Words {
        let level = self.widened(access, ImageArg::Lod).first().copied().unwrap_or(int(0));
        let request = self.request(access, SampleOp::Size, Words::from_slice(&[level]));
        match access.op.kind {
            ImageKind::Levels => self.sample(Request { wanted: 8, ..request })[3..].into(),
            ImageKind::Samples => {
                self.sample(Request { op: SampleOp::SampleCount, parameters: Words::new(), ..request })
            }
            _ => self.sample(request),
        }
    }

    pub(super) fn buffer_size(&mut self, value: Value, var: Var) {
        let bound = self.bind(var, self.func.args(value).first().copied());
        let size = self.sample(Request::new(SampleOp::Size, bound, Words::from_slice(&[int(0)]), 1));
        self.define(value, &size);
    }

    /// The integer coordinates of a texel, with its offset.
    fn texel(&mut self, access: Access) -> Words {
        let (mut coordinates, mut offsets) =
            (self.widened(access, ImageArg::Coord), self.widened(access, ImageArg::Offset));
        if access.ty.dim == Dim::Subpass {
            offsets = (0..2).map(|axis| self.pixel_coordinate(axis)).collect();
        }
        for (coordinate, offset) in
            coordinates.iter_mut().zip(offsets).filter(|(_, offset)| offset.constant() != Some(0))
        {
            let (op, count) = if coordinate.constant() == Some(0) { (Op::Mov, 1) } else { (Op::Add, 2) };
            *coordinate = self.alu(op, Type::Ud, &[offset, *coordinate][..count]);
        }
        coordinates
    }

    fn fetch(&mut self, access: Access) -> Words {
        let mut parameters = self.texel(access);
        if let Some(&sample) = self.widened(access, ImageArg::Sample).first() {
            let request =
                Request { has_half_parameters: true, ..self.request(access, SampleOp::LoadControl, parameters) };
            let control = self.sample(Request { wanted: 3, ..request.clone() });
            let mut parameters =
                Words::from_slice(&[sample, control[0], control[0].offset(2), control[1], control[1].offset(2)]);
            parameters.extend_from_slice(&request.parameters);
            return self.sample(Request { op: SampleOp::LoadMultisample, parameters, ..request });
        }
        let level = self.widened(access, ImageArg::Lod).first().copied().filter(|level| level.constant() != Some(0));
        if let Some(level) = level {
            parameters.resize(parameters.len().max(2), int(0));
            parameters.insert(2, level);
        }
        let request =
            self.request(access, if level.is_some() { SampleOp::Load } else { SampleOp::LoadLodZero }, parameters);
        self.sample(request)
    }
}

/// Puts the channels that came back in their places.
fn spread(channels: impl IntoIterator<Item = Source>, mask: u16) -> Words {
    let mut channels = channels.into_iter();
    (0..4)
        .map(|place| (mask >> place & 1 != 0).then(|| channels.next()).flatten().unwrap_or(Source::UNDEFINED))
        .collect()
}
