//! Images and samplers.

use prismc_ir::{AtomicOp, Flags, ImageArg, ImageKind, ImageOp, MemTypeKind, Value, Var};
use spirv::{Capability, ImageOperands, Op, StorageClass};

use super::Writer;
use super::declarations::Words;

/// A variable, and the index if it is an array.
type Descriptor = (Var, Option<Value>);

impl Writer<'_, '_> {
    pub(super) fn image(&mut self, value: Value, op: ImageOp) -> u32 {
        let (args, flags) = (self.func.args(value), self.func[value].flags);
        let arg = |arg| op.args.get(args, arg);
        let (Some(image), None) = (self.shader.image_type(op.image), arg(ImageArg::FaceCoord)) else {
            return self.unsupported(value, "lowered code");
        };
        if let ImageKind::Atomic(atomic) = op.kind {
            return self.image_atomic(value, op, atomic, image.signed);
        }
        let sampler = op.kind.uses_sampler().then_some((op.sampler, arg(ImageArg::SamplerIndex)));
        let mut operands = Words::from_slice(&[self.handle((op.image, arg(ImageArg::ImageIndex)), sampler, flags)]);
        operands.extend(arg(ImageArg::Coord).map(|coordinates| self.id(coordinates)));
        operands.extend(arg(ImageArg::Reference).map(|reference| self.id(reference)));
        operands.extend(arg(ImageArg::Data).map(|texel| self.id_as(texel, image.signed)));
        let compares = op.args.has(ImageArg::Reference);
        let opcode = match op.kind {
            ImageKind::Sample if op.has_implicit_lod() && compares => Op::ImageSampleDrefImplicitLod,
            ImageKind::Sample if op.has_implicit_lod() => Op::ImageSampleImplicitLod,
            ImageKind::Sample if compares => Op::ImageSampleDrefExplicitLod,
            ImageKind::Sample => Op::ImageSampleExplicitLod,
            ImageKind::Gather(_) if compares => Op::ImageDrefGather,
            ImageKind::Gather(component) => {
                operands.push(self.out.any_integer(prismc_ir::Scalar::I32, component.into()));
                Op::ImageGather
            }
            ImageKind::Fetch => Op::ImageFetch,
            ImageKind::Read => Op::ImageRead,
            ImageKind::Write => Op::ImageWrite,
            ImageKind::Size if op.args.has(ImageArg::Lod) => Op::ImageQuerySizeLod,
            ImageKind::Size => Op::ImageQuerySize,
            ImageKind::Levels => Op::ImageQueryLevels,
            ImageKind::Samples => Op::ImageQuerySamples,
            ImageKind::QueryLod => Op::ImageQueryLod,
            ImageKind::FragmentMask => Op::FragmentMaskFetchAMD,
            ImageKind::FragmentFetch => Op::FragmentFetchAMD,
            ImageKind::Atomic(_) => unreachable!("it was written above"),
        };
        match op.kind {
            ImageKind::Size => operands.extend(arg(ImageArg::Lod).map(|level| self.id(level))),
            ImageKind::FragmentFetch => operands.extend(arg(ImageArg::Sample).map(|fragment| self.id(fragment))),
            _ => self.image_operands(value, op, &mut operands),
        }
        let signed = match op.kind {
            ImageKind::Write => return self.effect(opcode, &operands),
            ImageKind::Size | ImageKind::Levels | ImageKind::Samples => self.sign(value),
            ImageKind::FragmentMask => false,
            _ => image.signed,
        };
        let ty = self.signed_type(value, signed);
        let id = self.emit(opcode, ty, &operands);
        if flags.contains(Flags::RELAXED) {
            self.out.relax(id);
        }
        id
    }

    /// Makes an image or a sampler. SPIR-V lets only the same block use one.
    fn in_this_block(&mut self, op: Op, ty: u32, operands: &[u32], flags: Flags) -> u32 {
        let prefix = [op as u32, self.label.unwrap_or(0), (flags & Flags::NON_UNIFORM).bits().into()];
        self.shared_under(&prefix, op, ty, operands, flags)
    }

    /// Loads one descriptor. Returns it with its type.
    pub(super) fn descriptor(&mut self, (var, index): Descriptor, flags: Flags) -> (u32, u32) {
        let content = self.variable(var).content;
        let ty = self.out.import(content);
        let pointer = self.access_chain(var, index.as_slice(), ty, flags);
        (self.in_this_block(Op::Load, ty, &[pointer], if index.is_some() { flags } else { Flags::empty() }), ty)
    }

    /// An image, together with its sampler if there is one.
    pub(super) fn handle(&mut self, descriptor: Descriptor, sampler: Option<Descriptor>, flags: Flags) -> u32 {
        let ((mut image, mut ty), var) = (self.descriptor(descriptor, flags), descriptor.0);
        if matches!(self.shader.types[self.shader.content_type(var)], MemTypeKind::SampledImage(_)) {
            if sampler.is_some_and(|sampler| sampler.0 == var) {
                return image;
            }
            let content = self.variable(var).content;
            ty = match self.out.definition(content).and_then(|combined| combined.word(1)) {
                Ok(original) => self.out.import(original),
                Err(error) => self.out.fail(error),
            };
            image = self.in_this_block(Op::Image, ty, &[image], flags);
        }
        let Some(sampler) = sampler else { return image };
        let (sampler, ty) = (self.descriptor(sampler, flags).0, self.out.intern(Op::TypeSampledImage, &[ty]));
        self.in_this_block(Op::SampledImage, ty, &[image, sampler], flags)
    }

    fn image_operands(&mut self, value: Value, op: ImageOp, operands: &mut Words) {
        let (args, flags) = (self.func.args(value), self.func[value].flags);
        let is_constant = op.args.get(args, ImageArg::Offset).is_none_or(|offset| self.is_constant(offset));
        if !is_constant {
            self.require(value, Capability::ImageGatherExtended);
        }
        let in_order = [
            (ImageArg::Bias, ImageOperands::BIAS),
            (ImageArg::Lod, ImageOperands::LOD),
            (ImageArg::Ddx, ImageOperands::GRAD),
            (ImageArg::Ddy, ImageOperands::GRAD),
            (ImageArg::Offset, if is_constant { ImageOperands::CONST_OFFSET } else { ImageOperands::OFFSET }),
            (ImageArg::Sample, ImageOperands::SAMPLE),
            (ImageArg::MinLod, ImageOperands::MIN_LOD),
        ];
        let (start, mut mask) = (operands.len(), ImageOperands::empty());
        for (arg, bit) in in_order {
            if let Some(operand) = op.args.get(args, arg) {
                mask |= bit;
                operands.push(if bit == ImageOperands::CONST_OFFSET {
                    self.id_as(operand, true)
                } else {
                    self.id(operand)
                });
            }
        }
        if self.states_coherence(flags) && matches!(op.kind, ImageKind::Read | ImageKind::Write) {
            let is_read = op.kind == ImageKind::Read;
            mask |= if is_read { ImageOperands::MAKE_TEXEL_VISIBLE } else { ImageOperands::MAKE_TEXEL_AVAILABLE };
            mask |= ImageOperands::NON_PRIVATE_TEXEL;
            operands.push(self.scope(self.widest_scope()));
        }
        if flags.contains(Flags::VOLATILE) && self.has_memory_model() {
            mask |= ImageOperands::VOLATILE_TEXEL;
        }
        if !mask.is_empty() {
            operands.insert(start, mask.bits());
        }
    }

    fn image_atomic(&mut self, value: Value, op: ImageOp, atomic: AtomicOp, signed: bool) -> u32 {
        let (args, flags) = (self.func.args(value), self.func[value].flags);
        let data = &args[args.len() - atomic.data_operands()..];
        let content = self.variable(op.image).content;
        let (image, index) = (self.out.import(content), op.args.get(args, ImageArg::ImageIndex));
        let mut operands = [self.access_chain(op.image, index.as_slice(), image, flags), 0, 0];
        for (operand, arg) in operands[1..].iter_mut().zip([ImageArg::Coord, ImageArg::Sample]) {
            *operand = match op.args.get(args, arg) {
                Some(arg) => self.id(arg),
                None => self.out.uint(0),
            };
        }
        let texel = self.out.ty(self.func.ty(data.first().copied().unwrap_or(value)), signed);
        let ty = self.out.pointer_type(StorageClass::Image, texel);
        let pointer = self.emit(Op::ImageTexelPointer, ty, &operands);
        self.mark_non_uniform(pointer, flags);
        self.atomic_through(value, pointer, signed, atomic, self.widest_scope())
    }
}
