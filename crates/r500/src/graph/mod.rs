//! Scalar operations in the hardware's terms, which [`crate::pack`] joins into vector instructions.

mod combine;
mod select;
mod varyings;

use prismc_ir::{Id, IdVec, Pos, Stage};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

pub use combine::combine;
pub use select::select;
pub use varyings::{Sharing, guests};

use crate::abi::{Constant, ConstantRegister, Guest, Input, Texture, VertexOutput};
use crate::isa::Test;
use crate::isa::fragment::{Presubtract, TextureOp};
use crate::limits::Needs;

/// Leaves room between the orders of two nodes for the copies that are added later.
pub const ORDER_STEP: u32 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);

impl Id for NodeId {
    fn new(index: usize) -> Self {
        Self(index as u32)
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Node(NodeId),
    /// A number here is not negative.
    Constant(Constant),
    /// A channel of one of [`Graph::rows`].
    Indexed {
        row: u32,
        channel: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub source: Source,
    pub absolute: bool,
    pub negated: bool,
}

impl Operand {
    pub const ZERO: Self = Self::number(0.0);
    pub const ONE: Self = Self::number(1.0);

    pub const fn of(source: Source) -> Self {
        Self { source, absolute: false, negated: false }
    }

    pub const fn number(number: f32) -> Self {
        Self { negated: number < 0.0, ..Self::of(Source::Constant(Constant::Number(number.abs().to_bits()))) }
    }

    pub fn node(self) -> Option<NodeId> {
        if let Source::Node(node) = self.source { Some(node) } else { None }
    }

    /// The node, if nothing modifies it.
    pub fn plain_node(self) -> Option<NodeId> {
        self.node().filter(|_| !self.absolute && !self.negated)
    }

    pub fn as_number(self) -> Option<f32> {
        let Source::Constant(Constant::Number(bits)) = self.source else { return None };
        Some(if self.negated { -f32::from_bits(bits) } else { f32::from_bits(bits) })
    }

    /// Whether it is 1 or -1.
    pub fn is_unit(self) -> bool {
        self.source == Self::ONE.source
    }

    /// Whether it is 0, 1 or -1, which both units get from a swizzle and not from a register.
    pub fn is_swizzle(self) -> bool {
        self.is_unit() || self == Self::ZERO
    }

    pub fn negated_if(self, negates: bool) -> Self {
        Self { negated: self.negated != negates && self != Self::ZERO, ..self }
    }

    pub fn abs(self) -> Self {
        Self { absolute: self.as_number().is_none(), negated: false, ..self }
    }
}

impl From<NodeId> for Operand {
    fn from(node: NodeId) -> Self {
        Self::of(Source::Node(node))
    }
}

/// What only the scalar unit computes: the alpha unit, or the vertex engine's math unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Reciprocal,
    InverseRoot,
    Exp2,
    Log2,
    Sine,
    Cosine,
    Power,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Input(Input),
    /// A parameter or a result of a region. Nodes with [`Dest::Variable`] write it.
    Variable,
    /// Also a product, a sum and a move, with 0 and 1 for what they lack.
    MultiplyAdd,
    /// The operands are the two factors of each term in turn.
    Dot,
    Min,
    Max,
    /// The second operand where the first is at least zero, and else the third.
    Choose,
    Fraction,
    Set(Test),
    Function(Function),
    Derivative {
        is_vertical: bool,
    },
    /// Computed by each instruction that reads it. All of one `group` come from the same two registers.
    Presubtract {
        kind: Presubtract,
        is_negated: bool,
        group: NodeId,
    },
    /// Operands: the coordinates, the fourth if `op` has one, then both gradients. Its results are `Texel`s.
    Lookup {
        op: TextureOp,
        unit: u8,
        dimensions: u8,
    },
    Texel {
        lookup: NodeId,
        component: u8,
    },
}

impl Op {
    /// Whether an ALU instruction computes it.
    pub fn is_arithmetic(self) -> bool {
        !matches!(
            self,
            Self::Input(_) | Self::Variable | Self::Presubtract { .. } | Self::Lookup { .. } | Self::Texel { .. }
        )
    }

    /// Whether an instruction can do it on several channels, each with its own operands.
    pub fn has_lanes(self) -> bool {
        self.is_arithmetic() && !matches!(self, Self::Dot | Self::Function(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dest {
    /// One channel of a temporary.
    Channel,
    /// All four channels of one.
    Register,
    Variable(NodeId),
    Output {
        register: u8,
        mask: u8,
    },
    Depth,
    /// The ALU result, for the flow control that ends its block.
    Test(Test),
}

pub type Operands = SmallVec<[Operand; 3]>;

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub args: Operands,
    /// The result is multiplied by two to this power, and then clamped.
    pub scale: i8,
    pub clamps: bool,
    pub dest: Dest,
    /// The channel that its result must be in.
    pub channel: Option<u8>,
    pub block: usize,
    /// It is above that of every node that it reads.
    pub order: u32,
    /// Nodes that came of one operation of the source have the same. It is 0 for those that came of none.
    pub origin: u32,
    pub pos: Pos,
}

impl Node {
    /// Its factors, if it only multiplies.
    pub fn as_product(&self) -> Option<[Operand; 2]> {
        (self.op == Op::MultiplyAdd && self.args[2] == Operand::ZERO).then(|| [self.args[0], self.args[1]])
    }

    pub fn has_modifier(&self) -> bool {
        self.scale != 0 || self.clamps
    }

    /// Whether it is a dot product of four terms, which takes both halves of the fragment unit.
    pub fn is_dot4(&self) -> bool {
        self.op == Op::Dot && self.args.len() == 8
    }

    pub fn is_kill(&self) -> bool {
        matches!(self.op, Op::Lookup { op: TextureOp::Kill, .. })
    }
}

/// What follows a run of nodes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    If,
    Else,
    Join,
    /// The vertex engine has a variable for each loop, which is zero until the vertex has left it.
    Loop(Option<NodeId>),
    /// Leaves the loop unless a test holds: of this operand in the vertex engine, and else of the ALU result.
    Break(Option<(Test, Operand)>),
    Repeat,
    Return,
}

/// A constant register that is chosen at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Row {
    pub table: usize,
    pub index: Operand,
    /// The index at which it is the table's first.
    pub first_index: i32,
}

#[derive(Clone, Debug)]
pub struct Graph {
    pub stage: Stage,
    /// Those that nothing needs stay here.
    pub nodes: IdVec<NodeId, Node>,
    /// For each block.
    pub ends: Vec<End>,
    pub tables: Vec<Vec<ConstantRegister>>,
    pub rows: Vec<Row>,
    pub textures: Vec<Texture>,
    pub outputs: Vec<VertexOutput>,
    pub guests: Vec<Guest>,
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl std::ops::IndexMut<NodeId> for Graph {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id]
    }
}

pub fn move_of(operand: Operand) -> Operands {
    smallvec![operand, Operand::ONE, Operand::ZERO]
}

impl Graph {
    pub fn is_fragment(&self) -> bool {
        self.stage == Stage::Fragment
    }

    /// The node that stands for the channel that a node writes, if it writes a temporary.
    pub fn home(&self, id: NodeId) -> Option<NodeId> {
        match self[id].dest {
            _ if matches!(self[id].op, Op::Lookup { .. }) => None,
            Dest::Channel | Dest::Register => Some(id),
            Dest::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// Calls `visit` with each node whose channel is read for an operand.
    pub fn for_each_read_of(&self, operand: Operand, visit: &mut impl FnMut(NodeId)) {
        match operand.source {
            Source::Node(id) if matches!(self[id].op, Op::Presubtract { .. }) => self.for_each_read(id, visit),
            Source::Node(id) => visit(id),
            Source::Indexed { row, .. } => self.rows[row as usize].index.node().into_iter().for_each(visit),
            Source::Constant(_) => {}
        }
    }

    pub fn for_each_read(&self, id: NodeId, visit: &mut impl FnMut(NodeId)) {
        self[id].args.iter().for_each(|&arg| self.for_each_read_of(arg, visit));
    }

    /// The same, with a texel's lookup.
    pub fn for_each_need(&self, id: NodeId, visit: &mut impl FnMut(NodeId)) {
        match self[id].op {
            Op::Texel { lookup, .. } => visit(lookup),
            _ => self.for_each_read(id, visit),
        }
    }

    /// How often each node is needed. One with an effect counts as needed once.
    pub fn count_uses(&self) -> IdVec<NodeId, u32> {
        let has_effect = |node: &Node| !matches!(node.dest, Dest::Channel | Dest::Register) || node.is_kill();
        let mut wanted = Vec::from_iter(self.nodes.ids().filter(|&id| has_effect(&self[id])));
        for end in &self.ends {
            if let End::Break(Some((_, margin))) = *end {
                self.for_each_read_of(margin, &mut |id| wanted.push(id));
            }
        }
        let mut uses = IdVec::filled(self.nodes.len(), 0);
        while let Some(id) = wanted.pop() {
            uses[id] += 1;
            if uses[id] == 1 {
                self.for_each_need(id, &mut |needed| wanted.push(needed));
            }
        }
        uses
    }

    /// The nodes that are needed, each after those that it reads.
    pub fn in_order(&self, uses: &IdVec<NodeId, u32>) -> Vec<NodeId> {
        let mut ids = Vec::from_iter(self.nodes.ids().filter(|&id| uses[id] > 0));
        ids.sort_by_key(|&id| self[id].order);
        ids
    }

    /// What even the best packing would take. An instruction has four lanes and four presubtractions.
    pub fn least_needs(&self) -> Needs {
        let live = self.in_order(&self.count_uses());
        let computes = |node: &Node| node.op.is_arithmetic() && node.args != move_of(node.args[0]);
        let sources = live.iter().flat_map(|&id| &self[id].args).map(|arg| arg.source);
        let uniforms =
            FxHashSet::from_iter(sources.filter(|it| matches!(it, Source::Constant(Constant::Uniform { .. }))));
        Needs {
            instructions: live.iter().filter(|&&id| computes(&self[id])).count().div_ceil(8)
                + live.iter().filter(|&&id| matches!(self[id].op, Op::Lookup { .. }) && !self[id].is_kill()).count(),
            constants: uniforms.len().div_ceil(4).max(self.tables.iter().map(Vec::len).sum()),
            ..Needs::default()
        }
    }

    /// Adds a move that a node can read in place of `operand`.
    pub fn copy_for(&mut self, reader: NodeId, operand: Operand) -> NodeId {
        let Node { block, order, pos, .. } = self[reader];
        let (op, args) = (Op::MultiplyAdd, move_of(operand));
        self.nodes.push(Node {
            op,
            args,
            scale: 0,
            clamps: false,
            dest: Dest::Channel,
            channel: None,
            block,
            order: order - 1,
            origin: 0,
            pos,
        })
    }

    pub fn input_of(&self, operand: Operand) -> Option<Input> {
        if let Op::Input(input) = self[operand.node()?].op { Some(input) } else { None }
    }

    pub fn is_variable(&self, operand: Operand) -> bool {
        operand.node().is_some_and(|id| self[id].op == Op::Variable)
    }
}
