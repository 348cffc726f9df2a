//! The most that a shader can have on Navi 21. The compiler, the simulator and the statistics all keep to these.

pub(crate) const MAX_VGPRS: u32 = 256;
/// Every wave gets all the SGPRs, and vcc.
pub(crate) const MAX_SGPRS: u32 = 108;
pub(crate) const MAX_WORKGROUP_SIZE: u32 = 1024;
pub(crate) const MAX_LDS_BYTES: u32 = 64 << 10;
/// `SPI_TMPRING_SIZE` holds a wave's scratch in 13 bits of 1 KiB.
pub(crate) const MAX_SCRATCH_BYTES_PER_WAVE: u32 = 8191 << 10;
/// The slots from the vertex stage to the fragment stage.
pub(crate) const MAX_PARAMETERS: usize = 32;
/// Clip and cull distances together.
pub(crate) const MAX_DISTANCES: u32 = 8;
pub(crate) const MAX_COLORS: u8 = 8;
