//! LSC messages to buffers, global addresses, shared memory, scratch and the URB.

use prismc_ir::{Alu, Scalar, eval};
use prismc_machine::sim::{Value, Word, Writer};

use super::alu::UNDEFINED;
use super::device::{Bound, SCRATCH_HANDLE};
use super::integer::ALL;
use super::message::{Reply, Request};
use super::thread::Executor;
use super::{Result, fault, lanes};
use crate::isa::{Access, Atomic, DataSize, Lsc, Surface, Unit};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Space {
    Global,
    /// With its address and its size.
    Buffer(u64, u64),
    Shared,
    Scratch,
    Urb,
}

/// What memory holds after an atomic operation on `bytes` bytes.
pub(super) fn atomic_result(atomic: Atomic, bytes: u32, old: Value, [first, second]: [Value; 2]) -> Value {
    let (integer, float) = match bytes {
        2 => (Scalar::I16, Scalar::F16),
        4 => (Scalar::I32, Scalar::F32),
        _ => (Scalar::I64, Scalar::F64),
    };
    let apply = |alu: Alu, scalar: Scalar, operand: u64| eval::scalar(alu, scalar, scalar, [old.bits, operand, 0, 0]);
    let exchange_if = |is_equal: bool| if is_equal { second.bits } else { old.bits };
    let bits = match atomic {
        Atomic::Load => return old,
        Atomic::Exchange => return first,
        Atomic::Increment => apply(Alu::IAdd, integer, 1),
        Atomic::Decrement => apply(Alu::ISub, integer, 1),
        Atomic::Add => apply(Alu::IAdd, integer, first.bits),
        Atomic::Subtract => apply(Alu::ISub, integer, first.bits),
        Atomic::SignedMin => apply(Alu::SMin, integer, first.bits),
        Atomic::SignedMax => apply(Alu::SMax, integer, first.bits),
        Atomic::UnsignedMin => apply(Alu::UMin, integer, first.bits),
        Atomic::UnsignedMax => apply(Alu::UMax, integer, first.bits),
        Atomic::And => old.bits & first.bits,
        Atomic::Or => old.bits | first.bits,
        Atomic::Xor => old.bits ^ first.bits,
        Atomic::FloatAdd => apply(Alu::FAdd, float, first.bits),
        Atomic::FloatSubtract => apply(Alu::FAdd, float, first.bits ^ 1 << (8 * bytes - 1)),
        Atomic::FloatMin => apply(Alu::FMin, float, first.bits),
        Atomic::FloatMax => apply(Alu::FMax, float, first.bits),
        Atomic::CompareExchange => exchange_if(old.bits == first.bits),
        Atomic::FloatCompareExchange => exchange_if(eval::to_f64(float, old.bits) == eval::to_f64(float, first.bits)),
    };
    Value { bits, undefined: if old.undefined | first.undefined | second.undefined == 0 { 0 } else { ALL } }
}

/// The indices of the elements or channels that an access has rows for.
pub(super) fn elements(access: Access) -> impl Iterator<Item = u32> + Clone {
    let mask = match access {
        Access::Load(length) | Access::Store(length) => ALL >> (64 - length),
        Access::LoadChannels(mask) | Access::StoreChannels(mask) => mask.into(),
        Access::Atomic(_) => 1,
    };
    (0..64 - mask.leading_zeros()).filter(move |index| mask >> index & 1 != 0)
}

impl Executor<'_, '_> {
    pub(super) fn access_memory(&mut self, lsc: &Lsc, request: &Request) -> Result<Reply> {
        let space = self.space(lsc, request)?;
        let (size, element_bytes) = match lsc.data {
            DataSize::D8In32 => (1, 4),
            DataSize::D16In32 => (2, 4),
            DataSize::D32 => (4, 4),
            DataSize::D64 => (8, 8),
            DataSize::D8 | DataSize::D16 => return Err(fault!("narrow elements must each fill a dword")),
        };
        let count = elements(lsc.access).count() as u32;
        if size < 4 && count > 1 {
            return Err(fault!("narrow elements come one at a time"));
        }
        let row = if lsc.is_block { element_bytes } else { self.row_bytes(self.inst.lanes, element_bytes) };
        let alignment = match lsc.access {
            Access::Atomic(_) => size,
            _ if lsc.is_block || count > 1 => 4,
            _ => 1,
        };
        if !lsc.access.is_load() && space != Space::Scratch && lsc.access != Access::Atomic(Atomic::Load) {
            self.check_writers(request.lanes)?;
        }
        let mut reply = Reply::new();
        for lane in lanes(request.lanes) {
            let address = self.address(lsc, request, lane, alignment)?;
            let place = |index: u32| index * row + lane * element_bytes;
            let data = |this: &Self, index: u32| {
                request.read(&this.thread.registers, request.first.len() as u32 + place(index), size)
            };
            let at = |element: u32| address.map(|address| address.wrapping_add((element * size).into()));
            let known = |address: Option<u64>| address.ok_or_else(|| fault!("the address of lane {lane} is undefined"));
            for (index, element) in (0..).zip(elements(lsc.access)) {
                let loaded = match lsc.access {
                    Access::Load(_) | Access::LoadChannels(_) => match at(element) {
                        Some(address) => {
                            self.load(space, address, size).or_else(|error| self.fail_load(lane, error))?
                        }
                        None => UNDEFINED,
                    },
                    Access::Store(_) | Access::StoreChannels(_) => {
                        self.store(space, known(at(element))?, size, data(self, index)?)?;
                        continue;
                    }
                    Access::Atomic(atomic) => {
                        let operand =
                            |index| if index < atomic.operands() { data(self, index) } else { Ok(Value::new(0)) };
                        let (operands, old) = ([operand(0)?, operand(1)?], self.load(space, known(address)?, size)?);
                        self.store(space, known(address)?, size, atomic_result(atomic, size, old, operands))?;
                        old
                    }
                };
                if !request.response.is_empty() {
                    reply.push((place(index), element_bytes, loaded));
                }
            }
        }
        if lsc.is_block {
            self.thread.registers.spoil(request.response.clone());
        }
        Ok(reply)
    }

    fn fail_load(&mut self, lane: u32, error: prismc_workload::RunError) -> Result<Value> {
        self.blame(lane, error).map(|()| UNDEFINED)
    }

    fn space(&self, lsc: &Lsc, request: &Request) -> Result<Space> {
        Ok(match (lsc.unit, lsc.surface, lsc.address_bytes) {
            (Unit::Shared, Surface::Flat, 2 | 4) => Space::Shared,
            (Unit::Urb, Surface::Flat, 4) => Space::Urb,
            (Unit::Global, Surface::Flat, 8) => Space::Global,
            (Unit::Global, Surface::State, 4) if request.handle == Some(SCRATCH_HANDLE) => Space::Scratch,
            (Unit::Global, Surface::Table(_) | Surface::Bindless, 4) => {
                match self.run.device.surface(lsc.surface, request.handle)? {
                    Bound::Null => Space::Buffer(0, 0),
                    Bound::Buffer(address, size) => Space::Buffer(address, size),
                    Bound::Image(_) => return Err(fault!("the surface is no buffer")),
                }
            }
            _ => return Err(fault!("the unit, the surface and the size of the address do not go together")),
        })
    }

    /// `None` if it is undefined, or misaligned for a load.
    fn address(&self, lsc: &Lsc, request: &Request, lane: u32, alignment: u32) -> Result<Option<u64>> {
        let bytes = u32::from(lsc.address_bytes);
        if (lane + 1) * bytes > request.first.len() as u32 {
            return Err(fault!("the addresses do not fit the first source"));
        }
        let given = request.read(&self.thread.registers, lane * bytes, bytes)?.defined();
        match given.map(|address| address.wrapping_add_signed(lsc.offset.into()) & ALL >> (64 - 8 * bytes)) {
            Some(address) if address.is_multiple_of(alignment.into()) => Ok(Some(address)),
            Some(address) if !lsc.access.is_load() => Err(fault!("the address {address:#x} is not aligned")),
            _ => Ok(None),
        }
    }

    fn load(&self, space: Space, address: u64, size: u32) -> Result<Value> {
        if size == 8 {
            let [low, high] = [address, address.wrapping_add(4)].map(|address| self.load(space, address, 4));
            return Ok(Value::from_words(low?.low(), high?.low()));
        }
        let device = &self.run.device;
        let word = match space {
            Space::Global => device.memory.load(address, size as usize)?.0,
            Space::Buffer(_, end) if address + u64::from(size) > end => Word::new(0),
            Space::Buffer(base, _) => device.memory.load(base + address, size as usize)?.0,
            Space::Shared => device.shared.load(address, size as usize),
            Space::Scratch => self.thread.scratch.load(address, size as usize),
            Space::Urb => return Err(fault!("nothing is read from the URB")),
        };
        Ok(word.extract(0, 8 * size, false).into())
    }

    fn store(&mut self, space: Space, address: u64, size: u32, value: Value) -> Result<()> {
        if size == 8 {
            self.store(space, address, 4, value.low().into())?;
            return self.store(space, address.wrapping_add(4), 4, value.high().into());
        }
        let (device, word) = (&mut self.run.device, value.low().extract(0, 8 * size, false));
        let base = match space {
            Space::Global => 0,
            Space::Buffer(_, end) if address + u64::from(size) > end => return Ok(()),
            Space::Buffer(base, _) => base,
            Space::Urb => return self.store_in_urb(address as u32, word),
            Space::Shared | Space::Scratch => {
                let memory = if space == Space::Shared { &mut device.shared } else { &mut self.thread.scratch };
                let stored = memory.store(address, size as usize, word);
                return stored.ok_or_else(|| fault!("stores at {address:#x}, past the memory that is declared"));
            }
        };
        let bits = word.defined().ok_or_else(|| fault!("stores an undefined value"))?;
        device.memory.store(base + address, size as usize, bits, Writer::default())
    }
}
