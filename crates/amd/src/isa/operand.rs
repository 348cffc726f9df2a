//! Registers and constants.

use super::{Opcode, Type};

/// The number of lanes in a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WaveSize {
    Wave32,
    Wave64,
}

impl WaveSize {
    pub const fn from_lanes(lanes: u32) -> Option<Self> {
        match lanes {
            32 => Some(Self::Wave32),
            64 => Some(Self::Wave64),
            _ => None,
        }
    }

    pub const fn lanes(self) -> u32 {
        32 * self.mask_size() as u32
    }

    /// The number of SGPRs in a lane mask.
    pub(crate) const fn mask_size(self) -> u8 {
        match self {
            Self::Wave32 => 1,
            Self::Wave64 => 2,
        }
    }

    /// The form of a 64-bit scalar opcode that fits a lane mask.
    #[inline]
    pub(crate) fn mask_opcode(self, wide: Opcode) -> Opcode {
        use Opcode::*;
        if self == Self::Wave64 {
            return wide;
        }
        match wide {
            s_mov_b64 => s_mov_b32,
            s_not_b64 => s_not_b32,
            s_wqm_b64 => s_wqm_b32,
            s_and_b64 => s_and_b32,
            s_or_b64 => s_or_b32,
            s_xor_b64 => s_xor_b32,
            s_andn2_b64 => s_andn2_b32,
            s_orn2_b64 => s_orn2_b32,
            s_nand_b64 => s_nand_b32,
            s_nor_b64 => s_nor_b32,
            s_xnor_b64 => s_xnor_b32,
            s_lshl_b64 => s_lshl_b32,
            s_cselect_b64 => s_cselect_b32,
            s_ff1_i32_b64 => s_ff1_i32_b32,
            s_and_saveexec_b64 => s_and_saveexec_b32,
            s_or_saveexec_b64 => s_or_saveexec_b32,
            s_andn1_saveexec_b64 => s_andn1_saveexec_b32,
            _ => unreachable!("{wide:?} is not used on lane masks"),
        }
    }

    /// vcc as a lane mask.
    pub const fn vcc(self) -> Operand {
        Operand::Reg(Reg::VCC, self.mask_size())
    }

    /// exec as a lane mask.
    pub const fn exec(self) -> Operand {
        Operand::Reg(Reg::EXEC, self.mask_size())
    }
}

/// A 32-bit register, numbered as the hardware numbers sources: SGPRs from 0, VGPRs from 256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u16);

impl Reg {
    /// The number of ordinary SGPRs. vcc follows them.
    pub(crate) const SGPRS: u16 = 106;
    /// The size of a table with a place for every register.
    pub(crate) const COUNT: usize = 512;
    pub(crate) const VCC: Reg = Reg(106);
    pub(crate) const VCC_HI: Reg = Reg(107);
    pub(crate) const M0: Reg = Reg(124);
    /// Reads as zero and ignores writes, at any size.
    pub(crate) const NULL: Reg = Reg(125);
    pub(crate) const EXEC: Reg = Reg(126);
    pub(crate) const EXEC_HI: Reg = Reg(127);
    pub(crate) const VCCZ: Reg = Reg(251);
    pub(crate) const EXECZ: Reg = Reg(252);
    pub(crate) const SCC: Reg = Reg(253);

    pub const fn sgpr(index: u16) -> Reg {
        Reg(index)
    }

    pub const fn vgpr(index: u16) -> Reg {
        Reg(256 + index)
    }

    pub(crate) const fn is_vgpr(self) -> bool {
        self.0 >= 256
    }

    /// The number within its file: 3 for both s3 and v3.
    pub const fn index(self) -> usize {
        self.0 as usize & 0xff
    }

    /// The register `count` places further on.
    pub const fn offset(self, count: u16) -> Reg {
        Reg(self.0 + count)
    }
}

/// A constant that the source field itself holds: its code, 128 to 208 or 240 to 248.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inline(pub(super) u8);

/// The float constants from code 240 on, as f16, f32 and f64: ±0.5, ±1, ±2, ±4 and 1/2π.
const FLOATS: [(u16, u32, u64); 9] = [
    (0x3800, 0x3f00_0000, 0x3fe0 << 48),
    (0xb800, 0xbf00_0000, 0xbfe0 << 48),
    (0x3c00, 0x3f80_0000, 0x3ff0 << 48),
    (0xbc00, 0xbf80_0000, 0xbff0 << 48),
    (0x4000, 0x4000_0000, 0x4000 << 48),
    (0xc000, 0xc000_0000, 0xc000 << 48),
    (0x4400, 0x4080_0000, 0x4010 << 48),
    (0xc400, 0xc080_0000, 0xc010 << 48),
    (0x3118, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882),
];

impl Inline {
    pub(super) const FIRST_FLOAT: u8 = 240;

    /// The constant for an integer from -16 to 64.
    pub(crate) const fn int(value: i64) -> Option<Inline> {
        match value {
            0..=64 => Some(Inline(128 + value as u8)),
            -16..=-1 => Some(Inline((192 - value) as u8)),
            _ => None,
        }
    }

    /// The constant that an operand of type `ty` reads as `bits`. Bits beyond the type's width do not count.
    /// A [`Type::Mask`] counts as 64 bits.
    pub fn find(bits: u64, ty: Type) -> Option<Inline> {
        let (bits, signed) = match ty {
            Type::B16 | Type::F16 => (bits & 0xffff, i64::from(bits as i16)),
            Type::B64 | Type::F64 | Type::Mask => (bits, bits as i64),
            _ => (bits & 0xffff_ffff, i64::from(bits as i32)),
        };
        let floats = if matches!(ty, Type::B16 | Type::Mask) { 0 } else { FLOATS.len() as u8 };
        Self::int(signed).or_else(|| (0..floats).map(|i| Inline(Self::FIRST_FLOAT + i)).find(|c| c.bits(ty) == bits))
    }

    /// The value of an integer constant.
    pub(crate) const fn as_int(self) -> Option<i32> {
        match self.0 {
            128..=192 => Some(self.0 as i32 - 128),
            193..=208 => Some(192 - self.0 as i32),
            _ => None,
        }
    }

    /// What an operand of type `ty` reads, before `op_sel` picks a half: 64 bits for 64-bit types and masks, else 32.
    /// Integers are sign-extended. Floats are f16 in the low half for `F16` and `PkF16`, and f32 for `B16` and `PkB16`.
    pub const fn bits(self, ty: Type) -> u64 {
        let wide = matches!(ty, Type::B64 | Type::F64 | Type::Mask);
        if let Some(value) = self.as_int() {
            return if wide { value as i64 as u64 } else { value as u32 as u64 };
        }
        let (half, single, double) = FLOATS[(self.0 - Self::FIRST_FLOAT) as usize];
        match ty {
            Type::F16 | Type::PkF16 => half as u64,
            _ if wide => double,
            _ => single as u64,
        }
    }
}

/// A result or source of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// An optional operand that is absent.
    Off,
    /// The first register, and how many.
    Reg(Reg, u8),
    Inline(Inline),
    /// The word after the instruction. An `F64` source takes it as its upper half; other 64-bit sources extend it.
    Literal(u32),
}

impl Operand {
    pub const ZERO: Operand = Operand::Inline(Inline(128));
    pub(crate) const M0: Operand = Operand::Reg(Reg::M0, 1);
    pub(crate) const NULL: Operand = Operand::Reg(Reg::NULL, 1);

    pub const fn sgpr(index: u16, size: u8) -> Operand {
        Operand::Reg(Reg::sgpr(index), size)
    }

    pub const fn vgpr(index: u16, size: u8) -> Operand {
        Operand::Reg(Reg::vgpr(index), size)
    }

    /// A 32-bit constant: inline if it can be, else a literal.
    pub(crate) fn b32(bits: u32) -> Operand {
        Inline::find(bits.into(), Type::B32).map_or(Operand::Literal(bits), Operand::Inline)
    }

    /// The operand that a source of type `ty` reads as `bits`, if there is one. Only 64-bit values can fail: an
    /// integer literal must be one that zero and sign extension agree on.
    pub fn constant(bits: u64, ty: Type) -> Option<Operand> {
        if let Some(inline) = Inline::find(bits, ty) {
            return Some(Operand::Inline(inline));
        }
        match ty {
            Type::B16 | Type::F16 => Some(Operand::Literal(bits as u32 & 0xffff)),
            Type::F64 => (bits as u32 == 0).then_some(Operand::Literal((bits >> 32) as u32)),
            Type::B64 | Type::Mask => (bits < 1 << 31).then_some(Operand::Literal(bits as u32)),
            _ => Some(Operand::Literal(bits as u32)),
        }
    }

    /// The first register.
    pub const fn reg(self) -> Option<Reg> {
        match self {
            Operand::Reg(reg, _) => Some(reg),
            _ => None,
        }
    }

    /// The number of registers; 0 for anything else.
    pub const fn size(self) -> u8 {
        match self {
            Operand::Reg(_, size) => size,
            _ => 0,
        }
    }

    /// The register numbers that the operand covers, for tables of [`Reg::COUNT`] entries. Empty for `null`.
    #[inline]
    pub(crate) const fn span(self) -> std::ops::Range<usize> {
        match self {
            Operand::Reg(reg, size) if reg.0 != Reg::NULL.0 => reg.0 as usize..reg.0 as usize + size as usize,
            _ => 0..0,
        }
    }

    /// Whether the two operands share a register.
    pub const fn overlaps(self, other: Operand) -> bool {
        let (a, b) = (self.span(), other.span());
        a.start < b.end && b.start < a.end
    }

    pub(crate) const fn is_vgpr(self) -> bool {
        matches!(self, Operand::Reg(reg, _) if reg.is_vgpr())
    }

    /// Whether this is a register outside the vector file: an SGPR, vcc, m0, exec and so on.
    pub(crate) const fn is_scalar_reg(self) -> bool {
        matches!(self, Operand::Reg(reg, _) if !reg.is_vgpr())
    }

    pub(crate) const fn is_constant(self) -> bool {
        matches!(self, Operand::Inline(_) | Operand::Literal(_))
    }
}
