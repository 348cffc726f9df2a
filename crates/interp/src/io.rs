//! Stage inputs and outputs, as variables and in the lowered form.

use prismc_ir::{
    Builtin, Function, Interpolation, IoLeaf, Op, Sampling, Scalar, Shader, Slot, Space, Stage, Value, Var, eval,
};
use prismc_workload::{
    Barycentrics, Draw, Launch, Output, Outputs, Pixel, Triangle, barycentrics_at_offset, interpolate, lanes,
};

use crate::storage::{Word, lanes_below};
use crate::subgroup::Executor;

/// The layers that Vulkan promises a framebuffer. There are fewer viewports.
const LAYERS: u32 = 256;

/// The word of an [`Outcome`](prismc_workload::Outcome) that a shader's output slot stands for.
pub fn output_of(shader: &Shader, slot: Slot) -> Option<Output> {
    Some(match slot {
        Slot::Location(location, component) => {
            let (location, component) = (location.into(), component.into());
            let is_dual_source = || shader.vars.iter().any(|var| var.space == Space::Output && var.io.index == 1);
            match shader.stage {
                Stage::Fragment if location == 1 && is_dual_source() => {
                    Output::Color { location: 0, index: 1, component }
                }
                Stage::Fragment => Output::Color { location, index: 0, component },
                _ => Output::Varying { location, component },
            }
        }
        Slot::Builtin(Builtin::Position, component) => Output::Position(component.into()),
        Slot::Builtin(Builtin::PointSize, _) => Output::PointSize,
        Slot::Builtin(Builtin::ClipDistance, index) => Output::ClipDistance(index.into()),
        Slot::Builtin(Builtin::CullDistance, index) => Output::CullDistance(index.into()),
        Slot::Builtin(Builtin::Layer, _) => Output::Layer,
        Slot::Builtin(Builtin::ViewportIndex, _) => Output::ViewportIndex,
        Slot::Builtin(Builtin::FragDepth, _) => Output::Depth,
        Slot::Builtin(Builtin::FragStencilRef, _) => Output::Stencil,
        Slot::Builtin(Builtin::SampleMask, 0) => Output::SampleMask,
        Slot::Builtin(..) => return None,
    })
}

/// The path of an `interpolate`, and its offset if it has one.
pub(crate) fn split_interpolate(func: &Function, value: Value) -> (&[Value], Option<Value>) {
    match (func[value].op, func.args(value)) {
        (Op::Interpolate(_, Sampling::AtOffset), [path @ .., offset]) => (path, Some(*offset)),
        (Op::Interpolate(_, Sampling::AtSample), [path @ .., _]) | (_, path) => (path, None),
    }
}

/// The slot that holds the high half of a 64-bit scalar.
fn next_slot(slot: Slot) -> Slot {
    match slot {
        Slot::Location(location, component) => Slot::Location(location, component + 1),
        Slot::Builtin(builtin, component) => Slot::Builtin(builtin, component.wrapping_add(1)),
    }
}

impl Executor<'_> {
    /// Gives each lane's variables their initializers and inputs.
    pub fn initialize_variables(&mut self) {
        let program = self.program;
        for (var, variable) in program.shader.vars.pairs() {
            let Some(start) = program.private_offsets[var] else { continue };
            for lane in lanes(self.subgroup.launched) {
                let start = lane * program.private_size + start;
                if let Some(bytes) = &variable.initializer {
                    self.subgroup.private.initialize(start, bytes);
                }
                for leaf in program.leaves[var].iter().filter(|_| variable.space == Space::Input) {
                    let word = self.input_leaf(leaf, lane, None);
                    self.subgroup.private.write(start + leaf.offset as usize, leaf.scalar.bytes() as usize, word);
                }
            }
        }
    }

    /// The defined outputs of a lane that has finished.
    pub fn take_outputs(&mut self, lane: usize) -> Outputs {
        let program = self.program;
        let mut outputs = std::mem::take(&mut self.subgroup.outputs[lane]);
        for (var, _) in program.shader.vars.pairs().filter(|(_, variable)| variable.space == Space::Output) {
            let Some(start) = program.private_offsets[var] else { continue };
            for leaf in &program.leaves[var] {
                let offset = lane * program.private_size + start + leaf.offset as usize;
                let Some(bits) = self.subgroup.private.read(offset, leaf.scalar.bytes() as usize).known() else {
                    continue;
                };
                let bits = match leaf.scalar {
                    Scalar::F16 => eval::from_f64(Scalar::F32, eval::to_f64(Scalar::F16, bits)),
                    scalar if leaf.signed => scalar.signed(bits) as u64,
                    _ => bits,
                };
                outputs.extend(output_of(program.shader, leaf.slot).map(|output| (output, bits as u32)));
                if leaf.scalar.bits() == 64 {
                    outputs.extend(
                        output_of(program.shader, next_slot(leaf.slot)).map(|output| (output, (bits >> 32) as u32)),
                    );
                }
            }
        }
        // Nothing says where such a primitive goes, and hardware packs both indices into a few bits of one word.
        let indices = [Output::Layer, Output::ViewportIndex];
        if indices.iter().any(|index| outputs.get(index).is_some_and(|&index| index >= LAYERS)) {
            outputs.retain(|output, _| !indices.contains(output));
        }
        outputs
    }

    pub fn lowered_output(&mut self, data: Value, slot: Slot) {
        let Some(output) = output_of(self.program.shader, slot) else { return };
        for lane in lanes(self.subgroup.active & !self.poison(data)) {
            let bits = self.get(data, 0, lane).bits;
            self.subgroup.outputs[lane].insert(output, bits as u32);
        }
    }

    pub fn lowered_input(&mut self, value: Value, slot: Slot, interpolation: Interpolation, sampling: Sampling) {
        let args = self.program.func.args(value);
        self.define(value, |this, _, lane| {
            let offset = (sampling == Sampling::AtOffset).then(|| [0, 1].map(|axis| this.get(args[axis], 0, lane)));
            this.input(slot, interpolation, lane, offset)
        });
    }

    /// With one sample a pixel, only an offset moves the place that is read.
    pub fn interpolate(&mut self, value: Value, var: Var) {
        let (path, offset) = split_interpolate(self.program.func, value);
        let size = u64::from(self.scalar(value).bytes());
        self.define(value, |this, component, lane| {
            let at = this.path_offset(value, path, lane).map(|start| start + component as u64 * size);
            let leaf = this.program.leaves[var].iter().find(|leaf| Some(leaf.offset.into()) == at);
            let offset = offset.map(|offset| [0, 1].map(|axis| this.get(offset, axis, lane)));
            leaf.map_or(Word::UNDEFINED, |leaf| this.input_leaf(leaf, lane, offset))
        });
    }

    fn input_leaf(&self, leaf: &IoLeaf, lane: usize, offset: Option<[Word; 2]>) -> Word {
        let is_interpolated = matches!(leaf.scalar, Scalar::F16 | Scalar::F32);
        let interpolation = if is_interpolated { leaf.interpolation } else { Interpolation::Flat };
        let low = self.input(leaf.slot, interpolation, lane, offset);
        let bits = match leaf.scalar {
            Scalar::F16 => eval::from_f64(Scalar::F16, eval::to_f64(Scalar::F32, low.bits)),
            Scalar::I64 | Scalar::F64 => {
                low.bits | self.input(next_slot(leaf.slot), interpolation, lane, None).bits << 32
            }
            _ => low.bits,
        };
        Word { bits, ..low }
    }

    fn input(&self, slot: Slot, interpolation: Interpolation, lane: usize, offset: Option<[Word; 2]>) -> Word {
        let index = self.subgroup.first + lane;
        let word = match (slot, &self.program.workload.launch) {
            (Slot::Location(location, component @ 0..4), Launch::Vertex(draw)) => Some(
                draw.attribute(location.into(), draw.first_vertex.wrapping_add(index as u32))[usize::from(component)],
            ),
            (Slot::Location(location, component @ 0..4), Launch::Fragment(triangle)) => {
                let corners = match interpolation {
                    Interpolation::TimesW => triangle.varying_times_w(location.into(), component.into()),
                    _ => triangle.varying(location.into(), component.into()),
                };
                match interpolation {
                    Interpolation::Flat => Some(corners[0]),
                    _ => self
                        .barycentrics(interpolation, index, offset)
                        .map(|at| interpolate(corners.map(f32::from_bits), at).to_bits())
                        .map(|bits| self.interpolated(slot, bits, &corners, interpolation, offset.is_some())),
                }
            }
            (Slot::Location(..), _) => None,
            (Slot::Builtin(builtin, component), launch) => {
                let component = usize::from(component);
                self.common_builtin(builtin, component, lane).or_else(|| match launch {
                    Launch::Compute { groups } => self.compute_builtin(*groups, builtin, component, index as u32),
                    Launch::Vertex(draw) => vertex_builtin(draw, builtin, index as u32),
                    Launch::Fragment(triangle) => {
                        let bits = fragment_builtin(triangle, &self.program.pixels[index], builtin, component)?;
                        let is_interpolated =
                            matches!((builtin, component), (Builtin::FragCoord, 2..) | (Builtin::FragW, _));
                        Some(if is_interpolated { self.rasterized(slot, bits, &[bits]) } else { bits })
                    }
                })
            }
        };
        word.map_or(Word::UNDEFINED, Word::defined)
    }

    fn barycentrics(
        &self,
        interpolation: Interpolation,
        index: usize,
        offset: Option<[Word; 2]>,
    ) -> Option<Barycentrics> {
        let of = |index: usize| {
            let pixel = &self.program.pixels[index];
            if interpolation == Interpolation::NoPerspective { pixel.linear } else { pixel.perspective }
        };
        let Some([x, y]) = offset else { return Some(of(index)) };
        let offset = [x.known()?, y.known()?].map(|bits| f32::from_bits(bits as u32));
        Some(barycentrics_at_offset(of(index), [0, 1, 2].map(|lane| of(index & !3 | lane)), offset))
    }

    fn common_builtin(&self, builtin: Builtin, component: usize, lane: usize) -> Option<u32> {
        let size = self.program.subgroup_size;
        let mask = |mask: u64| (mask & lanes_below(size)).unbounded_shr(32 * component as u32) as u32;
        Some(match builtin {
            Builtin::ViewIndex | Builtin::DeviceIndex => 0,
            Builtin::SubgroupSize => size as u32,
            Builtin::SubgroupInvocationId => lane as u32,
            Builtin::SubgroupEqMask => mask(1 << lane),
            Builtin::SubgroupGeMask => mask(!lanes_below(lane)),
            Builtin::SubgroupGtMask => mask(!lanes_below(lane + 1)),
            Builtin::SubgroupLeMask => mask(lanes_below(lane + 1)),
            Builtin::SubgroupLtMask => mask(lanes_below(lane)),
            _ => return None,
        })
    }

    fn compute_builtin(&self, groups: [u32; 3], builtin: Builtin, component: usize, index: u32) -> Option<u32> {
        let size @ [width, height, depth] = self.program.shader.workgroup_size;
        let subgroup_size = self.program.subgroup_size as u32;
        let (x, row) = match self.program.shader.square_quads {
            true => (index / 4 * 2 % width + index % 2, index / 4 * 2 / width * 2 + index / 2 % 2),
            false => (index % width, index / width),
        };
        let local = *[x, row % height, row / height].get(component)?;
        let group = self.subgroup.group[component];
        Some(match builtin {
            Builtin::NumWorkgroups => groups[component],
            Builtin::WorkgroupId => group,
            Builtin::LocalInvocationId => local,
            Builtin::LocalInvocationIndex => row * width + x,
            Builtin::GlobalInvocationId => group.wrapping_mul(size[component]).wrapping_add(local),
            Builtin::NumSubgroups => (width * height * depth).div_ceil(subgroup_size),
            Builtin::SubgroupId => index / subgroup_size,
            _ => return None,
        })
    }
}

fn vertex_builtin(draw: &Draw, builtin: Builtin, index: u32) -> Option<u32> {
    Some(match builtin {
        Builtin::VertexIndex => draw.first_vertex.wrapping_add(index),
        Builtin::InstanceIndex => draw.base_instance.wrapping_add(draw.instance),
        Builtin::BaseVertex => draw.first_vertex,
        Builtin::BaseInstance => draw.base_instance,
        Builtin::DrawIndex => draw.draw_index,
        _ => return None,
    })
}

fn fragment_builtin(triangle: &Triangle, pixel: &Pixel, builtin: Builtin, component: usize) -> Option<u32> {
    Some(match builtin {
        Builtin::FragCoord => {
            [pixel.x as f32 + 0.5, pixel.y as f32 + 0.5, pixel.z, pixel.w.recip()].get(component)?.to_bits()
        }
        Builtin::FragW => pixel.w.to_bits(),
        // An input never changes. `is_helper` is what sees a demotion.
        Builtin::HelperInvocation => (!pixel.covered).into(),
        Builtin::FrontFacing => triangle.front_facing.into(),
        Builtin::SamplePosition => 0.5f32.to_bits(),
        Builtin::SampleMask => pixel.covered.into(),
        Builtin::SampleId | Builtin::PrimitiveId | Builtin::Layer | Builtin::ViewportIndex => 0,
        _ => return None,
    })
}
