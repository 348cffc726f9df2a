//! Instruction selection: lowered IR to machine IR.
//!
//! One walk in program order gives every instruction code. A user that can absorb its operand (a negation, a widening,
//! a comparison, a product) looks through the IR and reads what is behind it; dead-code removal then drops the operand's
//! own code.
//!
//! - A `bool` is a half that holds 0 or 1.
//! - An 8- or 16-bit value is a byte or a half of some operand, whose other bits mean nothing to it.
//! - A 64-bit integer is two words. There are no 64-bit floats.

mod alu;
mod control;
mod facts;
mod interface;
mod memory;
mod stage;
mod subgroup;
mod texture;
mod values;

use prismc_ir::{Block, Function, IdVec, Op as IrOp, Shader, Slot, Value};
use prismc_machine::select::{Flow, Homes, Known, Result, Uses, unsupported};
use prismc_machine::{self as machine, BlockId, Builder, Constraint, Kind, Operand, Reg};

use crate::abi::{MOST_COEFFICIENTS, StageAbi};
use crate::backend::description::{Operation, class};
pub(crate) use interface::Interface;
pub(crate) use stage::POINT_SIZES;

pub(crate) fn main(shader: &Shader, interface: &mut Interface) -> Result<machine::Function<Operation>> {
    let mut selector = Selector::new(shader, &shader.func, interface, false);
    selector.stage = stage::Usage::new(shader, &selector.uses);
    selector.begin_stage()?;
    selector.block(Function::BODY)?;
    if matches!(&selector.interface.stage, StageAbi::Fragment(abi) if abi.coefficients.len() > MOST_COEFFICIENTS) {
        return unsupported(format!("interpolating more than {MOST_COEFFICIENTS} components"));
    }
    Ok(selector.finish())
}

/// Computes what the IR's own preamble keeps, if it has one, and what the main program has asked for.
pub(crate) fn preamble(
    shader: &Shader,
    hoisted: Option<&Shader>,
    interface: &mut Interface,
) -> Result<Option<machine::Function<Operation>>> {
    let nothing = Function::default();
    if hoisted.is_none() && interface.wishes.is_empty() {
        return Ok(None);
    }
    let func = hoisted.map_or(&nothing, |hoisted| &hoisted.func);
    let mut selector = Selector::new(hoisted.unwrap_or(shader), func, interface, true);
    selector.block(Function::BODY)?;
    selector.grant_wishes();
    Ok(Some(selector.finish()))
}

struct Selector<'a> {
    shader: &'a Shader,
    func: &'a Function,
    interface: &'a mut Interface,
    is_preamble: bool,
    uses: IdVec<Value, Uses>,
    stage: stage::Usage,
    out: Builder<Operation>,
    homes: Homes<values::Part>,
    known: Known<values::Key, values::Words>,
    flow: Flow,
    /// The block of the IR that is being selected.
    block: Block,
    /// The halves that hold something at the start, and their temporaries.
    preloaded: Vec<(u16, Operand)>,
    /// The outputs so far; they are written together at the end.
    outputs: Vec<(Slot, Operand)>,
    /// What a preamble has kept for the IR, each with its first uniform half.
    kept: Vec<(u16, Operand)>,
}

impl<'a> Selector<'a> {
    fn new(shader: &'a Shader, func: &'a Function, interface: &'a mut Interface, is_preamble: bool) -> Self {
        Self {
            shader,
            func,
            interface,
            is_preamble,
            uses: Uses::of(func),
            stage: stage::Usage::default(),
            out: Builder::new(if is_preamble { func.blocks[Function::BODY].len() } else { func.insts.len() } + 64),
            homes: Homes::new(func),
            known: Known::default(),
            flow: Flow::new(func, class),
            block: Function::BODY,
            preloaded: Vec::new(),
            outputs: Vec::new(),
            kept: Vec::new(),
        }
    }

    fn finish(mut self) -> machine::Function<Operation> {
        let fixed = |&(half, temp): &(u16, Operand)| temp.with(Constraint::Fixed(Reg(half)));
        self.out.block = BlockId(0);
        self.out.push(Kind::Entry, &Vec::from_iter(self.preloaded.iter().map(fixed)), &[]);
        self.out.finish()
    }

    /// Selects an instruction that is neither a region nor a terminator.
    fn instruction(&mut self, value: Value) -> Result<()> {
        let args = self.func.args(value);
        match self.func[value].op {
            IrOp::Alu(alu) => self.arithmetic(value, alu, args)?,
            IrOp::Vec => {
                let parts: values::Parts = args.iter().flat_map(|&arg| self.parts(arg)).collect();
                self.homes.define(value, parts);
            }
            IrOp::Extract(index) => self.swizzle(value, args[0], &[index]),
            IrOp::Swizzle(indices) => self.swizzle(value, args[0], &indices[..self.func.ty(value).components.into()]),
            IrOp::Load(place) => self.load(value, place),
            IrOp::Store(place) => self.store(value, place),
            IrOp::Atomic(place, atomic, _) => self.atomic(value, place, atomic)?,
            IrOp::ArrayLength(var) => self.buffer_size(value, var),
            IrOp::Image(image) => self.image(value, image)?,
            IrOp::Input(slot, interpolation, sampling) => self.input(value, slot, interpolation, sampling)?,
            IrOp::Output(slot) => self.outputs.push((slot, self.part(args[0], 0).operand)),
            IrOp::Derivative(derivative) => self.derivative(value, derivative),
            IrOp::Subgroup(op) => self.subgroup(value, op)?,
            IrOp::Barrier(barrier) => self.barrier(barrier),
            IrOp::Discard | IrOp::Demote => self.discard(value),
            IrOp::IsHelper => {
                let is_helper = self.is_helper();
                self.define_test(value, is_helper);
            }
            IrOp::Clock(_) => return unsupported("a clock"),
            op => return unsupported(format!("the operation {op:?} in lowered code")),
        }
        Ok(())
    }
}
