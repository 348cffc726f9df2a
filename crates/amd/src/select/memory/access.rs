//! Loads and stores.

use prismc_ir::{Flags as IrFlags, Op as IrOp, Place, Space, Value, Var, VarFlags};
use prismc_machine::Operand;

use super::address::{Address, Addressed, Base};
use crate::backend::{VGPR, vgprs};
use crate::isa::Opcode::{self, *};
use crate::isa::{Flags, Modifiers};
use crate::select::values::{Padding, Words, in_vgpr, int, word_count};
use crate::select::{Result, Selector};

/// For 1, 2, 4, 8, 12 and 16 bytes.
fn load_opcodes(base: Base) -> [Opcode; 6] {
    match base {
        Base::Buffer(_) => [
            buffer_load_ubyte,
            buffer_load_ushort,
            buffer_load_dword,
            buffer_load_dwordx2,
            buffer_load_dwordx3,
            buffer_load_dwordx4,
        ],
        Base::Pointer(_) | Base::LanePointer(_) => [
            global_load_ubyte,
            global_load_ushort,
            global_load_dword,
            global_load_dwordx2,
            global_load_dwordx3,
            global_load_dwordx4,
        ],
        Base::Scratch => [
            scratch_load_ubyte,
            scratch_load_ushort,
            scratch_load_dword,
            scratch_load_dwordx2,
            scratch_load_dwordx3,
            scratch_load_dwordx4,
        ],
        Base::Lds => [ds_read_u8, ds_read_u16, ds_read_b32, ds_read_b64, ds_read_b96, ds_read_b128],
    }
}

/// For 1, 2, 4, 8, 12 and 16 bytes.
fn store_opcodes(base: Base) -> [Opcode; 6] {
    match base {
        Base::Buffer(_) => [
            buffer_store_byte,
            buffer_store_short,
            buffer_store_dword,
            buffer_store_dwordx2,
            buffer_store_dwordx3,
            buffer_store_dwordx4,
        ],
        Base::Pointer(_) | Base::LanePointer(_) => [
            global_store_byte,
            global_store_short,
            global_store_dword,
            global_store_dwordx2,
            global_store_dwordx3,
            global_store_dwordx4,
        ],
        Base::Scratch => [
            scratch_store_byte,
            scratch_store_short,
            scratch_store_dword,
            scratch_store_dwordx2,
            scratch_store_dwordx3,
            scratch_store_dwordx4,
        ],
        Base::Lds => [ds_write_b8, ds_write_b16, ds_write_b32, ds_write_b64, ds_write_b96, ds_write_b128],
    }
}

/// For 1 and 2 bytes from the upper half of a register.
fn upper_store_opcodes(base: Base) -> [Opcode; 2] {
    match base {
        Base::Buffer(_) => [buffer_store_byte_d16_hi, buffer_store_short_d16_hi],
        Base::Pointer(_) | Base::LanePointer(_) => [global_store_byte_d16_hi, global_store_short_d16_hi],
        Base::Scratch => [scratch_store_byte_d16_hi, scratch_store_short_d16_hi],
        Base::Lds => [ds_write_b8_d16_hi, ds_write_b16_d16_hi],
    }
}

/// One instruction's share of an access.
struct Piece {
    words: u8,
    /// In LDS without the alignment for one access: two, each of this many words.
    halves: Option<u8>,
}

/// The widest piece at the start of `words`, which lie `done` words into an access.
fn piece(address: Address, done: u8, words: u8) -> Piece {
    let align = if done == 0 { address.align } else { address.align.min(4 << done.trailing_zeros()) };
    let (words, halves) = match (address.base, words.min(4), align) {
        (Base::Lds, 4, 8) => (4, Some(2)),
        (Base::Lds, 3, 8) => (2, None),
        (Base::Lds, 2.., ..8) => (2, Some(1)),
        (_, words, _) => (words, None),
    };
    Piece { words, halves }
}

impl Selector<'_> {
    fn is_coherent(&self, access: Value) -> bool {
        let inst = &self.func[access];
        inst.flags.intersects(IrFlags::COHERENT | IrFlags::VOLATILE) || matches!(inst.op, IrOp::Atomic(..))
    }

    /// Whether no write of this shader can reach a variable's memory, through it or through another.
    fn is_never_written(&self, var: Var) -> bool {
        let variable = &self.shader.vars[var];
        variable.space.is_read_only() || (variable.flags.contains(VarFlags::RESTRICT) && !self.usage.vars[var].written)
    }

    /// The flags of a load from a variable, or from an address.
    pub(super) fn load_flags(&self, load: Value, var: Option<Var>) -> Flags {
        let is_sampled = |var| self.shader.image_type(var).is_some_and(|image| !image.storage);
        match var {
            _ if self.is_coherent(load) => Flags::GLC | Flags::DLC,
            Some(var) if self.is_never_written(var) || is_sampled(var) || self.usage.first_write.is_none() => {
                Flags::PRIVATE
            }
            _ => Flags::empty(),
        }
    }

    pub(super) fn order_flag(&self, load: Value) -> Flags {
        let inst = &self.func[load];
        let is_ordered = inst.flags.contains(IrFlags::VOLATILE) || inst.op.has_side_effects();
        if is_ordered { Flags::ORDERED } else { Flags::empty() }
    }

    /// The scalar cache does not see vector stores, so it serves only memory that this shader has not written. A
    /// `readonly` buffer is no exception: another binding may be the same memory.
    fn suits_scalar_cache(&self, load: Value, place: Place) -> bool {
        let Some(var) = place.var().filter(|_| !self.divergence.is_divergent(load) && !self.is_coherent(load)) else {
            return false;
        };
        match self.shader.vars[var].space {
            Space::Storage => self.is_never_written(var) || !self.usage.may_follow_write(load),
            space => space.is_read_only(),
        }
    }

    pub(in crate::select) fn load(&mut self, value: Value, place: Place) -> Result<()> {
        let ty = self.func.ty(value);
        if let Some((words, offset)) = self.inline_push_constants(value) {
            self.define_loaded_words(value, &words, offset);
            return Ok(());
        }
        let address = self.address(value, place)?;
        let flags = match address.base {
            Base::Lds | Base::Scratch => Flags::empty(),
            _ => self.load_flags(value, place.var()),
        };
        let flags = flags | self.order_flag(value);
        let is_in_one_word = address.align >= 4 || address.offset == int(0);
        if let (Base::Buffer(base) | Base::Pointer(base), true) = (address.base, is_in_one_word)
            && self.suits_scalar_cache(value, place)
        {
            let skipped = if address.align >= 4 { 0 } else { address.constant % 4 };
            let words = self.load_uniform(base, address.plus(skipped.wrapping_neg()), word_count(ty), flags);
            self.define_loaded_words(value, &words, skipped);
        } else if ty.bytes() < 4 {
            let addressed = self.addressed(address, &[]);
            let word = self.push_load(load_opcodes(address.base)[ty.bytes() as usize - 1], addressed, flags, 1);
            self.define(value, word);
            self.homes.of[value].padding = Padding::Zeros;
        } else {
            self.load_vector(value, address, flags);
        }
        Ok(())
    }

    /// Defines a value that starts `skipped` bytes into scalar words.
    fn define_loaded_words(&mut self, value: Value, words: &[Operand], skipped: u32) {
        match skipped {
            0 => self.define_words(value, words),
            _ => {
                let field = self.bit_field(words[0], 8 * skipped, self.func.ty(value).scalar.bits(), false);
                self.define(value, field);
                self.homes.of[value].padding = Padding::Zeros;
            }
        }
    }

    fn load_uniform(&mut self, base: Operand, address: Address, count: u8, flags: Flags) -> Words {
        let mut words = Words::new();
        while let left @ 1.. = count.saturating_sub(words.len() as u8) {
            // Only a buffer is safe to read past its end.
            let size = if base.size() == 4 { left.next_power_of_two() } else { 1 << left.ilog2() }.min(16);
            let constant = address.constant.wrapping_add(4 * words.len() as u32);
            let loaded = self.scalar_load(base, address.offset, constant, size, flags);
            words.extend(self.split(loaded));
        }
        words.truncate(count.into());
        words
    }

    fn load_vector(&mut self, value: Value, address: Address, flags: Flags) {
        let count = word_count(self.func.ty(value));
        let mut words = Words::new();
        while let left @ 1.. = count - words.len() as u8 {
            let (done, here) = (words.len() as u8, address.plus(4 * words.len() as u32));
            let piece = piece(address, done, left);
            let (opcode, addressed) = match piece.halves {
                Some(half) => (if half == 1 { ds_read2_b32 } else { ds_read2_b64 }, self.lds_pair(here, half, &[])),
                None => (load_opcodes(address.base)[usize::from(piece.words) + 1], self.addressed(here, &[])),
            };
            let loaded = self.push_load(opcode, addressed, flags, piece.words);
            if piece.words == count {
                return self.define_for_users(value, loaded);
            }
            words.extend(self.split(loaded));
        }
        self.define_words(value, &words);
    }

    fn push_load(&mut self, opcode: Opcode, addressed: Addressed, flags: Flags, words: u8) -> Operand {
        let result = self.out.temp(vgprs(words)).into();
        self.push(opcode, addressed.mods.with(flags), &[result], &addressed.sources);
        result
    }

    /// Two neighbouring LDS accesses of `half` words each. Their two 8-bit offsets count in that unit.
    fn lds_pair(&mut self, address: Address, half: u8, data: &[Operand]) -> Addressed {
        let unit = 4 * u32::from(half);
        let immediate = if address.constant.is_multiple_of(unit) { address.constant % (128 * unit) } else { 0 };
        let immediate = if address.constant < 255 * unit && immediate != 0 { address.constant } else { immediate };
        let offset = self.add(address.offset, int(address.constant - immediate));
        let first = (immediate / unit) as i32;
        let sources = [self.in_vgprs(offset)].into_iter().chain(data.iter().copied()).collect();
        Addressed { mods: Modifiers::imm(first | (first + 1) << 8), sources }
    }

    pub(in crate::select) fn store(&mut self, value: Value, place: Place) -> Result<()> {
        let address = self.address(value, place)?;
        let data = self.func.split_access(value).1[0];
        let ty = self.func.ty(data);
        if ty.bytes() < 4 {
            let (field, width) = (self.narrow_field(data), ty.bytes() as usize - 1);
            let (opcode, word) = match field.offset {
                16 if in_vgpr(field.word) => (upper_store_opcodes(address.base)[width], field.word),
                _ => (store_opcodes(address.base)[width], self.value_in_vgprs(data)),
            };
            let addressed = self.addressed(address, &[word]);
            self.push_store(address, opcode, addressed);
            return Ok(());
        }
        let words = self.words(data);
        let mut done = 0;
        while done < words.len() {
            let piece = piece(address, done as u8, (words.len() - done) as u8);
            let (part, here) = (&words[done..][..piece.words.into()], address.plus(4 * done as u32));
            let (opcode, addressed) = if let Some(half) = piece.halves {
                let halves: Words = part.chunks(half.into()).map(|half| self.tuple(VGPR, half)).collect();
                (if half == 1 { ds_write2_b32 } else { ds_write2_b64 }, self.lds_pair(here, half, &halves))
            } else {
                let tuple = if part.len() == words.len() { self.value_in_vgprs(data) } else { self.tuple(VGPR, part) };
                (store_opcodes(address.base)[part.len() + 1], self.addressed(here, &[tuple]))
            };
            self.push_store(address, opcode, addressed);
            done += part.len();
        }
        Ok(())
    }

    fn push_store(&mut self, address: Address, opcode: Opcode, Addressed { mods, sources }: Addressed) {
        if let Base::Scratch = address.base {
            self.push(opcode, mods, &[], &sources);
        } else {
            self.push_for_real_lanes(opcode, mods, None, &sources);
        }
    }
}
