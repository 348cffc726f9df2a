//! Where a shader's cost comes from.

use std::path::Path;

use prismc_explain::{Effect, MaliCore, SourceMap, Subject};
use prismc_ir::Shader;
use prismc_machine::anatomy::Anatomy;
use prismc_opt::Remarks;
use prismc_spirv::ReadOptions;

use crate::error::{Error, Result};
use crate::{Compiled, EntryPoint, Pass, Program, RawCode, Source, Target};

/// A module may name any file as its source. Only these, and those with a shader's name, are shown.
const SOURCE_EXTENSIONS: [&str; 8] = ["hlsl", "hlsli", "slang", "fx", "h", "inc", "glslinc", "rs"];

/// What a shader costs on one target, where in its source, and why. Each form has a part for each [`Program`].
pub struct Explanation(Vec<prismc_explain::Explanation>);

impl Explanation {
    fn joined(&self, separator: &str, show: impl Fn(&prismc_explain::Explanation) -> String) -> String {
        Vec::from_iter(self.0.iter().map(show)).join(separator)
    }

    /// For a terminal. `styled` adds escape codes for the headings.
    pub fn to_text(&self, styled: bool) -> String {
        self.joined("\n", |program| program.to_text(styled))
    }

    /// One line of JSON for each program.
    pub fn to_json(&self) -> String {
        self.joined("", |program| program.to_json())
    }

    /// The control-flow graph, for Graphviz.
    pub fn to_dot(&self) -> String {
        self.joined("", |program| program.to_dot())
    }

    /// The live registers at each instruction, as AMD's Radeon GPU Analyzer lists them.
    pub fn to_live_registers(&self) -> String {
        self.joined("\n", |program| program.to_live_registers())
    }

    /// A self-contained page that shows one shader's explanations side by side.
    pub fn to_html(explanations: &[Self]) -> String {
        prismc_explain::page(&Vec::from_iter(explanations.iter().flat_map(|explanation| &explanation.0)))
    }
}

impl Program<'_> {
    fn anatomy(&self) -> Result<Anatomy> {
        self.code.anatomy(self.index).map_err(|error| self.error(error))
    }

    /// What the code alone tells.
    fn subject(&self, path: &Path, target: Target) -> Result<Subject> {
        Ok(Subject {
            name: path.display().to_string(),
            target: target.name(),
            stage: self.code.stage().name(),
            program: self.name(),
            subgroup_size: self.code.subgroup_size(),
            statistics: self.statistics()?,
            key_statistics: target.key_statistics(),
            anatomy: self.anatomy()?,
            source: SourceMap::default(),
            remarks: Vec::new(),
            effects: Vec::new(),
        })
    }

    /// The columns of the Radeon GPU Analyzer's statistics, with `N/A` for what does not apply.
    pub fn rga_statistics(&self) -> Result<Vec<(&'static str, String)>> {
        Ok(prismc_explain::rga_statistics(&self.anatomy()?, self.code.subgroup_size()))
    }
}

impl Target {
    #[cfg(feature = "mali")]
    fn mali_core(self) -> Option<MaliCore> {
        use prismc_mali::{G52, G57, G72, G610, isa::Architecture};
        let gpu = [&G52, &G57, &G72, &G610].into_iter().find(|gpu| gpu.name == self.name())?;
        Some(MaliCore {
            name: gpu.product,
            architecture: if gpu.architecture() == Architecture::Bifrost { "Bifrost" } else { "Valhall" },
            units: prismc_mali::stats::unit_names(gpu.architecture()),
        })
    }

    #[cfg(not(feature = "mali"))]
    fn mali_core(self) -> Option<MaliCore> {
        None
    }

    /// A JSON report in the shape of Arm's Mali Offline Compiler, with prismc's numbers. `shader` has the programs that
    /// `file` gave for this target, or the message of why it gave none. Only Mali targets have such a report.
    pub fn malioc_report(self, file: &str, shader: Result<&[Program], &str>) -> Result<String> {
        let core = self
            .mali_core()
            .ok_or_else(|| Error::new(format_args!("malioc-json is for Mali targets, and {self} is none")))?;
        let programs = match shader {
            Ok(programs) => programs,
            Err(message) => return Ok(core.report(file, Err(message))),
        };
        let anatomies = programs.iter().map(Program::anatomy).collect::<Result<Vec<_>>>()?;
        if anatomies.first().is_none_or(|first| first.device != core.name) {
            return Err(Error::new(format_args!("{file}: there is no program for {self}")));
        }
        Ok(core.report(file, Ok((programs[0].code.stage().name(), &anatomies))))
    }
}

impl Compiled {
    /// The [columns](Program::rga_statistics) of its first program.
    pub fn rga_statistics(&self) -> Result<Vec<(&'static str, String)>> {
        self.programs()[0].rga_statistics()
    }
}

impl RawCode {
    /// Like [`Compiled::rga_statistics`].
    pub fn rga_statistics(&self) -> Result<Vec<(&'static str, String)>> {
        self.programs()[0].rga_statistics()
    }

    /// Like [`EntryPoint::explain`], without source lines and optimizations.
    pub fn explain(&self) -> Result<Explanation> {
        let explain =
            |program: &Program| program.subject(&self.path, self.target).map(prismc_explain::Explanation::new);
        self.programs().iter().map(explain).collect::<Result<_>>().map(Explanation)
    }
}

impl Source {
    /// The text of a file that the line information names: from where it says, or from beside a SPIR-V module.
    fn text_on_disk(&self, name: &Path) -> Option<String> {
        let extension = name.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        let may_show = self.is_translated || Self::is_shader_name(name) || SOURCE_EXTENSIONS.contains(&extension);
        let places = [name.to_owned(), self.path.with_file_name(name.file_name()?)];
        let bytes = self.options.read_file(places.iter().find(|place| may_show && place.is_file())?).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl EntryPoint<'_> {
    /// Compiles it, and finds where the cost comes from. To tell what each pass gains, it also compiles it once without
    /// each. Source text is taken from the module if it is there, and otherwise from the files that it names.
    pub fn explain(&self, target: Target) -> Result<Explanation> {
        self.with_stack(|| self.explanation(target))
    }

    fn explanation(&self, target: Target) -> Result<Explanation> {
        let (options, remarks) = (&self.source.options, Remarks::default());
        let (shader, source) = self.read_with_source()?;
        let lowered = self.lower_with(target, shader.clone(), options, Some(&remarks))?;
        let compiled = self.generate_with(&lowered, options, Some(&remarks))?;
        let mut variants = Vec::new();
        for pass in Pass::of([target].into_iter()) {
            let options = options.unwatched().disable(pass.name())?;
            let without = match self.lower(target, shader.clone(), &options).and_then(|it| self.generate(&it, &options))
            {
                // The shader fits the target only with this pass, so there is nothing to compare with.
                Err(error) if error.is_unsupported() => continue,
                other => other?,
            };
            variants.extend((without.code() != compiled.code()).then_some((pass, without)));
        }
        let (path, remarks) = (&self.source.path, remarks.into_vec());
        let explain = |program: Program| {
            let subject =
                Subject { source: source.clone(), remarks: remarks.clone(), ..program.subject(path, target)? };
            let effects = variants.iter().filter_map(|(pass, without)| effect(*pass, without, &subject).transpose());
            Ok(prismc_explain::Explanation::new(Subject { effects: effects.collect::<Result<_>>()?, ..subject }))
        };
        Program::all(&*compiled.executable, Some(path)).into_iter().map(explain).collect::<Result<_>>().map(Explanation)
    }

    fn read_with_source(&self) -> Result<(Shader, SourceMap)> {
        if let Some(bytecode) = self.bytecode() {
            let name = self.source.path.display().to_string();
            let mut shader = self.source.translate_bytecode(&bytecode.program, Some(&name))?.shader;
            self.link(&mut shader, &self.source.options.reading())?;
            let source = SourceMap::attach(&mut shader, Vec::new(), |_| Some(bytecode.program.to_string()));
            return Ok((shader, source));
        }
        if self.spirv().is_err() {
            return Ok((self.read()?, SourceMap::default()));
        }
        let (module, mut program) =
            self.read_with(&ReadOptions { value_names: true, ..self.source.options.reading() })?;
        let embedded = module.source_texts().map_err(|error| self.source.error(error))?;
        let text = |name: &str| {
            let found = embedded.iter().find(|file| file.0 == name).map(|file| as_written(&file.1).to_owned());
            let text = found.or_else(|| self.source.text_on_disk(name.as_ref()))?;
            Some(text.trim_start_matches('\u{feff}').to_owned())
        };
        let source = SourceMap::attach(&mut program.shader, program.value_names, text);
        Ok((program.shader, source))
    }
}

/// What a pass changes in one program, if anything. Without the pass, the shader's bytes are others.
fn effect(pass: Pass, without: &Compiled, with: &Subject) -> Result<Option<Effect>> {
    let programs = without.programs();
    let Some(program) = programs.iter().find(|program| program.name() == with.program) else { return Ok(None) };
    let texts = |anatomy: &Anatomy| Vec::from_iter(anatomy.instructions.iter().map(|it| it.text.clone()));
    if programs.len() > 1 && texts(&program.anatomy()?) == texts(&with.anatomy) {
        return Ok(None);
    }
    let pairs = program.statistics()?.into_iter().zip(&with.statistics);
    let mut changes = Vec::from_iter(pairs.map(|((name, without), &(_, with))| (name, without, with)));
    let rank = |name| with.key_statistics.iter().position(|&key| key == name);
    changes.retain(|&(name, without, with)| without != with && rank(name).is_some());
    changes.sort_by_key(|change| rank(change.0));
    Ok(Some(Effect { pass: pass.name(), changes }))
}

/// For SPIR-V 1.0, glslang puts its options before the text that it embeds, and `#line 1` after them.
fn as_written(text: &str) -> &str {
    let after_options = text.split_once("#line 1\n").filter(|_| text.starts_with("// OpModuleProcessed"));
    after_options.map_or(text, |split| split.1)
}
