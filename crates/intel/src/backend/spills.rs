//! Moves units between the lanes' file and scratch memory, where they follow the local arrays.
//!
//! Lanes in different branches may keep different values in one unit or slot, so both messages obey the mask.

use prismc_machine as machine;

use super::expand::{Expander, UNIT};
use crate::Gpu;
use crate::abi::SCRATCH_SURFACE;
use crate::isa::{Access, Inst, Lengths, Lsc, Message, Op, Operand, Send, Surface, Type, Unit};

/// For the surface, each lane's offset in a slot, and the addresses of one message.
pub(super) fn reserved_registers(gpu: Gpu, width: u32) -> u32 {
    1 + (2 * width).div_ceil(gpu.register_bytes()) + width / gpu.native_width()
}

fn immediate(bits: u32, ty: Type) -> Operand {
    Operand::immediate(bits.into(), ty)
}

impl Expander<'_> {
    /// The surface, the offsets and the addresses.
    fn reserved(&self) -> [Operand; 3] {
        let (register, width) = (self.splitter.gpu.register_bytes(), self.splitter.width);
        let start = self.splitter.partition.end_of_uniforms * register;
        let addresses = start + register + (2 * width).next_multiple_of(register);
        let at = |address: u32, ty| Operand::grf(address as u16, ty);
        [at(start, Type::Ud).scalar(), at(start + register, Type::Uw), at(addresses, Type::Ud)]
    }

    pub(super) fn prepare_spills(&mut self) {
        let [surface, offsets, _] = self.reserved();
        let pointer = Operand::grf(SCRATCH_SURFACE as u16, Type::Ud).scalar();
        self.push(Inst::new(Op::And, 1, surface, &[pointer, immediate(!0x3ff, Type::Ud)]).unmasked());
        self.push(Inst::new(Op::Shr, 1, surface, &[surface, immediate(4, Type::Ud)]).unmasked());
        self.push(Inst::new(Op::Mov, 8, offsets, &[immediate(0x7654_3210, Type::Uv)]).unmasked());
        self.push(Inst::new(Op::Shl, 8, offsets, &[offsets, immediate(2, Type::Uw)]).unmasked());
        let first = self.splitter.partition.end_of_uniforms + 1;
        let width = self.splitter.width;
        for done in [8, 16].into_iter().filter(|&done| done < width) {
            let next = Operand::grf((first * self.splitter.gpu.register_bytes() + 2 * done) as u16, Type::Uw);
            self.push(Inst::new(Op::Add, done as u8, next, &[offsets, immediate(4 * done, Type::Uw)]).unmasked());
        }
    }

    pub(super) fn spill(&mut self, value: &machine::Operand, slot: u32, stores: bool) {
        let (gpu, width) = (self.splitter.gpu, self.splitter.width);
        let [surface, offsets, addresses] = self.reserved();
        let rows = (width / gpu.native_width()).min(2) as u8;
        let (access, lengths) = match stores {
            true => (Access::Store(1), Lengths { response: 0, first: rows, second: rows }),
            false => (Access::Load(1), Lengths { response: rows, first: rows, second: 0 }),
        };
        let lsc = Lsc::new(Unit::Global, access, Surface::State);
        let op = Op::Send(Send::new(gpu, Message::Lsc(lsc), lengths));
        for index in 0..value.size() {
            let start = self.selected.metadata.scratch_bytes + (slot + u32::from(index)) * 4 * width;
            let sum = Inst::new(Op::Add, width as u8, addresses, &[offsets, immediate(start, Type::Ud)]);
            self.push_parts(&sum.unmasked().into(), [None; 4]);
            let unit = value.reg().map(|first| first.offset(index.into()));
            let messages = width.div_ceil(2 * gpu.native_width());
            if stores {
                self.push_on_surface(
                    Inst::new(op, width as u8, Operand::NONE, &[addresses, UNIT]),
                    surface,
                    [None, None, unit, None],
                );
                self.counters.spills += messages;
            } else {
                self.push_on_surface(Inst::new(op, width as u8, UNIT, &[addresses]), surface, [unit, None, None, None]);
                self.counters.fills += messages;
            }
        }
    }
}
