//! The order of the passes.

use prismc_ir::{Flags, Function, Limit, Op, Shader, Slot};

use crate::config::Effort;
use crate::config::Room;
use crate::lower::{self};
use crate::passes::{
    dead_code, flatten, forward, fuse_fma, hoist, narrow, nest, pack_pairs, promote, regroup, sink, unroll,
};
use crate::rewriter::{Survey, sweep};
use crate::{Config, Pass, PassSet, Phase, Settings, TargetOptions, rewrite};

/// Why a shader cannot be lowered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It uses something that the target, or prismc, does not have.
    #[error("{0} is not supported")]
    Unsupported(String),
}

/// A target's own lowering of the IR, usually a [`rewrite`]. It sees scalar arithmetic and lowered inputs, outputs
/// and paths, and what it emits is optimized further.
pub type TargetLowering<'a> = &'a dyn Fn(&mut Shader, Config) -> Result<(), Error>;

/// The passes that take part in every sweep.
const SWEEP: &[Pass] =
    &[Pass::Fold, Pass::Algebra, Pass::NumberValues, Pass::DeadCode, Pass::ShrinkPhis, Pass::SimplifyRegions];

/// Only loops nested deeper than this, whose counts depend on each other, would gain from more rounds.
const MAX_ROUNDS: usize = 6;

/// Optimizes a shader for SPIR-V output: vectors and paths stay.
pub fn optimize(shader: &mut Shader, settings: &Settings) {
    let mut pipeline = Pipeline::new(shader, &TargetOptions::SPIRV, settings, Phase::Main);
    if settings.exact_floats {
        pipeline.config.freedoms = Flags::empty();
    }
    pipeline.pass(Pass::PromoteVariables, |shader, _| promote::run(shader));
    pipeline.sweep();
    match pipeline.simplify() {
        Left::Nothing => return pipeline.place(),
        Left::DeadCode => {}
        Left::Work => pipeline.sweep(),
    }
    pipeline.finish();
}

/// Optimizes a shader and lowers it to the form that instruction selection takes.
pub fn lower(
    shader: &mut Shader,
    target: &TargetOptions,
    settings: &Settings,
    target_lowering: TargetLowering,
) -> Result<(), Error> {
    if settings.exact_floats {
        shader.func.make_exact();
    }
    let growth = settings.limits[Limit::Inlining] as usize;
    let room = Room { instructions: shader.func.insts.len() + growth, ran_out: false.into() };
    let mut pipeline = Pipeline::new(shader, target, settings, Phase::Early);
    pipeline.config.room = Some(&room);
    pipeline.step("the lowering of switches and outputs", &[], |shader, _| lower::prepare(shader))?;
    pipeline.pass(Pass::PromoteVariables, |shader, _| promote::run(shader));
    pipeline.step("the lowering of inputs", SWEEP, lower::inputs);
    // What these rounds make in place is not simplified before the lowering of paths, which looks at everything.
    pipeline.config.effort = Effort::ChangesAndRepeats;
    pipeline.simplify();
    settings.remarks.inspect(|remarks| promote::remark_on_the_rest(pipeline.shader, remarks));

    pipeline.config = Config { phase: Phase::Main, effort: Effort::Everything, ..pipeline.config };
    pipeline.step("the lowering of paths", SWEEP, lower::paths);
    pipeline.config.effort = Effort::Changes;
    pipeline.step("the target's lowering", &[], target_lowering)?;

    pipeline.config = Config { phase: Phase::Late, effort: Effort::ChangesAndRepeats, ..pipeline.config };
    pipeline.step("the lowering of accesses", &[SWEEP, &[Pass::MergeAccesses]].concat(), lower::accesses);
    if target.has_preamble {
        pipeline.pass(Pass::RegroupUniforms, |shader, _| regroup::run(shader));
    }
    if pipeline.config.runs(Pass::FuseFma) {
        pipeline.step("fuse-fma", &[Pass::FuseFma, Pass::FuseFmaModifiers], fuse_fma::run);
    }
    pipeline.pass(Pass::NarrowRelaxed, narrow::run);
    pipeline.pass(Pass::PackPairs, pack_pairs::run);
    pipeline.finish();
    if room.ran_out.get() {
        let what = format!("a shader that lowering grows by more than {growth} instructions (the limit `inlining`)");
        return Err(Error::Unsupported(what));
    }
    lower::helper_input::read_first(shader);
    Ok(())
}

/// The part of a lowered shader that computes some of its outputs, with the same bits.
pub fn with_outputs(shader: &Shader, target: &TargetOptions, keeps: impl Fn(Slot) -> bool) -> Shader {
    let mut part = shader.clone();
    part.func.blocks[Function::BODY]
        .retain(|&value| !matches!(shader.func[value].op, Op::Output(slot) if !keeps(slot)));
    dead_code::run(&mut part, Config::new(target, PassSet::default(), Phase::Late));
    sink::run(&mut part, target);
    part
}

/// What the rounds of [`Pipeline::simplify`] have left to do.
enum Left {
    Nothing,
    DeadCode,
    /// For a sweep.
    Work,
}

struct Pipeline<'a> {
    shader: &'a mut Shader,
    config: Config<'a>,
    settings: &'a Settings<'a>,
    verifies: bool,
}

impl<'a> Pipeline<'a> {
    fn new(shader: &'a mut Shader, target: &'a TargetOptions, settings: &'a Settings, phase: Phase) -> Self {
        let verifies = settings.verify || (cfg!(debug_assertions) && std::env::var_os("PRISMC_VERIFY").is_some());
        let config = Config { remarks: settings.remarks, ..Config::new(target, settings.disabled, phase) };
        Self { shader, config, settings, verifies }
    }

    /// The passes that expose work for each other.
    fn simplify(&mut self) -> Left {
        let mut may_select_arrays = self.config.target.scalar;
        for _ in 0..MAX_ROUNDS {
            if let Some(remarks) = self.config.remarks {
                [Pass::Flatten, Pass::Unroll].iter().for_each(|pass| remarks.forget_missed(pass.name()));
            }
            let mut reshaped = self.pass(Pass::PromoteVariables, |shader, _| promote::run(shader));
            let mut untidy = self.pass(Pass::ForwardMemory, |shader, _| forward::run(shader));
            let has_regions = !self.shader.func.regions.is_empty();
            if has_regions {
                // Costs must not count what the last sweep left unused.
                self.pass(Pass::DeadCode, dead_code::run);
                reshaped |= self.pass(Pass::SimplifyRegions, |shader, _| nest::run(&mut shader.func));
                untidy |= self.pass(Pass::Flatten, flatten::run);
            }
            if self.config.runs(Pass::Unroll)
                && let Some(turns) =
                    unroll::plan(self.shader, self.config, self.settings.limits[Limit::Unrolling] as u32)
            {
                self.pass(Pass::Unroll, |shader, config| {
                    sweep(shader, config, &Survey::new(shader, config), &turns, &mut |_, _| None)
                });
            } else if reshaped {
                self.sweep();
            } else if std::mem::take(&mut may_select_arrays) && self.pass(Pass::SelectArrays, lower::select_arrays) {
                self.pass(Pass::PromoteVariables, |shader, _| promote::run(shader));
                self.sweep();
            } else {
                return if untidy {
                    Left::Work
                } else if has_regions {
                    Left::Nothing
                } else {
                    Left::DeadCode
                };
            }
        }
        Left::DeadCode
    }

    /// Settles what is computed, and where.
    fn finish(&mut self) {
        self.step("dead-code", &[Pass::DeadCode], dead_code::run);
        self.place();
    }

    fn place(&mut self) {
        self.pass(Pass::HoistInvariants, |shader, config| hoist::run(shader, config.target));
        self.pass(Pass::Sink, |shader, config| sink::run(shader, config.target));
    }

    fn sweep(&mut self) {
        self.step("a sweep", SWEEP, |shader, config| rewrite(shader, config, |_, _| None));
    }

    /// Runs a pass unless it is turned off.
    fn pass<T: Default>(&mut self, pass: Pass, run: impl FnOnce(&mut Shader, Config) -> T) -> T {
        if self.config.runs(pass) { self.step(pass.name(), &[pass], run) } else { T::default() }
    }

    /// Runs a step in which `passes` take part, then verifies and shows the result as the settings ask.
    fn step<T>(&mut self, name: &str, passes: &[Pass], run: impl FnOnce(&mut Shader, Config) -> T) -> T {
        let result = run(self.shader, self.config);
        if self.verifies
            && let Err(error) = prismc_ir::verify(self.shader)
        {
            panic!("the IR is invalid after {name}: {error}");
        }
        if let Some(observe) = self.settings.after_pass {
            passes.iter().filter(|&&pass| self.config.runs(pass)).for_each(|&pass| observe(pass, self.shader));
        }
        result
    }
}
