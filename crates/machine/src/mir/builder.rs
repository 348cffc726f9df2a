//! Builds a function from front to back.

use super::{Block, BlockId, Function, Graph, InstId, Kind, Operand, Part, RegClass, Temp, Value};

/// Appends instructions to the blocks of a new function.
///
/// Blocks are laid out in the order in which they are [started](Builder::start_block), so a merge block can be made
/// and branched to before its place is known. [`Builder::finish`] renumbers them.
#[derive(Debug)]
pub struct Builder<Op> {
    /// The function so far.
    pub func: Function<Op>,
    /// The block that instructions go to. It may be set to any block, to add to it later.
    pub block: BlockId,
    /// The part that instructions go to the end of, even if later parts have instructions already.
    pub part: Part,
    /// The source position that instructions get.
    pub position: u32,
    layout: Vec<BlockId>,
}

impl<Op: Copy> Builder<Op> {
    /// Starts in the body of the entry block, with room for about `instructions`.
    pub fn new(instructions: usize) -> Self {
        let func = Function {
            blocks: vec![Block::default()],
            insts: Vec::with_capacity(instructions),
            pool: Vec::with_capacity(instructions * 4),
            classes: Vec::with_capacity(instructions),
            reserved: Vec::new(),
        };
        Builder { func, block: BlockId(0), part: Part::Body, position: 0, layout: vec![BlockId(0)] }
    }

    /// A block that has no place yet. If it is never started it is dropped, and must have no edges.
    pub fn new_block(&mut self) -> BlockId {
        self.func.blocks.push(Block::default());
        BlockId(self.func.blocks.len() as u32 - 1)
    }

    /// Places a new block after all those started so far, and continues in its body.
    pub fn start_block(&mut self, block: BlockId, loop_depth: u32) {
        self.layout.push(block);
        self.func[block].loop_depth = loop_depth;
        (self.block, self.part) = (block, Part::Body);
    }

    /// Adds an edge to one graph.
    pub fn edge(&mut self, graph: Graph, from: BlockId, to: BlockId) {
        self.func.add_edge(graph, from, to);
    }

    /// Adds an edge to both graphs.
    pub fn uniform_edge(&mut self, from: BlockId, to: BlockId) {
        for graph in Graph::BOTH {
            self.func.add_edge(graph, from, to);
        }
    }

    /// A new temporary.
    pub fn temp(&mut self, class: RegClass) -> Temp {
        self.func.new_temp(class)
    }

    /// Adds any instruction. Phis and the entry go to [`Part::Phis`], whatever the current part.
    pub fn push(&mut self, kind: Kind<Op>, results: &[Operand], operands: &[Operand]) -> InstId {
        let part = if matches!(kind, Kind::Phi | Kind::Entry) { Part::Phis } else { self.part };
        let inst = self.func.new_inst(kind, part, self.position, results, operands);
        let insts = &self.func[self.block].insts;
        let place = insts.iter().rposition(|&other| self.func[other].part <= part).map_or(0, |last| last + 1);
        self.func[self.block].insts.insert(place, inst);
        inst
    }

    /// Adds an instruction of the target.
    pub fn op(&mut self, op: Op, results: &[Operand], operands: &[Operand]) -> InstId {
        self.push(Kind::Op(op), results, operands)
    }

    /// Adds an instruction whose one result is a new temporary.
    pub fn define(&mut self, kind: Kind<Op>, class: RegClass, operands: &[Operand]) -> Temp {
        let result = self.temp(class);
        self.push(kind, &[result.into()], operands);
        result
    }

    /// Adds a [`Kind::Copy`].
    pub fn copy(&mut self, class: RegClass, source: Operand) -> Temp {
        self.define(Kind::Copy, class, &[source])
    }

    /// Adds a [`Kind::Collect`].
    pub fn collect(&mut self, class: RegClass, parts: &[Operand]) -> Temp {
        self.define(Kind::Collect, class, parts)
    }

    /// Adds a [`Kind::Phi`]. A loop's phis get their remaining operands from [`Function::set_operands`].
    pub fn phi(&mut self, class: RegClass, operands: &[Operand]) -> (Temp, InstId) {
        let result = self.temp(class);
        (result, self.push(Kind::Phi, &[result.into()], operands))
    }

    /// Puts the blocks in layout order. This changes their ids, in edges and in [`Value::Block`] operands too.
    pub fn finish(self) -> Function<Op> {
        let Builder { mut func, layout, .. } = self;
        let mut new_ids = vec![BlockId(u32::MAX); func.blocks.len()];
        for (place, block) in layout.iter().enumerate() {
            new_ids[block.index()] = BlockId(place as u32);
        }
        func.blocks = layout.iter().map(|&block| std::mem::take(&mut func[block])).collect();
        for block in &mut func.blocks {
            for neighbour in block.preds.iter_mut().chain(&mut block.succs).flatten() {
                *neighbour = new_ids[neighbour.index()];
            }
        }
        for operand in &mut func.pool {
            if let Value::Block(target) = operand.value() {
                *operand = Operand::block(new_ids[target.index()]);
            }
        }
        func
    }
}
