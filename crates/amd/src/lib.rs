//! The AMD RDNA2 back end of prismc, with its cost model and simulator.

pub mod abi;

pub mod backend;
pub mod emit;
pub mod isa;
mod occupancy;
pub mod sim;
pub mod stats;
