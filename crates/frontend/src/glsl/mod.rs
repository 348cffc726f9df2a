//! GLSL of every dialect through glslang, which writes SPIR-V only for recent Vulkan GLSL.
//!
//! 1. [`preprocess`] expands the source as its own version would, into tokens that know their line.
//! 2. [`upgrade`] rewrites the tokens to GLSL 4.50 or GLSL ES 3.20.
//! 3. [`lines`] marks each statement with its line.
//! 4. glslang compiles the result, and gathers loose uniforms in a block.
//! 5. [`interface`] assigns the locations and bindings that the source left out.

mod builtins;
mod interface;
mod library;
mod lines;
mod module;
mod preprocess;
mod token;
mod upgrade;
mod version;

use std::path::Path;

use spirv::{Capability, ExecutionMode, Op};

use crate::{EntryPoint, Error, NamedOutput, Options, Stage};
use module::Module;
use version::Version;

/// Starts every name that this crate makes up. It is taken off again in messages and debug names.
const PREFIX: &str = "prismcName_";

pub(crate) fn compile(path: &Path, text: &str, options: &Options) -> Result<Vec<EntryPoint>, Error> {
    let stage = options.stage.or_else(|| Stage::from_path(path)).ok_or_else(|| {
        let advice = format!("give the stage, or name the file with one of the extensions {}", Stage::NAMES);
        Error::new(path, format!("the file name does not tell the stage: {advice}"))
    })?;
    if let Some(entry) = options.entry.as_ref().filter(|entry| *entry != "main") {
        return Err(Error::new(path, format!("no entry point `{entry}`: GLSL has only `main`")));
    }

    let (version, text) = Version::take_from(path, text)?;
    let compile_as = |version| compile_version(path, &text, version, stage, options);
    let progress = |error: &Error| error.line.unwrap_or(u32::MAX);
    let (words, named_outputs) = match version {
        Some(version) => compile_as(version),
        // Such a file is GLSL ES 1.00 or GLSL 1.10, and many are both. When it is neither, the
        // attempt that got further has found the real fault.
        None => compile_as(Version::ES_100).or_else(|es| {
            compile_as(Version::DESKTOP_110)
                .map_err(|desktop| if progress(&es) > progress(&desktop) { es } else { desktop })
        }),
    }?;
    Ok(vec![EntryPoint { name: "main".to_owned(), stage, spirv: Ok(words), named_outputs }])
}

fn compile_version(
    path: &Path,
    text: &str,
    version: Version,
    stage: Stage,
    options: &Options,
) -> Result<(Vec<u32>, Vec<NamedOutput>), Error> {
    let (expanded, files) = preprocess::expand(path, text, version, stage, options)?;
    let mut tokens = token::scan(&expanded, version);
    let prelude = upgrade::upgrade(&mut tokens, version, stage);
    let declarations = interface::Declarations::find(&tokens);
    let (source, places) = lines::print(&prelude, &tokens);

    // Macros and includes may have made statements longer.
    let words = crate::with_stack(path, &expanded, || Ok(library::compile(source, stage, version.allows_vulkan())))?;
    let words = words.map_err(|complaint| {
        let place = complaint.line.and_then(|line| *places.get((line as usize).checked_sub(1)?)?);
        Error {
            line: place.map(|place| place.line),
            ..Error::new(&files[place.map_or(0, |place| place.file)], complaint.message.replace(PREFIX, ""))
        }
    })?;

    let mut module = Module::parse(&words);
    if let Some(feature) = opengl_only_feature(&module) {
        return Err(Error::new(path, format!("{feature} is not supported: Vulkan has none")));
    }
    let outputs = interface::assign(&mut module, &declarations, &options.earlier_outputs);
    let outputs = outputs.map_err(|message| Error::new(path, message))?;
    lines::name_files(&mut module, &files);
    module.strip_from_names(PREFIX);
    Ok((module.into_words(), outputs))
}

/// What glslang lets through although Vulkan forbids it.
fn opengl_only_feature(module: &Module) -> Option<&'static str> {
    let rectangles = [Capability::SampledRect as u32, Capability::ImageRect as u32];
    if module.all(Op::Capability).any(|operands| rectangles.contains(&operands[0])) {
        return Some("a rectangle texture");
    }
    module
        .all(Op::ExecutionMode)
        .any(|operands| operands[1] == ExecutionMode::PixelCenterInteger as u32)
        .then_some("`pixel_center_integer`")
}
