//! Atomics on buffers, device memory, LDS and images.

use prismc_ir::{AtomicOp, Place, Value};
use prismc_machine::{Constraint, Operand};

use super::address::{Addressed, Base};
use crate::backend::{VGPR, vgprs};
use crate::isa::Opcode::{self, *};
use crate::isa::{Flags, Format};
use crate::select::values::{Words, word_count};
use crate::select::{Result, Selector, unsupported};

/// The atomic of a format on one or two words. Buffer and global atomics have the same numbers.
pub(super) fn atomic_opcode(format: Format, atomic: AtomicOp, words: u8, returns: bool) -> Result<Opcode> {
    let (buffer, image, lds) = match atomic {
        AtomicOp::Exchange => (Some(buffer_atomic_swap), image_atomic_swap, [ds_wrxchg_rtn_b32; 2]),
        AtomicOp::CompareExchange => {
            (Some(buffer_atomic_cmpswap), image_atomic_cmpswap, [ds_cmpst_b32, ds_cmpst_rtn_b32])
        }
        AtomicOp::Add => (Some(buffer_atomic_add), image_atomic_add, [ds_add_u32, ds_add_rtn_u32]),
        AtomicOp::Sub => (Some(buffer_atomic_sub), image_atomic_sub, [ds_sub_u32, ds_sub_rtn_u32]),
        AtomicOp::UMin => (Some(buffer_atomic_umin), image_atomic_umin, [ds_min_u32, ds_min_rtn_u32]),
        AtomicOp::UMax => (Some(buffer_atomic_umax), image_atomic_umax, [ds_max_u32, ds_max_rtn_u32]),
        AtomicOp::SMin => (Some(buffer_atomic_smin), image_atomic_smin, [ds_min_i32, ds_min_rtn_i32]),
        AtomicOp::SMax => (Some(buffer_atomic_smax), image_atomic_smax, [ds_max_i32, ds_max_rtn_i32]),
        AtomicOp::And => (Some(buffer_atomic_and), image_atomic_and, [ds_and_b32, ds_and_rtn_b32]),
        AtomicOp::Or => (Some(buffer_atomic_or), image_atomic_or, [ds_or_b32, ds_or_rtn_b32]),
        AtomicOp::Xor => (Some(buffer_atomic_xor), image_atomic_xor, [ds_xor_b32, ds_xor_rtn_b32]),
        AtomicOp::FMin => (Some(buffer_atomic_fmin), image_atomic_fmin, [ds_min_f32, ds_min_rtn_f32]),
        AtomicOp::FMax => (Some(buffer_atomic_fmax), image_atomic_fmax, [ds_max_f32, ds_max_rtn_f32]),
        AtomicOp::FAdd if words == 1 => (None, image_atomic_add, [ds_add_f32, ds_add_rtn_f32]),
        _ => return unsupported(format!("the atomic operation {atomic} at {} bits", 32 * words)),
    };
    // The 64-bit forms follow the 32-bit ones at a fixed distance.
    let widened =
        |opcode: Opcode, step: u16| Opcode::from_number(format, opcode.info().number + step * u16::from(words - 1));
    let opcode = match format {
        Format::Ds => widened(lds[usize::from(returns)], 0x40),
        Format::Mimg => buffer.map(|_| image),
        _ => buffer.and_then(|opcode| widened(opcode, 0x20)),
    };
    opcode.map_or_else(|| unsupported(format!("the atomic operation {atomic} outside shared memory")), Ok)
}

impl Selector<'_> {
    pub(in crate::select) fn atomic(&mut self, value: Value, place: Place, atomic: AtomicOp) -> Result<()> {
        match atomic {
            AtomicOp::Load => return self.load(value, place),
            AtomicOp::Store => return self.store(value, place),
            _ => {}
        }
        let address = self.address(value, place)?;
        let (ty, data) = (self.func.ty(value), self.func.split_access(value).1);
        let format = match address.base {
            _ if ty.bytes() < 4 => return unsupported(format!("an atomic operation on {ty}")),
            Base::Buffer(_) => Format::Mubuf,
            Base::LanePointer(_) => Format::Global,
            Base::Lds => Format::Ds,
            _ => return unsupported("an atomic operation on private memory"),
        };
        let returns = self.usage.values[value].count > 0;
        let opcode = atomic_opcode(format, atomic, word_count(ty), returns)?;
        let data: Words = match format {
            // LDS takes the value to compare with first.
            Format::Ds => data.iter().rev().map(|&operand| self.value_in_vgprs(operand)).collect(),
            _ => [self.atomic_data(data)].into_iter().collect(),
        };
        let addressed = self.addressed(address, &data);
        self.push_atomic(value, opcode, addressed);
        Ok(())
    }

    /// The value to store and any value to compare with, side by side.
    pub(super) fn atomic_data(&mut self, data: &[Value]) -> Operand {
        let words: Words = data.iter().flat_map(|&operand| self.words(operand)).collect();
        self.tuple(VGPR, &words)
    }

    /// Appends an atomic and defines the old value, if that is wanted.
    pub(super) fn push_atomic(&mut self, value: Value, opcode: Opcode, Addressed { mut mods, sources }: Addressed) {
        let words = word_count(self.func.ty(value));
        let returns = self.usage.values[value].count > 0;
        let result = match opcode.format() {
            Format::Ds => (!opcode.info().defs.is_empty()).then(|| self.out.temp(vgprs(words)).into()),
            _ if !returns => None,
            Format::Global => Some(self.out.temp(vgprs(words)).into()),
            _ => Some(Operand::from(self.out.temp(vgprs(sources[0].size()))).with(Constraint::Tied(0))),
        };
        mods.flags.set(Flags::GLC, returns && opcode.format() != Format::Ds);
        if let Some(old) = self.push_for_real_lanes(opcode, mods, result, &sources) {
            let old = self.split(old);
            self.define_words(value, &old[..words.into()]);
        }
    }
}
