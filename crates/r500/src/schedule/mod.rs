//! A list scheduler that fills each instruction with as many ready packs as it has lanes, units and slots for.

mod fill;
mod order;

use prismc_ir::IdVec;
use smallvec::{SmallVec, smallvec};

pub use order::Order;

use crate::graph::{Dest, NodeId, Op};
use crate::pack::{Pack, Packed};

#[derive(Clone, Debug)]
pub enum Step {
    Arithmetic(Pack),
    /// A lookup and its texels. The last of a run takes the semaphore.
    Lookup {
        pack: Pack,
        is_last: bool,
    },
    /// The end of the block with this index.
    End(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub order: Order,
    /// How many places in that order a pack may move up to fill an instruction.
    pub reach: u32,
    /// The most lookups that are waited for together. Each holds a register meanwhile.
    pub most_lookups: usize,
    pub joins_packs: bool,
    pub pairs_units: bool,
}

/// The lowest goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    /// The first run of lookups that waits for the node.
    urgency: u32,
    /// Its place in the policy's order, from 1.
    rank: u32,
}

const NOT_URGENT: u32 = u32::MAX;

type Nodes = SmallVec<[NodeId; 4]>;

struct Scheduler<'a> {
    packed: &'a mut Packed,
    policy: Policy,
    pack_of: IdVec<NodeId, usize>,
    /// The nodes of its block whose results each node reads, and those that must only not come after it.
    needs: IdVec<NodeId, Nodes>,
    follows: IdVec<NodeId, Nodes>,
    /// The reverse of both.
    releases: IdVec<NodeId, Nodes>,
    is_done: IdVec<NodeId, bool>,
    priorities: IdVec<NodeId, Priority>,
    /// The texels that have not been waited for.
    in_flight: Vec<NodeId>,
    reads_left: IdVec<NodeId, u32>,
    /// How many RGB and alpha channels hold values.
    live: [u32; 2],
    ready: Vec<usize>,
    steps: Vec<Step>,
}

pub fn schedule(packed: &mut Packed, policy: Policy) -> Vec<Step> {
    let count = packed.graph.nodes.len();
    let mut scheduler = Scheduler {
        packed,
        policy,
        pack_of: IdVec::filled(count, usize::MAX),
        needs: IdVec::filled(count, Nodes::new()),
        follows: IdVec::filled(count, Nodes::new()),
        releases: IdVec::filled(count, Nodes::new()),
        is_done: IdVec::filled(count, false),
        priorities: IdVec::filled(count, Priority { urgency: NOT_URGENT, rank: 0 }),
        in_flight: Vec::new(),
        reads_left: IdVec::filled(count, 0),
        live: [0; 2],
        ready: Vec::new(),
        steps: Vec::new(),
    };
    let blocks = scheduler.link();
    for (index, nodes) in blocks.iter().enumerate() {
        scheduler.block(nodes);
        scheduler.steps.push(Step::End(index));
    }
    scheduler.steps
}

impl Scheduler<'_> {
    /// Finds the dependences, and gives the nodes of each block in order.
    fn link(&mut self) -> Vec<Vec<NodeId>> {
        let graph = &self.packed.graph;
        let mut blocks = vec![Vec::new(); graph.ends.len()];
        for (index, pack) in self.packed.packs.iter().enumerate() {
            pack.iter().for_each(|&id| self.pack_of[id] = index);
            blocks[graph[pack[0]].block].extend_from_slice(pack);
        }
        let mut writers = IdVec::filled(graph.nodes.len(), None);
        for (block, nodes) in blocks.iter_mut().enumerate() {
            nodes.sort_by_key(|&id| graph[id].order);
            let kills = Nodes::from_iter(nodes.iter().copied().filter(|&id| graph[id].is_kill()));
            for &id in nodes.iter() {
                match graph[id].dest {
                    Dest::Variable(variable) => writers[variable] = Some(id),
                    // A program ends with an output.
                    Dest::Output { .. } => self.follows[id].clone_from(&kills),
                    _ => {}
                }
            }
            for &id in nodes.iter() {
                graph.for_each_read(id, &mut |read| {
                    self.reads_left[read] += 1;
                    match writers[read].filter(|&writer| writer != id && graph[writer].block == block) {
                        Some(writer) => self.follows[writer].push(id),
                        None if self.pack_of[read] != usize::MAX && graph[read].block == block => {
                            self.needs[id].push(read)
                        }
                        None => {}
                    }
                });
            }
            for &id in nodes.iter() {
                self.needs[id].iter().chain(&self.follows[id]).for_each(|&before| self.releases[before].push(id));
            }
        }
        for (id, _) in
            graph.nodes.pairs().filter(|(id, node)| matches!(node.op, Op::Input(_)) && self.reads_left[*id] > 0)
        {
            self.live[self.packed.classes.place(id).bank()] += 1;
        }
        blocks
    }

    fn is_ready(&self, pack: &[NodeId]) -> bool {
        pack.iter().all(|&id| {
            let is_past = |&other: &NodeId| self.is_done[other];
            !self.is_done[id]
                && self.needs[id].iter().all(is_past)
                && self.follows[id].iter().all(|it| is_past(it) || pack.contains(it))
        })
    }

    fn offer(&mut self, index: usize) {
        if !self.ready.contains(&index) && self.is_ready(&self.packed.packs[index]) {
            self.ready.push(index);
        }
    }

    fn issue(&mut self, step: Step) {
        let (Step::Arithmetic(nodes) | Step::Lookup { pack: nodes, .. }) = &step else { return };
        if self.waits(nodes) {
            self.in_flight.clear();
        }
        for &id in nodes {
            let (graph, classes) = (&self.packed.graph, &self.packed.classes);
            let bank = |id: NodeId| classes.place(id).bank();
            self.is_done[id] = true;
            self.in_flight.extend(matches!(graph[id].op, Op::Texel { .. }).then_some(id));
            self.live[bank(id)] += u32::from(graph.home(id) == Some(id));
            graph.for_each_read(id, &mut |read| {
                // A move that has joined a pack may read its operand twice.
                self.reads_left[read] = self.reads_left[read].saturating_sub(1);
                self.live[bank(read)] = self.live[bank(read)].saturating_sub((self.reads_left[read] == 0).into());
            });
        }
        self.ready.retain(|&index| !self.is_done[self.packed.packs[index][0]]);
        for &id in nodes {
            (0..self.releases[id].len()).for_each(|at| self.offer(self.pack_of[self.releases[id][at]]));
        }
        self.steps.push(step);
    }

    fn waits(&self, nodes: &[NodeId]) -> bool {
        nodes.iter().any(|&id| self.needs[id].iter().any(|read| self.in_flight.contains(read)))
    }

    fn issue_lookups(&mut self, packs: &[usize]) {
        for (position, &index) in packs.iter().enumerate() {
            let pack = self.packed.packs[index].clone();
            let is_last = position + 1 == packs.len() && pack.len() > 1;
            self.issue(Step::Lookup { pack, is_last });
        }
    }

    fn block(&mut self, nodes: &[NodeId]) {
        let mut runs = self.plan_lookups(nodes);
        self.rank(nodes);
        self.in_flight.clear();
        nodes.iter().for_each(|&id| self.offer(self.pack_of[id]));
        // Lookups that were split to save registers wait until the results of the run before are used up.
        let mut last_level = None;
        loop {
            let (graph, packs) = (&self.packed.graph, &self.packed.packs);
            let is_lookup = |&index: &usize| matches!(graph[packs[index][0]].op, Op::Lookup { .. });
            let (lookups, arithmetic): (Vec<usize>, Vec<usize>) = self.ready.iter().partition(|index| is_lookup(index));
            let level_of = |run: &[usize]| Some(self.packed.levels[packs[run[0]][0]]);
            let uses_texels =
                |&index: &usize| packs[index].iter().any(|&id| self.packed.levels[id] > last_level.unwrap_or(0));
            let next_run = runs.last().filter(|run| {
                run.iter().all(|index| lookups.contains(index))
                    && !(level_of(run) == last_level && arithmetic.iter().any(uses_texels))
            });
            if let Some(&kill) = lookups.iter().find(|&&index| graph[packs[index][0]].is_kill()) {
                self.issue_lookups(&[kill]);
            } else if let Some(run) = next_run.cloned() {
                last_level = level_of(&run);
                runs.pop();
                self.issue_lookups(&run);
            } else if !arithmetic.is_empty() {
                let instruction = self.fill(arithmetic);
                self.issue(Step::Arithmetic(instruction));
            } else if !self.take_apart(nodes) {
                if lookups.is_empty() {
                    return assert!(nodes.iter().all(|&id| self.is_done[id]), "the dependences have a cycle");
                }
                runs.iter_mut().for_each(|run| run.retain(|index| !lookups.contains(index)));
                runs.retain(|run| !run.is_empty());
                self.issue_lookups(&lookups);
            }
        }
    }

    /// Packs may wait for each other. This frees a lane that waits for nothing itself, and says whether there was one.
    fn take_apart(&mut self, nodes: &[NodeId]) -> bool {
        let is_held_back = |&&id: &&NodeId| self.packed.graph[id].op.is_arithmetic() && self.is_ready(&[id]);
        let Some(&id) = nodes.iter().find(is_held_back) else { return false };
        let (old, new) = (self.pack_of[id], self.packed.packs.len());
        self.packed.packs[old].retain(|lane| *lane != id);
        self.packed.packs.push(smallvec![id]);
        self.pack_of[id] = new;
        [old, new].into_iter().for_each(|index| self.offer(index));
        true
    }
}
