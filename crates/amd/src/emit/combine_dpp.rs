//! The second round of `combine-dpp`, for the users that have a DPP form only now that registers are known: a
//! multiply-add that turned out to accumulate, and a selection or carry whose mask landed in vcc.
//!
//! ```text
//! v_mov_b32_dpp v2, v0 row_mirror    =>   v_fmac_f32_dpp v3, v0, v1 row_mirror
//! v_fmac_f32 v3, v1, v2
//! ```

use super::Program;
use crate::isa::{Extension, Flags, Inst, Omod, Opcode, Operand};

/// How far after the move its user and the end of its result's life may lie.
const REACH: usize = 64;

pub(super) fn combine(program: &mut Program) {
    for block in &mut program.blocks {
        let mut index = 0;
        while index < block.insts.len() {
            match fold(&block.insts[index..]) {
                Some((distance, folded)) => {
                    block.insts[index + distance] = folded;
                    block.insts.remove(index);
                }
                None => index += 1,
            }
        }
    }
}

/// If `insts` starts with a DPP move that has one user, that user's index and its form with the pattern.
fn fold(insts: &[Inst]) -> Option<(usize, Inst)> {
    let (mov, rest) = insts.split_first().filter(|(first, _)| first.opcode == Opcode::v_mov_b32)?;
    if !mov.mods.extension.shuffles_every_lane() {
        return None;
    }
    let (moved, source) = (mov.def(0), mov.src(0));
    let rest = &rest[..rest.len().min(REACH)];
    let at = rest
        .iter()
        .position(|inst| reads(inst, moved) || writes(inst, moved) || writes(inst, source) || inst.writes_exec())?;
    let user = if rest[at].src(0) == moved { rest[at] } else { rest[at].swapped()? };
    let mods = &user.mods;
    let plain = mods.extension == Extension::None && mods.omod == Omod::None && !mods.has(Flags::CLAMP);
    let others_fit = user.srcs().take(2).all(Operand::is_vgpr) && user.srcs().skip(1).all(|src| src != moved);
    if user.src(0) != moved || !user.opcode.takes_dpp() || !plain || !others_fit || !user.masks_are_vcc() {
        return None;
    }
    if !replaces(&user, moved) && !is_dead(&rest[at + 1..], moved) {
        return None;
    }
    let mut folded = user.rebuilt(user.opcode, &[], &[source]);
    user.defs().for_each(|def| folded.push_def(def));
    user.srcs().skip(1).for_each(|src| folded.push_src(src));
    folded.mods.extension = mov.mods.extension;
    Some((1 + at, folded))
}

fn reads(inst: &Inst, register: Operand) -> bool {
    inst.srcs().any(|src| src.overlaps(register))
}

fn writes(inst: &Inst, register: Operand) -> bool {
    inst.defs().any(|def| def.overlaps(register))
}

/// Whether nothing of the register's old value is left in the active lanes.
fn replaces(inst: &Inst, register: Operand) -> bool {
    writes(inst, register) && !inst.merges_result() && inst.opcode != Opcode::v_writelane_b32
}

/// Whether the same lanes overwrite `register`, or the wave ends, before anything reads it.
fn is_dead(rest: &[Inst], register: Operand) -> bool {
    let mut same_lanes = true;
    for inst in rest.iter().take_while(|inst| !reads(inst, register)) {
        if inst.opcode == Opcode::s_endpgm || (same_lanes && replaces(inst, register)) {
            return true;
        }
        same_lanes &= !inst.writes_exec();
    }
    false
}
