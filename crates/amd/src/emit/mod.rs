//! Everything after register allocation: from blocks of physical instructions to bytes.
//!
//! | Step | What it does |
//! |---|---|
//! | `lower` | turns allocated machine IR into [`Block`]s: copies, spills, constants |
//! | `whole_wave` | switches all lanes on round the instructions that ask for it |
//! | `flow` | threads jumps, drops branches that skip little, merges blocks |
//! | `peephole` | drops dead scalar code and fuses writes of exec |
//! | `shorten` | picks the shortest encoding |
//! | `combine_dpp` | folds the DPP moves that could not be folded before allocation |
//! | `waits` | adds `s_waitcnt` |
//! | `clauses` | adds `s_clause` |
//! | `assemble` | encodes, resolves branches, aligns loops, avoids the one hazard, appends data |

mod assemble;
mod clauses;
mod combine_dpp;
mod flow;
mod liveness;
mod lower;
mod peephole;
mod scratch;
mod shorten;
#[cfg(test)]
mod tests;
mod waits;
mod whole_wave;

use std::fmt;

pub use assemble::{Assembled, SourcePosition};
pub(crate) use clauses::share_clause;
pub(crate) use lower::lower;
pub(crate) use scratch::set_up_scratch;

use prismc_machine::target::CodeSettings;

use crate::isa::{Illegal, Inst, Opcode, Reg, WaveSize};

/// An SGPR pair that allocation never hands out. It holds a value for a few instructions at most.
pub(crate) const TEMPORARY: Reg = Reg::sgpr(104);

/// A shader after register allocation.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// In layout order, with the entry first. Only loops go backwards.
    pub blocks: Vec<Block>,
    pub wave: WaveSize,
}

/// Instructions without a branch, and where the wave goes next. scc is not live from one block into another.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub insts: Vec<Inst>,
    pub exit: Exit,
    pub loop_depth: u32,
}

/// How a block ends. Targets are indices into [`Program::blocks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// The block's last instruction is `s_endpgm`.
    End,
    Jump(usize),
    Branch {
        /// An `s_cbranch_*`.
        opcode: Opcode,
        taken: usize,
        otherwise: usize,
        /// Whether it is always right to go to `otherwise`.
        removable: bool,
    },
}

impl Exit {
    /// The blocks that can come next.
    pub(crate) fn successors(self) -> impl Iterator<Item = usize> {
        match self {
            Exit::End => [None, None],
            Exit::Jump(target) => [Some(target), None],
            Exit::Branch { taken, otherwise, .. } => [Some(otherwise), Some(taken)],
        }
        .into_iter()
        .flatten()
    }
}

/// The steps that can be turned off, with what each does.
pub const PASSES: &[(&str, &str)] = &[
    ("simplify-branches", "Thread jumps, and drop branches that skip only a few instructions"),
    ("tidy-masks", "Drop dead scalar code, and write exec directly"),
    ("shorten", "Pick the shortest encoding of each instruction"),
    ("combine-dpp", "Fold DPP moves into the instructions that use them"),
    ("form-clauses", "Keep neighbouring loads together with s_clause"),
];

/// Runs the steps after lowering.
pub fn emit(mut program: Program, constant_data: &[u8], settings: &CodeSettings) -> Result<Assembled, Illegal> {
    type Step = fn(&mut Program);
    let steps: [(&str, Step); _] = [
        ("whole-wave", whole_wave::wrap),
        ("simplify-branches", flow::simplify),
        ("tidy-masks", peephole::optimize),
        ("simplify-branches", flow::simplify),
        ("shorten", shorten::shorten),
        ("combine-dpp", combine_dpp::combine),
        ("insert-waits", waits::insert),
        ("form-clauses", clauses::form),
    ];
    for (name, step) in steps {
        if settings.runs(name) || PASSES.iter().all(|&(optional, _)| optional != name) {
            step(&mut program);
            settings.observe(name, &program);
        }
    }
    assemble::assemble(&program, constant_data)
}

/// Puts each instruction of `additions` before the one at its index. The indices must not fall.
fn splice(insts: &mut Vec<Inst>, additions: &[(usize, Inst)]) {
    let mut end = insts.len();
    insts.extend(additions.iter().map(|&(_, inst)| inst));
    for (earlier, &(at, inst)) in additions.iter().enumerate().rev() {
        insts.copy_within(at..end, at + earlier + 1);
        insts[at + earlier] = inst;
        end = at;
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, block) in self.blocks.iter().enumerate() {
            writeln!(f, "block{index}:")?;
            block.insts.iter().try_for_each(|inst| writeln!(f, "    {inst}"))?;
            match block.exit {
                Exit::End => {}
                Exit::Jump(target) => writeln!(f, "    s_branch block{target}")?,
                Exit::Branch { opcode, taken, otherwise, .. } => {
                    writeln!(f, "    {} block{taken} else block{otherwise}", opcode.name())?;
                }
            }
        }
        Ok(())
    }
}
