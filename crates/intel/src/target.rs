//! Intel's chips as the rest of prismc sees them.

use std::sync::LazyLock;

use prismc_ir::{Shader, Stage};
use prismc_machine::anatomy::Anatomy;
use prismc_machine::target::{CodeSettings, Executable, GivenMetadata, Measurable, Target, TargetError};
use prismc_workload::{Outcome, RunError, Workload};

use crate::backend::{self, Binary};
use crate::isa::Program;
use crate::stats::{self, Measured};
use crate::{Gpu, emit, lower, sim};

impl Gpu {
    fn check_width(self, wanted: Option<u32>) -> Result<Option<u32>, TargetError> {
        match wanted.filter(|&lanes| !self.has_subgroup_size(lanes)) {
            Some(lanes) => Err(TargetError::unsupported_subgroup_size(lanes)),
            None => Ok(wanted),
        }
    }
}

impl Target for Gpu {
    fn name(&self) -> &'static str {
        Gpu::name(*self)
    }

    fn description(&self) -> &'static str {
        match self {
            Self::Dg2 => "Intel Arc A770 (Xe-HPG), SIMD8, 16 and 32",
            Self::Xe2 => "Intel Lunar Lake (Xe2-LPG), SIMD16 and 32",
        }
    }

    fn passes(&self) -> &'static [(&'static str, &'static str)] {
        static PASSES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| [backend::PASSES, emit::PASSES].concat());
        &PASSES
    }

    fn key_statistics(&self) -> &'static [&'static str] {
        &["Instructions", "Cycles", "SENDs", "Max live registers", "Max dispatch width", "Spills", "Code size"]
    }

    fn has_subgroup_size(&self, lanes: u32) -> bool {
        self.widths().contains(&lanes)
    }

    fn subgroup_size(&self, shader: &Shader, wanted: Option<u32>) -> Result<u32, TargetError> {
        backend::subgroup_size(shader, *self, self.check_width(wanted)?)
    }

    fn lower(&self, shader: &mut Shader, width: u32, settings: &prismc_opt::Settings) -> Result<(), TargetError> {
        lower::lower(shader, *self, width, settings)
    }

    fn generate(
        &self,
        shader: &Shader,
        width: u32,
        settings: &CodeSettings,
    ) -> Result<Box<dyn Executable>, TargetError> {
        Ok(Box::new(backend::compile(shader, *self, width, settings)?))
    }

    fn disassemble(&self, code: &[u8], subgroup_size: Option<u32>) -> Result<String, TargetError> {
        self.check_width(subgroup_size)?;
        Ok(Program::decode(*self, code)?.listing())
    }

    fn adopt(&self, code: &[u8], given: &GivenMetadata) -> Result<Box<dyn Measurable>, TargetError> {
        Ok(Box::new(Measured::foreign(*self, code, self.check_width(given.subgroup_size)?)?))
    }
}

impl Measurable for Binary {
    fn stage(&self) -> Stage {
        self.metadata.stage.kind()
    }

    fn subgroup_size(&self) -> u32 {
        self.metadata.width
    }

    fn programs(&self) -> Vec<&'static str> {
        vec![stats::program_name(self.stage(), self.metadata.width)]
    }

    fn statistics(&self, program: usize) -> Result<Vec<(&'static str, f64)>, TargetError> {
        Measured::own(self)?.statistics(program)
    }

    fn anatomy(&self, program: usize) -> Result<Anatomy, TargetError> {
        Measured::own(self)?.anatomy(program)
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
        Ok(Program::decode(self.metadata.gpu, &self.bytes[..self.metadata.code_bytes as usize])?.listing())
    }

    fn simulate(&self, workload: &Workload) -> Result<Outcome, RunError> {
        sim::simulate(&self.bytes, &self.metadata, workload)
    }

    fn keeps_denormals(&self) -> bool {
        self.keeps_denormals
    }
}
