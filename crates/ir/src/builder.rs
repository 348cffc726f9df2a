//! Builds a function from front to back. It changes nothing that it is given; the optimizer's emitter adds that.

use rustc_hash::FxHashMap;

use crate::eval::from_f64;
use crate::{Alu, Block, Flags, Function, Op, Pos, Region, RegionId, RegionKind, Scalar, Type, Value};

/// Appends instructions to the innermost open block.
///
/// A region is built with [`begin_region`](Self::begin_region), then [`begin_arm`](Self::begin_arm) and
/// [`end_arm`](Self::end_arm) for each arm. Results and parameters can be added at any time.
#[derive(Debug)]
pub struct Builder {
    /// What has been built so far.
    pub func: Function,
    /// The source position given to new instructions.
    pub pos: Pos,
    current: Block,
    enclosing: Vec<Block>,
    globals: FxHashMap<(Op, Type), Value>,
}

impl Builder {
    /// Starts an empty function with room for about this many instructions.
    pub fn with_capacity(insts: usize) -> Self {
        Self {
            func: Function::with_capacity(insts),
            pos: Pos::default(),
            current: Function::BODY,
            enclosing: Vec::new(),
            globals: FxHashMap::with_capacity_and_hasher(insts / 16 + 14, Default::default()),
        }
    }

    /// The block that instructions go to.
    pub fn block(&self) -> Block {
        self.current
    }

    /// Whether that block has its terminator.
    pub fn is_terminated(&self) -> bool {
        self.func.blocks[self.current].last().is_some_and(|&last| self.func[last].op.is_terminator())
    }

    /// Makes room in that block for about this many more instructions.
    pub fn reserve(&mut self, insts: usize) {
        self.func.blocks[self.current].reserve(insts + insts / 4);
    }

    /// Appends an instruction.
    #[inline]
    pub fn push(&mut self, op: Op, ty: Type, flags: Flags, args: &[Value]) -> Value {
        let value = self.func.create(op, ty, flags, args, self.pos);
        self.func.blocks[self.current].push(value);
        value
    }

    /// Appends an instruction that defines no value, such as a terminator.
    pub fn effect(&mut self, op: Op, args: &[Value]) -> Value {
        self.push(op, Type::VOID, Flags::empty(), args)
    }

    /// Appends arithmetic whose operands determine its type. Conversions go through [`push`](Self::push).
    pub fn alu(&mut self, alu: Alu, flags: Flags, args: &[Value]) -> Value {
        let ty = alu.result_type(|index| self.func.ty(args[index])).expect("a conversion must be given its type");
        self.push(Op::Alu(alu), ty, flags, args)
    }

    /// The one value for a constant, an undefined value or a specialization constant.
    pub fn global(&mut self, op: Op, ty: Type) -> Value {
        debug_assert!(op.is_global());
        *self.globals.entry((op, ty)).or_insert_with(|| self.func.create(op, ty, Flags::empty(), &[], Pos::default()))
    }

    /// A constant from its bits; those past the width are dropped.
    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Value {
        self.global(Op::Const(bits & scalar.mask()), scalar.times(1))
    }

    /// An `i32` constant.
    pub fn int(&mut self, value: u32) -> Value {
        self.constant(Scalar::I32, value.into())
    }

    /// The float constant nearest to `value`.
    pub fn float(&mut self, scalar: Scalar, value: f64) -> Value {
        self.constant(scalar, from_f64(scalar, value))
    }

    /// An undefined value.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.global(Op::Undef, ty)
    }

    /// Appends a region with no arms yet, and returns it with its instruction. A loop gets a parameter for each
    /// operand.
    pub fn begin_region(&mut self, kind: RegionKind, args: &[Value]) -> (RegionId, Value) {
        let is_loop = kind == RegionKind::Loop;
        let region = Region { kind, arms: Default::default(), params: Vec::new(), results: Vec::new() };
        let region = self.func.regions.push(region);
        if is_loop {
            for &arg in args {
                self.add_param(region, self.func.ty(arg));
            }
        }
        (region, self.effect(Op::Region(region), args))
    }

    /// Adds an arm to a region and makes it the open block.
    pub fn begin_arm(&mut self, region: RegionId) -> Block {
        let block = self.func.blocks.push(Vec::new());
        self.func.regions[region].arms.push(block);
        self.enclosing.push(std::mem::replace(&mut self.current, block));
        block
    }

    /// Goes back to the block that holds the region.
    pub fn end_arm(&mut self) {
        self.current = self.enclosing.pop().expect("an arm is open");
    }

    /// Adds a parameter to a loop. The caller sees to it that the loop and each `Continue` have an operand for it.
    pub fn add_param(&mut self, region: RegionId, ty: Type) -> Value {
        let op = Op::Param(region, self.func.regions[region].params.len() as u32);
        let value = self.func.create(op, ty, Flags::empty(), &[], self.pos);
        self.func.regions[region].params.push(value);
        value
    }

    /// Adds a result to a region. The caller sees to it that each `Exit` has an operand for it.
    pub fn add_result(&mut self, region: RegionId, ty: Type) -> Value {
        let op = Op::Result(region, self.func.regions[region].results.len() as u32);
        let value = self.func.create(op, ty, Flags::empty(), &[], self.pos);
        self.func.regions[region].results.push(value);
        value
    }
}
