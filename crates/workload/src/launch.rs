//! Which invocations run.

use std::collections::BTreeMap;

use crate::Triangle;

/// The invocations of a run, by stage.
#[derive(Clone, Debug, PartialEq)]
pub enum Launch {
    /// A dispatch of this many workgroups.
    Compute {
        groups: [u32; 3],
    },
    Vertex(Draw),
    Fragment(Triangle),
}

/// One instance of a draw without indices.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draw {
    pub vertex_count: u32,
    /// `BaseVertex`. Invocation `n` has `VertexIndex` `first_vertex + n`.
    pub first_vertex: u32,
    /// Counted from `base_instance`: `InstanceIndex` is the sum of the two.
    pub instance: u32,
    pub base_instance: u32,
    pub draw_index: u32,
    /// The vertex buffer of each location: four 32-bit components a vertex, indexed by `VertexIndex`.
    pub attributes: BTreeMap<u32, Vec<[u32; 4]>>,
}

impl Draw {
    /// The attribute of the vertex with this `VertexIndex`; zeros where there is none.
    pub fn attribute(&self, location: u32, vertex_index: u32) -> [u32; 4] {
        self.attributes.get(&location).and_then(|values| values.get(vertex_index as usize)).copied().unwrap_or_default()
    }
}
