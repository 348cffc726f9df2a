//! The scalar ALU.

use prismc_machine::sim::{Spread, Value};

use super::condition::Condition;
use super::integer::{Exact, extend, field, leading_bits, lowest_bit, ones, saturate, width};
use super::wave::Wave;
use super::{Result, fault};
use crate::isa::{Format, Inst, Opcode, Operand, Reg, Traits, Type};

/// What an operation leaves in scc.
#[derive(Clone, Copy)]
enum Flag {
    Kept,
    NonZero,
    /// The exact result does not fit: a carry, a borrow or a signed overflow.
    Overflow,
    /// The first two sources compare so.
    Compare(Condition),
}

/// The meaning of a scalar opcode. Its function takes two sources and scc. The second source is the immediate for
/// SOPK, and exec for the opcodes that change exec.
#[derive(Clone, Copy)]
pub(super) struct ScalarOp {
    function: Exact,
    signed: bool,
    spread: Spread,
    flag: Flag,
}

const fn unsigned(spread: Spread, flag: Flag, function: Exact) -> ScalarOp {
    ScalarOp { function, signed: false, spread, flag }
}

const fn signed(spread: Spread, flag: Flag, function: Exact) -> ScalarOp {
    ScalarOp { function, signed: true, spread, flag }
}

/// One bit for each group of four that has a bit set, in the group's lowest place.
fn any_in_quad(mask: i128) -> i128 {
    (mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111_1111_1111_1111
}

impl ScalarOp {
    pub fn of(opcode: Opcode) -> Option<ScalarOp> {
        Self::comparison(opcode).or_else(|| Self::arithmetic(opcode)).or_else(|| Self::logic(opcode))
    }

    fn comparison(opcode: Opcode) -> Option<ScalarOp> {
        let name = opcode.name();
        let (condition, ty) = name.strip_prefix("s_cmp_").or_else(|| name.strip_prefix("s_cmpk_"))?.split_once('_')?;
        let flag = Flag::Compare(Condition::named(condition)?);
        Some(ScalarOp { function: |_, _, _| 0, signed: ty.starts_with('i'), spread: Spread::Everywhere, flag })
    }

    fn arithmetic(opcode: Opcode) -> Option<ScalarOp> {
        use Flag::*;
        use Opcode::*;
        use Spread::*;
        let (less, greater) = (Compare(Condition::LESS), Compare(Condition::GREATER));
        Some(match opcode {
            s_add_u32 => unsigned(Upward, Overflow, |a, b, _| a + b),
            s_sub_u32 => unsigned(Upward, Overflow, |a, b, _| a - b),
            s_add_i32 | s_addk_i32 => signed(Upward, Overflow, |a, b, _| a + b),
            s_sub_i32 => signed(Upward, Overflow, |a, b, _| a - b),
            s_addc_u32 => unsigned(Upward, Overflow, |a, b, carry| a + b + carry),
            s_subb_u32 => unsigned(Upward, Overflow, |a, b, borrow| a - b - borrow),
            s_lshl1_add_u32 => unsigned(Upward, Overflow, |a, b, _| (a << 1) + b),
            s_lshl2_add_u32 => unsigned(Upward, Overflow, |a, b, _| (a << 2) + b),
            s_lshl3_add_u32 => unsigned(Upward, Overflow, |a, b, _| (a << 3) + b),
            s_lshl4_add_u32 => unsigned(Upward, Overflow, |a, b, _| (a << 4) + b),
            s_mul_i32 | s_mulk_i32 => signed(Upward, Kept, |a, b, _| a * b),
            s_mul_hi_u32 => unsigned(Everywhere, Kept, |a, b, _| (a * b) >> 32),
            s_mul_hi_i32 => signed(Everywhere, Kept, |a, b, _| (a * b) >> 32),
            s_min_u32 => unsigned(Everywhere, less, |a, b, _| a.min(b)),
            s_min_i32 => signed(Everywhere, less, |a, b, _| a.min(b)),
            s_max_u32 => unsigned(Everywhere, greater, |a, b, _| a.max(b)),
            s_max_i32 => signed(Everywhere, greater, |a, b, _| a.max(b)),
            s_abs_i32 => signed(Everywhere, NonZero, |a, _, _| a.abs()),
            s_absdiff_i32 => signed(Everywhere, NonZero, |a, b, _| field(a - b, 0, 32, true).abs()),
            s_bcnt1_i32_b32 | s_bcnt1_i32_b64 => unsigned(Everywhere, NonZero, |a, _, _| a.count_ones().into()),
            s_bcnt0_i32_b32 => unsigned(Everywhere, NonZero, |a, _, _| (32 - a.count_ones()).into()),
            s_bcnt0_i32_b64 => unsigned(Everywhere, NonZero, |a, _, _| (64 - a.count_ones()).into()),
            s_ff1_i32_b32 | s_ff1_i32_b64 => unsigned(FromField, Kept, |a, _, _| lowest_bit(a)),
            s_ff0_i32_b32 | s_ff0_i32_b64 => signed(FromField, Kept, |a, _, _| lowest_bit(!a)),
            s_flbit_i32_b32 => unsigned(FromField, Kept, |a, _, _| leading_bits(a, 32)),
            s_flbit_i32_b64 => unsigned(FromField, Kept, |a, _, _| leading_bits(a, 64)),
            s_flbit_i32 => signed(FromField, Kept, |a, _, _| leading_bits(a, 32)),
            s_flbit_i32_i64 => signed(FromField, Kept, |a, _, _| leading_bits(a, 64)),
            _ => return None,
        })
    }

    fn logic(opcode: Opcode) -> Option<ScalarOp> {
        use Opcode::*;
        let function: Exact = match opcode {
            s_mov_b32 | s_mov_b64 => |a, _, _| a,
            s_movk_i32 => |_, k, _| k,
            s_cmovk_i32 => |old, k, scc| if scc != 0 { k } else { old },
            s_cselect_b32 | s_cselect_b64 | s_cmov_b32 | s_cmov_b64 => |a, b, scc| if scc != 0 { a } else { b },
            s_not_b32 | s_not_b64 => |a, _, _| !a,
            s_and_b32 | s_and_b64 | s_and_saveexec_b32 | s_and_saveexec_b64 => |a, b, _| a & b,
            s_or_b32 | s_or_b64 | s_or_saveexec_b32 | s_or_saveexec_b64 => |a, b, _| a | b,
            s_xor_b32 | s_xor_b64 | s_xor_saveexec_b32 | s_xor_saveexec_b64 => |a, b, _| a ^ b,
            s_nand_b32 | s_nand_b64 | s_nand_saveexec_b32 | s_nand_saveexec_b64 => |a, b, _| !(a & b),
            s_nor_b32 | s_nor_b64 | s_nor_saveexec_b32 | s_nor_saveexec_b64 => |a, b, _| !(a | b),
            s_xnor_b32 | s_xnor_b64 | s_xnor_saveexec_b32 | s_xnor_saveexec_b64 => |a, b, _| !(a ^ b),
            s_andn2_b32 | s_andn2_b64 | s_andn2_saveexec_b32 | s_andn2_saveexec_b64 => |a, b, _| a & !b,
            s_andn2_wrexec_b32 | s_andn2_wrexec_b64 => |a, b, _| a & !b,
            s_orn2_b32 | s_orn2_b64 | s_orn2_saveexec_b32 | s_orn2_saveexec_b64 => |a, b, _| a | !b,
            s_andn1_saveexec_b32 | s_andn1_saveexec_b64 | s_andn1_wrexec_b32 | s_andn1_wrexec_b64 => |a, b, _| !a & b,
            s_orn1_saveexec_b32 | s_orn1_saveexec_b64 => |a, b, _| !a | b,
            s_lshl_b32 => |a, b, _| a << (b & 31),
            s_lshl_b64 => |a, b, _| a << (b & 63),
            s_lshr_b32 | s_ashr_i32 => |a, b, _| a >> (b & 31),
            s_lshr_b64 | s_ashr_i64 => |a, b, _| a >> (b & 63),
            s_bfe_u32 => |a, b, _| field(a, b & 31, b >> 16 & 127, false),
            s_bfe_i32 => |a, b, _| field(a, b & 31, b >> 16 & 127, true),
            s_bfe_u64 => |a, b, _| field(a, b & 63, b >> 16 & 127, false),
            s_bfe_i64 => |a, b, _| field(a, b & 63, b >> 16 & 127, true),
            s_bfm_b32 => |count, offset, _| ones(count & 31) << (offset & 31),
            s_bfm_b64 => |count, offset, _| ones(count & 63) << (offset & 63),
            s_sext_i32_i8 => |a, _, _| field(a, 0, 8, true),
            s_sext_i32_i16 => |a, _, _| field(a, 0, 16, true),
            s_brev_b32 => |a, _, _| (a as u32).reverse_bits().into(),
            s_brev_b64 => |a, _, _| (a as u64).reverse_bits().into(),
            s_bitset0_b32 => |bit, old, _| old & !(1 << (bit & 31)),
            s_bitset0_b64 => |bit, old, _| old & !(1 << (bit & 63)),
            s_bitset1_b32 => |bit, old, _| old | 1 << (bit & 31),
            s_bitset1_b64 => |bit, old, _| old | 1 << (bit & 63),
            s_bitcmp0_b32 => |a, bit, _| !a >> (bit & 31) & 1,
            s_bitcmp0_b64 => |a, bit, _| !a >> (bit & 63) & 1,
            s_bitcmp1_b32 => |a, bit, _| a >> (bit & 31) & 1,
            s_bitcmp1_b64 => |a, bit, _| a >> (bit & 63) & 1,
            s_pack_ll_b32_b16 => |a, b, _| a & 0xffff | b << 16,
            s_pack_lh_b32_b16 => |a, b, _| a & 0xffff | b & 0xffff_0000,
            s_pack_hh_b32_b16 => |a, b, _| a >> 16 | b & 0xffff_0000,
            s_wqm_b32 | s_wqm_b64 => |a, _, _| any_in_quad(a) * 15,
            s_quadmask_b32 | s_quadmask_b64 => |a, _, _| (0..16).map(|n| (any_in_quad(a) >> (4 * n) & 1) << n).sum(),
            s_bitreplicate_b64_b32 => |a, _, _| (0..32).map(|n| ((a >> n & 1) * 3) << (2 * n)).sum(),
            _ => return None,
        };
        let signed = matches!(opcode, s_movk_i32 | s_cmovk_i32 | s_ashr_i32 | s_ashr_i64 | s_bfe_i32 | s_bfe_i64);
        let flag = if opcode.has(Traits::WRITES_SCC) { Flag::NonZero } else { Flag::Kept };
        Some(ScalarOp { function, signed, spread: Spread::Bitwise, flag })
    }

    pub fn execute(&self, wave: &mut Wave, inst: &Inst) -> Result<()> {
        use Opcode::*;
        let info = inst.opcode.info();
        let changes_exec = inst.opcode.has(Traits::WRITES_EXEC);
        let result_type = info.defs.first().copied().unwrap_or(Type::B32);
        let types = [0, 1].map(|index| info.srcs.get(index).copied().unwrap_or(result_type));
        // The 32-bit forms work on the low half of exec, whatever the size of the wave.
        let exec = Operand::Reg(Reg::EXEC, (width(result_type) / 32) as u8);
        let second = match info.format {
            Format::Sopk => Value::new(extend(inst.mods.imm as u64, 16, self.signed) as u64),
            _ => wave.scalar_source(if changes_exec { exec } else { inst.src(1) }, types[1], self.signed),
        };
        let scc = if inst.opcode.has(Traits::READS_SCC) { wave.scc() } else { Value::new(0) };
        let sources = [wave.scalar_source(inst.src(0), types[0], self.signed), second, scc];

        let number = |bits: u64, index: usize| extend(bits, width(types[index]), self.signed);
        let exact = |[a, b, scc]: [u64; 3]| (self.function)(number(a, 0), number(b, 1), scc.into());
        let mask = ones(width(result_type).into()) as u64;
        let mut result = self.spread.apply(sources, &|sources| exact(sources) as u64 & mask);
        result.undefined &= mask;
        let test = |test: &dyn Fn([u64; 3]) -> bool| Spread::Everywhere.apply(sources, &|sources| test(sources).into());
        match self.flag {
            Flag::Kept => {}
            Flag::NonZero => {
                let known = result.undefined == 0 || result.bits & !result.undefined != 0;
                wave.set_scc(Value { bits: (result.bits != 0).into(), undefined: (!known).into() });
            }
            Flag::Overflow => {
                wave.set_scc(test(&|sources| saturate(exact(sources), 32, self.signed) != exact(sources)))
            }
            Flag::Compare(condition) => wave.set_scc(test(&|[a, b, _]| condition.holds(number(a, 0), number(b, 1)))),
        }

        let keeps_new =
            matches!(inst.opcode, s_andn1_wrexec_b32 | s_andn1_wrexec_b64 | s_andn2_wrexec_b32 | s_andn2_wrexec_b64);
        wave.set_scalar(inst.def(0), if changes_exec && !keeps_new { second } else { result });
        if changes_exec {
            wave.set_scalar(exec, result);
        }
        if inst.writes_exec() && result.undefined & wave.all_lanes() != 0 {
            return Err(fault!("an undefined value reaches exec"));
        }
        Ok(())
    }
}
