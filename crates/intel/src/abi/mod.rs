//! The metadata of a compiled shader, and the calling convention that it describes.
//!
//! The convention is that of Mesa's ANV driver, and [`Metadata`] can describe ANV's binaries as well as ours.
//!
//! A thread starts with its *payload* in the first registers: what the fixed-function unit of its stage supplies, then
//! [`Metadata::uniforms`], then the vertex attributes or the planes of the varyings. All other registers, the flags, the
//! address register and the accumulator hold garbage. Places in the payload are given as **byte offsets** from the start
//! of `r0`; divide by the size of a register for its number.
//!
//! Floats start rounding to nearest even, with denormals flushed (`cr0.0` is 0). Code that must keep denormals
//! first sets [`KEEP_DENORMALS`] in `cr0.0`.

mod descriptors;
mod fragment;
mod vertex;

pub use descriptors::{Descriptor, Descriptors, PlacedBinding, Placement};
pub use fragment::{Attribute, FragmentAbi, PixelInput, PixelInputs, Plane};
pub use vertex::{VertexAbi, VertexInput};

use prismc_workload::Slot;

use crate::Gpu;

/// The bits of `cr0.0` that keep the denormals of 64-, 32- and 16-bit floats.
pub const KEEP_DENORMALS: u32 = 1 << 6 | 1 << 7 | 1 << 10;

/// The dword `r0.3`, whose bits 5 and up point to the table of samplers.
pub const SAMPLER_TABLE: u32 = 12;
/// The dword `r0.5`. `(r0.5 & 0xffff_fc00) >> 4` is the extended descriptor of the thread's scratch surface, for LSC
/// messages with the address type `ss`. Addresses count bytes from 0 in each thread, and the code keeps its lanes apart.
pub(crate) const SCRATCH_SURFACE: u32 = 20;

/// What the driver must know to launch a shader's code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metadata {
    pub gpu: Gpu,
    /// The lanes of a thread: 8, 16 or 32. A vertex shader has as many as a register has dwords.
    pub width: u32,
    pub stage: StageAbi,
    /// The dwords that the driver pushes, from [`Metadata::uniform`]`(0)` on.
    ///
    /// A compute shader has up to [`ComputeAbi::INLINE_WORDS`], in any order, and none of [`Uniform::Buffer`]. The
    /// other stages have up to [`Metadata::PUSHED_WORDS`], in up to [`Metadata::PUSHED_RANGES`] ranges that start and
    /// end on multiples of 8 words: first one for all that is no [`Uniform::Buffer`], if there is any, then runs of
    /// consecutive words of one buffer each, which start on a multiple of 8 words in the buffer too.
    pub uniforms: Vec<Uniform>,
    pub descriptors: Descriptors,
    /// Of one thread, with all its lanes.
    pub scratch_bytes: u32,
    /// The bytes of instructions. Tables of constants may follow, from the next multiple of 64.
    pub code_bytes: u32,
}

/// A dword that the driver pushes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Uniform {
    Unused,
    /// Dynamic state, which only ANV's code reads.
    Constant(u32),
    /// The word of the push constants with this index.
    PushConstant(u32),
    /// The low or the high word of the address of the push constants, which is a multiple of 64. Adding an offset within
    /// them never carries into the high word.
    PushConstantAddress(bool),
    /// The word with this index of a uniform buffer.
    Buffer(Slot, u32),
    /// By axis.
    WorkgroupCount(u8),
    /// What the handles of a set's [bindless](Placement::Bindless) surfaces count from.
    SurfaceHandles(u32),
    /// The same for its samplers.
    SamplerHandles(u32),
    ViewIndex,
}

pub type StageAbi = prismc_machine::abi::StageAbi<ComputeAbi, VertexAbi, FragmentAbi>;

/// Invocations fill the lanes of a workgroup's threads in the order x, y, z. The last thread may be partly filled.
///
/// Shared memory is addressed in bytes from 0, by flat 32-bit LSC messages to the SLM unit. A barrier is a gateway message
/// that has [`ComputeAbi::THREAD_COUNT`] in bytes 10 and 11 of an otherwise zero payload (and on Xe2 may have 1 in byte 9),
/// and then a `sync.bar`. A thread ends by sending a copy of `r0` to the gateway.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ComputeAbi {
    pub workgroup_size: [u32; 3],
    /// Of one workgroup.
    pub shared_bytes: u32,
    /// How many axes, from x on, have a [`Metadata::local_id`]. It must be 0 unless the first two sizes are powers of
    /// two; code then works the id out from [`ComputeAbi::SUBGROUP_ID`] and the lane.
    pub local_id_axes: u32,
}

impl ComputeAbi {
    pub const INLINE_WORDS: usize = 8;
    /// Of one workgroup, at any width.
    pub(crate) const MOST_INVOCATIONS: u32 = 1024;
    pub(crate) const MOST_SHARED_BYTES: u32 = 64 << 10;
    /// The dwords `r0.1`, `r0.6` and `r0.7`.
    pub(crate) const WORKGROUP_ID: [u32; 3] = [4, 24, 28];
    /// The byte with the index of the thread in its workgroup.
    pub const SUBGROUP_ID: u32 = 8;
    /// The byte with the number of threads in the workgroup.
    pub const THREAD_COUNT: u32 = 11;
}

/// What goes from the vertex stage to the fragment stage in four dwords.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Varying {
    Location(u32),
    /// Up to four of the clip and cull distances, from this one on. Cull distances follow the clip distances.
    Distances(u32),
    /// In x, for a fragment shader.
    PrimitiveId,
    /// In x and y, for a fragment shader.
    PointCoord,
}

impl Metadata {
    pub const PUSHED_WORDS: usize = 512;
    pub const PUSHED_RANGES: usize = 4;
    pub(crate) const MOST_SCRATCH_BYTES: u32 = 2 << 20;

    /// The metadata of a shader that uses no uniform, memory or descriptor yet.
    pub fn new(gpu: Gpu, width: u32, stage: StageAbi) -> Self {
        let descriptors = Descriptors::default();
        Self { gpu, width, stage, uniforms: Vec::new(), descriptors, scratch_bytes: 0, code_bytes: 0 }
    }

    /// Where the tables of constants start in the bytes.
    pub(crate) fn constants_start(&self) -> u32 {
        self.code_bytes.next_multiple_of(64)
    }

    /// Compute: one 16-bit word for each lane, with its local id along an axis.
    pub fn local_id(&self, axis: u32) -> u32 {
        self.register_bytes() + axis * (2 * self.width).next_multiple_of(self.register_bytes())
    }

    /// The dword of [`Metadata::uniforms`] with this index.
    pub fn uniform(&self, index: usize) -> u32 {
        let start = match &self.stage {
            StageAbi::Compute(compute) => self.local_id(compute.local_id_axes),
            StageAbi::Vertex(_) => 2 * self.register_bytes(),
            StageAbi::Fragment(fragment) => self.end_of_pixel_inputs(fragment.inputs),
        };
        start + 4 * index as u32
    }

    /// The size of the whole payload, a multiple of that of a register.
    pub(crate) fn payload_bytes(&self) -> u32 {
        match &self.stage {
            StageAbi::Compute(_) => self.end_of_uniforms(),
            StageAbi::Vertex(vertex) => self.vertex_input(vertex.inputs.len()),
            StageAbi::Fragment(fragment) => self.end_of_planes(fragment.attributes.len()),
        }
    }

    fn end_of_uniforms(&self) -> u32 {
        self.uniform(self.uniforms.len()).next_multiple_of(self.register_bytes())
    }

    fn register_bytes(&self) -> u32 {
        self.gpu.register_bytes()
    }

    fn is_xe2(&self) -> bool {
        self.gpu == Gpu::Xe2
    }
}
