//! What the driver sets up: the uniforms, the tables of surfaces and samplers, and the memory behind them.

use std::collections::BTreeMap;

use prismc_machine::sim::{AddressSpace, PrivateMemory, Word, word_or_undefined};
use prismc_workload::{Buffer, Image, Launch, Resources, Sampler, Slot, Workload};

use super::{Result, fault};
use crate::abi::{ComputeAbi, Descriptor, Descriptors, Metadata, Placement, StageAbi, Uniform};
use crate::isa::Surface;

pub(super) const SCRATCH_HANDLE: u32 = 0x0012_3440;
pub(super) const SAMPLER_TABLE: u32 = 0x0003_1000;
const SAMPLER_BYTES: u32 = 16;
/// The bindless handles of set `n` start at `n + 1` times this.
const SET_SPACING: u32 = 1 << 26;
const PUSH_CONSTANTS: u64 = Resources::DEVICE_ADDRESSES.end + 0x1_0000_0040;
const CONSTANTS: u64 = PUSH_CONSTANTS + (1 << 32);

/// What a surface is.
#[derive(Clone, Copy)]
pub(super) enum Bound {
    /// Nothing that the workload has. It reads as zeros.
    Null,
    /// Its address and its size.
    Buffer(u64, u64),
    Image(Slot),
}

pub(super) struct Device<'a> {
    descriptors: &'a Descriptors,
    pub workload: &'a Workload,
    buffers: BTreeMap<Slot, Bound>,
    constant_bytes: u64,
    pub uniforms: Vec<Word>,
    pub memory: AddressSpace,
    pub images: BTreeMap<Slot, Image>,
    /// Of the workgroup that is running.
    pub shared: PrivateMemory,
}

impl<'a> Device<'a> {
    pub fn new(bytes: &[u8], metadata: &'a Metadata, workload: &'a Workload) -> Result<Self> {
        check_uniforms(metadata)?;
        let mut memory = AddressSpace::new(&workload.resources)?;
        memory.add_push_constants(PUSH_CONSTANTS, &workload.push_constants);
        let constants = bytes.get(metadata.constants_start() as usize..).unwrap_or_default();
        memory.add_table(CONSTANTS, Buffer { bytes: constants.to_vec() });
        Ok(Device {
            descriptors: &metadata.descriptors,
            workload,
            buffers: memory
                .buffers()
                .map(|(slot, address, size)| (slot, Bound::Buffer(address, size as u64)))
                .collect(),
            constant_bytes: constants.len() as u64,
            uniforms: metadata.uniforms.iter().map(|&it| word_or_undefined(uniform(it, workload))).collect(),
            memory,
            images: workload.resources.images.clone(),
            shared: PrivateMemory::new(0, Word::UNDEFINED),
        })
    }

    pub fn into_resources(self) -> Resources {
        let samplers = self.workload.resources.samplers.clone();
        let mut resources = Resources { images: self.images, samplers, ..Resources::default() };
        self.memory.write_back(&mut resources);
        resources
    }

    /// `handle` is what the message has in the address register.
    pub fn surface(&self, surface: Surface, handle: Option<u32>) -> Result<Bound> {
        let found = match (surface, handle) {
            (Surface::Table(index), _) if Some(index.into()) == self.descriptors.constants => {
                return Ok(Bound::Buffer(CONSTANTS, self.constant_bytes));
            }
            (Surface::Table(index), _) => self.find(false, Some(index.into()), 0),
            (Surface::Bindless, Some(handle)) => self.find(false, None, handle),
            _ => None,
        };
        Ok(match found.ok_or_else(|| fault!("names no surface that is declared"))? {
            (Descriptor::Buffer, slot) => self.buffers.get(&slot).copied().unwrap_or(Bound::Null),
            (_, slot) if self.images.contains_key(&slot) => Bound::Image(slot),
            _ => Bound::Null,
        })
    }

    /// The sampler with this index after the one that a message points to.
    pub fn sampler(&self, pointer: u32, index: u8) -> Result<Sampler> {
        let address = pointer.wrapping_add(u32::from(index) * SAMPLER_BYTES);
        let entry = (address < SET_SPACING).then(|| address.wrapping_sub(SAMPLER_TABLE) / SAMPLER_BYTES);
        let found = self.find(true, entry, address).filter(|_| pointer.is_multiple_of(32));
        let (_, slot) = found.ok_or_else(|| fault!("names no sampler that is declared"))?;
        Ok(self.workload.resources.samplers.get(&slot).copied().unwrap_or_default())
    }

    /// What has this entry of a table, or without one, this handle.
    fn find(&self, is_sampler: bool, entry: Option<u32>, handle: u32) -> Option<(Descriptor, Slot)> {
        let bindings = self.descriptors.bindings.iter();
        bindings.filter(|placed| (placed.descriptor == Descriptor::Sampler) == is_sampler).find_map(|placed| {
            let element = match (placed.placement, entry) {
                (Placement::Table(first), Some(entry)) => entry.checked_sub(first)?,
                (Placement::Bindless(offset), None) => {
                    let distance = handle.checked_sub(handles_of(placed.set)?.checked_add(offset)?)?;
                    let stride = placed.descriptor.handle_stride();
                    distance.is_multiple_of(stride).then_some(distance / stride)?
                }
                _ => return None,
            };
            (element < placed.count).then_some((placed.descriptor, Slot::new(placed.set, placed.binding).at(element)))
        })
    }
}

fn handles_of(set: u32) -> Option<u32> {
    set.checked_add(1)?.checked_mul(SET_SPACING)
}

/// `None` for one that makes no sense for the stage.
fn uniform(uniform: Uniform, workload: &Workload) -> Option<u32> {
    let word_of = |buffer: &Buffer, index: u32| buffer.read(4 * u64::from(index), 4) as u32;
    Some(match (uniform, &workload.launch) {
        (Uniform::Constant(bits), _) => bits,
        (Uniform::PushConstant(index), _) => word_of(&workload.push_constants, index),
        (Uniform::PushConstantAddress(high), _) => (PUSH_CONSTANTS >> (32 * u32::from(high))) as u32,
        (Uniform::Buffer(slot, index), _) => workload.resources.buffers.get(&slot).map_or(0, |it| word_of(it, index)),
        (Uniform::WorkgroupCount(axis), Launch::Compute { groups }) => *groups.get(usize::from(axis))?,
        (Uniform::SurfaceHandles(set) | Uniform::SamplerHandles(set), _) => handles_of(set)?,
        (Uniform::ViewIndex, _) => 0,
        _ => return None,
    })
}

/// Whether the hardware can push them.
fn check_uniforms(metadata: &Metadata) -> Result<()> {
    let is_compute = matches!(metadata.stage, StageAbi::Compute(_));
    let limit = if is_compute { ComputeAbi::INLINE_WORDS } else { Metadata::PUSHED_WORDS };
    if metadata.uniforms.len() > limit {
        return Err(fault!("{} uniforms are declared, and the limit is {limit}", metadata.uniforms.len()));
    }
    // A range of a buffer is known by its slot and by how far its words are from their places in the buffer.
    let (mut ranges, mut last) = (0, None);
    for (index, &uniform) in (0u32..).zip(&metadata.uniforms) {
        let range = match uniform {
            Uniform::Unused => continue,
            Uniform::Buffer(slot, word) => Some((slot, word.wrapping_sub(index))),
            _ => None,
        };
        let shares_block = last.is_some_and(|(_, block)| block == index / 8);
        if last.is_none_or(|(previous, _)| previous != range) {
            let is_misplaced = range.map_or(ranges > 0, |(_, distance)| is_compute || distance % 8 != 0);
            ranges += 1;
            if shares_block || is_misplaced || ranges > Metadata::PUSHED_RANGES {
                return Err(fault!("the uniform {index} does not fit the ranges that can be pushed"));
            }
        }
        last = Some((range, index / 8));
    }
    Ok(())
}
