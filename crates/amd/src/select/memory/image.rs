//! Sampling, reading and writing images.

use prismc_ir::{AtomicOp, Dim, ImageArg, ImageKind, ImageOp, Value};
use prismc_machine::select::{IDENTITY_FRAGMENT_MASK, ImageAccess as Access};
use prismc_machine::{Constraint, Operand};

use super::address::Addressed;
use super::atomic::atomic_opcode;
use super::descriptor::Descriptor;
use crate::abi::PixelInputs;
use crate::backend::vgprs;
use crate::isa::Opcode::{self, *};
use crate::isa::{self, Flags, Format, Modifiers};
use crate::select::instruction::Operands;
use crate::select::values::{Words, int, word_count};
use crate::select::{Result, Selector, unsupported};

fn dim(access: Access) -> isa::Dim {
    let is_sampled = access.op.kind.uses_sampler() || !access.op.args.has(ImageArg::Coord);
    match (access.ty.dim, access.ty.arrayed) {
        (Dim::D1, false) => isa::Dim::D1,
        (Dim::D1, true) => isa::Dim::D1Array,
        (Dim::D3, _) => isa::Dim::D3,
        (Dim::Cube, _) if is_sampled => isa::Dim::Cube,
        (Dim::Cube, _) => isa::Dim::D2Array,
        (_, false) if access.ty.multisampled => isa::Dim::D2Msaa,
        (_, true) if access.ty.multisampled => isa::Dim::D2MsaaArray,
        (_, false) => isa::Dim::D2,
        (_, true) => isa::Dim::D2Array,
    }
}

fn modifiers(access: Access, dmask: u8) -> Modifiers {
    Modifiers { dmask, dim: dim(access), ..Modifiers::default() }
}

/// The opcode of a lookup through a sampler. `passes_lod` is false for a level of detail that is known to be zero.
fn sample_opcode(op: ImageOp, passes_lod: bool) -> Option<Opcode> {
    // The numbers are regular: each operand moves one as far as it moves that of `image_sample`.
    let step = |variant: Opcode| variant.info().number - image_sample.info().number;
    let step_for = |arg, variant| if op.args.has(arg) { step(variant) } else { 0 };
    let first = match op.kind {
        ImageKind::QueryLod => return Some(image_get_lod),
        ImageKind::Gather(_) => image_gather4,
        _ => image_sample,
    };
    let computed = step_for(ImageArg::Ddx, image_sample_d) + step_for(ImageArg::Bias, image_sample_b);
    let level = if passes_lod {
        step(image_sample_l)
    } else if op.args.has(ImageArg::Lod) || (first == image_gather4 && computed == 0) {
        step(image_sample_lz)
    } else {
        computed + step_for(ImageArg::MinLod, image_sample_cl)
    };
    let others = step_for(ImageArg::Offset, image_sample_o) + step_for(ImageArg::Reference, image_sample_c);
    Opcode::from_number(Format::Mimg, first.info().number + level + others)
}

impl Selector<'_> {
    pub(in crate::select) fn image(&mut self, value: Value, op: ImageOp) -> Result<()> {
        let access @ Access { ty, .. } = Access::new(self.shader, value, op)?;
        let texel = self.func.ty(access.texel()).scalar;
        if texel.bits() != 32 && !(texel.bits() == 64 && matches!(op.kind, ImageKind::Atomic(_))) {
            return unsupported(format!("an image of {texel}"));
        }
        if texel.bits() == 64 && op.kind == ImageKind::Atomic(AtomicOp::Load) {
            return unsupported("an atomic load of a 64-bit texel");
        }
        let kind = if ty.dim == Dim::Buffer { Descriptor::Buffer } else { Descriptor::Image };
        let descriptor = self.descriptor(op.image, kind, access.get(ImageArg::ImageIndex))?;
        match op.kind {
            ImageKind::Sample | ImageKind::Gather(_) | ImageKind::QueryLod => self.sample(access, descriptor)?,
            ImageKind::Size | ImageKind::Levels | ImageKind::Samples => self.measure(access, descriptor),
            ImageKind::FragmentMask => {
                let coordinates = self.texel_coordinates(access);
                let mask = self.fmask(access, &coordinates)?;
                self.define(value, mask);
            }
            _ => self.texel_access(access, descriptor)?,
        }
        Ok(())
    }

    fn sample(&mut self, access: Access, descriptor: Operand) -> Result<()> {
        use ImageArg::*;
        let op = access.op;
        let sampler = self.descriptor(op.sampler, Descriptor::Sampler, access.get(SamplerIndex))?;
        let lod = access.get(Lod).filter(|&lod| self.func.constant(lod) != Some(0));
        let mut address = Words::new();
        address.extend(access.get(Offset).map(|offset| self.packed_offsets(offset)));
        for arg in [Bias, Reference, Ddx, Ddy, FaceCoord, Coord] {
            address.extend(access.get(arg).map(|value| self.words(value)).unwrap_or_default());
        }
        match (access.ty.dim, access.ty.arrayed, op.args.has(Coord)) {
            (Dim::Cube, _, true) => return unsupported("a cube's direction in lowered code"),
            (_, true, true) if op.kind == ImageKind::QueryLod => address.push(int(0)),
            _ => {}
        }
        address.extend(lod.or(access.get(MinLod)).map(|value| self.operand(value)));

        let Some(opcode) = sample_opcode(op, lod.is_some()) else {
            return unsupported("this combination of image operands");
        };
        let (dmask, channels) = match op.kind {
            ImageKind::Gather(component) => (1 << component, 0xf),
            _ => (self.read_channels(access.value), self.read_channels(access.value)),
        };
        let sources = self.image_sources(None, &address, &[descriptor, sampler]);
        self.read_texel(access.value, opcode, modifiers(access, dmask).with(Flags::PRIVATE), channels, &sources);
        Ok(())
    }

    /// The channels of a result that something reads; one at least.
    fn read_channels(&self, value: Value) -> u8 {
        self.usage.values[value].channels(self.func.ty(value))
    }

    /// Six bits for each axis, a byte apart.
    fn packed_offsets(&mut self, offsets: Value) -> Operand {
        let (mut constant, mut packed) = (0, None);
        for (axis, word) in (0..).zip(self.words(offsets)) {
            if let Some(bits) = word.as_const() {
                constant |= (bits as u32 & 0x3f) << (8 * axis);
                continue;
            }
            let field = self.either_unit(s_and_b32, v_and_b32, &[int(0x3f), word]);
            packed = Some(match packed {
                None if axis == 0 => field,
                _ => self.valu(v_lshl_or_b32, &[field, int(8 * axis), packed.unwrap_or(int(0))]),
            });
        }
        self.add(packed.unwrap_or(int(0)), int(constant))
    }

    fn image_sources(&mut self, data: Option<Operand>, address: &[Operand], descriptors: &[Operand]) -> Operands {
        let mut sources: Operands = data.into_iter().collect();
        for (index, &word) in address.iter().enumerate() {
            let wish = if index == 0 { Constraint::Any } else { Constraint::PreferAfterPrevious };
            sources.push(self.in_vgprs(word).with(wish));
        }
        sources.extend_from_slice(descriptors);
        sources
    }

    /// Appends an instruction that returns `channels`, side by side.
    fn read_texel(&mut self, value: Value, opcode: Opcode, mods: Modifiers, channels: u8, sources: &[Operand]) {
        let result = self.out.temp(vgprs(channels.count_ones() as u8)).into();
        self.push(opcode, mods, &[result], sources);
        let components = self.func.ty(value).components;
        if result.size() == components {
            return self.define(value, result);
        }
        let mut read = self.split(result).into_iter();
        let word = |channel: u8| if channels >> channel & 1 == 1 { read.next() } else { None }.unwrap_or(int(0));
        self.define_words(value, &(0..components).map(word).collect::<Words>());
    }

    fn texel_coordinates(&mut self, access: Access) -> Words {
        let mut coordinates = access.get(ImageArg::Coord).map(|coord| self.words(coord)).unwrap_or_default();
        let pixel = (access.ty.dim == Dim::Subpass).then(|| self.pixel_input(PixelInputs::POSITION_FIXED, 0));
        let offsets = access.get(ImageArg::Offset).map(|offset| self.words(offset)).unwrap_or_default();
        for (axis, coordinate) in coordinates.iter_mut().enumerate() {
            let origin = pixel.map(|pixel| self.bit_field(pixel, 16 * axis as u32, 16, false));
            *coordinate = self.add(*coordinate, origin.or(offsets.get(axis).copied()).unwrap_or(int(0)));
        }
        coordinates
    }

    /// Which fragment each sample of a pixel is in. An image without an FMASK has a null descriptor for it.
    fn fmask(&mut self, access: Access, coordinates: &[Operand]) -> Result<Operand> {
        let descriptor = self.descriptor(access.op.image, Descriptor::Fmask, access.get(ImageArg::ImageIndex))?;
        let dim = if access.ty.arrayed { isa::Dim::D2Array } else { isa::Dim::D2 };
        let mods = Modifiers { dim, ..modifiers(access, 1) }.with(Flags::PRIVATE | Flags::UNORM);
        let (mask, sources) = (self.out.temp(vgprs(1)).into(), self.image_sources(None, coordinates, &[descriptor]));
        self.push(image_load, mods, &[mask], &sources);
        let format = self.split(descriptor)[1];
        let is_there = self.valu(v_cmp_ne_u32, &[format, int(0)]);
        Ok(self.valu(v_cndmask_b32, &[int(IDENTITY_FRAGMENT_MASK), mask, is_there]))
    }

    /// A read, write or atomic at integer coordinates.
    fn texel_access(&mut self, access: Access, descriptor: Operand) -> Result<()> {
        let (value, kind) = (access.value, access.op.kind);
        let mut address = self.texel_coordinates(access);
        if let Some(sample) = access.get(ImageArg::Sample) {
            let mut sample = self.operand(sample);
            if kind == ImageKind::Fetch || (kind == ImageKind::Read && access.ty.dim == Dim::Subpass) {
                let mask = self.fmask(access, &address)?;
                let offset = match sample.as_const() {
                    Some(sample) => int((4 * sample) as u32),
                    None => self.shift(s_lshl_b32, v_lshlrev_b32, sample, int(2)),
                };
                sample = self.valu(v_bfe_u32, &[mask, offset, int(3)]);
            }
            address.push(sample);
        }
        let level = access.get(ImageArg::Lod).filter(|&lod| self.func.constant(lod) != Some(0));
        address.extend(level.map(|level| self.operand(level)));

        let data: Vec<Value> =
            [ImageArg::Data, ImageArg::Comparator].into_iter().flat_map(|arg| access.get(arg)).collect();
        let words = data.first().map(|&data| word_count(self.func.ty(data)));
        let data = (!data.is_empty())
            .then(|| if let [texel] = data[..] { self.value_in_vgprs(texel) } else { self.atomic_data(&data) });
        let is_buffer = access.ty.dim == Dim::Buffer;
        let channels = match data {
            Some(data) => (1 << data.size()) - 1,
            // A texel buffer cannot skip channels.
            None if is_buffer => (2 << self.read_channels(value).ilog2()) - 1,
            None => self.read_channels(value),
        };
        let (mods, sources) = if is_buffer {
            let index = self.in_vgprs(address[0]);
            (Modifiers::default().with(Flags::IDXEN), data.into_iter().chain([index, descriptor, int(0)]).collect())
        } else {
            (modifiers(access, channels).with(Flags::UNORM), self.image_sources(data, &address, &[descriptor]))
        };
        let pick = |buffer: [Opcode; 4], image: [Opcode; 2]| match is_buffer {
            true => buffer[channels.ilog2() as usize],
            false => image[usize::from(level.is_some())],
        };
        match (kind, words) {
            (ImageKind::Write | ImageKind::Atomic(AtomicOp::Store), _) => {
                let buffer =
                    [buffer_store_format_x, buffer_store_format_xy, buffer_store_format_xyz, buffer_store_format_xyzw];
                self.push_for_real_lanes(pick(buffer, [image_store, image_store_mip]), mods, None, &sources);
            }
            (ImageKind::Atomic(atomic), Some(words)) => {
                let opcode = atomic_opcode(if is_buffer { Format::Mubuf } else { Format::Mimg }, atomic, words, true)?;
                self.push_atomic(value, opcode, Addressed { mods, sources });
            }
            _ => {
                let buffer =
                    [buffer_load_format_x, buffer_load_format_xy, buffer_load_format_xyz, buffer_load_format_xyzw];
                let flags = match kind {
                    ImageKind::Atomic(_) => Flags::GLC | Flags::DLC,
                    _ => self.load_flags(value, Some(access.op.image)),
                };
                self.read_texel(
                    value,
                    pick(buffer, [image_load, image_load_mip]),
                    mods.with(flags | self.order_flag(value)),
                    channels,
                    &sources,
                );
            }
        }
        Ok(())
    }
}
