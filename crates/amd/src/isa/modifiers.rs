//! Everything in an instruction besides its opcode and operands.

bitflags::bitflags! {
    /// The one-bit modifiers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const CLAMP = 1 << 0;
        /// On loads, bypass the L0 cache. On atomics, return the old value.
        const GLC = 1 << 1;
        const SLC = 1 << 2;
        const DLC = 1 << 3;
        /// The buffer address has a byte offset.
        const OFFEN = 1 << 4;
        /// The buffer address has an index, which comes before the offset.
        const IDXEN = 1 << 5;
        /// The result has one more register, for residency.
        const TFE = 1 << 6;
        const LWE = 1 << 7;
        const UNORM = 1 << 8;
        /// 16-bit image coordinates.
        const A16 = 1 << 9;
        /// 16-bit image data.
        const D16 = 1 << 10;
        /// The last export of its kind.
        const DONE = 1 << 11;
        /// An export of two registers with 16-bit pairs.
        const COMPR = 1 << 12;
        /// The export's exec mask says which pixels survive.
        const VALID_MASK = 1 << 13;
        /// A 16-bit interpolation reads the attribute's upper half.
        const HIGH = 1 << 14;
        /// Use VOP3 although the 32-bit encoding would do. The decoder sets it so that bytes survive a round trip.
        const FORCE_VOP3 = 1 << 15;
        /// Not encoded: an `s_cbranch_execz` that only saves time, so that `emit` may drop it.
        const REMOVABLE = 1 << 16;
        /// Not encoded: an access to memory that no other invocation writes or reads back (constants, scratch), so
        /// that memory barriers need not wait for it.
        const PRIVATE = 1 << 17;
        /// Not encoded: the instruction runs in all lanes. `emit` switches them on round each run of such
        /// instructions, whose VGPR results must be reserved registers.
        const WHOLE_WAVE = 1 << 18;
        /// Not encoded: a volatile or atomic load, which keeps its place and happens even if unread.
        const ORDERED = 1 << 19;
    }
}

/// A factor on a float result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Omod {
    #[default]
    None,
    Mul2,
    Mul4,
    Div2,
}

/// The shape of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dim {
    #[default]
    D1,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    D2Msaa,
    D2MsaaArray,
}

impl Dim {
    /// In the order of their codes.
    pub const ALL: [Dim; 8] =
        [Dim::D1, Dim::D2, Dim::D3, Dim::Cube, Dim::D1Array, Dim::D2Array, Dim::D2Msaa, Dim::D2MsaaArray];

    /// The number of coordinates, with face, layer and sample.
    pub(crate) const fn coordinates(self) -> u8 {
        [1, 2, 3, 3, 2, 3, 3, 4][self as usize]
    }

    /// The number of derivatives along one screen axis.
    pub(crate) const fn derivatives(self) -> u8 {
        [1, 2, 3, 2, 1, 2, 2, 2][self as usize]
    }
}

/// Where each lane's first source comes from under DPP16. A row is 16 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DppControl {
    /// Two bits for each lane of a quad, lane 0 lowest.
    QuadPerm(u8),
    /// Lane `i` reads lane `i + n` of its row, for `n` in 1..=15.
    RowShl(u8),
    /// Lane `i` reads lane `i - n` of its row.
    RowShr(u8),
    /// As `RowShr`, wrapping round.
    RowRor(u8),
    RowMirror,
    RowHalfMirror,
    /// Every lane reads lane `n` of its row.
    RowShare(u8),
    /// Lane `i` reads lane `i ^ n`.
    RowXmask(u8),
}

impl DppControl {
    /// The value of the control field; `None` if the count is out of range.
    pub(super) fn code(self) -> Option<u32> {
        Some(match self {
            Self::QuadPerm(lanes) => lanes.into(),
            Self::RowShl(n @ 1..16) => 0x100 | u32::from(n),
            Self::RowShr(n @ 1..16) => 0x110 | u32::from(n),
            Self::RowRor(n @ 1..16) => 0x120 | u32::from(n),
            Self::RowMirror => 0x140,
            Self::RowHalfMirror => 0x141,
            Self::RowShare(n @ 0..16) => 0x150 | u32::from(n),
            Self::RowXmask(n @ 0..16) => 0x160 | u32::from(n),
            _ => return None,
        })
    }

    pub(super) fn from_code(code: u32) -> Option<Self> {
        let n = code as u8 & 0xf;
        Some(match code {
            0..=0xff => Self::QuadPerm(code as u8),
            0x101..=0x10f => Self::RowShl(n),
            0x111..=0x11f => Self::RowShr(n),
            0x121..=0x12f => Self::RowRor(n),
            0x140 => Self::RowMirror,
            0x141 => Self::RowHalfMirror,
            0x150..=0x15f => Self::RowShare(n),
            0x160..=0x16f => Self::RowXmask(n),
            _ => return None,
        })
    }
}

/// A lane pattern within rows of 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp16 {
    pub control: DppControl,
    /// The rows that are written.
    pub row_mask: u8,
    /// The groups of four lanes that are written in each row.
    pub bank_mask: u8,
    /// A lane without a valid source reads zero, instead of keeping its old result.
    pub bound_ctrl: bool,
    /// Inactive lanes are valid sources.
    pub fetch_inactive: bool,
}

impl Dpp16 {
    /// The pattern with every lane written, and inactive lanes read.
    pub const fn new(control: DppControl) -> Self {
        Dpp16 { control, row_mask: 0xf, bank_mask: 0xf, bound_ctrl: true, fetch_inactive: true }
    }
}

/// Any permutation within groups of 8 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp8 {
    /// Three bits for each lane, lane 0 lowest.
    pub selects: u32,
    pub fetch_inactive: bool,
}

/// The part of a register that SDWA reads or writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

impl Select {
    /// In the order of their codes.
    pub const ALL: [Select; 7] =
        [Self::Byte0, Self::Byte1, Self::Byte2, Self::Byte3, Self::Word0, Self::Word1, Self::Dword];

    /// The lowest bit, and the number of bits.
    pub(crate) const fn field(self) -> (u32, u32) {
        [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)][self as usize]
    }
}

/// What SDWA does with the rest of the result's register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unused {
    #[default]
    Pad,
    SignExtend,
    Preserve,
}

/// Sub-dword addressing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sdwa {
    pub dst: Select,
    pub unused: Unused,
    pub src: [Select; 2],
    pub sign_extend: [bool; 2],
}

/// The extra word that a 32-bit vector encoding can have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Extension {
    #[default]
    None,
    Dpp16(Dpp16),
    Dpp8(Dpp8),
    Sdwa(Sdwa),
}

impl Extension {
    /// Whether this is a DPP16 pattern that leaves no active lane with its old value.
    pub(crate) fn shuffles_every_lane(self) -> bool {
        matches!(self, Self::Dpp16(Dpp16 { row_mask: 0xf, bank_mask: 0xf, bound_ctrl: true, .. }))
    }
}

/// Values of [`Modifiers::slot`] for exports.
pub(crate) mod export {
    pub(crate) const MRT0: u8 = 0;
    pub(crate) const MRTZ: u8 = 8;
    pub(crate) const NULL: u8 = 9;
    pub(crate) const POS0: u8 = 12;
    pub(crate) const PRIM: u8 = 20;
    pub(crate) const PARAM0: u8 = 32;
}

/// The fields of an instruction that hold no register. Fields that a format lacks stay at their defaults.
///
/// In the masks, bit `i` belongs to source `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    pub flags: Flags,
    /// Negation, after `abs`. For packed operations, of the low half.
    pub neg: u8,
    pub abs: u8,
    /// Packed operations: negation of the high half.
    pub neg_hi: u8,
    /// Read the source's upper half (packed: for the low result). Bit 3 writes the result's upper half.
    /// For `v_permlane*`, bit 0 is fetch-inactive and bit 1 is bound control.
    pub op_sel: u8,
    /// Packed operations: the high result reads the source's upper half. Plain packed arithmetic **sets** these bits.
    /// For `v_fma_mix*`: the source is an f16.
    pub op_sel_hi: u8,
    pub omod: Omod,
    pub extension: Extension,
    /// The byte offset of a memory access; the 16 bits of SOPK and SOPP (signed for branches, else unsigned);
    /// `offset0 | offset1 << 8` for DS accesses to two places; the pattern of `ds_swizzle_b32`;
    /// the parameter of `v_interp_mov_f32` (0 is P10, 1 is P20, 2 is P0).
    pub imm: i32,
    /// The channels of an image access or export.
    pub dmask: u8,
    pub dim: Dim,
    /// The target of an export, the attribute of an interpolation, or the data format of a typed buffer access.
    pub slot: u8,
    /// The attribute's channel.
    pub channel: u8,
}

impl Modifiers {
    /// Only an offset or immediate.
    pub fn imm(imm: i32) -> Self {
        Modifiers { imm, ..Self::default() }
    }

    /// Packed arithmetic on `sources` sources, low with low and high with high.
    pub(crate) fn packed(sources: usize) -> Self {
        Modifiers { op_sel_hi: (1 << sources) - 1, ..Self::default() }
    }

    /// These modifiers with `flags` set as well.
    pub fn with(self, flags: Flags) -> Self {
        Modifiers { flags: self.flags | flags, ..self }
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub const fn has(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    /// The number of address registers of a buffer access.
    pub(crate) fn buffer_address_size(&self) -> u8 {
        u8::from(self.has(Flags::IDXEN)) + u8::from(self.has(Flags::OFFEN))
    }

    /// Whether an export reads source `index`.
    pub(crate) fn exports_source(&self, index: usize) -> bool {
        let channels = if self.has(Flags::COMPR) { 3 << (2 * index) } else { 1 << index };
        self.dmask & channels != 0
    }

    /// Exchanges what belongs to the first two sources.
    pub(crate) fn swap_sources(&mut self) {
        for mask in [&mut self.neg, &mut self.abs, &mut self.neg_hi, &mut self.op_sel, &mut self.op_sel_hi] {
            *mask = *mask & !3 | (*mask & 1) << 1 | (*mask >> 1 & 1);
        }
        if let Extension::Sdwa(sdwa) = &mut self.extension {
            sdwa.src.swap(0, 1);
            sdwa.sign_extend.swap(0, 1);
        }
    }
}

/// For listings of machine IR: the fields that are set, in braces.
impl std::fmt::Display for Modifiers {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut parts: Vec<_> = self.flags.iter_names().map(|(name, _)| name.to_lowercase()).collect();
        macro_rules! show {
            ($($field:ident)*) => {$(
                if self.$field != Modifiers::default().$field {
                    parts.push(format!("{}:{:?}", stringify!($field), self.$field));
                }
            )*};
        }
        show!(neg abs neg_hi op_sel op_sel_hi omod extension imm dmask dim slot channel);
        if parts.is_empty() { Ok(()) } else { write!(f, "{{{}}}", parts.join(" ")) }
    }
}
