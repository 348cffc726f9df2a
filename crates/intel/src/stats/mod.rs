//! Mesa's statistics, from the bytes.

mod anatomy;
mod counts;
mod cycles;
mod syncs;

use prismc_ir::Stage;
use prismc_machine::anatomy::Anatomy;
use prismc_machine::target::{Measurable, TargetError};

use crate::Gpu;
use crate::abi::{ComputeAbi, StageAbi};
use crate::backend::Binary;
use crate::isa::{Inst, Op, Program, Unit};
use syncs::Purpose;

/// What only the compiler knows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// Messages that store a spilled value.
    pub spills: u32,
    /// Messages that load one.
    pub fills: u32,
    /// The most registers that hold live values at once before scheduling, with the payload.
    /// Like Mesa, it counts in units of 32 bytes.
    pub max_live_registers: u32,
}

/// Mesa's name for a program.
pub(crate) fn program_name(stage: Stage, width: u32) -> &'static str {
    match (stage, width) {
        (Stage::Fragment, 8) => "SIMD8 fragment",
        (Stage::Fragment, 16) => "SIMD16 fragment",
        (Stage::Fragment, _) => "SIMD32 fragment",
        _ => stage.name(),
    }
}

/// A program, with what is known about it besides its instructions.
pub(crate) struct Measured<'a> {
    program: Program,
    stage: Stage,
    width: u32,
    /// Absent for another compiler's code.
    own: Option<&'a Binary>,
}

impl<'a> Measured<'a> {
    pub fn own(binary: &'a Binary) -> Result<Self, TargetError> {
        let metadata = &binary.metadata;
        let program = Program::decode(metadata.gpu, &binary.bytes[..metadata.code_bytes as usize])?;
        Ok(Self { program, stage: metadata.stage.kind(), width: metadata.width, own: Some(binary) })
    }

    /// Its last message tells its stage, and the lanes that it masks its width, unless that is given.
    pub fn foreign(gpu: Gpu, code: &[u8], width: Option<u32>) -> Result<Self, TargetError> {
        let program = Program::decode(gpu, code)?;
        let last = program.insts.last().and_then(Inst::send).filter(|send| send.ends_thread);
        let stage =
            match last.ok_or_else(|| TargetError::BadCode("the code has no instruction that ends it".into()))?.unit {
                Unit::RenderTarget => Stage::Fragment,
                Unit::Urb => Stage::Vertex,
                _ => Stage::Compute,
            };
        program.validate()?;
        let lanes = program.insts.iter().filter(|inst| !inst.no_mask).map(|inst| u32::from(inst.group + inst.lanes));
        let width = width.unwrap_or_else(|| lanes.fold(gpu.native_width(), u32::max).next_power_of_two());
        Ok(Self { program, stage, width, own: None })
    }

    fn compute(&self) -> Option<ComputeAbi> {
        if let StageAbi::Compute(compute) = self.own?.metadata.stage { Some(compute) } else { None }
    }

    fn shared_bytes(&self) -> Option<u32> {
        self.own.map(|_| self.compute().map_or(0, |compute| compute.shared_bytes))
    }

    /// With the padding to a whole full instruction that Mesa counts.
    fn code_bytes(&self) -> u32 {
        self.program.bytes().next_multiple_of(16)
    }
}

impl Measurable for Measured<'_> {
    fn stage(&self) -> Stage {
        self.stage
    }

    fn subgroup_size(&self) -> u32 {
        self.width
    }

    fn programs(&self) -> Vec<&'static str> {
        vec![program_name(self.stage, self.width)]
    }

    fn statistics(&self, _: usize) -> Result<Vec<(&'static str, f64)>, TargetError> {
        let (program, counters) = (&self.program, self.own.map(|binary| binary.counters));
        let for_spills = counters.map_or_else(|| counts::mesa_spill_messages(program), |it| it.spills + it.fills);
        let count = |test: fn(&Inst) -> bool| program.insts.iter().filter(|inst| test(inst)).count() as u32;
        let purposes = syncs::purposes(program);
        let known = |value: u32| Some(f64::from(value));
        let all = [
            ("Instructions", known(purposes.iter().filter(|&&it| it != Purpose::Carrier).count() as u32)),
            ("Code size", known(self.code_bytes())),
            ("SENDs", known(count(|inst| inst.send().is_some()).saturating_sub(for_spills))),
            ("Loops", known(count(|inst| inst.op == Op::While))),
            ("Cycles", Some(cycles::total(program, &cycles::runs(program, self.width), &purposes))),
            ("Spills", counters.map(|it| it.spills.into())),
            ("Fills", counters.map(|it| it.fills.into())),
            ("Scratch Memory Size", self.own.map(|binary| binary.metadata.scratch_bytes.into())),
            ("GRF registers", known(counts::registers(program))),
            ("Max dispatch width", known(self.width)),
            ("Max live registers", counters.map(|it| it.max_live_registers.into())),
            ("Workgroup Memory Size", self.shared_bytes().map(f64::from)),
        ];
        Ok(all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
    }

    fn anatomy(&self, _: usize) -> Result<Anatomy, TargetError> {
        Ok(self.describe())
    }
}
