//! Machine code from another compiler.

use std::path::{Path, PathBuf};

use prismc_machine::target::{GivenMetadata, Measurable};

use crate::error::{Error, Result};
use crate::{Options, Program, Target};

/// Machine code from any compiler, without the metadata that a driver keeps beside it.
pub struct RawCode {
    pub(crate) path: PathBuf,
    pub(crate) target: Target,
    pub(crate) code: Box<dyn Measurable>,
}

impl RawCode {
    /// Decodes `bytes`, which `path` names in errors. Of the options, it takes [`Options::subgroup_size`],
    /// [`Options::workgroup_size`] and [`Options::shared_memory`].
    pub fn from_bytes(path: impl AsRef<Path>, bytes: &[u8], target: Target, options: &Options) -> Result<Self> {
        options.check_size(path.as_ref(), bytes)?;
        let Options { subgroup_size, workgroup_size, shared_bytes, .. } = *options;
        let adopted = target.backend().adopt(bytes, &GivenMetadata { subgroup_size, workgroup_size, shared_bytes });
        let path = path.as_ref();
        Ok(Self { path: path.to_owned(), target, code: adopted.map_err(|error| Error::in_file(path, error))? })
    }

    /// The GPU that it is for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The pipeline stage, as far as the instructions tell.
    pub fn stage(&self) -> &'static str {
        self.code.stage().name()
    }

    /// The lanes in a subgroup.
    pub fn subgroup_size(&self) -> u32 {
        self.code.subgroup_size()
    }

    /// Its programs, of which there is at least one.
    pub fn programs(&self) -> Vec<Program<'_>> {
        Program::all(&*self.code, Some(&self.path))
    }

    /// Those of [`Compiled::statistics`](crate::Compiled::statistics) that the bytes and the options determine.
    pub fn statistics(&self) -> Result<Vec<(&'static str, f64)>> {
        self.programs()[0].statistics()
    }
}
