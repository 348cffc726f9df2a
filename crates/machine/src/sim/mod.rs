//! What the simulators of all GPUs share: values that know which of their bits are undefined, memory, and the order
//! of a dispatch.

mod budget;
mod memory;
mod value;

pub use budget::StepBudget;
pub use memory::{AddressSpace, PrivateMemory, Writer};
pub use prismc_workload::{lanes, local_id, low_lanes, workgroups};
pub use value::{Spread, Value, Word, known, word_or_undefined};

/// A [`RunError::Fault`](prismc_workload::RunError::Fault) with a formatted message.
#[macro_export]
macro_rules! fault {
    ($($message:tt)*) => { ::prismc_workload::RunError::Fault(format!($($message)*)) };
}
