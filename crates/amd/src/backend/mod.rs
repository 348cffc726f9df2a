//! From lowered IR to bytes: [selection](crate::select), scheduling and allocation in `prismc_machine`, and then
//! [`emit`](crate::emit).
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

pub use description::{EXEC, M0, Op, Rdna2, SCC, SGPR, V0, VCC, VGPR, sgprs, vgprs};

use prismc_ir::Shader;
use prismc_machine::target::{CodeSettings, PRESET_PHIS, SCHEDULE, TargetError};
use prismc_machine::trace::Trace;
use prismc_machine::{Machine, remove_dead_code};

use crate::abi::{Metadata, StageAbi};
use crate::combine_dpp::{self, combine_dpp};
use crate::emit::{self, SourcePosition};
use crate::isa::{Illegal, WaveSize};
use crate::select::{Selection, select};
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
pub const PASSES: &[(&str, &str)] = &[PRESET_PHIS, SCHEDULE];

/// Why machine IR could not be compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Illegal(#[from] Illegal),
    #[error("malformed machine IR: {0}")]
    Malformed(String),
}

impl From<Error> for TargetError {
    fn from(error: Error) -> Self {
        Self::Internal(error.to_string())
    }
}

pub fn compile(shader: &Shader, wave: WaveSize, settings: &CodeSettings) -> Result<Binary, TargetError> {
    let Selection { mut function, mut metadata, constant_data } = select(shader, wave)?;
    let rdna2 = Rdna2::new(&metadata);
    remove_dead_code(&mut function, &rdna2);
    settings.observe("remove-dead-code", &function.display(&rdna2));
    if settings.runs(combine_dpp::PASS) {
        combine_dpp(&mut function, settings.remarks);
        settings.observe(combine_dpp::PASS, &function.display(&rdna2));
    }
    settings.preset_phis(&mut function, &rdna2);
    let allocation = settings.assign_registers(&mut function, &rdna2)?;
    let trace = settings.remarks.map(|_| Trace::record(&mut function, rdna2.registers()));
    let (sgpr, vgpr) = (SGPR.index(), VGPR.index());
    let (mut program, copies) = emit::lower(&function, metadata.wave, metadata.scratch_bytes)?;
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
    let emit::Assembled { bytes, code_size, positions } =
        emit::emit(program, &constant_data, settings).map_err(Error::from)?;
    Ok(Binary { bytes, code_size, metadata, counters, positions, trace })
}
