//! RDNA2 code in the terms that `explain` takes.

use prismc_machine as machine;
use prismc_machine::anatomy::{self, Anatomy, Instruction, RegisterFile, Resources, Units};

use super::{Timed, blocks, cycles};
use crate::abi::{Metadata, StageAbi};
use crate::backend::{Binary, V0};
use crate::isa::{DecodeError, Decoded, Operand, Reg};
use crate::limits::{MAX_LDS_BYTES, MAX_VGPRS};
use crate::occupancy::{MOST_WAVES, Occupancy};

/// Those below vcc.
const SGPRS: u32 = Reg::SGPRS as u32;

fn units(operands: impl Iterator<Item = Operand>) -> Units {
    operands.flat_map(|operand| operand.span()).map(|number| machine::Reg(number as u16)).collect()
}

/// The number after the highest that the program names, of the `count` registers from `first` on.
fn registers_used(program: &[Decoded], first: Reg, count: u32) -> u32 {
    let named = program.iter().flat_map(|decoded| units(decoded.inst.defs().chain(decoded.inst.srcs())));
    let numbers = named.filter_map(|reg| reg.0.checked_sub(first.0)).map(u32::from);
    numbers.filter(|&number| number < count).max().map_or(0, |highest| highest + 1)
}

pub(super) fn vgprs_used(program: &[Decoded]) -> u32 {
    registers_used(program, Reg::vgpr(0), MAX_VGPRS)
}

pub(crate) fn anatomy_of_own(binary: &Binary) -> Result<Anatomy, DecodeError> {
    let mut anatomy = anatomy(binary.code(), &binary.metadata)?;
    anatomy.files[0].spilled = Some(binary.counters.spilled_vgprs);
    anatomy.files[1].spilled = Some(binary.counters.spilled_sgprs);
    anatomy.trace.clone_from(&binary.trace);
    for instruction in anatomy.instructions.iter_mut().filter(|_| binary.trace.is_some()) {
        let begun = &binary.positions[..binary.positions.partition_point(|from| from.offset <= instruction.offset)];
        instruction.step = begun.last().map(|from| from.position as usize - 1);
    }
    Ok(anatomy)
}

pub(super) fn anatomy(code: &[u8], metadata: &Metadata) -> Result<Anatomy, DecodeError> {
    let Timed { program, code_size, blocks, occupancy, passes, latency_bound, .. } = Timed::new(code, metadata)?;
    let describe = |Decoded { offset, inst, .. }: &Decoded, runs| Instruction {
        offset: *offset,
        text: inst.to_string(),
        cycles: cycles::busy_cycles(inst, passes).collect(),
        runs,
        reads: units(inst.srcs().chain(inst.merges_result().then(|| inst.def(0)))),
        writes: units(inst.defs()),
        continues: blocks::continues(inst.opcode),
        target: None,
        step: None,
    };
    let mut instructions = Vec::with_capacity(program.len());
    for block in &blocks {
        instructions.extend(program[block.insts.clone()].iter().map(|decoded| describe(decoded, block.weight)));
    }
    for branch in blocks::find_branches(&program) {
        instructions[branch.at].target = Some(branch.target).filter(|&target| target < program.len());
    }
    let file = |name, prefix, first, available, used, allocated| RegisterFile {
        name,
        prefix,
        first,
        available,
        used,
        allocated,
        spilled: None,
    };
    let sgprs = registers_used(&program, Reg::sgpr(0), SGPRS);
    Ok(Anatomy {
        device: "gfx1030",
        units: &cycles::UNIT_NAMES,
        cycles_per: "wave",
        cycle_decimals: 0,
        files: vec![
            file("VGPR", "v", V0, MAX_VGPRS, metadata.vgprs, occupancy.allocated_vgprs(metadata.vgprs)),
            file("SGPR", "s", machine::Reg(0), SGPRS, sgprs, SGPRS),
        ],
        instructions,
        latency_bound: Some(latency_bound),
        occupancy: Some(steps(&occupancy, metadata)),
        resources: Resources {
            code_bytes: code_size,
            scratch_bytes: Some(metadata.scratch_bytes),
            shared_bytes: Some(metadata.lds_bytes),
            available_shared_bytes: MAX_LDS_BYTES,
            workgroup_size: if let StageAbi::Compute(abi) = &metadata.stage { Some(abi.workgroup_size) } else { None },
        },
        profile: None,
        trace: None,
    })
}

/// In waves of 32, as the statistic counts them.
fn steps(occupancy: &Occupancy, metadata: &Metadata) -> anatomy::Occupancy {
    let scale = metadata.wave.lanes() / 32;
    let (now, most) = (occupancy.waves(metadata.vgprs) * scale, MOST_WAVES * scale);
    let mut fewer = (1..metadata.vgprs).rev().map(|vgprs| (vgprs, occupancy.waves(vgprs) * scale));
    let next_step = fewer.find(|step| step.1 > now);
    let limit =
        if matches!(metadata.stage, StageAbi::Fragment(_)) { "the LDS for its inputs" } else { "shared memory" };
    let other_limit = (now < most && next_step.is_none()).then_some(limit);
    anatomy::Occupancy { measure: "subgroups per SIMD", now, most, next_step, other_limit }
}
