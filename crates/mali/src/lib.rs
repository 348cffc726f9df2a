//! The Arm Mali back ends of prismc, Bifrost and Valhall, with their cost models and simulator.

pub mod abi;
mod backend;
pub mod emit;
mod gpu;
pub mod isa;
mod lower;
mod select;
pub mod sim;
pub mod stats;
mod target;

pub use gpu::{G52, G57, G72, G610, Gpu};
