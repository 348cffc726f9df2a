//! The AMD RDNA2 back end of prismc, with its cost model and simulator.
//!
//! prismc uses [`Gfx1030`] alone. The public modules serve the examples, which hold the instruction set, the simulator
//! and the statistics to LLVM's and Mesa's. `docs/rdna2.md` describes the whole.
//!
//! A shader goes through `lower`, `select`, `combine_dpp`, the shared machine layer and `emit`; `backend` runs all but
//! the first.

pub mod abi;
mod backend;
mod combine_dpp;
mod emit;
pub mod isa;
mod limits;
mod lower;
mod occupancy;
mod select;
pub mod sim;
pub mod stats;
mod target;

pub use target::Gfx1030;
