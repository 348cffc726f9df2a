//! Where the IR's values are, how instructions read them, and how tuples are put together and taken apart.

use prismc_ir::{Alu, Op as IrOp, Type, Value};
use prismc_machine::select::Known;
use prismc_machine::{self as machine, Kind, Operand, RegClass};
use smallvec::SmallVec;

use super::Selector;
use super::facts::{Element, Entry, Fact};
use super::stage::Varying;
use crate::backend::description::{Operation, View, WIDE, class};
use crate::backend::given::{Given, half, word};
use crate::isa::{Field, Logic, Op, Opcode, Size};

pub(super) type Words = SmallVec<[Operand; 4]>;
pub(super) type Parts = SmallVec<[Part; 4]>;

/// One component of a value, or one word of a 64-bit component: the bits of an operand from a byte on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Part {
    pub operand: Operand,
    pub byte: u8,
}

impl From<Operand> for Part {
    fn from(operand: Operand) -> Self {
        Self { operand, byte: 0 }
    }
}

impl Part {
    /// What is left from so many bytes further on.
    pub fn skip(self, bytes: u8) -> Self {
        Self { byte: self.byte + bytes, ..self }
    }

    /// The half that it starts in.
    pub fn half(self) -> Source {
        let is_high = self.byte >= 2;
        match Given::of(self.operand) {
            Some(Given::Literal(bits)) if !is_high => half(bits & 0xffff).into(),
            Some(given) => if is_high { given.high() } else { given }.operand(1).into(),
            None if self.operand.is_undef() => Operand::undef(1).into(),
            None => Source { operand: self.operand, view: View { is_high, ..View::default() } },
        }
    }
}

/// An operand as an instruction reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Source {
    pub operand: Operand,
    pub view: View,
}

impl From<Operand> for Source {
    #[inline]
    fn from(operand: Operand) -> Self {
        Self { operand, view: View::of(operand) }
    }
}

impl Source {
    pub fn literal(self) -> Option<u32> {
        match Given::of(self.operand)? {
            Given::Literal(bits) => Some(bits),
            Given::Uniform(_) => None,
        }
    }

    pub fn signed(self) -> Self {
        Self { view: View { sign_extend: true, ..self.view }, ..self }
    }
}

/// A literal for an integer source, which any size will do for.
pub(super) fn int(bits: u32) -> Source {
    if bits >> 16 == 0 { half(bits) } else { word(bits) }.into()
}

/// What may be computed once and used again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Halves(machine::Value),
    Pair([machine::Value; 2]),
    Tuple([Option<machine::Value>; 4]),
    /// In so many halves: the first source, and the second shifted left.
    Sum(u8, [(machine::Value, View); 2], u8),
    Shifted(machine::Value, View, i8),
    Index(Element),
    Offset(Entry, u8),
    Layer(machine::Value, Entry),
    Fact(Fact),
    Varying(Varying),
}

/// The halves of each of a value's parts.
pub(super) fn halves(ty: Type) -> u8 {
    if ty.scalar.bits() <= 16 { 1 } else { 2 }
}

pub(super) fn part_count(ty: Type) -> usize {
    usize::from(ty.components) * if ty.scalar.bits() == 64 { 2 } else { 1 }
}

impl Selector<'_> {
    pub(super) fn once(&mut self, key: Key, compute: impl FnOnce(&mut Self) -> Words) -> Words {
        Known::once(self, |this| &mut this.known, key, compute)
    }

    pub(super) fn one_once(&mut self, key: Key, compute: impl FnOnce(&mut Self) -> Operand) -> Operand {
        self.once(key, |this| Words::from_slice(&[compute(this)]))[0]
    }

    #[inline]
    pub(super) fn part(&self, value: Value, index: usize) -> Part {
        let inst = &self.func[value];
        match inst.op {
            IrOp::Const(bits) => Given::Literal((bits >> (32 * index)) as u32).operand(halves(inst.ty)).into(),
            IrOp::Undef => Operand::undef(halves(inst.ty)).into(),
            _ => self.homes.part(value, index),
        }
    }

    pub(super) fn parts(&self, value: Value) -> Parts {
        (0..part_count(self.func.ty(value))).map(|index| self.part(value, index)).collect()
    }

    pub(super) fn define(&mut self, value: Value, operands: &[Operand]) {
        self.homes.define(value, operands.iter().map(|&operand| operand.into()));
    }

    /// The operation and the operands of `value`, if it is arithmetic.
    #[inline]
    pub(super) fn alu_of(&self, value: Value) -> Option<(Alu, &[Value])> {
        match self.func[value].op {
            IrOp::Alu(alu) => Some((alu, self.func.args(value))),
            _ => None,
        }
    }

    /// Whether the instruction at hand is its only user and runs as often, so that absorbing it removes it.
    pub(super) fn is_private(&self, value: Value) -> bool {
        self.uses[value].count == 1 && self.uses[value].block == self.block
    }

    /// A part of a value of this type, from the lowest bit of the source on.
    pub(super) fn read(&mut self, part: Part, ty: Type) -> Source {
        match part.half() {
            _ if halves(ty) == 2 => part.operand.into(),
            source if part.byte % 2 == 1 => self.shift_right(1, source, int(8)).into(),
            source => source,
        }
    }

    /// A scalar of 32 bits at most.
    #[inline]
    pub(super) fn source(&mut self, value: Value) -> Source {
        self.read(self.part(value, 0), self.func.ty(value))
    }

    /// A source as an operand of its own, as tuples and phis need it.
    pub(super) fn alone(&mut self, source: Source) -> Operand {
        if source.view.size == Size::B16 && source.operand.size() == 2 {
            let key = Key::Halves(source.operand.value());
            return self.once(key, |this| this.split(source.operand, 1))[usize::from(source.view.is_high)];
        }
        source.operand
    }

    /// Each part of a value, [alone](Self::alone).
    pub(super) fn operands(&mut self, value: Value) -> Words {
        let (ty, parts) = (self.func.ty(value), self.parts(value));
        let each = |part| {
            let source = self.read(part, ty);
            self.alone(source)
        };
        parts.into_iter().map(each).collect()
    }

    pub(super) fn swizzle(&mut self, value: Value, vector: Value, indices: &[u8]) {
        let size = part_count(self.func.ty(vector).element());
        let places = indices.iter().flat_map(|&index| (0..size).map(move |word| usize::from(index) * size + word));
        let parts: Parts = places.map(|place| self.part(vector, place)).collect();
        self.homes.define(value, parts);
    }

    pub(super) fn bitcast(&mut self, value: Value, source: Value) {
        let [from, to] = [source, value].map(|it| (self.func.ty(it).scalar.bits().min(32) / 8) as u8);
        let old = self.parts(source);
        let new: SmallVec<[Part; 8]> = match from >= to {
            true => old.iter().flat_map(|part| (0..from).step_by(to.into()).map(|byte| part.skip(byte))).collect(),
            false => old.chunks((to / from).into()).map(|pieces| self.pack(pieces, from)).collect(),
        };
        self.homes.define(value, new);
    }

    /// Puts two or four parts of so many bytes side by side.
    pub(super) fn pack(&mut self, parts: &[Part], bytes: u8) -> Part {
        let size = parts.len() as u8 * bytes;
        if parts[0].byte.is_multiple_of(size)
            && (0..).zip(parts).all(|(index, &part)| part == parts[0].skip(index * bytes))
        {
            return parts[0];
        }
        if parts.len() == 4 {
            let halves = [&parts[..2], &parts[2..]].map(|pair| self.pack(pair, 1));
            return self.pack(&halves, 2);
        }
        if bytes == 1 {
            let [low, high] = [0, 1].map(|index| self.read(parts[index], Type::I8));
            return self.compute(Op::from(Opcode::BitInsert).set(Field::Width, 8), 1, &[low, high, int(8)]).into();
        }
        let [low, high] = [0, 1].map(|index| self.alone(parts[index].half()));
        let given = Given::of(low).zip(Given::of(high)).and_then(|(low, high)| low.join(high));
        given.map_or_else(|| self.out.collect(class(2), &[low, high]).into(), |given| given.operand(2)).into()
    }

    /// Words in consecutive registers. Nothing overwrites them, so instructions can share them.
    pub(super) fn tuple(&mut self, words: &[Operand]) -> Operand {
        let collect = |this: &mut Self| this.out.collect(class(2 * words.len() as u8), words).into();
        match words.len() {
            1 => words[0],
            2..=4 => self.one_once(Key::Tuple(std::array::from_fn(|at| words.get(at).map(Operand::value))), collect),
            _ => collect(self),
        }
    }

    /// Two words as a 64-bit number.
    pub(super) fn pair(&mut self, [low, high]: [Operand; 2]) -> Operand {
        match [low, high].map(Given::of) {
            [Some(given @ Given::Uniform(first)), Some(Given::Uniform(next))]
                if first % 4 == 0 && next == first + 2 =>
            {
                given.operand(4)
            }
            _ => self
                .one_once(Key::Pair([low.value(), high.value()]), |this| this.out.collect(WIDE, &[low, high]).into()),
        }
    }

    /// Cuts a tuple into pieces of so many halves.
    pub(super) fn split(&mut self, tuple: Operand, halves: u8) -> Words {
        if tuple.size() == halves {
            return Words::from_slice(&[tuple]);
        }
        let pieces: Words = (0..tuple.size() / halves).map(|_| self.temp(class(halves))).collect();
        self.out.push(Kind::Split, &pieces, &[tuple]);
        pieces
    }

    /// Puts the components that came back in their places.
    pub(super) fn spread(&mut self, tuple: Operand, mask: u8) -> Words {
        let mut words = self.split(tuple, 2).into_iter();
        (0..4)
            .map(|place| (mask >> place & 1 != 0).then(|| words.next()).flatten().unwrap_or(Operand::undef(2)))
            .collect()
    }

    pub(super) fn temp(&mut self, class: RegClass) -> Operand {
        self.out.temp(class).into()
    }

    /// Appends an instruction, with zero for what is undefined.
    #[inline]
    pub(super) fn push(&mut self, operation: impl Into<Operation>, results: &[Operand], sources: &[Source]) {
        let (mut operation, mut operands) = (operation.into(), SmallVec::<[Operand; 6]>::new());
        for (source, view) in sources.iter().zip(&mut operation.views) {
            let is_undefined = source.operand.is_undef() && source.operand.size() > 0;
            operands.push(if is_undefined { Given::Literal(0).operand(source.operand.size()) } else { source.operand });
            *view = source.view;
        }
        self.out.op(operation, results, &operands);
    }

    /// An instruction into a new half, or new words.
    #[inline]
    pub(super) fn compute(&mut self, operation: impl Into<Operation>, halves: u8, sources: &[Source]) -> Operand {
        let result = self.temp(class(halves));
        self.push(operation, &[result], sources);
        result
    }

    pub(super) fn logic(&mut self, logic: Logic, halves: u8, a: Source, b: Source) -> Operand {
        self.compute(Op::from(Opcode::Bitwise).with(logic), halves, &[a, b])
    }

    /// For a source that would take a literal as an immediate, and mean something else by that.
    pub(super) fn in_register(&mut self, source: Source) -> Source {
        match source.operand {
            given if source.literal().is_some() || given.is_undef() => {
                Operand::from(self.out.copy(class(given.size()), given)).into()
            }
            _ => source,
        }
    }

    /// A source at another size, extended with zeros.
    pub(super) fn resize(&mut self, halves: u8, source: Source) -> Operand {
        match source.literal() {
            Some(bits) => Given::Literal(bits).operand(halves),
            None if source.view.size.halves() == halves.into() => self.alone(source),
            None => self.logic(Logic::Move, halves, source, int(0)),
        }
    }
}
