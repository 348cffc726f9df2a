//! Runs a SPIR-V module on a Vulkan device, with the [`Workload`](prismc_workload::Workload) and the
//! [`Outcome`](prismc_workload::Outcome) that the interpreter and the simulators use.
//!
//! [`Device::open`] finds a device, and [`Device::program`] makes what runs workloads there.
//!
//! Vulkan is loaded at run time. The driver runs inside this process and trusts its input, so an invalid module can
//! crash it, and a shader that never ends keeps the device busy for good. Callers that must survive both run this in
//! a process of its own.

mod descriptors;
mod device;
mod emit;
mod error;
mod fragment;
mod graphics;
mod images;
mod program;
mod reflect;
mod rewrite;
mod session;
mod vertex;

pub use device::Device;
pub use error::Error;
pub use program::{Program, ProgramOptions};
