//! Mali code in the terms that `explain` takes.

use std::sync::LazyLock;

use prismc_machine::anatomy::{Anatomy, Instruction, Occupancy, Profile, RegisterFile, Resources, Units};
use prismc_machine::target::TargetError;
use prismc_machine::trace::Trace;
use prismc_machine::{Reg, each_bit};

use super::cycles::{self, Pipe};
use super::{Measured, named_registers};
use crate::abi::{MOST_SHARED_BYTES, StageAbi};
use crate::backend::description::register_of;
use crate::isa::{Architecture, Condition, Inst, Name, Program, Source, Written, control_text};

const REGISTERS: u8 = 64;

/// The pipes that cycles are counted in.
pub fn unit_names(architecture: Architecture) -> &'static [&'static str] {
    static NAMES: LazyLock<[Vec<&str>; 2]> = LazyLock::new(|| {
        [Architecture::Bifrost, Architecture::Valhall].map(|it| Pipe::of(it).iter().map(|pipe| pipe.name()).collect())
    });
    &NAMES[architecture as usize]
}

fn units(mask: u64) -> Units {
    each_bit(mask).map(|number| Reg(number as u16)).collect()
}

/// The trace with the registers' own numbers in place of the allocator's.
fn renumbered(trace: &Trace) -> Trace {
    let mut trace = trace.clone();
    for unit in trace.steps.iter_mut().flat_map(|step| step.reads.iter_mut().chain(&mut step.writes)) {
        if unit.0 < REGISTERS.into() {
            *unit = Reg(register_of(*unit).into());
        }
    }
    trace
}

fn always_jumps(inst: &Inst) -> bool {
    let tests_zero = inst.sources[0] == Source::Constant(0) && inst.op.get::<Condition>() == Condition::Eq;
    inst.name() == Name::Jump || (inst.name() == Name::BranchZero && tests_zero)
}

/// Whether it computes, where others move, convert, branch or send messages.
fn is_arithmetic(inst: &Inst) -> bool {
    use Name::*;
    let name = inst.name();
    let only_moves = matches!(name, Nop | Mov | Swizzle | MakeVector | Convert | SelectTable | SegmentAdd | Discard);
    // Valhall loads a constant by adding it to zero.
    let is_constant = name == IAddImm && matches!(inst.sources[0], Source::Constant(_) | Source::Special(..));
    name.message().is_none() && !name.is_branch() && !only_moves && !is_constant
}

impl Measured<'_> {
    /// One for each decoded instruction, with targets that index those.
    fn describe_all(&self) -> Vec<Instruction> {
        let (program, architecture) = (&self.program, self.gpu.architecture());
        let origins = self.own.map(|own| own.1).filter(|record| record.trace.is_some()).map(|record| &record.origins);
        let (mut all, mut trace_step) = (Vec::with_capacity(program.insts.len()), None);
        for step in &program.steps {
            for decoded in program.insts_of(step) {
                let inst = &decoded.inst;
                let origin = origins.and_then(|origins| origins.get(all.len())?.checked_sub(1));
                trace_step = origin.map(|origin| origin as usize).or(trace_step);
                let kept = if inst.op.get::<Written>() == Written::Both { 0 } else { inst.dest.mask() };
                all.push(Instruction {
                    offset: step.offset,
                    text: decoded.text(architecture, step),
                    cycles: Default::default(),
                    runs: 1.0,
                    reads: units(inst.read_mask() | kept),
                    writes: units(inst.dest.mask()),
                    continues: true,
                    target: None,
                    step: trace_step,
                });
            }
        }
        let pipes = Pipe::of(architecture);
        cycles::for_each_work(self.gpu, program, |at, pipe, work| {
            let unit = pipes.iter().position(|&known| known == pipe).expect("the architecture has the pipe");
            all[at].cycles.push((unit, pipe.cycles(self.gpu, work)));
        });
        all
    }

    /// Without Bifrost's `NOP`s, unless a tuple has nothing else.
    fn instructions(&self) -> Vec<Instruction> {
        let program = &self.program;
        let is_nop = |at: usize| program.insts[at].inst.name() == Name::Nop;
        let is_shown = |at: usize| !self.is_bifrost() || !is_nop(at) || (at % 2 == 1 && is_nop(at - 1));
        let mut shown = Vec::new();
        // For each step, where its instructions start among those shown.
        let mut starts = Vec::with_capacity(program.steps.len() + 1);
        let mut all = self.describe_all().into_iter().enumerate();
        for step in &program.steps {
            starts.push(shown.len());
            shown.extend(all.by_ref().take(step.insts.len()).filter(|it| is_shown(it.0)).map(|it| it.1));
        }
        starts.push(shown.len());
        for (index, step) in program.steps.iter().enumerate() {
            let (last, inst) = (&mut shown[starts[index + 1] - 1], &program.insts[step.insts.end - 1].inst);
            last.target = step.target.and_then(|offset| program.step_at(offset)).map(|target| starts[target]);
            last.continues = !self.ends_after(index) && !always_jumps(inst);
            if self.is_bifrost() {
                last.text += &format!("  ; clause_{}{}", step.offset / 16, control_text(step.control));
            }
        }
        shown
    }

    /// On Valhall, the two instructions that call a blend shader follow even a `BLEND` that ends the program.
    fn ends_after(&self, step: usize) -> bool {
        let Program { steps, insts, .. } = &self.program;
        let ends_with_call =
            |at: usize| !self.is_bifrost() && steps[at].control.ends && insts[at].inst.name() == Name::Blend;
        (steps[step].control.ends && !ends_with_call(step)) || step.checked_sub(2).is_some_and(ends_with_call)
    }

    fn occupancy(&self, used: u32) -> Occupancy {
        let (now, most) = (self.threads(), 1 + u32::from(self.gpu.can_halve_registers()));
        let next_step = (now < most && used > 32).then_some((32, most));
        let other_limit = (now < most && used <= 32).then_some("the use of registers from r16 to r47");
        Occupancy { measure: "threads", now, most, next_step, other_limit }
    }

    fn profile(&self) -> Profile {
        let arithmetic = || self.program.insts.iter().map(|decoded| &decoded.inst).filter(|inst| is_arithmetic(inst));
        let is_uniform = |inst: &Inst| {
            let is_fixed = |source: &Source| matches!(source, Source::None | Source::Uniform(_) | Source::Constant(_));
            inst.sources.iter().all(is_fixed) && inst.sources.iter().any(|it| matches!(it, Source::Uniform(_)))
        };
        Profile {
            uniform_words: 2 * self.uniform_pairs(),
            arithmetic: arithmetic().count(),
            narrow_arithmetic: arithmetic().filter(|inst| matches!(inst.op.ty().bits, 8 | 16)).count(),
            has_uniform_computation: arithmetic().any(is_uniform),
        }
    }

    pub fn anatomy(&self) -> Result<Anatomy, TargetError> {
        if self.program.insts.is_empty() {
            return Err(TargetError::BadCode("the code has no instructions".to_owned()));
        }
        let (metadata, record) = self.own.unzip();
        let compute = metadata.and_then(|it| if let StageAbi::Compute(abi) = it.stage { Some(abi) } else { None });
        let used = named_registers(&self.program).count_ones();
        Ok(Anatomy {
            device: self.gpu.product,
            units: unit_names(self.gpu.architecture()),
            cycles_per: "thread",
            cycle_decimals: 2,
            files: vec![RegisterFile {
                name: "GPR",
                prefix: "r",
                first: Reg(0),
                available: REGISTERS.into(),
                used,
                allocated: u32::from(REGISTERS) / self.threads(),
                spilled: record.map(|record| record.counters.spills),
            }],
            instructions: self.instructions(),
            latency_bound: None,
            occupancy: Some(self.occupancy(used)),
            resources: Resources {
                code_bytes: self.code_bytes(),
                scratch_bytes: metadata.map(|metadata| metadata.stack_bytes),
                shared_bytes: metadata.map(|_| compute.map_or(0, |abi| abi.shared_bytes)),
                available_shared_bytes: MOST_SHARED_BYTES,
                workgroup_size: compute.map(|abi| abi.workgroup_size),
            },
            profile: Some(self.profile()),
            trace: record.and_then(|record| record.trace.as_ref()).map(renumbered),
        })
    }
}
