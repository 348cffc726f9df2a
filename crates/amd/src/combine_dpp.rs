//! Folds a DPP move into the instructions that read it, before allocation, so that its result never takes a register.
//!
//! ```text
//! %t = v_mov_b32 %a row_mirror    =>    %r = v_subrev_f32 %a, %b row_mirror
//! %r = v_sub_f32 %b, %t
//! ```
//!
//! Move and users must run with the same lanes. Reading inactive lanes would be harmless in itself, but once a lane is
//! off the allocator no longer keeps its value with the temporary. [`crate::emit`] has a second round.

use prismc_ir::Pos;
use prismc_machine::{Constraint, Function, InstId, Kind, Operand, Temp};
use prismc_opt::Remarks;
use smallvec::SmallVec;

use crate::backend::{EXEC, Op, VGPR};
use crate::isa::{Extension, Flags, Omod, Opcode, Traits, Type};

/// The name of both rounds.
pub(crate) const PASS: &str = "combine-dpp";

/// A move whose users are still being met.
struct Move {
    inst: InstId,
    result: Temp,
    source: Operand,
    pattern: Extension,
    unmet_uses: u32,
    users: SmallVec<[InstId; 2]>,
}

pub(crate) fn combine_dpp(func: &mut Function<Op>, remarks: Option<&Remarks>) {
    let mut uses = Vec::new();
    let mut open: Vec<Move> = Vec::new();
    for block in func.block_ids() {
        for index in 0..func[block].insts.len() {
            let inst = func[block].insts[index];
            open.retain_mut(|mov| {
                let reads = func.operands(inst).iter().filter(|operand| operand.as_temp() == Some(mov.result)).count();
                mov.users.extend((reads > 0).then_some(inst));
                mov.unmet_uses -= reads as u32;
                if mov.unmet_uses == 0 {
                    fold(func, mov, remarks);
                }
                mov.unmet_uses > 0
            });
            let Kind::Op((opcode, mods)) = func[inst].kind else { continue };
            if func.results(inst).iter().any(|result| result.as_physical() == Some(EXEC)) {
                give_up(func, &mut open, remarks);
            }
            if let (Opcode::v_mov_b32, true, &[result], &[source]) =
                (opcode, mods.extension.shuffles_every_lane(), func.results(inst), func.operands(inst))
                && let (Some(result), Some(_)) = (result.as_temp(), source.as_temp())
            {
                if uses.is_empty() {
                    uses = func.use_counts();
                }
                let unmet_uses = uses[result.index()];
                open.push(Move { inst, result, source, pattern: mods.extension, unmet_uses, users: SmallVec::new() });
            }
        }
        give_up(func, &mut open, remarks);
    }
    if !uses.is_empty() {
        func.sweep();
    }
}

/// Leaves the moves whose remaining users may run with other lanes.
fn give_up(func: &Function<Op>, open: &mut Vec<Move>, remarks: Option<&Remarks>) {
    for mov in open.drain(..) {
        let text = "not folded into its users: one is in other control flow";
        remarks.inspect(|remarks| remarks.missed(PASS, Pos(func[mov.inst].position), text));
    }
}

/// Folds the move into all its users, or into none: if it had to stay, its source would only live longer.
fn fold(func: &mut Function<Op>, mov: &Move, remarks: Option<&Remarks>) {
    let forms: Option<SmallVec<[_; 2]>> =
        mov.users.iter().map(|&user| form_reading_first(func, user, mov.result)).collect();
    remarks.inspect(|remarks| match (&forms, Pos(func[mov.inst].position)) {
        (Some(_), pos) => remarks.applied(PASS, pos, "folded a lane shuffle into its users"),
        (None, pos) => remarks.missed(PASS, pos, "not folded before allocation: a user has no DPP form"),
    });
    let Some(forms) = forms else { return };
    for (&user, (mut op, mut operands)) in mov.users.iter().zip(forms) {
        op.1.extension = mov.pattern;
        operands[0] = mov.source;
        func[user].kind = Kind::Op(op);
        func.set_operands(user, &operands);
        if op.0.has(Traits::TIED) {
            let result = func.results(user)[0];
            func.results_mut(user)[0] = result.with(Constraint::Tied(2));
        }
    }
    func.remove(mov.inst);
}

/// The user in a form that takes DPP, with `moved` as its first source and nowhere else.
fn form_reading_first(func: &Function<Op>, user: InstId, moved: Temp) -> Option<(Op, SmallVec<[Operand; 3]>)> {
    let &(mut opcode, mut mods) = func[user].op()?;
    let mut operands = SmallVec::<[Operand; 3]>::from_slice(func.operands(user));
    if operands.get(1).is_some_and(|second| second.as_temp() == Some(moved)) {
        opcode = opcode.swapped()?;
        operands.swap(0, 1);
        mods.swap_sources();
    }
    if opcode == Opcode::v_fma_f32 && (mods.neg | mods.abs) & 4 == 0 {
        opcode = Opcode::v_fmac_f32;
    }
    // DPP exists in the 32-bit encodings alone, which have VGPRs after the first source, and masks only in vcc.
    let info = opcode.info();
    let is_plain = mods.extension == Extension::None && mods.omod == Omod::None && mods.op_sel == 0;
    let others_fit =
        operands[1..].iter().all(|other| other.as_temp().is_some_and(|temp| temp.file() == VGPR && temp != moved));
    let fits = opcode.takes_dpp() && is_plain && !mods.has(Flags::CLAMP | Flags::WHOLE_WAVE) && others_fit;
    (fits && operands.len() == info.srcs.len() && !info.defs.contains(&Type::Mask))
        .then_some(((opcode, mods), operands))
}
