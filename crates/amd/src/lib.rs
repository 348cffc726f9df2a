//! The AMD RDNA2 back end of prismc, with its cost model and simulator.

pub mod abi;

pub mod isa;
