//! What the driver sets up: the uniforms, the descriptor sets, and the memory behind them.

use std::collections::BTreeMap;

use prismc_machine::sim::{AddressSpace, PrivateMemory, Word};
use prismc_workload::{Buffer, Image, Launch, Resources, RunError, Sampler, Slot, Workload};

use super::address::{self, CODE, PUSH_CONSTANTS, SAMPLE_POSITIONS};
use super::conversion::Conversion;
use super::descriptors::{self, Handle, Words};
use super::{Result, fault, word_or_undefined};
use crate::abi::{self, DESCRIPTOR_BYTES, Descriptor, Metadata, PlacedBinding, Table, UNIFORM_WORDS, Uniform};

const MOST_SETS: u32 = 59;
const MOST_SET_BYTES: u64 = 1 << 25;
const MOST_STACK_BYTES: u32 = 1 << 20;
/// The middle of the pixel, as two numbers in 8.8 fixed point.
const PIXEL_CENTER: u32 = 0x0080_0080;

pub(super) struct Device<'a> {
    placed: &'a [PlacedBinding],
    samplers: &'a BTreeMap<Slot, Sampler>,
    /// The address and the size of each.
    buffers: BTreeMap<Slot, (u64, u64)>,
    /// Bifrost can name twice as many as a shader has.
    pub uniforms: [Word; 2 * UNIFORM_WORDS],
    pub memory: AddressSpace,
    /// Sorted by slot.
    pub images: Vec<(Slot, Image)>,
    /// In bytes, by the number of the set.
    pub set_sizes: BTreeMap<u32, u64>,
    /// Of the workgroup that is running.
    pub shared: PrivateMemory,
    /// The outputs of each vertex of a draw.
    pub vertices: Vec<PrivateMemory>,
}

impl<'a> Device<'a> {
    pub fn new(bytes: &[u8], metadata: &'a Metadata, workload: &'a Workload) -> Result<Self> {
        if metadata.uniforms.len() > UNIFORM_WORDS {
            return Err(fault!("{} uniforms are declared, and the limit is {UNIFORM_WORDS}", metadata.uniforms.len()));
        }
        let resources = &workload.resources;
        if metadata.stack_bytes > MOST_STACK_BYTES || resources.images.len() > Conversion::MOST_IMAGES {
            let (stack, images) = (metadata.stack_bytes, resources.images.len());
            return Err(RunError::Unsupported(format!("a stack of {stack} bytes with {images} images")));
        }
        let memory = AddressSpace::new(resources)?;
        let mut device = Device {
            placed: &metadata.descriptors,
            samplers: &resources.samplers,
            buffers: memory.buffers().map(|(slot, address, size)| (slot, (address, size as u64))).collect(),
            uniforms: std::array::from_fn(|index| {
                word_or_undefined(metadata.uniforms.get(index).and_then(|&it| uniform(it, metadata, workload)))
            }),
            memory,
            images: resources.images.clone().into_iter().collect(),
            set_sizes: BTreeMap::new(),
            shared: PrivateMemory::new(0, Word::UNDEFINED),
            vertices: Vec::new(),
        };
        device.memory.add_table(CODE, Buffer { bytes: bytes.to_vec() });
        device.memory.add_push_constants(PUSH_CONSTANTS, &workload.push_constants);
        device.memory.add_table(SAMPLE_POSITIONS, Buffer::from_words([PIXEL_CENTER]));
        device.add_sets(metadata)?;
        Ok(device)
    }

    pub fn into_resources(self) -> Resources {
        let (images, samplers) = (self.images.into_iter().collect(), self.samplers.clone());
        let mut resources = Resources { images, samplers, ..Resources::default() };
        self.memory.write_back(&mut resources);
        resources
    }

    /// What the workload does not bind has a null descriptor.
    fn add_sets(&mut self, metadata: &Metadata) -> Result<()> {
        let mut sets: BTreeMap<u32, Buffer> = BTreeMap::new();
        for placed in self.placed {
            let Table::Set(set) = placed.table else { continue };
            let offset = |element: u32| {
                let index = u64::from(placed.first) + u64::from(element) * u64::from(placed.stride);
                index.saturating_mul(DESCRIPTOR_BYTES.into())
            };
            let end = offset(placed.count.saturating_sub(1)).saturating_add(DESCRIPTOR_BYTES.into());
            if set >= MOST_SETS || end > MOST_SET_BYTES {
                return Err(RunError::Unsupported(format!("descriptor set {set} of {end} bytes")));
            }
            let table = sets.entry(set).or_default();
            table.bytes.resize(table.bytes.len().max(end as usize), 0);
            for (element, words) in self.descriptors_of(placed, metadata) {
                (offset(element)..).step_by(4).zip(words).for_each(|(at, word)| table.write(at, 4, word.into()));
            }
        }
        for (set, table) in sets {
            self.set_sizes.insert(set, table.bytes.len() as u64);
            self.memory.add_table(address::set_address(set), table);
        }
        Ok(())
    }

    /// Each element of a binding that the workload has.
    fn descriptors_of(&self, placed: &PlacedBinding, metadata: &Metadata) -> Vec<(u32, Words)> {
        let (architecture, first) = (metadata.gpu.architecture(), Slot::new(placed.set, placed.binding));
        let slots = first..first.at(placed.count);
        match placed.descriptor {
            Descriptor::UniformBuffer | Descriptor::StorageBuffer => (self.buffers.range(slots))
                .map(|(slot, &(address, size))| (slot.element, descriptors::buffer(architecture, address, size as u32)))
                .collect(),
            Descriptor::Sampler => {
                self.samplers.range(slots).map(|(slot, _)| (slot.element, descriptors::SAMPLER)).collect()
            }
            kind => ((0..).zip(&self.images).filter(|(_, (slot, _))| slots.contains(slot)))
                .map(|(index, (slot, image))| (slot.element, descriptors::image(architecture, kind, image, index)))
                .collect(),
        }
    }

    /// The address and the size of a buffer. A null descriptor has the size 0.
    pub fn buffer(&self, handle: Handle) -> Result<(u64, u64)> {
        let slot = handle.slot(self.placed, &[Descriptor::UniformBuffer, Descriptor::StorageBuffer])?;
        Ok(self.buffers.get(&slot).copied().unwrap_or_default())
    }

    /// An image with its index, or `None` for a null descriptor.
    pub fn image(&self, handle: Handle, kinds: &[Descriptor]) -> Result<Option<(u32, &Image)>> {
        let slot = handle.slot(self.placed, kinds)?;
        let index = self.images.binary_search_by_key(&slot, |(slot, _)| *slot).ok();
        Ok(index.map(|index| (index as u32, &self.images[index].1)))
    }

    pub fn sampler(&self, handle: Handle) -> Result<Sampler> {
        Ok(self.samplers.get(&handle.slot(self.placed, &[Descriptor::Sampler])?).copied().unwrap_or_default())
    }
}

/// `None` for one that makes no sense for the stage.
fn uniform(uniform: Uniform, metadata: &Metadata, workload: &Workload) -> Option<u32> {
    let half = |address: u64, high: bool| (address >> (32 * u32::from(high))) as u32;
    Some(match (uniform, &workload.launch) {
        (Uniform::Constant(bits), _) => bits,
        (Uniform::PushConstant(index), _) => workload.push_constants.read(4 * u64::from(index), 4) as u32,
        (Uniform::SetAddress(set @ ..MOST_SETS, high), _) => half(address::set_address(set), high),
        (Uniform::ConstantsAddress(high), _) => half(CODE + metadata.parts.last()?.code.end as u64, high),
        (Uniform::PushConstantAddress(high), _) => half(PUSH_CONSTANTS, high),
        (Uniform::WorkgroupCount(axis), Launch::Compute { groups }) => *groups.get(usize::from(axis))?,
        (Uniform::ViewportScale(axis), _) => abi::VIEWPORT_SCALE.get(usize::from(axis))?.to_bits(),
        (Uniform::ViewportOffset(axis), _) => abi::VIEWPORT_OFFSET.get(usize::from(axis))?.to_bits(),
        (Uniform::BaseVertex, Launch::Vertex(draw)) => draw.first_vertex,
        (Uniform::BaseInstance, Launch::Vertex(draw)) => draw.base_instance,
        (Uniform::DrawIndex, Launch::Vertex(draw)) => draw.draw_index,
        (Uniform::ViewIndex | Uniform::Layer, _) => 0,
        _ => return None,
    })
}
