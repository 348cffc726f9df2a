//! Runs a fragment shader on one triangle, with a generated vertex shader and 32-bit targets.
//!
//! Every target starts with a marker in each word. A pixel whose depth still holds the marker was not covered or was
//! discarded.

use ash::vk;
use prismc_workload::{Image, ImageDim, NumberKind, Output, Outputs, Triangle};
use spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};

use crate::Device;
use crate::emit::pass_through;
use crate::error::{Result, unsupported};
use crate::graphics::{Attributes, wide_format};
use crate::images::DeviceImage;
use crate::reflect::{Reflection, Span};
use crate::rewrite::move_second_source;
use crate::session::{Finished, Objects, Session};

/// As a float it is a valid depth, about 1e-20, and one that a shader is unlikely to compute.
const MARKER: u32 = 0x1e3c_a5d7;

pub(crate) struct FragmentStage {
    vertex_shader: Vec<u32>,
    attributes: Attributes,
    /// What each colour attachment holds, if the shader has an output for it.
    attachments: Vec<Option<NumberKind>>,
    /// The attachment and the channel of each colour word.
    colors: Vec<(usize, usize, Output)>,
    builtins: Vec<BuiltIn>,
    /// With early tests, depth is written before the shader can discard.
    early_tests: bool,
}

pub(crate) struct Targets {
    colors: Vec<Option<DeviceImage>>,
    depth_stencil: DeviceImage,
}

impl FragmentStage {
    /// Also gives the module to run, in which the second source of dual-source blending goes to attachment 1.
    pub fn new(device: &Device, reflection: &Reflection) -> Result<(Self, Vec<u32>)> {
        let inputs: Vec<Span> =
            reflection.varyings(StorageClass::Input)?.into_iter().flat_map(|input| input.spans).collect();
        let locations = std::iter::once(0).chain(inputs.iter().map(|span| span.location + 1));
        let mut stage = Self {
            vertex_shader: pass_through(&inputs),
            attributes: Attributes::new(device, locations.map(|location| (location, NumberKind::Uint)))?,
            attachments: Vec::new(),
            colors: Vec::new(),
            builtins: Vec::new(),
            early_tests: reflection.has_mode(ExecutionMode::EarlyFragmentTests),
        };
        let mut words = reflection.words.to_vec();
        for output in reflection.varyings(StorageClass::Output)? {
            if let Some(builtin) = output.builtin {
                stage.builtins.push(builtin);
                continue;
            }
            let index = u32::from(reflection.decoration(output.variable, None, Decoration::Index) == Some(1));
            for span in output.spans {
                let attachment = (span.location + index) as usize;
                if attachment >= device.limits.max_color_attachments as usize {
                    return Err(unsupported(format!("an output at location {attachment}")));
                }
                stage.attachments.resize(stage.attachments.len().max(attachment + 1), None);
                stage.attachments[attachment] = Some(span.number);
                let word = |component| Output::Color { location: span.location, index, component };
                stage
                    .colors
                    .extend(span.components().map(|component| (attachment, component as usize, word(component))));
            }
            if index == 1 {
                move_second_source(reflection, output.variable, &mut words);
            }
        }
        Ok((stage, words))
    }

    pub fn pipeline(
        &self,
        objects: &mut Objects,
        shader: vk::PipelineShaderStageCreateInfo,
        layout: vk::PipelineLayout,
    ) -> Result<vk::Pipeline> {
        let vertex_module = objects.shader(&vk::ShaderModuleCreateInfo::default().code(&self.vertex_shader))?;
        let vertex = vk::PipelineShaderStageCreateInfo::default().module(vertex_module).name(c"main");
        let stages = [vertex.stage(vk::ShaderStageFlags::VERTEX), shader.stage(vk::ShaderStageFlags::FRAGMENT)];
        let format = |number| vk::Format::from_raw(wide_format(number) as i32);
        let formats =
            Vec::from_iter(self.attachments.iter().map(|number| number.map_or(vk::Format::UNDEFINED, format)));
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&formats)
            .depth_attachment_format(vk::Format::D32_SFLOAT_S8_UINT)
            .stencil_attachment_format(vk::Format::D32_SFLOAT_S8_UINT);
        let blends = vec![
            vk::PipelineColorBlendAttachmentState::default()
                .color_write_mask(vk::ColorComponentFlags::RGBA);
            formats.len()
        ];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let replace = vk::StencilOpState::default()
            .pass_op(vk::StencilOp::REPLACE)
            .compare_op(vk::CompareOp::ALWAYS)
            .write_mask(0xff);
        let tests = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::ALWAYS)
            .stencil_test_enable(true)
            .front(replace)
            .back(replace);
        // Clamping keeps a depth that the shader writes within the viewport's range.
        let raster = vk::PipelineRasterizationStateCreateInfo::default().depth_clamp_enable(true).line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let dynamic = [vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR, vk::DynamicState::FRONT_FACE];
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&tests)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(layout)
            .push_next(&mut rendering);
        self.attributes.pipeline(objects, vk::PrimitiveTopology::TRIANGLE_LIST, info)
    }

    fn targets(&self, session: &mut Session, [width, height]: [u32; 2]) -> Result<Targets> {
        let mut target = |number| {
            let mut image = Image::new(ImageDim::D2, wide_format(number), [width, height, 1], None);
            image.fill(|| [MARKER; 4]);
            DeviceImage::upload(session, &image, vk::ImageUsageFlags::COLOR_ATTACHMENT)
        };
        let colors =
            self.attachments.iter().map(|number| number.map(&mut target).transpose()).collect::<Result<_>>()?;
        Ok(Targets { colors, depth_stencil: DeviceImage::depth_stencil(session, [width, height], MARKER)? })
    }

    /// Records the draw and the copies of its targets to the host.
    pub fn draw(&self, session: &mut Session, triangle: &Triangle) -> Result<Targets> {
        let device = session.device();
        // The viewport holds the whole triangle, since clipping would move its corners. As a power of two around the
        // origin, it adds no rounding.
        let farthest = triangle.corners.iter().fold(1f32, |far, corner| far.max(corner.x.abs()).max(corner.y.abs()));
        let reach = farthest.log2().ceil().exp2();
        let limit = device.limits.max_viewport_dimensions[0].min(device.limits.max_viewport_dimensions[1]);
        if 2.0 * reach > limit as f32 || triangle.size.iter().any(|&size| size > limit) {
            return Err(unsupported("so large a triangle"));
        }
        let viewport = vk::Viewport {
            x: -reach,
            y: -reach,
            width: 2.0 * reach,
            height: 2.0 * reach,
            min_depth: 0.0,
            max_depth: 1.0,
        };
        self.attributes.bind(session, 3, |attribute, vertex| {
            let corner = triangle.corners[vertex as usize];
            match attribute.checked_sub(1) {
                None => [corner.x / reach, corner.y / reach, corner.z, 1.0].map(|value| (value * corner.w).to_bits()),
                Some(location) => triangle.varyings.get(&location).map_or([0; 4], |corners| corners[vertex as usize]),
            }
        })?;
        let [a, b, c] = triangle.corners;
        let clockwise = (b.x - a.x) * (c.y - a.y) > (c.x - a.x) * (b.y - a.y);
        let front = if clockwise == triangle.front_facing {
            vk::FrontFace::CLOCKWISE
        } else {
            vk::FrontFace::COUNTER_CLOCKWISE
        };

        let targets = self.targets(session, triangle.size)?;
        session.barrier();
        let attach = |image: Option<&DeviceImage>| {
            let view = image.map_or(vk::ImageView::null(), |image| image.view);
            vk::RenderingAttachmentInfo::default().image_view(view).image_layout(vk::ImageLayout::GENERAL)
        };
        let colors: Vec<_> = targets.colors.iter().map(|image| attach(image.as_ref())).collect();
        let depth_stencil = attach(Some(&targets.depth_stencil));
        let area = vk::Rect2D::default().extent(vk::Extent2D { width: triangle.size[0], height: triangle.size[1] });
        let rendering = vk::RenderingInfo::default()
            .render_area(area)
            .layer_count(1)
            .color_attachments(&colors)
            .depth_attachment(&depth_stencil)
            .stencil_attachment(&depth_stencil);
        // SAFETY: the pipeline, its descriptors and three vertices are bound, and the attachments have its formats.
        unsafe {
            device.raw.cmd_begin_rendering(session.commands, &rendering);
            device.raw.cmd_set_viewport(session.commands, 0, &[viewport]);
            device.raw.cmd_set_scissor(session.commands, 0, &[area]);
            device.raw.cmd_set_front_face(session.commands, front);
            device.raw.cmd_draw(session.commands, 3, 1, 0, 0);
            device.raw.cmd_end_rendering(session.commands);
        }
        session.barrier();
        targets.colors.iter().flatten().chain([&targets.depth_stencil]).for_each(|image| image.download(session));
        Ok(targets)
    }

    pub fn outputs(&self, finished: &Finished, targets: &Targets, triangle: &Triangle) -> Result<Vec<Option<Outputs>>> {
        let read =
            |image: &Option<DeviceImage>| image.as_ref().map_or(Ok(Vec::new()), |image| finished.read(image.staging));
        let colors = targets.colors.iter().map(read).collect::<Result<Vec<_>>>()?;
        let depth_stencil = finished.read(targets.depth_stencil.staging)?;
        let word = |bytes: &[u8], index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
        let pixels = triangle.pixel_count();
        let outputs = |pixel: usize| {
            let color = |&(attachment, channel, output): &(usize, usize, Output)| {
                (output, word(&colors[attachment], 4 * pixel + channel))
            };
            let mut outputs: Outputs = self.colors.iter().map(color).collect();
            let depth = word(&depth_stencil, pixel);
            let untouched = !outputs.is_empty() && outputs.values().all(|&value| value == MARKER);
            if depth == MARKER || self.early_tests && untouched {
                return None;
            }
            if self.builtins.contains(&BuiltIn::FragDepth) && !self.early_tests {
                outputs.insert(Output::Depth, depth);
            }
            if self.builtins.contains(&BuiltIn::FragStencilRefEXT) && !self.early_tests {
                outputs.insert(Output::Stencil, depth_stencil[4 * pixels + pixel].into());
            }
            Some(outputs)
        };
        Ok((0..pixels).map(outputs).collect())
    }
}
