//! One description of an instruction's bit fields serves both the encoder and the decoder.

/// Words that are being filled from an instruction's fields, or read into them.
pub(super) struct Words<const N: usize> {
    words: [u32; N],
    decodes: bool,
    /// The bits that no field has accounted for.
    unknown: [u32; N],
}

/// An instruction of `N` words.
pub(super) trait Encoded<const N: usize>: Copy + Default {
    /// Passes each field to `words`.
    fn fields(&mut self, words: &mut Words<N>);

    fn encode(mut self) -> [u32; N] {
        let mut words = Words { words: [0; N], decodes: false, unknown: [0; N] };
        self.fields(&mut words);
        words.words
    }

    fn decode(words: [u32; N]) -> Result<Self, String> {
        let (mut instruction, mut words) = (Self::default(), Words { words, decodes: true, unknown: words });
        instruction.fields(&mut words);
        match words.unknown.iter().position(|&bits| bits != 0) {
            Some(word) => {
                Err(format!("bits {:#010x} of word {word} are reserved or not supported", words.unknown[word]))
            }
            None => Ok(instruction),
        }
    }
}

impl<const N: usize> Words<N> {
    /// A field of `width` bits from bit `shift` of a word. It is unknown if `read` has no value for them.
    fn field<T>(&mut self, (word, shift, width): Bits, value: &mut T, bits: u32, read: impl Fn(u32) -> Option<T>) {
        let mask = (1 << width) - 1;
        if !self.decodes {
            assert!(bits <= mask, "{bits} does not fit {width} bits");
            self.words[word] |= bits << shift;
        } else if let Some(found) = read(self.words[word] >> shift & mask) {
            *value = found;
            self.unknown[word] &= !(mask << shift);
        } else {
            self.unknown[word] |= mask << shift;
        }
    }

    pub fn number<T: Copy + Into<u32> + TryFrom<u32>>(&mut self, at: Bits, value: &mut T) {
        self.field(at, value, (*value).into(), |bits| bits.try_into().ok());
    }

    pub fn flag(&mut self, word: usize, bit: u32, value: &mut bool) {
        self.field((word, bit, 1), value, (*value).into(), |bits| Some(bits != 0));
    }

    /// A field with the values that `codes` pairs with their bits.
    pub fn choice<T: Copy + PartialEq>(&mut self, at: Bits, codes: &[(u32, T)], value: &mut T) {
        let code = codes.iter().find(|code| code.1 == *value).expect("the field has the value").0;
        self.field(at, value, code, |bits| codes.iter().find(|code| code.0 == bits).map(|code| code.1));
    }
}

/// A word, a first bit and a width.
pub(super) type Bits = (usize, u32, u32);

/// Defines an enum with the name that listings give each variant. The first is the default.
macro_rules! mnemonics {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            pub(crate) const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                [$(Self::$variant,)*][0]
            }
        }
    };
}
pub(super) use mnemonics;
