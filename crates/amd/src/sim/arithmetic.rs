//! What each vector ALU opcode computes in one lane.
//!
//! The operand types in the instruction table give widths and formats, so one entry here serves the 16-, 32- and 64-bit
//! and the packed forms of an operation.

use half::f16;
use prismc_ir::Alu;
use prismc_machine::sim::Spread;
use prismc_workload::f16_toward_zero;

use super::condition::Condition;
use super::integer::{Exact, field, leading_bits, lowest_bit, ones, saturate};
use crate::isa::Opcode::{self, *};
use crate::isa::Type;

/// An operation in `f64`, which is wide enough that rounding its result again to 32 or 16 bits is harmless.
pub(super) type Real = fn(f64, f64, f64) -> f64;

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    /// On the sources' bits, as integers.
    Integer(Exact),
    /// On the sources' values. An integer result is truncated and saturated, and NaN gives zero.
    Real(Real),
    /// The IR's reference result for an operation whose last bits the hardware manual leaves open.
    Approximate(Alu),
    Compare(Condition),
    /// Whether the first source is in one of the float classes that the second lists.
    Class,
}

#[derive(Clone, Copy)]
pub(super) struct VectorOp {
    pub meaning: Meaning,
    /// Whether integer sources and results are signed.
    pub signed: bool,
    pub spread: Spread,
}

impl VectorOp {
    pub fn of(opcode: Opcode) -> Option<VectorOp> {
        // Mnemonics name signed operands `i32`, `i24` and so on.
        let names_signed = |part: &str| part.strip_prefix('i').is_some_and(|bits| bits.parse::<u8>().is_ok());
        let signed = opcode.name().split('_').any(names_signed) || opcode.name().starts_with("v_ldexp");
        let integer = |spread| move |function| (Meaning::Integer(function), spread);
        let real = |spread| move |function| (Meaning::Real(function), spread);
        let (meaning, spread) = (comparison(opcode).map(|meaning| (meaning, Spread::Everywhere)))
            .or_else(|| bitwise(opcode).map(integer(Spread::Bitwise)))
            .or_else(|| carrying(opcode).map(integer(Spread::Upward)))
            .or_else(|| other_integer(opcode).map(integer(Spread::Everywhere)))
            .or_else(|| float(opcode).map(real(Spread::Everywhere)))
            .or_else(|| approximate(opcode).map(|alu| (Meaning::Approximate(alu), Spread::Everywhere)))
            .or_else(|| partial(opcode))?;
        Some(VectorOp { meaning, signed, spread })
    }
}

fn comparison(opcode: Opcode) -> Option<Meaning> {
    let name = opcode.name();
    match name.strip_prefix("v_cmp_").or_else(|| name.strip_prefix("v_cmpx_"))?.split_once('_')?.0 {
        "class" => Some(Meaning::Class),
        condition => Condition::named(condition).map(Meaning::Compare),
    }
}

/// The bit that stands for a float's class in the mask of `v_cmp_class`.
pub(super) fn class_bit(bits: u64, ty: Type) -> u32 {
    let (fraction_bits, exponent_bits) = match ty {
        Type::F16 => (10, 5),
        Type::F32 => (23, 8),
        _ => (52, 11),
    };
    let (fraction, exponent) = (bits & ((1 << fraction_bits) - 1), bits >> fraction_bits & ((1 << exponent_bits) - 1));
    let magnitude = match (exponent, fraction) {
        (0, 0) => 0,
        (0, _) => 1,
        _ if exponent + 1 < 1 << exponent_bits => 2,
        (_, 0) => 3,
        // A signalling NaN, or a quiet one.
        _ => return (fraction >> (fraction_bits - 1)) as u32,
    };
    if bits >> (fraction_bits + exponent_bits) & 1 != 0 { 5 - magnitude } else { 6 + magnitude }
}

/// One byte of `v_perm_b32`'s result.
fn permuted_byte(bytes: i128, selector: i128) -> i128 {
    match selector {
        0..=7 => bytes >> (8 * selector) & 0xff,
        8..=11 => (bytes >> (16 * (selector - 8) + 15) & 1) * 0xff,
        12 => 0,
        _ => 0xff,
    }
}

fn bitwise(opcode: Opcode) -> Option<Exact> {
    Some(match opcode {
        v_mov_b32 => |a, _, _| a,
        v_cndmask_b32 => |a, b, chosen| if chosen != 0 { b } else { a },
        v_not_b32 => |a, _, _| !a,
        v_and_b32 => |a, b, _| a & b,
        v_or_b32 => |a, b, _| a | b,
        v_xor_b32 => |a, b, _| a ^ b,
        v_xnor_b32 => |a, b, _| !(a ^ b),
        v_or3_b32 => |a, b, c| a | b | c,
        v_xor3_b32 => |a, b, c| a ^ b ^ c,
        v_and_or_b32 => |a, b, c| a & b | c,
        v_lshl_or_b32 => |a, count, c| a << (count & 31) | c,
        v_lshlrev_b16 | v_pk_lshlrev_b16 => |count, a, _| a << (count & 15),
        v_lshlrev_b32 => |count, a, _| a << (count & 31),
        v_lshlrev_b64 => |count, a, _| a << (count & 63),
        v_lshrrev_b16 | v_ashrrev_i16 | v_pk_lshrrev_b16 | v_pk_ashrrev_i16 => |count, a, _| a >> (count & 15),
        v_lshrrev_b32 | v_ashrrev_i32 => |count, a, _| a >> (count & 31),
        v_lshrrev_b64 | v_ashrrev_i64 => |count, a, _| a >> (count & 63),
        v_bfe_u32 => |a, offset, count| field(a, offset & 31, count & 31, false),
        v_bfe_i32 => |a, offset, count| field(a, offset & 31, count & 31, true),
        v_bfi_b32 => |mask, a, b| mask & a | !mask & b,
        v_bfm_b32 => |count, offset, _| ones(count & 31) << (offset & 31),
        v_bfrev_b32 => |a, _, _| (a as u32).reverse_bits().into(),
        v_alignbit_b32 => |high, low, count| (high << 32 | low) >> (count & 31),
        v_alignbyte_b32 => |high, low, count| (high << 32 | low) >> (8 * (count & 3)),
        v_perm_b32 => |high, low, selectors| {
            (0..4).map(|n| permuted_byte(high << 32 | low, selectors >> (8 * n) & 0xff) << (8 * n)).sum()
        },
        v_pack_b32_f16 => |low, high, _| high << 16 | low,
        _ => return None,
    })
}

fn carrying(opcode: Opcode) -> Option<Exact> {
    Some(match opcode {
        v_add_nc_u32 | v_add_nc_i32 | v_add_nc_u16 | v_add_nc_i16 | v_pk_add_u16 | v_pk_add_i16 => |a, b, _| a + b,
        v_sub_nc_u32 | v_sub_nc_i32 | v_sub_nc_u16 | v_sub_nc_i16 | v_pk_sub_u16 | v_pk_sub_i16 => |a, b, _| a - b,
        v_add_co_u32 | v_add_co_ci_u32 | v_add3_u32 => |a, b, c| a + b + c,
        v_sub_co_u32 | v_sub_co_ci_u32 => |a, b, borrow| a - b - borrow,
        v_subrev_nc_u32 | v_subrev_co_u32 | v_subrev_co_ci_u32 => |a, b, borrow| b - a - borrow,
        v_mul_lo_u32 | v_mul_lo_u16 | v_pk_mul_lo_u16 => |a, b, _| a * b,
        v_mad_u16 | v_mad_i16 | v_pk_mad_u16 | v_pk_mad_i16 => |a, b, c| a * b + c,
        v_mad_u32_u16 | v_mad_i32_i16 | v_mad_u64_u32 | v_mad_i64_i32 => |a, b, c| a * b + c,
        v_mul_u32_u24 | v_mad_u32_u24 => |a, b, c| (a & 0xff_ffff) * (b & 0xff_ffff) + c,
        v_mul_i32_i24 | v_mad_i32_i24 => |a, b, c| field(a, 0, 24, true) * field(b, 0, 24, true) + c,
        v_lshl_add_u32 => |a, count, c| (a << (count & 31)) + c,
        v_add_lshl_u32 => |a, b, count| (a + b) << (count & 31),
        v_xad_u32 => |a, b, c| (a ^ b) + c,
        _ => return None,
    })
}

/// The sum of `combine` over the `width`-bit fields of two words.
fn sum_fields(a: i128, b: i128, width: i128, signed: bool, combine: fn(i128, i128) -> i128) -> i128 {
    (0..32 / width).map(|n| combine(field(a, n * width, width, signed), field(b, n * width, width, signed))).sum()
}

fn other_integer(opcode: Opcode) -> Option<Exact> {
    const PRODUCT: fn(i128, i128) -> i128 = |a, b| a * b;
    const DISTANCE: fn(i128, i128) -> i128 = |a, b| (a - b).abs();
    Some(match opcode {
        v_min_u32 | v_min_i32 | v_min_u16 | v_min_i16 | v_pk_min_u16 | v_pk_min_i16 => |a, b, _| a.min(b),
        v_max_u32 | v_max_i32 | v_max_u16 | v_max_i16 | v_pk_max_u16 | v_pk_max_i16 => |a, b, _| a.max(b),
        v_min3_u32 | v_min3_i32 | v_min3_u16 | v_min3_i16 => |a, b, c| a.min(b).min(c),
        v_max3_u32 | v_max3_i32 | v_max3_u16 | v_max3_i16 => |a, b, c| a.max(b).max(c),
        v_med3_u32 | v_med3_i32 | v_med3_u16 | v_med3_i16 => |a, b, c| c.clamp(a.min(b), a.max(b)),
        v_mul_hi_u32 | v_mul_hi_i32 => |a, b, _| (a * b) >> 32,
        v_bcnt_u32_b32 => |a, b, _| i128::from(a.count_ones()) + b,
        v_ffbl_b32 => |a, _, _| lowest_bit(a),
        v_ffbh_u32 | v_ffbh_i32 => |a, _, _| leading_bits(a, 32),
        v_dot2_u32_u16 => |a, b, c| sum_fields(a, b, 16, false, PRODUCT) + c,
        v_dot2_i32_i16 => |a, b, c| sum_fields(a, b, 16, true, PRODUCT) + c,
        v_dot4_u32_u8 => |a, b, c| sum_fields(a, b, 8, false, PRODUCT) + c,
        v_dot4_i32_i8 | v_dot4c_i32_i8 => |a, b, c| sum_fields(a, b, 8, true, PRODUCT) + c,
        v_dot8_u32_u4 => |a, b, c| sum_fields(a, b, 4, false, PRODUCT) + c,
        v_dot8_i32_i4 => |a, b, c| sum_fields(a, b, 4, true, PRODUCT) + c,
        v_sad_u8 => |a, b, c| sum_fields(a, b, 8, false, DISTANCE) + c,
        v_sad_hi_u8 => |a, b, c| (sum_fields(a, b, 8, false, DISTANCE) << 16) + c,
        v_sad_u16 => |a, b, c| sum_fields(a, b, 16, false, DISTANCE) + c,
        v_sad_u32 => |a, b, c| DISTANCE(a, b) + c,
        v_msad_u8 => |a, b, c| sum_fields(a, b, 8, false, |a, b| if b == 0 { 0 } else { DISTANCE(a, b) }) + c,
        v_lerp_u8 => |a, b, c| {
            [0, 8, 16, 24].map(|at| ((a >> at & 255) + (b >> at & 255) + (c >> at & 1)) >> 1 << at).iter().sum()
        },
        v_sat_pk_u8_i16 => |a, _, _| saturate(field(a, 0, 16, true), 8, false) | saturate(a >> 16, 8, false) << 8,
        _ => return None,
    })
}

/// With IEEE mode off, a NaN loses to any number.
fn min(a: f64, b: f64) -> f64 {
    if a.is_nan() || (!b.is_nan() && b.total_cmp(&a).is_lt()) { b } else { a }
}

fn max(a: f64, b: f64) -> f64 {
    if a.is_nan() || (!b.is_nan() && b.total_cmp(&a).is_gt()) { b } else { a }
}

fn median(a: f64, b: f64, c: f64) -> f64 {
    let largest = max(max(a, b), c);
    match () {
        _ if a.is_nan() || b.is_nan() || c.is_nan() => min(min(a, b), c),
        _ if largest == a => max(b, c),
        _ if largest == b => max(a, c),
        _ => max(a, b),
    }
}

/// `a * b + c` for floats of at most 32 bits. The product is exact, and an inexact sum is made odd, so that the
/// final rounding is that of the exact result.
pub(super) fn fused(a: f64, b: f64, c: f64) -> f64 {
    let product = a * b;
    let sum = product + c;
    let error = if product.abs() >= c.abs() { c - (sum - product) } else { product - (sum - c) };
    if error == 0.0 || !sum.is_finite() {
        return sum;
    }
    let toward_zero = sum.to_bits() - u64::from((error < 0.0) != (sum < 0.0));
    f64::from_bits(toward_zero | 1)
}

/// The face that a direction points at, the two coordinates on it, and twice the major coordinate.
fn cube(x: f64, y: f64, z: f64) -> [f64; 4] {
    let (first_face, major, s, t) = match () {
        _ if z.abs() >= x.abs() && z.abs() >= y.abs() => (4.0, z, if z < 0.0 { -x } else { x }, -y),
        _ if y.abs() >= x.abs() => (2.0, y, x, if y < 0.0 { -z } else { z }),
        _ => (0.0, x, if x < 0.0 { z } else { -z }, -y),
    };
    [first_face + f64::from(major < 0.0), s, t, 2.0 * major]
}

fn half_at(pair: f64, offset: u32) -> f64 {
    f16::from_bits((pair as u32 >> offset) as u16).to_f32().into()
}

fn unorm16(value: f64) -> u16 {
    (value.clamp(0.0, 1.0) * 65535.0).round_ties_even() as u16
}

fn snorm16(value: f64) -> i16 {
    (value.clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i16
}

fn float(opcode: Opcode) -> Option<Real> {
    Some(match opcode {
        v_add_f16 | v_add_f32 | v_add_f64 | v_pk_add_f16 => |a, b, _| a + b,
        v_sub_f16 | v_sub_f32 => |a, b, _| a - b,
        v_subrev_f16 | v_subrev_f32 => |a, b, _| b - a,
        v_mul_f16 | v_mul_f32 | v_mul_f64 | v_pk_mul_f16 => |a, b, _| a * b,
        v_fma_f32 | v_fmac_f32 | v_fmaak_f32 | v_fmamk_f32 | v_fma_mix_f32 => fused,
        v_fma_f16 | v_fmac_f16 | v_fmaak_f16 | v_fmamk_f16 | v_pk_fma_f16 | v_pk_fmac_f16 => fused,
        v_fma_mixlo_f16 | v_fma_mixhi_f16 => |a, b, c| (fused(a, b, c) as f32).into(),
        v_fma_f64 => f64::mul_add,
        v_mul_legacy_f32 => |a, b, _| if a == 0.0 || b == 0.0 { 0.0 } else { a * b },
        v_fma_legacy_f32 | v_fmac_legacy_f32 => |a, b, c| if a == 0.0 || b == 0.0 { 0.0 + c } else { fused(a, b, c) },
        v_dot2_f32_f16 | v_dot2c_f32_f16 => {
            |a, b, c| half_at(a, 0) * half_at(b, 0) + half_at(a, 16) * half_at(b, 16) + c
        }
        v_min_f16 | v_min_f32 | v_min_f64 | v_pk_min_f16 => |a, b, _| min(a, b),
        v_max_f16 | v_max_f32 | v_max_f64 | v_pk_max_f16 => |a, b, _| max(a, b),
        v_min3_f16 | v_min3_f32 => |a, b, c| min(min(a, b), c),
        v_max3_f16 | v_max3_f32 => |a, b, c| max(max(a, b), c),
        v_med3_f16 | v_med3_f32 => median,
        v_floor_f16 | v_floor_f32 | v_floor_f64 | v_cvt_flr_i32_f32 => |a, _, _| a.floor(),
        v_ceil_f16 | v_ceil_f32 | v_ceil_f64 => |a, _, _| a.ceil(),
        v_trunc_f16 | v_trunc_f32 | v_trunc_f64 => |a, _, _| a.trunc(),
        v_rndne_f16 | v_rndne_f32 | v_rndne_f64 => |a, _, _| a.round_ties_even(),
        v_cvt_rpi_i32_f32 => |a, _, _| (a + 0.5).floor(),
        v_ldexp_f16 | v_ldexp_f32 | v_ldexp_f64 => |a, exponent, _| libm::ldexp(a, exponent as i32),
        v_frexp_mant_f16 | v_frexp_mant_f32 | v_frexp_mant_f64 => |a, _, _| libm::frexp(a).0,
        v_frexp_exp_i16_f16 | v_frexp_exp_i32_f32 | v_frexp_exp_i32_f64 => {
            |a, _, _| if a.is_finite() { libm::frexp(a).1.into() } else { 0.0 }
        }
        v_cvt_f16_f32 | v_cvt_f32_f16 | v_cvt_f32_f64 | v_cvt_f64_f32 => |a, _, _| a,
        v_cvt_f16_u16 | v_cvt_f16_i16 | v_cvt_f32_u32 | v_cvt_f32_i32 | v_cvt_f64_u32 | v_cvt_f64_i32 => |a, _, _| a,
        v_cvt_u16_f16 | v_cvt_i16_f16 | v_cvt_u32_f32 | v_cvt_i32_f32 | v_cvt_u32_f64 | v_cvt_i32_f64 => |a, _, _| a,
        v_cvt_norm_u16_f16 => |a, _, _| unorm16(a).into(),
        v_cvt_norm_i16_f16 => |a, _, _| snorm16(a).into(),
        v_cubeid_f32 => |x, y, z| cube(x, y, z)[0],
        v_cubesc_f32 => |x, y, z| cube(x, y, z)[1],
        v_cubetc_f32 => |x, y, z| cube(x, y, z)[2],
        v_cubema_f32 => |x, y, z| cube(x, y, z)[3],
        _ => return None,
    })
}

fn approximate(opcode: Opcode) -> Option<Alu> {
    Some(match opcode {
        v_rcp_f16 | v_rcp_f32 | v_rcp_iflag_f32 | v_rcp_f64 => Alu::FRcp,
        v_rsq_f16 | v_rsq_f32 | v_rsq_f64 => Alu::FRsq,
        v_sqrt_f16 | v_sqrt_f32 | v_sqrt_f64 => Alu::FSqrt,
        v_exp_f16 | v_exp_f32 => Alu::FExp2,
        v_log_f16 | v_log_f32 => Alu::FLog2,
        v_sin_f16 | v_sin_f32 => Alu::FSinTurns,
        v_cos_f16 | v_cos_f32 => Alu::FCosTurns,
        v_fract_f16 | v_fract_f32 | v_fract_f64 => Alu::FFract,
        _ => return None,
    })
}

/// Operations that read a part of a source, or write each source to a part of the result.
fn partial(opcode: Opcode) -> Option<(Meaning, Spread)> {
    use Meaning::{Integer, Real};
    use Spread::{FromField, Halves};
    fn pair(low: u16, high: u16) -> u32 {
        u32::from(low) | u32::from(high) << 16
    }
    Some(match opcode {
        v_cvt_f32_ubyte0 => (Real(|a, _, _| (a as u32 & 255).into()), FromField),
        v_cvt_f32_ubyte1 => (Real(|a, _, _| (a as u32 >> 8 & 255).into()), FromField),
        v_cvt_f32_ubyte2 => (Real(|a, _, _| (a as u32 >> 16 & 255).into()), FromField),
        v_cvt_f32_ubyte3 => (Real(|a, _, _| (a as u32 >> 24).into()), FromField),
        v_cvt_off_f32_i4 => (Real(|a, _, _| field(a as i128, 0, 4, true) as f64 / 16.0), FromField),
        v_mul_hi_u32_u24 => (Integer(|a, b, _| ((a & 0xff_ffff) * (b & 0xff_ffff)) >> 32), FromField),
        v_mul_hi_i32_i24 => (Integer(|a, b, _| (field(a, 0, 24, true) * field(b, 0, 24, true)) >> 32), FromField),
        v_cvt_pk_u8_f32 => {
            let insert = |a: f64, byte: f64, old: f64| {
                let shift = 8 * (byte as u32 & 3);
                f64::from(old as u32 & !(255 << shift) | u32::from(a.round_ties_even() as u8) << shift)
            };
            (Real(insert), FromField)
        }
        v_cvt_pk_u16_u32 => (Integer(|a, b, _| saturate(a, 16, false) | saturate(b, 16, false) << 16), Halves),
        v_cvt_pk_i16_i32 => (Integer(|a, b, _| saturate(a, 16, true) & 0xffff | saturate(b, 16, true) << 16), Halves),
        v_cvt_pkrtz_f16_f32 => {
            (Real(|a, b, _| pair(f16_toward_zero(a as f32), f16_toward_zero(b as f32)).into()), Halves)
        }
        v_cvt_pknorm_u16_f16 | v_cvt_pknorm_u16_f32 => (Real(|a, b, _| pair(unorm16(a), unorm16(b)).into()), Halves),
        v_cvt_pknorm_i16_f16 | v_cvt_pknorm_i16_f32 => {
            (Real(|a, b, _| (pair(snorm16(a) as u16, snorm16(b) as u16) as i32).into()), Halves)
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use prismc_ir::{Scalar, eval};

    use super::*;

    #[test]
    fn fused_rounds_once() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            // Few significand bits and a far smaller addend make products that lie on ties.
            let a = f32::from_bits(random.u32(..) & 0x807f_f800 | 0x3f80_0000);
            let b = f32::from_bits(random.u32(..) & 0x807f_f800 | 0x3f80_0000);
            let c = f32::from_bits(random.u32(..) & 0xbfff_ffff);
            assert_eq!(fused(a.into(), b.into(), c.into()) as f32, a.mul_add(b, c));

            let halves = [random.u16(..).into(), random.u16(..).into(), random.u16(..).into(), 0];
            let [a, b, c, _] = halves.map(|bits| eval::to_f64(Scalar::F16, bits));
            let reference = eval::scalar(Alu::FFma, Scalar::F16, Scalar::F16, halves);
            assert_eq!(eval::from_f64(Scalar::F16, fused(a, b, c)), reference);
        }
    }

    #[test]
    fn classes_follow_the_manual() {
        let floats = [0x7c01, 0x7e00, 0xfc00, 0xbc00, 0x8001, 0x8000, 0, 1, 0x3c00, 0x7c00];
        assert_eq!(floats.map(|bits| class_bit(bits, Type::F16)), [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
    }

    #[test]
    fn a_median_with_nan_is_the_minimum() {
        assert_eq!((median(f64::NAN, 3.0, 2.0), median(5.0, 1.0, 2.0)), (2.0, 2.0));
        assert!(min(0.0, -0.0).is_sign_negative() && max(-0.0, 0.0).is_sign_positive());
    }
}
