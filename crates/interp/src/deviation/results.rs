//! Decides which results of a run deviate, and how far each may go.

use prismc_ir::{Alu, Derivative, Flags, Interpolation, Op, Scalar, Signature, Slot, SubgroupOp, Value, eval};
use prismc_workload::{Format, Texel, lanes};
use smallvec::SmallVec;

use super::{Deviant, Deviation, FIXED_FUNCTION_ERROR, LARGEST_HALF, OFFSET_ERROR, site};
use crate::precision::{Latitude, latitude, smallest_normal, ulp, vector_latitude};
use crate::storage::Word;
use crate::subgroup::Executor;

impl Executor<'_> {
    /// Moves the results of an instruction that has just run.
    pub fn deviate(&mut self, deviation: Deviation, value: Value) {
        // A derivative that need not be fine may be so all the same.
        let is_fine = deviation.seed & 1 == 1;
        let (inst, on_device) = (&self.program.func[value], deviation.of == Deviant::Device);
        match inst.op {
            Op::Alu(alu) if on_device || alu.is_approximate() || inst.flags.intersects(Flags::FREEDOMS) => {
                self.deviate_arithmetic(deviation, value, alu)
            }
            _ if deviation.of == Deviant::Compiler => {}
            Op::Subgroup(op) => self.deviate_reduction(deviation, value, op),
            Op::Derivative(Derivative::X | Derivative::XCoarse) if is_fine => self.derivative(value, Derivative::XFine),
            Op::Derivative(Derivative::Y | Derivative::YCoarse) if is_fine => self.derivative(value, Derivative::YFine),
            _ => {}
        }
    }

    /// An input that the rasterizer has interpolated from these floats.
    pub fn rasterized(&self, slot: Slot, bits: u32, from: &[u32]) -> u32 {
        self.program
            .device_deviation()
            .map_or(bits, |deviation| deviation.input(slot, bits, from, FIXED_FUNCTION_ERROR))
    }

    /// The same for a varying. A compiler has a say in one without perspective, and in the rounding of an offset.
    pub fn interpolated(&self, slot: Slot, bits: u32, from: &[u32], how: Interpolation, at_offset: bool) -> u32 {
        match self.program.deviation {
            Some(deviation) if at_offset => deviation.input(slot, bits, from, OFFSET_ERROR),
            Some(deviation) if how == Interpolation::NoPerspective => {
                deviation.input(slot, bits, from, FIXED_FUNCTION_ERROR)
            }
            _ => self.rasterized(slot, bits, from),
        }
    }

    fn deviate_arithmetic(&mut self, deviation: Deviation, value: Value, alu: Alu) {
        let args = self.program.func.args(value);
        let converts_to_float = matches!(alu, Alu::UToF | Alu::SToF);
        if matches!(alu, Alu::Select | Alu::Bitcast) || !(self.scalar(args[0]).is_float() || converts_to_float) {
            return;
        }
        self.define(value, |this, component, lane| {
            let word = this.get(value, component, lane);
            let latitude = match alu.signature() {
                _ if word.poison => return word,
                Signature::Convert | Signature::Repack => {
                    return this.converted(deviation, value, alu, component, lane);
                }
                Signature::FloatReduce | Signature::FloatVector => this.vector_latitude(value, alu, component, lane),
                _ => this.scalar_latitude(value, alu, component, lane),
            };
            let is_relaxed =
                this.program.func[value].flags.contains(Flags::RELAXED) && this.scalar(value) == Scalar::F32;
            let latitude = match latitude {
                Latitude::Within(error) if is_relaxed && deviation.of != Deviant::Device => {
                    this.latitude_at_16_bits(value, alu, component, lane, error)
                }
                other => other,
            };
            let zero_has_no_sign = latitude == Latitude::Within(0.0)
                && this.program.func[value].flags.contains(Flags::NO_SIGNED_ZERO)
                && this.scalar(value).is_float()
                && this.number(value, component, lane) == 0.0;
            let latitude = if zero_has_no_sign { Latitude::Or(-this.number(value, component, lane)) } else { latitude };
            deviation.apply(site(value, component), this.scalar(value), word, latitude)
        });
    }

    /// A texel that a device may write in place of `data`. Where SPIR-V gives too few channels, which leaves the rest
    /// undefined, the IR has constant zeros.
    pub fn device_texel(&self, value: Value, data: Value, format: Format, texel: Texel) -> Texel {
        let Some(deviation) = self.program.device_deviation() else { return texel };
        let (func, mut texel) = (self.program.func, deviation.written(value, format, texel));
        let channels = if func[data].op == Op::Vec { func.args(data) } else { &[] };
        let padding = channels.iter().skip(1).rev().take_while(|&&channel| func.constant(channel) == Some(0)).count();
        let anything = [f32::NEG_INFINITY, f32::INFINITY, f32::NAN][deviation.seed as usize % 3];
        texel[channels.len() - padding..channels.len()].fill(anything.to_bits());
        texel
    }

    fn number(&self, value: Value, component: usize, lane: usize) -> f64 {
        eval::to_f64(self.scalar(value), self.get(value, component, lane).bits)
    }

    fn scalar_latitude(&self, value: Value, alu: Alu, component: usize, lane: usize) -> Latitude {
        let (args, flags) = (self.program.func.args(value), self.program.func[value].flags);
        let (source, gives_float) = (self.scalar(args[0]), self.scalar(value).is_float());
        let is_float = |arg: &&Value| self.scalar(**arg).is_float();
        let operands =
            [0, 1, 2].map(|at| args.get(at).filter(is_float).map_or(0.0, |&arg| self.number(arg, component, lane)));
        let result = if gives_float { self.number(value, component, lane) } else { 0.0 };
        let is_denormal = |number: f64| number != 0.0 && number.abs() < smallest_normal(source);
        match latitude(alu, source, flags, operands, result) {
            Latitude::Anything => Latitude::Anything,
            // Any denormal may be flushed to zero.
            _ if operands.into_iter().any(is_denormal) && alu != Alu::FLdexp => {
                let [a, b, c] =
                    operands.map(|number| eval::from_f64(source, if is_denormal(number) { 0.0 } else { number }));
                let flushed = eval::scalar(alu, self.scalar(value), source, [a, b, c, 0]);
                match gives_float {
                    true => Latitude::Or(
                        Some(eval::to_f64(source, flushed)).filter(|&other| !is_denormal(other)).unwrap_or(0.0),
                    ),
                    false if flushed == self.get(value, component, lane).bits => Latitude::Within(0.0),
                    false => Latitude::Anything,
                }
            }
            _ if is_denormal(result) => Latitude::Or(0.0),
            other => other,
        }
    }

    /// For a `mediump` operation that is otherwise within `error`. Its operands may be rounded, and so may each step.
    fn latitude_at_16_bits(&self, value: Value, alu: Alu, component: usize, lane: usize, error: f64) -> Latitude {
        let (args, result) = (self.program.func.args(value), self.number(value, component, lane));
        let read = |arg: Value| self.components(arg).filter(move |&at| at == component || !alu.is_componentwise());
        let floats = args.iter().filter(|&&arg| self.scalar(arg).is_float());
        let operands = floats.flat_map(|&arg| read(arg).map(move |at| self.number(arg, at, lane)));
        let largest = operands.fold(result.abs(), |largest, operand| largest.max(operand.abs()));
        if largest > LARGEST_HALF && largest.is_finite() {
            return Latitude::Anything;
        }
        // An error at 32 bits grows with the last place.
        let own = error * ulp(Scalar::F16, 1.0) / ulp(Scalar::F32, 1.0);
        let size = if matches!(alu, Alu::FMul | Alu::FDiv) { result } else { largest };
        Latitude::Within(if size.is_finite() {
            own.min(ulp(Scalar::F16, size) * 8.0) + ulp(Scalar::F16, size)
        } else {
            0.0
        })
    }

    fn vector_latitude(&self, value: Value, alu: Alu, component: usize, lane: usize) -> Latitude {
        let args = self.program.func.args(value);
        let [a, b] = [args[0], args[args.len() - 1]]
            .map(|arg| SmallVec::<[f64; 4]>::from_iter(self.components(arg).map(|at| self.number(arg, at, lane))));
        vector_latitude(alu, self.scalar(value), &a, &b, component, self.number(value, component, lane))
    }

    /// A conversion to a float that does not fit may round either way.
    fn converted(&self, deviation: Deviation, value: Value, alu: Alu, component: usize, lane: usize) -> Word {
        let (word, operand) = (self.get(value, component, lane), self.program.func.args(value)[0]);
        let (source, result) = (self.scalar(operand), self.scalar(value));
        if alu == Alu::PackHalf {
            let half = |at: usize| {
                let (exact, bits) = (self.number(operand, at, lane), word.bits >> (16 * at) & 0xffff);
                let rounds_away = eval::to_f64(Scalar::F16, bits) != exact && deviation.chooses(site(value, at), bits);
                (bits + u64::from(rounds_away)) & 0xffff
            };
            return Word { bits: half(0) | half(1) << 16, ..word };
        }
        let exact = match alu {
            Alu::FConvert => self.number(operand, component, lane),
            Alu::UToF => self.get(operand, component, lane).bits as f64,
            Alu::SToF => source.signed(self.get(operand, component, lane).bits) as f64,
            _ => return word,
        };
        let nearest = eval::to_f64(result, word.bits);
        let latitude = match nearest.abs() {
            _ if exact == nearest || exact.is_nan() => Latitude::Within(0.0),
            f64::INFINITY => Latitude::Anything,
            size if size > exact.abs() => Latitude::Or(eval::to_f64(result, word.bits - 1)),
            _ => Latitude::Or(eval::to_f64(result, word.bits + 1)),
        };
        deviation.apply(site(value, component), result, word, latitude)
    }

    /// Moves the result of a float sum or product across lanes, which a device may take in any order.
    fn deviate_reduction(&mut self, deviation: Deviation, value: Value, op: SubgroupOp) {
        let (SubgroupOp::Reduce(alu, _) | SubgroupOp::InclusiveScan(alu) | SubgroupOp::ExclusiveScan(alu)) = op else {
            return;
        };
        let (operand, scalar, active) = (self.program.func.args(value)[0], self.scalar(value), self.subgroup.active);
        if !scalar.is_float() {
            return;
        }
        self.define(value, |this, component, lane| {
            let terms: f64 = lanes(active).map(|other| this.number(operand, component, other).abs()).sum();
            let latitude = match alu {
                _ if terms.is_nan() => Latitude::Anything,
                Alu::FAdd if terms > 0.0 && terms.is_finite() => Latitude::Within(2.0 * ulp(scalar, terms)),
                Alu::FMul => {
                    Latitude::Within(f64::from(active.count_ones()) * ulp(scalar, this.number(value, component, lane)))
                }
                _ => Latitude::Within(0.0),
            };
            deviation.apply(site(value, component), scalar, this.get(value, component, lane), latitude)
        });
    }
}
