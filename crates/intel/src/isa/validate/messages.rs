//! The rules of `send`.

use crate::Gpu;
use crate::isa::{Access, DataSize, Fault, Inst, Lsc, Message, Place, Sample, Send, Unit};

/// The first register that the last message's payload may be in.
const END_REGISTER: u32 = 112;

pub(super) fn check(gpu: Gpu, inst: &Inst, send: &Send) -> Result<(), Fault> {
    let (first, second, lengths) = (inst.bytes_read(gpu, 0), inst.bytes_read(gpu, 1), send.lengths);
    require!(!first.is_empty(), "a message has no payload");
    require!(lengths.second == 0 || inst.src[1].place != Place::Null, "a second payload has a length but no register");
    require!(gpu == Gpu::Xe2 || lengths.second <= 15 || send.extended_is_surface, "a second payload is too long");
    require!(second.is_empty() || first.end <= second.start || second.end <= first.start, "the payloads overlap");
    if send.ends_thread {
        let lowest = if second.is_empty() { first.start } else { first.start.min(second.start) };
        require!(lowest >= END_REGISTER * gpu.register_bytes(), "the last message's payload must lie in r112 to r127");
        require!(lengths.response == 0, "the last message has a response");
    }
    let native = gpu.native_width() as u8;
    require!(inst.lanes <= 2 * native || send.unit == Unit::Gateway, "a message has more than twice the native width");
    let Some(message) = send.message(gpu) else {
        // The bytes do not hold a descriptor that is in a register.
        require!(send.descriptor_in_register, "prismc does not know its message");
        return Ok(());
    };
    match message {
        Message::Sample(sample) => {
            require!(inst.lanes <= sample.lanes, "a message has more lanes than its descriptor");
            require!(
                lengths.first + lengths.second <= Sample::LONGEST_PAYLOAD,
                "the sampler takes at most 11 registers"
            );
            require!(gpu == Gpu::Xe2 || (sample.op as u32) < 32, "the sampler has no such operation");
        }
        Message::Lsc(lsc) => memory(gpu, inst, send, &lsc)?,
        Message::Typed(typed) => {
            require!(gpu == Gpu::Dg2 && inst.lanes <= 8, "the data port takes eight lanes, on DG2");
            require!(typed.upper_half == (inst.group % 16 == 8), "a message's lanes are not its descriptor's");
        }
        Message::Urb(_) => {
            require!(inst.lanes == 8 && lengths.response == 0, "a write to the URB has eight lanes and no response");
        }
        Message::TargetWrite(write) => {
            require!(write.lanes == inst.lanes, "a message's lanes are not its descriptor's");
            require!(write.group / 16 == inst.group / 16, "a message's lanes are not its descriptor's");
        }
        Message::Fence(_) => {
            require!(lengths.response == 1, "a fence has a response of one register");
        }
        Message::Interpolate(_) | Message::Barrier | Message::EndThread => {}
    }
    Ok(())
}

fn memory(gpu: Gpu, inst: &Inst, send: &Send, lsc: &Lsc) -> Result<(), Fault> {
    require!(gpu == Gpu::Xe2 || lsc.offset == 0, "only Xe2 adds an offset to addresses");
    let (elements, loads) = match lsc.access {
        Access::Load(count) => (count.into(), true),
        Access::Store(count) => (count.into(), false),
        Access::LoadChannels(mask) => (mask.count_ones(), true),
        Access::StoreChannels(mask) => (mask.count_ones(), false),
        Access::Atomic(atomic) => (atomic.operands(), false),
    };
    let bytes = if lsc.data == DataSize::D64 { 8 } else { 4 };
    let registers = |bytes: u32| bytes.div_ceil(gpu.register_bytes());
    let needed = if lsc.is_block {
        require!(inst.lanes == 1, "a block has one lane");
        require!(matches!(lsc.data, DataSize::D32 | DataSize::D64), "a block has elements of 32 or 64 bits");
        registers(elements * bytes)
    } else {
        require!(elements <= 8, "only a block has more than eight elements");
        registers(elements * bytes * u32::from(inst.lanes))
    };
    let addresses = registers(u32::from(lsc.address_bytes) * u32::from(inst.lanes));
    require!(u32::from(send.lengths.first) >= addresses, "a payload is too short for its addresses");
    let given = if loads { send.lengths.response } else { send.lengths.second };
    require!(u32::from(given) >= needed, "a message is too short for its data");
    Ok(())
}
