//! From machine IR to bytes: scheduling and allocation in `prismc_machine`, then [`emit`](crate::emit).
//!
//! # What selection hands over
//!
//! - Results and operands come in the order of [`isa`](crate::isa). **Any that follow are for the allocator and the
//!   scheduler alone**, and are dropped: scc, m0 and exec, or the old value that a merging result is tied to.
//! - A constant holds the bits that the source reads, at the width of its type; it becomes inline or a literal here.
//!   An undefined operand is an absent optional one (`off`), or zero in arithmetic.
//! - A block with two wave successors ends in one `s_cbranch_*` with a block operand, and otherwise goes to the other
//!   one. A block with one successor needs no branch. A block with none ends in `s_endpgm`.
//! - Waits, clauses, hazards, short forms (`v_fmac`, `v_fmaak`, `s_movk`, swapped sources) and the scratch set-up are
//!   added here. For the set-up, two user SGPRs must be left unused; `scratch_bytes` counts what selection uses itself.
//! - `Flags::PRIVATE` on loads of descriptors and other read-only memory lets them pass stores and barriers.

mod description;

pub use description::{EXEC, M0, NULL, Op, Rdna2, SCC, SGPR, V0, VCC, VGPR, sgprs, vgprs};
