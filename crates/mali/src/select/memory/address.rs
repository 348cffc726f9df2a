//! Addresses. Valhall adds a small constant to a pair of registers, and reads buffers through their descriptors. Bifrost
//! adds nothing, but has segments for uniform buffers, shared memory and the stack.

use prismc_ir::{Place, Space, Value, Var};
use prismc_machine::Operand;

use crate::abi::Uniform;
use crate::backend::given::{Given, as_int, int};
use crate::isa::{Access, Name, Op, Segment, Special};
use crate::select::usage::Shared;
use crate::select::values::{Key, Words};
use crate::select::{Result, Selector, unsupported};

/// With this many writes to a buffer, Valhall keeps its address in registers, and sends no message to find each place.
const WRITES_FOR_AN_ADDRESS: u32 = 2;

/// An access, but for its width and its data.
pub(in crate::select) struct Address {
    pub op: Op,
    pub sources: Words,
}

impl Address {
    pub fn new(op: Op, sources: &[Operand]) -> Self {
        Self { op, sources: Words::from_slice(sources) }
    }
}

/// The constants that an instruction can add to its address, on Valhall.
fn reach(name: Name) -> u32 {
    if matches!(name, Name::Load | Name::Store) { 1 << 15 } else { 1 << 7 }
}

impl Selector<'_> {
    /// The place of an access, `extra` bytes on.
    pub(super) fn address(&mut self, access: Value, place: Place, extra: u32, name: Name) -> Result<Address> {
        let (args, op) = (self.func.args(access), Op::untyped(name));
        let (var, constant) = match place {
            Place::Bytes { var, offset, .. } => {
                (var, offset.wrapping_add(extra).wrapping_add(self.interface.variables.bases[var]))
            }
            Place::Address { offset, .. } => {
                let words = self.words(args[0]);
                let base = self.base_address([words[0], words[1]]);
                return Ok(self.global(op, &base, int(0), offset.wrapping_add(extra)));
            }
            Place::Path(_) => return unsupported("a path in lowered code"),
        };
        let (index, offset, space) = (self.word(args[0]), self.word(args[1]), self.shader.vars[var].space);
        let base = match (space, self.on_valhall()) {
            (Space::Uniform, _) | (Space::Storage, true) if name == Name::Load => {
                let sources = [self.add(offset, int(constant)), self.handle(var, false, index)];
                let op = if self.on_valhall() { Op::untyped(Name::LoadBuffer) } else { op.with(Segment::Uniform) };
                return Ok(Address::new(op, &sources));
            }
            (Space::Shared | Space::Local, false) => {
                let segment = if space == Space::Shared { Segment::Shared } else { Segment::Stack };
                return Ok(Address::new(op.with(segment), &[self.add(offset, int(constant)), int(0)]));
            }
            (Space::Shared, true) => Words::from_slice(&[Given::Special(Special::SharedPointer).operand(2)]),
            (Space::Local, true) => {
                let base = Given::Special(Special::StackPointer).operand(2);
                return Ok(self.global(op.with(Access::Forced), &[base], offset, constant));
            }
            (Space::Storage, _) => match as_int(index).and_then(|index| self.shared_buffer_address(var, index)) {
                Some(base) => base,
                None if self.on_valhall() => return Ok(self.buffer_byte(op, var, index, offset, constant)),
                None => self.buffer_address(var, index),
            },
            (Space::Push, _) => self.address_from_driver(Uniform::PushConstantAddress),
            (Space::Constant, _) => self.address_from_driver(Uniform::ConstantsAddress),
            _ => return unsupported(format!("this access to {space} memory")),
        };
        Ok(self.global(op, &base, offset, constant))
    }

    /// One pair on Valhall, and two words on Bifrost.
    pub(in crate::select) fn base_address(&mut self, words: [Operand; 2]) -> Words {
        if self.on_valhall() { Words::from_slice(&[self.pair(words)]) } else { Words::from_slice(&words) }
    }

    fn address_from_driver(&mut self, word: fn(bool) -> Uniform) -> Words {
        let words = [false, true].map(|high| self.uniform(word(high)));
        self.base_address(words)
    }

    /// Splits an offset plus a constant into a word, and what an instruction adds to that by itself.
    fn split_offset(&mut self, name: Name, offset: Operand, constant: u32) -> (Operand, u32) {
        let (offset, constant) =
            as_int(offset).map_or((offset, constant), |known| (int(0), constant.wrapping_add(known)));
        let own = if self.on_valhall() && (constant as i32) >= 0 { constant % reach(name) } else { 0 };
        (self.add(offset, int(constant - own)), own)
    }

    fn global(&mut self, op: Op, base: &[Operand], offset: Operand, constant: u32) -> Address {
        let (offset, own) = self.split_offset(op.name(), offset, constant);
        let sum = |this: &mut Self| match *base {
            [low, high] => Words::from_slice(&this.add_with_carry([low, high], [offset, int(0)])),
            _ => Words::from_slice(&[this.add_to_pair(base[0], offset)]),
        };
        let sources = if offset == int(0) {
            base.into()
        } else {
            self.once(Key::Address([base[0], base[base.len() - 1], offset].map(|it| it.value())), sum)
        };
        Address { op: op.at(own), sources }
    }

    /// On Valhall, through the descriptor.
    fn buffer_byte(&mut self, op: Op, var: Var, index: Operand, offset: Operand, constant: u32) -> Address {
        let ((offset, own), handle) = (self.split_offset(op.name(), offset, constant), self.handle(var, false, index));
        let find = |this: &mut Self| {
            Words::from_slice(&[this.compute(Op::untyped(Name::BufferAddress), 2, &[offset, handle])])
        };
        Address { op: op.at(own), sources: self.once(Key::BufferByte([offset.value(), handle.value()]), find) }
    }

    /// The start of a storage buffer, if it is worth keeping for all its accesses.
    pub(in crate::select) fn shared_buffer_address(&mut self, var: Var, index: u32) -> Option<Words> {
        let what = Shared::BufferAddress(var, index);
        let is_kept = !self.on_valhall() || self.usage.need(what)?.writes >= WRITES_FOR_AN_ADDRESS;
        is_kept.then(|| self.once(Key::Shared(what), |this| this.buffer_address(var, int(index))))
    }

    fn buffer_address(&mut self, var: Var, index: Operand) -> Words {
        match self.on_valhall() {
            true => self.buffer_byte(Op::untyped(Name::Store), var, index, int(0), 0).sources,
            false => self.descriptor_words(var, index, 0, 2),
        }
    }
}
