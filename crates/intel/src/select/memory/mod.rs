//! Loads, stores and atomics, which all go to the load and store cache.

mod address;
mod barrier;

use prismc_ir::{AtomicOp, Flags, Op as IrOp, Place, Scalar, Space, Value};

use super::message::{Envelope, NO_PAYLOAD};
use super::source::{Source, int};
use super::values::{Key, Words, word_count, words_in_component};
use super::{Result, Selector, pushed, unsupported};
use crate::Gpu;
use crate::abi::Uniform;
use crate::backend::description::state;
use crate::isa::{Access, Atomic, DataSize, Lsc, Message, Op, Type};
use address::Location;

/// The operation, and its data in the order of the payload.
pub(super) fn atomic_form(op: AtomicOp, data: &[Source]) -> (Atomic, Words) {
    let atomic = match op {
        AtomicOp::Add if data[0].constant() == Some(1) => Atomic::Increment,
        AtomicOp::Add if data[0].constant() == Some(!0) => Atomic::Decrement,
        AtomicOp::Load => Atomic::Load,
        AtomicOp::Store | AtomicOp::Exchange => Atomic::Exchange,
        AtomicOp::CompareExchange => Atomic::CompareExchange,
        AtomicOp::Add => Atomic::Add,
        AtomicOp::Sub => Atomic::Subtract,
        AtomicOp::UMin => Atomic::UnsignedMin,
        AtomicOp::UMax => Atomic::UnsignedMax,
        AtomicOp::SMin => Atomic::SignedMin,
        AtomicOp::SMax => Atomic::SignedMax,
        AtomicOp::And => Atomic::And,
        AtomicOp::Or => Atomic::Or,
        AtomicOp::Xor => Atomic::Xor,
        AtomicOp::FAdd => Atomic::FloatAdd,
        AtomicOp::FMin => Atomic::FloatMin,
        AtomicOp::FMax => Atomic::FloatMax,
    };
    (atomic, data.iter().rev().take(atomic.operands() as usize).copied().collect())
}

fn data_size(scalar: Scalar) -> DataSize {
    match scalar.bits() {
        8 => DataSize::D8In32,
        16 => DataSize::D16In32,
        _ => DataSize::D32,
    }
}

impl Selector<'_> {
    /// What other threads must see, or may have written, goes past the first cache.
    pub(super) fn cache_policy(&self, value: Value) -> u8 {
        let inst = &self.func[value];
        let is_coherent = inst.flags.intersects(Flags::COHERENT | Flags::VOLATILE)
            || matches!(inst.op, IrOp::Atomic(_, AtomicOp::Load | AtomicOp::Store, _));
        if is_coherent { Lsc::uncached(self.gpu) } else { 0 }
    }

    pub(super) fn load(&mut self, value: Value, place: Place) -> Result<()> {
        let (ty, components) = (self.func.ty(value), self.usage.values[value].components);
        if let Some(words) = self.load_pushed(value, place) {
            self.define(value, &words);
            return Ok(());
        }
        let count =
            word_count(ty).min((u16::BITS - components.leading_zeros()).max(1) as usize * words_in_component(ty));
        let (location, data) = (self.locate(value, place)?, data_size(ty.scalar));
        let mut words = Words::new();
        if self.holds_once && data == DataSize::D32 && location.suits_block && self.cache_policy(value) == 0 {
            let block = self.load_block(location, count as u8);
            words.extend((0..count as u32).map(|index| block.dword(index)));
        }
        while words.len() < count {
            let (next, length) = (location.further(4 * words.len() as u32), (count - words.len()).min(4) as u8);
            words.extend(self.access(value, next, (Access::Load(length), data), &[], length));
        }
        self.define(value, &words);
        Ok(())
    }

    /// Words at a constant place that are in the payload, or in push constants that are loaded once.
    fn load_pushed(&mut self, value: Value, place: Place) -> Option<Words> {
        let ty = self.func.ty(value);
        let mut words = Words::from_elem(Source::UNDEFINED, word_count(ty));
        for (index, uniform) in pushed::words_read(self.shader, self.usage, value)? {
            words[index] = match (self.pushed(uniform), uniform) {
                (Some(word), _) => word,
                (None, Uniform::PushConstant(word)) if self.holds_once => {
                    let start = self.push_constants(int(0), (word / 16).wrapping_mul(64));
                    self.once(Key::PushConstants(word / 16), |this| this.load_block(start, 16)).dword(word % 16)
                }
                _ => return None,
            };
        }
        if let (Place::Bytes { offset, .. }, ..32) = (place, ty.scalar.bits()) {
            let byte = (self.func.constant(self.func.args(value)[1])? as u32).wrapping_add(offset) % 4;
            if byte > 0 {
                words[0] = self.alu(Op::Shr, Type::Ud, &[words[0], int(8 * byte)]);
            }
        }
        Some(words)
    }

    /// One lane loads the words side by side, for all.
    fn load_block(&mut self, location: Location, count: u8) -> Source {
        let count = if count <= 4 { count } else { count.next_power_of_two() };
        let (address, offset) = self.block_address(location);
        let lsc = Lsc { is_block: true, offset, ..location.message(Access::Load(count), DataSize::D32) };
        let envelope = Envelope::new(Message::Lsc(lsc), location.bound, location.state, 0);
        self.send_for_thread(
            1,
            envelope,
            u32::from(count).div_ceil(self.gpu.native_width()) as u8,
            [address, NO_PAYLOAD],
        )
    }

    /// A message in which each lane has its own address.
    fn access(
        &mut self,
        value: Value,
        location: Location,
        (access, size): (Access, DataSize),
        data: &[Source],
        results: u8,
    ) -> Words {
        let (payloads, offset) = self.lane_addresses(location, data);
        let cache = if location.state == state::MEMORY { self.cache_policy(value) } else { 0 };
        let lsc = Lsc { offset, cache, ..location.message(access, size) };
        let has_effect = self.func[value].op.has_side_effects() || self.func[value].flags.contains(Flags::VOLATILE);
        let writes = if has_effect { location.state } else { 0 };
        self.send_for_lanes(Envelope::new(Message::Lsc(lsc), location.bound, location.state, writes), results, payloads)
    }

    pub(super) fn store(&mut self, value: Value, place: Place) -> Result<()> {
        let (stored, location) = (self.func.split_access(value).1[0], self.locate(value, place)?);
        let size = data_size(self.func.ty(stored).scalar);
        for (index, words) in (0..).zip(self.words_of(stored).chunks(4)) {
            self.access(value, location.further(16 * index), (Access::Store(words.len() as u8), size), words, 0);
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, value: Value, place: Place, op: AtomicOp) -> Result<()> {
        let operands = self.func.split_access(value).1;
        let bits = self.func.ty(operands.first().copied().unwrap_or(value)).scalar.bits();
        let is_shared = place.var().is_some_and(|var| self.shader.vars[var].space == Space::Shared);
        if bits != 32 {
            return unsupported(format!("a {bits}-bit atomic"));
        } else if op == AtomicOp::FAdd && is_shared && self.gpu == Gpu::Dg2 {
            return unsupported("an atomic sum of floats in shared memory");
        }
        let (atomic, data) = atomic_form(op, &operands.iter().map(|&it| self.word(it)).collect::<Words>());
        let (location, results) =
            (self.locate(value, place)?, u8::from(self.usage.values[value].count > 0 || op == AtomicOp::Load));
        // A dword is read or written whole anyway, and the atomic unit is far slower.
        let access = match op {
            AtomicOp::Load => Access::Load(1),
            AtomicOp::Store => Access::Store(1),
            _ => Access::Atomic(atomic),
        };
        let old = self.access(value, location, (access, DataSize::D32), &data, results);
        self.define(value, &old);
        Ok(())
    }
}

impl Location {
    fn message(&self, access: Access, data: DataSize) -> Lsc {
        let address_bytes = if self.base.is_some() { 8 } else { 4 };
        Lsc { address_bytes, data, ..Lsc::new(self.unit, access, self.bound.surface) }
    }
}
