//! Makes one instruction of ready packs.

use smallvec::SmallVec;

use super::{NOT_URGENT, Scheduler, Step};
use crate::graph::{Dest, NodeId, Op, Operands};
use crate::pack::{Demand, Pack, Packed, Place};

/// How many ready packs are tried as company for the first.
const MOST_CANDIDATES: usize = 16;

/// What joining has changed in the nodes.
type Changes = Vec<(NodeId, Op, Operands)>;

impl Scheduler<'_> {
    /// Whether a pack would have to idle for a result of the last instruction.
    fn idles(&self, pack: &[NodeId]) -> bool {
        let (Some(Step::Arithmetic(last)), graph) = (self.steps.last(), &self.packed.graph) else { return false };
        let operands = pack.iter().flat_map(|&id| &graph[id].args).filter_map(|it| it.node());
        let mut sources =
            operands.filter(|&id| matches!(graph[id].op, Op::Presubtract { .. })).flat_map(|id| &graph[id].args);
        sources.any(|source| source.node().is_some_and(|id| last.contains(&id)))
    }

    pub(super) fn fill(&mut self, ready: Vec<usize>) -> Pack {
        let candidates = self.candidates(ready);
        if self.packed.graph.is_fragment() { self.fill_units(&candidates) } else { self.fill_lanes(&candidates) }
    }

    /// The pack that goes next, and then those that may move up to join it.
    fn candidates(&self, mut ready: Vec<usize>) -> Vec<Pack> {
        let packs = &self.packed.packs;
        ready.sort_by_cached_key(|&index| (self.waits(&packs[index]), self.priorities[packs[index][0]]));
        let (waits, first) = (self.waits(&packs[ready[0]]), self.priorities[packs[ready[0]][0]]);
        let is_near = |pack: &&Pack| {
            let own = self.priorities[pack[0]];
            let takes_no_register = self.packed.graph.home(pack[0]) != Some(pack[0]);
            (waits || !self.waits(pack))
                && (takes_no_register
                    || own.rank <= first.rank.saturating_add(self.policy.reach)
                    || own.urgency != NOT_URGENT && own.urgency <= first.urgency)
        };
        let mut candidates =
            Vec::from_iter(ready.iter().map(|&index| &packs[index]).filter(is_near).take(MOST_CANDIDATES).cloned());
        if candidates.iter().any(|pack| !self.idles(pack)) {
            candidates.retain(|pack| !self.idles(pack));
        }
        candidates
    }

    /// For the vertex engine.
    fn fill_lanes(&mut self, candidates: &[Pack]) -> Pack {
        let mut lanes = candidates[0].clone();
        for other in candidates[1..].iter().filter(|_| self.policy.joins_packs) {
            if self.packed.may_join(&lanes, other) && self.packed.join(&lanes, other, Demand::Nothing) {
                lanes.extend_from_slice(other);
            }
        }
        lanes
    }

    /// For the fragment unit. The first result goes to the bank that lets more others join.
    fn fill_units(&mut self, candidates: &[Pack]) -> Pack {
        let places = self.places_for(candidates[0][0]);
        let mut count_with = |place: Place| {
            let (mark, mut changes) = (self.packed.classes.mark(), Changes::new());
            let count = self.pair(candidates, place, &mut changes).len();
            self.packed.classes.undo(mark);
            changes
                .into_iter()
                .for_each(|(id, op, args)| (self.packed.graph[id].op, self.packed.graph[id].args) = (op, args));
            count
        };
        let is_second_better =
            places.len() == 2 && candidates.len() > 1 && count_with(places[1]) > count_with(places[0]);
        self.pair(candidates, places[usize::from(is_second_better)], &mut Changes::new())
    }

    /// The banks that a node's result could go to, the better first.
    fn places_for(&self, id: NodeId) -> SmallVec<[Place; 2]> {
        let (graph, classes) = (&self.packed.graph, &self.packed.classes);
        let is_free = matches!(graph[id].dest, Dest::Channel | Dest::Variable(_) | Dest::Test(_))
            && self.packed.result_mask(id) == 0xf;
        let mut live = self.live;
        graph.for_each_read(id, &mut |read| {
            let bank = classes.place(read).bank();
            live[bank] = live[bank].saturating_sub((self.reads_left[read] == 1).into());
        });
        let has_spare_alpha = live[1] < live[0].div_ceil(3).max(1);
        match graph[id].op {
            _ if !is_free => [Place::Free][..].into(),
            Op::Function(_) => [Place::ALPHA][..].into(),
            _ if has_spare_alpha => [Place::ALPHA, Place::Rgb].into(),
            _ => [Place::Rgb, Place::ALPHA].into(),
        }
    }

    fn settle(&mut self, id: NodeId, place: Place) {
        let home = self.packed.graph.home(id).unwrap_or(id);
        self.packed.classes.restrict(home, place);
    }

    /// The first candidate, with its result in `place`, and all others that fit beside it.
    fn pair(&mut self, candidates: &[Pack], place: Place, changes: &mut Changes) -> Pack {
        let mut nodes = candidates[0].clone();
        self.settle(nodes[0], place);
        for other in &candidates[1..] {
            let [rgb, alpha] = self.packed.halves(&nodes);
            let with_alpha = |packed: &Packed, lanes: &[NodeId]| {
                let all = Pack::from_iter(lanes.iter().chain(alpha.iter().filter(|id| !lanes.contains(id))).copied());
                let halves = packed.halves(&all);
                halves[1].len() <= 1 && packed.wire(&halves).is_some()
            };
            if self.policy.joins_packs && self.packed.may_join(&rgb, other) {
                let before = Changes::from_iter(
                    other.iter().map(|&id| (id, self.packed.graph[id].op, self.packed.graph[id].args.clone())),
                );
                let mark = self.packed.classes.mark();
                // The alpha unit asks less of the registers, so it is the first choice for a stranger.
                let is_welcome = !alpha.is_empty() || other.len() > 1 || self.packed.result_mask(other[0]) != 0xf || {
                    let is_natural = self.packed.join(&rgb, other, Demand::WholeRegisters);
                    self.packed.classes.undo(mark);
                    is_natural
                };
                changes.extend(before);
                if is_welcome && self.packed.join(&rgb, other, Demand::Custom(&with_alpha)) {
                    nodes.extend_from_slice(other);
                    continue;
                }
            }
            if !self.policy.pairs_units || !(rgb.is_empty() || alpha.is_empty()) {
                continue;
            }
            let mark = self.packed.classes.mark();
            if self.places_for(other[0])[0] != Place::Free {
                self.settle(other[0], if rgb.is_empty() { Place::Rgb } else { Place::ALPHA });
            }
            let [other_rgb, other_alpha] = self.packed.halves(other);
            let halves = if rgb.is_empty() { [other_rgb, alpha] } else { [rgb, other_alpha] };
            let all = Pack::from_iter(nodes.iter().chain(other).copied());
            if halves == self.packed.halves(&all) && self.packed.wire(&halves).is_some() {
                nodes = all;
            } else {
                self.packed.classes.undo(mark);
            }
        }
        nodes
    }
}
