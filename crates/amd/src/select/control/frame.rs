//! The places that lanes jump to, and what must be remembered of the lanes on their way there.

use prismc_ir::{RegionId, Type, Value};
use prismc_machine::{BlockId, Graph, Operand, Part};
use smallvec::SmallVec;

use super::saved::Saved;
use crate::backend::{SGPR, VGPR, sgprs};
use crate::isa::Opcode::{self, *};
use crate::isa::{Flags, Modifiers};
use crate::select::Selector;
use crate::select::values::{class, in_vgpr};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    Exit(RegionId),
    Continue(RegionId),
}

/// How a frame knows which lanes to go on with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Masking {
    /// They all come at once.
    None,
    /// All that entered come: this mask.
    Restore(Saved),
    /// Some leave for elsewhere, so each jump adds its lanes to the frame's first variable.
    Collect,
}

/// A lane mask that changes along the wave's path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct MaskVariable {
    pub mask: Operand,
    /// It is known to be zero. It is in a register even so, since a constant would need code on the edges that skip.
    is_empty: bool,
}

impl MaskVariable {
    pub(super) fn new(mask: Operand) -> Self {
        MaskVariable { mask, is_empty: false }
    }
}

/// A block that is jumped to before it is placed.
pub(super) struct Join {
    block: BlockId,
    /// The mask variables on each wave edge so far.
    variables: Vec<Vec<MaskVariable>>,
}

impl Join {
    pub(super) fn new(block: BlockId) -> Self {
        Join { block, variables: Vec::new() }
    }
}

pub(super) struct Frame {
    label: Label,
    masking: Masking,
    end: Join,
    /// While the first arm of a divergent `if` is open: where the second gets its turn.
    pub between_arms: Option<Join>,
    /// Its own mask variables are these: the lanes that have come if it collects them, then one for each `bool` result.
    variables: std::ops::Range<usize>,
    /// The operands of the jump on each lane edge so far.
    arguments: Vec<SmallVec<[Operand; 4]>>,
}

impl Selector<'_> {
    pub(super) fn top_frame(&mut self) -> &mut Frame {
        self.control.frames.last_mut().expect("a frame is open")
    }

    pub(super) fn open_frame(&mut self, label: Label, masking: Masking, results: &[Value]) {
        let first = self.control.variables.len();
        if masking != Masking::None {
            let bools = results.iter().filter(|&&result| self.func.ty(result) == Type::BOOL).count();
            for _ in 0..bools + usize::from(masking == Masking::Collect) {
                let mask = self.out.copy(sgprs(self.wave.mask_size()), self.mask_constant(false)).into();
                self.control.variables.push(MaskVariable { mask, is_empty: true });
            }
        }
        let (end, variables) = (Join::new(self.out.new_block()), first..self.control.variables.len());
        self.control.frames.push(Frame { label, masking, end, between_arms: None, variables, arguments: Vec::new() });
    }

    /// Places the end of the innermost frame, and gives the values that come there, unless no lane can.
    pub(super) fn close_frame(&mut self, results: &[Value]) -> Option<Vec<Operand>> {
        let frame = self.control.frames.pop().expect("a frame is open");
        if frame.end.variables.is_empty() {
            return None;
        }
        self.start_join(&frame.end);
        let mut own = self.control.variables.split_off(frame.variables.start).into_iter().map(|variable| variable.mask);
        if frame.arguments.is_empty() {
            self.resume_waiting_lanes();
            return None;
        }
        let is_masked = frame.masking != Masking::None;
        if is_masked {
            self.out.part = Part::Head;
            let lanes =
                if let Masking::Restore(saved) = frame.masking { Some(self.saved_mask(saved)) } else { own.next() };
            self.set_exec(s_mov_b64, &[lanes.expect("a collecting frame has a variable")]);
            self.out.part = Part::Body;
        } else if frame.arguments.len() > 1 {
            self.control.epoch += 1;
        }
        let merge = |(index, &result): (usize, &Value)| {
            if is_masked && self.func.ty(result) == Type::BOOL {
                return own.next().expect("a masked frame has a variable for each bool");
            }
            let incoming: SmallVec<[Operand; 4]> = frame.arguments.iter().map(|jump| jump[index]).collect();
            // An SGPR holds what the wave computed last, not what a lane saw when it jumped.
            let per_lane = is_masked || incoming.iter().any(|&operand| in_vgpr(operand));
            match incoming[..] {
                [only] if only.is_undef() => Operand::constant(0, only.size().min(2)),
                [only] if !per_lane || in_vgpr(only) || only.as_const().is_some() => only,
                _ => self.out.phi(class(if per_lane { VGPR } else { SGPR }, incoming[0].size()), &incoming).0.into(),
            }
        };
        let operands = results.iter().enumerate().map(merge).collect();
        if frame.masking == Masking::Collect {
            self.skip_if_no_lanes();
        }
        Some(operands)
    }

    /// Places a join, with phis for the mask variables that differ between its edges.
    pub(super) fn start_join(&mut self, join: &Join) {
        self.start_block(join.block);
        self.control.variables.clone_from(&join.variables[0]);
        for index in 0..self.control.variables.len() {
            if join.variables.iter().any(|edge| edge[index] != self.control.variables[index]) {
                let masks: SmallVec<[Operand; 4]> = join.variables.iter().map(|edge| edge[index].mask).collect();
                let phi = self.out.phi(sgprs(self.wave.mask_size()), &masks).0;
                self.control.variables[index] = MaskVariable::new(phi.into());
            }
        }
    }

    /// Ends the block with an exit or a continue.
    pub(super) fn jump(&mut self, label: Label, terminator: Value) {
        let depth = self.control.frames.iter().rposition(|frame| frame.label == label).expect("jumps go outwards");
        let (masking, mut own) = (self.control.frames[depth].masking, self.control.frames[depth].variables.clone());
        if masking == Masking::Collect {
            self.add_lanes(own.next().expect("a collecting frame has a variable"), None);
        }
        let mut arguments = SmallVec::new();
        for &arg in self.func.args(terminator) {
            if self.func.ty(arg) == Type::BOOL
                && let Some(variable) = own.next()
            {
                self.add_lanes(variable, Some(arg));
            }
            arguments.push(self.operand_or_undef(arg));
        }
        self.control.frames[depth].arguments.push(arguments);
        self.out.edge(Graph::Lane, self.out.block, self.control.frames[depth].end.block);
        if self.divergence.is_divergent(terminator) { self.resume_waiting_lanes() } else { self.go_to_frame(depth) }
    }

    /// Adds the active lanes to a mask variable: those where `condition` holds, if there is one.
    fn add_lanes(&mut self, index: usize, condition: Option<Value>) {
        let lanes = match condition.map(|condition| (condition, self.func[condition].op)) {
            None | Some((_, prismc_ir::Op::Const(1))) => self.exec(),
            Some((_, op)) if op.is_global() => return,
            Some((condition, _)) => self.active_lanes_where(condition),
        };
        let variable = self.control.variables[index];
        self.control.variables[index] = MaskVariable::new(match variable.is_empty {
            false => self.mask_op(s_or_b64, &[variable.mask, lanes]),
            true if lanes.as_temp().is_some() => lanes,
            true => self.mask_op(s_mov_b64, &[lanes]),
        });
    }

    /// Ends the block with the wave going to a frame: to its second arm if that has yet to run, or else to its end.
    fn go_to_frame(&mut self, depth: usize) {
        let frame = &mut self.control.frames[depth];
        let join = frame.between_arms.as_mut().unwrap_or(&mut frame.end);
        join.variables.push(self.control.variables[..frame.variables.end].to_vec());
        self.out.edge(Graph::Wave, self.out.block, join.block);
    }

    /// Ends the block with the wave going to the nearest place where lanes may be waiting.
    pub(super) fn resume_waiting_lanes(&mut self) {
        match self.control.frames.iter().rposition(|frame| frame.masking != Masking::None) {
            Some(depth) => self.go_to_frame(depth),
            None => self.go_to_early_end(),
        }
    }

    pub(super) fn go_to_early_end(&mut self) {
        let end = *self.control.early_end.get_or_insert_with(|| self.out.new_block());
        self.out.edge(Graph::Wave, self.out.block, end);
    }

    /// Ends the block with a conditional branch, and starts the block that it is taken to.
    pub(in crate::select) fn branch(&mut self, opcode: Opcode, flags: Flags) {
        let taken = self.out.new_block();
        self.out.part = Part::Branch;
        self.push(opcode, Modifiers::default().with(flags), &[], &[Operand::block(taken)]);
        self.out.edge(Graph::Wave, self.out.block, taken);
        self.start_block(taken);
    }

    /// Ends the block with a branch to the waiting lanes. The caller adds the edges of the other way.
    pub(super) fn branch_if_no_lanes(&mut self) {
        self.branch(s_cbranch_execz, Flags::REMOVABLE);
        self.resume_waiting_lanes();
    }

    /// Goes on in a new block, unless exec is empty.
    pub(in crate::select) fn skip_if_no_lanes(&mut self) {
        let from = self.out.block;
        self.branch_if_no_lanes();
        self.fall_through(from);
    }

    /// Starts the block where `from` goes on when its branch is not taken.
    pub(super) fn fall_through(&mut self, from: BlockId) {
        let next = self.out.new_block();
        self.out.uniform_edge(from, next);
        self.start_block(next);
    }
}
