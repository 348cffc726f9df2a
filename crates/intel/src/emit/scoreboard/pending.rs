//! What may still be in flight at a point of the code.

use std::collections::VecDeque;
use std::ops::{BitOr, Range};

use crate::Gpu;
use crate::isa::{Arf, Inst, Message, Operand, Pipe, Place, TokenUse};

/// General registers in the first two words, and all else in the third.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Registers([u64; 3]);

impl Registers {
    const GENERAL: Self = Self([u64::MAX, u64::MAX, 0]);
    /// Bits 0 to 15 are the bytes of the flags.
    const ADDRESS: Self = Self([0, 0, 1 << 16]);
    const ACCUMULATOR: Self = Self([0, 0, 1 << 17]);
    /// Stands for the order of memory: a fence writes it, and other messages read it.
    const MEMORY: Self = Self([0, 0, 1 << 18]);

    fn general(gpu: Gpu, bytes: Range<u32>) -> Self {
        let mask = gpu.registers_holding(bytes);
        Self([mask as u64, (mask >> 64) as u64, 0])
    }

    /// The hardware tracks each 32-bit flag as a whole.
    fn flags(bytes: u32) -> Self {
        let any = (bytes | bytes >> 1 | bytes >> 2 | bytes >> 3) & 0x1111;
        Self([0, 0, any.into()])
    }

    fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::default() }
    }

    fn meets(self, other: Self) -> bool {
        (self.0[0] & other.0[0]) | (self.0[1] & other.0[1]) | (self.0[2] & other.0[2]) != 0
    }
}

impl BitOr for Registers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Touched {
    reads: Registers,
    writes: Registers,
}

impl BitOr for Touched {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { reads: self.reads | other.reads, writes: self.writes | other.writes }
    }
}

impl Touched {
    /// What a later instruction must wait for, if this one may not be over.
    #[inline]
    fn blocks(self, later: Self) -> Option<TokenUse> {
        if self.writes.meets(later.reads | later.writes) {
            Some(TokenUse::Written)
        } else {
            self.reads.meets(later.writes).then_some(TokenUse::Read)
        }
    }

    /// Takes out what such a wait ends.
    fn take(&mut self, how: TokenUse) -> Self {
        let writes = if how == TokenUse::Read { Registers::default() } else { std::mem::take(&mut self.writes) };
        Self { reads: std::mem::take(&mut self.reads), writes }
    }
}

/// What an instruction touches.
pub(super) struct Footprint {
    all: Touched,
    /// Without the flags and the accumulator that it uses by itself, which one pipe keeps in order.
    named: Registers,
    /// What it goes on touching after it has been issued.
    lasting: Touched,
}

impl Footprint {
    pub fn of(gpu: Gpu, inst: &Inst) -> Self {
        let operand = |operand: &Operand, bytes| match operand.place {
            Place::Grf(_) => Registers::general(gpu, bytes),
            Place::Indirect { .. } | Place::IndirectRows { .. } => Registers::GENERAL | Registers::ADDRESS,
            Place::Arf { kind: Arf::Address, .. } => Registers::ADDRESS,
            Place::Arf { kind: Arf::Accumulator, .. } => Registers::ACCUMULATOR,
            _ => Registers::flags(inst.flags_in(operand)),
        };
        let sources = inst.sources().iter().enumerate().map(|(index, it)| operand(it, inst.bytes_read(gpu, index)));
        let reads = sources.fold(Registers::default(), Registers::bitor);
        let named = Touched { reads, writes: operand(&inst.dst, inst.bytes_written(gpu)) };
        let mut implied = Touched {
            reads: Registers::flags(inst.flags_tested()) | Registers::ACCUMULATOR.only_if(inst.uses_accumulator()),
            writes: Registers::flags(inst.flags_set()) | Registers::ACCUMULATOR.only_if(inst.sets_accumulator()),
        };
        let mut lasting = if inst.takes_token(gpu) { named } else { named | implied };
        if let Some(send) = inst.send() {
            let is_fence = matches!(send.message(gpu), Some(Message::Fence(_)));
            implied.reads =
                implied.reads | Registers::ADDRESS.only_if(send.reads_address()) | Registers::MEMORY.only_if(!is_fence);
            lasting.writes = lasting.writes | Registers::MEMORY.only_if(is_fence);
        }
        Self { all: named | implied, named: named.reads | named.writes, lasting }
    }

    /// It then waits for whatever is in flight.
    pub fn widened(self) -> Self {
        let everything = Registers([u64::MAX; 3]);
        Self { all: Touched { reads: everything, writes: everything }, named: everything, ..self }
    }
}

/// Whether a wait is sure to happen. DG2 may drop an instruction that has no lane on, and its wait with it (1407528679).
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Certainty {
    Sure,
    /// It holds for masked instructions, which would have been dropped too.
    IfAnyLane,
}

/// The instructions that one place of the scoreboard may stand for, along any path.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Slot {
    awaited: Touched,
    /// What only a wait that may have been dropped has ended.
    doubtful: Touched,
    has_unmasked: bool,
}

impl Slot {
    #[inline]
    fn seen_by(&self, certainty: Certainty) -> Touched {
        if certainty == Certainty::Sure { self.awaited | self.doubtful } else { self.awaited }
    }

    fn settle(&mut self, how: TokenUse, certainty: Certainty) {
        if certainty == Certainty::Sure {
            self.awaited.take(how);
            self.doubtful.take(how);
            self.has_unmasked &= self.awaited != Touched::default();
        } else if !self.has_unmasked {
            self.doubtful = self.doubtful | self.awaited.take(how);
        }
    }

    fn merge(&mut self, other: &Self) {
        self.awaited = self.awaited | other.awaited;
        self.doubtful = self.doubtful | other.doubtful;
        self.has_unmasked |= other.has_unmasked;
    }
}

/// Each pipe, with how many instructions can be in it at once.
const PIPES: [(Pipe, usize); 4] = [(Pipe::Float, 10), (Pipe::Integer, 10), (Pipe::Long, 14), (Pipe::Math, 10)];
pub(super) const TOKENS: usize = Gpu::TOKENS as usize;
const LONGEST_DISTANCE: u8 = 7;

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Pending {
    /// The latest first.
    pipes: [VecDeque<Slot>; PIPES.len()],
    tokens: [Slot; TOKENS],
    /// All that `tokens` hold together. Most instructions meet none of it.
    in_tokens: Touched,
}

/// A wait that an instruction needs.
#[derive(Clone, Copy)]
pub(super) struct Need<T> {
    pub wait: T,
    /// It is for an unmasked instruction, which is never dropped.
    pub is_for_unmasked: bool,
}

impl Pending {
    pub fn merge(&mut self, other: &Self) {
        for (own, other) in self.pipes.iter_mut().zip(&other.pipes) {
            own.resize(own.len().max(other.len()), Slot::default());
            own.iter_mut().zip(other).for_each(|(own, other)| own.merge(other));
        }
        self.tokens.iter_mut().zip(&other.tokens).for_each(|(own, other)| own.merge(other));
        self.in_tokens = self.in_tokens | other.in_tokens;
    }

    pub fn distance(&self, later: &Footprint, pipe: Option<Pipe>, certainty: Certainty) -> Option<Need<(Pipe, u8)>> {
        let mut need: Option<Need<(Pipe, u8)>> = None;
        for (slots, (other, _)) in self.pipes.iter().zip(PIPES) {
            // A pipe reads its sources in order, but may write a result after it has read the next instruction's.
            let later =
                if pipe == Some(other) { Touched { reads: later.named, ..Touched::default() } } else { later.all };
            let blocks = |slot: &Slot| slot.seen_by(certainty).blocks(later).is_some();
            let Some(nearest) = slots.iter().position(blocks) else { continue };
            let need = need.get_or_insert(Need { wait: (other, LONGEST_DISTANCE), is_for_unmasked: false });
            need.wait = (if need.wait.0 == other { other } else { Pipe::All }, need.wait.1.min(nearest as u8 + 1));
            need.is_for_unmasked |= slots.range(nearest..).any(|slot| slot.has_unmasked && blocks(slot));
        }
        need
    }

    pub fn tokens(&self, later: &Footprint, certainty: Certainty) -> impl Iterator<Item = Need<(TokenUse, u8)>> {
        let tokens = if self.in_tokens.blocks(later.all).is_some() { &self.tokens[..] } else { &[] };
        tokens.iter().zip(0..).filter_map(move |(slot, token)| {
            let how = slot.seen_by(certainty).blocks(later.all)?;
            Some(Need { wait: (how, token), is_for_unmasked: slot.has_unmasked })
        })
    }

    pub fn settle_distance(&mut self, (pipe, back): (Pipe, u8), certainty: Certainty) {
        let later = usize::from(back) - 1;
        for (slots, _) in self.pipes.iter_mut().zip(PIPES).filter(|(_, it)| pipe == Pipe::All || pipe == it.0) {
            match certainty {
                Certainty::Sure => slots.truncate(later),
                _ => slots.iter_mut().skip(later).for_each(|slot| slot.settle(TokenUse::Written, certainty)),
            }
        }
    }

    pub fn settle_token(&mut self, (how, token): (TokenUse, u8), certainty: Certainty) {
        self.tokens[usize::from(token)].settle(how, certainty);
        if certainty == Certainty::Sure {
            self.in_tokens = self.tokens.iter().fold(Touched::default(), |all, slot| all | slot.seen_by(certainty));
        }
    }

    /// Records an instruction that has been issued, with its annotation.
    pub fn issue(&mut self, inst: &Inst, pipe: Option<Pipe>, footprint: &Footprint) {
        let slot = Slot { awaited: footprint.lasting, doubtful: Touched::default(), has_unmasked: inst.no_mask };
        if let Some((TokenUse::Set, token)) = inst.swsb.token {
            self.tokens[usize::from(token)].merge(&slot);
            self.in_tokens = self.in_tokens | slot.awaited;
        } else if let Some(index) = PIPES.iter().position(|it| Some(it.0) == pipe) {
            self.pipes[index].truncate(PIPES[index].1 - 1);
            self.pipes[index].push_front(slot);
        }
    }
}
