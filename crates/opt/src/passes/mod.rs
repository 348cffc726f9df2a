//! The passes, one a file.

pub(crate) mod memory;
