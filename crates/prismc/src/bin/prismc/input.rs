//! A file that is either a shader or another compiler's machine code.

use std::path::Path;

use prismc::{Options, RawCode, Source, Target};

use crate::Failure;
use crate::args::RawArgs;

pub enum Input {
    Shader(Box<Source>),
    Raw(RawCode),
}

/// Which files are raw machine code.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    all_raw: bool,
    /// The target of raw code, if just one was named.
    target: Option<Target>,
}

const NEEDS_TARGET: &str = "raw machine code needs exactly one -t TARGET";

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

pub fn read(path: &Path, options: &Options) -> Result<Vec<u8>, String> {
    let file = std::fs::File::open(path).map_err(|error| format!("{}: {error}", path.display()))?;
    options.read(path, file).map_err(|error| error.to_string())
}

impl Reading {
    pub fn new(args: &RawArgs, targets: &[Target]) -> Result<Self, Failure> {
        let target = targets.first().copied().filter(|first| targets.iter().all(|target| target == first));
        if args.raw && target.is_none() {
            return Err(Failure::Usage(NEEDS_TARGET.to_owned()));
        }
        Ok(Self { all_raw: args.raw, target })
    }

    /// Whether a file in a folder is taken.
    pub fn takes(self, path: &Path) -> bool {
        if self.all_raw { has_extension(path, "bin") } else { Source::is_shader_name(path) }
    }

    pub fn open(self, path: &Path, options: &Options) -> Result<Input, String> {
        let in_file = |error: &dyn std::fmt::Display| format!("{}: {error}", path.display());
        let bytes = read(path, options)?;
        let is_shader = prismc_spirv::is_spirv(&bytes) || prismc_d3d9::is_bytecode(&bytes);
        let opened = if self.all_raw || (has_extension(path, "bin") && !is_shader) {
            RawCode::from_bytes(path, &bytes, self.target.ok_or_else(|| in_file(&NEEDS_TARGET))?, options)
                .map(Input::Raw)
        } else {
            Source::from_bytes(path, &bytes, options).map(|source| Input::Shader(source.into()))
        };
        opened.map_err(|error| error.to_string())
    }
}
