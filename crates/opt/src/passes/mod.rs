//! The passes, one a file, and the analyses and edits that they share.

pub(crate) mod cost;
pub(crate) mod dead_code;
pub(crate) mod edit;
mod first_turn;
pub(crate) mod flatten;
pub(crate) mod forward;
pub(crate) mod fuse_fma;
pub(crate) mod hoist;
pub(crate) mod narrow;
pub(crate) mod nest;
pub(crate) mod pack_pairs;
pub(crate) mod promote;
pub(crate) mod regroup;
pub(crate) mod sink;
mod slots;
mod turns;
pub(crate) mod unroll;
mod writes;
