//! Gives each request to memory one of the two slots, and waits for a slot before its registers are touched.
//!
//! One walk does it: requests stay pending across branches, and only the way back of a loop waits for all.

use super::{Halves, Line, Program};
use crate::isa::{Field, MOST_PENDING, Op, Opcode};

/// Requests that are this close share a slot, and with it one wait.
const NEAR: usize = 12;

#[derive(Clone, Copy, Default)]
struct Slot {
    pending: u8,
    writes: Halves,
    /// The line of its last request.
    last: usize,
}

pub(super) fn insert(program: &mut Program, has_epilogue: bool) {
    let room = Vec::with_capacity(program.lines.len() + 16);
    let lines = std::mem::replace(&mut program.lines, room);
    let (mut slots, mut at_targets) = ([Slot::default(); 2], vec![[Slot::default(); 2]; program.targets]);
    for (now, line) in lines.into_iter().enumerate() {
        match line {
            Line::Jump(Opcode::JumpAny, _) => wait(program, &mut slots, |slot| slot.pending > 0),
            Line::Jump(_, target) => join(&mut at_targets[target], &slots),
            Line::Target(target) => join(&mut slots, &at_targets[target]),
            Line::Inst(index) => {
                if slots.iter().any(|slot| slot.pending > 0) {
                    let inst = program.insts[index].inst;
                    let is_barrier = matches!(inst.op.opcode, Opcode::Barrier | Opcode::MemoryFence);
                    let meets =
                        |slot: &Slot| slot.writes.meets(inst.writes()) || inst.reads().any(|it| slot.writes.meets(it));
                    wait(program, &mut slots, |slot| slot.pending > 0 && (is_barrier || meets(slot)));
                }
                if program.insts[index].inst.op.opcode.has(Field::Slot) {
                    let chosen = choose(&slots, now);
                    if slots[chosen].pending == MOST_PENDING {
                        wait_for(program, &mut slots, chosen);
                    }
                    let (inst, slot) = (&mut program.insts[index].inst, &mut slots[chosen]);
                    inst.op = inst.op.set(Field::Slot, chosen as u8);
                    slot.writes.insert(inst.writes());
                    (slot.pending, slot.last) = (slot.pending + 1, now);
                }
            }
        }
        program.lines.push(line);
    }
    // The epilogue may use any register.
    wait(program, &mut slots, |slot| has_epilogue && slot.writes != Halves::default());
}

/// A request joins the latest ones, unless their slot is full, or they are earlier loads and the other slot is free.
fn choose(slots: &[Slot; 2], now: usize) -> usize {
    let latest = usize::from(slots[1].pending > 0 && (slots[0].pending == 0 || slots[1].last > slots[0].last));
    let stays = match slots[latest].pending {
        MOST_PENDING => false,
        0 => true,
        _ => {
            now - slots[latest].last <= NEAR
                || slots[1 - latest].pending > 0
                || slots[latest].writes == Halves::default()
        }
    };
    if stays { latest } else { 1 - latest }
}

fn wait(program: &mut Program, slots: &mut [Slot; 2], is_needed: impl Fn(&Slot) -> bool) {
    for number in 0..slots.len() {
        if is_needed(&slots[number]) {
            wait_for(program, slots, number);
        }
    }
}

fn wait_for(program: &mut Program, slots: &mut [Slot; 2], number: usize) {
    program.push_bare(Op::from(Opcode::Wait).set(Field::Slot, number as u8), &[]);
    slots[number] = Slot::default();
}

fn join(slots: &mut [Slot; 2], others: &[Slot; 2]) {
    for (slot, other) in slots.iter_mut().zip(others) {
        *slot = Slot {
            pending: slot.pending.max(other.pending),
            writes: slot.writes | other.writes,
            last: slot.last.max(other.last),
        };
    }
}
