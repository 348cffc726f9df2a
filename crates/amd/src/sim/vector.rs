//! The vector ALU: reading sources through their modifiers, rounding results, and writing them.

use prismc_ir::{Scalar, eval};
use prismc_machine::sim::{Value, Word, lanes};
use prismc_workload::RunError;

use super::arithmetic::{Meaning, VectorOp, class_bit};
use super::cross_lane;
use super::integer::{extend, saturate, width};
use super::wave::{PerLane, Wave};
use super::{Result, fault};
use crate::abi::FloatMode;
use crate::isa::{Extension, Flags, Format, Inst, Omod, Opcode, Operand, Type, Unused};

/// How the bits of an operand stand for a number.
#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Float { scalar: Scalar, smallest: f64, truncate: bool },
    Integer { width: u32, signed: bool },
}

impl Encoding {
    pub fn new(ty: Type, signed: bool, mode: FloatMode) -> Encoding {
        let float = |scalar, smallest_normal: f64, denormals: bool| Encoding::Float {
            scalar,
            smallest: if denormals { 0.0 } else { smallest_normal },
            truncate: mode.truncates_16_64 && scalar == Scalar::F16,
        };
        match ty {
            Type::F16 => float(Scalar::F16, half::f16::MIN_POSITIVE.to_f64(), mode.denormals_16_64),
            Type::F32 => float(Scalar::F32, f32::MIN_POSITIVE.into(), mode.denormals_32),
            Type::F64 => float(Scalar::F64, f64::MIN_POSITIVE, mode.denormals_16_64),
            _ => Encoding::Integer { width: width(ty), signed },
        }
    }

    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Encoding::Float { scalar, smallest, .. } => {
                let value = eval::to_f64(scalar, bits);
                if value.abs() < smallest { 0f64.copysign(value) } else { value }
            }
            Encoding::Integer { width, signed } => extend(bits, width, signed) as i64 as f64,
        }
    }

    #[inline]
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Encoding::Float { scalar, smallest, truncate } => {
                let nearest = eval::from_f64(scalar, value);
                let bits = nearest - u64::from(truncate && eval::to_f64(scalar, nearest).abs() > value.abs());
                if smallest > 0.0 && value.abs() < smallest { eval::from_f64(scalar, self.decode(bits)) } else { bits }
            }
            Encoding::Integer { width, signed } => saturate((value as i64).into(), width, signed) as u64,
        }
    }

    /// Encodes the result of a float operation, with its output modifiers.
    #[inline]
    pub fn finish(self, mut value: f64, omod: Omod, clamp: bool) -> u64 {
        if omod != Omod::None {
            // The addition turns -0 into +0, as the hardware does.
            value = self.decode(self.encode(value)) * [1.0, 2.0, 4.0, 0.5][omod as usize] + 0.0;
        }
        if clamp && matches!(self, Encoding::Float { .. }) {
            value = if value > 0.0 { value.min(1.0) } else { 0.0 };
        }
        self.encode(value)
    }
}

/// Source `index` in the `active` lanes, as it comes from its register.
fn read(wave: &Wave, inst: &Inst, index: usize, signed: bool, active: u64, out: &mut PerLane<Value>) {
    let (operand, ty) = (inst.src(index), inst.src_type(index));
    match operand {
        Operand::Reg(reg, 1) if reg.is_vgpr() => {
            let words = wave.vgpr(reg);
            lanes(active).for_each(|lane| out[lane] = words[lane].into());
        }
        _ if operand.is_vgpr() => lanes(active).for_each(|lane| out[lane] = wave.lane_value(operand, 0, 2, lane)),
        _ if ty == Type::Mask => {
            let mask = wave.scalar(operand, ty);
            lanes(active).for_each(|lane| out[lane] = mask.bit(lane));
        }
        _ => out.fill(wave.scalar_source(operand, ty, signed)),
    }
}

/// Applies the selects and sign modifiers of source `index`.
fn modify(inst: &Inst, index: usize, active: u64, values: &mut PerLane<Value>) {
    let (mods, ty) = (&inst.mods, inst.src_type(index));
    let set = |mask: u8| u32::from(mask >> index & 1);
    let mut reshape = |change: &dyn Fn(Word) -> Word| {
        lanes(active).for_each(|lane| values[lane] = change(values[lane].low()).into());
    };
    if let Extension::Sdwa(sdwa) = mods.extension
        && index < 2
    {
        let (offset, bits) = sdwa.src[index].field();
        reshape(&|word| word.extract(offset, bits, sdwa.sign_extend[index]));
    }
    let pairs = matches!(ty, Type::PkB16 | Type::PkF16);
    if ty.is_16_bit() {
        reshape(&|word| word.extract(16 * set(mods.op_sel), 16, false));
    } else if pairs && inst.format() == Format::Vop3p {
        let half = |word: Word, mask: u8| word.extract(16 * set(mask), 16, false);
        reshape(&|word| half(word, mods.op_sel).insert(half(word, mods.op_sel_hi), 16, 16));
    }

    let (clear, flip) = if pairs {
        (0, u64::from(set(mods.neg) << 15 | set(mods.neg_hi) << 31))
    } else {
        (u64::from(set(mods.abs)) << (width(ty) - 1), u64::from(set(mods.neg)) << (width(ty) - 1))
    };
    if clear | flip != 0 {
        for lane in lanes(active) {
            let Value { bits, undefined } = values[lane];
            values[lane] = Value { bits: bits & !clear ^ flip, undefined: undefined & !clear };
        }
    }
}

/// Source `index` in the `active` lanes, with its modifiers.
pub(super) fn source(wave: &Wave, inst: &Inst, index: usize, active: u64) -> PerLane<Value> {
    let mut values = [Value::default(); 64];
    read(wave, inst, index, false, active, &mut values);
    modify(inst, index, active, &mut values);
    values
}

/// Writes the first result of a vector ALU instruction to its VGPRs.
pub(super) fn write(wave: &mut Wave, inst: &Inst, active: u64, results: &PerLane<Value>) {
    let (Operand::Reg(reg, size), ty) = (inst.def(0), inst.opcode.info().defs[0]) else { return };
    let high_half = inst.mods.op_sel & 8 != 0 || inst.opcode == Opcode::v_fma_mixhi_f16;
    let ((offset, bits), unused) = match inst.mods.extension {
        Extension::Sdwa(sdwa) => (sdwa.dst.field(), sdwa.unused),
        _ if ty.is_16_bit() => ((16 * u32::from(high_half), 16), Unused::Preserve),
        _ => {
            lanes(active).for_each(|lane| wave.set_vgpr(reg, lane, results[lane].low()));
            if size == 2 {
                lanes(active).for_each(|lane| wave.set_vgpr(reg.offset(1), lane, results[lane].high()));
            }
            return;
        }
    };
    for lane in lanes(active) {
        let result = results[lane].low().extract(0, width(ty).min(bits), unused == Unused::SignExtend);
        let word = match unused {
            Unused::Preserve => wave.vgpr(reg)[lane].insert(result, offset, bits),
            _ => Word::new(0).insert(result, offset, 32 - offset),
        };
        wave.set_vgpr(reg, lane, word);
    }
}

/// The lane mask with bit `position` of each active lane's result. Inactive lanes get zero.
fn mask_of(results: &PerLane<Value>, position: usize, active: u64) -> Value {
    lanes(active).fold(Value::default(), |mask, lane| {
        let bit = results[lane].bit(position);
        Value { bits: mask.bits | bit.bits << lane, undefined: mask.undefined | bit.undefined << lane }
    })
}

/// The sources of one instruction in all its lanes.
struct Operands {
    sources: [PerLane<Value>; 3],
    active: u64,
    /// The operation works on each half by itself.
    packed: bool,
}

impl VectorOp {
    pub fn execute(&self, wave: &mut Wave, inst: &Inst, exec: u64) -> Result<()> {
        let info = inst.opcode.info();
        let is_pair = |ty: Option<&Type>| matches!(ty, Some(Type::PkB16 | Type::PkF16));
        let packed = is_pair(info.defs.first()) && is_pair(info.srcs.first());
        let mut operands = Operands { sources: [[Value::default(); 64]; 3], active: exec, packed };
        for (index, values) in operands.sources.iter_mut().enumerate().take(info.srcs.len()) {
            match inst.mods.extension {
                Extension::Dpp16(_) | Extension::Dpp8(_) if index == 0 => {
                    operands.active = cross_lane::dpp(wave, inst, exec, values);
                }
                _ => read(wave, inst, index, self.signed, operands.active, values),
            }
            modify(inst, index, operands.active, values);
        }

        self.evaluate(inst, wave.mode, &mut operands)?;
        let (results, active) = (&operands.sources[0], operands.active);
        match info.defs {
            [] => {
                let mask = mask_of(results, 0, active);
                wave.set_exec(mask);
                if mask.undefined != 0 {
                    return Err(fault!("an undefined value reaches exec"));
                }
            }
            [Type::Mask] => wave.set_scalar(inst.def(0), mask_of(results, 0, active)),
            _ => {
                write(wave, inst, active, results);
                match info.defs {
                    [Type::B32, Type::Mask] => wave.set_scalar(inst.def(1), mask_of(results, 32, active)),
                    // The carry out of a 64-bit sum is not modelled, so any use of it is reported.
                    [_, Type::Mask] => wave.set_scalar(inst.def(1), Value { bits: 0, undefined: active }),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Leaves the results in place of the first source.
    fn evaluate(&self, inst: &Inst, mode: FloatMode, operands: &mut Operands) -> Result<()> {
        let element = |ty: Type| match ty {
            Type::PkF16 if operands.packed => Type::F16,
            Type::PkB16 if operands.packed => Type::B16,
            _ => ty,
        };
        let types = [0, 1, 2].map(|index| element(inst.src_type(index)));
        let result_type = element(inst.opcode.info().defs.first().copied().unwrap_or(Type::Mask));
        let (signed, omod, clamp) = (self.signed, inst.mods.omod, inst.mods.has(Flags::CLAMP));
        let [first, second, third] = types.map(|ty| Encoding::new(ty, signed, mode));
        let result = Encoding::new(result_type, signed, mode);
        check_mode(result, omod, mode)?;
        let widths = types.map(width);
        let number = |bits: u64, index: usize| extend(bits, widths[index], signed);
        match self.meaning {
            Meaning::Integer(function) if clamp => self.in_each_lane(operands, &|[a, b, c]| {
                let exact = function(number(a, 0), number(b, 1), number(c, 2));
                let clamped = saturate(exact, width(result_type), signed) as u64;
                // A 32-bit result has its carry above it.
                if result_type == Type::B32 { clamped & 0xffff_ffff | exact as u64 & 1 << 32 } else { clamped }
            }),
            Meaning::Integer(function) => {
                self.in_each_lane(operands, &|[a, b, c]| function(number(a, 0), number(b, 1), number(c, 2)) as u64);
            }
            Meaning::Real(function) => self.in_each_lane(operands, &|[a, b, c]| {
                result.finish(function(first.decode(a), second.decode(b), third.decode(c)), omod, clamp)
            }),
            Meaning::Approximate(alu) => {
                let Encoding::Float { scalar, .. } = result else { unreachable!("approximate results are floats") };
                self.in_each_lane(operands, &|[a, _, _]| {
                    let bits = eval::scalar(alu, scalar, scalar, [first.encode(first.decode(a)), 0, 0, 0]);
                    result.finish(eval::to_f64(scalar, bits), omod, clamp)
                });
            }
            Meaning::Compare(condition) if types[0].is_float() => {
                self.in_each_lane(operands, &|[a, b, _]| condition.holds(first.decode(a), second.decode(b)).into());
            }
            Meaning::Compare(condition) => {
                self.in_each_lane(operands, &|[a, b, _]| condition.holds(number(a, 0), number(b, 1)).into());
            }
            Meaning::Class => self.in_each_lane(operands, &|[a, classes, _]| classes >> class_bit(a, types[0]) & 1),
        }
        Ok(())
    }

    #[inline]
    fn in_each_lane(&self, operands: &mut Operands, operation: &impl Fn([u64; 3]) -> u64) {
        let [first, second, third] = &mut operands.sources;
        for lane in lanes(operands.active) {
            let sources = [first[lane], second[lane], third[lane]];
            first[lane] = if operands.packed {
                let [low, high] = [0, 16].map(|offset| {
                    self.spread.apply(sources.map(|value| value.low().extract(offset, 16, false).into()), operation)
                });
                low.low().insert(high.low(), 16, 16).into()
            } else {
                self.spread.apply(sources, operation)
            };
        }
    }
}

fn check_mode(result: Encoding, omod: Omod, mode: FloatMode) -> Result<()> {
    match result {
        Encoding::Float { smallest: 0.0, .. } if omod != Omod::None => {
            Err(fault!("an output modifier has no effect while denormals are kept"))
        }
        Encoding::Float { scalar: Scalar::F64, .. } if mode.truncates_16_64 => {
            Err(RunError::Unsupported("64-bit arithmetic that rounds toward zero".into()))
        }
        _ => Ok(()),
    }
}
