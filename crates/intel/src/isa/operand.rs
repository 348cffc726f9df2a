//! Operands: where the elements are, and how they are read.

coded! {
    Type {
        Ub = 0 "ub",
        Uw = 1 "uw",
        Ud = 2 "ud",
        Uq = 3 "uq",
        B = 4 "b",
        W = 5 "w",
        D = 6 "d",
        Q = 7 "q",
        Hf = 9 "hf",
        F = 10 "f",
        Df = 11 "df",
        /// An immediate of eight unsigned 4-bit integers, read as words. Lane `n` gets nibble `n % 8`.
        Uv = 16 "uv",
        /// The same, signed.
        V = 20 "v",
        /// An immediate of four 8-bit floats (sign, 3 bits of exponent with bias 3, 4 of fraction), read as floats.
        Vf = 24 "vf",
    }
}

impl Type {
    /// Of one element, as the ALU sees it.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Uv | Self::V => 2,
            Self::Vf => 4,
            _ => 1 << (self as u32 & 3),
        }
    }

    pub(crate) const fn is_float(self) -> bool {
        self as u32 & 8 != 0
    }

    pub(crate) const fn is_signed_integer(self) -> bool {
        self as u32 & 12 == 4
    }

    pub(crate) const fn is_vector(self) -> bool {
        self as u32 & 16 != 0
    }
}

coded! {
    /// A kind of architecture register.
    Arf {
        /// `a0`: 16 words that hold byte addresses of general registers, or descriptors of messages.
        Address = 1 "a",
        Accumulator = 2 "acc",
        /// 32 bits each.
        Flag = 3 "f",
        /// `ce0`: the execution mask, whatever the instruction's mask control.
        ChannelEnable = 4 "ce",
        /// `sr0`. Dword 2 is the dispatch mask, and dword 3 the vector mask, which has helper lanes too.
        State = 7 "sr",
        /// `cr0`. Bits 4 and 5 round to even, up, down or to zero; bits 6, 7 and 10 keep denormals of 64, 32 and 16 bits.
        Control = 8 "cr",
        Notification = 9 "n",
        ThreadDependency = 11 "tdr",
        Timestamp = 12 "tm",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Null,
    /// The address of a byte in the general registers: `register * Gpu::register_bytes() + byte`.
    Grf(u16),
    Arf {
        kind: Arf,
        number: u8,
        byte: u8,
    },
    /// The region starts at the address in word `word` of `a0`, plus `offset`.
    Indirect {
        word: u8,
        offset: i16,
    },
    /// Row `n` of the region starts at the address in word `word + n` of `a0`, plus `offset`. Only the first source.
    IndirectRows {
        word: u8,
        offset: i16,
    },
    /// The bits of the value, with zeros above its type's. An instruction with three sources has room for 16.
    Immediate(u64),
}

/// Lane `n` has the element `n / width * vertical + n % width * horizontal`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    pub vertical: u8,
    pub width: u8,
    pub horizontal: u8,
}

impl Region {
    pub(crate) const SCALAR: Self = Self::strided(0);
    pub const PACKED: Self = Self::strided(1);

    pub const fn new(vertical: u8, width: u8, horizontal: u8) -> Self {
        Self { vertical, width, horizontal }
    }

    /// Lane `n` has the element `n * stride`. It suits any execution size, and the encoder gives it the form that the
    /// operand's position needs. Every destination has such a region.
    pub const fn strided(stride: u8) -> Self {
        Self::new(stride, 1, 0)
    }

    pub(crate) const fn element(self, lane: u32) -> u32 {
        lane / self.width as u32 * self.vertical as u32 + lane % self.width as u32 * self.horizontal as u32
    }

    /// The distance between neighbours, if it is the same for all of this many lanes.
    pub const fn stride(self, lanes: u8) -> Option<u8> {
        if self.width == 1 {
            Some(self.vertical)
        } else if self.width >= lanes || self.vertical as u32 == self.width as u32 * self.horizontal as u32 {
            Some(self.horizontal)
        } else {
            None
        }
    }

    /// The same elements as a [strided](Self::strided) region, where there is one.
    #[must_use]
    pub const fn simplified(self, lanes: u8) -> Self {
        match self.stride(lanes) {
            _ if lanes == 1 => Self::SCALAR,
            Some(stride) => Self::strided(stride),
            None => self,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub place: Place,
    pub ty: Type,
    pub region: Region,
    /// After `abs`. For `not`, `and`, `or` and `xor` it inverts the bits.
    pub negate: bool,
    pub abs: bool,
}

impl Operand {
    /// An operand that is not there.
    pub const NONE: Self = Self::null(Type::Ud);

    /// Packed elements.
    pub const fn new(place: Place, ty: Type) -> Self {
        Self { place, ty, region: Region::PACKED, negate: false, abs: false }
    }

    pub(crate) const fn null(ty: Type) -> Self {
        Self::new(Place::Null, ty)
    }

    pub const fn grf(address: u16, ty: Type) -> Self {
        Self::new(Place::Grf(address), ty)
    }

    pub(crate) const fn arf(kind: Arf, number: u8, byte: u8, ty: Type) -> Self {
        Self::new(Place::Arf { kind, number, byte }, ty)
    }

    /// A flag as a scalar, numbered as in [`Inst::flag`](super::Inst::flag).
    pub const fn flag(flag: u8, ty: Type) -> Self {
        Self::arf(Arf::Flag, flag / 2, flag % 2 * 2, ty).scalar()
    }

    pub(crate) const fn immediate(bits: u64, ty: Type) -> Self {
        let width = if ty.is_vector() { 32 } else { ty.bytes() * 8 };
        Self::new(Place::Immediate(bits & (u64::MAX >> (64 - width))), ty).scalar()
    }

    #[must_use]
    pub const fn with_region(self, region: Region) -> Self {
        Self { region, ..self }
    }

    /// Every lane reads the first element. As a destination of one lane, it is encoded with a stride of 1.
    #[must_use]
    pub const fn scalar(self) -> Self {
        self.with_region(Region::SCALAR)
    }

    #[must_use]
    pub(crate) const fn with_type(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    pub(crate) const fn is_immediate(&self) -> bool {
        matches!(self.place, Place::Immediate(_))
    }

    pub(crate) const fn is_indirect(&self) -> bool {
        matches!(self.place, Place::Indirect { .. } | Place::IndirectRows { .. })
    }

    pub(crate) const fn is_arf(&self, wanted: Arf) -> bool {
        matches!(self.place, Place::Arf { kind, .. } if kind as u8 == wanted as u8)
    }

    /// From its first byte to the end of its last element.
    pub(crate) const fn span(&self, lanes: u8) -> u32 {
        (self.region.element(lanes as u32 - 1) + 1) * self.ty.bytes()
    }
}
