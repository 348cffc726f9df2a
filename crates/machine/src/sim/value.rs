//! Values that know which of their bits nothing has defined.

use prismc_workload::RunError;

/// The contents of a 32-bit register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    /// The value. Its undefined bits are arbitrary.
    pub bits: u32,
    /// The bits that come from something never written.
    pub undefined: u32,
}

impl Word {
    /// A register that was never written.
    pub const UNDEFINED: Word = Word { bits: 0xbad0_c0de, undefined: u32::MAX };

    /// A fully defined word.
    #[inline]
    pub const fn new(bits: u32) -> Word {
        Word { bits, undefined: 0 }
    }

    /// The value, if all of it is defined.
    #[inline]
    pub fn defined(self) -> Option<u32> {
        (self.undefined == 0).then_some(self.bits)
    }

    /// This word with the low `width` bits of `field` in place of those from `offset` on.
    #[inline]
    pub fn insert(self, field: Word, offset: u32, width: u32) -> Word {
        let mask = u32::MAX >> (32 - width) << offset;
        let merge = |old: u32, new: u32| old & !mask | new << offset & mask;
        Word { bits: merge(self.bits, field.bits), undefined: merge(self.undefined, field.undefined) }
    }

    /// The `width` bits from `offset` on, extended with zeros or with their sign.
    #[inline]
    pub fn extract(self, offset: u32, width: u32, signed: bool) -> Word {
        let field = |bits: u32| {
            let top = bits << (32 - width - offset);
            if signed { (top as i32 >> (32 - width)) as u32 } else { top >> (32 - width) }
        };
        Word { bits: field(self.bits), undefined: field(self.undefined) }
    }
}

/// The bits of a word on which something depends that cannot be undone.
#[inline]
pub fn known(word: Word, what: &str) -> Result<u32, RunError> {
    word.defined().ok_or_else(|| RunError::Fault(format!("the {what} is undefined")))
}

/// A defined word if there are bits.
#[inline]
pub fn word_or_undefined(bits: Option<u32>) -> Word {
    bits.map_or(Word::UNDEFINED, Word::new)
}

/// An operand or result of up to 64 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    /// The value. Its undefined bits are arbitrary.
    pub bits: u64,
    /// The bits that come from something never written.
    pub undefined: u64,
}

impl Value {
    /// A fully defined value.
    #[inline]
    pub const fn new(bits: u64) -> Value {
        Value { bits, undefined: 0 }
    }

    /// The value in a pair of registers.
    #[inline]
    pub fn from_words(low: Word, high: Word) -> Value {
        let join = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        Value { bits: join(low.bits, high.bits), undefined: join(low.undefined, high.undefined) }
    }

    /// The value, if all of it is defined.
    #[inline]
    pub fn defined(self) -> Option<u64> {
        (self.undefined == 0).then_some(self.bits)
    }

    /// The low 32 bits.
    #[inline]
    pub fn low(self) -> Word {
        Word { bits: self.bits as u32, undefined: self.undefined as u32 }
    }

    /// The high 32 bits.
    #[inline]
    pub fn high(self) -> Word {
        Word { bits: (self.bits >> 32) as u32, undefined: (self.undefined >> 32) as u32 }
    }

    /// One bit, as 0 or 1.
    #[inline]
    pub fn bit(self, index: usize) -> Value {
        Value { bits: self.bits >> index & 1, undefined: self.undefined >> index & 1 }
    }
}

impl From<Word> for Value {
    #[inline]
    fn from(word: Word) -> Value {
        Value { bits: word.bits.into(), undefined: word.undefined.into() }
    }
}

/// How far the undefined bits of an operation's sources reach into its result.
///
/// Compilers leave garbage above narrow values and in the lanes of masks that do not count, and then mask it off. So
/// for operations that can drop bits, the reach is found by running them again with other garbage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// Any undefined bit spoils the whole result.
    Everywhere,
    /// The operation reads only some bits; an undefined one among them spoils the whole result.
    FromField,
    /// Each bit of the result comes from single bits of the sources: moves, logic, shifts and selects.
    Bitwise,
    /// As `Bitwise`, and then carries spoil every higher bit: sums and products.
    Upward,
    /// The first source makes the low 16 bits of the result, and the second the next 16.
    Halves,
}

impl Spread {
    /// Runs `operation` and works out which bits of its result are undefined.
    #[inline]
    pub fn apply(self, sources: [Value; 3], operation: &impl Fn([u64; 3]) -> u64) -> Value {
        let [a, b, c] = sources;
        let bits = operation([a.bits, b.bits, c.bits]);
        let clean = a.undefined | b.undefined | c.undefined == 0;
        Value { bits, undefined: if clean { 0 } else { self.reach(sources, bits, operation) } }
    }

    #[cold]
    fn reach(self, sources: [Value; 3], result: u64, operation: &dyn Fn([u64; 3]) -> u64) -> u64 {
        // Bit `n` of a trial says whether the undefined bits of source `n` are all set or all clear.
        let changed = || {
            [0b000, 0b001, 0b010, 0b100, 0b111].into_iter().fold(0, |changed, trial: u8| {
                let filled = std::array::from_fn(|index| {
                    let Value { bits, undefined } = sources[index];
                    if trial >> index & 1 != 0 { bits | undefined } else { bits & !undefined }
                });
                changed | operation(filled) ^ result
            })
        };
        let all_if = |condition: bool| if condition { u64::MAX } else { 0 };
        match self {
            Spread::Everywhere => u64::MAX,
            Spread::FromField => all_if(changed() != 0),
            Spread::Bitwise => changed(),
            Spread::Upward => u64::MAX.unbounded_shl(changed().trailing_zeros()),
            Spread::Halves => all_if(sources[0].undefined != 0) & 0xffff | all_if(sources[1].undefined != 0) << 16,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn garbage_reaches_only_what_depends_on_it() {
        let narrow = Value { bits: 0xab_0012, undefined: 0xff_0000 };
        let reach = |spread: Spread, other: u64, operation: fn([u64; 3]) -> u64| {
            spread.apply([narrow, Value::new(other), Value::new(0)], &operation).undefined
        };
        assert_eq!(reach(Spread::Bitwise, 0x3_ffff, |[a, b, _]| a & b), 0x3_0000);
        assert_eq!(reach(Spread::Bitwise, 8, |[a, b, _]| a >> b), 0xff00);
        assert_eq!(reach(Spread::Upward, 5, |[a, b, _]| a + b), u64::MAX << 16);
        assert_eq!(reach(Spread::FromField, 0, |[a, _, _]| (a & 0xff) * 3), 0);
        assert_eq!(reach(Spread::Everywhere, 7, |[a, b, _]| (a == b).into()), u64::MAX);
        assert_eq!(Spread::Bitwise.apply([narrow, narrow, Value::new(0)], &|[a, b, _]| a ^ b).undefined, 0xff_0000);
    }

    #[test]
    fn fields_keep_their_definedness() {
        let word = Word::UNDEFINED.insert(Word::new(0x8001), 16, 16);
        assert_eq!(word.extract(16, 16, true), Word::new(0xffff_8001));
        assert_eq!(word.extract(8, 16, false).undefined, 0xff);
    }
}
