//! R500 code in the terms that `explain` takes. A register unit is a whole temporary.

use prismc_ir::{Pos, Stage};
use prismc_machine::Reg;
use prismc_machine::anatomy::{Anatomy, Instruction, RegisterFile, Resources, Units};
use prismc_machine::trace::{Step, Trace, TracedBlock};

use crate::isa::fragment::{Body, FlowOp, JUMP_ALWAYS, Source};
use crate::isa::vertex::File;
use crate::isa::{HEADER_WORDS, Program, channels};
use crate::limits::Needs;
use crate::stats::Statistics;

/// The fragment unit has more than the vertex engine.
const TEMPORARIES: usize = Needs::limits(Stage::Fragment).temporaries;

/// One bit for each channel of each temporary.
type Channels = [u8; TEMPORARIES];

/// What an instruction does to the temporaries, and where control goes after it.
struct Effect {
    reads: Channels,
    writes: Channels,
    target: Option<usize>,
}

fn set_of(places: impl Iterator<Item = (u16, u8)>) -> Channels {
    let mut set = [0; TEMPORARIES];
    places.for_each(|(register, channel)| set[usize::from(register) % TEMPORARIES] |= 1 << channel);
    set
}

fn effect(program: &Program, index: usize) -> Effect {
    let none = [0; TEMPORARIES];
    match program {
        Program::Vertex(program) => {
            let it = &program.instructions[index];
            let reads = it.reads().filter(|read| read.0.file == File::Temporary).map(|read| (read.0.register, read.1));
            let writes = channels(it.mask).filter(|_| it.file == File::Temporary).map(|channel| (it.register, channel));
            let closed = program.loops.iter().find(|range| usize::from(range.last) == index);
            Effect { reads: set_of(reads), writes: set_of(writes), target: closed.map(|range| range.first.into()) }
        }
        Program::Fragment(program) => match &program.instructions[index].body {
            Body::Alu(alu) => {
                let reads = alu.reads().into_iter().filter_map(|read| match read.source {
                    Source::Temporary(register) => Some((register, read.channel)),
                    _ => None,
                });
                Effect { reads: set_of(reads), writes: set_of(alu.writes()), target: None }
            }
            Body::Texture(texture) => {
                let writes = channels(texture.mask).map(|channel| (texture.result.register, channel));
                Effect { reads: set_of(texture.reads()), writes: set_of(writes), target: None }
            }
            Body::Flow(flow) => {
                let jumps = flow.op != FlowOp::Loop && (flow.function != 0 || flow.is_else);
                Effect { reads: none, writes: none, target: jumps.then_some(flow.target.into()) }
            }
        },
    }
}

/// Whether a pixel that is active at an instruction can be so at the next.
fn continues(program: &Program, index: usize) -> bool {
    let leaves = match program {
        Program::Fragment(program) => match program.instructions[index].body {
            Body::Flow(flow) => flow.is_else || (flow.function == JUMP_ALWAYS && flow.op != FlowOp::EndLoop),
            _ => false,
        },
        Program::Vertex(_) => false,
    };
    !leaves && index + 1 < program.instruction_count()
}

/// For each instruction, the channels that are read after it.
fn live_after(effects: &[Effect], successors: &[Vec<usize>]) -> Vec<Channels> {
    let mut live = vec![[0; TEMPORARIES]; effects.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for index in (0..effects.len()).rev() {
            let needed = |register: usize, next: usize| {
                live[next][register] & !effects[next].writes[register] | effects[next].reads[register]
            };
            let after = std::array::from_fn(|at| successors[index].iter().fold(0, |all, &next| all | needed(at, next)));
            changed |= after != std::mem::replace(&mut live[index], after);
        }
    }
    live
}

/// `positions` has each instruction's place in the source, if that is known.
pub fn anatomy(program: &Program, positions: Option<&[Pos]>) -> Anatomy {
    let (statistics, count) = (Statistics::new(program), program.instruction_count());
    let effects = Vec::from_iter((0..count).map(|index| effect(program, index)));
    let next = |index: usize| continues(program, index).then_some(index + 1).into_iter().chain(effects[index].target);
    let successors = Vec::from_iter((0..count).map(|index| Vec::from_iter(next(index))));
    let live = live_after(&effects, &successors);
    let units =
        |has: &dyn Fn(usize) -> bool| (0..TEMPORARIES as u16).filter(|&at| has(at.into())).map(Reg).collect::<Units>();
    let describe = |(index, Effect { reads, writes, target }): (usize, &Effect)| {
        let keeps_part = |at: usize| writes[at] != 0 && live[index][at] & !writes[at] != 0;
        Instruction {
            offset: (4 * HEADER_WORDS + index * program.instruction_bytes()) as u32,
            text: program.instruction_text(index),
            cycles: [(0, statistics.cycles[index] as f64)].into_iter().collect(),
            runs: 1.0,
            reads: units(&|at| reads[at] != 0 || keeps_part(at)),
            writes: units(&|at| writes[at] != 0),
            continues: continues(program, index),
            target: *target,
            step: positions.map(|_| index),
        }
    };
    let instructions = Vec::from_iter(effects.iter().enumerate().map(describe));
    let trace = positions.map(|positions| {
        let step = |(it, pos): (&Instruction, &Pos)| Step {
            position: pos.0,
            reads: it.reads.clone(),
            writes: it.writes.clone(),
            ..Step::default()
        };
        let block = |(index, next)| TracedBlock { steps: index..index + 1, successors: [Vec::new(), next] };
        Trace {
            steps: instructions.iter().zip(positions).map(step).collect(),
            blocks: successors.into_iter().enumerate().map(block).collect(),
            lane_units: Vec::new(),
        }
    });
    let (used, available) = (statistics.temporaries as u32, Needs::limits(program.stage()).temporaries as u32);
    Anatomy {
        device: "RV530",
        units: &["Issue"],
        cycles_per: if program.stage() == Stage::Vertex { "vertex" } else { "pixel" },
        cycle_decimals: 0,
        files: vec![RegisterFile {
            name: "Temp",
            prefix: "r",
            first: Reg(0),
            available,
            used,
            allocated: used,
            spilled: Some(0),
        }],
        instructions,
        latency_bound: None,
        occupancy: None,
        resources: Resources {
            code_bytes: (count * program.instruction_bytes()) as u32,
            scratch_bytes: Some(0),
            shared_bytes: Some(0),
            available_shared_bytes: 0,
            workgroup_size: None,
        },
        profile: None,
        trace,
    }
}
