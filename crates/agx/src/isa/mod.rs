//! The G13 instruction set. The encoder, the decoder and the printer all work from the rows in `table`.

mod encoding;
mod inst;
mod layout;
mod modifiers;
mod print;
mod table;

pub use encoding::{Decoded, Error, decode, encode};
pub(crate) use encoding::{TRAP, decode_program};
pub(crate) use inst::MOST_SOURCES;
pub use inst::{Hint, Inst, Kind, Op, Operand, Size, small_float};
pub use modifiers::*;
pub use table::Opcode;

/// The lanes of a SIMD-group.
pub(crate) const LANES: u32 = 32;
/// The 16-bit halves of a lane's registers. Half 0, `r0l`, is the nesting counter.
pub(crate) const REGISTER_HALVES: u16 = 256;
/// A shader is given its halves in groups of this many.
pub(crate) const REGISTER_GRANULE: u16 = 8;
/// The halves of the uniform registers. Addresses and levels of detail reach only the first 256.
pub const UNIFORM_HALVES: u16 = 512;
/// The most requests that may be pending in one of the two wait slots.
pub(crate) const MOST_PENDING: u8 = 8;

/// The most register halves that a lane may have for each number of threads on a core.
pub(crate) const OCCUPANCY: [(u16, u16); 10] = [
    (104, 1024),
    (112, 896),
    (128, 832),
    (136, 768),
    (144, 704),
    (160, 640),
    (184, 576),
    (208, 512),
    (232, 448),
    (256, 384),
];

/// The threads that fit on a core, or 0 for more halves than there are.
pub(crate) fn threads(halves: u16) -> u16 {
    OCCUPANCY.iter().find(|step| halves <= step.0).map_or(0, |step| step.1)
}
