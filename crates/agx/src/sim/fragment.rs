//! Runs a fragment shader: interpolation, the tests of its sample, and what the epilogue finds.

use prismc_machine::sim::{Word, lanes};
use prismc_workload::{Launch, NumberKind, Output, Outputs, Pixel, Triangle, interpolate};

use super::group::{Group, Reader, narrow, widen};
use super::{Components, NOTHING, Result, Run, fault, known};
use crate::abi::{self, Coefficient, FragmentAbi, Shading, StageAbi, Varying};
use crate::isa::{Decoded, Inst, LANES, Opcode, Size};

const TILE_SIDE: u32 = 32;

impl Run<'_> {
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

/// What the epilogue finds, less what is undefined; `None` if it is to write nothing.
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
