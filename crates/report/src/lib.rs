//! What a change did to a collection of shaders.
//!
//! A [`Collection`] is read from a statistics file, ours or Mesa's. A [`Report`] compares two and prints itself in
//! several formats, and a [`Gate`] picks out the changes that a project does not accept.

mod collection;
mod compare;
mod format;
mod gate;
mod read;
mod statistic;
mod summary;

pub use collection::{Collection, Identity};
pub use compare::Report;
pub use format::Format;
pub use gate::{Gate, Threshold};
pub use read::{FORMAT_VERSION, ReadError};
