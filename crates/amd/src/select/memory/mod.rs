//! Memory: where variables lie, and the instructions that reach them.

mod access;
mod address;
mod atomic;
mod descriptor;
mod image;
mod size;

use prismc_ir::{Barrier, MemoryKinds, Scope, Shader, Value};
use prismc_machine::variables::VariableLayout;

use super::usage::Usage;
use super::{Result, Selector};
use crate::abi::Metadata;
use crate::backend::sgprs;
use crate::isa::Opcode::*;
use crate::isa::{self, Modifiers};
use crate::limits::{MAX_LDS_BYTES, MAX_SCRATCH_BYTES_PER_WAVE};

pub(super) use descriptor::{DescriptorCache, descriptor_layout};

/// The places of the variables that the shader itself owns.
pub(super) struct Layout {
    variables: VariableLayout,
    /// The LDS through which a wave's lanes exchange values.
    exchange_area: Option<u32>,
}

impl Layout {
    pub(super) fn new(shader: &Shader, usage: &Usage) -> Self {
        Layout { variables: VariableLayout::new(shader, |var| usage.vars[var].used), exchange_area: None }
    }

    /// The start of four bytes of LDS for each of `lanes`.
    pub(super) fn exchange_area(&mut self, lanes: u32) -> u32 {
        *self.exchange_area.get_or_insert_with(|| self.variables.add_shared(4 * lanes))
    }

    /// Notes the sizes in `metadata`, and gives the constant data.
    pub(super) fn finish(self, metadata: &mut Metadata) -> Result<Vec<u8>> {
        self.variables.check(MAX_LDS_BYTES.into(), (MAX_SCRATCH_BYTES_PER_WAVE / metadata.wave.lanes()).into())?;
        metadata.lds_bytes = self.variables.shared_bytes as u32;
        metadata.scratch_bytes = self.variables.local_bytes as u32;
        Ok(self.variables.constant_data)
    }
}

impl Selector<'_> {
    pub(super) fn waves_in_workgroup(&self) -> u32 {
        self.shader.invocations().div_ceil(self.wave.lanes())
    }

    pub(super) fn barrier(&mut self, barrier: Barrier) {
        let reaches_other_waves =
            |scope| scope > Scope::Workgroup || (scope == Scope::Workgroup && self.waves_in_workgroup() > 1);
        let (waits, publishes) = (reaches_other_waves(barrier.execution), reaches_other_waves(barrier.memory));
        let shared = publishes && barrier.kinds.contains(MemoryKinds::SHARED) && self.waves_in_workgroup() > 1;
        let buffers = publishes && barrier.kinds.intersects(MemoryKinds::BUFFER | MemoryKinds::IMAGE);
        let mut pending = isa::Barrier::empty();
        pending.set(isa::Barrier::LDS, shared);
        pending.set(isa::Barrier::LOADS | isa::Barrier::STORES, buffers);
        // One wave's accesses happen in order, so with nothing to wait for this only holds the scheduler back.
        self.push(p_memory_barrier, Modifiers::imm(pending.bits()), &[], &[]);
        if waits {
            self.push(s_barrier, Modifiers::default(), &[], &[]);
        }
        if buffers {
            // The waves of a workgroup may be on two compute units, each with its own first-level cache.
            self.push(buffer_gl0_inv, Modifiers::default(), &[], &[]);
            if barrier.memory > Scope::Workgroup {
                self.push(buffer_gl1_inv, Modifiers::default(), &[], &[]);
            }
        }
    }

    pub(super) fn clock(&mut self, value: Value, scope: Scope) {
        let time = self.out.temp(sgprs(2)).into();
        self.push(if scope > Scope::Workgroup { s_memrealtime } else { s_memtime }, Modifiers::default(), &[time], &[]);
        self.define(value, time);
    }
}
