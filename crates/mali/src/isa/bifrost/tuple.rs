//! A tuple: its two instructions, and the four ports through which it reaches the registers.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::{Fau, TABLE};
use crate::isa::*;

pub(super) const ORDERED_BIT: u32 = 6;

/// The selectors of a source.
const THIRD_PORT: u8 = 2;
/// Zero for the FMA unit, and that unit's result for the ADD unit.
const STAGE: u8 = 3;
const FAU_LOW: u8 = 4;
const PREVIOUS_FMA: u8 = 6;
const PREVIOUS_ADD: u8 = 7;

/// The instruction for the FMA unit, and that for the ADD unit. One without `dest` only passes its result on.
pub type Tuple = [Inst; 2];
pub const UNITS: [Unit; 2] = [Unit::Fma, Unit::Add];

/// The register that an instruction writes through a port. `ATEST` also writes it as a message.
pub fn port_write(inst: &Inst) -> Option<u8> {
    let uses_port = matches!(inst.name().message(), None | Some(Message::AlphaTest | Message::Blend));
    (uses_port && inst.dest.count > 0).then_some(inst.dest.first)
}

/// Whether a source of an ADD instruction may be the result of its own tuple's FMA unit.
pub fn can_take_fma_result(form: &Form, op: &Op, source: usize) -> bool {
    let swizzle = op.modifiers.view(source).swizzle;
    let is_plain = match op.name() {
        Name::Convert if op.opcode.from.lanes == 2 => swizzle == Swizzle([0, 0, 2, 2]),
        Name::Convert | Name::MakeVector => swizzle == Swizzle::half(0) || swizzle == Swizzle::byte(0),
        _ => swizzle == Swizzle::NONE,
    };
    let is_allowed = form.sources.get(source).is_some_and(|field| field.selectors & 1 << STAGE != 0);
    is_allowed && (is_plain || !form.traits.contains(Traits::PLAIN_T))
}

/// Whether a source may be a result of the tuple before.
pub fn can_take_previous_result(form: &Form, source: usize) -> bool {
    form.sources.get(source).is_some_and(|field| field.selectors >> PREVIOUS_FMA == 0b11)
}

impl Fau {
    /// These words, and those that an instruction in this form needs.
    pub(crate) fn and_all(self, form: &Form, inst: &Inst) -> Option<Self> {
        let is_free = |index: usize| form.unit == Unit::Fma && form.sources[index].selectors & 1 << STAGE != 0;
        let mut fau = self;
        for (index, source) in inst.sources.iter().enumerate() {
            match source {
                Source::Constant(0) if is_free(index) => {}
                Source::Uniform(_) | Source::Constant(_) | Source::Special(..) | Source::Relative(_) => {
                    fau = fau.and(*source)?
                }
                _ => {}
            }
        }
        Some(fau)
    }
}

/// What a tuple's register block says.
#[derive(Clone, Debug, Default)]
pub(super) struct Ports {
    pub reads: [Option<u8>; 3],
    /// The results of the tuple before, or in the first block those of the last tuple.
    pub writes: [Option<u8>; 2],
    pub fau_selector: u8,
}

/// Whether the third port reads, whether the FMA result is written, whether the ADD result is, and the mode for that.
/// Modes from 16 up are those in which the third and the fourth port name the same register.
const MODES: [([bool; 3], u8); 8] = [
    ([true, true, false], 3),
    ([true, false, true], 6),
    ([false, true, true], WRITES_BOTH),
    ([false, true, false], 17),
    ([true, false, false], 20),
    ([false, false, true], 21),
    ([false, false, false], IDLE),
    ([false, false, false], FIRST_IDLE),
];
/// A first block cannot have this, since it holds the writes of the last tuple.
const WRITES_BOTH: u8 = 15;
const IDLE: u8 = 27;
/// The same in a first block.
const FIRST_IDLE: u8 = 16;

impl Ports {
    pub fn encode(&self, is_first: bool) -> Option<u64> {
        let ([a, b, third], [fma, add]) = (self.reads, self.writes);
        let mode = MODES.iter().find(|known| known.0 == [third, fma, add].map(|port| port.is_some()))?.1;
        let control = match mode {
            IDLE if is_first => FIRST_IDLE >> 1,
            WRITES_BOTH if is_first => return None,
            _ if is_first => mode & 7 | (mode & 16) >> 1,
            _ => mode & 15,
        };
        let fourth = add.or(fma).or(third).unwrap_or(0);
        let third = third.or(fma).unwrap_or(fourth);
        if !is_first && (third == fourth) != (mode >= 16) {
            return None;
        }
        // The first port has five bits. It names the lower of two registers, or else both count down from 63.
        let (first, second, control) = match (a, b) {
            (Some(a @ 32..), Some(b)) => (63 - a, 63 - b, control),
            (Some(a), Some(b)) => (a, b, control),
            (Some(a), None) => (a & 31, control << 2 | a >> 5, 0),
            _ => (0, control << 2 | 2, 0),
        };
        let fields = [(self.fau_selector, 0), (fourth, 8), (third, 14), (first, 20), (second, 25), (control, 31)];
        Some(fields.into_iter().map(|(value, start)| u64::from(value) << start).sum())
    }

    pub fn decode(bits: u64, is_first: bool) -> Option<Self> {
        let field = |start: u32, width: u32| (bits >> start & ((1 << width) - 1)) as u8;
        let (fourth, third, first, second) = (field(8, 6), field(14, 6), field(20, 5), field(25, 6));
        let (control, a, b) = match field(31, 4) {
            0 => (second >> 2, (second & 2 == 0).then_some(first | (second & 1) << 5), None),
            control if first <= second => (control, Some(first), Some(second)),
            control => (control, Some(63 - first), Some(63 - second)),
        };
        let mode = if is_first { control & 7 | (control & 8) << 1 } else { control | u8::from(third == fourth) << 4 };
        let [reads_third, fma, add] = MODES.iter().find(|known| known.1 == mode)?.0;
        Some(Self {
            reads: [a, b, reads_third.then_some(third)],
            writes: [fma.then_some(if add { third } else { fourth }), add.then_some(fourth)],
            fau_selector: field(0, 8),
        })
    }
}

/// The form of an instruction and its bits, leaving aside the absolute values that the order of sources encodes.
pub fn form_of(inst: &Inst, unit: Unit) -> Option<(&'static Form, u64)> {
    TABLE.encode(&inst.op, Some(unit)).or_else(|| {
        let mut op = Some(inst.op).filter(|op| op.ty() == Ty::V2F16)?;
        (0..2).for_each(|source| op.modifiers.set_view(source, View { abs: false, ..op.modifiers.view(source) }));
        TABLE.encode(&op, Some(unit)).filter(|(form, _)| form.traits.contains(Traits::ORDERED))
    })
}

/// Which of the first two sources are absolute, given the bit for that and whether the first has the higher selector.
fn absolute_by_order(bit: bool, is_descending: bool) -> [bool; 2] {
    [bit || is_descending, bit && is_descending]
}

/// The forms of a tuple's instructions with their bits, and the words that they need.
pub(super) struct Formed {
    forms: [(&'static Form, u64); 2],
    pub fau: Fau,
}

impl Formed {
    pub fn new([fma, add]: &Tuple) -> Option<Self> {
        let forms = [form_of(fma, Unit::Fma)?, form_of(add, Unit::Add)?];
        Some(Self { forms, fau: Fau::default().and_all(forms[0].0, fma)?.and_all(forms[1].0, add)? })
    }
}

/// The registers that a tuple reads, by port.
pub(super) fn assign_ports(tuple: &Tuple) -> Option<[Option<u8>; 3]> {
    let mut registers = SmallVec::<[u8; 8]>::new();
    // The FMA unit's first two sources come first, since they cannot have the third port.
    for number in tuple.iter().flat_map(|inst| inst.sources).filter_map(Source::as_register) {
        if !registers.contains(&number) {
            registers.push(number);
        }
    }
    let pair = registers.len().min(2);
    registers[..pair].sort_unstable();
    (registers.len() <= 3).then(|| [0, 1, 2].map(|port| registers.get(port).copied()))
}

fn encode_in_order(inst: &Inst, (form, mut bits): (&Form, u64), reads: [Option<u8>; 3], fau: Fau) -> Option<u64> {
    let unit = form.unit;
    let mut selectors = [0; 4];
    for ((field, &source), selector) in form.sources.iter().zip(&inst.sources).zip(&mut selectors) {
        *selector = match source {
            Source::Register { number, .. } => reads.iter().position(|&port| port == Some(number))? as u8,
            Source::Constant(0) if unit == Unit::Fma && field.selectors & 1 << STAGE != 0 => STAGE,
            Source::Fma if unit == Unit::Add => STAGE,
            Source::PreviousFma => PREVIOUS_FMA,
            Source::PreviousAdd => PREVIOUS_ADD,
            Source::None => FAU_LOW + 1,
            _ => FAU_LOW + fau.0.iter().position(|&word| word == source)? as u8,
        };
        bits |= (field.selectors & 1 << *selector != 0).then_some(u64::from(*selector) << field.start)?;
    }
    if form.traits.contains(Traits::ORDERED) {
        let wanted = [0, 1].map(|source| inst.op.modifiers.view(source).abs);
        let bit =
            [false, true].into_iter().find(|&bit| absolute_by_order(bit, selectors[0] > selectors[1]) == wanted)?;
        bits |= u64::from(bit) << ORDERED_BIT;
    }
    Some(bits)
}

/// The bits of both instructions, which follow those of the register block.
pub(super) fn encode(tuple: &Tuple, formed: &Formed, reads: [Option<u8>; 3], fau: Fau) -> Option<u128> {
    let [fma, add] = [0, 1].map(|index| {
        encode_in_order(&tuple[index], formed.forms[index], reads, fau).or_else(|| {
            let commuted = tuple[index].commuted()?;
            encode_in_order(&commuted, form_of(&commuted, UNITS[index])?, reads, fau)
        })
    });
    Some(u128::from(fma?) << STARTS[0] | u128::from(add?) << STARTS[1])
}

/// Where each unit's instruction lies in a tuple.
const STARTS: [u32; 2] = [35, 58];
const WIDTHS: [u32; 2] = [23, 20];
const PREFIX_BITS: u32 = 8;

/// For each unit, the forms that an instruction with given top bits may have.
static BY_PREFIX: LazyLock<[Vec<Vec<&Form>>; 2]> = LazyLock::new(|| {
    [0, 1].map(|unit| {
        let shift = WIDTHS[unit] - PREFIX_BITS;
        let fitting = |prefix: u64| {
            let fits =
                |form: &&Form| form.unit == UNITS[unit] && prefix & !(form.variable >> shift) == form.fixed >> shift;
            TABLE.forms.iter().filter(fits).collect()
        };
        (0..1 << PREFIX_BITS).map(fitting).collect()
    })
});

/// The FMA instruction (0) or the ADD instruction (1) of a tuple, without its destination.
pub(super) fn decode(tuple: u128, unit: usize, ports: &Ports, fau: Fau) -> Result<Decoded, String> {
    let bits = (tuple >> STARTS[unit]) as u64 & ((1 << WIDTHS[unit]) - 1);
    let mut forms = BY_PREFIX[unit][(bits >> (WIDTHS[unit] - PREFIX_BITS)) as usize].iter();
    let selector = |start: u8| (bits >> start & 7) as u8;
    let takes_selectors =
        |form: &Form| form.sources.iter().all(|field| field.selectors & 1 << selector(field.start) != 0);
    let found = forms.find_map(|&form| Some((form, form.decode(bits).filter(|_| takes_selectors(form))?)));
    let (form, op) = found.ok_or_else(|| format!("{bits:#x} is no {:?} instruction that prismc knows", UNITS[unit]))?;
    let mut inst = Inst::new(op, Span::default(), &[]);
    for (field, source) in form.sources.iter().zip(&mut inst.sources) {
        *source = match selector(field.start) {
            port @ ..=THIRD_PORT => Source::register(ports.reads[usize::from(port)].ok_or("a source's port is off")?),
            STAGE if unit == 0 => Source::Constant(0),
            STAGE => Source::Fma,
            PREVIOUS_FMA => Source::PreviousFma,
            PREVIOUS_ADD => Source::PreviousAdd,
            word => fau.0[usize::from(word - FAU_LOW)],
        };
    }
    if form.traits.contains(Traits::ORDERED) {
        let absolute = absolute_by_order(bits >> ORDERED_BIT & 1 != 0, selector(0) > selector(3));
        for (source, abs) in absolute.into_iter().enumerate() {
            inst.op.modifiers.set_view(source, View { abs, ..op.modifiers.view(source) });
        }
    }
    if inst.name() == Name::AlphaTest {
        inst.sources[2] = fau.0[0];
    }
    Ok(Decoded { inst, form, bits })
}
