//! Ranges and known zero bits of integers.

use prismc_ir::{Alu, Builtin, Op, Place, Scalar, Slot, SubgroupOp, Value};

use crate::Emitter;

/// No device has larger subgroups.
const MOST_LANES: u32 = 128;

/// What is known about an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IntFacts {
    /// The least value, read as signed.
    pub min: i64,
    /// The greatest value, read as signed.
    pub max: i64,
    /// The bits that may be set.
    pub bits: u64,
    scalar: Scalar,
}

impl IntFacts {
    /// Any value of the type.
    pub fn unknown(scalar: Scalar) -> Self {
        let max = (scalar.mask() >> 1) as i64;
        Self { min: !max, max, bits: scalar.mask(), scalar }
    }

    /// Just this value.
    pub fn constant(scalar: Scalar, bits: u64) -> Self {
        Self { min: scalar.signed(bits), max: scalar.signed(bits), bits, scalar }
    }

    /// From `min` to `max`; anything if the type does not hold both.
    pub fn between(scalar: Scalar, min: i128, max: i128) -> Self {
        let all = Self::unknown(scalar);
        if min < all.min.into() || max > all.max.into() {
            return all;
        }
        let bits = if min < 0 { all.bits } else { up_to_highest_bit(max as u64) };
        Self { min: min as i64, max: max as i64, bits, scalar }
    }

    /// Also knowing that no bits but these are set.
    pub fn masked(mut self, bits: u64) -> Self {
        self.bits &= bits;
        if self.scalar.signed(self.bits) >= 0 {
            (self.min, self.max) = (self.min.max(0), self.max.min(self.bits as i64));
        }
        self
    }

    /// Also knowing that this many of the lowest bits are clear.
    pub fn aligned(self, zeros: u32) -> Self {
        self.masked(u64::MAX.checked_shl(zeros).unwrap_or(0))
    }

    /// What holds for a value that is one of two.
    pub fn either(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max), bits: self.bits | other.bits, ..self }
    }

    /// The least value, read as unsigned.
    pub fn unsigned_min(self) -> u64 {
        if (self.min < 0) == (self.max < 0) { self.min as u64 & self.scalar.mask() } else { 0 }
    }

    /// The greatest value, read as unsigned.
    pub fn unsigned_max(self) -> u64 {
        if (self.min < 0) == (self.max < 0) { self.max as u64 & self.scalar.mask() } else { self.bits }
    }

    /// How many of the lowest bits are clear.
    pub fn trailing_zeros(self) -> u32 {
        self.bits.trailing_zeros()
    }

    fn signed(self) -> (i128, i128) {
        (self.min.into(), self.max.into())
    }

    fn unsigned(self) -> (i128, i128) {
        (self.unsigned_min().into(), self.unsigned_max().into())
    }

    /// The value as a shift count, if it is just one.
    fn count(self, width: u32) -> Option<u32> {
        (self.min == self.max && (0..width.into()).contains(&self.min)).then_some(self.min as u32)
    }

    fn fits_24_bits(self, signed: bool) -> bool {
        if signed { self.min >= -(1 << 23) && self.max < 1 << 23 } else { self.unsigned_max() < 1 << 24 }
    }

    fn times(self, other: Self) -> Self {
        let ((a, b), (c, d)) = (self.signed(), other.signed());
        let corners = [a * c, a * d, b * c, b * d];
        let (min, max) = corners.iter().fold((i128::MAX, i128::MIN), |(min, max), &x| (min.min(x), max.max(x)));
        Self::between(self.scalar, min, max).aligned(self.trailing_zeros() + other.trailing_zeros())
    }
}

fn up_to_highest_bit(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

pub(super) fn derive(out: &mut Emitter, value: Value, depth: u32) -> IntFacts {
    let (op, scalar) = (out.func()[value].op, out.ty(value).scalar);
    let unknown = IntFacts::unknown(scalar);
    let count = out.func().args(value).len();
    let operand = |out: &mut Emitter, index: usize| out.int_facts_within(out.func().args(value)[index], depth);
    let lanes = out.config.target.subgroup_size.unwrap_or(MOST_LANES).into();
    match op {
        Op::Const(bits) => IntFacts::constant(scalar, bits),
        Op::Vec => (0..count).map(|index| operand(out, index)).reduce(IntFacts::either).unwrap_or(unknown),
        Op::Extract(_) | Op::Swizzle(_) => operand(out, 0),
        Op::Alu(Alu::Select) => operand(out, 1).either(operand(out, 2)),
        Op::Alu(alu @ (Alu::FToU | Alu::FToS)) => {
            let source = out.float_facts_within(out.func().args(value)[0], depth);
            // Out of range the result is undefined, and a shader may clamp it afterwards to be safe.
            let is_defined = !source.may_be_nan && (alu == Alu::FToS || source.min > -1.0);
            if is_defined { IntFacts::between(scalar, source.min as i128, source.max as i128) } else { unknown }
        }
        Op::Alu(alu) if out.ty(out.func().args(value)[0]).scalar.is_int() && alu.is_componentwise() => {
            let operands = std::array::from_fn(|index| if index < count { operand(out, index) } else { unknown });
            arithmetic(alu, scalar, operands)
        }
        Op::Input(Slot::Builtin(builtin, index), ..) => input(out, builtin, Some(index.into()), scalar),
        Op::Load(Place::Path(var)) => out.shader.vars[var].io.builtin.map_or(unknown, |builtin| {
            let index = out.func().args(value).first().and_then(|&index| out.func().constant(index));
            input(out, builtin, index.map(|index| index as usize), scalar)
        }),
        Op::Subgroup(SubgroupOp::BallotCount | SubgroupOp::BallotCountInclusive) => IntFacts::between(scalar, 0, lanes),
        Op::Subgroup(SubgroupOp::BallotCountExclusive) => IntFacts::between(scalar, 0, lanes - 1),
        Op::Subgroup(SubgroupOp::BroadcastFirst) => operand(out, 0),
        _ => unknown,
    }
}

fn input(out: &Emitter, builtin: Builtin, index: Option<usize>, scalar: Scalar) -> IntFacts {
    let size = out.shader.workgroup_size.map(i128::from);
    let along = index.and_then(|index| size.get(index).copied()).unwrap_or(size[0].max(size[1]).max(size[2]));
    let invocations = size[0] * size[1] * size[2];
    let target = out.config.target;
    let lanes = i128::from(target.subgroup_size.unwrap_or(MOST_LANES));
    let groups = i128::from(index.and_then(|index| target.max_workgroups.get(index).copied()).unwrap_or(u32::MAX));
    let limit = match builtin {
        Builtin::SubgroupInvocationId => lanes,
        Builtin::SubgroupSize => lanes + 1,
        Builtin::WorkgroupId => groups,
        Builtin::NumWorkgroups => groups + 1,
        _ if out.shader.workgroup_size_overridable => return IntFacts::unknown(scalar),
        Builtin::LocalInvocationId => along,
        Builtin::LocalInvocationIndex => invocations,
        Builtin::GlobalInvocationId => groups * along,
        Builtin::SubgroupId if target.subgroup_size.is_some() => (invocations + lanes - 1) / lanes,
        _ => return IntFacts::unknown(scalar),
    };
    IntFacts::between(scalar, 0, (limit - 1).max(0))
}

fn arithmetic(alu: Alu, scalar: Scalar, [a, b, c]: [IntFacts; 3]) -> IntFacts {
    let between = |min: i128, max: i128| IntFacts::between(scalar, min, max);
    let unknown = IntFacts::unknown(scalar);
    let width = a.scalar.bits();
    let ((a_min, a_max), (b_min, b_max)) = (a.signed(), b.signed());
    let common_zeros = a.trailing_zeros().min(b.trailing_zeros());
    match alu {
        Alu::IAdd | Alu::Or if a.bits & b.bits == 0 => between(a_min + b_min, a_max + b_max).masked(a.bits | b.bits),
        Alu::IAdd => between(a_min + b_min, a_max + b_max).aligned(common_zeros),
        Alu::ISub => between(a_min - b_max, a_max - b_min).aligned(common_zeros),
        Alu::INeg => between(-a_max, -a_min).aligned(a.trailing_zeros()),
        Alu::IAbs => between(0, a_max.max(-a_min)).aligned(a.trailing_zeros()),
        Alu::ISign => between(-1, 1),
        Alu::Not => between(!a_max, !a_min),
        Alu::IMul => a.times(b),
        Alu::UMul24 | Alu::SMul24 if [a, b].iter().all(|x| x.fits_24_bits(alu == Alu::SMul24)) => a.times(b),
        Alu::UMulHigh if width <= 32 => between(0, (a.unsigned().1 * b.unsigned().1) >> width),
        Alu::UDiv => between(0, a.unsigned().1 / b.unsigned().0.max(1)).either(undefined_at_zero(b)),
        Alu::URem => between(0, a.unsigned().1.min(b.unsigned().1 - 1).max(0)).either(undefined_at_zero(b)),
        Alu::SDiv if b_min > 0 => between((a_min / b_min).min(0), (a_max / b_min).max(0)),
        Alu::SRem if b_min > 0 => between((1 - b_max).max(a_min.min(0)), (b_max - 1).min(a_max.max(0))),
        Alu::SMod if b_min > 0 => between(0, b_max - 1),
        Alu::SMin => between(a_min.min(b_min), a_max.min(b_max)).masked(a.bits | b.bits),
        Alu::SMax => between(a_min.max(b_min), a_max.max(b_max)).masked(a.bits | b.bits),
        Alu::UMin => between(0, a.unsigned().1.min(b.unsigned().1)).masked(a.bits | b.bits),
        Alu::UMax if a_min >= 0 && b_min >= 0 => between(a_min.max(b_min), a_max.max(b_max)).masked(a.bits | b.bits),
        Alu::UMax => a.either(b),
        Alu::USubSat => between(0, a.unsigned().1),
        Alu::And => between(0, a.unsigned().1.min(b.unsigned().1)).masked(a.bits & b.bits),
        Alu::Or | Alu::Xor => unknown.masked(a.bits | b.bits),
        Alu::Shl | Alu::Scale => match b.count(width) {
            Some(count) => between(a_min << count, a_max << count).masked(a.bits << count),
            None if b_min >= 0 && b_max < width.into() && a_min >= 0 => {
                between(a_min, a_max << b_max).aligned(a.trailing_zeros())
            }
            None => unknown.aligned(a.trailing_zeros()),
        },
        Alu::UShr => match b.count(width) {
            Some(count) => between(a.unsigned().0 >> count, a.unsigned().1 >> count).masked(a.bits >> count),
            None => between(0, a.unsigned().1),
        },
        Alu::SShr => match b.count(width) {
            Some(count) => between(a_min >> count, a_max >> count).masked((scalar.signed(a.bits) >> count) as u64),
            None => between(a_min.min(0), a_max.max(0)),
        },
        Alu::UBitExtract => {
            let field = c.count(width).map_or(u64::MAX, |count| (1 << count) - 1);
            unknown.masked(field & b.count(width).map_or(u64::MAX, |offset| a.bits >> offset))
        }
        Alu::SBitExtract => c.count(width).map_or(unknown, |count| between(-1 << count >> 1, ((1 << count) - 1) >> 1)),
        Alu::BitCount => between(0, a.bits.count_ones().into()),
        Alu::FindLsb | Alu::UFindMsb | Alu::SFindMsb => between(-1, (width - 1).into()),
        Alu::UDot4 => between(c.signed().0, c.signed().1 + 4 * 255 * 255),
        Alu::SDot4 | Alu::SUDot4 => between(c.signed().0 - (4 << 15), c.signed().1 + (4 << 15)),
        Alu::UConvert if scalar.bits() > width => between(a.unsigned().0, a.unsigned().1).masked(a.bits),
        Alu::UConvert | Alu::SConvert => between(a_min, a_max).masked(a.scalar.signed(a.bits) as u64),
        _ => unknown,
    }
}

/// A division by zero gives any value, and must not be trusted to be small.
fn undefined_at_zero(divisor: IntFacts) -> IntFacts {
    if divisor.unsigned_min() == 0 { IntFacts::unknown(divisor.scalar) } else { IntFacts::constant(divisor.scalar, 0) }
}
