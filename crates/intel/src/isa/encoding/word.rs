//! Where the fields of a full instruction are.

use super::Fault;
use crate::Gpu;

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub low: u32,
    pub width: u32,
}

impl Field {
    /// A field that a generation or an operand lacks. It reads as zero, and holds nothing else.
    pub(crate) const ABSENT: Self = Self { low: 0, width: 0 };

    pub const fn new(low: u32, high: u32) -> Self {
        Self { low, width: high - low + 1 }
    }

    pub const fn bit(position: u32) -> Self {
        Self::new(position, position)
    }

    pub const fn mask(self) -> u128 {
        ((1 << self.width) - 1) << self.low
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Word(pub u128);

impl Word {
    pub(crate) fn get(self, field: Field) -> u32 {
        ((self.0 >> field.low) as u64 & ((1 << field.width) - 1)) as u32
    }

    pub(crate) fn is_set(self, field: Field) -> bool {
        self.get(field) != 0
    }

    /// A value that is cut into fields, from its least significant bit.
    pub(crate) fn gather(self, fields: &[Field]) -> u32 {
        fields.iter().rev().fold(0, |value, &field| value << field.width | self.get(field))
    }

    /// Into a field that is still zero.
    pub(crate) fn put(&mut self, field: Field, value: impl Into<u32>) -> Result<(), Fault> {
        let value = u64::from(value.into());
        self.0 |= u128::from(value) << field.low;
        if value >> field.width == 0 { Ok(()) } else { Err("a value does not fit its field") }
    }

    pub(crate) fn scatter(&mut self, fields: &[Field], mut value: u32) -> Result<(), Fault> {
        let (&last, others) = fields.split_last().expect("a value has a field");
        for &field in others {
            self.put(field, value & ((1 << field.width) - 1))?;
            value >>= field.width;
        }
        self.put(last, value)
    }
}

pub(super) const OPCODE: Field = Field::new(0, 6);
pub(super) const INVERT: Field = Field::bit(28);
pub(super) const IS_COMPACT: Field = Field::bit(29);
pub(super) const NO_MASK: Field = Field::bit(31);
pub(super) const SATURATE: Field = Field::bit(34);
/// A condition, a function or a shared unit.
pub(super) const FUNCTION: Field = Field::new(92, 95);
/// Or the lower half of one of 64 bits, or the JIP.
pub(super) const IMMEDIATE: Field = Field::new(96, 127);
/// Or the UIP.
pub(super) const UPPER_IMMEDIATE: Field = Field::new(64, 95);

pub(super) const BFN_TABLE: [Field; 2] = [Field::new(84, 87), FUNCTION];
pub(super) const BFN_CONDITION: Field = Field::new(44, 45);

/// The fields that the generations have in different places.
pub(super) struct Control {
    pub annotation: Field,
    pub lanes: Field,
    pub group: Field,
    /// The lanes that a step of `group` stands for.
    pub group_unit: u8,
    pub flag: Field,
    pub predicate: Field,
    pub writes_accumulator: Field,
}

impl Control {
    pub const fn of(gpu: Gpu) -> &'static Self {
        const DG2: Control = Control {
            annotation: Field::new(8, 15),
            lanes: Field::new(16, 18),
            group: Field::new(19, 21),
            group_unit: 4,
            flag: Field::new(22, 23),
            predicate: Field::new(24, 27),
            writes_accumulator: Field::bit(33),
        };
        const XE2: Control = Control {
            annotation: Field::new(8, 17),
            lanes: Field::new(18, 20),
            group: Field::new(24, 25),
            group_unit: 8,
            flag: Field::new(21, 23),
            predicate: Field::new(26, 27),
            writes_accumulator: Field::ABSENT,
        };
        if matches!(gpu, Gpu::Dg2) { &DG2 } else { &XE2 }
    }
}

/// The place of an operand. Its 16 bits, which every form of instruction has in the same order, start at `low`.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    low: u32,
    /// Xe2's offsets have one more bit, the lowest.
    odd_byte: Field,
}

impl Slot {
    pub(crate) const DESTINATION: Self = Self { low: 48, odd_byte: Field::bit(33) };
    pub(crate) const SOURCES: [Self; 3] = [Self { low: 64, odd_byte: Field::bit(87) }, Self::even(96), Self::even(112)];

    const fn even(low: u32) -> Self {
        Self { low, odd_byte: Field::ABSENT }
    }

    /// In an instruction with three sources.
    pub(crate) const fn without_odd_bytes(self) -> Self {
        Self::even(self.low)
    }

    const fn part(self, low: u32, high: u32) -> Field {
        Field::new(self.low + low, self.low + high)
    }

    pub(crate) const fn horizontal(self) -> Field {
        self.part(0, 1)
    }

    pub(crate) const fn is_general(self) -> Field {
        self.part(2, 2)
    }

    pub const fn register(self) -> Field {
        self.part(8, 15)
    }

    pub(crate) const fn address_word(self) -> Field {
        self.part(12, 15)
    }

    /// Of an instruction with three sources.
    pub(crate) const fn immediate(self) -> Field {
        self.part(0, 15)
    }

    pub(crate) const fn byte(self, gpu: Gpu) -> [Field; 2] {
        [self.lowest_bit(gpu), self.part(3, 7)]
    }

    pub(crate) const fn address_offset(self, gpu: Gpu) -> [Field; 2] {
        [self.lowest_bit(gpu), self.part(2, 11)]
    }

    const fn lowest_bit(self, gpu: Gpu) -> Field {
        if matches!(gpu, Gpu::Dg2) { Field::ABSENT } else { self.odd_byte }
    }

    /// Whether its offsets count pairs of bytes.
    pub(crate) const fn counts_pairs(self, gpu: Gpu) -> bool {
        matches!(gpu, Gpu::Xe2) && self.odd_byte.width == 0
    }
}

pub(super) const DESTINATION_IS_INDIRECT: Field = Field::bit(35);
pub(super) const DESTINATION_TYPE: Field = Field::new(36, 39);

/// The rest of a source of an instruction with one or two.
pub(super) struct Source {
    pub ty: Field,
    pub is_immediate: Field,
    pub abs: Field,
    pub negate: Field,
    pub is_indirect: Field,
    pub width: Field,
    vertical: u32,
}

impl Source {
    const fn new(ty: u32, is_immediate: u32, modifiers: u32, region: u32) -> Self {
        Self {
            ty: Field::new(ty, ty + 3),
            is_immediate: Field::bit(is_immediate),
            abs: Field::bit(modifiers),
            negate: Field::bit(modifiers + 1),
            is_indirect: Field::bit(region),
            width: Field::new(region + 1, region + 3),
            vertical: region + 4,
        }
    }

    /// All ones stand for rows with addresses of their own.
    pub(crate) const fn vertical(&self, gpu: Gpu) -> Field {
        Field::new(self.vertical, self.vertical + if matches!(gpu, Gpu::Dg2) { 3 } else { 2 })
    }
}

pub(super) const SOURCES: [Source; 2] = [Source::new(40, 46, 44, 80), Source::new(88, 47, 120, 112)];

/// An instruction with three sources has one bit for whether all its types are floats.
pub(super) mod three {
    use super::Field;

    pub(crate) const IS_FLOAT: Field = Field::bit(39);
    pub(crate) const DESTINATION_TYPE: Field = Field::new(36, 38);
    pub(crate) const DESTINATION_STRIDE: Field = Field::bit(48);
    pub(crate) const TYPES: [Field; 3] = [Field::new(40, 42), Field::new(88, 90), Field::new(80, 82)];
    pub(crate) const IS_IMMEDIATE: [Field; 3] = [Field::bit(46), Field::ABSENT, Field::bit(47)];
    pub(crate) const ABS: [Field; 3] = [Field::bit(44), Field::bit(86), Field::bit(84)];
    pub(crate) const NEGATE: [Field; 3] = [Field::bit(45), Field::bit(87), Field::bit(85)];
    /// The third source has none.
    pub(crate) const VERTICAL: [[Field; 2]; 2] = [[Field::bit(35), Field::bit(43)], [Field::bit(83), Field::bit(91)]];
    pub(crate) const VERTICAL_STRIDES: [u8; 4] = [0, 1, 4, 8];
}

pub(super) mod send {
    use super::Field;

    pub(crate) const UNFUSED: Field = Field::bit(33);
    pub(crate) const ENDS_THREAD: Field = Field::bit(34);
    pub(crate) const DESCRIPTOR_IN_REGISTER: Field = Field::bit(48);
    pub(crate) const EXTENDED_IN_REGISTER: Field = Field::bit(49);
    pub(crate) const DESCRIPTOR: [Field; 5] =
        [Field::new(81, 91), Field::new(113, 121), Field::new(51, 55), Field::new(67, 71), Field::new(122, 123)];
    pub(crate) const SECOND_LENGTH: Field = Field::new(99, 103);
    /// From bit 11 of the extended descriptor.
    pub(crate) const EXTENDED: [Field; 4] =
        [Field::new(35, 47), Field::new(64, 65), Field::new(96, 97), Field::new(124, 127)];
    /// These two take the place of some of its bits when it is in a register.
    pub(crate) const EXTENDED_IS_SURFACE: Field = Field::bit(39);
    pub(crate) const EXTENDED_REGISTER: Field = Field::new(40, 42);
    /// The bits that then hold an offset, for Xe2's global memory.
    pub(crate) const OFFSET_BITS: u32 = 0xfff8_f000;
}

/// The code of a stride of 0, 1, 2, 4 and so on.
pub(super) fn stride_code(stride: u8) -> Result<u32, Fault> {
    match stride {
        0 => Ok(0),
        1 | 2 | 4 | 8 | 16 | 32 => Ok(stride.ilog2() + 1),
        _ => Err("a stride is no power of two up to 32"),
    }
}

pub(super) fn stride_of(code: u32) -> Result<u8, Fault> {
    if code <= 6 { Ok((1 << code) >> 1) } else { Err("a stride is reserved") }
}
