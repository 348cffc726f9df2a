//! Mali as the rest of prismc sees it.

use std::sync::LazyLock;

use prismc_ir::{Alu, Scalar, Shader, Stage, eval};
use prismc_machine::anatomy::Anatomy;
use prismc_machine::target::{
    CodeSettings, Executable, GivenMetadata, Measurable, Preload, Target, TargetError, only_subgroup_size,
};
use prismc_workload::{Outcome, Output, Outputs, RunError, Workload};

use crate::abi::{MOST_INVERSE_W, StageAbi, VIEWPORT_OFFSET, VIEWPORT_SCALE, Varying};
use crate::backend::{self, Binary};
use crate::isa::Architecture;
use crate::stats::{self, Foreign, Measured};
use crate::{Gpu, emit, lower, sim};

/// It is for a static reference, since the metadata of each shader keeps one.
impl Target for &'static Gpu {
    fn name(&self) -> &'static str {
        self.name
    }

    fn description(&self) -> &'static str {
        self.description
    }

    fn passes(&self) -> &'static [(&'static str, &'static str)] {
        static PASSES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| [backend::PASSES, emit::PASSES].concat());
        &PASSES
    }

    fn narrows_relaxed(&self) -> bool {
        lower::options(self).narrows_relaxed
    }

    fn key_statistics(&self) -> &'static [&'static str] {
        match self.architecture() {
            Architecture::Bifrost => {
                &["Instructions", "Cycles", "Clauses", "Registers used", "Threads", "Spills", "Code size"]
            }
            Architecture::Valhall => &["Instructions", "Cycles", "Registers used", "Threads", "Spills", "Code size"],
        }
    }

    fn has_subgroup_size(&self, lanes: u32) -> bool {
        lanes == Gpu::subgroup_size(self)
    }

    fn subgroup_size(&self, _: &Shader, wanted: Option<u32>) -> Result<u32, TargetError> {
        only_subgroup_size(Gpu::subgroup_size(self), wanted)
    }

    fn lower(&self, shader: &mut Shader, _: u32, settings: &prismc_opt::Settings) -> Result<(), TargetError> {
        lower::lower(shader, self, settings)
    }

    fn generate(&self, shader: &Shader, _: u32, settings: &CodeSettings) -> Result<Box<dyn Executable>, TargetError> {
        Ok(Box::new(backend::compile(shader, self, settings)?))
    }

    fn disassemble(&self, code: &[u8], subgroup_size: Option<u32>) -> Result<String, TargetError> {
        only_subgroup_size(Gpu::subgroup_size(self), subgroup_size)?;
        stats::list_raw(code, self.architecture())
    }

    fn adopt(&self, code: &[u8], given: &GivenMetadata) -> Result<Box<dyn Measurable>, TargetError> {
        only_subgroup_size(Gpu::subgroup_size(self), given.subgroup_size)?;
        Ok(Box::new(Foreign::new(code, self)?))
    }
}

impl Measurable for Binary {
    fn stage(&self) -> Stage {
        self.metadata.stage.kind()
    }

    fn subgroup_size(&self) -> u32 {
        self.metadata.gpu.subgroup_size()
    }

    fn programs(&self) -> Vec<&'static str> {
        stats::program_names(self.stage(), self.metadata.parts.len())
    }

    fn statistics(&self, program: usize) -> Result<Vec<(&'static str, f64)>, TargetError> {
        Ok(Measured::own(self, program)?.statistics())
    }

    fn anatomy(&self, program: usize) -> Result<Anatomy, TargetError> {
        Measured::own(self, program)?.anatomy()
    }

    fn preloads(&self) -> Vec<Preload> {
        stats::preloads(&self.metadata)
    }
}

impl Executable for Binary {
    fn code(&self) -> &[u8] {
        &self.bytes
    }

    fn code_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    fn listing(&self) -> Result<String, TargetError> {
        stats::list_own(self)
    }

    fn simulate(&self, workload: &Workload) -> Result<Outcome, RunError> {
        sim::simulate(&self.bytes, &self.metadata, workload)
    }

    fn is_robust(&self) -> bool {
        false
    }

    fn finish_outputs(&self, outcome: &mut Outcome) {
        for outputs in outcome.invocations.iter_mut().flatten() {
            multiply_by_w(outputs, &self.metadata.stage);
            to_window_coordinates(outputs);
            outputs.entry(Output::PointSize).and_modify(|size| *size = rounded_to_half(*size));
        }
        outcome.apply_sample_mask();
    }
}

fn multiply_by_w(outputs: &mut Outputs, stage: &StageAbi) {
    let StageAbi::Vertex(vertex) = stage else { return };
    let w = outputs.get(&Output::Position(3)).copied();
    let is_scaled = |location| vertex.varyings.iter().any(|placed| placed.varying == Varying::LocationTimesW(location));
    outputs.retain(|output, word| match *output {
        Output::Varying { location, .. } if is_scaled(location) => {
            w.map(|w| *word = float(Alu::FMul, [*word, w, 0])).is_some()
        }
        _ => true,
    });
}

fn float(alu: Alu, [a, b, c]: [u32; 3]) -> u32 {
    eval::scalar(alu, Scalar::F32, Scalar::F32, [a, b, c, 0].map(u64::from)) as u32
}

fn rounded_to_half(word: u32) -> u32 {
    let half = eval::scalar(Alu::FConvert, Scalar::F16, Scalar::F32, [word.into(), 0, 0, 0]);
    eval::scalar(Alu::FConvert, Scalar::F32, Scalar::F16, [half, 0, 0, 0]) as u32
}

/// Mali leaves the division by w and the viewport to the shader. Without a w, no component has a value.
fn to_window_coordinates(outputs: &mut Outputs) {
    let Some(w) = outputs.get_mut(&Output::Position(3)) else {
        return outputs.retain(|output, _| !matches!(output, Output::Position(_)));
    };
    let bounded_below = float(Alu::FMax, [float(Alu::FRcp, [*w, 0, 0]), (-MOST_INVERSE_W).to_bits(), 0]);
    let inverse = float(Alu::FMin, [bounded_below, MOST_INVERSE_W.to_bits(), 0]);
    *w = inverse;
    for (axis, (scale, offset)) in (0..).zip(VIEWPORT_SCALE.into_iter().zip(VIEWPORT_OFFSET)) {
        outputs.entry(Output::Position(axis)).and_modify(|clip| {
            *clip = float(Alu::FFma, [float(Alu::FMul, [*clip, inverse, 0]), scale.to_bits(), offset.to_bits()]);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_window(clip: [Option<f32>; 4]) -> [Option<f32>; 4] {
        let written = (0..).zip(clip).filter_map(|(axis, value)| Some((Output::Position(axis), value?.to_bits())));
        let mut outputs = Outputs::from_iter(written);
        to_window_coordinates(&mut outputs);
        [0, 1, 2, 3].map(|axis| outputs.get(&Output::Position(axis)).map(|&bits| f32::from_bits(bits)))
    }

    #[test]
    fn positions_are_divided_by_w_and_mapped_to_the_viewport() {
        assert_eq!(in_window([2.0, -1.0, 1.0, 2.0].map(Some)), [672.0, 136.0, 0.5, 0.5].map(Some));
        assert_eq!(in_window([Some(0.0), None, None, Some(0.0)]), [Some(352.0), None, None, Some(32768.0)]);
        assert_eq!(in_window([None, None, None, Some(f32::NAN)])[3], Some(-32768.0));
        assert_eq!(in_window([Some(1.0), Some(1.0), Some(1.0), None]), [None; 4]);
    }

    #[test]
    fn point_sizes_round_to_the_even_half() {
        let rounded = [2049.0f32, 2051.0, 1e6].map(|size| f32::from_bits(rounded_to_half(size.to_bits())));
        assert_eq!(rounded, [2048.0, 2052.0, f32::INFINITY]);
    }
}
