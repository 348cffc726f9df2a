//! Operands that need no register: literals and uniforms. In the machine IR both are constants, whose two units each
//! have a tag and 16 bits, so that the allocator can copy and cut them like any other.

use std::fmt;

use prismc_machine::Operand;

const LITERAL: u32 = 1 << 16;
const UNIFORM: u32 = 2 << 16;

/// Until the uniforms are laid out, the halves that the preamble keeps for the IR count from here.
pub const FIRST_KEPT: u16 = 1 << 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Given {
    Literal(u32),
    /// By its first half.
    Uniform(u16),
}

impl Given {
    pub fn operand(self, halves: u8) -> Operand {
        let units = match self {
            Self::Literal(bits) => [LITERAL | bits & 0xffff, LITERAL | bits >> 16],
            Self::Uniform(half) => [half, half + 1].map(|half| UNIFORM | u32::from(half)),
        };
        Operand::constant(u64::from(units[0]) | if halves > 1 { u64::from(units[1]) << 32 } else { 0 }, halves)
    }

    #[inline]
    pub fn of(operand: Operand) -> Option<Self> {
        operand.as_const().map(Self::from_bits)
    }

    pub fn from_bits(bits: u64) -> Self {
        match bits as u32 & UNIFORM {
            0 => Self::Literal(bits as u32 & 0xffff | ((bits >> 32) as u32) << 16),
            _ => Self::Uniform(bits as u16),
        }
    }

    /// Its upper half.
    pub fn high(self) -> Self {
        match self {
            Self::Literal(bits) => Self::Literal(bits >> 16),
            Self::Uniform(half) => Self::Uniform(half + 1),
        }
    }

    /// The word with two halves, if one operand can name it.
    pub fn join(self, high: Self) -> Option<Self> {
        match (self, high) {
            (Self::Literal(low), Self::Literal(high)) => Some(Self::Literal(low | high << 16)),
            (Self::Uniform(low), Self::Uniform(high)) if low % 2 == 0 && high == low + 1 => Some(self),
            _ => None,
        }
    }
}

impl fmt::Display for Given {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Literal(bits @ ..256) => write!(f, "{bits}"),
            Self::Literal(bits) => write!(f, "{bits:#x}"),
            Self::Uniform(half) => write!(f, "u{}{}", half / 2, if half % 2 == 0 { "" } else { "h" }),
        }
    }
}

pub fn word(bits: u32) -> Operand {
    Given::Literal(bits).operand(2)
}

pub fn half(bits: u32) -> Operand {
    Given::Literal(bits).operand(1)
}
