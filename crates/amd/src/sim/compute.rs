//! Runs compute dispatches, a workgroup at a time.

use std::ops::Range;

use prismc_machine::sim::{PrivateMemory, Value, Word, Writer, lanes, local_id, low_lanes, workgroups};

use super::control::Pause;
use super::stage::Stage;
use super::{Result, Run, fault};
use crate::abi::{ComputeAbi, InputSgpr};
use crate::isa::Reg;
use crate::limits::MAX_WORKGROUP_SIZE;

/// What the waves of a workgroup share.
pub(super) struct Group {
    pub lds: PrivateMemory,
    has_lds: bool,
    first_wave: u32,
    /// For each wave, the numbers of the stores that it had in flight at the last barrier.
    unsettled_stores: Vec<Range<u32>>,
}

impl Group {
    pub fn new(lds_bytes: u32, first_wave: u32, waves: u32) -> Group {
        Group {
            // Zeros, as in the interpreter: reading shared memory before writing it is no fault of the compiler.
            lds: PrivateMemory::new(lds_bytes, Word::new(0)),
            has_lds: lds_bytes > 0,
            first_wave,
            unsettled_stores: vec![0..0; waves as usize],
        }
    }

    pub fn has_several_waves(&self) -> bool {
        self.unsettled_stores.len() > 1
    }

    /// As under RADV, a workgroup with LDS runs in CU mode, and any other is spread over both units of a WGP.
    pub fn is_on_one_unit(&self) -> bool {
        self.has_lds
    }

    /// Whether `writer` is a store of this workgroup that the last barrier did not wait for.
    #[inline]
    pub fn is_unsettled(&self, writer: Writer) -> bool {
        let stores = self.unsettled_stores.get(writer.wave.wrapping_sub(self.first_wave) as usize);
        stores.is_some_and(|stores| stores.contains(&writer.store))
    }
}

struct ComputeStage;

impl Stage for ComputeStage {}

impl Run<'_> {
    pub(super) fn dispatch(&mut self, abi: &ComputeAbi, groups: [u32; 3]) -> Result<()> {
        let invocations = abi.workgroup_size.into_iter().fold(1, u32::saturating_mul);
        if !(1..=MAX_WORKGROUP_SIZE).contains(&invocations) {
            return Err(fault!("a workgroup of {:?} cannot be launched", abi.workgroup_size));
        }
        workgroups(groups).try_for_each(|id| self.run_workgroup(abi, id, invocations))
    }

    fn run_workgroup(&mut self, abi: &ComputeAbi, id: [u32; 3], invocations: u32) -> Result<()> {
        let wave_count = invocations.div_ceil(self.metadata.wave.lanes());
        self.budget.spend(u64::from(self.metadata.lds_bytes) / 1024)?;
        let mut group = Group::new(self.metadata.lds_bytes, self.waves + 1, wave_count);
        let mut running = Vec::new();
        for index in 0..wave_count {
            let first = index * self.metadata.wave.lanes();
            let live = low_lanes((invocations - first).min(self.metadata.wave.lanes()));
            let mut wave = self.launch(live, |input| match input {
                InputSgpr::WorkgroupId(axis) => id[usize::from(axis)],
                _ => wave_count | index << 6 | index << 20,
            })?;
            wave.set_exec(Value::new(live));
            for lane in lanes(live) {
                for (axis, coordinate) in (0..).zip(local_id(first + lane as u32, abi.workgroup_size)) {
                    wave.set_vgpr(Reg::vgpr(axis), lane, Word::new(coordinate));
                }
            }
            running.push(Some(wave));
        }
        while running.iter().any(Option::is_some) {
            let mut unsettled_stores = vec![0..0; running.len()];
            for (slot, unsettled) in running.iter_mut().zip(&mut unsettled_stores) {
                let Some(wave) = slot else { continue };
                match self.resume(wave, &mut group, &mut ComputeStage)? {
                    Pause::Barrier(stores) => *unsettled = stores,
                    Pause::End => *slot = None,
                }
            }
            group.unsettled_stores = unsettled_stores;
        }
        Ok(())
    }
}
