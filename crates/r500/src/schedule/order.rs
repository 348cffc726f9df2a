//! Which of the ready packs goes first.

use std::cmp::Reverse;

use prismc_ir::IdVec;

use super::Scheduler;
use crate::graph::{NodeId, Op};

#[derive(Clone, Copy, Debug)]
pub enum Order {
    /// As the source has it.
    Source,
    /// Each result is finished before the next is begun, its deepest operand first. It needs the fewest registers.
    DepthFirst,
    /// The longest way to the end goes first. It leaves the fewest units idle.
    CriticalPath,
}

impl Scheduler<'_> {
    /// Groups a block's lookups into runs, the first last, and makes what each needs urgent.
    pub(super) fn plan_lookups(&mut self, nodes: &[NodeId]) -> Vec<Vec<usize>> {
        let (graph, levels) = (&self.packed.graph, &self.packed.levels);
        let mut lookups = Vec::from_iter(nodes.iter().copied().filter(|&id| matches!(graph[id].op, Op::Lookup { .. })));
        let kills = Vec::from_iter(lookups.extract_if(.., |id| graph[*id].is_kill()));
        lookups.sort_by_key(|&id| levels[id]);
        let evenly = |level: &[NodeId]| level.len().div_ceil(level.len().div_ceil(self.policy.most_lookups));
        let runs = Vec::from_iter(
            lookups.chunk_by(|&a, &b| levels[a] == levels[b]).flat_map(|level| level.chunks(evenly(level))),
        );
        for (urgency, run) in (0..).zip(runs.iter().copied().chain([&kills[..]])) {
            let mut needed = run.to_vec();
            while let Some(id) = needed.pop() {
                for &lane in &self.packed.packs[self.pack_of[id]] {
                    if self.priorities[lane].urgency > urgency {
                        self.priorities[lane].urgency = urgency;
                        needed.extend_from_slice(&self.needs[lane]);
                    }
                }
            }
        }
        runs.iter().rev().map(|run| run.iter().map(|&id| self.pack_of[id]).collect()).collect()
    }

    pub(super) fn rank(&mut self, nodes: &[NodeId]) {
        let mut ranked = nodes.to_vec();
        match self.policy.order {
            Order::Source => {}
            Order::DepthFirst => ranked = self.depth_first(nodes),
            Order::CriticalPath => {
                let heights = self.distances(nodes.iter().rev(), &self.releases);
                ranked.sort_by_key(|&id| Reverse(heights[id]));
            }
        }
        let mut next = 0;
        for id in ranked {
            if self.priorities[id].rank == 0 {
                next += 1;
                self.packed.packs[self.pack_of[id]].iter().for_each(|&lane| self.priorities[lane].rank = next);
            }
        }
    }

    /// The longest path from each node along `edges`, which lead to nodes that come earlier in `nodes`.
    fn distances<'n>(
        &self,
        nodes: impl Iterator<Item = &'n NodeId>,
        edges: &IdVec<NodeId, super::Nodes>,
    ) -> IdVec<NodeId, u32> {
        let mut distances = IdVec::filled(self.pack_of.len(), 0);
        for &id in nodes {
            let distance = 1 + edges[id].iter().map(|&other| distances[other]).max().unwrap_or(0);
            self.packed.packs[self.pack_of[id]]
                .iter()
                .for_each(|&lane| distances[lane] = distance.max(distances[lane]));
        }
        distances
    }

    fn depth_first(&self, nodes: &[NodeId]) -> Vec<NodeId> {
        let depths = self.distances(nodes.iter(), &self.needs);
        let mut is_seen = vec![false; self.packed.packs.len()];
        let roots = nodes.iter().rev().filter(|&&id| self.releases[id].is_empty());
        let (mut stack, mut ranked) = (Vec::from_iter(roots.map(|&id| (id, false))), Vec::new());
        while let Some((id, is_finished)) = stack.pop() {
            if is_finished {
                ranked.push(id);
            } else if !std::mem::replace(&mut is_seen[self.pack_of[id]], true) {
                stack.push((id, true));
                let (start, lanes) = (stack.len(), &self.packed.packs[self.pack_of[id]]);
                stack.extend(
                    lanes
                        .iter()
                        .flat_map(|&lane| self.needs[lane].iter().chain(&self.follows[lane]))
                        .map(|&it| (it, false)),
                );
                stack[start..].sort_by_key(|&(id, _)| (depths[id], Reverse(self.packed.graph[id].order)));
            }
        }
        ranked
    }
}
