//! The statistics of Mesa's r300 driver, from decoded words.

use crate::isa::fragment::{self, Body, FlowOp, PRESUBTRACTED, Source, TextureOp};
use crate::isa::vertex::{self, File};
use crate::isa::{ALPHA, Program};

/// The cycles after which a run of lookups has its results.
const TEXTURE_LATENCY: usize = 30;

#[derive(Clone, Debug, Default)]
pub struct Statistics {
    pub instructions: usize,
    /// The operations of the RGB unit, and of the alpha unit.
    halves: [usize; 2],
    predicate: usize,
    flow_control: usize,
    loops: usize,
    lookups: usize,
    presubtractions: usize,
    output_modifiers: usize,
    /// Up to the last that is read, and at least one.
    pub temporaries: usize,
    constants: usize,
    literals: usize,
    /// For each instruction: the cycles that it takes to issue and to wait for the lookups that it starts.
    pub cycles: Vec<usize>,
    bytes: usize,
}

impl Statistics {
    pub fn new(program: &Program) -> Self {
        let instructions = program.instruction_count();
        let (cycles, bytes) = (vec![1; instructions], instructions * program.instruction_bytes());
        let mut statistics = Self { instructions, temporaries: 1, cycles, bytes, ..Self::default() };
        match program {
            Program::Vertex(program) => statistics.count_vertex(program),
            Program::Fragment(program) => statistics.count_fragment(program),
        }
        statistics
    }

    pub fn total_cycles(&self) -> usize {
        self.cycles.iter().sum()
    }

    pub fn named(&self) -> Vec<(&'static str, f64)> {
        let counts = [
            ("Instructions", self.instructions),
            ("RGB", self.halves[0]),
            ("Alpha", self.halves[1]),
            ("Predicate", self.predicate),
            ("Flow control", self.flow_control),
            ("Loops", self.loops),
            ("Texture", self.lookups),
            ("Presubtract", self.presubtractions),
            ("Output modifiers", self.output_modifiers),
            ("Temps", self.temporaries),
            ("Constants", self.constants),
            ("Literals", self.literals),
            ("Cycles", self.total_cycles()),
            ("Code size", self.bytes),
        ];
        counts.map(|(name, count)| (name, count as f64)).into()
    }

    fn note(&mut self, source: Source) {
        match source {
            Source::Temporary(register) => self.temporaries = self.temporaries.max(usize::from(register) + 1),
            Source::Constant(register) => self.constants = self.constants.max(usize::from(register) + 1),
            Source::Literal(_) => self.literals += 1,
        }
    }

    fn count_vertex(&mut self, program: &vertex::Program) {
        (self.loops, self.flow_control) = (program.loops.len(), 2 * program.loops.len());
        for (index, instruction) in program.instructions.iter().enumerate() {
            self.predicate += usize::from(instruction.op.sets_predicate());
            self.cycles[index] += usize::from(instruction.op == vertex::Op::SlowMultiplyAdd);
            for (operand, _) in instruction.reads() {
                match operand.file {
                    File::Temporary => self.note(Source::Temporary(operand.register)),
                    File::Constant => self.note(Source::Constant(operand.register)),
                    _ => {}
                }
            }
        }
    }

    fn count_fragment(&mut self, program: &fragment::Program) {
        let texture_at = |index: usize| match program.instructions.get(index)?.body {
            Body::Texture(texture) => Some(texture),
            _ => None,
        };
        // Mesa marks the start of each run of lookups, and counts the marks in the distance to the first wait.
        let (mut position, mut awaited) = (0, None);
        for (index, instruction) in program.instructions.iter().enumerate() {
            self.cycles[index] += usize::from(instruction.idles);
            match &instruction.body {
                Body::Texture(texture) => {
                    if index.checked_sub(1).and_then(texture_at).is_none_or(|before| before.acquires) {
                        if texture.op != TextureOp::Kill || (!texture.acquires && texture_at(index + 1).is_some()) {
                            self.cycles[index] += TEXTURE_LATENCY;
                            awaited = Some((index, position));
                        }
                        position += 1;
                    }
                    self.lookups += usize::from(texture.op != TextureOp::Kill);
                    texture.reads().for_each(|(register, _)| self.note(Source::Temporary(register)));
                }
                Body::Alu(alu) => {
                    if let Some((start, since)) = awaited.take_if(|_| instruction.waits) {
                        self.cycles[start] -= TEXTURE_LATENCY.min(position - since);
                    }
                    self.count_alu(alu);
                }
                Body::Flow(flow) => {
                    self.flow_control += 1;
                    self.loops += usize::from(flow.op == FlowOp::Loop);
                }
            }
            position += 1;
        }
    }

    fn count_alu(&mut self, alu: &fragment::Alu) {
        let (mut presubtracts, mut read) = ([false; 2], [[None; 3]; 2]);
        alu.for_each_selection(|_, slot, channel| presubtracts[usize::from(channel == ALPHA)] |= slot == PRESUBTRACTED);
        alu.reads()
            .iter()
            .for_each(|it| read[usize::from(it.channel == ALPHA)][usize::from(it.slot)] = Some(it.source));
        read.into_iter().flatten().flatten().for_each(|source| self.note(source));
        for (index, half) in alu.halves.iter().enumerate() {
            self.halves[index] += usize::from(alu.results(index) != 0 || half.op != fragment::Op::MultiplyAdd);
            self.presubtractions += usize::from(presubtracts[index]);
            self.output_modifiers += usize::from(half.scale.is_some_and(|power| power != 0));
        }
    }
}
