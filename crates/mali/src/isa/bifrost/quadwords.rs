//! How the header, the tuples and the constants of a clause lie in its quadwords.

use super::MOST_TUPLES;

/// A clause's parts, as bits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Parts {
    pub header: u64,
    /// 78 bits each.
    pub tuples: Vec<u128>,
    /// Their lowest four bits are not stored here, but in each tuple that reads them.
    pub constants: Vec<u64>,
    /// The constant whose high word counts from the clause's address.
    pub relative: Option<usize>,
}

#[derive(Clone, Copy)]
enum Part {
    Tuple(usize),
    Header,
    Constant,
    /// How the constant is modified.
    Mode,
}

/// Bits of a part: the part, the first of its bits, how many, and where they go.
type Piece = (Part, u32, u32, u32);

/// A kind of quadword: the fixed bits of its tag, and what it holds.
type Layout = (u8, &'static [Piece]);

/// In a last quadword of tuples: no constants follow. In one of constants: no more do.
const STOP: u128 = 0x40;
const CONSTANTS_TAG: u128 = 0x30;
/// The mode, or the difference of two constants' top four bits, that makes the first one relative.
const RELATIVE: u64 = 4;

const fn body(tuple: usize) -> Piece {
    (Part::Tuple(tuple), 0, 75, 8)
}

const fn top(tuple: usize, at: u32) -> Piece {
    (Part::Tuple(tuple), 75, 3, at)
}

const fn first_half(tuple: usize) -> Piece {
    (Part::Tuple(tuple), 0, 45, 83)
}

const fn second_half(tuple: usize) -> Piece {
    (Part::Tuple(tuple), 45, 30, 83)
}

const WHOLE_CONSTANT: Piece = (Part::Constant, 4, 60, 8);
const CONSTANT_START: Piece = (Part::Constant, 4, 15, 113);
const CONSTANT_END: Piece = (Part::Constant, 19, 45, 83);
const MODE: Piece = (Part::Mode, 0, 4, 68);

const OPENING: &[Piece] = &[body(0), top(0, 0), (Part::Header, 0, 45, 83)];
const FIRST: Layout = (0x28, OPENING);
const SECOND: Layout = (0x20, &[body(1), top(1, 0), first_half(2)]);
const TO_FOUR: &[Piece] = &[body(3), top(3, 122), second_half(2), top(2, 125)];
const FIFTH: Layout = (0x60, &[body(4), top(4, 0), first_half(5)]);

/// By the number of tuples, less one.
const LAYOUTS: [&[Layout]; MOST_TUPLES] = [
    &[(0x08, OPENING)],
    &[FIRST, (0x03, &[body(1), top(1, 125)])],
    &[FIRST, SECOND, (0x04, &[WHOLE_CONSTANT, MODE, second_half(2), top(2, 125)])],
    &[FIRST, SECOND, (0x05, TO_FOUR)],
    &[
        FIRST,
        SECOND,
        (0x80, &[body(3), top(3, 3), second_half(2), top(2, 0), CONSTANT_START]),
        (0x10, &[body(4), top(4, 0), CONSTANT_END]),
    ],
    &[FIRST, SECOND, (0x01, TO_FOUR), FIFTH, (0x06, &[WHOLE_CONSTANT, MODE, second_half(5), top(5, 125)])],
    &[FIRST, SECOND, (0x01, TO_FOUR), FIFTH, (0x07, &[body(6), top(6, 122), second_half(5), top(5, 125)])],
    &[
        FIRST,
        SECOND,
        (0x01, TO_FOUR),
        FIFTH,
        (0xc0, &[body(6), top(6, 3), second_half(5), top(5, 0), CONSTANT_START]),
        (0x18, &[body(7), top(7, 0), CONSTANT_END]),
    ],
];

/// The tags of the quadwords of constants, by the number of tuples less one.
const POSITIONS: [&[u8]; MOST_TUPLES] = [&[0], &[1], &[3], &[2, 5], &[4, 8], &[7, 11, 14], &[6, 10, 13], &[9, 12]];

/// How many constants fit beside this many tuples, before any quadword of constants.
pub(super) fn free_constants(tuples: usize) -> usize {
    matches!(tuples, 3 | 5 | 6 | 8).into()
}

/// The only place that a relative constant is given. Beside five or eight tuples, the first has no mode.
pub(super) fn relative_place(tuples: usize) -> usize {
    matches!(tuples, 5 | 8).into()
}

/// Whether two constants cannot share a quadword in this order: the difference of their top bits would modify them.
pub(super) fn would_be_modified(first: u64, second: u64) -> bool {
    (1..8).contains(&difference(first, second))
}

fn difference(first: u64, second: u64) -> u64 {
    (first >> 60).wrapping_sub(second >> 60) & 15
}

fn low_bits(count: u32) -> u128 {
    (1 << count) - 1
}

impl Parts {
    pub(crate) fn pack(&self, out: &mut Vec<u8>) {
        let (layouts, free) = (LAYOUTS[self.tuples.len() - 1], free_constants(self.tuples.len()));
        let pairs = self.constants.get(free..).unwrap_or_default().chunks(2);
        let count = layouts.len() + pairs.len();
        let tuples = layouts.iter().map(|&(tag, pieces)| {
            pieces.iter().fold(tag.into(), |quadword: u128, &(part, from, width, to)| {
                let bits = match part {
                    Part::Tuple(index) => self.tuples[index],
                    Part::Header => self.header.into(),
                    Part::Constant => self.constants.first().copied().unwrap_or(0).into(),
                    Part::Mode => u128::from(RELATIVE) * u128::from(self.relative == Some(0)),
                };
                quadword | (bits >> from & low_bits(width)) << to
            })
        });
        let constants = pairs.enumerate().map(|(index, pair)| {
            let (mut first, second) = (pair[0], pair.get(1).copied().unwrap_or(pair[0] >> 60 << 60));
            if self.relative == Some(free + 2 * index) {
                first = first << 4 >> 4 | ((second >> 60) + RELATIVE) << 60;
            }
            let tag = CONSTANTS_TAG | u128::from(POSITIONS[self.tuples.len() - 1][index]);
            tag | u128::from(first >> 4) << 8 | u128::from(second >> 4) << 68
        });
        for (index, quadword) in tuples.chain(constants).enumerate() {
            out.extend((quadword | if index + 1 == count { STOP } else { 0 }).to_le_bytes());
        }
    }

    /// The clause at the start of `quadwords`, and how many it takes.
    pub(crate) fn unpack(quadwords: &[[u8; 16]]) -> Option<(Self, usize)> {
        let at = |index: usize| quadwords.get(index).map(|&bytes| u128::from_le_bytes(bytes));
        let fits = |layouts: &&[Layout]| {
            layouts.iter().enumerate().all(|(index, &(tag, pieces))| {
                let stop = if index + 1 == layouts.len() { STOP } else { 0 };
                let free = pieces.iter().fold(stop, |free, &(_, _, width, to)| free | low_bits(width) << to);
                at(index).is_some_and(|quadword| (quadword & !free) as u8 == tag)
            })
        };
        let count = LAYOUTS.iter().position(fits)? + 1;
        let mut parts = Self { tuples: vec![0; count], constants: vec![0; free_constants(count)], ..Self::default() };
        for (index, &(_, pieces)) in LAYOUTS[count - 1].iter().enumerate() {
            for &(part, from, width, to) in pieces {
                let bits = (at(index)? >> to & low_bits(width)) << from;
                match part {
                    Part::Tuple(index) => parts.tuples[index] |= bits,
                    Part::Header => parts.header = bits as u64,
                    Part::Constant => parts.constants[0] |= bits as u64,
                    Part::Mode => parts.note_mode(0, bits as u64)?,
                }
            }
        }
        let (mut size, mut positions) = (LAYOUTS[count - 1].len(), POSITIONS[count - 1].iter());
        while at(size - 1)? & STOP == 0 {
            let tag = CONSTANTS_TAG | u128::from(*positions.next()?);
            let quadword = at(size).filter(|quadword| quadword & 0xff & !STOP == tag)?;
            let pair = [8, 68].map(|start| ((quadword >> start) as u64) << 4);
            parts.note_mode(parts.constants.len(), difference(pair[0], pair[1]))?;
            parts.constants.extend(pair);
            size += 1;
        }
        Some((parts, size))
    }

    fn note_mode(&mut self, constant: usize, mode: u64) -> Option<()> {
        match mode {
            0 | 8.. => Some(()),
            RELATIVE => self.relative.replace(constant).is_none().then_some(()),
            _ => None,
        }
    }
}
