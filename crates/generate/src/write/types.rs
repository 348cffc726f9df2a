//! The types of generated values.

use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Unsigned,
    Signed,
    /// Always holds a small whole number, so that arithmetic is exact in any order.
    Float,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Type {
    pub kind: Kind,
    pub bits: u32,
    pub components: usize,
}

impl Type {
    pub const UINT: Self = Self { kind: Kind::Unsigned, bits: 32, components: 1 };
    pub const INT: Self = Self { kind: Kind::Signed, ..Self::UINT };
    pub const UVEC4: Self = Self::UINT.times(4);

    pub const fn times(self, components: usize) -> Self {
        Self { components, ..self }
    }

    pub const fn scalar(self) -> Self {
        self.times(1)
    }

    /// The greatest magnitude that a float variable holds.
    pub const fn variable_bound(self) -> u64 {
        if self.bits == 16 { 15 } else { 255 }
    }

    /// Whole numbers up to this magnitude are exact, and so are their quarters.
    pub const fn exact_bound(self) -> u64 {
        if self.bits == 16 { 1 << 10 } else { 1 << 22 }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, letter) = match self.kind {
            Kind::Unsigned => ("uint", "u"),
            Kind::Signed => ("int", "i"),
            Kind::Float => ("float", "f"),
        };
        match (self.bits, self.components) {
            (32, 1) => f.write_str(name),
            (bits, 1) => write!(f, "{name}{bits}_t"),
            (32, count) => write!(f, "{}vec{count}", letter.trim_start_matches('f')),
            (bits, count) => write!(f, "{letter}{bits}vec{count}"),
        }
    }
}

/// How much a value may differ between invocations. An expression reads only what is at or below its own level.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    /// The same in the whole workgroup, so it may decide whether a barrier is reached.
    Uniform,
    /// Computed from uniform values, but in any control flow. A compiler may mistake it for uniform.
    Drifting,
    Divergent,
}

#[derive(Clone)]
pub(crate) struct Variable {
    pub name: String,
    pub ty: Type,
    pub level: Level,
    /// For an array.
    pub length: Option<u32>,
    /// Loop counters are not.
    pub assignable: bool,
}
