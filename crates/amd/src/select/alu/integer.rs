//! Integer arithmetic of up to 32 bits.

use prismc_ir::{Alu, Op as IrOp, Value};
use prismc_machine::{Kind, Operand};

use crate::isa::Opcode::{self, *};
use crate::isa::{Flags, Modifiers};
use crate::select::Selector;
use crate::select::instruction::Operands;
use crate::select::values::{in_vgpr, int};

/// The scalar and the vector opcode of an operation that is one instruction.
fn opcodes(alu: Alu) -> Option<(Option<Opcode>, Opcode)> {
    Some(match alu {
        Alu::IAdd => (Some(s_add_u32), v_add_nc_u32),
        Alu::ISub => (Some(s_sub_i32), v_sub_nc_u32),
        Alu::IMul => (Some(s_mul_i32), v_mul_lo_u32),
        Alu::UMulHigh => (Some(s_mul_hi_u32), v_mul_hi_u32),
        Alu::SMulHigh => (Some(s_mul_hi_i32), v_mul_hi_i32),
        Alu::UMin => (Some(s_min_u32), v_min_u32),
        Alu::UMax => (Some(s_max_u32), v_max_u32),
        Alu::SMin => (Some(s_min_i32), v_min_i32),
        Alu::SMax => (Some(s_max_i32), v_max_i32),
        Alu::And => (Some(s_and_b32), v_and_b32),
        Alu::Or => (Some(s_or_b32), v_or_b32),
        Alu::Xor => (Some(s_xor_b32), v_xor_b32),
        Alu::Not => (Some(s_not_b32), v_not_b32),
        Alu::Shl => (Some(s_lshl_b32), v_lshlrev_b32),
        Alu::UShr => (Some(s_lshr_b32), v_lshrrev_b32),
        Alu::SShr => (Some(s_ashr_i32), v_ashrrev_i32),
        Alu::BitReverse => (Some(s_brev_b32), v_bfrev_b32),
        Alu::FindLsb => (Some(s_ff1_i32_b32), v_ffbl_b32),
        Alu::UMul24 => (Some(s_mul_i32), v_mul_u32_u24),
        Alu::SMul24 => (Some(s_mul_i32), v_mul_i32_i24),
        Alu::UAddSat => (None, v_add_nc_u32),
        Alu::USubSat => (None, v_sub_nc_u32),
        Alu::SAddSat => (None, v_add_nc_i32),
        _ => return None,
    })
}

fn opcode_16(alu: Alu) -> Option<Opcode> {
    Some(match alu {
        Alu::IAdd | Alu::UAddSat => v_add_nc_u16,
        Alu::ISub | Alu::USubSat => v_sub_nc_u16,
        Alu::SAddSat => v_add_nc_i16,
        Alu::IMul => v_mul_lo_u16,
        Alu::UMin => v_min_u16,
        Alu::UMax => v_max_u16,
        Alu::SMin => v_min_i16,
        Alu::SMax => v_max_i16,
        Alu::Shl => v_lshlrev_b16,
        Alu::UShr => v_lshrrev_b16,
        Alu::SShr => v_ashrrev_i16,
        Alu::And | Alu::Or | Alu::Xor | Alu::Not => opcodes(alu)?.1,
        _ => return None,
    })
}

/// `outer(inner(a, b), c)` as one instruction on a, b and c.
fn fused(outer: Alu, inner: Alu) -> Option<Opcode> {
    Some(match (outer, inner) {
        (Alu::IAdd, Alu::IAdd) => v_add3_u32,
        (Alu::IAdd, Alu::Shl) => v_lshl_add_u32,
        (Alu::IAdd, Alu::UMul24) => v_mad_u32_u24,
        (Alu::IAdd, Alu::SMul24) => v_mad_i32_i24,
        (Alu::IAdd, Alu::Xor) => v_xad_u32,
        (Alu::Shl, Alu::IAdd) => v_add_lshl_u32,
        (Alu::Or, Alu::Or) => v_or3_b32,
        (Alu::Or, Alu::Shl) => v_lshl_or_b32,
        (Alu::Or, Alu::And) => v_and_or_b32,
        (Alu::Xor, Alu::Xor) => v_xor3_b32,
        (Alu::UMin, Alu::UMin) => v_min3_u32,
        (Alu::UMax, Alu::UMax) => v_max3_u32,
        (Alu::SMin, Alu::SMin) => v_min3_i32,
        (Alu::SMax, Alu::SMax) => v_max3_i32,
        _ => return None,
    })
}

fn is_shift(alu: Alu) -> bool {
    matches!(alu, Alu::Shl | Alu::UShr | Alu::SShr)
}

impl Selector<'_> {
    pub(super) fn integer(&mut self, value: Value, alu: Alu, args: &[Value]) -> Option<()> {
        let sources: Operands = args.iter().map(|&arg| self.operand(arg)).collect();
        let vector = sources.iter().any(|&source| in_vgpr(source));
        let a = sources[0];
        let result = match alu {
            Alu::INeg => self.either_unit(s_sub_i32, v_sub_nc_u32, &[int(0), a]),
            Alu::IAbs if vector => {
                let negated = self.valu(v_sub_nc_u32, &[int(0), a]);
                self.valu(v_max_i32, &[a, negated])
            }
            Alu::IAbs => self.salu(s_abs_i32, &[a]),
            Alu::BitCount if vector => self.valu(v_bcnt_u32_b32, &[a, int(0)]),
            Alu::BitCount => self.salu(s_bcnt1_i32_b32, &[a]),
            Alu::UFindMsb => self.highest_bit(s_flbit_i32_b32, v_ffbh_u32, a),
            Alu::SFindMsb => self.highest_bit(s_flbit_i32, v_ffbh_i32, a),
            Alu::UBitExtract | Alu::SBitExtract => self.extract_bits(&sources, alu == Alu::SBitExtract),
            Alu::UDot4 => self.valu_with(v_dot4_u32_u8, Modifiers::packed(3), &sources).0,
            Alu::SDot4 => self.valu_with(v_dot4_i32_i8, Modifiers::packed(3), &sources).0,
            _ => match opcodes(alu)? {
                (Some(scalar), _) if !vector => self.scalar_integer(value, alu, scalar, args),
                (_, opcode) => {
                    self.fuse_vector(value, alu, args).unwrap_or_else(|| self.vector_integer(alu, opcode, args))
                }
            },
        };
        self.define_for_users(value, result);
        Some(())
    }

    /// 8-bit operations come here only if the low bits of their results depend on the low bits alone.
    pub(super) fn narrow_integer(&mut self, value: Value, alu: Alu, args: &[Value]) -> Option<()> {
        let sources: Operands = args.iter().map(|&arg| self.operand(arg)).collect();
        let ignores_high_bits = matches!(alu, Alu::IAdd | Alu::ISub | Alu::IMul | Alu::Shl)
            || matches!(alu, Alu::And | Alu::Or | Alu::Xor | Alu::Not);
        if !ignores_high_bits && self.func.ty(value).scalar.bits() != 16 {
            return None;
        }
        let result = match alu {
            _ if ignores_high_bits && !sources.iter().any(|&source| in_vgpr(source)) => {
                self.salu(opcodes(alu)?.0?, &sources)
            }
            Alu::INeg => self.valu(v_sub_nc_u16, &[int(0), sources[0]]),
            Alu::IAbs => {
                let negated = self.valu(v_sub_nc_u16, &[int(0), sources[0]]);
                self.valu(v_max_i16, &[sources[0], negated])
            }
            _ if is_shift(alu) => self.valu_on(opcode_16(alu)?, &[args[1], args[0]]).0,
            _ => self.vector_integer(alu, opcode_16(alu)?, args),
        };
        self.define(value, result);
        Some(())
    }

    /// A shift count less a mask that the hardware applies anyway.
    fn shift_count(&self, count: Value) -> Value {
        match self.func.alu_args(count, Alu::And) {
            Some(&[unmasked, mask]) if self.func.constant(mask) == Some(31) => unmasked,
            _ => count,
        }
    }

    fn vector_integer(&mut self, alu: Alu, opcode: Opcode, args: &[Value]) -> Operand {
        let (result, inst) = match alu {
            _ if is_shift(alu) => self.valu_on(opcode, &[self.shift_count(args[1]), args[0]]),
            _ => self.valu_on(opcode, args),
        };
        if let (Alu::UAddSat | Alu::USubSat | Alu::SAddSat, Kind::Op((_, mods))) = (alu, &mut self.out.func[inst].kind)
        {
            mods.flags |= Flags::CLAMP;
        }
        result
    }

    /// Both ways of seeing the operands of a commutative operation, or the one way.
    fn operand_orders(alu: Alu, args: &[Value]) -> impl Iterator<Item = (Value, Value)> + use<> {
        let (first, last) = (args[0], args[args.len() - 1]);
        [(first, last), (last, first)].into_iter().take(1 + usize::from(alu.is_commutative()))
    }

    fn fuse_vector(&mut self, value: Value, alu: Alu, args: &[Value]) -> Option<Operand> {
        for (inner, other) in Self::operand_orders(alu, args) {
            let IrOp::Alu(inner_alu) = self.func[inner].op else { continue };
            let Some(inner_args) = self.absorb(value, inner, inner_alu) else { continue };
            let (opcode, values) = match (alu, inner_alu, inner_args) {
                (Alu::IAdd, Alu::BitCount, &[bits]) if self.func.ty(bits) == self.func.ty(value) => {
                    return Some(self.valu_on(v_bcnt_u32_b32, &[bits, other]).0);
                }
                (Alu::IAdd, Alu::Select, &[condition, yes, no])
                    if self.func.constant(no) == Some(0)
                        && matches!(self.func.constant(yes), Some(1 | 0xffff_ffff)) =>
                {
                    let opcode = if self.func.constant(yes) == Some(1) { v_add_co_ci_u32 } else { v_sub_co_ci_u32 };
                    let sources = [self.operand(other), int(0), self.operand(condition)];
                    return Some(self.valu(opcode, &sources));
                }
                (Alu::Not, Alu::Xor, _) => return Some(self.valu_on(v_xnor_b32, inner_args).0),
                (Alu::And, Alu::Not, &[mask]) => {
                    let sources = [self.operand(mask), int(0), self.operand(other)];
                    return Some(self.valu(v_bfi_b32, &sources));
                }
                (_, _, &[a, b]) => match fused(alu, inner_alu).or_else(|| self.median(alu, other, inner_alu, b)) {
                    Some(opcode) => (opcode, [a, b, other]),
                    None => continue,
                },
                _ => continue,
            };
            // With three scalar sources, one would have to be copied.
            let sources = values.map(|value| self.operand(value));
            if sources.into_iter().any(in_vgpr) {
                return Some(self.valu(opcode, &sources));
            }
        }
        None
    }

    /// The median opcode, if a minimum and a maximum with these constants clamp to a range.
    fn median(&self, outer: Alu, outer_bound: Value, inner: Alu, inner_bound: Value) -> Option<Opcode> {
        let (outer_bound, inner_bound) = (self.func.constant(outer_bound)?, self.func.constant(inner_bound)?);
        let (low, high) = match outer {
            Alu::UMin | Alu::SMin => (inner_bound, outer_bound),
            _ => (outer_bound, inner_bound),
        };
        match (outer, inner) {
            (Alu::UMin, Alu::UMax) | (Alu::UMax, Alu::UMin) if low <= high => Some(v_med3_u32),
            (Alu::SMin, Alu::SMax) | (Alu::SMax, Alu::SMin) if low as i32 <= high as i32 => Some(v_med3_i32),
            _ => None,
        }
    }

    fn scalar_integer(&mut self, value: Value, alu: Alu, opcode: Opcode, args: &[Value]) -> Operand {
        for (inner, other) in Self::operand_orders(alu, args) {
            let (opcode, values) = match alu {
                Alu::IAdd => {
                    match self.absorb(value, inner, Alu::Shl).map(|shl| (shl[0], self.func.constant(shl[1]))) {
                        Some((shifted, Some(count @ 1..=4))) => {
                            let opcodes = [s_lshl1_add_u32, s_lshl2_add_u32, s_lshl3_add_u32, s_lshl4_add_u32];
                            (opcodes[count as usize - 1], [shifted, other])
                        }
                        _ => continue,
                    }
                }
                Alu::And | Alu::Or => match self.absorb(value, inner, Alu::Not) {
                    Some(not) => (if alu == Alu::And { s_andn2_b32 } else { s_orn2_b32 }, [other, not[0]]),
                    None => continue,
                },
                _ if is_shift(alu) => (opcode, [inner, self.shift_count(other)]),
                _ => continue,
            };
            let sources = values.map(|value| self.operand(value));
            if !sources.into_iter().any(in_vgpr) {
                return self.salu(opcode, &sources);
            }
        }
        let sources: Operands = args.iter().map(|&arg| self.operand(arg)).collect();
        self.salu(opcode, &sources)
    }

    /// The hardware counts from the top, and gives -1 where there is no such bit.
    fn highest_bit(&mut self, scalar: Opcode, vector: Opcode, word: Operand) -> Operand {
        let from_top = self.either_unit(scalar, vector, &[word]);
        let from_bottom = self.either_unit(s_xor_b32, v_xor_b32, &[int(31), from_top]);
        self.either_unit(s_max_i32, v_max_i32, &[int(u32::MAX), from_bottom])
    }

    fn extract_bits(&mut self, sources: &[Operand], signed: bool) -> Operand {
        let [word, offset, count] = [sources[0], sources[1], sources[2]];
        let (scalar, vector) = if signed { (s_bfe_i32, v_bfe_i32) } else { (s_bfe_u32, v_bfe_u32) };
        match (offset.as_const(), count.as_const()) {
            (_, Some(32..)) => word,
            (Some(offset @ 0..32), Some(count)) => self.bit_field(word, offset as u32, count as u32, signed),
            _ if !sources.iter().any(|&source| in_vgpr(source)) => {
                let control = match count.as_const() {
                    Some(count) => self.salu(s_or_b32, &[offset, int((count as u32) << 16)]),
                    None => self.salu(s_pack_ll_b32_b16, &[offset, count]),
                };
                self.salu(scalar, &[word, control])
            }
            (_, Some(_)) => self.valu(vector, sources),
            (_, None) => {
                // The vector form takes its count modulo 32.
                let field = self.valu(vector, sources);
                let is_whole = self.valu(v_cmp_eq_u32, &[int(32), count]);
                self.valu(v_cndmask_b32, &[field, word, is_whole])
            }
        }
    }
}
