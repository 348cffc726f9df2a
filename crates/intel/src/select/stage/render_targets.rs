//! The writes of a fragment's outputs.

use prismc_ir::{Builtin, Slot};
use prismc_machine::Part;
use smallvec::SmallVec;

use crate::backend::description::{Operation, lanes, state};
use crate::backend::width::has_second_colour;
use crate::isa::{Inst, Message, Op, Operand, TargetWrite, Type};
use crate::select::Selector;
use crate::select::bind::Bound;
use crate::select::build::Assembly;
use crate::select::message::{Envelope, NO_PAYLOAD, Payload};
use crate::select::source::Source;
use crate::select::values::Words;

impl Selector<'_> {
    pub(super) fn write_pixel(&mut self) {
        let depth = self.output(Slot::Builtin(Builtin::FragDepth, 0));
        let mask = self.output(Slot::Builtin(Builtin::SampleMask, 0));
        let stencil = self.output(Slot::Builtin(Builtin::FragStencilRef, 0));
        let has_second_colour = has_second_colour(self.shader);
        let colour = |this: &Self, target: u8| {
            let rows = 0..if has_second_colour { 8 } else { 4 };
            SmallVec::<[_; 8]>::from_iter(rows.map(|row| this.output(Slot::Location(target + row / 4, row % 4))))
        };
        let targets = 0..self.metadata.descriptors.render_targets as u8;
        let mut targets = Vec::from_iter(targets.filter(|&target| colour(self, target).iter().any(Option::is_some)));
        let is_null = targets.is_empty();
        targets.extend(is_null.then_some(0));
        let payloads = Vec::from_iter(targets.iter().map(|&target| {
            let words: Words = colour(self, target)
                .iter()
                .map(|word| word.unwrap_or(Source::UNDEFINED))
                .chain(depth)
                .chain(stencil.map(|_| Source::UNDEFINED))
                .collect();
            self.lane_payload(&words)
        }));
        if self.halts {
            self.out.part = Part::Branch;
            self.issue(Inst::bare(Op::HaltTarget, self.width), &[]);
            self.start_next_block();
        }
        for (index, (&target, colours)) in targets.iter().zip(payloads).enumerate() {
            let is_last = index + 1 == targets.len();
            let write = TargetWrite {
                binding: target,
                target,
                lanes: self.message_lanes(),
                is_last,
                is_null: is_null && mask.is_none(),
                has_second_colour,
                has_sample_mask: mask.is_some(),
                has_depth: depth.is_some(),
                has_stencil: stencil.is_some(),
                ..TargetWrite::default()
            };
            let colours = stencil.map_or(colours, |stencil| self.with_stencil(colours, stencil));
            let payloads = mask.map_or([colours, NO_PAYLOAD], |mask| [self.sample_masks(mask), colours]);
            let writes = if is_last { u8::MAX } else { state::OUTPUTS };
            self.send_for_lanes(Envelope::new(Message::TargetWrite(write), Bound::FLAT, 0, writes), 0, payloads);
        }
        self.end_with_last_message();
    }

    /// Puts a byte for each lane in the last register of a payload.
    fn with_stencil(&mut self, (colours, length): Payload, stencil: Source) -> Payload {
        let last = Operand::grf((u32::from(length - 1) * self.gpu.register_bytes()) as u16, Type::Ub);
        let copy = Operation { writes: state::OUTPUTS, ..Inst::new(Op::Mov, self.width, last, &[]).into() };
        let (mut payload, stencil) = (Assembly::from(colours), self.in_register(stencil));
        self.assemble(&mut payload, copy, &[stencil.typed(Type::Ub)]);
        (payload.source(), length)
    }

    /// A register with a word for each lane. It is in the lanes' file, from which the last message must be sent; no lane
    /// waits in another branch by now.
    fn sample_masks(&mut self, mask: Source) -> Payload {
        let packed = self.out.temp(lanes(1));
        let copy = Inst::new(Op::Mov, self.width, Operand::grf(0, Type::Uw), &[]);
        self.push(
            Operation { writes: state::OUTPUTS, ..copy.into() },
            Some(packed.into()),
            &[mask.typed(Type::Uw)],
            &[],
        );
        (packed.into(), 1)
    }
}
