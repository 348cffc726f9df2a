//! What a shader's machine code costs, where in the source, and why. It knows a target only by its [`Anatomy`].

mod flow;
mod lines;
mod liveness;
mod source;
mod view;

use fixedbitset::FixedBitSet;
use prismc_machine::anatomy::{Anatomy, Instruction};
use prismc_opt::Remark;

pub use source::SourceMap;
pub use view::{html::page, malioc::MaliCore, rga::statistics as rga_statistics};

use flow::Flow;
use lines::{Holding, LineCost, Note};
use liveness::Liveness;
use source::Line;

/// All that is known of one program of a shader on one target.
pub struct Subject {
    /// The file, for people.
    pub name: String,
    pub target: &'static str,
    pub stage: &'static str,
    /// Which of the shader's programs this is: the stage again, or `vertex varying`.
    pub program: &'static str,
    pub subgroup_size: u32,
    pub statistics: Vec<(&'static str, f64)>,
    /// The names of the statistics that say most.
    pub key_statistics: &'static [&'static str],
    pub anatomy: Anatomy,
    pub source: SourceMap,
    pub remarks: Vec<Remark>,
    pub effects: Vec<Effect>,
}

/// A pass without which the code would be different.
pub struct Effect {
    pub pass: &'static str,
    /// The key statistics that would differ: the name, the value without the pass, and the value with it.
    pub changes: Vec<(&'static str, f64, f64)>,
}

pub struct Explanation {
    subject: Subject,
    flow: Flow,
    /// For each instruction: the register units that it reads or writes, or that hold a value across it.
    live: Vec<FixedBitSet>,
    /// For each instruction.
    origins: Vec<Option<Line>>,
    /// In the source's order, after the code that has no line.
    lines: Vec<LineCost>,
    /// The first instruction at which most registers of the first file are live, and what they hold.
    peak: usize,
    held_at_peak: Vec<Holding>,
    notes: Vec<Note>,
}

/// The cycles of the unit that an instruction keeps busy for longest.
fn cycles(instruction: &Instruction) -> f64 {
    instruction.cycles.iter().map(|busy| busy.1).fold(0.0, f64::max)
}

/// The name of the bound that waiting for results sets.
const LATENCY: &str = "latency";

/// What limits how fast waves get through.
struct Bound {
    /// A unit, or [`LATENCY`].
    name: &'static str,
    /// For each wave.
    cycles: f64,
}

impl Explanation {
    pub fn new(subject: Subject) -> Self {
        let anatomy = &subject.anatomy;
        let flow = Flow::new(anatomy);
        let liveness = Liveness::new(anatomy, &flow);
        let live = liveness.at_instructions(&anatomy.instructions);
        let pressure = |&at: &usize| live[at].count_ones(anatomy.files[0].range());
        let peak = (0..live.len()).rev().max_by_key(pressure).expect("there is an instruction");
        let position = |step: usize| Some(anatomy.trace.as_ref()?.steps[step].position);
        let origin = |instruction: &Instruction| subject.source.line(position(instruction.step?)?);
        let origins = Vec::from_iter(anatomy.instructions.iter().map(origin));
        Self {
            lines: lines::costs(anatomy, &origins, &live),
            held_at_peak: lines::holdings(&subject, &live[peak], &liveness.sources_at(&anatomy.instructions[peak])),
            notes: lines::notes(&subject),
            subject,
            flow,
            live,
            origins,
            peak,
        }
    }

    fn instructions(&self) -> &[Instruction] {
        &self.subject.anatomy.instructions
    }

    /// How many registers of a file are live at an instruction.
    fn pressure(&self, file: usize, instruction: usize) -> usize {
        self.live[instruction].count_ones(self.subject.anatomy.files[file].range())
    }

    /// The cycles of each unit, weighted by how often the code is taken to run.
    fn busy(&self) -> Vec<f64> {
        flow::busy(&self.subject.anatomy, 0..self.instructions().len(), |instruction| instruction.runs)
    }

    fn bound(&self) -> Bound {
        let anatomy = &self.subject.anatomy;
        let units = anatomy.units.iter().zip(self.busy()).map(|(&name, cycles)| Bound { name, cycles });
        let all = anatomy.latency_bound.map(|cycles| Bound { name: LATENCY, cycles }).into_iter().chain(units);
        all.max_by(|a, b| a.cycles.total_cmp(&b.cycles)).expect("there is a unit")
    }
}
