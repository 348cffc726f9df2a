//! From machine IR to bytes: scheduling and allocation in `prismc_machine`, then [`emit`](crate::emit).
//!
//! # What selection hands over
//!
//! - Results and operands come in the order of [`isa`](crate::isa). **Any that follow are for the allocator and the
//!   scheduler alone**, and are dropped: scc, m0 and exec, or the old value that a merging result is tied to.
//! - A constant holds the bits that the source reads, at the width of its type; it becomes inline or a literal here.
//!   An undefined operand of size 0 is an absent optional one (`off`).
//! - A block with two wave successors ends in one `s_cbranch_*` with a block operand, and otherwise goes to the other
//!   one. A block with one successor needs no branch. A block with none ends in `s_endpgm`.
//! - Waits, clauses, hazards, short forms (`v_fmac`, `v_fmaak`, `s_movk`, swapped sources) and the scratch set-up are
//!   added here. For the set-up, two user SGPRs must be left unused; `scratch_bytes` counts what selection uses itself.
//! - `Flags::PRIVATE` on loads of descriptors and other read-only memory lets them pass stores and barriers.

mod description;

pub use description::{EXEC, M0, NULL, Op, Rdna2, SCC, SGPR, V0, VCC, VGPR, sgprs, vgprs};

use std::fmt::Display;

use prismc_machine::trace::Trace;
use prismc_machine::{self as machine, Function, Machine, assign_registers, preset_phis, remove_dead_code};

use crate::abi::{Metadata, StageAbi};
use crate::emit::{self, SourcePosition};
use crate::isa::Illegal;
use crate::stats::Counters;

/// A compiled shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary {
    /// The code, `s_code_end` padding, and the constant data.
    pub bytes: Vec<u8>,
    /// The length of the code alone.
    pub code_size: usize,
    pub metadata: Metadata,
    pub counters: Counters,
    /// Where the code comes from, by rising offset: source positions, or the steps of the trace if there is one.
    pub positions: Vec<SourcePosition>,
    pub trace: Option<Trace>,
}

impl Binary {
    /// The code alone.
    pub fn code(&self) -> &[u8] {
        &self.bytes[..self.code_size]
    }
}

/// The steps before [`emit::PASSES`] that can be turned off, with what each does.
pub const PASSES: &[(&str, &str)] = &[
    ("preset-phis", "Sets a constant before a branch, so that the side which only sets it can go"),
    ("schedule", "Reorders instructions for occupancy, and to hide latency"),
];

/// How to compile.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Verify the machine IR and prove the allocation.
    pub check: bool,
    /// Record a [`Trace`].
    pub trace: bool,
    /// Whether the pass of this name runs: one of [`PASSES`] or [`emit::PASSES`].
    pub enabled: &'a dyn Fn(&str) -> bool,
}

/// Why machine IR could not be compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Illegal(#[from] Illegal),
    #[error(transparent)]
    Registers(#[from] machine::Error),
    #[error("malformed machine IR: {0}")]
    Malformed(String),
}

/// Removes dead code from, schedules, allocates and emits `function`. The register counts of `metadata` are filled in, and spills are added to
/// its scratch bytes. `observe` sees the program after each pass, with the pass's name.
pub fn compile(
    mut function: Function<Op>,
    mut metadata: Metadata,
    constant_data: &[u8],
    options: &Options,
    observe: &mut dyn FnMut(&str, &dyn Display),
) -> Result<Binary, Error> {
    let rdna2 = Rdna2::new(&metadata);
    remove_dead_code(&mut function, &rdna2);
    observe("remove-dead-code", &function.display(&rdna2));
    if (options.enabled)("preset-phis") {
        preset_phis(&mut function, rdna2.registers());
        observe("preset-phis", &function.display(&rdna2));
    }
    let steps = machine::Options { schedule: (options.enabled)("schedule"), check: options.check };
    let allocation = assign_registers(&mut function, &rdna2, &steps, &mut |pass, function| {
        observe(pass, &function.display(&rdna2))
    })?;
    let trace = options.trace.then(|| Trace::record(&mut function, rdna2.registers()));
    let (sgpr, vgpr) = (SGPR.index(), VGPR.index());
    let (mut program, copies) = emit::lower(&function, metadata.wave(), metadata.scratch_bytes)?;
    // The hardware gives every wave all the SGPRs, so declaring the temporary pair at their end costs nothing.
    metadata.sgprs = u32::from(emit::TEMPORARY.0) + 2;
    let preloaded = if let StageAbi::Fragment(fragment) = &metadata.stage { fragment.inputs.vgpr_count() } else { 0 };
    metadata.vgprs = allocation.used[vgpr].max(preloaded);
    metadata.scratch_bytes += 4 * allocation.spill_memory[vgpr];
    if metadata.scratch_bytes > 0 {
        emit::set_up_scratch(&mut program, &mut metadata)?;
    }
    let counters = Counters {
        copies,
        spilled_sgprs: allocation.spilled[sgpr],
        spilled_vgprs: allocation.spilled[vgpr],
        sgprs_before_scheduling: allocation.demand_before_scheduling[sgpr],
        vgprs_before_scheduling: allocation.demand_before_scheduling[vgpr],
    };
    let emit::Assembled { bytes, code_size, positions } = emit::emit(program, constant_data, options.enabled, observe)?;
    Ok(Binary { bytes, code_size, metadata, counters, positions, trace })
}
