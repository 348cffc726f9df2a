//! What prismc's back ends share: machine IR, scheduling, spilling and register allocation.

mod dead_code;
mod machine;
mod mir;
pub mod sim;

pub use dead_code::remove_dead_code;
pub use machine::{FileInfo, Machine, OccupancyStep, OpInfo, Registers, SpillArea};
pub use mir::{
    Block, BlockId, Builder, Constraint, File, Function, Graph, Inst, InstId, Kind, Operand, Part, Reg, RegClass, Temp,
    Value,
};
