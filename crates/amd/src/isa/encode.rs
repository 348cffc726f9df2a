//! Instructions to bytes.

use super::fields::{buffer, code, dpp, ds, exp, flat, image, layout, sdwa, smem, sop, vintrp, vop, vop3, vop3p};
use super::{Extension, Flags, Format, Illegal, Inst, Opcode, Operand, Reg, Sdwa, Traits, WaveSize, check};

/// Appends the bytes of `inst`, after checking that it is legal.
pub fn encode(inst: &Inst, wave: WaveSize, out: &mut Vec<u8>) -> Result<(), Illegal> {
    check(inst, wave)?;
    let info = inst.opcode.info();
    let (format, number) = match info.format {
        Format::Vop1 if inst.is_vop3_form() => (Format::Vop3, info.number + vop3::VOP1_BASE),
        Format::Vop2 if inst.is_vop3_form() => (Format::Vop3, info.number + vop3::VOP2_BASE),
        Format::Vopc if inst.is_vop3_form() => (Format::Vop3, info.number),
        format => (format, info.number),
    };
    let layout = layout(format);
    let mut words = layout.put_number(number) | operand_fields(inst, format);
    for &(flag, field) in layout.flags {
        words |= field.put(inst.mods.has(flag));
    }
    if layout.words == 2 || inst.mods.extension != Extension::None {
        out.extend_from_slice(&words.to_le_bytes());
    } else {
        out.extend_from_slice(&(words as u32).to_le_bytes());
    }
    if let Some(literal) = inst.literal() {
        out.extend_from_slice(&literal.to_le_bytes());
    }
    if format == Format::Mimg {
        let listed = inst.image_addresses().skip(1).map(|reg| reg.index() as u8);
        out.extend(listed.chain(std::iter::repeat(0)).take(4 * inst.nsa_words()));
    }
    Ok(())
}

/// The 9-bit source code. Narrower fields take its low bits, which for a VGPR are its index.
#[inline]
fn source(operand: Operand) -> u32 {
    match operand {
        Operand::Off => 0,
        Operand::Reg(reg, _) => reg.0.into(),
        Operand::Inline(inline) => inline.0.into(),
        Operand::Literal(_) => code::LITERAL,
    }
}

fn source_or_null(operand: Operand) -> u32 {
    if operand == Operand::Off { Reg::NULL.0.into() } else { source(operand) }
}

/// A source that has a field of its own, which an accumulator has not.
#[inline]
fn untied(inst: &Inst, index: usize) -> u32 {
    if inst.opcode.has(Traits::TIED) && index + 1 == inst.srcs().len() { 0 } else { source(inst.src(index)) }
}

fn operand_fields(inst: &Inst, format: Format) -> u64 {
    let (mods, dst) = (&inst.mods, source(inst.def(0)));
    let imm = mods.imm as u32;
    match format {
        Format::Sop1 | Format::Sop2 | Format::Sopc => {
            sop::DST.put(dst) | sop::SRC[0].put(untied(inst, 0)) | sop::SRC[1].put(untied(inst, 1))
        }
        Format::Sopk | Format::Sopp => sop::DST.put(dst | untied(inst, 0)) | sop::IMM.put(imm),
        Format::Smem if inst.srcs().len() == 0 => smem::DATA.put(dst),
        Format::Smem => {
            smem::DATA.put(dst)
                | smem::BASE_PAIR.put(source(inst.src(0)) / 2)
                | smem::SOFFSET.put(source_or_null(inst.src(1)))
                | smem::OFFSET.put(imm)
        }
        Format::Vop1 | Format::Vop2 | Format::Vopc => short_valu(inst),
        Format::Vop3 | Format::Vop3Interp => long_valu(inst),
        Format::Vop3p => packed_valu(inst),
        Format::Vintrp => {
            vintrp::DST.put(dst)
                | vintrp::ATTRIBUTE.put(mods.slot)
                | vintrp::CHANNEL.put(mods.channel)
                | vintrp::SRC.put(source(inst.src(0)) | imm)
        }
        Format::Ds => ds::DST.put(dst) | ds::OFFSET.put(imm) | sources(inst, &ds::SRC),
        Format::Exp => exp::ENABLE.put(mods.dmask) | exp::TARGET.put(mods.slot) | sources(inst, &exp::SRC),
        _ => vector_memory(inst),
    }
}

fn sources(inst: &Inst, fields: &[super::fields::Field]) -> u64 {
    fields.iter().enumerate().fold(0, |words, (index, field)| words | field.put(untied(inst, index)))
}

fn short_valu(inst: &Inst) -> u64 {
    let (format, mods) = (inst.format(), &inst.mods);
    let mut words = if format == Format::Vopc { 0 } else { vop::DST.put(source(inst.def(0))) };
    if format != Format::Vop1 {
        // The multiplier of v_fmamk is the literal, and its addend takes the field.
        let second = if matches!(inst.opcode, Opcode::v_fmamk_f32 | Opcode::v_fmamk_f16) { 2 } else { 1 };
        words |= vop::SRC1.put(source(inst.src(second)));
    }
    let (marker, extension) = match mods.extension {
        Extension::None => return words | vop::SRC0.put(source(inst.src(0))),
        Extension::Dpp8(dpp) => {
            (if dpp.fetch_inactive { code::DPP8_FETCH_INACTIVE } else { code::DPP8 }, dpp::SELECTS.put(dpp.selects))
        }
        Extension::Dpp16(dpp) => {
            let signs = (0..2).fold(0, |w, i| w | dpp::NEG[i].put(mods.neg >> i) | dpp::ABS[i].put(mods.abs >> i));
            let pattern = dpp::CONTROL.put(dpp.control.code().unwrap_or(0))
                | dpp::FETCH_INACTIVE.put(dpp.fetch_inactive)
                | dpp::BOUND_CTRL.put(dpp.bound_ctrl)
                | dpp::BANK_MASK.put(dpp.bank_mask)
                | dpp::ROW_MASK.put(dpp.row_mask);
            (code::DPP16, signs | pattern)
        }
        Extension::Sdwa(selects) => (code::SDWA, sub_dword(inst, selects)),
    };
    words | vop::SRC0.put(marker) | vop::EXTENDED_SRC0.put(source(inst.src(0))) | extension
}

fn sub_dword(inst: &Inst, selects: Sdwa) -> u64 {
    let mods = &inst.mods;
    let mut words = match inst.def(0) {
        _ if inst.format() != Format::Vopc => {
            sdwa::DST_SELECT.put(selects.dst as u8)
                | sdwa::UNUSED.put(selects.unused as u8)
                | sdwa::CLAMP.put(mods.has(Flags::CLAMP))
                | sdwa::OMOD.put(mods.omod as u8)
        }
        Operand::Reg(reg, _) if reg != Reg::VCC => sdwa::MASK_DST.put(reg.0) | sdwa::HAS_MASK_DST.put(true),
        _ => 0,
    };
    for (i, src) in inst.srcs().take(2).enumerate() {
        words |= sdwa::SELECT[i].put(selects.src[i] as u8)
            | sdwa::SIGN_EXTEND[i].put(selects.sign_extend[i])
            | sdwa::NEG[i].put(mods.neg >> i)
            | sdwa::ABS[i].put(mods.abs >> i)
            | sdwa::SCALAR[i].put(!src.is_vgpr());
    }
    words
}

fn long_valu(inst: &Inst) -> u64 {
    let mods = &inst.mods;
    let dst = if inst.opcode.has(Traits::WRITES_EXEC) { Reg::EXEC.0.into() } else { source(inst.def(0)) };
    let common = vop3::DST.put(dst) | vop3::OMOD.put(mods.omod as u8);
    if inst.format() == Format::Vop3Interp {
        // The attribute comes first, so every source and its modifiers move up by one.
        let attribute = vop3::ATTRIBUTE.put(mods.slot) | vop3::CHANNEL.put(mods.channel);
        let signs = vop3::NEG.put(mods.neg << 1) | vop3::ABS.put(mods.abs << 1);
        return common | attribute | signs | vop3::OP_SEL.put(mods.op_sel) | sources(inst, &vop3::SRC[1..]);
    }
    let middle = match inst.def(1) {
        Operand::Off => vop3::ABS.put(mods.abs) | vop3::OP_SEL.put(mods.op_sel),
        carry => vop3::CARRY_OUT.put(source(carry)),
    };
    common | middle | vop3::NEG.put(mods.neg) | sources(inst, &vop3::SRC)
}

fn packed_valu(inst: &Inst) -> u64 {
    let mods = &inst.mods;
    vop3::DST.put(source(inst.def(0)))
        | vop3::NEG.put(mods.neg)
        | vop3p::NEG_HI.put(mods.neg_hi | mods.abs)
        | vop3p::OP_SEL.put(mods.op_sel)
        | vop3p::OP_SEL_HI.put(mods.op_sel_hi)
        | vop3p::OP_SEL_HI_SRC2.put(mods.op_sel_hi & 4 != 0 || inst.srcs().len() < 3)
        | sources(inst, &vop3::SRC)
}

fn vector_memory(inst: &Inst) -> u64 {
    let (mods, operands) = (&inst.mods, inst.memory());
    let (dst, data, address) = (source(inst.def(0)), source(operands.data), source(operands.address));
    let resource = source(operands.resource) / 4;
    match inst.format() {
        Format::Mimg => {
            image::NSA_WORDS.put(inst.nsa_words() as u32)
                | image::DIM.put(mods.dim as u8)
                | image::DMASK.put(mods.dmask)
                | image::ADDRESS.put(address)
                | image::DATA.put(dst | data)
                | image::RESOURCE_QUAD.put(resource)
                | image::SAMPLER_QUAD.put(source(operands.scalar) / 4)
        }
        Format::Mubuf | Format::Mtbuf => {
            buffer::OFFSET.put(mods.imm as u32)
                | buffer::FORMAT.put(mods.slot)
                | buffer::ADDRESS.put(address)
                | buffer::DATA.put(dst | data)
                | buffer::RESOURCE_QUAD.put(resource)
                | buffer::SOFFSET.put(source(operands.scalar))
        }
        _ => {
            let neither = operands.address == Operand::Off && operands.scalar == Operand::Off;
            flat::OFFSET.put(mods.imm as u32)
                | flat::ADDRESS.put(address)
                | flat::DATA.put(data)
                | flat::SADDR.put(if neither { flat::NO_ADDRESS } else { source_or_null(operands.scalar) })
                | flat::DST.put(dst)
        }
    }
}
