//! Image operations: gathers each lane's operands for the reference texture unit.

use prismc_ir::{AtomicOp, Dim, ImageArg, ImageKind, ImageOp, Scalar, Value, eval};
use prismc_workload::{
    Gradients, IDENTITY_FRAGMENT_MASK, Image, ImageDim, Lod, Lookup, Point, RunError, Sampler, Slot, Texel,
    TexelAddress, lanes,
};

use crate::access::atomic_result;
use crate::shadow::Write;
use crate::storage::{Mask, Word, has_lane};
use crate::subgroup::Executor;
use crate::{Deviant, Deviation, Resource};

/// One lane's part of an image instruction.
#[derive(Clone, Copy)]
struct Request<'a> {
    value: Value,
    op: ImageOp,
    lane: usize,
    slot: Slot,
    /// As it was before the run.
    image: &'a Image,
}

/// An atomic load only reads.
pub(crate) fn changes_image(kind: ImageKind) -> bool {
    kind.writes() && kind != ImageKind::Atomic(AtomicOp::Load)
}

/// Changes the width of a float. An integer keeps its bits.
fn convert(bits: u64, from: Scalar, to: Scalar) -> u64 {
    if from == to || !from.is_float() { bits } else { eval::from_f64(to, eval::to_f64(from, bits)) }
}

impl Executor<'_> {
    pub fn image(&mut self, value: Value, op: ImageOp) -> Result<(), RunError> {
        let resources = &self.program.workload.resources;
        let [image_index, sampler_index] =
            [ImageArg::ImageIndex, ImageArg::SamplerIndex].map(|arg| self.operand(value, op, arg));
        let is_valid = [image_index, sampler_index].iter().all(|&index| self.is_valid_descriptor_index(value, index));
        let operands = op.args.iter().zip(self.program.func.args(value));
        let placing = operands.filter(|(arg, _)| !matches!(arg, ImageArg::Data | ImageArg::Comparator));
        let poison = placing.fold(0, |mask, (_, &operand)| mask | self.poison(operand));
        let writes = changes_image(op.kind);
        let stores_poison = self.operand(value, op, ImageArg::Data).map_or(0, |data| self.poison(data));
        let refused = if op.kind.uses_sampler() { 0 } else { poison | stores_poison };
        self.progress.strayed |= refused & self.subgroup.active & !self.subgroup.helpers != 0;
        for lane in lanes(self.subgroup.active) {
            let slot = self.descriptor(op.image, image_index, lane).filter(|_| is_valid);
            let request =
                slot.and_then(|slot| Some(Request { value, op, lane, slot, image: resources.images.get(&slot)? }));
            let sampler = match op.kind.uses_sampler() {
                true => self
                    .descriptor(op.sampler, sampler_index, lane)
                    .and_then(|slot| resources.samplers.get(&slot).copied()),
                false => Some(Sampler::default()),
            };
            let texel = match request.zip(sampler) {
                _ if writes && has_lane(self.subgroup.helpers, lane) => None,
                Some((request, _)) if writes && !has_lane(poison, lane) => self.write_texel(request)?,
                _ if writes => return Err(self.program.undefined(value, "the place of an image write is undefined")),
                Some(_) if has_lane(poison, lane) => None,
                Some((request, sampler)) => self.read_image(request, &sampler),
                None => {
                    self.progress.strayed = true;
                    None
                }
            };
            let scalar = self.scalar(value);
            for component in self.components(value) {
                let full = if scalar.is_float() { Scalar::F32 } else { Scalar::I32 };
                let word = texel.map(|texel| Word::defined(convert(texel[component].into(), full, scalar)));
                self.set(value, component, lane, word.unwrap_or(Word::UNDEFINED));
            }
        }
        Ok(())
    }

    fn operand(&self, value: Value, op: ImageOp, arg: ImageArg) -> Option<Value> {
        op.args.get(self.program.func.args(value), arg)
    }

    /// An operand's components at 32 bits, with zeros after them, or all zeros if there is no such operand.
    fn words(&self, request: Request, arg: ImageArg) -> [u32; 4] {
        let mut words = [0; 4];
        if let Some(operand) = self.operand(request.value, request.op, arg) {
            let scalar = self.scalar(operand);
            let is_signed =
                arg != ImageArg::Data || self.program.shader.image_type(request.op.image).is_some_and(|ty| ty.signed);
            for component in self.components(operand) {
                let bits = self.get(operand, component, request.lane).bits;
                let bits = if scalar.is_int() && is_signed {
                    scalar.signed(bits) as u64
                } else {
                    convert(bits, scalar, Scalar::F32)
                };
                words[component] = bits as u32;
            }
        }
        words
    }

    fn floats(&self, request: Request, arg: ImageArg) -> [f32; 3] {
        let [x, y, z, _] = self.words(request, arg);
        [x, y, z].map(f32::from_bits)
    }

    /// A compiler has a say in the result of a lookup only where it projects a direction onto a cube.
    fn image_deviation(&self, request: Request) -> Option<Deviation> {
        let projects = request.image.dim == ImageDim::Cube && request.op.kind.uses_sampler();
        if projects { self.program.deviation } else { self.program.device_deviation() }
    }

    /// `None` where the answer is undefined.
    fn read_image(&mut self, request: Request, sampler: &Sampler) -> Option<Texel> {
        let (image, value, deviation) = (request.image, request.value, self.image_deviation(request));
        let texel = match request.op.kind {
            ImageKind::Sample => image.sample(sampler, &self.lookup(request)?),
            ImageKind::Gather(component) => image.gather(sampler, &self.lookup(request)?, component.into()),
            ImageKind::QueryLod => {
                let gradients = self.quad_gradients(request)?;
                let gradients = deviation.map_or(gradients, |deviation| deviation.gradients(value, gradients));
                let [level, lod] = image.query_lod(sampler, gradients);
                [level.to_bits(), lod.to_bits(), 0, 0]
            }
            ImageKind::Size => {
                image.size(Some(self.words(request, ImageArg::Lod)[0]).filter(|&level| level < image.levels)?)
            }
            ImageKind::Levels => [image.levels; 4],
            ImageKind::Samples => [image.samples; 4],
            ImageKind::FragmentMask => [IDENTITY_FRAGMENT_MASK; 4],
            _ => self.read_texel(request)?,
        };
        Some(deviation.map_or(texel, |deviation| deviation.texel(value, request.op.kind, image.format, sampler, texel)))
    }

    fn point(&self, request: Request) -> Point {
        if !request.op.args.has(ImageArg::FaceCoord) {
            return Point::new(request.image, &self.words(request, ImageArg::Coord).map(f32::from_bits));
        }
        let [s, t, slice] = self.floats(request, ImageArg::FaceCoord);
        Point::on_face(s - 1.0, t - 1.0, slice as u32 % 8, (slice as u32 / 8) as f32)
    }

    /// `None` unless the whole quad is there, with defined coordinates and one descriptor.
    fn quad_gradients(&self, request: Request) -> Option<Gradients> {
        let coordinates = [ImageArg::Coord, ImageArg::FaceCoord]
            .iter()
            .find_map(|&arg| self.operand(request.value, request.op, arg))?;
        let usable: Mask = self.subgroup.active & !self.poison(coordinates);
        let first = request.lane & !3;
        let mut indices = [ImageArg::ImageIndex, ImageArg::SamplerIndex]
            .into_iter()
            .filter_map(|arg| self.operand(request.value, request.op, arg));
        let is_one_image = indices
            .all(|index| (1..4).all(|lane| self.get(index, 0, first + lane).bits == self.get(index, 0, first).bits));
        // A device may instead project a direction's fine derivatives at each pixel, as Vulkan's formula does.
        let projects_derivatives = request.image.dim == ImageDim::Cube
            && self.program.device_deviation().is_some_and(Deviation::projects_derivatives);
        (usable >> first & 0xf == 0xf && is_one_image).then(|| {
            if projects_derivatives {
                let direction = |lane: usize| self.floats(Request { lane, ..request }, ImageArg::Coord);
                let pairs = [1, 2].map(|step| (direction(request.lane & !step), direction(request.lane | step)));
                let [dx, dy] = pairs.map(|(from, to)| [0, 1, 2].map(|axis| to[axis] - from[axis]));
                return Gradients::of_direction(direction(request.lane), dx, dy);
            }
            Gradients::of_quad(&[0, 1, 2, 3].map(|lane| self.point(Request { lane: first + lane, ..request })))
        })
    }

    fn lookup(&self, request: Request) -> Option<Lookup> {
        let Request { op, image, .. } = request;
        let [bias, level, min_lod, reference] = [ImageArg::Bias, ImageArg::Lod, ImageArg::MinLod, ImageArg::Reference]
            .map(|arg| self.floats(request, arg)[0]);
        let lod = if op.args.has(ImageArg::Ddx) {
            let (dx, dy) = (self.floats(request, ImageArg::Ddx), self.floats(request, ImageArg::Ddy));
            let gradients = match image.dim == ImageDim::Cube && op.args.has(ImageArg::Coord) {
                true => Gradients::of_direction(self.floats(request, ImageArg::Coord), dx, dy),
                false => Gradients { dx, dy },
            };
            Lod::Gradients { gradients, bias }
        } else if op.has_implicit_lod() && image.levels > 1 {
            // With one level the neighbours do not matter, even where they are undefined.
            Lod::Gradients { gradients: self.quad_gradients(request)?, bias }
        } else {
            Lod::Level(level)
        };
        let [x, y, z, _] = self.words(request, ImageArg::Offset).map(|word| word as i32);
        let reference = op.args.has(ImageArg::Reference).then_some(reference);
        let lookup = Lookup { point: self.point(request), lod, min_lod, offset: [x, y, z], reference };
        let lookup = match (self.image_deviation(request), self.program.deviation) {
            (Some(how), _) => how.lookup(request.value, image, lookup)?,
            (_, Some(how)) if how.of != Deviant::Compiler => how.narrowed_lod(request.value, lookup),
            _ => lookup,
        };
        // Hardware takes six bits of each offset.
        lookup.offset.iter().all(|offset| (-32..32).contains(offset)).then_some(lookup)
    }

    /// `None` for a sample that the image does not have.
    fn texel_address(&self, request: Request) -> Option<TexelAddress> {
        let mut offset = self.words(request, ImageArg::Offset);
        if self.program.shader.image_type(request.op.image).is_some_and(|ty| ty.dim == Dim::Subpass) {
            let pixel = self.program.pixels.get(self.subgroup.first + request.lane)?;
            offset = [pixel.x, pixel.y, 0, 0];
        }
        let coordinates = self.words(request, ImageArg::Coord);
        let coordinates: [u32; 4] = std::array::from_fn(|axis| coordinates[axis].wrapping_add(offset[axis]));
        let [level, sample] = [ImageArg::Lod, ImageArg::Sample].map(|arg| self.words(request, arg)[0]);
        (sample < request.image.samples).then(|| TexelAddress { level, sample, ..request.image.address(&coordinates) })
    }

    fn read_texel(&mut self, request: Request) -> Option<Texel> {
        let (image, address) = (request.image, self.texel_address(request)?);
        let Some((&area, offset)) =
            self.memory.resources.get(&Resource::Image(request.slot)).zip(image.offset(address))
        else {
            return Some(image.read(address));
        };
        let who = self.accessor(area, request.lane);
        let area = &mut self.memory.areas[area];
        let poison = area.shadow.as_mut().is_some_and(|shadow| shadow.read(offset, image.format.size(), &who));
        (!poison).then(|| image.format.decode(&area.contents.bytes[offset..]))
    }

    /// A write or an atomic operation, which gives the old texel.
    fn write_texel(&mut self, request: Request) -> Result<Option<Texel>, RunError> {
        let Request { value, op, lane, slot, image } = request;
        let address =
            self.texel_address(request).ok_or_else(|| self.program.undefined(value, "a write to a missing sample"))?;
        let old = if self.program.use_counts[value] > 0 { self.read_texel(request) } else { None };
        let (Some(offset), Some(data)) = (image.offset(address), self.operand(value, op, ImageArg::Data)) else {
            return Ok(old);
        };
        let area = self.memory.resources[&Resource::Image(slot)];
        let (who, scalar, size) = (self.accessor(area, lane), self.scalar(data), image.format.size());
        let mut texel = self.words(request, ImageArg::Data);
        let mut poison = (0..image.format.channels())
            .any(|at| !self.components(data).contains(&at) || self.get(data, at, lane).poison);
        let atomic = if let ImageKind::Atomic(atomic) = op.kind { Some(atomic) } else { None };
        if let Some(atomic) = atomic {
            let before = image.format.decode(&self.memory.areas[area].contents.bytes[offset..])[0];
            let comparator = self.words(request, ImageArg::Comparator)[0];
            texel[0] = atomic_result(atomic, scalar, before.into(), texel[0].into(), comparator.into()) as u32;
            poison |=
                self.operand(value, op, ImageArg::Comparator).is_some_and(|operand| self.get(operand, 0, lane).poison);
        }
        let texel = self.device_texel(value, data, image.format, texel);
        let mut encoded = [0; 16];
        image.format.encode(texel, &mut encoded);
        let area = &mut self.memory.areas[area];
        let bytes = &mut area.contents.bytes[offset..][..size];
        let write = Write { scalar, poison, changes: *bytes != encoded[..size], atomic };
        bytes.copy_from_slice(&encoded[..size]);
        area.shadow.iter_mut().for_each(|shadow| shadow.write(offset, size, &who, write));
        Ok(old)
    }
}
