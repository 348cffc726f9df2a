//! Joins the Vulkan loader's chain of layers, and keeps the next layer's functions for each instance and device.
//!
//! The structures are those of the loader's `vk_layer.h`, version 2 of its interface.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::sync::{PoisonError, RwLock};

use ash::vk::{self, Handle};

use crate::calls;

const INTERFACE_VERSION: u32 = 2;
/// `VK_LAYER_LINK_INFO`.
const LINK_INFO: u32 = 0;

#[repr(C)]
pub struct Negotiation {
    structure_type: u32,
    next: *mut c_void,
    version: u32,
    get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    get_physical_device_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
}

/// The start of `VkLayerInstanceCreateInfo` and of `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LayerCreateInfo {
    structure_type: vk::StructureType,
    next: *mut LayerCreateInfo,
    function: u32,
    link: *mut Link,
}

/// `VkLayerDeviceLink`. An instance's link has another function in the last place.
#[repr(C)]
#[derive(Clone, Copy)]
struct Link {
    next: *mut Link,
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// Something for each instance or device. An entry stays after its object is destroyed, until another takes its key.
struct Table<T>(RwLock<BTreeMap<usize, T>>);

static INSTANCES: Table<(vk::Instance, vk::PFN_vkGetInstanceProcAddr)> = Table(RwLock::new(BTreeMap::new()));
static DEVICES: Table<vk::PFN_vkGetDeviceProcAddr> = Table(RwLock::new(BTreeMap::new()));

impl<T: Copy> Table<T> {
    /// A dispatchable object starts with a pointer to the loader's table, which it shares with its children.
    unsafe fn key(handle: impl Handle) -> usize {
        // SAFETY: the caller gives a live dispatchable handle.
        unsafe { *(handle.as_raw() as *const usize) }
    }

    unsafe fn get(&self, handle: impl Handle + Copy) -> Option<T> {
        // SAFETY: the caller gives a live dispatchable handle, or null.
        let key = (!handle.is_null()).then(|| unsafe { Self::key(handle) })?;
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key).copied()
    }

    unsafe fn insert(&self, handle: impl Handle, entry: T) {
        // SAFETY: the caller gives a live dispatchable handle.
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(unsafe { Self::key(handle) }, entry);
    }
}

/// A function of the loader's generic type as its own type `F`, which the caller must get right.
unsafe fn typed<F: Copy>(function: vk::PFN_vkVoidFunction) -> Option<F> {
    // SAFETY: all function pointers have one size.
    function.map(|function| unsafe { std::mem::transmute_copy(&function) })
}

/// The next layer's function of this name for a live device. `F` must be its type.
pub(crate) unsafe fn next_function<F: Copy>(device: vk::Device, name: &CStr) -> Option<F> {
    // SAFETY: as the caller promises.
    unsafe { typed(DEVICES.get(device)?(device, name.as_ptr())) }
}

/// Takes this layer's link out of a create info's chain, so that the next layer finds its own there.
unsafe fn take_link(chain: *const c_void, structure_type: vk::StructureType) -> Option<Link> {
    let mut info = chain.cast_mut().cast::<LayerCreateInfo>();
    // SAFETY: every structure of a chain starts with its type and the next one. The loader's own are there for layers
    // to change.
    unsafe {
        while !info.is_null() && ((*info).structure_type != structure_type || (*info).function != LINK_INFO) {
            info = (*info).next;
        }
        let link = *info.as_ref()?.link.as_ref()?;
        (*info).link = link.next;
        Some(link)
    }
}

unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    instance: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: the arguments are those of `vkCreateInstance`, from the loader.
    let create = || unsafe {
        let next = take_link((*info).p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO)?.get_instance_proc_addr;
        let create: vk::PFN_vkCreateInstance = typed(next(vk::Instance::null(), c"vkCreateInstance".as_ptr()))?;
        let result = create(info, allocator, instance);
        if result == vk::Result::SUCCESS {
            INSTANCES.insert(*instance, (*instance, next));
        }
        Some(result)
    };
    create().unwrap_or(vk::Result::ERROR_INITIALIZATION_FAILED)
}

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    device: *mut vk::Device,
) -> vk::Result {
    // SAFETY: the arguments are those of `vkCreateDevice`, from the loader.
    let create = || unsafe {
        let link = take_link((*info).p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO)?;
        let (instance, next) = (INSTANCES.get(physical)?.0, link.get_device_proc_addr?);
        let create: vk::PFN_vkCreateDevice =
            typed((link.get_instance_proc_addr)(instance, c"vkCreateDevice".as_ptr()))?;
        let result = create(physical, info, allocator, device);
        if result == vk::Result::SUCCESS {
            DEVICES.insert(*device, next);
        }
        Some(result)
    };
    create().unwrap_or(vk::Result::ERROR_INITIALIZATION_FAILED)
}

/// This layer's function of a name, if it has one.
fn own_function(name: &CStr, for_instance: bool) -> vk::PFN_vkVoidFunction {
    let function = match name.to_bytes() {
        b"vkGetInstanceProcAddr" if for_instance => get_instance_proc_addr as *const (),
        b"vkCreateInstance" if for_instance => create_instance as *const (),
        b"vkCreateDevice" if for_instance => create_device as *const (),
        b"vkGetDeviceProcAddr" => get_device_proc_addr as *const (),
        b"vkCreateShaderModule" if !for_instance => calls::create_shader_module as *const (),
        b"vkCreateShadersEXT" if !for_instance => calls::create_shaders as *const (),
        b"vkCreateGraphicsPipelines" if !for_instance => calls::create_graphics_pipelines as *const (),
        b"vkCreateComputePipelines" if !for_instance => calls::create_compute_pipelines as *const (),
        _ => return None,
    };
    // SAFETY: it is a function, and the loader casts it back to the type that goes with the name.
    Some(unsafe { transmute::<*const (), unsafe extern "system" fn()>(function) })
}

unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the arguments are those of `vkGetInstanceProcAddr`.
    unsafe { own_function(CStr::from_ptr(name), true).or_else(|| INSTANCES.get(instance)?.1(instance, name)) }
}

unsafe extern "system" fn get_device_proc_addr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the arguments are those of `vkGetDeviceProcAddr`.
    let (next, name) = unsafe { (DEVICES.get(device)?(device, name)?, CStr::from_ptr(name)) };
    own_function(name, false).or(Some(next))
}

/// The one symbol that the loader looks for.
///
/// # Safety
///
/// `negotiation` must point to a `VkNegotiateLayerInterface`.
#[unsafe(export_name = "vkNegotiateLoaderLayerInterfaceVersion")]
pub unsafe extern "system" fn negotiate(negotiation: *mut Negotiation) -> vk::Result {
    // SAFETY: as the caller promises.
    match unsafe { negotiation.as_mut() } {
        Some(negotiation) if negotiation.version >= INTERFACE_VERSION => {
            negotiation.version = INTERFACE_VERSION;
            negotiation.get_instance_proc_addr = Some(get_instance_proc_addr);
            negotiation.get_device_proc_addr = Some(get_device_proc_addr);
            negotiation.get_physical_device_proc_addr = None;
            vk::Result::SUCCESS
        }
        _ => vk::Result::ERROR_INITIALIZATION_FAILED,
    }
}
