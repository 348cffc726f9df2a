//! Phis as seen from a predecessor, where their operands are read.

use crate::{BlockId, Function, Graph, InstId, Kind, Part, Registers};
use std::ops::Range;

impl Graph {
    /// The part at whose end an edge's copies go, and its phi operands are read.
    pub(crate) fn exit_part(self) -> Part {
        match self {
            Graph::Lane => Part::Body,
            Graph::Wave => Part::Tail,
        }
    }
}

/// The only edge that leaves a block in one graph. No other kind of edge has phis or copies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub graph: Graph,
    pub to: BlockId,
    /// Which operand of each phi belongs to this edge.
    pub operand: usize,
}

impl Edge {
    pub fn leaving<Op: Copy>(func: &Function<Op>, from: BlockId, graph: Graph) -> Option<Edge> {
        func[from].only_succ(graph).map(|(to, operand)| Edge { graph, to, operand })
    }

    /// The phis that read an operand on this edge.
    pub fn phis<'a, Op: Copy>(self, func: &'a Function<Op>, registers: &'a Registers) -> impl Iterator<Item = InstId> {
        phis(func, self.to).filter(move |&phi| phi_graph(func, registers, phi) == self.graph)
    }
}

/// The phis of a block, of both graphs.
pub(crate) fn phis<Op: Copy>(func: &Function<Op>, block: BlockId) -> impl Iterator<Item = InstId> {
    func[block].insts.iter().copied().take_while(|&inst| matches!(func[inst].kind, Kind::Phi))
}

pub(crate) fn phi_graph<Op: Copy>(func: &Function<Op>, registers: &Registers, phi: InstId) -> Graph {
    registers.graph(func.phi_result(phi))
}

/// A block's instructions in three runs, each with the graph whose phi operands are read after it.
pub(crate) fn runs<Op: Copy>(func: &Function<Op>, block: BlockId) -> [(Range<usize>, Option<Graph>); 3] {
    let insts = &func[block].insts;
    let end_of = |part| insts.iter().rposition(|&inst| func[inst].part <= part).map_or(0, |last| last + 1);
    let (body, tail) = (end_of(Part::Body), end_of(Part::Tail));
    [(0..body, Some(Graph::Lane)), (body..tail, Some(Graph::Wave)), (tail..insts.len(), None)]
}
