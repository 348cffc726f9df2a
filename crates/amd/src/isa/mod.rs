//! The gfx1030 instruction set: one table, and the encoder, decoder, printer and legality check that read it.
//!
//! # The order of operands
//!
//! Operands are in assembly order, results apart from sources. Lane masks are always explicit, even where the
//! encoding implies vcc. scc, m0 and exec are not operands unless the assembly names them; [`Traits`] tells of them.
//! `?` marks a source that may be [`Operand::Off`].
//!
//! | Format | Results | Sources | Modifiers |
//! |---|---|---|---|
//! | SOP1, SOP2, SOPC | as the table says | as the table says | |
//! | SOPK, SOPP | the register, if written | the register, if read | `imm` |
//! | SMEM | data | base or descriptor, offset? | `imm`, GLC, DLC |
//! | VOP1, VOP2, VOP3, VOP3P | value, carry-out | a, b, c or lane mask | `neg`, `abs`, CLAMP, `omod`, `op_sel`, `extension` |
//! | VOPC | lane mask (none for `v_cmpx`) | a, b | `neg`, `abs`, SDWA |
//! | `v_interp_p1*`, `p2`, `mov` | value | i; or j, the result of p1; or none | `slot`, `channel`, HIGH, `imm` |
//! | DS | data, if any | address, data0, data1 | `imm` |
//! | MUBUF, MTBUF | data, if any | data (stores, atomics), address?, descriptor, offset | `imm`, OFFEN, IDXEN, `slot` |
//! | GLOBAL, SCRATCH | data, if any | address?, data (stores, atomics), scalar address? | `imm` |
//! | FLAT | data, if any | address, data (stores, atomics) | |
//! | MIMG | data, if any | data (stores, atomics), addresses..., descriptor, sampler (if it samples) | `dmask`, `dim` |
//! | EXP | | four values? (with COMPR, the first two) | `slot`, `dmask`, DONE, COMPR, VALID_MASK |
//! | `p_memory_barrier` | | | `imm` names the kinds of access to wait for |
//! | `p_constant_address` | the address of the constant data | | |
//!
//! - A [`Traits::TIED`] opcode has its accumulator as its last source, in the result's register. So `v_fmac_f32`,
//!   `v_fmaak_f32` and `v_fmamk_f32` all have the three sources of `v_fma_f32`, and `v_writelane_b32` has value, lane
//!   and old register.
//! - `v_swap_b32 a, b` has the results `a, b` and the sources `b, a`.
//! - A vector-memory atomic has a result exactly when GLC is set. In MUBUF and MIMG it starts in the data's register.
//! - Image addresses may be split into operands in any way. The encoder lists them (NSA) unless they are consecutive.
//! - The encoder takes VOP3 only where the 32-bit encoding cannot hold the instruction as it stands.

mod check;
mod decode;
mod encode;
mod fields;
mod immediates;
mod inst;
mod modifiers;
mod opcode;
mod operand;
mod print;
mod table;

pub use check::{Illegal, check};
pub use decode::{DecodeError, Decoded, decode, decode_all};
pub use encode::encode;
pub(crate) use immediates::{Barrier, Counter, FLAT_SCRATCH, GS_ALLOC_REQ, WaitCounts};
pub use inst::Inst;
pub(crate) use modifiers::export;
pub use modifiers::{Dim, Dpp8, Dpp16, DppControl, Extension, Flags, Modifiers, Omod, Sdwa, Select, Unused};
pub use opcode::{Cost, Format, Info, Traits, Type};
pub use operand::{Inline, Operand, Reg, WaveSize};
pub use print::disassemble;
pub use table::Opcode;
