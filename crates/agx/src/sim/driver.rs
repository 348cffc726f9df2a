//! What a driver does before a launch: it lays out the root table and the descriptors, and fills uniform registers.

use std::collections::BTreeMap;

use prismc_machine::sim::{AddressSpace, Value};
use prismc_workload::{Buffer, Launch, Resources, RunError, Sampler, Slot, TexelAddress, Workload};

use super::group::{File, Reader};
use super::view::View;
use super::{Result, fault};
use crate::abi::{self, Binary, Descriptor, PlacedBinding, StageAbi, Uniform, Varying, VertexAbi, descriptor, root};
use crate::isa::{Operand, Size, UNIFORM_HALVES};

/// Descriptors have 40 bits for an image's address, so images lie below the buffers. The first page is for null ones.
const IMAGES: u64 = (1 << 32) + IMAGE_SPACING;
const IMAGE_SPACING: u64 = 1 << 22;
const MOST_IMAGES: usize = 1000;
const TABLE_SPACING: u64 = 1 << 33;
const MOST_TABLE_BYTES: u64 = 1 << 26;
/// The sampler operand for the first sampler in the heap.
const FIRST_IN_HEAP: u32 = 28;

/// A hardware descriptor. The numbers index [`Device::images`].
#[derive(Clone, Copy)]
pub(super) enum State {
    Texture(usize),
    Writable(usize),
    Sampler(Sampler),
}

/// The registers that all lanes share.
#[derive(Clone)]
pub(super) struct Bound {
    pub uniforms: File<{ UNIFORM_HALVES as usize / 2 }>,
    pub textures: [Option<State>; abi::TEXTURE_STATES as usize],
    pub samplers: [Option<State>; abi::SAMPLER_STATES as usize],
}

pub(super) struct Device {
    pub memory: AddressSpace,
    pub images: Vec<View>,
    /// By address.
    states: BTreeMap<u64, State>,
    heap: Vec<Sampler>,
    next_table: u64,
}

/// The index of each varying's first word. Their order is not the metadata's, since code must not rely on that.
pub(super) fn varying_indices(abi: &VertexAbi) -> impl Iterator<Item = (Varying, u32, u32)> + '_ {
    abi.varyings.iter().rev().scan(VertexAbi::FIRST_VARYING, |next, &(varying, count)| {
        Some((varying, std::mem::replace(next, *next + u32::from(count)), count.into()))
    })
}

impl Device {
    pub fn new(binary: &Binary, workload: &Workload) -> Result<(Device, Bound)> {
        let (memory, next_table) = (AddressSpace::new(&workload.resources)?, Resources::DEVICE_ADDRESSES.end);
        let mut device = Device { memory, images: Vec::new(), states: BTreeMap::new(), heap: Vec::new(), next_table };
        let mut bound = Bound { uniforms: File::UNDEFINED, textures: Default::default(), samplers: Default::default() };
        bound.samplers[0] = Some(State::Sampler(Sampler::default()));
        let draw = if let Launch::Vertex(draw) = &workload.launch { draw } else { &Default::default() };
        let vertices = draw.first_vertex.saturating_add(draw.vertex_count);
        for &(half, uniform) in &binary.metadata.uniforms {
            let (size, end) = (uniform.size(), binary.metadata.uniform_halves.min(UNIFORM_HALVES));
            if half % size.halves() != 0 || half.saturating_add(size.halves()) > end {
                return Err(fault!("{uniform:?} is misaligned, or beyond the metadata's uniforms"));
            }
            let value = Value::new(match uniform {
                Uniform::Constant(bits, _) => bits,
                Uniform::RootAddress => device.add_root(binary, workload),
                Uniform::SetAddress(set) => device.add_set(set, &binary.metadata.descriptors, &workload.resources)?,
                Uniform::TablesAddress => {
                    device.add(Buffer { bytes: binary.bytes.get(binary.tables.clone()).unwrap_or_default().to_vec() })
                }
                Uniform::AttributeAddress(location) => {
                    let mut buffer = table(u64::from(vertices) * u64::from(abi::VERTEX_STRIDE))?;
                    for (vertex, bytes) in (0..).zip(buffer.bytes.chunks_mut(abi::VERTEX_STRIDE as usize)) {
                        bytes[..16]
                            .copy_from_slice(draw.attribute(location, vertex).map(u32::to_le_bytes).as_flattened());
                    }
                    device.add(buffer)
                }
                Uniform::AttributeLimit(_) => vertices.saturating_sub(1).into(),
                Uniform::BaseVertex => draw.first_vertex.into(),
                Uniform::BaseInstance => draw.base_instance.into(),
                Uniform::DrawIndex => draw.draw_index.into(),
            });
            for (half, word) in (half..half + size.halves()).step_by(2).zip([value.low(), value.high()]) {
                bound.uniforms.set(half, size.min(Size::B32), word);
            }
        }
        Ok((device, bound))
    }

    fn add(&mut self, contents: Buffer) -> u64 {
        self.memory.add_table(self.next_table, contents);
        self.next_table += TABLE_SPACING;
        self.next_table - TABLE_SPACING
    }

    fn add_root(&mut self, binary: &Binary, workload: &Workload) -> u64 {
        let mut bytes = vec![0; root::PUSH_CONSTANTS as usize];
        bytes.extend(&workload.push_constants.bytes);
        bytes.resize(bytes.len().max((root::PUSH_CONSTANTS + root::PUSH_CONSTANT_BYTES) as usize), 0);
        let mut table = Buffer { bytes };
        if let Launch::Compute { groups } = workload.launch {
            table.write(root::GROUP_COUNTS_ADDRESS.into(), 8, self.add(Buffer::from_words(groups)));
        } else {
            table.write(root::SAMPLE_POSITIONS.into(), 1, 0x88);
            table.write(root::TESTED_SAMPLES.into(), 2, 0xff);
            table.write(root::SAMPLE_MASK.into(), 2, 0xffff);
        }
        if let StageAbi::Vertex(abi) = &binary.metadata.stage {
            for (varying, index, _) in varying_indices(abi) {
                table.write(u64::from(root::VARYING_INDICES) + u64::from(varying.slot()), 1, index.into());
            }
        }
        self.add(table)
    }

    fn add_set(&mut self, set: u32, bindings: &[PlacedBinding], resources: &Resources) -> Result<u64> {
        let bindings = || bindings.iter().filter(|placed| placed.set == set);
        let start = |it: &PlacedBinding, element: u32| {
            u64::from(it.offset) + u64::from(element) * u64::from(it.descriptor.bytes())
        };
        let mut table = table(bindings().map(|placed| start(placed, placed.count)).max().unwrap_or(0))?;
        let place = |slot: Slot, is_buffer: bool| {
            let placed = bindings().find(|it| it.key() == (slot.set, slot.binding, !is_buffer))?;
            (slot.element < placed.count).then(|| (start(placed, slot.element), placed.descriptor))
        };
        for (slot, address, size) in self.memory.buffers() {
            if let Some((at, _)) = place(slot, true) {
                table.write(at, 8, address);
                table.write(at + u64::from(descriptor::BUFFER_BYTES), 4, size as u64);
            }
        }
        for (&slot, image) in &resources.images {
            let Some((at, kind)) = place(slot, false) else { continue };
            let (view, index) = (View::new(slot, image, kind), self.images.len());
            if index == MOST_IMAGES {
                return Err(RunError::Unsupported(format!("more than {MOST_IMAGES} images")));
            }
            view.describe(
                IMAGES + index as u64 * IMAGE_SPACING,
                &mut table.bytes[at as usize..][..kind.bytes() as usize],
            );
            self.images.push(view);
            self.states.insert(self.next_table + at, State::Texture(index));
            if kind == Descriptor::Storage {
                self.states.insert(self.next_table + at + u64::from(descriptor::WRITABLE), State::Writable(index));
            }
        }
        for (&slot, &sampler) in &resources.samplers {
            let Some((at, Descriptor::Sampled)) = place(slot, false) else { continue };
            self.states.insert(self.next_table + at + u64::from(descriptor::SAMPLER), State::Sampler(sampler));
            // The half after the index says that there is no border colour of the user's.
            let index = 0xffff_0000 | (u64::from(FIRST_IN_HEAP) + self.heap.len() as u64);
            table.write(at + u64::from(descriptor::SAMPLER_INDEX), 4, index);
            self.heap.push(sampler);
        }
        Ok(self.add(table))
    }

    /// The descriptor at an offset into a heap.
    pub fn state_in(&self, reader: Reader, heap: Operand, offset: Operand) -> Option<State> {
        let address = reader.component(heap, 0).defined()?.wrapping_add(reader.word(offset).defined()?.into());
        self.states.get(&address).copied()
    }

    pub fn sampler(&self, bound: &Bound, number: u32) -> Option<Sampler> {
        match bound.samplers.get(number as usize) {
            Some(&Some(State::Sampler(sampler))) => Some(sampler),
            _ => self.heap.get(number.checked_sub(FIRST_IN_HEAP)? as usize).copied(),
        }
    }

    /// The image in whose memory an address is, and the texel there.
    pub fn texel_at(&self, address: u64) -> Option<(usize, Result<TexelAddress>)> {
        let index = usize::try_from(address.checked_sub(IMAGES)? / IMAGE_SPACING).ok()?;
        let view = self.images.get(index)?;
        let texel = view.untile(((address % IMAGE_SPACING).wrapping_sub(view.start()) / 4) as u32);
        let is_there = view.image.format.size() == 4 && view.image.offset(texel).is_some();
        Some((index, if is_there { Ok(texel) } else { Err(fault!("the address {address:#x} is of no 32-bit texel")) }))
    }

    pub fn into_resources(self, workload: &Workload) -> Resources {
        let mut resources = workload.resources.clone();
        self.memory.write_back(&mut resources);
        resources.images.extend(self.images.into_iter().map(|view| (view.slot, view.image)));
        resources
    }
}

fn table(bytes: u64) -> Result<Buffer> {
    match bytes {
        ..MOST_TABLE_BYTES => Ok(Buffer { bytes: vec![0; bytes as usize] }),
        _ => Err(RunError::Unsupported(format!("a table of {bytes} bytes"))),
    }
}
