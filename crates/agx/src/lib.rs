//! The Apple AGX (G13) back end of prismc, with its cost model and simulator.

pub mod abi;
mod backend;
mod emit;
mod interpolation;
pub mod isa;
mod lower;
mod programs;
mod select;
pub mod sim;
mod stats;
mod target;

pub use target::G13;
