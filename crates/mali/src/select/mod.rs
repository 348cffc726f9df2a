//! Instruction selection: lowered IR to machine IR.
//!
//! One walk in program order gives every instruction code. A user that can absorb its operand (a negation, a widening,
//! a comparison) looks through the IR and reads what is behind it; dead-code removal then drops the operand's own code.
//!
//! - A `bool` is a word of zeros or of ones.
//! - An 8- or 16-bit value is a byte or a half of some register, whose other bits mean nothing to it.
//! - A 64-bit integer is two words. There are no 64-bit floats.

mod alu;
mod control;
mod instruction;
mod interface;
mod memory;
mod source;
mod stage;
mod subgroup;
mod texture;
mod usage;
mod values;

use prismc_ir::{Function, Op as IrOp, Shader, Slot, Value};
use prismc_machine::select::{Homes, Known, Result, unsupported};
use prismc_machine::target::CodeSettings;
use prismc_machine::{self as machine, BlockId, Builder, Constraint, Kind, Operand, Reg};

use crate::backend::FUSE_VAR_TEX;
use crate::backend::description::{Operation, unit_of};
use crate::isa::Architecture;

pub(crate) use interface::Interface;

/// Selects instructions for a lowered shader, or for one part of it. The first part of a vertex shader has the position.
pub(crate) fn select(
    shader: &Shader,
    interface: &mut Interface,
    is_first_part: bool,
    settings: &CodeSettings,
) -> Result<machine::Function<Operation>> {
    let usage = usage::Usage::new(shader);
    let architecture = interface.metadata.gpu.architecture();
    let mut selector = Selector {
        shader,
        func: &shader.func,
        architecture,
        is_first_part,
        fuses_lookups: architecture == Architecture::Bifrost && settings.runs(FUSE_VAR_TEX),
        usage: &usage,
        interface,
        out: Builder::new(shader.func.insts.len() * 3 / 2 + 32),
        homes: Homes::new(&shader.func),
        known: Known::default(),
        control: control::Control::new(&shader.func),
        preloaded: Vec::new(),
        outputs: Vec::new(),
        half_outputs: Vec::new(),
        helper_flag: None,
    };
    selector.prologue();
    selector.block(Function::BODY)?;
    let fixed = |&(register, temp): &(u8, Operand)| temp.with(Constraint::Fixed(unit_of(register)));
    selector.out.block = BlockId(0);
    selector.out.push(Kind::Entry, &Vec::from_iter(selector.preloaded.iter().map(fixed)), &[]);
    Ok(selector.out.finish())
}

struct Selector<'a> {
    shader: &'a Shader,
    func: &'a Function,
    architecture: Architecture,
    is_first_part: bool,
    fuses_lookups: bool,
    usage: &'a usage::Usage,
    interface: &'a mut Interface,
    out: Builder<Operation>,
    homes: Homes<values::Part>,
    known: Known<values::Key, values::Words>,
    control: control::Control,
    /// The registers that hold something at the start, and their temporaries.
    preloaded: Vec<(u8, Operand)>,
    /// The outputs so far; they are written together at the end.
    outputs: Vec<(Slot, Operand)>,
    /// Those of them that an `f16` holds too.
    half_outputs: Vec<(Slot, values::Part)>,
    /// Says whether the lane is a helper, where lanes can both become one and ask.
    helper_flag: Option<Reg>,
}

impl Selector<'_> {
    fn on_valhall(&self) -> bool {
        self.architecture == Architecture::Valhall
    }

    /// Selects an instruction that is neither a region nor a terminator.
    fn instruction(&mut self, value: Value) -> Result<()> {
        let args = self.func.args(value);
        match self.func[value].op {
            IrOp::Alu(alu) => self.arithmetic(value, alu, args)?,
            IrOp::Vec => self.vector(value, args),
            IrOp::Extract(index) => self.swizzle(value, args[0], &[index]),
            IrOp::Swizzle(indices) => self.swizzle(value, args[0], &indices[..self.func.ty(value).components.into()]),
            IrOp::Load(place) => self.load(value, place)?,
            IrOp::Store(place) => self.store(value, place)?,
            IrOp::Atomic(place, atomic, _) => self.atomic(value, place, atomic)?,
            IrOp::ArrayLength(var) => self.buffer_size(value, var)?,
            IrOp::Image(image) => self.image(value, image)?,
            IrOp::Input(slot, interpolation, sampling) => self.input(value, slot, interpolation, sampling)?,
            IrOp::Output(slot) => {
                let word = self.word(args[0]);
                self.outputs.push((slot, word));
                self.half_outputs.extend(self.exact_half(args[0]).map(|half| (slot, half)));
            }
            IrOp::Derivative(derivative) => self.derivative(value, derivative),
            IrOp::Subgroup(op) => self.subgroup(value, op)?,
            IrOp::Barrier(barrier) => self.barrier(barrier),
            IrOp::Discard | IrOp::Demote => self.discard(value),
            IrOp::IsHelper => {
                let is_helper = self.is_helper();
                self.define(value, &[is_helper]);
            }
            IrOp::Clock(_) => self.clock(value),
            op => return unsupported(format!("the operation {op:?} in lowered code")),
        }
        Ok(())
    }
}
