//! The optimizer. [`optimize`] prepares a shader for SPIR-V output, and [`lower`] for instruction selection.
//!
//! Most work happens in *sweeps*: [`rewrite`] copies the live part of a function through an [`Emitter`], which folds,
//! applies the rules and merges equal values as it goes. The passes between the sweeps edit the function in place.

mod aliasing;
mod config;
mod emitter;
mod expand;
mod facts;
mod fold;
mod link;
mod liveness;
mod lower;
mod numbering;
mod pass;
mod passes;
mod pipeline;
pub mod preamble;
mod remarks;
mod rewriter;
mod rules;
mod target;
#[cfg(test)]
mod testing;

pub use config::{Config, Phase};
pub use emitter::Emitter;
pub use link::{Link, LinkError};
pub use lower::{array_lengths, cubes, local_ids, lookups, make_descriptors_uniform, rounding, subgroups};
pub use pass::{Pass, PassSet, Settings};
pub use pipeline::{Error, TargetLowering, lower, optimize, with_outputs};
pub use remarks::{Remark, Remarks};
pub use rewriter::{Site, rewrite};
pub use target::TargetOptions;
