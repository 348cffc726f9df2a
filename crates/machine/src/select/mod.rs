//! What instruction selectors share: facts about the lowered IR, tables of what has been selected, and the blocks
//! that regions become.

mod discard;
mod flow;
mod image;
mod tables;
mod uses;

pub use discard::{harms_discarded_lane, is_nearly_last};
pub use flow::{Flow, Turns};
pub use image::ImageAccess;
pub use prismc_workload::IDENTITY_FRAGMENT_MASK;
pub use tables::{Homes, Known};
pub use uses::Uses;

use crate::target::TargetError;

/// How many negations, absolute values and widenings one source looks through. Only unsimplified code has more, and
/// without a bound a long chain with a user at each link would take quadratic time.
pub const MOST_MODIFIERS: u32 = 8;

pub type Result<T> = std::result::Result<T, TargetError>;

pub fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(TargetError::unsupported(what))
}
