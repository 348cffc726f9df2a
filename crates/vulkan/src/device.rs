//! Finding and opening a Vulkan device.

use std::ffi::CStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use ash::{ext, vk};

use crate::error::{During, Error, Result};

const COMPUTE_DERIVATIVES: &CStr = c"VK_KHR_compute_shader_derivatives";

/// Enabled where the device has them, because shaders or the runner use them.
const WANTED_EXTENSIONS: &[&CStr] = &[
    ext::robustness2::NAME,
    ext::transform_feedback::NAME,
    ext::shader_stencil_export::NAME,
    ext::shader_atomic_float::NAME,
    ext::shader_atomic_float2::NAME,
    ash::khr::maintenance5::NAME,
    ash::khr::shader_clock::NAME,
    COMPUTE_DERIVATIVES,
];

/// An open Vulkan device. Threads may share it.
pub struct Device {
    pub(crate) raw: ash::Device,
    pub(crate) transform_feedback: Option<ext::transform_feedback::Device>,
    pub(crate) queue: Mutex<vk::Queue>,
    pub(crate) queue_family: u32,
    pub(crate) memory: vk::PhysicalDeviceMemoryProperties,
    pub(crate) limits: vk::PhysicalDeviceLimits,
    /// Set once a submission has timed out. Its objects may still be in use, so nothing is destroyed after that.
    hung: AtomicBool,
    name: String,
    subgroup_size: u32,
    physical: vk::PhysicalDevice,
    instance: Instance,
}

struct Instance {
    raw: ash::Instance,
    /// Keeps the loader mapped.
    entry: ash::Entry,
}

impl Instance {
    fn new() -> Result<Self> {
        // SAFETY: loading runs the system loader's initializers, which is what that library is for. `entry` keeps it
        // loaded for as long as anything made from it lives.
        let entry = unsafe { ash::Entry::load() }.map_err(|error| Error::NoLoader(error.to_string()))?;
        let application = vk::ApplicationInfo::default().application_name(c"prismc").api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: `info` is complete and outlives the call.
        match unsafe { entry.create_instance(&info, None) } {
            Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER) => Err(Error::NoDevice),
            result => Ok(Self { raw: result.during("vkCreateInstance")?, entry }),
        }
    }

    /// The first device that can run all three stages, its queue family, and the wanted extensions that it has.
    fn choose_device(&self) -> Result<(vk::PhysicalDevice, u32, Vec<&'static CStr>)> {
        // SAFETY: the instance is alive.
        let devices = unsafe { self.raw.enumerate_physical_devices() }.map_err(|_| Error::NoDevice)?;
        for physical in devices {
            // SAFETY: `physical` came from this instance.
            let (properties, families, available) = unsafe {
                (
                    self.raw.get_physical_device_properties(physical),
                    self.raw.get_physical_device_queue_family_properties(physical),
                    self.raw.enumerate_device_extension_properties(physical),
                )
            };
            let available = available.during("vkEnumerateDeviceExtensionProperties")?;
            let has = |name: &&CStr| available.iter().any(|found| found.extension_name_as_c_str() == Ok(*name));
            let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
            if let Some(family) = families.iter().position(|family| family.queue_flags.contains(needed))
                && properties.api_version >= vk::API_VERSION_1_3
                && has(&ext::robustness2::NAME)
            {
                return Ok((physical, family as u32, WANTED_EXTENSIONS.iter().copied().filter(has).collect()));
            }
        }
        Err(Error::NoDevice)
    }

    /// Opens the device with every feature that it has, so that any module it could take is valid.
    fn open(&self, physical: vk::PhysicalDevice, family: u32, extensions: &[&CStr]) -> Result<ash::Device> {
        let mut vulkan11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut vulkan12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut vulkan13 = vk::PhysicalDeviceVulkan13Features::default();
        let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
        let mut feedback = vk::PhysicalDeviceTransformFeedbackFeaturesEXT::default();
        let mut atomic_float = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
        let mut atomic_float2 = vk::PhysicalDeviceShaderAtomicFloat2FeaturesEXT::default();
        let mut clock = vk::PhysicalDeviceShaderClockFeaturesKHR::default();
        let mut maintenance5 = vk::PhysicalDeviceMaintenance5FeaturesKHR::default();
        // The KHR extension shares the NV one's structure.
        let mut derivatives = vk::PhysicalDeviceComputeShaderDerivativesFeaturesNV::default();
        let mut features = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut vulkan11)
            .push_next(&mut vulkan12)
            .push_next(&mut vulkan13);
        let optional: [(&CStr, &mut dyn vk::ExtendsPhysicalDeviceFeatures2); 7] = [
            (ext::robustness2::NAME, &mut robustness),
            (ext::transform_feedback::NAME, &mut feedback),
            (ext::shader_atomic_float::NAME, &mut atomic_float),
            (ext::shader_atomic_float2::NAME, &mut atomic_float2),
            (ash::khr::shader_clock::NAME, &mut clock),
            (ash::khr::maintenance5::NAME, &mut maintenance5),
            (COMPUTE_DERIVATIVES, &mut derivatives),
        ];
        for (extension, structure) in optional {
            if extensions.contains(&extension) {
                features = features.push_next(structure);
            }
        }
        // SAFETY: the chain holds only structures of Vulkan 1.3 and of extensions that the device has.
        unsafe { self.raw.get_physical_device_features2(physical, &mut features) };

        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names)
            .push_next(&mut features);
        // SAFETY: `info` asks for exactly what the device reported, and outlives the call.
        unsafe { self.raw.create_device(physical, &info, None) }.during("vkCreateDevice")
    }
}

impl Device {
    /// Loads Vulkan and opens the first Vulkan 1.3 device that has `VK_EXT_robustness2`.
    ///
    /// The loader's own variables, such as `VK_DRIVER_FILES` and `VK_INSTANCE_LAYERS`, choose the driver and layers.
    pub fn open() -> Result<Self> {
        let instance = Instance::new()?;
        let opened = instance.choose_device().and_then(|(physical, family, extensions)| {
            Ok((instance.open(physical, family, &extensions)?, physical, family, extensions))
        });
        let (raw, physical, queue_family, extensions) = opened.inspect_err(|_| {
            // SAFETY: no device was made from the instance.
            unsafe { instance.raw.destroy_instance(None) }
        })?;

        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
        // SAFETY: the handles are alive, and the device was made with one queue of this family.
        let (memory, queue) = unsafe {
            instance.raw.get_physical_device_properties2(physical, &mut properties);
            (instance.raw.get_physical_device_memory_properties(physical), raw.get_device_queue(queue_family, 0))
        };
        let properties = properties.properties;
        Ok(Self {
            transform_feedback: extensions
                .contains(&ext::transform_feedback::NAME)
                .then(|| ext::transform_feedback::Device::new(&instance.raw, &raw)),
            raw,
            queue: Mutex::new(queue),
            queue_family,
            memory,
            limits: properties.limits,
            hung: AtomicBool::new(false),
            name: properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned(),
            subgroup_size: subgroups.subgroup_size,
            physical,
            instance,
        })
    }

    /// The name that the driver gives the device.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many invocations a subgroup has.
    pub fn subgroup_size(&self) -> u32 {
        self.subgroup_size
    }

    pub(crate) fn format_properties(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: the instance and its physical device are alive.
        unsafe { self.instance.raw.get_physical_device_format_properties(self.physical, format) }
    }

    pub(crate) fn supports_image(&self, info: &vk::ImageCreateInfo) -> bool {
        // SAFETY: the instance and its physical device are alive.
        let limits = unsafe {
            let vk::ImageCreateInfo { format, image_type, tiling, usage, flags, .. } = *info;
            self.instance.raw.get_physical_device_image_format_properties(
                self.physical,
                format,
                image_type,
                tiling,
                usage,
                flags,
            )
        };
        limits.is_ok_and(|limits| {
            let (wanted, most) = (info.extent, limits.max_extent);
            let full_chain = u32::BITS - (wanted.width | wanted.height | wanted.depth).leading_zeros();
            [
                (wanted.width, most.width),
                (wanted.height, most.height),
                (wanted.depth, most.depth),
                (info.array_layers, limits.max_array_layers),
                (info.mip_levels, full_chain),
            ]
            .iter()
            .all(|&(wanted, most)| (1..=most).contains(&wanted))
        })
    }

    pub(crate) fn is_hung(&self) -> bool {
        self.hung.load(Ordering::Acquire)
    }

    pub(crate) fn mark_hung(&self) {
        self.hung.store(true, Ordering::Release);
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if self.is_hung() {
            // The driver's threads are still running, so its code must stay mapped.
            std::mem::forget(self.instance.entry.clone());
            return;
        }
        // SAFETY: every object borrows the device, so all are gone, and every submission was waited for.
        unsafe {
            self.raw.destroy_device(None);
            self.instance.raw.destroy_instance(None);
        }
    }
}
