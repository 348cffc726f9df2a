//! Blocks, loops and paths, from the branches in the code.

use std::collections::BTreeSet;
use std::ops::Range;

use prismc_machine::anatomy::{Anatomy, Instruction};

use crate::cycles;

pub(crate) struct Block {
    pub instructions: Range<usize>,
    pub successors: Vec<usize>,
    /// Of one run.
    pub cycles: f64,
}

pub(crate) struct Loop {
    pub blocks: Range<usize>,
    /// How many loops are round it.
    pub depth: usize,
    /// The longest way through one turn.
    pub turn: Path,
}

/// A way through the code on which each loop takes one turn at most.
pub(crate) struct Path {
    pub instructions: usize,
    pub cycles: f64,
    /// By unit.
    pub busy: Vec<f64>,
}

pub(crate) struct Flow {
    pub blocks: Vec<Block>,
    /// Outer ones first.
    pub loops: Vec<Loop>,
    pub shortest: Path,
    pub longest: Path,
}

/// The cycles of each unit in these instructions.
pub(crate) fn busy(
    anatomy: &Anatomy,
    instructions: impl Iterator<Item = usize>,
    weight: impl Fn(&Instruction) -> f64,
) -> Vec<f64> {
    let mut busy = vec![0.0; anatomy.units.len()];
    for instruction in instructions.map(|index| &anatomy.instructions[index]) {
        instruction.cycles.iter().for_each(|&(unit, cycles)| busy[unit] += cycles * weight(instruction));
    }
    busy
}

fn blocks(instructions: &[Instruction]) -> Vec<Block> {
    let mut starts = BTreeSet::from([0, instructions.len()]);
    for (index, last) in instructions.iter().enumerate().filter(|(_, it)| !it.continues || it.target.is_some()) {
        starts.extend(last.target.into_iter().chain([index + 1]));
    }
    let starts = Vec::from_iter(starts);
    let block = |pair: &[usize]| {
        let (range, last) = (pair[0]..pair[1], &instructions[pair[1] - 1]);
        let next = (last.continues && range.end < instructions.len()).then_some(range.end);
        let targets = next.into_iter().chain(last.target.filter(|&target| Some(target) != next));
        let successors = targets.map(|target| starts.partition_point(|&start| start < target)).collect();
        Block { cycles: instructions[range.clone()].iter().map(cycles).sum(), instructions: range, successors }
    };
    starts.windows(2).map(block).collect()
}

/// The blocks and the depth of each loop.
fn loop_spans(blocks: &[Block]) -> Vec<(Range<usize>, usize)> {
    let mut ends = vec![0; blocks.len()];
    for (index, block) in blocks.iter().enumerate() {
        block.successors.iter().filter(|&&header| header <= index).for_each(|&header| ends[header] = index + 1);
    }
    let (mut spans, mut open): (Vec<(Range<usize>, usize)>, Vec<usize>) = Default::default();
    for (header, &end) in ends.iter().enumerate().filter(|(_, end)| **end > 0) {
        open.retain(|&outer| spans[outer].0.end > header);
        // An inner loop's exit can be the outer loop's last backward branch.
        open.iter().for_each(|&outer| spans[outer].0.end = spans[outer].0.end.max(end));
        spans.push((header..end, open.len()));
        open.push(spans.len() - 1);
    }
    spans
}

/// The edges without cycles: in place of going round again, a loop is left by any of its exits that lies ahead.
fn forward_edges(blocks: &[Block], spans: &[(Range<usize>, usize)]) -> Vec<BTreeSet<usize>> {
    let ahead =
        |(index, block): (usize, &Block)| block.successors.iter().copied().filter(|&next| next > index).collect();
    let mut edges: Vec<BTreeSet<usize>> = blocks.iter().enumerate().map(ahead).collect();
    for (span, _) in spans {
        let exits = BTreeSet::from_iter(span.clone().flat_map(|block| edges[block].range(span.end..).copied()));
        for latch in span.clone().filter(|&block| blocks[block].successors.contains(&span.start)) {
            edges[latch].extend(&exits);
        }
    }
    edges
}

impl Flow {
    pub fn new(anatomy: &Anatomy) -> Self {
        let blocks = blocks(&anatomy.instructions);
        let spans = loop_spans(&blocks);
        let edges = forward_edges(&blocks, &spans);
        // The path from the first of `span` that stays in it, and whose cycles times `sign` are most.
        let path = |span: Range<usize>, sign: f64| {
            let mut best = vec![(0.0, None); span.len()];
            for block in span.clone().rev() {
                let ways = edges[block].range(..span.end).map(|&next| (best[next - span.start].0, Some(next)));
                let (rest, next) = ways.max_by(|a: &(f64, _), b| a.0.total_cmp(&b.0)).unwrap_or_default();
                best[block - span.start] = (rest + sign * blocks[block].cycles, next);
            }
            let route = std::iter::successors(Some(span.start), |&block| best[block - span.start].1);
            let instructions = route.flat_map(|block| blocks[block].instructions.clone());
            Path {
                instructions: instructions.clone().count(),
                cycles: best[0].0.abs(),
                busy: busy(anatomy, instructions, |_| 1.0),
            }
        };
        let loops = spans.into_iter().map(|(span, depth)| Loop { turn: path(span.clone(), 1.0), blocks: span, depth });
        Self {
            loops: loops.collect(),
            shortest: path(0..blocks.len(), -1.0),
            longest: path(0..blocks.len(), 1.0),
            blocks,
        }
    }

    pub fn instructions_of(&self, blocks: &Range<usize>) -> Range<usize> {
        self.blocks[blocks.start].instructions.start..self.blocks[blocks.end - 1].instructions.end
    }
}
