//! Float arithmetic. Every fusion here is exact: inexact ones are the optimizer's, where the freedoms are honoured.

use prismc_ir::eval::to_f64;
use prismc_ir::{Alu, Block, Op as IrOp, Scalar, Type, Value};
use prismc_machine::{Constraint, Kind, Operand};

use crate::backend::vgprs;
use crate::isa::Opcode::{self, *};
use crate::isa::{Flags, Modifiers};
use crate::select::Selector;
use crate::select::values::int;

/// Picks from the opcodes for 16, 32 and 64 bits.
pub(super) fn by_width(scalar: Scalar, opcodes: &[Opcode]) -> Option<Opcode> {
    opcodes.get(scalar.bits().ilog2().checked_sub(4)? as usize).copied()
}

pub(in crate::select) fn float_opcode(alu: Alu, scalar: Scalar) -> Option<Opcode> {
    let single = |opcode| (scalar == Scalar::F32).then_some(opcode);
    let opcodes: &[Opcode] = match alu {
        Alu::FAdd => &[v_add_f16, v_add_f32, v_add_f64],
        Alu::FMul => &[v_mul_f16, v_mul_f32, v_mul_f64],
        Alu::FFma => &[v_fma_f16, v_fma_f32, v_fma_f64],
        Alu::FMin => &[v_min_f16, v_min_f32, v_min_f64],
        Alu::FMax => &[v_max_f16, v_max_f32, v_max_f64],
        Alu::FFloor => &[v_floor_f16, v_floor_f32, v_floor_f64],
        Alu::FCeil => &[v_ceil_f16, v_ceil_f32, v_ceil_f64],
        Alu::FTrunc => &[v_trunc_f16, v_trunc_f32, v_trunc_f64],
        Alu::FRoundEven => &[v_rndne_f16, v_rndne_f32, v_rndne_f64],
        Alu::FFract => &[v_fract_f16, v_fract_f32, v_fract_f64],
        Alu::FLdexp => &[v_ldexp_f16, v_ldexp_f32, v_ldexp_f64],
        Alu::FMantissa => &[v_frexp_mant_f16, v_frexp_mant_f32, v_frexp_mant_f64],
        Alu::FExponent => &[v_frexp_exp_i16_f16, v_frexp_exp_i32_f32, v_frexp_exp_i32_f64],
        Alu::FClamp => &[v_med3_f16, v_med3_f32],
        Alu::FRcp => &[v_rcp_f16, v_rcp_f32],
        Alu::FSqrt => &[v_sqrt_f16, v_sqrt_f32],
        Alu::FRsq => &[v_rsq_f16, v_rsq_f32],
        Alu::FExp2 => &[v_exp_f16, v_exp_f32],
        Alu::FLog2 => &[v_log_f16, v_log_f32],
        Alu::FSinTurns => &[v_sin_f16, v_sin_f32],
        Alu::FCosTurns => &[v_cos_f16, v_cos_f32],
        Alu::FMulZ => return single(v_mul_legacy_f32),
        Alu::FFmaZ => return single(v_fma_legacy_f32),
        Alu::CubeFace => return single(v_cubeid_f32),
        Alu::CubeS => return single(v_cubesc_f32),
        Alu::CubeT => return single(v_cubetc_f32),
        Alu::CubeMajor => return single(v_cubema_f32),
        _ => return None,
    };
    by_width(scalar, opcodes)
}

impl Selector<'_> {
    pub(super) fn float(&mut self, value: Value, alu: Alu, args: &[Value]) -> Option<()> {
        let scalar = self.func.ty(args[0]).scalar;
        match alu {
            Alu::FNeg | Alu::FAbs => self.change_sign(value),
            Alu::FSat => {
                if !self.clamp_in_place(value, args[0]) {
                    self.define_valu(value, float_opcode(Alu::FMax, scalar)?, &[args[0], args[0]]);
                    self.set_clamp(value);
                }
            }
            Alu::FAdd | Alu::FMul | Alu::FFma if scalar == Scalar::F32 && self.mixed_precision(value, alu, args) => {}
            Alu::FAdd if scalar != Scalar::F64 => self.add_or_subtract(value, args, scalar),
            Alu::FMin | Alu::FMax if scalar != Scalar::F64 && self.three_way(value, alu, args) => {}
            Alu::FClamp if !self.are_ordered_bounds(args[1], args[2]) => {
                let raised = self.valu_on(float_opcode(Alu::FMax, scalar)?, &args[..2]).0;
                let high = self.operand(args[2]);
                let result = self.valu(float_opcode(Alu::FMin, scalar)?, &[raised, high]);
                self.define(value, result);
            }
            Alu::FLdexp if scalar == Scalar::F16 => {
                // The instruction reads only 16 bits of the exponent.
                let [significand, exponent] = [args[0], args[1]].map(|arg| self.operand(arg));
                let exponent = self.valu(v_med3_i32, &[exponent, int(-64i32 as u32), int(64)]);
                let result = self.valu(v_ldexp_f16, &[significand, exponent]);
                self.define(value, result);
            }
            Alu::FExponent if scalar == Scalar::F16 => {
                let exponent = self.valu_on(v_frexp_exp_i16_f16, args).0;
                let result = self.bit_field(exponent, 0, 16, true);
                self.define(value, result);
            }
            _ => self.define_valu(value, float_opcode(alu, scalar)?, args),
        }
        Some(())
    }

    /// A negation or absolute value that a user could not absorb.
    pub(super) fn change_sign(&mut self, value: Value) {
        let signed = self.signed(value);
        let mut words = self.words(signed.value);
        let sign: u32 = match self.func.ty(value) {
            Type::F16 => 0x8000,
            ty if ty.is_vector() => 0x8000_8000,
            _ => 0x8000_0000,
        };
        let top = words.len() - 1;
        words[top] = match (signed.neg, signed.abs) {
            (true, true) => self.either_unit(s_or_b32, v_or_b32, &[int(sign), words[top]]),
            (true, false) => self.either_unit(s_xor_b32, v_xor_b32, &[int(sign), words[top]]),
            (false, true) => self.either_unit(s_and_b32, v_and_b32, &[int(!sign), words[top]]),
            (false, false) => words[top],
        };
        self.define_words(value, &words);
    }

    /// Makes the instruction that computes `source` saturate, if `value` is its only user.
    pub(super) fn clamp_in_place(&mut self, value: Value, source: Value) -> bool {
        let clamped = self.usage.values[source].count == 1 && self.set_clamp(source);
        if clamped {
            self.define_as(value, source);
        }
        clamped
    }

    pub(super) fn set_clamp(&mut self, value: Value) -> bool {
        let Some(inst) = self.homes.of[value].definition else { return false };
        match &mut self.out.func[inst].kind {
            Kind::Op((opcode, mods)) if opcode.takes_clamp() => mods.flags |= Flags::CLAMP,
            _ => return false,
        }
        true
    }

    /// A subtraction has a 32-bit encoding, and an add with a negated source has not.
    fn add_or_subtract(&mut self, value: Value, args: &[Value], scalar: Scalar) {
        let [add, subtract] = if scalar == Scalar::F16 { [v_add_f16, v_sub_f16] } else { [v_add_f32, v_sub_f32] };
        match [args[0], args[1]].map(|arg| self.func.alu_args(arg, Alu::FNeg)) {
            [_, Some(negated)] => self.define_valu(value, subtract, &[args[0], negated[0]]),
            [Some(negated), _] => self.define_valu(value, subtract, &[args[1], negated[0]]),
            _ => self.define_valu(value, add, args),
        }
    }

    fn are_ordered_bounds(&self, low: Value, high: Value) -> bool {
        let number = |bound: Value| self.func.constant(bound).map(|bits| to_f64(self.func.ty(bound).scalar, bits));
        matches!((number(low), number(high)), (Some(low), Some(high)) if low < high)
    }

    /// The minimum, maximum or median of three.
    fn three_way(&mut self, value: Value, alu: Alu, args: &[Value]) -> bool {
        let half = usize::from(self.func.ty(value) == Type::F16);
        for (inner, other) in [(args[0], args[1]), (args[1], args[0])] {
            let (opcodes, sources) = if let Some(&[a, b]) = self.absorb(value, inner, alu) {
                (if alu == Alu::FMin { [v_min3_f32, v_min3_f16] } else { [v_max3_f32, v_max3_f16] }, [a, b, other])
            } else if let Some(&[a, low]) = self.absorb(value, inner, Alu::FMax)
                && self.are_ordered_bounds(low, other)
            {
                // Only in this order does NaN give the lower bound, as the median does.
                ([v_med3_f32, v_med3_f16], [a, low, other])
            } else {
                continue;
            };
            self.define_valu(value, opcodes[half], &sources);
            return true;
        }
        false
    }

    /// The `f16` that a value is converted from.
    fn widened_half(&self, value: Value) -> Option<Value> {
        let source = self.func.alu_args(self.signed(value).value, Alu::FConvert)?[0];
        (self.func.ty(source) == Type::F16).then_some(source)
    }

    /// `v_fma_mix_f32` converts its sources for free.
    fn mixed_precision(&mut self, value: Value, alu: Alu, args: &[Value]) -> bool {
        if args.iter().all(|&arg| self.widened_half(arg).is_none()) {
            return false;
        }
        let (mods, sources) = self.mixed_sources(alu, args);
        let (result, inst) = self.valu_with(v_fma_mix_f32, mods, &sources);
        self.define(value, result);
        self.homes.of[value].definition = Some(inst);
        true
    }

    /// Whether `value` is `f32` arithmetic that only a conversion in this block reads, and that can end with it.
    pub(in crate::select) fn can_narrow(&self, value: Value, block: Block) -> bool {
        let uses = self.usage.values[value];
        matches!(self.func[value].op, IrOp::Alu(Alu::FAdd | Alu::FMul | Alu::FFma))
            && self.func.ty(value) == Type::F32
            && (uses.count, uses.block) == (1, block)
            && self.func.args(value).iter().filter(|&&arg| self.func.constant(arg).is_some()).count() < 2
    }

    /// Computes such a value as an `f16`: in the lower half of a register, or in the upper half of `low`'s.
    pub(in crate::select) fn narrowed(&mut self, value: Value, low: Option<Operand>) -> Operand {
        let IrOp::Alu(alu) = self.func[value].op else { unreachable!("it can be narrowed") };
        let (mods, mut sources) = self.mixed_sources(alu, self.func.args(value));
        self.fit_constant_bus(v_fma_mix_f32, &mut sources);
        let result = Operand::from(self.out.temp(vgprs(1)));
        let [a, b, c] = sources;
        match low {
            Some(low) => self.push(v_fma_mixhi_f16, mods, &[result.with(Constraint::Tied(3))], &[a, b, c, low]),
            None => self.push(v_fma_mixlo_f16, mods, &[result], &sources),
        };
        result
    }

    /// A sum is `a * 1 + b`, and a product `a * b + -0`.
    fn mixed_sources(&mut self, alu: Alu, args: &[Value]) -> (Modifiers, [Operand; 3]) {
        let mut mods = Modifiers::default();
        let mut sources: [Operand; 3] = [int(0), int(1f32.to_bits()), int(0)];
        let places: &[usize] = if alu == Alu::FAdd { &[0, 2] } else { &[0, 1, 2] };
        mods.neg = u8::from(alu == Alu::FMul) << 2;
        for (&arg, &index) in args.iter().zip(places) {
            let mut signed = self.signed(arg);
            sources[index] = self.operand(signed.value);
            if let Some(half) = self.widened_half(arg).map(|half| self.signed(half)) {
                let field = self.narrow_field(half.value);
                if field.word.as_temp().is_some() {
                    signed.neg ^= half.neg && !signed.abs;
                    signed.abs |= half.abs;
                    sources[index] = field.word;
                    mods.op_sel_hi |= 1 << index;
                    mods.op_sel |= u8::from(field.offset == 16) << index;
                }
            }
            mods.neg |= u8::from(signed.neg) << index;
            mods.abs |= u8::from(signed.abs) << index;
        }
        (mods, sources)
    }
}
