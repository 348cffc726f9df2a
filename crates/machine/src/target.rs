//! What the rest of prismc knows of a back end.

use std::fmt;

use prismc_ir::{Flags, Shader, Stage};
use prismc_opt::Remarks;
use prismc_workload::{Outcome, RunError, Workload};

use crate::anatomy::Anatomy;
use crate::preset_phis::preset_phis;
use crate::{Allocation, Error, Function, Machine, Options, assign_registers};

/// A GPU that prismc compiles for.
///
/// Compiling has two steps, so that the IR between them can be printed and run in the interpreter.
pub trait Target: Sync {
    /// The name on the command line.
    fn name(&self) -> &'static str;

    /// The hardware, in one line.
    fn description(&self) -> &'static str;

    /// The name and description of each optimization that it runs on machine code.
    fn passes(&self) -> &'static [(&'static str, &'static str)];

    /// The names of the few statistics that say most about a shader's cost.
    fn key_statistics(&self) -> &'static [&'static str];

    /// Whether the hardware has subgroups of this many lanes.
    fn has_subgroup_size(&self, lanes: u32) -> bool;

    /// The subgroup size to compile a shader for: the one asked for, or else the best.
    fn subgroup_size(&self, shader: &Shader, wanted: Option<u32>) -> Result<u32, TargetError>;

    /// Whether it may compute `mediump` at 16 bits.
    fn narrows_relaxed(&self) -> bool {
        false
    }

    /// Whether its lowering must make derivatives fine, round levels of detail to `f16`, and sum lanes in its own order.
    fn has_less_hardware(&self) -> bool {
        false
    }

    /// Whether the hardware can run Vulkan's shaders.
    fn runs_vulkan(&self) -> bool {
        true
    }

    /// The float freedoms that its hardware takes, whether or not a shader grants them.
    fn inherent_freedoms(&self) -> Flags {
        Flags::empty()
    }

    /// Optimizes a shader and lowers it to what [`Target::generate`] takes.
    fn lower(
        &self,
        shader: &mut Shader,
        subgroup_size: u32,
        settings: &prismc_opt::Settings,
    ) -> Result<(), TargetError>;

    /// Makes machine code that computes, bit for bit, what the lowered shader does.
    fn generate(
        &self,
        shader: &Shader,
        subgroup_size: u32,
        settings: &CodeSettings,
    ) -> Result<Box<dyn Executable>, TargetError>;

    /// Lists raw machine code, whoever made it.
    fn disassemble(&self, code: &[u8], subgroup_size: Option<u32>) -> Result<String, TargetError>;

    /// Takes another compiler's machine code to be measured. What needs more than it is told is left out.
    fn adopt(&self, code: &[u8], given: &GivenMetadata) -> Result<Box<dyn Measurable>, TargetError>;
}

/// [`Target::subgroup_size`] for hardware that has only one.
pub fn only_subgroup_size(lanes: u32, wanted: Option<u32>) -> Result<u32, TargetError> {
    match wanted.filter(|&wanted| wanted != lanes) {
        Some(wanted) => Err(TargetError::unsupported_subgroup_size(wanted)),
        None => Ok(lanes),
    }
}

/// What a user may know about raw machine code.
#[derive(Clone, Copy, Debug, Default)]
pub struct GivenMetadata {
    pub subgroup_size: Option<u32>,
    /// In invocations.
    pub workgroup_size: Option<u32>,
    /// Of one workgroup.
    pub shared_bytes: Option<u32>,
}

/// The entry in [`Target::passes`] for [`CodeSettings::preset_phis`].
pub const PRESET_PHIS: (&str, &str) =
    ("preset-phis", "Sets a constant before a branch, so that the side which only sets it can go");
/// The entry for the first step of [`CodeSettings::assign_registers`].
pub const SCHEDULE: (&str, &str) = ("schedule", "Reorders instructions for occupancy, and to hide latency");

/// Sees the machine IR after the pass with the given name.
pub type CodeObserver<'a> = &'a dyn Fn(&str, &dyn fmt::Display);

/// How to generate code.
#[derive(Clone, Copy, Default)]
pub struct CodeSettings<'a> {
    /// The names of the [`Target::passes`] to leave out.
    pub disabled: &'a [String],
    /// For printing the machine IR.
    pub after_pass: Option<CodeObserver<'a>>,
    /// Where passes say what they did. With this, the executable's [`Anatomy`] also has a trace.
    pub remarks: Option<&'a Remarks>,
    /// Verifies the machine IR and proves the register allocation.
    pub verify: bool,
    /// Nobody asked for a subgroup size and no result depends on it, so the target may take another.
    pub any_subgroup_size: bool,
}

impl CodeSettings<'_> {
    /// Whether the pass with this name is to run.
    pub fn runs(&self, pass: &str) -> bool {
        !self.disabled.iter().any(|disabled| disabled == pass)
    }

    /// Shows the code after a pass to whoever watches.
    pub fn observe(&self, pass: &str, code: &dyn fmt::Display) {
        self.after_pass.inspect(|show| show(pass, code));
    }

    /// Schedules a function and assigns its registers, as these settings ask.
    pub fn assign_registers<M: Machine>(&self, func: &mut Function<M::Op>, machine: &M) -> Result<Allocation, Error> {
        let options = Options { schedule: self.runs(SCHEDULE.0), check: self.verify };
        assign_registers(func, machine, &options, &mut |pass, func| self.observe(pass, &func.display(machine)))
    }

    /// Moves the constants of phis out of the empty sides of branches, unless that is turned off.
    pub fn preset_phis<M: Machine>(&self, func: &mut Function<M::Op>, machine: &M) {
        if self.runs(PRESET_PHIS.0) {
            preset_phis(func, machine.registers());
            self.observe(PRESET_PHIS.0, &func.display(machine));
        }
    }
}

/// Machine code, whoever made it.
pub trait Measurable: Send + Sync {
    /// The stage that it is for.
    fn stage(&self) -> Stage;

    /// The lanes in a subgroup.
    fn subgroup_size(&self) -> u32;

    /// Mesa's names for the programs that the GPU launches one by one. There is at least one.
    fn programs(&self) -> Vec<&'static str> {
        vec![self.stage().name()]
    }

    /// The statistics of the program with this index, with Mesa's names, in Mesa's order.
    fn statistics(&self, program: usize) -> Result<Vec<(&'static str, f64)>, TargetError>;

    /// A program's instructions, with their costs and registers.
    fn anatomy(&self, program: usize) -> Result<Anatomy, TargetError>;

    /// The messages that run before the shader starts.
    fn preloads(&self) -> Vec<Preload> {
        Vec::new()
    }
}

/// A load of a varying, or a texture lookup at one, that the hardware does before a fragment shader starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Preload {
    /// The first register of the result.
    pub register: u32,
    /// The index of the varying's descriptor.
    pub varying: u32,
    /// The width of each component of the result: 16 or 32.
    pub bits: u32,
    /// How many components the result has.
    pub components: u32,
    /// Whether the varying is interpolated at the sample, and not at the pixel's centre.
    pub per_sample: bool,
    /// The index of the texture and its sampler, for a lookup.
    pub texture: Option<u32>,
    /// Whether helper lanes skip the lookup.
    pub skip: bool,
    /// Whether the lookup reads level 0, and not a computed level of detail.
    pub zero_lod: bool,
}

/// A compiled shader: its bytes, and the metadata that it takes to run and to measure them.
pub trait Executable: Measurable {
    /// The machine code, with any constant data after it.
    fn code(&self) -> &[u8];

    /// The machine code, for tests that damage it.
    fn code_mut(&mut self) -> &mut [u8];

    /// The code as assembly, decoded from its bytes.
    fn listing(&self) -> Result<String, TargetError>;

    /// Runs the bytes in the target's simulator.
    fn simulate(&self, workload: &Workload) -> Result<Outcome, RunError>;

    /// Whether an access past the end of a buffer reads zero and writes nothing, as in the interpreter.
    fn is_robust(&self) -> bool {
        true
    }

    /// Whether arithmetic on `f32` keeps denormals, as in the interpreter.
    fn keeps_denormals(&self) -> bool {
        true
    }

    /// Does to the lowered shader's outputs what the code does to them on their way out.
    fn finish_outputs(&self, _outcome: &mut Outcome) {}
}

/// Why a target has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    /// The shader needs something that the hardware, or the back end, does not have.
    #[error("{}{what} is not supported", place.as_ref().map_or(String::new(), |place| format!("{place}: ")))]
    Unsupported {
        /// The feature or limit.
        what: String,
        /// `file:line` in the user's source, if known.
        place: Option<String>,
    },
    /// The bytes are not code for this target.
    #[error("{0}")]
    BadCode(String),
    /// A fault of prismc's own.
    #[error("internal error: {0}")]
    Internal(String),
}

impl TargetError {
    /// [`TargetError::Unsupported`] for the shader as a whole.
    pub fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported { what: what.into(), place: None }
    }

    /// The hardware has no subgroups of this many lanes.
    pub fn unsupported_subgroup_size(lanes: u32) -> Self {
        Self::unsupported(format!("a subgroup size of {lanes}"))
    }

    /// Gives an unsupported feature a place in the source, unless it has one.
    #[must_use]
    pub fn or_at(self, place: impl FnOnce() -> Option<String>) -> Self {
        match self {
            Self::Unsupported { what, place: None } => Self::Unsupported { what, place: place() },
            other => other,
        }
    }
}

impl From<Error> for TargetError {
    fn from(error: Error) -> Self {
        match error {
            Error::TooManySpills { .. } => Self::unsupported("a shader with this many uniform values live at once"),
            Error::TooMuchLive => Self::unsupported("a shader with this many values live across this many blocks"),
            _ => Self::Internal(error.to_string()),
        }
    }
}

impl From<prismc_opt::Error> for TargetError {
    fn from(prismc_opt::Error::Unsupported(what): prismc_opt::Error) -> Self {
        Self::unsupported(what)
    }
}
