//! Which instructions the hardware can run. The encoder and the simulator both ask here.

use super::fields::layout;
use super::{Dim, Extension, Flags, Format, Inst, Omod, Opcode, Operand, Reg, Traits, Type, WaveSize, export};

/// An instruction that breaks an encoding rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("illegal instruction `{inst}`: {rule}")]
pub struct Illegal {
    pub inst: Inst,
    pub rule: &'static str,
}

type Outcome = Result<(), &'static str>;

#[inline]
fn require(holds: bool, rule: &'static str) -> Outcome {
    if holds { Ok(()) } else { Err(rule) }
}

/// Checks operand counts, register files, sizes and alignment, the constant bus, literals, and modifiers.
pub fn check(inst: &Inst, wave: WaveSize) -> Result<(), Illegal> {
    check_all(inst, wave).map_err(|rule| Illegal { inst: *inst, rule })
}

impl Opcode {
    /// How many different SGPRs and literals a vector instruction can read.
    pub(crate) fn constant_bus_limit(self) -> usize {
        match self {
            Opcode::v_lshlrev_b64 | Opcode::v_lshrrev_b64 | Opcode::v_ashrrev_i64 => 1,
            _ => 2 - usize::from(self.has(Traits::READS_VCC)),
        }
    }
}

fn check_all(inst: &Inst, wave: WaveSize) -> Outcome {
    let (format, mods) = (inst.format(), &inst.mods);
    require(!inst.overflowed, "two different literals, too many operands, or registers that do not exist")?;
    require(format != Format::Pseudo, "a pseudo-instruction has no encoding")?;
    require(inst.defs().chain(inst.srcs()).all(is_placed), "scalar registers are misaligned or do not exist")?;
    if !mods.flags.is_empty() {
        let anywhere = Flags::REMOVABLE | Flags::PRIVATE | Flags::FORCE_VOP3;
        let clamp = if format.is_valu() { Flags::CLAMP } else { Flags::empty() };
        let known = layout(format).flags.iter().fold(anywhere | clamp, |all, &(flag, _)| all | flag);
        require(known.contains(mods.flags), "a flag that the format lacks")?;
    }
    require(immediate_range(inst).contains(&mods.imm), "the offset or immediate is out of range")?;
    let interpolates = matches!(format, Format::Vintrp | Format::Vop3Interp);
    let slots = if format == Format::Mtbuf { 128 } else { 1 + 63 * u8::from(interpolates || format == Format::Exp) };
    require(mods.slot < slots && mods.channel < 4 && mods.dmask < 16, "a field is out of range")?;
    if format.is_valu() {
        check_shape(inst, wave)?;
        check_valu_operands(inst)?;
        return check_valu_modifiers(inst);
    }
    let arithmetic = mods.neg | mods.abs | mods.neg_hi | mods.op_sel | mods.op_sel_hi | mods.omod as u8;
    require(arithmetic == 0 && mods.extension == Extension::None, "only vector arithmetic has these modifiers")?;
    match format {
        _ if format.is_vmem() && !inst.opcode.info().srcs.is_empty() => check_vector_memory(inst),
        Format::Exp => check_export(inst),
        Format::Ds => {
            check_shape(inst, wave)?;
            require(inst.defs().chain(inst.srcs()).all(Operand::is_vgpr), "DS operands are VGPRs")
        }
        _ => check_shape(inst, wave).and_then(|()| check_scalar(inst)),
    }
}

/// Whether a scalar operand exists and is aligned: pairs to two, anything larger to four.
#[inline]
fn is_placed(operand: Operand) -> bool {
    let Operand::Reg(reg, size) = operand else { return true };
    match (reg, size) {
        (Reg(256..) | Reg::NULL, _) | (Reg::VCCZ | Reg::EXECZ | Reg::SCC, 1 | 2) => true,
        (Reg::EXEC, 1 | 2) | (Reg::EXEC_HI | Reg::M0, 1) => true,
        _ => reg.0 + u16::from(size) <= Reg::VCC_HI.0 + 1 && reg.0 & (u16::from(size.min(4)) - 1) == 0,
    }
}

/// Whether a 7-bit register field can name the operand.
fn is_sgpr_field(operand: Operand) -> bool {
    operand.reg().is_some_and(|reg| reg.0 < 128)
}

fn immediate_range(inst: &Inst) -> std::ops::Range<i32> {
    match inst.format() {
        Format::Sopp if inst.opcode.is_branch() => -0x8000..0x8000,
        Format::Sopp if matches!(inst.opcode, Opcode::s_barrier | Opcode::s_code_end) => 0..1,
        Format::Sopp | Format::Sopk => -0x8000..0x1_0000,
        Format::Smem if inst.src(0).size() == 2 => -0x10_0000..0x10_0000,
        Format::Smem => 0..0x10_0000,
        Format::Ds => 0..0x1_0000,
        Format::Mubuf | Format::Mtbuf => 0..0x1000,
        Format::Flat => 0..0x800,
        Format::Global | Format::Scratch => -0x800..0x800,
        _ if inst.opcode == Opcode::v_interp_mov_f32 => 0..3,
        _ => 0..1,
    }
}

/// Holds the operands against the table's row.
fn check_shape(inst: &Inst, wave: WaveSize) -> Outcome {
    let info = inst.opcode.info();
    require(inst.defs().len() == info.defs.len(), "wrong number of results")?;
    require(inst.srcs().len() == info.srcs.len(), "wrong number of sources")?;
    let fits = |operand: Operand, ty: Type| match operand {
        Operand::Reg(reg, size) => reg == Reg::NULL || Some(size) == ty.size(wave),
        Operand::Off => info.format == Format::Smem,
        _ => true,
    };
    require(inst.defs().zip(info.defs).all(|(def, &ty)| fits(def, ty)), "a result has the wrong size")?;
    require(inst.srcs().zip(info.srcs).all(|(src, &ty)| fits(src, ty)), "a source has the wrong size")?;
    let tied = !inst.opcode.has(Traits::TIED) || inst.srcs().next_back() == Some(inst.def(0));
    require(tied, "the accumulator is not in the result's register")
}

fn check_scalar(inst: &Inst) -> Outcome {
    require(inst.defs().all(is_sgpr_field), "the result must be a scalar register")?;
    match inst.format() {
        Format::Smem if inst.opcode.has(Traits::LOAD) => {
            require(inst.def(0).reg() <= Some(Reg::VCC_HI), "a scalar load cannot write m0 or exec")?;
            let offset = inst.src(1) == Operand::Off || is_sgpr_field(inst.src(1));
            require(is_sgpr_field(inst.src(0)) && offset, "base and offset must be scalar registers")
        }
        Format::Smem | Format::Mubuf => require(inst.mods.flags.is_empty(), "only memory accesses take cache flags"),
        Format::Sop1 if inst.opcode == Opcode::s_setpc_b64 => {
            require(is_sgpr_field(inst.src(0)), "the target must be in SGPRs")
        }
        Format::Sopk => require(inst.srcs().all(is_sgpr_field), "the source must be a scalar register"),
        _ => require(!inst.srcs().any(Operand::is_vgpr), "a scalar instruction cannot read a VGPR"),
    }
}

fn check_valu_operands(inst: &Inst) -> Outcome {
    let (opcode, info) = (inst.opcode, inst.opcode.info());
    for (def, &ty) in inst.defs().zip(info.defs) {
        let scalar = ty == Type::Mask || opcode.has(Traits::SCALAR_RESULT);
        require(if scalar { is_sgpr_field(def) } else { def.is_vgpr() }, "a result is in the wrong register file")?;
    }
    let [a, b, c] = [0, 1, 2].map(|index| inst.src(index));
    let on_bus = |src: Operand| matches!(src, Operand::Literal(_)) || (src.is_scalar_reg() && !src.span().is_empty());
    let bus = usize::from(on_bus(a)) + usize::from(on_bus(b) && b != a) + usize::from(on_bus(c) && c != a && c != b);
    require(bus <= opcode.constant_bus_limit(), "too many SGPRs and literals for the constant bus")?;
    require(info.srcs.last() != Some(&Type::Mask) || c.is_scalar_reg(), "a lane mask must be in scalar registers")?;
    let literal = |src| matches!(src, Operand::Literal(_));
    let sources_fit = match opcode {
        Opcode::v_readfirstlane_b32 => a.is_vgpr(),
        Opcode::v_readlane_b32 => a.is_vgpr() && !b.is_vgpr() && !literal(b),
        Opcode::v_writelane_b32 => !a.is_vgpr() && !b.is_vgpr() && !literal(b),
        Opcode::v_permlane16_b32 | Opcode::v_permlanex16_b32 => a.is_vgpr() && !b.is_vgpr() && !c.is_vgpr(),
        Opcode::v_fmaak_f32 | Opcode::v_fmaak_f16 => b.is_vgpr() && literal(c),
        Opcode::v_fmamk_f32 | Opcode::v_fmamk_f16 => literal(b) && c.is_vgpr(),
        Opcode::v_swap_b32 => a == inst.def(1) && b == inst.def(0),
        _ if matches!(info.format, Format::Vintrp | Format::Vop3Interp) => inst.srcs().all(Operand::is_vgpr),
        _ => info.format != Format::Vop2 || !opcode.has(Traits::SHORT_ONLY) || b.is_vgpr(),
    };
    require(sources_fit, "a source is of the wrong kind")
}

fn check_valu_modifiers(inst: &Inst) -> Outcome {
    let (opcode, mods, format) = (inst.opcode, &inst.mods, inst.format());
    let signs = mods.neg | mods.abs | mods.neg_hi;
    let signed = signs == 0 || (0..8).all(|i| signs >> i & 1 == 0 || opcode.takes_float_modifiers(i));
    require(signed, "neg or abs on a source that takes none")?;
    let packed = format == Format::Vop3p && !opcode.has(Traits::MIXED);
    require(if packed { mods.abs == 0 } else { mods.neg_hi == 0 }, "abs on a packed source, or neg_hi on another")?;
    require(mods.abs == 0 || inst.defs().len() < 2, "the carry-out takes the place of abs")?;
    require(!mods.has(Flags::CLAMP) || opcode.takes_clamp(), "the opcode takes no clamp")?;
    require(mods.omod == Omod::None || opcode.takes_omod(), "the opcode takes no output modifier")?;
    require(mods.op_sel & !opcode.op_sel_bits() == 0, "op_sel on an operand that takes none")?;
    let high = if format == Format::Vop3p { opcode.op_sel_bits() } else { 0 };
    require(mods.op_sel_hi & !high == 0, "op_sel_hi on an operand that takes none")?;
    let extension = match mods.extension {
        Extension::None => return Ok(()),
        extension => extension,
    };
    require(inst.literal().is_none(), "DPP and SDWA leave no room for a literal")?;
    let explicit_mask = format == Format::Vopc && matches!(extension, Extension::Sdwa(_));
    require(explicit_mask || inst.masks_are_vcc(), "DPP and SDWA have their lane masks in vcc")?;
    if let Extension::Sdwa(sdwa) = extension {
        require(opcode.takes_sdwa(), "the opcode has no SDWA form")?;
        let extends_float = (0..2).any(|i| sdwa.sign_extend[i] && inst.src_type(i).is_float());
        return require(!extends_float, "sign extension of a float");
    }
    require(opcode.has_dpp_encoding(), "the opcode has no DPP form")?;
    require(inst.srcs().take(2).all(Operand::is_vgpr), "DPP sources are VGPRs")?;
    require(!mods.has(Flags::CLAMP) && mods.omod == Omod::None, "DPP has no clamp and no output modifier")?;
    match extension {
        Extension::Dpp16(dpp) => {
            require(dpp.control.code().is_some() && dpp.row_mask | dpp.bank_mask < 16, "a DPP field is out of range")
        }
        Extension::Dpp8(dpp) => require(signs == 0 && dpp.selects >> 24 == 0, "DPP8 has 24 bits and no modifiers"),
        _ => Ok(()),
    }
}

fn check_vector_memory(inst: &Inst) -> Outcome {
    let (opcode, mods, format, operands) = (inst.opcode, &inst.mods, inst.format(), inst.memory());
    let vgprs = |operand: Operand, size: u8| match size {
        0 => operand == Operand::Off,
        _ => operand.is_vgpr() && operand.size() == size,
    };
    let sgprs = |operand: Operand, size: u8| is_sgpr_field(operand) && operand.size() == size;
    require(vgprs(operands.data, opcode.memory_data_size(mods).unwrap_or(0)), "the data is not the right VGPRs")?;
    let result = opcode.memory_result_size(mods).unwrap_or(0);
    require(inst.defs().len() <= 1 && vgprs(inst.def(0), result), "the result is not the right VGPRs")?;
    if opcode.has(Traits::ATOMIC) && result > 0 && !format.is_flat_like() {
        require(inst.def(0).reg() == operands.data.reg(), "an atomic returns its result in the data's register")?;
    }
    require(opcode.has(Traits::LOAD) || !mods.has(Flags::DLC | Flags::TFE), "only loads take dlc and tfe")?;
    require(format != Format::Mtbuf || !mods.has(Flags::TFE), "typed accesses take no tfe")?;
    require(format == Format::Mimg || inst.srcs().len() == opcode.info().srcs.len(), "wrong number of sources")?;
    let no_scalar = operands.scalar == Operand::Off;
    let addressed = match format {
        Format::Mimg => {
            require(mods.dmask != 0, "no channel is enabled")?;
            require(!opcode.has(Traits::GATHER) || mods.dmask.is_power_of_two(), "a gather reads one channel")?;
            let multisampled = matches!(mods.dim, Dim::D2Msaa | Dim::D2MsaaArray);
            let filtered = opcode.has(Traits::SAMPLER | Traits::LOD) && opcode != Opcode::image_get_resinfo;
            require(!multisampled || !filtered, "a multisampled image has no sampler and no levels")?;
            let compares = matches!(opcode, Opcode::image_atomic_cmpswap | Opcode::image_atomic_fcmpswap);
            let whole = mods.dmask == 3 || mods.dmask == if compares { 15 } else { 1 };
            require(whole || !opcode.has(Traits::ATOMIC), "an atomic's channels must cover 32 or 64 bits a value")?;
            require(opcode.takes_d16() || !mods.has(Flags::D16), "the opcode takes no d16")?;
            inst.image_address_range().all(|index| inst.src(index).is_vgpr())
                && inst.image_addresses().count() == usize::from(opcode.image_address_size(mods))
                && sgprs(operands.resource, 8)
                && (!opcode.has(Traits::SAMPLER) || sgprs(operands.scalar, 4))
        }
        Format::Mubuf | Format::Mtbuf => {
            let offset = sgprs(operands.scalar, 1) || matches!(operands.scalar, Operand::Inline(_));
            vgprs(operands.address, mods.buffer_address_size()) && sgprs(operands.resource, 4) && offset
        }
        Format::Scratch if no_scalar => vgprs(operands.address, 0) || vgprs(operands.address, 1),
        Format::Scratch => vgprs(operands.address, 0) && sgprs(operands.scalar, 1),
        _ if no_scalar => vgprs(operands.address, 2),
        _ => vgprs(operands.address, 1) && sgprs(operands.scalar, 2),
    };
    require(addressed, "an address, descriptor or offset is of the wrong kind or size")
}

fn check_export(inst: &Inst) -> Outcome {
    require(inst.defs().len() == 0 && inst.srcs().len() <= 4, "wrong number of operands")?;
    let known =
        matches!(inst.mods.slot, export::MRT0..=export::NULL | export::POS0..=16 | export::PRIM | export::PARAM0..);
    require(known, "unknown export target")?;
    let present = |index| inst.src(index).is_vgpr() && inst.src(index).size() == 1;
    let fits = |index| present(index) || (!inst.mods.exports_source(index) && inst.src(index) == Operand::Off);
    require((0..4).all(fits), "each enabled channel needs one VGPR")
}
