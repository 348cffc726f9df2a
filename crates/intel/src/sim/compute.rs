//! Runs compute dispatches.

use prismc_machine::sim::{PrivateMemory, Word, local_id, workgroups};

use super::message::Request;
use super::thread::{Executor, State, Thread};
use super::{Result, Run, fault, low_lanes};
use crate::abi::{ComputeAbi, StageAbi};

fn invocations(abi: &ComputeAbi) -> u32 {
    abi.workgroup_size.into_iter().fold(1, u32::saturating_mul)
}

impl Run<'_> {
    pub(super) fn dispatch(&mut self, abi: &ComputeAbi, groups: [u32; 3]) -> Result<()> {
        let size = abi.workgroup_size;
        if !(1..=ComputeAbi::MOST_INVOCATIONS).contains(&invocations(abi))
            || abi.shared_bytes > ComputeAbi::MOST_SHARED_BYTES
        {
            let shared = abi.shared_bytes;
            return Err(fault!("a workgroup of {size:?} with {shared} shared bytes cannot be launched"));
        }
        if abi.local_id_axes > if size[0].is_power_of_two() && size[1].is_power_of_two() { 3 } else { 0 } {
            return Err(fault!("the hardware does not make local ids for a workgroup of {size:?}"));
        }
        workgroups(groups).try_for_each(|group| self.run_workgroup(abi, group))
    }

    fn run_workgroup(&mut self, abi: &ComputeAbi, group: [u32; 3]) -> Result<()> {
        self.budget.spend(u64::from(abi.shared_bytes) / 64)?;
        // Zeros, as in the interpreter: reading shared memory before writing it is no fault of the compiler.
        self.device.shared = PrivateMemory::new(abi.shared_bytes, Word::new(0));
        let count = invocations(abi).div_ceil(self.metadata.width);
        let mut threads =
            (0..count).map(|index| self.launch_in_workgroup(abi, group, index)).collect::<Result<Vec<_>>>()?;
        while !threads.is_empty() {
            for thread in &mut threads {
                thread.state = State::Running;
                self.resume(thread)?;
            }
            threads.retain(|thread| thread.state == State::AtBarrier);
        }
        Ok(())
    }

    fn launch_in_workgroup(&mut self, abi: &ComputeAbi, group: [u32; 3], index: u32) -> Result<Thread> {
        let width = self.metadata.width;
        let count = width.min(invocations(abi) - index * width);
        let mut thread = self.launch(low_lanes(count))?;
        let registers = &mut thread.registers;
        ComputeAbi::WORKGROUP_ID.into_iter().zip(group).for_each(|(address, id)| registers.set(address, 4, id));
        registers.set(ComputeAbi::SUBGROUP_ID, 1, index);
        registers.set(ComputeAbi::THREAD_COUNT, 1, invocations(abi).div_ceil(width));
        for lane in 0..count {
            for (axis, id) in (0..abi.local_id_axes).zip(local_id(index * width + lane, abi.workgroup_size)) {
                registers.set(self.metadata.local_id(axis) + 2 * lane, 2, id);
            }
        }
        Ok(thread)
    }
}

impl Executor<'_, '_> {
    pub(super) fn signal_barrier(&mut self, request: &Request) -> Result<()> {
        let StageAbi::Compute(abi) = &self.run.metadata.stage else {
            return Err(fault!("only compute shaders have barriers"));
        };
        let threads = invocations(abi).div_ceil(self.run.metadata.width);
        let only_running_threads = 1 << 8;
        let word = request.dword(&self.thread.registers, 8)?;
        if word.defined().map(|bits| bits & !only_running_threads) != Some(threads << 24 | threads << 16) {
            return Err(fault!("the message does not count the workgroup's {threads} threads"));
        } else if self.thread.state == State::Signalled {
            return Err(fault!("signals a barrier twice"));
        }
        self.thread.state = State::Signalled;
        Ok(())
    }
}
