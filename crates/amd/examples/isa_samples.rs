//! Writes machine code with instances of every row of the table, for `tools/checks/rdna2-disassembly`.
//!
//! Usage: `isa_samples 32|64 CODE LISTING`

#[path = "../tests/samples/mod.rs"]
mod samples;

use prismc_amd::isa::{Extension, Flags, Inst, Opcode, Traits, Type, WaveSize, disassemble, encode};

/// Whether LLVM 19 prints all of the instruction, and as we do. The compiler emits nothing else.
fn llvm_knows(inst: &Inst) -> bool {
    let (opcode, mods) = (inst.opcode, &inst.mods);
    let ends_in_vcc =
        inst.defs().chain(inst.srcs()).any(|operand| operand.size() > 2 && operand.overlaps(WaveSize::Wave32.vcc()));
    let half_gather_with_residency = opcode.has(Traits::GATHER) && mods.flags.contains(Flags::TFE | Flags::D16);
    let opcode_known = match opcode {
        Opcode::s_code_end | Opcode::s_waitcnt_depctr => false,
        // The printer has names for the messages and hardware registers that shaders use, and numbers for the rest.
        Opcode::s_sendmsg => mods.imm == 9,
        Opcode::s_getreg_b32 | Opcode::s_setreg_b32 => inst.to_string().contains("HW_REG"),
        // LLVM is not consistent on whether it shows the upper half of the literal.
        Opcode::v_cmp_class_f16 | Opcode::v_cmpx_class_f16 => inst.literal() < Some(0x1_0000),
        _ => true,
    };
    let extension_known = match mods.extension {
        Extension::None => mods.op_sel == 0 || opcode.takes_op_sel(),
        Extension::Sdwa(sdwa) => opcode != Opcode::v_cndmask_b32 || sdwa.sign_extend == [false; 2],
        Extension::Dpp16(_) | Extension::Dpp8(_) => opcode.takes_dpp(),
    };
    let exec_as_mask = opcode.info().srcs.last() == Some(&Type::Mask) && inst.src(2).overlaps(WaveSize::Wave64.exec());
    opcode_known && extension_known && !exec_as_mask && !ends_in_vcc && !half_gather_with_residency
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, lanes, code_path, listing_path] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: isa_samples 32|64 CODE LISTING".into());
    };
    let wave = WaveSize::from_lanes(lanes.parse()?).ok_or("a wave has 32 or 64 lanes")?;
    let mut code = Vec::new();
    for inst in samples::legal_instructions(wave, 40).iter().filter(|inst| llvm_knows(inst)) {
        encode(inst, wave, &mut code)?;
    }
    std::fs::write(listing_path, disassemble(&code, wave)?)?;
    Ok(std::fs::write(code_path, code)?)
}
