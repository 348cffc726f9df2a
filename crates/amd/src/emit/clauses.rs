//! Marks runs of loads that probably hit the same cache lines, so that no other wave comes between them.
//!
//! ```text
//!                                        s_clause 0x1
//! s_load_dwordx8 s[8:15], s[2:3]    =>   s_load_dwordx8 s[8:15], s[2:3]
//! s_load_dwordx4 s[4:7], s[2:3], 0x50    s_load_dwordx4 s[4:7], s[2:3], 0x50
//! ```
//!
//! The policy is ACO's, so that instruction counts compare.

use super::{Program, splice};
use crate::isa::{Format, Inst, Opcode};

const LONGEST_CLAUSE: usize = 63;

/// Whether two memory instructions are of one kind and use one descriptor, if any.
pub(crate) fn share_clause(a: &Inst, b: &Inst) -> bool {
    let kind = |inst: &Inst| if inst.format() == Format::Mtbuf { Format::Mubuf } else { inst.format() };
    if kind(a) != kind(b) || a.defs().len() != b.defs().len() || a.srcs().len() == 0 || b.srcs().len() == 0 {
        return false;
    }
    let (first, second) = (a.memory().resource, b.memory().resource);
    first == second || (first.size() == 2 && second.size() == 2)
}

/// The number of instructions at the start of `insts` that can be one clause. No load in it needs another's result.
pub(super) fn clause_length(insts: &[Inst]) -> usize {
    let first = &insts[0];
    if !(first.format().is_vmem() || first.format() == Format::Smem) || first.defs().len() == 0 {
        return 1;
    }
    let joins = |index: usize| {
        let independent = |earlier: &Inst| insts[index].srcs().all(|src| !src.overlaps(earlier.def(0)));
        share_clause(first, &insts[index]) && insts[..index].iter().all(independent)
    };
    1 + (1..insts.len().min(LONGEST_CLAUSE)).take_while(|&index| joins(index)).count()
}

pub(super) fn form(program: &mut Program) {
    let mut additions = Vec::new();
    for block in &mut program.blocks {
        additions.clear();
        let mut index = 0;
        while index < block.insts.len() {
            let length = clause_length(&block.insts[index..]);
            if length > 1 {
                additions.push((index, Inst::with_imm(Opcode::s_clause, length as i32 - 1)));
            }
            index += length;
        }
        splice(&mut block.insts, &additions);
    }
}
