//! GLSL and WGSL source to SPIR-V for Vulkan.
//!
//! Each language is a cargo feature (`glsl`, `wgsl`), since each brings a large library.
//! [`compile`] may be called from many threads at once.

mod error;
#[cfg(feature = "glsl")]
mod glsl;
mod stage;
#[cfg(feature = "wgsl")]
mod wgsl;

use std::path::{Path, PathBuf};

pub use error::Error;
pub use stage::Stage;

/// A source language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Vulkan GLSL, desktop GLSL or GLSL ES.
    Glsl,
    /// The WebGPU shading language.
    Wgsl,
}

impl Language {
    /// The language that a file's extension stands for, in any letter case.
    pub fn from_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "wgsl" => Some(Self::Wgsl),
            "glsl" | "essl" => Some(Self::Glsl),
            other => other.parse::<Stage>().ok().map(|_| Self::Glsl),
        }
    }
}

/// What the source alone does not say.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// GLSL: the stage, in place of the one in the file name. WGSL: only this stage's entry points.
    pub stage: Option<Stage>,
    /// Only the entry point of this name. GLSL has just `main`.
    pub entry: Option<String>,
    /// GLSL macros, each `NAME` (which means `NAME=1`) or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Where GLSL's `#include` looks after the including file's folder.
    pub include_dirs: Vec<PathBuf>,
    /// Values of WGSL `override` constants, as (id or name, value). Keys that the file does not
    /// declare are ignored, so that one set serves a batch. GLSL's specialization constants stay
    /// in the SPIR-V.
    pub overrides: Vec<(String, String)>,
    /// The outputs of the stage before. A GLSL input without a location takes that of the one with its name.
    pub earlier_outputs: Vec<NamedOutput>,
    /// The one on size holds for the source together with all that it includes.
    pub limits: prismc_ir::Limits,
}

/// An output of a GLSL shader.
#[derive(Clone, Debug)]
pub struct NamedOutput {
    /// The name that the next stage knows it by.
    pub name: String,
    /// The locations that it takes.
    pub locations: std::ops::Range<u32>,
}

/// One entry point of a source file.
#[derive(Clone, Debug)]
pub struct EntryPoint {
    /// Its name, in the source and in the SPIR-V.
    pub name: String,
    /// Its stage.
    pub stage: Stage,
    /// A module with this entry point alone. One entry point can fail while the others compile:
    /// it may need an `override` that has no value.
    pub spirv: Result<Vec<u32>, Error>,
    /// Empty for WGSL, whose stages match by location.
    pub named_outputs: Vec<NamedOutput>,
}

/// Compiles the entry points that `options` select, in source order. There is at least one.
///
/// `path` is not read: it names the source in errors and line information, tells the GLSL stage,
/// and is where `#include` starts to look.
pub fn compile(language: Language, path: &Path, source: &[u8], options: &Options) -> Result<Vec<EntryPoint>, Error> {
    type FrontEnd = fn(&Path, &str, &Options) -> Result<Vec<EntryPoint>, Error>;
    const FRONT_ENDS: &[(Language, FrontEnd)] = &[
        #[cfg(feature = "glsl")]
        (Language::Glsl, glsl::compile),
        #[cfg(feature = "wgsl")]
        (Language::Wgsl, wgsl::compile),
    ];
    let Some((_, front_end)) = FRONT_ENDS.iter().find(|(known, _)| *known == language) else {
        let feature = format!("{language:?}").to_lowercase();
        let message = format!("this build cannot read the language: enable the cargo feature `{feature}`");
        return Err(Error::new(path, message));
    };
    let text = decode(source);
    with_stack(path, &text, || front_end(path, &text, options))
}

/// Runs `work` with enough stack for glslang and naga, which recurse once for each operator of a chain such as `a + b + c`.
fn with_stack<T>(path: &Path, text: &str, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    const MOST_PUNCTUATION: usize = 1 << 18;
    const BYTES_PER_OPERATOR: usize = if cfg!(debug_assertions) { 8 << 10 } else { 2 << 10 };
    /// For nested statements, which both parsers bound.
    const BASE_BYTES: usize = 32 << 20;
    let punctuation = |statement: &str| statement.bytes().filter(u8::is_ascii_punctuation).count();
    let longest = text.split([';', '{', '}']).map(punctuation).max().unwrap_or(0);
    if longest > MOST_PUNCTUATION {
        return Err(Error::new(path, format!("a statement has more than {MOST_PUNCTUATION} operators and separators")));
    }
    let needed = BASE_BYTES + longest * BYTES_PER_OPERATOR;
    stacker::maybe_grow(needed, needed + BASE_BYTES, work)
}

/// Source bytes as text with plain line ends and no byte order mark.
fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n")
}
