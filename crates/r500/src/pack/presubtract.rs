//! `presubtract`: has the readers of a sum compute it on the way in.
//!
//! ```text
//! d = b - a; r = d * t + a     =>     r = (b - a) * t + a
//! ```
//!
//! The hardware presubtracts whole registers before any swizzle, so the two values must be in the same channel.

use prismc_ir::IdVec;
use smallvec::{SmallVec, smallvec};

use super::legal::add_new;
use super::{Packed, Place};
use crate::graph::{Dest, Node, NodeId, Op, Operand, Operands, Source};
use crate::isa::fragment::Presubtract;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presubtraction {
    /// Not of two single values, which would then take a register each.
    Sparing,
    All,
}

/// A node's result as a presubtraction.
struct Form {
    kind: Presubtract,
    /// Whether its readers must negate it.
    is_negated: bool,
    sources: Operands,
}

fn as_presubtraction(node: &Node) -> Option<Form> {
    let (Op::MultiplyAdd, Dest::Channel, &[a, b, c]) = (node.op, node.dest, &node.args[..]) else { return None };
    let (a, b) = if a.as_number().is_some() { (b, a) } else { (a, b) };
    let (factor, a) = (b.as_number()?.abs(), a.negated_if(b.negated));
    let (a, c) = if a.node().is_none() && factor == 1.0 { (c, a) } else { (a, c) };
    if node.has_modifier()
        || node.channel.is_some()
        || a.absolute
        || c.absolute
        || a.node().is_none()
        || c == Operand::ZERO
    {
        return None;
    }
    let [x, y] = [a, c].map(|it| Operand::of(it.source));
    let (kind, is_negated, sources) = match factor {
        2.0 if c.is_unit() && a.negated != c.negated => (Presubtract::Bias, c.negated, smallvec![x]),
        1.0 if c.is_unit() && a.negated != c.negated => (Presubtract::Invert, c.negated, smallvec![x]),
        1.0 if a.negated == c.negated => (Presubtract::Add, a.negated, smallvec![x, y]),
        1.0 => (Presubtract::Subtract, c.negated, smallvec![x, y]),
        _ => return None,
    };
    Some(Form { kind, is_negated, sources })
}

/// The form that holds for any number: a sum with it, signed.
fn with_signed_number(node: &Node) -> Option<Form> {
    let Form { kind, is_negated, sources } = as_presubtraction(node)?;
    let (number, negates_value) = match (kind, sources.get(1)) {
        (Presubtract::Invert, _) => (Operand::number(-1.0), !is_negated),
        (Presubtract::Add, Some(&it)) if it.as_number().is_some() => (it, is_negated),
        (Presubtract::Subtract, Some(&it)) if it.as_number().is_some() => (it.negated_if(true), !is_negated),
        _ => return None,
    };
    Some(Form { kind: Presubtract::Add, is_negated: negates_value, sources: smallvec![sources[0], number] })
}

impl Packed {
    pub fn presubtract(&mut self, how: Presubtraction) {
        let mut readers = IdVec::filled(self.graph.nodes.len(), SmallVec::<[usize; 2]>::new());
        for (index, pack) in self.packs.iter().enumerate() {
            pack.iter()
                .for_each(|&id| self.graph.for_each_read(id, &mut |read| add_new(&mut readers[read], Some(index))));
        }
        for index in 0..self.packs.len() {
            let pack = self.packs[index].clone();
            if as_presubtraction(&self.graph[pack[0]]).is_none() {
                continue;
            }
            let mut users = SmallVec::<[usize; 4]>::new();
            pack.iter().flat_map(|&id| &readers[id]).for_each(|&user| add_new(&mut users, Some(user)));
            let (mark, before) = (self.classes.mark(), Vec::from_iter(pack.iter().map(|&id| self.graph[id].clone())));
            if self.fold(&pack, &users, how).is_some() {
                self.packs[index].clear();
            } else {
                self.classes.undo(mark);
                pack.iter().zip(before).for_each(|(&id, node)| self.graph[id] = node);
            }
        }
        self.sort_packs();
    }

    /// Turns a pack into presubtractions for the packs in `users`. If it fails, the caller takes the changes back.
    fn fold(&mut self, pack: &[NodeId], users: &[usize], how: Presubtraction) -> Option<()> {
        let graph = &self.graph;
        let all_as = |form: fn(&Node) -> Option<Form>| {
            let lanes = pack.iter().map(|&id| form(&graph[id])).collect::<Option<SmallVec<[_; 3]>>>()?;
            lanes
                .iter()
                .all(|lane| (lane.kind, lane.is_negated) == (lanes[0].kind, lanes[0].is_negated))
                .then_some(lanes)
        };
        let lanes = all_as(as_presubtraction).or_else(|| all_as(with_signed_number))?;
        let sources = || lanes.iter().flat_map(|lane| &lane.sources);
        let reads_variable = sources().any(|&it| graph.is_variable(it));
        let can_read = |node: &Node| {
            let is_plain = node.op.is_arithmetic() && !matches!(node.op, Op::Derivative { .. });
            is_plain
                && node.block == graph[pack[0]].block
                && !(reads_variable && matches!(node.dest, Dest::Variable(_)))
        };
        let is_stored = |it: &Operand| it.node().is_none_or(|id| !matches!(graph[id].op, Op::Presubtract { .. }));
        // A user that has become a presubtraction itself has left its pack.
        let all_can_read = |user: &[NodeId]| !user.is_empty() && user.iter().all(|&id| can_read(&graph[id]));
        (users.iter().all(|&user| all_can_read(&self.packs[user])) && sources().all(is_stored)).then_some(())?;

        let pairs =
            SmallVec::<[_; 3]>::from_iter(lanes.iter().map(|lane| (lane.sources[0], lane.sources.get(1).copied())));
        for &(first, second) in &pairs {
            let (value, model) = (first.node()?, pairs[0].0.node()?);
            match (second.map(|it| it.source), pairs[0].1.map(|it| it.source)) {
                (Some(Source::Node(other)), Some(Source::Node(its_model))) => {
                    let is_single = |id: NodeId| self.classes.mates(id).len() == 1;
                    (how == Presubtraction::All || !is_single(value) || !is_single(other)).then_some(())?;
                    self.align(value, other)?;
                    (self.classes.class(other) == self.classes.class(its_model)).then_some(())?;
                }
                (Some(Source::Node(_)), _) | (_, Some(Source::Node(_))) => return None,
                _ => pairs.iter().all(|pair| pair.0 != first || pair.1 == second).then_some(())?,
            }
            let where_is = |id: NodeId| (self.classes.class(id), self.classes.place(id) == Place::ALPHA);
            (where_is(value) == where_is(model)).then_some(())?;
        }
        for (&id, Form { kind, is_negated, sources }) in pack.iter().zip(lanes) {
            (self.graph[id].op, self.graph[id].args) = (Op::Presubtract { kind, is_negated, group: pack[0] }, sources);
        }
        users.iter().all(|&user| self.fits_alone(&self.packs[user])).then_some(())
    }

    /// Puts two values in the same channel.
    fn align(&mut self, a: NodeId, b: NodeId) -> Option<()> {
        let is_function = |id: NodeId| matches!(self.graph[id].op, Op::Function(_));
        let channels = if is_function(a) || is_function(b) { [3, 0, 1, 2] } else { [0, 1, 2, 3] };
        let fits =
            |place: Place| self.classes.attempt(|classes| classes.restrict(a, place) && classes.restrict(b, place));
        channels.into_iter().map(Place::Channel).any(fits).then_some(())
    }
}
