//! Picks the shortest encoding, now that registers are known.
//!
//! ```text
//! v_sub_f32_e64 v0, v1, s2               v_subrev_f32_e32 v0, s2, v1
//! v_fma_f32 v3, v0, v1, v3          =>   v_fmac_f32_e32 v3, v0, v1
//! s_mov_b32 s0, 0xffff8000               s_movk_i32 s0, 0x8000
//! ```

use super::Program;
use crate::isa::{Extension, Flags, Format, Inline, Inst, Modifiers, Omod, Opcode, Operand, Type};

pub(super) fn shorten(program: &mut Program) {
    for inst in program.blocks.iter_mut().flat_map(|block| &mut block.insts) {
        let shorter = match (inst.format(), inst.literal()) {
            (Format::Vop2 | Format::Vopc, _) if inst.needs_vop3() => two_sources(inst),
            (Format::Vop3 | Format::Vop3p, _) => multiply_add(inst),
            (Format::Sop1 | Format::Vop1, Some(bits)) => constant_move(inst, bits),
            (Format::Sop2 | Format::Sopc, Some(bits)) => small_immediate(inst, bits),
            _ => None,
        };
        if let Some(shorter) = shorter {
            *inst = shorter;
        }
    }
}

/// Gets a VGPR into the second place, and a negation into the opcode.
fn two_sources(inst: &Inst) -> Option<Inst> {
    let fits = |inst: &Inst| !inst.needs_vop3();
    let either_way = |inst: Inst| Some(inst).filter(fits).or_else(|| inst.swapped().filter(fits));
    either_way(*inst).or_else(|| either_way(absorb_negation(inst).or_else(|| absorb_negation(&inst.swapped()?))?))
}

/// `a + -b` is `a - b`, and the other way round.
fn absorb_negation(inst: &Inst) -> Option<Inst> {
    let mut plain = *inst;
    plain.opcode = match inst.opcode {
        _ if inst.mods.neg != 2 => return None,
        Opcode::v_add_f32 => Opcode::v_sub_f32,
        Opcode::v_sub_f32 => Opcode::v_add_f32,
        Opcode::v_add_f16 => Opcode::v_sub_f16,
        Opcode::v_sub_f16 => Opcode::v_add_f16,
        _ => return None,
    };
    plain.mods.neg = 0;
    Some(plain)
}

/// The VOP2 forms of a multiply-add: accumulating, with a literal addend, or with a literal factor.
fn multiply_add(inst: &Inst) -> Option<Inst> {
    use Opcode::*;
    let (accumulating, with_literal) = match inst.opcode {
        v_fma_f32 => (v_fmac_f32, Some((v_fmaak_f32, v_fmamk_f32))),
        v_fma_f16 => (v_fmac_f16, Some((v_fmaak_f16, v_fmamk_f16))),
        v_fma_legacy_f32 => (v_fmac_legacy_f32, None),
        v_pk_fma_f16 => (v_pk_fmac_f16, None),
        v_dot4_i32_i8 => (v_dot4c_i32_i8, None),
        _ => return None,
    };
    let mods = &inst.mods;
    let packed = inst.format() == Format::Vop3p;
    let plain = mods.neg | mods.abs | mods.neg_hi | mods.op_sel == 0 && mods.omod == Omod::None;
    // The two encodings of packed operations do not agree on the upper half of a constant.
    let halves_agree = !packed || (mods.op_sel_hi == 7 && !inst.srcs().any(Operand::is_constant));
    if !plain || !halves_agree || mods.has(Flags::CLAMP) {
        return None;
    }
    let (dst, addend) = (inst.def(0), inst.src(2));
    let (a, b) = if inst.src(1).is_vgpr() { (inst.src(0), inst.src(1)) } else { (inst.src(1), inst.src(0)) };
    let literal = |src| matches!(src, Operand::Literal(_));
    let (opcode, srcs) = match with_literal {
        _ if b.is_vgpr() && addend == dst => (accumulating, [a, b, addend]),
        Some((fmaak, _)) if b.is_vgpr() && literal(addend) => (fmaak, [a, b, addend]),
        Some((_, fmamk)) if addend.is_vgpr() && literal(a) => (fmamk, [b, a, addend]),
        Some((_, fmamk)) if addend.is_vgpr() && literal(b) => (fmamk, [a, b, addend]),
        _ => return None,
    };
    Some(inst.rebuilt(opcode, &[dst], &srcs).with(Modifiers::default()))
}

/// Makes a constant without a literal. None of these forms writes scc.
fn constant_move(inst: &Inst, bits: u32) -> Option<Inst> {
    let dst = [inst.def(0)];
    let reversed = Inline::find(bits.reverse_bits().into(), Type::B32).map(Operand::Inline);
    let (start, ones) = (bits.trailing_zeros(), bits.count_ones());
    match inst.opcode {
        Opcode::v_mov_b32 if inst.mods.extension == Extension::None => {
            Some(inst.rebuilt(Opcode::v_bfrev_b32, &dst, &[reversed?]))
        }
        Opcode::s_mov_b32 if i16::try_from(bits as i32).is_ok() => {
            Some(inst.rebuilt(Opcode::s_movk_i32, &dst, &[]).with(Modifiers::imm(bits as i32 & 0xffff)))
        }
        Opcode::s_mov_b32 if start + ones + bits.leading_zeros() == 32 && ones < 32 => {
            Some(inst.rebuilt(Opcode::s_bfm_b32, &dst, &[Operand::b32(ones), Operand::b32(start)]))
        }
        Opcode::s_mov_b32 => Some(inst.rebuilt(Opcode::s_brev_b32, &dst, &[reversed?])),
        _ => None,
    }
}

/// The SOPK form of a scalar operation on a register and a 16-bit constant.
fn small_immediate(inst: &Inst, bits: u32) -> Option<Inst> {
    let inst = if inst.src(0).is_constant() { inst.swapped()? } else { *inst };
    let register = inst.src(0);
    register.reg().filter(|reg| reg.0 < 128)?;
    let (signed, unsigned) = (i16::try_from(bits as i32).is_ok(), u16::try_from(bits).is_ok());
    let in_place = signed && inst.def(0) == register;
    // s_cmp has its six signed and six unsigned conditions from number 0, and s_cmpk the same from 3.
    let compare = |number: u16| Opcode::from_number(Format::Sopk, number + 3);
    let (opcode, defs): (_, &[_]) = match (inst.opcode, inst.format(), inst.opcode.info().number) {
        (Opcode::s_add_i32, ..) if in_place => (Opcode::s_addk_i32, &[register]),
        (Opcode::s_mul_i32, ..) if in_place => (Opcode::s_mulk_i32, &[register]),
        (_, Format::Sopc, number @ 0..6) if signed => (compare(number)?, &[]),
        (_, Format::Sopc, number @ 6..12) if unsigned => (compare(number)?, &[]),
        _ => return None,
    };
    Some(inst.rebuilt(opcode, defs, &[register]).with(Modifiers::imm(bits as i32 & 0xffff)))
}
