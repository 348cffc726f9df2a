//! Discards and the tests of depth and stencil, which are both done with masks of samples.

use prismc_ir::{Function, Op as IrOp, Value};

use super::{ALL_SAMPLES, KEPT_SAMPLES, SHADED_SAMPLES};
use crate::abi::root;
use crate::backend::description::{Operation, state};
use crate::isa::{IntCondition, Logic, Op, Opcode, Special};
use crate::select::alu::Test;
use crate::select::values::{Source, int};
use crate::select::{Result, Selector, unsupported};

impl Selector<'_> {
    pub(super) fn shaded_samples(&self) -> Source {
        if self.stage.per_sample { SHADED_SAMPLES.into() } else { int(ALL_SAMPLES) }
    }

    pub(in crate::select) fn is_helper(&mut self) -> Test {
        let special = if self.stage.per_sample { Special::Coverage } else { Special::IsNoHelper };
        let mut alive =
            self.compute(Operation::reading(Op::from(Opcode::GetSpecial).with(special), state::PIXEL), 1, &[]);
        if self.stage.per_sample {
            alive = self.logic(Logic::And, 1, alive.into(), SHADED_SAMPLES.into());
        }
        Test::new(IntCondition::Eq, alive, int(0))
    }

    /// Of the samples in `among`, tests those in `alive` against depth and stencil, and kills the others.
    pub(super) fn mask_samples(&mut self, among: Source, alive: Source) {
        let ordered = |opcode| Operation::writing(opcode, state::PIXEL | state::MEMORY);
        if alive.literal() != Some(0) {
            self.push(ordered(Opcode::PixelWait), &[], &[int(1)]);
        }
        self.push(ordered(Opcode::SampleMask), &[], &[among, alive]);
    }

    /// Left to itself, the hardware tests early only a shader that has no effect but its colours.
    pub(in crate::select) fn test_early(&mut self) -> Result<()> {
        let has = |op: IrOp| self.func.insts.iter().any(|inst| inst.op == op);
        if has(IrOp::Demote) && (self.interface.writes_memory || has(IrOp::IsHelper)) {
            return unsupported("a demotion after early fragment tests, in a shader that can tell,");
        }
        if self.interface.writes_memory {
            self.mask_samples(self.shaded_samples(), int(ALL_SAMPLES));
        }
        self.interface.keeps_samples = self.stage.last_discard.is_some() || self.stage.writes_sample_mask;
        if self.interface.keeps_samples {
            if self.stage.per_sample {
                return unsupported("a discard after early fragment tests, in a shader that runs for each sample,");
            }
            self.keep_samples(Op::from(Opcode::Bitwise).with(Logic::Move), &[int(ALL_SAMPLES), int(0)]);
        }
        Ok(())
    }

    /// Writes [`KEPT_SAMPLES`].
    fn keep_samples(&mut self, op: Op, sources: &[Source]) {
        self.push(Operation::writing(op, state::PIXEL), &[KEPT_SAMPLES], sources);
    }

    pub(super) fn tested_samples(&mut self) -> Source {
        let tested = self.root_half(root::TESTED_SAMPLES);
        if self.stage.per_sample { self.logic(Logic::And, 1, tested, SHADED_SAMPLES.into()).into() } else { tested }
    }

    /// Whether the tests of depth and stencil are to run right after this instruction.
    fn tests_after(&self, value: Value) -> bool {
        let are_elsewhere = self.shader.early_tests || self.stage.exports_depth || self.stage.writes_sample_mask;
        self.stage.last_discard == Some(value) && !are_elsewhere
    }

    pub(in crate::select) fn after_region(&mut self, value: Value) {
        if self.tests_after(value) {
            let tested = self.tested_samples();
            self.mask_samples(tested, int(ALL_SAMPLES));
        }
    }

    /// A discarded lane goes on as a helper, unless that could be seen or could hang.
    pub(in crate::select) fn discard(&mut self, value: Value) {
        let (condition, all) = (self.func.args(value)[0], self.shaded_samples());
        let test = self.test(condition);
        if self.shader.early_tests {
            let killed = self.pick(test, all, int(0));
            self.keep_samples(Op::from(Opcode::Bitwise).with(Logic::AndNotB), &[KEPT_SAMPLES.into(), killed.into()]);
        } else if self.func.constant(condition) == Some(1) {
            self.mask_samples(all, int(0));
        } else if self.block == Function::BODY && self.tests_after(value) {
            let tested = self.tested_samples();
            let [among, alive] = [(all, tested), (int(0), int(ALL_SAMPLES))].map(|(yes, no)| self.pick(test, yes, no));
            self.mask_samples(among.into(), alive.into());
        } else {
            let killed = self.pick(test, all, int(0));
            self.mask_samples(killed.into(), int(0));
        }
        let goes_on_writing = self.shader.early_tests && self.interface.writes_memory;
        let does_harm = goes_on_writing || self.uses[value].position <= self.stage.last_hazard;
        if self.func[value].op == IrOp::Discard && does_harm {
            self.leave_if(test);
        }
    }
}
