//! What the table says about an opcode.

use super::{Opcode, WaveSize};

/// The shortest encoding of an opcode. VOP1, VOP2 and VOPC opcodes also have VOP3, DPP and SDWA forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Vintrp,
    /// The 16-bit interpolations: VOP3, with the attribute in the place of the first source.
    Vop3Interp,
    Ds,
    Mubuf,
    Mtbuf,
    Flat,
    Global,
    Scratch,
    Mimg,
    Exp,
    Pseudo,
}

impl Format {
    /// Scalar arithmetic and program control.
    pub(crate) const fn is_salu(self) -> bool {
        matches!(self, Self::Sop1 | Self::Sop2 | Self::Sopk | Self::Sopc | Self::Sopp)
    }

    /// Vector arithmetic, interpolation included.
    pub(crate) const fn is_valu(self) -> bool {
        self.is_short_valu() || matches!(self, Self::Vop3 | Self::Vop3p | Self::Vintrp | Self::Vop3Interp)
    }

    /// Vector arithmetic with a 32-bit encoding.
    pub(crate) const fn is_short_valu(self) -> bool {
        matches!(self, Self::Vop1 | Self::Vop2 | Self::Vopc)
    }

    /// Buffer, image and address-based vector memory.
    pub(crate) const fn is_vmem(self) -> bool {
        self.is_flat_like() || matches!(self, Self::Mubuf | Self::Mtbuf | Self::Mimg)
    }

    /// The three segments of the FLAT encoding.
    pub(crate) const fn is_flat_like(self) -> bool {
        matches!(self, Self::Flat | Self::Global | Self::Scratch)
    }

    /// Whether the instruction works lane by lane, under exec.
    pub(crate) const fn is_vector(self) -> bool {
        self.is_valu() || self.is_vmem() || matches!(self, Self::Ds | Self::Exp)
    }
}

/// How an instruction reads or writes an operand. `B` stands for bits or integers, `Pk` for two 16-bit halves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    B16,
    F16,
    B32,
    F32,
    PkB16,
    PkF16,
    B64,
    F64,
    B96,
    B128,
    B256,
    B512,
    /// One bit a lane: one SGPR in wave32, two in wave64.
    Mask,
    /// The size follows from the modifiers or from another operand.
    Any,
}

impl Type {
    /// The size in registers; `None` for [`Type::Any`].
    pub const fn size(self, wave: WaveSize) -> Option<u8> {
        Some(match self {
            Self::B16 | Self::F16 | Self::B32 | Self::F32 | Self::PkB16 | Self::PkF16 => 1,
            Self::B64 | Self::F64 => 2,
            Self::B96 => 3,
            Self::B128 => 4,
            Self::B256 => 8,
            Self::B512 => 16,
            Self::Mask => wave.mask_size(),
            Self::Any => return None,
        })
    }

    pub(crate) const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::PkF16)
    }

    pub(crate) const fn is_16_bit(self) -> bool {
        matches!(self, Self::B16 | Self::F16)
    }

    pub(crate) const fn is_64_bit(self) -> bool {
        matches!(self, Self::B64 | Self::F64)
    }
}

/// The unit that runs an instruction, and at what rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cost {
    Valu,
    HalfRate,
    QuarterRate,
    Transcendental,
    Double,
    DoubleTranscendental,
    Salu,
    Smem,
    Branch,
    Message,
    /// Waits and barriers, which occupy no unit.
    Wait,
    Lds,
    Vmem,
    Export,
}

impl Cost {
    /// Cycles for which 32 lanes keep the instruction's main unit busy.
    pub(crate) const fn issue_cycles(self) -> u32 {
        match self {
            Self::Wait => 0,
            Self::HalfRate => 2,
            Self::Branch | Self::Message => 3,
            Self::QuarterRate => 4,
            Self::Double | Self::DoubleTranscendental => 16,
            _ => 1,
        }
    }

    /// Typical cycles until a wait counter reports the instruction done, with scalar loads hitting their cache.
    pub(crate) const fn memory_latency(self) -> u32 {
        match self {
            Self::Export => 16,
            Self::Lds => 20,
            Self::Smem => 30,
            Self::Vmem => 320,
            _ => 0,
        }
    }

    /// Cycles until an ALU result can be read. Memory results are covered by wait counters instead.
    pub(crate) const fn latency(self) -> u32 {
        match self {
            Self::Salu => 2,
            Self::Valu => 5,
            Self::HalfRate => 6,
            Self::QuarterRate => 8,
            Self::Transcendental => 10,
            Self::Double => 22,
            Self::DoubleTranscendental => 24,
            _ => 0,
        }
    }
}

bitflags::bitflags! {
    /// Facts about an opcode that its operand types do not tell.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u32 {
        const READS_SCC = 1 << 0;
        const WRITES_SCC = 1 << 1;
        /// A scalar instruction that reads exec. Vector instructions do so without this mark.
        const READS_EXEC = 1 << 2;
        const WRITES_EXEC = 1 << 3;
        /// Reads vcc without naming it.
        const READS_VCC = 1 << 4;
        const READS_M0 = 1 << 5;
        /// The last source is in the result's register, and assembly text leaves it out.
        const TIED = 1 << 6;
        /// The first two sources may be swapped.
        const COMMUTES = 1 << 7;
        /// An integer operation that saturates under `clamp`.
        const INT_CLAMP = 1 << 8;
        /// Takes `neg` and `abs` although its sources are plain bits.
        const FLOAT_MODIFIERS = 1 << 9;
        const OP_SEL = 1 << 10;
        /// `v_fma_mix*`: `op_sel_hi` marks the sources that are f16.
        const MIXED = 1 << 11;
        /// Has no VOP3 and no SDWA form.
        const SHORT_ONLY = 1 << 12;
        /// Has no DPP form, or one that the hardware applies to the wrong source (the reversed integer operations).
        const NO_DPP = 1 << 13;
        /// A vector instruction whose first result is an SGPR value.
        const SCALAR_RESULT = 1 << 14;
        const LOAD = 1 << 15;
        const STORE = 1 << 16;
        const ATOMIC = 1 << 17;
        /// A load that leaves half a register as it was.
        const KEEPS_HALF = 1 << 18;
        /// A DS access to two places.
        const TWO_OFFSETS = 1 << 19;
        const SAMPLER = 1 << 20;
        const GATHER = 1 << 21;
        /// The image address has texel offsets.
        const OFFSET = 1 << 22;
        const BIAS = 1 << 23;
        const COMPARE = 1 << 24;
        const DERIVATIVES = 1 << 25;
        /// The derivatives are 16-bit.
        const G16 = 1 << 26;
        /// The image address ends in a level of detail or a mip level.
        const LOD = 1 << 27;
        /// The image address ends in a lower bound for the level of detail.
        const MIN_LOD = 1 << 28;
        const LOD_ZERO = 1 << 29;
        /// What it writes to scc is whether its result is nonzero.
        const SCC_IF_NONZERO = 1 << 30;
    }
}

/// One opcode's row of the table.
#[derive(Debug)]
pub struct Info {
    pub name: &'static str,
    pub format: Format,
    /// The opcode field's value in `format`.
    pub number: u16,
    pub defs: &'static [Type],
    pub srcs: &'static [Type],
    pub cost: Cost,
    pub traits: Traits,
    pub(super) mirror: Option<Opcode>,
}

/// Makes [`Opcode`] and its rows from the table.
macro_rules! opcodes {
    ($($format:ident $defs:tt $srcs:tt $cost:ident $traits:tt {
        $($name:ident $number:literal $(/ $mirror:ident)?),*
    })*) => {
        /// An operation, spelled as its mnemonic. One variant stands for all its encodings.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum Opcode { $($($name,)*)* }

        impl Opcode {
            /// Every opcode, in the order of the table.
            pub const ALL: &[Opcode] = &[$($(Opcode::$name,)*)*];
        }

        pub(super) static ROWS: [super::Info; Opcode::ALL.len()] = [$($(super::Info {
            name: stringify!($name),
            format: super::Format::$format,
            number: $number,
            defs: opcodes!(@types $defs),
            srcs: opcodes!(@types $srcs),
            cost: super::Cost::$cost,
            traits: opcodes!(@traits $traits),
            mirror: opcodes!(@mirror $($mirror)?),
        },)*)*];
    };
    (@types [$($ty:ident)*]) => { &[$(super::Type::$ty),*] };
    (@traits [$($name:ident)*]) => { super::Traits::empty()$(.union(super::Traits::$name))* };
    (@mirror) => { None };
    (@mirror $name:ident) => { Some(Opcode::$name) };
}
pub(super) use opcodes;

impl Opcode {
    #[inline]
    pub const fn info(self) -> &'static Info {
        &super::table::ROWS[self as usize]
    }

    pub const fn name(self) -> &'static str {
        self.info().name
    }

    #[inline]
    pub const fn format(self) -> Format {
        self.info().format
    }

    /// Whether the opcode has any of `traits`.
    #[inline]
    pub const fn has(self, traits: Traits) -> bool {
        self.info().traits.intersects(traits)
    }

    /// The opcode that gives the same result when the first two sources are swapped.
    pub fn swapped(self) -> Option<Opcode> {
        if self.has(Traits::COMMUTES) { Some(self) } else { self.info().mirror }
    }

    /// The comparison that is true exactly where this vector comparison is false.
    pub fn negated_comparison(self) -> Option<Opcode> {
        let info = self.info();
        if info.format != Format::Vopc || info.srcs[0] != info.srcs[1] {
            return None;
        }
        // Conditions are numbered so that opposites are complements; f16 has its upper eight 0x20 further on.
        let flip = match info.srcs[0] {
            Type::F16 => 0x27,
            Type::F32 | Type::F64 => 0xf,
            _ => 0x7,
        };
        Opcode::from_number(Format::Vopc, info.number ^ flip)
    }

    /// The `v_cmpx` that goes with a `v_cmp`.
    pub fn comparison_into_exec(self) -> Option<Opcode> {
        (self.format() == Format::Vopc).then(|| Opcode::from_number(Format::Vopc, self.info().number | 0x10))?
    }

    /// The opcode with this value of the opcode field.
    #[inline]
    pub(crate) fn from_number(format: Format, number: u16) -> Option<Opcode> {
        const NUMBERS: usize = 0x380;
        const FORMATS: usize = Format::Pseudo as usize + 1;
        static BY_NUMBER: [[Option<Opcode>; NUMBERS]; FORMATS] = {
            let mut table = [[None; NUMBERS]; FORMATS];
            let mut i = 0;
            while i < Opcode::ALL.len() {
                let info = Opcode::ALL[i].info();
                table[info.format as usize][info.number as usize] = Some(Opcode::ALL[i]);
                i += 1;
            }
            table
        };
        *BY_NUMBER[format as usize].get(usize::from(number))?
    }

    /// Whether source `index` takes `neg` and `abs`.
    pub(crate) fn takes_float_modifiers(self, index: usize) -> bool {
        let info = self.info();
        let accumulator = self.has(Traits::TIED) && index + 1 == info.srcs.len();
        let float = |ty: &Type| ty.is_float() || (self.has(Traits::FLOAT_MODIFIERS) && *ty != Type::Mask);
        self.has_modifier_form() && !accumulator && info.srcs.get(index).is_some_and(float)
    }

    /// Whether the result can be clamped: floats to 0..=1, integers to their range.
    pub(crate) fn takes_clamp(self) -> bool {
        let float = self.info().defs.first().is_some_and(|ty| ty.is_float());
        self.has_modifier_form() && (float || self.has(Traits::INT_CLAMP))
    }

    /// Whether the result can be scaled by an output modifier.
    pub(crate) fn takes_omod(self) -> bool {
        let float = matches!(self.info().defs, [Type::F16 | Type::F32 | Type::F64, ..]);
        float && self.has_modifier_form() && self.op_sel_bits() == 0
    }

    /// Whether the first source can come from another lane. RDNA2 has DPP for VOP1 and VOP2 on single registers.
    pub fn takes_dpp(self) -> bool {
        let plain = !self.has(Traits::SHORT_ONLY) || self.has(Traits::TIED);
        matches!(self.format(), Format::Vop1 | Format::Vop2) && plain && !self.has(Traits::NO_DPP) && self.is_narrow()
    }

    /// As [`Opcode::takes_dpp`], with the comparisons: the hardware runs them and Mesa emits them, but LLVM's
    /// disassembler cannot read them.
    pub(super) fn has_dpp_encoding(self) -> bool {
        self.takes_dpp() || (self.format() == Format::Vopc && self.is_narrow())
    }

    /// The bits of `op_sel` that the opcode has.
    pub(crate) fn op_sel_bits(self) -> u8 {
        let sources = (1 << self.info().srcs.len()) - 1;
        match self {
            Opcode::v_permlane16_b32 | Opcode::v_permlanex16_b32 => 3,
            Opcode::v_interp_p2_f16 => 8,
            _ if self.format() == Format::Vop3p => sources,
            _ if self.has(Traits::OP_SEL) => sources | 8,
            _ => 0,
        }
    }

    /// Whether selection may use `op_sel` on this opcode. On some 16-bit integer operations the hardware has it and
    /// Mesa emits it, but LLVM's disassembler leaves it out.
    pub fn takes_op_sel(self) -> bool {
        use Opcode::*;
        let shift = matches!(self, v_lshlrev_b16 | v_lshrrev_b16 | v_ashrrev_i16);
        let other = matches!(self, v_mul_lo_u16 | v_max_u16 | v_max_i16 | v_min_u16 | v_min_i16 | v_interp_p2_f16);
        self.op_sel_bits() != 0 && !shift && !other
    }

    /// Whether an image instruction can have 16-bit data.
    pub(crate) fn takes_d16(self) -> bool {
        let raw = self.has(Traits::ATOMIC) || self.name().contains("_pck") || self.name().contains("_get_");
        self.format() == Format::Mimg && !raw
    }

    /// Whether operands can be bytes and words of registers.
    pub(crate) fn takes_sdwa(self) -> bool {
        let excluded = self.has(Traits::SHORT_ONLY.union(Traits::TIED)) || self == Opcode::v_cvt_pkrtz_f16_f32;
        self.format().is_short_valu() && !excluded && self.is_narrow()
    }

    /// Whether this is a branch to a label.
    pub(crate) fn is_branch(self) -> bool {
        self.info().cost == Cost::Branch && self.format() == Format::Sopp
    }

    fn has_modifier_form(self) -> bool {
        self.format().is_valu() && self.format() != Format::Vintrp && !self.has(Traits::SHORT_ONLY)
    }

    fn is_narrow(self) -> bool {
        !self.info().defs.iter().chain(self.info().srcs).any(|ty| ty.is_64_bit())
    }
}
