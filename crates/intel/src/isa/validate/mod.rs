//! The hardware's rules about instructions that can be encoded but not run.

/// Leaves with the fault unless the condition holds.
macro_rules! require {
    ($holds:expr, $fault:literal) => {
        let holds: bool = $holds;
        if !holds {
            return Err($fault);
        }
    };
}

mod messages;
mod operations;
mod regions;

use super::{Arf, Fault, Inst, Op, Place, TokenUse};
use crate::Gpu;

/// The first rule that an instruction breaks. What does not fit its fields at all is [`encode`](super::encode)'s to say.
pub fn validate(gpu: Gpu, inst: &Inst) -> Result<(), Fault> {
    require!(inst.group.is_multiple_of(inst.lanes), "its channel group is no multiple of its size");
    let mut flags = inst.flags_tested() | inst.flags_set();
    for operand in inst.sources().iter().chain([&inst.dst]) {
        flags |= inst.flags_in(operand);
        if let Place::Arf { kind: Arf::Address, number, byte } = operand.place {
            require!(
                number == 0 && u32::from(byte) + operand.span(inst.lanes) <= 32,
                "it runs past the address register"
            );
        }
    }
    require!(flags >> (2 * gpu.flags()) == 0, "it runs past the last flag");
    let ends = (0..inst.op.sources()).map(|index| inst.bytes_read(gpu, index).end).chain([inst.bytes_written(gpu).end]);
    require!(ends.max() <= Some(Gpu::REGISTERS * gpu.register_bytes()), "it runs past the last register");
    if let Some((how, token)) = inst.swsb.token {
        require!(token < Gpu::TOKENS, "the hardware has no such token");
        require!(how != TokenUse::Set || inst.takes_token(gpu), "an instruction that finishes in order takes no token");
    }
    match &inst.op {
        Op::Send(send) => messages::check(gpu, inst, send),
        op if op.sources() == 0 || matches!(op, Op::Sync(_)) => Ok(()),
        _ => operations::check(gpu, inst).and_then(|()| regions::check(gpu, inst)),
    }
}
