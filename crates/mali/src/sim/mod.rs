//! A strict simulator of Bifrost and Valhall. It runs the bytes of a compute, vertex or fragment shader, and reports a
//! fault where hardware would misbehave or might only seem to work. `docs/mali-simulator.md` lists the rules.

mod address;
mod arithmetic;
mod atomic;
mod attribute;
mod compute;
mod control;
mod conversion;
mod cross_lane;
mod descriptors;
mod device;
mod element;
mod float;
mod fragment;
mod integer;
mod issue;
mod memory;
mod message;
mod program;
mod scoreboard;
#[cfg(test)]
mod tests;
mod texture;
mod texture_operands;
mod varying;
mod vertex;
mod warp;

use prismc_machine::fault;
use prismc_machine::sim::{StepBudget, Word, known, word_or_undefined};
use prismc_workload::{Launch, Outcome, RunError, Workload};

use crate::abi::{Metadata, StageAbi};
use device::Device;
pub use fragment::blend_descriptor;
use program::Loaded;

type Result<T> = std::result::Result<T, RunError>;

/// Runs machine code on a workload. A fault names the byte offset and the instruction that broke a rule.
pub fn simulate(bytes: &[u8], metadata: &Metadata, workload: &Workload) -> Result<Outcome> {
    let parts = metadata.parts.iter().map(|part| Loaded::new(bytes, part, metadata.gpu)).collect::<Result<Vec<_>>>()?;
    let mut run = Run {
        metadata,
        workload,
        device: Device::new(bytes, metadata, workload)?,
        budget: StepBudget(workload.step_limit),
    };
    let invocations = match (&metadata.stage, &workload.launch, &parts[..]) {
        (StageAbi::Compute(abi), Launch::Compute { groups }, [program]) => {
            run.dispatch(program, abi, *groups).map(|()| Vec::new())
        }
        (StageAbi::Fragment(abi), Launch::Fragment(triangle), [program]) => run.shade(program, abi, triangle),
        (StageAbi::Vertex(abi), Launch::Vertex(draw), [_]) => run.draw(&parts, abi, draw),
        (StageAbi::Vertex(abi), Launch::Vertex(draw), [_, _]) if abi.is_index_driven => run.draw(&parts, abi, draw),
        (_, _, [_]) => Err(RunError::Unsupported("the workload is for another stage".into())),
        _ => Err(fault!("the hardware cannot launch this shader in {} parts", parts.len())),
    }?;
    Ok(Outcome { resources: run.device.into_resources(), invocations })
}

/// The state that outlives a warp.
struct Run<'a> {
    metadata: &'a Metadata,
    workload: &'a Workload,
    device: Device<'a>,
    budget: StepBudget,
}

/// Whether a word is other than zero, if its undefined bits do not decide that.
fn truth(word: Word) -> Option<bool> {
    let is_set = word.bits & !word.undefined != 0;
    (is_set || word.undefined == 0).then_some(is_set)
}
