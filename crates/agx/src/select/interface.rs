//! What the two programs agree on: where descriptors, variables and uniforms lie.

use std::ops::Range;

use prismc_ir::{Dim, Function, IdVec, ImageKind, Op, Shader, Slot, Space, Stage, Type, Var};
use prismc_machine::Operand;
use prismc_machine::target::CodeSettings;
use prismc_machine::variables::{VariableLayout, descriptor_count};
use prismc_opt::preamble::{self, CostModel};
use rustc_hash::FxHashMap;

use super::facts::Fact;
use super::{Result, unsupported};
use crate::abi::*;
use crate::backend::OFFSET_BASES;
use crate::backend::given::FIRST_KEPT;
use crate::backend::uniforms::{LOW_HALVES, Uniforms};
use crate::isa::{OCCUPANCY, Size, UNIFORM_HALVES};

/// Spills need room on the stack too.
const MOST_LOCAL_BYTES: u64 = 112 << 10;
/// The least and the most uniform halves that the preamble leaves to constants.
const HALVES_FOR_CONSTANTS: (usize, usize) = (32, 128);
/// What the preamble may read from a descriptor: an address, or a bias and a few sizes.
const HALVES_FOR_DESCRIPTOR: u16 = 4;

pub(crate) struct Interface {
    pub stage: StageAbi,
    pub uniforms: Uniforms,
    pub descriptors: Vec<PlacedBinding>,
    pub variables: VariableLayout,
    pub has_preamble: bool,
    pub kept_halves: u16,
    /// The first half of each variable that the preamble keeps.
    pub(super) kept: FxHashMap<Var, u16>,
    /// The half after the last that holds a kept word.
    pub(super) kept_words_end: u16,
    /// What the main program has asked of the preamble, in order, and where it finds that.
    pub(super) wishes: Vec<(Fact, Operand)>,
    /// The halves below this are for wishes.
    pub(super) wishes_end: u16,
    /// How many of them may hold addresses with an offset, which the main program can do without.
    pub(super) spare_halves: u16,
    /// The state registers that are still free.
    pub(super) texture_states: Range<u32>,
    pub(super) sampler_states: Range<u32>,
    /// The halves that wishes are expected to take.
    expected_halves: u16,
    /// Those that are left to constants.
    constant_halves: u16,
    /// Whether the shader writes to a buffer or an image.
    pub(super) writes_memory: bool,
    /// Whether it reads a storage image.
    pub(super) reads_images: bool,
    /// It discards after early tests, and so keeps a mask of its own for the epilogue.
    pub keeps_samples: bool,
}

/// What a shader touches outside its registers.
struct Accesses {
    used: IdVec<Var, bool>,
    /// The locations that it reads, in order.
    attributes: Vec<u32>,
    /// How many locations it writes.
    varyings: u16,
    writes_memory: bool,
    reads_images: bool,
}

impl Accesses {
    fn of(shader: &Shader) -> Self {
        let (mut used, mut attributes) = (IdVec::filled(shader.vars.len(), false), Vec::new());
        let (mut writes_memory, mut reads_images, mut varyings) = (false, false, 0);
        shader.func.walk(Function::BODY, &mut |value| {
            let op = shader.func[value].op;
            let vars = match op {
                Op::Load(place) | Op::Store(place) | Op::Atomic(place, ..) => [place.var(); 2],
                Op::ArrayLength(var) => [Some(var); 2],
                Op::Image(image) => [image.image, image.sampler].map(Some),
                Op::Input(Slot::Location(location, _), ..) => return attributes.push(location.into()),
                Op::Output(slot) => return varyings += u16::from(matches!(slot, Slot::Location(_, 0))),
                _ => return,
            };
            reads_images |= matches!(op, Op::Image(image) if image.kind == ImageKind::Read);
            writes_memory |=
                op.has_side_effects() && vars[0].is_none_or(|var| shader.vars[var].space.has_descriptors());
            vars.into_iter().flatten().for_each(|var| used[var] = true);
        });
        attributes.sort_unstable();
        attributes.dedup();
        Self { used, attributes, varyings, writes_memory, reads_images }
    }
}

impl Interface {
    pub fn new(shader: &Shader, settings: &CodeSettings) -> Result<Self> {
        let Accesses { used, attributes, varyings, writes_memory, reads_images } = Accesses::of(shader);
        let variables = VariableLayout::new(shader, |var| used[var]);
        variables.check(MOST_SHARED_BYTES.into(), MOST_LOCAL_BYTES)?;
        let stage = stage_abi(shader, &variables, &attributes)?;
        let bound = || shader.vars.ids().filter(|&var| shader.vars[var].space.has_descriptors());
        let sets = bound().filter(|&var| used[var]).map(|var| shader.vars[var].binding.set.saturating_add(1)).max();
        if sets > Some(MOST_SETS) {
            return unsupported(format!("a descriptor set beyond the first {MOST_SETS}"));
        }
        let descriptors = place_bindings(bound().map(|var| binding_of(shader, var)).collect());
        // A store to a state register has 24 bits for the offset.
        let end = |it: &PlacedBinding| it.offset.saturating_add(it.count.saturating_mul(Descriptor::Sampled.bytes()));
        if descriptors.iter().any(|placed| end(placed) >> 24 != 0) {
            return unsupported("a descriptor set of more than 16 MiB");
        }
        let mut uniforms = Uniforms::new(driver_uniforms(shader.stage, &attributes, sets.unwrap_or(0)));
        if !variables.constant_data.is_empty() {
            let first = uniforms.take(Size::B64, LOW_HALVES).expect("the driver leaves most halves free");
            uniforms.set.push((first, Uniform::TablesAddress));
        }
        let descriptors_used = bound().filter(|&var| used[var]).count().min(LOW_HALVES.into()) as u16;
        let expected_halves = (HALVES_FOR_DESCRIPTOR * descriptors_used + varyings).min(LOW_HALVES - uniforms.end);
        let floats = shader.func.insts.iter().filter(|inst| matches!(inst.op, Op::Const(_)) && inst.ty == Type::F32);
        let floats = floats.count();
        let mut interface = Self {
            stage,
            uniforms,
            descriptors,
            variables,
            has_preamble: settings.runs(preamble::PASS.0),
            kept_halves: 0,
            kept_words_end: 0,
            kept: FxHashMap::default(),
            wishes: Vec::new(),
            wishes_end: LOW_HALVES,
            spare_halves: 0,
            texture_states: 0..TEXTURE_STATES,
            sampler_states: 1..SAMPLER_STATES,
            expected_halves,
            constant_halves: (2 * floats).clamp(HALVES_FOR_CONSTANTS.0, HALVES_FOR_CONSTANTS.1) as u16,
            writes_memory,
            keeps_samples: false,
            reads_images,
        };
        if settings.runs(OFFSET_BASES) {
            interface.spare_halves = LOW_HALVES - interface.uniforms.end - expected_halves;
        }
        Ok(interface)
    }

    /// The halves for the values that the IR's own preamble keeps.
    pub fn room_for_kept(&self) -> u16 {
        UNIFORM_HALVES - self.constant_halves - self.uniforms.end - self.expected_halves
    }

    /// Places those values, words first so that they are aligned.
    pub fn keep(&mut self, kept: &[(Var, Type)], model: &CostModel) {
        for is_wide in [true, false] {
            for &(var, ty) in kept.iter().filter(|(_, ty)| (ty.scalar.bits() > 16) == is_wide) {
                self.kept.insert(var, FIRST_KEPT + self.kept_halves);
                self.kept_halves += model.size(ty) as u16 / 2;
            }
            if is_wide {
                self.kept_words_end = FIRST_KEPT + self.kept_halves;
            }
        }
        self.wishes_end = LOW_HALVES.min(UNIFORM_HALVES - self.constant_halves - self.kept_halves);
        self.spare_halves = self.spare_halves.min(self.wishes_end - self.uniforms.end - self.expected_halves);
    }

    pub(super) fn binding(&self, shader: &Shader, var: Var) -> PlacedBinding {
        let found = self.descriptors.binary_search_by_key(&binding_of(shader, var).key(), PlacedBinding::key);
        self.descriptors[found.expect("every binding has been placed")]
    }
}

/// Selection fills in those of the vertex and the fragment stage.
fn stage_abi(shader: &Shader, variables: &VariableLayout, attributes: &[u32]) -> Result<StageAbi> {
    Ok(match shader.stage {
        Stage::Compute if shader.invocations() > OCCUPANCY[0].1.into() => {
            return unsupported(format!("a workgroup of {} invocations", shader.invocations()));
        }
        Stage::Compute => StageAbi::Compute(ComputeAbi {
            workgroup_size: shader.workgroup_size,
            shared_bytes: variables.shared_bytes as u32,
        }),
        Stage::Fragment => StageAbi::Fragment(FragmentAbi::default()),
        _ if attributes.len() > MOST_ATTRIBUTES => {
            return unsupported(format!("reading more than {MOST_ATTRIBUTES} vertex attributes"));
        }
        _ => StageAbi::Vertex(VertexAbi::default()),
    })
}

fn binding_of(shader: &Shader, var: Var) -> PlacedBinding {
    let descriptor = match (shader.vars[var].space, shader.image_type(var)) {
        (Space::Uniform | Space::Storage, _) => Descriptor::Buffer,
        (_, Some(image)) if image.dim == Dim::Buffer || (image.storage && image.dim != Dim::Subpass) => {
            Descriptor::Storage
        }
        _ => Descriptor::Sampled,
    };
    let prismc_ir::Binding { set, binding } = shader.vars[var].binding;
    let count = descriptor_count(shader, var);
    PlacedBinding { set, binding, descriptor, count, offset: 0 }
}
