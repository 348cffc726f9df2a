//! A strict simulator of gfx1030. It runs the bytes of a compute, vertex or fragment shader, and reports a fault where
//! hardware would misbehave or might only seem to work. `docs/rdna2-simulator.md` lists the rules.

mod access;
mod arithmetic;
mod compute;
mod condition;
mod control;
mod cross_lane;
mod device;
mod fragment;
mod image;
mod integer;
mod memory;
mod program;
mod scalar;
mod stage;
#[cfg(test)]
mod tests;
mod vector;
mod vertex;
mod waits;
mod wave;

use prismc_machine::fault;
use prismc_machine::sim::StepBudget;
use prismc_workload::{Launch, Outcome, RunError, Workload};

use crate::abi::{Metadata, StageAbi};
use crate::isa::WaveSize;
use crate::limits::{MAX_LDS_BYTES, MAX_SCRATCH_BYTES_PER_WAVE, MAX_SGPRS, MAX_VGPRS};
use device::Device;
use program::Program;

type Result<T> = std::result::Result<T, RunError>;

/// Runs machine code on a workload. A fault names the byte offset and the instruction that broke a rule.
pub fn simulate(code: &[u8], metadata: &Metadata, workload: &Workload) -> Result<Outcome> {
    check_metadata(metadata)?;
    let program = Program::new(code, metadata)?;
    let device = Device::new(code, metadata, workload)?;
    let mut run = Run {
        metadata,
        workload,
        program: &program,
        device,
        budget: StepBudget(workload.step_limit / u64::from(metadata.wave.lanes())),
        waves: 0,
    };
    let invocations = match (&metadata.stage, &workload.launch) {
        (StageAbi::Compute(abi), Launch::Compute { groups }) => run.dispatch(abi, *groups).map(|()| Vec::new()),
        (StageAbi::Vertex(abi), Launch::Vertex(draw)) => run.draw(abi, draw),
        (StageAbi::Fragment(abi), Launch::Fragment(triangle)) => run.shade(abi, triangle),
        _ => Err(RunError::Unsupported("the workload is for another stage".into())),
    }?;
    Ok(Outcome { resources: run.device.into_resources(), invocations })
}

/// The state that outlives a wave.
struct Run<'a> {
    metadata: &'a Metadata,
    workload: &'a Workload,
    program: &'a Program,
    device: Device,
    budget: StepBudget,
    /// How many waves have been launched.
    waves: u32,
}

/// Checks that the hardware can launch what the metadata asks for.
fn check_metadata(metadata: &Metadata) -> Result<()> {
    let shared_vgprs =
        if metadata.wave == WaveSize::Wave64 { MAX_VGPRS.saturating_sub(metadata.vgprs) & !3 } else { 0 };
    let limits = [
        ("VGPRs", metadata.vgprs, MAX_VGPRS),
        ("shared VGPRs", metadata.shared_vgprs, shared_vgprs),
        ("SGPRs", metadata.sgprs, MAX_SGPRS),
        ("user SGPRs", metadata.user_sgprs.len() as u32, metadata.max_user_sgprs() as u32),
        ("bytes of LDS", metadata.lds_bytes, MAX_LDS_BYTES),
        ("bytes of scratch", metadata.scratch_bytes, MAX_SCRATCH_BYTES_PER_WAVE / metadata.wave.lanes()),
    ];
    match limits.into_iter().find(|&(_, declared, limit)| declared > limit) {
        Some((what, declared, limit)) => Err(fault!("{declared} {what} are declared, and the limit is {limit}")),
        None => Ok(()),
    }
}
