//! Where a mask waits while the code inside its region runs.
//!
//! Each open region would keep one in SGPRs, and the work of the machine layer grows with the values that live across each
//! block. So only the innermost regions, which also run most often, get SGPRs. The others push theirs on a stack of lanes.

use prismc_ir::RegionId;
use prismc_machine::{Operand, Reg};

use crate::backend::{SGPR, VGPR, sgprs};
use crate::isa::Modifiers;
use crate::isa::Opcode::{v_readlane_b32, v_writelane_b32};
use crate::select::Selector;
use crate::select::values::{Words, int};

/// How many divergent regions may nest with their masks in SGPRs.
const LEVELS_IN_SGPRS: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Saved {
    Operand(Operand),
    /// Its words start at this place in the stack.
    Stacked(u32),
}

#[derive(Default)]
pub(super) struct MaskStack {
    registers: Vec<Reg>,
    /// The words in use.
    pub top: u32,
}

impl Selector<'_> {
    pub(super) fn stacks_masks(&self, region: RegionId) -> bool {
        self.usage.regions[region].divergent_levels > LEVELS_IN_SGPRS
    }

    /// Keeps a mask until the end of `region`.
    pub(super) fn save_mask(&mut self, region: RegionId, mask: Operand) -> Saved {
        if !self.stacks_masks(region) || mask.as_temp().is_none() {
            return Saved::Operand(mask);
        }
        let start = self.control.stack.top;
        for word in self.split(mask) {
            let [holder, lane] = self.stack_place(self.control.stack.top);
            self.push(v_writelane_b32, Modifiers::default(), &[holder], &[word, lane, holder]);
            self.control.stack.top += 1;
        }
        Saved::Stacked(start)
    }

    pub(super) fn saved_mask(&mut self, saved: Saved) -> Operand {
        let start = match saved {
            Saved::Operand(mask) => return mask,
            Saved::Stacked(start) => start,
        };
        let words: Words = (0..self.wave.mask_size()).map(|_| self.out.temp(sgprs(1)).into()).collect();
        for (place, &word) in (start..).zip(&words) {
            let sources = self.stack_place(place);
            self.push(v_readlane_b32, Modifiers::default(), &[word], &sources);
        }
        self.tuple(SGPR, &words)
    }

    /// The register and the lane of a word of the stack.
    fn stack_place(&mut self, place: u32) -> [Operand; 2] {
        let (registers, index) = (&mut self.control.stack.registers, (place / self.wave.lanes()) as usize);
        if index == registers.len() {
            registers.push(self.out.func.reserve(VGPR, 1));
        }
        [Operand::physical(registers[index], 1), int(place % self.wave.lanes())]
    }
}
