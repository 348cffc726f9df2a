//! The Vulkan calls through which SPIR-V reaches a driver. Each passes on a copy of its arguments with other code.

use std::{ptr, slice};

use ash::vk;

use crate::loader::next_function;
use crate::modules::optimize;

const NO_NEXT_LAYER: vk::Result = vk::Result::ERROR_INITIALIZATION_FAILED;

/// An array as Vulkan passes it: the pointer means nothing if the count is 0.
unsafe fn array<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller gives an array that Vulkan's rules make valid.
    if count == 0 || first.is_null() { &[] } else { unsafe { slice::from_raw_parts(first, count) } }
}

pub(crate) unsafe extern "system" fn create_shader_module(
    device: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    module: *mut vk::ShaderModule,
) -> vk::Result {
    // SAFETY: the arguments are those of `vkCreateShaderModule`, and the new code outlives the call.
    unsafe {
        let Some(next) = next_function::<vk::PFN_vkCreateShaderModule>(device, c"vkCreateShaderModule") else {
            return NO_NEXT_LAYER;
        };
        match optimize(array((*info).p_code, (*info).code_size / 4)) {
            Some(code) => next(device, &(*info).code(&code), allocator, module),
            None => next(device, info, allocator, module),
        }
    }
}

pub(crate) unsafe extern "system" fn create_shaders(
    device: vk::Device,
    count: u32,
    infos: *const vk::ShaderCreateInfoEXT,
    allocator: *const vk::AllocationCallbacks,
    shaders: *mut vk::ShaderEXT,
) -> vk::Result {
    // SAFETY: the arguments are those of `vkCreateShadersEXT`, whose SPIR-V is aligned to words. The new code outlives
    // the call.
    unsafe {
        let Some(next) = next_function::<vk::PFN_vkCreateShadersEXT>(device, c"vkCreateShadersEXT") else {
            return NO_NEXT_LAYER;
        };
        let (mut infos, mut codes) = (array(infos, count as usize).to_vec(), Vec::new());
        for info in infos.iter_mut().filter(|info| info.code_type == vk::ShaderCodeTypeEXT::SPIRV) {
            if let Some(code) = optimize(array(info.p_code.cast(), info.code_size / 4)) {
                (info.p_code, info.code_size) = (code.as_ptr().cast(), 4 * code.len());
                codes.push(code);
            }
        }
        next(device, count, infos.as_ptr(), allocator, shaders)
    }
}

/// Modules made for the stages of one call that carry their code in their chain.
struct StageModules {
    device: vk::Device,
    modules: Vec<vk::ShaderModule>,
}

impl StageModules {
    /// Gives such a stage an optimized module, which a driver then takes in place of the chain's code.
    unsafe fn replace(&mut self, stage: &mut vk::PipelineShaderStageCreateInfo) {
        let mut chain = stage.p_next.cast::<vk::BaseInStructure>();
        // SAFETY: every structure of a chain starts with its type and the next one.
        unsafe {
            while !chain.is_null() && (*chain).s_type != vk::StructureType::SHADER_MODULE_CREATE_INFO {
                chain = (*chain).p_next;
            }
            let Some(&inline) = chain.cast::<vk::ShaderModuleCreateInfo>().as_ref() else { return };
            let (info, mut module) = (vk::ShaderModuleCreateInfo { p_next: ptr::null(), ..inline }, stage.module);
            if module == vk::ShaderModule::null()
                && create_shader_module(self.device, &info, ptr::null(), &mut module) == vk::Result::SUCCESS
            {
                stage.module = module;
                self.modules.push(module);
            }
        }
    }
}

impl Drop for StageModules {
    fn drop(&mut self) {
        for &module in &self.modules {
            // SAFETY: the device is in a call, and a pipeline does not need its modules once it is made.
            unsafe {
                let destroy = next_function::<vk::PFN_vkDestroyShaderModule>(self.device, c"vkDestroyShaderModule");
                destroy.into_iter().for_each(|destroy| destroy(self.device, module, ptr::null()));
            }
        }
    }
}

pub(crate) unsafe extern "system" fn create_graphics_pipelines(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: the arguments are those of `vkCreateGraphicsPipelines`, and the new stages outlive the call.
    unsafe {
        let Some(next) = next_function::<vk::PFN_vkCreateGraphicsPipelines>(device, c"vkCreateGraphicsPipelines")
        else {
            return NO_NEXT_LAYER;
        };
        let (mut infos, mut all_stages) = (array(infos, count as usize).to_vec(), Vec::new());
        let mut modules = StageModules { device, modules: Vec::new() };
        for info in infos.iter_mut().filter(|info| has_stages(info)) {
            let mut stages = array(info.p_stages, info.stage_count as usize).to_vec();
            stages.iter_mut().for_each(|stage| modules.replace(stage));
            info.p_stages = stages.as_ptr();
            all_stages.push(stages);
        }
        next(device, cache, count, infos.as_ptr(), allocator, pipelines)
    }
}

/// A pipeline library without shader state may leave anything in its array of stages.
unsafe fn has_stages(info: &vk::GraphicsPipelineCreateInfo) -> bool {
    use vk::GraphicsPipelineLibraryFlagsEXT as Parts;
    let mut chain = info.p_next.cast::<vk::BaseInStructure>();
    let (mut is_library, mut links) = (info.flags.contains(vk::PipelineCreateFlags::LIBRARY_KHR), false);
    // SAFETY: every structure of a chain starts with its type and the next one.
    unsafe {
        while let Some(link) = chain.as_ref() {
            match link.s_type {
                vk::StructureType::GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT => {
                    let parts = (*chain.cast::<vk::GraphicsPipelineLibraryCreateInfoEXT>()).flags;
                    return parts.intersects(Parts::PRE_RASTERIZATION_SHADERS | Parts::FRAGMENT_SHADER);
                }
                vk::StructureType::PIPELINE_LIBRARY_CREATE_INFO_KHR => {
                    links = (*chain.cast::<vk::PipelineLibraryCreateInfoKHR>()).library_count > 0;
                }
                // These flags replace the others.
                vk::StructureType::PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR => {
                    let flags = (*chain.cast::<vk::PipelineCreateFlags2CreateInfoKHR>()).flags;
                    is_library = flags.contains(vk::PipelineCreateFlags2KHR::LIBRARY);
                }
                _ => {}
            }
            chain = link.p_next;
        }
    }
    !is_library && !links
}

pub(crate) unsafe extern "system" fn create_compute_pipelines(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: the arguments are those of `vkCreateComputePipelines`, and the new modules outlive the call.
    unsafe {
        let Some(next) = next_function::<vk::PFN_vkCreateComputePipelines>(device, c"vkCreateComputePipelines") else {
            return NO_NEXT_LAYER;
        };
        let mut infos = array(infos, count as usize).to_vec();
        let mut modules = StageModules { device, modules: Vec::new() };
        infos.iter_mut().for_each(|info| modules.replace(&mut info.stage));
        next(device, cache, count, infos.as_ptr(), allocator, pipelines)
    }
}
