//! The Vulkan objects of one run, and its command buffer.

use ash::vk;

use crate::Device;
use crate::error::{During, Error, Result};

const TIME_LIMIT_NANOSECONDS: u64 = 60_000_000_000;

type Destructor = Box<dyn FnOnce(&ash::Device)>;

/// Owns Vulkan objects, and destroys them in the reverse order of their creation.
pub(crate) struct Objects<'d> {
    pub device: &'d Device,
    destructors: Vec<Destructor>,
}

/// Defines a method of [`Objects`] that creates an object and keeps it.
macro_rules! constructor {
    ($name:ident($info:ident) -> $handle:ident, $create:ident, $destroy:ident) => {
        pub fn $name(&mut self, info: &vk::$info) -> Result<vk::$handle> {
            // SAFETY: callers pass a complete description whose handles belong to this device and are alive.
            let handle = unsafe { self.device.raw.$create(info, None) }.during(stringify!($create))?;
            // SAFETY: `drop` calls this once, when the device has finished with the object.
            self.destructors.push(Box::new(move |device| unsafe { device.$destroy(handle, None) }));
            Ok(handle)
        }
    };
}

impl<'d> Objects<'d> {
    pub fn new(device: &'d Device) -> Self {
        Self { device, destructors: Vec::new() }
    }

    constructor!(memory(MemoryAllocateInfo) -> DeviceMemory, allocate_memory, free_memory);
    constructor!(buffer(BufferCreateInfo) -> Buffer, create_buffer, destroy_buffer);
    constructor!(buffer_view(BufferViewCreateInfo) -> BufferView, create_buffer_view, destroy_buffer_view);
    constructor!(image(ImageCreateInfo) -> Image, create_image, destroy_image);
    constructor!(image_view(ImageViewCreateInfo) -> ImageView, create_image_view, destroy_image_view);
    constructor!(sampler(SamplerCreateInfo) -> Sampler, create_sampler, destroy_sampler);
    constructor!(shader(ShaderModuleCreateInfo) -> ShaderModule, create_shader_module, destroy_shader_module);
    constructor!(set_layout(DescriptorSetLayoutCreateInfo) -> DescriptorSetLayout, create_descriptor_set_layout, destroy_descriptor_set_layout);
    constructor!(pipeline_layout(PipelineLayoutCreateInfo) -> PipelineLayout, create_pipeline_layout, destroy_pipeline_layout);
    constructor!(descriptor_pool(DescriptorPoolCreateInfo) -> DescriptorPool, create_descriptor_pool, destroy_descriptor_pool);
    constructor!(command_pool(CommandPoolCreateInfo) -> CommandPool, create_command_pool, destroy_command_pool);
    constructor!(fence(FenceCreateInfo) -> Fence, create_fence, destroy_fence);

    pub fn compute_pipeline(&mut self, info: vk::ComputePipelineCreateInfo) -> Result<vk::Pipeline> {
        // SAFETY: callers pass a complete description whose handles are alive.
        let made = unsafe { self.device.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        Ok(self.keep_pipeline(made.map_err(|(_, result)| result).during("vkCreateComputePipelines")?[0]))
    }

    pub fn graphics_pipeline(&mut self, info: vk::GraphicsPipelineCreateInfo) -> Result<vk::Pipeline> {
        // SAFETY: callers pass a complete description whose handles are alive.
        let made = unsafe { self.device.raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        Ok(self.keep_pipeline(made.map_err(|(_, result)| result).during("vkCreateGraphicsPipelines")?[0]))
    }

    fn keep_pipeline(&mut self, pipeline: vk::Pipeline) -> vk::Pipeline {
        // SAFETY: `drop` calls this once, when the device has finished with the pipeline.
        self.destructors.push(Box::new(move |device| unsafe { device.destroy_pipeline(pipeline, None) }));
        pipeline
    }

    /// Allocates the first kind of memory that the object accepts and that has the `wanted` properties.
    pub fn allocate(
        &mut self,
        needs: vk::MemoryRequirements,
        wanted: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        let kinds = self.device.memory.memory_types_as_slice();
        let kind = (0..kinds.len())
            .find(|&kind| needs.memory_type_bits >> kind & 1 == 1 && kinds[kind].property_flags.contains(wanted))
            .ok_or_else(|| Error::Unsupported(format!("the device has no {wanted:?} memory for a resource")))?;
        self.memory(&vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(kind as u32))
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        if !self.device.is_hung() {
            self.destructors.drain(..).rev().for_each(|destroy| destroy(&self.device.raw));
        }
    }
}

/// A buffer that the host can read. It is valid while the [`Session`] that made it lives.
#[derive(Clone, Copy)]
pub(crate) struct HostBuffer {
    pub raw: vk::Buffer,
    memory: vk::DeviceMemory,
    len: usize,
}

/// One run: its objects and the commands recorded so far.
pub(crate) struct Session<'d> {
    pub objects: Objects<'d>,
    pub commands: vk::CommandBuffer,
}

impl<'d> Session<'d> {
    pub fn begin(device: &'d Device) -> Result<Self> {
        if device.is_hung() {
            return Err(Error::Timeout);
        }
        let mut objects = Objects::new(device);
        let pool =
            objects.command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(device.queue_family))?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        // SAFETY: the pool is new, and only this session uses it.
        let commands = unsafe { device.raw.allocate_command_buffers(&info) }.during("vkAllocateCommandBuffers")?[0];
        // SAFETY: the command buffer is new.
        unsafe { device.raw.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default()) }
            .during("vkBeginCommandBuffer")?;
        Ok(Self { objects, commands })
    }

    pub fn device(&self) -> &'d Device {
        self.objects.device
    }

    /// Makes a buffer that holds `bytes`. Vulkan has no empty buffers, so an empty one gets a single zero.
    pub fn buffer(&mut self, bytes: &[u8], usage: vk::BufferUsageFlags) -> Result<HostBuffer> {
        let device = &self.device().raw;
        let contents = if bytes.is_empty() { &[0] } else { bytes };
        let raw = self.objects.buffer(&vk::BufferCreateInfo::default().size(contents.len() as u64).usage(usage))?;
        // SAFETY: the buffer is alive.
        let needs = unsafe { device.get_buffer_memory_requirements(raw) };
        let memory = self
            .objects
            .allocate(needs, vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT)?;
        // SAFETY: the memory is host visible, not mapped, and at least as large as the buffer and so as `contents`.
        unsafe {
            device.bind_buffer_memory(raw, memory, 0).during("vkBindBufferMemory")?;
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).during("vkMapMemory")?;
            std::ptr::copy_nonoverlapping(contents.as_ptr(), mapped.cast(), contents.len());
            device.unmap_memory(memory);
        }
        Ok(HostBuffer { raw, memory, len: bytes.len() })
    }

    /// Makes everything recorded so far visible to everything after it, and to the host.
    pub fn barrier(&self) {
        let barrier = vk::MemoryBarrier2::default()
            .src_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .src_access_mask(vk::AccessFlags2::MEMORY_WRITE)
            .dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS | vk::PipelineStageFlags2::HOST)
            .dst_access_mask(vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE);
        let barriers = [barrier];
        // SAFETY: the command buffer is recording, outside rendering.
        unsafe {
            self.device()
                .raw
                .cmd_pipeline_barrier2(self.commands, &vk::DependencyInfo::default().memory_barriers(&barriers))
        }
    }

    /// Runs the commands and waits for them.
    pub fn submit(mut self) -> Result<Finished<'d>> {
        self.barrier();
        let device = self.device();
        let fence = self.objects.fence(&vk::FenceCreateInfo::default())?;
        let commands = [self.commands];
        let queue = device.queue.lock().expect("nothing panics while it holds the queue");
        // SAFETY: the command buffer is recording, the objects that it names are alive, and the queue is locked.
        unsafe {
            device.raw.end_command_buffer(self.commands).during("vkEndCommandBuffer")?;
            device.raw.queue_submit(*queue, &[vk::SubmitInfo::default().command_buffers(&commands)], fence)
        }
        .during("vkQueueSubmit")?;
        // SAFETY: the fence is alive and was submitted.
        let waited = unsafe { device.raw.wait_for_fences(&[fence], true, TIME_LIMIT_NANOSECONDS) };
        if waited == Err(vk::Result::TIMEOUT) {
            device.mark_hung();
            return Err(Error::Timeout);
        }
        waited.during("vkWaitForFences")?;
        Ok(Finished { objects: self.objects })
    }
}

/// A session whose commands have run, so that its buffers can be read.
pub(crate) struct Finished<'d> {
    objects: Objects<'d>,
}

impl Finished<'_> {
    pub fn read(&self, buffer: HostBuffer) -> Result<Vec<u8>> {
        let device = &self.objects.device.raw;
        // SAFETY: the memory is host visible, not mapped, idle, and holds `len` initialized bytes.
        unsafe {
            let mapped =
                device.map_memory(buffer.memory, 0, vk::WHOLE_SIZE, Default::default()).during("vkMapMemory")?;
            let bytes = std::slice::from_raw_parts(mapped.cast::<u8>(), buffer.len).to_vec();
            device.unmap_memory(buffer.memory);
            Ok(bytes)
        }
    }
}
