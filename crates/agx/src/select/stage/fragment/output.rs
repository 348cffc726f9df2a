//! The end of a fragment shader, which leaves its outputs in the epilogue's registers.

use std::collections::BTreeMap;

use prismc_ir::{Builtin, Slot, Space};
use prismc_machine::{Constraint, Operand, Reg};
use prismc_workload::{NumberKind, Output};

use super::{ALL_SAMPLES, KEPT_SAMPLES};
use crate::abi::{Coefficient, Export};
use crate::backend::description::{Operation, Role, class, state};
use crate::backend::given::word;
use crate::isa::{Logic, Op, Opcode, Size};
use crate::select::values::{Part, int};
use crate::select::{Result, Selector, unsupported};

const MOST_COLORS: u8 = 8;

impl Selector<'_> {
    fn number_kind(&self, location: u8) -> NumberKind {
        let outputs = self.shader.vars.pairs().filter(|(_, variable)| variable.space == Space::Output);
        let mut leaves = outputs.flat_map(|(var, _)| self.shader.io_leaves(var).unwrap_or_default());
        match leaves.find(|leaf| matches!(leaf.slot, Slot::Location(at, _) if at == location)) {
            Some(leaf) if !leaf.scalar.is_float() => [NumberKind::Uint, NumberKind::Sint][usize::from(leaf.signed)],
            _ => NumberKind::Float,
        }
    }

    pub(in crate::select) fn write_fragment(&mut self) -> Result<()> {
        let mut outputs = std::mem::take(&mut self.outputs);
        let is_depth = |slot: Slot| matches!(slot, Slot::Builtin(Builtin::FragDepth | Builtin::FragStencilRef, _));
        if self.shader.early_tests {
            outputs.retain(|output| !is_depth(output.0));
        } else if self.stage.exports_depth && !outputs.iter().any(|output| is_depth(output.0)) {
            outputs.push((Slot::Builtin(Builtin::FragDepth, 0), self.linear(Coefficient::Depth)));
        }
        let mask = Slot::Builtin(Builtin::SampleMask, 0);
        if self.interface.keeps_samples && !outputs.iter().any(|output| output.0 == mask) {
            outputs.push((mask, word(ALL_SAMPLES)));
        }
        let has_second_source = self.shader.vars.iter().any(|var| var.space == Space::Output && var.io.index == 1);
        let (mut fixed, mut colors) = (Vec::new(), BTreeMap::new());
        for (slot, mut data) in outputs {
            let (output, size, kind) = match slot {
                Slot::Location(at @ MOST_COLORS.., _) => {
                    return unsupported(format!("a colour output at location {at}"));
                }
                Slot::Location(0, 3) if data == word(1f32.to_bits()) && self.number_kind(0) == NumberKind::Float => {
                    self.abi().is_opaque = true;
                    continue;
                }
                Slot::Location(at, component) => {
                    let index = u32::from(has_second_source && at == 1);
                    let color = Output::Color { location: u32::from(at) - index, index, component: component.into() };
                    (color, Size::B32, self.number_kind(at))
                }
                Slot::Builtin(Builtin::FragDepth, _) => (Output::Depth, Size::B32, NumberKind::Float),
                Slot::Builtin(Builtin::FragStencilRef, _) => (Output::Stencil, Size::B16, NumberKind::Uint),
                Slot::Builtin(Builtin::SampleMask, 0) if self.shader.early_tests => {
                    let op = Operation::reading(Op::from(Opcode::Bitwise).with(Logic::And), state::PIXEL);
                    data = self.compute(op, 2, &[KEPT_SAMPLES.into(), data.into()]);
                    (Output::SampleMask, Size::B16, NumberKind::Uint)
                }
                Slot::Builtin(Builtin::SampleMask, 0) => {
                    let killed = self.logic(Logic::AndNotB, 1, self.shaded_samples(), data.into());
                    self.mask_samples(killed.into(), int(0));
                    if !self.stage.exports_depth {
                        let tested = self.tested_samples();
                        self.mask_samples(tested, int(ALL_SAMPLES));
                    }
                    continue;
                }
                Slot::Builtin(Builtin::SampleMask, _) => continue,
                Slot::Builtin(builtin, _) => return unsupported(format!("the output {builtin} in the fragment stage")),
            };
            let export = Export { output, size, kind };
            let data = if size == Size::B16 { self.alone(Part::from(data).half()) } else { data };
            match output {
                Output::Color { component, .. } => {
                    colors.entry(export.half() / 8 * 8).or_insert([Operand::undef(2); 4])[component as usize] = data;
                }
                _ => fixed.push(
                    Operand::from(self.out.copy(class(data.size()), data)).with(Constraint::Fixed(Reg(export.half()))),
                ),
            }
            self.abi().exports.push(export);
        }
        for (first, words) in colors {
            let count = words.iter().rposition(|word| !word.is_undef()).map_or(1, |last| last + 1);
            let color = self.out.collect(class(2 * count as u8), &words[..count]);
            fixed.push(Operand::from(color).with(Constraint::Fixed(Reg(first))));
        }
        self.out.op(Operation { writes: u8::MAX, ..Operation::pseudo(Role::Export) }, &[], &fixed);
        Ok(())
    }
}
