//! Runs a vertex shader, and collects the words that it stores.

use prismc_machine::sim::{Word, lanes};
use prismc_workload::{Draw, Output, Outputs};

use super::driver::varying_indices;
use super::group::Group;
use super::{Result, Run, fault, known};
use crate::abi::{self, Varying, VertexAbi};
use crate::isa::{Decoded, Field, Inst, LANES, Opcode, Size};

impl Run<'_> {
    pub(super) fn draw(&mut self, program: &[Decoded], abi: &VertexAbi, draw: &Draw) -> Result<Vec<Option<Outputs>>> {
        let mut vertices = Vec::new();
        for first in (0..draw.vertex_count).step_by(LANES as usize) {
            let mut group = self.launch(draw.vertex_count - first)?;
            for (lane, index) in group.lanes.iter_mut().zip(first..) {
                lane.registers.set(abi::VERTEX_INDEX, Size::B32, Word::new(draw.first_vertex.wrapping_add(index)));
                lane.registers.set(abi::INSTANCE, Size::B32, Word::new(draw.instance));
                lane.outputs =
                    vec![Word::UNDEFINED; abi.clip_distances_index() as usize + usize::from(abi.clip_distances)];
            }
            self.run_alone(program, &mut group)?;
            if !group.has_ended_outputs {
                return Err(fault!("no instruction ended the vertex's outputs"));
            }
            vertices.extend(group.lanes.iter().map(|lane| Some(vertex_outputs(abi, &lane.outputs))));
        }
        Ok(vertices)
    }

    pub(super) fn store_output(&self, inst: &Inst, group: &mut Group) -> Result<()> {
        let is_store = inst.op.opcode == Opcode::StoreOutput;
        if std::mem::replace(&mut group.has_ended_outputs, !is_store || inst.op.has(Field::Last)) {
            return Err(fault!("the outputs have been ended"));
        }
        for lane in lanes(if is_store { group.active } else { 0 }) {
            let [data, index] = [0, 1].map(|source| self.reader(group, lane).word(inst.sources[source]));
            let output = group.lanes[lane].outputs.get_mut(known(index, "index")? as usize);
            *output.ok_or_else(|| fault!("the metadata has no output {}", index.bits))? = data;
        }
        Ok(())
    }
}

/// What is undefined is left out.
fn vertex_outputs(abi: &VertexAbi, words: &[Word]) -> Outputs {
    let at = |index: u32| words[index as usize];
    let mut all = Vec::from_iter((0..4).map(|axis| (Output::Position(axis), at(axis))));
    for (varying, first, count) in varying_indices(abi) {
        all.extend((0..count).filter_map(|component| match varying {
            Varying::Location(location) => Some((Output::Varying { location, component }, at(first + component))),
            Varying::CullDistances(n) => Some((Output::CullDistance(4 * n + component), at(first + component))),
            _ => None,
        }));
    }
    all.extend(abi.point_size.then(|| (Output::PointSize, at(abi.point_size_index()))));
    all.extend(abi.layer.then(|| (Output::Layer, at(abi.layer_index()).extract(0, 16, false))));
    all.extend(abi.viewport.then(|| (Output::ViewportIndex, at(abi.layer_index()).extract(16, 16, false))));
    all.extend((0..abi.clip_distances.into()).map(|n| (Output::ClipDistance(n), at(abi.clip_distances_index() + n))));
    all.into_iter().filter_map(|(output, word)| Some((output, word.defined()?))).collect()
}
