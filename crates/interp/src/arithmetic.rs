//! Pure operations: their bits come from [`prismc_ir::eval`], and their poison from here.

use prismc_ir::{Alu, Flags, Scalar, Type, Value, eval};
use prismc_workload::lanes;
use smallvec::SmallVec;

use crate::storage::{Mask, Word, has_lane};
use crate::subgroup::Executor;

type Components = SmallVec<[u64; Type::MAX_COMPONENTS]>;

impl Executor<'_> {
    pub fn arithmetic(&mut self, value: Value, alu: Alu) {
        if alu.is_componentwise() {
            self.components(value).for_each(|component| self.column(value, alu, component));
        } else {
            self.across_components(value, alu);
        }
    }

    fn column(&mut self, value: Value, alu: Alu, component: usize) {
        let (program, active) = (self.program, self.subgroup.active);
        let args = program.func.args(value);
        let (result, source) = (self.scalar(value), self.scalar(args[0]));
        let columns: [usize; 4] =
            std::array::from_fn(|index| program.columns[args[index.min(args.len() - 1)]] + component);
        let target = program.columns[value] + component;
        let must_not_wrap = program.func[value].flags.contains(Flags::NO_WRAP);
        let can_be_undefined = must_not_wrap || eval::can_be_undefined(alu);

        let may_flush = !program.keeps_denormals && source == Scalar::F32;

        let registers = &mut self.subgroup.registers;
        let [a, b, c, d] = columns.map(|column| column * registers.width);
        let poisons = columns.map(|column| registers.poison[column]);
        let tainted = (poisons[0] | poisons[1] | poisons[2] | poisons[3]) & active;
        let mut poison = 0;
        // Neighbouring lanes often have the same operands.
        let mut previous: Option<([u64; 4], Word)> = None;
        for lane in lanes(active) {
            let bits = &mut registers.bits;
            let operands = [bits[a + lane], bits[b + lane], bits[c + lane], bits[d + lane]];
            let word = match previous {
                Some(([w, x, y, z], word))
                    if (w ^ operands[0]) | (x ^ operands[1]) | (y ^ operands[2]) | (z ^ operands[3]) == 0 =>
                {
                    word
                }
                _ => Word {
                    bits: eval::scalar(alu, result, source, operands),
                    poison: can_be_undefined
                        && (eval::is_undefined(alu, result, source, operands)
                            || must_not_wrap && wraps(alu, source, operands)),
                },
            };
            previous = Some((operands, word));
            bits[target * registers.width + lane] = word.bits;
            let spreads =
                has_lane(tainted, lane) && spreads(alu, source, operands, poisons.map(|mask| has_lane(mask, lane)));
            let flushes = may_flush && meets_denormal(alu, result, word.bits, operands);
            poison |= Mask::from(word.poison || spreads || flushes) << lane;
        }
        registers.poison[target] = poison;
    }

    fn across_components(&mut self, value: Value, alu: Alu) {
        let func = self.program.func;
        let args = func.args(value);
        let (result, source) = (func.ty(value), func.ty(args[0]));
        let poison = args.iter().fold(0, |mask, &arg| mask | self.poison(arg));
        let mut out = Components::from_elem(0, result.components.into());
        for lane in lanes(self.subgroup.active) {
            let read =
                |arg: Value| -> Components { self.components(arg).map(|at| self.get(arg, at, lane).bits).collect() };
            let (first, last) = (read(args[0]), read(args[args.len() - 1]));
            eval::vector(alu, result, source, &[&first, &last], &mut out);
            for (component, &bits) in out.iter().enumerate() {
                let mut poison = has_lane(poison, lane);
                if poison && alu == Alu::Bitcast {
                    let (from, to) = (source.scalar.bits() as usize, result.scalar.bits() as usize);
                    let mut pieces = component * to / from..((component + 1) * to).div_ceil(from);
                    poison = pieces.any(|piece| self.get(args[0], piece, lane).poison);
                }
                self.set(value, component, lane, Word { bits, poison });
            }
        }
    }
}

/// Whether the poison in some operand reaches the result, which it does unless a defined operand decides alone.
fn spreads(alu: Alu, source: Scalar, [a, b, c, _]: [u64; 4], poison: [bool; 4]) -> bool {
    let either_is = |bits: u64| (a == bits && !poison[0]) || (b == bits && !poison[1]);
    match alu {
        Alu::Select if poison[0] => poison[1] || poison[2] || b != c,
        Alu::Select => poison[if a != 0 { 1 } else { 2 }],
        Alu::And | Alu::IMul => !either_is(0),
        Alu::Or => !either_is(source.mask()),
        _ => true,
    }
}

/// Whether flushing denormals could change an operation on `f32` operands.
fn meets_denormal(alu: Alu, result: Scalar, bits: u64, operands: [u64; 4]) -> bool {
    let is_denormal = |bits: u64| f32::from_bits(bits as u32).is_subnormal();
    !matches!(alu, Alu::FNeg | Alu::FAbs)
        && (operands.into_iter().any(is_denormal) || (result == Scalar::F32 && is_denormal(bits)))
}

/// Whether the unsigned result does not fit.
fn wraps(alu: Alu, source: Scalar, [a, b, ..]: [u64; 4]) -> bool {
    let (a, b) = (u128::from(a), u128::from(b));
    let exact = match alu {
        Alu::IAdd => a + b,
        Alu::ISub => a.wrapping_sub(b),
        Alu::IMul => a * b,
        Alu::Shl => a << b.min(64),
        _ => 0,
    };
    exact > source.mask().into()
}
