//! Instruction selection: lowered IR to machine IR.
//!
//! One walk in program order gives every instruction code. A user that can absorb its operand (a negation, a shift
//! before an add, a comparison before a branch) looks through the IR and reads what is behind it; dead-code removal
//! then drops the operand's own code.
//!
//! - A value is in SGPRs when the scalar unit can compute it from SGPRs, and otherwise in VGPRs, uniform or not.
//! - A `bool` is a lane mask. An 8- or 16-bit value has a register to itself, whose other bits mean nothing.
//! - Code runs only while `exec` has a lane in it, so reading the first lane of a uniform value is always sound.

mod alu;
mod control;
mod instruction;
mod memory;
mod reduce;
mod source;
mod stage;
mod subgroup;
mod usage;
mod values;
mod vectors;

use prismc_ir::{Divergence, Function, Op as IrOp, Shader, Value};
use prismc_machine::select::{Result, unsupported};
use prismc_machine::target::TargetError;
use prismc_machine::{self as machine, Builder};

use crate::abi::Metadata;
use crate::backend::Op;
use crate::isa::WaveSize;

pub(crate) use stage::check_stage;

/// A shader in machine IR.
pub(crate) struct Selection {
    pub function: machine::Function<Op>,
    pub metadata: Metadata,
    /// The tables that follow the code.
    pub constant_data: Vec<u8>,
}

/// Selects instructions for a lowered shader.
pub(crate) fn select(shader: &Shader, wave: WaveSize) -> Result<Selection> {
    let divergence = Divergence::analyze(shader);
    let usage = usage::Usage::new(shader, &divergence);
    let metadata = stage::initial_metadata(shader, wave)?;
    let mut selector = Selector {
        shader,
        func: &shader.func,
        wave,
        out: Builder::new(shader.func.insts.len() * 3 / 2 + 32),
        homes: values::Homes::new(&shader.func),
        control: control::Control::default(),
        memory: memory::Layout::new(shader, &usage),
        descriptors: memory::DescriptorCache::new(shader, &usage, &metadata.descriptors),
        arguments: stage::Arguments::new(shader, &usage, &metadata),
        metadata,
        outputs: Vec::new(),
        quad_origins: Vec::new(),
        slopes: Vec::new(),
        reduction_registers: [None; 2],
        divergence: &divergence,
        usage: &usage,
    };
    selector.prologue()?;
    selector.block(Function::BODY)?;
    selector.finish_control_flow();
    selector.finish_arguments()?;
    let constant_data = selector.memory.finish(&mut selector.metadata)?;
    Ok(Selection { function: selector.out.finish(), metadata: selector.metadata, constant_data })
}

struct Selector<'a> {
    shader: &'a Shader,
    func: &'a Function,
    divergence: &'a Divergence,
    usage: &'a usage::Usage,
    wave: WaveSize,
    out: Builder<Op>,
    metadata: Metadata,
    homes: values::Homes,
    control: control::Control,
    memory: memory::Layout,
    descriptors: memory::DescriptorCache,
    arguments: stage::Arguments,
    /// The outputs so far; they are exported together at the end.
    outputs: Vec<(prismc_ir::Slot, Value)>,
    quad_origins: Vec<(subgroup::Origin, machine::Operand)>,
    /// For interpolation at an offset: how each of the two weights changes along x and along y.
    slopes: Vec<(prismc_ir::Interpolation, [[machine::Operand; 2]; 2])>,
    /// The VGPRs that reductions of one and of two words write in all lanes, reserved on first use.
    reduction_registers: [Option<machine::Reg>; 2],
}

impl Selector<'_> {
    /// Selects an instruction that is neither a region nor a terminator.
    fn instruction(&mut self, value: Value) -> Result<()> {
        let args = self.func.args(value);
        match self.func[value].op {
            IrOp::Alu(alu) => self.alu(value, alu, args)?,
            // Splitting leaves vectors of any type behind if dead code is kept.
            IrOp::Vec if self.usage.values[value].count == 0 => {}
            IrOp::Vec => self.vector(value, args)?,
            IrOp::Extract(index) => self.extract(value, args[0], index)?,
            IrOp::Swizzle(indices) => self.swizzle(value, args[0], indices)?,
            IrOp::Load(place) => self.load(value, place)?,
            IrOp::Store(place) => self.store(value, place)?,
            IrOp::Atomic(place, atomic, _) => self.atomic(value, place, atomic)?,
            IrOp::ArrayLength(var) => self.array_length(value, var)?,
            IrOp::Image(image) => self.image(value, image)?,
            IrOp::Input(slot, interpolation, sampling) => self.input(value, slot, interpolation, sampling)?,
            IrOp::Output(slot) => self.outputs.push((slot, args[0])),
            IrOp::Derivative(derivative) => self.derivative(value, derivative)?,
            IrOp::Subgroup(op) => self.subgroup(value, op)?,
            IrOp::Barrier(barrier) => self.barrier(barrier),
            IrOp::Discard | IrOp::Demote => self.discard(value),
            IrOp::IsHelper => self.is_helper(value),
            IrOp::Clock(scope) => self.clock(value, scope),
            op => return unsupported(format!("the operation {op:?} in lowered code")),
        }
        Ok(())
    }

    /// Gives an error the source position of `value`, unless it has one.
    fn locate(&self, value: Value, error: TargetError) -> TargetError {
        error.or_at(|| self.shader.describe(self.func[value].pos))
    }
}
