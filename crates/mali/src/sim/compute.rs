//! Runs compute dispatches.

use prismc_machine::sim::{PrivateMemory, Word, local_id, workgroups};

use super::program::Loaded;
use super::{Result, Run, fault};
use crate::abi::{ComputeAbi, MOST_INVOCATIONS, MOST_SHARED_BYTES};

/// Two registers with the local id in 16-bit numbers, three with the workgroup's id, and three with the global id.
const FIRST_ID: usize = 55;

impl Run<'_> {
    pub(super) fn dispatch(&mut self, program: &Loaded, abi: &ComputeAbi, groups: [u32; 3]) -> Result<()> {
        let invocations = abi.workgroup_size.into_iter().fold(1, u32::saturating_mul);
        if !(1..=MOST_INVOCATIONS).contains(&invocations) || abi.shared_bytes > MOST_SHARED_BYTES {
            return Err(fault!(
                "a workgroup of {:?} with {} shared bytes cannot be launched",
                abi.workgroup_size,
                abi.shared_bytes
            ));
        }
        workgroups(groups).try_for_each(|group| self.run_workgroup(program, abi, group, invocations))
    }

    fn run_workgroup(&mut self, program: &Loaded, abi: &ComputeAbi, group: [u32; 3], invocations: u32) -> Result<()> {
        self.budget.spend(u64::from(abi.shared_bytes) / 64)?;
        // Zeros, as in the interpreter: reading shared memory before writing it is no fault of the compiler.
        self.device.shared = PrivateMemory::new(abi.shared_bytes, Word::new(0));
        let (size, mut warps) = (self.metadata.gpu.subgroup_size(), Vec::new());
        for first in (0..invocations).step_by(size as usize) {
            let count = size.min(invocations - first) as usize;
            let mut warp = self.launch(program, count)?;
            for lane in 0..count {
                let local = local_id(first + lane as u32, abi.workgroup_size);
                let global =
                    [0, 1, 2].map(|axis| group[axis].wrapping_mul(abi.workgroup_size[axis]).wrapping_add(local[axis]));
                warp.preload(FIRST_ID, lane, &[local[0] | local[1] << 16, local[2]]);
                warp.preload(FIRST_ID + 2, lane, [group, global].as_flattened());
            }
            warps.push(warp);
        }
        while !warps.is_empty() {
            for warp in &mut warps {
                self.resume(program, warp)?;
                warp.paths.iter_mut().for_each(|path| path.is_at_barrier = false);
            }
            warps.retain(|warp| !warp.paths.is_empty());
        }
        Ok(())
    }
}
