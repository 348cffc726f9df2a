//! A strict simulator of DG2 and Xe2. It runs the bytes of a compute, vertex or fragment shader, and reports a fault where
//! hardware would misbehave or might only seem to work. `docs/intel-simulator.md` lists the rules.

mod alu;
mod compute;
mod control;
mod device;
mod float;
mod fragment;
mod integer;
mod memory;
mod message;
mod program;
mod registers;
mod sampler;
mod sampler_parameters;
mod scoreboard;
mod swaps;
#[cfg(test)]
mod tests;
mod thread;
mod typed;
mod vertex;

use prismc_machine::fault;
use prismc_machine::sim::StepBudget;
use prismc_workload::{Launch, Outcome, RunError, Workload};

use crate::abi::{Metadata, StageAbi};
use device::Device;
use program::Program;

type Result<T> = std::result::Result<T, RunError>;

/// Runs machine code on a workload. A fault names the byte offset and the instruction that broke a rule.
pub fn simulate(bytes: &[u8], metadata: &Metadata, workload: &Workload) -> Result<Outcome> {
    let program = Program::new(bytes, metadata)?;
    let device = Device::new(bytes, metadata, workload)?;
    let mut run = Run { metadata, program: &program, device, budget: StepBudget(workload.step_limit) };
    let invocations = match (&metadata.stage, &workload.launch) {
        (StageAbi::Compute(abi), Launch::Compute { groups }) => run.dispatch(abi, *groups).map(|()| Vec::new()),
        (StageAbi::Vertex(abi), Launch::Vertex(draw)) => run.draw(abi, draw),
        (StageAbi::Fragment(abi), Launch::Fragment(triangle)) => run.shade(abi, triangle),
        _ => Err(RunError::Unsupported("the workload is for another stage".into())),
    }?;
    Ok(Outcome { resources: run.device.into_resources(), invocations })
}

/// The state that outlives a thread.
struct Run<'a> {
    metadata: &'a Metadata,
    program: &'a Program,
    device: Device<'a>,
    budget: StepBudget,
}

/// The lanes whose bits are set in a mask, in order.
fn lanes(mask: u32) -> impl Iterator<Item = u32> {
    prismc_machine::sim::lanes(mask.into()).map(|lane| lane as u32)
}

/// The mask of the first `count` lanes, or of as many bits.
fn low_lanes(count: u32) -> u32 {
    prismc_machine::sim::low_lanes(count) as u32
}
