//! A fragment's inputs, and the ways in which it stops being covered.

use prismc_ir::{Builtin, Derivative, Interpolation, Sampling, Shader, Slot, Space, Value};
use prismc_machine::select::is_nearly_last;
use prismc_machine::{self as machine, Constraint, Kind, Reg};

use super::vertex::length_of;
use crate::Gpu;
use crate::abi::{Attribute, FragmentAbi, PixelInput, StageAbi, Varying};
use crate::backend::description::{Operation, lanes, state};
use crate::isa::{Condition, Inst, Op, Operand, Predicate, Reduction, Region, Type};
use crate::select::build::{Assembly, Span, form, form_in_rows};
use crate::select::flag::COVERED;
use crate::select::interface::{Input, Survey};
use crate::select::source::{Source, float, int, payload, payload_row};
use crate::select::{Result, Selector, unsupported};

/// The attribute that an input is a component of, if it has a plane.
fn attribute_of((slot, interpolation, _): Input, clip_distances: u32) -> Option<(Attribute, u32)> {
    let distance = |index: u32| (Varying::Distances(index / 4 * 4), index % 4, false);
    let (varying, component, is_flat) = match slot {
        Slot::Location(location, component) => {
            (Varying::Location(location.into()), component.into(), interpolation == Interpolation::Flat)
        }
        Slot::Builtin(Builtin::ClipDistance, index) => distance(index.into()),
        Slot::Builtin(Builtin::CullDistance, index) => distance(clip_distances + u32::from(index)),
        Slot::Builtin(Builtin::PrimitiveId, _) => (Varying::PrimitiveId, 0, true),
        Slot::Builtin(Builtin::PointCoord, axis) => (Varying::PointCoord, axis.into(), false),
        Slot::Builtin(..) => return None,
    };
    Some((Attribute { varying, is_flat }, component))
}

/// The pipeline has one sample, so every place in a pixel that can be declared is its centre.
fn barycentrics(interpolation: Interpolation) -> PixelInput {
    if interpolation == Interpolation::NoPerspective { PixelInput::Linear } else { PixelInput::Perspective }
}

pub(in crate::select) fn fragment_inputs(shader: &Shader, survey: &Survey) -> Result<FragmentAbi> {
    let writes = |builtin| survey.outputs.contains(&Slot::Builtin(builtin, 0));
    // Cull distances follow all of the previous stage's clip distances, whose number the declaration repeats.
    let inputs = shader.vars.pairs().filter(|(_, variable)| variable.space == Space::Input);
    let declared = inputs.filter_map(|(var, _)| shader.io_leaves(var)).flatten().map(|leaf| leaf.slot);
    let mut abi = FragmentAbi {
        runs_helpers: survey.reads_other_lanes,
        discards: survey.discards,
        has_depth: writes(Builtin::FragDepth),
        has_stencil: writes(Builtin::FragStencilRef),
        has_sample_mask: writes(Builtin::SampleMask),
        clip_distances: length_of(Builtin::ClipDistance, declared.chain(survey.inputs.iter().map(|input| input.0))),
        ..FragmentAbi::default()
    };
    for &input in &survey.inputs {
        match (attribute_of(input, abi.clip_distances), input.0) {
            (Some((attribute, _)), _) => {
                abi.attributes.extend((!abi.attributes.contains(&Some(attribute))).then_some(Some(attribute)));
                if !attribute.is_flat {
                    abi.inputs.insert(barycentrics(input.1));
                }
            }
            (_, Slot::Builtin(Builtin::FragCoord, 2)) => abi.inputs.insert(PixelInput::Depth),
            (_, Slot::Builtin(Builtin::FragW, _)) => abi.inputs.insert(PixelInput::W),
            (_, Slot::Builtin(Builtin::SampleMask, _)) => abi.inputs.insert(PixelInput::Coverage),
            _ => {}
        }
    }
    let (count, most) = (abi.attributes.len(), FragmentAbi::MOST_ATTRIBUTES);
    if count > most {
        return unsupported(format!("{count} varyings (the limit is {most})"));
    }
    Ok(abi)
}

impl<'a> Selector<'a> {
    pub(super) fn fragment(&self) -> &'a FragmentAbi {
        let StageAbi::Fragment(fragment) = &self.interface.metadata.stage else {
            unreachable!("it is a fragment shader")
        };
        fragment
    }

    /// Beyond the native width, the payload does not have the lanes of an input side by side.
    pub(super) fn start_fragment(&mut self) -> Vec<(PixelInput, u32)> {
        let (inputs, mut gathered, mut units) = (self.fragment().inputs, Vec::new(), Vec::new());
        for component in inputs.iter().flat_map(|input| (0..input.components()).map(move |index| (input, index))) {
            let source = if u32::from(self.width) == self.gpu.native_width() {
                payload_row(self.metadata.pixel_input(inputs, component.0, component.1, 0), Type::Ud)
            } else {
                let temp = self.out.temp(lanes(1));
                units.push(machine::Operand::from(temp).with(Constraint::Fixed(Reg(gathered.len() as u16))));
                gathered.push(component);
                temp.into()
            };
            self.pixel_inputs.push((component, source));
        }
        self.out.push(Kind::Entry, &units, &[]);
        for half in (0..self.width.div_ceil(16)).filter(|_| self.interface.tracks_coverage) {
            let copy = Inst::new(Op::Mov, 1, Operand::flag(COVERED + half, Type::Uw), &[]).unmasked();
            let covered = payload(self.metadata.covered_pixels(half.into()), Type::Uw);
            self.issue(Operation { writes: state::COVERAGE, ..copy.into() }, &[covered]);
        }
        self.measure_slopes();
        gathered
    }

    /// Later, some lanes of a quad may be in another branch.
    fn measure_slopes(&mut self) {
        for &(_, interpolation, sampling) in &self.interface.inputs {
            let input = barycentrics(interpolation);
            let is_needed = sampling == Sampling::AtOffset && self.fragment().inputs.contains(input);
            if is_needed && self.slopes.iter().all(|known| known.0 != input) {
                let (centres, axes) =
                    ([0, 1].map(|index| self.pixel_input(input, index)), [Derivative::XCoarse, Derivative::YCoarse]);
                let slopes = centres.map(|centre| axes.map(|axis| self.derivative(centre, Type::F, axis)));
                self.slopes.push((input, slopes));
            }
        }
    }

    fn pixel_input(&self, input: PixelInput, component: u32) -> Source {
        let found = self.pixel_inputs.iter().find(|known| known.0 == (input, component));
        found.expect("the interface has every input that is read").1
    }

    /// The x or the y of each lane's pixel, as a word.
    pub(in crate::select) fn pixel_coordinate(&mut self, axis: u32) -> Source {
        let (mut result, lanes) =
            (Assembly::of_rows(u32::from(self.width) / self.gpu.native_width()), self.width.min(16));
        for half in 0..u32::from(self.width / lanes) {
            // Each lane gets two words, of which the first counts: Xe2 cannot pack them more tightly.
            let origins =
                payload(self.metadata.quad_origin(4 * half) + 2 * axis, Type::Uw).with_region(Region::new(2, 8, 0));
            let places = Operand::immediate(if axis == 0 { 0x0100_0100 } else { 0x0101_0000 }, Type::Uv).into();
            self.assemble(&mut result, form_in_rows(Op::Add, 2 * lanes, 64 * half, Type::Uw), &[origins, places]);
        }
        result.source().typed(Type::Uw)
    }

    pub(super) fn fragment_input(
        &mut self,
        value: Value,
        slot: Slot,
        interpolation: Interpolation,
        sampling: Sampling,
    ) -> Option<Source> {
        if let Some((attribute, component)) =
            attribute_of((slot, interpolation, sampling), self.fragment().clip_distances)
        {
            let index = self.fragment().attributes.iter().position(|&known| known == Some(attribute))?;
            let plane = self.metadata.plane(index, component);
            let [origin, along_i, along_j] =
                [plane.origin, plane.along_i, plane.along_j].map(|at| payload(at, Type::F));
            if attribute.is_flat {
                return Some(origin);
            }
            let input = barycentrics(interpolation);
            let [i, j] = [0, 1].map(|index| match sampling {
                Sampling::AtOffset => self.at_offset(input, index, self.func.args(value)),
                _ => self.pixel_input(input, index).typed(Type::F),
            });
            let partial = self.alu(Op::Mad, Type::F, &[origin, along_i, i]);
            return Some(self.float_result(value, Op::Mad, &[partial, along_j, j]));
        }
        let Slot::Builtin(builtin, component) = slot else { return None };
        let field = |this: &mut Self, (address, first): (u32, u32), bits: u32| {
            let word = payload(address, Type::Uw);
            let shifted = if first == 0 { word } else { this.alu(Op::Shr, Type::Ud, &[word, int(first)]) };
            this.alu(Op::And, Type::Ud, &[shifted, int((1 << bits) - 1)])
        };
        Some(match (builtin, component) {
            (Builtin::FragCoord, 0 | 1) => {
                let pixel = self.pixel_coordinate(component.into());
                let corner = self.alu(Op::Mov, Type::F, &[pixel]);
                self.alu(Op::Add, Type::F, &[corner, float(0.5)])
            }
            (Builtin::FragCoord, 2) => self.pixel_input(PixelInput::Depth, 0),
            (Builtin::FragW, _) => self.pixel_input(PixelInput::W, 0),
            (Builtin::SampleMask, _) => self.pixel_input(PixelInput::Coverage, 0),
            (Builtin::SampleId, _) => int(0),
            (Builtin::SamplePosition, _) => float(0.5),
            (Builtin::HelperInvocation, _) => self.is_helper(),
            (Builtin::FrontFacing, _) => {
                let (address, bit) = self.metadata.back_facing();
                let faces_away = self.alu(Op::And, Type::Ud, &[payload(address, Type::Uw), int(1 << bit)]);
                self.compare(Condition::Equal, [faces_away, int(0)])
            }
            (Builtin::Layer, _) => field(self, (self.metadata.layer(), 0), 11),
            (Builtin::ViewportIndex, _) => field(self, self.metadata.viewport_index(), 4),
            _ => return None,
        })
    }

    fn at_offset(&mut self, input: PixelInput, index: u32, offsets: &[Value]) -> Source {
        let measured = self.slopes.iter().find(|known| known.0 == input).expect("they were measured at the start");
        let (centre, slopes) = (self.pixel_input(input, index).typed(Type::F), measured.1[index as usize]);
        slopes
            .into_iter()
            .zip(offsets)
            .fold(centre, |sum, (slope, &offset)| self.alu(Op::Mad, Type::F, &[sum, slope, self.float_source(offset)]))
    }

    pub(in crate::select) fn is_helper(&mut self) -> Source {
        let choice = Inst {
            predicate: Some(Predicate::SET),
            flag: COVERED,
            ..self.spanning(form(Op::Sel, Type::Ud), Span::EachLane)
        };
        self.compute_with(Operation { reads: state::COVERAGE, ..choice.into() }, &[int(0), int(!0)])
    }

    /// Clears the lanes' bits of the coverage. Then they halt, or if they stay as helpers, quads with nothing covered do.
    pub(in crate::select) fn discard(&mut self, value: Value, stays_as_helper: bool) {
        let condition = self.func.args(value)[0];
        let (test, sources) = self.negated_test(condition);
        let on_coverage = |inst: Inst, predicate| Operation {
            writes: state::COVERAGE,
            ..Inst { predicate: Some(predicate), flag: COVERED, ..inst }.into()
        };
        self.issue(on_coverage(self.test_form(test, sources[0].view.ty, Span::EachLane), Predicate::SET), &sources);
        if is_nearly_last(self.func, value) {
            return;
        }
        let halt = Inst::bare(Op::Halt, self.width);
        self.halts = true;
        if stays_as_helper {
            let reduction = Reduction::Any(if self.gpu == Gpu::Dg2 { 4 } else { self.width });
            self.issue(on_coverage(halt, Predicate { reduction, invert: true }), &[]);
        } else if self.fragment().runs_helpers {
            // Helpers are not covered either, and must go on.
            let predicate = Some(self.set_flag(condition, Span::EachLane));
            self.issue(
                Operation { writes: state::COVERAGE, ..Inst { predicate, flag: self.flag.number, ..halt }.into() },
                &[],
            );
        } else {
            self.issue(on_coverage(halt, Predicate::CLEAR), &[]);
        }
    }

    /// The comparison that holds where a `bool` is false.
    fn negated_test(&self, value: Value) -> (Condition, [Source; 2]) {
        if let Some(&[inner]) = self.func.alu_args(value, prismc_ir::Alu::Not) {
            return self.test_of(inner);
        }
        let (test, sources) = self.test_of(value);
        let is_ordered = !sources[0].view.ty.is_float();
        match test {
            Condition::Equal => (Condition::NotEqual, sources),
            Condition::NotEqual => (Condition::Equal, sources),
            Condition::Less if is_ordered => (Condition::GreaterEqual, sources),
            Condition::GreaterEqual if is_ordered => (Condition::Less, sources),
            _ => (Condition::Equal, [self.word(value), int(0)]),
        }
    }
}
