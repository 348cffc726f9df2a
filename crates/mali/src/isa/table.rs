//! The instruction tables, from which the encoders, the decoders and the listings all come.
//!
//! A line is a mnemonic, a unit, the fixed bits in hexadecimal (`a4@48,2@16`), and items:
//!
//! | Item | Meaning |
//! |---|---|
//! | `src=0,8p,16/fb` | where each source starts; `p` for a pair of words; after `/`, the selectors that it may have |
//! | `30=-\|rtp\|x\|rtz` | a field from bit 30, and what each value means: `-` nothing, `x` not allowed, `a+b` both |
//! | `30?sat` | one bit |
//! | `1:26=h0\|h1`, `0.neg` | modifiers of a source |
//! | `~f32`, `sext>signed` | a meaning that listings leave out; a spelling, and the meaning that it has |
//! | `index@8:4`, `table@..`, `offset@..` | a number, and its width; an offset is signed |
//! | a word | a [`Traits`] flag |
//!
//! `$name = text` defines a shorthand. The first form that fits is the one that is encoded, or decoded.

use super::{Name, Op, Opcode, modifiers::Modifiers};

/// Where an instruction runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Fma,
    /// Bifrost's second unit, which also sends messages.
    Add,
    Convert,
    Special,
    Varying,
    LoadStore,
    Texture,
    Other,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// It has an ordinary result.
        const DEST = 1;
        const READS = 1 << 1;
        const WRITES = 1 << 2;
        const SLOT = 1 << 3;
        /// It must be in a clause's last tuple.
        const LAST = 1 << 4;
        /// Bit 6 and the order of the first two sources together say which of them are absolute.
        const ORDERED = 1 << 5;
        /// A source that is swizzled, or else not in its lowest bits, cannot come from this tuple's FMA unit.
        const PLAIN_T = 1 << 6;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct SourceField {
    pub start: u8,
    pub is_pair: bool,
    /// One bit for each selector of a Bifrost source.
    pub selectors: u8,
}

#[derive(Debug)]
struct Alternative {
    value: u128,
    /// Each with the source that it belongs to.
    spellings: Vec<(Option<usize>, &'static str)>,
}

#[derive(Debug)]
struct Field {
    start: u8,
    /// The modifiers that it decides.
    decides: u128,
    alternatives: Vec<Option<Alternative>>,
}

impl Field {
    fn mask(&self) -> u64 {
        self.alternatives.len().next_power_of_two() as u64 - 1
    }

    fn read(&self, bits: u64) -> Option<&Alternative> {
        self.alternatives.get((bits >> self.start & self.mask()) as usize)?.as_ref()
    }
}

#[derive(Clone, Copy, Debug)]
struct Immediate {
    name: &'static str,
    start: u8,
    width: u8,
}

impl Immediate {
    fn mask(self) -> u64 {
        (1 << self.width) - 1
    }

    fn read(self, bits: u64) -> i32 {
        let (field, unused) = ((bits >> self.start & self.mask()) as i32, 32 - self.width);
        if self.name == "offset" { field << unused >> unused } else { field }
    }
}

/// One encoding of an opcode.
#[derive(Debug)]
pub struct Form {
    pub mnemonic: &'static str,
    pub opcode: Opcode,
    pub unit: Unit,
    pub traits: Traits,
    pub sources: Vec<SourceField>,
    pub(super) fixed: u64,
    /// The bits that are not fixed.
    pub(super) variable: u64,
    decides: u128,
    fields: Vec<Field>,
    immediates: Vec<Immediate>,
}

impl Form {
    /// The bits of an operation, if this form can express it.
    pub fn encode(&self, op: &Op) -> Option<u64> {
        if op.opcode != self.opcode || op.modifiers.0 & !self.decides != 0 {
            return None;
        }
        let mut bits = self.fixed;
        for field in &self.fields {
            let wanted = op.modifiers.0 & field.decides;
            let is_wanted = |it: &Option<Alternative>| it.as_ref().is_some_and(|it| it.value == wanted);
            bits |= (field.alternatives.iter().position(is_wanted)? as u64) << field.start;
        }
        let mut left = [op.index, op.table.into()];
        for &immediate in &self.immediates {
            let value = std::mem::take(&mut left[usize::from(immediate.name == "table")]);
            bits |= (value as u64 & immediate.mask()) << immediate.start;
            if immediate.read(bits) != value {
                return None;
            }
        }
        (left == [0; 2]).then_some(bits)
    }

    #[inline]
    pub(super) fn decode(&self, bits: u64) -> Option<Op> {
        if bits & !self.variable != self.fixed {
            return None;
        }
        let modifiers = self.fields.iter().try_fold(0, |all, field| Some(all | field.read(bits)?.value))?;
        let mut op = Op { opcode: self.opcode, modifiers: Modifiers(modifiers), index: 0, table: 0 };
        for immediate in &self.immediates {
            match immediate.name {
                "table" => op.table = immediate.read(bits) as u8,
                _ => op.index = immediate.read(bits),
            }
        }
        Some(op)
    }

    /// The suffixes of the mnemonic, or of a source, such as `.h0.neg`.
    pub(super) fn suffixes(&self, bits: u64, source: Option<usize>) -> String {
        let spellings = self.fields.iter().filter_map(|field| field.read(bits)).flat_map(|it| &it.spellings);
        spellings.filter(|it| it.0 == source).flat_map(|it| [".", it.1]).collect()
    }

    pub(super) fn numbers(&self, bits: u64) -> impl Iterator<Item = (&'static str, i32)> {
        self.immediates.iter().map(move |immediate| (immediate.name, immediate.read(bits)))
    }

    fn parse(line: &'static str) -> Option<Self> {
        let mut items = line.split_whitespace();
        let (mnemonic, unit, code) = (items.next()?, items.next()?, items.next()?);
        let units = [Unit::Fma, Unit::Add, Unit::Convert, Unit::Special, Unit::Varying, Unit::LoadStore, Unit::Texture];
        let known = ["FMA", "ADD", "CVT", "SFU", "V", "LS", "T"].iter().position(|&name| name == unit);
        let part = |part: &str| {
            let (value, start) = part.split_once('@').unwrap_or((part, "0"));
            Some(u64::from_str_radix(value, 16).ok()? << start.parse::<u8>().ok()?)
        };
        let mut form = Self {
            mnemonic,
            opcode: Opcode::parse(mnemonic)?,
            unit: known.map_or(Unit::Other, |index| units[index]),
            traits: Traits::empty(),
            sources: Vec::new(),
            fixed: code.split(',').map(part).sum::<Option<u64>>()?,
            variable: 0,
            decides: 0,
            fields: Vec::new(),
            immediates: Vec::new(),
        };
        items.try_for_each(|item| form.add(item))?;
        Some(form)
    }

    fn add(&mut self, item: &'static str) -> Option<()> {
        if let Some(sources) = item.strip_prefix("src=") {
            for source in sources.split(',') {
                let (start, selectors) = source.split_once('/').unwrap_or((source, "ff"));
                self.sources.push(SourceField {
                    start: start.trim_end_matches('p').parse().ok()?,
                    is_pair: start.ends_with('p'),
                    selectors: u8::from_str_radix(selectors, 16).ok()?,
                });
            }
        } else if let Some((name, place)) = item.split_once('@') {
            let (start, width) = place.split_once(':')?;
            let immediate = Immediate { name, start: start.parse().ok()?, width: width.parse().ok()? };
            self.variable |= immediate.mask() << immediate.start;
            self.immediates.push(immediate);
        } else if let Some((place, list)) = item.split_once(['=', '?']) {
            let (source, start) =
                place.split_once(':').map_or((None, place), |(source, start)| (source.parse().ok(), start));
            let mut field = Field { start: start.parse().ok()?, decides: 0, alternatives: Vec::new() };
            for text in item.contains('?').then_some("-").into_iter().chain(list.split('|')) {
                let alternative = if text == "x" { None } else { Some(alternative(text, source, &mut field.decides)?) };
                field.alternatives.push(alternative);
            }
            self.variable |= field.mask() << field.start;
            self.decides |= field.decides;
            self.fields.push(field);
        } else {
            self.traits |= Traits::from_name(&item.to_ascii_uppercase())?;
        }
        Some(())
    }
}

fn alternative(text: &'static str, source: Option<usize>, decides: &mut u128) -> Option<Alternative> {
    let mut alternative = Alternative { value: 0, spellings: Vec::new() };
    for token in text.split('+').filter(|&token| token != "-") {
        let (source, token) = token.split_once('.').map_or((source, token), |(own, rest)| (own.parse().ok(), rest));
        let (spelling, meaning) = token.split_once(['>', '~']).unwrap_or((token, token));
        if meaning != "-" {
            let (mask, value) = Modifiers::parse(source, meaning).or_else(|| Modifiers::parse(None, meaning))?;
            *decides |= mask;
            alternative.value |= value;
        }
        alternative.spellings.extend((!spelling.is_empty()).then_some((source, spelling)));
    }
    Some(alternative)
}

pub struct Table {
    pub forms: Vec<Form>,
    by_name: Vec<Vec<u16>>,
}

impl Table {
    /// `complete` adds to a form's variable bits those that its architecture has in every instruction.
    pub(super) fn parse(text: &'static str, complete: impl Fn(&mut Form)) -> Self {
        let mut table = Self { forms: Vec::new(), by_name: vec![Vec::new(); Name::ALL.len()] };
        let mut shorthands: Vec<(&str, &str)> = Vec::new();
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let mut pieces = line[1..].split('$');
            let mut expanded = format!("{}{}", &line[..1], pieces.next().unwrap_or_default());
            for piece in pieces {
                let (name, rest) = piece.split_at(piece.find([' ', '|']).unwrap_or(piece.len()));
                expanded.extend([shorthands.iter().find(|it| it.0 == name).map_or("$", |it| it.1), rest]);
            }
            // A table lives as long as the program.
            let line: &'static str = expanded.leak();
            if let Some(definition) = line.strip_prefix('$').and_then(|line| line.split_once(" = ")) {
                shorthands.push(definition);
                continue;
            }
            let mut form = Form::parse(line).unwrap_or_else(|| panic!("the table is wrong in: {line}"));
            complete(&mut form);
            form.fixed &= !form.variable;
            table.by_name[form.opcode.name as usize].push(table.forms.len() as u16);
            table.forms.push(form);
        }
        table
    }

    pub(crate) fn forms_of(&self, name: Name) -> impl Iterator<Item = &Form> {
        self.by_name[name as usize].iter().map(|&index| &self.forms[usize::from(index)])
    }

    /// The first form that can express an operation, on any unit or on the given one, and its bits.
    pub fn encode(&self, op: &Op, unit: Option<Unit>) -> Option<(&Form, u64)> {
        let mut forms = self
            .forms_of(op.name())
            .filter(|form| unit.is_none_or(|unit| unit == form.unit) && form.opcode == op.opcode);
        forms.find_map(|form| Some((form, form.encode(op)?)))
    }
}
