//! Tidies scalar code and exec masks, where that depends on which registers allocation chose.
//!
//! ```text
//! v_cmp_lt_f32 vcc, v0, v1                 v_cmpx_lt_f32 v0, v1
//! s_and_saveexec_b64 s[0:1], vcc           ...
//! ...                                 =>   s_endpgm
//! s_mov_b64 exec, s[0:1]
//! s_endpgm
//! ```

use super::liveness::{Effect, Liveness, SCC, Scalars, condition, scalars};
use super::{Exit, Program};
use crate::isa::Opcode::*;
use crate::isa::{Extension, Format, Inst, Operand, Traits, Type, WaveSize};

/// How many instructions back a rule looks for the one that made its input.
const REACH: usize = 16;

pub(super) fn optimize(program: &mut Program) {
    let mut liveness = Liveness::new(program);
    hoist_edge_copies(program, &mut liveness);
    for block in &mut program.blocks {
        let live = liveness.before_exit(block);
        Walk { end: block.insts.len(), insts: &mut block.insts, live, wave: program.wave }.run();
    }
}

/// Moves the scalar copies of a branch's edge above the branch if the other edge does not mind, so that the edge needs
/// no block and the other side no jump over it.
fn hoist_edge_copies(program: &mut Program, liveness: &mut Liveness) {
    let (blocks, wave) = (&mut program.blocks, program.wave);
    let mut ways_in = vec![0u32; blocks.len()];
    blocks.iter().flat_map(|block| block.exit.successors()).for_each(|next| ways_in[next] += 1);
    for index in 0..blocks.len() {
        let Exit::Branch { opcode, taken, otherwise, .. } = blocks[index].exit else { continue };
        for (edge, other) in [(taken, otherwise), (otherwise, taken)] {
            let needed = liveness.at_entry[other] | condition(opcode, wave) | scalars(wave.exec());
            let harmless =
                |inst: &Inst| matches!(inst.opcode, s_mov_b32 | s_mov_b64) && scalars(inst.def(0)) & needed == 0;
            let block = &blocks[edge];
            // An edge out of a loop is taken once, and its copies should run once.
            let as_often = block.loop_depth == blocks[index].loop_depth;
            let few = (1..=3).contains(&block.insts.len()) && matches!(block.exit, Exit::Jump(_));
            if ways_in[edge] == 1 && as_often && few && block.insts.iter().all(harmless) {
                liveness.at_entry[edge] = liveness.before_exit(block);
                let mut copies = std::mem::take(&mut blocks[edge].insts);
                blocks[index].insts.append(&mut copies);
                break;
            }
        }
    }
}

/// Goes backwards through a block. The current instruction is the one before `end`.
struct Walk<'a> {
    insts: &'a mut Vec<Inst>,
    end: usize,
    /// What is live after the current instruction.
    live: Scalars,
    wave: WaveSize,
}

impl Walk<'_> {
    fn run(&mut self) {
        let mut kept = self.insts.len();
        while self.end > 0 {
            let effect = Effect::of(&self.insts[self.end - 1], self.wave);
            if !effect.is_dead(self.live) {
                if self.insts[self.end - 1].format().is_salu() && self.rewrite().is_some() {
                    continue;
                }
                self.live = effect.live_before(self.live);
                kept -= 1;
                if kept >= self.end {
                    self.insts[kept] = self.insts[self.end - 1];
                }
            }
            self.end -= 1;
        }
        self.insts.drain(..kept);
    }

    /// Applies the first rule that fits the current instruction.
    fn rewrite(&mut self) -> Option<()> {
        let inst = self.insts[self.end - 1];
        if inst.writes_exec() {
            (self.unused_save(&inst))
                .or_else(|| self.negated_save(&inst))
                .or_else(|| self.direct_write(&inst))
                .or_else(|| self.compare_into_exec(&inst))
                .or_else(|| self.narrowed_already(&inst))
        } else {
            self.repeated_test(&inst).or_else(|| self.signed_addition(&inst))
        }
    }

    /// Puts `insts` in the place of the current instruction, and takes out the one at `gone`.
    fn replace(&mut self, gone: Option<usize>, insts: &[Inst]) -> Option<()> {
        if let Some(gone) = gone {
            self.insts.copy_within(gone + 1..self.end, gone);
            self.end -= 1;
        }
        self.end -= 1;
        self.insts[self.end..][..insts.len()].copy_from_slice(insts);
        self.end += insts.len();
        Some(())
    }

    fn is_dead(&self, operand: Operand) -> bool {
        scalars(operand) & self.live == 0
    }

    /// The index of the latest instruction before the current one that writes any of `set`.
    fn writer(&self, set: Scalars) -> Option<usize> {
        self.writer_before(self.end - 1, set)
    }

    fn writer_before(&self, index: usize, set: Scalars) -> Option<usize> {
        (0..index).rev().take(REACH).find(|&at| Effect::of(&self.insts[at], self.wave).writes & set != 0)
    }

    /// The instructions after the one at `index` and before the current one.
    fn since(&self, index: usize) -> &[Inst] {
        &self.insts[index + 1..self.end - 1]
    }

    /// Whether the instruction at `index` can do its work in the place of the current one instead, and nothing in
    /// between wants its results.
    fn can_sink(&self, index: usize) -> bool {
        let (inst, effect) = (&self.insts[index], Effect::of(&self.insts[index], self.wave));
        self.since(index).iter().all(|other| {
            let between = Effect::of(other, self.wave);
            between.writes & effect.reads == 0
                && between.reads & effect.writes == 0
                && !inst.srcs().any(|src| other.defs().any(|def| def.overlaps(src)))
        })
    }

    /// A saved exec that nothing reads.
    fn unused_save(&mut self, inst: &Inst) -> Option<()> {
        let opcode = match inst.opcode {
            _ if !self.is_dead(inst.def(0)) => return None,
            s_and_saveexec_b32 => s_and_b32,
            s_and_saveexec_b64 => s_and_b64,
            s_andn1_saveexec_b32 => s_andn2_b32,
            s_andn1_saveexec_b64 => s_andn2_b64,
            _ => return None,
        };
        self.replace(None, &[inst.rebuilt(opcode, &[self.wave.exec()], &[self.wave.exec(), inst.src(0)])])
    }

    /// An `if` with only an `else`: `s_and_saveexec t, c; s_andn2 exec, t, c` is `s_andn1_saveexec t, c`.
    fn negated_save(&mut self, inst: &Inst) -> Option<()> {
        let before = self.end.checked_sub(2)?;
        let save = self.insts[before];
        let (saved, mask) = (save.def(0), save.src(0));
        let inverts = inst.src(1) == self.wave.exec() || (inst.src(1) == mask && !mask.overlaps(saved));
        if save.opcode != self.wave.mask_opcode(s_and_saveexec_b64)
            || inst.opcode != self.wave.mask_opcode(s_andn2_b64)
            || inst.src(0) != saved
            || !inverts
        {
            return None;
        }
        let opcode = self.wave.mask_opcode(s_andn1_saveexec_b64);
        self.replace(Some(before), &[save.rebuilt(opcode, &[saved], &[mask])])
    }

    /// `s_and exec, exec, t` is `s_mov exec, t` if `t` has no other lanes, which lets its maker write exec.
    fn narrowed_already(&mut self, inst: &Inst) -> Option<()> {
        let (exec, mask) = (self.wave.exec(), inst.src(1));
        let narrows = inst.opcode == self.wave.mask_opcode(s_and_b64) && inst.src(0) == exec;
        if !narrows || self.live & SCC != 0 || !self.is_dead(mask) || !self.is_within_exec(mask, self.end - 1, 4) {
            return None;
        }
        self.replace(None, &[inst.rebuilt(self.wave.mask_opcode(s_mov_b64), &[exec], &[mask])])
    }

    /// Whether the instruction at `index` finds no inactive lane in `mask`, judging by `depth` levels of its makers.
    fn is_within_exec(&self, mask: Operand, index: usize, depth: u32) -> bool {
        if mask == self.wave.exec() {
            return true;
        }
        let Some(at) = self.writer_before(index, scalars(mask) | scalars(self.wave.exec())) else { return false };
        let maker = &self.insts[at];
        let source = |index: usize| depth > 0 && self.is_within_exec(maker.src(index), at, depth - 1);
        match maker.opcode {
            _ if maker.writes_exec() || maker.def(0) != mask => false,
            s_and_b32 | s_and_b64 => source(0) || source(1),
            s_or_b32 | s_or_b64 | s_xor_b32 | s_xor_b64 => source(0) && source(1),
            s_andn2_b32 | s_andn2_b64 => source(0),
            _ => maker.format() == Format::Vopc,
        }
    }

    /// `s_op t, ...; s_mov exec, t` is `s_op exec, ...`.
    fn direct_write(&mut self, inst: &Inst) -> Option<()> {
        let mask = inst.src(0);
        if inst.opcode != self.wave.mask_opcode(s_mov_b64) || !self.is_dead(mask) {
            return None;
        }
        let at = self.writer(scalars(mask))?;
        let maker = self.insts[at];
        let plain = matches!(maker.format(), Format::Sop1 | Format::Sop2)
            && !maker.opcode.has(Traits::TIED | Traits::WRITES_EXEC);
        let keeps_scc = self.live & SCC == 0 || !maker.opcode.has(Traits::WRITES_SCC) || self.writer(SCC) == Some(at);
        if !plain || maker.def(0) != mask || !keeps_scc || !self.can_sink(at) {
            return None;
        }
        let mut direct = maker.rebuilt(maker.opcode, &[inst.def(0)], &[]);
        maker.srcs().for_each(|src| direct.push_src(src));
        self.replace(Some(at), &[direct])
    }

    /// A comparison whose only use is to narrow exec becomes `v_cmpx`.
    fn compare_into_exec(&mut self, inst: &Inst) -> Option<()> {
        let exec = self.wave.exec();
        let (mask, negated, saved) = match inst.opcode {
            s_and_saveexec_b32 | s_and_saveexec_b64 => (inst.src(0), false, Some(inst.def(0))),
            s_andn1_saveexec_b32 | s_andn1_saveexec_b64 => (inst.src(0), true, Some(inst.def(0))),
            _ if inst.def(0) != exec => return None,
            // A comparison gives zero for the lanes that are off.
            s_mov_b32 | s_mov_b64 => (inst.src(0), false, None),
            s_and_b32 | s_and_b64 if inst.src(1) == exec => (inst.src(0), false, None),
            s_and_b32 | s_and_b64 if inst.src(0) == exec => (inst.src(1), false, None),
            s_andn2_b32 | s_andn2_b64 if inst.src(0) == exec => (inst.src(1), true, None),
            _ => return None,
        };
        let writes_scc = inst.opcode.has(Traits::WRITES_SCC);
        if (writes_scc && self.live & SCC != 0) || !(self.is_dead(mask) || saved == Some(mask)) {
            return None;
        }
        let at = self.writer(scalars(mask))?;
        let compare = self.insts[at];
        let overwritten = saved.is_some_and(|saved| compare.srcs().any(|src| src.overlaps(saved)));
        let plain =
            compare.format() == Format::Vopc && matches!(compare.mods.extension, Extension::None | Extension::Sdwa(_));
        if !plain || compare.def(0) != mask || overwritten || !self.can_sink(at) {
            return None;
        }
        let opcode = if negated { compare.opcode.negated_comparison()? } else { compare.opcode };
        let narrow = compare.rebuilt(opcode.comparison_into_exec()?, &[], &[compare.src(0), compare.src(1)]);
        match saved {
            Some(saved) => {
                self.replace(Some(at), &[inst.rebuilt(self.wave.mask_opcode(s_mov_b64), &[saved], &[exec]), narrow])
            }
            None => self.replace(Some(at), &[narrow]),
        }
    }

    /// A test for nonzero whose answer is in scc already.
    fn repeated_test(&mut self, inst: &Inst) -> Option<()> {
        let tests = matches!(inst.opcode, s_cmp_lg_i32 | s_cmp_lg_u32 | s_cmp_lg_u64);
        if !tests || inst.src(1) != Operand::ZERO {
            return None;
        }
        let at = self.writer(SCC | scalars(inst.src(0)))?;
        let maker = &self.insts[at];
        let nonzero = |src: Operand| matches!(src, Operand::Inline(inline) if inline.bits(Type::B32) != 0);
        let from_scc = matches!(maker.opcode, s_cselect_b32 | s_cselect_b64)
            && nonzero(maker.src(0))
            && maker.src(1) == Operand::ZERO;
        if maker.def(0) != inst.src(0) || !(from_scc || maker.opcode.has(Traits::SCC_IF_NONZERO)) {
            return None;
        }
        self.replace(None, &[])
    }

    /// Without a reader of the carry, an addition of a constant can be the signed one, which has a short form.
    fn signed_addition(&mut self, inst: &Inst) -> Option<()> {
        if inst.opcode != s_add_u32 || inst.literal().is_none() || self.live & SCC != 0 {
            return None;
        }
        let mut signed = *inst;
        signed.opcode = s_add_i32;
        self.replace(None, &[signed])
    }
}
