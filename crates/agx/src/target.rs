//! AGX as the rest of prismc sees it.

use prismc_ir::Shader;
use prismc_machine::target::{
    CodeSettings, Executable, GivenMetadata, Measurable, Target, TargetError, only_subgroup_size,
};
use prismc_workload::{Outcome, Output, RunError, Workload};

use crate::abi::{Binary, StageAbi};
use crate::isa::LANES;
use crate::programs::{self, Programs};
use crate::select::POINT_SIZES;
use crate::{backend, lower, sim};

/// The target `agx`.
#[derive(Clone, Copy, Debug)]
pub struct G13;

impl Target for G13 {
    fn name(&self) -> &'static str {
        "agx"
    }

    fn description(&self) -> &'static str {
        "Apple AGX (G13: the M1)"
    }

    fn passes(&self) -> &'static [(&'static str, &'static str)] {
        backend::PASSES
    }

    fn key_statistics(&self) -> &'static [&'static str] {
        &["Instructions", "ALU", "GPRs", "Threads", "Spills", "Preamble instructions", "Code size"]
    }

    fn has_subgroup_size(&self, lanes: u32) -> bool {
        lanes == LANES
    }

    fn subgroup_size(&self, _: &Shader, wanted: Option<u32>) -> Result<u32, TargetError> {
        only_subgroup_size(LANES, wanted)
    }

    fn has_less_hardware(&self) -> bool {
        true
    }

    fn lower(&self, shader: &mut Shader, _: u32, settings: &prismc_opt::Settings) -> Result<(), TargetError> {
        lower::lower(shader, settings)
    }

    fn generate(&self, shader: &Shader, _: u32, settings: &CodeSettings) -> Result<Box<dyn Executable>, TargetError> {
        Ok(Box::new(backend::compile(shader, settings)?))
    }

    fn disassemble(&self, code: &[u8], subgroup_size: Option<u32>) -> Result<String, TargetError> {
        only_subgroup_size(LANES, subgroup_size)?;
        Ok(Programs::find(code)?.listing(code))
    }

    fn adopt(&self, code: &[u8], given: &GivenMetadata) -> Result<Box<dyn Measurable>, TargetError> {
        only_subgroup_size(LANES, given.subgroup_size)?;
        Ok(Box::new(Programs::find(code)?))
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
        programs::listing(self)
    }

    fn simulate(&self, workload: &Workload) -> Result<Outcome, RunError> {
        sim::simulate(self, workload)
    }

    fn is_robust(&self) -> bool {
        false
    }

    fn keeps_denormals(&self) -> bool {
        false
    }

    fn finish_outputs(&self, outcome: &mut Outcome) {
        // Unlike `f32::clamp`, the code makes a NaN the least size.
        let [least, most] = POINT_SIZES;
        let clamp = |size: &mut u32| *size = f32::from_bits(*size).max(least).min(most).to_bits();
        let tests_early = matches!(&self.metadata.stage, StageAbi::Fragment(abi) if abi.early_tests);
        for outputs in outcome.invocations.iter_mut().flatten() {
            outputs.retain(|output, _| !(tests_early && matches!(output, Output::Depth | Output::Stencil)));
            outputs.entry(Output::PointSize).and_modify(clamp);
            outputs.entry(Output::Stencil).and_modify(|stencil| *stencil &= 0xffff);
        }
        outcome.apply_sample_mask();
    }
}
