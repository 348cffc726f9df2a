//! Where the fields of each encoding lie. Encoder and decoder both go through these.
//!
//! Positions count through the first two words of an instruction as one 64-bit number.

use super::{Flags, Format};

/// A run of bits.
#[derive(Clone, Copy)]
pub(super) struct Field {
    low: u32,
    width: u32,
}

const fn bits(high: u32, low: u32) -> Field {
    Field { low, width: high - low + 1 }
}

const fn bit(at: u32) -> Field {
    bits(at, at)
}

impl Field {
    #[inline]
    pub(crate) fn get(self, words: u64) -> u32 {
        (words >> self.low & ((1 << self.width) - 1)) as u32
    }

    #[inline]
    pub(crate) fn get_signed(self, words: u64) -> i32 {
        (self.get(words) << (32 - self.width)) as i32 >> (32 - self.width)
    }

    #[inline]
    pub(crate) fn is_set(self, words: u64) -> bool {
        self.get(words) != 0
    }

    /// The low bits of `value`, in place.
    #[inline]
    pub(crate) fn put(self, value: impl Into<u32>) -> u64 {
        (u64::from(value.into()) & ((1 << self.width) - 1)) << self.low
    }
}

/// What all instructions of a format have in common.
pub(super) struct Layout {
    /// The bits that identify the format.
    pub prefix: u32,
    pub opcode: Field,
    /// The opcode's top bit, where it lies apart.
    pub opcode_top: Option<Field>,
    /// The size without literal, extension or address list.
    pub words: usize,
    pub flags: &'static [(Flags, Field)],
}

impl Layout {
    #[inline]
    pub(crate) fn get_number(&self, words: u64) -> u16 {
        (self.opcode.get(words) | self.opcode_top.map_or(0, |top| top.get(words) << self.opcode.width)) as u16
    }

    #[inline]
    pub(crate) fn put_number(&self, number: u16) -> u64 {
        let top = self.opcode_top.map_or(0, |top| top.put(number >> self.opcode.width));
        u64::from(self.prefix) | self.opcode.put(number) | top
    }
}

const CLAMP: (Flags, Field) = (Flags::CLAMP, bit(15));
const BUFFER_FLAGS: &[(Flags, Field)] = &[
    (Flags::OFFEN, bit(12)),
    (Flags::IDXEN, bit(13)),
    (Flags::GLC, bit(14)),
    (Flags::DLC, bit(15)),
    (Flags::SLC, bit(54)),
    (Flags::TFE, bit(55)),
];
const FLAT_FLAGS: &[(Flags, Field)] = &[(Flags::DLC, bit(12)), (Flags::GLC, bit(16)), (Flags::SLC, bit(17))];
const IMAGE_FLAGS: &[(Flags, Field)] = &[
    (Flags::DLC, bit(7)),
    (Flags::UNORM, bit(12)),
    (Flags::GLC, bit(13)),
    (Flags::TFE, bit(16)),
    (Flags::LWE, bit(17)),
    (Flags::SLC, bit(25)),
    (Flags::A16, bit(62)),
    (Flags::D16, bit(63)),
];
const EXPORT_FLAGS: &[(Flags, Field)] =
    &[(Flags::COMPR, bit(10)), (Flags::DONE, bit(11)), (Flags::VALID_MASK, bit(12))];

const fn plain(prefix: u32, opcode: Field, words: usize, flags: &'static [(Flags, Field)]) -> Layout {
    Layout { prefix, opcode, opcode_top: None, words, flags }
}

#[inline]
pub(super) const fn layout(format: Format) -> &'static Layout {
    const NO_OPCODE: Field = Field { low: 0, width: 0 };
    match format {
        Format::Sop1 => &const { plain(0xbe80_0000, bits(15, 8), 1, &[]) },
        Format::Sop2 => &const { plain(0x8000_0000, bits(29, 23), 1, &[]) },
        Format::Sopk => &const { plain(0xb000_0000, bits(27, 23), 1, &[]) },
        Format::Sopc => &const { plain(0xbf00_0000, bits(22, 16), 1, &[]) },
        Format::Sopp => &const { plain(0xbf80_0000, bits(22, 16), 1, &[]) },
        Format::Smem => {
            const FLAGS: &[(Flags, Field)] = &[(Flags::DLC, bit(14)), (Flags::GLC, bit(16))];
            &const { plain(0xf400_0000, bits(25, 18), 2, FLAGS) }
        }
        Format::Vop1 => &const { plain(0x7e00_0000, bits(16, 9), 1, &[]) },
        Format::Vop2 => &const { plain(0, bits(30, 25), 1, &[]) },
        Format::Vopc => &const { plain(0x7c00_0000, bits(24, 17), 1, &[]) },
        Format::Vop3 => &const { plain(0xd400_0000, bits(25, 16), 2, &[CLAMP]) },
        Format::Vop3Interp => {
            const FLAGS: &[(Flags, Field)] = &[CLAMP, (Flags::HIGH, bit(40))];
            &const { plain(0xd400_0000, bits(25, 16), 2, FLAGS) }
        }
        Format::Vop3p => &const { plain(0xcc00_0000, bits(22, 16), 2, &[CLAMP]) },
        Format::Vintrp => &const { plain(0xc800_0000, bits(17, 16), 1, &[]) },
        Format::Ds => &const { plain(0xd800_0000, bits(25, 18), 2, &[]) },
        Format::Mubuf => &const { plain(0xe000_0000, bits(25, 18), 2, BUFFER_FLAGS) },
        Format::Mtbuf => {
            &const { Layout { opcode_top: Some(bit(53)), ..plain(0xe800_0000, bits(18, 16), 2, BUFFER_FLAGS) } }
        }
        Format::Flat => &const { plain(0xdc00_0000, bits(24, 18), 2, FLAT_FLAGS) },
        Format::Scratch => &const { plain(0xdc00_4000, bits(24, 18), 2, FLAT_FLAGS) },
        Format::Global => &const { plain(0xdc00_8000, bits(24, 18), 2, FLAT_FLAGS) },
        Format::Mimg => {
            &const { Layout { opcode_top: Some(bit(0)), ..plain(0xf000_0000, bits(24, 18), 2, IMAGE_FLAGS) } }
        }
        Format::Exp => &const { plain(0xf800_0000, NO_OPCODE, 2, EXPORT_FLAGS) },
        Format::Pseudo => &const { plain(0, NO_OPCODE, 0, &[]) },
    }
}

/// Values of a source field that name no operand.
pub(super) mod code {
    pub(crate) const DPP8: u32 = 233;
    pub(crate) const DPP8_FETCH_INACTIVE: u32 = 234;
    pub(crate) const SDWA: u32 = 249;
    pub(crate) const DPP16: u32 = 250;
    pub(crate) const LITERAL: u32 = 255;
}

macro_rules! fields {
    ($($module:ident { $($name:ident: $ty:ty = $value:expr;)* })*) => {
        $(pub(super) mod $module {
            use super::*;
            $(pub const $name: $ty = $value;)*
        })*
    };
}

fields! {
    sop {
        SRC: [Field; 2] = [bits(7, 0), bits(15, 8)];
        DST: Field = bits(22, 16);
        IMM: Field = bits(15, 0);
    }
    smem {
        BASE_PAIR: Field = bits(5, 0);
        DATA: Field = bits(12, 6);
        OFFSET: Field = bits(52, 32);
        SOFFSET: Field = bits(63, 57);
    }
    vop {
        SRC0: Field = bits(8, 0);
        SRC1: Field = bits(16, 9);
        DST: Field = bits(24, 17);
        EXTENDED_SRC0: Field = bits(39, 32);
    }
    dpp {
        SELECTS: Field = bits(63, 40);
        CONTROL: Field = bits(48, 40);
        FETCH_INACTIVE: Field = bit(50);
        BOUND_CTRL: Field = bit(51);
        NEG: [Field; 2] = [bit(52), bit(54)];
        ABS: [Field; 2] = [bit(53), bit(55)];
        BANK_MASK: Field = bits(59, 56);
        ROW_MASK: Field = bits(63, 60);
    }
    sdwa {
        DST_SELECT: Field = bits(42, 40);
        UNUSED: Field = bits(44, 43);
        CLAMP: Field = bit(45);
        OMOD: Field = bits(47, 46);
        MASK_DST: Field = bits(46, 40);
        HAS_MASK_DST: Field = bit(47);
        SELECT: [Field; 2] = [bits(50, 48), bits(58, 56)];
        SIGN_EXTEND: [Field; 2] = [bit(51), bit(59)];
        NEG: [Field; 2] = [bit(52), bit(60)];
        ABS: [Field; 2] = [bit(53), bit(61)];
        SCALAR: [Field; 2] = [bit(55), bit(63)];
    }
    vop3 {
        DST: Field = bits(7, 0);
        ABS: Field = bits(10, 8);
        OP_SEL: Field = bits(14, 11);
        CARRY_OUT: Field = bits(14, 8);
        SRC: [Field; 3] = [bits(40, 32), bits(49, 41), bits(58, 50)];
        OMOD: Field = bits(60, 59);
        NEG: Field = bits(63, 61);
        ATTRIBUTE: Field = bits(37, 32);
        CHANNEL: Field = bits(39, 38);
        VOP2_BASE: u16 = 0x100;
        VOP1_BASE: u16 = 0x180;
    }
    vop3p {
        NEG_HI: Field = bits(10, 8);
        OP_SEL: Field = bits(13, 11);
        OP_SEL_HI: Field = bits(60, 59);
        OP_SEL_HI_SRC2: Field = bit(14);
    }
    vintrp {
        SRC: Field = bits(7, 0);
        CHANNEL: Field = bits(9, 8);
        ATTRIBUTE: Field = bits(15, 10);
        DST: Field = bits(25, 18);
    }
    ds {
        OFFSET: Field = bits(15, 0);
        GDS: Field = bit(17);
        SRC: [Field; 3] = [bits(39, 32), bits(47, 40), bits(55, 48)];
        DST: Field = bits(63, 56);
    }
    buffer {
        OFFSET: Field = bits(11, 0);
        LDS: Field = bit(16);
        FORMAT: Field = bits(25, 19);
        ADDRESS: Field = bits(39, 32);
        DATA: Field = bits(47, 40);
        RESOURCE_QUAD: Field = bits(52, 48);
        SOFFSET: Field = bits(63, 56);
    }
    flat {
        OFFSET: Field = bits(11, 0);
        LDS: Field = bit(13);
        SEGMENT: Field = bits(15, 14);
        ADDRESS: Field = bits(39, 32);
        DATA: Field = bits(47, 40);
        SADDR: Field = bits(54, 48);
        DST: Field = bits(63, 56);
        NO_ADDRESS: u32 = 0x7f;
    }
    image {
        NSA_WORDS: Field = bits(2, 1);
        DIM: Field = bits(5, 3);
        DMASK: Field = bits(11, 8);
        R128: Field = bit(15);
        ADDRESS: Field = bits(39, 32);
        DATA: Field = bits(47, 40);
        RESOURCE_QUAD: Field = bits(52, 48);
        SAMPLER_QUAD: Field = bits(57, 53);
    }
    exp {
        ENABLE: Field = bits(3, 0);
        TARGET: Field = bits(9, 4);
        SRC: [Field; 4] = [bits(39, 32), bits(47, 40), bits(55, 48), bits(63, 56)];
    }
}
