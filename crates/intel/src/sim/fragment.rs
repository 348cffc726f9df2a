//! Runs fragment shaders: their payload, the pixel interpolator, and the writes to render targets.

use prismc_machine::sim::{Value, Word};
use prismc_workload::{Barycentrics, Output, Outputs, Pixel, Triangle, barycentrics_at_offset};

use super::alu::UNDEFINED;
use super::message::{Reply, Request};
use super::registers::{Registers, STATE};
use super::thread::{Executor, Fragment};
use super::{Result, Run, fault, lanes, low_lanes};
use crate::Gpu;
use crate::abi::{FragmentAbi, Metadata, PixelInput, StageAbi, Varying};
use crate::isa::{Interpolate, InterpolateAt, TargetWrite};

impl Run<'_> {
    pub(super) fn shade(&mut self, abi: &FragmentAbi, triangle: &Triangle) -> Result<Vec<Option<Outputs>>> {
        let (count, most) = (abi.attributes.len(), FragmentAbi::MOST_ATTRIBUTES);
        if count > most {
            return Err(fault!("{count} attributes are declared, and the limit is {most}"));
        }
        let mut invocations = vec![None; triangle.pixel_count()];
        for pixels in triangle.quads().as_flattened().chunks(self.metadata.width.max(1) as usize) {
            let covered = (0..32).zip(pixels).map(|(lane, pixel)| u32::from(pixel.covered) << lane).sum();
            let all = low_lanes(pixels.len() as u32);
            let mut thread = self.launch(if abi.runs_helpers { all } else { covered })?;
            thread.registers.set(STATE + 8, 4, covered);
            thread.registers.set(STATE + 12, 4, all);
            set_header(&mut thread.registers, self.metadata, triangle, covered);
            set_pixels(&mut thread.registers, self.metadata, abi, pixels);
            set_planes(&mut thread.registers, self.metadata, abi, triangle);
            let fragment = |&pixel| Fragment { pixel, outputs: Outputs::new(), is_written: false, offence: None };
            thread.fragments = pixels.iter().map(fragment).collect();
            self.resume(&mut thread)?;
            for fragment in thread.fragments.into_iter().filter(|fragment| fragment.pixel.covered) {
                if fragment.is_written {
                    invocations[triangle.pixel_index(&fragment.pixel)] = Some(fragment.outputs);
                } else if !(abi.discards && fragment.outputs.is_empty()) {
                    let Pixel { x, y, .. } = fragment.pixel;
                    return Err(fragment.offence.unwrap_or_else(|| fault!("the pixel {x}, {y} has no last write")));
                }
            }
        }
        Ok(invocations)
    }
}

fn set_header(registers: &mut Registers, metadata: &Metadata, triangle: &Triangle, covered: u32) {
    let (facing, bit) = metadata.back_facing();
    for half in 0..metadata.width.div_ceil(16) {
        let distance = half * metadata.gpu.register_bytes();
        // Xe2 could shade a triangle with each two quads, and has these words twice.
        for copy in 0..if metadata.gpu == Gpu::Xe2 { 2 } else { 1 } {
            registers.set(metadata.layer() + distance + 2 * copy, 2, 0);
            registers.set(facing + distance + 2 * copy, 2, u32::from(!triangle.front_facing) << bit);
        }
        registers.set(metadata.covered_pixels(half), 4, (covered >> (16 * half) & 0xffff) * 0x1_0001);
    }
}

fn set_pixels(registers: &mut Registers, metadata: &Metadata, abi: &FragmentAbi, pixels: &[Pixel]) {
    for (lane, pixel) in (0..).zip(pixels) {
        if lane % 4 == 0 {
            registers.set(metadata.quad_origin(lane / 4), 4, pixel.x | pixel.y << 16);
        }
        for input in abi.inputs.iter() {
            let words = match input {
                PixelInput::Depth => [pixel.z.to_bits(), 0],
                PixelInput::W => [pixel.w.to_bits(), 0],
                PixelInput::Coverage => [pixel.covered.into(), 0],
                PixelInput::Linear => pixel.linear.map(f32::to_bits),
                PixelInput::Perspective => pixel.perspective.map(f32::to_bits),
            };
            for (component, word) in (0..input.components()).zip(words) {
                registers.set(metadata.pixel_input(abi.inputs, input, component, lane), 4, word);
            }
        }
    }
}

fn set_planes(registers: &mut Registers, metadata: &Metadata, abi: &FragmentAbi, triangle: &Triangle) {
    for (index, attribute) in abi.attributes.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?))) {
        for component in 0..4 {
            let [origin, second, third] = match attribute.varying {
                Varying::Location(location) => triangle.varying(location, component as usize),
                _ => [0; 3],
            };
            let delta = |to: u32| if attribute.is_flat { 0.0 } else { f32::from_bits(to) - f32::from_bits(origin) };
            let plane = metadata.plane(index, component);
            registers.set(plane.origin, 4, origin);
            registers.set(plane.along_i, 4, delta(second).to_bits());
            registers.set(plane.along_j, 4, delta(third).to_bits());
        }
    }
}

impl Executor<'_, '_> {
    pub(super) fn write_target(&mut self, write: &TargetWrite, request: &Request) -> Result<()> {
        let (metadata, group) = (self.run.metadata, u32::from(self.inst.group));
        let StageAbi::Fragment(abi) = &metadata.stage else { return Err(fault!("this is no fragment shader")) };
        self.check_target_write(write, abi)?;
        let (size, row) = (self.gpu.register_bytes(), self.row_bytes(write.lanes, 4));
        // Each output, the offset of the first lane's element, and the size of an element.
        let (mut fields, mut end) = (Vec::new(), if write.has_first_alpha { row } else { 0 });
        let mut add = |output: Option<Output>, skipped: u32, bytes: u32, length: u32| {
            fields.extend(output.map(|output| (output, end + skipped, bytes)));
            end += length;
        };
        if abi.has_sample_mask {
            add(Some(Output::SampleMask), 2 * group % size, 2, size);
        }
        for (index, component) in (0..4 << u32::from(write.has_second_colour)).map(|row: u32| (row / 4, row % 4)) {
            add(
                (!write.is_null).then_some(Output::Color { location: write.binding.into(), index, component }),
                0,
                4,
                row,
            );
        }
        if abi.has_depth {
            add(Some(Output::Depth), 0, 4, row);
        }
        if abi.has_stencil {
            add(Some(Output::Stencil), 0, 1, size);
        }
        request.expect_payload(end)?;
        let is_covered =
            |lane: &u32| self.thread.fragments.get((group + lane) as usize).is_some_and(|it| it.pixel.covered);
        let written: u32 = lanes(request.lanes).filter(is_covered).map(|lane| 1 << lane).sum();
        self.check_writers(written)?;
        for lane in lanes(written) {
            let fragment = &mut self.thread.fragments[(group + lane) as usize];
            if std::mem::replace(&mut fragment.is_written, write.is_last) {
                return Err(fault!("follows the last write of its pixels"));
            }
            for &(output, start, bytes) in &fields {
                match request.read(&self.thread.registers, start + lane * bytes, bytes)?.defined() {
                    Some(bits) => fragment.outputs.insert(output, bits as u32),
                    None => fragment.outputs.remove(&output),
                };
            }
        }
        Ok(())
    }

    fn check_target_write(&self, write: &TargetWrite, abi: &FragmentAbi) -> Result<()> {
        let extras = [write.has_sample_mask, write.has_depth, write.has_stencil];
        if write.group != self.inst.group {
            Err(fault!("the descriptor is for another group of lanes"))
        } else if u32::from(write.binding) >= self.run.metadata.descriptors.render_targets
            || write.binding != write.target
        {
            Err(fault!("names no render target that is declared"))
        } else if self.gpu == Gpu::Xe2 && extras != [abi.has_sample_mask, abi.has_depth, abi.has_stencil] {
            Err(fault!("has other outputs than are declared"))
        } else if abi.has_stencil && u32::from(write.lanes) > self.gpu.native_width() {
            Err(fault!("is too wide for a stencil reference"))
        } else {
            Ok(())
        }
    }

    pub(super) fn interpolate(&mut self, message: &Interpolate, request: &Request) -> Result<Reply> {
        self.expect_lanes(message.lanes)?;
        let (size, native, row) =
            (self.gpu.register_bytes(), self.gpu.native_width(), self.row_bytes(message.lanes, 4));
        let of = |lane: u32| -> Option<Barycentrics> {
            let pixel = self.thread.fragments.get((u32::from(self.inst.group) + lane) as usize)?.pixel;
            Some(if message.is_linear { pixel.linear } else { pixel.perspective })
        };
        let mut reply = Reply::new();
        for lane in lanes(request.lanes) {
            let given = |axis: u32| request.dword(&self.thread.registers, axis * row + 4 * lane);
            let sixteenths = match message.at {
                InterpolateAt::Offset(offset) => offset.map(|it| Word::new(it as u32)),
                InterpolateAt::LaneOffsets => [given(0)?, given(1)?],
                InterpolateAt::Sample(_) | InterpolateAt::Centroid => [Word::new(0); 2],
            };
            let [x, y] = sixteenths.map(|word| word.extract(0, 4, true).defined().map(|it| it as i32 as f32 / 16.0));
            let moved = || {
                let [origin, right, below] = [0, 1, 2].map(|index| of(lane & !3 | index));
                Some(barycentrics_at_offset(of(lane)?, [origin?, right?, below?], [x?, y?]))
            };
            for component in 0..2 {
                let value = moved().map_or(UNDEFINED, |it| Value::new(it[component as usize].to_bits().into()));
                reply.push(((lane / native * 2 + component) * size + lane % native * 4, 4, value));
            }
        }
        Ok(reply)
    }
}
