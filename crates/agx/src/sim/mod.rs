//! A strict simulator of G13. It runs the bytes of a shader, after its preamble, and reports a fault where hardware would
//! misbehave or might only seem to work. `docs/agx-simulator.md` lists the rules.

mod arithmetic;
mod cross_lane;
mod driver;
mod execute;
mod fragment;
mod group;
mod launch;
mod memory;
#[cfg(test)]
mod tests;
mod texture;
mod vertex;
mod view;

use prismc_machine::fault;
use prismc_machine::sim::{PrivateMemory, StepBudget, Word, known, word_or_undefined};
use prismc_workload::{Launch, Outcome, RunError, Workload};

use crate::abi::{Binary, StageAbi};
use crate::programs::Programs;
use driver::{Bound, Device};

type Result<T> = std::result::Result<T, RunError>;

/// Runs machine code on a workload. A fault names the byte offset and the instruction that broke a rule.
pub fn simulate(binary: &Binary, workload: &Workload) -> Result<Outcome> {
    let Programs { main, preamble } = Programs::of(binary).map_err(|error| fault!("{error}"))?;
    let (device, bound) = Device::new(binary, workload)?;
    let (shared, budget) = (PrivateMemory::new(0, Word::UNDEFINED), StepBudget(workload.step_limit));
    let mut run = Run { binary, workload, device, bound, next: None, shared, budget };
    if !preamble.is_empty() {
        run.next = Some(run.bound.clone());
        run.run_alone(&preamble, &mut group::Group::new(1, 0))?;
        run.bound = run.next.take().expect("it was set");
    }
    let invocations = match (&binary.metadata.stage, &workload.launch) {
        (StageAbi::Compute(abi), Launch::Compute { groups }) => run.dispatch(&main, abi, *groups).map(|()| Vec::new()),
        (StageAbi::Vertex(abi), Launch::Vertex(draw)) => run.draw(&main, abi, draw),
        (StageAbi::Fragment(abi), Launch::Fragment(triangle)) => run.shade(&main, abi, triangle),
        _ => Err(RunError::Unsupported("the workload is for another stage".into())),
    }?;
    Ok(Outcome { resources: run.device.into_resources(workload), invocations })
}

/// The state that outlives a SIMD-group.
struct Run<'a> {
    binary: &'a Binary,
    workload: &'a Workload,
    device: Device,
    bound: Bound,
    /// While the preamble runs, what the main program will find. The preamble does not see its own stores.
    next: Option<Bound>,
    shared: PrivateMemory,
    budget: StepBudget,
}

/// What an instruction gives one lane: its components, or the two words of a 64-bit result.
type Components = [Word; 4];

const NOTHING: Components = [Word::UNDEFINED; 4];
