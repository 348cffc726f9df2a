//! Runs an arithmetic instruction: reads its regions, and writes its result, its flag and the accumulator.

use std::ops::Range;

use prismc_machine::sim::{Spread, Value, Word};

use super::float::{self, FloatMode};
use super::integer::{self, ALL};
use super::registers::{ACCUMULATOR, ADDRESS, CHANNEL_ENABLE, CONTROL, flag_position};
use super::thread::Executor;
use super::{Result, fault, lanes};
use crate::Gpu;
use crate::isa::{Arf, Condition, Inst, Op, Operand, Place, Type};

type Lanes = [Value; 32];

pub(super) const UNDEFINED: Value = Value { bits: 0xbad0_c0de, undefined: ALL };

/// What a choice between two values gives, by a bit that may be undefined.
fn choose(choice: Value, set: Value, clear: Value) -> Value {
    let chosen = if choice.bits != 0 { set } else { clear };
    match choice.undefined {
        0 => chosen,
        _ => Value { undefined: set.undefined | clear.undefined | (set.bits ^ clear.bits), ..chosen },
    }
}

fn bit_of(word: Word, lane: u32) -> Value {
    Value::from(word).bit(lane as usize)
}

/// A lane's element of an immediate.
fn immediate(bits: u64, ty: Type, lane: u32) -> u64 {
    let nibble = bits >> (4 * (lane % 8)) & 15;
    match ty {
        Type::Uv => nibble,
        Type::V => ((nibble as i16) << 12 >> 12) as u16 as u64,
        Type::Vf => match bits >> (8 * (lane % 4)) & 0xff {
            byte @ (0 | 0x80) => byte << 24,
            byte => (byte & 0x80) << 24 | ((byte & 0x7f) + (124 << 4)) << 19,
        },
        _ => bits,
    }
}

/// Whether two operands meet a condition, as 0 or 1.
fn compare(condition: Condition, operands: [(Operand, Value); 2], mode: FloatMode) -> Value {
    let [(left, a), (right, b)] = operands;
    let order = match left.ty.is_float() {
        true => float::number(&left, a.bits, mode).partial_cmp(&float::number(&right, b.bits, mode)),
        false => Some(integer::number(&left, a.bits).cmp(&integer::number(&right, b.bits))),
    };
    let holds = match (condition, order) {
        (_, None) => matches!(condition, Condition::NotEqual | Condition::Unordered),
        (Condition::Equal, Some(order)) => order.is_eq(),
        (Condition::NotEqual, Some(order)) => order.is_ne(),
        (Condition::Greater, Some(order)) => order.is_gt(),
        (Condition::GreaterEqual, Some(order)) => order.is_ge(),
        (Condition::Less, Some(order)) => order.is_lt(),
        (Condition::LessEqual, Some(order)) => order.is_le(),
        (Condition::Overflow | Condition::Unordered, _) => false,
    };
    let garbage = a.undefined | b.undefined;
    let is_plain = |it: Operand| !(it.ty.is_float() || it.negate || it.abs) && it.ty.bytes() == left.ty.bytes();
    let surely_differ = || is_plain(left) && is_plain(right) && (a.bits ^ b.bits) & !garbage != 0;
    let is_defined = garbage == 0 || (matches!(condition, Condition::Equal | Condition::NotEqual) && surely_differ());
    Value { bits: holds.into(), undefined: (!is_defined).into() }
}

fn compare_with_zero(condition: Condition, operand: Operand, value: Value, mode: FloatMode) -> Value {
    compare(condition, [(operand, value), (Operand::null(operand.ty), Value::new(0))], mode)
}

/// One source, converted to the type of the destination.
fn moved(inst: &Inst, source: &Operand, value: Value, mode: FloatMode) -> Value {
    let (from, to) = (source.ty, inst.dst.ty);
    let is_changed = source.negate || source.abs || inst.saturate;
    if from == to && !is_changed {
        value
    } else if from.is_float() || to.is_float() {
        let bits = float::convert(source, value.bits, to, inst.saturate, mode);
        Value { bits, undefined: if value.undefined == 0 { 0 } else { ALL } }
    } else {
        let spread = if is_changed { Spread::Everywhere } else { Spread::Bitwise };
        let convert = |[bits, ..]: [u64; 3]| integer::narrow(integer::number(source, bits), to, inst.saturate);
        spread.apply([value, Value::new(0), Value::new(0)], &convert)
    }
}

impl Executor<'_, '_> {
    pub(super) fn compute(&mut self) -> Result<()> {
        let (inst, enabled) = (self.inst, self.enabled());
        let (predicate, mode) = (self.predicate()?, self.float_mode()?);
        let written = if inst.op == Op::Sel { enabled } else { enabled & (predicate.bits | predicate.undefined) };
        let mut sources = [[Value::new(0); 32]; 3];
        for (index, values) in sources.iter_mut().enumerate().take(inst.op.sources()) {
            self.read_source(index, written, values)?;
        }
        let accumulator = self.implicit_accumulator()?;
        self.thread.scoreboard.write(&self.step.dst)?;
        let target = self.destination()?;
        let mut flags = Word::new(0);
        let sets_flag = inst.condition.filter(|_| inst.sets_flag());
        let is_plain = |it: &Operand| matches!(it.place, Place::Grf(_)) && it.ty == inst.dst.ty && !it.negate;
        let may_swap = inst.op == Op::Xor && inst.sources().iter().all(is_plain) && is_plain(&inst.dst);
        let old_flags = self.thread.registers.flag(inst.flag, inst.group);
        for lane in lanes(written) {
            let (operands, holds) = (sources.each_ref().map(|values| values[lane as usize]), bit_of(predicate, lane));
            let (result, flag) = match may_swap {
                true => (self.xor_of_registers(operands, lane), None),
                false => self.evaluate(operands, holds, accumulator.start + 4 * lane, mode),
            };
            let commits = if inst.op == Op::Sel { Value::new(1) } else { holds };
            if let Some(condition) = sets_flag {
                let flag = flag.unwrap_or_else(|| {
                    let mask = ALL >> (64 - 8 * inst.dst.ty.bytes());
                    let result = Value { bits: result.bits & mask, undefined: result.undefined & mask };
                    compare_with_zero(condition, Operand::null(inst.dst.ty), result, mode)
                });
                flags = flags.insert(choose(commits, flag, bit_of(old_flags, lane)).low(), lane, 1);
            }
            if let Some(start) = target {
                let (registers, bytes) = (&mut self.thread.registers, inst.dst.ty.bytes());
                let address = start + inst.dst.region.element(lane) * bytes;
                let value = if commits.undefined == 0 {
                    result
                } else {
                    choose(commits, result, registers.read(address, bytes))
                };
                registers.write(address, bytes, value);
                if inst.dst.is_arf(Arf::Accumulator) {
                    let high = if inst.op == Op::Mul { self.high_product(operands) } else { Word::UNDEFINED };
                    self.thread.accumulator_high[(address - ACCUMULATOR) as usize / 4] = high;
                }
            }
        }
        if sets_flag.is_some() {
            let (address, _) = flag_position(inst.flag, inst.group);
            self.thread.scoreboard.write(&(address..address + 4))?;
            self.thread.registers.set_flag(inst.flag, inst.group, written, flags);
        }
        Ok(())
    }

    fn xor_of_registers(&mut self, sources: [Value; 3], lane: u32) -> Value {
        let (inst, step) = (self.inst, self.step);
        let address = |start: u32, operand: &Operand| start + operand.region.element(lane) * operand.ty.bytes();
        let sources = [0, 1].map(|index| (address(step.src[index].start, &inst.src[index]), sources[index]));
        self.thread.mixtures.xor(address(step.dst.start, &inst.dst), sources)
    }

    /// One lane's result, and its flag if that does not follow from the result.
    fn evaluate(
        &mut self,
        sources: [Value; 3],
        holds: Value,
        accumulator: u32,
        mode: FloatMode,
    ) -> (Value, Option<Value>) {
        let (inst, [a, b, c]) = (self.inst, sources);
        let pick =
            |choice: Value| choose(choice, moved(inst, &inst.src[0], a, mode), moved(inst, &inst.src[1], b, mode));
        let result = match (inst.op, inst.condition) {
            (Op::Mov, _) => moved(inst, &inst.src[0], a, mode),
            (Op::Sel, None) => pick(holds),
            (Op::Csel, Some(condition)) => pick(compare_with_zero(condition, inst.src[2], c, mode)),
            (Op::Cmp | Op::Cmpn, Some(condition)) => {
                let mut flag = compare(condition, [(inst.src[0], a), (inst.src[1], b)], mode);
                if inst.op == Op::Cmpn
                    && inst.src[1].ty.is_float()
                    && float::number(&inst.src[1], b.bits, mode).is_nan()
                {
                    flag.bits = (condition != Condition::NotEqual).into();
                }
                let mask = Value { bits: flag.bits.wrapping_neg(), undefined: flag.undefined.wrapping_neg() };
                return (mask, Some(flag));
            }
            (Op::Mac | Op::Mach | Op::Macl | Op::Addc | Op::Subb, _) => self.accumulate(sources, accumulator, mode),
            _ if inst.src[0].ty.is_float() => {
                Spread::Everywhere.apply(sources, &|bits| float::evaluate(inst, bits, mode))
            }
            _ => {
                let evaluate = |bits| integer::narrow(integer::evaluate(inst, bits), inst.dst.ty, inst.saturate);
                let result = integer::spread(inst).apply(sources, &evaluate);
                if inst.condition == Some(Condition::Overflow) {
                    let exact = integer::evaluate(inst, sources.map(|it| it.bits));
                    let overflows = integer::number(&Operand::null(inst.dst.ty), exact as u64) != exact;
                    return (result, Some(Value { bits: overflows.into(), undefined: (result.undefined != 0).into() }));
                }
                result
            }
        };
        (result, None)
    }

    /// The operations that read or write the lane's dword of the accumulator, at `address`, without naming it.
    fn accumulate(&mut self, sources: [Value; 3], address: u32, mode: FloatMode) -> Value {
        let (inst, [a, b, _]) = (self.inst, sources);
        let high = &mut self.thread.accumulator_high[(address - ACCUMULATOR) as usize / 4];
        let old = Value::from_words(self.thread.registers.dword(address), *high);
        let [x, y] = [0, 1].map(|index| integer::number(&inst.src[index], sources[index].bits));
        let (result, left, garbage) = match inst.op {
            Op::Mac if inst.dst.ty.is_float() => {
                return Spread::Everywhere.apply([a, b, old.low().into()], &|bits| float::evaluate(inst, bits, mode));
            }
            Op::Mac => {
                let sum = |[a, b, c]: [u64; 3]| {
                    (integer::number(&inst.src[0], a) * integer::number(&inst.src[1], b) + i128::from(c)) as u64
                };
                return Spread::Upward.apply([a, b, old], &sum);
            }
            Op::Addc => (x + y, (x + y) >> 32, 0),
            Op::Subb => (x - y, (x < y).into(), 0),
            // The accumulator has the product with the low word of `b`, and this adds that with the high word.
            _ => {
                let product = i128::from(old.bits) + ((x * (y >> 16)) << 16);
                (if inst.op == Op::Mach { product >> 32 } else { product }, product, old.undefined)
            }
        };
        let undefined = if a.undefined | b.undefined | garbage == 0 { 0 } else { ALL };
        *high = Word::UNDEFINED;
        self.thread.registers.write(address, 4, Value { bits: left as u64, undefined });
        Value { bits: result as u64, undefined }
    }

    fn high_product(&self, sources: [Value; 3]) -> Word {
        Spread::Everywhere.apply(sources, &|bits| integer::evaluate(self.inst, bits) as u64).high()
    }

    /// The bytes of the accumulator that the instruction uses without naming them.
    fn implicit_accumulator(&mut self) -> Result<Range<u32>> {
        let inst = self.inst;
        let start = ACCUMULATOR + u32::from(inst.group) % self.gpu.native_width() * 4;
        let bytes = start..start + 4 * u32::from(inst.lanes);
        let (reads, writes) = match inst.op {
            Op::Mac => (true, false),
            Op::Mach | Op::Macl => (true, true),
            Op::Addc | Op::Subb => (false, true),
            _ => (false, false),
        };
        if inst.writes_accumulator != (writes && self.gpu == Gpu::Dg2) && !inst.dst.is_arf(Arf::Accumulator) {
            return Err(fault!("the bit for writing the accumulator does not suit the operation"));
        }
        if reads {
            self.thread.scoreboard.read(&bytes)?;
        }
        if writes {
            self.thread.scoreboard.write(&bytes)?;
        }
        Ok(bytes)
    }

    fn float_mode(&self) -> Result<FloatMode> {
        let inst = self.inst;
        if !inst.dst.ty.is_float() && !inst.src[0].ty.is_float() {
            return Ok(FloatMode::default());
        }
        self.thread.scoreboard.read_at_once(&(CONTROL..CONTROL + 4))?;
        let control = self.thread.registers.dword(CONTROL).defined().ok_or_else(|| fault!("cr0 is undefined"))?;
        FloatMode::new(control, inst.op)
    }

    fn read_source(&mut self, index: usize, wanted: u32, values: &mut Lanes) -> Result<()> {
        let (source, bytes) = (&self.inst.src[index], &self.step.src[index]);
        let size = source.ty.bytes();
        match source.place {
            Place::Null => values.fill(UNDEFINED),
            Place::Immediate(bits) => {
                lanes(wanted).for_each(|lane| values[lane as usize] = Value::new(immediate(bits, source.ty, lane)));
            }
            Place::Indirect { .. } | Place::IndirectRows { .. } => {
                for lane in lanes(wanted) {
                    values[lane as usize] = match self.indirect_address(source, lane) {
                        Some(address) => self.read_indirectly(address..address + size),
                        None => UNDEFINED,
                    };
                }
            }
            Place::Grf(_) | Place::Arf { .. } => {
                if bytes.start == CHANNEL_ENABLE {
                    self.thread.registers.set(CHANNEL_ENABLE, 4, !self.thread.channels.asleep >> self.inst.group);
                }
                self.thread.scoreboard.read(bytes)?;
                for lane in lanes(wanted) {
                    let address = bytes.start + source.region.element(lane) * size;
                    values[lane as usize] = self.thread.registers.read(address, size);
                }
            }
        }
        Ok(())
    }

    /// An index that is out of range, in a lane whose result is not used, may lead to any register. So one that is still
    /// being written gives garbage, and no fault.
    fn read_indirectly(&self, bytes: Range<u32>) -> Value {
        match self.thread.scoreboard.read_at_once(&bytes) {
            Ok(()) => self.thread.registers.read(bytes.start, bytes.end - bytes.start),
            Err(_) => UNDEFINED,
        }
    }

    /// `None` if it is undefined, misaligned or outside the registers.
    fn indirect_address(&self, operand: &Operand, lane: u32) -> Option<u32> {
        let (width, size) = (u32::from(operand.region.width), operand.ty.bytes());
        let (word, offset, element) = match operand.place {
            Place::Indirect { word, offset } => (u32::from(word), offset, operand.region.element(lane)),
            Place::IndirectRows { word, offset } => {
                (u32::from(word) + lane / width, offset, lane % width * u32::from(operand.region.horizontal))
            }
            _ => return None,
        };
        let base = (word < 16).then(|| self.thread.registers.read(ADDRESS + 2 * word, 2).defined())??;
        let address = u32::from((base as u16).wrapping_add_signed(offset)) + element * size;
        (address.is_multiple_of(size) && address < Gpu::REGISTERS * self.gpu.register_bytes()).then_some(address)
    }

    /// The address of the destination's first element, unless it is null.
    fn destination(&mut self) -> Result<Option<u32>> {
        let dst = &self.inst.dst;
        if !matches!(dst.place, Place::Indirect { .. }) {
            return Ok((!self.step.dst.is_empty()).then_some(self.step.dst.start));
        }
        let ends = self.indirect_address(dst, 0).zip(self.indirect_address(dst, u32::from(self.inst.lanes) - 1));
        let (first, last) =
            ends.ok_or_else(|| fault!("the address of the destination is undefined or out of range"))?;
        self.thread.scoreboard.write(&(first..last + dst.ty.bytes()))?;
        Ok(Some(first))
    }
}
