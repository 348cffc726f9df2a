//! Runs a vertex shader on points, and captures its outputs with transform feedback.

use ash::vk;
use prismc_workload::{Draw, Output, Outputs};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass};

use crate::Device;
use crate::emit::Words;
use crate::error::{Error, Result, unsupported};
use crate::graphics::Attributes;
use crate::reflect::{Reflection, Varying};
use crate::rewrite::with_feedback;
use crate::session::{HostBuffer, Objects, Session};

/// The words of a vertex that every device with transform feedback can capture.
const CAPTURE_LIMIT: usize = 128;
/// Bounds the memory that a draw's counts can ask for.
const DRAW_LIMIT: u64 = 1 << 20;

pub(crate) struct VertexStage {
    attributes: Attributes,
    /// What each captured word of a vertex is.
    captured: Vec<Output>,
}

/// The words of an output in the order in which they are captured; none if the module may not use it.
fn words_of(reflection: &Reflection, varying: &Varying) -> Result<Vec<Output>> {
    let places = varying.spans.iter().flat_map(|span| span.components().map(|component| (span.location, component)));
    let usable = match varying.builtin {
        Some(BuiltIn::ClipDistance) => reflection.has_capability(Capability::ClipDistance),
        Some(BuiltIn::CullDistance) => reflection.has_capability(Capability::CullDistance),
        _ => true,
    };
    let word = |(location, component)| match varying.builtin {
        None => Ok(Output::Varying { location, component }),
        Some(BuiltIn::Position) => Ok(Output::Position(component)),
        Some(BuiltIn::PointSize) => Ok(Output::PointSize),
        Some(BuiltIn::ClipDistance) => Ok(Output::ClipDistance(location)),
        Some(BuiltIn::CullDistance) => Ok(Output::CullDistance(location)),
        Some(BuiltIn::Layer) => Ok(Output::Layer),
        Some(BuiltIn::ViewportIndex) => Ok(Output::ViewportIndex),
        Some(other) => Err(unsupported(format!("the output {other:?}"))),
    };
    places.filter(|_| usable).map(word).collect()
}

impl VertexStage {
    /// Also gives the module with the decorations that capture every output.
    pub fn new(device: &Device, reflection: &Reflection) -> Result<(Self, Vec<u32>)> {
        if device.transform_feedback.is_none() {
            return Err(Error::Unsupported("the device lacks VK_EXT_transform_feedback".to_owned()));
        }
        if reflection.has_mode(ExecutionMode::Xfb) {
            return Err(unsupported("a shader with transform feedback of its own"));
        }
        let inputs = reflection.varyings(StorageClass::Input)?;
        let spans = inputs.iter().flat_map(|input| &input.spans);
        let attributes = Attributes::new(device, spans.map(|span| (span.location, span.number)))?;

        let mut captured = Vec::new();
        let mut variables = Vec::new();
        let mut decorations = Words::default();
        for output in reflection.varyings(StorageClass::Output)? {
            let words = words_of(reflection, &output)?;
            if words.is_empty() {
                continue;
            }
            let (decoration, offset) = (Decoration::Offset as u32, 4 * captured.len() as u32);
            match output.member {
                Some((block, member)) => decorations.push(Op::MemberDecorate, &[block, member, decoration, offset]),
                None => decorations.push(Op::Decorate, &[output.variable, decoration, offset]),
            }
            captured.extend(words);
            variables.push(output.variable);
        }
        if captured.len() > CAPTURE_LIMIT {
            return Err(unsupported(format!("a vertex of {} words", captured.len())));
        }
        variables.dedup();
        for variable in variables {
            decorations.push(Op::Decorate, &[variable, Decoration::XfbBuffer as u32, 0]);
            decorations.push(Op::Decorate, &[variable, Decoration::XfbStride as u32, 4 * captured.len() as u32]);
        }
        Ok((Self { attributes, captured }, with_feedback(reflection, &decorations)))
    }

    pub fn pipeline(
        &self,
        objects: &mut Objects,
        shader: vk::PipelineShaderStageCreateInfo,
        layout: vk::PipelineLayout,
    ) -> Result<vk::Pipeline> {
        let stages = [shader.stage(vk::ShaderStageFlags::VERTEX)];
        let raster =
            vk::PipelineRasterizationStateCreateInfo::default().rasterizer_discard_enable(true).line_width(1.0);
        let info =
            vk::GraphicsPipelineCreateInfo::default().stages(&stages).rasterization_state(&raster).layout(layout);
        self.attributes.pipeline(objects, vk::PrimitiveTopology::POINT_LIST, info)
    }

    /// Records the draw, and gives the buffer that it fills.
    pub fn draw(&self, session: &mut Session, draw: &Draw) -> Result<HostBuffer> {
        let device = session.device();
        let feedback = device.transform_feedback.as_ref().expect("`new` checked for the extension");
        let vertices = u64::from(draw.vertex_count) * (u64::from(draw.instance) + 1);
        let end = u64::from(draw.first_vertex) + u64::from(draw.vertex_count);
        if vertices.max(end).max(draw.instance.max(draw.draw_index).into()) > DRAW_LIMIT {
            return Err(unsupported("so large a draw"));
        }
        self.attributes.bind(session, end as u32, |location, vertex| draw.attribute(location, vertex))?;
        let room = vec![0; 4 * (self.captured.len() * vertices as usize).max(1)];
        let captured = session.buffer(&room, vk::BufferUsageFlags::TRANSFORM_FEEDBACK_BUFFER_EXT)?;

        // Only its place among indirect draws gives a draw its index, so empty ones come first.
        let mut commands = vec![[0; 4]; draw.draw_index as usize];
        commands.push([draw.vertex_count, draw.instance + 1, draw.first_vertex, draw.base_instance]);
        let bytes: Vec<u8> = commands.iter().flatten().flat_map(|word| word.to_le_bytes()).collect();
        let indirect = session.buffer(&bytes, vk::BufferUsageFlags::INDIRECT_BUFFER)?;

        let area = vk::Rect2D::default().extent(vk::Extent2D { width: 1, height: 1 });
        let (recording, null) = (session.commands, std::ptr::null());
        // SAFETY: a pipeline with transform feedback, its descriptors and its vertices are bound. Each pointer is to
        // one element, or is a null that Vulkan allows: no sizes and no counters.
        unsafe {
            device.raw.cmd_begin_rendering(recording, &vk::RenderingInfo::default().render_area(area).layer_count(1));
            (feedback.fp().cmd_bind_transform_feedback_buffers_ext)(recording, 0, 1, &captured.raw, &0, null);
            (feedback.fp().cmd_begin_transform_feedback_ext)(recording, 0, 0, std::ptr::null(), null);
            device.raw.cmd_draw_indirect(
                recording,
                indirect.raw,
                0,
                commands.len() as u32,
                size_of::<[u32; 4]>() as u32,
            );
            (feedback.fp().cmd_end_transform_feedback_ext)(recording, 0, 0, std::ptr::null(), null);
            device.raw.cmd_end_rendering(recording);
        }
        Ok(captured)
    }

    /// The outputs of the last instance in the captured bytes.
    pub fn outputs(&self, bytes: &[u8], draw: &Draw) -> Vec<Option<Outputs>> {
        let earlier = draw.instance as usize * draw.vertex_count as usize * self.captured.len();
        let mut words = bytes.as_chunks().0[earlier..].iter().map(|&word| u32::from_le_bytes(word));
        (0..draw.vertex_count).map(|_| Some(self.captured.iter().copied().zip(&mut words).collect())).collect()
    }
}
