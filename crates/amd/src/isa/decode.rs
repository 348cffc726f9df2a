//! Bytes to instructions.

use super::fields::{buffer, code, dpp, ds, exp, flat, image, layout, sdwa, smem, sop, vintrp, vop, vop3, vop3p};
use super::{
    Dim, Dpp8, Dpp16, DppControl, Extension, Flags, Format, Inline, Inst, Omod, Opcode, Operand, Reg, Sdwa, Select,
    Traits, Type, Unused, WaveSize,
};

/// An instruction and its place, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub offset: u32,
    pub size: u32,
    pub inst: Inst,
}

impl Decoded {
    /// Where a branch goes, in bytes. `None` for other instructions, and for a target before the code.
    pub(crate) fn branch_target(&self) -> Option<u32> {
        self.inst.opcode.is_branch().then(|| (self.offset + 4).checked_add_signed(4 * self.inst.mods.imm))?
    }
}

/// Bytes that are no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at byte {offset:#x}: {reason}")]
pub struct DecodeError {
    pub offset: usize,
    pub reason: &'static str,
}

type Outcome<T = ()> = Result<T, &'static str>;

const TRUNCATED: &str = "the code ends inside an instruction";
const OMODS: [Omod; 4] = [Omod::None, Omod::Mul2, Omod::Mul4, Omod::Div2];

/// Decodes the instruction at byte `offset`. It may still be one that [`check`](super::check) refuses.
#[inline]
pub fn decode(bytes: &[u8], offset: usize, wave: WaveSize) -> Result<Decoded, DecodeError> {
    let (words, _) = bytes.get(offset..).unwrap_or_default().as_chunks();
    let mut reader =
        Reader { words, wave, bits: 0, length: 1, has_literal: false, inst: Inst::with_imm(Opcode::s_nop, 0) };
    reader.instruction().map_err(|reason| DecodeError { offset, reason })?;
    let size = 4 * (reader.length + usize::from(reader.has_literal));
    Ok(Decoded { offset: offset as u32, size: size as u32, inst: reader.inst })
}

/// Decodes a program, up to its end or to the first `s_code_end`, after which only padding and data come.
pub fn decode_all(bytes: &[u8], wave: WaveSize) -> Result<Vec<Decoded>, DecodeError> {
    let mut program = Vec::with_capacity(bytes.len() / 5);
    let mut offset = 0;
    while offset < bytes.len() {
        let decoded = decode(bytes, offset, wave)?;
        if decoded.inst.opcode == Opcode::s_code_end {
            break;
        }
        offset += decoded.size as usize;
        program.push(decoded);
    }
    Ok(program)
}

fn format_of(word: u32) -> Outcome<Format> {
    Ok(match word >> 23 {
        0x0f8..=0x0fb => Format::Vopc,
        0x0fc..=0x0ff => Format::Vop1,
        0x000..=0x0f7 => Format::Vop2,
        0x17d => Format::Sop1,
        0x17e => Format::Sopc,
        0x17f => Format::Sopp,
        0x160..=0x17c => Format::Sopk,
        0x100..=0x15f => Format::Sop2,
        _ => match (word >> 26, flat::SEGMENT.get(word.into())) {
            (0x32, _) => Format::Vintrp,
            (0x33, _) => Format::Vop3p,
            (0x35, _) => Format::Vop3,
            (0x36, _) => Format::Ds,
            (0x37, 0) => Format::Flat,
            (0x37, 1) => Format::Scratch,
            (0x37, 2) => Format::Global,
            (0x38, _) => Format::Mubuf,
            (0x3a, _) => Format::Mtbuf,
            (0x3c, _) => Format::Mimg,
            (0x3d, _) => Format::Smem,
            (0x3e, _) => Format::Exp,
            _ => return Err("unknown encoding"),
        },
    })
}

/// The opcode behind a VOP3 number, which may be the long form of a shorter encoding.
fn long_opcode(number: u16) -> Option<Opcode> {
    let opcode = match number {
        0..vop3::VOP2_BASE => Opcode::from_number(Format::Vopc, number),
        vop3::VOP2_BASE..0x140 => Opcode::from_number(Format::Vop2, number - vop3::VOP2_BASE),
        vop3::VOP1_BASE..0x200 => Opcode::from_number(Format::Vop1, number - vop3::VOP1_BASE),
        _ => Opcode::from_number(Format::Vop3, number).or(Opcode::from_number(Format::Vop3Interp, number)),
    };
    opcode.filter(|opcode| !opcode.has(Traits::SHORT_ONLY))
}

struct Reader<'a> {
    words: &'a [[u8; 4]],
    wave: WaveSize,
    /// The first two words, as far as they belong to the instruction.
    bits: u64,
    /// Words taken so far, without the literal.
    length: usize,
    has_literal: bool,
    inst: Inst,
}

impl Reader<'_> {
    #[inline]
    fn word(&self, index: usize) -> Outcome<u32> {
        self.words.get(index).map(|&word| u32::from_le_bytes(word)).ok_or(TRUNCATED)
    }

    fn take_second_word(&mut self) -> Outcome {
        self.bits |= u64::from(self.word(1)?) << 32;
        self.length = 2;
        Ok(())
    }

    fn instruction(&mut self) -> Outcome {
        let first = self.word(0)?;
        let format = format_of(first)?;
        self.bits = first.into();
        if layout(format).words == 2 {
            self.take_second_word()?;
        }
        let number = layout(format).get_number(self.bits);
        let opcode = if format == Format::Vop3 { long_opcode(number) } else { Opcode::from_number(format, number) };
        let opcode = opcode.ok_or("unknown opcode")?;
        let format = if opcode.format() == Format::Vop3Interp { Format::Vop3Interp } else { format };
        self.inst.opcode = opcode;
        for &(flag, field) in layout(format).flags {
            self.inst.mods.flags.set(flag, field.is_set(self.bits));
        }
        match format {
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp => self.scalar_alu(format),
            Format::Smem => self.scalar_memory(),
            Format::Vop1 | Format::Vop2 | Format::Vopc => self.short_valu(format),
            Format::Vop3 => self.long_valu(),
            Format::Vop3p => self.packed_valu(),
            Format::Vintrp | Format::Vop3Interp => self.interpolation(format),
            Format::Ds => self.data_share(),
            Format::Mubuf | Format::Mtbuf => self.buffer(format),
            Format::Flat | Format::Global | Format::Scratch => self.flat(format),
            Format::Mimg => self.image(),
            Format::Exp | Format::Pseudo => self.export(),
        }?;
        if self.inst.overflowed { Err("registers beyond the end of their file") } else { Ok(()) }
    }

    #[inline]
    fn size(&self, ty: Type) -> u8 {
        ty.size(self.wave).unwrap_or(1)
    }

    #[inline]
    fn source(&mut self, code: u32, size: u8) -> Outcome<Operand> {
        Ok(match code {
            0..=107 | 124..=127 | 251..=253 | 256.. => Operand::Reg(Reg(code as u16), size),
            128..=208 | 240..=248 => Operand::Inline(Inline(code as u8)),
            code::LITERAL => {
                self.has_literal = true;
                Operand::Literal(self.word(self.length)?)
            }
            _ => return Err("unknown source operand"),
        })
    }

    /// Adds the results that the table lists, from their 9-bit codes.
    #[inline]
    fn defs(&mut self, codes: &[u32]) -> Outcome {
        for (&ty, &code) in self.inst.opcode.info().defs.iter().zip(codes) {
            let def = self.source(code, self.size(ty))?;
            def.reg().ok_or("a constant as a result")?;
            self.inst.push_def(def);
        }
        Ok(())
    }

    /// Adds the sources that the table lists, from their 9-bit codes. An accumulator needs none.
    #[inline]
    fn srcs(&mut self, codes: &[u32]) -> Outcome {
        let (types, tied) = (self.inst.opcode.info().srcs, self.inst.opcode.has(Traits::TIED));
        for (&ty, &code) in types[..types.len() - usize::from(tied)].iter().zip(codes) {
            let src = self.source(code, self.size(ty))?;
            self.inst.push_src(src);
        }
        if tied {
            self.inst.push_src(self.inst.def(0));
        }
        Ok(())
    }

    /// The code of the first result of a vector instruction, from its 8-bit field.
    fn vector_result(&self, field: u32) -> u32 {
        let scalar = self.inst.opcode.has(Traits::SCALAR_RESULT) || self.inst.format() == Format::Vopc;
        if scalar { field } else { vgpr(field) }
    }

    fn scalar_alu(&mut self, format: Format) -> Outcome {
        let (bits, opcode) = (self.bits, self.inst.opcode);
        self.defs(&[sop::DST.get(bits)])?;
        if !matches!(format, Format::Sopk | Format::Sopp) {
            return self.srcs(&sop::SRC.map(|field| field.get(bits)));
        }
        self.inst.mods.imm = if opcode.is_branch() { sop::IMM.get_signed(bits) } else { sop::IMM.get(bits) as i32 };
        self.srcs(&[sop::DST.get(bits)])
    }

    fn scalar_memory(&mut self) -> Outcome {
        let bits = self.bits;
        self.defs(&[smem::DATA.get(bits)])?;
        if self.inst.opcode.has(Traits::LOAD) {
            self.inst.mods.imm = smem::OFFSET.get_signed(bits);
            self.srcs(&[2 * smem::BASE_PAIR.get(bits)])?;
            let offset = self.source(smem::SOFFSET.get(bits), 1)?;
            self.inst.push_src(if offset == Operand::NULL { Operand::Off } else { offset });
        }
        Ok(())
    }

    fn short_valu(&mut self, format: Format) -> Outcome {
        let vcc = u32::from(Reg::VCC.0);
        let mut dst = if format == Format::Vopc { vcc } else { self.vector_result(vop::DST.get(self.bits)) };
        let mut srcs = [vop::SRC0.get(self.bits), vgpr(vop::SRC1.get(self.bits)), vcc];
        let marker = srcs[0];
        if matches!(marker, code::DPP8 | code::DPP8_FETCH_INACTIVE | code::DPP16 | code::SDWA) {
            self.take_second_word()?;
            srcs[0] = vgpr(vop::EXTENDED_SRC0.get(self.bits));
            self.inst.mods.extension = match marker {
                code::SDWA => Extension::Sdwa(self.sub_dword(&mut dst, &mut srcs)?),
                code::DPP16 => Extension::Dpp16(self.dpp16()?),
                _ => {
                    Extension::Dpp8(Dpp8 { selects: dpp::SELECTS.get(self.bits), fetch_inactive: marker != code::DPP8 })
                }
            };
        }
        let mut second_def = vcc;
        match self.inst.opcode {
            Opcode::v_fmaak_f32 | Opcode::v_fmaak_f16 => srcs[2] = code::LITERAL,
            Opcode::v_fmamk_f32 | Opcode::v_fmamk_f16 => srcs = [srcs[0], code::LITERAL, srcs[1]],
            Opcode::v_swap_b32 if srcs[0] < 256 => return Err("v_swap_b32 of something other than a VGPR"),
            Opcode::v_swap_b32 => (second_def, srcs[1]) = (srcs[0], dst),
            _ => {}
        }
        self.defs(&[dst, second_def])?;
        self.srcs(&srcs)
    }

    fn dpp16(&mut self) -> Outcome<Dpp16> {
        let (bits, mods) = (self.bits, &mut self.inst.mods);
        for i in 0..self.inst.opcode.info().srcs.len().min(2) {
            mods.neg |= (dpp::NEG[i].get(bits) as u8) << i;
            mods.abs |= (dpp::ABS[i].get(bits) as u8) << i;
        }
        Ok(Dpp16 {
            control: DppControl::from_code(dpp::CONTROL.get(bits)).ok_or("unknown DPP pattern")?,
            row_mask: dpp::ROW_MASK.get(bits) as u8,
            bank_mask: dpp::BANK_MASK.get(bits) as u8,
            bound_ctrl: dpp::BOUND_CTRL.is_set(bits),
            fetch_inactive: dpp::FETCH_INACTIVE.is_set(bits),
        })
    }

    /// Reads the SDWA word, which can also change the codes of the result and the sources.
    fn sub_dword(&mut self, dst: &mut u32, srcs: &mut [u32; 3]) -> Outcome<Sdwa> {
        const UNKNOWN: &str = "unknown SDWA selection";
        let (bits, info, mods) = (self.bits, self.inst.opcode.info(), &mut self.inst.mods);
        let select = |code: u32| Select::ALL.get(code as usize).copied().ok_or(UNKNOWN);
        let mut selects = Sdwa::default();
        if info.format != Format::Vopc {
            selects.dst = select(sdwa::DST_SELECT.get(bits))?;
            let choices = [Unused::Pad, Unused::SignExtend, Unused::Preserve];
            selects.unused = *choices.get(sdwa::UNUSED.get(bits) as usize).ok_or(UNKNOWN)?;
            mods.flags.set(Flags::CLAMP, sdwa::CLAMP.is_set(bits));
            mods.omod = OMODS[sdwa::OMOD.get(bits) as usize];
        } else if sdwa::HAS_MASK_DST.is_set(bits) {
            *dst = sdwa::MASK_DST.get(bits);
        }
        for (i, src) in srcs.iter_mut().enumerate().take(info.srcs.len().min(2)) {
            selects.src[i] = select(sdwa::SELECT[i].get(bits))?;
            selects.sign_extend[i] = sdwa::SIGN_EXTEND[i].is_set(bits);
            mods.neg |= (sdwa::NEG[i].get(bits) as u8) << i;
            mods.abs |= (sdwa::ABS[i].get(bits) as u8) << i;
            if sdwa::SCALAR[i].is_set(bits) {
                *src &= 0xff;
            }
        }
        Ok(selects)
    }

    fn long_valu(&mut self) -> Outcome {
        let (bits, info) = (self.bits, self.inst.opcode.info());
        self.defs(&[self.vector_result(vop3::DST.get(bits)), vop3::CARRY_OUT.get(bits)])?;
        self.srcs(&vop3::SRC.map(|field| field.get(bits)))?;
        let mods = &mut self.inst.mods;
        mods.neg = vop3::NEG.get(bits) as u8;
        mods.omod = OMODS[vop3::OMOD.get(bits) as usize];
        if info.defs.len() < 2 {
            mods.abs = vop3::ABS.get(bits) as u8;
            mods.op_sel = vop3::OP_SEL.get(bits) as u8;
        }
        if info.format.is_short_valu() && !self.inst.needs_vop3() {
            self.inst.mods.flags |= Flags::FORCE_VOP3;
        }
        Ok(())
    }

    fn packed_valu(&mut self) -> Outcome {
        let (bits, opcode) = (self.bits, self.inst.opcode);
        let present = (1 << opcode.info().srcs.len()) - 1;
        let mods = &mut self.inst.mods;
        mods.neg = vop3::NEG.get(bits) as u8 & present;
        mods.op_sel = vop3p::OP_SEL.get(bits) as u8 & present;
        mods.op_sel_hi = (vop3p::OP_SEL_HI.get(bits) | vop3p::OP_SEL_HI_SRC2.get(bits) << 2) as u8 & present;
        *(if opcode.has(Traits::MIXED) { &mut mods.abs } else { &mut mods.neg_hi }) =
            vop3p::NEG_HI.get(bits) as u8 & present;
        self.defs(&[vgpr(vop3::DST.get(bits))])?;
        self.srcs(&vop3::SRC.map(|field| field.get(bits)))
    }

    fn interpolation(&mut self, format: Format) -> Outcome {
        let (bits, mods) = (self.bits, &mut self.inst.mods);
        if format == Format::Vintrp {
            (mods.slot, mods.channel) = (vintrp::ATTRIBUTE.get(bits) as u8, vintrp::CHANNEL.get(bits) as u8);
            if self.inst.opcode == Opcode::v_interp_mov_f32 {
                mods.imm = vintrp::SRC.get(bits) as i32;
            }
            self.defs(&[vgpr(vintrp::DST.get(bits))])?;
            return self.srcs(&[vgpr(vintrp::SRC.get(bits))]);
        }
        (mods.slot, mods.channel) = (vop3::ATTRIBUTE.get(bits) as u8, vop3::CHANNEL.get(bits) as u8);
        (mods.neg, mods.abs) = (vop3::NEG.get(bits) as u8 >> 1, vop3::ABS.get(bits) as u8 >> 1);
        (mods.op_sel, mods.omod) = (vop3::OP_SEL.get(bits) as u8, OMODS[vop3::OMOD.get(bits) as usize]);
        self.defs(&[vgpr(vop3::DST.get(bits))])?;
        self.srcs(&[vop3::SRC[1].get(bits), vop3::SRC[2].get(bits)])
    }

    fn data_share(&mut self) -> Outcome {
        let bits = self.bits;
        if ds::GDS.is_set(bits) {
            return Err("GDS access is not supported");
        }
        self.inst.mods.imm = ds::OFFSET.get(bits) as i32;
        self.defs(&[vgpr(ds::DST.get(bits))])?;
        self.srcs(&ds::SRC.map(|field| vgpr(field.get(bits))))
    }

    /// Adds the result of a vector memory instruction, and returns the data that it writes.
    fn memory_data(&mut self, dst: u32, data: u32) -> Option<Operand> {
        let (opcode, mods) = (self.inst.opcode, self.inst.mods);
        if let Some(size) = opcode.memory_result_size(&mods) {
            self.inst.push_def(Operand::vgpr(dst as u16, size));
        }
        opcode.memory_data_size(&mods).map(|size| Operand::vgpr(data as u16, size))
    }

    fn buffer(&mut self, format: Format) -> Outcome {
        let bits = self.bits;
        if self.inst.opcode.info().srcs.is_empty() {
            return Ok(());
        }
        if format == Format::Mtbuf {
            self.inst.mods.slot = buffer::FORMAT.get(bits) as u8;
        } else if buffer::LDS.is_set(bits) {
            return Err("loads into LDS are not supported");
        }
        self.inst.mods.imm = buffer::OFFSET.get(bits) as i32;
        if let Some(data) = self.memory_data(buffer::DATA.get(bits), buffer::DATA.get(bits)) {
            self.inst.push_src(data);
        }
        let resource = self.source(4 * buffer::RESOURCE_QUAD.get(bits), 4)?;
        let offset = self.source(buffer::SOFFSET.get(bits), 1)?;
        let address = optional_vgpr(buffer::ADDRESS.get(bits), self.inst.mods.buffer_address_size());
        [address, resource, offset].into_iter().for_each(|src| self.inst.push_src(src));
        Ok(())
    }

    fn flat(&mut self, format: Format) -> Outcome {
        let bits = self.bits;
        if flat::LDS.is_set(bits) {
            return Err("loads into LDS are not supported");
        }
        self.inst.mods.imm = flat::OFFSET.get_signed(bits);
        let saddr = flat::SADDR.get(bits);
        let (address_size, scalar) = match (format, saddr == u32::from(Reg::NULL.0)) {
            (Format::Flat, _) => (2, None),
            (Format::Global, true) => (2, Some(Operand::Off)),
            (Format::Global, false) => (1, Some(self.source(saddr, 2)?)),
            (_, true) => (1, Some(Operand::Off)),
            _ if saddr == flat::NO_ADDRESS => (0, Some(Operand::Off)),
            _ => (0, Some(self.source(saddr, 1)?)),
        };
        self.inst.push_src(optional_vgpr(flat::ADDRESS.get(bits), address_size));
        let data = self.memory_data(flat::DST.get(bits), flat::DATA.get(bits));
        data.into_iter().chain(scalar).for_each(|src| self.inst.push_src(src));
        Ok(())
    }

    fn image(&mut self) -> Outcome {
        let (bits, opcode) = (self.bits, self.inst.opcode);
        if image::R128.is_set(bits) {
            return Err("128-bit image descriptors are not supported");
        }
        self.inst.mods.dmask = image::DMASK.get(bits) as u8;
        self.inst.mods.dim = Dim::ALL[image::DIM.get(bits) as usize];
        if let Some(data) = self.memory_data(image::DATA.get(bits), image::DATA.get(bits)) {
            self.inst.push_src(data);
        }
        let (first, count) = (image::ADDRESS.get(bits) as u16, opcode.image_address_size(&self.inst.mods));
        self.length += image::NSA_WORDS.get(bits) as usize;
        let listed = self.words.get(2..self.length).ok_or(TRUNCATED)?.as_flattened();
        self.inst.push_src(Operand::vgpr(first, if listed.is_empty() { count } else { 1 }));
        if !listed.is_empty() {
            for &index in listed.get(..usize::from(count) - 1).ok_or("too few image addresses")? {
                self.inst.push_src(Operand::vgpr(index.into(), 1));
            }
        }
        let resource = self.source(4 * image::RESOURCE_QUAD.get(bits), 8)?;
        self.inst.push_src(resource);
        if opcode.has(Traits::SAMPLER) {
            let sampler = self.source(4 * image::SAMPLER_QUAD.get(bits), 4)?;
            self.inst.push_src(sampler);
        }
        Ok(())
    }

    fn export(&mut self) -> Outcome {
        let bits = self.bits;
        self.inst.mods.dmask = exp::ENABLE.get(bits) as u8;
        self.inst.mods.slot = exp::TARGET.get(bits) as u8;
        for (index, field) in exp::SRC.iter().enumerate() {
            self.inst.push_src(optional_vgpr(field.get(bits), self.inst.mods.exports_source(index).into()));
        }
        Ok(())
    }
}

const fn vgpr(index: u32) -> u32 {
    256 + index
}

fn optional_vgpr(index: u32, size: u8) -> Operand {
    if size == 0 { Operand::Off } else { Operand::vgpr(index as u16, size) }
}
