//! Varyings and builtins. Each component that is interpolated has a coefficient register.

use prismc_ir::{Builtin, Interpolation, Sampling, Slot, Value};
use prismc_machine::Operand;

use super::SHADED_SAMPLES;
use crate::abi::{self, Coefficient, Shading, root};
use crate::backend::description::NOTHING;
use crate::backend::given::{half, word};
use crate::isa::{Conversion, Field, IntCondition, Logic, Op, Opcode, Position, Rounding, Special};
use crate::select::alu::Test;
use crate::select::facts::{Entry, WORD};
use crate::select::stage::Varying;
use crate::select::values::{Key, Part, Source, Words, int};
use crate::select::{Result, Selector, unsupported};

impl Selector<'_> {
    /// The first of consecutive coefficient registers.
    fn coefficients(&mut self, wanted: &[Coefficient]) -> Source {
        let all = &mut self.abi().coefficients;
        let first = all.windows(wanted.len()).position(|run| run == wanted).unwrap_or_else(|| {
            all.extend_from_slice(wanted);
            all.len() - wanted.len()
        });
        int(first as u32)
    }

    fn sample_id(&mut self) -> Operand {
        self.compute(Opcode::HighestBit, 2, &[SHADED_SAMPLES.into()])
    }

    fn float_of(&mut self, half: Operand) -> Source {
        self.compute(Op::from(Opcode::Convert).with(Conversion::FromU16).with(Rounding::ToEven), 2, &[half.into()])
            .into()
    }

    /// In sixteenths of a pixel.
    fn sample_position(&mut self, axis: u8) -> Source {
        let (all, sample) = (self.field(Entry::root(root::SAMPLE_POSITIONS), WORD), self.sample_id());
        let first = self.sum(1, int(4 * u32::from(axis)), sample.into(), 3);
        let nibble = self.compute(Op::from(Opcode::BitExtract).set(Field::Width, 4), 1, &[int(0), all, first.into()]);
        self.float_of(nibble)
    }

    /// `None` for a builtin that the stage does not have.
    pub(in crate::select) fn fragment_input(
        &mut self,
        value: Value,
        slot: Slot,
        how: Interpolation,
        place: Sampling,
    ) -> Result<Option<Operand>> {
        let (varying, component) = Varying::of(slot, how, place);
        let (kind, shading) = match slot {
            Slot::Location(location, _) => (abi::Varying::Location(location.into()), how),
            Slot::Builtin(Builtin::ClipDistance, index) => {
                (abi::Varying::ClipDistances((index / 4).into()), Interpolation::Smooth)
            }
            Slot::Builtin(Builtin::CullDistance, index) => {
                (abi::Varying::CullDistances((index / 4).into()), Interpolation::Smooth)
            }
            Slot::Builtin(Builtin::ViewportIndex, _) => (abi::Varying::ViewportIndex, Interpolation::Flat),
            Slot::Builtin(builtin, axis) => return Ok(self.fragment_builtin(builtin, axis)),
        };
        let shading = match shading {
            Interpolation::Flat => return Ok(Some(self.flat(Coefficient::Varying(kind, component, Shading::Flat)))),
            Interpolation::NoPerspective => Shading::Linear,
            _ => Shading::Perspective,
        };
        let mask = self.stage.components[&varying];
        let sample = match place {
            Sampling::AtOffset => return unsupported("interpolation at an offset in lowered code"),
            Sampling::AtSample => Some(self.part(self.func.args(value)[0], 0).half()),
            _ => None,
        };
        let interpolate = |this: &mut Self| this.interpolate(kind, mask, shading, place, sample);
        let words = if sample.is_some() { interpolate(self) } else { self.once(Key::Varying(varying), interpolate) };
        Ok(Some(words[usize::from(component)]))
    }

    /// One that the vertex stage does not pass on.
    fn fragment_builtin(&mut self, builtin: Builtin, axis: u8) -> Option<Operand> {
        let float = |number: f32| Source::from(word(number.to_bits()));
        Some(match (builtin, axis) {
            (Builtin::FragCoord, 0 | 1) => {
                let pixel = self.special([Special::GlobalX, Special::GlobalY][usize::from(axis)], 1);
                let corner = self.float_of(pixel);
                if self.stage.per_sample {
                    let inside = self.sample_position(axis);
                    self.compute(Opcode::FFma, 2, &[inside, float(1.0 / 16.0), corner])
                } else {
                    self.compute(Opcode::FAdd, 2, &[corner, float(0.5)])
                }
            }
            (Builtin::FragCoord, 2) => self.linear(Coefficient::Depth),
            (Builtin::FragCoord, _) => self.linear(Coefficient::InverseW),
            (Builtin::PointCoord, _) => self.linear(Coefficient::PointCoord(axis)),
            (Builtin::PrimitiveId, _) => self.flat(Coefficient::PrimitiveId),
            (Builtin::Layer, _) => self.special(Special::GroupZ, 2),
            (Builtin::SampleId, _) => self.sample_id(),
            (Builtin::SamplePosition, _) => {
                let inside = self.sample_position(axis);
                self.compute(Opcode::FMul, 2, &[inside, float(1.0 / 16.0)])
            }
            (Builtin::SampleMask, 0) => {
                let (covered, enabled) = (self.special(Special::SampleMaskIn, 1), self.root_half(root::SAMPLE_MASK));
                let mask = self.logic(Logic::And, 2, covered.into(), enabled);
                if self.stage.per_sample { self.logic(Logic::And, 2, mask.into(), SHADED_SAMPLES.into()) } else { mask }
            }
            (Builtin::SampleMask, _) => word(0),
            (Builtin::FrontFacing, _) => {
                let is_back = self.special(Special::BackFacing, 1);
                self.logic(Logic::Xor, 1, is_back.into(), int(1))
            }
            (Builtin::HelperInvocation, _) => {
                let is_helper = self.is_helper();
                self.pick(is_helper, half(1), half(0))
            }
            _ => return None,
        })
    }

    pub(super) fn linear(&mut self, coefficient: Coefficient) -> Operand {
        let register = self.coefficients(&[coefficient]);
        self.compute(Op::from(Opcode::Iterate).with_components(1), 2, &[register, NOTHING.into()])
    }

    fn flat(&mut self, coefficient: Coefficient) -> Operand {
        let register = self.coefficients(&[coefficient]);
        let plane = self.compute(Opcode::LoadCoefficients, 6, &[register]);
        let (words, provoking) = (self.split(plane, 2), self.root_half(root::PROVOKING_VERTEX));
        self.pick(Test::new(IntCondition::Eq, provoking, int(1)), words[1], words[2])
    }

    /// Gives the components from the first in the mask to the last.
    fn interpolate(
        &mut self,
        kind: abi::Varying,
        mask: u8,
        shading: Shading,
        place: Sampling,
        sample: Option<Source>,
    ) -> Words {
        let components = mask.trailing_zeros() as u8..mask.ilog2() as u8 + 1;
        let wanted = Vec::from_iter(components.clone().map(|component| Coefficient::Varying(kind, component, shading)));
        let sample = sample.or_else(|| (place == Sampling::Sample).then(|| Part::from(self.sample_id()).half()));
        let (position, sample) = match sample {
            Some(sample) => (Position::SampleInRegister, self.in_register(sample)),
            None => (if place == Sampling::Centroid { Position::Centroid } else { Position::Center }, NOTHING.into()),
        };
        let (first, count) = (self.coefficients(&wanted), wanted.len() as u8);
        let op = |opcode: Opcode| Op::from(opcode).with(position).with_components(count);
        let values = if shading == Shading::Linear {
            self.compute(op(Opcode::Iterate), 2 * count, &[first, sample])
        } else {
            let divisor = self.coefficients(&[Coefficient::InverseW]);
            self.compute(op(Opcode::IteratePerspective), 2 * count, &[first, divisor, sample])
        };
        self.spread(values, ((1 << count) - 1) << components.start)
    }
}
