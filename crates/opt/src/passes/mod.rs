//! The passes, one a file.

pub(crate) mod dead_code;
pub(crate) mod edit;
pub(crate) mod fuse_fma;
pub(crate) mod memory;
pub(crate) mod promote;
mod slots;
