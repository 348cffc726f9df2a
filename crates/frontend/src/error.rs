//! The one error type of both languages.

use std::fmt;
use std::path::{Path, PathBuf};

/// Why a source does not compile. It prints as `file[:line[:column]]: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The file at fault, which may be an included one.
    pub file: PathBuf,
    /// The line, from 1, unless the fault is in the file as a whole.
    pub line: Option<u32>,
    /// The column, from 1, where it is known.
    pub column: Option<u32>,
    /// What is wrong.
    pub message: String,
}

impl Error {
    pub(crate) fn new(file: &Path, message: impl Into<String>) -> Self {
        Self { file: file.to_owned(), line: None, column: None, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        for number in self.line.iter().chain(&self.column) {
            write!(f, ":{number}")?;
        }
        write!(f, ": {}", self.message)
    }
}

impl std::error::Error for Error {}
