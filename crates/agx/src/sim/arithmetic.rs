//! What one lane computes from its operands.

use prismc_ir::{Alu, Scalar, eval};
use prismc_machine::sim::{Spread, Value};
use prismc_workload::RunError;

use super::group::{Reader, flush, narrow, widen};
use super::{Result, fault, word_or_undefined};
use crate::isa::{Conversion, Field, FloatCondition, INVERTED, Inst, Modifier, Opcode, Rounding, Size};

/// The comparison of the first two sources; `None` if either is undefined.
pub(super) fn condition(inst: &Inst, reader: Reader) -> Option<bool> {
    let [a, b, ..] = inst.sources;
    let code = inst.op.number(Field::IntCondition) | inst.op.number(Field::FloatCondition);
    let holds = if inst.op.opcode.reads_float(0) {
        let (a, b) = (reader.float(a)?, reader.float(b)?);
        match FloatCondition::from_code(code & !INVERTED)? {
            FloatCondition::Lt => a < b,
            FloatCondition::Gt => a > b,
            FloatCondition::Min => a < b || b.is_nan(),
            FloatCondition::Max => a > b || b.is_nan(),
            FloatCondition::Ge => a >= b,
            FloatCondition::Le => a <= b,
            _ => a == b,
        }
    } else {
        // Bit 2 of the code says signed, and the bits below it which order is wanted.
        let [a, b] = [a, b].map(|source| reader.integer(source, code & 4 != 0).defined().map(|bits| bits as i64));
        [a? == b?, a? < b?, a? > b?][usize::from(code & 3)]
    };
    Some(holds != (code & INVERTED != 0))
}

pub(super) fn compute(inst: &Inst, reader: Reader) -> Result<Value> {
    use Opcode::*;
    let float = |alu: Alu| Ok(word_or_undefined(float(alu, inst, reader)).into());
    match inst.op.opcode {
        FFma | HFma => float(Alu::FFma),
        FMul | HMul => float(Alu::FMul),
        FAdd | HAdd | DerivativeX | DerivativeY => float(Alu::FAdd),
        Floor => float(Alu::FFloor),
        Ceil => float(Alu::FCeil),
        Trunc => float(Alu::FTrunc),
        RoundEven => float(Alu::FRoundEven),
        Rcp => float(Alu::FRcp),
        Rsq => float(Alu::FRsq),
        RsqForRoot => float(Alu::FRsqForRoot),
        Log2 => float(Alu::FLog2),
        Exp2 => float(Alu::FExp2),
        SinFold => float(Alu::FSinFold),
        SinRatio => float(Alu::FSinRatio),
        LoadImmediate16 | LoadImmediate32 => Ok(reader.word(inst.sources[0]).into()),
        IntSelect | FloatSelect => Ok(match condition(inst, reader) {
            Some(holds) => reader.word(inst.sources[if holds { 2 } else { 3 }]).into(),
            None => {
                let [yes, no] = [2, 3].map(|index| reader.component(inst.sources[index], 0));
                Value { undefined: yes.undefined | no.undefined | (yes.bits ^ no.bits), ..yes }
            }
        }),
        IAdd | ISub | IMulAdd | IMulSub => sum(inst, reader),
        Convert => convert(inst, reader),
        _ => bits(inst, reader),
    }
}

fn float(alu: Alu, inst: &Inst, reader: Reader) -> Option<u32> {
    let opcode = inst.op.opcode;
    let mut numbers = [0.0; 3];
    if let Some(step) = [Opcode::DerivativeX, Opcode::DerivativeY].iter().position(|&it| it == opcode) {
        let at = |lane: usize| reader.in_lane(lane).float(inst.sources[0]);
        numbers = [at(reader.lane | 1 << step)?, -at(reader.lane & !(1 << step))?, 0.0];
    } else {
        for (number, &source) in numbers.iter_mut().zip(&inst.sources).take(alu.arity()) {
            *number = reader.float(source)?;
        }
    }
    let is_half = matches!(opcode, Opcode::HFma | Opcode::HMul | Opcode::HAdd);
    let (scalar, size) = if is_half { (Scalar::F16, Size::B16) } else { (Scalar::F32, Size::B32) };
    let [a, b, c] = numbers.map(|number| narrow(number, size).into());
    let mut result = eval::scalar(alu, scalar, scalar, [a, b, c, 0]);
    if inst.op.has(Field::Saturate) {
        result = eval::scalar(Alu::FSat, scalar, scalar, [result, 0, 0, 0]);
    }
    Some(narrow(flush(widen(result as u32, size)), inst.result.size))
}

fn sum(inst: &Inst, reader: Reader) -> Result<Value> {
    let [a, b, c] = [0, 1, 2].map(|index| reader.integer(inst.sources[index], inst.sources[index].sign_extend));
    let sources = if matches!(inst.op.opcode, Opcode::IAdd | Opcode::ISub) { [a, Value::new(1), b] } else { [a, b, c] };
    let sign = if matches!(inst.op.opcode, Opcode::ISub | Opcode::IMulSub) { -1 } else { 1 };
    let shift = inst.op.number(Field::Shift);
    let wide = |bits: u64| i128::from(bits as i64);
    let exact = |[a, b, c]: [u64; 3]| wide(a) * wide(b) + sign * (wide(c) << shift);
    let saturates = inst.op.has(Field::Saturate);
    if shift > 4 || (saturates && (shift > 0 || inst.operands().any(|(operand, _)| operand.size == Size::B64))) {
        return Err(fault!("the hardware cannot shift or saturate so"));
    }
    if !saturates {
        return Ok(Spread::Upward.apply(sources, &|sources| exact(sources) as u64));
    }
    let count = 1i128 << inst.result.size.bits();
    let lowest = if inst.sources.iter().any(|source| source.sign_extend) { -count / 2 } else { 0 };
    Ok(Spread::Everywhere.apply(sources, &|sources| exact(sources).clamp(lowest, lowest + count - 1) as u64))
}

fn convert(inst: &Inst, reader: Reader) -> Result<Value> {
    use Conversion::*;
    let (source, to_even) = (inst.sources[0], inst.op.get::<Rounding>() == Rounding::ToEven);
    let to_integer = |lowest: f64, highest: f64| {
        let number = reader.float(source).map(|number| if to_even { number.round_ties_even() } else { number });
        number.map(|number| f64::from(number).clamp(lowest, highest) as i64 as u32)
    };
    let from_integer = |bits: u32, signed: bool| {
        let integer = reader.word(source).extract(0, bits, signed).defined()?;
        let number = if signed { f64::from(integer as i32) } else { f64::from(integer) };
        Some(eval::from_f64(if inst.result.size == Size::B16 { Scalar::F16 } else { Scalar::F32 }, number) as u32)
    };
    let bits = match inst.op.get() {
        ToU16 => to_integer(0.0, u16::MAX.into()),
        ToS16 => to_integer(i16::MIN.into(), i16::MAX.into()),
        ToU32 => to_integer(0.0, u32::MAX.into()),
        ToS32 => to_integer(i32::MIN.into(), i32::MAX.into()),
        _ if !to_even => return Err(RunError::Unsupported("rounding an integer toward zero".into())),
        FromU8 => from_integer(8, false),
        FromS8 => from_integer(8, true),
        FromU16 => from_integer(16, false),
        FromS16 => from_integer(16, true),
        FromU32 => from_integer(32, false),
        FromS32 => from_integer(32, true),
    };
    Ok(word_or_undefined(bits).into())
}

/// Logic, shifts and counts.
fn bits(inst: &Inst, reader: Reader) -> Result<Value> {
    use Opcode::*;
    let opcode = inst.op.opcode;
    let sources = [0, 1, 2].map(|index| reader.integer(inst.sources[index], index == 0 && opcode == ShiftSigned));
    let mask = u64::from(u32::MAX >> ((32 - inst.op.number(Field::Width)) % 32));
    let count = |bits: u64| bits as u32 & 0x7f;
    let bitwise = |operation: &dyn Fn([u64; 3]) -> u64| Ok(Spread::Bitwise.apply(sources, &operation));
    let counted = |operation: fn(u32) -> u32| Ok(word_or_undefined(sources[0].low().defined().map(operation)).into());
    match opcode {
        Bitwise => {
            let row = |index: u8, lanes: u64| if inst.op.number(Field::Logic) >> index & 1 != 0 { lanes } else { 0 };
            bitwise(&|[a, b, _]| row(0, !a & !b) | row(1, a & !b) | row(2, !a & b) | row(3, a & b))
        }
        BitInsert => bitwise(&|[a, b, c]| a & !mask.unbounded_shl(count(c)) | (b & mask).unbounded_shl(count(c))),
        BitExtract => bitwise(&|[a, b, c]| a & !mask | b.unbounded_shr(count(c)) & mask),
        PairExtract => bitwise(&|[a, b, c]| (b << 32 | a).unbounded_shr(count(c)) & mask),
        ShiftSigned => bitwise(&|[a, b, _]| (a as i64).unbounded_shr(count(b)) as u64),
        Interleave => bitwise(&|[a, b, _]| (0..16).map(|bit| (a >> bit & 1 | (b >> bit & 1) << 1) << (2 * bit)).sum()),
        BitReverse => bitwise(&|[a, ..]| (a as u32).reverse_bits().into()),
        BitCount => counted(u32::count_ones),
        HighestBit => counted(|bits| bits.checked_ilog2().unwrap_or(u32::MAX)),
        _ => Err(fault!("it cannot be executed")),
    }
}
