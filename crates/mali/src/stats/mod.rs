//! What a shader costs, from its bytes, under the names and definitions of Mesa's statistics.

mod anatomy;
mod cycles;
mod foreign;
mod listing;

pub use anatomy::unit_names;
pub(crate) use foreign::Foreign;
pub(crate) use listing::{list_own, list_raw, preloads};

use prismc_ir::Stage;
use prismc_machine::target::TargetError;

use crate::Gpu;
use crate::abi::{HALF_THE_REGISTERS, Metadata};
use crate::backend::{Binary, Record};
use crate::isa::{Architecture, Name, Program, Source, bifrost};
use cycles::Pipe;

const PREFETCH_BYTES: u32 = 128;

/// What only the compiler knows about one program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counters {
    /// Stores of registers to the stack, and loads of them.
    pub spills: u32,
    pub fills: u32,
    /// Their sum, each counted ten times for every loop around it.
    pub spill_cost: u64,
}

/// What Mesa calls the programs of a shader that has this many.
pub(crate) fn program_names(stage: Stage, count: usize) -> Vec<&'static str> {
    [stage.name(), "vertex varying"].into_iter().take(count).collect()
}

/// One program, with what is known about it besides its instructions.
pub(crate) struct Measured<'a> {
    gpu: &'static Gpu,
    program: Program,
    keeps_to_half: bool,
    /// Absent for another compiler's code.
    own: Option<(&'a Metadata, &'a Record)>,
}

impl<'a> Measured<'a> {
    pub fn own(binary: &'a Binary, index: usize) -> Result<Self, TargetError> {
        let (gpu, part) = (binary.metadata.gpu, &binary.metadata.parts[index]);
        Ok(Self {
            gpu,
            program: gpu.architecture().decode(&binary.bytes[part.code.clone()])?,
            keeps_to_half: part.work_registers <= 32,
            own: Some((&binary.metadata, &binary.records[index])),
        })
    }

    fn foreign(gpu: &'static Gpu, program: Program) -> Self {
        let keeps_to_half = named_registers(&program) & !HALF_THE_REGISTERS == 0;
        Self { gpu, program, keeps_to_half, own: None }
    }

    fn is_bifrost(&self) -> bool {
        self.gpu.architecture() == Architecture::Bifrost
    }

    /// With the padding that Mesa counts, which the hardware may read ahead into.
    fn code_bytes(&self) -> u32 {
        if self.is_bifrost() {
            self.program.steps.last().map_or(0, |last| last.offset) + PREFETCH_BYTES
        } else {
            (self.program.size + 16).next_multiple_of(PREFETCH_BYTES)
        }
    }

    fn threads(&self) -> u32 {
        1 + u32::from(self.keeps_to_half && self.gpu.can_halve_registers())
    }

    /// A loop is a place that some branch goes back to.
    fn loops(&self) -> usize {
        let back = self.program.steps.iter().filter_map(|step| step.target.filter(|&to| to <= step.offset.into()));
        let mut headers = Vec::from_iter(back);
        headers.sort_unstable();
        headers.dedup();
        headers.len()
    }

    /// On Bifrost, Mesa sees only the ports, and so misses registers that nothing but messages names.
    fn registers_used(&self) -> u32 {
        let through_ports = self.program.insts.iter().map(|decoded| {
            decoded.inst.source_mask() | bifrost::port_write(&decoded.inst).map_or(0, |number| 1 << number)
        });
        let mask =
            if self.is_bifrost() { through_ports.fold(0, |all, it| all | it) } else { named_registers(&self.program) };
        mask.count_ones()
    }

    /// The 64-bit uniforms up to the highest that is read.
    fn uniform_pairs(&self) -> u32 {
        let sources = self.program.insts.iter().flat_map(|decoded| &decoded.inst.sources);
        let pairs = sources.map(|source| if let Source::Uniform(word) = source { word / 2 + 1 } else { 0 });
        pairs.max().unwrap_or(0).into()
    }

    /// In Mesa's order. What is not known is left out.
    pub fn statistics(&self) -> Vec<(&'static str, f64)> {
        let (insts, busy) = (&self.program.insts, cycles::total(self.gpu, &self.program));
        let count = |count: usize| Some(count as f64);
        let pipe = |pipe: Pipe| (pipe.name(), Some(busy[pipe as usize]));
        let counter = |pick: fn(&Counters) -> u64| self.own.map(|(_, record)| pick(&record.counters) as f64);
        let bound = ("Cycles", Some(busy.into_iter().fold(0.0, f64::max)));
        let (size, threads) = (("Code size", Some(self.code_bytes().into())), ("Threads", Some(self.threads().into())));
        let first: &[_] = if self.is_bifrost() {
            let preloaded = |metadata| cycles::preloaded(listing::preloaded_ops(metadata)).into();
            &[
                ("Instructions", count(insts.iter().filter(|it| it.inst.name() != Name::Nop).count())),
                ("Tuples", count(insts.len() / 2)),
                ("Clauses", count(self.program.steps.len())),
                bound,
                pipe(Pipe::Arithmetic),
                pipe(Pipe::Texture),
                pipe(Pipe::LoadStore),
                pipe(Pipe::Varying),
                ("Preloads", self.own.map(|(metadata, _)| preloaded(metadata))),
                threads,
                size,
            ]
        } else {
            &[
                ("Instructions", count(insts.len())),
                bound,
                pipe(Pipe::Fma),
                pipe(Pipe::Convert),
                pipe(Pipe::Special),
                pipe(Pipe::Varying),
                pipe(Pipe::Texture),
                pipe(Pipe::LoadStore),
                size,
                threads,
            ]
        };
        let last = [
            ("Loops", count(self.loops())),
            ("Spills", counter(|counters| counters.spills.into())),
            ("Fills", counter(|counters| counters.fills.into())),
            ("Spill cost", counter(|counters| counters.spill_cost)),
            ("Registers used", Some(self.registers_used().into())),
            // Mesa counts words on Bifrost, and pairs of them on Valhall.
            ("Uniforms used", Some((self.uniform_pairs() << u32::from(self.is_bifrost())).into())),
        ];
        first.iter().chain(&last).filter_map(|&(name, value)| Some((name, value?))).collect()
    }
}

fn named_registers(program: &Program) -> u64 {
    program.insts.iter().fold(0, |mask, decoded| mask | decoded.inst.read_mask() | decoded.inst.dest.mask())
}
