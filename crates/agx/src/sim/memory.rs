//! Device, threadgroup and stack memory, and the preamble's stores.

use prismc_machine::sim::{Word, Writer};

use super::group::{Group, Reader};
use super::{Components, NOTHING, Result, Run, fault, known};
use crate::abi::stack_dwords;
use crate::isa::{Atomic, Field, Format, Inst, Opcode, Size};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Space {
    Device,
    Threadgroup,
    Stack,
}

/// What memory holds afterwards.
fn combine(atomic: Atomic, old: u32, [data, expected]: [u32; 2]) -> u32 {
    match atomic {
        Atomic::Add => old.wrapping_add(data),
        Atomic::Sub => old.wrapping_sub(data),
        Atomic::CompareExchange if old != expected => old,
        Atomic::Exchange | Atomic::CompareExchange => data,
        Atomic::UMin => old.min(data),
        Atomic::UMax => old.max(data),
        Atomic::SMin => old.cast_signed().min(data.cast_signed()).cast_unsigned(),
        Atomic::SMax => old.cast_signed().max(data.cast_signed()).cast_unsigned(),
        Atomic::And => old & data,
        Atomic::Or => old | data,
        Atomic::Xor => old ^ data,
    }
}

/// `sources` starts with those of the address.
fn address(space: Space, inst: &Inst, sources: usize, size: usize, reader: Reader) -> Result<u64> {
    let part = |index: usize| {
        let source = inst.sources[sources + index];
        reader.integer(source, source.sign_extend).defined().ok_or_else(|| fault!("the address is undefined"))
    };
    let (shift, size) = (inst.op.number(Field::Shift), size as u64);
    let address = match space {
        Space::Device if shift > 2 => return Err(fault!("an index cannot be shifted by {shift}")),
        Space::Device => part(0)?.wrapping_add(part(1)?.wrapping_mul(size << shift)),
        Space::Threadgroup => part(0)?.wrapping_add(part(1)?.wrapping_mul(4 * size)),
        Space::Stack => u64::from(part(0)? as u32),
    };
    if address.is_multiple_of(size) { Ok(address) } else { Err(fault!("the address {address:#x} is not aligned")) }
}

impl Run<'_> {
    /// One lane's load, store or atomic.
    pub(super) fn access(&mut self, inst: &Inst, group: &mut Group, lane: usize) -> Result<Components> {
        use Opcode::*;
        let opcode = inst.op.opcode;
        let space = match opcode {
            Load | Store | DeviceAtomic => Space::Device,
            StackLoad | StackStore => Space::Stack,
            _ => Space::Threadgroup,
        };
        if space == Space::Stack && group.stack_dwords < stack_dwords(self.binary.metadata.scratch_bytes).into() {
            return Err(fault!("the stack has not been grown to the metadata's size"));
        }
        let (is_load, is_atomic) = (matches!(opcode, Load | LocalLoad | StackLoad), opcode.has(Field::Atomic));
        let size = if is_atomic { 4 } else { inst.op.get::<Format>().bytes() };
        let (reader, is_helper, mut result) = (self.reader(group, lane), group.is_helper(lane), NOTHING);
        let count = if is_load { 0 } else { inst.op.source_components(0, Size::B32) };
        let data = [0, 1, 2, 3]
            .map(|index| if index < count { reader.component(inst.sources[0], index).low() } else { Word::new(0) });
        let start = match address(space, inst, (!is_load).into(), size, reader) {
            _ if is_helper && is_atomic => return Err(fault!("the hardware does not keep helper lanes from atomics")),
            _ if is_helper && opcode == Store => return Ok(NOTHING),
            Err(_) if is_helper => return Ok(NOTHING),
            start => start?,
        };
        if is_atomic {
            let operands = [known(data[0], "operand")?, known(data[1], "operand")?];
            let update = |old: u32| combine(inst.op.get(), old, operands);
            if let Some((image, texel)) = self.device.texel_at(start).filter(|_| space == Space::Device) {
                return Ok([Word::new(self.device.images[image].image.atomic(texel?, update)); 4]);
            }
            let old = self.load(space, start, size, group, lane)?;
            let new = old.defined().map_or(Word::UNDEFINED, |old| Word::new(update(old)));
            return self.store(space, start, size, new, group, lane).map(|()| [old; 4]);
        }
        for (index, component) in (0..4).filter(|bit| inst.op.number(Field::Mask) >> bit & 1 != 0).enumerate() {
            let address = start.wrapping_add(component * size as u64);
            if is_load {
                let loaded = self.load(space, address, size, group, lane);
                result[index] = if is_helper { loaded.unwrap_or(Word::UNDEFINED) } else { loaded? };
            } else {
                let stored =
                    self.store(space, address, size, data[index].extract(0, 8 * size as u32, false), group, lane);
                stored.or_else(|error| if is_helper { Ok(()) } else { Err(error) })?;
            }
        }
        Ok(result)
    }

    fn load(&self, space: Space, address: u64, size: usize, group: &Group, lane: usize) -> Result<Word> {
        let loaded = match space {
            Space::Device => self.device.memory.load(address, size)?.0,
            Space::Threadgroup => self.shared.load(address, size),
            Space::Stack => group.lanes[lane].stack.load(address, size),
        };
        Ok(loaded.extract(0, 8 * size as u32, false))
    }

    fn store(
        &mut self,
        space: Space,
        address: u64,
        size: usize,
        data: Word,
        group: &mut Group,
        lane: usize,
    ) -> Result<()> {
        let memory = match space {
            Space::Device => return self.device.memory.store(address, size, known(data, "data")?, Writer::default()),
            Space::Threadgroup => &mut self.shared,
            Space::Stack => &mut group.lanes[lane].stack,
        };
        memory.store(address, size, data).ok_or_else(|| fault!("the address {address:#x} is beyond the end"))
    }

    /// Fills uniform or state registers.
    pub(super) fn bind(&mut self, inst: &Inst, group: &Group) -> Result<()> {
        let next = self.next.as_mut().ok_or_else(|| fault!("only a preamble can do this"))?;
        let (reader, [first, heap, offset, ..]) = (Reader { group, bound: &self.bound, lane: 0 }, inst.sources);
        if inst.op.opcode == Opcode::UniformStore {
            let (start, count) = (inst.result.value as u16, inst.op.result_components());
            if start + count > self.binary.metadata.uniform_halves || inst.op.number(Field::Mask) != (1 << count) - 1 {
                return Err(fault!("the mask has gaps, or the metadata has fewer uniforms"));
            }
            (0..count)
                .for_each(|index| next.uniforms.set(start + index, Size::B16, reader.component(first, index).low()));
            return Ok(());
        }
        let states = match inst.op.opcode {
            Opcode::TextureStateStore => &mut next.textures[..],
            _ => &mut next.samplers[..],
        };
        let state = states.get_mut(first.value as usize).ok_or_else(|| fault!("there is no such state register"))?;
        *state = self.device.state_in(reader, heap, offset);
        Ok(())
    }
}
