//! What an instruction does to registers, with what its operands do not show. Sets of registers are masks.

use prismc_machine::layout::solve_backward;

use super::Block;
use crate::abi::register;
use crate::isa::{Inst, Name, Source, Special, Written};

const BLEND_SHADER_REGISTERS: u64 = (1 << register::FIRST_KEPT_BY_BLEND) - 1;
/// r4 to r7.
const SECOND_BLEND_SOURCE: u64 = 0xf0;
/// `DISCARD` counts as changing this, which keeps it on its side of all that uses the coverage.
pub(super) const COVERAGE: u64 = 1 << register::COVERAGE;

/// The registers that a message may read after it has issued.
pub(super) fn staged(inst: &Inst) -> u64 {
    let blends_first =
        inst.name() == Name::Blend && inst.sources[1] == Source::Special(Special::BlendDescriptor(0), false);
    inst.staged.mask() | if blends_first { SECOND_BLEND_SOURCE } else { 0 }
}

pub(super) fn reads(inst: &Inst) -> u64 {
    inst.source_mask() | staged(inst)
}

/// The registers that it may change.
pub(super) fn writes(inst: &Inst) -> u64 {
    inst.dest.mask()
        | match inst.name() {
            Name::Blend => BLEND_SHADER_REGISTERS,
            Name::Discard => COVERAGE,
            _ => 0,
        }
}

/// The registers of which nothing old is left.
pub(super) fn kills(inst: &Inst) -> u64 {
    if inst.op.get::<Written>() == Written::Both { inst.dest.mask() } else { 0 }
}

pub(super) fn live_before(live_after: u64, inst: &Inst) -> u64 {
    live_after & !kills(inst) | reads(inst)
}

/// For each block, the registers that its successors need, where `before` says what an instruction needs.
pub(super) fn needed_at_exits(blocks: &[Block], before: impl Fn(u64, &Inst) -> u64) -> Vec<u64> {
    let run = |index: usize, needed: u64| {
        blocks[index].insts.iter().rfold(needed | blocks[index].exit.condition_mask(), &before)
    };
    solve_backward(blocks.len(), |index| blocks[index].exit.successors(), run)
}
