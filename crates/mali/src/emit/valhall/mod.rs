//! Valhall, where each instruction issues by itself and carries one kind of flow control.

mod flow;
mod last_use;

use prismc_ir::Stage;
use prismc_machine::target::{CodeSettings, TargetError};

use super::scoreboard::{self, Overlap};
use super::steps::{Program, Step};
use super::{Assembled, Code, END_HELPERS, Exit, MARK_LAST_USES, MERGE_FLOW, SCOREBOARD, helpers};
use crate::isa::{Architecture, Condition, Control, Inst, Name, Op, Source, Span, Special, Ty, valhall};

const INSTRUCTION_BYTES: usize = 8;
/// Programs end in at least this many zero bytes, and fill whole cache lines.
const LEAST_PADDING: usize = 16;
const ALIGNMENT: usize = 128;
/// The instructions after `BLEND` that call a blend shader.
const CALL_LENGTH: usize = 2;

#[derive(Clone, Copy)]
struct Single {
    inst: Inst,
    control: Control,
}

impl From<Inst> for Single {
    fn from(inst: Inst) -> Self {
        Self { inst, control: Control::default() }
    }
}

impl Step for Single {
    const ARCHITECTURE: Architecture = Architecture::Valhall;

    fn insts(&self) -> &[Inst] {
        std::slice::from_ref(&self.inst)
    }

    fn control(&self) -> Control {
        self.control
    }

    fn control_mut(&mut self) -> &mut Control {
        &mut self.control
    }
}

pub(super) fn emit(code: Code, overlap: Overlap, settings: &CodeSettings) -> Result<Assembled, TargetError> {
    let merges = settings.runs(MERGE_FLOW);
    let exits = Vec::from_iter(code.blocks.iter().map(|block| block.exit));
    let blocks = code.blocks.into_iter().enumerate().map(|(index, block)| {
        let mut steps = Vec::with_capacity(block.insts.len() + 2);
        steps.extend(block.insts.into_iter().chain(branch(block.exit, index)).map(Single::from));
        flow::make_room_at_end(&mut steps, matches!(block.exit, Exit::End), overlap, merges);
        steps
    });
    let mut program = Program { blocks: blocks.collect(), exits };
    program.mark_exits();
    let boundaries = scoreboard::assign(&mut program, overlap);
    flow::wait_at_entries(&mut program, &boundaries, merges);
    for pass in [SCOREBOARD, MERGE_FLOW].into_iter().filter(|pass| settings.runs(pass)) {
        settings.observe(pass, &program);
    }
    if code.stage == Stage::Fragment && settings.runs(END_HELPERS) {
        helpers::end(&mut program);
        settings.observe(END_HELPERS, &program);
    }
    if code.stage == Stage::Fragment {
        program.blocks.iter_mut().for_each(call_blend_shaders);
    }
    if settings.runs(MARK_LAST_USES) {
        last_use::mark(&mut program);
        settings.observe(MARK_LAST_USES, &program);
    }
    assemble(program)
}

/// The instruction that ends the block with this index, if it needs one.
fn branch(exit: Exit, index: usize) -> Option<Inst> {
    let target = exit.branch_target(index)?;
    let (source, is_taken_on_zero, origin) = match exit {
        Exit::Branch { condition, if_zero, origin, .. } => (condition, if_zero == target, origin),
        _ => (Source::Constant(0), true, 0),
    };
    let op = Op::untyped(Name::BranchZero).with(if is_taken_on_zero { Condition::Eq } else { Condition::Ne });
    Some(Inst { origin, ..Inst::new(op, Span::default(), &[source]) })
}

/// With fixed-function blending, `BLEND` jumps over the call that follows it, or ends the program. Otherwise the call
/// runs, with the address to return to in the link register, or zero to end.
fn call_blend_shaders(steps: &mut Vec<Single>) {
    for index in (0..steps.len()).rev() {
        let Single { inst: blend, control } = &mut steps[index];
        if blend.name() != Name::Blend {
            continue;
        }
        let add = Op::new(Name::IAddImm, Ty::I32);
        let link = if control.ends {
            Inst::new(add, blend.dest, &[Source::Constant(0)])
        } else {
            blend.op = blend.op.at(CALL_LENGTH as u32);
            // The program counter is that of the next instruction.
            let counter = Source::Special(Special::ProgramCounter, false);
            Inst::new(add.at(INSTRUCTION_BYTES as u32), blend.dest, &[counter])
        };
        let jump = Op::untyped(Name::BranchIndirect).with(Condition::Eq);
        let call: [Inst; CALL_LENGTH] =
            [link, Inst::new(jump, Span::default(), &[Source::Constant(0), blend.sources[2]])];
        let origin = blend.origin;
        steps.splice(index + 1..index + 1, call.map(|inst| Inst { origin, ..inst }.into()));
    }
}

fn assemble(program: Program<Single>) -> Result<Assembled, TargetError> {
    let mut starts = vec![0];
    program.blocks.iter().for_each(|steps| starts.push(starts[starts.len() - 1] + steps.len()));
    let count = starts[program.blocks.len()];
    let size = (count * INSTRUCTION_BYTES + LEAST_PADDING).next_multiple_of(ALIGNMENT);
    let mut assembled = Assembled { bytes: Vec::with_capacity(size), origins: Vec::with_capacity(count) };
    for (index, (mut steps, exit)) in program.blocks.into_iter().zip(program.exits).enumerate() {
        if let Some((target, branch)) = exit.branch_target(index).zip(steps.last_mut()) {
            branch.inst.op.index = starts[target] as i32 - starts[index + 1] as i32;
        }
        for step in &steps {
            assembled.bytes.extend(valhall::encode(&step.inst, step.control)?.to_le_bytes());
            assembled.origins.push(step.inst.origin);
        }
    }
    assembled.bytes.resize(size, 0);
    Ok(assembled)
}
