//! From an entry point to machine code.

use prismc_ir::Shader;
use prismc_machine::target::{CodeSettings, Executable, TargetError};
use prismc_opt::Remarks;

use crate::error::{Error, Result};
use crate::{EntryPoint, Options, Program, Target};

/// A shader's machine code for one target.
pub struct Compiled {
    pub(crate) executable: Box<dyn Executable>,
}

/// The IR that a target's instruction selection takes.
pub(crate) struct Lowered {
    pub shader: Shader,
    pub target: Target,
    pub subgroup_size: u32,
    /// Whether the code may have another subgroup size.
    any_subgroup_size: bool,
}

impl EntryPoint<'_> {
    /// Compiles it to machine code.
    pub fn compile(&self, target: Target) -> Result<Compiled> {
        let options = &self.source.options;
        self.with_stack(|| self.generate(&self.lower(target, self.read()?, options)?, options))
    }

    /// The text of the IR as a target's instruction selection gets it.
    pub fn to_lowered_ir(&self, target: Target) -> Result<String> {
        self.with_stack(|| Ok(self.lower(target, self.read()?, &self.source.options)?.shader.to_string()))
    }

    /// The subgroup size that `shader`, which is this entry point's IR, is compiled for.
    pub(crate) fn subgroup_size(&self, target: Target, shader: &Shader) -> Result<u32> {
        let wanted = self.source.options.subgroup_size;
        target.backend().subgroup_size(shader, wanted).map_err(|error| self.target_error(target, error))
    }

    /// Optimizes and lowers `shader`, which is this entry point's IR.
    pub(crate) fn lower(&self, target: Target, shader: Shader, options: &Options) -> Result<Lowered> {
        self.lower_with(target, shader, options, None)
    }

    pub(crate) fn lower_with(
        &self,
        target: Target,
        mut shader: Shader,
        options: &Options,
        remarks: Option<&Remarks>,
    ) -> Result<Lowered> {
        let (backend, subgroup_size) = (target.backend(), self.subgroup_size(target, &shader)?);
        let any_subgroup_size = self.source.options.subgroup_size.is_none() && !shader.observes_subgroups();
        options
            .with_settings(remarks, |settings| backend.lower(&mut shader, subgroup_size, settings))
            .map_err(|error| self.target_error(target, error))?;
        Ok(Lowered { shader, target, subgroup_size, any_subgroup_size })
    }

    /// Makes the machine code.
    pub(crate) fn generate(&self, lowered: &Lowered, options: &Options) -> Result<Compiled> {
        self.generate_with(lowered, options, None)
    }

    pub(crate) fn generate_with(
        &self,
        lowered: &Lowered,
        options: &Options,
        remarks: Option<&Remarks>,
    ) -> Result<Compiled> {
        let Lowered { ref shader, target, subgroup_size, any_subgroup_size } = *lowered;
        let backend = target.backend();
        let executable = options.with_code_settings(target, remarks, |settings| {
            backend.generate(shader, subgroup_size, &CodeSettings { any_subgroup_size, ..*settings })
        });
        Ok(Compiled { executable: executable.map_err(|error| self.target_error(target, error))? })
    }

    fn target_error(&self, target: Target, error: TargetError) -> Error {
        match error {
            TargetError::Unsupported { what, place } => self
                .source
                .error_at(place.as_deref(), format_args!("{what} is not supported on {target}"))
                .unsupported(),
            other => self.source.error(other),
        }
    }
}

impl Compiled {
    /// The raw machine code of all its programs, followed by any constant data that it reads.
    pub fn code(&self) -> &[u8] {
        self.executable.code()
    }

    /// The code as assembly, decoded from its bytes.
    pub fn assembly(&self) -> Result<String> {
        self.executable.listing().map_err(Error::new)
    }

    /// The pipeline stage: `vertex`, `fragment` or `compute`.
    pub fn stage(&self) -> &'static str {
        self.executable.stage().name()
    }

    /// The lanes in a subgroup.
    pub fn subgroup_size(&self) -> u32 {
        self.executable.subgroup_size()
    }

    /// Its programs, of which there is at least one.
    pub fn programs(&self) -> Vec<Program<'_>> {
        Program::all(&*self.executable, None)
    }

    /// The [statistics](Program::statistics) of its first program.
    pub fn statistics(&self) -> Result<Vec<(&'static str, f64)>> {
        self.programs()[0].statistics()
    }
}
