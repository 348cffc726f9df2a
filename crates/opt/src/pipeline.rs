//! The order of the passes.

use prismc_ir::Shader;

use crate::{Config, Phase, Settings, TargetOptions, rewrite};

/// Why a shader cannot be lowered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It uses something that the target, or prismc, does not have.
    #[error("{0} is not supported")]
    Unsupported(String),
}

/// A target's own lowering of the IR, usually a [`rewrite`]. It sees scalar arithmetic and lowered memory accesses,
/// inputs and outputs, and what it emits is optimized further.
pub type TargetLowering<'a> = &'a dyn Fn(&mut Shader, Config) -> Result<(), Error>;

/// Optimizes a shader for SPIR-V output: vectors and paths stay.
pub fn optimize(shader: &mut Shader, settings: &Settings) {
    let config = Config { target: &TargetOptions::SPIRV, disabled: settings.disabled, phase: Phase::Main };
    rewrite(shader, config, |_, _| None);
}

/// Optimizes a shader and lowers it to the form that instruction selection takes.
pub fn lower(
    shader: &mut Shader,
    target: &TargetOptions,
    settings: &Settings,
    target_lowering: TargetLowering,
) -> Result<(), Error> {
    let config = Config { target, disabled: settings.disabled, phase: Phase::Main };
    rewrite(shader, config, |_, _| None);
    target_lowering(shader, config)?;
    rewrite(shader, Config { phase: Phase::Late, ..config }, |_, _| None);
    Ok(())
}
