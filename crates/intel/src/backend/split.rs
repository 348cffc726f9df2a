//! Gives an instruction its registers, and cuts it into parts that the hardware can take.
//!
//! ```text
//! add(32) v3 v1 s0           =>    add(16) r20 r16 r5.0      (group 0)
//!                                  add(16) r76 r72 r5.0      (group 16)
//! mov(32) row0 v1 no_mask    =>    mov(16) r8 r16 no_mask    (group 0)
//!                                  mov(16) r10 r72 no_mask   (group 0)
//! ```
//!
//! The parts of an unmasked instruction all stay in group 0. Their lanes are not the thread's, and a group that the
//! thread does not have, or in which no lane is on, may be skipped.

use prismc_machine::Reg;

use super::description::{LANES, Operation, locate};
use super::partition::{Partition, widest_part};
use crate::Gpu;
use crate::isa::{Inst, Message, Op, Operand, Place, Region, Send, TargetWrite};

/// The allocated units of an instruction's destination and sources, where they are temporaries.
pub(super) type Units = [Option<Reg>; 4];

#[derive(Clone, Copy)]
pub(super) struct Splitter {
    pub gpu: Gpu,
    pub width: u32,
    pub partition: Partition,
}

impl Splitter {
    pub fn parts(self, operation: &Operation, units: Units) -> impl Iterator<Item = Inst> {
        let (whole, lanes) = (operation.inst, self.lanes_in_part(&operation.inst, units));
        (0..whole.lanes).step_by(lanes.into()).map(move |skipped| {
            let uses_flag = whole.predicate.is_some() || whole.sets_flag();
            let group = if whole.no_mask && !uses_flag { 0 } else { whole.group + skipped };
            let mut part = Inst { lanes, group, ..whole };
            for (index, operand) in [&mut part.dst].into_iter().chain(&mut part.src).enumerate() {
                let Place::Grf(offset) = operand.place else { continue };
                let lane = u32::from(operation.first_lane + skipped);
                let advance = match units[index] {
                    Some(unit) if locate(unit).0 == LANES => {
                        self.advance(operand, lane % widest_part(self.gpu, self.width))
                    }
                    _ => match whole.send() {
                        Some(send) => self.advance_payload(send, operand, index) * u32::from(skipped / lanes),
                        None => self.advance(operand, skipped.into()),
                    },
                };
                let start = units[index].map_or(0, |unit| self.partition.address(unit, lane));
                operand.place = Place::Grf((start + advance) as u16 + offset);
                operand.region = operand.region.simplified(lanes);
            }
            if let Op::Send(send) = &mut part.op {
                self.adjust_message(send, group, skipped + lanes == whole.lanes);
                part.src.iter_mut().for_each(|payload| payload.region = Region::PACKED);
            }
            part
        })
    }

    fn advance(self, operand: &Operand, lanes: u32) -> u32 {
        operand.region.element(lanes) * operand.ty.bytes()
    }

    /// From one part's payload to the next's. Parts share one that is marked as a scalar.
    fn advance_payload(self, send: &Send, operand: &Operand, index: usize) -> u32 {
        let registers = [send.lengths.response, send.lengths.first, send.lengths.second, 0][index];
        if operand.region == Region::SCALAR { 0 } else { u32::from(registers) * self.gpu.register_bytes() }
    }

    fn adjust_message(self, send: &mut Send, group: u8, is_last: bool) {
        let ends_thread = send.ends_thread && is_last;
        if group > 0
            && let Some(Message::TargetWrite(write)) = send.message(self.gpu)
        {
            *send = Send::new(self.gpu, Message::TargetWrite(TargetWrite { group, ..write }), send.lengths);
        }
        send.ends_thread = ends_thread;
    }

    fn lanes_in_part(self, inst: &Inst, units: Units) -> u8 {
        let (native, widest) = (self.gpu.native_width() as u8, widest_part(self.gpu, self.width) as u8);
        let in_lanes = units.iter().flatten().any(|&unit| locate(unit).0 == LANES);
        let mut lanes = match inst.op {
            op if op.is_control_flow() => return inst.lanes,
            Op::Send(_) => return inst.lanes.min(2 * native),
            // The accumulator holds one register's worth of products, and `a0` holds 16 addresses.
            Op::Mach | Op::Macl => inst.lanes.min(native),
            _ if matches!(inst.src[0].place, Place::IndirectRows { .. }) => inst.lanes.min(16),
            _ if in_lanes => inst.lanes.min(widest),
            _ => inst.lanes,
        };
        let limit = 2 * self.gpu.register_bytes();
        let operands = || inst.sources().iter().chain([&inst.dst]).filter(|operand| !operand.is_immediate());
        while u32::from(lanes) * inst.execution_bytes() > limit || operands().any(|it| it.span(lanes) > limit) {
            lanes /= 2;
        }
        lanes
    }
}
