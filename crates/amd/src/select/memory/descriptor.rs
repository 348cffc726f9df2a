//! Loads descriptors where they are first needed, and keeps the recent ones.

use prismc_ir::{Block, Dim, MemTypeKind, Shader, Space, Value, Var, Variable};
use prismc_machine::variables::descriptor_count;
use prismc_machine::{Kind, Operand};
use smallvec::{SmallVec, smallvec};

use crate::abi::{self, DescriptorKind, DescriptorLayout, InputSgpr, POINTER_HIGH, PlacedBinding, UserSgpr};
use crate::backend::{SGPR, sgprs};
use crate::isa::Opcode::*;
use crate::isa::{Flags, Modifiers};
use crate::select::usage::Usage;
use crate::select::values::{Words, int};
use crate::select::{Result, Selector, unsupported};

/// The SGPRs that may be tied up in descriptors for later use. Past that, loading again beats spilling.
const KEPT_SGPRS: u32 = 64;
/// The words of the widest scalar load.
const WIDEST_LOAD: u8 = 16;

/// The layout of the sets that hold the shader's variables, used or not.
pub(in crate::select) fn descriptor_layout(shader: &Shader) -> DescriptorLayout {
    let bound = shader.vars.pairs().filter(|(_, variable)| variable.space.has_descriptors());
    DescriptorLayout::new(bound.map(|(var, variable)| {
        let kind = match shader.types[shader.content_type(var)] {
            _ if variable.space != Space::Resource => DescriptorKind::Buffer,
            MemTypeKind::Image(image) | MemTypeKind::SampledImage(image) if image.dim == Dim::Buffer => {
                DescriptorKind::TexelBuffer
            }
            MemTypeKind::Image(image) if image.storage && image.dim != Dim::Subpass => DescriptorKind::StorageImage,
            MemTypeKind::Image(_) => DescriptorKind::SampledImage,
            MemTypeKind::SampledImage(_) => DescriptorKind::CombinedImageSampler,
            _ => DescriptorKind::Sampler,
        };
        let count = descriptor_count(shader, var);
        abi::Binding { set: variable.binding.set, binding: variable.binding.binding, kind, count }
    }))
}

fn placed_binding(shader: &Shader, layout: &DescriptorLayout, var: Var) -> Option<PlacedBinding> {
    let Variable { binding, space, .. } = shader.vars[var];
    layout.find(binding.set, binding.binding, space != Space::Resource).copied()
}

/// Which descriptor of a binding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Descriptor {
    Buffer,
    Image,
    Fmask,
    Sampler,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    Pointer(UserSgpr),
    ConstantData,
    Descriptor { set: u32, offset: u32, index: Option<Value> },
    ElementOffset { index: Value, stride: u32 },
}

#[derive(Clone, Copy)]
struct Entry {
    key: Key,
    operand: Operand,
    /// That of the scope which loaded it.
    depth: u32,
}

/// Where a descriptor lies in its set.
#[derive(Clone, Copy)]
struct Span {
    offset: u32,
    words: u8,
}

impl Span {
    /// An index out of bounds may put a descriptor at the very end of the offsets, which is not next to their start.
    fn end(self) -> u32 {
        self.offset.saturating_add(4 * u32::from(self.words))
    }
}

/// A binding that is one descriptor, and so can share a load with its neighbours.
#[derive(Clone, Copy)]
struct Single {
    var: Var,
    /// The block that uses it first.
    block: Block,
    set: u32,
    span: Span,
}

impl Single {
    fn place(&self) -> (u32, u32, u32) {
        (self.block.0, self.set, self.span.offset)
    }
}

pub(in crate::select) struct DescriptorCache {
    /// What has been loaded in the open blocks, least recently used first.
    entries: Vec<Entry>,
    /// Sorted by place.
    singles: Vec<Single>,
    depth: u32,
    /// The block being selected.
    pub block: Block,
}

impl DescriptorCache {
    pub(in crate::select) fn new(shader: &Shader, usage: &Usage, layout: &DescriptorLayout) -> Self {
        let single = |(var, variable): (Var, &Variable)| {
            let block = usage.vars[var].first_block.filter(|_| variable.space.has_descriptors())?;
            let placed = placed_binding(shader, layout, var)?;
            let span = Span { offset: placed.offset, words: (placed.stride() / 4) as u8 };
            (placed.binding.count == 1 && span.words <= 8).then_some(Single {
                var,
                block,
                set: placed.binding.set,
                span,
            })
        };
        let mut singles: Vec<_> = shader.vars.pairs().filter_map(single).collect();
        singles.sort_by_key(Single::place);
        singles.dedup_by_key(|single| single.place());
        DescriptorCache { entries: Vec::new(), singles, depth: 0, block: Block::default() }
    }

    pub(in crate::select) fn begin_scope(&mut self) -> u32 {
        self.depth += 1;
        self.depth
    }

    pub(in crate::select) fn end_scope(&mut self, scope: u32) {
        self.entries.retain(|entry| entry.depth < scope);
        self.depth = scope - 1;
    }

    fn get(&mut self, key: Key) -> Option<Operand> {
        let entry = self.entries.remove(self.entries.iter().position(|entry| entry.key == key)?);
        self.entries.push(entry);
        Some(entry.operand)
    }

    fn insert(&mut self, key: Key, operand: Operand) -> Operand {
        self.entries.push(Entry { key, operand, depth: self.depth });
        while self.entries.iter().map(|entry| u32::from(entry.operand.size())).sum::<u32>() > KEPT_SGPRS {
            let oldest =
                self.entries.iter().position(|entry| !matches!(entry.key, Key::Pointer(_) | Key::ConstantData));
            self.entries.remove(oldest.unwrap_or(0));
        }
        operand
    }

    /// A descriptor and those next to it that this block has yet to load, as far as they make one load.
    fn with_neighbours(&self, set: u32, wanted: Span) -> SmallVec<[Span; 4]> {
        let index_of = |offset| self.singles.partition_point(|single| single.place() < (self.block.0, set, offset));
        let reach = 4 * u32::from(WIDEST_LOAD);
        let near =
            &self.singles[index_of(wanted.offset.saturating_sub(reach))..index_of(wanted.offset.saturating_add(reach))];
        let is_new = |single: &&Single| {
            let key = Key::Descriptor { set, offset: single.span.offset, index: None };
            self.entries.iter().all(|entry| entry.key != key)
        };
        let others: SmallVec<[&Single; 8]> = near.iter().filter(is_new).collect();

        let (mut run, mut words): (SmallVec<[Span; 4]>, u8) = (smallvec![wanted], wanted.words);
        let mut best = run.clone();
        loop {
            let (start, end) = (run[0].offset, run[run.len() - 1].end());
            let joins = |span: Span| words + span.words <= WIDEST_LOAD && (span.offset == end || span.end() == start);
            let next = others.iter().filter(|other| joins(other.span)).min_by_key(|other| other.var);
            let Some(&&Single { span, .. }) = next else { return best };
            run.insert(if span.offset < start { 0 } else { run.len() }, span);
            words += span.words;
            if words.is_power_of_two() {
                best.clone_from(&run);
            }
        }
    }
}

impl Selector<'_> {
    /// A pointer from the driver, widened to 64 bits.
    pub(in crate::select) fn pointer(&mut self, sgpr: UserSgpr) -> Operand {
        self.descriptors.get(Key::Pointer(sgpr)).unwrap_or_else(|| {
            let low = self.input_sgpr(InputSgpr::User(sgpr));
            let pointer = self.tuple(SGPR, &[low, int(POINTER_HIGH)]);
            self.descriptors.insert(Key::Pointer(sgpr), pointer)
        })
    }

    pub(super) fn constant_data_pointer(&mut self) -> Operand {
        self.descriptors.get(Key::ConstantData).unwrap_or_else(|| {
            let pointer = self.out.temp(sgprs(2)).into();
            self.push(p_constant_address, Modifiers::default(), &[pointer], &[]);
            self.descriptors.insert(Key::ConstantData, pointer)
        })
    }

    /// One descriptor of a variable. The index must be uniform.
    pub(super) fn descriptor(&mut self, var: Var, which: Descriptor, index: Option<Value>) -> Result<Operand> {
        let binding = self.shader.vars[var].binding;
        let Some(placed) = placed_binding(self.shader, &self.metadata.descriptors, var) else {
            return unsupported("a descriptor without a binding");
        };
        let (start, size) = match which {
            Descriptor::Buffer => (placed.offset, 4),
            Descriptor::Image => (placed.offset, 8),
            Descriptor::Fmask => (placed.offset.saturating_add(abi::FMASK_OFFSET), 8),
            Descriptor::Sampler => (placed.sampler_offset(), 4),
        };
        let element = index.and_then(|index| self.func.constant(index));
        let offset = start.wrapping_add((element.unwrap_or(0) as u32).wrapping_mul(placed.stride()));
        let index = index.filter(|_| element.is_none());
        let key = Key::Descriptor { set: binding.set, offset, index };
        if let Some(descriptor) = self.descriptors.get(key).filter(|descriptor| descriptor.size() == size) {
            return Ok(descriptor);
        }
        let pointer = self.pointer(UserSgpr::DescriptorSet(binding.set));
        if let Some(index) = index {
            let element = self.element_offset(index, placed.stride());
            let descriptor = self.scalar_load(pointer, element, offset, size, Flags::PRIVATE);
            return Ok(self.descriptors.insert(key, descriptor));
        }
        let run = self.descriptors.with_neighbours(binding.set, Span { offset, words: size });
        let all =
            self.scalar_load(pointer, int(0), run[0].offset, run.iter().map(|span| span.words).sum(), Flags::PRIVATE);
        if run.len() == 1 {
            return Ok(self.descriptors.insert(key, all));
        }
        let parts: Words = run.iter().map(|span| self.out.temp(sgprs(span.words)).into()).collect();
        self.out.push(Kind::Split, &parts, &[all]);
        for (&Span { offset, .. }, &part) in run.iter().zip(&parts) {
            self.descriptors.insert(Key::Descriptor { set: binding.set, offset, index }, part);
        }
        Ok(parts[run.partition_point(|span| span.offset < offset)])
    }

    /// An image and its sampler share this product.
    fn element_offset(&mut self, index: Value, stride: u32) -> Operand {
        let key = Key::ElementOffset { index, stride };
        self.descriptors.get(key).unwrap_or_else(|| {
            let index = self.operand(index);
            let offset = self.salu(s_mul_i32, &[index, int(stride)]);
            self.descriptors.insert(key, offset)
        })
    }
}
