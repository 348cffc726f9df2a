//! R500 as the rest of prismc sees it.

use prismc_ir::{Flags, Pos, Shader, Stage};
use prismc_machine::anatomy::Anatomy;
use prismc_machine::target::{
    CodeSettings, Executable, GivenMetadata, Measurable, Target, TargetError, only_subgroup_size,
};
use prismc_workload::{Outcome, RunError, Workload};

use crate::abi::Interface;
use crate::isa::Program;
use crate::stats::Statistics;
use crate::{anatomy, compile, lower, sim};

/// Nothing joins more invocations than the four pixels of a quad.
const QUAD: u32 = 4;

/// The Radeon X1600.
pub struct Rv530;

/// A program's bytes. Another compiler's have an empty interface.
pub(crate) struct Binary {
    pub stage: Stage,
    pub bytes: Vec<u8>,
    pub interface: Interface,
    /// Each instruction's place in the source, if `explain` has asked.
    pub positions: Option<Vec<Pos>>,
}

impl Target for Rv530 {
    fn name(&self) -> &'static str {
        "r500"
    }

    fn description(&self) -> &'static str {
        "ATI R500 (RV530, Radeon X1600): vertex and fragment shaders"
    }

    fn passes(&self) -> &'static [(&'static str, &'static str)] {
        compile::PASSES
    }

    fn key_statistics(&self) -> &'static [&'static str] {
        &["Instructions", "Cycles", "Texture", "Temps", "Constants"]
    }

    fn has_subgroup_size(&self, lanes: u32) -> bool {
        lanes == QUAD
    }

    fn subgroup_size(&self, _: &Shader, wanted: Option<u32>) -> Result<u32, TargetError> {
        only_subgroup_size(QUAD, wanted)
    }

    fn runs_vulkan(&self) -> bool {
        false
    }

    fn inherent_freedoms(&self) -> Flags {
        Flags::NO_NAN | Flags::NO_INF | Flags::NO_SIGNED_ZERO
    }

    fn lower(&self, shader: &mut Shader, _: u32, settings: &prismc_opt::Settings) -> Result<(), TargetError> {
        lower::lower(shader, settings)
    }

    fn generate(&self, shader: &Shader, _: u32, settings: &CodeSettings) -> Result<Box<dyn Executable>, TargetError> {
        Ok(Box::new(compile::compile(shader, settings)?))
    }

    fn disassemble(&self, code: &[u8], subgroup_size: Option<u32>) -> Result<String, TargetError> {
        only_subgroup_size(QUAD, subgroup_size)?;
        Ok(Program::decode(code)?.to_string())
    }

    fn adopt(&self, code: &[u8], given: &GivenMetadata) -> Result<Box<dyn Measurable>, TargetError> {
        only_subgroup_size(QUAD, given.subgroup_size)?;
        let stage = Program::decode(code)?.stage();
        Ok(Box::new(Binary { stage, bytes: code.into(), interface: Interface::default(), positions: None }))
    }
}

impl Measurable for Binary {
    fn stage(&self) -> Stage {
        self.stage
    }

    fn subgroup_size(&self) -> u32 {
        QUAD
    }

    fn statistics(&self, _: usize) -> Result<Vec<(&'static str, f64)>, TargetError> {
        Ok(Statistics::new(&Program::decode(&self.bytes)?).named())
    }

    fn anatomy(&self, _: usize) -> Result<Anatomy, TargetError> {
        Ok(anatomy::anatomy(&Program::decode(&self.bytes)?, self.positions.as_deref()))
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
        let interface = self.interface.describe(if self.stage == Stage::Vertex { 'v' } else { 'r' });
        Ok(format!("{interface}{}", Program::decode(&self.bytes)?))
    }

    fn simulate(&self, workload: &Workload) -> Result<Outcome, RunError> {
        sim::simulate(&self.bytes, &self.interface, workload)
    }

    fn finish_outputs(&self, outcome: &mut Outcome) {
        sim::drop_signs_of_zeros(outcome);
    }
}
