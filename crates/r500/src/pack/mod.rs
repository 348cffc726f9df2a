//! Joins scalar nodes into *packs*, each of which one unit computes at once.
//!
//! An operand of an instruction reads one register, so a pack ties values into [classes](Classes). This follows Larsen
//! and Amarasinghe's superword-level parallelism (2000), from the uses up. Swizzles are free here, so a pack's lanes
//! have no order until registers are allocated.

mod classes;
mod dots;
mod groups;
mod join;
mod legal;
mod lookups;
mod presubtract;
mod restore;
pub mod wiring;

use prismc_ir::IdVec;
use smallvec::{SmallVec, smallvec};

pub use classes::{Classes, Place};
pub use groups::Grouping;
pub use join::Demand;
pub use presubtract::Presubtraction;

use crate::graph::{Graph, NodeId, Op};

/// A lookup with its texels, or like operations.
pub type Pack = SmallVec<[NodeId; 4]>;

/// How many later packs are tried as company for one.
const NEIGHBOURS: usize = 12;
/// How many nodes a search for a dependence looks at.
const SEARCH_LIMIT: usize = 200;

#[derive(Clone)]
pub struct Packed {
    pub graph: Graph,
    pub classes: Classes,
    pub packs: Vec<Pack>,
    /// How many lookups lie on the longest path to each node.
    pub levels: IdVec<NodeId, u32>,
    /// Whether a lookup depends on each node.
    feeds_lookup: IdVec<NodeId, bool>,
}

impl Packed {
    /// Without a grouping, every operation is a pack of its own.
    pub fn new(graph: Graph, grouping: Option<Grouping>) -> Self {
        let live = graph.in_order(&graph.count_uses());
        let classes = Classes::new(&graph, &live);
        let mut packed =
            Self { graph, classes, packs: Vec::new(), levels: IdVec::default(), feeds_lookup: IdVec::default() };
        packed.pack_lookups(&live);
        if grouping == Some(Grouping::ByOrigin) {
            packed.restore_lanes();
        }
        let uses = packed.graph.count_uses();
        let live = packed.graph.in_order(&uses);
        packed.find_levels(&live);
        if let Some(grouping) = grouping {
            packed.pack_arithmetic(&live, &uses, grouping);
            packed.join_neighbours();
        } else {
            let graph = &packed.graph;
            packed.packs.extend(live.into_iter().filter(|&id| graph[id].op.is_arithmetic()).map(|id| smallvec![id]));
        }
        packed
    }

    fn find_levels(&mut self, live: &[NodeId]) {
        let graph = &self.graph;
        let (mut levels, mut feeds) = (IdVec::filled(graph.nodes.len(), 0), IdVec::filled(graph.nodes.len(), false));
        for &id in live {
            let mut level = 0;
            graph.for_each_need(id, &mut |it| {
                level = level.max(if graph[it].block == graph[id].block { levels[it] } else { 0 })
            });
            levels[id] = level + u32::from(matches!(graph[id].op, Op::Texel { .. }));
        }
        for &id in live.iter().rev() {
            if feeds[id] || matches!(graph[id].op, Op::Lookup { .. }) {
                graph.for_each_need(id, &mut |it| feeds[it] = true);
            }
        }
        (self.levels, self.feeds_lookup) = (levels, feeds);
    }

    /// Whether two nodes can run at once without holding up a lookup. It sees no paths through other packs, so the
    /// scheduler may have to take a pack apart.
    fn are_independent(&self, a: NodeId, b: NodeId) -> bool {
        let graph = &self.graph;
        let (lower, higher) = if self.levels[a] < self.levels[b] { (a, b) } else { (b, a) };
        if graph[a].block != graph[b].block || (self.levels[lower] != self.levels[higher] && self.feeds_lookup[lower]) {
            return false;
        }
        let (earlier, later) = if graph[a].order < graph[b].order { (a, b) } else { (b, a) };
        let mut reached: SmallVec<[NodeId; 32]> = smallvec![later];
        let mut next = 0;
        while let Some(&id) = reached.get(next) {
            if id == earlier || next == SEARCH_LIMIT {
                return false;
            }
            graph.for_each_need(id, &mut |it| {
                if graph[it].order >= graph[earlier].order && !reached.contains(&it) {
                    reached.push(it);
                }
            });
            next += 1;
        }
        true
    }

    fn sort_packs(&mut self) {
        let graph = &self.graph;
        self.packs.retain(|pack| !pack.is_empty());
        self.packs.sort_by_cached_key(|pack| pack.iter().map(|&id| graph[id].order).min());
    }

    /// Finds the vectors whose channels are used one by one: like operations whose operands already share registers.
    fn join_neighbours(&mut self) {
        self.sort_packs();
        for first in 0..self.packs.len() {
            for second in first + 1..self.packs.len().min(first + 1 + NEIGHBOURS) {
                let (pack, other) = (self.packs[first].clone(), self.packs[second].clone());
                if self.may_join(&pack, &other)
                    && pack.iter().all(|&a| other.iter().all(|&b| self.are_independent(a, b)))
                    && self.join(&pack, &other, Demand::WholeRegisters)
                {
                    self.packs[first].extend(other);
                    self.packs[second].clear();
                }
            }
        }
        self.sort_packs();
    }
}
