//! The metadata of a compiled shader, and the calling convention that it describes.
//!
//! The convention is of the same kind as that of Mesa's PanVK driver, and [`Metadata`] can describe PanVK's binaries as
//! well as ours.

use std::ops::Range;

pub use prismc_machine::abi::ComputeAbi;

use crate::Gpu;
use crate::isa::{Format, Op};

/// The words of fast-access uniforms (FAU).
pub const UNIFORM_WORDS: usize = 128;
pub(crate) const MOST_INVOCATIONS: u32 = 1024;
pub(crate) const MOST_SHARED_BYTES: u32 = 64 << 10;
pub(crate) const DESCRIPTOR_BYTES: u32 = 32;
/// The registers of a thread that has only 32.
pub const HALF_THE_REGISTERS: u64 = 0xffff_0000_0000_ffff;

/// The registers that hold something when a shader starts, and those that a blend shader uses.
///
/// The simulator has its own numbers for them, so that it checks these.
pub(crate) mod register {
    /// In a compute shader, the first of those that hold the three axes. The local id has 16 bits for each.
    pub const LOCAL_ID: u8 = 55;
    pub const WORKGROUP_ID: u8 = 57;
    pub const GLOBAL_ID: u8 = 60;

    /// On Valhall: the vertex's index in the output buffer.
    pub const OUTPUT_INDEX: u8 = 59;
    /// On Bifrost: the first of the two words of the position's address.
    pub const POSITION_ADDRESS: u8 = 58;
    /// The vertex, with the instance after it.
    pub const VALHALL_VERTEX: u8 = 60;
    pub const BIFROST_VERTEX: u8 = 61;

    /// Where the result of each preloaded message starts.
    pub const PRELOADS: [u8; 2] = [0, 4];
    pub const PRIMITIVE: u8 = 57;
    pub const BACK_FACING: u8 = 58;
    /// x in the low half, and y in the high.
    pub const PIXEL: u8 = 59;
    /// The samples that are covered. `ATEST`, `ZS_EMIT` and `BLEND` take them here too.
    pub const COVERAGE: u8 = 60;
    /// The same in the low half, and the number of the sample in the high.
    pub const SAMPLE: u8 = 61;

    /// A blend shader returns through this.
    pub const BLEND_LINK: u8 = 48;
    /// It gets the colour in r0, and may change every register below this one.
    pub const FIRST_KEPT_BY_BLEND: u8 = 16;
}

/// The rasterizer takes no larger 1/w. Clamping to it keeps a vertex in the eye's plane finite.
pub(crate) const MOST_INVERSE_W: f32 = 32768.0;
/// The viewport that shaders are simulated with.
pub const VIEWPORT_SCALE: [f32; 3] = [320.0, 240.0, 0.75];
pub const VIEWPORT_OFFSET: [f32; 3] = [352.0, 256.0, 0.125];

/// What the driver must know to launch a shader's code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metadata {
    pub gpu: &'static Gpu,
    pub stage: StageAbi,
    /// One program, or for a vertex shader that is split, that for positions and then that for varyings.
    pub parts: Vec<Part>,
    /// What each word of the FAU holds. All parts share them.
    pub uniforms: Vec<Uniform>,
    pub descriptors: Vec<PlacedBinding>,
    /// Of one thread.
    pub stack_bytes: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Part {
    /// Where it lies in the bytes, with the padding after it.
    pub code: Range<usize>,
    /// 64, or 32 for [`HALF_THE_REGISTERS`].
    pub work_registers: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Uniform {
    Unused,
    Constant(u32),
    /// The word of the push constants with this index.
    PushConstant(u32),
    /// The low or the high word of the address of a descriptor set.
    SetAddress(u32, bool),
    /// The same for the tables of constants, which follow the last part.
    ConstantsAddress(bool),
    /// The same for the push constants.
    PushConstantAddress(bool),
    /// By axis.
    WorkgroupCount(u8),
    ViewportScale(u8),
    ViewportOffset(u8),
    BaseVertex,
    BaseInstance,
    DrawIndex,
    ViewIndex,
    Layer,
}

pub type StageAbi = prismc_machine::abi::StageAbi<ComputeAbi, VertexAbi, FragmentAbi>;

/// The attribute with index `n` is the one at location `n`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VertexAbi {
    /// Whether the hardware runs index-driven vertex shading (IDVS). Without it, one program writes the position, the
    /// point size and the varyings through attribute descriptors.
    pub is_index_driven: bool,
    /// By the index of their attribute descriptors.
    pub varyings: Vec<PlacedVarying>,
}

/// What goes from the vertex stage to the fragment stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Varying {
    /// In window coordinates, with 1/w last.
    Position,
    /// One `f16`.
    PointSize,
    Location(u32),
    /// Floats that the vertex shader has multiplied by w, to be read without perspective. Both stages must declare that.
    LocationTimesW(u32),
    /// Up to four, from this one on.
    ClipDistances(u32),
    CullDistances(u32),
    Layer,
    ViewportIndex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlacedVarying {
    pub varying: Varying,
    /// In bytes, within a vertex of the varying buffer. Valhall's index-driven code stores there directly.
    pub offset: u32,
    /// Of 32 bits each.
    pub components: u8,
}

/// Blend descriptor `n` is for the colour at location `n`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FragmentAbi {
    /// By the index of their attribute descriptors.
    pub varyings: Vec<Varying>,
    /// By location: what Bifrost's blend descriptor says that the colour's registers hold. Past the end, 32 bits.
    pub color_formats: Vec<Format>,
    /// The second source of colour 0 is in r4 to r7 at its `BLEND`.
    pub has_second_source: bool,
    /// Up to two messages, `LD_VAR_IMM` or `VAR_TEX`, that run before the shader. Their results are in the registers
    /// from r0 and from r4. A varying that is interpolated at a sample takes that from r61.
    pub preloads: Vec<Op>,
}

/// Where descriptors lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Table {
    /// The set with this number. On Valhall it is the table with the next number, and holds all that a shader uses. On
    /// Bifrost it is memory at [`Uniform::SetAddress`], with the addresses of storage buffers and the sizes of images.
    Set(u32),
    /// Bifrost's own tables, which the driver copies descriptors to.
    UniformBuffers,
    Textures,
    Samplers,
    /// The first table of attributes, in which a vertex shader's own come first.
    Images,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Descriptor {
    UniformBuffer,
    StorageBuffer,
    /// A sampled image or an input attachment.
    Texture,
    StorageImage,
    /// Uniform or storage.
    TexelBuffer,
    Sampler,
}

/// Element `n` of a binding has the descriptor with index `first + n * stride`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlacedBinding {
    pub set: u32,
    pub binding: u32,
    pub descriptor: Descriptor,
    pub count: u32,
    pub table: Table,
    pub first: u32,
    pub stride: u32,
}
