//! Adds instructions to a finished function, as they are. The next sweep simplifies them.

use prismc_ir::{Alu, Block, Flags, Function, Op, Pos, Region, RegionId, RegionKind, Scalar, Type, Value};

use crate::passes::edit;

/// Collects a run of new instructions, for the caller to put in a block.
pub(crate) struct Editor<'a> {
    pub func: &'a mut Function,
    pos: Pos,
    code: Vec<Value>,
}

impl<'a> Editor<'a> {
    pub fn new(func: &'a mut Function, pos: Pos) -> Self {
        Self { func, pos, code: Vec::new() }
    }

    /// The instructions since the last call.
    pub fn take(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.code)
    }

    /// The instructions so far, as a block of their own.
    pub fn take_block(&mut self) -> Block {
        let code = self.take();
        self.func.blocks.push(code)
    }

    pub fn extend(&mut self, code: Vec<Value>) {
        self.code.extend(code);
    }

    pub fn push(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.func.create(op, ty, Flags::empty(), args, self.pos);
        self.code.push(value);
        value
    }

    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.push(op, Type::VOID, args);
    }

    pub fn alu(&mut self, alu: Alu, args: &[Value]) -> Value {
        let ty = alu.result_type(|index| self.func.ty(args[index])).expect("a conversion must be given its type");
        self.push(Op::Alu(alu), ty, args)
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Value {
        edit::global(self.func, Op::Const(bits), scalar.times(1))
    }

    pub fn int(&mut self, value: u32) -> Value {
        self.constant(Scalar::I32, value.into())
    }

    /// An `if` without arms, which is in no block yet.
    pub fn new_if(&mut self, results: &[Type]) -> RegionId {
        let empty = Region { kind: RegionKind::If, arms: Default::default(), params: Vec::new(), results: Vec::new() };
        let region = self.func.regions.push(empty);
        for &ty in results {
            edit::add_result(self.func, region, ty);
        }
        region
    }

    /// Appends an `if` that runs `arm`, or else nothing.
    pub fn guard(&mut self, region: RegionId, condition: Value, arm: Block) {
        let skip = self.func.create(Op::Exit(region), Type::VOID, Flags::empty(), &[], self.pos);
        let otherwise = self.func.blocks.push(vec![skip]);
        self.func.regions[region].arms.extend([arm, otherwise]);
        self.effect(Op::Region(region), &[condition]);
    }
}
