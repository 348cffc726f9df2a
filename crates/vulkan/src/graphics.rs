//! What the vertex and the fragment runner share: vertex attributes, and the fixed state of a pipeline.

use ash::vk;
use prismc_workload::{Format, NumberKind};

use crate::Device;
use crate::error::{Result, unsupported};
use crate::session::{Objects, Session};

/// The format of four 32-bit numbers.
pub(crate) fn wide_format(number: NumberKind) -> Format {
    match number {
        NumberKind::Float => Format::Rgba32Float,
        NumberKind::Uint => Format::Rgba32Uint,
        NumberKind::Sint => Format::Rgba32Sint,
    }
}

/// The locations of a vertex shader's attributes and what they hold. One buffer has them all, vertex by vertex.
pub(crate) struct Attributes(Vec<(u32, NumberKind)>);

const ATTRIBUTE_BYTES: u32 = 16;

impl Attributes {
    pub fn new(device: &Device, attributes: impl Iterator<Item = (u32, NumberKind)>) -> Result<Self> {
        let mut attributes: Vec<_> = attributes.collect();
        attributes.sort_by_key(|attribute| attribute.0);
        attributes.dedup_by_key(|attribute| attribute.0);
        match attributes.last() {
            Some(last) if last.0 >= device.limits.max_vertex_input_attributes => Err(unsupported("so many inputs")),
            _ => Ok(Self(attributes)),
        }
    }

    /// Uploads and binds `value(location, vertex)` for the vertices before `end`.
    pub fn bind(&self, session: &mut Session, end: u32, value: impl Fn(u32, u32) -> [u32; 4]) -> Result<()> {
        let value = &value;
        let words = (0..end).flat_map(|vertex| self.0.iter().flat_map(move |attribute| value(attribute.0, vertex)));
        let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        let buffer = session.buffer(&bytes, vk::BufferUsageFlags::VERTEX_BUFFER)?;
        // SAFETY: the command buffer is recording, and the buffer was made for vertices.
        unsafe { session.device().raw.cmd_bind_vertex_buffers(session.commands, 0, &[buffer.raw], &[0]) };
        Ok(())
    }

    /// Completes `info` with these attributes and a topology, and builds the pipeline.
    pub fn pipeline(
        &self,
        objects: &mut Objects,
        topology: vk::PrimitiveTopology,
        info: vk::GraphicsPipelineCreateInfo,
    ) -> Result<vk::Pipeline> {
        let attributes = (0..).zip(&self.0).map(|(index, &(location, number))| vk::VertexInputAttributeDescription {
            location,
            binding: 0,
            format: vk::Format::from_raw(wide_format(number) as i32),
            offset: index * ATTRIBUTE_BYTES,
        });
        let attributes: Vec<_> = attributes.collect();
        let buffers = [vk::VertexInputBindingDescription::default().stride(attributes.len() as u32 * ATTRIBUTE_BYTES)];
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
        objects.graphics_pipeline(info.vertex_input_state(&input).input_assembly_state(&assembly))
    }
}
