//! The prologue of a shader that uses scratch memory.
//!
//! Only after spilling is it known whether there is any. The scratch base then becomes the last two user SGPRs, and
//! the prologue moves the inputs that follow them back to where the code expects them.

use super::{Program, TEMPORARY};
use crate::abi::{InputSgpr, Metadata, SCRATCH_HIGH_ADDEND, StageAbi, UserSgpr};
use crate::backend::Error;
use crate::isa::{FLAT_SCRATCH, Flags, Inst, Modifiers, Opcode, Operand};

/// Adds the prologue to `program`, and its inputs to `metadata`, whose `scratch_bytes` must not be zero.
pub(crate) fn set_up_scratch(program: &mut Program, metadata: &mut Metadata) -> Result<(), Error> {
    let expected = metadata.input_sgprs();
    if metadata.sgpr(InputSgpr::User(UserSgpr::Scratch(0))).is_none() {
        metadata.user_sgprs.extend([UserSgpr::Scratch(0), UserSgpr::Scratch(1)]);
    }
    if metadata.user_sgprs.len() > metadata.max_user_sgprs() {
        return Err(Error::Malformed("no user SGPRs are left for the scratch base".into()));
    }
    let input = |input| metadata.sgpr(input).map_or(Operand::Off, |number| Operand::sgpr(number as u16, 1));
    let halves = [0, 1].map(|half| Operand::Reg(TEMPORARY.offset(half), 1));
    let mut base = [0, 1].map(|half| input(InputSgpr::User(UserSgpr::Scratch(half))));
    let mut prologue = Vec::new();
    if !matches!(metadata.stage, StageAbi::Compute(_)) {
        // These stages get a pointer to the base.
        let pair = Operand::Reg(TEMPORARY, 2);
        prologue.extend([0, 1].map(|half| Inst::new(Opcode::s_mov_b32, &[halves[half]], &[base[half]])));
        let load = Inst::new(Opcode::s_load_dwordx2, &[pair], &[pair, Operand::Off]);
        prologue.push(load.with(Modifiers::default().with(Flags::PRIVATE)));
        base = halves;
    }
    prologue.push(Inst::new(Opcode::s_add_u32, &[halves[0]], &[base[0], input(InputSgpr::ScratchOffset)]));
    prologue.push(Inst::new(Opcode::s_addc_u32, &[halves[1]], &[base[1], Operand::b32(SCRATCH_HIGH_ADDEND)]));
    for (half, register) in halves.into_iter().zip(FLAT_SCRATCH) {
        prologue.push(Inst::new(Opcode::s_setreg_b32, &[], &[half]).with(Modifiers::imm(register)));
    }
    for (number, held) in expected {
        let place = Operand::sgpr(number as u16, 1);
        if !matches!(held, InputSgpr::User(_) | InputSgpr::ScratchOffset) && input(held) != place {
            prologue.push(Inst::new(Opcode::s_mov_b32, &[place], &[input(held)]));
        }
    }
    program.blocks[0].insts.splice(0..0, prologue);
    Ok(())
}
