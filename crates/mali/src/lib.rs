//! Arm Mali: the instruction sets of Bifrost and Valhall.

pub mod isa;
