//! The code and its costs in the terms that `explain` takes.

use std::ops::Range;

use prismc_ir::Stage;
use prismc_machine::Reg;
use prismc_machine::anatomy::{Anatomy, Instruction, Occupancy, RegisterFile, Resources};

use super::{Measured, counts, cycles, syncs};
use crate::Gpu;
use crate::abi::ComputeAbi;
use crate::isa::Op;
use crate::timing::{Timing, UNIT_NAMES};

/// Those that take turns on one vector engine.
const THREADS: f64 = 8.0;

impl Measured<'_> {
    fn instructions(&self, runs: &[f64]) -> Vec<Instruction> {
        let (program, gpu) = (&self.program, self.program.gpu);
        let origins = self.own.filter(|binary| binary.trace.is_some()).map(|binary| &binary.origins);
        let size = gpu.register_bytes();
        let units = |bytes: Range<u32>| (bytes.start / size..bytes.end.div_ceil(size)).map(|number| Reg(number as u16));
        let mut step = None;
        let each = program.insts.iter().enumerate().map(|(index, inst)| {
            step = origins.and_then(|origins| origins.get(index)?.checked_sub(1)).map(|it| it as usize).or(step);
            let (timing, written) = (Timing::of(gpu, inst), inst.bytes_written(gpu));
            let is_whole = [written.start, written.end].iter().all(|at| at.is_multiple_of(size));
            let keeps_some = !is_whole || (inst.predicate.is_some() && inst.op != Op::Sel);
            let sources = (0..inst.op.sources()).map(|source| inst.bytes_read(gpu, source));
            let busy = [(0, timing.issue), (1 + timing.resource as usize, timing.busy)];
            let jump = if matches!(inst.op, Op::Break | Op::Continue | Op::Halt) { inst.uip } else { inst.jip };
            let jumps = inst.op.is_control_flow() && inst.op != Op::Endif;
            Instruction {
                offset: program.offsets[index],
                text: Vec::from_iter(program.text(index).to_string().split_whitespace()).join(" "),
                cycles: busy.into_iter().filter(|it| it.1 > 0).map(|(unit, cycles)| (unit, cycles.into())).collect(),
                runs: runs[index],
                reads: sources.chain(keeps_some.then(|| written.clone())).flat_map(units).collect(),
                writes: units(written).collect(),
                continues: !inst.ends_thread(),
                target: program.target(index, jump).filter(|_| jumps),
                step,
            }
        });
        each.collect()
    }

    /// Every thread has all the registers, so the lanes that share them are what varies.
    fn occupancy(&self) -> Occupancy {
        let most = if self.stage == Stage::Vertex { self.width } else { 32 };
        let other_limit = (self.width < most).then_some("the width that it was compiled for");
        Occupancy { measure: "lanes per thread", now: self.width, most, next_step: None, other_limit }
    }

    pub(super) fn describe(&self) -> Anatomy {
        let runs = cycles::runs(&self.program, self.width);
        Anatomy {
            device: self.program.gpu.product(),
            units: &UNIT_NAMES,
            cycles_per: "thread",
            cycle_decimals: 0,
            files: vec![RegisterFile {
                name: "register",
                prefix: "r",
                first: Reg(0),
                available: Gpu::REGISTERS,
                used: counts::registers(&self.program),
                allocated: Gpu::REGISTERS,
                spilled: self.own.map(|binary| binary.counters.spills),
            }],
            instructions: self.instructions(&runs),
            latency_bound: Some(cycles::total(&self.program, &runs, &syncs::purposes(&self.program)) / THREADS),
            occupancy: Some(self.occupancy()),
            resources: Resources {
                code_bytes: self.code_bytes(),
                scratch_bytes: self.own.map(|binary| binary.metadata.scratch_bytes.div_ceil(self.width)),
                shared_bytes: self.shared_bytes(),
                available_shared_bytes: ComputeAbi::MOST_SHARED_BYTES,
                workgroup_size: self.compute().map(|compute| compute.workgroup_size),
            },
            profile: None,
            trace: self.own.and_then(|binary| binary.trace.clone()),
        }
    }
}
