//! What the calling conventions of the GPUs have in common.

use prismc_ir::Stage;

/// The part of a convention that depends on the stage. Each back end gives it its own three types.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StageAbi<Compute, Vertex, Fragment> {
    Compute(Compute),
    Vertex(Vertex),
    Fragment(Fragment),
}

impl<Compute, Vertex, Fragment> StageAbi<Compute, Vertex, Fragment> {
    pub fn kind(&self) -> Stage {
        match self {
            Self::Compute(_) => Stage::Compute,
            Self::Vertex(_) => Stage::Vertex,
            Self::Fragment(_) => Stage::Fragment,
        }
    }
}

/// For hardware that gives a compute shader all its ids without being asked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ComputeAbi {
    pub workgroup_size: [u32; 3],
    /// Of one workgroup.
    pub shared_bytes: u32,
}
