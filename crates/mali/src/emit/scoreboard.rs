//! Gives each message a slot, and waits for that slot just before the first step that depends on the message.
//!
//! ```text
//! LOAD @r0, r4                  LOAD.slot0 @r0, r4
//! LOAD @r1, r6          =>      LOAD.slot1.wait0 @r1, r6
//! FADD r2, r0, r0               FADD.wait1 r2, r0, r0
//! FADD r2, r2, r1               FADD r2, r2, r1
//! ```
//!
//! A wait is encoded in the step before the one that needs it. A forward dataflow analysis keeps what is in flight.

use prismc_machine::each_bit;
use prismc_machine::layout::solve_forward;

use super::Exit;
use super::effects;
use super::steps::{Program, Step};
use crate::isa::{self, Architecture, BARRIER_SLOT, COLOR_SLOT, DEPTH_SLOT, Inst, Name, Segment, bifrost, valhall};

const MOST_SLOTS: usize = bifrost::GENERAL_SLOTS as usize;
const ALL_GENERAL: u8 = (1 << MOST_SLOTS) - 1;
/// On Bifrost each load of a varying has this slot and waits for it, whichever lanes made the one before.
const VARYING_SLOT: u8 = bifrost::GENERAL_SLOTS - 1;

/// Which messages may be in flight together, if their registers and the hardware allow it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overlap {
    Nothing,
    /// Loads of memory that other invocations may write keep their order.
    AllButLoads,
    /// Without fences, `LD_PKA` need not. It mostly reads uniform buffers.
    BufferLoads,
}

/// What must happen before a step.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Needs {
    pub waits: u8,
    pub frees_staging: bool,
}

/// What the caller needs to place the waits before a block's first step.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Boundary {
    pub first_needs: Needs,
    /// The registers that messages may still write at the block's start.
    pub unwritten_at_entry: u64,
    /// The slots that may have a message in flight at its end.
    pub busy_at_exit: u8,
}

/// Sets of slots are masks.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct InFlight {
    /// By slot, the registers that its messages will write, and those that they may still read.
    unwritten: [u64; MOST_SLOTS],
    unread: [u64; MOST_SLOTS],
    busy: u8,
    varyings: u8,
    loads: u8,
    ordered_loads: u8,
    stores: u8,
}

/// How a message is ordered with others that access memory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    None,
    /// It comes after stores.
    Load,
    /// It also comes after its own kind.
    OrderedLoad,
    Store,
}

fn access(message: &Inst, overlap: Overlap) -> Access {
    match message.op.get() {
        // A vertex writes each of its outputs once, and never reads them.
        _ if matches!(message.op.get(), isa::Access::Internal | isa::Access::External) => Access::None,
        _ if message.name().writes_memory() => Access::Store,
        _ if !message.name().reads_memory() => Access::None,
        Segment::Uniform => Access::None,
        Segment::Stack => Access::Load,
        _ if overlap == Overlap::BufferLoads && message.name() == Name::LoadBuffer => Access::Load,
        _ => Access::OrderedLoad,
    }
}

impl InFlight {
    fn join(&mut self, other: &Self) -> bool {
        let before = *self;
        for slot in 0..MOST_SLOTS {
            self.unwritten[slot] |= other.unwritten[slot];
            self.unread[slot] |= other.unread[slot];
        }
        let theirs = [other.busy, other.varyings, other.loads, other.ordered_loads, other.stores];
        self.slot_sets().into_iter().zip(theirs).for_each(|(ours, theirs)| *ours |= theirs);
        *self != before
    }

    fn slot_sets(&mut self) -> [&mut u8; 5] {
        [&mut self.busy, &mut self.varyings, &mut self.loads, &mut self.ordered_loads, &mut self.stores]
    }

    fn finish(&mut self, slots: u8) {
        for slot in each_bit((slots & self.busy).into()) {
            (self.unwritten[slot], self.unread[slot]) = (0, 0);
        }
        self.slot_sets().into_iter().for_each(|set| *set &= !slots);
    }

    fn start(&mut self, message: &Inst, slot: u8, overlap: Overlap) {
        if slot == BARRIER_SLOT {
            return;
        }
        self.unwritten[usize::from(slot)] |= message.late_mask();
        self.unread[usize::from(slot)] |= effects::staged(message);
        let access = access(message, overlap);
        let is_load = matches!(access, Access::Load | Access::OrderedLoad);
        let joins =
            [true, message.op.uses_barycentrics(), is_load, access == Access::OrderedLoad, access == Access::Store];
        self.slot_sets().into_iter().zip(joins).for_each(|(set, joins)| *set |= u8::from(joins) << slot);
    }

    /// The slots whose messages will write one of these registers.
    fn writing(&self, registers: u64) -> u8 {
        each_bit(self.busy.into())
            .fold(0, |slots, slot| slots | u8::from(self.unwritten[slot] & registers != 0) << slot)
    }

    /// The slots that a message waits for, whatever its registers are.
    fn before_message(&self, message: &Inst, architecture: Architecture, overlap: Overlap) -> u8 {
        let is_bifrost = architecture == Architecture::Bifrost;
        let by_name = match message.name() {
            Name::AlphaTest | Name::DepthStencil if is_bifrost => 1 << DEPTH_SLOT,
            Name::AlphaTest | Name::DepthStencil => valhall::WAIT_DEPTH,
            Name::Blend | Name::LoadTile if is_bifrost => self.busy | 1 << DEPTH_SLOT | 1 << COLOR_SLOT,
            Name::Blend | Name::LoadTile => valhall::WAIT_ALL,
            Name::Barrier if is_bifrost => ALL_GENERAL,
            Name::Barrier => self.busy,
            _ if is_bifrost && message.op.uses_barycentrics() => 1 << VARYING_SLOT,
            _ if message.op.writes_barycentrics() => self.varyings,
            _ => 0,
        };
        by_name
            | match access(message, overlap) {
                Access::None => 0,
                Access::Load => self.stores,
                Access::OrderedLoad => self.stores | self.ordered_loads,
                Access::Store => self.stores | self.loads,
            }
    }

    /// Takes in a step's waits, and `more`.
    fn require<S: Step>(&mut self, step: &S, more: u8, overlap: Overlap) -> Needs {
        let mut waits =
            more | step.message().map_or(0, |message| self.before_message(message, S::ARCHITECTURE, overlap));
        if self.busy == 0 {
            return Needs { waits, frees_staging: false };
        }
        let masks = |(reads, writes), inst| (reads | effects::reads(inst), writes | effects::writes(inst));
        let (reads, writes) = step.insts().iter().fold((0, 0), masks);
        waits |= self.writing(reads | writes);
        if waits != 0 {
            self.finish(waits);
        }
        // Valhall holds back a write to a register that a message has yet to read.
        let frees_staging = S::ARCHITECTURE == Architecture::Bifrost && self.unread.iter().any(|it| it & writes != 0);
        if frees_staging {
            self.unread = [0; MOST_SLOTS];
        }
        Needs { waits, frees_staging }
    }

    /// An idle slot, or else the newest message's: the older ones will be wanted sooner.
    fn choose_slot(&self, message: &Inst, architecture: Architecture, newest: u8) -> u8 {
        let count = if architecture == Architecture::Bifrost { VARYING_SLOT } else { valhall::GENERAL_SLOTS };
        match message.name() {
            Name::Barrier => BARRIER_SLOT,
            Name::AlphaTest | Name::DepthStencil => 0,
            _ if architecture == Architecture::Bifrost && message.op.uses_barycentrics() => VARYING_SLOT,
            _ => (0..count).find(|slot| self.busy >> slot & 1 == 0).unwrap_or(newest.min(count - 1)),
        }
    }
}

/// Whether the very next thing after a message is to wait for it.
pub(super) fn is_awaited_at_once(message: &Inst, architecture: Architecture, overlap: Overlap) -> bool {
    let is_valhall_test = architecture == Architecture::Valhall && message.name() == Name::AlphaTest;
    overlap == Overlap::Nothing || is_valhall_test || message.name() == Name::Barrier
}

/// Sets slots, and the waits within blocks.
///
/// On Valhall the last step of a block cannot wait, so it must be no message that would have to.
pub(super) fn assign<S: Step>(program: &mut Program<S>, overlap: Overlap) -> Vec<Boundary> {
    let Program { blocks, exits } = program;
    let (count, is_valhall) = (blocks.len(), S::ARCHITECTURE == Architecture::Valhall);
    let (mut boundaries, mut has_slots, mut newest) = (vec![Boundary::default(); count], vec![false; count], 0);
    let run = |block: usize, at_entry: &InFlight| {
        let (steps, boundary, mut state) = (&mut blocks[block], &mut boundaries[block], *at_entry);
        let ends = matches!(exits[block], Exit::End);
        boundary.unwritten_at_entry = state.unwritten.iter().fold(0, |all, registers| all | registers);
        for index in 0..steps.len() {
            let is_last = index + 1 == steps.len();
            // The quad's other lanes may run next, and store barycentrics without knowing of these loads.
            let leaving = if is_valhall && is_last && !ends { state.varyings } else { 0 };
            let needs = state.require(&steps[index], leaving, overlap);
            if let Some(before) = index.checked_sub(1).map(|before| steps[before].control_mut()) {
                (before.waits, before.frees_staging) = (before.waits | needs.waits, needs.frees_staging);
            } else {
                boundary.first_needs = needs;
            }
            let (step, mut waits) = (&mut steps[index], 0);
            let mut slot = step.control().slot;
            if let Some(message) = step.message() {
                if !has_slots[block] {
                    slot = state.choose_slot(message, S::ARCHITECTURE, newest);
                    newest = slot;
                }
                state.start(message, slot, overlap);
                // The end waits for all but a barrier.
                let is_implied = is_last && ends && slot != BARRIER_SLOT;
                if is_awaited_at_once(message, S::ARCHITECTURE, overlap) && !is_implied {
                    waits = if is_valhall && slot == BARRIER_SLOT { valhall::WAIT_ALL } else { 1 << slot };
                    state.finish(waits);
                }
            }
            let control = step.control_mut();
            (control.slot, control.waits) = (slot, waits);
        }
        (has_slots[block], boundary.busy_at_exit) = (true, state.busy);
        state
    };
    solve_forward(count, |block| exits[block].successors(), run, InFlight::join);
    boundaries
}
