//! The notation of the instruction table, which is read at compile time.

use super::{Field, Hint, Kind, MOST_SOURCES, Operand, Size};

/// Where a number's bits lie in an instruction, lowest first.
#[derive(Clone, Copy)]
pub(super) struct Bits {
    /// The first bit and the length of each run.
    runs: [(u8, u8); 4],
    count: u8,
    /// Whether there are at most two runs, both in the first 64 bits. Most are, and then no loop is needed.
    is_plain: bool,
    pub mask: u128,
}

impl Bits {
    /// From runs such as `"9:14 60:61"`.
    pub const fn parse(text: &str) -> Bits {
        let (text, mut bits) = (text.as_bytes(), Bits { runs: [(0, 0); 4], count: 0, is_plain: true, mask: 0 });
        let (mut at, mut first, mut number) = (0, None, 0);
        while at < text.len() {
            match text[at] {
                b':' => (first, number) = (Some(number), 0),
                b' ' => (first, number) = (None, 0),
                digit => number = 10 * number + (digit - b'0'),
            }
            at += 1;
            if at == text.len() || text[at] == b' ' {
                let first = if let Some(first) = first { first } else { number };
                bits = bits.then(first, number + 1 - first);
            }
        }
        bits
    }

    pub const fn then(mut self, first: u8, length: u8) -> Bits {
        self.runs[self.count as usize] = (first, length);
        self.count += 1;
        self.mask |= ((1 << length) - 1) << first;
        self.is_plain = self.count <= 2 && self.mask >> 64 == 0;
        self
    }

    /// The number's bits in their places, and those that are left over.
    #[inline]
    pub fn scatter(&self, number: u32) -> (u128, u64) {
        if self.is_plain {
            let ([(low, low_length), (high, high_length), ..], number) = (self.runs, u64::from(number));
            let word = lowest(number, low_length) << low | lowest(number >> low_length, high_length) << high;
            return (word.into(), number >> (low_length + high_length));
        }
        self.runs[..self.count.into()].iter().fold((0, number.into()), |(word, rest): (u128, u64), &(first, length)| {
            (word | u128::from(lowest(rest, length)) << first, rest >> length)
        })
    }

    #[inline]
    pub fn gather(&self, word: u128) -> u32 {
        if self.is_plain {
            let ([(low, low_length), (high, high_length), ..], word) = (self.runs, word as u64);
            return (lowest(word >> low, low_length) | lowest(word >> high, high_length) << low_length) as u32;
        }
        let append = |high: u64, &(first, length): &(u8, u8)| high << length | lowest((word >> first) as u64, length);
        self.runs[..self.count.into()].iter().rev().fold(0, append) as u32
    }
}

#[inline]
fn lowest(number: u64, bits: u8) -> u64 {
    number & ((1 << bits) - 1)
}

/// The letters of a [`Case`]'s pattern that stand for something of the operand:
///
/// - `a`bsolute, `n`egate, sign-e`x`tend, `z`ero-extend
/// - `c`ache and `d`iscard; and `h` and `H`, which are both set to discard, and otherwise `H` to cache or else `h`
/// - `v`: bit 8 of the value
const LETTERS: &[u8; 9] = b"anxzcdhHv";

/// One kind of operand that a place can hold.
#[derive(Clone, Copy)]
pub(super) struct Case {
    pub kind: Kind,
    pub size: Size,
    /// The flags that are digits in the pattern, and those that are 1.
    pub fixed: (u8, u8),
    /// The flag of each letter, or 0.
    letters: [u8; LETTERS.len()],
}

impl Case {
    /// The pattern has a digit or a letter for each of the place's flags, in order, or `.` for one that does not matter.
    pub const fn new(kind: Kind, size: Size, pattern: &str) -> Case {
        let (mut case, mut at) = (Case { kind, size, fixed: (0, 0), letters: [0; LETTERS.len()] }, 0);
        while at < pattern.len() {
            let (sign, mut letter) = (pattern.as_bytes()[at], 0);
            if sign.is_ascii_digit() {
                case.fixed = (case.fixed.0 | 1 << at, case.fixed.1 | (sign - b'0') << at);
            }
            while letter < LETTERS.len() {
                case.letters[letter] |= ((LETTERS[letter] == sign) as u8) << at;
                letter += 1;
            }
            at += 1;
        }
        case
    }

    pub fn takes_float_modifiers(&self) -> bool {
        self.letters[0] != 0
    }

    /// The flags for an operand and what remains of its value, unless it has a modifier that this case lacks.
    #[inline]
    pub fn encode(&self, operand: &Operand) -> Option<(u8, u32)> {
        let [a, n, x, z, c, d, low, high, v] = self.letters;
        let flag = |letter: u8, is_set: bool| if is_set { letter } else { 0 };
        let hint = match operand.hint {
            Hint::None => low,
            Hint::Cache => c | high,
            Hint::Discard => d | low | high,
        };
        let lacks = (operand.absolute && a == 0) || (operand.negate && n == 0) || (operand.sign_extend && x | z == 0);
        let extension = if operand.sign_extend { x } else { z };
        let ninth_bit = flag(v, operand.value & 0x100 != 0);
        let flags = self.fixed.1 | hint | flag(a, operand.absolute) | flag(n, operand.negate) | extension | ninth_bit;
        (!lacks).then_some((flags, if v == 0 { operand.value } else { operand.value & !0x100 }))
    }

    /// The flags that it sets or clears.
    pub fn used(&self) -> u8 {
        self.letters.iter().fold(self.fixed.0, |used, letter| used | letter)
    }

    #[inline]
    pub fn decode(&self, flags: u8, value: u32) -> Option<Operand> {
        if flags & self.fixed.0 != self.fixed.1 || (self.kind == Kind::None && value != 0) {
            return None;
        }
        let [a, n, x, z, c, d, low, high, v] = self.letters;
        let has = |letters: u8| flags & letters != 0;
        if low != 0 && !has(low | high) {
            return None;
        }
        let discards = has(d) | (has(low) & has(high));
        let hint = [Hint::None, Hint::Cache, Hint::Discard, Hint::Discard]
            [2 * usize::from(discards) + usize::from(has(c | high))];
        let plain = Operand::new(self.kind, value | u32::from(has(v)) << 8, self.size);
        Some(Operand { hint, absolute: has(a), negate: has(n), sign_extend: (flags ^ z) & (x | z) != 0, ..plain })
    }
}

/// Where an operand lies. Its flags may also belong to another operand or a field, and then both must agree.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub cases: &'static [Case],
    pub value: Bits,
    pub flags: Bits,
    /// The low bits of the value, which are zero and left out.
    pub scale: u8,
}

impl Place {
    pub const NONE: Place = Place::new(&[Case::new(Kind::None, Size::B16, "")], "", "");

    pub const fn new(cases: &'static [Case], value: &str, flags: &str) -> Place {
        Place { cases, value: Bits::parse(value), flags: Bits::parse(flags), scale: 0 }
    }

    pub fn is_unused(&self) -> bool {
        self.value.count == 0
    }

    /// The bits of an operand, in the first case that it fits and that `suits`, which sees them too.
    #[inline]
    pub fn encode(&self, operand: &Operand, mut suits: impl FnMut(&Case, u128) -> bool) -> Option<u128> {
        self.cases.iter().filter(|case| (case.kind, case.size) == (operand.kind, operand.size)).find_map(|case| {
            let (flags, value) = case.encode(operand)?;
            let (number, rest) = self.value.scatter(value >> self.scale);
            let bits = number | self.flags.scatter(flags.into()).0;
            (rest == 0 && value.trailing_zeros() >= self.scale.into() && suits(case, bits)).then_some(bits)
        })
    }

    pub const fn scaled(self, scale: u8) -> Place {
        Place { scale, ..self }
    }
}

/// The length in bytes, the longer one that there is too, and the bit that selects that.
pub(super) type Lengths = (u8, u8, u8);
/// The result, and then the sources.
pub(super) type Places = [Place; 1 + MOST_SOURCES];

pub(super) struct Row {
    /// If it is empty, the first field names the instruction.
    pub name: &'static str,
    pub lengths: Lengths,
    /// All bits that belong to no operand and no field.
    pub fixed: u128,
    pub variable: u128,
    pub places: Places,
    pub fields: &'static [(Field, Bits)],
    /// A bit for each of those.
    pub field_set: u32,
    /// Whether a flag of an operand also belongs to another, or to a field.
    pub shares_flags: bool,
}

impl Row {
    pub const fn new(
        name: &'static str,
        lengths: Lengths,
        fixed: u128,
        given: &[Place],
        fields: &'static [(Field, Bits)],
    ) -> Row {
        let variable = ((lengths.0 != lengths.1) as u128) << lengths.2;
        let places = [Place::NONE; 1 + MOST_SOURCES];
        let mut row = Row { name, lengths, fixed, variable, places, fields, field_set: 0, shares_flags: false };
        let mut index = 0;
        while index < fields.len() {
            row.variable |= fields[index].1.mask;
            row.field_set |= 1 << fields[index].0 as u32;
            index += 1;
        }
        index = 0;
        while index < given.len() {
            row.places[index] = given[index];
            row.shares_flags |= row.variable & given[index].flags.mask != 0;
            row.variable |= given[index].value.mask | given[index].flags.mask;
            index += 1;
        }
        row
    }
}
