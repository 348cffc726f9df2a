//! What goes wrong, and where.

use std::fmt;

/// A module that is malformed or uses something unsupported, or a request that it cannot satisfy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    message: String,
    word: Option<usize>,
    source: Option<String>,
    /// The module may be valid, but the IR has no way to say what it does.
    is_unsupported: bool,
}

/// The result of anything in this crate.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An error of the module as a whole.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), word: None, source: None, is_unsupported: false }))
    }

    #[cold]
    pub(crate) fn unsupported(what: impl fmt::Display) -> Self {
        let mut error = Self::new(format!("{what} is supported only in SPIR-V output"));
        error.0.is_unsupported = true;
        error
    }

    pub(crate) fn is_unsupported(&self) -> bool {
        self.0.is_unsupported
    }

    /// Says which instruction is at fault, unless that is known already.
    pub(crate) fn at(mut self, word: usize) -> Self {
        self.0.word.get_or_insert(word);
        self
    }

    pub(crate) fn in_source(mut self, source: Option<String>) -> Self {
        self.0.source = source;
        self
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The offset in words of the instruction at fault.
    pub fn word(&self) -> Option<usize> {
        self.0.word
    }

    /// `file:line`, if the module's debug information gives it.
    pub fn source_line(&self) -> Option<&str> {
        self.0.source.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(source) = self.source_line() {
            write!(f, "{source}: ")?;
        }
        f.write_str(self.message())?;
        self.word().map_or(Ok(()), |word| write!(f, " (SPIR-V word {word})"))
    }
}

impl std::error::Error for Error {}

/// Makes an [`Error`] from a format string.
macro_rules! error {
    ($($text:tt)*) => { $crate::Error::new(format!($($text)*)) };
}

/// Returns an [`Error`] made from a format string.
macro_rules! bail {
    ($($text:tt)*) => { return Err($crate::error::error!($($text)*)) };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($text:tt)*) => { if !$condition { $crate::error::bail!($($text)*) } };
}

/// Returns an [`Error`] that names, by a format string, something that only SPIR-V output can take.
macro_rules! unsupported {
    ($($text:tt)*) => { return Err($crate::Error::unsupported(format_args!($($text)*))) };
}

pub(crate) use {bail, ensure, error, unsupported};
