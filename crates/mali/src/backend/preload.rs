//! `preload-messages`: Bifrost v7 runs up to two messages before a fragment shader starts.
//!
//! ```text
//! entry                          =>    c@r0, t@r4 = entry
//! t = VAR_TEX index:0                  FMA t.x, c.x
//! c = LD_VAR_IMM.v4 index:1
//! FMA t.x, c.x
//! ```
//!
//! The results become results of the entry, so they stay where they arrive unless something else needs the place.

use std::cmp::Reverse;

use prismc_machine::{BlockId, Constraint, Function, InstId, Kind, Operand};

use super::description::{Operation, unit_of};
use crate::abi::register;
use crate::isa::{Flag, Name, Op, Position};

/// What a lookup saves, in sixteenths of a cycle as the statistic `Preloads` counts them.
const LOOKUP_WORK: u8 = 12;

/// The messages that could be preloaded, the best first.
pub fn candidates(func: &Function<Operation>) -> Vec<InstId> {
    let entry = func.results(func[BlockId(0)].insts[0]);
    let sample = entry.iter().find(|result| result.constraint() == Constraint::Fixed(unit_of(register::SAMPLE)));
    let mut found = Vec::new();
    for block in func.block_ids() {
        for &inst in &func[block].insts {
            let Some(Operation { op, .. }) = func[inst].op() else { continue };
            let is_at_own_sample = || sample.is_some_and(|sample| sample.as_temp() == func.operands(inst)[0].as_temp());
            let work = match (op.name(), op.get()) {
                // Later on, a lookup may be one that most pixels skip.
                (Name::VaryingTexture, _) if block.0 == 0 => LOOKUP_WORK,
                (Name::LoadVaryingImm, Position::Center) => 2 * op.vector_words(),
                (Name::LoadVaryingImm, Position::Sample) if is_at_own_sample() => 2 * op.vector_words(),
                _ => continue,
            };
            found.push((block.0 > 0, Reverse(work), inst));
        }
    }
    found.sort_unstable();
    found.into_iter().take(register::PRELOADS.len()).map(|found| found.2).collect()
}

/// Takes the messages out of the code, and gives their descriptors.
pub fn preload(func: &mut Function<Operation>, messages: &[InstId]) -> Vec<Op> {
    let entry = func[BlockId(0)].insts[0];
    let mut results: Vec<Operand> = func.results(entry).to_vec();
    let mut ops = Vec::new();
    for (&inst, first) in messages.iter().zip(register::PRELOADS) {
        results.push(func.results(inst)[0].with(Constraint::Fixed(unit_of(first))));
        ops.extend(func[inst].op().map(|operation| operation.op));
        func.remove(inst);
    }
    func.replace(entry, Kind::Entry, &results, &[]);
    func.sweep();
    let needs_helpers = func.all_insts().any(|inst| func[inst].op().is_some_and(|it| it.op.needs_helpers()));
    ops.into_iter().map(|op| op.flagged(Flag::Skip, op.name() == Name::VaryingTexture && !needs_helpers)).collect()
}
