//! Helper lanes and discards.
//!
//! A fragment shader runs whole quads from its start to the last instruction of its body that needs them, and only real
//! lanes from there on. A discarded lane stays on as a helper until then, unless that could do harm.

use prismc_ir::{Op as IrOp, Stage, Value};
use prismc_machine::select::is_nearly_last;
use prismc_machine::{Graph, Operand, Part};

use super::frame::MaskVariable;
use crate::backend::vgprs;
use crate::isa::Opcode::{self, *};
use crate::isa::{Flags, Modifiers};
use crate::select::Selector;
use crate::select::values::Padding;

impl Selector<'_> {
    /// Switches the helper lanes on, if anything needs them.
    pub(in crate::select) fn begin_helpers(&mut self) {
        if self.shader.stage == Stage::Fragment && self.usage.last_quad_use.is_some() {
            let real = self.mask_op(s_mov_b64, &[self.exec()]);
            self.control.variables.push(MaskVariable::new(real));
            self.set_exec(s_wqm_b64, &[self.exec()]);
            self.control.has_helpers = true;
        }
    }

    pub(super) fn end_helpers(&mut self) {
        let Some(real) = self.real_lanes() else { return };
        self.control.has_helpers = false;
        self.control.variables.clear();
        self.set_exec(s_and_b64, &[self.exec(), real]);
        if self.usage.stops_discarded_lanes {
            self.skip_if_no_lanes();
        }
    }

    /// The lanes that are not helpers, while there are helpers.
    fn real_lanes(&self) -> Option<Operand> {
        self.control.has_helpers.then(|| self.control.variables[0].mask)
    }

    pub(in crate::select) fn is_helper(&mut self, value: Value) {
        match self.real_lanes() {
            Some(real) => {
                let helpers = self.mask_op(s_not_b64, &[real]);
                self.define(value, helpers);
            }
            None => self.define_mask(value, self.mask_constant(false), Padding::Copies),
        }
    }

    pub(in crate::select) fn discard(&mut self, value: Value) {
        let condition = self.func.args(value)[0];
        let may_run_on = self.func[value].op == IrOp::Demote || !self.usage.stops_discarded_lanes;
        match self.real_lanes() {
            Some(real) if may_run_on => self.demote(condition, real),
            _ => {
                let (condition, negated) = self.condition(condition);
                let mask = self.operand(condition);
                self.set_exec(if negated { s_and_b64 } else { s_andn2_b64 }, &[self.exec(), mask]);
                if !is_nearly_last(self.func, value) {
                    self.skip_if_no_lanes();
                }
            }
        }
    }

    fn demote(&mut self, condition: Value, real: Operand) {
        let is_outermost = self.control.frames.is_empty();
        let (plain, negated) = self.condition(condition);
        let (opcode, lanes) = match is_outermost && !self.usage.stops_discarded_lanes {
            // Every real lane is active, so stray bits of the mask do no harm.
            true => (if negated { s_and_b64 } else { s_andn2_b64 }, self.operand(plain)),
            false => (s_andn2_b64, self.active_lanes_where(condition)),
        };
        self.out.part = Part::Tail;
        let real = self.mask_op(opcode, &[real, lanes]);
        self.control.variables[0] = MaskVariable::new(real);
        let from = self.out.block;
        self.branch(s_cbranch_scc0, Flags::empty());
        self.go_to_early_end();
        self.fall_through(from);
        if is_outermost {
            // Quads without a real lane need not sample any more.
            let quads = self.mask_op(s_wqm_b64, &[real]);
            self.set_exec(s_and_b64, &[self.exec(), quads]);
            if self.usage.stops_discarded_lanes {
                self.skip_if_no_lanes();
            }
        }
    }

    /// Appends a store or an atomic, which helper lanes must not run, and gives its result.
    ///
    /// It gets a block of its own, so that no copy that the helpers need can land where they are off.
    pub(in crate::select) fn push_for_real_lanes(
        &mut self,
        opcode: Opcode,
        mods: Modifiers,
        result: Option<Operand>,
        sources: &[Operand],
    ) -> Option<Operand> {
        let plain = result.and_then(|result| result.as_temp()).map(Operand::from);
        let Some(real) = self.real_lanes() else {
            self.push(opcode, mods, result.as_slice(), sources);
            return plain;
        };
        let [head, inside, bypass, end] =
            [self.out.block, self.out.new_block(), self.out.new_block(), self.out.new_block()];
        self.out.part = Part::Tail;
        let saved = self.mask_op(s_and_saveexec_b64, &[real]);
        for (from, to) in [(head, inside), (inside, bypass), (bypass, end)] {
            self.out.edge(Graph::Wave, from, to);
        }
        for (from, to) in [(head, inside), (head, bypass), (inside, end), (bypass, end)] {
            self.out.edge(Graph::Lane, from, to);
        }
        self.start_block(inside);
        self.push(opcode, mods, result.as_slice(), sources);
        for (block, opcode, sources) in [(bypass, s_andn2_b64, &[saved, self.exec()][..]), (end, s_mov_b64, &[saved])] {
            self.start_block(block);
            self.out.part = Part::Head;
            self.set_exec(opcode, sources);
        }
        self.out.part = Part::Body;
        plain.map(|result| self.out.phi(vgprs(result.size()), &[result, Operand::undef(result.size())]).0.into())
    }
}
