//! Addresses, and how each kind of memory instruction takes them.

use prismc_ir::{Alu, Flags as IrFlags, Place, Space, Value};
use prismc_machine::Operand;

use super::descriptor::Descriptor;
use crate::abi::UserSgpr;
use crate::backend::{SGPR, VGPR, sgprs};
use crate::isa::Opcode::*;
use crate::isa::{Flags, Modifiers};
use crate::select::instruction::Operands;
use crate::select::values::{OFF, in_vgpr, int};
use crate::select::{Result, Selector, unsupported};

#[derive(Clone, Copy)]
pub(super) enum Base {
    /// A buffer's descriptor.
    Buffer(Operand),
    /// A pointer in SGPRs.
    Pointer(Operand),
    /// The words of a pointer that may differ between lanes.
    LanePointer([Operand; 2]),
    Lds,
    Scratch,
}

/// The sum of a base, two 32-bit offsets and a constant.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub base: Base,
    pub offset: Operand,
    /// Zero, except in a buffer, which adds an SGPR for free.
    scalar_offset: Operand,
    pub constant: u32,
    /// The sum is a multiple of this.
    pub align: u8,
}

impl Address {
    pub(super) fn plus(self, bytes: u32) -> Self {
        Address { constant: self.constant.wrapping_add(bytes), ..self }
    }
}

/// The modifiers and sources of a vector memory instruction.
pub(super) struct Addressed {
    pub mods: Modifiers,
    pub sources: Operands,
}

impl Selector<'_> {
    pub(super) fn address(&mut self, access: Value, place: Place) -> Result<Address> {
        let args = self.func.args(access);
        let (var, constant, align) = match place {
            Place::Bytes { var, offset, align } => (var, offset, align),
            Place::Address { offset, align } => {
                let words = self.words(args[0]);
                let base = Base::LanePointer([words[0], words[1]]);
                return Ok(Address { base, offset: int(0), scalar_offset: int(0), constant: offset, align });
            }
            Place::Path(_) => return unsupported("an access path in lowered code"),
        };
        let base = match self.shader.vars[var].space {
            Space::Uniform | Space::Storage => Base::Buffer(self.descriptor(var, Descriptor::Buffer, Some(args[0]))?),
            Space::Push => Base::Pointer(self.pointer(UserSgpr::PushConstants)),
            Space::Constant => Base::Pointer(self.constant_data_pointer()),
            Space::Shared | Space::Local if self.shader.vars[var].initializer.is_some() => {
                return unsupported("an initializer in lowered code");
            }
            Space::Shared => Base::Lds,
            Space::Local => Base::Scratch,
            space => return unsupported(format!("an access to {space} memory in lowered code")),
        };
        let constant = constant.wrapping_add(self.memory.variables.bases[var]);
        let mut address = Address { base, offset: self.operand(args[1]), scalar_offset: int(0), constant, align };
        if let Some(bytes) = address.offset.as_const() {
            address = Address { offset: int(0), ..address.plus(bytes as u32) };
        } else if matches!(base, Base::Buffer(_)) && in_vgpr(address.offset) && (constant as i32) < 0 {
            // It would end up in the scalar offset, which the hardware adds without wrapping.
            (address.offset, address.constant) = (self.add(address.offset, int(constant)), 0);
        } else if let (Base::Buffer(_), Some(&[a, b])) = (base, self.func.alu_args(args[1], Alu::IAdd))
            && self.func[args[1]].flags.contains(IrFlags::NO_WRAP)
            && self.divergence.is_divergent(args[1])
        {
            let [a, b] = [a, b].map(|term| self.operand(term));
            if in_vgpr(a) != in_vgpr(b) && a.as_temp().is_some() && b.as_temp().is_some() {
                (address.offset, address.scalar_offset) = if in_vgpr(a) { (a, b) } else { (b, a) };
            }
        }
        Ok(address)
    }

    /// Loads 1, 2, 4, 8 or 16 words from a pointer or a buffer descriptor, plus a uniform offset and a constant.
    pub(in crate::select) fn scalar_load(
        &mut self,
        base: Operand,
        offset: Operand,
        constant: u32,
        words: u8,
        flags: Flags,
    ) -> Operand {
        let opcodes = if base.size() == 2 {
            [s_load_dword, s_load_dwordx2, s_load_dwordx4, s_load_dwordx8, s_load_dwordx16]
        } else {
            [
                s_buffer_load_dword,
                s_buffer_load_dwordx2,
                s_buffer_load_dwordx4,
                s_buffer_load_dwordx8,
                s_buffer_load_dwordx16,
            ]
        };
        let (offset, immediate) = self.fit_immediate(offset, constant, 1 << 20);
        let offset = if offset == int(0) { OFF } else { self.in_sgprs(offset) };
        let result = self.out.temp(sgprs(words)).into();
        self.push(opcodes[words.ilog2() as usize], Modifiers::imm(immediate).with(flags), &[result], &[base, offset]);
        result
    }

    /// Keeps what fits of a constant for an immediate below `limit`, and adds the rest to `offset`.
    pub(super) fn fit_immediate(&mut self, offset: Operand, constant: u32, limit: u32) -> (Operand, i32) {
        // The hardware adds without wrapping, so no part of a negative constant can be left to it.
        let immediate = if (constant as i32) < 0 { 0 } else { constant % limit };
        (self.add(offset, int(constant - immediate)), immediate as i32)
    }

    /// The operands of a vector memory instruction at an address, with `data` in its place among them.
    pub(super) fn addressed(&mut self, address: Address, data: &[Operand]) -> Addressed {
        let Address { offset, constant, .. } = address;
        let around = |first: Operand, last: &[Operand]| [&[first], data, last].into_iter().flatten().copied().collect();
        let (immediate, flags, sources): (i32, Flags, Operands) = match address.base {
            Base::Buffer(descriptor) => {
                let (lane, scalar) = if in_vgpr(offset) { (offset, address.scalar_offset) } else { (OFF, offset) };
                let (scalar, immediate) = self.fit_immediate(scalar, constant, 1 << 12);
                let scalar =
                    if scalar.as_const().is_some_and(|bytes| bytes > 64) { self.in_sgprs(scalar) } else { scalar };
                let flags = if in_vgpr(lane) { Flags::OFFEN } else { Flags::empty() };
                (immediate, flags, data.iter().copied().chain([lane, descriptor, scalar]).collect())
            }
            Base::Pointer(pointer) => {
                let (offset, immediate) = self.fit_immediate(offset, constant, 1 << 11);
                (immediate, Flags::empty(), around(self.in_vgprs(offset), &[pointer]))
            }
            Base::LanePointer(mut words) => {
                let immediate = constant % (1 << 11);
                if constant != immediate {
                    words = self.add_wide(&words, &[int(constant - immediate), int(0)], false);
                }
                let (lane, scalar) = match words.into_iter().any(in_vgpr) {
                    true => (self.tuple(VGPR, &words), OFF),
                    false => (self.in_vgprs(int(0)), self.tuple(SGPR, &words)),
                };
                (immediate as i32, Flags::empty(), around(lane, &[scalar]))
            }
            Base::Lds => {
                let (offset, immediate) = self.fit_immediate(offset, constant, 1 << 16);
                (immediate, Flags::empty(), around(self.in_vgprs(offset), &[]))
            }
            Base::Scratch => {
                let (offset, immediate) = self.fit_immediate(offset, constant, 1 << 11);
                let (lane, scalar) = match offset {
                    _ if in_vgpr(offset) => (offset, OFF),
                    _ if offset == int(0) => (OFF, OFF),
                    _ => (OFF, self.in_sgprs(offset)),
                };
                (immediate, Flags::empty(), around(lane, &[scalar]))
            }
        };
        Addressed { mods: Modifiers::imm(immediate).with(flags), sources }
    }
}
