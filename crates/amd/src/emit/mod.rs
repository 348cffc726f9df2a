//! Everything after register allocation.

use crate::isa::Reg;

/// An SGPR pair that allocation never hands out. It holds a value for a few instructions at most.
pub(crate) const TEMPORARY: Reg = Reg::sgpr(104);
