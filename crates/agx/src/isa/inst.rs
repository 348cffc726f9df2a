//! Instructions and their operands.

use std::ops::Range;

use super::{Atomic, Dim, Field, Lod, Modifier, Opcode};

pub const MOST_SOURCES: usize = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    #[default]
    None,
    Register,
    Uniform,
    Immediate,
}

/// Of one component. A register or uniform must be aligned to it. The discriminant counts halves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Size {
    #[default]
    B16 = 1,
    B32 = 2,
    B64 = 4,
}

impl Size {
    pub fn halves(self) -> u16 {
        self as u16
    }

    pub fn bits(self) -> u32 {
        16 * self as u32
    }
}

/// Advice for the register cache. The encoder drops what an operand has no bits for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Hint {
    #[default]
    None,
    /// Arithmetic will read the register soon.
    Cache,
    /// The last use: afterwards the register is undefined, in inactive lanes too.
    Discard,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Operand {
    pub kind: Kind,
    /// The number of the first half, or the immediate's bits. Arithmetic has 8 of them, which for floats are a
    /// [`small_float`].
    pub value: u32,
    /// `B16` unless it is a register or a uniform.
    pub size: Size,
    pub hint: Hint,
    pub absolute: bool,
    /// Applies after `absolute`.
    pub negate: bool,
    /// For the sources of integer sums and products, and for the index of a device or stack address.
    pub sign_extend: bool,
}

impl Operand {
    pub const NONE: Operand = Operand::new(Kind::None, 0, Size::B16);

    pub(super) const fn new(kind: Kind, value: u32, size: Size) -> Self {
        Operand { kind, value, size, hint: Hint::None, absolute: false, negate: false, sign_extend: false }
    }

    pub const fn register(half: u16, size: Size) -> Self {
        Operand::new(Kind::Register, half as u32, size)
    }

    pub(crate) const fn uniform(half: u16, size: Size) -> Self {
        Operand::new(Kind::Uniform, half as u32, size)
    }

    pub const fn immediate(bits: u32) -> Self {
        Operand::new(Kind::Immediate, bits, Size::B16)
    }

    /// The immediate that float arithmetic reads as exactly this number, if there is one.
    pub fn float(number: f32) -> Option<Self> {
        let sixty_fourths = (number.abs() * 64.0) as u32;
        let dropped = sixty_fourths.checked_ilog2().unwrap_or(0).saturating_sub(4);
        let code = ((dropped << 4) + (sixty_fourths >> dropped)) & 0x7f | number.to_bits() >> 31 << 7;
        (small_float(code as u8).to_bits() == number.to_bits()).then_some(Operand::immediate(code))
    }
}

/// A float immediate has a sign, three bits of exponent and four of fraction. They span 1/64 to 31.
pub fn small_float(code: u8) -> f32 {
    let (exponent, fraction) = (code >> 4 & 7, u16::from(code & 15));
    let sixty_fourths = if exponent == 0 { fraction } else { (16 + fraction) << (exponent - 1) };
    f32::from(sixty_fourths) / if code < 0x80 { 64.0 } else { -64.0 }
}

/// An opcode with its modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Op {
    pub opcode: Opcode,
    pub(super) fields: [u8; Field::COUNT],
}

impl From<Opcode> for Op {
    fn from(opcode: Opcode) -> Op {
        Op { opcode, fields: [0; Field::COUNT] }
    }
}

impl Op {
    #[must_use]
    pub fn set(mut self, field: Field, value: impl Into<u8>) -> Op {
        self.fields[field as usize] = value.into();
        self
    }

    #[must_use]
    pub fn with<M: Modifier>(self, modifier: M) -> Op {
        self.set(M::FIELD, modifier.code())
    }

    /// For the first one to four components, through `Mask` or `Count`.
    #[must_use]
    pub fn with_components(self, count: u8) -> Op {
        match self.opcode.has(Field::Count) {
            true => self.set(Field::Count, count % 4),
            false => self.set(Field::Mask, (1 << count) - 1),
        }
    }

    pub fn number(&self, field: Field) -> u8 {
        self.fields[field as usize]
    }

    pub fn has(&self, flag: Field) -> bool {
        self.number(flag) != 0
    }

    /// Panics if the field holds no `M`, which is never so in a decoded instruction that has the field.
    pub(crate) fn get<M: Modifier>(&self) -> M {
        M::from_code(self.number(M::FIELD)).expect("the field has a value of its type")
    }

    /// The halves of a register or uniform that is the result, in place 0, or a source.
    #[inline]
    pub(super) fn halves(&self, place: usize, operand: &Operand) -> Range<u16> {
        let components = match (operand.kind, place) {
            (Kind::None | Kind::Immediate, _) => return 0..0,
            _ if !self.opcode.has_vectors() => 1,
            (_, 0) => self.result_components(),
            _ => self.source_components(place - 1, operand.size),
        };
        let first = operand.value.min(0x7fff) as u16;
        first..first + components * operand.size.halves()
    }

    /// How many components the result has. For a store to uniforms, these are halves.
    pub(crate) fn result_components(&self) -> u16 {
        match self.opcode {
            Opcode::LoadCoefficients => 3,
            Opcode::Iterate | Opcode::IteratePerspective => u16::from(self.number(Field::Count) + 3) % 4 + 1,
            _ => self.number(Field::Mask).count_ones().max(1) as u16,
        }
    }

    /// How many components the source with this index has, if it is in registers.
    #[inline]
    pub(crate) fn source_components(&self, index: usize, size: Size) -> u16 {
        use Opcode::*;
        let dim = || self.get::<Dim>();
        match (self.opcode, index) {
            (Store | LocalStore | StackStore | UniformStore, 0) => self.result_components(),
            (DeviceAtomic | LocalAtomic, 0) => 1 + u16::from(self.get::<Atomic>() == Atomic::CompareExchange),
            (ImageWrite, 2) => 4,
            (Sample | Fetch | ImageWrite, 3) if self.has(Field::QueryLod) => dim().axes(),
            (Sample | Fetch | ImageWrite, 3) => dim().axes() + u16::from(dim().has_layers() || dim().has_samples()),
            (Sample | Fetch, 4) if size == Size::B32 => match self.get() {
                Lod::Gradients => 2 * dim().axes(),
                Lod::GradientsAndMinimum => 2 * dim().axes() + 1,
                _ => 1,
            },
            (Sample | Fetch, 5) => u16::from(self.number(Field::Shadow) + self.number(Field::Offset)),
            _ => 1,
        }
    }
}

/// [`Opcode`] lists the sources of each instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub result: Operand,
    pub sources: [Operand; MOST_SOURCES],
}

impl Inst {
    /// Sources that are left out at the end are [`Operand::NONE`].
    pub fn new(op: impl Into<Op>, result: Operand, given: &[Operand]) -> Inst {
        let mut sources = [Operand::NONE; MOST_SOURCES];
        sources[..given.len()].copy_from_slice(given);
        Inst { op: op.into(), result, sources }
    }

    /// The result and then the sources, each with the halves that it takes if it is a register or a uniform.
    pub(crate) fn operands(&self) -> impl Iterator<Item = (Operand, Range<u16>)> + '_ {
        let all = std::iter::once(&self.result).chain(&self.sources);
        all.enumerate().map(|(place, operand)| (*operand, self.op.halves(place, operand)))
    }

    /// The register halves of the result. The nesting counter is left out where it is implied, here and below.
    #[inline]
    pub fn writes(&self) -> Range<u16> {
        if self.result.kind == Kind::Register { self.op.halves(0, &self.result) } else { 0..0 }
    }

    /// The register halves of each source.
    #[inline]
    pub fn reads(&self) -> impl Iterator<Item = Range<u16>> + '_ {
        let registers = self.sources.iter().enumerate().filter(|(_, source)| source.kind == Kind::Register);
        registers.map(|(index, source)| self.op.halves(1 + index, source))
    }
}
