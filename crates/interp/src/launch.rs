//! Fills subgroups with invocations and runs them in the order that all software executors keep.

use prismc_ir::{Block, Builtin, Function, IdVec, MemoryKinds, Op, Slot};
use prismc_workload::{Launch, Output, Outputs, Pixel, RunError, lanes, workgroups};

use crate::memory::Memory;
use crate::program::Program;
use crate::storage::has_lane;
use crate::subgroup::{Executor, Subgroup};

/// What a run has gathered so far, memory aside.
#[derive(Default)]
pub(crate) struct Progress {
    pub invocations: Vec<Option<Outputs>>,
    pub lost_invocations: Vec<usize>,
    pub strayed: bool,
    pub overran: bool,
    pub steps: u64,
    pub reached: IdVec<Block, bool>,
}

pub(crate) fn launch(program: &Program, memory: &mut Memory) -> Result<Progress, RunError> {
    let mut progress = Progress { reached: IdVec::filled(program.func.blocks.len(), false), ..Progress::default() };
    match &program.workload.launch {
        Launch::Compute { groups } => {
            let mut idle = Vec::new();
            for group in workgroups(*groups) {
                workgroup(program, memory, &mut progress, group, &mut idle)?;
            }
        }
        Launch::Vertex(draw) => {
            let entries: Vec<_> = (0..draw.vertex_count as usize).map(Some).collect();
            progress.invocations = vec![None; entries.len()];
            draw_lanes(program, memory, &mut progress, &entries)?;
        }
        Launch::Fragment(triangle) => {
            let entry = |pixel: &Pixel| pixel.covered.then(|| triangle.pixel_index(pixel));
            let entries: Vec<_> = program.pixels.iter().map(entry).collect();
            progress.invocations = vec![None; triangle.pixel_count()];
            draw_lanes(program, memory, &mut progress, &entries)?;
        }
    }
    Ok(progress)
}

/// Runs one lane for each of `entries`, which say where its outputs go; a lane without an entry is a helper.
fn draw_lanes(
    program: &Program,
    memory: &mut Memory,
    progress: &mut Progress,
    entries: &[Option<usize>],
) -> Result<(), RunError> {
    let (mut subgroup, has_mask) = (Subgroup::new(program), writes_sample_mask(program));
    for (index, entries) in entries.chunks(program.subgroup_size).enumerate() {
        subgroup.reset(program, [0; 3], index * program.subgroup_size, entries.len());
        subgroup.helpers = lanes(subgroup.launched).filter(|&lane| entries[lane].is_none()).map(|lane| 1 << lane).sum();
        let mut executor = Executor { program, memory, progress, subgroup: &mut subgroup };
        executor.initialize_variables();
        executor.resume()?;
        for (lane, entry) in entries.iter().enumerate().filter_map(|(lane, entry)| Some((lane, (*entry)?))) {
            if has_lane(executor.subgroup.helpers | executor.subgroup.discarded, lane) {
                continue;
            }
            let outputs = executor.take_outputs(lane);
            // Without its mask, nothing says whether the pixel survives.
            if has_lane(executor.subgroup.lost, lane) || (has_mask && !outputs.contains_key(&Output::SampleMask)) {
                executor.progress.lost_invocations.push(entry);
            } else {
                executor.progress.invocations[entry] = Some(outputs);
            }
        }
    }
    Ok(())
}

fn writes_sample_mask(program: &Program) -> bool {
    let mask = Slot::Builtin(Builtin::SampleMask, 0);
    let mut written = program.leaves.pairs().filter(|&(var, _)| program.written[var]).flat_map(|(_, leaves)| leaves);
    let mut writes = written.any(|leaf| leaf.slot == mask);
    program.func.walk(Function::BODY, &mut |value| writes |= program.func[value].op == Op::Output(mask));
    writes
}

/// Runs one workgroup. `idle` holds finished subgroups, whose registers are used again.
fn workgroup(
    program: &Program,
    memory: &mut Memory,
    progress: &mut Progress,
    group: [u32; 3],
    idle: &mut Vec<Subgroup>,
) -> Result<(), RunError> {
    let size = program.shader.workgroup_size.iter().product::<u32>() as usize;
    let count = size.div_ceil(program.subgroup_size);
    memory.begin_workgroup(size as u32);
    let mut waiting = Vec::new();
    loop {
        let mut resumed = std::mem::take(&mut waiting).into_iter();
        let mut barriers = Vec::new();
        for first in (0..size).step_by(program.subgroup_size) {
            let resumed = resumed.next();
            let is_new = resumed.is_none();
            let mut subgroup = resumed.or_else(|| idle.pop()).unwrap_or_else(|| Subgroup::new(program));
            let mut executor = Executor { program, memory, progress, subgroup: &mut subgroup };
            if is_new {
                executor.subgroup.reset(program, group, first, program.subgroup_size.min(size - first));
                executor.initialize_variables();
            }
            let barrier = executor.resume()?;
            barriers.extend(barrier);
            if barrier.is_some() { &mut waiting } else { &mut *idle }.push(subgroup);
        }
        let Some(&barrier) = barriers.first() else { return Ok(()) };
        if barriers.len() < count || barriers.iter().any(|&other| other != barrier) {
            return Err(program.undefined(barrier, "only some invocations reach a barrier"));
        }
        let released = waiting.iter_mut().map(|subgroup| std::mem::take(&mut subgroup.released));
        memory.fence_workgroup(released.fold(MemoryKinds::empty(), MemoryKinds::union));
    }
}
