//! Switches all lanes on round each run of instructions that are marked [`Flags::WHOLE_WAVE`].
//!
//! ```text
//! v_mov_b32 v9, 0 (whole wave)        s_or_saveexec_b64 s[104:105], -1
//! v_mov_b32 v9, v0               =>   v_mov_b32 v9, 0
//!                                     s_mov_b64 exec, s[104:105]
//!                                     v_mov_b32 v9, v0
//! ```
//!
//! It comes after allocation so that no copy can land where the wrong lanes are on.

use super::{Exit, Program, TEMPORARY, splice};
use crate::isa::{Flags, Inst, Opcode, Operand, Traits, WaveSize};

pub(super) fn wrap(program: &mut Program) {
    let (exec, saved) = (program.wave.exec(), Operand::Reg(TEMPORARY, program.wave.mask_size()));
    let [mov, or_saveexec] = [Opcode::s_mov_b64, Opcode::s_or_saveexec_b64].map(|wide| program.wave.mask_opcode(wide));
    let (all, restore) = (Operand::b32(u32::MAX), Inst::new(mov, &[exec], &[saved]));
    for block in &mut program.blocks {
        let mut additions = Vec::new();
        let mut open = false;
        for (index, inst) in block.insts.iter().enumerate() {
            let whole = inst.mods.has(Flags::WHOLE_WAVE);
            if whole && !open {
                if scc_is_live(&block.insts[index..], block.exit) {
                    additions.push((index, Inst::new(mov, &[saved], &[exec])));
                    additions.push((index, Inst::new(mov, &[exec], &[all])));
                } else {
                    additions.push((index, Inst::new(or_saveexec, &[saved], &[all])));
                }
                open = true;
            } else if open && !whole && needs_own_lanes(inst) {
                additions.push((index, restore));
                open = false;
            }
        }
        if open {
            additions.push((block.insts.len(), restore));
        }
        block.insts.iter_mut().for_each(|inst| inst.mods.flags.remove(Flags::WHOLE_WAVE));
        splice(&mut block.insts, &additions);
    }
}

/// Whether exec must be back, and its copy is no longer safe, when `inst` runs.
fn needs_own_lanes(inst: &Inst) -> bool {
    let follows_exec =
        inst.format().is_vector() && !matches!(inst.opcode, Opcode::v_readlane_b32 | Opcode::v_writelane_b32);
    let touches = |place: Operand| inst.defs().chain(inst.srcs()).any(|operand| operand.overlaps(place));
    follows_exec
        || inst.opcode.has(Traits::READS_EXEC)
        || inst.opcode == Opcode::s_endpgm
        || touches(WaveSize::Wave64.exec())
        || touches(Operand::Reg(TEMPORARY, 2))
}

/// Whether the rest of a block reads scc before writing it.
fn scc_is_live(rest: &[Inst], exit: Exit) -> bool {
    match rest.iter().find(|inst| inst.reads_scc() || inst.opcode.has(Traits::WRITES_SCC)) {
        Some(inst) => inst.reads_scc(),
        None => matches!(exit, Exit::Branch { opcode, .. } if opcode.has(Traits::READS_SCC)),
    }
}
