//! Steps a subgroup through regions under a mask. The state is an explicit stack, so that it can wait at a barrier.

use prismc_ir::{Barrier, Block, Function, Op, RegionId, RegionKind, Scope, Value};
use prismc_workload::{RunError, lanes};
use smallvec::{SmallVec, smallvec};

use crate::storage::{Mask, Word, has_lane};
use crate::subgroup::Executor;

/// A region that lanes have entered, or the body.
pub(crate) struct Frame {
    region: Option<RegionId>,
    block: Block,
    next: usize,
    /// For each arm, the lanes that have yet to run it. A `continue` adds its lanes here.
    waiting: SmallVec<[Mask; 2]>,
    exited: Mask,
}

impl Frame {
    pub fn body() -> Self {
        Self { region: None, block: Function::BODY, next: 0, waiting: SmallVec::new(), exited: 0 }
    }
}

impl Executor<'_> {
    /// Runs to the end, or to a barrier that waits for the workgroup, which it returns.
    pub fn resume(&mut self) -> Result<Option<Value>, RunError> {
        let func = self.program.func;
        while let Some(frame) = self.subgroup.frames.last_mut() {
            if self.subgroup.active == 0 {
                self.switch_lanes();
                continue;
            }
            let value = func.blocks[frame.block][frame.next];
            frame.next += 1;
            self.progress.steps += 1;
            if self.progress.steps > self.program.step_limit {
                return Err(RunError::Timeout);
            }
            match func[value].op {
                Op::Barrier(barrier) if self.barrier(value, barrier)? => return Ok(Some(value)),
                _ => self.execute(value)?,
            }
        }
        Ok(None)
    }

    /// With no lane active: starts the innermost region's next arm or turn, or else leaves it.
    fn switch_lanes(&mut self) {
        let Some(frame) = self.subgroup.frames.last_mut() else { return };
        match (frame.region, frame.waiting.iter().position(|&mask| mask != 0)) {
            (Some(region), Some(arm)) => {
                (frame.block, frame.next) = (self.program.func.regions[region].arms[arm], 0);
                self.progress.reached[frame.block] = true;
                self.subgroup.active = std::mem::take(&mut frame.waiting[arm]);
            }
            _ => {
                self.subgroup.active = frame.exited;
                self.subgroup.frames.pop();
            }
        }
    }

    fn execute(&mut self, value: Value) -> Result<(), RunError> {
        let func = self.program.func;
        let args = func.args(value);
        match func[value].op {
            Op::Alu(alu) => self.arithmetic(value, alu),
            Op::Vec => args.iter().enumerate().for_each(|(component, &arg)| self.copy(arg, 0, value, component)),
            Op::Extract(component) => self.copy(args[0], component, value, 0),
            Op::Swizzle(from) => self.components(value).for_each(|to| self.copy(args[0], from[to], value, to)),
            Op::Load(place) => self.load(value, place)?,
            Op::Store(place) => self.store(value, place)?,
            Op::Atomic(place, atomic, _) => self.atomic(value, place, atomic)?,
            Op::ArrayLength(var) => self.array_length(value, var)?,
            Op::Interpolate(var, _) => self.interpolate(value, var),
            Op::Input(slot, interpolation, sampling) => self.lowered_input(value, slot, interpolation, sampling),
            Op::Output(slot) => self.lowered_output(args[0], slot),
            Op::Image(image) => self.image(value, image)?,
            Op::Derivative(derivative) => self.derivative(value, derivative),
            Op::Subgroup(op) => self.subgroup_operation(value, op),
            Op::Discard => {
                self.decide_on(value, args[0])?;
                self.subgroup.discarded |= self.true_lanes(args[0]);
                self.subgroup.active &= !self.subgroup.discarded;
            }
            Op::Demote => {
                self.decide_on(value, args[0])?;
                self.subgroup.helpers |= self.true_lanes(args[0]);
            }
            Op::IsHelper => self.define(value, |this, _, lane| Word::defined(has_lane(this.subgroup.helpers, lane))),
            Op::Clock(_) => self.define(value, |_, _, _| Word::UNDEFINED),
            Op::Region(region) => self.enter(value, region)?,
            Op::Exit(region) => {
                self.pass(args, &func.regions[region].results);
                let leaving = std::mem::take(&mut self.subgroup.active);
                self.frame_of(region).exited |= leaving;
            }
            Op::Continue(region) => {
                self.pass(args, &func.regions[region].params);
                let leaving = std::mem::take(&mut self.subgroup.active);
                self.frame_of(region).waiting[0] |= leaving;
            }
            Op::Unreachable => self.lose(value, self.subgroup.active, "unreachable code is reached")?,
            Op::Return => self.subgroup.active = 0,
            Op::Barrier(_) => {}
            op @ (Op::EmitVertex
            | Op::EndPrimitive
            | Op::Opaque(..)
            | Op::Const(_)
            | Op::Undef
            | Op::Spec { .. }
            | Op::Param(..)
            | Op::Result(..)) => {
                return Err(RunError::Fault(format!("{op:?} cannot run here")));
            }
        }
        if let Some(deviation) = self.program.deviation {
            self.deviate(deviation, value);
        }
        Ok(())
    }

    fn copy(&mut self, from: Value, from_component: u8, to: Value, to_component: usize) {
        let columns = &self.program.columns;
        self.subgroup.registers.copy(columns[from] + usize::from(from_component), columns[to] + to_component);
    }

    fn frame_of(&mut self, region: RegionId) -> &mut Frame {
        let frame = self.subgroup.frames.iter_mut().rfind(|frame| frame.region == Some(region));
        frame.expect("a verified exit is inside its region")
    }

    /// Copies `args` to `targets` in the active lanes, all at once: a loop's parameters may swap.
    fn pass(&mut self, args: &[Value], targets: &[Value]) {
        let columns = &self.program.columns;
        let moves = args.iter().zip(targets).filter(|(from, to)| from != to);
        let moves: SmallVec<[(usize, usize); 16]> = moves
            .flat_map(|(&from, &to)| self.components(to).map(move |index| (columns[from] + index, columns[to] + index)))
            .collect();
        let registers = &mut self.subgroup.registers;
        let mut words = SmallVec::<[Word; 16]>::new();
        for lane in lanes(self.subgroup.active) {
            words.clear();
            words.extend(moves.iter().map(|&(from, _)| registers.get(from, lane)));
            moves.iter().zip(&words).for_each(|(&(_, to), &word)| registers.set(to, lane, word));
        }
    }

    /// Gives up on some lanes, if that leaves the others' answers intact, or else on the run.
    fn lose(&mut self, value: Value, mask: Mask, why: &str) -> Result<(), RunError> {
        if mask != 0 && !self.program.lanes_are_independent {
            return Err(self.program.undefined(value, why));
        }
        self.subgroup.lost |= mask;
        self.subgroup.active &= !mask;
        Ok(())
    }

    /// Leaves active only the lanes in which `condition` is defined.
    fn decide_on(&mut self, value: Value, condition: Value) -> Result<(), RunError> {
        self.lose(value, self.poison(condition) & self.subgroup.active, "a branch depends on an undefined value")
    }

    fn enter(&mut self, value: Value, id: RegionId) -> Result<(), RunError> {
        let (region, args) = (&self.program.func.regions[id], self.program.func.args(value));
        let waiting = match &region.kind {
            RegionKind::If => {
                self.decide_on(value, args[0])?;
                let taken = self.true_lanes(args[0]);
                smallvec![taken, self.subgroup.active & !taken]
            }
            RegionKind::Switch(cases) => {
                self.decide_on(value, args[0])?;
                let mut waiting: SmallVec<[Mask; 2]> = smallvec![0; region.arms.len()];
                for lane in lanes(self.subgroup.active) {
                    let selector = self.get(args[0], 0, lane).bits;
                    let case = cases.iter().find(|case| case.0 == selector);
                    waiting[case.map_or(region.arms.len() - 1, |case| case.1 as usize)] |= 1 << lane;
                }
                waiting
            }
            RegionKind::Loop | RegionKind::Scope => {
                self.pass(args, &region.params);
                smallvec![self.subgroup.active]
            }
        };
        self.subgroup.frames.push(Frame { region: Some(id), waiting, ..Frame::body() });
        self.subgroup.active = 0;
        Ok(())
    }

    /// Whether the subgroup must now wait for its workgroup.
    fn barrier(&mut self, value: Value, barrier: Barrier) -> Result<bool, RunError> {
        let subgroup = &mut *self.subgroup;
        subgroup.released |= barrier.kinds;
        if barrier.execution == Scope::Subgroup {
            self.memory.time += 1;
            subgroup.fences.raise(subgroup.released, self.memory.time);
        }
        let waits = self.program.waits_at(barrier);
        if waits && subgroup.active != subgroup.launched {
            return Err(self.program.undefined(value, "only some invocations reach a barrier"));
        }
        Ok(waits)
    }
}
