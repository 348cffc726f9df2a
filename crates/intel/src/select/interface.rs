//! What does not depend on the width: where a shader's descriptors, uniforms, variables and varyings lie.

use std::cell::OnceCell;

use prismc_ir::{
    Builtin, Dim, Divergence, Function, IdVec, ImageKind, Interpolation, MemoryKinds, Op, Sampling, Shader, Slot,
    Space, Stage, Var,
};
use prismc_machine::target::CodeSettings;
use prismc_machine::variables::{RUNTIME_ARRAY_LENGTH, VariableLayout};

use super::pushed::{self, Pushed};
use super::shape::Shapes;
use super::stage::{fragment_inputs, vertex_abi};
use super::usage::Usage;
use super::{Result, unsupported};
use crate::Gpu;
use crate::abi::{ComputeAbi, Descriptor, Metadata, Placement, StageAbi, Uniform};
use crate::backend::width::has_second_colour;

/// Of a lane. With 32 of them, that is all the scratch memory that a thread can have.
const MOST_LOCAL_BYTES: u64 = 64 << 10;

pub(super) type Input = (Slot, Interpolation, Sampling);

pub(crate) struct Interface {
    pub(super) metadata: Metadata,
    pub variables: VariableLayout,
    pub(super) usage: Usage,
    pub(super) shapes: Shapes,
    /// Few shaders need it.
    pub(super) divergence: OnceCell<Divergence>,
    pub(super) pushed: Pushed,
    /// Of each variable's surface, and of its sampler.
    pub(super) placements: IdVec<Var, [Option<Placement>; 2]>,
    /// Whether a fragment shader keeps the covered pixels in a flag.
    pub(super) tracks_coverage: bool,
    /// The kinds of memory that it writes.
    pub(super) written: MemoryKinds,
}

/// What one walk finds.
#[derive(Default)]
pub(super) struct Survey {
    pub inputs: Vec<Input>,
    pub outputs: Vec<Slot>,
    /// Each with whether it is used as a sampler.
    resources: Vec<(Var, bool)>,
    written: MemoryKinds,
    pub discards: bool,
    asks_for_helpers: bool,
    pub reads_other_lanes: bool,
}

impl Survey {
    fn new(shader: &Shader) -> Self {
        let mut survey = Self::default();
        shader.func.walk(Function::BODY, &mut |value| {
            let op = shader.func[value].op;
            survey.reads_other_lanes |= op.is_convergent();
            match op {
                Op::Load(place) | Op::Store(place) | Op::Atomic(place, ..) => {
                    survey.resources.extend(place.var().map(|var| (var, false)));
                    survey.written |= match place.var().map(|var| shader.vars[var].space) {
                        _ if !op.has_side_effects() => MemoryKinds::empty(),
                        Some(Space::Local) => MemoryKinds::empty(),
                        Some(Space::Shared) => MemoryKinds::SHARED,
                        _ => MemoryKinds::BUFFER,
                    };
                }
                Op::ArrayLength(var) => survey.resources.push((var, false)),
                Op::Image(image) if image.kind != ImageKind::FragmentMask => {
                    survey.resources.push((image.image, false));
                    survey.resources.extend(image.kind.uses_sampler().then_some((image.sampler, true)));
                    survey.written |= if image.kind.writes() { MemoryKinds::IMAGE } else { MemoryKinds::empty() };
                }
                Op::Input(slot, interpolation, sampling) => {
                    survey.inputs.push((slot, interpolation, sampling));
                    survey.asks_for_helpers |= slot == Slot::Builtin(Builtin::HelperInvocation, 0);
                    survey.reads_other_lanes |= sampling == Sampling::AtOffset;
                }
                Op::Output(slot) => survey.outputs.push(slot),
                Op::Discard | Op::Demote => survey.discards = true,
                Op::IsHelper => survey.asks_for_helpers = true,
                _ => {}
            }
        });
        survey.inputs.sort_unstable();
        survey.inputs.dedup();
        survey
    }

    pub fn components_of(&self, wanted: Builtin) -> impl Iterator<Item = u8> {
        self.inputs.iter().filter_map(move |input| match input.0 {
            Slot::Builtin(builtin, component) if builtin == wanted => Some(component),
            _ => None,
        })
    }
}

impl Interface {
    pub fn new(shader: &Shader, gpu: Gpu, settings: &CodeSettings) -> Result<Self> {
        let survey = Survey::new(shader);
        let mut used = IdVec::filled(shader.vars.len(), false);
        survey.resources.iter().for_each(|&(var, _)| used[var] = true);
        let variables = VariableLayout::new(shader, |var| used[var]);
        variables.check(ComputeAbi::MOST_SHARED_BYTES.into(), MOST_LOCAL_BYTES)?;
        let stage = match shader.stage {
            Stage::Compute => StageAbi::Compute(ComputeAbi {
                workgroup_size: shader.workgroup_size,
                shared_bytes: variables.shared_bytes as u32,
                local_id_axes: survey
                    .components_of(Builtin::LocalInvocationId)
                    .max()
                    .map_or(0, |axis| u32::from(axis) + 1),
            }),
            Stage::Fragment => StageAbi::Fragment(fragment_inputs(&survey)?),
            _ => StageAbi::Vertex(vertex_abi(&survey)?),
        };
        let mut metadata = Metadata::new(gpu, gpu.native_width(), stage);
        if shader.stage == Stage::Fragment {
            let location = |slot: &Slot| if let Slot::Location(location, _) = *slot { u32::from(location) } else { 0 };
            metadata.descriptors.render_targets = survey.outputs.iter().map(location).max().unwrap_or(0) + 1;
            if metadata.descriptors.render_targets > 8 {
                return unsupported("a colour at a location above 7");
            } else if has_second_colour(shader) && std::mem::replace(&mut metadata.descriptors.render_targets, 1) > 2 {
                return unsupported("a second blend source beside other colours");
            }
        }
        let mut from_driver = Vec::from_iter(survey.components_of(Builtin::NumWorkgroups).map(Uniform::WorkgroupCount));
        from_driver.extend(survey.components_of(Builtin::ViewIndex).map(|_| Uniform::ViewIndex));
        let placements = place_descriptors(shader, &survey, &mut metadata, &mut from_driver);
        let usage = Usage::new(&shader.func);
        let pushed = pushed::choose(shader, &usage, &mut metadata, from_driver, settings.runs("push-uniforms"))?;
        let tracks_coverage = shader.stage == Stage::Fragment
            && (survey.discards || survey.asks_for_helpers || !survey.written.is_empty());
        Ok(Self {
            metadata,
            variables,
            usage,
            shapes: Shapes::new(shader),
            divergence: OnceCell::new(),
            pushed,
            placements,
            tracks_coverage,
            written: survey.written,
        })
    }
}

fn place_descriptors(
    shader: &Shader,
    survey: &Survey,
    metadata: &mut Metadata,
    from_driver: &mut Vec<Uniform>,
) -> IdVec<Var, [Option<Placement>; 2]> {
    let mut placements = IdVec::filled(shader.vars.len(), [None; 2]);
    for &(var, is_sampler) in &survey.resources {
        let (variable, placement) = (&shader.vars[var], &mut placements[var][usize::from(is_sampler)]);
        let descriptor = match variable.space {
            _ if placement.is_some() => continue,
            Space::Constant => {
                *placement = Some(Placement::Table(metadata.descriptors.place_constants()));
                continue;
            }
            Space::Uniform | Space::Storage => Descriptor::Buffer,
            Space::Resource if is_sampler => Descriptor::Sampler,
            Space::Resource => Descriptor::Image,
            _ => continue,
        };
        let (set, binding) = (variable.binding.set, variable.binding.binding);
        let count = shader.descriptor_array(var).map_or(1, |(_, length)| length.unwrap_or(RUNTIME_ARRAY_LENGTH));
        if let Placement::Bindless(_) = placement.insert(metadata.descriptors.place(set, binding, descriptor, count)) {
            let handles = if is_sampler { Uniform::SamplerHandles(set) } else { Uniform::SurfaceHandles(set) };
            from_driver.extend((!from_driver.contains(&handles)).then_some(handles));
        }
    }
    placements
}

/// Whether an image is read through the sampler, and not with typed messages.
pub(super) fn is_sampled(image: prismc_ir::ImageType) -> bool {
    !image.storage || image.dim == Dim::Subpass
}
