//! Why a device cannot be opened, or a module cannot be run.

use ash::vk;
use prismc_workload::RunError;

/// Why a module could not be run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system has no Vulkan loader.
    #[error("cannot load the Vulkan library ({0}); install a Vulkan loader and a driver, such as Mesa's lavapipe")]
    NoLoader(String),
    /// The loader found no driver, or none with a device that will do.
    #[error("no Vulkan 1.3 device with robust buffer and image access was found; Mesa's lavapipe is one")]
    NoDevice,
    /// The module or the workload needs something that the device or this runner lacks.
    #[error("{0}")]
    Unsupported(String),
    /// The words are not a SPIR-V module with the entry point that was asked for.
    #[error("bad SPIR-V module: {0}")]
    BadModule(String),
    /// The device was still running the shader at the time limit.
    #[error("the device did not finish in time")]
    Timeout,
    /// A Vulkan call failed.
    #[error("{call} failed: {result:?}")]
    Call { call: &'static str, result: vk::Result },
}

impl From<Error> for RunError {
    fn from(error: Error) -> Self {
        match error {
            Error::Timeout => RunError::Timeout,
            Error::BadModule(_) | Error::Call { .. } => RunError::Fault(error.to_string()),
            Error::NoLoader(_) | Error::NoDevice | Error::Unsupported(_) => RunError::Unsupported(error.to_string()),
        }
    }
}

pub(crate) fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::Unsupported(format!("{what} cannot be run on the device"))
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Names the Vulkan call that a result came from.
pub(crate) trait During<T> {
    fn during(self, call: &'static str) -> Result<T>;
}

impl<T> During<T> for Result<T, vk::Result> {
    fn during(self, call: &'static str) -> Result<T> {
        self.map_err(|result| Error::Call { call, result })
    }
}
