//! The types of values.

use std::fmt;

crate::named_enum! {
    /// The type of one component. Integers have no sign: operations do.
    pub enum Scalar {
        Bool = "bool",
        I8 = "i8",
        I16 = "i16",
        I32 = "i32",
        I64 = "i64",
        F16 = "f16",
        F32 = "f32",
        F64 = "f64",
        /// A whole value of a type that the IR lacks. Only opaque operations look inside it, and no select takes it.
        Opaque = "opaque",
    }
}

impl Scalar {
    /// The width of a value; 1 for `bool`, and a nominal 32 for an opaque one.
    pub const fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 | Self::Opaque => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    /// The size in memory, where a `bool` is a 32-bit 0 or 1.
    pub const fn bytes(self) -> u32 {
        if matches!(self, Self::Bool) { 4 } else { self.bits() / 8 }
    }

    /// All of a value's bits set.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Reads a value's bits as a signed number.
    pub const fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        ((bits << unused) as i64) >> unused
    }

    /// Whether this is `f16`, `f32` or `f64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether this is an integer; `bool` is not.
    pub const fn is_int(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The integer of this width.
    pub const fn int(bits: u32) -> Option<Self> {
        match bits {
            8 => Some(Self::I8),
            16 => Some(Self::I16),
            32 => Some(Self::I32),
            64 => Some(Self::I64),
            _ => None,
        }
    }

    /// The float of this width.
    pub const fn float(bits: u32) -> Option<Self> {
        match bits {
            16 => Some(Self::F16),
            32 => Some(Self::F32),
            64 => Some(Self::F64),
            _ => None,
        }
    }

    /// A vector of this scalar, or the scalar itself for one component.
    pub const fn times(self, components: u8) -> Type {
        Type { scalar: self, components }
    }
}

/// A scalar, a vector, or nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// The type of each component.
    pub scalar: Scalar,
    /// 1 for a scalar, 0 for no value. Arithmetic has up to 4; merged memory accesses up to [`Type::MAX_COMPONENTS`].
    pub components: u8,
}

impl Type {
    /// The longest vector.
    pub const MAX_COMPONENTS: usize = 16;
    /// The type of an instruction that defines no value.
    pub const VOID: Self = Scalar::Bool.times(0);
    pub const BOOL: Self = Scalar::Bool.times(1);
    pub const I8: Self = Scalar::I8.times(1);
    pub const I16: Self = Scalar::I16.times(1);
    pub const I32: Self = Scalar::I32.times(1);
    pub const I64: Self = Scalar::I64.times(1);
    pub const F16: Self = Scalar::F16.times(1);
    pub const F32: Self = Scalar::F32.times(1);
    pub const F64: Self = Scalar::F64.times(1);
    pub const OPAQUE: Self = Scalar::Opaque.times(1);

    /// Whether there is no value.
    pub const fn is_void(self) -> bool {
        self.components == 0
    }

    /// Whether there is more than one component.
    pub const fn is_vector(self) -> bool {
        self.components > 1
    }

    /// The type of one component.
    pub const fn element(self) -> Self {
        self.scalar.times(1)
    }

    /// As many components of another scalar.
    pub const fn with_scalar(self, scalar: Scalar) -> Self {
        scalar.times(self.components)
    }

    /// The size in memory, with the components side by side.
    pub const fn bytes(self) -> u32 {
        self.scalar.bytes() * self.components as u32
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.components {
            0 => f.write_str("void"),
            1 => write!(f, "{}", self.scalar),
            count => write!(f, "{}x{count}", self.scalar),
        }
    }
}
