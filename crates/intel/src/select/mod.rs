//! Instruction selection: lowered IR to machine IR.
//!
//! One walk in program order gives every instruction code. A user that can absorb its operand (a negation, a
//! comparison, a product) looks through the IR and reads what is behind it; dead-code removal then drops the operand's
//! own code. Instructions take the thread's whole width here, and are split once they have registers.
//!
//! - An operation whose sources are all the same for every lane runs once, with the mask off, and gives a scalar.
//! - A `bool` is a dword of zeros or of ones. An 8- or 16-bit value is the low bits of a dword.
//! - A 64-bit integer is two dwords. There are no 64-bit floats.

mod alu;
mod bind;
mod build;
mod control;
mod flag;
mod interface;
mod memory;
mod message;
mod placement;
mod pushed;
mod shape;
mod source;
mod stage;
mod subgroup;
mod texture;
mod usage;
mod values;

use std::ops::Range;

use prismc_ir::{Function, Op as IrOp, Pos, Scalar, Shader, Slot, Value};
use prismc_machine::select::{Homes, Result, unsupported};
use prismc_machine::target::CodeSettings;
use prismc_machine::{self as machine, Builder};
use rustc_hash::FxHashMap;

use crate::Gpu;
use crate::abi::{Metadata, PixelInput, StageAbi};
use crate::backend::description::Operation;
use source::Source;

pub(crate) use interface::Interface;

pub(crate) const PUSH_UNIFORMS: &str = "push-uniforms";
pub(crate) const COMBINE_TEXEL_FETCHES: &str = "combine-texel-fetches";

/// Where values are kept that are the same for all lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Uniforms {
    HeldOnce,
    /// For a shader with too many of them, since only the lanes' file can spill.
    InEachLane,
}

pub(crate) struct Selected {
    pub function: machine::Function<Operation>,
    pub metadata: Metadata,
    /// The components of pixel inputs that must be in the first units of the lanes' file when the function starts.
    pub gathered: Vec<(PixelInput, u32)>,
    /// The thread must start by switching denormals on.
    pub keeps_denormals: bool,
    /// What `combine-texel-fetches` did.
    pub remarks: Vec<(Pos, String)>,
}

impl Selected {
    /// The registers that the gathered inputs come in.
    pub fn vacated(&self) -> Range<u32> {
        let (StageAbi::Fragment(fragment), Some(&(first, _))) = (&self.metadata.stage, self.gathered.first()) else {
            return 0..0;
        };
        let register = self.metadata.gpu.register_bytes();
        self.metadata.pixel_input(fragment.inputs, first, 0, 0) / register..self.metadata.uniform(0) / register
    }
}

pub(crate) fn select(
    shader: &Shader,
    interface: &Interface,
    width: u32,
    uniforms: Uniforms,
    settings: &CodeSettings,
) -> Result<Selected> {
    let func = &shader.func;
    let mut metadata = Metadata { width, ..interface.metadata.clone() };
    metadata.scratch_bytes = interface.variables.local_bytes.next_multiple_of(16) as u32 * width;
    let mut selector = Selector {
        shader,
        func,
        gpu: metadata.gpu,
        width: width as u8,
        interface,
        usage: &interface.usage,
        metadata,
        holds_once: uniforms == Uniforms::HeldOnce,
        combines_fetches: uniforms == Uniforms::HeldOnce && settings.runs(COMBINE_TEXEL_FETCHES),
        out: Builder::new(func.insts.len() * 3 / 2 + 32),
        homes: Homes::new(func),
        shared: FxHashMap::default(),
        last_constants: None,
        control: control::Control::new(),
        flag: flag::Flag::new(interface.tracks_coverage),
        pixel_inputs: Vec::new(),
        slopes: Vec::new(),
        outputs: Vec::new(),
        keeps_denormals: false,
        halts: false,
        remarks: Vec::new(),
    };
    let gathered = selector.start_thread();
    selector.body()?;
    let Selector { out, metadata, keeps_denormals, remarks, .. } = selector;
    Ok(Selected { function: out.finish(), metadata, gathered, keeps_denormals, remarks })
}

struct Selector<'a> {
    shader: &'a Shader,
    func: &'a Function,
    gpu: Gpu,
    width: u8,
    interface: &'a Interface,
    usage: &'a usage::Usage,
    metadata: Metadata,
    holds_once: bool,
    combines_fetches: bool,
    out: Builder<Operation>,
    homes: Homes<Source>,
    /// What is made only once.
    shared: FxHashMap<values::Key, Source>,
    /// The latest tuple of constants and its block, for code that fills memory. Keeping more would take registers.
    last_constants: Option<(machine::BlockId, values::Words, machine::Temp)>,
    control: control::Control,
    flag: flag::Flag,
    /// The components of each [`PixelInput`] of the shader.
    pixel_inputs: Vec<((PixelInput, u32), Source)>,
    /// For interpolation at an offset: how each of the two barycentrics changes along x and along y.
    slopes: Vec<(PixelInput, [[Source; 2]; 2])>,
    /// The outputs so far; they are written together at the end.
    outputs: Vec<(Slot, Source)>,
    keeps_denormals: bool,
    halts: bool,
    remarks: Vec<(Pos, String)>,
}

impl Selector<'_> {
    /// Selects an instruction that is neither a region nor a terminator.
    fn instruction(&mut self, value: Value) -> Result<()> {
        if self.is_defined(value) {
            return Ok(());
        }
        let args = self.func.args(value);
        match self.func[value].op {
            IrOp::Alu(prismc_ir::Alu::Bitcast) => self.bitcast(value, args[0]),
            IrOp::Alu(prismc_ir::Alu::Select) => self.choose(value, args),
            IrOp::Alu(_) if [value, args[0]].iter().any(|&it| self.func.ty(it).scalar == Scalar::F64) => {
                return unsupported("arithmetic on 64-bit floats");
            }
            IrOp::Alu(alu) => self.arithmetic(value, alu, args)?,
            IrOp::Vec => {
                let words: values::Words = args.iter().flat_map(|&arg| self.words_of(arg)).collect();
                self.define(value, &words);
            }
            IrOp::Extract(index) => self.swizzle(value, args[0], &[index]),
            IrOp::Swizzle(indices) => self.swizzle(value, args[0], &indices[..self.func.ty(value).components.into()]),
            IrOp::Load(place) => self.load(value, place)?,
            IrOp::Store(place) => self.store(value, place)?,
            IrOp::Atomic(place, atomic, _) => self.atomic(value, place, atomic)?,
            IrOp::ArrayLength(var) => self.buffer_size(value, var),
            IrOp::Image(image) => self.image(value, image)?,
            IrOp::Input(slot, interpolation, sampling) => self.input(value, slot, interpolation, sampling)?,
            IrOp::Output(slot) => self.outputs.push((slot, self.word(args[0]))),
            IrOp::Derivative(derivative) => {
                let difference = self.derivative(self.word(args[0]), alu::float_type(self.func.ty(value)), derivative);
                self.define(value, &[difference]);
            }
            IrOp::Subgroup(op) => self.subgroup(value, op)?,
            IrOp::Barrier(barrier) => self.barrier(barrier),
            op @ (IrOp::Discard | IrOp::Demote) => self.discard(value, op == IrOp::Demote),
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
