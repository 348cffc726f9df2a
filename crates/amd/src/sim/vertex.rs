//! Runs vertex shaders as NGG primitive shaders in passthrough mode.

use prismc_machine::sim::{Word, lanes, low_lanes};
use prismc_workload::{Draw, Output, Outputs};

use super::stage::{Stage, exported_channels};
use super::wave::Wave;
use super::{Result, Run, fault};
use crate::abi::{InputSgpr, PositionExport, Varying, VertexAbi};
use crate::isa::{Flags, GS_ALLOC_REQ, Inst, Operand, Reg, Type, export};
use crate::limits::MAX_DISTANCES;

const VERTICES_PER_GROUP: u32 = 128;

/// What one wave has exported, and what it still must.
struct VertexStage<'a> {
    abi: &'a VertexAbi,
    positions: &'a [PositionExport],
    /// For the first wave of a group, until it has asked for export space: what `m0` must hold then.
    allocation: Option<u32>,
    /// The index in the group of the first lane's primitive, and the number of the group's vertices.
    first_primitive: u32,
    group_vertices: u32,
    /// The lanes that have yet to export their primitive.
    primitives_due: u64,
    /// For each position export, the lanes that have yet to make it.
    positions_due: [u64; 4],
    outputs: Vec<Outputs>,
}

impl VertexStage<'_> {
    /// The indices of a triangle's vertices in its group, as `exp prim` takes them.
    fn primitive(&self, lane: usize) -> u32 {
        let first = 3 * (self.first_primitive + lane as u32);
        (0..3).map(|corner| (first + corner).min(self.group_vertices - 1) << (10 * corner)).sum()
    }

    fn export_primitive(&mut self, wave: &Wave, inst: &Inst, exec: u64) -> Result<()> {
        if exec & !self.primitives_due != 0 || !inst.mods.has(Flags::DONE) {
            return Err(fault!("each primitive must be exported once, with `done`"));
        }
        self.primitives_due &= !exec;
        lanes(exec).try_for_each(|lane| match exported_channels(wave, inst, lane)[0] {
            Some(primitive) if primitive == self.primitive(lane) => Ok(()),
            _ => Err(fault!("lane {lane} does not pass its primitive through")),
        })
    }

    fn start_position(&mut self, index: usize, inst: &Inst, exec: u64) -> Result<PositionExport> {
        let &contents = self.positions.get(index).ok_or_else(|| fault!("the metadata has no such export"))?;
        if exec & !self.positions_due[index] != 0 {
            return Err(fault!("a position is exported twice"));
        }
        self.positions_due[index] &= !exec;
        let is_last = self.positions_due.iter().all(|due| due & exec == 0);
        if inst.mods.has(Flags::DONE) != is_last {
            return Err(fault!("the last position export, and no other, must have `done`"));
        }
        Ok(contents)
    }

    fn distance(&self, index: u32) -> Option<Output> {
        match index.checked_sub(self.abi.clip_distances) {
            None => Some(Output::ClipDistance(index)),
            Some(cull) => (cull < self.abi.cull_distances).then_some(Output::CullDistance(cull)),
        }
    }

    fn record_position(&mut self, contents: PositionExport, lane: usize, channel: u32, word: u32) {
        let outputs = match (contents, channel) {
            (PositionExport::Position, _) => [Some((Output::Position(channel), word)), None],
            (PositionExport::Distances(first), _) => {
                [self.distance(first + channel).map(|output| (output, word)), None]
            }
            (PositionExport::Miscellaneous, 0) => [self.abi.point_size.then_some((Output::PointSize, word)), None],
            (PositionExport::Miscellaneous, 2) => [
                self.abi.layer.then_some((Output::Layer, if self.abi.viewport_index { word & 0xffff } else { word })),
                self.abi.viewport_index.then_some((Output::ViewportIndex, word >> 16)),
            ],
            (PositionExport::Miscellaneous, _) => [None, None],
        };
        self.outputs[lane].extend(outputs.into_iter().flatten());
    }
}

impl Stage for VertexStage<'_> {
    fn send_message(&mut self, wave: &Wave, inst: &Inst) -> Result<()> {
        match self.allocation.take() {
            Some(wanted) if inst.mods.imm == GS_ALLOC_REQ => {
                match wave.defined_scalar(Operand::M0, Type::B32, "request")? {
                    request if request == u64::from(wanted) => Ok(()),
                    request => Err(fault!("m0 is {request:#x}, but the group needs {wanted:#x}")),
                }
            }
            _ => Err(fault!("the only message is one GS_ALLOC_REQ, from the first wave of a group")),
        }
    }

    fn export(&mut self, wave: &Wave, inst: &Inst, exec: u64) -> Result<()> {
        if exec == 0 {
            return Err(fault!("a vertex export without lanes can hang the chip"));
        }
        if self.allocation.is_some() {
            return Err(fault!("exports before GS_ALLOC_REQ"));
        }
        let (position, parameter) = match inst.mods.slot {
            export::PRIM => return self.export_primitive(wave, inst, exec),
            slot @ export::POS0..export::PRIM => {
                (Some(self.start_position(usize::from(slot - export::POS0), inst, exec)?), None)
            }
            slot => {
                let parameter =
                    slot.checked_sub(export::PARAM0).and_then(|index| self.abi.parameters.get(usize::from(index)));
                (None, Some(*parameter.ok_or_else(|| fault!("the metadata has no such export"))?))
            }
        };
        if inst.mods.has(Flags::COMPR) {
            return Err(fault!("a vertex export cannot be compressed"));
        }
        for lane in lanes(exec & wave.live) {
            for (channel, word) in (0..).zip(exported_channels(wave, inst, lane)) {
                match (word, position, parameter) {
                    (Some(word), Some(contents), _) => self.record_position(contents, lane, channel, word),
                    (Some(word), _, Some(Varying::Location(location))) => {
                        self.outputs[lane].insert(Output::Varying { location, component: channel }, word);
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn end(&self) -> Result<()> {
        match () {
            _ if self.allocation.is_some() => Err(fault!("the first wave of a group ends without GS_ALLOC_REQ")),
            _ if self.primitives_due != 0 => Err(fault!("ends without exporting every primitive")),
            _ if self.positions_due != [0; 4] => Err(fault!("ends without all position exports of every vertex")),
            _ => Ok(()),
        }
    }
}

impl Run<'_> {
    pub(super) fn draw(&mut self, abi: &VertexAbi, draw: &Draw) -> Result<Vec<Option<Outputs>>> {
        if abi.clip_distances.saturating_add(abi.cull_distances) > MAX_DISTANCES {
            return Err(fault!("more than {MAX_DISTANCES} clip and cull distances are declared"));
        }
        let (positions, wave_size) = (abi.position_exports(), self.metadata.wave.lanes());
        let mut invocations = Vec::new();
        for first_vertex in (0..draw.vertex_count).step_by(wave_size as usize) {
            let (group_start, before) =
                (first_vertex - first_vertex % VERTICES_PER_GROUP, first_vertex % VERTICES_PER_GROUP);
            let group_vertices = (draw.vertex_count - group_start).min(VERTICES_PER_GROUP);
            let group_primitives = group_vertices.div_ceil(3);
            let [vertices, primitives] =
                [group_vertices, group_primitives].map(|all| all.saturating_sub(before).min(wave_size));
            let (index, waves) = (before / wave_size, group_vertices.div_ceil(wave_size));
            let mut wave = self.launch(low_lanes(vertices), |input| match input {
                InputSgpr::GroupInfo => group_vertices << 12 | group_primitives << 22,
                _ => vertices | primitives << 8 | index << 24 | waves << 28,
            })?;
            let mut stage = VertexStage {
                abi,
                positions: &positions,
                allocation: (index == 0).then_some(group_primitives << 12 | group_vertices),
                first_primitive: before,
                group_vertices,
                primitives_due: low_lanes(primitives),
                positions_due: std::array::from_fn(|index| if index < positions.len() { wave.live } else { 0 }),
                outputs: vec![Outputs::new(); vertices as usize],
            };
            let mut set =
                |vgpr: u32, lane: usize, bits: u32| wave.set_vgpr(Reg::vgpr(vgpr as u16), lane, Word::new(bits));
            for lane in 0..vertices as usize {
                set(VertexAbi::VERTEX_ID_VGPR, lane, first_vertex + lane as u32);
                set(VertexAbi::INSTANCE_ID_VGPR, lane, draw.instance);
            }
            for lane in 0..primitives as usize {
                set(VertexAbi::PRIMITIVE_VGPR, lane, stage.primitive(lane));
                set(VertexAbi::PRIMITIVE_ID_VGPR, lane, group_start / 3 + before + lane as u32);
            }
            self.run_alone(&mut wave, &mut stage)?;
            invocations.extend(stage.outputs.into_iter().map(Some));
        }
        Ok(invocations)
    }
}
