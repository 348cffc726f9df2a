//! What all parts of a shader agree on: where its descriptors, uniforms, variables and varyings lie.

use prismc_ir::{
    Builtin, Dim, Function, IdVec, ImageKind, Interpolation, IoLeaf, MemTypeKind, Op, Shader, Slot, Space, Stage, Var,
};
use prismc_machine::target::CodeSettings;
use prismc_machine::variables::{VariableLayout, descriptor_count};
use smallvec::{SmallVec, smallvec};

use super::{Result, unsupported};
use crate::Gpu;
use crate::abi::*;
use crate::backend::IDVS;
use crate::backend::uniforms::Uniforms;
use crate::isa::Architecture;

const MOST_STACK_BYTES: u64 = 1 << 20;
const MOST_SETS: u32 = 32;
/// What a handle has room for.
const MOST_DESCRIPTORS: u32 = 1 << 24;
/// In the table that Valhall keeps for the driver, and in Bifrost's first table of attributes, these come first.
pub(super) const ATTRIBUTE_SLOTS: u32 = 64;

pub(crate) struct Interface {
    pub metadata: Metadata,
    pub uniforms: Uniforms,
    pub variables: VariableLayout,
    pub outputs: Vec<Slot>,
    /// The locations of the outputs that are interpolated without perspective.
    pub without_perspective: Vec<u8>,
    /// Whether the shader writes to a buffer or an image.
    pub writes_memory: bool,
}

impl Interface {
    pub fn new(shader: &Shader, gpu: &'static Gpu, settings: &CodeSettings) -> Result<Self> {
        let (mut used, mut order) = (IdVec::filled(shader.vars.len(), false), Vec::new());
        let (mut outputs, mut writes_memory) = (Vec::new(), false);
        shader.func.walk(Function::BODY, &mut |value| {
            let op = shader.func[value].op;
            let vars = match op {
                Op::Load(place) | Op::Store(place) | Op::Atomic(place, ..) => [place.var(); 2],
                Op::ArrayLength(var) => [Some(var); 2],
                Op::Image(image) if image.kind != ImageKind::FragmentMask => [image.image, image.sampler].map(Some),
                Op::Output(slot) => return outputs.push(slot),
                _ => return,
            };
            writes_memory |=
                op.has_side_effects() && vars[0].is_none_or(|var| shader.vars[var].space.has_descriptors());
            order.extend(vars.into_iter().flatten().filter(|&var| !std::mem::replace(&mut used[var], true)));
        });
        let variables = VariableLayout::new(shader, |var| used[var]);
        variables.check(MOST_SHARED_BYTES.into(), MOST_STACK_BYTES)?;
        let (invocations, most) = (shader.invocations(), MOST_INVOCATIONS);
        if invocations > most {
            return unsupported(format!("a workgroup of {invocations} invocations (the limit is {most})"));
        }
        let stage = match shader.stage {
            Stage::Compute => StageAbi::Compute(ComputeAbi {
                workgroup_size: shader.workgroup_size,
                shared_bytes: variables.shared_bytes as u32,
            }),
            Stage::Fragment => StageAbi::Fragment(FragmentAbi::default()),
            _ => {
                // Bifrost's position buffer has room for nothing else, and a write must not happen in both parts.
                let has_extras =
                    outputs.iter().any(|slot| matches!(slot, Slot::Builtin(Builtin::PointSize | Builtin::Layer, _)));
                let can_split = !writes_memory && (!has_extras || gpu.architecture() == Architecture::Valhall);
                StageAbi::Vertex(VertexAbi { is_index_driven: can_split && settings.runs(IDVS), varyings: Vec::new() })
            }
        };
        let metadata = Metadata {
            gpu,
            stage,
            parts: Vec::new(),
            uniforms: Vec::new(),
            descriptors: place_descriptors(shader, &order, gpu.architecture())?,
            stack_bytes: variables.local_bytes.next_multiple_of(16) as u32,
        };
        Ok(Self {
            metadata,
            uniforms: Uniforms::default(),
            variables,
            outputs,
            without_perspective: without_perspective(shader),
            writes_memory,
        })
    }

    /// The place of a variable's sampler, or of its other descriptor, in its set or else in one of Bifrost's tables.
    pub(super) fn binding(&self, shader: &Shader, var: Var, is_sampler: bool, in_set: bool) -> PlacedBinding {
        let (kinds, binding) = (descriptors_of(shader, var), shader.vars[var].binding);
        let kind = if is_sampler { Descriptor::Sampler } else { kinds[0] };
        let is_it = |it: &&PlacedBinding| {
            (it.set, it.binding, it.descriptor) == (binding.set, binding.binding, kind)
                && matches!(it.table, Table::Set(_)) == in_set
        };
        *self.metadata.descriptors.iter().find(is_it).expect("every variable that is used has been placed")
    }
}

fn without_perspective(shader: &Shader) -> Vec<u8> {
    let outputs = shader.vars.pairs().filter(|(_, variable)| variable.space == Space::Output);
    let leaves = outputs.flat_map(|(var, _)| shader.io_leaves(var).unwrap_or_default());
    let location = |leaf: IoLeaf| match (leaf.slot, leaf.interpolation) {
        (Slot::Location(location, _), Interpolation::NoPerspective) if leaf.scalar.is_float() => Some(location),
        _ => None,
    };
    leaves.filter_map(location).collect()
}

fn descriptors_of(shader: &Shader, var: Var) -> SmallVec<[Descriptor; 2]> {
    use Descriptor::*;
    match (shader.vars[var].space, &shader.types[shader.content_type(var)]) {
        (space, _) if !space.has_descriptors() => smallvec![],
        (Space::Uniform, _) => smallvec![UniformBuffer],
        (Space::Storage, _) => smallvec![StorageBuffer],
        (_, MemTypeKind::Image(image) | MemTypeKind::SampledImage(image)) if image.dim == Dim::Buffer => {
            smallvec![TexelBuffer]
        }
        (_, MemTypeKind::Image(image)) if image.storage && image.dim != Dim::Subpass => smallvec![StorageImage],
        (_, MemTypeKind::Image(_)) => smallvec![Texture],
        (_, MemTypeKind::SampledImage(_)) => smallvec![Texture, Sampler],
        _ => smallvec![Sampler],
    }
}

/// A set has every binding that the shader declares, by number. Bifrost's own tables have those that are used, in the
/// order of use, and first the combined images and samplers: `VAR_TEX` has one small index for both.
fn place_descriptors(shader: &Shader, used: &[Var], architecture: Architecture) -> Result<Vec<PlacedBinding>> {
    let mut declared = Vec::from_iter(shader.vars.ids());
    declared.sort_by_key(|&var| (shader.vars[var].binding.set, shader.vars[var].binding.binding));
    let mut copied = if architecture == Architecture::Bifrost { used.to_vec() } else { Vec::new() };
    copied.sort_by_key(|&var| (shader.descriptor_array(var).is_some(), descriptors_of(shader, var).len() < 2));

    let mut placed: Vec<PlacedBinding> = Vec::new();
    for (var, in_set) in declared.into_iter().map(|var| (var, true)).chain(copied.into_iter().map(|var| (var, false))) {
        let prismc_ir::Binding { set, binding } = shader.vars[var].binding;
        let count = descriptor_count(shader, var);
        for descriptor in descriptors_of(shader, var) {
            let table = match descriptor {
                _ if in_set => Table::Set(set),
                Descriptor::StorageBuffer => continue,
                Descriptor::UniformBuffer => Table::UniformBuffers,
                Descriptor::Texture => Table::Textures,
                Descriptor::Sampler => Table::Samplers,
                Descriptor::StorageImage | Descriptor::TexelBuffer => Table::Images,
            };
            let new = PlacedBinding { set, binding, descriptor, count, table, first: 0, stride: 1 };
            match placed.iter_mut().find(|old| PlacedBinding { count, ..**old } == new) {
                Some(alias) => alias.count = alias.count.max(count),
                None => placed.push(new),
            }
        }
    }
    let mut ends = vec![(Table::Images, if shader.stage == Stage::Vertex { ATTRIBUTE_SLOTS } else { 0 })];
    for binding in &mut placed {
        let end = ends.iter().rfind(|end| end.0 == binding.table).map_or(0, |end| end.1);
        binding.first = end;
        if binding.set >= MOST_SETS || end.saturating_add(binding.count) > MOST_DESCRIPTORS {
            return unsupported(format!(
                "more than {MOST_SETS} descriptor sets, or {MOST_DESCRIPTORS} descriptors in one,"
            ));
        }
        ends.push((binding.table, end + binding.count));
    }
    Ok(placed)
}
