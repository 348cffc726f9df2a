//! Launches each stage, and runs the instructions that only one of them has.

use prismc_machine::sim::{PrivateMemory, Word, lanes, local_id, workgroups};
use prismc_workload::{Draw, Launch, NumberKind, Output, Outputs, Pixel, Triangle, interpolate};

use super::driver::varying_indices;
use super::group::{Group, Reader, narrow, widen};
use super::{Components, NOTHING, Result, Run, fault, known};
use crate::abi::{self, Coefficient, ComputeAbi, FragmentAbi, Shading, StageAbi, Varying, VertexAbi};
use crate::isa::{Decoded, Field, Inst, LANES, Modifier, Opcode, Size, Special};
use crate::stats::{register_halves, threads};

const TILE_SIDE: u32 = 32;

impl Run<'_> {
    fn launch(&mut self, count: u32) -> Result<Group> {
        self.budget.spend(u64::from(self.binary.metadata.scratch_bytes) + 256)?;
        Ok(Group::new(count, self.binary.metadata.scratch_bytes))
    }

    pub(super) fn dispatch(&mut self, program: &[Decoded], abi: &ComputeAbi, counts: [u32; 3]) -> Result<()> {
        let invocations = abi.workgroup_size.into_iter().fold(1, u32::saturating_mul);
        let room = threads(register_halves(program));
        if !(1..=room.into()).contains(&invocations) || abi.shared_bytes > abi::MOST_SHARED_BYTES {
            return Err(fault!("{abi:?} cannot be launched on a core that has room for {room} threads"));
        }
        for workgroup in workgroups(counts) {
            self.budget.spend(u64::from(abi.shared_bytes) / 64)?;
            // Zeros, as in the interpreter: reading shared memory before writing it is no fault of the compiler.
            self.shared = PrivateMemory::new(abi.shared_bytes, Word::new(0));
            let mut groups = Vec::new();
            for first in (0..invocations).step_by(LANES as usize) {
                groups.push(Group { workgroup, first, ..self.launch(invocations - first)? });
            }
            while !groups.is_empty() {
                for group in &mut groups {
                    self.resume(program, group)?;
                }
                groups.retain(|group| group.next.is_some());
            }
        }
        Ok(())
    }

    pub(super) fn special(&self, special: Special, group: &Group, lane: usize) -> Result<u32> {
        use Special::*;
        let (index, axis) = (group.first + lane as u32, usize::from(special.code() % 4));
        let compute = match self.binary.metadata.stage {
            StageAbi::Compute(abi) if self.next.is_none() => Some(abi.workgroup_size),
            _ => None,
        };
        Ok(match (special, compute, group.lanes[lane].pixel, &self.workload.launch) {
            (Lane, ..) => lane as u32,
            (ActiveLanes, ..) => group.active.count_ones(),
            (ActiveLanesBelow, ..) => (group.active & ((1 << lane) - 1)).count_ones(),
            (GroupX | GroupY | GroupZ, Some(_), ..) => group.workgroup[axis],
            (SizeX | SizeY | SizeZ, Some(size), ..) => size[axis],
            (LocalX | LocalY | LocalZ, Some(size), ..) => local_id(index, size)[axis],
            (GlobalX | GlobalY | GlobalZ, Some(size), ..) => {
                group.workgroup[axis].wrapping_mul(size[axis]).wrapping_add(local_id(index, size)[axis])
            }
            (LocalIndex, Some(_), ..) => index,
            (Subgroup, Some(_), ..) => index / LANES,
            (GlobalX | GlobalY, _, Some(pixel), _) => [pixel.x, pixel.y][axis],
            (GroupZ | SamplesLog2, _, Some(_), _) => 0,
            (SampleMaskIn, _, Some(pixel), _) => pixel.covered.into(),
            (Coverage | IsNoHelper, _, Some(_), _) => (!group.is_helper(lane)).into(),
            (BackFacing, _, Some(_), Launch::Fragment(triangle)) => (!triangle.front_facing).into(),
            _ => return Err(fault!("this program has no such register")),
        })
    }

    pub(super) fn draw(&mut self, program: &[Decoded], abi: &VertexAbi, draw: &Draw) -> Result<Vec<Option<Outputs>>> {
        let mut vertices = Vec::new();
        for first in (0..draw.vertex_count).step_by(LANES as usize) {
            let mut group = self.launch(draw.vertex_count - first)?;
            for (lane, index) in group.lanes.iter_mut().zip(first..) {
                lane.registers.set(abi::VERTEX_INDEX, Size::B32, Word::new(draw.first_vertex.wrapping_add(index)));
                lane.registers.set(abi::INSTANCE, Size::B32, Word::new(draw.instance));
                lane.outputs =
                    vec![Word::UNDEFINED; abi.clip_distances_index() as usize + usize::from(abi.clip_distances)];
            }
            self.run_alone(program, &mut group)?;
            if !group.has_ended_outputs {
                return Err(fault!("no instruction ended the vertex's outputs"));
            }
            vertices.extend(group.lanes.iter().map(|lane| Some(vertex_outputs(abi, &lane.outputs))));
        }
        Ok(vertices)
    }

    pub(super) fn store_output(&self, inst: &Inst, group: &mut Group) -> Result<()> {
        let is_store = inst.op.opcode == Opcode::StoreOutput;
        if std::mem::replace(&mut group.has_ended_outputs, !is_store || inst.op.has(Field::Last)) {
            return Err(fault!("the outputs have been ended"));
        }
        for lane in lanes(if is_store { group.active } else { 0 }) {
            let [data, index] = [0, 1].map(|source| self.reader(group, lane).word(inst.sources[source]));
            let output = group.lanes[lane].outputs.get_mut(known(index, "index")? as usize);
            *output.ok_or_else(|| fault!("the metadata has no output {}", index.bits))? = data;
        }
        Ok(())
    }

    pub(super) fn shade(
        &mut self,
        program: &[Decoded],
        abi: &FragmentAbi,
        triangle: &Triangle,
    ) -> Result<Vec<Option<Outputs>>> {
        let has_mask = program.iter().any(|decoded| decoded.inst.op.opcode == Opcode::SampleMask);
        let epilogue_tests = abi.exports.iter().any(|export| matches!(export.output, Output::Depth | Output::Stencil));
        let mut invocations = vec![None; triangle.pixel_count()];
        for pixels in triangle.quads().as_flattened().chunks(LANES as usize) {
            let mut group = self.launch(pixels.len() as u32)?;
            for (index, (lane, &pixel)) in group.lanes.iter_mut().zip(pixels).enumerate() {
                lane.pixel = Some(pixel);
                group.helpers |= u64::from(!pixel.covered) << index;
                if abi.per_sample {
                    lane.registers.set(0, Size::B16, Word::new(0));
                    lane.registers.set(abi::SHADED_SAMPLES, Size::B16, Word::new(1));
                }
            }
            self.run_alone(program, &mut group)?;
            let alive = group.launched() & !group.helpers;
            let kept =
                |lane: usize| group.lanes[lane].registers.get(abi::SHADED_SAMPLES, Size::B16).defined() == Some(1);
            if alive & !group.active != 0 || (abi.per_sample && !lanes(alive).all(kept)) {
                return Err(fault!("a lane reaches the epilogue inactive, or without its mask of samples"));
            }
            if alive & group.tested != if has_mask && !epilogue_tests { alive } else { 0 } {
                return Err(fault!("a sample is not tested exactly once"));
            }
            for lane in lanes(alive) {
                invocations[triangle.pixel_index(&pixels[lane])] = exports(abi, &group, lane)?;
            }
        }
        Ok(invocations)
    }

    /// There is one sample.
    pub(super) fn mask_samples(&self, inst: &Inst, group: &mut Group, lane: usize) -> Result<()> {
        if group.is_helper(lane) {
            return Ok(());
        }
        let [affected, alive] =
            [0, 1].map(|source| self.reader(group, lane).word(inst.sources[source]).extract(0, 1, false));
        match (known(affected, "mask")?, known(alive, "mask")?) {
            _ if group.lanes[lane].pixel.is_none() => return Err(fault!("only fragments have samples")),
            (0, _) => {}
            _ if group.tested >> lane & 1 != 0 => return Err(fault!("the sample has been tested")),
            (_, 0) => group.helpers |= 1 << lane,
            _ if !group.has_waited_for_pixel => return Err(fault!("it tests without waiting for the pixel")),
            _ => group.tested |= 1 << lane,
        }
        Ok(())
    }

    /// With one sample, every position is the centre.
    pub(super) fn interpolate(&self, inst: &Inst, reader: Reader) -> Result<Components> {
        let (StageAbi::Fragment(abi), Launch::Fragment(triangle), Some(pixel)) =
            (&self.binary.metadata.stage, &self.workload.launch, reader.group.lanes[reader.lane].pixel)
        else {
            return Err(fault!("only fragments have varyings"));
        };
        let coefficient =
            |index: u32| abi.coefficients.get(index as usize).ok_or_else(|| fault!("the metadata has no cf{index}"));
        let (opcode, mut result) = (inst.op.opcode, NOTHING);
        let Some(first) = reader.word(inst.sources[0]).defined() else { return Ok(NOTHING) };
        if opcode == Opcode::LoadCoefficients {
            return Ok(plane(triangle, coefficient(first)?, &pixel).map(Word::new));
        }
        let divides = opcode == Opcode::IteratePerspective;
        if divides && *coefficient(inst.sources[1].value)? != Coefficient::InverseW {
            return Err(fault!("it does not divide by 1/w"));
        }
        for (word, index) in result.iter_mut().zip(first..).take(inst.op.result_components().into()) {
            let coefficient = coefficient(index)?;
            let number = match (coefficient, at_corners(triangle, coefficient), divides) {
                (Coefficient::InverseW, _, false) => pixel.w.recip(),
                (Coefficient::Depth, _, false) => pixel.z,
                (Coefficient::PointCoord(_), ..) => 0.5,
                (_, (values, Shading::Linear), false) => interpolate(values, pixel.linear),
                (_, (values, Shading::Perspective), true) => interpolate(values, pixel.perspective),
                _ => return Err(fault!("cf{index} is {coefficient:?}")),
            };
            *word = Word::new(narrow(number, inst.result.size));
        }
        Ok(result)
    }
}

fn at_corners(triangle: &Triangle, coefficient: &Coefficient) -> ([f32; 3], Shading) {
    match *coefficient {
        Coefficient::InverseW => (triangle.corners.map(|corner| corner.w.recip()), Shading::Linear),
        Coefficient::Depth => (triangle.corners.map(|corner| corner.z), Shading::Linear),
        Coefficient::PointCoord(_) => ([0.5; 3], Shading::Linear),
        Coefficient::PrimitiveId => ([0.0; 3], Shading::Flat),
        Coefficient::Varying(Varying::Location(location), component @ 0..4, shading) => {
            (triangle.varying(location, component.into()).map(f32::from_bits), shading)
        }
        Coefficient::Varying(.., shading) => ([0.0; 3], shading),
    }
}

/// The slopes along x and y, and the value at the corner of the pixel's tile.
fn plane(triangle: &Triangle, coefficient: &Coefficient, pixel: &Pixel) -> [u32; 4] {
    let (values, shading) = at_corners(triangle, coefficient);
    if shading == Shading::Flat {
        return [0, 0, values[0].to_bits(), 0];
    }
    let [(x0, y0, v0), (x1, y1, v1), (x2, y2, v2)] = [0, 1, 2].map(|index| {
        let corner = triangle.corners[index];
        let w = if shading == Shading::Perspective { corner.w } else { 1.0 };
        (f64::from(corner.x), f64::from(corner.y), f64::from(values[index] / w))
    });
    let area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0);
    let along_x = ((v1 - v0) * (y2 - y0) - (v2 - v0) * (y1 - y0)) / area;
    let along_y = ((v2 - v0) * (x1 - x0) - (v1 - v0) * (x2 - x0)) / area;
    let [x, y] = [pixel.x, pixel.y].map(|at| f64::from(at - at % TILE_SIDE));
    [along_x, along_y, v0 + along_x * (x - x0) + along_y * (y - y0), 0.0].map(|number| (number as f32).to_bits())
}

/// What is undefined is left out, here and in `exports`.
fn vertex_outputs(abi: &VertexAbi, words: &[Word]) -> Outputs {
    let at = |index: u32| words[index as usize];
    let mut all = Vec::from_iter((0..4).map(|axis| (Output::Position(axis), at(axis))));
    for (varying, first, count) in varying_indices(abi) {
        all.extend((0..count).filter_map(|component| match varying {
            Varying::Location(location) => Some((Output::Varying { location, component }, at(first + component))),
            Varying::CullDistances(n) => Some((Output::CullDistance(4 * n + component), at(first + component))),
            _ => None,
        }));
    }
    all.extend(abi.point_size.then(|| (Output::PointSize, at(abi.point_size_index()))));
    all.extend(abi.layer.then(|| (Output::Layer, at(abi.layer_index()).extract(0, 16, false))));
    all.extend(abi.viewport.then(|| (Output::ViewportIndex, at(abi.layer_index()).extract(16, 16, false))));
    all.extend((0..abi.clip_distances.into()).map(|n| (Output::ClipDistance(n), at(abi.clip_distances_index() + n))));
    all.into_iter().filter_map(|(output, word)| Some((output, word.defined()?))).collect()
}

/// What the epilogue finds; `None` if it is to write nothing.
fn exports(abi: &FragmentAbi, group: &Group, lane: usize) -> Result<Option<Outputs>> {
    let opaque = (Output::Color { location: 0, index: 0, component: 3 }, 1f32.to_bits());
    let mut outputs = Outputs::from_iter(abi.is_opaque.then_some(opaque));
    for export in &abi.exports {
        let (half, size) = (export.half(), export.size);
        group.check_arrived(half..half + size.halves())?;
        let word =
            group.lanes[lane].registers.get(half, size).low().extract(0, size.bits(), export.kind == NumberKind::Sint);
        let widened = |bits: u32| if export.kind == NumberKind::Float { widen(bits, size).to_bits() } else { bits };
        outputs.extend(word.defined().map(|bits| (export.output, widened(bits))));
    }
    Ok(outputs.remove(&Output::SampleMask).is_none_or(|mask| mask & 1 != 0).then_some(outputs))
}
