//! The machine IR: a target's instructions over SSA temporaries, in a control-flow graph with two kinds of edges.
//!
//! # Two graphs
//!
//! A wave runs both sides of a divergent branch, while each of its lanes runs one. *Wave* edges are where the
//! program counter goes; *lane* edges are where a single lane goes. A divergent `if` looks like this:
//!
//! ```text
//! lane edges:  if -> then -> merge          wave edges:  if -> then -> invert -> else -> merge
//!              if -> else -> merge                       if -> skip -> invert -> skip -> merge
//! ```
//!
//! A uniform branch has the same edges in both graphs. Each register file follows one [`Graph`]: its temporaries are
//! live along those edges, their definitions dominate their uses there, and their phis have one operand for each
//! predecessor there. A lane-file phi may take wave-file operands. Blocks that no lane edge reaches (`invert`, `skip`)
//! mention no lane-file temporary.
//!
//! **Neither graph may have a critical edge**, that is one from a block with several successors to a block with
//! several predecessors, or with phis, in that graph. So an `if` always has an `else` block, and each `break` and
//! `continue` a block of its own. Blocks that stay empty cost nothing once the target removes them after allocation.
//! Blocks are in layout order; only a loop's back edges go backwards, and a loop's first predecessor is its one entry
//! edge.
//!
//! # Lanes that are switched off
//!
//! A copy in a lane file touches only the active lanes. In the [`Part::Body`] of a block those are exactly the lanes
//! that came along its lane edges, so allocating over the lane graph is right for each lane taken alone: a lane that
//! waits in the other branch, or has left the loop, keeps all its registers, whatever the others do with theirs.
//! Hence the rules:
//!
//! - Instructions that bring lanes back go in [`Part::Head`], those that park lanes in [`Part::Tail`]. Neither may
//!   mention a lane-file temporary.
//! - A body may switch lanes off for good (discard, the end of whole-quad mode). To switch some off and on again
//!   within a body, use one instruction and expand it after allocation: a copy could land between two.
//! - Whatever writes inactive lanes must write registers from [`Function::reserve`].
//!
//! A machine without an execution mask gives each lane a program counter. Its two graphs are the same, and its branches
//! may read a lane-file temporary.

mod builder;
mod operand;
mod print;

pub use builder::Builder;
pub use operand::{Constraint, File, Operand, Reg, RegClass, Temp, Value};

use smallvec::SmallVec;
use std::ops::{Index, IndexMut, Range};

/// A block's place in [`Function::blocks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

/// An instruction of a [`Function`]. Ids stay valid when instructions move or are removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstId(pub u32);

impl BlockId {
    /// For side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl InstId {
    /// For side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One of the two control-flow graphs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Graph {
    /// The paths of a single lane.
    Lane,
    /// The paths of the program counter.
    Wave,
}

impl Graph {
    /// Both graphs.
    pub(crate) const BOTH: [Graph; 2] = [Graph::Lane, Graph::Wave];
}

/// The parts of a block, in their order. Only the body is scheduled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// Phis, or the entry block's [`Kind::Entry`].
    Phis,
    /// Restores the execution mask.
    Head,
    /// The work of the lanes. Copies for lane edges go at its end.
    Body,
    /// Changes the execution mask for the successors. Copies for wave edges go at its end.
    Tail,
    /// Branches. They define no temporary, and only the first may read one, if the block has several wave successors.
    Branch,
}

/// What an instruction does. Only `Op`, `Copy`, `Swap`, `Spill` and `Reload` remain after allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind<Op> {
    /// An instruction of the target.
    Op(Op),
    /// First in the entry block. Its results are the preloaded registers, each [`Constraint::Fixed`].
    Entry,
    /// One result, and one operand for each predecessor in the graph of the result's file.
    Phi,
    /// Copies operand `i` to result `i`, all at once. An operand is a temporary of the same size (of the same file,
    /// or of a wave file for a lane-file result), a constant or undefined. Move to and from physical registers with
    /// the target's own instructions.
    ///
    /// After allocation: one move from a register or constant, at most [`crate::FileInfo::widest_move`] units wide
    /// and aligned to its width. A wide constant is the sign extension of its first unit. It must leave the flags alone.
    Copy,
    /// Builds one tuple from its operands, which are as for `Copy`.
    Collect,
    /// Cuts one tuple into consecutive results that cover it. Unused results cost nothing. The parts stay in place
    /// only if the tuple dies here, so split once and use the parts.
    Split,
    /// After allocation only: exchanges its two results, which are also its operands; as wide as a `Copy`. Never
    /// made for a file with a [`crate::FileInfo::swap_scratch`].
    Swap,
    /// Stores operand 0 at `slot`, which counts units in the spill area of its file.
    ///
    /// After allocation, for a file that spills to [`crate::SpillArea::Lanes`]: operand 0 is one unit, result 0 (also
    /// operand 1) is the register that holds it, and `slot` is the lane.
    Spill {
        /// Where the value goes.
        slot: u32,
    },
    /// Loads result 0 from `slot`. For [`crate::SpillArea::Lanes`], after allocation, operand 0 is the holder.
    Reload {
        /// Where the value is.
        slot: u32,
    },
    /// Left by [`Function::remove`] until the next [`Function::sweep`].
    Removed,
}

/// An instruction. Its results and operands are in the [`Function`].
#[derive(Clone, Copy, Debug)]
pub struct Inst<Op> {
    /// What it does.
    pub kind: Kind<Op>,
    /// The part of its block that it belongs to.
    pub part: Part,
    /// The source position.
    pub position: u32,
    first: u32,
    results: u16,
    /// A phi has one for each exit of its region, and no limit bounds those.
    operands: u32,
}

impl<Op> Inst<Op> {
    /// The target's instruction, if this is one.
    pub fn op(&self) -> Option<&Op> {
        match &self.kind {
            Kind::Op(op) => Some(op),
            _ => None,
        }
    }

    fn result_range(&self) -> Range<usize> {
        self.first as usize..self.first as usize + self.results as usize
    }

    fn operand_range(&self) -> Range<usize> {
        let start = self.result_range().end;
        start..start + self.operands as usize
    }
}

/// A basic block.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Its instructions, in the order of their [`Part`]s.
    pub insts: Vec<InstId>,
    /// How many loops it is in.
    pub loop_depth: u32,
    preds: [SmallVec<[BlockId; 4]>; 2],
    succs: [SmallVec<[BlockId; 4]>; 2],
    /// By graph: its place among the predecessors of its last successor.
    place_as_pred: [u32; 2],
}

impl Block {
    /// Predecessors, in the order in which their edges were added. Phi operands have the same order.
    #[inline]
    pub(crate) fn preds(&self, graph: Graph) -> &[BlockId] {
        &self.preds[graph as usize]
    }

    /// Successors, in the order in which their edges were added.
    #[inline]
    pub fn succs(&self, graph: Graph) -> &[BlockId] {
        &self.succs[graph as usize]
    }

    /// Its successor if it has only one, and its own place among the predecessors of that.
    #[inline]
    pub(crate) fn only_succ(&self, graph: Graph) -> Option<(BlockId, usize)> {
        let &[to] = self.succs(graph) else { return None };
        Some((to, self.place_as_pred[graph as usize] as usize))
    }
}

/// A shader in machine IR. Index it by [`InstId`] or [`BlockId`].
#[derive(Clone, Debug)]
pub struct Function<Op> {
    /// In layout order, with the entry first and each loop contiguous.
    pub blocks: Vec<Block>,
    insts: Vec<Inst<Op>>,
    pool: Vec<Operand>,
    classes: Vec<RegClass>,
    /// The file of each unit that `reserve` handed out.
    pub(crate) reserved: Vec<File>,
}

impl<Op> Function<Op> {
    /// The units that [`Function::reserve`] took from a file.
    pub(crate) fn reserved_units(&self, file: File) -> i32 {
        self.reserved.iter().filter(|&&other| other == file).count() as i32
    }
}

impl<Op: Copy> Function<Op> {
    /// A new temporary.
    pub fn new_temp(&mut self, class: RegClass) -> Temp {
        self.classes.push(class);
        Temp::new(self.classes.len() - 1, class)
    }

    /// The number of temporaries, for side tables.
    pub(crate) fn temp_count(&self) -> usize {
        self.classes.len()
    }

    /// The temporary with this [`Temp::index`].
    pub fn temp(&self, index: usize) -> Temp {
        Temp::new(index, self.classes[index])
    }

    /// The number of instruction ids, for side tables.
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// All blocks, in layout order.
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<Op> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    /// Sets `size` consecutive units of a file aside for the whole shader, in all lanes. Use the answer with
    /// [`Operand::physical`]; allocation replaces it with a register above all the others.
    pub fn reserve(&mut self, file: File, size: u8) -> Reg {
        let first = Reg::FIRST_RESERVED.offset(self.reserved.len() as u16);
        self.reserved.extend((0..size).map(|_| file));
        first
    }

    /// Adds an edge to one graph.
    pub(crate) fn add_edge(&mut self, graph: Graph, from: BlockId, to: BlockId) {
        self[from].place_as_pred[graph as usize] = self[to].preds(graph).len() as u32;
        self[from].succs[graph as usize].push(to);
        self[to].preds[graph as usize].push(from);
    }

    /// Makes an instruction that is in no block yet.
    pub fn new_inst(
        &mut self,
        kind: Kind<Op>,
        part: Part,
        position: u32,
        results: &[Operand],
        operands: &[Operand],
    ) -> InstId {
        let inst = self.store(kind, part, position, results, operands);
        self.insts.push(inst);
        InstId(self.insts.len() as u32 - 1)
    }

    /// Adds an instruction's results and operands to the pool.
    fn store(
        &mut self,
        kind: Kind<Op>,
        part: Part,
        position: u32,
        results: &[Operand],
        operands: &[Operand],
    ) -> Inst<Op> {
        let first = self.pool.len() as u32;
        self.pool.extend_from_slice(results);
        self.pool.extend_from_slice(operands);
        Inst { kind, part, position, first, results: results.len() as u16, operands: operands.len() as u32 }
    }

    /// What an instruction writes.
    pub fn results(&self, inst: InstId) -> &[Operand] {
        &self.pool[self[inst].result_range()]
    }

    /// What an instruction reads.
    pub fn operands(&self, inst: InstId) -> &[Operand] {
        &self.pool[self[inst].operand_range()]
    }

    /// The results, and after them the operands.
    pub(crate) fn results_and_operands(&self, inst: InstId) -> &[Operand] {
        &self.pool[self[inst].first as usize..self[inst].operand_range().end]
    }

    /// Results and operands, to change in place.
    pub(crate) fn results_and_operands_mut(&mut self, inst: InstId) -> (&mut [Operand], &mut [Operand]) {
        let inst = &self.insts[inst.index()];
        self.pool[inst.first as usize..inst.operand_range().end].split_at_mut(inst.results as usize)
    }

    /// Results, to change in place.
    pub fn results_mut(&mut self, inst: InstId) -> &mut [Operand] {
        self.results_and_operands_mut(inst).0
    }

    /// Operands, to change in place.
    pub fn operands_mut(&mut self, inst: InstId) -> &mut [Operand] {
        self.results_and_operands_mut(inst).1
    }

    /// Gives an instruction other operands, of any number.
    pub fn set_operands(&mut self, inst: InstId, operands: &[Operand]) {
        let inst = &mut self.insts[inst.index()];
        if operands.len() > inst.operands as usize {
            let results = inst.result_range();
            inst.first = self.pool.len() as u32;
            self.pool.extend_from_within(results);
            self.pool.extend_from_slice(operands);
        }
        inst.operands = operands.len() as u32;
        self.pool[inst.operand_range()].copy_from_slice(operands);
    }

    /// Turns an instruction into another, keeping its id, place and source position.
    pub fn replace(&mut self, inst: InstId, kind: Kind<Op>, results: &[Operand], operands: &[Operand]) {
        self[inst] = self.store(kind, self[inst].part, self[inst].position, results, operands);
    }

    /// Turns an instruction into [`Kind::Removed`].
    pub fn remove(&mut self, inst: InstId) {
        self.replace(inst, Kind::Removed, &[], &[]);
    }

    /// Takes removed instructions out of their blocks.
    pub fn sweep(&mut self) {
        for block in &mut self.blocks {
            block.insts.retain(|inst| !matches!(self.insts[inst.index()].kind, Kind::Removed));
        }
    }

    /// Every result and operand ever made, whether its instruction is in a block or not.
    pub(crate) fn all_operands_mut(&mut self) -> &mut [Operand] {
        &mut self.pool
    }

    pub(crate) fn is_phi(&self, inst: InstId) -> bool {
        matches!(self[inst].kind, Kind::Phi)
    }

    pub(crate) fn phi_result(&self, phi: InstId) -> Temp {
        self.results(phi)[0].as_temp().expect("a phi defines a temporary")
    }

    /// Where a part of a block lies in its [`Block::insts`].
    pub(crate) fn part_range(&self, block: BlockId, part: Part) -> Range<usize> {
        let insts = &self[block].insts;
        insts.partition_point(|&i| self[i].part < part)..insts.partition_point(|&i| self[i].part <= part)
    }

    /// The instructions of one part of a block.
    pub fn part(&self, block: BlockId, part: Part) -> &[InstId] {
        &self[block].insts[self.part_range(block, part)]
    }

    /// The instructions of all blocks, in layout order.
    pub fn all_insts(&self) -> impl Iterator<Item = InstId> {
        self.blocks.iter().flat_map(|block| block.insts.iter().copied())
    }

    /// How often each temporary is read, by [`Temp::index`].
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.temp_count()];
        for inst in self.all_insts() {
            for temp in self.operands(inst).iter().filter_map(Operand::as_temp) {
                counts[temp.index()] += 1;
            }
        }
        counts
    }
}

impl<Op> Index<InstId> for Function<Op> {
    type Output = Inst<Op>;
    #[inline]
    fn index(&self, inst: InstId) -> &Inst<Op> {
        &self.insts[inst.index()]
    }
}

impl<Op> IndexMut<InstId> for Function<Op> {
    fn index_mut(&mut self, inst: InstId) -> &mut Inst<Op> {
        &mut self.insts[inst.index()]
    }
}

impl<Op> Index<BlockId> for Function<Op> {
    type Output = Block;
    #[inline]
    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }
}

impl<Op> IndexMut<BlockId> for Function<Op> {
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block.index()]
    }
}
