//! The inputs and outputs of a vertex shader.

use super::{Metadata, Varying};

/// A thread writes each lane's vertex to its entry in the URB, a row of *slots* of four dwords. Its last write ends it.
///
/// On DG2, a URB message takes the register of [`Metadata::urb_handles`], the first slot in its descriptor, and up to eight
/// registers of data, one for each dword. On Xe2 it is a flat 32-bit LSC store of 1 to 4 or 8 dwords, or of the dwords in
/// a mask, to the handle plus an offset in bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VertexAbi {
    /// What each [`Metadata::vertex_input`] holds. Components that nothing reads can be left out, but those of one
    /// location come together and in order.
    pub inputs: Vec<VertexInput>,
    /// What the slots from [`VertexAbi::FIRST_VARYING`] on hold. Distances come first.
    pub varyings: Vec<Option<Varying>>,
    /// Whether dword 1 of the header holds the layer.
    pub has_layer: bool,
    /// Whether dword 2 of the header holds the viewport's index.
    pub has_viewport_index: bool,
    /// Whether dword 3 of the header holds the point's size.
    pub has_point_size: bool,
    pub clip_distances: u32,
    pub cull_distances: u32,
}

impl VertexAbi {
    /// The slot of the header. The dwords of it that hold nothing must be written as zeros.
    pub(crate) const HEADER: u32 = 0;
    /// The slot of the position in clip space.
    pub(crate) const POSITION: u32 = 1;
    pub const FIRST_VARYING: u32 = 2;
}

/// A dword that the vertex fetcher supplies for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum VertexInput {
    /// A location and a component of it.
    Attribute(u8, u8),
    BaseVertex,
    BaseInstance,
    /// `VertexIndex` less `BaseVertex`.
    VertexId,
    /// `InstanceIndex` less `BaseInstance`.
    InstanceId,
    DrawIndex,
}

impl Metadata {
    /// Vertex: `r1`, with a dword for each lane.
    pub fn urb_handles(&self) -> u32 {
        self.register_bytes()
    }

    /// Vertex: the register of the one of [`VertexAbi::inputs`] with this index.
    pub fn vertex_input(&self, index: usize) -> u32 {
        self.end_of_uniforms() + index as u32 * self.register_bytes()
    }
}
