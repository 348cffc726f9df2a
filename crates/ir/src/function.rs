//! The code of a shader: instructions in an arena, blocks that order them, and regions that nest the blocks.

use smallvec::SmallVec;

use crate::{Alu, Block, Flags, IdVec, Op, Pos, RegionId, Type, Value};

/// An instruction. Its operands are in the function's pool: see [`Function::args`].
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    /// The type of its value.
    pub ty: Type,
    pub flags: Flags,
    /// Where it came from in the source. It never affects the code.
    pub pos: Pos,
    first_arg: u32,
    arg_count: u32,
}

/// The kind of a region.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RegionKind {
    /// Two arms; the first runs where the `bool` operand is true.
    If,
    /// Runs the arm that is paired with the integer operand's value, or else the last. Arms do not fall through.
    Switch(Vec<(u64, u32)>),
    /// One arm, run again by each `Continue`. Operands: the parameters of the first turn.
    Loop,
    /// One arm, run once: something to `Exit` from early.
    Scope,
}

/// Nested control flow. All lanes that enter a region, and do not leave for one further out, run on together after it.
#[derive(Clone, Debug)]
pub struct Region {
    pub kind: RegionKind,
    pub arms: SmallVec<[Block; 2]>,
    /// The `Param` values of a loop.
    pub params: Vec<Value>,
    /// The `Result` values.
    pub results: Vec<Value>,
}

/// The code of a shader. Instructions that are in no block (and are not global, parameters or results) are garbage.
#[derive(Clone, Debug)]
pub struct Function {
    pub insts: IdVec<Value, Inst>,
    /// Each block ends with its one terminator.
    pub blocks: IdVec<Block, Vec<Value>>,
    pub regions: IdVec<RegionId, Region>,
    arg_pool: Vec<Value>,
}

impl Default for Function {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl std::ops::Index<Value> for Function {
    type Output = Inst;
    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

impl Function {
    /// The outermost block.
    pub const BODY: Block = Block(0);

    /// An empty body, with room for about this many instructions.
    pub fn with_capacity(insts: usize) -> Self {
        Self {
            insts: Vec::with_capacity(insts).into(),
            blocks: vec![Vec::new()].into(),
            regions: IdVec::default(),
            arg_pool: Vec::with_capacity(2 * insts),
        }
    }

    /// Makes an instruction that is in no block yet.
    #[inline]
    pub fn create(&mut self, op: Op, ty: Type, flags: Flags, args: &[Value], pos: Pos) -> Value {
        let first_arg = self.arg_pool.len() as u32;
        self.arg_pool.extend_from_slice(args);
        self.insts.push(Inst { op, ty, flags, pos, first_arg, arg_count: args.len() as u32 })
    }

    /// The operands of an instruction.
    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        let inst = &self.insts[value];
        &self.arg_pool[inst.first_arg as usize..][..inst.arg_count as usize]
    }

    /// The operands of an instruction, to replace some.
    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = &self.insts[value];
        &mut self.arg_pool[inst.first_arg as usize..][..inst.arg_count as usize]
    }

    /// Gives an instruction other operands, as many as wanted.
    pub fn set_args(&mut self, value: Value, args: &[Value]) {
        let inst = &mut self.insts[value];
        inst.first_arg = self.arg_pool.len() as u32;
        inst.arg_count = args.len() as u32;
        self.arg_pool.extend_from_slice(args);
    }

    /// The type of a value.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.insts[value].ty
    }

    /// The bits of a constant scalar.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.insts[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The operands of `value`, if it is this arithmetic operation.
    #[inline]
    pub fn alu_args(&self, value: Value, alu: Alu) -> Option<&[Value]> {
        matches!(self.insts[value].op, Op::Alu(found) if found == alu).then(|| self.args(value))
    }

    /// The operands that say where a load, store or atomic goes, and the data operands after them.
    pub fn split_access(&self, value: Value) -> (&[Value], &[Value]) {
        let args = self.args(value);
        let data = match self.insts[value].op {
            Op::Store(_) => 1,
            Op::Atomic(_, atomic, _) => atomic.data_operands(),
            _ => 0,
        };
        args.split_at(args.len() - data)
    }

    /// The instruction that ends a finished block.
    pub fn terminator(&self, block: Block) -> Value {
        *self.blocks[block].last().expect("a finished block ends with a terminator")
    }

    /// Calls `visit` on every instruction in `block` and the blocks nested there, in program order: a region comes
    /// before its contents.
    pub fn walk(&self, block: Block, visit: &mut impl FnMut(Value)) {
        for &value in &self.blocks[block] {
            visit(value);
            if let Op::Region(region) = self.insts[value].op {
                for &arm in &self.regions[region].arms {
                    self.walk(arm, visit);
                }
            }
        }
    }

    /// How often each value is an operand.
    pub fn use_counts(&self) -> IdVec<Value, u32> {
        let mut counts = IdVec::filled(self.insts.len(), 0);
        self.walk(Self::BODY, &mut |value| self.args(value).iter().for_each(|&arg| counts[arg] += 1));
        counts
    }

    /// Takes away every float freedom, which leaves the function with one answer.
    pub fn make_exact(&mut self) {
        self.insts.iter_mut().for_each(|inst| inst.flags -= Flags::FREEDOMS);
    }
}
