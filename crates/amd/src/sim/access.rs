//! What a memory opcode does with its data, as its mnemonic tells it.

use super::integer::extend;
use crate::isa::{Format, Opcode, Traits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    /// `count` pieces of `size` bytes, one a register.
    Plain { size: usize, count: usize, signed: bool, half: Option<Half> },
    /// The first `channels` of a texel, converted.
    Formatted { channels: usize, half: Option<Half> },
    /// On `count` dwords.
    Atomic { operation: Atomic, count: usize },
    /// Adds this for each active lane to one LDS dword, and gives all lanes the old value.
    Counter(i32),
}

/// Where the data of a `d16` access starts in its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Half {
    Low = 0,
    High = 1,
}

impl Access {
    pub fn of(opcode: Opcode) -> Option<Access> {
        let has = |word: &str| opcode.name().split('_').any(|part| part == word);
        let half = has("d16").then_some(if has("hi") { Half::High } else { Half::Low });
        if has("append") || has("consume") {
            return Some(Access::Counter(if has("append") { 1 } else { -1 }));
        }
        if opcode.has(Traits::ATOMIC) {
            let count = if has("x2") || opcode.name().ends_with("64") { 2 } else { 1 };
            return Some(Access::Atomic { operation: Atomic::of(opcode)?, count });
        }
        if has("format") {
            return Some(Access::Formatted { channels: opcode.name().rsplit('_').next()?.len(), half });
        }
        let (size, count) = match opcode.name().split('_').nth(2)? {
            "byte" | "ubyte" | "sbyte" | "b8" | "u8" | "i8" => (1, 1),
            "short" | "ushort" | "sshort" | "b16" | "u16" | "i16" => (2, 1),
            "dword" | "b32" => (4, 1),
            "dwordx2" | "b64" => (4, 2),
            "dwordx3" | "b96" => (4, 3),
            "dwordx4" | "b128" => (4, 4),
            _ => return None,
        };
        Some(Access::Plain { size, count, signed: ["sbyte", "sshort", "i8", "i16"].into_iter().any(has), half })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Atomic {
    Swap,
    /// Stores the first operand if memory equals the second.
    CompareSwap,
    /// LDS has the operands the other way round.
    CompareStore,
    Add,
    Subtract,
    ReverseSubtract,
    SaturatingSubtract,
    Increment,
    Decrement,
    Min {
        signed: bool,
    },
    Max {
        signed: bool,
    },
    And,
    Or,
    Xor,
    MaskOr,
    FloatAdd,
    FloatMin,
    FloatMax,
}

impl Atomic {
    pub fn of(opcode: Opcode) -> Option<Atomic> {
        let mut parts = opcode.name().split('_');
        let (operation, kind) = match opcode.format() {
            Format::Ds => (parts.nth(1)?, parts.next_back()?.chars().next()?),
            _ => (parts.nth(2)?, 'u'),
        };
        Some(match (operation, kind) {
            ("add", 'f') => Atomic::FloatAdd,
            ("min", 'f') | ("fmin", _) => Atomic::FloatMin,
            ("max", 'f') | ("fmax", _) => Atomic::FloatMax,
            ("swap" | "wrxchg", _) => Atomic::Swap,
            ("cmpswap", _) => Atomic::CompareSwap,
            ("cmpst", 'b') => Atomic::CompareStore,
            ("add", _) => Atomic::Add,
            ("sub", _) => Atomic::Subtract,
            ("rsub", _) => Atomic::ReverseSubtract,
            ("csub", _) => Atomic::SaturatingSubtract,
            ("inc", _) => Atomic::Increment,
            ("dec", _) => Atomic::Decrement,
            ("min" | "smin" | "umin", _) => Atomic::Min { signed: kind == 'i' || operation == "smin" },
            ("max" | "smax" | "umax", _) => Atomic::Max { signed: kind == 'i' || operation == "smax" },
            ("and", _) => Atomic::And,
            ("or", _) => Atomic::Or,
            ("xor", _) => Atomic::Xor,
            ("mskor", _) => Atomic::MaskOr,
            _ => return None,
        })
    }

    /// What memory holds afterwards, in the low `width` bits.
    pub fn apply(self, old: u64, [first, second]: [u64; 2], width: u32) -> u64 {
        use prismc_ir::{Alu, Scalar, eval};
        let scalar = if width == 64 { Scalar::F64 } else { Scalar::F32 };
        let float = |alu| eval::scalar(alu, scalar, scalar, [old, first, 0, 0]);
        let select = |condition: bool, new: u64| if condition { new } else { old };
        let is_below = |a: u64, b: u64, signed: bool| extend(a, width, signed) < extend(b, width, signed);
        match self {
            Atomic::Swap => first,
            Atomic::CompareSwap => select(old == second, first),
            Atomic::CompareStore => select(old == first, second),
            Atomic::Add => old.wrapping_add(first),
            Atomic::Subtract => old.wrapping_sub(first),
            Atomic::ReverseSubtract => first.wrapping_sub(old),
            Atomic::SaturatingSubtract => old.saturating_sub(first),
            Atomic::Increment if old >= first => 0,
            Atomic::Increment => old + 1,
            Atomic::Decrement if old == 0 || old > first => first,
            Atomic::Decrement => old - 1,
            Atomic::Min { signed } => select(is_below(first, old, signed), first),
            Atomic::Max { signed } => select(is_below(old, first, signed), first),
            Atomic::And => old & first,
            Atomic::Or => old | first,
            Atomic::Xor => old ^ first,
            Atomic::MaskOr => old & !first | second,
            Atomic::FloatAdd => float(Alu::FAdd),
            Atomic::FloatMin => float(Alu::FMin),
            Atomic::FloatMax => float(Alu::FMax),
        }
    }
}
