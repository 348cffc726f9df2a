//! What the driver's tables and the descriptors say. The main program wishes for such a fact, and the preamble reads it
//! into a uniform or a state register. Where the descriptor varies, or there is no room, the main program reads it itself.

use prismc_ir::{Function, Value, Var};
use prismc_machine::{self as machine, Operand, RegClass};

use super::Selector;
use super::alu::Test;
use super::values::{Key, Source, int};
use crate::abi::Uniform;
use crate::abi::descriptor::{self, BitField};
use crate::backend::description::{View, WIDE, class};
use crate::backend::given::{FIRST_KEPT, Given, half, word};
use crate::isa::{Field, Format, IntCondition, Op, Opcode, Size};

/// State registers can be filled only from a set whose address is below this half.
const STATE_SOURCES_END: u16 = 64;
/// The field that is all of an entry's first word.
pub(super) const WORD: BitField = (0, 32);

/// Bytes in one of the driver's tables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Entry {
    pub table: Uniform,
    pub offset: u32,
    element: Option<Element>,
}

/// An index into an array of descriptors that is no constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Element {
    /// A word.
    index: machine::Value,
    stride: u32,
    /// If the preamble has the index, and may read there whether the shader gets to use it or not: the highest.
    last: Option<u32>,
}

impl Entry {
    pub const fn of(table: Uniform, offset: u32) -> Self {
        Self { table, offset, element: None }
    }

    pub const fn root(offset: u32) -> Self {
        Self::of(Uniform::RootAddress, offset)
    }

    pub fn at(self, bytes: u32) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Fact {
    /// An aligned byte or half.
    Narrow(Entry, Format),
    /// As a word.
    Field(Entry, BitField),
    /// The address that an entry holds, and so many bytes more.
    Pointer(Entry, i32),
    /// The address of an entry.
    Place(Entry),
    /// The number of a state register.
    Texture(Entry),
    Sampler(Entry),
}

impl Fact {
    fn entry(self) -> Entry {
        match self {
            Self::Narrow(entry, _) | Self::Field(entry, _) | Self::Pointer(entry, _) => entry,
            Self::Place(entry) | Self::Texture(entry) | Self::Sampler(entry) => entry,
        }
    }
}

impl Selector<'_> {
    /// The descriptor of a variable, with its index in an array.
    pub(super) fn descriptor(&mut self, var: Var, index: Option<Value>) -> Entry {
        let placed = self.interface.binding(self.shader, var);
        let (entry, stride) = (Entry::of(Uniform::SetAddress(placed.set), placed.offset), placed.descriptor.bytes());
        let index = index.map_or(int(0), |index| self.source(index));
        let last = match self.shader.descriptor_array(var) {
            Some((_, Some(length))) => Some(length.saturating_sub(1)),
            _ => (self.block == Function::BODY).then_some(u32::MAX),
        };
        let last = match Given::of(index.operand) {
            Some(Given::Literal(index)) => return entry.at(index.min(last.unwrap_or(u32::MAX)).wrapping_mul(stride)),
            Some(Given::Uniform(FIRST_KEPT..)) => last,
            _ if index.operand.is_undef() => return entry,
            _ => None,
        };
        Entry { element: Some(Element { index: index.operand.value(), stride, last }), ..entry }
    }

    pub(super) fn driver_uniform(&self, uniform: Uniform) -> Operand {
        self.interface.uniforms.place_of(uniform).expect("the interface has what the shader uses")
    }

    /// From the start of its table, in units of `1 << unit` bytes.
    pub(super) fn offset_of(&mut self, entry: Entry, unit: u8) -> Operand {
        let Some(element) = entry.element else { return word(entry.offset >> unit) };
        let index = self.one_once(Key::Index(element), |this| match (element.index, element.last) {
            (machine::Value::Const(bits), Some(last)) if this.is_preamble => {
                let kept = this.kept.iter().find(|kept| Given::Uniform(kept.0) == Given::from_bits(bits));
                let index = kept.expect("the preamble has computed what it keeps").1;
                if last == u32::MAX {
                    index
                } else {
                    this.pick(Test::new(IntCondition::ULt, index, word(last)), index, word(last))
                }
            }
            (machine::Value::Const(bits), _) => Operand::constant(bits, 2),
            (machine::Value::Temp(temp), _) => temp.into(),
            _ => unreachable!("an index is a word"),
        });
        let sources = [index.into(), int(element.stride >> unit), int(entry.offset >> unit)];
        self.one_once(Key::Offset(entry, unit), |this| this.compute(Opcode::IMulAdd, 2, &sources))
    }

    /// From the preamble if it can be, and else read here.
    pub(super) fn fact(&mut self, fact: Fact) -> Operand {
        self.wish(fact).unwrap_or_else(|| self.find_out(fact))
    }

    pub(super) fn field(&mut self, entry: Entry, field: BitField) -> Source {
        self.fact(Fact::Field(entry, field)).into()
    }

    /// The same as [`Self::wish`] for an address that the main program can do without.
    pub(super) fn wish_if_spare(&mut self, fact: Fact) -> Option<Operand> {
        let before = self.interface.wishes.len();
        if self.interface.spare_halves < 4 {
            return self.granted(fact);
        }
        let granted = self.wish(fact);
        self.interface.spare_halves -= 4 * (self.interface.wishes.len() - before) as u16;
        granted
    }

    fn granted(&self, fact: Fact) -> Option<Operand> {
        self.interface.wishes.iter().find(|wish| wish.0 == fact && !self.is_preamble).map(|wish| wish.1)
    }

    /// Where the preamble will put a fact, if it can.
    pub(super) fn wish(&mut self, fact: Fact) -> Option<Operand> {
        if self.is_preamble || !self.interface.has_preamble || fact.entry().element.is_some_and(|it| it.last.is_none())
        {
            return None;
        }
        self.granted(fact).or_else(|| {
            let place = match fact {
                Fact::Narrow(..) => self.take_uniform(Size::B16),
                Fact::Field(..) => self.take_uniform(Size::B32),
                Fact::Pointer(..) | Fact::Place(_) => self.take_uniform(Size::B64),
                Fact::Texture(entry) | Fact::Sampler(entry) if !self.can_fill_states(entry.table) => None,
                Fact::Texture(_) => self.interface.texture_states.next().map(half),
                Fact::Sampler(_) => self.interface.sampler_states.next().map(half),
            }?;
            self.interface.wishes.push((fact, place));
            Some(place)
        })
    }

    fn take_uniform(&mut self, size: Size) -> Option<Operand> {
        let first = self.interface.uniforms.take(size, self.interface.wishes_end)?;
        Some(Given::Uniform(first).operand(size.halves() as u8))
    }

    fn can_fill_states(&self, table: Uniform) -> bool {
        matches!(Given::of(self.driver_uniform(table)), Some(Given::Uniform(..STATE_SOURCES_END)))
    }

    fn read_entry(&mut self, entry: Entry, format: Format, components: u8, result: RegClass) -> Operand {
        let (table, index) = (self.driver_uniform(entry.table), self.offset_of(entry, format as u8));
        let result = self.temp(result);
        let op = Op::from(Opcode::Load).with(format).with_components(components);
        self.push(op, &[result], &[table.into(), index.into()]);
        result
    }

    /// Reads a fact in the program at hand.
    fn find_out(&mut self, fact: Fact) -> Operand {
        self.one_once(Key::Fact(fact), |this| match fact {
            Fact::Narrow(entry, format) => this.read_entry(entry, format, 1, class(1)),
            Fact::Field(entry, WORD) => this.read_entry(entry, Format::I32, 1, class(2)),
            Fact::Field(entry, (first, bits)) => {
                let mut word = |index| Source::from(this.find_out(Fact::Field(entry.at(4 * index), WORD)));
                let (low, high) = (word(first / 32), (first % 32 + bits > 32).then(|| word(first / 32 + 1)));
                let op = |opcode: Opcode| Op::from(opcode).set(Field::Width, bits as u8 % 32);
                match high {
                    Some(high) => this.compute(op(Opcode::PairExtract), 2, &[low, high, int(first % 32)]),
                    None if bits == 32 => low.operand,
                    None => this.compute(op(Opcode::BitExtract), 2, &[int(0), low, int(first % 32)]),
                }
            }
            Fact::Pointer(entry, 0) => this.read_entry(entry, Format::I32, 2, WIDE),
            Fact::Pointer(entry, bytes) => {
                let start = this.find_out(Fact::Pointer(entry, 0));
                this.wide_sum(start, Source::from(word(bytes as u32)).signed(), 0)
            }
            Fact::Place(entry) => {
                this.wide_sum(this.driver_uniform(entry.table), Source::from(word(entry.offset)).signed(), 0)
            }
            Fact::Texture(_) | Fact::Sampler(_) => unreachable!("only a preamble fills state registers"),
        })
    }

    /// Ends the preamble with what the main program has asked for.
    pub(super) fn grant_wishes(&mut self) {
        for (fact, place) in std::mem::take(&mut self.interface.wishes) {
            let (opcode, entry) = match (fact, Given::of(place)) {
                (Fact::Texture(entry), _) => (Opcode::TextureStateStore, entry),
                (Fact::Sampler(entry), _) => (Opcode::SamplerStateStore, entry.at(descriptor::SAMPLER)),
                (_, Some(Given::Uniform(first))) => {
                    let found = self.find_out(fact);
                    self.store_uniform(first, found);
                    continue;
                }
                _ => unreachable!("other facts go to uniforms"),
            };
            let offset = self.offset_of(entry, 0);
            self.push(opcode, &[], &[place, self.driver_uniform(entry.table), offset].map(Source::from));
        }
    }

    fn store_uniform(&mut self, first: u16, data: Operand) {
        let data = if data.as_temp().is_some() { data } else { self.out.copy(class(data.size()), data).into() };
        let sources = [data, Given::Uniform(first).operand(1)].map(|operand| Source { operand, view: View::default() });
        self.push(Op::from(Opcode::UniformStore).with_components(data.size()), &[], &sources);
    }

    /// Keeps a half or a word for the IR. Two words that make an aligned pair are stored together.
    pub(super) fn keep(&mut self, first: u16, data: Operand) {
        let is_word = data.size() == 2;
        match self.kept.iter().rfind(|kept| kept.1.size() == 2) {
            Some(&(before, low)) if is_word && first % 4 == 2 => {
                let both = self.tuple(&[low, data]);
                self.store_uniform(before, both);
            }
            _ if is_word && first + 2 < self.interface.kept_words_end => {}
            _ => self.store_uniform(first, data),
        }
        self.kept.push((first, data));
    }
}
