//! The inputs and outputs of a fragment shader.

use super::{Metadata, Varying};

/// Every four lanes are a quad: top left, top right, bottom left, bottom right. Quads fill a thread from lane 0 on. What
/// the payload has for each lane comes in one block for each *half* of 16 lanes.
///
/// Outputs leave in render-target writes, of up to 16 lanes on DG2 and 32 on Xe2, one for each colour. Each carries, in this
/// order: the sample mask if [`FragmentAbi::has_sample_mask`] (one register, with a 16-bit word for each lane), four
/// components, four more for a second source, the depth if [`FragmentAbi::has_depth`], and the stencil reference if
/// [`FragmentAbi::has_stencil`] (a byte for each lane). The last for a group of lanes says so in its descriptor, and the
/// very last ends the thread, even with no lane enabled. A shader without colours writes garbage to a null target.
///
/// A pixel is written if it is covered and its lane is enabled. So to discard, code keeps a copy of
/// [`Metadata::covered_pixels`] in a flag register, clears bits of it, and predicates the writes on it. It predicates
/// stores and atomics on it too: the hardware does not keep helper lanes from those.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FragmentAbi {
    pub inputs: PixelInputs,
    /// What has a [`Metadata::plane`]. There are up to 32.
    pub attributes: Vec<Option<Attribute>>,
    /// Whether the uncovered lanes of a quad run, as helpers. The lanes that run are then in `sr0.3`, and otherwise in
    /// `sr0.2`, as in the other stages. `ce0` knows of neither: it starts as all ones.
    pub runs_helpers: bool,
    /// Whether a covered pixel may be left out of the writes.
    pub discards: bool,
    pub has_depth: bool,
    pub has_stencil: bool,
    pub has_sample_mask: bool,
    /// How many of the [`Varying::Distances`] are clip distances.
    pub clip_distances: u32,
}

impl FragmentAbi {
    pub(crate) const MOST_ATTRIBUTES: usize = 32;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub varying: Varying,
    /// Whether [`Plane::origin`] alone counts. It has the provoking vertex's bits.
    pub is_flat: bool,
}

/// The dwords that give one component of a varying. With the barycentrics `i` and `j` of a lane, the two fused steps
/// `(origin + along_i * i) + along_j * j` give the bits of [`prismc_workload::interpolate`].
///
/// For an offset, code moves `i` and `j` along their coarse derivatives, as [`prismc_workload::barycentrics_at_offset`]
/// does. The pixel interpolator's messages would round the offset to sixteenths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plane {
    /// The value at corner 0.
    pub origin: u32,
    /// The value at corner 1 less that.
    pub along_i: u32,
    /// The value at corner 2 less that.
    pub along_j: u32,
}

/// What the payload may have for each lane, in its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PixelInput {
    /// The barycentrics `i` (component 0) and `j` (component 1). With one sample, the centroid and the sample are at the centre.
    Perspective,
    Linear,
    /// `FragCoord.z`.
    Depth,
    /// The reciprocal of `FragCoord.w`.
    W,
    /// The mask of covered samples.
    Coverage,
}

impl PixelInput {
    pub const ALL: [Self; 5] = [Self::Perspective, Self::Linear, Self::Depth, Self::W, Self::Coverage];

    /// Its dwords in each lane.
    pub fn components(self) -> u32 {
        if matches!(self, Self::Depth | Self::W | Self::Coverage) { 1 } else { 2 }
    }
}

/// A set of [`PixelInput`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PixelInputs(u16);

impl PixelInputs {
    pub fn insert(&mut self, input: PixelInput) {
        self.0 |= 1 << input as u16;
    }

    pub fn contains(self, input: PixelInput) -> bool {
        self.0 >> input as u16 & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = PixelInput> {
        PixelInput::ALL.into_iter().filter(move |&input| self.contains(input))
    }
}

impl Metadata {
    /// Fragment: the 32 bytes that describe the quads of a half: `r1` and `r2` on DG2, the upper halves of `r0` and `r1` on Xe2.
    fn quads_of_half(&self, half: u32) -> u32 {
        32 + half * self.register_bytes()
    }

    /// Fragment: two 16-bit words, the x and the y of the top left pixel of a quad of the thread. Those of the four quads
    /// in a half follow each other.
    pub(crate) fn quad_origin(&self, quad: u32) -> u32 {
        self.quads_of_half(quad / 4) + 8 + 4 * (quad % 4)
    }

    /// Fragment: a 16-bit word with a bit for each lane of a half that is no helper.
    pub fn covered_pixels(&self, half: u32) -> u32 {
        self.quads_of_half(half) + 28
    }

    /// Fragment: a 16-bit word, and the bit of it that is set for a triangle that faces away.
    pub(crate) fn back_facing(&self) -> (u32, u32) {
        (self.quads_of_half(0) + 4, if self.is_xe2() { 11 } else { 15 })
    }

    /// Fragment: a 16-bit word with the layer in its low 11 bits.
    pub(crate) fn layer(&self) -> u32 {
        self.quads_of_half(0) + if self.is_xe2() { 4 } else { 6 }
    }

    /// Fragment: a 16-bit word, and the first of the four bits in it with the viewport's index.
    pub(crate) fn viewport_index(&self) -> (u32, u32) {
        (self.layer(), if self.is_xe2() { 12 } else { 11 })
    }

    /// Fragment: a lane's dword of one of `inputs`, which are the shader's [`FragmentAbi::inputs`].
    ///
    /// The lanes of one register follow each other. On DG2 the barycentrics of a half are `i` of 8 lanes, `j` of those,
    /// `i` of the next 8 and `j` of those. Everything else has all lanes of a half in a row.
    pub(crate) fn pixel_input(&self, inputs: PixelInputs, input: PixelInput, component: u32, lane: u32) -> u32 {
        let before: u32 = inputs.iter().take_while(|&other| other != input).map(PixelInput::components).sum();
        let start = self.start_of_pixel_inputs(inputs, lane / 16) + before * 4 * self.width.min(16);
        let (lane, per_register) = (lane % 16, self.register_bytes() / 4);
        let register = lane / per_register * input.components() + component;
        start + register * self.register_bytes() + lane % per_register * 4
    }

    fn start_of_pixel_inputs(&self, inputs: PixelInputs, half: u32) -> u32 {
        let header = self.quads_of_half(self.width.div_ceil(16) - 1) + 32;
        header + half * inputs.iter().map(PixelInput::components).sum::<u32>() * 4 * self.width.min(16)
    }

    pub(super) fn end_of_pixel_inputs(&self, inputs: PixelInputs) -> u32 {
        self.start_of_pixel_inputs(inputs, self.width.div_ceil(16))
    }

    /// Fragment: the plane of a component of the one of [`FragmentAbi::attributes`] with this index.
    pub fn plane(&self, attribute: usize, component: u32) -> Plane {
        let index = 4 * attribute as u32 + component;
        if self.is_xe2() {
            let start = self.end_of_uniforms() + index / 5 * 64 + index % 5 * 12;
            Plane { origin: start, along_i: start + 4, along_j: start + 8 }
        } else {
            let start = self.end_of_uniforms() + index * 16;
            Plane { origin: start + 12, along_i: start, along_j: start + 4 }
        }
    }

    pub(super) fn end_of_planes(&self, attributes: usize) -> u32 {
        let blocks = if self.is_xe2() { (4 * attributes).div_ceil(5) } else { attributes };
        self.end_of_uniforms() + 64 * blocks as u32
    }
}
