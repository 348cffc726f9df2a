//! What the driver sets up: descriptors, the tables that user SGPRs point at, and the images behind them.

use prismc_machine::sim::{AddressSpace, Word};
use prismc_workload::{Buffer, Draw, Image, ImageDim, Launch, Resources, RunError, Sampler, Slot, Workload};

use super::{Result, Run, fault};
use crate::abi::{self, DescriptorKind, Metadata, PlacedBinding, StageAbi, UserSgpr};

/// The hardware ignores the top 16 bits of an address.
pub(super) const ADDRESS_MASK: u64 = (1 << 48) - 1;
pub(super) const CODE_ADDRESS: u64 = 0x6000_0000_0000;
const VERTEX_DATA_ADDRESS: u64 = 0x6100_0000_0000;
/// Texel buffers get addresses from here on, 256 bytes apart. No memory lies behind them.
const TEXEL_BUFFER_ADDRESS: u64 = 0x6200_0000_0000;
/// The low half is near the top, so that the prologue's carry matters.
const SCRATCH_ADDRESS: u64 = 0xffff_8001_ffff_f000;
/// The words that scratch set-up starts from: the address, with the swizzle flag in place of its top bits.
const SCRATCH_WORDS: [u32; 2] =
    [SCRATCH_ADDRESS as u32, ((SCRATCH_ADDRESS >> 32) as u32).wrapping_sub(abi::SCRATCH_HIGH_ADDEND)];

// The low halves of the tables' addresses.
const SCRATCH_TABLE: u32 = 0x0100_0000;
const PUSH_CONSTANTS: u32 = 0x0200_0000;
const VERTEX_BUFFERS: u32 = 0x0300_0000;
const FIRST_SET: u32 = 0x1000_0000;

const MAX_SETS: u32 = 32;
const MAX_SET_BYTES: u32 = 1 << 25;

/// Dword 3 of a buffer descriptor: channels in order, 32-bit floats, and the `OOB_SELECT` field.
const fn buffer_flags(range_check: u32) -> u32 {
    0xfac | 22 << 12 | 1 << 24 | range_check << 28
}
/// `OOB_SELECT`: the index is checked against the number of records.
pub(super) const CHECK_INDEX: u32 = 1;
/// `OOB_SELECT`: the byte offset is checked against the size.
pub(super) const CHECK_OFFSET: u32 = 3;

fn table_address(low: u32) -> u64 {
    (u64::from(abi::POINTER_HIGH) << 32 | u64::from(low)) & ADDRESS_MASK
}

fn set_pointer(set: u32) -> u32 {
    FIRST_SET + set % MAX_SETS * 2 * MAX_SET_BYTES
}

pub(super) fn scratch_offset(wave: u32) -> u32 {
    (wave % 16) << 11
}

/// What `FLAT_SCRATCH` must hold before a wave touches scratch.
pub(super) fn scratch_base(wave: u32) -> u64 {
    SCRATCH_ADDRESS + u64::from(scratch_offset(wave))
}

fn buffer_descriptor(address: u64, stride: u32, records: u32) -> [u32; 4] {
    let flags = buffer_flags(if stride == 0 { CHECK_OFFSET } else { CHECK_INDEX });
    [address as u32, (address >> 32) as u32 | stride << 16, records, flags]
}

/// Dword 0, where hardware has the address, holds the image's index and whether this is its FMASK.
fn image_descriptor(index: usize, image: &Image, fmask: bool) -> [u32; 8] {
    const FORMAT: u32 = 1 << 20;
    let [width, height, depth] = image.extent.map(|extent| extent.saturating_sub(1));
    let multisampled = image.samples > 1 && !fmask;
    let ty = match (image.dim, image.arrayed) {
        (_, arrayed) if multisampled => 14 + u32::from(arrayed),
        (ImageDim::D3, _) => 10,
        (ImageDim::Cube, _) => 11,
        (ImageDim::D2, arrayed) => 9 + 4 * u32::from(arrayed),
        (ImageDim::D1 | ImageDim::Buffer, arrayed) => 8 + 4 * u32::from(arrayed),
    };
    let last_level = if multisampled { image.samples.ilog2() } else { image.levels.saturating_sub(1) };
    let last_slice = if image.dim == ImageDim::D3 { depth } else { image.layers.saturating_sub(1) };
    let handle = (index as u32) << 1 | u32::from(fmask);
    [handle, FORMAT | width << 30, width >> 2 | height << 14, 0xfac | last_level << 16 | ty << 28, last_slice, 0, 0, 0]
}

fn sampler_descriptor(index: usize) -> [u32; 4] {
    [0, index as u32, 0x5a3b_1e00, 0]
}

/// What an image descriptor stands for.
#[derive(Clone, Copy)]
pub(super) enum View {
    /// A descriptor of zeros: loads give zero and stores are dropped.
    Null,
    Image(usize),
    Fmask,
}

pub(super) struct Device {
    pub memory: AddressSpace,
    /// Sorted by slot, as are the samplers.
    pub images: Vec<(Slot, Image)>,
    samplers: Vec<(Slot, Sampler)>,
}

impl Device {
    pub fn new(code: &[u8], metadata: &Metadata, workload: &Workload) -> Result<Device> {
        let resources = &workload.resources;
        let mut device = Device {
            memory: AddressSpace::new(resources)?,
            images: resources.images.clone().into_iter().collect(),
            samplers: resources.samplers.clone().into_iter().collect(),
        };
        device.memory.add_table(CODE_ADDRESS, Buffer { bytes: code.to_vec() });
        device.memory.add_push_constants(table_address(PUSH_CONSTANTS), &workload.push_constants);
        device.memory.add_table(table_address(SCRATCH_TABLE), Buffer::from_words(SCRATCH_WORDS));
        for bindings in metadata.descriptors.bindings().chunk_by(|a, b| a.binding.set == b.binding.set) {
            let table = device.descriptor_set(bindings)?;
            device.memory.add_table(table_address(set_pointer(bindings[0].binding.set)), table);
        }
        if let Launch::Vertex(draw) = &workload.launch {
            device.add_vertex_buffer(draw);
        }
        Ok(device)
    }

    pub fn into_resources(self) -> Resources {
        let (images, samplers) = (self.images.into_iter().collect(), self.samplers.into_iter().collect());
        let mut resources = Resources { images, samplers, ..Resources::default() };
        self.memory.write_back(&mut resources);
        resources
    }

    fn add_vertex_buffer(&mut self, draw: &Draw) {
        let vertices = draw.attributes.values().map(Vec::len).max().unwrap_or(0) as u32;
        let locations = 0..abi::VERTEX_STRIDE / abi::ATTRIBUTE_BYTES;
        let words = (0..vertices).flat_map(|vertex| locations.clone().flat_map(move |at| draw.attribute(at, vertex)));
        self.memory.add_table(VERTEX_DATA_ADDRESS, Buffer::from_words(words));
        let descriptor = buffer_descriptor(VERTEX_DATA_ADDRESS, abi::VERTEX_STRIDE, vertices);
        self.memory.add_table(table_address(VERTEX_BUFFERS), Buffer::from_words(descriptor));
    }

    /// The memory of one set. What the workload does not bind has a null descriptor.
    fn descriptor_set(&self, bindings: &[PlacedBinding]) -> Result<Buffer> {
        let set = bindings[0].binding.set;
        let end =
            |placed: &PlacedBinding| placed.offset.saturating_add(placed.stride().saturating_mul(placed.binding.count));
        let size = bindings.iter().map(end).max().unwrap_or(0);
        if set >= MAX_SETS || size > MAX_SET_BYTES {
            return Err(RunError::Unsupported(format!("descriptor set {set} of {size} bytes")));
        }
        let mut table = Buffer { bytes: vec![0; size as usize] };
        let mut put = |offset: u32, words: &[u32]| {
            (offset..).step_by(4).zip(words).for_each(|(at, &word)| table.write(at.into(), 4, word.into()));
        };
        let place = |slot: Slot, is_buffer: bool| {
            let mut alike =
                bindings.iter().filter(|placed| (placed.binding.kind == DescriptorKind::Buffer) == is_buffer);
            let placed = alike.find(|placed| (set, placed.binding.binding) == (slot.set, slot.binding))?;
            (slot.element < placed.binding.count).then(|| (placed, slot.element * placed.stride()))
        };
        for (slot, address, size) in self.memory.buffers() {
            if let Some((placed, element)) = place(slot, true) {
                put(placed.offset + element, &buffer_descriptor(address, 0, size as u32));
            }
        }
        for (index, (slot, image)) in self.images.iter().enumerate() {
            let Some((placed, element)) = place(*slot, false) else { continue };
            let offset = placed.offset + element;
            if image.dim == ImageDim::Buffer {
                let address = TEXEL_BUFFER_ADDRESS + 256 * index as u64;
                put(offset, &buffer_descriptor(address, image.format.size() as u32, image.extent[0]));
                continue;
            }
            put(offset, &image_descriptor(index, image, false));
            if image.samples > 1 && placed.binding.kind != DescriptorKind::StorageImage {
                put(offset + abi::FMASK_OFFSET, &image_descriptor(index, image, true));
            }
        }
        for (index, &(slot, _)) in self.samplers.iter().enumerate() {
            if let Some((placed, element)) = place(slot, false)
                && matches!(placed.binding.kind, DescriptorKind::Sampler | DescriptorKind::CombinedImageSampler)
            {
                put(placed.sampler_offset() + element, &sampler_descriptor(index));
            }
        }
        Ok(table)
    }

    pub fn view(&self, descriptor: [u32; 8]) -> Result<View> {
        let (index, fmask) = (descriptor[0] as usize >> 1, descriptor[0] & 1 != 0);
        match self.images.get(index) {
            _ if descriptor == [0; 8] => Ok(View::Null),
            Some((_, image)) if descriptor == image_descriptor(index, image, fmask) => {
                Ok(if fmask { View::Fmask } else { View::Image(index) })
            }
            _ => Err(fault!("{descriptor:x?} is no image descriptor")),
        }
    }

    pub fn sampler(&self, descriptor: [u32; 4]) -> Result<Sampler> {
        let index = descriptor[1] as usize;
        match self.samplers.get(index) {
            _ if descriptor == [0; 4] => Ok(Sampler::default()),
            Some(&(_, sampler)) if descriptor == sampler_descriptor(index) => Ok(sampler),
            _ => Err(fault!("{descriptor:x?} is no sampler descriptor")),
        }
    }

    /// The index of the image that is the texel buffer at `address`, if there is one.
    pub fn texel_buffer(&self, address: u64) -> Option<usize> {
        let offset = address.checked_sub(TEXEL_BUFFER_ADDRESS).filter(|offset| offset % 256 == 0)?;
        Some(offset as usize / 256).filter(|&index| index < self.images.len())
    }
}

impl Run<'_> {
    /// What the driver puts in a user SGPR. One that makes no sense for the stage stays undefined.
    pub(super) fn user_sgpr(&self, sgpr: UserSgpr) -> Word {
        let is_compute = matches!(self.metadata.stage, StageAbi::Compute(_));
        Word::new(match (sgpr, &self.workload.launch) {
            (UserSgpr::Scratch(half @ ..2), _) if is_compute => SCRATCH_WORDS[usize::from(half)],
            (UserSgpr::Scratch(half @ ..2), _) => [SCRATCH_TABLE, abi::POINTER_HIGH][usize::from(half)],
            (UserSgpr::DescriptorSet(set), _) => set_pointer(set),
            (UserSgpr::PushConstants, _) => PUSH_CONSTANTS,
            (UserSgpr::PushConstantDword(index), _) => {
                self.workload.push_constants.read(4 * u64::from(index), 4) as u32
            }
            (UserSgpr::GridSize(axis @ ..3), Launch::Compute { groups }) => groups[usize::from(axis)],
            (UserSgpr::VertexBuffers, Launch::Vertex(_)) => VERTEX_BUFFERS,
            (UserSgpr::BaseVertex, Launch::Vertex(draw)) => draw.first_vertex,
            (UserSgpr::BaseInstance, Launch::Vertex(draw)) => draw.base_instance,
            (UserSgpr::DrawId, Launch::Vertex(draw)) => draw.draw_index,
            (UserSgpr::ViewIndex, _) => 0,
            _ => return Word::UNDEFINED,
        })
    }
}
