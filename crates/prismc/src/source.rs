//! Input files, and their entry points.

use std::path::{Path, PathBuf};

use prismc_frontend::Language;
use prismc_ir::{Shader, Stage};
use prismc_spirv::{Module, ReadOptions};

use crate::error::{Error, Result};
use crate::{EntryPoint, Options};

/// The first word of IR text.
const IR_SIGNATURE: &[u8] = b"prismc-ir";
/// Direct3D 9 vertex, pixel and compiled shader objects.
const BYTECODE_EXTENSIONS: [&str; 3] = ["vso", "pso", "cso"];

/// A shader file in any of the input languages, with the options to compile it with.
pub struct Source {
    pub(crate) path: PathBuf,
    pub(crate) options: Options,
    /// SPIR-V is one module. WGSL gives one for each entry point.
    pub(crate) modules: Vec<Vec<u32>>,
    /// Whether the modules were made from GLSL or WGSL.
    pub(crate) is_translated: bool,
    /// The entry points that the options select. There is at least one.
    entries: Vec<Entry>,
    /// What a GLSL shader passes on.
    pub(crate) named_outputs: Vec<prismc_frontend::NamedOutput>,
    /// The other shader of a linked pair.
    pub(crate) partner: Option<Box<Source>>,
}

pub(crate) struct Entry {
    pub name: String,
    pub code: Result<Code>,
}

pub(crate) enum Code {
    Spirv { module: usize, entry: usize },
    Ir(Box<Shader>),
    Bytecode(Box<Bytecode>),
}

/// A Direct3D 9 shader.
pub(crate) struct Bytecode {
    #[cfg_attr(not(feature = "explain"), expect(dead_code, reason = "only explanations show its assembly"))]
    pub program: prismc_d3d9::Program,
    pub translation: prismc_d3d9::Translation,
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

fn has_bytecode_name(path: &Path) -> bool {
    BYTECODE_EXTENSIONS.iter().any(|extension| has_extension(path, extension))
}

impl Source {
    /// Whether a file's name is that of a shader: SPIR-V (`.spv`), WGSL (`.wgsl`), IR text (`.ir`), Direct3D 9 bytecode
    /// (`.vso`, `.pso`, `.cso`), or GLSL (`.glsl`, or a stage such as `.frag`).
    pub fn is_shader_name(path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        has_extension(path, "spv")
            || has_extension(path, "ir")
            || has_bytecode_name(path)
            || Language::from_path(path).is_some()
    }

    /// Reads a file. See [`Source::from_bytes`].
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let path = path.as_ref();
        Self::from_bytes(path, &options.read_file(path)?, options)
    }

    /// Takes a shader from memory. `path` names it in errors and is where `#include` starts to look.
    ///
    /// SPIR-V, Direct3D 9 bytecode and IR text are known by their first bytes, and other languages by the extension of
    /// `path`. A file of an unknown extension is GLSL if the options give its stage.
    pub fn from_bytes(path: impl AsRef<Path>, bytes: &[u8], options: &Options) -> Result<Self> {
        options.check_size(path.as_ref(), bytes)?;
        let read = if options.links { Self::linked } else { Self::alone };
        options.limits().with_stack(|| read(path.as_ref(), bytes, options))
    }

    pub(crate) fn alone(path: &Path, bytes: &[u8], options: &Options) -> Result<Self> {
        let mut source = Self {
            path: path.to_owned(),
            options: options.clone(),
            modules: Vec::new(),
            is_translated: false,
            entries: Vec::new(),
            named_outputs: Vec::new(),
            partner: None,
        };
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        if prismc_d3d9::is_bytecode(bytes) {
            source.add_bytecode(bytes)?;
        } else if prismc_spirv::is_spirv(bytes) || has_extension(path, "spv") {
            source.add_spirv(bytes)?;
        } else if text.starts_with(IR_SIGNATURE) || has_extension(path, "ir") {
            source.add_ir(text)?;
        } else if has_bytecode_name(path) {
            source.add_bytecode(bytes)?;
        } else if let Some(language) = Language::from_path(path).or(options.frontend.stage.map(|_| Language::Glsl)) {
            source.add_translated(language, bytes)?;
        } else {
            return Err(source.error("not SPIR-V, and the name tells no language; for GLSL, give the stage"));
        }
        if !options.defaults.is_empty() {
            let changed = source.modules.iter().map(|words| Module::parse(words)?.with_defaults(&options.defaults));
            source.modules = changed.collect::<Result<_, _>>().map_err(|error| source.spirv_error(error))?;
        }
        Ok(source)
    }

    pub(crate) fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::in_file(&self.path, message)
    }

    /// An error at `file:line` of the source text, which is this file or one that it was made from.
    pub(crate) fn error_at(&self, place: Option<&str>, message: impl std::fmt::Display) -> Error {
        match place {
            Some(place) if place.rsplit_once(':').is_some_and(|(file, _)| Path::new(file) == self.path) => {
                Error::new(format_args!("{place}: {message}"))
            }
            Some(place) => self.error(format_args!("{place}: {message}")),
            None => self.error(message),
        }
    }

    pub(crate) fn spirv_error(&self, error: prismc_spirv::Error) -> Error {
        // The word offsets of a module that was made from source would mean nothing to the user.
        if self.is_translated { self.error_at(error.source_line(), error.message()) } else { self.error(error) }
    }

    /// Keeps the entry points that the options select, out of all that the file has.
    fn select(&mut self, all: Vec<(Option<Stage>, Entry)>) -> Result<()> {
        let names: Vec<_> = all.iter().map(|(_, entry)| format!("`{}`", entry.name)).collect();
        let selected = all.into_iter().filter(|(stage, entry)| self.options.selects(&entry.name, *stage));
        self.entries = selected.map(|(_, entry)| entry).collect();
        match (self.entries.len(), names.len()) {
            (0, 0) => Err(self.error("the module has no entry point")),
            (0, _) => {
                Err(self.error(format!("no entry point has that name and stage; the file has {}", names.join(", "))))
            }
            _ => Ok(()),
        }
    }

    fn add_spirv(&mut self, bytes: &[u8]) -> Result<()> {
        let words = prismc_spirv::words(bytes).map_err(|error| self.error(error))?;
        let module = Module::parse(&words).map_err(|error| self.error(error))?;
        let all = module.entry_points().iter().enumerate().map(|(entry, declared)| {
            (declared.stage, Entry { name: declared.name.clone(), code: Ok(Code::Spirv { module: 0, entry }) })
        });
        self.select(all.collect())?;
        self.modules.push(words);
        Ok(())
    }

    fn add_ir(&mut self, bytes: &[u8]) -> Result<()> {
        let shader = prismc_ir::parse_within(&String::from_utf8_lossy(bytes), self.options.limits())
            .map_err(|error| Error::new(format_args!("{}:{error}", self.path.display())))?;
        prismc_ir::verify(&shader).map_err(|error| self.error(error))?;
        self.select(vec![(
            Some(shader.stage),
            Entry { name: shader.entry.clone(), code: Ok(Code::Ir(Box::new(shader))) },
        )])
    }

    fn add_bytecode(&mut self, bytes: &[u8]) -> Result<()> {
        let program = prismc_d3d9::Program::decode(bytes).map_err(|error| self.error(error))?;
        let translation = self.translate_bytecode(&program, None)?;
        let (stage, name) = (translation.shader.stage, translation.shader.entry.clone());
        let code = Ok(Code::Bytecode(Box::new(Bytecode { program, translation })));
        self.select(vec![(Some(stage), Entry { name, code })])
    }

    /// With `listing_name`, the positions are lines of the program's assembly.
    pub(crate) fn translate_bytecode(
        &self,
        program: &prismc_d3d9::Program,
        listing_name: Option<&str>,
    ) -> Result<prismc_d3d9::Translation> {
        let options = prismc_d3d9::Options {
            overrides: &self.options.frontend.overrides,
            listing_name,
            limits: self.options.limits(),
        };
        program.translate(&options).map_err(|error| self.error(error))
    }

    fn add_translated(&mut self, language: Language, bytes: &[u8]) -> Result<()> {
        self.is_translated = true;
        for translated in
            prismc_frontend::compile(language, &self.path, bytes, &self.options.frontend).map_err(Error::new)?
        {
            let code = translated.spirv.map_err(Error::new).map(|words| {
                self.modules.push(words);
                Code::Spirv { module: self.modules.len() - 1, entry: 0 }
            });
            self.entries.push(Entry { name: translated.name, code });
            self.named_outputs = translated.named_outputs;
        }
        Ok(())
    }

    /// The entry points that the options select, in the file's order. There is at least one.
    pub fn entry_points(&self) -> impl ExactSizeIterator<Item = EntryPoint<'_>> {
        self.entries.iter().map(|entry| EntryPoint { source: self, entry })
    }

    /// The entry point, if the options select just one.
    pub fn only_entry_point(&self) -> Result<EntryPoint<'_>> {
        match &self.entries[..] {
            [entry] => Ok(EntryPoint { source: self, entry }),
            entries => {
                let names: Vec<_> = entries.iter().map(|entry| format!("`{}`", entry.name)).collect();
                Err(self.error(format!("choose one of the entry points {}", names.join(", "))))
            }
        }
    }

    /// A SPIR-V module with the selected entry points, optimized unless [`Options::optimize`] says otherwise.
    ///
    /// Specialization constants that the options do not set stay overridable. WGSL gives one entry point at a time,
    /// and IR text cannot be written as SPIR-V.
    pub fn to_spirv(&self) -> Result<Vec<u32>> {
        if self.modules.len() > 1 {
            self.only_entry_point()?;
        }
        let entries = Vec::from_iter(self.entry_points());
        self.options.limits().with_stack(|| self.write_spirv(&entries, |shader| self.options.run_optimizer(shader)))
    }

    /// Reads entry points of one module, lets `change` work on each, and writes them back.
    pub(crate) fn write_spirv(&self, entries: &[EntryPoint], change: impl Fn(&mut Shader)) -> Result<Vec<u32>> {
        if let Some(Bytecode { translation, .. }) = entries[0].bytecode() {
            let mut shader = entries[0].read_for(true)?;
            change(&mut shader);
            return prismc_spirv::write_standalone(shader, &translation.member_names, self.options.writing)
                .map_err(|error| self.error(error.message()));
        }
        let module = Module::parse(entries[0].spirv()?.0).map_err(|error| self.spirv_error(error))?;
        let read = |entry: &EntryPoint| {
            let keep_specialization = !self.options.freezes_specialization;
            let options = ReadOptions { keep_specialization, for_spirv: true, ..self.options.reading() };
            let mut program = module.read(entry.spirv()?.1, &options).map_err(|error| self.spirv_error(error))?;
            entry.link(&mut program.shader, &options)?;
            change(&mut program.shader);
            Ok(program)
        };
        let programs = entries.iter().map(read).collect::<Result<Vec<_>>>()?;
        module.write(&programs, self.options.writing).map_err(|error| self.spirv_error(error))
    }
}
