//! Regions to blocks, branches and execution masks.
//!
//! Each place that lanes can jump to has a [`Frame`](frame::Frame). Where all lanes jump together, so does the wave. Where they do
//! not, the frame is *masked*: the lanes that jump are switched off, the wave goes on with the others, and the frame's
//! end switches them on again. When no lane is left the wave goes to the innermost masked frame, where some may wait.
//! So a jump across several regions costs no flag.
//!
//! ```text
//! if %c { a } else { b }          s_and_saveexec saved, c       loop { a            s_mov saved, exec
//!                                 a                               if %c { exit }  turn: a
//!                                 s_andn2 exec, saved, exec       b }               s_andn2 exec, exec, c
//!                                 b                                                 s_cbranch_execz end
//!                                 s_mov exec, saved                                 b; s_branch turn
//!                                                                                 end: s_mov exec, saved
//! ```

mod frame;
mod helpers;
mod saved;

use prismc_ir::{Block, Op as IrOp, RegionId, RegionKind, Type, Value};
use prismc_machine::{BlockId, Constraint, Graph, Operand, Part};

use super::values::{class, in_vgpr};
use super::{Result, Selector, unsupported};
use crate::backend::{SGPR, VCC, VGPR};
use crate::isa::Modifiers;
use crate::isa::Opcode::*;
use frame::{Frame, Join, Label, MaskVariable, Masking};
use saved::{MaskStack, Saved};

#[derive(Default)]
pub(super) struct Control {
    /// Counts the changes of exec, so that a mask can be known to lie within it.
    pub epoch: u32,
    /// The open frames, outermost first.
    frames: Vec<Frame>,
    /// The masks that change as the wave goes, at this point. Joins put them in SSA form.
    variables: Vec<MaskVariable>,
    stack: MaskStack,
    loop_depth: u32,
    /// Helper lanes are on, and the first of `variables` tells the lanes that are real.
    has_helpers: bool,
    /// Where the wave goes when every lane has been discarded.
    early_end: Option<BlockId>,
}

impl Selector<'_> {
    /// Selects a block of the IR, which leaves the last machine block finished.
    pub(super) fn block(&mut self, block: Block) -> Result<()> {
        let scope = self.descriptors.begin_scope();
        if self.block_up_to_terminator(block)? {
            let terminator = self.func.terminator(block);
            match self.func[terminator].op {
                IrOp::Exit(region) => self.jump(Label::Exit(region), terminator),
                IrOp::Continue(region) => self.jump(Label::Continue(region), terminator),
                IrOp::Return => self.epilogue()?,
                _ => self.resume_waiting_lanes(),
            }
        }
        self.descriptors.end_scope(scope);
        Ok(())
    }

    /// Says whether the terminator can be reached. If not, the last machine block is finished.
    fn block_up_to_terminator(&mut self, block: Block) -> Result<bool> {
        for &value in &self.func.blocks[block] {
            let inst = &self.func[value];
            self.out.position = inst.pos.0;
            self.descriptors.block = block;
            match inst.op {
                IrOp::Region(region) => {
                    let top = self.control.stack.top;
                    let is_reached = self.region(value, region)?;
                    self.control.stack.top = top;
                    if !is_reached {
                        return Ok(false);
                    }
                }
                op if op.is_terminator() => {}
                _ => self.instruction(value).map_err(|error| self.locate(value, error))?,
            }
            if self.usage.last_quad_use == Some(value) {
                self.end_helpers();
            }
        }
        Ok(true)
    }

    /// Says whether any lane can get to the region's end.
    fn region(&mut self, value: Value, id: RegionId) -> Result<bool> {
        let (region, args) = (&self.func.regions[id], self.func.args(value));
        if region.kind == RegionKind::If && self.divergence.is_divergent(args[0]) {
            return self.divergent_if(id, args[0]);
        }
        let masking = match (self.divergence.has_divergent_exit(id), self.usage.regions[id].loses_lanes) {
            (false, _) => Masking::None,
            (true, false) => Masking::Restore(self.save_exec(id)),
            (true, true) => Masking::Collect,
        };
        self.open_frame(Label::Exit(id), masking, &region.results);
        match region.kind {
            RegionKind::If => self.uniform_if(id, args[0])?,
            RegionKind::Loop => self.loop_region(id, args)?,
            RegionKind::Scope => self.block(region.arms[0])?,
            RegionKind::Switch(_) => return unsupported("a switch in lowered code"),
        }
        Ok(self.close_region(id))
    }

    fn save_exec(&mut self, id: RegionId) -> Saved {
        let copy = self.mask_op(s_mov_b64, &[self.exec()]);
        self.save_mask(id, copy)
    }

    fn close_region(&mut self, id: RegionId) -> bool {
        let results = &self.func.regions[id].results;
        let Some(operands) = self.close_frame(results) else { return false };
        results.iter().zip(operands).for_each(|(&result, operand)| self.define(result, operand));
        true
    }

    fn uniform_if(&mut self, id: RegionId, condition: Value) -> Result<()> {
        let blocks = [self.out.new_block(), self.out.new_block()];
        let (plain, negated) = self.condition(condition);
        let otherwise = Operand::block(blocks[1]);
        if self.is_within_exec(plain) {
            let mask = self.operand(plain).with(Constraint::Fixed(VCC));
            self.out.part = Part::Branch;
            let opcode = if negated { s_cbranch_vccnz } else { s_cbranch_vccz };
            self.push(opcode, Modifiers::default(), &[], &[otherwise, mask]);
        } else {
            self.out.part = Part::Tail;
            let opcode = if self.test(condition) { s_cbranch_scc1 } else { s_cbranch_scc0 };
            self.out.part = Part::Branch;
            self.push(opcode, Modifiers::default(), &[], &[otherwise]);
        }
        let (head, variables) = (self.out.block, self.control.variables.clone());
        for (block, &arm) in blocks.into_iter().zip(&self.func.regions[id].arms) {
            self.out.uniform_edge(head, block);
            self.start_block(block);
            self.control.variables.clone_from(&variables);
            self.block(arm)?;
        }
        Ok(())
    }

    /// Runs both arms in turn, each with its lanes. Says whether any lane can get to the end.
    fn divergent_if(&mut self, id: RegionId, condition: Value) -> Result<bool> {
        let (region, jumps) = (&self.func.regions[id], self.usage.regions[id]);
        let is_empty = |arm: usize| self.func.blocks[region.arms[arm]].len() == 1;
        let ends_here = |arm: usize| self.func[self.func.terminator(region.arms[arm])].op == IrOp::Exit(id);
        // No jump from further inside the arm comes to the region's end.
        let is_plain = |arm: usize| jumps.exits[arm] == u32::from(ends_here(arm));
        // An arm that no lane comes back from, as in `if (c) break;`. It runs first.
        let guard = (0..2).find(|&arm| jumps.exits[arm] == 0 && is_plain(1 - arm));
        let first = guard.unwrap_or(usize::from(is_empty(0)));
        // If the first arm ends with the lanes that it began with, the second can take the others without the condition.
        let keeps_exec = is_plain(first) && !jumps.loses_lanes;

        let (condition, negated) = self.condition(condition);
        let (mask, negated) = (self.operand(condition), negated != (first == 1));
        let before = self.new_mask();
        let saved = if self.stacks_masks(id) { self.save_exec(id) } else { Saved::Operand(before) };
        let saved_condition = (!keeps_exec).then(|| self.save_mask(id, mask));
        let masking = if jumps.loses_lanes && guard.is_none() { Masking::Collect } else { Masking::Restore(saved) };
        self.open_frame(Label::Exit(id), masking, if guard.is_some() { &[] } else { &region.results });
        self.out.part = Part::Tail;
        self.salu_into(
            &[before],
            self.wave.mask_opcode(if negated { s_andn1_saveexec_b64 } else { s_and_saveexec_b64 }),
            &[mask],
        );
        self.control.epoch += 1;
        let head = self.out.block;
        let between = Join::new(self.out.new_block());
        self.top_frame().between_arms = Some(between);
        self.masked_arm(head, region.arms[first])?;

        let between = self.top_frame().between_arms.take().expect("the first arm was open");
        self.start_join(&between);
        self.out.part = if guard.is_some() { Part::Head } else { Part::Tail };
        let before = self.saved_mask(saved);
        match saved_condition.map(|saved| self.saved_mask(saved)) {
            None => self.set_exec(s_andn2_b64, &[before, self.exec()]),
            Some(mask) => self.set_exec(if negated { s_and_b64 } else { s_andn2_b64 }, &[before, mask]),
        }
        let second = region.arms[1 - first];
        if guard.is_none() {
            self.masked_arm(head, second)?;
            return Ok(self.close_region(id));
        }

        // No lane comes back from the first arm, so the second is just what follows.
        self.control.frames.pop();
        self.out.edge(Graph::Lane, head, self.out.block);
        self.skip_if_no_lanes();
        if jumps.exits[1 - first] == 0 {
            self.block(second)?;
            return Ok(false);
        }
        let reached = self.block_up_to_terminator(second)?;
        if reached {
            let args = self.func.args(self.func.terminator(second));
            region.results.iter().zip(args).for_each(|(&result, &arg)| self.define_as(result, arg));
        }
        Ok(reached)
    }

    /// Runs an arm for the lanes that exec was just set to.
    fn masked_arm(&mut self, head: BlockId, arm: Block) -> Result<()> {
        let (from, start) = (self.out.block, self.out.new_block());
        let terminator = self.func.terminator(arm);
        if self.func.blocks[arm].len() > 1 || self.func[terminator].op == IrOp::Unreachable {
            self.branch_if_no_lanes();
        }
        self.out.edge(Graph::Wave, from, start);
        self.out.edge(Graph::Lane, head, start);
        self.start_block(start);
        self.block(arm)
    }

    fn loop_region(&mut self, id: RegionId, initial: &[Value]) -> Result<()> {
        let params = &self.func.regions[id].params;
        let mut entering: Vec<Operand> = initial.iter().map(|&value| self.operand_or_undef(value)).collect();
        entering.extend(self.control.variables.iter().map(|variable| variable.mask));
        let header = self.out.new_block();
        self.out.uniform_edge(self.out.block, header);
        self.control.loop_depth += 1;
        self.start_block(header);
        self.control.epoch += 1;

        let mut phis = Vec::with_capacity(entering.len());
        for (index, &operand) in entering.iter().enumerate() {
            let is_scalar = params.get(index).is_none_or(|&param| match self.func.ty(param) {
                Type::I32 | Type::I64 => !self.divergence.is_divergent(param) && !in_vgpr(operand),
                ty => ty == Type::BOOL,
            });
            phis.push(self.out.phi(class(if is_scalar { SGPR } else { VGPR }, operand.size()), &[operand]));
        }
        params.iter().zip(&phis).for_each(|(&param, &(temp, _))| self.define(param, temp.into()));
        self.control.variables = phis[params.len()..].iter().map(|&(temp, _)| MaskVariable::new(temp.into())).collect();

        let masking = if self.divergence.has_divergent_continue(id) { Masking::Collect } else { Masking::None };
        self.open_frame(Label::Continue(id), masking, params);
        self.block(self.func.regions[id].arms[0])?;
        if let Some(mut next) = self.close_frame(params) {
            next.extend(self.control.variables.iter().map(|variable| variable.mask));
            for ((temp, phi), (first, next)) in phis.into_iter().zip(entering.into_iter().zip(next)) {
                let next = if temp.file() == SGPR { self.scalar(next) } else { next };
                self.out.func.set_operands(phi, &[first, next]);
            }
            self.out.uniform_edge(self.out.block, header);
        }
        self.control.loop_depth -= 1;
        Ok(())
    }

    pub(super) fn start_block(&mut self, block: BlockId) {
        self.out.start_block(block, self.control.loop_depth);
    }

    /// Places the block that ends a wave without lanes, if anything goes there.
    pub(super) fn finish_control_flow(&mut self) {
        if let Some(block) = self.control.early_end {
            self.start_block(block);
            self.end_without_lanes();
        }
    }
}
