//! Orders a block for low register demand.
//!
//! ```text
//! a = load; b = load; c = load          a = load; b = load
//! x = a + b                       =>    x = a + b
//! y = x + c                             c = load
//!                                       y = x + c
//! ```
//!
//! There are two sweeps. In one, a node that takes as many registers as it frees *sinks* to its first user; in the
//! other, a node that frees as many as it takes *rises* to its last operand. All else keeps its order, so no move can
//! raise the demand anywhere. A unit of each file counts as much as `weights` says.
//!
//! Neither can take apart work that goes through the components of a vector side by side. A third sweep gives up the order,
//! and finishes one tree of operations before it starts the next. That may also make things worse.

use std::cmp::Reverse;

use super::dag::Dag;
use crate::demand::Demand;

/// Fills `order` with the nodes after rising.
pub(super) fn rise(dag: &Dag, weights: Demand, order: &mut Vec<u32>) {
    // By node: the node that stays and that it will follow, or itself. By first read: the latest such among the readers.
    let mut anchors: Vec<u32> = Vec::with_capacity(dag.nodes.len());
    let mut last_reader = vec![0; dag.reads.len()];
    for (index, node) in (0..).zip(&dag.nodes) {
        let reads = &dag.reads[dag.reads_of(index)];
        let rises = !node.stays && node.freed.weighted(weights) >= node.born.weighted(weights).max(1);
        let readers = reads.iter().filter(|read| read.dies).map(|read| last_reader[read.first as usize]);
        let earliest = dag.preds(index).map(|pred| anchors[pred as usize]).chain(readers).max().unwrap_or(0);
        let anchor = if rises { earliest } else { index };
        anchors.push(anchor);
        reads.iter().for_each(|read| last_reader[read.first as usize] = anchor.max(last_reader[read.first as usize]));
    }
    order.clear();
    order.extend(0..dag.nodes.len() as u32);
    order.sort_by_key(|&node| anchors[node as usize]);
}

#[derive(Default)]
pub(super) struct Sinker {
    /// By node: its successors that are not placed yet, and what placing it adds to the weighted demand.
    waiting: Vec<u32>,
    cost: Vec<i32>,
    placed: Vec<bool>,
    /// By first read: the last read of a temporary that is not live yet.
    unborn: Vec<Option<u32>>,
    /// Ready nodes that cost nothing.
    free: Vec<u32>,
    /// All nodes, as they became ready.
    ready: Vec<u32>,
    /// By node: the longest chain of nodes before it.
    depth: Vec<u32>,
}

impl Sinker {
    /// Fills `order` with the nodes after sinking, or depth first. Both work from the bottom up.
    pub fn run(&mut self, dag: &Dag, weights: Demand, is_depth_first: bool, order: &mut Vec<u32>) {
        let count = dag.nodes.len();
        self.prepare(dag, weights);
        order.clear();
        let mut latest = (0..count as u32).rev();
        while let Some(node) =
            self.free.pop().or_else(|| is_depth_first.then(|| self.latest_ready())?).or_else(|| latest.next())
        {
            if std::mem::replace(&mut self.placed[node as usize], true) {
                continue;
            }
            order.push(node);
            for read in &dag.reads[dag.reads_of(node)] {
                let mut next = self.unborn[read.first as usize].take();
                while let Some(other) = next.and_then(|index| dag.reads.get(index as usize)) {
                    self.cost[other.node as usize] -= weights[read.file] * i32::from(read.units);
                    self.offer(other.node);
                    next = Some(other.previous);
                }
            }
            let earlier = self.ready.len();
            for pred in dag.preds(node) {
                self.waiting[pred as usize] -= 1;
                self.ready.extend((is_depth_first && self.waiting[pred as usize] == 0).then_some(pred));
                self.offer(pred);
            }
            // The deepest tree is placed last, and so runs first, while the results of the others take no registers.
            self.ready[earlier..].sort_unstable_by_key(|&node| (Reverse(self.depth[node as usize]), node));
        }
        order.reverse();
    }

    /// Nodes that nothing waits for are not among these, and so keep their order.
    fn latest_ready(&mut self) -> Option<u32> {
        std::iter::from_fn(|| self.ready.pop()).find(|&node| !self.placed[node as usize])
    }

    fn prepare(&mut self, dag: &Dag, weights: Demand) {
        let count = dag.nodes.len();
        super::refill(&mut self.waiting, count, 0);
        super::refill(&mut self.placed, count, false);
        super::refill(&mut self.unborn, dag.reads.len(), None);
        self.ready.clear();
        self.depth.clear();
        self.cost.clear();
        self.cost.extend(dag.nodes.iter().map(|node| -node.born.weighted(weights)));
        for (index, read) in dag.reads.iter().enumerate().rev() {
            let unborn = &mut self.unborn[read.first as usize];
            if read.dies {
                *unborn = Some(index as u32);
            }
            if unborn.is_some() {
                self.cost[read.node as usize] += weights[read.file] * i32::from(read.units);
            }
        }
        for node in 0..count as u32 {
            dag.preds(node).for_each(|pred| self.waiting[pred as usize] += 1);
            self.depth.push(dag.inputs(node).map(|input| self.depth[input as usize] + 1).max().unwrap_or(0));
            // The split of a load's result seems to cost its unused parts, but the load follows it at once.
            let mut inputs = dag.inputs(node);
            if dag.nodes[node as usize].is_copy
                && inputs.next().is_some_and(|input| dag.nodes[input as usize].is_load())
            {
                self.cost[node as usize] = self.cost[node as usize].min(0);
            }
        }
    }

    #[inline]
    fn offer(&mut self, node: u32) {
        if self.waiting[node as usize] == 0 && self.cost[node as usize] <= 0 && !self.placed[node as usize] {
            self.free.push(node);
        }
    }
}
