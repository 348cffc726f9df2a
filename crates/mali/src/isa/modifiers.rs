//! What modifies an operation or its sources, by meaning. The tables say how each is encoded and spelt.

/// For each byte that a source gives, the byte of the register that it comes from.
///
/// A 32-bit operation widens a repeated half or byte, and a 16-bit one widens repeated bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Swizzle(pub [u8; 4]);

impl Swizzle {
    pub(crate) const NONE: Self = Self([0, 1, 2, 3]);

    pub const fn halves(low: u8, high: u8) -> Self {
        Self([2 * low, 2 * low + 1, 2 * high, 2 * high + 1])
    }

    pub const fn half(index: u8) -> Self {
        Self::halves(index, index)
    }

    pub const fn byte(index: u8) -> Self {
        Self([index; 4])
    }

    pub fn apply(self, word: u32) -> u32 {
        u32::from_le_bytes(self.0.map(|byte| word.to_le_bytes()[usize::from(byte)]))
    }

    /// The width of the pieces that it moves.
    pub(crate) fn bits(self) -> u8 {
        match self.0 {
            [0, 1, 2, 3] => 32,
            [0, 1, 0, 1] | [2, 3, 2, 3] | [2, 3, 0, 1] => 16,
            _ => 8,
        }
    }

    /// `h1`, `h10`, `b2`, `b01` or `b3210`.
    fn parse(text: &str) -> Option<Self> {
        let digits = Vec::from_iter(text.get(1..)?.bytes().map(|digit| digit.wrapping_sub(b'0')));
        match (&text[..1], &digits[..]) {
            _ if digits.iter().any(|&digit| digit > 3) => None,
            ("h", [low, ..]) => Some(Self::halves(*low, *digits.last()?)),
            ("b", [_, ..]) => Some(Self([0, 1, 2, 3].map(|byte| digits[byte * digits.len() / 4]))),
            _ => None,
        }
    }
}

/// What is done to a source as it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View {
    pub swizzle: Swizzle,
    pub abs: bool,
    /// For an integer, its complement.
    pub neg: bool,
}

impl View {
    pub const PLAIN: Self = Self { swizzle: Swizzle::NONE, abs: false, neg: false };
    const WIDTH: usize = 10;

    fn pack(self) -> u128 {
        let bytes = (0..4).fold(0, |bits, byte| bits | u16::from(self.swizzle.0[byte] ^ byte as u8) << (2 * byte));
        (bytes | u16::from(self.abs) << 8 | u16::from(self.neg) << 9).into()
    }

    fn unpack(bits: u16) -> Self {
        let swizzle = Swizzle([0, 1, 2, 3].map(|byte| (bits >> (2 * byte)) as u8 & 3 ^ byte));
        Self { swizzle, abs: bits >> 8 & 1 != 0, neg: bits >> 9 & 1 != 0 }
    }
}

/// Every modifier of an instruction. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers(pub(super) u128);

/// One of a set of modifiers that exclude each other.
pub trait Choice: Copy + 'static {
    const SHIFT: u32;
    const VALUES: &'static [Self];
    const WIDTH: u32 = Self::VALUES.len().next_power_of_two().ilog2();
    const MASK: u128 = ((1 << Self::WIDTH) - 1) << Self::SHIFT;
    fn number(self) -> u128;
}

/// The first value of each is the default.
macro_rules! choices {
    ($shift:expr;) => {
        const _: () = assert!($shift <= u128::BITS);
    };
    ($shift:expr; $name:ident [$($value:ident)*] $($rest:tt)*) => {
        impl Choice for $name {
            const SHIFT: u32 = $shift;
            const VALUES: &'static [Self] = &[$(Self::$value,)*];
            fn number(self) -> u128 {
                self as u128
            }
        }
        choices!($name::SHIFT + $name::WIDTH; $($rest)*);
    };
}

macro_rules! modifiers {
    (
        flags { $($(#[$flag_doc:meta])* $flag:ident $($flag_text:literal)*,)* }
        $($(#[$doc:meta])* $name:ident { $($value:ident $($text:literal)*),* })*
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Flag { $($(#[$flag_doc])* $flag,)* }

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub enum $name { $($value,)* }
        )*

        choices!(FIRST_FLAG + [$(Flag::$flag),*].len() as u32; $($name [$($value)*])*);

        /// The bits that a modifier's name stands for, and their values.
        fn named(text: &str) -> Option<(u128, u128)> {
            match text {
                $($($flag_text => Some((Flag::$flag.mask(), Flag::$flag.mask())),)*)*
                $($($($text => Some(($name::MASK, $name::$value.number() << $name::SHIFT)),)*)*)*
                _ => None,
            }
        }
    };
}

const FIRST_FLAG: u32 = 4 * View::WIDTH as u32;

modifiers! {
    flags {
        Saturate "sat" "saturate",
        NotResult "not_result",
        /// A right shift that keeps the sign, or a source or a load that is extended with it.
        Signed "signed" "sext",
        /// The second source of a 64-bit operation is one word, or a narrow load fills one.
        Word "w0",
        RoundUp "rhadd",
        FlushToZero "ftz",
        /// The significand is in [0.75, 1.5).
        ForLogarithm "log",
        Compare "compare",
        Depth "z",
        Stencil "stencil",
        /// Helper lanes need no result.
        Skip "skip",
        /// The sampler and the texture have a word each.
        WideIndices "wide_indices",
        Array "array_enable",
        Offset "texel_offset",
        Shadow "shadow",
        /// The staging registers hold derivatives, in place of coordinates.
        Derivatives "derivative_enable",
        NoBias "lod_bias_disable",
        NoClamp "lod_clamp_disable",
        /// The descriptor is in the first table of attributes.
        FirstTable "attribute_1",
    }
    Clamp { None, Positive "clamp_0_inf", Unit "clamp_m1_1", Saturate "clamp_0_1" }
    Round { Even, Up "rtp", Down "rtn", Zero "rtz" }
    /// `Ne` holds for NaN, and `Ordered` is the same without.
    Condition { Eq "eq", Gt "gt", Ge "ge", Ne "ne", Lt "lt", Le "le", Ordered "gtlt" }
    /// What a comparison gives for true.
    Truth { One "i1", FloatOne "f1", Ones "m1" }
    /// What `MUX` asks of its third source.
    Test { Zero, Negative "negative", Bitwise "bit" }
    /// Which halves of the register are written. A 32-bit float result is converted to fit one.
    Written { Both, Low "low", High "high" }
    LaneOp { Index, Xor "xor" }
    Lanes { Sixteen "subgroup16", Two "subgroup2", Four "subgroup4", Eight "subgroup8" }
    Segment { Global, Shared "wls", Uniform "ubo", Stack "tl" }
    /// A hint for the caches.
    Access { Plain, Internal "istream", External "estream", Forced "force" }
    /// What staging registers hold. `Auto` has 32 bits of the resource's own type.
    Format { Auto "auto", F32 "f32", F16 "f16", S32 "s32", U32 "u32", S16 "s16", U16 "u16" }
    Components { One, Two "v2", Three "v3", Four "v4" }
    /// How a varying lies in its buffer.
    Stored { Flat32 "src_flat32", Flat16 "src_flat16", F32 "src_f32", F16 "src_f16" }
    Position { Center "center", Centroid "centroid", Sample "sample", Explicit "explicit" }
    /// What becomes of the hidden register that holds the barycentrics.
    Update { Store "store", Retrieve "retrieve", Clobber "clobber" }
    /// What `LD_VAR_SPECIAL` reads.
    Raster { Point "point", W "frag_w", Z "frag_z" }
    Atomic {
        Add "aadd", SMin "asmin", SMax "asmax", UMin "aumin", UMax "aumax", And "aand", Or "aor", Xor "axor",
        Exchange "axchg", Increment "ainc", Decrement "adec", UMaxOne "aumax1", SMaxOne "asmax1", OrOne "aor1"
    }
    Lod { Computed "computed", Zero "zero", Explicit "explicit_lod", Bias "computed_bias", Descriptor "grdesc" }
    /// The channels that a lookup writes, numbered as a mask.
    Channels {
        None, R "r", G "g", Rg "rg", B "b", Rb "rb", Gb "gb", Rgb "rgb",
        A "a", Ra "ra", Ga "ga", Rga "rga", Ba "ba", Rba "rba", Gba "gba", Rgba "rgba"
    }
    Shape { D1 "1d", D2 "2d", D3 "3d", Cube "cube" }
    Channel { Red "gather4_r", Green "gather4_g", Blue "gather4_b", Alpha "gather4_a" }
}

impl Flag {
    const fn mask(self) -> u128 {
        1 << (FIRST_FLAG + self as u32)
    }
}

impl Format {
    pub(crate) fn is_narrow(self) -> bool {
        matches!(self, Self::F16 | Self::S16 | Self::U16)
    }
}

impl Condition {
    /// The condition for exchanged sources.
    pub(crate) fn mirrored(self) -> Self {
        match self {
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            symmetric => symmetric,
        }
    }
}

impl Modifiers {
    #[inline]
    pub fn get<C: Choice>(self) -> C {
        C::VALUES[((self.0 & C::MASK) >> C::SHIFT) as usize]
    }

    #[inline]
    pub fn set<C: Choice>(&mut self, choice: C) {
        self.0 = self.0 & !C::MASK | choice.number() << C::SHIFT;
    }

    #[inline]
    pub(crate) fn has(self, flag: Flag) -> bool {
        self.0 & flag.mask() != 0
    }

    #[inline]
    pub(crate) fn set_flag(&mut self, flag: Flag, is_on: bool) {
        self.0 = self.0 & !flag.mask() | if is_on { flag.mask() } else { 0 };
    }

    #[inline]
    pub fn view(self, source: usize) -> View {
        View::unpack((self.0 as u64 >> (View::WIDTH * source)) as u16)
    }

    #[inline]
    pub fn set_view(&mut self, source: usize, view: View) {
        let shift = View::WIDTH * source;
        self.0 = self.0 & !(0x3ff << shift) | view.pack() << shift;
    }

    /// The bits that a modifier of the operation, or of a source, stands for, and their values.
    pub(super) fn parse(source: Option<usize>, text: &str) -> Option<(u128, u128)> {
        let Some(source) = source else { return named(text) };
        let (mask, value) = match text {
            "abs" => (1 << 8, 1 << 8),
            "neg" | "not" => (1 << 9, 1 << 9),
            _ => (0xff, View { swizzle: Swizzle::parse(text)?, ..View::PLAIN }.pack()),
        };
        Some((mask << (View::WIDTH * source), value << (View::WIDTH * source)))
    }
}
