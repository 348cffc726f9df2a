//! What does not depend on the width: where a shader's descriptors, uniforms, variables and varyings lie.

use std::cell::OnceCell;

use prismc_ir::{
    Builtin, Divergence, Function, IdVec, ImageKind, Interpolation, MemoryKinds, Op, Sampling, Shader, Slot, Space,
    Stage, Var,
};
use prismc_machine::target::CodeSettings;
use prismc_machine::variables::VariableLayout;

use super::placement::Placements;
use super::pushed::{self, Pushed};
use super::shape::Shapes;
use super::stage::{fragment_inputs, vertex_abi};
use super::usage::Usage;
use super::{PUSH_UNIFORMS, Result, unsupported};
use crate::Gpu;
use crate::abi::{ComputeAbi, Metadata, StageAbi, Uniform};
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
    pub(super) placements: Placements,
    pub(super) inputs: Vec<Input>,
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
            Stage::Fragment => StageAbi::Fragment(fragment_inputs(shader, &survey)?),
            _ => StageAbi::Vertex(vertex_abi(&survey)?),
        };
        let mut metadata = Metadata::new(gpu, gpu.native_width(), stage);
        if shader.stage == Stage::Fragment {
            metadata.descriptors.render_targets = render_targets(shader, &survey)?;
        }
        let mut from_driver = Vec::from_iter(survey.components_of(Builtin::NumWorkgroups).map(Uniform::WorkgroupCount));
        from_driver.extend(survey.components_of(Builtin::ViewIndex).map(|_| Uniform::ViewIndex));
        let placements = Placements::new(shader, &survey.resources, &mut metadata.descriptors, &mut from_driver);
        let usage = Usage::new(&shader.func);
        let pushed = pushed::choose(shader, &usage, &mut metadata, from_driver, settings.runs(PUSH_UNIFORMS))?;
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
            inputs: survey.inputs,
            tracks_coverage,
            written: survey.written,
        })
    }
}

/// How many entries of the binding table a fragment shader's colours take.
fn render_targets(shader: &Shader, survey: &Survey) -> Result<u32> {
    let location = |slot: &Slot| if let Slot::Location(location, _) = *slot { u32::from(location) } else { 0 };
    match (survey.outputs.iter().map(location).max().unwrap_or(0), has_second_colour(shader)) {
        (8.., _) => unsupported("a colour at a location above 7"),
        (2.., true) => unsupported("a second blend source beside other colours"),
        (_, true) => Ok(1),
        (last, false) => Ok(last + 1),
    }
}
