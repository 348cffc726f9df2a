//! The AMD RDNA2 back end of prismc, with its cost model and simulator.

pub mod abi;
mod backend;
mod combine_dpp;
pub mod emit;
pub mod isa;
mod lower;
mod occupancy;
mod select;
pub mod sim;
pub mod stats;
mod target;

pub use target::Gfx1030;
