//! Images and samplers.

use prismc_ir::{
    Alu, AtomicOp, Dim, Flags, ImageArg, ImageArgs, ImageKind, ImageOp, ImageType, Op as Ir, Scalar, Type, Value, Var,
};
use spirv::{ImageOperands, Op};

use super::Reader;
use super::emit::Components;
use super::memory::{Operands, Pointer};
use super::types::Kind;
use super::values::{Entry, Meaning};
use crate::Result;
use crate::binary::Instruction;
use crate::error::{bail, ensure, error, unsupported};
use crate::template::Operand;

/// A variable, and the index if it is an array.
type Descriptor = (Var, Option<Value>);

/// An image, a sampler, or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Handle {
    image: Option<Descriptor>,
    sampler: Option<Descriptor>,
    access: Flags,
}

/// An image operation that is being put together.
struct Access {
    kind: ImageKind,
    handle: Handle,
    image: ImageType,
    args: [Option<Value>; ImageArg::ALL.len()],
    /// The id of the four offsets of a gather that has one for each texel.
    offsets: Option<u32>,
}

impl Access {
    fn set(&mut self, arg: ImageArg, value: Value) {
        self.args[arg as usize] = Some(value);
    }

    fn has(&self, arg: ImageArg) -> bool {
        self.args[arg as usize].is_some()
    }

    /// Whether coordinates are floats that go through a sampler.
    fn is_filtered(&self) -> bool {
        self.kind.uses_sampler()
    }
}

/// Whether this instruction reads, writes or asks about an image.
pub(super) fn is_access(op: Op) -> bool {
    (Op::ImageSampleImplicitLod as u32..=Op::ImageQuerySamples as u32).contains(&(op as u32))
        || matches!(op, Op::FragmentMaskFetchAMD | Op::FragmentFetchAMD)
}

impl Reader<'_> {
    pub(super) fn keep_handle(&mut self, handle: Handle, access: Flags) -> Meaning {
        self.handles.push(Handle { access: handle.access | access, ..handle });
        Meaning::Handle(self.handles.len() as u32 - 1)
    }

    pub(super) fn load_handle(&mut self, var: Var, pointer: Pointer) -> Result<Entry> {
        let descriptor = Some((var, (pointer.path.1 > 0).then(|| self.pool[pointer.path.0 as usize])));
        let (image, sampler) = match self.types[pointer.ty].kind {
            Kind::Image(_) | Kind::Opaque { .. } => (descriptor, None),
            Kind::Sampler => (None, descriptor),
            Kind::SampledImage(_) => (descriptor, descriptor),
            _ => return Ok(Entry { meaning: Meaning::Held(self.keep_pointer(pointer)), ty: pointer.ty }),
        };
        let meaning = self.keep_handle(Handle { image, sampler, access: pointer.access }, Flags::empty());
        Ok(Entry { meaning, ty: pointer.ty })
    }

    /// Appends the handle's indices to `args`.
    pub(super) fn handle_operand(&mut self, handle: Handle, args: &mut Operands) -> Operand {
        args.extend([handle.image, handle.sampler].into_iter().filter_map(|part| Some(self.visible(part?.1?))));
        let [image, sampler] = [handle.image, handle.sampler].map(|part| Some(part?.0));
        Operand::Handle { image, sampler, flags: handle.access }
    }

    fn handle(&self, id: u32) -> Result<Handle> {
        match self.ids.get(id).meaning {
            Meaning::Handle(index) => Ok(self.handles[index as usize]),
            _ => Err(self.misuse(id, "an image or a sampler")),
        }
    }

    /// `OpSampledImage`, `OpImage` and `OpImageTexelPointer`.
    pub(super) fn derive_handle(&mut self, inst: Instruction) -> Result<()> {
        let (ty, id) = (self.ty(inst.word(0)?)?, inst.word(1)?);
        let is_deferred = |&id: &u32| matches!(self.ids.get(id).meaning, Meaning::Deferred(_));
        let meaning = match (inst.op, self.types[ty].kind) {
            (Op::ImageTexelPointer, Kind::Pointer { .. }) if self.types[ty].leaf.is_void() => {
                Meaning::Deferred(inst.at as u32)
            }
            (Op::SampledImage, _) if inst.rest(2)?.iter().any(is_deferred) => Meaning::Deferred(inst.at as u32),
            (Op::Image, Kind::Image(_)) => {
                self.keep_handle(Handle { sampler: None, ..self.handle(inst.word(2)?)? }, self.non_uniform(id))
            }
            (Op::SampledImage, Kind::SampledImage(_)) => {
                let (image, sampler) = (self.handle(inst.word(2)?)?, self.handle(inst.word(3)?)?);
                ensure!(sampler.image.is_none(), "OpSampledImage needs a sampler");
                self.keep_handle(Handle { sampler: sampler.sampler, ..image }, sampler.access | self.non_uniform(id))
            }
            (op, _) => bail!("Op{op:?} does not give its result type"),
        };
        *self.ids.entry(id) = Entry { meaning, ty };
        Ok(())
    }

    fn begin_access(&self, kind: ImageKind, handle: Handle) -> Result<Access> {
        let image = handle.image.and_then(|(var, _)| self.shader.image_type(var));
        let image = image.ok_or_else(|| error!("an image operation has no image"))?;
        ensure!(handle.sampler.is_some() || !kind.uses_sampler(), "sampling needs a sampler");
        let is_storage_access = matches!(kind, ImageKind::Read | ImageKind::Write | ImageKind::Atomic(_));
        ensure!(image.storage || !is_storage_access, "only a storage image can be read or written without a sampler");
        ensure!(!image.storage || kind != ImageKind::Fetch, "a storage image is read, and not fetched from");
        Ok(Access { kind, handle, image, args: Default::default(), offsets: None })
    }

    pub(super) fn image_instruction(&mut self, inst: Instruction) -> Result<()> {
        use Op::*;
        let op = inst.op;
        if self.options.for_spirv {
            self.check_grammar(inst)?;
        }
        let kind = match op {
            ImageWrite => return self.image_write(inst),
            ImageFetch => ImageKind::Fetch,
            ImageGather => ImageKind::Gather(self.literal(inst.word(4)?)? as u8 & 3),
            ImageDrefGather => ImageKind::Gather(0),
            ImageRead => ImageKind::Read,
            ImageQuerySizeLod | ImageQuerySize => ImageKind::Size,
            ImageQueryLod => ImageKind::QueryLod,
            ImageQueryLevels => ImageKind::Levels,
            ImageQuerySamples => ImageKind::Samples,
            FragmentMaskFetchAMD => ImageKind::FragmentMask,
            FragmentFetchAMD => ImageKind::FragmentFetch,
            ImageQueryFormat | ImageQueryOrder => unsupported!("Op{op:?}"),
            _ => ImageKind::Sample,
        };
        self.set_freedoms(inst.word(1)?);
        let mut access = self.begin_access(kind, self.handle(inst.word(2)?)?)?;
        let mut next = 4;
        match op {
            ImageQuerySize | ImageQueryLevels | ImageQuerySamples => next = 3,
            ImageQuerySizeLod => access.set(ImageArg::Lod, self.index(inst.word(3)?)?),
            _ => self.coordinates(&mut access, inst.word(3)?)?,
        }
        let is_projective =
            (ImageSampleProjImplicitLod as u32..=ImageSampleProjDrefExplicitLod as u32).contains(&(op as u32));
        if matches!(op, ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod | ImageDrefGather)
            || matches!(op, ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod)
        {
            access.set(ImageArg::Reference, self.floats(inst.word(4)?, 1)?);
        }
        if op == FragmentFetchAMD {
            access.set(ImageArg::Sample, self.index(inst.word(4)?)?);
        }
        next += usize::from(access.has(ImageArg::Reference) || matches!(op, ImageGather | FragmentFetchAMD));
        if is_projective {
            self.project(&mut access, inst.word(3)?)?;
        }
        self.image_operands(&mut access, inst.rest(next)?)?;
        let is_explicit = access.has(ImageArg::Lod) || access.has(ImageArg::Ddx);
        if kind == ImageKind::QueryLod || (kind == ImageKind::Sample && !is_explicit) {
            self.require_quads(inst)?;
        }
        let result = if access.offsets.is_some() { self.gather_each(access)? } else { self.finish_access(&access)? };
        let wanted = self.result_leaf(inst)?;
        let mut result = self.truncate(result, wanted.components, "the result")?;
        if matches!(kind, ImageKind::Size | ImageKind::Levels | ImageKind::Samples) {
            result = self.resize(Alu::UConvert, wanted.scalar, result)?;
        }
        self.define_leaf(inst, result)
    }

    fn image_write(&mut self, inst: Instruction) -> Result<()> {
        let mut access = self.begin_access(ImageKind::Write, self.handle(inst.word(0)?)?)?;
        self.coordinates(&mut access, inst.word(1)?)?;
        let mut texel = self.operand(inst, 2)?;
        let ty = self.type_of(texel);
        if ty.components < 4 {
            let mut components = self.components(texel);
            components.resize(4, self.builder.constant(ty.scalar, 0));
            texel = self.vector(&components);
        }
        access.set(ImageArg::Data, self.expect_type(texel, access.image.scalar.times(4), "a texel")?);
        self.image_operands(&mut access, inst.rest(3)?)?;
        self.finish_access(&access).map(drop)
    }

    /// An atomic operation through the `OpImageTexelPointer` at this offset.
    pub(super) fn image_atomic(&mut self, at: u32, atomic: AtomicOp, data: &[Value], ty: Type) -> Result<Value> {
        let inst = self.module.instruction(at)?;
        if inst.op != Op::ImageTexelPointer {
            unsupported!("an atomic operation on the result of Op{:?}", inst.op);
        }
        let Meaning::Handle(index) = self.load(self.pointer(inst.word(2)?)?)?.meaning else {
            bail!("OpImageTexelPointer needs a pointer to an image");
        };
        let mut access = self.begin_access(ImageKind::Atomic(atomic), self.handles[index as usize])?;
        ensure!(ty == access.image.scalar.times(1), "an atomic operation does not have its image's type");
        access.handle.access |= self.non_uniform(inst.word(1)?);
        self.coordinates(&mut access, inst.word(3)?)?;
        if access.image.multisampled {
            access.set(ImageArg::Sample, self.index(inst.word(4)?)?);
        }
        [ImageArg::Data, ImageArg::Comparator].into_iter().zip(data).for_each(|(arg, &value)| access.set(arg, value));
        self.finish_access(&access)
    }

    /// The first components of an operand, as `f32`.
    fn floats(&mut self, id: u32, count: u8) -> Result<Value> {
        let value = self.value(id)?;
        let value = self.truncate(value, count, "an image operand")?;
        self.convert(Alu::FConvert, Scalar::F32.times(count), value)
    }

    /// The first components of an operand, as `i32`.
    fn integers(&mut self, value: Value, count: u8) -> Result<Value> {
        let value = self.truncate(value, count, "an image operand")?;
        self.convert(Alu::SConvert, Scalar::I32.times(count), value)
    }

    fn coordinates(&mut self, access: &mut Access, id: u32) -> Result<()> {
        // Without a sampler, a cube's third coordinate counts faces and layers together.
        let has_layer = match access.kind {
            ImageKind::QueryLod => false,
            _ => access.image.arrayed && (access.is_filtered() || access.image.dim != Dim::Cube),
        };
        let count = access.image.dim.coordinates() + u8::from(has_layer);
        let coordinates = if access.is_filtered() {
            self.floats(id, count)?
        } else {
            self.value(id).and_then(|value| self.integers(value, count))?
        };
        access.set(ImageArg::Coord, coordinates);
        Ok(())
    }

    /// Divides the coordinates and the reference by the component after the coordinates.
    fn project(&mut self, access: &mut Access, coordinates: u32) -> Result<()> {
        ensure!(!access.image.arrayed && access.image.dim != Dim::Cube, "cubes and arrays cannot be projected");
        let count = access.image.dim.coordinates();
        let all = self.floats(coordinates, count + 1)?;
        let divisor = self.component(all, count);
        // The result's precision says nothing of the coordinates'.
        let freedoms = self.freedoms;
        self.withhold(Flags::RELAXED);
        for arg in [ImageArg::Coord, ImageArg::Reference] {
            if let Some(value) = access.args[arg as usize] {
                let divisor = self.broadcast(divisor, self.type_of(value).components)?;
                access.set(arg, self.alu(Alu::FDiv, &[value, divisor])?);
            }
        }
        self.freedoms = freedoms;
        Ok(())
    }

    fn image_operands(&mut self, access: &mut Access, words: &[u32]) -> Result<()> {
        let Some((&mask, ids)) = words.split_first() else { return Ok(()) };
        let mut ids = ids.iter().copied();
        let mut next = || ids.next().ok_or_else(|| error!("an image operand is missing"));
        let extent = access.image.dim.coordinates();
        for bit in (0..32).map(|bit| mask & 1 << bit).filter(|&bit| bit != 0).map(ImageOperands::from_bits_retain) {
            match bit {
                ImageOperands::BIAS => access.set(ImageArg::Bias, self.floats(next()?, 1)?),
                ImageOperands::LOD if access.is_filtered() => access.set(ImageArg::Lod, self.floats(next()?, 1)?),
                ImageOperands::LOD => access.set(ImageArg::Lod, self.index(next()?)?),
                ImageOperands::GRAD => {
                    access.set(ImageArg::Ddx, self.floats(next()?, extent)?);
                    access.set(ImageArg::Ddy, self.floats(next()?, extent)?);
                }
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    let offset = self.value(next()?)?;
                    if !self.is_zero(offset) {
                        access.set(ImageArg::Offset, self.integers(offset, extent)?);
                    }
                }
                ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS => access.offsets = Some(next()?),
                ImageOperands::SAMPLE => access.set(ImageArg::Sample, self.index(next()?)?),
                ImageOperands::MIN_LOD => access.set(ImageArg::MinLod, self.floats(next()?, 1)?),
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => _ = next()?,
                ImageOperands::NON_PRIVATE_TEXEL => access.handle.access |= Flags::COHERENT,
                ImageOperands::VOLATILE_TEXEL => access.handle.access |= Flags::VOLATILE,
                ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND => {
                    if access.image.signed != (bit == ImageOperands::SIGN_EXTEND) {
                        unsupported!("a texel of another signedness than its image's");
                    }
                }
                ImageOperands::NONTEMPORAL => {}
                _ => bail!("image operand {:#x} is unknown", bit.bits()),
            }
        }
        Ok(())
    }

    /// A gather with an offset for each texel. The last component of a gather is the texel at its offset itself.
    fn gather_each(&mut self, mut access: Access) -> Result<Value> {
        let offsets = self.leaves(self.object(access.offsets.unwrap_or(0))?)?;
        ensure!(offsets.len() == 4, "a gather needs four offsets");
        let mut texels = Components::new();
        for offset in offsets {
            access.set(ImageArg::Offset, self.integers(offset, 2)?);
            let footprint = self.finish_access(&access)?;
            texels.push(self.component(footprint, 3));
        }
        Ok(self.vector(&texels))
    }

    fn finish_access(&mut self, access: &Access) -> Result<Value> {
        let Access { kind, handle, image: ty, mut args, .. } = *access;
        let (image, image_index) = handle.image.expect("an access has an image");
        let (sampler, sampler_index) = handle.sampler.filter(|_| kind.uses_sampler()).unwrap_or((image, None));
        args[ImageArg::ImageIndex as usize] = image_index.map(|index| self.visible(index));
        args[ImageArg::SamplerIndex as usize] = sampler_index.map(|index| self.visible(index));
        let present = ImageArg::ALL.iter().filter(|&&arg| args[arg as usize].is_some());
        let op = ImageOp { kind, image, sampler, args: present.fold(ImageArgs::default(), |set, &arg| set.with(arg)) };
        ensure!(!(ty.multisampled && kind.uses_sampler()), "a multisampled image cannot be sampled");
        let is_texel = matches!(kind, ImageKind::Fetch | ImageKind::Read | ImageKind::Write);
        let names_sample = access.has(ImageArg::Sample);
        ensure!(
            !is_texel || names_sample == ty.multisampled,
            "a texel has a sample's index just if it is multisampled"
        );
        let takes_four_offsets = matches!(kind, ImageKind::Gather(_)) && ty.dim == Dim::D2;
        if !op.suits(ty) || (access.offsets.is_some() && !takes_four_offsets) {
            unsupported!("this operation on such an image with such operands");
        }
        let result = match kind {
            ImageKind::Write | ImageKind::Atomic(AtomicOp::Store) => Type::VOID,
            ImageKind::Sample if access.has(ImageArg::Reference) => ty.scalar.times(1),
            ImageKind::Atomic(_) => ty.scalar.times(1),
            ImageKind::Size if ty.dim == Dim::Cube => Scalar::I32.times(2 + u8::from(ty.arrayed)),
            ImageKind::Size => Scalar::I32.times(ty.dim.coordinates() + u8::from(ty.arrayed)),
            ImageKind::Levels | ImageKind::Samples | ImageKind::FragmentMask => Type::I32,
            ImageKind::QueryLod => Scalar::F32.times(2),
            _ => ty.scalar.times(4),
        };
        let mut flags = handle.access;
        if image_index.or(sampler_index).is_none() {
            flags -= Flags::NON_UNIFORM;
        }
        if !kind.writes() {
            flags |= self.float_flags(result.scalar) & Flags::RELAXED;
        }
        let operands: Operands = args.into_iter().flatten().collect();
        Ok(self.builder.push(Ir::Image(op), result, flags, &operands))
    }
}
