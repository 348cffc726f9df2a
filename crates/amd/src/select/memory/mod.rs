//! Memory: where variables lie, and the instructions that reach them.

mod access;
mod address;
mod atomic;
mod descriptor;
mod image;

use prismc_ir::{Barrier, IdVec, MemoryKinds, Scope, Shader, Space, Value, Var};

use super::usage::Usage;
use super::{Result, Selector, unsupported};
use crate::abi::Metadata;
use crate::backend::sgprs;
use crate::isa::Opcode::*;
use crate::isa::{self, Modifiers};

pub(super) use descriptor::{DescriptorCache, descriptor_layout};

const MAX_LDS_BYTES: u64 = 64 << 10;
/// `SPI_TMPRING_SIZE` holds a wave's scratch in 13 bits of 1 KiB.
const MAX_SCRATCH_BYTES_PER_WAVE: u64 = 8191 << 10;

/// The places of the variables that the shader itself owns.
pub(super) struct Layout {
    /// The offset of each in LDS, scratch or the constant data.
    bases: IdVec<Var, u32>,
    lds_bytes: u64,
    scratch_bytes: u64,
    constant_data: Vec<u8>,
    /// The LDS through which a wave's lanes exchange values.
    exchange_area: Option<u32>,
}

impl Layout {
    pub(super) fn new(shader: &Shader, usage: &Usage) -> Self {
        let mut layout = Layout {
            bases: IdVec::filled(shader.vars.len(), 0),
            lds_bytes: 0,
            scratch_bytes: 0,
            constant_data: Vec::new(),
            exchange_area: None,
        };
        for (var, variable) in shader.vars.pairs().filter(|&(var, _)| usage.vars[var].used) {
            let size = shader.types.size(variable.ty);
            layout.bases[var] = match variable.space {
                Space::Shared => place(&mut layout.lds_bytes, size),
                Space::Local => place(&mut layout.scratch_bytes, size),
                Space::Constant => {
                    let base = layout.constant_data.len();
                    layout.constant_data.extend(variable.initializer.iter().flatten());
                    layout.constant_data.resize(layout.constant_data.len().next_multiple_of(16), 0);
                    base as u32
                }
                _ => 0,
            };
        }
        layout
    }

    /// The start of four bytes of LDS for each of `lanes`.
    pub(super) fn exchange_area(&mut self, lanes: u32) -> u32 {
        *self.exchange_area.get_or_insert_with(|| place(&mut self.lds_bytes, 4 * lanes))
    }

    /// Notes the sizes in `metadata`, and gives the constant data.
    pub(super) fn finish(self, metadata: &mut Metadata) -> Result<Vec<u8>> {
        if self.lds_bytes > MAX_LDS_BYTES {
            return unsupported(format!("{} bytes of shared memory (the limit is {MAX_LDS_BYTES})", self.lds_bytes));
        }
        let limit = MAX_SCRATCH_BYTES_PER_WAVE / u64::from(metadata.wave_size);
        if self.scratch_bytes > limit {
            return unsupported(format!("{} bytes of local arrays (the limit is {limit})", self.scratch_bytes));
        }
        metadata.lds_bytes = self.lds_bytes as u32;
        metadata.scratch_bytes = self.scratch_bytes as u32;
        Ok(self.constant_data)
    }
}

/// Takes `size` bytes from the end of an area, aligned for the widest access that fits them.
fn place(end: &mut u64, size: u32) -> u32 {
    let start = end.next_multiple_of(size.clamp(4, 16).next_power_of_two().into());
    *end = start + u64::from(size).next_multiple_of(4);
    start as u32
}

impl Selector<'_> {
    pub(super) fn waves_in_workgroup(&self) -> u32 {
        self.shader.workgroup_size.iter().product::<u32>().div_ceil(self.wave.lanes())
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
