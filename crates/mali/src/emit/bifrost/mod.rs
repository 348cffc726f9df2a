//! Bifrost, where instructions issue in clauses.

mod forms;
mod graph;
mod schedule;

use prismc_ir::Stage;
use prismc_machine::target::{CodeSettings, TargetError};

use super::scoreboard::{self, Overlap};
use super::steps::{Program, Step};
use super::{Assembled, Code, END_HELPERS, Exit, PACK_CLAUSES, SCOREBOARD, effects, helpers};
use crate::Gpu;
use crate::isa::bifrost::{Clause, Tuple};
use crate::isa::{Architecture, COLOR_SLOT, Condition, Control, DEPTH_SLOT, Inst, Name, Op, Source, Span, Ty};

/// The hardware reads this far from the start of the last clause.
const READ_AHEAD: usize = 128;
/// A zero quadword tells a decoder where to stop.
const LEAST_PADDING: usize = 16;

impl Step for Clause {
    const ARCHITECTURE: Architecture = Architecture::Bifrost;

    fn insts(&self) -> &[Inst] {
        self.tuples.as_flattened()
    }

    fn control(&self) -> Control {
        self.control
    }

    fn control_mut(&mut self) -> &mut Control {
        &mut self.control
    }
}

pub(super) fn emit(code: Code, gpu: &Gpu, overlap: Overlap, settings: &CodeSettings) -> Result<Assembled, TargetError> {
    let live_at_exit = effects::needed_at_exits(&code.blocks, effects::live_before);
    let exits = Vec::from_iter(code.blocks.iter().map(|block| block.exit));
    let (mut nodes, packs) = (Vec::new(), settings.runs(PACK_CLAUSES));
    let blocks = code.blocks.into_iter().enumerate().map(|(index, mut block)| {
        let mut last = None;
        match branch(block.exit, index) {
            Some(branch) if branch.name() == Name::BranchZero && block.exit.condition_mask() == 0 => {
                last = Some(branch_on_uniform(branch));
            }
            branch => block.insts.extend(branch),
        }
        graph::build(&block.insts, live_at_exit[index], &mut nodes)?;
        let mut clauses = schedule::pack(&nodes, packs)?;
        clauses.extend(last.or_else(|| clauses.is_empty().then(idle_clause)));
        Ok(clauses)
    });
    let mut program = Program { blocks: blocks.collect::<Result<_, TargetError>>()?, exits };
    program.mark_exits();
    if packs {
        settings.observe(PACK_CLAUSES, &program);
    }
    insert_waits(&mut program, gpu, overlap);
    if settings.runs(SCOREBOARD) {
        settings.observe(SCOREBOARD, &program);
    }
    if code.stage == Stage::Fragment && settings.runs(END_HELPERS) {
        helpers::end(&mut program);
        settings.observe(END_HELPERS, &program);
    }
    assemble(program)
}

fn clause_of(tuples: &[Tuple]) -> Clause {
    Clause { tuples: tuples.to_vec(), control: Control::default() }
}

fn idle_clause() -> Clause {
    clause_of(&[[Inst::nop(); 2]])
}

/// The instruction that ends the block with this index, if it needs one.
fn branch(exit: Exit, index: usize) -> Option<Inst> {
    let (target, offset) = (exit.branch_target(index)?, Source::Relative(0));
    let Exit::Branch { condition, if_zero, origin, .. } = exit else {
        return Some(Inst::new(Op::untyped(Name::Jump), Span::default(), &[offset]));
    };
    let op = Op::new(Name::BranchZero, Ty::I32).with(if if_zero == target { Condition::Eq } else { Condition::Ne });
    Some(Inst { origin, ..Inst::new(op, Span::default(), &[condition, offset]) })
}

/// The offset is a constant, which no tuple can read beside a uniform. So the tuple before passes the uniform on.
fn branch_on_uniform(mut branch: Inst) -> Clause {
    let uniform = std::mem::replace(&mut branch.sources[0], Source::PreviousFma);
    let pass_on = Inst { origin: branch.origin, ..forms::pass_on(uniform) };
    clause_of(&[[pass_on, Inst::nop()], [Inst::nop(), branch]])
}

fn insert_waits(program: &mut Program<Clause>, gpu: &Gpu, overlap: Overlap) {
    let boundaries = scoreboard::assign(program, overlap);
    for (clauses, exit) in program.blocks.iter_mut().zip(&program.exits) {
        if let Some(Clause { control, .. }) = clauses.last_mut() {
            for needs in exit.successors().map(|next| boundaries[next].first_needs) {
                control.waits |= needs.waits;
                control.frees_staging |= needs.frees_staging;
            }
        }
    }
    // From v7 on, the driver can have the first clause wait for the tile.
    let waits = boundaries[0].first_needs.waits & (1 << DEPTH_SLOT | 1 << COLOR_SLOT);
    if waits != 0 && gpu.version < 7 {
        program.blocks[0].insert(0, Clause { control: Control { waits, ..Control::default() }, ..idle_clause() });
    }
}

fn assemble(mut program: Program<Clause>) -> Result<Assembled, TargetError> {
    let Program { blocks, exits } = &mut program;
    let encode = |blocks: &[Vec<Clause>], block: usize, index: usize, bytes: &mut Vec<u8>| {
        let falls_through = exits[block].successors().any(|next| next == block + 1);
        let next = blocks[block].get(index + 1).or_else(|| falls_through.then(|| &blocks[block + 1][0]));
        blocks[block][index].encode(next, bytes)
    };
    let mut assembled = Assembled::default();
    // For each block, where its first and its last clause start.
    let mut starts = Vec::with_capacity(blocks.len());
    for (block, clauses) in blocks.iter().enumerate() {
        let (first, mut last) = (assembled.bytes.len(), 0);
        for (index, clause) in clauses.iter().enumerate() {
            last = assembled.bytes.len();
            encode(blocks, block, index, &mut assembled.bytes)?;
            assembled.origins.extend(clause.insts().iter().map(|inst| inst.origin));
        }
        starts.push((first, last));
    }
    // The size of a clause does not depend on its offset.
    let mut patch = Vec::new();
    for (block, &(_, start)) in starts.iter().enumerate() {
        let Some(target) = exits[block].branch_target(block) else { continue };
        let index = blocks[block].len() - 1;
        let sources = blocks[block][index].tuples.iter_mut().flat_map(|[_, add]| &mut add.sources);
        let offset = Source::Relative(starts[target].0 as i32 - start as i32);
        sources.filter(|source| matches!(source, Source::Relative(_))).for_each(|source| *source = offset);
        patch.clear();
        encode(blocks, block, index, &mut patch)?;
        assembled.bytes[start..start + patch.len()].copy_from_slice(&patch);
    }
    let size = (starts[starts.len() - 1].1 + READ_AHEAD).max(assembled.bytes.len() + LEAST_PADDING);
    assembled.bytes.resize(size, 0);
    Ok(assembled)
}
