//! Vertex attributes and varyings.

use prismc_ir::{Interpolation, Sampling, Slot, Stage, Value};
use prismc_machine::Operand;

use crate::abi::{StageAbi, Varying, register};
use crate::backend::given::int;
use crate::isa::{Format, Name, Op, Position, Ty};
use crate::select::instruction::IGNORED;
use crate::select::interface::ATTRIBUTE_SLOTS;
use crate::select::source::Source;
use crate::select::usage::Shared;
use crate::select::values::{Key, Part, Words};
use crate::select::{Result, Selector, unsupported};

/// Bifrost's `LD_VAR_IMM` takes indices below this.
const NEAR_VARYINGS: u32 = 20;
/// `LD_ATTR_IMM` and `LEA_ATTR_IMM` take indices below this.
const NEAR_ATTRIBUTES: u32 = 16;

impl Selector<'_> {
    pub(in crate::select) fn input(
        &mut self,
        value: Value,
        slot: Slot,
        interpolation: Interpolation,
        sampling: Sampling,
    ) -> Result<()> {
        let part = match slot {
            Slot::Location(location, component) if self.func.args(value).is_empty() => {
                let words = self.input_location(location, interpolation, sampling)?;
                let need = self.usage.need(Shared::Input(location, interpolation, sampling));
                Part::of_element(&words, component, need.is_some_and(|need| need.format().is_narrow()))
            }
            Slot::Location(location, component) => {
                let format = if self.func.ty(value).scalar.is_float() { Format::F32 } else { Format::U32 };
                let (varying, place) = (Varying::Location(location.into()), self.place_in_pixel(value, sampling));
                Part::of_element(
                    &self.interpolate(varying, component + 1, interpolation, place, format)?,
                    component,
                    false,
                )
            }
            Slot::Builtin(builtin, component) => Part::new(self.builtin(builtin, component)?, 32, 0),
        };
        self.define_parts(value, &[part]);
        Ok(())
    }

    /// All that the shader reads of a location in one way.
    pub(in crate::select) fn input_location(
        &mut self,
        location: u8,
        interpolation: Interpolation,
        sampling: Sampling,
    ) -> Result<Words> {
        let what = Shared::Input(location, interpolation, sampling);
        let need = self.usage.need(what).expect("the scan has seen every input");
        if let Some(words) = self.known.get(&Key::Shared(what)) {
            return Ok(words.clone());
        }
        let words = match self.shader.stage {
            _ if u32::from(location) >= ATTRIBUTE_SLOTS => {
                return unsupported(format!("an input at location {location}"));
            }
            Stage::Vertex => self.attribute(location, need.components),
            Stage::Fragment => {
                let (varying, place) = (Varying::Location(location.into()), self.declared_place(sampling));
                self.interpolate(varying, need.components, interpolation, place, need.format())?
            }
            _ => return unsupported("an input at a location in a compute shader"),
        };
        self.known.insert(Key::Shared(what), words.clone());
        Ok(words)
    }

    /// The vertex and the instance, as the attribute unit counts them.
    pub(super) fn vertex_and_instance(&mut self) -> [Operand; 2] {
        let first = if self.on_valhall() { register::VALHALL_VERTEX } else { register::BIFROST_VERTEX };
        [first, first + 1].map(|number| self.preloaded(number))
    }

    /// An operation on an attribute of this vertex, in the form with the index inside if there is room.
    pub(super) fn on_attribute(&mut self, op: Op, index: u32, size: u8) -> Words {
        let [vertex, instance] = self.vertex_and_instance();
        let result = match index {
            ..NEAR_ATTRIBUTES => self.compute(op.naming_descriptor(0, index), size, &[vertex, instance]),
            _ => self.compute(op, size, &[vertex, instance, int(index)]),
        };
        self.split(result)
    }

    fn attribute(&mut self, location: u8, count: u8) -> Words {
        self.on_attribute(Op::untyped(Name::LoadAttribute).with_components(count), location.into(), count)
    }

    pub(super) fn declared_place(&mut self, sampling: Sampling) -> (Position, Operand) {
        match sampling {
            Sampling::Center if !self.on_valhall() => (Position::Center, IGNORED),
            Sampling::Center => (Position::Center, self.preloaded(register::SAMPLE)),
            Sampling::Centroid => (Position::Centroid, self.preloaded(register::SAMPLE)),
            _ => (Position::Sample, self.preloaded(register::SAMPLE)),
        }
    }

    /// For an input with operands. An offset counts in 1/256 of a pixel from its corner.
    fn place_in_pixel(&mut self, value: Value, sampling: Sampling) -> (Position, Operand) {
        let args = self.func.args(value);
        if sampling == Sampling::AtSample {
            let sample = self.word(args[0]);
            return (Position::Sample, self.pack_low_halves([int(0), sample]));
        }
        let fixed = [0, 1].map(|axis| {
            let sources = [self.float_source(args[axis], true), Source::float(256.0), Source::float(128.0)];
            let scaled = self.alu(Op::new(Name::Fma, Ty::F32), &sources);
            self.alu(Op::convert(Ty::F32, Ty::S32), &[scaled.into()])
        });
        (Position::Explicit, self.pack_low_halves(fixed))
    }

    pub(in crate::select) fn varying_index(&mut self, varying: Varying) -> u32 {
        let StageAbi::Fragment(fragment) = &mut self.interface.metadata.stage else {
            unreachable!("only fragments have these")
        };
        fragment.varyings.iter().position(|&known| known == varying).unwrap_or_else(|| {
            fragment.varyings.push(varying);
            fragment.varyings.len() - 1
        }) as u32
    }

    pub(super) fn interpolate(
        &mut self,
        varying: Varying,
        count: u8,
        interpolation: Interpolation,
        (position, place): (Position, Operand),
        format: Format,
    ) -> Result<Words> {
        let index = self.varying_index(match (varying, interpolation) {
            (Varying::Location(location), Interpolation::TimesW) => Varying::LocationTimesW(location),
            _ => varying,
        });
        let (op, mut sources) = match interpolation {
            Interpolation::NoPerspective => return unsupported("interpolation at an offset without perspective"),
            Interpolation::Flat => (Op::untyped(Name::LoadFlat), Words::new()),
            Interpolation::Smooth | Interpolation::TimesW => {
                (Op::untyped(Name::LoadVarying).with(position), Words::from_slice(&[place]))
            }
        };
        let mut op = op.with(format).with_components(count);
        if self.on_valhall() || index < NEAR_VARYINGS {
            op = op.naming_descriptor(0, index);
        } else {
            sources.push(int(index));
        }
        let loaded = self.compute(op, op.vector_words(), &sources);
        Ok(self.split(loaded))
    }
}
