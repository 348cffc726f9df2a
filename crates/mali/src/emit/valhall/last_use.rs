//! Marks the last read of each register, so that the hardware need not write it back.
//!
//! ```text
//! FADD r1, r0, r2            FADD r1, r0^, r2
//! FADD r1, r1, r2     =>     FADD r1, r1^, r2^
//! ```

use prismc_machine::each_bit;
use prismc_machine::layout::{solve_backward, solve_forward};

use super::Single;
use crate::emit::effects;
use crate::emit::steps::Program;
use crate::isa::{Architecture, Inst, Name, Source, valhall};

/// By slot, the staging registers that a message may still read.
type Unread = [u64; valhall::GENERAL_SLOTS as usize];

/// Takes in a step, and gives the registers that messages may read while it runs.
fn advance(unread: &mut Unread, step: &Single) -> u64 {
    if let Some(registers) = unread.get_mut(usize::from(step.control.slot)) {
        *registers |= effects::staged(&step.inst);
    }
    let all = unread.iter().fold(0, |all, registers| all | registers);
    each_bit(u64::from(step.control.waits) & ((1 << unread.len()) - 1)).for_each(|slot| unread[slot] = 0);
    all
}

pub(super) fn mark(program: &mut Program<Single>) {
    let Program { blocks, exits } = program;
    let successors = |index: usize| exits[index].successors();
    let live_before =
        |index: usize, live| blocks[index].iter().rfold(live, |live, it| effects::live_before(live, &it.inst));
    let live_at_exit = solve_backward(blocks.len(), successors, live_before);
    let mut unread_during = Vec::new();
    // Each visit marks anew, and the last has the final state.
    let run = |index: usize, at_entry: &Unread| {
        let mut unread = *at_entry;
        unread_during.clear();
        unread_during.extend(blocks[index].iter().map(|step| advance(&mut unread, step)));
        let mut live = live_at_exit[index];
        for (Single { inst, .. }, unread) in blocks[index].iter_mut().zip(&unread_during).rev() {
            mark_sources(inst, live & !effects::kills(inst) | unread);
            live = effects::live_before(live, inst);
        }
        unread
    };
    let join = |ours: &mut Unread, theirs: &Unread| {
        let joined = std::array::from_fn(|slot| ours[slot] | theirs[slot]);
        std::mem::replace(ours, joined) != joined
    };
    solve_forward(exits.len(), successors, run, join);
}

fn mark_sources(inst: &mut Inst, mut kept: u64) {
    // The two words of a pair share one mark.
    if inst.name().message().is_some() || inst.name() == Name::ShiftAdd {
        let form = Architecture::Valhall.table().encode(&inst.op, None);
        let mut sources = inst.sources.iter();
        for field in form.iter().flat_map(|(form, _)| &form.sources) {
            let words = sources.by_ref().take(1 + usize::from(field.is_pair));
            let registers = words.filter_map(|word| word.as_register()).fold(0, |all, number| all | 1 << number);
            kept |= if registers & kept == 0 { 0 } else { registers };
        }
    }
    for source in &mut inst.sources {
        if let Source::Register { number, last } = source {
            *last = kept >> *number & 1 == 0;
        }
    }
}
