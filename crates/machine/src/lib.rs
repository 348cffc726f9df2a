//! What prismc's back ends share: machine IR, scheduling, spilling and register allocation.

pub mod abi;
mod allocate;
pub mod anatomy;
mod check;
mod dead_code;
mod demand;
mod edges;
mod error;
pub mod layout;
mod liveness;
mod machine;
mod mir;
mod occupancy;
mod parallel_copy;
mod pipeline;
mod preset_phis;
mod schedule;
pub mod select;
pub mod sim;
mod spill;
pub mod target;
#[cfg(test)]
mod tests;
pub mod trace;
pub mod variables;
mod verify;

pub use dead_code::remove_dead_code;
pub use error::Error;
pub use machine::{FileInfo, Machine, OccupancyStep, OpInfo, Registers, SpillArea};
pub use mir::{
    Block, BlockId, Builder, Constraint, File, Function, Graph, Inst, InstId, Kind, Operand, Part, Reg, RegClass, Temp,
    Value,
};
pub use pipeline::{Allocation, Options, Scheduled, Unscheduled};
/// The numbers of the set bits of any small set, rising.
pub use prismc_workload::lanes as each_bit;

use pipeline::assign_registers;
use verify::verify;
