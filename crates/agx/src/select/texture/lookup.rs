//! Lookups with a sampler. The shader itself adds the sampler's bias and clamps the layer.

use prismc_ir::{Dim as IrDim, ImageArg, ImageKind};
use prismc_machine::Operand;
use prismc_machine::select::ImageAccess;

use super::dim;
use crate::abi::descriptor::{self, texture};
use crate::backend::description::{NOTHING, Operation, state};
use crate::backend::given::{half, word};
use crate::isa::{Conversion, Field, Format, Gather, IntCondition, Lod, Op, Opcode, Rounding};
use crate::select::alu::Test;
use crate::select::facts::{Entry, Fact};
use crate::select::values::{Key, Part, Source, Words, int};
use crate::select::{Result, Selector, unsupported};

impl Selector<'_> {
    pub(super) fn look_up(&mut self, access: ImageAccess, entry: Entry) -> Result<Words> {
        let kind = access.op.kind;
        let index =
            if access.op.args.has(ImageArg::SamplerIndex) { ImageArg::SamplerIndex } else { ImageArg::ImageIndex };
        let index = access.get(index).filter(|_| self.shader.descriptor_array(access.op.sampler).is_some());
        let sampler = self.descriptor(access.op.sampler, index);
        let [heap, texture] = self.texture(entry)?;
        let state = self.wish(Fact::Sampler(sampler));
        let state =
            state.unwrap_or_else(|| self.fact(Fact::Narrow(sampler.at(descriptor::SAMPLER_INDEX), Format::I16)));

        let mut coordinates = self.words(access, ImageArg::Coord)?;
        let layer = (access.ty.arrayed && kind != ImageKind::QueryLod).then(|| coordinates.pop()).flatten();
        if access.ty.dim == IrDim::D1 {
            coordinates.push(word(0.5f32.to_bits()));
        }
        coordinates.extend(layer.map(|layer| self.clamped_layer(layer, entry)));
        let coordinates = self.tuple(&coordinates);
        let (lod, level) = self.level_of_detail(access, sampler)?;
        let mut extras = self.words(access, ImageArg::Reference)?;
        let offsets = self.packed_offsets(access)?;
        extras.extend(offsets);

        let mut op = Op::from(Opcode::Sample).with(dim(access)).with(lod).set(Field::Offset, offsets.is_some());
        op = op
            .set(Field::Shadow, access.op.args.has(ImageArg::Reference))
            .set(Field::QueryLod, kind == ImageKind::QueryLod);
        let mask = match kind {
            ImageKind::Gather(channel) => {
                op = op.with([Gather::Red, Gather::Green, Gather::Blue, Gather::Alpha][usize::from(channel)]);
                0xf
            }
            _ => self.uses[access.value].channels(self.func.ty(access.value)),
        };
        let extras = if extras.is_empty() { NOTHING } else { self.tuple(&extras) };
        let sources = [heap, texture, state.into(), coordinates.into(), level, extras.into()];
        let reads = if access.op.has_implicit_lod() { state::PIXEL } else { 0 };
        let texel =
            self.compute(Operation::reading(op.set(Field::Mask, mask), reads), 2 * mask.count_ones() as u8, &sources);
        Ok(self.spread(texel, mask))
    }

    fn clamped_layer(&mut self, layer: Operand, entry: Entry) -> Operand {
        self.one_once(Key::Layer(layer.value(), entry), |this| this.clamp_layer(layer, entry))
    }

    fn clamp_layer(&mut self, layer: Operand, entry: Entry) -> Operand {
        let nearest = match Source::from(layer).literal() {
            Some(bits) => word(f32::from_bits(bits).round_ties_even() as u32),
            None => self.compute(
                Op::from(Opcode::Convert).with(Conversion::ToU32).with(Rounding::ToEven),
                2,
                &[layer.into()],
            ),
        };
        if nearest == word(0) {
            return nearest;
        }
        let last = self.field(entry, texture::DEPTH);
        self.pick(Test::new(IntCondition::ULt, nearest, last), nearest, last)
    }

    fn level_of_detail(&mut self, access: ImageAccess, sampler: Entry) -> Result<(Lod, Source)> {
        let [level, bias, least] = [ImageArg::Lod, ImageArg::Bias, ImageArg::MinLod].map(|arg| access.get(arg));
        if matches!(access.op.kind, ImageKind::Gather(_)) {
            return match level.is_none_or(|level| self.func.constant(level) == Some(0)) {
                true => Ok((Lod::Gradients, NOTHING.into())),
                false => unsupported("a gather from another level than the first"),
            };
        }
        let own = Source::from(self.fact(Fact::Narrow(sampler.at(descriptor::LOD_BIAS), Format::I16)));
        let least = least.map(|least| self.part(least, 0));
        if access.op.args.has(ImageArg::Ddx) {
            let factor = self.compute(Opcode::Exp2, 2, &[own]).into();
            let [along_x, along_y] = [self.words(access, ImageArg::Ddx)?, self.words(access, ImageArg::Ddy)?];
            let mut words = Vec::new();
            for change in along_x.into_iter().zip(along_y).flat_map(<[Operand; 2]>::from) {
                words.push(self.compute(Opcode::FMul, 2, &[change.into(), factor]));
            }
            words.resize(words.len().max(4), word(0));
            words.extend(least.map(|least| self.pack(&[least, half(0).into()], 2).operand));
            return Ok((
                if least.is_some() { Lod::GradientsAndMinimum } else { Lod::Gradients },
                self.tuple(&words).into(),
            ));
        }
        let sum = match level.or(bias).filter(|&given| self.func.constant(given) != Some(0)) {
            Some(given) => {
                let given = self.float(given);
                self.compute(Opcode::HAdd, 1, &[given, own])
            }
            None => own.operand,
        };
        Ok(match least {
            Some(least) => (Lod::BiasAndMinimum, self.pack(&[Part::from(sum), least], 2).operand.into()),
            None => (if level.is_some() { Lod::Level } else { Lod::Bias }, sum.into()),
        })
    }

    /// Four bits for each axis, unless all are zero.
    fn packed_offsets(&mut self, access: ImageAccess) -> Result<Option<Operand>> {
        let offsets = self.words(access, ImageArg::Offset)?;
        let literals = offsets.iter().map(|&offset| Source::from(offset).literal());
        if literals.clone().flatten().any(|bits| !(-8..8).contains(&(bits as i32))) {
            return unsupported("a texel offset outside -8 to 7");
        }
        let mut packed = word((0..).zip(literals).map(|(axis, bits)| (bits.unwrap_or(0) & 15) << (4 * axis)).sum());
        for (axis, &offset) in (0..).zip(&offsets).filter(|(_, offset)| Source::from(**offset).literal().is_none()) {
            let op = Op::from(Opcode::BitInsert).set(Field::Width, 4);
            packed = self.compute(op, 2, &[packed.into(), offset.into(), int(4 * axis)]);
        }
        Ok((packed != word(0)).then_some(packed))
    }
}
