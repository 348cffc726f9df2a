//! The instructions of a whole program, from its bytes.

use prismc_machine::target::TargetError;

use super::{Arf, Inst, Op, Place, decode, validate};
use crate::Gpu;

#[derive(Clone, Debug)]
pub struct Program {
    pub gpu: Gpu,
    pub insts: Vec<Inst>,
    /// Where each instruction starts, and then where the last ends.
    pub offsets: Vec<u32>,
}

impl Program {
    /// Decodes up to the first message that ends the thread and that no jump goes past, or else to the end of the bytes.
    pub fn decode(gpu: Gpu, bytes: &[u8]) -> Result<Self, TargetError> {
        let (mut insts, mut offsets) = (Vec::with_capacity(bytes.len() / 8), Vec::with_capacity(bytes.len() / 8 + 1));
        let (mut offset, mut furthest_target) = (0, 0);
        // The constant bits of each dword of `a0`.
        let mut address = [0; 8];
        while (offset as usize) < bytes.len() {
            let (mut inst, size) = decode(gpu, &bytes[offset as usize..]).map_err(|fault| fault_at(offset, fault))?;
            follow_descriptors(&mut inst, &mut address);
            furthest_target = furthest_target.max(i64::from(offset) + i64::from(inst.jip.max(inst.uip)));
            insts.push(inst);
            offsets.push(offset);
            offset += size;
            if inst.ends_thread() && furthest_target < offset.into() {
                break;
            }
        }
        offsets.push(offset);
        let program = Self { gpu, insts, offsets };
        for (index, inst) in program.insts.iter().enumerate().filter(|(_, inst)| inst.op.is_control_flow()) {
            if [inst.jip, inst.uip].iter().any(|&jump| program.target(index, jump).is_none()) {
                return Err(fault_at(program.offsets[index], "it jumps to no instruction"));
            }
        }
        Ok(program)
    }

    pub fn bytes(&self) -> u32 {
        self.offsets[self.insts.len()]
    }

    /// The index of the instruction that is this many bytes from another.
    pub fn target(&self, from: usize, jump: i32) -> Option<usize> {
        self.offsets[..self.insts.len()].binary_search(&self.offsets[from].checked_add_signed(jump)?).ok()
    }

    /// Holds every instruction to the hardware's rules.
    pub fn validate(&self) -> Result<(), TargetError> {
        self.insts.iter().zip(&self.offsets).try_for_each(|(inst, &offset)| {
            validate(self.gpu, inst).map_err(|fault| fault_at(offset, &format!("{fault}: {}", inst.text(self.gpu))))
        })
    }
}

fn fault_at(offset: u32, fault: &str) -> TargetError {
    TargetError::BadCode(format!("the instruction at {offset:#x}: {fault}"))
}

/// A descriptor in a register is a constant, or an index combined with one. That constant has the message's lengths.
fn follow_descriptors(inst: &mut Inst, address: &mut [u32; 8]) {
    if let Place::Arf { kind: Arf::Address, byte, .. } = inst.dst.place {
        address[usize::from(byte / 4 % 8)] = match (inst.op, inst.sources().last().map(|source| source.place)) {
            (Op::Mov | Op::Or, Some(Place::Immediate(bits))) => bits as u32,
            _ => 0,
        };
    }
    if let Op::Send(send) = &mut inst.op {
        let second = send.lengths.second;
        *send = send.resolve(|dword| address[usize::from(dword)]).0;
        send.lengths.second = send.lengths.second.max(second);
    }
}
