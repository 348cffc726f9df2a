//! Descriptor sets: their layout, filling them from a workload, and reading back what a shader may have written.

use std::collections::BTreeMap;

use ash::vk::{self, DescriptorType as Kind};
use prismc_workload::{Filter, NumberKind, Resources, Sampler, Slot, Workload};

use crate::error::{During, Result, unsupported};
use crate::images::DeviceImage;
use crate::reflect::Descriptor;
use crate::rewrite::device_binding;
use crate::session::{Finished, HostBuffer, Objects, Session};

/// Bounds the memory that one array of descriptors, or the number of a binding, can ask for.
const ARRAY_LIMIT: u32 = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Binding {
    slot: Slot,
    kind: Kind,
    count: u32,
}

fn number(slot: Slot, kind: Kind) -> u32 {
    device_binding(slot.binding, matches!(kind, Kind::UNIFORM_BUFFER | Kind::STORAGE_BUFFER))
}

/// One binding for each that the module uses. An unsized array is as long as the workload's.
pub(crate) fn bindings(
    descriptors: &[Descriptor],
    resources: &Resources,
    limits: &vk::PhysicalDeviceLimits,
) -> Result<Vec<Binding>> {
    let mut bindings = BTreeMap::new();
    for descriptor in descriptors {
        let slot = Slot::new(descriptor.set, descriptor.binding);
        let count = descriptor.count.unwrap_or_else(|| {
            let given = resources.buffers.keys().chain(resources.images.keys()).chain(resources.samplers.keys());
            given.filter(|given| given.at(0) == slot).map(|given| given.element.saturating_add(1)).max().unwrap_or(1)
        });
        if slot.set >= limits.max_bound_descriptor_sets || slot.binding.max(count) > ARRAY_LIMIT {
            return Err(unsupported(format!("binding {slot}, which is beyond its limits,")));
        }
        let binding = bindings.entry((slot.set, number(slot, descriptor.kind))).or_insert(Binding {
            slot,
            kind: descriptor.kind,
            count,
        });
        binding.count = binding.count.max(count);
        if binding.kind != descriptor.kind {
            let combinable = [Kind::SAMPLER, Kind::SAMPLED_IMAGE, Kind::COMBINED_IMAGE_SAMPLER];
            if !combinable.contains(&binding.kind) || !combinable.contains(&descriptor.kind) {
                return Err(unsupported(format!("binding {slot}, which has two kinds of descriptor,")));
            }
            binding.kind = Kind::COMBINED_IMAGE_SAMPLER;
        }
        if binding.kind == Kind::INPUT_ATTACHMENT {
            return Err(unsupported("an input attachment"));
        }
    }
    Ok(bindings.into_values().collect())
}

pub(crate) struct Layout {
    pub raw: vk::PipelineLayout,
    sets: Vec<vk::DescriptorSetLayout>,
}

/// The writable resources of a run.
#[derive(Default)]
pub(crate) struct Bound {
    buffers: Vec<(Slot, HostBuffer)>,
    texel_buffers: Vec<(Slot, HostBuffer)>,
    images: Vec<(Slot, DeviceImage)>,
}

impl Layout {
    pub fn new(objects: &mut Objects, bindings: &[Binding]) -> Result<Self> {
        let set_count = bindings.last().map_or(0, |last| last.slot.set + 1);
        let mut sets = Vec::new();
        for set in 0..set_count {
            let described = bindings.iter().filter(|binding| binding.slot.set == set).map(|binding| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(number(binding.slot, binding.kind))
                    .descriptor_type(binding.kind)
                    .descriptor_count(binding.count)
                    .stage_flags(vk::ShaderStageFlags::ALL)
            });
            let described: Vec<_> = described.collect();
            sets.push(objects.set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&described))?);
        }
        let size = objects.device.limits.max_push_constants_size;
        let ranges = [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size }];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&ranges);
        Ok(Self { raw: objects.pipeline_layout(&info)?, sets })
    }

    /// Uploads and binds the workload's resources and push constants. What it lacks gets a null descriptor.
    pub fn bind(
        &self,
        session: &mut Session,
        point: vk::PipelineBindPoint,
        bindings: &[Binding],
        workload: &Workload,
    ) -> Result<Bound> {
        let device = session.device();
        let mut constants = workload.push_constants.bytes.clone();
        let size = device.limits.max_push_constants_size as usize;
        if constants.len() > size {
            return Err(unsupported(format!("{} bytes of push constants", constants.len())));
        }
        constants.resize(size, 0);
        // SAFETY: the bytes are exactly the layout's range.
        unsafe { device.raw.cmd_push_constants(session.commands, self.raw, vk::ShaderStageFlags::ALL, 0, &constants) };

        let mut bound = Bound::default();
        if bindings.is_empty() {
            return Ok(bound);
        }
        let sizes: Vec<_> = bindings
            .iter()
            .map(|binding| vk::DescriptorPoolSize { ty: binding.kind, descriptor_count: binding.count })
            .collect();
        let pool_info = vk::DescriptorPoolCreateInfo::default().max_sets(self.sets.len() as u32).pool_sizes(&sizes);
        let pool = session.objects.descriptor_pool(&pool_info)?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&self.sets);
        // SAFETY: the pool is new and was sized for these layouts.
        let sets = unsafe { device.raw.allocate_descriptor_sets(&info) }.during("vkAllocateDescriptorSets")?;
        for binding in bindings {
            for slot in (0..binding.count).map(|element| binding.slot.at(element)) {
                bound.write(session, sets[slot.set as usize], slot, binding.kind, &workload.resources)?;
            }
        }
        // SAFETY: the sets were allocated from this layout, and each of their descriptors is written.
        unsafe { device.raw.cmd_bind_descriptor_sets(session.commands, point, self.raw, 0, &sets, &[]) };
        Ok(bound)
    }
}

impl Bound {
    fn write(
        &mut self,
        session: &mut Session,
        set: vk::DescriptorSet,
        slot: Slot,
        kind: Kind,
        resources: &Resources,
    ) -> Result<()> {
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(number(slot, kind))
            .dst_array_element(slot.element)
            .descriptor_type(kind);
        let (buffer, view, image);
        let write = match kind {
            Kind::UNIFORM_BUFFER | Kind::STORAGE_BUFFER => {
                buffer = [self.buffer(session, slot, kind, resources)?];
                write.buffer_info(&buffer)
            }
            Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER => {
                view = [self.texel_buffer(session, slot, kind, resources)?];
                write.texel_buffer_view(&view)
            }
            _ => {
                image = [self.image(session, slot, kind, resources)?];
                write.image_info(&image)
            }
        };
        // SAFETY: the write matches the binding's kind, and its objects are alive or null, which the device allows.
        unsafe { session.device().raw.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }

    fn buffer(
        &mut self,
        session: &mut Session,
        slot: Slot,
        kind: Kind,
        resources: &Resources,
    ) -> Result<vk::DescriptorBufferInfo> {
        let info = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
        let Some(contents) = resources.buffers.get(&slot).filter(|buffer| !buffer.bytes.is_empty()) else {
            return Ok(info);
        };
        let usage = vk::BufferUsageFlags::UNIFORM_BUFFER | vk::BufferUsageFlags::STORAGE_BUFFER;
        let buffer = session.buffer(&contents.bytes, usage)?;
        if kind == Kind::STORAGE_BUFFER {
            self.buffers.push((slot, buffer));
        } else if contents.bytes.len() > session.device().limits.max_uniform_buffer_range as usize {
            return Err(unsupported(format!("a uniform buffer of {} bytes", contents.bytes.len())));
        }
        Ok(info.buffer(buffer.raw))
    }

    fn texel_buffer(
        &mut self,
        session: &mut Session,
        slot: Slot,
        kind: Kind,
        resources: &Resources,
    ) -> Result<vk::BufferView> {
        let Some(image) = resources.images.get(&slot) else { return Ok(vk::BufferView::null()) };
        let format = vk::Format::from_raw(image.format as i32);
        let (usage, feature) = match kind {
            Kind::STORAGE_TEXEL_BUFFER => {
                (vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER, vk::FormatFeatureFlags::STORAGE_TEXEL_BUFFER)
            }
            _ => (vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER, vk::FormatFeatureFlags::UNIFORM_TEXEL_BUFFER),
        };
        if !session.device().format_properties(format).buffer_features.contains(feature) {
            return Err(unsupported(format!("a texel buffer of format {format:?}")));
        }
        let buffer = session.buffer(&image.bytes, usage)?;
        self.texel_buffers.push((slot, buffer));
        session
            .objects
            .buffer_view(&vk::BufferViewCreateInfo::default().buffer(buffer.raw).format(format).range(vk::WHOLE_SIZE))
    }

    fn image(
        &mut self,
        session: &mut Session,
        slot: Slot,
        kind: Kind,
        resources: &Resources,
    ) -> Result<vk::DescriptorImageInfo> {
        let mut info = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
        let image = resources.images.get(&slot).filter(|_| kind != Kind::SAMPLER);
        if matches!(kind, Kind::SAMPLER | Kind::COMBINED_IMAGE_SAMPLER) {
            let mut state = resources.samplers.get(&slot).copied().unwrap_or_default();
            if image.is_some_and(|image| image.format.kind() != NumberKind::Float) {
                (state.filter, state.mip_filter) = (Filter::Nearest, Filter::Nearest);
            }
            info.sampler = sampler(&mut session.objects, state)?;
        }
        if let Some(image) = image {
            let writable = kind == Kind::STORAGE_IMAGE;
            let usage = if writable { vk::ImageUsageFlags::STORAGE } else { vk::ImageUsageFlags::SAMPLED };
            let uploaded = DeviceImage::upload(session, image, usage)?;
            info.image_view = uploaded.view;
            if writable {
                self.images.push((slot, uploaded));
            }
        }
        Ok(info)
    }

    /// Runs the session's commands, and gives the resources as they are afterwards.
    pub fn finish<'d>(&self, session: Session<'d>, before: &Resources) -> Result<(Resources, Finished<'d>)> {
        session.barrier();
        self.images.iter().for_each(|(_, image)| image.download(&session));
        let finished = session.submit()?;
        let mut after = before.clone();
        for &(slot, buffer) in &self.buffers {
            after.buffers.entry(slot).or_default().bytes = finished.read(buffer)?;
        }
        let images = self.images.iter().map(|(slot, image)| (*slot, image.staging));
        for (slot, buffer) in images.chain(self.texel_buffers.iter().copied()) {
            after.images.get_mut(&slot).expect("the image came from these resources").bytes = finished.read(buffer)?;
        }
        Ok((after, finished))
    }
}

fn sampler(objects: &mut Objects, state: Sampler) -> Result<vk::Sampler> {
    let filter = vk::Filter::from_raw(state.filter as i32);
    let [u, v, w] = state.address.map(|mode| vk::SamplerAddressMode::from_raw(mode as i32));
    objects.sampler(
        &vk::SamplerCreateInfo::default()
            .min_filter(filter)
            .mag_filter(filter)
            .mipmap_mode(vk::SamplerMipmapMode::from_raw(state.mip_filter as i32))
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .compare_enable(state.compare.is_some())
            .compare_op(vk::CompareOp::from_raw(state.compare.unwrap_or_default() as i32))
            .max_lod(vk::LOD_CLAMP_NONE),
    )
}
