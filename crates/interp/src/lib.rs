//! Runs prismc's IR on many lanes: the reference meaning of a shader.
//!
//! Besides the outcome, a [`Run`] says which parts of it have no single answer. Every component of every value carries
//! a *poison* bit for each lane. It is set by `undef`, uninitialized memory, reads out of range or from inactive lanes,
//! arithmetic that the IR leaves open, data races and order-dependent atomics, and it spreads to all that is computed
//! from it. Poison that reaches memory or an output only marks that word. Poison that decides a branch, or where a
//! store goes, ends the run with [`RunError::Undefined`].

mod access;
mod arithmetic;
mod control;
mod cross_lane;
mod deviation;
mod image;
mod io;
mod launch;
mod memory;
mod precision;
mod program;
mod shadow;
mod storage;
mod subgroup;

use std::collections::BTreeMap;
use std::fmt;

use prismc_ir::{Block, IdVec, Scalar, Shader};
use prismc_workload::{Outcome, RunError, Slot, Workload};

pub use deviation::{Deviant, Deviation};
pub use io::output_of;

/// How to run a shader.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// A power of two from 4 to 64.
    pub subgroup_size: u32,
    /// The run times out after this many instructions, counted once for each subgroup, or at the workload's own limit.
    pub step_limit: u64,
    /// With `false`, arithmetic that reads or gives a denormal `f32` has no single answer.
    pub keeps_denormals: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { subgroup_size: 64, step_limit: u64::MAX, keeps_denormals: true }
    }
}

/// A finished run.
#[derive(Clone, Debug)]
pub struct Run {
    /// Stage outputs that are undefined or unwritten are left out.
    pub outcome: Outcome,
    /// What became of each resource that the shader can write.
    pub marks: BTreeMap<Resource, Marks>,
    /// The entries of [`Outcome::invocations`] about which nothing is known, as they branched on poison. Only a shader
    /// that neither writes memory nor has subgroup operations can go on after that.
    pub lost_invocations: Vec<usize>,
    /// Whether a read went outside its variable or to an undefined place, or an undefined value was stored outside the
    /// invocation. A strict executor may refuse that.
    pub strayed: bool,
    /// Whether an access went past the end of a buffer, which has a meaning only where access is robust.
    pub overran: bool,
    /// The instructions that ran, counted once for each subgroup.
    pub steps: u64,
    /// Whether any lane ran each arm of a region.
    pub reached: IdVec<Block, bool>,
}

/// Writable memory in [`Resources`](prismc_workload::Resources).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    Buffer(Slot),
    Image(Slot),
    /// By its first address.
    DeviceMemory(u64),
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Resource::Buffer(slot) => write!(f, "buffer {slot}"),
            Resource::Image(slot) => write!(f, "image {slot}"),
            Resource::DeviceMemory(address) => write!(f, "the memory at {address:#x}"),
        }
    }
}

/// What became of a piece of memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mark {
    #[default]
    Untouched,
    /// It holds all or part of a value of this type.
    Written(Scalar),
    /// It has no single answer.
    Undefined,
}

/// A [`Mark`] for each piece of a resource.
#[derive(Clone, Debug)]
pub struct Marks {
    /// The bytes in a piece: those of a texel, or of the shader's smallest store.
    pub granule: usize,
    pub pieces: Vec<Mark>,
}

impl Marks {
    /// What became of one byte.
    pub fn at(&self, offset: usize) -> Mark {
        self.pieces[offset / self.granule]
    }
}

/// Runs a shader that passes [`prismc_ir::verify`]. Specialization constants take their defaults.
pub fn run(shader: &Shader, workload: &Workload, options: &Options) -> Result<Run, RunError> {
    execute(&program::Program::new(shader, workload, options)?)
}

/// Runs a shader as some compiler or Vulkan device might: each float result that Vulkan does not fix is off by as much as it may
/// be, and what Vulkan leaves undefined is poison even where the IR defines it.
pub fn run_deviating(
    shader: &Shader,
    workload: &Workload,
    options: &Options,
    deviation: Deviation,
) -> Result<Run, RunError> {
    execute(&program::Program { deviation: Some(deviation), ..program::Program::new(shader, workload, options)? })
}

fn execute(program: &program::Program) -> Result<Run, RunError> {
    /// Poison from one race can turn a harmless one into another.
    const MAX_PASSES: usize = 4;

    // A read may race with a write that runs later. It is poisoned by running again, knowing of that write.
    let mut late_writes = Vec::new();
    for _ in 0..MAX_PASSES {
        let mut memory = memory::Memory::new(program, &late_writes);
        let progress = launch::launch(program, &mut memory)?;
        let known = std::mem::replace(&mut late_writes, memory.late_writes());
        if known == late_writes {
            let (resources, marks) = memory.finish(&program.workload.resources);
            let launch::Progress { invocations, lost_invocations, strayed, overran, steps, reached } = progress;
            let outcome = Outcome { resources, invocations };
            return Ok(Run { outcome, marks, lost_invocations, strayed, overran, steps, reached });
        }
    }
    Err(RunError::Undefined("data races".into()))
}

#[cfg(test)]
mod tests;
