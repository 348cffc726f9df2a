//! One shader of a source, and reading it into the IR.

use prismc_ir::Shader;
use prismc_spirv::{Module, Program, ReadOptions};

use crate::Source;
use crate::error::{Error, Result};
use crate::source::{Bytecode, Code, Entry};

/// One shader of a [`Source`].
#[derive(Clone, Copy)]
pub struct EntryPoint<'s> {
    pub(crate) source: &'s Source,
    pub(crate) entry: &'s Entry,
}

impl<'s> EntryPoint<'s> {
    /// Its name in the file.
    pub fn name(&self) -> &'s str {
        &self.entry.name
    }

    /// The text of the IR that does not depend on a target, optimized unless [the options](crate::Options::optimize) say otherwise.
    pub fn to_ir(&self) -> Result<String> {
        self.with_stack(|| {
            let mut shader = self.read_for(true)?;
            self.source.options.run_optimizer(&mut shader);
            Ok(shader.to_string())
        })
    }

    /// Every public method that reads the shader does its work in here.
    pub(crate) fn with_stack<T>(&self, work: impl FnOnce() -> T) -> T {
        self.source.options.limits().with_stack(work)
    }

    /// The module that holds it, and its index there.
    pub(crate) fn spirv(&self) -> Result<(&'s [u32], usize)> {
        match *self.entry.code.as_ref().map_err(Error::clone)? {
            Code::Spirv { module, entry } => Ok((&self.source.modules[module], entry)),
            Code::Ir(_) => Err(self.source.error("IR text has no SPIR-V form")),
            Code::Bytecode(_) => Err(self.source.error("Direct3D 9 bytecode is no SPIR-V module")),
        }
    }

    pub(crate) fn bytecode(&self) -> Option<&'s Bytecode> {
        match &self.entry.code {
            Ok(Code::Bytecode(bytecode)) => Some(bytecode),
            _ => None,
        }
    }

    /// The unoptimized IR, with every specialization constant at its value.
    pub(crate) fn read(&self) -> Result<Shader> {
        let shader = self.read_for(false)?;
        match shader.spirv_only_feature() {
            Some(feature) => Err(self.source.error(format!("{feature} is supported only in SPIR-V output"))),
            None => Ok(shader),
        }
    }

    pub(crate) fn read_for(&self, for_spirv: bool) -> Result<Shader> {
        self.read_as(&ReadOptions { for_spirv, ..self.source.options.reading() })
    }

    pub(crate) fn read_as(&self, options: &ReadOptions) -> Result<Shader> {
        let mut shader = match &self.entry.code {
            Ok(Code::Ir(shader)) => Shader::clone(shader),
            Ok(Code::Bytecode(bytecode)) => bytecode.translation.shader.clone(),
            _ => return Ok(self.read_with(options)?.1.shader),
        };
        self.link(&mut shader, options)?;
        Ok(shader)
    }

    /// Like [`EntryPoint::read`], with these values for specialization constants, and with the module.
    pub(crate) fn read_spirv(&self, overrides: &[(u32, String)]) -> Result<(Module<'s>, Program)> {
        self.read_with(&ReadOptions { overrides, ..self.source.options.reading() })
    }

    pub(crate) fn read_with(&self, options: &ReadOptions) -> Result<(Module<'s>, Program)> {
        let (words, entry) = self.spirv()?;
        let module = Module::parse(words).map_err(|error| self.source.spirv_error(error))?;
        let mut program = module.read(entry, options).map_err(|error| self.source.spirv_error(error))?;
        self.link(&mut program.shader, options)?;
        Ok((module, program))
    }
}
