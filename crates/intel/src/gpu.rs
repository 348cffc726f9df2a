//! The chips.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gpu {
    /// Xe-HPG, which Mesa calls Gfx12.5.
    Dg2,
    /// Xe2-LPG, which Mesa calls Gfx20.
    Xe2,
}

impl Gpu {
    /// The general registers of a thread.
    pub(crate) const REGISTERS: u32 = 128;
    /// The scoreboard's tokens. Xe2 encodes 32, but has that many only with the large register file.
    pub(crate) const TOKENS: u8 = 16;

    /// On the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Dg2 => "dg2",
            Self::Xe2 => "xe2",
        }
    }

    /// Intel's name for it.
    pub(crate) const fn product(self) -> &'static str {
        match self {
            Self::Dg2 => "Arc A770",
            Self::Xe2 => "Arc 140V",
        }
    }

    pub const fn register_bytes(self) -> u32 {
        match self {
            Self::Dg2 => 32,
            Self::Xe2 => 64,
        }
    }

    /// A bit for each general register that has some of these bytes.
    pub(crate) fn registers_holding(self, bytes: Range<u32>) -> u128 {
        let (below, shift) = (|register| !u128::MAX.unbounded_shl(register), self.register_bytes().ilog2());
        below((bytes.end + self.register_bytes() - 1) >> shift) & !below(bytes.start >> shift)
    }

    /// The lanes that a thread can have, narrowest first.
    pub const fn widths(self) -> &'static [u32] {
        match self {
            Self::Dg2 => &[8, 16, 32],
            Self::Xe2 => &[16, 32],
        }
    }

    /// The 32-bit lanes in one register, which is also the narrowest width.
    pub const fn native_width(self) -> u32 {
        self.register_bytes() / 4
    }

    /// In halves of 16 bits: `f0.0`, `f0.1`, `f1.0` and so on.
    pub(crate) const fn flags(self) -> u8 {
        match self {
            Self::Dg2 => 4,
            Self::Xe2 => 8,
        }
    }

    /// Whether the ALU has 64-bit integers and floats.
    pub(crate) const fn has_64_bit_types(self) -> bool {
        matches!(self, Self::Xe2)
    }
}
