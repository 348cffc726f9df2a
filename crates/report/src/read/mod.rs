//! Statistics files. Their kind is known by their first line.

mod json_lines;
mod shader_db;
mod table;

use std::fmt::Display;

use crate::Collection;

/// The version that prismc's statistics files carry. Those of other tools have none.
pub const FORMAT_VERSION: u64 = 1;

/// Why a file is no statistics file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: {message}")]
pub struct ReadError {
    /// From 1.
    line: usize,
    message: String,
}

fn at_line(line: usize, message: impl Display) -> ReadError {
    ReadError { line, message: message.to_string() }
}

fn check_version(version: u64) -> Result<(), String> {
    match version {
        1..=FORMAT_VERSION => Ok(()),
        _ => Err(format!("the format's version is {version}, and this prismc reads up to {FORMAT_VERSION}")),
    }
}

/// A statistic's value. A bound keeps sums and squares finite.
fn checked(name: &str, value: Option<f64>) -> Result<f64, String> {
    value.filter(|value| (0.0..1e30).contains(value)).ok_or_else(|| format!("`{name}` is not a number from 0 up"))
}

impl Collection {
    /// Reads prismc's JSON lines or CSV, the JSON lines of Mesa's compilers, the output of shader-db's `run`, or
    /// fossilize-replay's CSV. A shader that failed to compile is left out.
    pub fn read(bytes: &[u8]) -> Result<Self, ReadError> {
        let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
        let mut collection = Self::default();
        if text.trim_start().starts_with('{') {
            json_lines::read(&text, &mut collection)?;
        } else if let Some(delimiter) = table::delimiter(&text) {
            table::read(&text, is_lossy, delimiter, &mut collection)?;
        } else {
            shader_db::read(&text, &mut collection)?;
            if collection.rows.is_empty() {
                let kinds = "prismc's JSON lines, shader-db's output, or CSV that starts with prismc's or fossilize-replay's header";
                return Err(at_line(1, format_args!("no statistics were found; expected {kinds}")));
            }
        }
        if collection.statistics.len() == Self::MOST_STATISTICS {
            return Err(at_line(
                1,
                format_args!("the file has {} different statistics or more", Self::MOST_STATISTICS),
            ));
        }
        Ok(collection)
    }
}
