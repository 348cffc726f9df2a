//! Basic blocks, and how often each is taken to run, from branches alone.
//!
//! The weights are Mesa's: a loop runs 8 times, a loop in a loop 4 times and any deeper one twice; each side of a
//! uniform branch runs half of the time; some lane takes each side of a divergent branch three times in four.

use std::ops::Range;

use smallvec::SmallVec;

use crate::isa::{Decoded, Opcode, Traits};

const UNIFORM_SIDE: f64 = 0.5;
const DIVERGENT_SIDE: f64 = 0.75;

pub(super) struct Block {
    pub insts: Range<usize>,
    /// The earlier blocks that lead here.
    pub predecessors: SmallVec<[usize; 2]>,
    /// How often it runs.
    pub weight: f64,
}

/// A branch, by the indices of instructions.
#[derive(Clone, Copy)]
pub(super) struct Branch {
    opcode: Opcode,
    pub at: usize,
    pub target: usize,
}

/// Whether the next instruction can follow this one.
pub(super) fn continues(opcode: Opcode) -> bool {
    !matches!(opcode, Opcode::s_branch | Opcode::s_setpc_b64 | Opcode::s_endpgm)
}

pub(super) fn recover(program: &[Decoded]) -> Vec<Block> {
    let branches = find_branches(program);
    let mut starts = vec![0, program.len()];
    starts.extend(branches.iter().flat_map(|branch| [branch.at + 1, branch.target]));
    starts.extend((0..program.len()).filter(|&at| program[at].inst.opcode == Opcode::s_endpgm).map(|at| at + 1));
    starts.sort_unstable();
    starts.dedup();
    let block_of = |inst: usize| starts.partition_point(|&start| start <= inst) - 1;
    let mut blocks: Vec<_> = (starts.windows(2))
        .map(|pair| Block { insts: pair[0]..pair[1], predecessors: SmallVec::new(), weight: 1.0 })
        .collect();
    for index in 1..blocks.len() {
        if continues(program[starts[index] - 1].inst.opcode) {
            blocks[index].predecessors.push(index - 1);
        }
    }
    for branch in branches.iter().filter(|branch| branch.target > branch.at && branch.target < program.len()) {
        blocks[block_of(branch.target)].predecessors.push(block_of(branch.at));
    }
    let loops = find_loops(&branches);
    let sides = find_sides(program, &branches, &loops);
    for (range, factor) in loops.iter().map(|it| (it.insts.clone(), it.trips())).chain(sides) {
        blocks[block_of(range.start)..block_of(range.end)].iter_mut().for_each(|block| block.weight *= factor);
    }
    blocks
}

pub(super) fn find_branches(program: &[Decoded]) -> Vec<Branch> {
    let index_of = |offset: u32| program.partition_point(|decoded| decoded.offset < offset);
    let branch_at = |at: usize| match program[at].inst.opcode {
        // A long jump: s_getpc_b64, two additions, s_setpc_b64.
        Opcode::s_setpc_b64 => {
            let addition = &program[at.checked_sub(2)?];
            let target = index_of(addition.offset.wrapping_add(addition.inst.literal()?));
            Some(Branch { opcode: Opcode::s_branch, at, target })
        }
        opcode => Some(Branch { opcode, at, target: index_of(program[at].branch_target()?) }),
    };
    (0..program.len()).filter_map(branch_at).collect()
}

struct Loop {
    insts: Range<usize>,
    /// The number of loops round it.
    depth: usize,
}

impl Loop {
    fn trips(&self) -> f64 {
        [8.0, 4.0, 2.0][self.depth.min(2)]
    }
}

/// The loops, outer ones first. Backward branches that share a target belong to one loop.
fn find_loops(branches: &[Branch]) -> Vec<Loop> {
    let mut spans: Vec<_> = branches.iter().filter(|it| it.target <= it.at).map(|it| it.target..it.at + 1).collect();
    spans.sort_by_key(|span| (span.start, usize::MAX - span.end));
    let (mut loops, mut open): (Vec<Loop>, Vec<usize>) = Default::default();
    for span in spans {
        while open.pop_if(|&mut outer| loops[outer].insts.end <= span.start).is_some() {}
        // An inner loop's exit can be the outer loop's last backward branch.
        open.iter().for_each(|&outer| loops[outer].insts.end = loops[outer].insts.end.max(span.end));
        if open.last().is_none_or(|&outer| loops[outer].insts.start != span.start) {
            loops.push(Loop { insts: span, depth: open.len() });
            open.push(loops.len() - 1);
        }
    }
    loops
}

/// The sides of `if`s, each with the share of the time in which it runs.
fn find_sides(program: &[Decoded], branches: &[Branch], loops: &[Loop]) -> Vec<(Range<usize>, f64)> {
    let mut sides: Vec<(Range<usize>, f64)> = Vec::new();
    // The ends of the sides that are open, innermost last. Jump threading can make a branch go past them.
    let mut open: Vec<usize> = Vec::new();
    for (index, branch) in branches.iter().enumerate() {
        while open.pop_if(|end| *end <= branch.at + 1).is_some() {}
        let loop_end =
            loops.iter().rev().find(|it| it.insts.contains(&branch.at)).map_or(usize::MAX, |it| it.insts.end);
        let skips = branch.opcode != Opcode::s_branch && (branch.at + 1..loop_end).contains(&branch.target);
        if !skips || ends_discarded_wave(program, branch.target) {
            continue;
        }
        let limit = open.last().copied().unwrap_or(program.len());
        let end = branch.target.min(limit);
        let divergent = branch.opcode.has(Traits::READS_EXEC);
        sides.push((branch.at + 1..end, if divergent { DIVERGENT_SIDE } else { UNIFORM_SIDE }));
        // A side that does not fall through has another after it, up to where its own branches lead.
        if program[end - 1].inst.opcode == Opcode::s_branch {
            let inside = branches[index + 1..].iter().take_while(|inner| inner.at < end).map(|inner| inner.target);
            let onward = inside.filter(|&target| target < loop_end && !ends_discarded_wave(program, target));
            let other_end = onward.max().unwrap_or(end).clamp(end, limit);
            sides.push((end..other_end, if divergent { 1.0 - DIVERGENT_SIDE } else { UNIFORM_SIDE }));
            open.push(other_end);
        }
        open.push(end);
    }
    sides
}

/// Whether the block at `index` lies after the ordinary end, as the one for a wave without pixels does.
fn ends_discarded_wave(program: &[Decoded], index: usize) -> bool {
    program[..index].last().is_some_and(|before| before.inst.opcode == Opcode::s_endpgm)
}
