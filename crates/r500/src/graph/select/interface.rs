//! A shader's inputs and outputs.

use prismc_ir::{Builtin, Slot, Stage};
use prismc_machine::select::Result;
use prismc_machine::target::TargetError;

use super::{Selector, position_or_push};
use crate::abi::{Component, Constant, Input, VertexOutput};
use crate::graph::{Dest, Function, NodeId, Op, Operand, Source};
use crate::isa::ALPHA;

impl Selector<'_> {
    /// Where a slot is kept, if it is a varying in this stage.
    pub(super) fn placed(&self, slot: Slot, stage: Stage) -> Slot {
        let (Slot::Location(location, channel), true) = (slot, self.graph.stage == stage) else { return slot };
        let guest = self.graph.guests.iter().find(|guest| guest.varying == Component { location, channel });
        guest.map_or(slot, |guest| Slot::Location(guest.place.location, guest.place.channel))
    }

    pub(super) fn input_channel(&mut self, input: Input, channel: u8) -> Operand {
        if let Some(&known) = self.inputs.get(&(input, channel)) {
            return known;
        }
        let id = self.add(Op::Input(input), &[]);
        self.graph[id].channel = Some(channel);
        *self.inputs.entry((input, channel)).or_insert(id.into())
    }

    pub(super) fn input(&mut self, slot: Slot) -> Result<Operand> {
        let reciprocal = Op::Function(Function::Reciprocal);
        Ok(match slot {
            Slot::Location(location, channel) => self.input_channel(Input::Location(location), channel),
            Slot::Builtin(Builtin::PointCoord, channel) => self.input_channel(Input::PointCoord, channel),
            Slot::Builtin(Builtin::FragCoord, ALPHA) => {
                let w = self.input_channel(Input::PositionW, ALPHA);
                self.add(reciprocal, &[w]).into()
            }
            // The rasterizer gives no window coordinates, so the shader projects the position.
            Slot::Builtin(Builtin::FragCoord, axis) => {
                let block = std::mem::take(&mut self.block);
                let [clip, w] = [axis, ALPHA].map(|channel| self.input_channel(Input::Position, channel));
                let inverse = self.inverse_w.unwrap_or_else(|| self.add(reciprocal, &[w]).into());
                let device = self.add(Op::MultiplyAdd, &[clip, inverse, Operand::ZERO]);
                let [scale, offset] = [Constant::ViewportScale(axis), Constant::ViewportOffset(axis)]
                    .map(|it| Operand::of(Source::Constant(it)));
                let window = self.add(Op::MultiplyAdd, &[device.into(), scale, offset]);
                (self.block, self.inverse_w) = (block, Some(inverse));
                window.into()
            }
            Slot::Builtin(builtin, _) => return Err(TargetError::Internal(format!("selection met `{builtin}`"))),
        })
    }

    /// A computed value that goes to several channels of a register is written to them at once.
    pub(super) fn write_outputs(&mut self) {
        let place = |slot: Slot| match slot {
            Slot::Location(location, channel) => (VertexOutput::Location(location), channel),
            Slot::Builtin(Builtin::PointSize, channel) => (VertexOutput::PointSize, channel),
            Slot::Builtin(_, channel) => (VertexOutput::Position, channel),
        };
        let mut outputs = std::mem::take(&mut self.outputs);
        outputs.sort_by_key(|output| place(output.0));
        if !self.graph.is_fragment() {
            self.graph.outputs.push(VertexOutput::Position);
        }
        let mut written: Vec<(u8, Operand, NodeId)> = Vec::new();
        for (slot, operand, pos) in outputs {
            self.pos = operand.node().map_or(pos, |id| self.graph[id].pos);
            let (register, channel) = match (slot, self.graph.is_fragment()) {
                (Slot::Location(target, channel), true) => (target, channel),
                (_, true) => {
                    self.copy(operand, Dest::Depth);
                    continue;
                }
                (_, false) => (position_or_push(&mut self.graph.outputs, place(slot).0) as u8, place(slot).1),
            };
            let is_computed = operand.node().is_some_and(|id| self.graph[id].op.is_arithmetic());
            let same = written.iter().find(|it| is_computed && (it.0, it.1) == (register, operand)).map(|it| it.2);
            let id = same.unwrap_or_else(|| self.copy(operand, Dest::Output { register, mask: 0 }));
            if let Dest::Output { mask, .. } = &mut self.graph[id].dest {
                *mask |= 1 << channel;
            }
            written.push((register, operand, id));
        }
    }
}
