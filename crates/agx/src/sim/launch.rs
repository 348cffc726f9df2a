//! Starts SIMD-groups and workgroups, and tells each lane where it is.

use prismc_machine::sim::{PrivateMemory, Word, local_id, workgroups};
use prismc_workload::Launch;

use super::group::Group;
use super::{Result, Run, fault};
use crate::abi::{self, ComputeAbi, StageAbi};
use crate::isa::{Decoded, LANES, Modifier, Special, threads};
use crate::programs::register_halves;

impl Run<'_> {
    pub(super) fn launch(&mut self, count: u32) -> Result<Group> {
        self.budget.spend(u64::from(self.binary.metadata.scratch_bytes) + 256)?;
        Ok(Group::new(count, self.binary.metadata.scratch_bytes))
    }

    pub(super) fn dispatch(&mut self, program: &[Decoded], abi: &ComputeAbi, counts: [u32; 3]) -> Result<()> {
        let invocations = abi.workgroup_size.into_iter().fold(1, u32::saturating_mul);
        let room = threads(register_halves(program));
        if !(1..=room.into()).contains(&invocations) || abi.shared_bytes > abi::MOST_SHARED_BYTES {
            return Err(fault!("{abi:?} cannot be launched on a core that has room for {room} threads"));
        }
        for workgroup in workgroups(counts) {
            self.budget.spend(u64::from(abi.shared_bytes) / 64)?;
            // Zeros, as in the interpreter: reading shared memory before writing it is no fault of the compiler.
            self.shared = PrivateMemory::new(abi.shared_bytes, Word::new(0));
            let mut groups = Vec::new();
            for first in (0..invocations).step_by(LANES as usize) {
                groups.push(Group { workgroup, first, ..self.launch(invocations - first)? });
            }
            while !groups.is_empty() {
                for group in &mut groups {
                    self.resume(program, group)?;
                }
                groups.retain(|group| group.next.is_some());
            }
        }
        Ok(())
    }

    pub(super) fn special(&self, special: Special, group: &Group, lane: usize) -> Result<u32> {
        use Special::*;
        let (index, axis) = (group.first + lane as u32, usize::from(special.code() % 4));
        let compute = match self.binary.metadata.stage {
            StageAbi::Compute(abi) if self.next.is_none() => Some(abi.workgroup_size),
            _ => None,
        };
        Ok(match (special, compute, group.lanes[lane].pixel, &self.workload.launch) {
            (Lane, ..) => lane as u32,
            (ActiveLanes, ..) => group.active.count_ones(),
            (ActiveLanesBelow, ..) => (group.active & ((1 << lane) - 1)).count_ones(),
            (GroupX | GroupY | GroupZ, Some(_), ..) => group.workgroup[axis],
            (SizeX | SizeY | SizeZ, Some(size), ..) => size[axis],
            (LocalX | LocalY | LocalZ, Some(size), ..) => local_id(index, size)[axis],
            (GlobalX | GlobalY | GlobalZ, Some(size), ..) => {
                group.workgroup[axis].wrapping_mul(size[axis]).wrapping_add(local_id(index, size)[axis])
            }
            (LocalIndex, Some(_), ..) => index,
            (Subgroup, Some(_), ..) => index / LANES,
            (GlobalX | GlobalY, _, Some(pixel), _) => [pixel.x, pixel.y][axis],
            (GroupZ | SamplesLog2, _, Some(_), _) => 0,
            (SampleMaskIn, _, Some(pixel), _) => pixel.covered.into(),
            (Coverage | IsNoHelper, _, Some(_), _) => (!group.is_helper(lane)).into(),
            (BackFacing, _, Some(_), Launch::Fragment(triangle)) => (!triangle.front_facing).into(),
            _ => return Err(fault!("this program has no such register")),
        })
    }
}
