//! Picks the lanes that run next, and does what follows a step: waits, branches and reconvergence.

use prismc_machine::sim::{Value, lanes};
use prismc_workload::RunError;

use super::address::CODE;
use super::element::{holds, swizzled};
use super::issue::Executor;
use super::program::Loaded;
use super::warp::{Path, Row, Warp};
use super::{Result, Run, fault, known, truth};
use crate::isa::{Architecture, Condition, Control, Inst, Name, Step};

/// The lanes that a step sends elsewhere, and the byte that they go to.
#[derive(Clone, Copy)]
pub(super) struct Jump {
    pub lanes: u64,
    pub target: i64,
}

impl Run<'_> {
    /// Runs a warp until each lane has ended or stands at a barrier.
    pub(super) fn resume(&mut self, program: &Loaded, warp: &mut Warp) -> Result<()> {
        loop {
            let ready = warp.paths.iter().enumerate().filter(|(_, path)| !path.is_at_barrier);
            let Some((lowest, _)) = ready.min_by_key(|(_, path)| path.step) else { return Ok(()) };
            let path = warp.paths.remove(lowest);
            Executor::new(self, program, warp, path).run_path()?;
        }
    }

    /// Runs a warp of a stage that has no workgroups.
    pub(super) fn run_alone(&mut self, program: &Loaded, warp: &mut Warp) -> Result<()> {
        self.resume(program, warp)?;
        if warp.paths.is_empty() { Ok(()) } else { Err(fault!("only compute shaders have barriers")) }
    }
}

impl Executor<'_, '_> {
    /// Runs steps for as long as these lanes stay together and are the lowest, and then hands them back to the warp.
    fn run_path(mut self) -> Result<()> {
        let program = self.program;
        let overtaken = self.warp.paths.iter().filter(|path| !path.is_at_barrier).map(|path| path.step).min();
        loop {
            let step = program.code.steps.get(self.path.step).ok_or_else(|| fault!("runs past the end of the code"))?;
            self.run.budget.spend(u64::from(self.path.lanes.count_ones()) * step.insts.len() as u64)?;
            match program.architecture {
                Architecture::Bifrost => self.run_clause(step),
                Architecture::Valhall => self.run_instruction(step),
            }?;
            let last = &program.code.insts[step.insts.end - 1];
            let has_parted = self.finish_step(step).map_err(|error| program.locate(error, step, last))?;
            let must_yield = self.path.is_at_barrier || overtaken.is_some_and(|other| other <= self.path.step);
            if has_parted || must_yield || self.path.lanes == 0 {
                self.warp.paths.extend((self.path.lanes != 0).then_some(self.path));
                // Mesa leaves the mark off the jump to a loop's only exit, where lanes from earlier turns wait.
                if step.control.reconverges || last.inst.name().is_branch() {
                    reconverge(&mut self.warp.paths);
                }
                return Ok(());
            }
        }
    }

    /// Moves the path on, and tells whether some of its lanes have left it for a path of their own.
    fn finish_step(&mut self, step: &Step) -> Result<bool> {
        self.wait(step.control);
        if step.control.ends_helpers {
            self.warp.past_helpers |= self.path.lanes;
        }
        self.path.lanes &= !(self.warp.helpers & self.warp.past_helpers);
        self.path.step += 1;
        let jump = self.jump.take().filter(|jump| jump.lanes & self.path.lanes != 0);
        if step.control.ends {
            if self.path.is_at_barrier && self.path.scoreboard.urgent != 0 {
                return Err(fault!("ends without a wait for its barrier"));
            }
            self.path.lanes = 0;
        }
        let Some(Jump { lanes, target }) = jump.filter(|_| !step.control.ends) else { return Ok(false) };
        let target = self.program.code.step_at(target).ok_or_else(|| fault!("branches to no instruction"))?;
        if self.path.lanes & !lanes == 0 {
            self.path.step = target;
            return Ok(false);
        }
        if !step.control.reconverges {
            return Err(fault!("lanes part at a branch that does not reconverge"));
        }
        self.warp.paths.push(Path { step: target, lanes: self.path.lanes & lanes, ..self.path.clone() });
        self.path.lanes &= !lanes;
        Ok(true)
    }

    fn wait(&mut self, control: Control) {
        if control.waits != 0 {
            self.path.scoreboard.wait(control.waits);
            self.warp.accesses.wait(control.waits);
            self.warp.paths.iter_mut().for_each(|path| path.scoreboard.interpolating &= !control.waits);
        }
        if control.frees_staging {
            self.path.scoreboard.free_staging();
        }
        self.path.scoreboard.has_awaited_tile |= control.awaits_tile;
    }

    /// The lanes in which a condition holds. A helper that cannot tell ends, since nothing defined can come of it.
    pub(super) fn decide(&mut self, holds: impl Fn(usize) -> Option<bool>) -> Result<u64> {
        let mut holding = 0;
        for lane in lanes(self.path.lanes) {
            match holds(lane) {
                Some(holds) => holding |= u64::from(holds) << lane,
                None if self.warp.is_helper(lane) => self.path.lanes &= !(1 << lane),
                None => return Err(fault!("the condition is undefined in lane {lane}")),
            }
        }
        Ok(holding)
    }

    pub(super) fn branch(&mut self, inst: &Inst, step: &Step, sources: &[Row; 4]) -> Result<()> {
        let (swizzle, condition) = (inst.op.modifiers.view(0).swizzle, inst.op.get::<Condition>());
        let taken = self.decide(|lane| {
            let word = swizzled(sources[0][lane], swizzle);
            match condition {
                _ if inst.name() == Name::Jump => Some(true),
                Condition::Eq => truth(word).map(|is_set| !is_set),
                Condition::Ne => truth(word),
                _ => Some(holds(condition, Some((word.defined()? as i32).cmp(&0)))),
            }
        })?;
        let Some(first) = lanes(taken).next() else { return Ok(()) };
        let target = match step.target {
            Some(target) => target,
            None => {
                let targets = &sources[usize::from(inst.name() != Name::Jump)];
                if lanes(taken).any(|lane| targets[lane] != targets[first]) {
                    return Err(RunError::Unsupported("a branch to different addresses in different lanes".into()));
                }
                i64::from(known(targets[first], "target")?) - i64::from(self.code_address(0).low().bits)
            }
        };
        self.jump = Some(Jump { lanes: taken, target });
        Ok(())
    }

    /// The address of a byte of the running program.
    pub(super) fn code_address(&self, offset: u32) -> Value {
        Value::new(CODE + self.program.start as u64 + u64::from(offset))
    }
}

/// Joins the paths that stand at the same step.
fn reconverge(paths: &mut Vec<Path>) {
    paths.sort_by_key(|path| (path.step, path.is_at_barrier));
    paths.dedup_by(|other, kept| {
        let joins = (other.step, other.is_at_barrier) == (kept.step, kept.is_at_barrier);
        if joins {
            kept.lanes |= other.lanes;
            kept.scoreboard.merge(&other.scoreboard);
        }
        joins
    });
}
