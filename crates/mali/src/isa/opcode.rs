//! The operations of both architectures. Where they share one, it has one name and one order of sources.

/// How the bits of a register are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Number {
    /// The sign does not matter.
    #[default]
    Bits,
    Signed,
    Unsigned,
    Float,
}

/// The type in a mnemonic, such as `v2f16`. Memory accesses have up to 128 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ty {
    pub number: Number,
    pub bits: u8,
    pub lanes: u8,
}

impl Ty {
    pub(crate) const NONE: Self = Self { number: Number::Bits, bits: 0, lanes: 0 };
    pub const I32: Self = Self::one(Number::Bits, 32);
    pub const S32: Self = Self::one(Number::Signed, 32);
    pub(crate) const U32: Self = Self::one(Number::Unsigned, 32);
    pub const F32: Self = Self::one(Number::Float, 32);
    pub const F16: Self = Self::one(Number::Float, 16);
    pub const V2I16: Self = Self::filling(Number::Bits, 16);
    pub(crate) const V2F16: Self = Self::filling(Number::Float, 16);
    /// Two sources, which a conversion narrows to one pair.
    pub(crate) const V2F32: Self = Self { lanes: 2, ..Self::F32 };

    pub const fn one(number: Number, bits: u8) -> Self {
        Self { number, bits, lanes: 1 }
    }

    /// As many as fill a register.
    pub(crate) const fn filling(number: Number, bits: u8) -> Self {
        Self { number, bits, lanes: 32 / bits }
    }

    pub const fn with(self, number: Number) -> Self {
        Self { number, ..self }
    }

    pub const fn words(self) -> u8 {
        (self.bits as u32 * self.lanes as u32).div_ceil(32) as u8
    }

    fn parse(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        let (lanes, rest) = text.strip_prefix('v').map_or(("1", &*text), |rest| rest.split_at(1));
        let number = [Number::Bits, Number::Signed, Number::Unsigned, Number::Float]["isuf".find(&rest[..1])?];
        Some(Self { number, bits: rest[1..].parse().ok()?, lanes: lanes.parse().ok()? })
    }
}

prismc_ir::named_enum! {
    /// A mnemonic without its type. An address is two sources, low and high.
    pub enum Name {
        Nop = "NOP",
        Mov = "MOV",
        Swizzle = "SWZ",
        /// `A_TO_B`. From `v2f32` it has two sources.
        Convert = "TO",
        MakeVector = "MKVEC",
        FAdd = "FADD",
        FAddImm = "FADD_IMM",
        /// `(a + b) * 2^n`.
        FAddScaled = "FADD_RSCALE",
        /// `a` plus the significand of `b`, in [0.75, 1.5).
        FAddSignificand = "FADD_LSCALE",
        Fma = "FMA",
        /// `(a * b + c) * 2^n`.
        FmaScaled = "FMA_RSCALE",
        FMin = "FMIN",
        FMax = "FMAX",
        FRound = "FROUND",
        Flush = "FLUSH",
        Ldexp = "LDEXP",
        Exponent = "FREXPE",
        Significand = "FREXPM",
        FRcp = "FRCP",
        FRsq = "FRSQ",
        /// Two to the power of an 8.24 fixed-point number. The second source is the same number as a float.
        FExp = "FEXP",
        /// `log2(m) / (m - 1)` for the significand `m`.
        FLogRatio = "FLOGD",
        /// The sine of π/32 times the low six bits.
        FSinTable = "FSIN_TABLE",
        FCosTable = "FCOS_TABLE",
        CubeMajor = "CUBEFACE1",
        /// On Bifrost, gives the face that the `CUBEFACE1` of its tuple found.
        CubeFacePaired = "CUBEFACE2",
        /// The face is in the top three bits.
        CubeFace = "CUBEFACE2_V9",
        /// Sources: z, x, face.
        CubeS = "CUBE_SSEL",
        /// Sources: y, z, face.
        CubeT = "CUBE_TSEL",
        IAdd = "IADD",
        IAddImm = "IADD_IMM",
        IAddCarry = "IADDC",
        ISub = "ISUB",
        /// A 64-bit number plus a shifted one.
        ShiftAdd = "SHADDX",
        HalvingAdd = "HADD",
        IMul = "IMUL",
        IAbs = "IABS",
        DotAdd = "IDPADD",
        Clz = "CLZ",
        PopCount = "POPCOUNT",
        BitReverse = "BITREV",
        /// Sources of all shifts: what is shifted, what that is combined with, and the count.
        ShlAnd = "LSHIFT_AND",
        ShlOr = "LSHIFT_OR",
        ShlXor = "LSHIFT_XOR",
        ShrAnd = "RSHIFT_AND",
        ShrOr = "RSHIFT_OR",
        ShrXor = "RSHIFT_XOR",
        ShrSigned = "ARSHIFT",
        FCmp = "FCMP",
        ICmp = "ICMP",
        FCmpOr = "FCMP_OR",
        FCmpAnd = "FCMP_AND",
        ICmpOr = "ICMP_OR",
        ICmpAnd = "ICMP_AND",
        /// Compares the first two sources, and gives the third or else the fourth.
        CompareSelect = "CSEL",
        /// Gives the first source if the third passes the test, or else the second.
        Mux = "MUX",
        ReadLane = "CLPER",
        /// Reads within the quad only.
        ReadQuadLane = "CLPER_OLD",
        Ballot = "WMASK",
        Discard = "DISCARD",
        BranchZero = "BRANCHZ",
        BranchIndirect = "BRANCHZI",
        Jump = "JUMP",
        /// Adds a segment's base: the low word on the FMA unit, and the high word on the ADD unit.
        SegmentAdd = "SEG_ADD",
        /// Picks the descriptor table for the ADD instruction of its tuple.
        SelectTable = "DTSEL_IMM",
        /// These name the operation of the `ATOM_CX` in their tuple.
        AtomicFor = "ATOM_C",
        AtomicReturnFor = "ATOM_C_RETURN",
        AtomicOneFor = "ATOM_C1",
        AtomicOneReturnFor = "ATOM_C1_RETURN",
        /// Combines the two registers that `ATOM_CX` returns.
        AtomicPost = "ATOM_POST",

        Load = "LOAD",
        /// Sources: a byte offset and a descriptor.
        LoadBuffer = "LD_PKA",
        BufferAddress = "LEA_PKA",
        /// Sources: an index and a descriptor.
        ElementAddress = "LEA_BUF",
        ElementAddressImm = "LEA_BUF_IMM",
        LoadConverted = "LD_CVT",
        Store = "STORE",
        StoreConverted = "ST_CVT",
        Atomic = "ATOM",
        AtomicReturn = "ATOM_RETURN",
        AtomicOneReturn = "ATOM1_RETURN",
        AtomicPaired = "ATOM_CX",
        Exchange = "AXCHG",
        CompareExchange = "ACMPXCHG",
        Barrier = "BARRIER",
        Clock = "LD_GCLK",
        /// Sources: vertex, instance, descriptor.
        LoadAttribute = "LD_ATTR",
        LoadAttributeImm = "LD_ATTR_IMM",
        AttributeAddress = "LEA_ATTR",
        AttributeAddressImm = "LEA_ATTR_IMM",
        /// Sources: x and y, z and w, descriptor.
        LoadTexel = "LD_TEX",
        LoadTexelImm = "LD_TEX_IMM",
        TexelAddress = "LEA_TEX",
        TexelAddressImm = "LEA_TEX_IMM",
        LoadAttributeTexel = "LD_ATTR_TEX",
        AttributeTexelAddress = "LEA_ATTR_TEX",
        /// Sources: where in the pixel, descriptor.
        LoadVarying = "LD_VAR",
        LoadVaryingImm = "LD_VAR_IMM",
        LoadFlat = "LD_VAR_FLAT",
        LoadFlatImm = "LD_VAR_FLAT_IMM",
        LoadVaryingBuffer = "LD_VAR_BUF",
        LoadVaryingBufferImm = "LD_VAR_BUF_IMM",
        LoadSpecial = "LD_VAR_SPECIAL",
        VaryingTexture = "VAR_TEX",
        Texture2d = "TEXS_2D",
        TextureCube = "TEXS_CUBE",
        /// Sources: s, t, and a word that describes the operation.
        TextureComplete = "TEXC",
        Sample = "TEX_SINGLE",
        Fetch = "TEX_FETCH",
        Gather = "TEX_GATHER",
        Gradient = "TEX_GRADIENT",
        /// Sources: coverage, alpha, the test's datum.
        AlphaTest = "ATEST",
        /// Sources: depth, stencil, coverage.
        DepthStencil = "ZS_EMIT",
        LoadTile = "LD_TILE",
        /// Sources: coverage, and the two words of the blend descriptor.
        Blend = "BLEND",
    }
}

/// The unit outside the arithmetic pipes that an instruction sends a message to, numbered as in a clause's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Message {
    Varying = 1,
    Attribute = 2,
    Texture = 3,
    VaryingTexture = 4,
    Load = 5,
    Store = 6,
    Atomic = 7,
    Barrier = 8,
    Blend = 9,
    Tile = 10,
    DepthStencil = 12,
    AlphaTest = 13,
}

impl Name {
    pub(crate) fn message(self) -> Option<Message> {
        use Name::*;
        Some(match self {
            Load | LoadBuffer | LoadConverted => Message::Load,
            Store | StoreConverted => Message::Store,
            Atomic | AtomicReturn | AtomicOneReturn | AtomicPaired | Exchange | CompareExchange => Message::Atomic,
            BufferAddress | ElementAddress | ElementAddressImm | Clock => Message::Attribute,
            LoadAttribute | LoadAttributeImm | AttributeAddress | AttributeAddressImm => Message::Attribute,
            LoadTexel | LoadTexelImm | TexelAddress | TexelAddressImm => Message::Attribute,
            LoadAttributeTexel | AttributeTexelAddress => Message::Attribute,
            LoadVarying | LoadVaryingImm | LoadFlat | LoadFlatImm | LoadSpecial => Message::Varying,
            LoadVaryingBuffer | LoadVaryingBufferImm => Message::Varying,
            VaryingTexture => Message::VaryingTexture,
            Texture2d | TextureCube | TextureComplete | Sample | Fetch | Gather | Gradient => Message::Texture,
            Barrier => Message::Barrier,
            AlphaTest => Message::AlphaTest,
            DepthStencil => Message::DepthStencil,
            LoadTile => Message::Tile,
            Blend => Message::Blend,
            _ => return None,
        })
    }

    pub(crate) fn is_branch(self) -> bool {
        matches!(self, Name::BranchZero | Name::BranchIndirect | Name::Jump)
    }

    /// Whether it names the operation of the `ATOM_CX` in its tuple.
    pub(crate) fn names_atomic(self) -> bool {
        matches!(self, Name::AtomicFor | Name::AtomicReturnFor | Name::AtomicOneFor | Name::AtomicOneReturnFor)
    }

    /// Whether it reads memory that a store may change.
    pub(crate) fn reads_memory(self) -> bool {
        matches!(self.message(), Some(Message::Load | Message::Atomic))
            || matches!(self, Name::LoadTexel | Name::LoadTexelImm | Name::LoadAttributeTexel)
    }

    pub(crate) fn writes_memory(self) -> bool {
        matches!(self.message(), Some(Message::Store | Message::Atomic))
    }
}

/// A whole mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub name: Name,
    pub ty: Ty,
    /// What a conversion starts from.
    pub from: Ty,
}

impl Opcode {
    pub(super) fn parse(mnemonic: &str) -> Option<Self> {
        if let Some((from, to)) = mnemonic.split_once("_TO_") {
            return Some(Self { name: Name::Convert, ty: Ty::parse(to)?, from: Ty::parse(from)? });
        }
        let (name, ty) =
            mnemonic.split_once('.').map_or((mnemonic, Some(Ty::NONE)), |(name, ty)| (name, Ty::parse(ty)));
        Some(Self { name: Name::from_name(name)?, ty: ty?, from: Ty::NONE })
    }
}
