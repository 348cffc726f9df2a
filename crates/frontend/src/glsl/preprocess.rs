//! Macros and `#include`, under the rules and predefined macros of the source's own version.

use std::path::{Path, PathBuf};

use glslang::include::{IncludeHandler, IncludeResult, IncludeType};
use prismc_ir::Limit;

use super::library;
use super::version::{Version, blank_comments, directive};
use crate::{Error, Options, Stage};

/// A cycle is legal when guards end it, so only the depth can tell an endless one.
const MAX_INCLUDE_DEPTH: usize = 64;

/// A syntax error put before the source. It stops the parser that glslang runs after the
/// preprocessor, which would waste time on source that is not upgraded yet.
const STOP_PARSER: &str = ")";

/// The expanded source, and the files that it came from, `path` first. Its `#line` directives name
/// files as [`file_index`] reads them.
pub(super) fn expand(
    path: &Path,
    text: &str,
    version: Version,
    stage: Stage,
    options: &Options,
) -> Result<(String, Vec<PathBuf>), Error> {
    let mut source = format!("{version}\n#extension GL_GOOGLE_include_directive : enable\n");
    if version.predates(u32::MAX, 300) {
        // glslang expands it, but without this `defined(__VERSION__)` is false.
        source += &format!("#define __VERSION__ {}\n", version.number);
    }
    for define in &options.defines {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        if !name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            || define.contains(|c: char| !c.is_ascii() || c.is_ascii_control())
        {
            return Err(Error::new(path, format!("{define:?} is not a macro definition, NAME[=VALUE]")));
        }
        source += &format!("#define {name} {value}\n");
    }
    let first_line = 1 - version.line_directive_offset();
    source += &format!("{STOP_PARSER}\n#line {first_line} \"@0\"\n{}\n", sanitize(text));

    let mut includes =
        Includes { options, bytes: text.len(), files: vec![path.to_owned()], once: Vec::new(), failure: None };
    // glslang refuses the compute stage in the versions that have it only as an extension.
    let stage = if stage == Stage::Compute && version.predates(420, 0) { Stage::Vertex } else { stage };
    match library::preprocess(source, stage, version == version.upgraded(), &mut includes) {
        Ok(expanded) => {
            let (_, expanded) = expanded.split_once(STOP_PARSER).unwrap_or_default();
            Ok((expanded.to_owned(), includes.files))
        }
        Err(complaint) => {
            // Lines before the first named file are the caller's macros.
            let file = file_index(&complaint.file).and_then(|index| includes.files.get(index));
            let message =
                includes.failure.filter(|_| complaint.message.contains("#include")).unwrap_or(complaint.message);
            Err(Error { line: file.and(complaint.line), ..Error::new(file.map_or(path, |file| file), message) })
        }
    }
}

/// glslang knows files as `@0`, `@1` and so on, so that no path has to survive its messages.
pub(super) fn file_index(name: &str) -> Option<usize> {
    name.trim_matches('"').strip_prefix('@')?.parse().ok()
}

/// Replaces what the glslang crate cannot carry (NUL, and non-ASCII
/// characters, which its messages would cut in two) by a character that is just as illegal in GLSL.
fn sanitize(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let names_file = directive(line, "include").is_some();
        clean.extend(line.chars().map(|c| match c {
            '\0' => '$',
            _ if c.is_ascii() || names_file => c,
            _ if c.is_whitespace() => ' ',
            _ => '$',
        }));
    }
    clean
}

struct Includes<'a> {
    options: &'a Options,
    /// Of the source so far. A file counts each time that it is included.
    bytes: usize,
    files: Vec<PathBuf>,
    /// The real paths of the files seen so far that say `#pragma once`.
    once: Vec<PathBuf>,
    /// Why the first failed lookup did. glslang's own message gives no reason.
    failure: Option<String>,
}

impl Includes<'_> {
    fn read(&mut self, name: &str, includer: &str, depth: usize) -> Result<IncludeResult, String> {
        if depth > MAX_INCLUDE_DEPTH {
            return Err(format!("`{name}` is included in a cycle, or over {MAX_INCLUDE_DEPTH} levels deep"));
        }
        let includer = file_index(includer).and_then(|index| self.files.get(index));
        let beside = includer.unwrap_or(&self.files[0]).parent();
        let path = (beside.into_iter().chain(self.options.include_dirs.iter().map(PathBuf::as_path)))
            .map(|folder| folder.join(name))
            .find(|path| path.is_file())
            .ok_or_else(|| format!("cannot find the included file `{name}`"))?;
        let unreadable = |error| format!("cannot read `{}`: {error}", path.display());
        // An empty file takes time too.
        self.bytes += (path.metadata().map_err(unreadable)?.len() as usize).max(1 << 10);
        self.options.limits.check(Limit::Size, self.bytes)?;
        let mut text = crate::decode(&std::fs::read(&path).map_err(unreadable)?);

        if blank_comments(&text).lines().any(|line| directive(line, "pragma") == Some("once")) {
            let real_path = path.canonicalize().map_err(unreadable)?;
            if self.once.contains(&real_path) {
                text.clear();
            } else {
                self.once.push(real_path);
            }
        }
        let index = self.files.iter().position(|known| *known == path).unwrap_or_else(|| {
            self.files.push(path);
            self.files.len() - 1
        });
        Ok(IncludeResult { name: format!("@{index}"), data: sanitize(&text) + "\n" })
    }
}

impl IncludeHandler for Includes<'_> {
    fn include(&mut self, _: IncludeType, name: &str, includer: &str, depth: usize) -> Option<IncludeResult> {
        // glslang reads on after a failure. In a cycle that forks, that would never end.
        if self.failure.is_some() {
            return None;
        }
        let result = self.read(name, includer, depth);
        self.failure = result.as_ref().err().cloned();
        result.ok()
    }
}
