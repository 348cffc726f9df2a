//! Which scalar registers are live, after allocation.

use super::{Block, Exit, Program};
use crate::isa::{Cost, Format, Inst, Opcode, Operand, Reg, Traits, WaveSize};

/// A set of scalar registers, one bit each. scc has the bit of `null`.
pub(super) type Scalars = u128;

pub(super) const SCC: Scalars = 1 << Reg::NULL.0;

#[inline]
pub(super) fn scalars(operand: Operand) -> Scalars {
    match operand {
        Operand::Reg(Reg::NULL, _) => 0,
        Operand::Reg(Reg(first @ ..128), size) => ((1 << size) - 1) << first,
        Operand::Reg(Reg::SCC, _) => SCC,
        Operand::Reg(Reg::VCCZ, _) => scalars(WaveSize::Wave64.vcc()),
        Operand::Reg(Reg::EXECZ, _) => scalars(WaveSize::Wave64.exec()),
        _ => 0,
    }
}

/// What an instruction does to the scalar registers.
#[derive(Clone, Copy)]
pub(super) struct Effect {
    pub reads: Scalars,
    pub writes: Scalars,
    /// Whether it does nothing else.
    pub is_all: bool,
}

impl Effect {
    pub fn of(inst: &Inst, wave: WaveSize) -> Effect {
        let (opcode, format, exec) = (inst.opcode, inst.format(), scalars(wave.exec()));
        let only_if = |holds: bool, set: Scalars| if holds { set } else { 0 };
        let reads = inst.srcs().chain(inst.implicit_srcs(wave)).fold(0, |set, src| set | scalars(src));
        let writes = inst.defs().fold(0, |set, def| set | scalars(def))
            | only_if(opcode.has(Traits::WRITES_SCC), SCC)
            | only_if(opcode.has(Traits::WRITES_EXEC), exec);
        let is_all = writes != 0 && (opcode.info().cost == Cost::Salu || format == Format::Vopc);
        Effect { reads: reads | only_if(format.is_vector(), exec), writes, is_all }
    }

    /// Whether the instruction can go if only `live` is read after it.
    pub fn is_dead(&self, live: Scalars) -> bool {
        self.is_all && self.writes & live == 0
    }

    /// What is live before the instruction, if `live` is after it. A dead instruction keeps nothing alive.
    pub fn live_before(&self, live: Scalars) -> Scalars {
        if self.is_dead(live) { live } else { live & !self.writes | self.reads }
    }
}

/// The registers that are live at the start of each block.
pub(super) struct Liveness {
    pub at_entry: Vec<Scalars>,
    wave: WaveSize,
}

impl Liveness {
    pub fn new(program: &Program) -> Liveness {
        let (count, wave) = (program.blocks.len(), program.wave);
        let mut liveness = Liveness { at_entry: vec![0; count], wave };
        let mut seen_at_exit = vec![None; count];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            // Nothing leads back to the entry, so nobody asks what is live there.
            for (index, block) in program.blocks.iter().enumerate().skip(1).rev() {
                let live = liveness.before_exit(block);
                if seen_at_exit[index].replace(live) != Some(live) {
                    let effects = block.insts.iter().rev().map(|inst| Effect::of(inst, wave));
                    liveness.at_entry[index] = effects.fold(live, |live, effect| effect.live_before(live));
                    changed = true;
                }
            }
        }
        liveness
    }

    /// What is live after a block's last instruction.
    pub fn before_exit(&self, block: &Block) -> Scalars {
        let condition = match block.exit {
            Exit::Branch { opcode, .. } => condition(opcode, self.wave),
            _ => 0,
        };
        block.exit.successors().fold(condition, |live, next| live | self.at_entry[next])
    }
}

/// The registers that a conditional branch tests.
pub(super) fn condition(branch: Opcode, wave: WaveSize) -> Scalars {
    Effect::of(&Inst::with_imm(branch, 0), wave).reads
}
