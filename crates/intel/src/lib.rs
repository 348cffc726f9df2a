//! The Intel Xe back ends of prismc, DG2 and Xe2, with their cost model and simulator.

pub mod abi;
mod backend;
mod emit;
mod gpu;
pub mod isa;
mod lower;
mod select;
pub mod sim;
mod stats;
mod target;
mod timing;

pub use gpu::Gpu;
