//! Loads descriptors where they are first needed, and keeps the recent ones.

use prismc_ir::{Block, Dim, MemTypeKind, Shader, Space, Value, Var, Variable};
use prismc_machine::variables::RUNTIME_ARRAY_LENGTH;
use prismc_machine::{Kind, Operand};
use smallvec::{SmallVec, smallvec};

use crate::abi::{self, DescriptorKind, DescriptorLayout, InputSgpr, POINTER_HIGH, PlacedBinding, UserSgpr};
use crate::backend::{SGPR, sgprs};
use crate::isa::Opcode::*;
use crate::isa::{Flags, Modifiers};
use crate::select::values::{Words, int};
use crate::select::{Result, Selector, unsupported};

/// The SGPRs that may be tied up in descriptors for later use. Past that, loading again beats spilling.
const KEPT_SGPRS: u32 = 64;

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
        let count = shader.descriptor_array(var).map_or(1, |(_, length)| length.unwrap_or(RUNTIME_ARRAY_LENGTH));
        abi::Binding { set: variable.binding.set, binding: variable.binding.binding, kind, count }
    }))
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
}

/// What has been loaded in the open blocks, least recently used first.
#[derive(Default)]
pub(in crate::select) struct DescriptorCache {
    entries: Vec<(Key, Operand, u32)>,
    depth: u32,
    /// The block being selected.
    pub block: Block,
}

impl DescriptorCache {
    pub(in crate::select) fn begin_scope(&mut self) -> u32 {
        self.depth += 1;
        self.depth
    }

    pub(in crate::select) fn end_scope(&mut self, scope: u32) {
        self.entries.retain(|&(_, _, depth)| depth < scope);
        self.depth = scope - 1;
    }

    fn get(&mut self, key: Key) -> Option<Operand> {
        let entry = self.entries.remove(self.entries.iter().position(|entry| entry.0 == key)?);
        self.entries.push(entry);
        Some(entry.1)
    }

    fn insert(&mut self, key: Key, operand: Operand) -> Operand {
        self.entries.push((key, operand, self.depth));
        while self.entries.iter().map(|entry| u32::from(entry.1.size())).sum::<u32>() > KEPT_SGPRS {
            let oldest = self.entries.iter().position(|entry| matches!(entry.0, Key::Descriptor { .. }));
            self.entries.remove(oldest.unwrap_or(0));
        }
        operand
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

    fn placed_binding(&self, var: Var) -> Option<PlacedBinding> {
        let Variable { binding, space, .. } = self.shader.vars[var];
        self.metadata.descriptors.find(binding.set, binding.binding, space != Space::Resource).copied()
    }

    /// One descriptor of a variable. The index must be uniform.
    pub(super) fn descriptor(&mut self, var: Var, which: Descriptor, index: Option<Value>) -> Result<Operand> {
        let binding = self.shader.vars[var].binding;
        let Some(placed) = self.placed_binding(var) else {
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
        let run = self.neighbours(binding.set, offset, size);
        let all = self.scalar_load(pointer, int(0), run[0].0, run.iter().map(|&(_, size)| size).sum(), Flags::PRIVATE);
        if run.len() == 1 {
            return Ok(self.descriptors.insert(key, all));
        }
        let parts: Words = run.iter().map(|&(_, size)| self.out.temp(sgprs(size)).into()).collect();
        self.out.push(Kind::Split, &parts, &[all]);
        for (&(offset, _), &part) in run.iter().zip(&parts) {
            self.descriptors.insert(Key::Descriptor { set: binding.set, offset, index }, part);
        }
        Ok(parts[run.partition_point(|&(start, _)| start < offset)])
    }

    /// The offsets and sizes of a descriptor and of those next to it that this block has yet to load, as far as they
    /// make one load.
    fn neighbours(&self, set: u32, offset: u32, size: u8) -> SmallVec<[(u32, u8); 4]> {
        let first_used_here =
            self.usage.vars.pairs().filter(|(_, uses)| uses.first_block == Some(self.descriptors.block));
        let placed = |(var, _): (Var, _)| {
            let variable = &self.shader.vars[var];
            let is_wanted = variable.space.has_descriptors() && variable.binding.set == set;
            let placed = is_wanted.then(|| self.placed_binding(var))??;
            let key = Key::Descriptor { set, offset: placed.offset, index: None };
            let is_new = self.descriptors.entries.iter().all(|entry| entry.0 != key);
            (is_new && placed.binding.count == 1 && placed.stride() <= 32)
                .then(|| (placed.offset, (placed.stride() / 4) as u8))
        };
        let others: SmallVec<[(u32, u8); 8]> = first_used_here.filter_map(placed).collect();
        // An index out of bounds may put a descriptor at the very end of the offsets, which is not next to their start.
        let end = |&(offset, size): &(u32, u8)| offset.saturating_add(4 * u32::from(size));
        let (mut run, mut words): (SmallVec<[(u32, u8); 4]>, u8) = (smallvec![(offset, size)], size);
        let mut best = run.clone();
        while let Some(next) = others
            .iter()
            .find(|other| words + other.1 <= 16 && (other.0 == end(&run[run.len() - 1]) || end(other) == run[0].0))
        {
            run.insert(if next.0 < run[0].0 { 0 } else { run.len() }, *next);
            words += next.1;
            if words.is_power_of_two() {
                best.clone_from(&run);
            }
        }
        best
    }

    /// An image and its sampler share this product.
    fn element_offset(&mut self, index: Value, stride: u32) -> Operand {
        let key = Key::Descriptor { set: u32::MAX, offset: stride, index: Some(index) };
        self.descriptors.get(key).unwrap_or_else(|| {
            let index = self.operand(index);
            let offset = self.salu(s_mul_i32, &[index, int(stride)]);
            self.descriptors.insert(key, offset)
        })
    }

    pub(in crate::select) fn array_length(&mut self, value: Value, var: Var) -> Result<()> {
        let tail = match &self.shader.types[self.shader.content_type(var)] {
            MemTypeKind::Struct(members) => members.last().map(|member| (member.offset, &self.shader.types[member.ty])),
            _ => None,
        };
        let Some((offset, &MemTypeKind::Array { stride: stride @ 1.., .. })) = tail else {
            return unsupported("the length of something else than a buffer's last array");
        };
        let descriptor = self.descriptor(var, Descriptor::Buffer, self.func.args(value).first().copied())?;
        let mut bytes = self.descriptor_word(descriptor, 2);
        if offset != 0 {
            bytes = self.salu(s_max_u32, &[bytes, int(offset)]);
            bytes = self.salu(s_sub_i32, &[bytes, int(offset)]);
        }
        let length = self.divide_size(bytes, stride);
        self.define(value, length);
        Ok(())
    }

    /// One word of a descriptor.
    pub(super) fn descriptor_word(&mut self, descriptor: Operand, index: usize) -> Operand {
        self.split(descriptor)[index]
    }

    /// Divides by a constant, with a 33-bit reciprocal where it is no power of two.
    pub(super) fn divide_size(&mut self, size: Operand, divisor: u32) -> Operand {
        let shift = divisor.ilog2();
        if divisor.is_power_of_two() {
            return self.shift(s_lshr_b32, v_lshrrev_b32, size, int(shift));
        }
        let reciprocal = ((1u128 << (33 + shift)) / u128::from(divisor) + 1) as u32;
        let high = self.either_unit(s_mul_hi_u32, v_mul_hi_u32, &[size, int(reciprocal)]);
        let rest = self.either_unit(s_sub_i32, v_sub_nc_u32, &[size, high]);
        let half = self.shift(s_lshr_b32, v_lshrrev_b32, rest, int(1));
        let sum = self.add(half, high);
        self.shift(s_lshr_b32, v_lshrrev_b32, sum, int(shift))
    }
}
