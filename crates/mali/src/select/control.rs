//! Regions, the end of an invocation, and what no access may move across: barriers and the clock.
//!
//! Every lane has its own program counter, and those at the lowest address run first. So regions become plain branches,
//! with the block in which lanes meet after all that leads to it.

use prismc_ir::{Barrier, Block, Function, Op as IrOp, RegionId, RegionKind, Scope, Value};
use prismc_machine::select::Flow;
use prismc_machine::target::TargetError;
use prismc_machine::{BlockId, Operand, Part};

use super::usage::{Need, Shared};
use super::values::word_count;
use super::{Result, Selector};
use crate::backend::description::{Operation, class, state};
use crate::isa::{Name, Number, Op, Ty};

pub(super) struct Control {
    flow: Flow,
    /// The block being selected.
    pub block: Block,
    /// How many of the [`Usage::needs`](super::usage::Usage::needs) are behind.
    needs_passed: usize,
}

impl Control {
    pub fn new(func: &Function) -> Self {
        Self { flow: Flow::new(func, class), block: Function::BODY, needs_passed: 0 }
    }
}

impl Selector<'_> {
    pub(super) fn block(&mut self, block: Block) -> Result<()> {
        let mark = self.known.mark();
        for &value in &self.func.blocks[block] {
            (self.control.block, self.out.position) = (block, self.func[value].pos.0);
            if !self.step(value).map_err(|error| self.locate(value, error))? {
                break;
            }
        }
        self.known.forget_since(mark);
        Ok(())
    }

    /// Gives an error the source position of `value`, unless it has one.
    fn locate(&self, value: Value, error: TargetError) -> TargetError {
        error.or_at(|| self.shader.describe(self.func[value].pos))
    }

    /// Returns whether any lane gets to the next instruction.
    fn step(&mut self, value: Value) -> Result<bool> {
        let usage = self.usage;
        while let Some(need) = usage.needs.get(self.control.needs_passed)
            && usage.values[need.anchor()].position <= usage.values[value].position
        {
            self.control.needs_passed += 1;
            if need.anchor() == value {
                self.load_ahead(need)?;
            }
        }
        match self.func[value].op {
            IrOp::Region(region) => return self.region(value, region),
            jump @ (IrOp::Exit(_) | IrOp::Continue(_)) => {
                let words = self.operand_words(value);
                self.control.flow.jump(self.out.block, jump, words);
            }
            IrOp::Unreachable => self.control.flow.finished.push(self.out.block),
            IrOp::Return => self.finish()?,
            _ => self.instruction(value)?,
        }
        Ok(true)
    }

    fn load_ahead(&mut self, need: &Need) -> Result<()> {
        match need.what {
            Shared::Input(location, interpolation, sampling) => {
                drop(self.input_location(location, interpolation, sampling)?)
            }
            Shared::BufferAddress(var, index) => drop(self.shared_buffer_address(var, index)),
        }
        Ok(())
    }

    fn operand_words(&mut self, value: Value) -> Vec<Operand> {
        self.func.args(value).iter().flat_map(|&arg| self.words(arg)).collect()
    }

    fn define_all(&mut self, values: &[Value], mut words: &[Operand]) {
        for &value in values {
            self.define(value, words);
            words = &words[word_count(self.func.ty(value)).into()..];
        }
    }

    /// Ends the block. Lanes whose word is not zero go to its first successor.
    fn branch(&mut self, word: Operand) -> BlockId {
        let word = self.in_register(word);
        self.out.part = Part::Branch;
        self.push(Op::untyped(Name::BranchZero), &[], &[word]);
        self.out.block
    }

    fn region(&mut self, value: Value, id: RegionId) -> Result<bool> {
        let region = &self.func.regions[id];
        match region.kind {
            RegionKind::If => {
                let (word, holds_if_zero) = self.zero_test(self.func.args(value)[0]);
                let head = self.branch(word);
                let sides = [(); 2].map(|()| self.out.new_block());
                for side in [holds_if_zero, !holds_if_zero] {
                    self.out.uniform_edge(head, sides[usize::from(side)]);
                }
                for (&arm, side) in region.arms.iter().zip(sides) {
                    self.control.flow.start(&mut self.out, side);
                    self.block(arm)?;
                }
            }
            RegionKind::Loop => self.repeat(value, id)?,
            RegionKind::Scope => self.block(region.arms[0])?,
            RegionKind::Switch(_) => return super::unsupported("a switch in lowered code"),
        }
        let Some(words) = self.control.flow.end_region(&mut self.out, id) else {
            // Discarded lanes still end in the one place, though no others do.
            return if self.usage.values[value].block == Function::BODY { self.finish_early() } else { Ok(false) };
        };
        self.define_all(&region.results, &words);
        Ok(true)
    }

    fn repeat(&mut self, value: Value, id: RegionId) -> Result<()> {
        let (region, first) = (&self.func.regions[id], self.operand_words(value));
        let turns = self.control.flow.begin_loop(&mut self.out, &first);
        self.define_all(&region.params, &turns.params);
        self.block(region.arms[0])?;
        self.control.flow.end_loop(&mut self.out, id, turns);
        Ok(())
    }

    /// Sends the lanes whose word is not zero to the end of the shader.
    pub(super) fn leave_if(&mut self, word: Operand) {
        let head = self.branch(word);
        let leaving = self.control.flow.start_after(&mut self.out, [head]);
        self.control.flow.finished.push(leaving);
        self.control.flow.start_after(&mut self.out, [head]);
    }

    fn finish_early(&mut self) -> Result<bool> {
        if let Some(last) = self.control.flow.finished.pop() {
            self.control.flow.start_after(&mut self.out, [last]);
            self.outputs.clear();
            self.half_outputs.clear();
            self.finish()?;
        }
        Ok(false)
    }

    fn finish(&mut self) -> Result<()> {
        if !self.control.flow.finished.is_empty() {
            self.half_outputs.clear();
            let words =
                self.control.flow.end_shader(&mut self.out, self.outputs.iter().map(|output| output.1).collect());
            self.outputs.iter_mut().zip(words).for_each(|(output, word)| output.1 = word);
        }
        self.out.position = 0;
        self.epilogue()
    }

    /// The hardware keeps memory coherent, and the lanes of a subgroup in step.
    pub(super) fn barrier(&mut self, barrier: Barrier) {
        let invocations = self.shader.invocations();
        let waits = barrier.execution >= Scope::Workgroup && invocations > self.interface.metadata.gpu.subgroup_size();
        let op = Op::untyped(if waits { Name::Barrier } else { Name::Nop });
        self.push(Operation { writes: state::MEMORY | state::SHARED, ..op.into() }, &[], &[]);
    }

    pub(super) fn clock(&mut self, value: Value) {
        let op = Op::new(Name::Clock, if self.on_valhall() { Ty::NONE } else { Ty::one(Number::Unsigned, 64) });
        let words = self.exchange(op, state::ALL, &[], 2, &[]);
        self.define(value, &words);
    }
}
