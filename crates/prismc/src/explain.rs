//! Where a shader's cost comes from.

use std::path::Path;

use prismc_explain::{Effect, SourceMap, Subject};
use prismc_ir::Shader;
use prismc_machine::target::Measurable;
use prismc_opt::Remarks;
use prismc_spirv::ReadOptions;

use crate::error::{Error, Result};
use crate::{Compiled, EntryPoint, Pass, RawCode, Source, Target};

/// A module may name any file as its source. Only these, and those with a shader's name, are shown.
const SOURCE_EXTENSIONS: [&str; 8] = ["hlsl", "hlsli", "slang", "fx", "h", "inc", "glslinc", "rs"];

/// What a shader costs on one target, where in its source, and why.
pub struct Explanation(prismc_explain::Explanation);

impl Explanation {
    /// For a terminal. `styled` adds escape codes for the headings.
    pub fn to_text(&self, styled: bool) -> String {
        self.0.to_text(styled)
    }

    /// One line of JSON.
    pub fn to_json(&self) -> String {
        self.0.to_json()
    }

    /// The control-flow graph, for Graphviz.
    pub fn to_dot(&self) -> String {
        self.0.to_dot()
    }

    /// The live registers at each instruction, as AMD's Radeon GPU Analyzer lists them.
    pub fn to_live_registers(&self) -> String {
        self.0.to_live_registers()
    }

    /// A self-contained page that shows one shader's explanations side by side.
    pub fn to_html(explanations: &[Self]) -> String {
        prismc_explain::page(&Vec::from_iter(explanations.iter().map(|explanation| &explanation.0)))
    }
}

/// What the code alone tells.
fn subject(path: &Path, target: Target, code: &dyn Measurable) -> Result<Subject> {
    let in_file = |error| Error::in_file(path, error);
    Ok(Subject {
        name: path.display().to_string(),
        target: target.name(),
        stage: code.stage().name(),
        subgroup_size: code.subgroup_size(),
        statistics: code.statistics().map_err(in_file)?,
        key_statistics: target.key_statistics(),
        anatomy: code.anatomy().map_err(in_file)?,
        source: SourceMap::default(),
        remarks: Vec::new(),
        effects: Vec::new(),
    })
}

fn rga_statistics(code: &dyn Measurable) -> Result<Vec<(&'static str, String)>> {
    Ok(prismc_explain::rga_statistics(&code.anatomy().map_err(Error::new)?, code.subgroup_size()))
}

impl Compiled {
    /// The columns of the Radeon GPU Analyzer's statistics, with `N/A` for what does not apply.
    pub fn rga_statistics(&self) -> Result<Vec<(&'static str, String)>> {
        rga_statistics(&*self.executable)
    }
}

impl RawCode {
    /// Like [`Compiled::rga_statistics`].
    pub fn rga_statistics(&self) -> Result<Vec<(&'static str, String)>> {
        rga_statistics(&*self.code)
    }

    /// Like [`EntryPoint::explain`], without source lines and optimizations.
    pub fn explain(&self) -> Result<Explanation> {
        Ok(Explanation(prismc_explain::Explanation::new(subject(&self.path, self.target, &*self.code)?)))
    }
}

impl Source {
    /// The text of a file that the line information names: from where it says, or from beside a SPIR-V module.
    fn text_on_disk(&self, name: &Path) -> Option<String> {
        let extension = name.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        let may_show = self.is_translated || Self::is_shader_name(name) || SOURCE_EXTENSIONS.contains(&extension);
        let places = [name.to_owned(), self.path.with_file_name(name.file_name()?)];
        let bytes = std::fs::read(places.iter().find(|place| may_show && place.is_file())?).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl EntryPoint<'_> {
    /// Compiles it, and finds where the cost comes from. To tell what each pass gains, it also compiles it once without
    /// each. Source text is taken from the module if it is there, and otherwise from the files that it names.
    pub fn explain(&self, target: Target) -> Result<Explanation> {
        let (options, remarks) = (&self.source.options, Remarks::default());
        let (shader, source) = self.read_with_source()?;
        let lowered = self.lower_with(target, shader.clone(), options, Some(&remarks))?;
        let compiled = self.generate_with(&lowered, options, Some(&remarks))?;
        let effects = Pass::all().filter_map(|pass| self.effect(pass, &shader, &compiled, target).transpose());
        let (effects, remarks) = (effects.collect::<Result<_>>()?, remarks.into_vec());
        let subject =
            Subject { source, remarks, effects, ..subject(&self.source.path, target, &*compiled.executable)? };
        Ok(Explanation(prismc_explain::Explanation::new(subject)))
    }

    fn read_with_source(&self) -> Result<(Shader, SourceMap)> {
        if self.spirv().is_err() {
            return Ok((self.read()?, SourceMap::default()));
        }
        let overrides = &self.source.options.specialization;
        let (module, mut program) =
            self.read_with(&ReadOptions { overrides, value_names: true, ..Default::default() })?;
        let embedded = module.source_texts().map_err(|error| self.source.error(error))?;
        let text = |name: &str| {
            let found = embedded.iter().find(|file| file.0 == name).map(|file| as_written(&file.1).to_owned());
            let text = found.or_else(|| self.source.text_on_disk(name.as_ref()))?;
            Some(text.trim_start_matches('\u{feff}').to_owned())
        };
        let source = SourceMap::attach(&mut program.shader, program.value_names, text);
        Ok((program.shader, source))
    }

    /// What a pass changes, if anything.
    fn effect(&self, pass: Pass, shader: &Shader, with: &Compiled, target: Target) -> Result<Option<Effect>> {
        let options = self.source.options.unwatched().disable(pass.name())?;
        let without = self.generate(&self.lower(target, shader.clone(), &options)?, &options)?;
        if without.code() == with.code() {
            return Ok(None);
        }
        let pairs = without.statistics()?.into_iter().zip(with.statistics()?);
        let mut changes = Vec::from_iter(pairs.map(|((name, without), (_, with))| (name, without, with)));
        let rank = |name| target.key_statistics().iter().position(|&key| key == name);
        changes.retain(|&(name, without, with)| without != with && rank(name).is_some());
        changes.sort_by_key(|change| rank(change.0));
        Ok(Some(Effect { pass: pass.name(), changes }))
    }
}

/// For SPIR-V 1.0, glslang puts its options before the text that it embeds, and `#line 1` after them.
fn as_written(text: &str) -> &str {
    let after_options = text.split_once("#line 1\n").filter(|_| text.starts_with("// OpModuleProcessed"));
    after_options.map_or(text, |split| split.1)
}
