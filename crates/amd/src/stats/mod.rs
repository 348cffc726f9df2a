//! What a shader costs, from its bytes, under the names and definitions of Mesa's statistics.

mod anatomy;
mod blocks;
mod cycles;
mod foreign;

pub(crate) use anatomy::anatomy_of_own;
pub(crate) use foreign::Foreign;

use crate::abi::Metadata;
use crate::emit::share_clause;
use crate::isa::{Cost, DecodeError, Decoded, Format, Inst, Opcode, WaveSize, decode_all};
use crate::limits::MAX_SGPRS;
use crate::occupancy::{LDS_GRANULE, Occupancy};

/// A wave's scratch memory is handed out in pieces of this many bytes.
const SCRATCH_GRANULE: u64 = 1024;

/// What only the compiler knows about a shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// Moves and swaps that were added for copies, phis and tuples.
    pub copies: u32,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
    pub sgprs_before_scheduling: u32,
    pub vgprs_before_scheduling: u32,
}

/// Statistics by Mesa's names, in Mesa's order.
pub type Statistics = Vec<(&'static str, u64)>;

/// A program that has been through the cost model.
struct Timed {
    program: Vec<Decoded>,
    code_size: u32,
    blocks: Vec<blocks::Block>,
    occupancy: Occupancy,
    /// How often a vector instruction issues.
    passes: u32,
    estimate: cycles::Estimate,
    /// The latency, shared among the waves that run together.
    latency_bound: f64,
}

impl Timed {
    fn new(code: &[u8], metadata: &Metadata) -> Result<Self, DecodeError> {
        let (wave, occupancy) = (metadata.wave, Occupancy::new(metadata));
        let mut program = decode_all(code, wave)?;
        let code_size = program.last().map_or(0, |last| last.offset + last.size);
        drop_loop_tuning(&mut program);
        let blocks = blocks::recover(&program);
        // A wave of 64 whose upper half is always empty issues its instructions once.
        let passes = if wave == WaveSize::Wave64 && occupancy.group_size > 32 { 2 } else { 1 };
        let estimate = cycles::estimate(&program, &blocks, wave, passes);
        let latency_bound = estimate.latency / f64::from(occupancy.running_waves(metadata.vgprs).max(1));
        Ok(Self { program, code_size, blocks, occupancy, passes, estimate, latency_bound })
    }
}

/// Measures `code`, which may be another compiler's. Without `counters`, their statistics are left out.
pub fn measure(code: &[u8], metadata: &Metadata, counters: Option<&Counters>) -> Result<Statistics, DecodeError> {
    let wave = metadata.wave;
    let Timed { program, code_size, blocks, occupancy, estimate, latency_bound, .. } = Timed::new(code, metadata)?;
    let mut counts = Counts::default();
    blocks.iter().for_each(|block| counts.add_block(&program[block.insts.clone()]));

    let cycles_per_wave = estimate.busiest_unit.max(latency_bound);
    let lanes_in_use = f64::from(occupancy.group_size) / f64::from(occupancy.group_size.div_ceil(wave.lanes()));
    let scratch = (u64::from(metadata.scratch_bytes) * u64::from(wave.lanes())).next_multiple_of(SCRATCH_GRANULE);

    let known = |value: u32| Some(u64::from(value));
    let counter = |pick: fn(&Counters) -> u32| counters.map(|counters| pick(counters).into());
    let all = [
        ("SGPRs", known(MAX_SGPRS)),
        ("VGPRs", known(occupancy.allocated_vgprs(metadata.vgprs))),
        ("Spilled SGPRs", counter(|counters| counters.spilled_sgprs)),
        ("Spilled VGPRs", counter(|counters| counters.spilled_vgprs)),
        ("Code size", known(code_size)),
        ("LDS size", known(metadata.lds_bytes.next_multiple_of(LDS_GRANULE))),
        ("Scratch size", Some(scratch)),
        // Mesa counts in waves of 32.
        ("Subgroups per SIMD", known(occupancy.waves(metadata.vgprs) * wave.lanes() / 32)),
        ("Instructions", known(program.len() as u32)),
        ("Copies", counter(|counters| counters.copies)),
        ("Branches", known(counts.branches)),
        ("Latency", Some(estimate.latency.round() as u64)),
        // Cycles for 64 invocations.
        ("Inverse Throughput", Some((cycles_per_wave * 64.0 / lanes_in_use).round() as u64)),
        ("VMEM Clause", known(counts.vmem_clauses)),
        ("SMEM Clause", known(counts.smem_clauses)),
        ("Pre-Sched SGPRs", counter(|counters| counters.sgprs_before_scheduling)),
        ("Pre-Sched VGPRs", counter(|counters| counters.vgprs_before_scheduling)),
        ("VALU", known(counts.valu)),
        ("SALU", known(counts.salu)),
        ("VMEM", known(counts.vmem)),
        ("SMEM", known(counts.smem)),
    ];
    Ok(all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
}

/// Takes out what Mesa adds after counting: `s_inst_prefetch`, and the `s_nop`s that align a loop.
fn drop_loop_tuning(program: &mut Vec<Decoded>) {
    let mut end_of_nops = 0;
    for decoded in program.iter_mut().rev() {
        if decoded.inst.opcode != Opcode::s_nop || decoded.inst.mods.imm != 0 {
            end_of_nops = decoded.offset;
        } else if end_of_nops % 64 == 0 {
            decoded.inst.opcode = Opcode::s_inst_prefetch;
        }
    }
    program.retain(|decoded| decoded.inst.opcode != Opcode::s_inst_prefetch);
}

#[derive(Default)]
struct Counts {
    branches: u32,
    valu: u32,
    salu: u32,
    vmem: u32,
    smem: u32,
    vmem_clauses: u32,
    smem_clauses: u32,
}

impl Counts {
    fn add_block(&mut self, block: &[Decoded]) {
        // One instruction for each clause of the current run of memory instructions.
        let mut clauses: Vec<&Inst> = Vec::new();
        for Decoded { inst, .. } in block {
            let (format, cost) = (inst.format(), inst.opcode.info().cost);
            self.branches += u32::from(inst.opcode.is_branch());
            self.valu += u32::from(format.is_valu());
            self.salu += u32::from(format.is_salu() && format != Format::Sopp && cost != Cost::Wait);
            let (count, clause_count) = match cost {
                Cost::Vmem if inst.srcs().len() > 0 => (&mut self.vmem, &mut self.vmem_clauses),
                Cost::Smem if inst.srcs().len() > 0 => (&mut self.smem, &mut self.smem_clauses),
                _ => {
                    clauses.clear();
                    continue;
                }
            };
            clauses.retain(|other| other.opcode.info().cost == cost);
            *count += 1;
            if !clauses.iter().any(|other| share_clause(other, inst)) {
                clauses.push(inst);
                *clause_count += 1;
            }
        }
    }
}
