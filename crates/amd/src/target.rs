//! RDNA2 as the rest of prismc sees it.

use std::sync::LazyLock;

use prismc_ir::{Shader, Stage};
use prismc_machine::anatomy::Anatomy;
use prismc_machine::target::{CodeSettings, Executable, GivenMetadata, Measurable, Target, TargetError};
use prismc_workload::{Outcome, RunError, Workload};

use crate::backend::{self, Binary};
use crate::isa::{self, DecodeError, WaveSize};
use crate::stats::Foreign;
use crate::{emit, lower, sim, stats};

/// The target `rdna2`.
#[derive(Clone, Copy, Debug)]
pub struct Gfx1030;

fn wave_of(lanes: u32) -> Result<WaveSize, TargetError> {
    WaveSize::from_lanes(lanes).ok_or_else(|| TargetError::unsupported_subgroup_size(lanes))
}

impl From<DecodeError> for TargetError {
    fn from(error: DecodeError) -> Self {
        Self::BadCode(error.to_string())
    }
}

impl Target for Gfx1030 {
    fn name(&self) -> &'static str {
        "rdna2"
    }

    fn description(&self) -> &'static str {
        "AMD RDNA2 (gfx1030: Radeon RX 6800 and 6900)"
    }

    fn passes(&self) -> &'static [(&'static str, &'static str)] {
        static PASSES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| [backend::PASSES, emit::PASSES].concat());
        &PASSES
    }

    fn key_statistics(&self) -> &'static [&'static str] {
        &["Instructions", "Inverse Throughput", "Latency", "VGPRs", "Subgroups per SIMD", "Spilled VGPRs", "Code size"]
    }

    fn has_subgroup_size(&self, lanes: u32) -> bool {
        wave_of(lanes).is_ok()
    }

    /// 64 lanes share the scalar work best, unless half of them would idle or a shuffle could not reach them.
    fn subgroup_size(&self, shader: &Shader, wanted: Option<u32>) -> Result<u32, TargetError> {
        let prefers_32 = match shader.stage {
            Stage::Compute => shader.invocations() <= 32,
            _ => lower::shuffles_across_halves(shader),
        };
        Ok(wave_of(wanted.unwrap_or(if prefers_32 { 32 } else { 64 }))?.lanes())
    }

    fn lower(
        &self,
        shader: &mut Shader,
        subgroup_size: u32,
        settings: &prismc_opt::Settings,
    ) -> Result<(), TargetError> {
        crate::select::check_stage(shader)?;
        Ok(lower::lower(shader, wave_of(subgroup_size)?, settings)?)
    }

    fn generate(
        &self,
        shader: &Shader,
        subgroup_size: u32,
        settings: &CodeSettings,
    ) -> Result<Box<dyn Executable>, TargetError> {
        Ok(Box::new(backend::compile(shader, wave_of(subgroup_size)?, settings)?))
    }

    fn disassemble(&self, code: &[u8], subgroup_size: Option<u32>) -> Result<String, TargetError> {
        Ok(isa::disassemble(code, wave_of(subgroup_size.unwrap_or(64))?)?)
    }

    fn adopt(&self, code: &[u8], given: &GivenMetadata) -> Result<Box<dyn Measurable>, TargetError> {
        Ok(Box::new(Foreign::new(code, wave_of(given.subgroup_size.unwrap_or(64))?, given)?))
    }
}

impl Measurable for Binary {
    fn stage(&self) -> Stage {
        self.metadata.stage.kind()
    }

    fn subgroup_size(&self) -> u32 {
        self.metadata.wave.lanes()
    }

    fn statistics(&self, _: usize) -> Result<Vec<(&'static str, f64)>, TargetError> {
        let measured = stats::measure(Binary::code(self), &self.metadata, Some(&self.counters))?;
        Ok(measured.into_iter().map(|(name, value)| (name, value as f64)).collect())
    }

    fn anatomy(&self, _: usize) -> Result<Anatomy, TargetError> {
        Ok(stats::anatomy_of_own(self)?)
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
        Ok(isa::disassemble(&self.bytes, self.metadata.wave)?)
    }

    fn simulate(&self, workload: &Workload) -> Result<Outcome, RunError> {
        sim::simulate(&self.bytes, &self.metadata, workload)
    }
}
