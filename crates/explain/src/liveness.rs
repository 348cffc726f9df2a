//! Which registers hold a value that is still needed, and where that value was computed.
//!
//! It works on the compiler's trace. Another compiler's code has none, so its instructions stand in as steps. The paths
//! of single lanes are then unknown, and a register that each side of a divergent branch writes looks live before it.

use std::borrow::Cow;

use fixedbitset::FixedBitSet;
use prismc_machine::anatomy::{Anatomy, Instruction};
use prismc_machine::trace::{Role, Step, Trace, TracedBlock};
use prismc_machine::{Graph, Reg};

use crate::flow::Flow;

const UNITS: usize = Reg::FIRST_RESERVED.0 as usize;

pub(crate) struct Liveness<'a> {
    trace: Cow<'a, Trace>,
    /// The units that follow each graph.
    followers: [FixedBitSet; 2],
    /// By step.
    after: Vec<FixedBitSet>,
}

fn numbers(units: &[Reg]) -> impl Iterator<Item = usize> {
    units.iter().map(|unit| unit.index())
}

fn stand_in(anatomy: &Anatomy, flow: &Flow) -> Trace {
    let step = |it: &Instruction| Step { reads: it.reads.clone(), writes: it.writes.clone(), ..Step::default() };
    let blocks = flow.blocks.iter().map(|block| TracedBlock {
        steps: block.instructions.clone(),
        successors: [Vec::new(), block.successors.clone()],
    });
    Trace { steps: anatomy.instructions.iter().map(step).collect(), blocks: blocks.collect(), lane_units: Vec::new() }
}

impl<'a> Liveness<'a> {
    pub fn new(anatomy: &'a Anatomy, flow: &Flow) -> Self {
        let trace = anatomy.trace.as_ref().map_or_else(|| Cow::Owned(stand_in(anatomy, flow)), Cow::Borrowed);
        let none = FixedBitSet::with_capacity(UNITS);
        let mut followers = [none.clone(), none.clone()];
        trace.lane_units.iter().for_each(|range| followers[Graph::Lane as usize].insert_range(range.clone()));
        followers[Graph::Wave as usize] = followers[Graph::Lane as usize].zeroes().collect();
        let (mut at_start, mut after) = (vec![none.clone(); trace.blocks.len()], vec![none.clone(); trace.steps.len()]);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, block) in trace.blocks.iter().enumerate().rev() {
                let mut live = none.clone();
                for (successors, followers) in block.successors.iter().zip(&followers) {
                    successors.iter().for_each(|&next| live |= &at_start[next] & followers);
                }
                for step in block.steps.clone().rev() {
                    after[step].clone_from(&live);
                    numbers(&trace.steps[step].writes).for_each(|unit| live.remove(unit));
                    live.extend(numbers(&trace.steps[step].reads));
                }
                changed |= live != at_start[index];
                at_start[index] = live;
            }
        }
        Self { trace, followers, after }
    }

    /// For each instruction, the units that it reads or writes, or that hold a value across it.
    pub fn at_instructions(&self, instructions: &[Instruction]) -> Vec<FixedBitSet> {
        let at = |(index, instruction): (usize, &Instruction)| {
            let step = if let Cow::Owned(_) = self.trace { index } else { instruction.step.unwrap_or(0) };
            let mut live = self.after[step].clone();
            live.extend(numbers(&instruction.reads).chain(numbers(&instruction.writes)));
            live
        };
        instructions.iter().enumerate().map(at).collect()
    }

    /// The source position of the value in each unit at an instruction; 0 if unknown. Where values meet, the highest
    /// position stands for them, which is a named one if there is any.
    pub fn sources_at(&self, instruction: &Instruction) -> Vec<u32> {
        let mut found = vec![0; UNITS];
        let Some(wanted) = instruction.step else { return found };
        let mut at_start = vec![found.clone(); self.trace.blocks.len()];
        // The second round brings in what comes round loops.
        for (index, block) in self.trace.blocks.iter().enumerate().cycle().take(2 * at_start.len()) {
            let mut held = at_start[index].clone();
            for at in block.steps.clone() {
                let step = &self.trace.steps[at];
                let copied =
                    Vec::from_iter(numbers(&step.reads).filter(|_| step.role == Role::Copies).map(|it| held[it]));
                for (nth, unit) in numbers(&step.writes).enumerate() {
                    held[unit] = copied.get(nth).copied().unwrap_or(step.position);
                }
                if at == wanted {
                    found.clone_from(&held);
                }
            }
            for (successors, followers) in block.successors.iter().zip(&self.followers) {
                for &next in successors {
                    followers.ones().for_each(|unit| at_start[next][unit] = at_start[next][unit].max(held[unit]));
                }
            }
        }
        found
    }
}
