//! The dependencies among the instructions of a block.
//!
//! The scheduler looks at most [`WINDOW`] instructions past the first that it has not placed. So an instruction needs
//! to know only of that many before it, and one mask holds them.

use prismc_machine::each_bit;
use prismc_machine::target::TargetError;

use super::forms::{self, Placed};
use crate::emit::branches::is_convergent;
use crate::emit::effects;
use crate::isa::bifrost::{UNITS, port_write};
use crate::isa::{Inst, Name};

pub(super) const WINDOW: usize = 64;
/// Stands for a reader that no result can be passed on to.
const MANY_READERS: u8 = u8::MAX;

/// Sets of registers are masks.
#[derive(Clone, Debug)]
pub(super) struct Node {
    /// On the FMA unit, and on the ADD unit.
    pub forms: [Option<Placed>; 2],
    /// What it reads through ports, unless it is passed on.
    pub reads: u64,
    pub staged: u64,
    pub writes: u64,
    /// The register that it writes through a port.
    pub result: u64,
    /// How many instructions read that result.
    pub readers: u8,
    /// The nodes that it cannot come before. The top bit stands for itself, and each lower one for one node earlier.
    pub after: u64,
    /// The longest chain from it to the end of the block, in half tuples.
    pub height: u32,
    /// Whether it takes the clause's one message. `DISCARD` sends none, but faults beside one.
    pub is_message: bool,
    /// Whether it is the first, or the second, of two that must share a tuple.
    pub leads_pair: bool,
    pub ends_pair: bool,
}

/// Some of the last [`WINDOW`] nodes.
#[derive(Clone, Copy, Default)]
struct Recent {
    /// The top bit stands for the node `newest`.
    mask: u64,
    newest: usize,
}

impl Recent {
    fn only(node: usize) -> Self {
        Self { mask: 1 << (WINDOW - 1), newest: node }
    }

    /// As in [`Node::after`].
    fn seen_from(self, node: usize) -> u64 {
        if node - self.newest < WINDOW { self.mask >> (node - self.newest) } else { 0 }
    }

    fn add(&mut self, node: usize) {
        *self = Self { mask: self.seen_from(node) | 1 << (WINDOW - 1), newest: node };
    }
}

fn leads_pair(name: Name) -> bool {
    matches!(name, Name::CubeMajor | Name::SelectTable | Name::SegmentAdd) || name.names_atomic()
}

/// Fills `nodes` with one for each instruction.
pub(super) fn build(insts: &[Inst], live_at_exit: u64, nodes: &mut Vec<Node>) -> Result<(), TargetError> {
    nodes.clear();
    nodes.reserve(insts.len());
    let (mut writers, mut readers) = ([Recent::default(); 64], [Recent::default(); 64]);
    // Messages keep their order, and cross-lane operations keep their side of a discard.
    let (mut message, mut discard, mut convergent) = Default::default();
    for (index, inst) in insts.iter().enumerate() {
        let ends_pair = nodes.last().is_some_and(|node| node.leads_pair);
        let is_discard = inst.name() == Name::Discard;
        let mut node = Node {
            forms: UNITS.map(|unit| forms::place(inst, unit)),
            reads: inst.source_mask(),
            staged: effects::staged(inst) | if is_discard { effects::COVERAGE } else { 0 },
            writes: effects::writes(inst),
            result: port_write(inst).map_or(0, |number| 1 << number),
            readers: 0,
            after: 0,
            height: 0,
            is_message: is_discard || inst.name().message().is_some(),
            leads_pair: !ends_pair && leads_pair(inst.name()),
            ends_pair,
        };
        if node.forms.iter().all(Option::is_none) {
            return Err(TargetError::Internal(format!("no unit can run {inst:?}")));
        }
        let mut follow = |earlier: Recent| node.after |= earlier.seen_from(index);
        each_bit(node.reads | node.staged | node.writes).for_each(|register| follow(writers[register]));
        each_bit(node.writes).for_each(|register| follow(readers[register]));
        if node.is_message {
            follow(std::mem::replace(&mut message, Recent::only(index)));
        }
        if is_discard {
            follow(std::mem::take(&mut convergent));
            discard = Recent::only(index);
        } else if is_convergent(inst) {
            follow(discard);
            Recent::add(&mut convergent, index);
        }
        if inst.name().is_branch() {
            node.after = u64::MAX >> 1 & !(u64::MAX >> 1).unbounded_shr(index as u32);
        }
        each_bit(node.reads | node.staged).for_each(|register| readers[register].add(index));
        for register in each_bit(node.writes) {
            (writers[register], readers[register]) = (Recent::only(index), Recent::default());
        }
        if ends_pair {
            nodes[index - 1].after |= node.after << 1 & u64::MAX >> 1;
        }
        nodes.push(node);
    }
    count_readers(insts, live_at_exit, nodes);
    measure_heights(nodes);
    Ok(())
}

fn count_readers(insts: &[Inst], live_at_exit: u64, nodes: &mut [Node]) {
    let mut counts = [0u8; 64];
    each_bit(live_at_exit).for_each(|register| counts[register] = MANY_READERS);
    for (node, inst) in nodes.iter_mut().zip(insts).rev() {
        if let Some(register) = each_bit(node.result).next() {
            // The hardware wants the results of `ATEST` and `BLEND`, even if nothing reads them.
            node.readers = if node.is_message { MANY_READERS } else { counts[register] };
        }
        each_bit(inst.dest.mask()).for_each(|register| counts[register] = 0);
        each_bit(node.reads).for_each(|register| counts[register] = counts[register].saturating_add(1));
        each_bit(node.staged).for_each(|register| counts[register] = MANY_READERS);
    }
}

fn measure_heights(nodes: &mut [Node]) {
    for index in (0..nodes.len()).rev() {
        let (earlier, [node, ..]) = nodes.split_at_mut(index) else { continue };
        for bit in each_bit(node.after) {
            let before = &mut earlier[index + bit + 1 - WINDOW];
            let can_share =
                before.forms[0].is_some() && node.forms[1].is_some_and(|it| it.not_from_fma & before.writes == 0);
            let distance = match before.writes & (node.reads | node.staged) != 0 {
                _ if before.is_message && node.is_message => 4,
                true => 2 - u32::from(can_share),
                false => 0,
            };
            before.height = before.height.max(node.height + distance);
        }
    }
}
