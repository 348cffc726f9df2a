//! What a shader runs on and what it produces.
//!
//! The IR interpreter, the machine-code simulators and the Vulkan runner all take a [`Workload`] and give an
//! [`Outcome`] or a [`RunError`], so that any two of them can be compared. The fixed-function units that the
//! interpreter and the simulators must agree on bit for bit are defined here once: the rasterizer
//! ([`Triangle::quads`]), the texture unit (the methods of [`Image`]) and the colour export ([`export_color`]).
//!
//! # Order of execution
//!
//! Software executors run workgroups in order (x fastest), the subgroups of a workgroup in order from barrier to
//! barrier, and the lanes of one memory instruction in order. Subgroups are filled in order: with the invocations of
//! a workgroup by local index, with vertices, or with the quads of [`Triangle::quads`].

mod format;
mod image;
mod launch;
mod order;
mod outcome;
mod raster;
mod resources;
mod sampler;
mod texture;

use prismc_ir::Limit;

pub use format::{Format, NumberKind, Texel};
pub use image::{IDENTITY_FRAGMENT_MASK, Image, ImageDim, TexelAddress};
pub use launch::{Draw, Launch};
pub use order::{lanes, local_id, low_lanes, workgroups};
pub use outcome::{Outcome, Output, Outputs, RunError, export_color, f16_toward_zero};
pub use raster::{Barycentrics, Corner, Pixel, Quad, Triangle, barycentrics_at_offset, interpolate};
pub use resources::{Buffer, Resources, Slot};
pub use sampler::{AddressMode, CompareOp, Filter, Sampler};
pub use texture::{Gradients, Lod, Lookup, Point};

/// The NaN that the fixed-function units give, since the host's arithmetic leaves a NaN's bits open.
const CANONICAL_NAN: u32 = 0x7fc0_0000;

/// Everything that one run of a shader gets.
#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    /// Descriptors and addressable memory, as they are before the run.
    pub resources: Resources,
    /// The push constant block, from offset 0.
    pub push_constants: Buffer,
    /// Which invocations run, and their stage inputs.
    pub launch: Launch,
    /// A software executor times out after this many instructions, summed over the lanes.
    pub step_limit: u64,
}

impl Workload {
    /// A workload without resources or push constants.
    pub fn new(launch: Launch) -> Self {
        Workload {
            resources: Resources::default(),
            push_constants: Buffer::default(),
            launch,
            step_limit: Limit::Steps.default_value(),
        }
    }
}
