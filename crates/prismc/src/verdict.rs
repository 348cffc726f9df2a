//! The result of a check.

use std::fmt;

/// What comparing two ways of running a shader showed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// They agree, on a run in which the shader computed something.
    Pass,
    /// No run proved anything, for this reason.
    Inconclusive(String),
    /// They differ, as described.
    Mismatch(String),
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Pass => f.write_str("pass"),
            Verdict::Inconclusive(reason) => write!(f, "inconclusive: {reason}"),
            Verdict::Mismatch(difference) => write!(f, "MISMATCH: {difference}"),
        }
    }
}
