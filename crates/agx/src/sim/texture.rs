//! Lookups, fetches and image writes.

use prismc_machine::sim::Word;
use prismc_workload::{Gradients, ImageDim, Lookup, NumberKind, Point, Sampler, Texel, TexelAddress};

use super::driver::State;
use super::group::{Group, Reader, narrow, widen};
use super::view::{FIRST_TEXEL, View};
use super::{Components, NOTHING, Result, Run, fault, known};
use crate::abi::descriptor::BUFFER_WIDTH;
use crate::isa::{Dim, Field, Gather, Inst, Kind, Lod, Modifier, Opcode, Operand, Size};

/// One lane's part of an instruction. Its methods give `None` for what is undefined.
#[derive(Clone, Copy)]
struct Request<'a> {
    inst: &'a Inst,
    view: &'a View,
    reader: Reader<'a>,
}

impl Request<'_> {
    fn part(&self, source: usize, component: u16) -> Word {
        self.reader.component(self.inst.sources[source], component).low()
    }

    fn half(&self, source: usize, component: u16, half: u32) -> Option<u32> {
        self.part(source, component).extract(16 * half, 16, false).defined()
    }

    fn axes<T: Copy + Default>(&self, read: impl Fn(u16) -> Option<T>) -> Option<[T; 3]> {
        let axis = |axis: u16| if axis < self.inst.op.get::<Dim>().axes() { read(axis) } else { Some(T::default()) };
        Some([axis(0)?, axis(1)?, axis(2)?])
    }

    fn layer_and_sample(&self) -> Option<(u32, u32)> {
        let dim = self.inst.op.get::<Dim>();
        let half = |is_there: bool, half: bool| if is_there { self.half(3, dim.axes(), half.into()) } else { Some(0) };
        let has_layer = dim.has_layers() && !self.inst.op.has(Field::QueryLod);
        Some((half(has_layer, dim.has_samples())?, half(dim.has_samples(), false)?))
    }

    fn offsets(&self) -> Option<[i32; 3]> {
        let packed = || self.part(5, self.inst.op.number(Field::Shadow).into());
        let offset = |axis: u16| packed().extract(4 * u32::from(axis), 4, true).defined().map(u32::cast_signed);
        if self.inst.op.has(Field::Offset) { self.axes(offset) } else { Some([0; 3]) }
    }

    fn texel_address(&self) -> Option<TexelAddress> {
        let (offsets, (layer, sample)) = (self.offsets()?, self.layer_and_sample()?);
        let coordinate = |axis| Some(self.part(3, axis).defined()?.wrapping_add_signed(offsets[usize::from(axis)]));
        let [x, y, z] = self.axes(coordinate)?;
        let in_buffer = if x < BUFFER_WIDTH { y.saturating_mul(BUFFER_WIDTH).saturating_add(x) } else { u32::MAX };
        Some(match self.view.image.dim {
            ImageDim::Buffer => self.view.texel([in_buffer.wrapping_sub(FIRST_TEXEL), 0, 0]),
            _ if self.inst.op.opcode == Opcode::ImageWrite && self.view.dim.has_samples() => {
                self.view.untile(in_buffer)
            }
            _ => TexelAddress { level: self.half(4, 0, 0)?, sample, ..self.view.texel([x, y, z | layer]) },
        })
    }

    /// The hardware checks the coordinates, but neither the level nor the layer.
    fn fetch(&self) -> Option<Texel> {
        let (image, at) = (&self.view.image, self.texel_address()?);
        let is_known = at.position[0] >= image.extent[0] || (at.level < image.levels && at.layer < image.layers);
        is_known.then(|| image.read(at))
    }

    /// Without its layer.
    fn point(&self) -> Option<Point> {
        let coordinates = self.axes(|axis| Some(widen(self.part(3, axis).defined()?, self.inst.sources[3].size)))?;
        Some(Point::new(&self.view.image, &coordinates))
    }

    /// From the registers of the whole quad, whether its lanes are active or not.
    fn quad_gradients(&self) -> Option<Gradients> {
        let point =
            |index: usize| Request { reader: self.reader.in_lane(self.reader.lane & !3 | index), ..*self }.point();
        Some(Gradients::of_quad(&[point(0)?, point(1)?, point(2)?, Point::default()]))
    }

    fn sample(&self, sampler: &Sampler) -> Option<Texel> {
        let (op, image, lod_source) = (&self.inst.op, &self.view.image, self.inst.sources[4]);
        if op.has(Field::QueryLod) {
            let [level, lod] = image.query_lod(sampler, self.quad_gradients()?);
            return Some([level.to_bits(), lod.to_bits(), 0, 0]);
        }
        let half = |component: u16, half: u32| Some(widen(self.half(4, component, half)?, Size::B16));
        let (gather, axes) = (op.get::<Gather>(), op.get::<Dim>().axes());
        let (bias, min_lod) = match op.get() {
            Lod::Bias => (half(0, 0)?, 0.0),
            Lod::BiasAndMinimum => (half(0, 0)?, half(0, 1)?),
            Lod::GradientsAndMinimum => (0.0, half(2 * axes, 0)?),
            _ => (0.0, 0.0),
        };
        let given = |along: u16| self.axes(|axis| self.part(4, 2 * axis + along).defined().map(f32::from_bits));
        let lod = match op.get() {
            Lod::Level => prismc_workload::Lod::Level(half(0, 0)?),
            _ if gather != Gather::None || image.levels == 1 => prismc_workload::Lod::Level(0.0),
            Lod::Gradients | Lod::GradientsAndMinimum if lod_source.kind != Kind::None => {
                prismc_workload::Lod::Gradients { gradients: Gradients { dx: given(0)?, dy: given(1)? }, bias }
            }
            _ => prismc_workload::Lod::Gradients { gradients: self.quad_gradients()?, bias },
        };
        let reference = if op.has(Field::Shadow) { Some(f32::from_bits(self.part(5, 0).defined()?)) } else { None };
        // The shader must clamp the layer.
        let layer = Some(self.layer_and_sample()?.0).filter(|&layer| layer < image.array_size())?;
        let point = Point { layer: layer as f32, ..self.point()? };
        let lookup = Lookup { point, lod, min_lod, offset: self.offsets()?, reference };
        Some(match gather {
            Gather::None => image.sample(sampler, &lookup),
            _ => image.gather(sampler, &lookup, usize::from(gather.code() / 2)),
        })
    }
}

impl Run<'_> {
    /// The index of the image that the first two sources name.
    fn image(&self, inst: &Inst, reader: Reader) -> Result<usize> {
        let [heap, texture, ..] = inst.sources;
        let state = match heap {
            Operand::NONE => {
                self.bound.textures.get(known(reader.word(texture), "texture")? as usize).copied().flatten()
            }
            _ => self.device.state_in(reader, heap, texture),
        };
        let (index, is_write) = match (state, inst.op.opcode == Opcode::ImageWrite) {
            (Some(State::Texture(index)), false) => (index, false),
            (Some(State::Writable(index)), true) => (index, true),
            _ => return Err(fault!("it has no descriptor of the right kind")),
        };
        // An input attachment may be read as an array of one layer.
        match (self.device.images[index].dim, inst.op.get::<Dim>()) {
            (Dim::D2Samples | Dim::D2SamplesArray, Dim::D2) if is_write => Ok(index),
            (Dim::D2, Dim::D2Array) | (Dim::D2Samples, Dim::D2SamplesArray) if inst.op.opcode == Opcode::Fetch => {
                Ok(index)
            }
            (described, used) if described == used && !(is_write && used.has_samples()) => Ok(index),
            (described, _) => Err(fault!("the descriptor is for {described:?}")),
        }
    }

    pub(super) fn look_up(&self, inst: &Inst, reader: Reader) -> Result<Components> {
        let has_gradients =
            matches!(inst.op.get(), Lod::Gradients | Lod::GradientsAndMinimum) && inst.sources[4] != Operand::NONE;
        if has_gradients && matches!(inst.op.get(), Dim::Cube | Dim::CubeArray) {
            return Err(fault!("gradients do not work on cubes"));
        }
        let sampler =
            reader.word(inst.sources[2]).defined().and_then(|number| self.device.sampler(&self.bound, number));
        let (view, sampler) = match (self.image(inst, reader), sampler.ok_or_else(|| fault!("it has no sampler"))) {
            (Err(_), _) | (_, Err(_)) if reader.group.is_helper(reader.lane) => return Ok(NOTHING),
            (image, sampler) => (&self.device.images[image?], sampler?),
        };
        let request = Request { inst, view, reader };
        let texel = if inst.op.opcode == Opcode::Fetch { request.fetch() } else { request.sample(&sampler) };
        let is_float = view.image.format.kind() == NumberKind::Float || inst.op.has(Field::QueryLod);
        let channels =
            texel.into_iter().flatten().zip(0..).filter(|(_, channel)| inst.op.number(Field::Mask) >> channel & 1 != 0);
        let mut result = NOTHING;
        for (word, (bits, _)) in result.iter_mut().zip(channels) {
            *word = Word::new(if is_float { narrow(f32::from_bits(bits), inst.result.size) } else { bits });
        }
        Ok(result)
    }

    pub(super) fn write_image(&mut self, inst: &Inst, group: &Group, lane: usize) -> Result<()> {
        if group.is_helper(lane) {
            return Ok(());
        }
        let reader = self.reader(group, lane);
        let index = self.image(inst, reader)?;
        let request = Request { inst, view: &self.device.images[index], reader };
        let address = request.texel_address().ok_or_else(|| fault!("a coordinate is undefined"))?;
        let (format, size, mut texel) = (request.view.image.format, inst.sources[2].size, [0; 4]);
        for (channel, bits) in (0..).zip(&mut texel).take(format.channels()) {
            let data =
                known(request.part(2, channel).extract(0, size.bits(), format.kind() == NumberKind::Sint), "data")?;
            *bits = if format.kind() == NumberKind::Float { widen(data, size).to_bits() } else { data };
        }
        self.device.images[index].image.write(address, texel);
        Ok(())
    }
}
