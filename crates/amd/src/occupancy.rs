//! How many waves fit on a SIMD of Navi 21.

use crate::abi::{Metadata, StageAbi};
use crate::limits::MAX_LDS_BYTES;

pub(crate) const MOST_WAVES: u32 = 16;
/// The VGPRs of one SIMD, counted lane by lane.
const VGPR_LANES: u32 = 1024 * 32;
/// LDS is handed out in pieces of this many bytes.
pub(crate) const LDS_GRANULE: u32 = 1024;
/// The LDS that holds one attribute of a fragment shader: a vec4 for each corner.
const ATTRIBUTE_LDS_BYTES: u32 = 48;
/// The most invocations in a group of vertex shaders.
const VERTEX_GROUP: u32 = 256;

/// The limits on the number of waves of one shader.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Occupancy {
    lanes: u32,
    shared_vgprs: u32,
    /// Invocations in a workgroup.
    pub group_size: u32,
    /// The SIMDs that a workgroup spreads over: two in a CU, four in a WGP. LDS is faster within a CU.
    simds: u32,
    groups_in_lds: u32,
}

impl Occupancy {
    pub fn new(metadata: &Metadata) -> Self {
        let own_lds = metadata.lds_bytes.next_multiple_of(LDS_GRANULE);
        let (group_size, lds) = match &metadata.stage {
            StageAbi::Compute(compute) => (compute.workgroup_size.iter().product::<u32>().max(1), own_lds),
            StageAbi::Vertex(_) => (VERTEX_GROUP, own_lds),
            StageAbi::Fragment(fragment) => {
                let attributes = fragment.attributes.len() as u32 * ATTRIBUTE_LDS_BYTES;
                (metadata.wave.lanes(), own_lds + attributes.next_multiple_of(LDS_GRANULE))
            }
        };
        let within_cu = lds > 0 || matches!(metadata.stage, StageAbi::Fragment(_));
        Occupancy {
            lanes: metadata.wave.lanes(),
            shared_vgprs: metadata.shared_vgprs,
            group_size,
            simds: if within_cu { 2 } else { 4 },
            groups_in_lds: MAX_LDS_BYTES.checked_div(lds).unwrap_or(u32::MAX),
        }
    }

    /// VGPRs are handed out in multiples of this.
    pub fn vgpr_granule(&self) -> u32 {
        512 / self.lanes
    }

    /// The VGPRs that a wave gets if it uses `vgprs`.
    pub fn allocated_vgprs(&self, vgprs: u32) -> u32 {
        vgprs.max(1).next_multiple_of(self.vgpr_granule())
    }

    fn group_waves(&self) -> u32 {
        self.group_size.div_ceil(self.lanes)
    }

    /// The fewest waves that a SIMD must hold for one workgroup to fit.
    pub fn fewest_waves(&self) -> u32 {
        self.group_waves().div_ceil(self.simds)
    }

    /// The waves that the register file has room for. Two lanes share each shared VGPR.
    pub fn waves_in_registers(&self, vgprs: u32) -> u32 {
        (VGPR_LANES / self.lanes / (self.allocated_vgprs(vgprs) + self.shared_vgprs / 2)).min(MOST_WAVES)
    }

    /// The waves that registers and LDS have room for.
    pub fn waves(&self, vgprs: u32) -> u32 {
        self.waves_in_registers(vgprs).min(self.groups_in_lds.saturating_mul(self.group_waves()).div_ceil(self.simds))
    }

    /// The waves that run together, given that they come in whole workgroups and that barriers are limited.
    pub fn running_waves(&self, vgprs: u32) -> u32 {
        let with_barrier = if self.group_waves() > 1 { 8 * self.simds } else { u32::MAX };
        let in_registers = self.waves_in_registers(vgprs) * self.simds / self.group_waves();
        (in_registers.min(self.groups_in_lds).min(with_barrier) * self.group_waves()).div_ceil(self.simds)
    }
}
