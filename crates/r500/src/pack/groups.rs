//! `pack-vectors`: forms packs from the last node to the first, and then makes them legal, the widest first.
//!
//! Values that an instruction wants in one register are a *request*. A node goes with the like nodes of its largest.

use std::cmp::Reverse;

use prismc_ir::IdVec;
use smallvec::{SmallVec, smallvec};

use super::legal::add_new;
use super::{Demand, Pack, Packed, Place};
use crate::graph::{Dest, NodeId, Op, Operands};
use crate::isa::ALPHA;

/// How many of a node's requests are weighed.
const MOST_REQUESTS: usize = 8;
/// The most nodes in a request or among siblings, since each is compared with each.
const MOST_COMPARED: usize = 16;

/// Where the lanes of a pack are looked for first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// Among the channels of one operation of the source.
    ByOrigin,
    /// In the requests alone, which may find better vectors than the source has.
    ByUse,
}

struct Requests {
    /// The other channels of each node's operation in the source.
    siblings: IdVec<NodeId, SmallVec<[NodeId; 4]>>,
    all: Vec<SmallVec<[NodeId; 4]>>,
    of: IdVec<NodeId, SmallVec<[u32; 2]>>,
}

impl Requests {
    fn add(&mut self, nodes: impl IntoIterator<Item = NodeId>) {
        let mut request = SmallVec::new();
        nodes.into_iter().for_each(|id| add_new(&mut request, Some(id)));
        if request.len() > 1 {
            request.iter().for_each(|&id| self.of[id].push(self.all.len() as u32));
            self.all.push(request);
        }
    }
}

/// A pack that may yet turn out not to be legal.
struct Plan {
    pack: Pack,
    /// For a dot product.
    chain: Option<Chain>,
}

/// What a dot product was as a multiply-add.
struct Chain {
    args: Operands,
    /// The nodes that it then needs.
    absorbed: Pack,
}

impl Packed {
    pub(super) fn pack_arithmetic(&mut self, live: &[NodeId], uses: &IdVec<NodeId, u32>, grouping: Grouping) {
        let mut requests = self.first_requests(live);
        if grouping == Grouping::ByOrigin {
            self.find_siblings(live, &mut requests.siblings);
        }
        let mut is_taken = IdVec::filled(self.graph.nodes.len(), false);
        let mut plans = Vec::new();
        for &id in live.iter().rev() {
            // A pack may leave out the node that it was formed for.
            while !is_taken[id] && self.graph[id].op.is_arithmetic() {
                let like = self.largest_group(id, &requests, &is_taken);
                let (pack, spare) = self.line_up(id, &like);
                let lanes = Pack::from_iter(pack.iter().copied().chain(spare));
                let (lanes, plan) = match lanes
                    .iter()
                    .find_map(|&lane| Some((lane, self.choose_dot(lane, &lanes, uses, &is_taken)?)))
                {
                    Some((root, chain)) => (smallvec![root], Plan { pack: smallvec![root], chain: Some(chain) }),
                    None => {
                        plans.extend(spare.map(|spare| Plan { pack: smallvec![spare], chain: None }));
                        if let Some(home) = spare.filter(|_| pack.len() == 3).and_then(|spare| self.graph.home(spare)) {
                            self.classes.restrict(home, Place::ALPHA);
                        }
                        (lanes, Plan { pack, chain: None })
                    }
                };
                lanes.iter().chain(plan.chain.iter().flat_map(|it| &it.absorbed)).for_each(|&id| is_taken[id] = true);
                self.operands(&lanes).iter().for_each(|lanes| requests.add(lanes.iter().filter_map(|it| it.node())));
                plans.push(plan);
            }
        }
        self.carry_out(plans);
        self.find_leftover_dots(uses);
    }

    /// Chains whose packs have fallen apart may be dot products after all.
    fn find_leftover_dots(&mut self, uses: &IdVec<NodeId, u32>) {
        self.sort_packs();
        let mut is_taken = IdVec::filled(self.graph.nodes.len(), true);
        self.packs.iter().filter(|pack| pack.len() == 1).for_each(|pack| is_taken[pack[0]] = false);
        for index in (0..self.packs.len()).rev() {
            match self.packs[index][..] {
                [id] if is_taken[id] => self.packs[index].clear(),
                [id] => {
                    if let Some(Chain { absorbed, .. }) = self.choose_dot(id, &[id], uses, &is_taken) {
                        self.make_legal(&[id]);
                        absorbed.into_iter().for_each(|it| is_taken[it] = true);
                    }
                }
                _ => {}
            }
        }
    }

    /// An operation may have become several steps, and siblings are at the same one.
    fn find_siblings(&self, live: &[NodeId], siblings: &mut IdVec<NodeId, SmallVec<[NodeId; 4]>>) {
        let (graph, mut steps) = (&self.graph, IdVec::filled(self.graph.nodes.len(), 0));
        let mut nodes =
            Vec::from_iter(live.iter().copied().filter(|&id| graph[id].origin != 0 && graph[id].op.is_arithmetic()));
        for &id in &nodes {
            let own =
                graph[id].args.iter().filter_map(|it| it.node()).filter(|&it| graph[it].origin == graph[id].origin);
            steps[id] = own.map(|it| steps[it] + 1).max().unwrap_or(0);
        }
        let key = |id: NodeId| (graph[id].origin, steps[id]);
        nodes.sort_by_key(|&id| key(id));
        for step in nodes.chunk_by(|&a, &b| key(a) == key(b)).filter(|step| step.len() <= MOST_COMPARED) {
            for &id in step {
                siblings[id] = step.iter().copied().filter(|&other| other != id && self.is_alike(id, other)).collect();
            }
        }
    }

    /// Those of lookups, outputs and variables.
    fn first_requests(&self, live: &[NodeId]) -> Requests {
        let graph = &self.graph;
        let (siblings, of) =
            (IdVec::filled(graph.nodes.len(), SmallVec::new()), IdVec::filled(graph.nodes.len(), SmallVec::new()));
        let mut requests = Requests { siblings, all: Vec::new(), of };
        for pack in &self.packs {
            graph[pack[0]]
                .args
                .iter()
                .filter_map(|it| it.node())
                .for_each(|id| requests.add(self.classes.mates(id).iter().copied()));
        }
        let group = |id: NodeId| match graph[id].dest {
            Dest::Output { register, .. } => Some((graph[id].block, Some(register))),
            Dest::Variable(_) => Some((graph[id].block, None)),
            _ => None,
        };
        let mut writers = Vec::from_iter(live.iter().copied().filter(|&id| group(id).is_some()));
        writers.sort_by_key(|&id| (group(id), graph.home(id)));
        writers
            .chunk_by(|&a, &b| group(a) == group(b))
            .flat_map(|run| run.chunks(MOST_COMPARED))
            .for_each(|run| requests.add(run.iter().copied()));
        requests
    }

    /// The nodes that could be lanes beside one, the nearest first.
    fn largest_group(&self, id: NodeId, requests: &Requests, is_taken: &IdVec<NodeId, bool>) -> Pack {
        let distance = |other: NodeId| self.graph[id].order.abs_diff(self.graph[other].order);
        let is_free = |&other: &NodeId| other != id && !is_taken[other] && self.are_independent(id, other);
        let mut siblings = Pack::from_iter(requests.siblings[id].iter().copied().filter(is_free));
        siblings.sort_by_key(|&other| distance(other));
        if siblings.len() + 1 >= self.most_lanes() {
            return siblings;
        }
        let like_in = |&request: &u32| {
            let is_single =
                |&other: &NodeId| !siblings.contains(&other) && requests.siblings[other].iter().all(|&it| is_taken[it]);
            let is_like = |&other: &NodeId| self.is_alike(id, other) || self.is_alike(other, id);
            let mut like = Pack::from_iter(
                requests.all[request as usize].iter().copied().filter(is_single).filter(is_like).filter(is_free),
            );
            like.sort_by_key(|&other| distance(other));
            like.insert_from_slice(0, &siblings);
            like.truncate(if siblings.is_empty() { usize::MAX } else { self.most_lanes() - 1 });
            like
        };
        let groups = requests.of[id].iter().rev().take(MOST_REQUESTS).map(like_in);
        groups
            .min_by_key(|like| (Reverse(like.len().min(3)), like.iter().take(3).map(|&it| distance(it)).max()))
            .unwrap_or(siblings)
    }

    /// Gives the lanes of a pack, in forms that fit each other. The fragment unit computes a fourth as a spare, in its
    /// alpha unit.
    fn line_up(&mut self, id: NodeId, like: &[NodeId]) -> (Pack, Option<NodeId>) {
        let mut nodes = Pack::from_iter([id].into_iter().chain(like.iter().copied()));
        let mut spare = None;
        if self.graph.is_fragment() && nodes.len() > 1 {
            let is_alpha = |&id: &NodeId| match self.graph[id].dest {
                Dest::Output { mask, .. } => mask == 1 << ALPHA,
                _ => self.graph.home(id).is_some_and(|home| self.classes.place(home) == Place::ALPHA),
            };
            spare = nodes
                .iter()
                .position(is_alpha)
                .or((nodes.len() > 3 && nodes.len() % 3 != 0).then_some(0))
                .map(|at| nodes.remove(at));
        }
        // A move adapts to the others.
        let model = nodes.iter().position(|&it| self.graph[it].op != Op::MultiplyAdd);
        let model = model.or_else(|| nodes.iter().position(|&it| !self.graph[it].args[1].is_unit())).unwrap_or(0);
        let (mark, mut pack): (_, Pack) = (self.classes.mark(), smallvec![nodes.remove(model)]);
        for other in nodes {
            let is_apart = pack.iter().all(|&lane| lane == id || other == id || self.are_independent(lane, other));
            if self.may_join(&pack, &[other]) && is_apart && self.join(&pack, &[other], Demand::Nothing) {
                pack.push(other);
            }
        }
        self.classes.undo(mark);
        let spare = spare.filter(|&spare| self.graph[spare].op == self.graph[pack[0]].op);
        if let Some(spare) = spare {
            self.graph[spare].args = self.forms_beside(pack[0], spare).swap_remove(0);
        }
        if pack.len() == 1 && pack[0] != id && spare != Some(id) { (smallvec![id], None) } else { (pack, spare) }
    }

    /// Makes a node a dot product, if that takes fewer instructions than its chain would beside the other lanes'.
    fn choose_dot(
        &mut self,
        id: NodeId,
        lanes: &[NodeId],
        uses: &IdVec<NodeId, u32>,
        is_taken: &IdVec<NodeId, bool>,
    ) -> Option<Chain> {
        let dot = self.find_dot(id, uses, is_taken)?;
        // On a tie the vertex engine's dot products win, since they need no temporary.
        let is_shorter = lanes.len() < dot.absorbed.len() + 1 + usize::from(!self.graph.is_fragment());
        let across =
            |other: NodeId| (0..2).map(|at| self.affinity(self.graph[id].args[at], self.graph[other].args[at])).sum();
        let others = lanes.iter().filter(|&&other| other != id && self.graph[other].op == Op::MultiplyAdd);
        if !is_shorter && others.map(|&other| across(other)).max().unwrap_or(0) >= dot.affinity {
            return None;
        }
        let (mark, args) = (self.classes.mark(), std::mem::replace(&mut self.graph[id].args, dot.args));
        self.graph[id].op = Op::Dot;
        let is_legal = self.make_legal(&[id]);
        self.classes.undo(mark);
        if !is_legal {
            (self.graph[id].op, self.graph[id].args) = (Op::MultiplyAdd, args);
            return None;
        }
        Some(Chain { args, absorbed: dot.absorbed })
    }

    fn attempt(&mut self, change: impl FnOnce(&mut Self) -> bool) -> bool {
        let mark = self.classes.mark();
        change(self) || {
            self.classes.undo(mark);
            false
        }
    }

    /// Results are united first, so that no careless reader scatters a vector.
    fn carry_out(&mut self, mut plans: Vec<Plan>) {
        plans.reverse();
        let width = |plan: &Plan| plan.chain.as_ref().map_or(plan.pack.len(), |chain| chain.absorbed.len() + 1);
        plans.sort_by_key(|plan| Reverse(width(plan)));
        for plan in &plans {
            self.attempt(|this| this.unite_results(&plan.pack));
        }
        for Plan { pack, chain } in plans {
            if self.attempt(|this| this.make_legal(&pack)) {
                self.packs.push(pack);
            } else if let Some(Chain { args, absorbed }) = chain {
                (self.graph[pack[0]].op, self.graph[pack[0]].args) = (Op::MultiplyAdd, args);
                self.packs.extend(pack.into_iter().chain(absorbed).map(|id| smallvec![id]));
            } else {
                self.split(&pack);
            }
        }
    }

    fn split(&mut self, pack: &[NodeId]) {
        let mut parts: Vec<Pack> = Vec::new();
        for &id in pack {
            match (0..parts.len()).find(|&part| self.join(&parts[part], &[id], Demand::Nothing)) {
                Some(part) => parts[part].push(id),
                None => parts.push(smallvec![id]),
            }
        }
        self.packs.extend(parts);
    }
}
