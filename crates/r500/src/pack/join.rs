//! Adds lanes to a pack. A lane's operands are first put in the order that suits the others best.

use smallvec::{SmallVec, smallvec};

use super::{Pack, Packed};
use crate::graph::{Node, NodeId, ORDER_STEP, Op, Operand, Operands, Source};

/// How many orders of a lane's operands are tried.
const MOST_TRIED: usize = 4;
/// Nodes whose orders are this close may well be channels of one operation of the source.
const NEAR: u32 = 8 * ORDER_STEP;

/// What lanes must meet to be joined, beside being legal.
#[derive(Clone, Copy)]
pub enum Demand<'a> {
    Nothing,
    /// No operand needs values to move closer together.
    WholeRegisters,
    /// Asked of the lanes once the classes have changed for them.
    Custom(&'a dyn Fn(&Packed, &[NodeId]) -> bool),
}

/// What a node moves, if it does nothing else.
fn moved(node: &Node) -> Option<Operand> {
    node.as_product().filter(|it| it[1] == Operand::ONE).map(|it| it[0])
}

/// The operands with which `op` gives the node's result.
fn forms(node: &Node, op: Op, has_one_sign: bool) -> SmallVec<[Operands; 12]> {
    match (op, &node.args[..], moved(node)) {
        (Op::Min | Op::Max, _, Some(value)) => smallvec![smallvec![value, value]],
        (Op::Choose, _, Some(value)) => smallvec![smallvec![Operand::ZERO, value, value]],
        _ if op != node.op => SmallVec::new(),
        (Op::Min | Op::Max, &[a, b], _) => smallvec![smallvec![a, b], smallvec![b, a]],
        (Op::MultiplyAdd, &[a, b, c], _) => {
            let (a, b) = if a.is_unit() { (b, a) } else { (a, b) };
            let mut terms: SmallVec<[[Operand; 3]; 2]> = smallvec![[a, b, c]];
            if b.is_unit() {
                terms.push([c, if c == Operand::ZERO { c } else { Operand::ONE }, a.negated_if(b.negated)]);
            }
            let signs = if has_one_sign { &[false, true][..] } else { &[false] };
            let signed = terms
                .iter()
                .flat_map(|&[a, b, c]| signs.iter().map(move |&it| [a.negated_if(it), b.negated_if(it), c]));
            signed.flat_map(|[a, b, c]| [smallvec![a, b, c], smallvec![b, a, c]]).collect()
        }
        _ => smallvec![node.args.clone()],
    }
}

impl Packed {
    /// How likely two values are to be in one register.
    pub(super) fn affinity(&self, a: Operand, b: Operand) -> u32 {
        let closeness = match (a.source, b.source) {
            _ if a.source == b.source => 8,
            (Source::Node(a), Source::Node(b)) => match (&self.graph[a], &self.graph[b]) {
                _ if self.are_siblings(a, b) => 7,
                (a, b) if a.op == b.op && a.op.is_arithmetic() => 4 + u32::from(a.order.abs_diff(b.order) <= NEAR),
                (a, b) if a.op == Op::Variable && b.op == Op::Variable => 5,
                (a, b) => 2 * u32::from(a.op.is_arithmetic() && b.op.is_arithmetic()),
            },
            (Source::Constant(_), Source::Constant(_)) => 6,
            (Source::Indexed { row, .. }, Source::Indexed { row: other, .. }) if row == other => 7,
            _ => 3 * u32::from(a.is_swizzle() || b.is_swizzle()),
        };
        2 * closeness + u32::from((a.negated, a.absolute) == (b.negated, b.absolute))
    }

    /// The forms of a node as a lane beside `model`, the best first.
    pub(super) fn forms_beside(&self, model: NodeId, id: NodeId) -> SmallVec<[Operands; 12]> {
        let model = &self.graph[model];
        let mut forms = forms(&self.graph[id], model.op, self.graph.is_fragment());
        let fit = |form: &Operands| form.iter().zip(&model.args).map(|(&a, &b)| self.affinity(a, b)).sum::<u32>();
        forms.sort_by_cached_key(|form| std::cmp::Reverse(fit(form)));
        forms
    }

    /// Whether a node could be a lane beside `model`, whatever its operands.
    pub(super) fn is_alike(&self, model: NodeId, id: NodeId) -> bool {
        let (model, node) = (&self.graph[model], &self.graph[id]);
        let adapts = matches!(model.op, Op::Min | Op::Max | Op::Choose) && moved(node).is_some();
        model.op.has_lanes()
            && (model.op == node.op || adapts)
            && (model.scale, model.clamps) == (node.scale, node.clamps)
    }

    pub(super) fn most_lanes(&self) -> usize {
        if self.graph.is_fragment() { 3 } else { 4 }
    }

    /// A quick test before [`Self::join`].
    pub fn may_join(&self, pack: &[NodeId], others: &[NodeId]) -> bool {
        let has_room = pack.len() + others.len() <= self.most_lanes();
        has_room && pack.first().zip(others.first()).is_some_and(|(&model, &other)| self.is_alike(model, other))
    }

    /// Makes `others` further lanes of a pack, if the result is legal and meets `demand`. Otherwise it changes nothing.
    pub fn join(&mut self, pack: &[NodeId], others: &[NodeId], demand: Demand) -> bool {
        let Some((&id, rest)) = others.split_first() else { return true };
        let lanes: Pack = pack.iter().copied().chain([id]).collect();
        let (mark, op, args) = (self.classes.mark(), self.graph[id].op, self.graph[id].args.clone());
        for form in self.forms_beside(pack[0], id).into_iter().take(MOST_TRIED) {
            (self.graph[id].op, self.graph[id].args) = (self.graph[pack[0]].op, form);
            let is_met = match demand {
                Demand::Nothing => self.make_legal(&lanes),
                Demand::WholeRegisters => self.reads_whole_registers(&lanes) && self.make_legal(&lanes),
                Demand::Custom(accepts) => self.make_legal(&lanes) && accepts(self, &lanes),
            };
            if is_met {
                if self.join(&lanes, rest, demand) {
                    return true;
                }
                break;
            }
            self.classes.undo(mark);
        }
        self.classes.undo(mark);
        (self.graph[id].op, self.graph[id].args) = (op, args);
        false
    }
}
