//! Valhall's encoding: 64 bits an instruction.

use std::sync::LazyLock;

use prismc_machine::target::TargetError;

use super::*;

/// The constants that a source can name.
pub const CONSTANTS: [u32; 32] = [
    0x00000000, 0xffffffff, 0x7fffffff, 0xfafcfdfe, 0x01000000, 0x80002000, 0x70605030, 0xc0b0a090, 0x03020100,
    0x07060504, 0x0b0a0908, 0x0f0e0d0c, 0x13121110, 0x17161514, 0x1b1a1918, 0x1f1e1d1c, 0x3f800000, 0x3dcccccd,
    0x3ea2f983, 0x3f317218, 0x40490fdb, 0x00000000, 0x477fff00, 0x5c005bf8, 0x2e660000, 0x34000000, 0x38000000,
    0x3c000000, 0x40000000, 0x44000000, 0x48000000, 0x42480000,
];

/// From this one on, eight of them hold the bytes 0 to 31.
pub(crate) const FIRST_SMALL_BYTES: usize = 8;

/// The slots that any message may use.
pub(crate) const GENERAL_SLOTS: u8 = 3;
/// The two waits that take in more than those.
pub(crate) const WAIT_DEPTH: u8 = 0b0100_0111;
pub(crate) const WAIT_ALL: u8 = 0b1100_0111;

const SLOT: u32 = 30;
const STAGING_COUNT: u32 = 33;
const DEST: u32 = 40;
/// For an instruction that both reads and writes staging registers.
const SECOND_DEST: u32 = 16;
const SECOND_COUNT: u32 = 36;
const DEST_MODE: u32 = 46;
const OPCODE: u32 = 48;
const PAGE: u32 = 57;
const FLOW: u32 = 59;

const BOTH_WAYS: Traits = Traits::READS.union(Traits::WRITES);

pub(super) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    Table::parse(include_str!("valhall.table"), |form| {
        let bits_if = |holds: bool, bits: u64| if holds { bits } else { 0 };
        form.variable |= form.sources.iter().fold(0x3f << PAGE, |bits, source| bits | 0xff << source.start)
            | bits_if(form.traits.contains(Traits::SLOT), 7 << SLOT)
            | bits_if(form.traits.contains(Traits::DEST), 0xff << DEST)
            | bits_if(form.traits.intersects(BOTH_WAYS), 0x3f << DEST | 7 << STAGING_COUNT)
            | match form.traits & BOTH_WAYS {
                BOTH_WAYS => 0x3f << SECOND_DEST | 7 << SECOND_COUNT,
                one_way => bits_if(!one_way.is_empty(), 3 << DEST_MODE),
            };
    })
});

/// The forms by their main opcode.
static BY_OPCODE: LazyLock<Vec<Vec<&Form>>> = LazyLock::new(|| {
    let mut forms = vec![Vec::new(); 512];
    TABLE.forms.iter().for_each(|form| forms[(form.fixed >> OPCODE) as usize].push(form));
    forms
});

/// A special value's page and its number there.
fn place(special: Special) -> (u8, u8) {
    match special {
        Special::AlphaTestDatum => (0, 5),
        Special::SamplePositions => (0, 6),
        Special::BlendDescriptor(target) => (0, 8 + target),
        Special::StackPointer => (1, 1),
        Special::SharedPointer => (1, 3),
        Special::LaneId => (3, 1),
        Special::ProgramCounter => (3, 15),
    }
}

fn special_at(at: (u8, u8)) -> Option<Special> {
    use Special::*;
    let all = [AlphaTestDatum, SamplePositions, StackPointer, SharedPointer, LaneId, ProgramCounter];
    all.into_iter().chain((0..8).map(BlendDescriptor)).find(|&special| place(special) == at)
}

fn page(source: Source) -> Option<u8> {
    match source {
        Source::Uniform(word) => Some(word >> 6),
        Source::Special(special, _) => Some(place(special).0),
        _ => None,
    }
}

/// Whether it has the looser limits of a message. `ATEST` and `BLEND` may run in the arithmetic pipes, and have theirs.
pub(crate) fn is_only_message(name: Name) -> bool {
    name.message().is_some() && !matches!(name, Name::AlphaTest | Name::Blend)
}

/// Whether one instruction can read all these uniforms, special values and constants.
pub(crate) fn can_read(name: Name, sources: &[Source]) -> bool {
    let (is_message, is_only_message) = (name.message().is_some(), is_only_message(name));
    let mut words = 0;
    for (index, &source) in sources.iter().enumerate() {
        let counts = page(source).is_some() || (matches!(source, Source::Constant(_)) && !is_only_message);
        words += usize::from(counts && !sources[..index].contains(&source));
        let agrees = |&earlier: &Source| match (earlier, source) {
            (Source::Uniform(a), Source::Uniform(b)) => a / 2 == b / 2,
            (Source::Special(a, _), Source::Special(b, _)) => a == b,
            _ => page(earlier).zip(page(source)).is_none_or(|(a, b)| a == b && is_only_message),
        };
        let is_per_lane = matches!(source, Source::Special(..)) && page(source) == Some(3);
        if !sources[..index].iter().all(agrees) || (is_message && is_per_lane) {
            return false;
        }
    }
    words <= 2
}

/// The word after a source, which the hardware reads for the high half of a pair.
fn high_half(low: Source) -> Option<Source> {
    Some(match low {
        Source::Register { number, last } if number % 2 == 0 => Source::Register { number: number + 1, last },
        Source::Uniform(word) if word % 2 == 0 => Source::Uniform(word + 1),
        Source::Special(special, false) => Source::Special(special, true),
        Source::Constant(_) => Source::Constant(0),
        _ => return None,
    })
}

fn encode_source(source: Source) -> Option<u8> {
    Some(match source {
        Source::None => 0xc0,
        Source::Register { number, last } => number | u8::from(last) << 6,
        Source::Uniform(word) => 0x80 | word & 63,
        Source::Constant(value) => 0xc0 | CONSTANTS.iter().position(|&known| known == value)? as u8,
        Source::Special(special, high) => 0xe0 | place(special).1 << 1 | u8::from(high),
        _ => return None,
    })
}

fn decode_source(byte: u8, page: u8) -> Option<Source> {
    Some(match byte {
        ..0x80 => Source::Register { number: byte & 63, last: byte >= 64 },
        0x80..0xc0 => Source::Uniform(byte & 63 | page << 6),
        0xc0..0xe0 => Source::Constant(CONSTANTS[usize::from(byte & 31)]),
        _ => Source::Special(special_at((page, byte >> 1 & 15))?, byte & 1 != 0),
    })
}

fn decode_flow(flow: u8) -> Option<Control> {
    let plain = Control::default();
    Some(match flow {
        0..8 => Control { waits: flow, ..plain },
        8 => Control { waits: WAIT_DEPTH, ..plain },
        9 => Control { waits: WAIT_ALL, ..plain },
        10 => Control { reconverges: true, ..plain },
        12 => Control { awaits_tile: true, ..plain },
        13 => Control { ends_helpers: true, ..plain },
        15 => Control { ends: true, ..plain },
        _ => return None,
    })
}

pub fn encode(inst: &Inst, control: Control) -> Result<u64, TargetError> {
    let (form, mut bits) =
        TABLE.encode(&inst.op.with(Written::Both), None).ok_or_else(|| illegal(inst, "no encoding"))?;
    let mut sources = inst.sources.iter().copied();
    for field in &form.sources {
        let source = sources.next().unwrap_or_default();
        let is_whole = !field.is_pair || high_half(source) == sources.next();
        let byte = encode_source(source).filter(|_| is_whole && can_read(inst.name(), &inst.sources));
        bits |= u64::from(byte.ok_or_else(|| illegal(inst, "a source cannot be read"))?) << field.start;
    }
    let span = |span: Span| u64::from(span.first) << DEST | u64::from(span.count) << STAGING_COUNT;
    bits |= match form.traits & (BOTH_WAYS | Traits::DEST) {
        Traits::DEST => u64::from(inst.dest.first) << DEST | [3, 1, 2][inst.op.get::<Written>() as usize] << DEST_MODE,
        Traits::READS => span(inst.staged) | 1 << DEST_MODE,
        Traits::WRITES => span(inst.dest) | 2 << DEST_MODE,
        BOTH_WAYS => {
            span(inst.staged)
                | u64::from(inst.dest.first) << SECOND_DEST
                | u64::from(inst.dest.count - 1) << SECOND_COUNT
        }
        _ => 0,
    };
    let flow = (0..16).find(|&flow| decode_flow(flow) == Some(Control { slot: 0, ..control }));
    let flow = flow.ok_or_else(|| illegal(inst, "two kinds of flow control"))?;
    let page = inst.sources.into_iter().find_map(page).unwrap_or(0);
    Ok(bits | u64::from(control.slot) << SLOT | u64::from(page) << PAGE | u64::from(flow) << FLOW)
}

fn decode_one(bits: u64) -> Result<(Decoded, Control), String> {
    let field = |start: u32, width: u32| (bits >> start & ((1 << width) - 1)) as u8;
    let mut forms = BY_OPCODE[(bits >> OPCODE & 511) as usize].iter();
    let unknown = || format!("{bits:#018x} is no Valhall instruction that prismc knows");
    let (form, op) = forms.find_map(|&form| Some((form, form.decode(bits)?))).ok_or_else(unknown)?;
    let (mut inst, mut next) = (Inst::new(op, Span::default(), &[]), 0);
    for source in &form.sources {
        let low = decode_source(field(source.start.into(), 8), field(PAGE, 2)).ok_or_else(unknown)?;
        inst.sources[next] = low;
        if source.is_pair {
            inst.sources[next + 1] = high_half(low).ok_or("a pair starts at an odd word")?;
        }
        next += 1 + usize::from(source.is_pair);
    }
    let staging = Span { first: field(DEST, 6), count: field(STAGING_COUNT, 3) };
    match form.traits & (BOTH_WAYS | Traits::DEST) {
        Traits::DEST => {
            let written = [None, Some(Written::Low), Some(Written::High), Some(Written::Both)];
            inst.op = op.with(written[usize::from(field(DEST_MODE, 2))].ok_or_else(unknown)?);
            inst.dest = Span { first: staging.first, count: op.ty().words().max(1) };
        }
        Traits::READS => inst.staged = staging,
        Traits::WRITES => inst.dest = staging,
        BOTH_WAYS => {
            (inst.staged, inst.dest) =
                (staging, Span { first: field(SECOND_DEST, 6), count: field(SECOND_COUNT, 3) + 1 });
        }
        _ => {}
    }
    (inst.staged, inst.dest) = (check_span(inst.staged)?, check_span(inst.dest)?);
    let slot = if form.traits.contains(Traits::SLOT) { field(SLOT, 3) } else { 0 };
    Ok((Decoded { inst, form, bits }, Control { slot, ..decode_flow(field(FLOW, 4)).ok_or_else(unknown)? }))
}

pub(super) fn decode(code: &[u8]) -> Result<Program, DecodeError> {
    let (words, rest) = code.as_chunks();
    let count = words.iter().take_while(|&&word| word != [0; 8]).count();
    let mut program = Program { insts: Vec::with_capacity(count), steps: Vec::with_capacity(count), size: 0 };
    for (index, bits) in words[..count].iter().map(|&word| u64::from_le_bytes(word)).enumerate() {
        let offset = program.size;
        let (decoded, control) = decode_one(bits).map_err(|why| (offset, why))?;
        program.size += 8;
        let target = (decoded.inst.name() == Name::BranchZero)
            .then(|| i64::from(program.size) + 8 * i64::from(decoded.inst.op.index));
        program.steps.push(Step { offset, insts: index..index + 1, control, target });
        program.insts.push(decoded);
    }
    if count == words.len() && !rest.is_empty() {
        return Err((program.size, "the last instruction is cut off".into()));
    }
    Ok(program)
}
