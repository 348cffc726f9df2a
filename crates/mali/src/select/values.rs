//! Where the IR's values are, and how narrow ones and tuples are put together and taken apart.

use prismc_ir::{Alu, Op as IrOp, Scalar, Type, Value};
use prismc_machine::select::Known;
use prismc_machine::{self as machine, Kind, Operand};
use smallvec::SmallVec;

use super::Selector;
use super::source::Source;
use super::usage::Shared;
use crate::backend::description::class;
use crate::backend::given::{as_int, int};
use crate::isa::{Name, Number, Op, Swizzle, Ty};

pub(super) type Words = SmallVec<[Operand; 4]>;

/// One component of a value, or one word of a 64-bit component. The swizzle repeats a narrow one across the word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Part {
    pub operand: Operand,
    pub swizzle: Swizzle,
}

impl Part {
    /// The piece of `bits` bits that starts at this byte of a word.
    pub fn new(operand: Operand, bits: u32, byte: u8) -> Self {
        let swizzle = match bits {
            8 => Swizzle::byte(byte),
            16 => Swizzle::half(byte / 2),
            _ => Swizzle::NONE,
        };
        Self { operand, swizzle }
    }

    /// A component of what a message gave. An `f32` that is only ever narrowed may have come as the `f16`.
    pub fn of_element(words: &[Operand], index: u8, is_half: bool) -> Self {
        let bytes = if is_half { 2 } else { 4 };
        Self::new(words[usize::from(index * bytes / 4)], 8 * u32::from(bytes), index * bytes % 4)
    }

    pub fn is_whole(self) -> bool {
        self.swizzle == Swizzle::NONE
    }

    pub fn byte(self) -> u8 {
        self.swizzle.0[0]
    }

    fn constant(self) -> Option<u32> {
        if self.operand.is_undef() { Some(0) } else { as_int(self.operand).map(|bits| self.swizzle.apply(bits)) }
    }
}

fn parts_per_component(scalar: Scalar) -> usize {
    if scalar.bits() == 64 { 2 } else { 1 }
}

pub(super) fn part_count(ty: Type) -> usize {
    usize::from(ty.components) * parts_per_component(ty.scalar)
}

pub(super) fn word_count(ty: Type) -> u8 {
    ty.bytes().div_ceil(4) as u8
}

/// What may be computed once and used again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Shared(Shared),
    /// Up to four words as one operand.
    Tuple([Option<machine::Value>; 4]),
    Sum([machine::Value; 2]),
    /// A base address, by its first and its last operand, plus an offset.
    Address([machine::Value; 3]),
    /// The address of a buffer's byte, from its descriptor and the offset.
    BufferByte([machine::Value; 2]),
    /// Words of a descriptor: the set, their offset for the first element, their count, and the element.
    Descriptor([u32; 3], machine::Value),
    /// The size of the major coordinate of a direction, and its face.
    CubeFace([Value; 3]),
    Lane,
}

impl Key {
    fn tuple(words: &[Operand]) -> Self {
        Self::Tuple(std::array::from_fn(|index| words.get(index).map(Operand::value)))
    }
}

impl Selector<'_> {
    pub(super) fn once(&mut self, key: Key, compute: impl FnOnce(&mut Self) -> Words) -> Words {
        Known::once(self, |this| &mut this.known, key, compute)
    }

    pub(super) fn word_once(&mut self, key: Key, compute: impl FnOnce(&mut Self) -> Operand) -> Operand {
        self.once(key, |this| Words::from_slice(&[compute(this)]))[0]
    }

    pub(super) fn part(&self, value: Value, index: usize) -> Part {
        let scalar = self.func.ty(value).scalar;
        match self.func[value].op {
            IrOp::Const(bits) => {
                let word = if scalar == Scalar::Bool { bits.wrapping_neg() } else { bits >> (32 * index) } as u32;
                let part = Part::new(int(word), scalar.bits(), 0);
                Part { operand: int(part.swizzle.apply(word)), ..part }
            }
            IrOp::Undef => Part::new(Operand::undef(1), scalar.bits(), 0),
            _ => self.homes.part(value, index),
        }
    }

    pub(super) fn parts_of(&self, value: Value) -> SmallVec<[Part; 4]> {
        (0..part_count(self.func.ty(value))).map(|index| self.part(value, index)).collect()
    }

    pub(super) fn define_parts(&mut self, value: Value, parts: &[Part]) {
        self.homes.define(value, parts.iter().copied());
    }

    /// Defines a value from its bits as they would lie in memory, but for a `bool`.
    pub(super) fn define(&mut self, value: Value, words: &[Operand]) {
        let ty = self.func.ty(value);
        let (bits, size) = (ty.scalar.bits(), ty.scalar.bytes().min(4) as usize);
        let part = |index: usize| Part::new(words[index * size / 4], bits, (index * size % 4) as u8);
        self.homes.define(value, (0..part_count(ty)).map(part));
    }

    /// The reverse of [`Self::define`].
    pub(super) fn words(&mut self, value: Value) -> Words {
        let per_word = 4 / self.func.ty(value).scalar.bytes().min(4) as usize;
        self.parts_of(value).chunks(per_word).map(|parts| self.pack(parts)).collect()
    }

    /// A value of one word at most.
    pub(super) fn word(&mut self, value: Value) -> Operand {
        match self.func.ty(value) {
            Type::I32 | Type::F32 | Type::BOOL => self.part(value, 0).operand,
            _ => self.words(value)[0],
        }
    }

    /// Puts parts side by side, from the lowest bits up.
    pub(super) fn pack(&mut self, parts: &[Part]) -> Operand {
        let size = parts[0].swizzle.bits() / 8;
        let starts = (0..).step_by(size.into());
        if parts.iter().zip(starts.clone()).all(|(part, byte)| part.operand == parts[0].operand && part.byte() == byte)
        {
            return parts[0].operand;
        }
        let placed = |(part, byte): (&Part, u8)| Some((part.constant()? & u32::MAX >> (32 - 8 * size)) << (8 * byte));
        if let Some(bits) = parts.iter().zip(starts).map(placed).sum() {
            return int(bits);
        }
        let zero = Part::new(int(0), 8, 0);
        match (parts, size) {
            (&[only], _) => self.extend(only, Number::Unsigned),
            (&[low, high], 2) => self.alu(Op::new(Name::MakeVector, Ty::V2I16), &[low.into(), high.into()]),
            (&[low, high, ref rest @ ..], _) if self.on_valhall() => {
                let rest = if rest.is_empty() { int(0) } else { self.pack(rest) };
                let ty = Ty { lanes: 2, ..Ty::one(Number::Bits, 8) };
                self.alu(Op::new(Name::MakeVector, ty), &[low.into(), high.into(), rest.into()])
            }
            (&[low, high], _) => {
                // Bifrost takes only even bytes, and not from four registers.
                let even =
                    |part: Part| if part.byte().is_multiple_of(2) { part } else { Part::new(self.pack(&[part]), 8, 0) };
                let sources = [low, high, zero, zero].map(even).map(Source::from);
                self.alu(Op::new(Name::MakeVector, Ty::filling(Number::Bits, 8)), &sources)
            }
            _ => {
                let halves = [&parts[..2], &parts[2..]].map(|bytes| Part::new(self.pack(bytes), 16, 0));
                self.pack(&halves)
            }
        }
    }

    /// The low halves of two words.
    pub(super) fn pack_low_halves(&mut self, words: [Operand; 2]) -> Operand {
        self.pack(&words.map(|word| Part::new(word, 16, 0)))
    }

    /// A narrow integer or float as one of 32 bits.
    pub(super) fn extend(&mut self, part: Part, number: Number) -> Operand {
        self.alu(Op::convert(Ty::one(number, part.swizzle.bits()), Ty::one(number, 32)), &[part.into()])
    }

    pub(super) fn vector(&mut self, value: Value, args: &[Value]) {
        if let (&[low, high], 16) = (args, self.func.ty(value).scalar.bits())
            && self.part(low, 0).operand != self.part(high, 0).operand
        {
            let narrowed = |half: Value| {
                self.func
                    .alu_args(half, Alu::FConvert)
                    .map(|args| args[0])
                    .filter(|&wide| self.part(wide, 0).is_whole())
            };
            let pair = match narrowed(low).zip(narrowed(high)) {
                Some(wide) => self.narrow_floats(wide.into(), Op::convert(Ty::V2F32, Ty::V2F16)),
                None => self.pack(&[self.part(low, 0), self.part(high, 0)]),
            };
            return self.define(value, &[pair]);
        }
        let parts: SmallVec<[Part; 8]> = args.iter().flat_map(|&arg| self.parts_of(arg)).collect();
        self.define_parts(value, &parts);
    }

    pub(super) fn swizzle(&mut self, value: Value, vector: Value, indices: &[u8]) {
        let size = parts_per_component(self.func.ty(vector).scalar);
        let places = indices.iter().flat_map(|&index| (0..size).map(move |word| usize::from(index) * size + word));
        let parts: SmallVec<[Part; 4]> = places.map(|place| self.part(vector, place)).collect();
        self.define_parts(value, &parts);
    }

    pub(super) fn bitcast(&mut self, value: Value, source: Value) {
        let (from, to) = (self.func.ty(source).scalar.bits(), self.func.ty(value).scalar.bits());
        if to > from {
            let words = self.words(source);
            return self.define(value, &words);
        }
        let bytes = (0..from.min(32) as u8 / 8).step_by(to as usize / 8);
        let pieces = |part: Part| bytes.clone().map(move |byte| Part::new(part.operand, to, part.byte() + byte));
        let parts: SmallVec<[Part; 8]> = self.parts_of(source).into_iter().flat_map(pieces).collect();
        self.define_parts(value, &parts);
    }

    pub(super) fn in_register(&mut self, word: Operand) -> Operand {
        if word.as_temp().is_some() { word } else { self.out.copy(class(1), word).into() }
    }

    /// Words in consecutive registers.
    pub(super) fn tuple(&mut self, words: &[Operand]) -> Operand {
        match *words {
            [only] => self.in_register(only),
            _ => self.out.collect(class(words.len() as u8), words).into(),
        }
    }

    pub(super) fn split(&mut self, tuple: Operand) -> Words {
        if tuple.size() == 1 {
            return Words::from_slice(&[tuple]);
        }
        let words: Words = (0..tuple.size()).map(|_| self.temp(1)).collect();
        self.out.push(Kind::Split, &words, &[tuple]);
        words
    }

    /// Splits a 64-bit number, which is likely to be used whole again.
    pub(super) fn split_pair(&mut self, pair: Operand) -> Words {
        let words = self.split(pair);
        self.known.insert(Key::tuple(&words), Words::from_slice(&[pair]));
        words
    }

    /// Two words as one source of Valhall's.
    pub(super) fn pair(&mut self, words: [Operand; 2]) -> Operand {
        if let [Some([low, _]), Some([high, _])] = words.map(|word| self.interface.uniforms.contents(word)) {
            return self.interface.uniforms.want_pair([low, high]);
        }
        self.lasting_tuple(&words)
    }

    /// A tuple that nothing overwrites, so that several instructions can share it.
    pub(super) fn lasting_tuple(&mut self, words: &[Operand]) -> Operand {
        if words.len() > 4 {
            return self.tuple(words);
        }
        self.word_once(Key::tuple(words), |this| this.tuple(words))
    }
}
