//! Helper lanes, and the end of a fragment shader: the alpha test, depth and stencil, and blending.

use prismc_ir::{Builtin, Op as IrOp, Slot, Space, Value};
use prismc_machine::{Constraint, Kind, Operand, RegClass};

use crate::abi::{StageAbi, register};
use crate::backend::description::{FILE, Operation, state, unit_of};
use crate::backend::given::{Given, int};
use crate::isa::{Condition, Flag, Format, Name, Op, Special, Truth, Ty};
use crate::select::instruction::IGNORED;
use crate::select::source::Source;
use crate::select::values::Part;
use crate::select::{Result, Selector, unsupported};

const MOST_COLORS: u8 = 8;

fn at(register: u8, operand: Operand) -> Operand {
    operand.with(Constraint::Fixed(unit_of(register)))
}

impl Selector<'_> {
    pub(in crate::select) fn prologue(&mut self) {
        if self.usage.demotes && self.usage.asks_for_helpers {
            let at_start = self.is_helper();
            let flag = *self.helper_flag.insert(self.out.func.reserve(FILE, 1));
            self.push(
                Operation { writes: state::PIXEL, ..Op::new(Name::Mov, Ty::I32).into() },
                &[Operand::physical(flag, 1)],
                &[at_start],
            );
        }
    }

    pub(in crate::select) fn is_helper(&mut self) -> Operand {
        if let Some(flag) = self.helper_flag {
            let read = Operation { reads: state::PIXEL, ..Op::new(Name::Mov, Ty::I32).into() };
            return self.compute(read, 1, &[Operand::physical(flag, 1)]);
        }
        let samples = self.covered_samples();
        self.compare_words(Condition::Eq, samples, int(0), Truth::Ones)
    }

    /// A discarded lane goes on as a helper, unless that could be seen or could hang.
    pub(in crate::select) fn discard(&mut self, value: Value) {
        let condition = self.func.args(value)[0];
        self.demote_if(condition);
        let word = self.word(condition);
        if let Some(flag) = self.helper_flag.map(|flag| Operand::physical(flag, 1)) {
            let before = self.is_helper();
            let now = self.shift(Name::ShlOr, before, int(0), word);
            self.push(Operation { writes: state::PIXEL, ..Op::new(Name::Mov, Ty::I32).into() }, &[flag], &[now]);
        }
        if self.func[value].op == IrOp::Discard && self.usage.values[value].position <= self.usage.last_hazard {
            self.leave_if(word);
        }
    }

    pub(super) fn write_fragment(&mut self) -> Result<()> {
        let mut locations = Vec::new();
        for &(slot, _) in &self.outputs {
            match slot {
                Slot::Location(location @ MOST_COLORS.., _) => {
                    return unsupported(format!("a colour output at location {location}"));
                }
                Slot::Location(location, _) => locations.push(location),
                // The instruction that hands these over would run the tests again.
                Slot::Builtin(builtin @ (Builtin::FragDepth | Builtin::FragStencilRef), _)
                    if self.shader.early_tests =>
                {
                    return unsupported(format!("the output {builtin} after early fragment tests"));
                }
                Slot::Builtin(Builtin::FragDepth | Builtin::FragStencilRef | Builtin::SampleMask, _) => {}
                Slot::Builtin(builtin, _) => return unsupported(format!("the output {builtin} in the fragment stage")),
            }
        }
        let has_second_source = self.has_second_source();
        if has_second_source {
            locations.fill(0);
        }
        locations.sort_unstable();
        locations.dedup();
        let formats = (0..locations.last().map_or(0, |last| last + 1)).map(|at| self.color_format(at)).collect();
        if let StageAbi::Fragment(fragment) = &mut self.interface.metadata.stage {
            (fragment.color_formats, fragment.has_second_source) = (formats, has_second_source);
        }
        let coverage = self.test_pixel();
        for &location in &locations {
            self.blend(location, coverage, locations.last() == Some(&location));
        }
        Ok(())
    }

    /// Gives the samples that pass.
    fn test_pixel(&mut self) -> Operand {
        let [depth, stencil, mask] = [Builtin::FragDepth, Builtin::FragStencilRef, Builtin::SampleMask]
            .map(|builtin| self.output(Slot::Builtin(builtin, 0)));
        let mut coverage = self.preloaded(register::COVERAGE);
        if let Some(mask) = mask {
            coverage = self.shift(Name::ShlAnd, coverage, int(0), mask);
        }
        let alpha = match (self.output(Slot::Location(0, 3)), self.color_format(0)) {
            (Some(word), Format::F16) if word.as_const().is_none() => self.color_half(0, 3).into(),
            (Some(word), Format::F16 | Format::F32) => word.into(),
            _ => Source::float(1.0),
        };
        let sources =
            [at(register::COVERAGE, coverage).into(), alpha, Given::Special(Special::AlphaTestDatum).operand(1).into()];
        let (op, sources) = self.fit_modifiers(Op::untyped(Name::AlphaTest), &sources);
        coverage = self.update_coverage(op, &sources);
        if depth.or(stencil).is_some() {
            let op = Op::untyped(Name::DepthStencil)
                .flagged(Flag::Depth, depth.is_some())
                .flagged(Flag::Stencil, stencil.is_some());
            coverage = self.update_coverage(
                op,
                &[depth.unwrap_or(IGNORED), stencil.unwrap_or(IGNORED), at(register::COVERAGE, coverage)],
            );
        }
        coverage
    }

    fn update_coverage(&mut self, op: Op, sources: &[Operand]) -> Operand {
        let coverage = self.temp(1);
        self.push(Operation { writes: state::ALL, ..op.into() }, &[at(register::COVERAGE, coverage)], sources);
        coverage
    }

    /// The format of a target follows from the type of the variable that is written to it.
    fn color_format(&self, location: u8) -> Format {
        let outputs = self.shader.vars.pairs().filter(|(_, variable)| variable.space == Space::Output);
        let mut leaves = outputs.flat_map(|(var, _)| self.shader.io_leaves(var).unwrap_or_default());
        match leaves.find(|leaf| matches!(leaf.slot, Slot::Location(at, _) if at == location)) {
            Some(leaf) if !leaf.scalar.is_float() => [Format::U32, Format::S32][usize::from(leaf.signed)],
            _ if self.is_color_narrow(location) => Format::F16,
            _ => Format::F32,
        }
    }

    /// Whether halves hold all that is written of a colour. A second source always has 32 bits.
    fn is_color_narrow(&self, location: u8) -> bool {
        let is_its = |slot: &Slot| matches!(slot, Slot::Location(at, _) if *at == location);
        let halves = self.half_outputs.iter().filter(|output| is_its(&output.0)).count();
        halves == self.outputs.iter().filter(|output| is_its(&output.0)).count() && !self.has_second_source()
    }

    fn has_second_source(&self) -> bool {
        self.shader.vars.iter().any(|var| var.space == Space::Output && var.io.index == 1)
    }

    fn color_half(&self, location: u8, component: u8) -> Part {
        let found = self.half_outputs.iter().find(|output| output.0 == Slot::Location(location, component));
        found.map_or(Part::new(Operand::undef(1), 16, 0), |output| output.1)
    }

    fn blend(&mut self, location: u8, coverage: Operand, is_last: bool) {
        let word =
            |index: u8| self.output(Slot::Location(location + index / 4, index % 4)).unwrap_or(Operand::undef(1));
        let words = match self.color_format(location) {
            Format::F16 => Vec::from(
                [0, 2].map(|first| self.pack(&[first, first + 1].map(|index| self.color_half(location, index)))),
            ),
            _ => Vec::from_iter((0..4 << u8::from(self.has_second_source())).map(word)),
        };
        let color = self.out.define(Kind::Collect, RegClass::new(FILE, words.len() as u8, 2), &words).into();
        let mut op = Op::untyped(Name::Blend);
        if self.on_valhall() {
            op = op.with(self.color_format(location)).with_components(4);
        }
        let mut results = vec![at(register::BLEND_LINK, self.temp(1))];
        if !is_last {
            results.push(at(0, self.out.temp(RegClass::new(FILE, register::FIRST_KEPT_BY_BLEND, 1)).into()));
        }
        let sources = [
            at(0, color),
            at(register::COVERAGE, coverage),
            Given::Special(Special::BlendDescriptor(location)).operand(2),
        ];
        self.push(Operation::staging(op, state::ALL), &results, &sources);
    }
}
