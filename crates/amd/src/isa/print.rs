//! Instructions as text, in the syntax of LLVM's disassembler.

use std::fmt::{self, Display, Formatter, Write};

use super::{
    DecodeError, DppControl, Extension, Flags, Format, GS_ALLOC_REQ, Inline, Inst, Omod, Opcode, Operand, Reg, Traits,
    Type, WaitCounts, WaveSize, decode_all, export,
};

/// The listing of a program, one instruction a line, up to its `s_code_end`.
pub fn disassemble(bytes: &[u8], wave: WaveSize) -> Result<String, DecodeError> {
    Ok(decode_all(bytes, wave)?.iter().map(|decoded| format!("\t{}\n", decoded.inst)).collect())
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        const FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
        let (reg, size) = match *self {
            Operand::Off => return f.write_str("off"),
            Operand::Literal(bits) => return write!(f, "{bits:#x}"),
            Operand::Inline(inline) => {
                return match inline.as_int() {
                    Some(value) => write!(f, "{value}"),
                    None => f.write_str(FLOATS[usize::from(inline.0 - Inline::FIRST_FLOAT)]),
                };
            }
            Operand::Reg(reg, size) => (reg, usize::from(size)),
        };
        let file = if reg.is_vgpr() { 'v' } else { 's' };
        f.write_str(match (reg, size) {
            (Reg::VCC, 1) => "vcc_lo",
            (Reg::VCC, 2) => "vcc",
            (Reg::VCC_HI, 1) => "vcc_hi",
            (Reg::EXEC, 1) => "exec_lo",
            (Reg::EXEC, 2) => "exec",
            (Reg::EXEC_HI, 1) => "exec_hi",
            (Reg::M0, 1) => "m0",
            (Reg::NULL, _) => "null",
            (Reg::VCCZ, _) => "src_vccz",
            (Reg::EXECZ, _) => "src_execz",
            (Reg::SCC, _) => "src_scc",
            (_, 0 | 1) => return write!(f, "{file}{}", reg.index()),
            _ => return write!(f, "{file}[{}:{}]", reg.index(), reg.index() + size - 1),
        })
    }
}

impl fmt::Debug for Inst {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.opcode.name())?;
        let mut line = Line { f, inst: self, separator: " " };
        match self.format() {
            format if format.is_valu() => line.vector_alu(),
            Format::Smem => line.scalar_memory(),
            Format::Ds => line.data_share(),
            Format::Mubuf | Format::Mtbuf => line.buffer(),
            Format::Flat | Format::Global | Format::Scratch => line.flat(),
            Format::Mimg => line.image(),
            Format::Exp => line.export(),
            _ => line.scalar_alu(),
        }
    }
}

/// The rest of a line, after the mnemonic.
struct Line<'a, 'f> {
    f: &'a mut Formatter<'f>,
    inst: &'a Inst,
    /// What goes before the next operand.
    separator: &'static str,
}

const CACHE_FLAGS: &[(Flags, &str)] = &[(Flags::GLC, "glc"), (Flags::SLC, "slc"), (Flags::DLC, "dlc")];

impl Line<'_, '_> {
    fn operand(&mut self, text: impl Display) -> fmt::Result {
        write!(self.f, "{}{text}", std::mem::replace(&mut self.separator, ", "))
    }

    fn operands(&mut self, mut operands: impl Iterator<Item = Operand>) -> fmt::Result {
        operands.try_for_each(|operand| self.operand(operand))
    }

    fn flags(&mut self, names: &[(Flags, &str)]) -> fmt::Result {
        names.iter().filter(|(flag, _)| self.inst.mods.has(*flag)).try_for_each(|(_, name)| write!(self.f, " {name}"))
    }

    fn nonzero(&mut self, name: &str, value: i32) -> fmt::Result {
        if value == 0 { Ok(()) } else { write!(self.f, " {name}:{value}") }
    }

    fn list(&mut self, name: &str, values: impl Iterator<Item = u32>) -> fmt::Result {
        write!(self.f, " {name}:[{}]", values.map(|value| value.to_string()).collect::<Vec<_>>().join(","))
    }

    /// The number of sources that the text shows.
    fn shown_sources(&self) -> usize {
        self.inst.srcs().len().saturating_sub(usize::from(self.inst.opcode.has(Traits::TIED)))
    }

    /// Source `index` without its modifiers. LLVM prints constants by value, so a literal can look like an inline one.
    fn source(&self, index: usize) -> String {
        let (src, ty) = (self.inst.src(index), self.inst.src_type(index));
        let always_hex = self.inst.opcode.has(Traits::SHORT_ONLY) && index > 0;
        let like_f16 = self.inst.opcode.has(Traits::MIXED) || (ty == Type::B16 && self.inst.src_type(0) == Type::F16);
        let ty = if like_f16 { Type::F16 } else { ty };
        match src {
            Operand::Inline(Inline(248)) if ty.is_64_bit() => "0.15915494309189532".to_string(),
            Operand::Inline(inline) if ty == Type::B16 && inline.as_int().is_none() => {
                format!("{:#x}", inline.bits(Type::F16))
            }
            Operand::Literal(bits) if ty == Type::B16 && Inline::find(bits.into(), Type::B32).is_none() => {
                format!("{:#x}", bits as u16)
            }
            Operand::Literal(bits) if !always_hex => {
                let value = if ty == Type::F64 { u64::from(bits) << 32 } else { bits.into() };
                let ty = if ty == Type::B16 { Type::B32 } else { ty };
                Operand::constant(value, ty).unwrap_or(src).to_string()
            }
            _ => src.to_string(),
        }
    }

    fn scalar_alu(&mut self) -> fmt::Result {
        let inst = self.inst;
        let imm = inst.mods.imm & 0xffff;
        if inst.opcode == Opcode::s_setreg_b32 {
            self.operand(hardware_register(imm))?;
            return self.operands(inst.srcs());
        }
        self.operands(inst.defs())?;
        (0..self.shown_sources()).try_for_each(|index| self.operand(self.source(index)))?;
        match inst.opcode {
            Opcode::s_getreg_b32 => self.operand(hardware_register(imm)),
            Opcode::s_waitcnt => self.wait_counts(WaitCounts::from_imm(imm)),
            Opcode::s_sendmsg if imm == GS_ALLOC_REQ => self.operand("sendmsg(MSG_GS_ALLOC_REQ)"),
            Opcode::s_endpgm | Opcode::s_barrier | Opcode::s_code_end if imm == 0 => Ok(()),
            Opcode::s_clause | Opcode::s_inst_prefetch | Opcode::s_round_mode | Opcode::s_waitcnt_depctr => {
                self.operand(format_args!("{imm:#x}"))
            }
            opcode => match opcode.format() {
                Format::Sopp if imm <= 64 || opcode.is_branch() || opcode == Opcode::s_endpgm => self.operand(imm),
                Format::Sopp | Format::Sopk | Format::Pseudo => self.operand(format_args!("{imm:#x}")),
                _ => Ok(()),
            },
        }
    }

    fn wait_counts(&mut self, counts: WaitCounts) -> fmt::Result {
        (counts.by_counter().into_iter())
            .filter(|&(counter, count)| count != counter.limit() || counts == WaitCounts::NONE)
            .try_for_each(|(counter, count)| write!(self.f, " {}({count})", counter.name()))
    }

    fn scalar_memory(&mut self) -> fmt::Result {
        let inst = self.inst;
        self.operands(inst.defs().chain(inst.srcs().take(1)))?;
        let offset = format!("{}{:#x}", if inst.mods.imm < 0 { "-" } else { "" }, inst.mods.imm.unsigned_abs());
        match (inst.src(1), inst.mods.imm) {
            _ if inst.srcs().len() == 0 => Ok(()),
            (Operand::Off, 0) => self.operand(Operand::NULL),
            (Operand::Off, _) => self.operand(offset),
            (register, 0) => self.operand(register),
            (register, _) => self.operand(format_args!("{register} offset:{offset}")),
        }?;
        self.flags(CACHE_FLAGS)
    }

    fn vector_alu(&mut self) -> fmt::Result {
        let inst = self.inst;
        let (mods, format) = (&inst.mods, inst.format());
        let has_forms = (format.is_short_valu() && !inst.opcode.has(Traits::SHORT_ONLY)) || format == Format::Vintrp;
        self.f.write_str(match mods.extension {
            Extension::Dpp16(_) | Extension::Dpp8(_) => "_dpp",
            Extension::Sdwa(_) => "_sdwa",
            _ if inst.is_vop3_form() => "_e64",
            _ if has_forms => "_e32",
            _ => "",
        })?;
        self.operands(inst.defs())?;
        if inst.opcode == Opcode::v_interp_mov_f32 {
            self.operand(["p10", "p20", "p0"].get(mods.imm as usize).unwrap_or(&"invalid_param"))?;
        }
        let interpolates = matches!(format, Format::Vintrp | Format::Vop3Interp);
        let shown = if inst.opcode == Opcode::v_swap_b32 { 0 } else { self.shown_sources() };
        let before_attribute = if interpolates { shown.min(1) } else { shown };
        (0..before_attribute).try_for_each(|index| self.operand(self.modified_source(index)))?;
        if interpolates {
            self.operand(format_args!("attr{}.{}", mods.slot, ['x', 'y', 'z', 'w'][usize::from(mods.channel & 3)]))?;
            (before_attribute..shown).try_for_each(|index| self.operand(self.modified_source(index)))?;
        }
        self.halves()?;
        self.flags(&[(Flags::HIGH, "high"), (Flags::CLAMP, "clamp")])?;
        self.f.write_str(match mods.omod {
            Omod::None => "",
            Omod::Mul2 => " mul:2",
            Omod::Mul4 => " mul:4",
            Omod::Div2 => " div:2",
        })?;
        self.extension()
    }

    fn is_packed(&self) -> bool {
        self.inst.format() == Format::Vop3p && !self.inst.opcode.has(Traits::MIXED)
    }

    fn modified_source(&self, index: usize) -> String {
        let (mods, text) = (&self.inst.mods, self.source(index));
        let extends = matches!(mods.extension, Extension::Sdwa(sdwa) if sdwa.sign_extend.get(index) == Some(&true));
        match (mods.neg >> index & 1 != 0 && !self.is_packed(), mods.abs >> index & 1 != 0) {
            (true, true) => format!("-|{text}|"),
            (true, false) if self.inst.src(index).is_constant() => format!("neg({text})"),
            (true, false) => format!("-{text}"),
            (false, true) => format!("|{text}|"),
            (false, false) if extends => format!("sext({text})"),
            (false, false) => text,
        }
    }

    /// Prints the modifiers that pick and negate halves, where they differ from their defaults.
    fn halves(&mut self) -> fmt::Result {
        let (inst, packed) = (self.inst, self.is_packed());
        let (mods, sources) = (&inst.mods, inst.srcs().len());
        let all = if packed { inst.opcode.op_sel_bits() } else { 0 };
        let masks = [
            ("op_sel", mods.op_sel, 0),
            ("op_sel_hi", mods.op_sel_hi, all),
            ("neg_lo", if packed { mods.neg } else { 0 }, 0),
            ("neg_hi", mods.neg_hi, 0),
        ];
        for (name, mask, _) in masks.into_iter().filter(|(_, mask, default)| mask != default) {
            let (sources, result) = match inst.opcode {
                Opcode::v_permlane16_b32 | Opcode::v_permlanex16_b32 => (2, None),
                _ => (sources, (inst.format() != Format::Vop3p).then_some(3)),
            };
            self.list(name, (0..sources).chain(result).map(|bit| u32::from(mask) >> bit & 1))?;
        }
        Ok(())
    }

    fn extension(&mut self) -> fmt::Result {
        const SELECTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
        match self.inst.mods.extension {
            Extension::None => Ok(()),
            Extension::Dpp8(dpp) => {
                self.list("dpp8", (0..8).map(|lane| dpp.selects >> (3 * lane) & 7))?;
                self.nonzero("fi", dpp.fetch_inactive.into())
            }
            Extension::Dpp16(dpp) => {
                match dpp.control {
                    DppControl::QuadPerm(lanes) => self.list("quad_perm", quad_lanes(lanes)),
                    DppControl::RowShl(n) => write!(self.f, " row_shl:{n}"),
                    DppControl::RowShr(n) => write!(self.f, " row_shr:{n}"),
                    DppControl::RowRor(n) => write!(self.f, " row_ror:{n}"),
                    DppControl::RowMirror => write!(self.f, " row_mirror"),
                    DppControl::RowHalfMirror => write!(self.f, " row_half_mirror"),
                    DppControl::RowShare(n) => write!(self.f, " row_share:{n}"),
                    DppControl::RowXmask(n) => write!(self.f, " row_xmask:{n}"),
                }?;
                write!(self.f, " row_mask:{:#x} bank_mask:{:#x}", dpp.row_mask, dpp.bank_mask)?;
                self.nonzero("bound_ctrl", dpp.bound_ctrl.into())?;
                self.nonzero("fi", dpp.fetch_inactive.into())
            }
            Extension::Sdwa(sdwa) => {
                if self.inst.format() != Format::Vopc {
                    let unused = ["PAD", "SEXT", "PRESERVE"][sdwa.unused as usize];
                    write!(self.f, " dst_sel:{} dst_unused:UNUSED_{unused}", SELECTS[sdwa.dst as usize])?;
                }
                let mut selects = sdwa.src.iter().take(self.inst.srcs().len()).enumerate();
                selects.try_for_each(|(i, &select)| write!(self.f, " src{i}_sel:{}", SELECTS[select as usize]))
            }
        }
    }

    fn data_share(&mut self) -> fmt::Result {
        let (inst, imm) = (self.inst, self.inst.mods.imm);
        self.operands(inst.defs().chain(inst.srcs()))?;
        if inst.opcode.has(Traits::TWO_OFFSETS) {
            self.nonzero("offset0", imm & 0xff)?;
            self.nonzero("offset1", imm >> 8)
        } else if inst.opcode == Opcode::ds_swizzle_b32 && imm != 0 {
            write!(self.f, " offset:{}", swizzle(imm as u32))
        } else {
            self.nonzero("offset", imm)
        }
    }

    /// The one data operand of a buffer or image instruction. A returning atomic's result is not shown apart.
    fn data(&mut self) -> fmt::Result {
        let data = self.inst.memory().data;
        self.operand(if data == Operand::Off { self.inst.def(0) } else { data })
    }

    fn buffer(&mut self) -> fmt::Result {
        let (inst, operands) = (self.inst, self.inst.memory());
        if inst.srcs().len() == 0 {
            return Ok(());
        }
        self.data()?;
        self.operands([operands.address, operands.resource, operands.scalar].into_iter())?;
        if inst.format() == Format::Mtbuf && inst.mods.slot != 1 {
            write!(self.f, " format:{}", buffer_format(inst.mods.slot))?;
        }
        self.flags(&[(Flags::IDXEN, "idxen"), (Flags::OFFEN, "offen")])?;
        self.nonzero("offset", inst.mods.imm)?;
        self.flags(CACHE_FLAGS)?;
        self.flags(&[(Flags::TFE, "tfe")])
    }

    fn flat(&mut self) -> fmt::Result {
        self.operands(self.inst.defs().chain(self.inst.srcs()))?;
        self.nonzero("offset", self.inst.mods.imm)?;
        self.flags(CACHE_FLAGS)
    }

    fn image(&mut self) -> fmt::Result {
        const DIMS: [&str; 8] = ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"];
        let (inst, addresses) = (self.inst, self.inst.image_address_range());
        if addresses.len() > 1 {
            // LLVM sets this form of sampling off with a second space.
            if inst.opcode.has(Traits::SAMPLER) {
                self.f.write_char(' ')?;
            }
            self.data()?;
            let listed: Vec<_> = inst.image_addresses().map(|reg| Operand::Reg(reg, 1).to_string()).collect();
            self.operand(format_args!("[{}]", listed.join(", ")))?;
        } else {
            self.data()?;
            self.operand(inst.memory().address)?;
        }
        self.operands(inst.srcs().skip(addresses.end))?;
        write!(self.f, " dmask:{:#x} dim:SQ_RSRC_IMG_{}", inst.mods.dmask, DIMS[inst.mods.dim as usize])?;
        self.flags(&[(Flags::UNORM, "unorm")])?;
        self.flags(CACHE_FLAGS)?;
        self.flags(&[(Flags::A16, "a16"), (Flags::TFE, "tfe"), (Flags::LWE, "lwe"), (Flags::D16, "d16")])
    }

    fn export(&mut self) -> fmt::Result {
        let (inst, mods) = (self.inst, &self.inst.mods);
        match mods.slot {
            export::MRTZ => write!(self.f, " mrtz"),
            export::NULL => write!(self.f, " null"),
            export::PRIM => write!(self.f, " prim"),
            slot @ export::PARAM0.. => write!(self.f, " param{}", slot - export::PARAM0),
            slot @ export::POS0.. => write!(self.f, " pos{}", slot - export::POS0),
            slot => write!(self.f, " mrt{slot}"),
        }?;
        let per_source = 1 + usize::from(mods.has(Flags::COMPR));
        self.operands((0..4).map(|i| if mods.dmask >> i & 1 != 0 { inst.src(i / per_source) } else { Operand::Off }))?;
        self.flags(&[(Flags::DONE, "done"), (Flags::COMPR, "compr"), (Flags::VALID_MASK, "vm")])
    }
}

fn quad_lanes(lanes: u8) -> impl Iterator<Item = u32> {
    (0..4).map(move |lane| u32::from(lanes) >> (2 * lane) & 3)
}

/// The operand of `s_getreg_b32` and `s_setreg_b32`: a register, and a range of its bits.
fn hardware_register(imm: i32) -> String {
    let (id, offset, width) = (imm & 63, imm >> 6 & 31, (imm >> 11) + 1);
    let name = match id {
        1 => "HW_REG_MODE",
        2 => "HW_REG_STATUS",
        20 => "HW_REG_FLAT_SCR_LO",
        21 => "HW_REG_FLAT_SCR_HI",
        23 => "HW_REG_HW_ID1",
        24 => "HW_REG_HW_ID2",
        29 => "HW_REG_SHADER_CYCLES",
        _ => &id.to_string(),
    };
    if (offset, width) == (0, 32) { format!("hwreg({name})") } else { format!("hwreg({name}, {offset}, {width})") }
}

/// The pattern of `ds_swizzle_b32`: a quad permutation, or masks that are applied to the lane number.
fn swizzle(imm: u32) -> String {
    let (and, or, xor) = (imm & 31, imm >> 5 & 31, imm >> 10 & 31);
    let group = 32 - and;
    let pattern = match imm >> 8 {
        0x80 => quad_lanes(imm as u8).fold("QUAD_PERM".to_string(), |text, lane| format!("{text},{lane}")),
        0x81.. => return imm.to_string(),
        _ if and == 31 && or == 0 && xor.is_power_of_two() => format!("SWAP,{xor}"),
        _ if and == 31 && or == 0 && xor > 0 && (xor + 1).is_power_of_two() => format!("REVERSE,{}", xor + 1),
        _ if group > 1 && group.is_power_of_two() && or < group && xor == 0 => format!("BROADCAST,{group},{or}"),
        _ => {
            let (from_zero, from_one) = (or ^ xor, (and | or) ^ xor);
            let letter = |bit: u32| ['0', 'p', 'i', '1'][(2 * (from_zero >> bit & 1) + (from_one >> bit & 1)) as usize];
            format!("BITMASK_PERM,\"{}\"", (0..5).rev().map(letter).collect::<String>())
        }
    };
    format!("swizzle({pattern})")
}

/// The name of a typed buffer access's format. Codes run through the layouts, each with the number kinds it has.
fn buffer_format(code: u8) -> String {
    const KINDS: [&str; 7] = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "FLOAT"];
    const LAYOUTS: [(&str, std::ops::Range<usize>); 14] = [
        ("8", 0..6),
        ("16", 0..7),
        ("8_8", 0..6),
        ("32", 4..7),
        ("16_16", 0..7),
        ("10_11_11", 0..7),
        ("11_11_10", 0..7),
        ("10_10_10_2", 0..6),
        ("2_10_10_10", 0..6),
        ("8_8_8_8", 0..6),
        ("32_32", 4..7),
        ("16_16_16_16", 0..7),
        ("32_32_32", 4..7),
        ("32_32_32_32", 4..7),
    ];
    let mut formats = LAYOUTS.into_iter().flat_map(|(bits, kinds)| kinds.map(move |kind| (bits, KINDS[kind])));
    match code.checked_sub(1).map(|index| formats.nth(index.into())) {
        None => "[BUF_FMT_INVALID]".to_string(),
        Some(None) => code.to_string(),
        Some(Some((bits, kind))) => format!("[BUF_FMT_{bits}_{kind}]"),
    }
}
