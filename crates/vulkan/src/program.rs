//! A module made ready for a device, and the steps of a run that all stages share.

use std::ffi::CString;

use ash::vk;
use prismc_workload::{Launch, Outcome, RunError, Workload};
use spirv::ExecutionModel;

use crate::Device;
use crate::descriptors::{self, Binding, Layout};
use crate::error::{Error, Result, unsupported};
use crate::fragment::FragmentStage;
use crate::reflect::{Descriptor, Reflection};
use crate::rewrite::for_device;
use crate::session::{Objects, Session};
use crate::vertex::VertexStage;

/// What a module leaves to its pipeline.
#[derive(Clone, Debug, Default)]
pub struct ProgramOptions {
    /// The entry point's name. Without one, the first is taken.
    pub entry: Option<String>,
    /// The `SpecId` and the bits of each specialization constant that does not keep its default.
    pub specialization: Vec<(u32, u64)>,
}

/// One entry point on one device. The driver compiles it at the first run, and later runs reuse that.
pub struct Program<'d> {
    objects: Objects<'d>,
    shader: Shader,
    stage: Stage,
    descriptors: Vec<Descriptor>,
    /// The last run's pipeline. Another is needed only where an unsized array of descriptors changes its length.
    pipeline: Option<(Vec<Binding>, Layout, vk::Pipeline)>,
}

enum Stage {
    Compute,
    Vertex(VertexStage),
    Fragment(FragmentStage),
}

struct Shader {
    module: vk::ShaderModule,
    entry: CString,
    constants: Vec<vk::SpecializationMapEntry>,
    constant_bytes: Vec<u8>,
}

impl Device {
    /// Prepares a valid vertex, fragment or compute module for running. `RelaxedPrecision` is ignored, so that the
    /// results do not depend on whether the device makes use of it.
    pub fn program(&self, spirv: &[u32], options: &ProgramOptions) -> Result<Program<'_>, Error> {
        let reflection = Reflection::new(spirv, options.entry.as_deref())?;
        let (stage, words) = match reflection.model {
            ExecutionModel::GLCompute => (Stage::Compute, spirv.to_vec()),
            ExecutionModel::Vertex => {
                VertexStage::new(self, &reflection).map(|(stage, words)| (Stage::Vertex(stage), words))?
            }
            ExecutionModel::Fragment => {
                FragmentStage::new(self, &reflection).map(|(stage, words)| (Stage::Fragment(stage), words))?
            }
            other => return Err(unsupported(format!("a {other:?} shader"))),
        };
        let descriptors = reflection.descriptors()?;
        let mut objects = Objects::new(self);
        let module = objects.shader(&vk::ShaderModuleCreateInfo::default().code(&for_device(&words)?))?;
        let mut shader =
            Shader { module, entry: reflection.entry_name.clone(), constants: Vec::new(), constant_bytes: Vec::new() };
        for (constant_id, size) in reflection.specialization_constants() {
            let given = options.specialization.iter().rfind(|given| given.0 == constant_id);
            if let Some(&(_, bits)) = given
                && shader.constants.iter().all(|entry| entry.constant_id != constant_id)
            {
                let offset = shader.constant_bytes.len() as u32;
                shader.constants.push(vk::SpecializationMapEntry { constant_id, offset, size });
                shader.constant_bytes.extend(&bits.to_le_bytes()[..size]);
            }
        }
        Ok(Program { objects, shader, stage, descriptors, pipeline: None })
    }
}

impl Program<'_> {
    /// Runs the shader and reads back what it wrote.
    ///
    /// A device cannot tell which outputs an invocation wrote, so the outcome holds all that the module declares,
    /// with any value in those that were not written. A fragment's outputs are those left after
    /// [`Outcome::apply_fragment_tests`], and its colours keep all 32 bits.
    pub fn run(&mut self, workload: &Workload) -> Result<Outcome, RunError> {
        Ok(self.execute(workload)?)
    }

    fn execute(&mut self, workload: &Workload) -> Result<Outcome> {
        let device = self.objects.device;
        if !workload.resources.device_memory.is_empty() {
            return Err(unsupported("memory at fixed device addresses"));
        }
        let bindings = descriptors::bindings(&self.descriptors, &workload.resources, &device.limits)?;
        let (bindings, layout, pipeline) = match self.pipeline.take() {
            Some(kept) if kept.0 == bindings => self.pipeline.insert(kept),
            _ => {
                let layout = Layout::new(&mut self.objects, &bindings)?;
                let pipeline = self.build_pipeline(layout.raw)?;
                self.pipeline.insert((bindings, layout, pipeline))
            }
        };

        let mut session = Session::begin(device)?;
        let point = match self.stage {
            Stage::Compute => vk::PipelineBindPoint::COMPUTE,
            Stage::Vertex(_) | Stage::Fragment(_) => vk::PipelineBindPoint::GRAPHICS,
        };
        // SAFETY: the command buffer is recording, and the pipeline outlives the session.
        unsafe { device.raw.cmd_bind_pipeline(session.commands, point, *pipeline) };
        let bound = layout.bind(&mut session, point, bindings, workload)?;
        session.barrier();

        let finish = |session| bound.finish(session, &workload.resources);
        match (&self.stage, &workload.launch) {
            (Stage::Compute, &Launch::Compute { groups }) => {
                dispatch(&session, groups)?;
                Ok(Outcome { resources: finish(session)?.0, invocations: Vec::new() })
            }
            (Stage::Vertex(stage), Launch::Vertex(draw)) => {
                let captured = stage.draw(&mut session, draw)?;
                let (resources, finished) = finish(session)?;
                if draw.instance > 0 && resources != workload.resources {
                    // The instances before it had to run too, and their stores are in the result.
                    return Err(unsupported("a later instance of a vertex shader that writes to memory"));
                }
                Ok(Outcome { resources, invocations: stage.outputs(&finished.read(captured)?, draw) })
            }
            (Stage::Fragment(stage), Launch::Fragment(triangle)) => {
                let targets = stage.draw(&mut session, triangle)?;
                let (resources, finished) = finish(session)?;
                Ok(Outcome { resources, invocations: stage.outputs(&finished, &targets, triangle)? })
            }
            _ => Err(Error::Unsupported("the workload is for another stage than the shader".to_owned())),
        }
    }

    fn build_pipeline(&mut self, layout: vk::PipelineLayout) -> Result<vk::Pipeline> {
        let shader = &self.shader;
        let constants = vk::SpecializationInfo::default().map_entries(&shader.constants).data(&shader.constant_bytes);
        let info = vk::PipelineShaderStageCreateInfo::default()
            .module(shader.module)
            .name(&shader.entry)
            .specialization_info(&constants);
        match &self.stage {
            Stage::Compute => {
                let info = info.stage(vk::ShaderStageFlags::COMPUTE);
                self.objects.compute_pipeline(vk::ComputePipelineCreateInfo::default().stage(info).layout(layout))
            }
            Stage::Vertex(stage) => stage.pipeline(&mut self.objects, info, layout),
            Stage::Fragment(stage) => stage.pipeline(&mut self.objects, info, layout),
        }
    }
}

fn dispatch(session: &Session, groups: [u32; 3]) -> Result<()> {
    let device = session.device();
    if groups.iter().zip(device.limits.max_compute_work_group_count).any(|(&count, limit)| count > limit) {
        return Err(unsupported("so many workgroups"));
    }
    // SAFETY: a compute pipeline and its descriptors are bound, and the counts are within the device's limits.
    unsafe { device.raw.cmd_dispatch(session.commands, groups[0], groups[1], groups[2]) };
    Ok(())
}
