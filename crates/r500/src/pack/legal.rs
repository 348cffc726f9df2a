//! What it takes for nodes to be the lanes of one instruction. These functions narrow the classes as they go, and the
//! caller takes that back if they fail.

use smallvec::SmallVec;

use super::wiring::Shape;
use super::{Packed, Place};
use crate::graph::{Dest, NodeId, Op, Operand, Source};
use crate::isa::ALPHA;

/// What the lanes of an instruction have for one operand.
pub type Lanes = SmallVec<[Operand; 4]>;

impl Packed {
    /// The operands of a pack, as the instruction has them. Those of a dot product are its two vectors.
    pub fn operands(&self, pack: &[NodeId]) -> SmallVec<[Lanes; 3]> {
        let first = &self.graph[pack[0]];
        if first.op == Op::Dot {
            return (0..2).map(|side| first.args.iter().skip(side).step_by(2).copied().collect()).collect();
        }
        (0..first.args.len()).map(|index| pack.iter().map(|&id| self.graph[id].args[index]).collect()).collect()
    }

    /// Whether no operand needs values to move closer together.
    pub(super) fn reads_whole_registers(&self, pack: &[NodeId]) -> bool {
        self.operands(pack).iter().all(|lanes| {
            let mut classes = lanes.iter().filter_map(|it| it.node()).map(|id| self.classes.class(id));
            classes.next().is_none_or(|first| classes.all(|class| class == first))
        })
    }

    pub(super) fn make_legal(&mut self, pack: &[NodeId]) -> bool {
        self.unite_results(pack)
            && if self.graph.is_fragment() { self.gather_for_pixels(pack) } else { self.gather_for_vertices(pack) }
    }

    pub(super) fn unite_results(&mut self, pack: &[NodeId]) -> bool {
        let (graph, classes) = (&self.graph, &mut self.classes);
        pack.len() == 1
            || pack.iter().all(|&id| match (graph[pack[0]].dest, graph[id].dest) {
                (Dest::Output { register, .. }, Dest::Output { register: own, mask }) => {
                    register == own && !(graph.is_fragment() && mask == 1 << ALPHA)
                }
                (Dest::Register, _) | (_, Dest::Register) => false,
                _ => graph.home(pack[0]).zip(graph.home(id)).is_some_and(|(first, home)| {
                    (!graph.is_fragment() || classes.restrict(home, Place::Rgb)) && classes.unite(first, home)
                }),
            })
    }

    fn gather_for_vertices(&mut self, pack: &[NodeId]) -> bool {
        let (mut constants, mut rows, mut inputs) =
            (SmallVec::<[_; 12]>::new(), SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
        for lanes in self.operands(pack) {
            let mut read = lanes.iter().filter(|it| !it.is_swizzle()).peekable();
            let Some(&&first) = read.peek() else { continue };
            let mut modified = lanes.iter().filter(|it| it.as_number().is_none()).map(|it| it.absolute);
            let absolute = modified.next();
            if modified.any(|it| Some(it) != absolute) {
                return false;
            }
            for &operand in read {
                match (first.source, operand.source) {
                    (Source::Node(a), Source::Node(b)) if self.classes.unite(a, b) => {
                        add_new(&mut inputs, self.graph.input_of(operand))
                    }
                    (Source::Constant(_), Source::Constant(constant)) => add_new(&mut constants, Some(constant)),
                    (Source::Indexed { .. }, Source::Indexed { row, .. }) => add_new(&mut rows, Some(row)),
                    _ => return false,
                }
            }
        }
        inputs.len() <= 1 && constants.len() + 4 * rows.len() <= 4
    }

    fn gather_for_pixels(&mut self, pack: &[NodeId]) -> bool {
        let operands = self.operands(pack);
        // With a slot of each bank for each operand, only these can run out.
        let mut is_crowded = false;
        for lanes in &operands {
            let Some(shape) = Shape::of(&self.graph, &lanes[..lanes.len().min(3)]) else { return false };
            let presubtracts = shape.presubtraction(&self.graph).is_some();
            if !presubtracts && !self.gather(&shape) {
                return false;
            }
            if let Some(fourth) =
                lanes.get(3).and_then(|it| it.node()).filter(|&id| self.classes.place(id) == Place::Free)
            {
                self.classes.restrict(fourth, Place::ALPHA);
            }
            is_crowded |= presubtracts || lanes.len() == 4;
        }
        !is_crowded || self.fits_alone(pack)
    }

    /// An operand reads the RGB channels of one register and the alpha channel of another. Either may be constants.
    fn gather(&mut self, shape: &Shape) -> bool {
        let mut nodes = SmallVec::<[NodeId; 3]>::new();
        shape.nodes().for_each(|id| add_new(&mut nodes, Some(id)));
        let (constants, graph, classes) = (shape.constants().len(), &self.graph, &mut self.classes);
        match (&nodes[..], constants) {
            ([], _) | ([_], 0) => return true,
            (&[only], 1) if classes.place(only) == Place::ALPHA => return true,
            (&[only], 2..) => return classes.restrict(only, Place::ALPHA),
            _ => {}
        }
        // A function's result is in the alpha channel for nothing.
        nodes.sort_by_key(|&id| (classes.place(id) == Place::Free, matches!(graph[id].op, Op::Function(_))));
        let (mut rgb, mut is_alpha_taken) = (None, constants > 0);
        for id in nodes {
            let prefers_alpha =
                classes.place(id) == Place::Free && matches!(graph[id].op, Op::Function(_)) && !is_alpha_taken;
            if !prefers_alpha && classes.attempt(|it| it.restrict(id, Place::Rgb) && it.unite(rgb.unwrap_or(id), id)) {
                rgb = Some(id);
            } else if std::mem::replace(&mut is_alpha_taken, true) || !classes.restrict(id, Place::ALPHA) {
                return false;
            }
        }
        true
    }
}

pub(super) fn add_new<A: smallvec::Array<Item: PartialEq>>(list: &mut SmallVec<A>, item: Option<A::Item>) {
    list.extend(item.filter(|item| !list.contains(item)));
}
