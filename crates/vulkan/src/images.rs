//! Images on the device. They stay in the general layout, and each has a host buffer with the same texels.

use ash::vk;
use prismc_workload::{Format, Image, ImageDim};

use crate::error::{During, Result, unsupported};
use crate::session::{HostBuffer, Session};

pub(crate) struct DeviceImage {
    pub view: vk::ImageView,
    /// Holds the texels before the run, and after it once [`DeviceImage::download`] has run.
    pub staging: HostBuffer,
    raw: vk::Image,
    regions: Vec<vk::BufferImageCopy>,
}

/// The part of a packed image that one copy moves: one aspect of one level, at an offset in the host buffer.
fn region(
    aspect: vk::ImageAspectFlags,
    level: u32,
    layers: u32,
    extent: [u32; 3],
    offset: usize,
) -> vk::BufferImageCopy {
    let [width, height, depth] = extent;
    vk::BufferImageCopy::default()
        .buffer_offset(offset as u64)
        .image_subresource(vk::ImageSubresourceLayers {
            aspect_mask: aspect,
            mip_level: level,
            base_array_layer: 0,
            layer_count: layers,
        })
        .image_extent(vk::Extent3D { width, height, depth })
}

impl DeviceImage {
    /// Makes an image and records the copy that fills it.
    pub fn upload(session: &mut Session, image: &Image, usage: vk::ImageUsageFlags) -> Result<Self> {
        use vk::{ImageType as Type, ImageViewType as View};
        let (ty, view_type) = match (image.dim, image.arrayed) {
            (ImageDim::D1, false) => (Type::TYPE_1D, View::TYPE_1D),
            (ImageDim::D1, true) => (Type::TYPE_1D, View::TYPE_1D_ARRAY),
            (ImageDim::D2, false) => (Type::TYPE_2D, View::TYPE_2D),
            (ImageDim::D2, true) => (Type::TYPE_2D, View::TYPE_2D_ARRAY),
            (ImageDim::D3, _) => (Type::TYPE_3D, View::TYPE_3D),
            (ImageDim::Cube, false) => (Type::TYPE_2D, View::CUBE),
            (ImageDim::Cube, true) => (Type::TYPE_2D, View::CUBE_ARRAY),
            (ImageDim::Buffer, _) => return Err(unsupported("a texel buffer in the place of an image")),
        };
        if image.samples != 1 {
            return Err(unsupported("a multisampled image"));
        }
        if image.bytes.len() != image.level_offset(image.levels) {
            return Err(unsupported("an image whose bytes do not fit its shape"));
        }
        let aspect =
            if image.format == Format::D32Float { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        let regions = (0..image.levels)
            .map(|level| region(aspect, level, image.layers, image.level_extent(level), image.level_offset(level)));
        let cube = image.dim == ImageDim::Cube;
        let info = vk::ImageCreateInfo::default()
            .flags(if cube { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { vk::ImageCreateFlags::empty() })
            .image_type(ty)
            .format(vk::Format::from_raw(image.format as i32))
            .mip_levels(image.levels)
            .usage(usage);
        Self::new(session, info, view_type, regions.collect(), &image.bytes)
    }

    /// A depth and stencil attachment. Its bytes are the 32-bit depth of every pixel, then the stencil of every pixel.
    pub fn depth_stencil(session: &mut Session, [width, height]: [u32; 2], depth: u32) -> Result<Self> {
        let pixels = width as usize * height as usize;
        let mut bytes = depth.to_le_bytes().repeat(pixels);
        bytes.resize(5 * pixels, 0);
        let regions = [(vk::ImageAspectFlags::DEPTH, 0), (vk::ImageAspectFlags::STENCIL, 4 * pixels)]
            .map(|(aspect, offset)| region(aspect, 0, 1, [width, height, 1], offset));
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(vk::Format::D32_SFLOAT_S8_UINT)
            .mip_levels(1)
            .usage(vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
        Self::new(session, info, vk::ImageViewType::TYPE_2D, regions.into(), &bytes)
    }

    /// `regions` start with level 0, which gives the extent and the layers.
    fn new(
        session: &mut Session,
        info: vk::ImageCreateInfo,
        view_type: vk::ImageViewType,
        regions: Vec<vk::BufferImageCopy>,
        bytes: &[u8],
    ) -> Result<Self> {
        let device = session.device();
        let first = regions.first().ok_or_else(|| unsupported("an image without levels"))?;
        let info = info
            .extent(first.image_extent)
            .array_layers(first.image_subresource.layer_count)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(info.usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
        if !device.supports_image(&info) {
            return Err(unsupported(format!("an image of format {:?} for {:?}", info.format, info.usage)));
        }
        let raw = session.objects.image(&info)?;
        // SAFETY: the image is alive.
        let needs = unsafe { device.raw.get_image_memory_requirements(raw) };
        let memory = session.objects.allocate(needs, vk::MemoryPropertyFlags::empty())?;
        // SAFETY: the memory was allocated for this image's needs.
        unsafe { device.raw.bind_image_memory(raw, memory, 0) }.during("vkBindImageMemory")?;

        let aspects = regions
            .iter()
            .fold(vk::ImageAspectFlags::empty(), |all, region| all | region.image_subresource.aspect_mask);
        let whole = vk::ImageSubresourceRange::default()
            .aspect_mask(aspects)
            .level_count(info.mip_levels)
            .layer_count(info.array_layers);
        let view_info = vk::ImageViewCreateInfo::default()
            .image(raw)
            .view_type(view_type)
            .format(info.format)
            .subresource_range(whole);
        let view = session.objects.image_view(&view_info)?;
        let staging = session.buffer(bytes, vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST)?;
        let to_general = [vk::ImageMemoryBarrier2::default()
            .dst_stage_mask(vk::PipelineStageFlags2::ALL_TRANSFER)
            .dst_access_mask(vk::AccessFlags2::TRANSFER_WRITE)
            .new_layout(vk::ImageLayout::GENERAL)
            .image(raw)
            .subresource_range(whole)];
        // SAFETY: the command buffer is recording, and the regions lie within both the image and `bytes`.
        unsafe {
            device.raw.cmd_pipeline_barrier2(
                session.commands,
                &vk::DependencyInfo::default().image_memory_barriers(&to_general),
            );
            device.raw.cmd_copy_buffer_to_image(session.commands, staging.raw, raw, vk::ImageLayout::GENERAL, &regions);
        }
        Ok(Self { view, staging, raw, regions })
    }

    /// Records the copy of the texels back to [`DeviceImage::staging`].
    pub fn download(&self, session: &Session) {
        let (device, layout) = (&session.device().raw, vk::ImageLayout::GENERAL);
        // SAFETY: the command buffer is recording, and these are the regions that filled the image.
        unsafe { device.cmd_copy_image_to_buffer(session.commands, self.raw, layout, self.staging.raw, &self.regions) }
    }
}
