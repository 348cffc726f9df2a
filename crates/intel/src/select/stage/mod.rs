//! The start and the end of a thread, and the inputs and outputs of each stage.

mod fragment;
mod render_targets;
mod vertex;

use prismc_ir::{Builtin, Interpolation, Sampling, Slot, Stage, Value};
use prismc_machine::Part;

use super::source::{Source, int, payload, payload_row};
use super::{Result, Selector, unsupported};
use crate::Gpu;
use crate::abi::{ComputeAbi, PixelInput, Uniform};
use crate::isa::{Inst, Lengths, Message, Op, Operand, Send, Type};

pub(super) use fragment::fragment_inputs;
pub(super) use vertex::vertex_abi;

impl Selector<'_> {
    /// Gives the pixel inputs that must be gathered first.
    pub(super) fn start_thread(&mut self) -> Vec<(PixelInput, u32)> {
        if self.shader.stage == Stage::Fragment { self.start_fragment() } else { Vec::new() }
    }

    pub(super) fn end_thread(&mut self) {
        match self.shader.stage {
            Stage::Vertex => self.write_vertex(),
            Stage::Fragment => self.write_pixel(),
            _ => self.end_compute(),
        }
    }

    /// Nothing is left in the registers by now.
    fn end_compute(&mut self) {
        let (lanes, last) = (self.gpu.native_width() as u8, (Gpu::REGISTERS - 1) * self.gpu.register_bytes());
        let copy = payload_row(last, Type::Ud);
        self.out.part = Part::Branch;
        self.issue(Inst::new(Op::Mov, lanes, copy.view, &[]).unmasked(), &[payload_row(0, Type::Ud)]);
        let send = Send::new(self.gpu, Message::EndThread, Lengths { first: 1, ..Lengths::default() });
        self.issue(Inst::new(Op::Send(send), lanes, Operand::NONE, &[]).unmasked(), &[copy]);
    }

    /// Makes the message that was just sent the thread's last.
    fn end_with_last_message(&mut self) {
        let last = *self.out.func[self.out.block].insts.last().expect("a message was sent");
        if let prismc_machine::Kind::Op(operation) = &mut self.out.func[last].kind
            && let Op::Send(send) = &mut operation.inst.op
        {
            send.ends_thread = true;
        }
    }

    fn output(&self, slot: Slot) -> Option<Source> {
        self.outputs.iter().find(|output| output.0 == slot).map(|output| output.1)
    }

    pub(super) fn input(
        &mut self,
        value: Value,
        slot: Slot,
        interpolation: Interpolation,
        sampling: Sampling,
    ) -> Result<()> {
        use Builtin::*;
        let word = match (slot, self.shader.stage) {
            (Slot::Builtin(SubgroupInvocationId, _), _) => {
                let numbers = self.lane_numbers();
                Some(self.alu(Op::Mov, Type::Ud, &[numbers]))
            }
            (Slot::Builtin(DeviceIndex, _), _) => Some(int(0)),
            (Slot::Builtin(ViewIndex, _), _) => Some(self.driver_value(Uniform::ViewIndex)),
            (Slot::Builtin(builtin, axis), Stage::Compute) => self.compute_input(builtin, axis),
            (_, Stage::Vertex) => self.vertex_input(slot),
            (_, Stage::Fragment) => self.fragment_input(value, slot, interpolation, sampling),
            _ => None,
        };
        let Some(word) = word else {
            let name = if let Slot::Builtin(builtin, _) = slot { builtin.name() } else { "at a location" };
            return unsupported(format!("the input {name} in the {} stage", self.shader.stage));
        };
        self.define(value, &[word]);
        Ok(())
    }

    fn compute_input(&mut self, builtin: Builtin, axis: u8) -> Option<Source> {
        let thread = payload(ComputeAbi::SUBGROUP_ID, Type::Ub);
        Some(match builtin {
            Builtin::WorkgroupId => payload(*ComputeAbi::WORKGROUP_ID.get(usize::from(axis))?, Type::Ud),
            Builtin::NumWorkgroups => self.driver_value(Uniform::WorkgroupCount(axis)),
            Builtin::LocalInvocationId => {
                self.alu(Op::Mov, Type::Ud, &[payload_row(self.metadata.local_id(axis.into()), Type::Uw)])
            }
            Builtin::SubgroupId => self.alu(Op::Mov, Type::Ud, &[thread]),
            Builtin::LocalInvocationIndex => {
                let (first, lanes) =
                    (self.alu(Op::Shl, Type::Ud, &[thread, int(self.width.ilog2())]), self.lane_numbers());
                self.alu(Op::Add, Type::Ud, &[first, lanes])
            }
            _ => return None,
        })
    }
}
