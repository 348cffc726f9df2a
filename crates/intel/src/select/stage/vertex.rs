//! A vertex's attributes, and the writes of its outputs to the URB.

use prismc_ir::{Builtin, Slot};

use crate::Gpu;
use crate::abi::{StageAbi, Varying, VertexAbi, VertexInput};
use crate::backend::description::state;
use crate::isa::{Access, Lsc, Message, Op, Surface, Type, Unit, Urb};
use crate::select::bind::Bound;
use crate::select::interface::Survey;
use crate::select::message::Envelope;
use crate::select::source::{Source, int, payload_row};
use crate::select::{Result, Selector, unsupported};

/// The registers that the vertex fetcher may fill.
const MOST_INPUTS: usize = 100;

/// The inputs whose sum a slot is.
fn terms(slot: Slot) -> [Option<VertexInput>; 2] {
    use VertexInput::*;
    match slot {
        Slot::Location(location, component) => [Some(Attribute(location, component)), None],
        Slot::Builtin(Builtin::VertexIndex, _) => [Some(VertexId), Some(BaseVertex)],
        Slot::Builtin(Builtin::InstanceIndex, _) => [Some(InstanceId), Some(BaseInstance)],
        Slot::Builtin(Builtin::BaseVertex, _) => [Some(BaseVertex), None],
        Slot::Builtin(Builtin::BaseInstance, _) => [Some(BaseInstance), None],
        Slot::Builtin(Builtin::DrawIndex, _) => [Some(DrawIndex), None],
        _ => [None; 2],
    }
}

/// One more than the highest element of a builtin among some slots.
pub(super) fn length_of(wanted: Builtin, slots: impl Iterator<Item = Slot>) -> u32 {
    let length = |slot| {
        if let Slot::Builtin(builtin, index) = slot
            && builtin == wanted
        {
            u32::from(index) + 1
        } else {
            0
        }
    };
    slots.map(length).max().unwrap_or(0)
}

pub(in crate::select) fn vertex_abi(survey: &Survey) -> Result<VertexAbi> {
    let mut inputs = Vec::from_iter(survey.inputs.iter().flat_map(|input| terms(input.0)).flatten());
    inputs.sort_unstable();
    inputs.dedup();
    if inputs.len() > MOST_INPUTS {
        return unsupported(format!("{} components of vertex inputs (the limit is {MOST_INPUTS})", inputs.len()));
    }
    let length = |builtin| length_of(builtin, survey.outputs.iter().copied());
    let (clip_distances, cull_distances) = (length(Builtin::ClipDistance), length(Builtin::CullDistance));
    let mut varyings = Vec::from_iter((0..clip_distances + cull_distances).step_by(4).map(Varying::Distances));
    let mut locations = Vec::from_iter(survey.outputs.iter().filter_map(|slot| match *slot {
        Slot::Location(location, _) => Some(Varying::Location(location.into())),
        Slot::Builtin(..) => None,
    }));
    locations.sort_unstable();
    locations.dedup();
    varyings.extend(locations);
    Ok(VertexAbi {
        inputs,
        varyings: varyings.into_iter().map(Some).collect(),
        has_layer: length(Builtin::Layer) > 0,
        has_viewport_index: length(Builtin::ViewportIndex) > 0,
        has_point_size: length(Builtin::PointSize) > 0,
        clip_distances,
        cull_distances,
    })
}

impl<'a> Selector<'a> {
    fn vertex(&self) -> &'a VertexAbi {
        let StageAbi::Vertex(vertex) = &self.interface.metadata.stage else { unreachable!("it is a vertex shader") };
        vertex
    }

    pub(super) fn vertex_input(&mut self, slot: Slot) -> Option<Source> {
        let row = |input| {
            Some(payload_row(self.metadata.vertex_input(self.vertex().inputs.binary_search(&input?).ok()?), Type::Ud))
        };
        match terms(slot).map(row) {
            [Some(id), Some(base)] => Some(self.alu(Op::Add, Type::Ud, &[id, base])),
            [only, _] => only,
        }
    }

    /// The dwords of the vertex's entry in the URB, from the header on.
    fn entry(&self) -> Vec<Source> {
        let builtin = |builtin, index: u32| self.output(Slot::Builtin(builtin, index as u8));
        let mut words = vec![int(0)];
        words.extend(
            [Builtin::Layer, Builtin::ViewportIndex, Builtin::PointSize].map(|it| builtin(it, 0).unwrap_or(int(0))),
        );
        words.extend((0..4).map(|axis| builtin(Builtin::Position, axis).unwrap_or(Source::UNDEFINED)));
        let VertexAbi { ref varyings, clip_distances, .. } = *self.vertex();
        for (varying, component) in
            varyings.iter().flat_map(|&varying| (0..4).map(move |component| (varying, component)))
        {
            let word = match varying {
                Some(Varying::Location(location)) => self.output(Slot::Location(location as u8, component as u8)),
                Some(Varying::Distances(first)) => match (first + component).checked_sub(clip_distances) {
                    Some(index) => builtin(Builtin::CullDistance, index),
                    None => builtin(Builtin::ClipDistance, first + component),
                },
                _ => None,
            };
            words.push(word.unwrap_or(Source::UNDEFINED));
        }
        words
    }

    pub(super) fn write_vertex(&mut self) {
        let entry = self.entry();
        for (pair, words) in entry.chunks(8).enumerate() {
            let slot = 2 * pair as u16;
            let message = match self.gpu {
                Gpu::Dg2 => Message::Urb(Urb { slot, has_offsets: false, has_channel_masks: false }),
                Gpu::Xe2 => Message::Lsc(Lsc {
                    cache: Lsc::uncached(self.gpu),
                    offset: 16 * i32::from(slot),
                    ..Lsc::new(Unit::Urb, Access::Store(words.len() as u8), Surface::Flat)
                }),
            };
            let (handles, is_last) =
                (payload_row(self.metadata.urb_handles(), Type::Ud), 8 * (pair + 1) >= entry.len());
            let payloads =
                [if is_last { self.lane_payload(&[handles]) } else { (handles, 1) }, self.lane_payload(words)];
            self.send_for_lanes(
                Envelope::new(message, Bound::FLAT, 0, if is_last { u8::MAX } else { state::OUTPUTS }),
                0,
                payloads,
            );
        }
        self.end_with_last_message();
    }
}
