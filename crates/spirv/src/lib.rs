//! Reads SPIR-V into prismc's IR and writes it back.
#![allow(dead_code, unused)]
mod error;
pub use error::{Error, Result};
use prismc_ir::{Shader, Stage};

/// Whether `bytes` start like a SPIR-V module of either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&spirv::MAGIC_NUMBER.to_be_bytes())
}

/// The words of a module of either byte order.
pub fn words(bytes: &[u8]) -> Result<Vec<u32>> {
    Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

/// An entry point that a module declares.
#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: String,
    /// `None` for a stage that the IR does not have.
    pub stage: Option<Stage>,
}

/// How to read an entry point.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions<'a> {
    /// Values for specialization constants, by `SpecId`. Each is parsed by its constant's type.
    pub overrides: &'a [(u32, String)],
    /// Keeps the other specialization constants overridable, for SPIR-V output. Otherwise they get their defaults.
    pub keep_specialization: bool,
}

/// What ties a shader to the module that it was read from.
#[derive(Clone, Debug)]
pub struct Origin {}

/// An entry point in IR.
#[derive(Clone, Debug)]
pub struct Program {
    pub shader: Shader,
    pub origin: Origin,
    /// A float-controls mode that the IR's arithmetic does not follow. SPIR-V output keeps it; whatever else runs or
    /// compiles the shader must refuse it.
    pub foreign_float_mode: Option<&'static str>,
}

/// An indexed module.
pub struct Module<'a>(&'a [u32]);

impl<'a> Module<'a> {
    pub fn parse(words: &'a [u32]) -> Result<Self> {
        Ok(Self(words))
    }
    pub fn entry_points(&self) -> &[EntryPoint] {
        &[]
    }
    /// The index of the entry point with this name, or of the only one.
    pub fn find_entry_point(&self, name: Option<&str>) -> Result<usize> {
        Ok(0)
    }
    /// Translates the entry point with this index.
    pub fn read(&self, entry: usize, options: &ReadOptions) -> Result<Program> {
        Err(Error::new("reading SPIR-V is not supported yet"))
    }
    /// A module with these entry points, which were read from this one with the same options.
    pub fn write(&self, programs: &[Program]) -> Result<Vec<u32>> {
        Err(Error::new("writing SPIR-V is not supported yet"))
    }
}
