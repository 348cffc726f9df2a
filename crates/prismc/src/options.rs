//! How to read and compile a shader.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use prismc_frontend as frontend;
use prismc_ir::{Limits, Shader, Stage};
use prismc_machine::target::CodeSettings;
use prismc_opt::{Remarks, Settings};
use prismc_spirv::{ReadOptions, WriteOptions};

use crate::error::{Error, Result};
use crate::{Pass, Target};

type Watcher = Arc<dyn Fn(&str) + Send + Sync>;

/// How to read and compile a shader. The default optimizes fully.
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    pub(crate) frontend: frontend::Options,
    pub(crate) specialization: Vec<(u32, String)>,
    pub(crate) defaults: Vec<(u32, String)>,
    pub(crate) freezes_specialization: bool,
    pub(crate) writing: WriteOptions,
    pub(crate) subgroup_size: Option<u32>,
    pub(crate) workgroup_size: Option<u32>,
    pub(crate) shared_bytes: Option<u32>,
    pub(crate) links: bool,
    unoptimized: bool,
    verify: bool,
    disabled: Vec<Pass>,
    watchers: Vec<(Pass, Watcher)>,
}

impl Options {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Defines a GLSL macro: `NAME`, which is 1, or `NAME=VALUE`.
    pub fn define(mut self, definition: impl Into<String>) -> Self {
        self.frontend.defines.push(definition.into());
        self
    }

    /// Adds a folder in which GLSL's `#include` looks, after the including file's own.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.frontend.include_dirs.push(folder.into());
        self
    }

    /// Gives the stage of GLSL source, or selects the entry points of one stage in other languages. It takes names
    /// such as `vert`, `frag` and `compute`.
    pub fn stage(mut self, stage: &str) -> Result<Self> {
        self.frontend.stage = Some(stage.parse().map_err(Error::new)?);
        Ok(self)
    }

    /// Selects the entry point of this name.
    pub fn entry(mut self, name: impl Into<String>) -> Self {
        self.frontend.entry = Some(name.into());
        self
    }

    /// Sets a specialization constant by its id, or a WGSL `override` by its id or name. The value is parsed by the
    /// constant's type. A shader that lacks the constant is not affected, so one set of options can serve many.
    ///
    /// For Direct3D 9 bytecode, `id` is a register such as `i0` or `b1`, or its name in the constant table.
    pub fn specialize(mut self, id: impl Display, value: impl Display) -> Self {
        let (id, value) = (id.to_string(), value.to_string());
        if let Ok(id) = id.parse() {
            self.specialization.retain(|given| given.0 != id);
            self.specialization.push((id, value.clone()));
        }
        self.frontend.overrides.retain(|given| given.0 != id);
        self.frontend.overrides.push((id, value));
        self
    }

    /// Changes the default of a specialization constant, which stays overridable in SPIR-V output.
    pub fn default_value(mut self, id: u32, value: impl Display) -> Self {
        self.defaults.push((id, value.to_string()));
        self
    }

    /// With `true`, SPIR-V output has every specialization constant fixed: at its default, unless it is set.
    pub fn freeze_specialization(mut self, freeze: bool) -> Self {
        self.freezes_specialization = freeze;
        self
    }

    /// With `true`, SPIR-V output has no names, source text or line information.
    pub fn strip_debug(mut self, strip: bool) -> Self {
        self.writing.strip_debug = strip;
        self
    }

    /// With `true`, SPIR-V output lacks the decorations that only reflection reads, such as HLSL semantics.
    pub fn strip_reflection(mut self, strip: bool) -> Self {
        self.writing.strip_reflection = strip;
        self
    }

    /// Asks for this many lanes in a subgroup, in place of the target's choice.
    pub fn subgroup_size(mut self, lanes: u32) -> Self {
        self.subgroup_size = Some(lanes);
        self
    }

    /// Tells [`RawCode`](crate::RawCode) how many invocations its workgroup has, if that is not one subgroup.
    pub fn workgroup_size(mut self, invocations: u32) -> Self {
        self.workgroup_size = Some(invocations);
        self
    }

    /// Tells [`RawCode`](crate::RawCode) how much shared memory its workgroup has.
    pub fn shared_memory(mut self, bytes: u32) -> Self {
        self.shared_bytes = Some(bytes);
        self
    }

    /// With `false`, turns off [every optimization](Pass::OPTIMIZATION). What the output needs to be legal still happens.
    pub fn optimize(mut self, optimize: bool) -> Self {
        self.unoptimized = !optimize;
        self
    }

    /// With `true`, no optimization uses the freedoms that Vulkan gives floats, such as regrouping and fusing. SPIR-V
    /// output still leaves them to the driver.
    pub fn exact_floats(mut self, exact: bool) -> Self {
        self.writing.exact_floats = exact;
        self
    }

    /// With `true`, a vertex or fragment shader is compiled for use with the file beside it whose name has the other
    /// stage, as `sky.vert` is with `sky.frag`. Varyings that are not read are dropped, and constant ones are folded.
    /// A shader that has no such partner is compiled alone.
    pub fn link(mut self, link: bool) -> Self {
        self.links = link;
        self
    }

    /// With `true`, verifies the IR after each pass and proves the register allocation. That is slow, and finds only
    /// faults of prismc's own.
    pub fn verify(mut self, verify: bool) -> Self {
        self.verify = verify;
        self
    }

    /// Changes a limit. The defaults are well above what real shaders need, and a shader that is past one is refused.
    ///
    /// | Name | Bounds |
    /// |---|---|
    /// | `size` | the bytes of an input, with what it includes |
    /// | `entry-points` | the entry points of a SPIR-V module |
    /// | `nesting` | the depth of control flow and calls |
    /// | `inlining` | the instructions that come of expanding calls and aggregates |
    /// | `unrolling` | the instructions that unrolling lets a shader grow to; further loops stay loops |
    /// | `steps` | the instructions of one [run](crate::EntryPoint::run), summed over the lanes |
    pub fn limit(mut self, name: &str, value: u64) -> Result<Self> {
        self.frontend.limits.set(name, value).map_err(Error::new)?;
        Ok(self)
    }

    /// Turns off the [`Pass`] of this name.
    pub fn disable(mut self, pass: &str) -> Result<Self> {
        self.disabled.push(Pass::named(pass)?);
        Ok(self)
    }

    /// Calls `watcher` with the text of the IR each time the [`Pass`] of this name has run.
    pub fn after_pass(mut self, pass: &str, watcher: impl Fn(&str) + Send + Sync + 'static) -> Result<Self> {
        self.watchers.push((Pass::named(pass)?, Arc::new(watcher)));
        Ok(self)
    }

    pub(crate) fn limits(&self) -> Limits {
        self.frontend.limits
    }

    /// How to read SPIR-V for a back end.
    pub(crate) fn reading(&self) -> ReadOptions<'_> {
        ReadOptions { overrides: &self.specialization, limits: self.limits(), ..ReadOptions::default() }
    }

    pub(crate) fn unwatched(&self) -> Self {
        Self { watchers: Vec::new(), ..self.clone() }
    }

    pub(crate) fn selects(&self, name: &str, stage: Option<Stage>) -> bool {
        macro_rules! same_name {
            ($wanted:expr; $($stage:ident)*) => { match $wanted { $(frontend::Stage::$stage => Stage::$stage,)* } };
        }
        let is_stage = |wanted| {
            stage
                == Some(same_name!(wanted;
                Vertex TessControl TessEvaluation Geometry Fragment Compute Task Mesh
                RayGeneration Intersection AnyHit ClosestHit Miss Callable))
        };
        self.frontend.entry.as_ref().is_none_or(|wanted| wanted == name) && self.frontend.stage.is_none_or(is_stage)
    }

    fn is_off(&self, pass: &str) -> bool {
        self.disabled.iter().chain(self.unoptimized.then_some(&Pass::OPTIMIZATION)).any(|off| off.covers(pass))
    }

    fn show(&self, pass: &str, ir: &dyn Display) {
        self.watchers.iter().filter(|watched| watched.0.covers(pass)).for_each(|(_, watcher)| watcher(&ir.to_string()));
    }

    /// Calls `work` with the optimizer's settings.
    pub(crate) fn with_settings<T>(&self, remarks: Option<&Remarks>, work: impl FnOnce(&Settings) -> T) -> T {
        let show = |pass: prismc_opt::Pass, shader: &Shader| self.show(pass.name(), shader);
        work(&Settings {
            disabled: prismc_opt::Pass::ALL.iter().copied().filter(|pass| self.is_off(pass.name())).collect(),
            exact_floats: self.writing.exact_floats,
            remarks,
            after_pass: (!self.watchers.is_empty()).then_some(&show),
            verify: self.verify,
            limits: self.limits(),
        })
    }

    /// Calls `work` with a back end's settings.
    pub(crate) fn with_code_settings<T>(
        &self,
        target: Target,
        remarks: Option<&Remarks>,
        work: impl FnOnce(&CodeSettings) -> T,
    ) -> T {
        let passes = target.backend().passes().iter().map(|pass| pass.0);
        let disabled = Vec::from_iter(passes.filter(|pass| self.is_off(pass)).map(str::to_owned));
        let show = |pass: &str, code: &dyn Display| self.show(pass, code);
        work(&CodeSettings {
            disabled: &disabled,
            remarks,
            after_pass: (!self.watchers.is_empty()).then_some(&show),
            verify: self.verify,
            any_subgroup_size: false,
        })
    }

    /// Optimizes a shader for SPIR-V output, unless optimization is off.
    pub(crate) fn run_optimizer(&self, shader: &mut Shader) {
        if !self.is_off(Pass::OPTIMIZATION.name()) {
            self.with_settings(None, |settings| prismc_opt::optimize(shader, settings));
        }
    }
}
