//! The metadata of a compiled shader and the calling convention that it describes.
//!
//! The convention is of the same kind as that of Mesa's RADV driver, and [`Metadata`] can describe
//! RADV's binaries as well as ours. `docs/rdna2-abi.md` gives the prologue of each stage.

mod descriptors;

pub use descriptors::{
    Binding, COMBINED_SAMPLER_OFFSET, DescriptorKind, DescriptorLayout, FMASK_OFFSET, PlacedBinding,
};

use bitflags::bitflags;

use crate::isa::WaveSize;

/// The high half of every 32-bit pointer in a user SGPR. `s_movk_i32 sN, 0x8000` makes it.
pub(crate) const POINTER_HIGH: u32 = 0xffff_8000;
/// Added, with the carry, to the high half of the scratch base: it turns the flags in the top
/// 16 bits of that word into the top bits of an address.
pub(crate) const SCRATCH_HIGH_ADDEND: u32 = 0x7fff_0000;
/// Bytes from one vertex to the next in the one vertex buffer.
pub(crate) const VERTEX_STRIDE: u32 = 32 * ATTRIBUTE_BYTES;
/// Bytes of one attribute: the one at location `n` is four dwords at `n * ATTRIBUTE_BYTES`.
pub(crate) const ATTRIBUTE_BYTES: u32 = 16;

/// What the driver must know to launch a shader's code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metadata {
    /// The stage, with its inputs and outputs.
    pub stage: StageAbi,
    /// The lanes in a wave.
    pub wave: WaveSize,
    /// The code uses no VGPR at or above this number.
    pub vgprs: u32,
    /// In wave64, this many more VGPRs start at the next multiple of four. Lanes `n` and `n + 32` share their storage,
    /// which lets `ds_bpermute_b32` reach the other half of the wave.
    pub shared_vgprs: u32,
    /// The code uses no numbered SGPR at or above this number. VCC is always available.
    pub sgprs: u32,
    /// The initial float mode.
    pub float_mode: FloatMode,
    /// LDS bytes of one workgroup.
    pub lds_bytes: u32,
    /// Scratch bytes of one lane. When it is not zero, the wave gets a scratch offset SGPR.
    pub scratch_bytes: u32,
    /// What each user SGPR holds, in order from [`Metadata::first_user_sgpr`].
    pub user_sgprs: Vec<UserSgpr>,
    /// Where each binding lies in its descriptor set.
    pub descriptors: DescriptorLayout,
}

impl Metadata {
    /// The metadata of a shader that uses no register, memory or descriptor yet.
    pub fn new(stage: StageAbi, wave: WaveSize) -> Self {
        Self {
            stage,
            wave,
            vgprs: 0,
            shared_vgprs: 0,
            sgprs: 0,
            float_mode: FloatMode::KEEP_DENORMALS,
            lds_bytes: 0,
            scratch_bytes: 0,
            user_sgprs: Vec::new(),
            descriptors: DescriptorLayout::default(),
        }
    }

    /// The SGPR that holds the first of [`Metadata::user_sgprs`].
    pub fn first_user_sgpr(&self) -> u32 {
        match self.stage {
            StageAbi::Vertex(_) => 8,
            StageAbi::Compute(_) | StageAbi::Fragment(_) => 0,
        }
    }

    /// How many user SGPRs the hardware can load.
    pub(crate) fn max_user_sgprs(&self) -> usize {
        match self.stage {
            StageAbi::Compute(_) => 16,
            StageAbi::Vertex(_) | StageAbi::Fragment(_) => 32,
        }
    }

    /// Every SGPR that holds a value when a wave starts, with its number.
    pub(crate) fn input_sgprs(&self) -> Vec<(u32, InputSgpr)> {
        use InputSgpr::*;
        let scratch = (self.scratch_bytes > 0).then_some(ScratchOffset);
        let user = self.user_sgprs.iter().map(|&sgpr| User(sgpr));
        let mut inputs: Vec<_> = (self.first_user_sgpr()..).zip(user).collect();
        let next = self.first_user_sgpr() + inputs.len() as u32;
        match &self.stage {
            StageAbi::Compute(compute) => {
                let ids = (0..3).filter(|&axis| compute.workgroup_id[usize::from(axis)]).map(WorkgroupId);
                inputs.extend((next..).zip(ids.chain(compute.group_info.then_some(GroupInfo)).chain(scratch)));
            }
            StageAbi::Fragment(_) => inputs.extend((next..).zip([PrimitiveMask].into_iter().chain(scratch))),
            StageAbi::Vertex(_) => {
                inputs.extend([(0, User(UserSgpr::Scratch(0))), (1, User(UserSgpr::Scratch(1)))]);
                inputs.extend([(2, GroupInfo), (3, MergedWaveInfo), (5, ScratchOffset)]);
            }
        }
        inputs
    }

    /// The number of the SGPR that holds `input`, if the shader asked for it.
    pub fn sgpr(&self, input: InputSgpr) -> Option<u32> {
        self.input_sgprs().into_iter().find(|&(_, held)| held == input).map(|(number, _)| number)
    }
}

/// Which denormals arithmetic keeps, and how it rounds. `f32` rounds to nearest even, DX10 clamp is on (a clamped NaN
/// is zero) and IEEE mode is off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode {
    /// For 32-bit floats. The output modifier (`omod`) works only when this is off.
    pub denormals_32: bool,
    /// For 16- and 64-bit floats.
    pub denormals_16_64: bool,
    /// Those round toward zero, and not to nearest even.
    pub truncates_16_64: bool,
}

impl FloatMode {
    /// The mode of our code.
    pub(crate) const KEEP_DENORMALS: Self = Self { denormals_32: true, denormals_16_64: true, truncates_16_64: false };
    /// The mode of Mesa's code, unless the shader asks for another.
    pub const FLUSH_32: Self = Self { denormals_32: false, denormals_16_64: true, truncates_16_64: false };
}

/// A dword that the driver puts in an SGPR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UserSgpr {
    /// Half 0 (low) or 1 (high) of the scratch base in a compute shader, and of a pointer to the
    /// scratch base in the other stages.
    Scratch(u8),
    /// A 32-bit pointer to this descriptor set.
    DescriptorSet(u32),
    /// A 32-bit pointer to the push constants.
    PushConstants,
    /// The push-constant dword with this index.
    PushConstantDword(u32),
    /// The number of workgroups along this axis.
    GridSize(u8),
    /// A 32-bit pointer to the descriptor of the vertex buffer.
    VertexBuffers,
    /// The draw's first vertex, which the vertex id VGPR leaves out.
    BaseVertex,
    /// The draw's first instance, which the instance id VGPR leaves out.
    BaseInstance,
    /// The index of the draw in a multi-draw.
    DrawId,
    /// The index of the view in a multiview pass.
    ViewIndex,
    /// Declared but never read, as some of RADV's are.
    Unused,
}

/// What an SGPR holds when a wave starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InputSgpr {
    /// A value from the driver.
    User(UserSgpr),
    /// Compute: the workgroup's id along this axis.
    WorkgroupId(u8),
    /// Compute (`tg_size`): bits 0..6 count the workgroup's waves; bits 6..12 and bits 20..25 both
    /// hold the index of this one.
    ///
    /// Vertex (`gs_tg_info`): bits 12..21 count the group's vertices, bits 22..31 its primitives.
    GroupInfo,
    /// Vertex: bits 0..8 count the wave's vertices, bits 8..16 its primitives, bits 24..28 hold its
    /// index in the group, and bits 28..32 count the group's waves.
    MergedWaveInfo,
    /// Fragment: what `m0` must hold for interpolation.
    PrimitiveMask,
    /// The wave's byte offset from the scratch base.
    ScratchOffset,
}

/// The part of the convention that depends on the stage.
pub type StageAbi = prismc_machine::abi::StageAbi<ComputeAbi, VertexAbi, FragmentAbi>;

/// The inputs of a compute shader. The local invocation id is in `v0`, `v1` and `v2`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ComputeAbi {
    /// Invocations along each axis of a workgroup. They fill waves in x, y, z order.
    pub workgroup_size: [u32; 3],
    /// The axes that get an [`InputSgpr::WorkgroupId`].
    pub workgroup_id: [bool; 3],
    /// Whether the wave gets [`InputSgpr::GroupInfo`].
    pub group_info: bool,
}

/// The outputs of a vertex shader, which runs as an NGG primitive shader in passthrough mode.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VertexAbi {
    /// What `param0`, `param1`, ... carry.
    pub parameters: Vec<Varying>,
    /// The point size is in x of the miscellaneous position export.
    pub point_size: bool,
    /// The layer is in bits 0..11 of z of the miscellaneous position export.
    pub layer: bool,
    /// The viewport index is in bits 16..20 of z of the miscellaneous position export.
    pub viewport_index: bool,
    /// The number of clip distances.
    pub clip_distances: u32,
    /// The number of cull distances, which are packed after the clip distances.
    pub cull_distances: u32,
}

impl VertexAbi {
    /// The VGPR with the lane's primitive, in the form that `exp prim` takes.
    pub(crate) const PRIMITIVE_VGPR: u32 = 0;
    /// The VGPR with the id of the lane's primitive.
    pub(crate) const PRIMITIVE_ID_VGPR: u32 = 2;
    /// The VGPR with the vertex index less the base vertex.
    pub(crate) const VERTEX_ID_VGPR: u32 = 5;
    /// The VGPR with the instance index less the base instance.
    pub(crate) const INSTANCE_ID_VGPR: u32 = 8;

    /// What `pos0`, `pos1`, ... carry. The last one is exported with `done`.
    pub(crate) fn position_exports(&self) -> Vec<PositionExport> {
        let miscellaneous = self.point_size || self.layer || self.viewport_index;
        let distances = (0..self.clip_distances + self.cull_distances).step_by(4).map(PositionExport::Distances);
        let fixed = [Some(PositionExport::Position), miscellaneous.then_some(PositionExport::Miscellaneous)];
        fixed.into_iter().flatten().chain(distances).collect()
    }
}

/// The contents of one position export.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PositionExport {
    /// The clip-space position.
    Position,
    /// Point size, layer and viewport index.
    Miscellaneous,
    /// Up to four of the clip and cull distances, from this one on.
    Distances(u32),
}

/// What one parameter slot carries from the vertex stage to the fragment stage: four dwords.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Varying {
    /// The shader's variables at this location.
    Location(u32),
    /// Up to four clip distances, from this one on.
    ClipDistances(u32),
    /// Up to four cull distances, from this one on. They have slots of their own, since a fragment shader need not know
    /// how many clip distances there are.
    CullDistances(u32),
    /// The primitive id, in x.
    PrimitiveId,
    /// The viewport index, in x.
    ViewportIndex,
    /// The point coordinate, in x and y. The rasterizer makes it.
    PointCoord,
}

/// One `attrN` of a fragment shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute {
    /// What it carries.
    pub varying: Varying,
    /// Whether it holds the provoking vertex's bits alone, to be read with `v_interp_mov_f32 p0`.
    pub flat: bool,
}

/// The inputs and outputs of a fragment shader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FragmentAbi {
    /// The input VGPRs.
    pub inputs: PixelInputs,
    /// What `attr0`, `attr1`, ... carry.
    pub attributes: Vec<Attribute>,
    /// What `mrt0`, `mrt1`, ... carry: targets that are not written leave no gap.
    pub colors: Vec<ColorExport>,
    /// The depth is in x of `mrtz`.
    pub depth: bool,
    /// The stencil reference is in y of `mrtz`.
    pub stencil: bool,
    /// The sample mask is in z of `mrtz`.
    pub sample_mask: bool,
    /// It may drop pixels (`KILL_ENABLE`).
    pub discards: bool,
}

impl FragmentAbi {
    /// Whether the hardware waits for an export, if only to learn which pixels are left.
    pub(crate) fn must_export(&self) -> bool {
        self.discards || self.depth || self.stencil || self.sample_mask || !self.colors.is_empty()
    }
}

bitflags! {
    /// The input VGPRs of a fragment shader: the register `SPI_PS_INPUT_ENA`. Those that are set
    /// are packed from `v0` in this order.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct PixelInputs: u16 {
        /// Perspective-correct barycentrics (i, j) at the sample.
        const PERSP_SAMPLE = 1 << 0;
        /// Perspective-correct barycentrics at the pixel's centre.
        const PERSP_CENTER = 1 << 1;
        /// Perspective-correct barycentrics at the centroid.
        const PERSP_CENTROID = 1 << 2;
        /// i/w, j/w and 1/w.
        const PERSP_PULL_MODEL = 1 << 3;
        /// Screen-space barycentrics at the sample.
        const LINEAR_SAMPLE = 1 << 4;
        /// Screen-space barycentrics at the pixel's centre.
        const LINEAR_CENTER = 1 << 5;
        /// Screen-space barycentrics at the centroid.
        const LINEAR_CENTROID = 1 << 6;
        /// Never read: it is the cheapest input that satisfies [`PixelInputs::completed`].
        const LINE_STIPPLE = 1 << 7;
        /// `FragCoord.x`.
        const POSITION_X = 1 << 8;
        /// `FragCoord.y`.
        const POSITION_Y = 1 << 9;
        /// `FragCoord.z`.
        const POSITION_Z = 1 << 10;
        /// The reciprocal of `FragCoord.w`.
        const POSITION_W = 1 << 11;
        /// A float that is positive for a front face and negative for a back face.
        const FRONT_FACE = 1 << 12;
        /// The sample's index in bits 8..12 and the layer in bits 16..29.
        const ANCILLARY = 1 << 13;
        /// The mask of covered samples.
        const SAMPLE_COVERAGE = 1 << 14;
        /// The pixel's integer x in the low half and y in the high half.
        const POSITION_FIXED = 1 << 15;
    }
}

impl PixelInputs {
    /// Adds what the hardware insists on: a perspective input beside w, and one of the first eight.
    pub fn completed(mut self) -> Self {
        if self.contains(Self::POSITION_W) && self.bits() & 0xf == 0 {
            self |= Self::PERSP_CENTER;
        }
        if self.bits() & 0xff == 0 {
            self |= Self::LINE_STIPPLE;
        }
        self
    }

    /// The number of VGPRs that these inputs fill.
    pub(crate) fn vgpr_count(self) -> u32 {
        let barycentric_pairs = (self.bits() & 0x7f).count_ones();
        self.bits().count_ones() + barycentric_pairs + u32::from(self.contains(Self::PERSP_PULL_MODEL))
    }

    /// The first VGPR of `input`, which is one flag, if it is among these inputs.
    pub fn vgpr(self, input: Self) -> Option<u32> {
        self.contains(input).then(|| Self::from_bits_retain(self.bits() & (input.bits() - 1)).vgpr_count())
    }
}

/// One `mrtN` of a fragment shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColorExport {
    /// The location of the shader's output.
    pub location: u32,
    /// 1 for the second source of dual-source blending, else 0.
    pub index: u32,
    /// How the channels are packed.
    pub format: ColorFormat,
}

/// How a colour export packs its four channels. All but `Bits32` are exported with `compr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorFormat {
    /// A dword a channel.
    Bits32,
    /// Pairs of 16-bit floats: the format for an RGBA8 normalized target.
    Float16,
    /// Pairs of 16-bit unsigned integers: the format for an RGBA8 unsigned target.
    Uint16,
    /// Pairs of 16-bit signed integers: the format for an RGBA8 signed target.
    Sint16,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn system_sgprs_follow_the_user_sgprs() {
        let compute = ComputeAbi { workgroup_size: [64, 1, 1], workgroup_id: [false, true, false], group_info: true };
        let mut metadata = Metadata::new(StageAbi::Compute(compute), WaveSize::Wave64);
        metadata.user_sgprs = vec![UserSgpr::Scratch(0), UserSgpr::Scratch(1), UserSgpr::DescriptorSet(0)];
        assert_eq!(metadata.sgpr(InputSgpr::ScratchOffset), None);
        metadata.scratch_bytes = 4;
        let wanted = [InputSgpr::WorkgroupId(1), InputSgpr::GroupInfo, InputSgpr::ScratchOffset];
        assert_eq!(wanted.map(|input| metadata.sgpr(input)), [Some(3), Some(4), Some(5)]);
    }

    #[test]
    fn pixel_inputs_are_packed_in_order() {
        let inputs = (PixelInputs::LINEAR_CENTER | PixelInputs::POSITION_W | PixelInputs::FRONT_FACE).completed();
        assert_eq!(inputs.vgpr(PixelInputs::LINEAR_CENTER), Some(2));
        assert_eq!(inputs.vgpr(PixelInputs::FRONT_FACE), Some(5));
        assert_eq!(PixelInputs::POSITION_X.completed().vgpr(PixelInputs::POSITION_X), Some(1));
    }
}
