//! Turns regions into structured control flow.
//!
//! Each open construct is a [`Frame`] that collects the edges to its end, which then become phis. A jump that SPIR-V
//! cannot make at once breaks out of the construct in its way, and is tried again from there:
//!
//! ```text
//! loop ^a { loop ^b { if c { exit ^a } ... } X }      loop { loop { if c break; ... }  if (phi(came from c)) break;  X }
//! ```

use prismc_ir::{Alu, Block, Flags, Op as Ir, Pos, RegionId, RegionKind, Scalar, Type, Value};
use smallvec::SmallVec;
use spirv::{LoopControl, Op, SelectionControl};

use super::Writer;
use super::code::Position;
use super::declarations::Words;
use super::types::literal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Target {
    Exit(RegionId),
    Continue(RegionId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// An arm that needs no construct: its own exit simply goes on.
    Inline,
    Selection,
    Switch,
    /// It ends at the loop's merge block.
    Loop,
    /// It ends at the loop's continue target.
    Body,
}

#[derive(Debug)]
struct Edge {
    from: u32,
    /// Where the lanes want to go in the end.
    target: Target,
    values: Words,
}

#[derive(Debug)]
pub(super) struct Frame {
    kind: Kind,
    target: Target,
    /// The block that ends it.
    label: u32,
    edges: Vec<Edge>,
    /// Where a loop's merge instruction is, once its header has ended.
    merge_instruction: Position,
}

impl<'w> Writer<'w, '_> {
    pub(super) fn begin_block(&mut self, label: u32) {
        self.effect(Op::Label, &[label]);
        (self.label, self.line) = (Some(label), Pos::default());
    }

    fn begin_plain_block(&mut self, label: u32) {
        self.begin_block(label);
        self.plain_label = label;
    }

    /// Writes a terminator, and returns the label of the block that it ends.
    pub(super) fn end_block(&mut self, op: Op, operands: &[u32]) -> u32 {
        if !matches!(op, Op::Branch | Op::BranchConditional) {
            self.leave_header();
        }
        if let Some(index) = self.header.take() {
            self.frames[index].merge_instruction = self.code.position();
            let (merge, latch) = (self.frames[index].label, self.frames[index + 1].label);
            self.effect(Op::LoopMerge, &[merge, latch, LoopControl::NONE.bits()]);
        }
        self.effect(op, operands);
        self.label.take().expect("a block is open")
    }

    /// A loop's header can hold code, but can end only with a branch that needs no merge block of its own.
    fn leave_header(&mut self) {
        if self.header.is_some() {
            let next = self.out.fresh();
            self.end_block(Op::Branch, &[next]);
            self.begin_plain_block(next);
        }
    }

    /// Opens a construct, and returns the label of its end.
    fn open(&mut self, kind: Kind, target: Target) -> u32 {
        let label = if kind == Kind::Inline { 0 } else { self.out.fresh() };
        self.frames.push(Frame { kind, target, label, edges: Vec::new(), merge_instruction: 0 });
        label
    }

    /// Ends the block with a selection, and returns the block's label.
    fn select(&mut self, merge: u32, op: Op, operands: &[u32]) -> u32 {
        self.leave_header();
        self.effect(Op::SelectionMerge, &[merge, SelectionControl::NONE.bits()]);
        self.end_block(op, operands)
    }

    pub(super) fn block(&mut self, block: Block) {
        self.instructions(&self.func.blocks[block]);
    }

    fn instructions(&mut self, values: &[Value]) {
        let scope = self.code.begin_scope();
        for &value in values {
            match self.func[value].op {
                _ if self.label.is_none() => break,
                Ir::Region(region) => self.region(value, region),
                Ir::Exit(_) | Ir::Continue(_) => {
                    let (target, values) = self.departure(value);
                    let is_direct = self.frames.last().is_some_and(|frame| frame.target == target);
                    self.jump(if is_direct { Some(self.frames.len() - 1) } else { self.route(target) }, target, values);
                }
                Ir::Return => _ = self.end_block(Op::Return, &[]),
                Ir::Unreachable => _ = self.end_block(Op::Unreachable, &[]),
                _ => self.visit(value),
            }
        }
        self.code.end_scope(scope);
    }

    /// The parameters or results that a jump gives values to.
    fn receivers(&self, target: Target) -> &'w [Value] {
        match target {
            Target::Exit(region) => &self.func.regions[region].results,
            Target::Continue(region) => &self.func.regions[region].params,
        }
    }

    fn passed(&mut self, target: Target, args: &[Value]) -> Words {
        let pairs = self.receivers(target).iter().zip(args);
        let id = |(&to, &arg): (&Value, &Value)| match self.func.ty(to) {
            Type::OPAQUE => {
                let ty = self.opaque_type(to);
                self.opaque_id(arg, ty)
            }
            _ => self.id_as(arg, self.signs[to]),
        };
        pairs.map(id).collect()
    }

    fn target_of(&self, terminator: Value) -> Option<Target> {
        match self.func[terminator].op {
            Ir::Exit(region) => Some(Target::Exit(region)),
            Ir::Continue(region) => Some(Target::Continue(region)),
            _ => None,
        }
    }

    fn departure(&mut self, jump: Value) -> (Target, Words) {
        let target = self.target_of(jump).expect("it is an exit or a continue");
        (target, self.passed(target, self.func.args(jump)))
    }

    /// The frame to whose end a jump from a nested block goes first; `None` if it can return instead.
    fn route(&self, target: Target) -> Option<usize> {
        let can_be_left =
            |frame: &Frame| frame.target == target && !matches!(frame.kind, Kind::Inline | Kind::Selection);
        let index = self.frames.iter().rposition(can_be_left)?;
        let innermost = |kind| self.frames[index..].iter().rposition(|frame| frame.kind == kind).map(|at| index + at);
        let first = match innermost(Kind::Loop) {
            None if self.frames[index].kind == Kind::Switch => innermost(Kind::Switch)?,
            found => found.unwrap_or(index),
        };
        let returns = matches!(target, Target::Exit(region) if self.plans[region].returns);
        (first == index || !returns).then_some(first)
    }

    fn jump(&mut self, frame: Option<usize>, target: Target, values: Words) {
        let Some(index) = frame else {
            self.end_block(Op::Return, &[]);
            return;
        };
        let Frame { kind, label, .. } = self.frames[index];
        let from = if kind == Kind::Inline { 0 } else { self.end_block(Op::Branch, &[label]) };
        self.frames[index].edges.push(Edge { from, target, values });
    }

    /// Breaks or continues where the condition is `when`, and goes on in a new block elsewhere.
    fn jump_if(&mut self, condition: u32, when: bool, frame: usize, target: Target, values: Words) {
        let (taken, next) = (self.frames[frame].label, self.out.fresh());
        let operands = if when { [condition, taken, next] } else { [condition, next, taken] };
        let from = self.end_block(Op::BranchConditional, &operands);
        self.frames[frame].edges.push(Edge { from, target, values });
        self.begin_plain_block(next);
    }

    /// Closes the innermost construct and starts the block after it. Returns the values that arrive there, if any do.
    fn arrive(&mut self) -> Option<Words> {
        let mut frame = self.frames.pop().expect("a construct is open");
        if frame.kind == Kind::Inline {
            return frame.edges.pop().map(|edge| edge.values);
        }
        self.begin_block(frame.label);
        let mut targets = SmallVec::<[Target; 2]>::new();
        for edge in &frame.edges {
            if !targets.contains(&edge.target) {
                targets.push(edge.target);
            }
        }
        targets.sort_by_key(|&target| target == frame.target);
        let last = targets.pop()?;
        let values = self.phis(&frame.edges, last);
        let passing: Vec<_> = targets
            .iter()
            .map(|&target| (target, self.flag(&frame.edges, target), self.phis(&frame.edges, target)))
            .collect();
        for (target, flag, values) in passing {
            let frame = self.route(target).expect("a jump that can return has done so");
            self.jump_if(flag, true, frame, target, values);
        }
        if last == frame.target {
            return Some(values);
        }
        self.jump(self.route(last), last, values);
        None
    }

    /// The same, and ends the block if nothing arrives.
    fn close(&mut self) -> Option<Words> {
        let values = self.arrive();
        if values.is_none() && self.label.is_some() {
            self.end_block(Op::Unreachable, &[]);
        }
        values
    }

    fn undefined(&mut self, like: Value) -> u32 {
        let ty = self.value_type(like, self.signs[like]);
        self.out.intern(Op::Undef, &[ty])
    }

    /// The values for `target` that the edges bring.
    fn phis(&mut self, edges: &[Edge], target: Target) -> Words {
        let receivers = self.receivers(target);
        let phi = |(index, &receiver): (usize, &Value)| {
            let mut operands = Words::new();
            for edge in edges {
                operands.push(if edge.target == target { edge.values[index] } else { self.undefined(receiver) });
                operands.push(edge.from);
            }
            if operands.iter().step_by(2).all(|&id| id == operands[0]) {
                return operands[0];
            }
            let ty = self.value_type(receiver, self.signs[receiver]);
            self.emit(Op::Phi, ty, &operands)
        };
        receivers.iter().enumerate().map(phi).collect()
    }

    /// Whether the edge that was taken is on its way to `target`.
    fn flag(&mut self, edges: &[Edge], target: Target) -> u32 {
        let pair = |edge: &Edge| [self.out.constant(Scalar::Bool, false, (edge.target == target).into()), edge.from];
        let operands: Words = edges.iter().flat_map(pair).collect();
        let ty = self.out.ty(Type::BOOL, false);
        self.emit(Op::Phi, ty, &operands)
    }

    fn receive(&mut self, target: Target, ids: &[u32]) {
        for (&receiver, &id) in self.receivers(target).iter().zip(ids) {
            self.signed_type(receiver, self.signs[receiver]);
            self.define(receiver, id);
        }
    }

    fn region(&mut self, value: Value, region: RegionId) {
        let (func, target, plan) = (self.func, Target::Exit(region), self.plans[region]);
        let (args, kind) = (func.args(value), &func.regions[region].kind);
        let needs_exit = plan.needs_exit() && matches!(kind, RegionKind::If | RegionKind::Scope);
        if needs_exit && !plan.is_latch {
            let (merge, body) = (self.open(Kind::Switch, target), self.out.fresh());
            let selector = self.out.any_integer(Scalar::I32, 0);
            self.select(merge, Op::Switch, &[selector, body]);
            self.begin_block(body);
        }
        let mut results = match kind {
            RegionKind::If => self.conditional(region, args[0]),
            RegionKind::Switch(cases) => self.switch(region, args[0], cases),
            RegionKind::Loop => self.repeat(region, args, func[value].flags),
            RegionKind::Scope => self.inline(region, func.regions[region].arms[0]),
        };
        if needs_exit {
            if let Some(values) = results {
                self.jump(self.route(target), target, values);
            }
            results = if plan.is_latch { None } else { self.close() };
        }
        self.receive(target, &results.unwrap_or_default());
    }

    fn inline(&mut self, region: RegionId, arm: Block) -> Option<Words> {
        self.open(Kind::Inline, Target::Exit(region));
        self.block(arm);
        self.close()
    }

    /// The jump that is all there is to write in an arm.
    fn bare_jump(&self, arm: Block) -> Option<(Target, Value)> {
        let (&last, rest) = self.func.blocks[arm].split_last()?;
        Some((self.target_of(last)?, last)).filter(|_| rest.iter().all(|&value| self.is_constant(value)))
    }

    /// The id of a condition without its negations, and whether the condition holds where that is true.
    fn condition(&mut self, mut condition: Value) -> (u32, bool) {
        let mut sense = true;
        while let Some(&[inner]) = self.func.alu_args(condition, Alu::Not) {
            (condition, sense) = (inner, !sense);
        }
        (self.id(condition), sense)
    }

    fn conditional(&mut self, region: RegionId, condition: Value) -> Option<Words> {
        let (condition, sense) = self.condition(condition);
        let arms = &self.func.regions[region].arms;
        let arms = if sense { [arms[0], arms[1]] } else { [arms[1], arms[0]] };
        for side in 0..2 {
            if let Some((target, jump)) = self.bare_jump(arms[side]).filter(|&(to, _)| to != Target::Exit(region))
                && let Some(frame) = self.route(target)
            {
                let values = self.departure(jump).1;
                self.jump_if(condition, side == 0, frame, target, values);
                return self.inline(region, arms[1 - side]);
            }
        }
        let merge = self.open(Kind::Selection, Target::Exit(region));
        let labels = self.arm_labels(region, &arms, merge, false);
        let header = self.select(merge, Op::BranchConditional, &[condition, labels[0], labels[1]]);
        self.arms(header, &arms, &labels)
    }

    /// An arm that only leaves its region needs no block, but a phi can tell only one such edge from the header.
    fn arm_labels(&mut self, region: RegionId, arms: &[Block], merge: u32, can_share: bool) -> Words {
        let mut is_free = true;
        let label = |&arm: &Block| {
            if is_free && self.bare_jump(arm).is_some_and(|(target, _)| target == Target::Exit(region)) {
                is_free = can_share;
                return merge;
            }
            self.out.fresh()
        };
        arms.iter().map(label).collect()
    }

    fn arms(&mut self, header: u32, arms: &[Block], labels: &[u32]) -> Option<Words> {
        let frame = self.frames.len() - 1;
        let mut is_joined = false;
        for (&arm, &label) in arms.iter().zip(labels) {
            if label != self.frames[frame].label {
                self.begin_block(label);
                self.block(arm);
            } else if !std::mem::replace(&mut is_joined, true) {
                let (target, values) = self.departure(self.func.terminator(arm));
                self.frames[frame].edges.push(Edge { from: header, target, values });
            }
        }
        self.close()
    }

    fn switch(&mut self, region: RegionId, selector: Value, cases: &[(u64, u32)]) -> Option<Words> {
        let (all, scalar) = (&self.func.regions[region].arms, self.func.ty(selector).scalar);
        let mut is_used = vec![false; all.len()];
        cases.iter().for_each(|&(_, arm)| is_used[arm as usize] = true);
        is_used[all.len() - 1] = true;
        let used: Vec<usize> = (0..all.len()).filter(|&arm| is_used[arm]).collect();
        let arms: Vec<Block> = used.iter().map(|&arm| all[arm]).collect();

        let merge = self.open(Kind::Switch, Target::Exit(region));
        let labels = self.arm_labels(region, &arms, merge, self.func.regions[region].results.is_empty());
        // Only the literals of a narrow selector depend on its signedness.
        let selector = if scalar.bits() < 32 { self.id_as(selector, false) } else { self.id(selector) };
        let mut operands = vec![selector, labels[labels.len() - 1]];
        for &(bits, arm) in cases {
            operands.extend(literal(scalar, false, bits));
            operands.push(labels[used.partition_point(|&earlier| earlier < arm as usize)]);
        }
        let header = self.select(merge, Op::Switch, &operands);
        self.arms(header, &arms, &labels)
    }

    fn repeat(&mut self, region: RegionId, args: &[Value], hints: Flags) -> Option<Words> {
        let (func, again) = (self.func, Target::Continue(region));
        let (first, header) = (self.passed(again, args), self.out.fresh());
        let before = self.end_block(Op::Branch, &[header]);
        self.begin_block(header);
        let (top, params) = (self.code.position(), first.iter().map(|_| self.out.fresh()).collect::<Words>());
        self.receive(again, &params);

        let body = &func.blocks[func.regions[region].arms[0]];
        let latch = self.plans[region].latch.map(|index| (index, func[body[index]].op));
        let (end, split) = match latch {
            Some((index, Ir::Region(last))) => (Target::Exit(last), index + 1),
            _ => (again, body.len()),
        };
        self.header = Some(self.frames.len());
        self.open(Kind::Loop, Target::Exit(region));
        self.open(Kind::Body, end);
        self.instructions(&body[..split]);
        let mut next = if end == again { self.continue_in_place().or_else(|| self.arrive()) } else { self.arrive() };
        if let (Some(results), Some((&last, rest))) = (&next, body[split..].split_last()) {
            self.receive(end, results);
            self.instructions(rest);
            next = Some(self.departure(last).1);
        }
        let latch = self.end_block(Op::Branch, &[header]);
        let mut control = LoopControl::NONE;
        control.set(LoopControl::UNROLL, hints.contains(Flags::UNROLL));
        control.set(LoopControl::DONT_UNROLL, hints.contains(Flags::DONT_UNROLL) && control.is_empty());
        self.code.set_operand(self.frames[self.frames.len() - 1].merge_instruction, 2, control.bits());
        for (index, &param) in func.regions[region].params.iter().enumerate() {
            let next = next.as_ref().map_or(params[index], |next| next[index]);
            let result = [self.result_type(param), params[index]];
            let operands = [first[index], before, next, latch];
            self.code.insert(top, Op::Phi, &result, &operands);
            self.out.inherit_precision(Op::Phi, params[index], &operands);
        }
        self.close()
    }

    /// Makes the last block of a loop's body the continue target, if it is a plain one and the only way there.
    fn continue_in_place(&mut self) -> Option<Words> {
        let [.., outer, body] = &self.frames[..] else { return None };
        let [Edge { from, .. }] = body.edges[..] else { return None };
        if from != self.plain_label || !self.code.undo_branch(body.label) {
            return None;
        }
        self.code.set_operand(outer.merge_instruction, 1, from);
        self.label = Some(from);
        self.frames.pop()?.edges.pop().map(|edge| edge.values)
    }

    /// Discards or demotes where the condition holds.
    pub(super) fn effect_if(&mut self, condition: Value, op: Op) -> u32 {
        let merge = (self.func.constant(condition) != Some(1)).then(|| {
            let ((condition, sense), taken, merge) = (self.condition(condition), self.out.fresh(), self.out.fresh());
            let operands = if sense { [condition, taken, merge] } else { [condition, merge, taken] };
            self.select(merge, Op::BranchConditional, &operands);
            self.begin_block(taken);
            merge
        });
        if op == Op::DemoteToHelperInvocation {
            self.effect(op, &[]);
        } else {
            self.end_block(op, &[]);
        }
        if let Some(merge) = merge {
            if self.label.is_some() {
                self.end_block(Op::Branch, &[merge]);
            }
            self.begin_block(merge);
        }
        0
    }
}
