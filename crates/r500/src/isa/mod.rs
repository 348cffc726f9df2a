//! The instruction words of both units, and the file that holds a program. `docs/r500.md` gives its layout.

mod fields;
pub mod fragment;
mod listing;
pub mod vertex;

use fields::{Encoded, mnemonics};
use prismc_ir::Stage;
use prismc_machine::target::TargetError;

const VERTEX_MAGIC: u32 = u32::from_le_bytes(*b"R5VP");
const FRAGMENT_MAGIC: u32 = u32::from_le_bytes(*b"R5FP");
/// The bit of `US_CONFIG` that makes zero times anything zero.
const LEGACY_MULTIPLY: u32 = 2;
/// The magic word, the number of instructions, and two words of state.
pub(crate) const HEADER_WORDS: usize = 4;
/// The channel that the alpha unit writes.
pub(crate) const ALPHA: u8 = 3;

mnemonics! {
    /// What one lane of an operand reads.
    pub enum Select {
        X "x",
        Y "y",
        Z "z",
        W "w",
        Zero "0",
        /// Only in the fragment unit.
        Half "h",
        One "1",
        Unused "_",
    }
}

impl Select {
    pub(crate) const CHANNELS: [Self; 4] = [Self::X, Self::Y, Self::Z, Self::W];

    pub(crate) fn channel(self) -> Option<u8> {
        (self as u8 <= ALPHA).then_some(self as u8)
    }

    /// The number that it stands for, if it reads no register.
    pub(crate) fn number(self) -> Option<f32> {
        match self {
            Self::Zero => Some(0.0),
            Self::Half => Some(0.5),
            Self::One => Some(1.0),
            _ => None,
        }
    }
}

mnemonics! {
    /// A comparison with zero.
    pub enum Test {
        Equal "eq",
        Less "lt",
        GreaterOrEqual "ge",
        NotEqual "ne",
        /// Only in the vertex engine.
        Greater "gt",
    }
}

impl Test {
    pub(crate) fn holds(self, a: f32, b: f32) -> bool {
        match self {
            Self::Equal => a == b,
            Self::Less => a < b,
            Self::GreaterOrEqual => a >= b,
            Self::NotEqual => a != b,
            Self::Greater => a > b,
        }
    }
}

/// The channels in a write mask.
pub(crate) fn channels(mask: u8) -> impl Iterator<Item = u8> + Clone {
    (0..4).filter(move |channel| mask >> channel & 1 != 0)
}

#[derive(Clone, Debug, PartialEq)]
pub enum Program {
    Vertex(vertex::Program),
    Fragment(fragment::Program),
}

fn decode_all<const N: usize, T: Encoded<N>>(words: &[u32], what: &str) -> Result<Vec<T>, TargetError> {
    let decode =
        |(index, &words)| T::decode(words).map_err(|why| TargetError::BadCode(format!("{what} {index}: {why}")));
    words.as_chunks().0.iter().enumerate().map(decode).collect()
}

impl Program {
    pub(crate) fn stage(&self) -> Stage {
        match self {
            Self::Vertex(_) => Stage::Vertex,
            Self::Fragment(_) => Stage::Fragment,
        }
    }

    pub fn instruction_count(&self) -> usize {
        match self {
            Self::Vertex(program) => program.instructions.len(),
            Self::Fragment(program) => program.instructions.len(),
        }
    }

    pub(crate) fn instruction_bytes(&self) -> usize {
        4 * if self.stage() == Stage::Vertex { vertex::WORDS } else { fragment::WORDS }
    }

    /// The program must be within the hardware's limits.
    pub fn encode(&self) -> Vec<u8> {
        let count = self.instruction_count() as u32;
        let mut words = Vec::new();
        match self {
            Self::Vertex(program) => {
                words.extend([VERTEX_MAGIC, count, program.loops.len() as u32, 0]);
                words.extend(program.instructions.iter().flat_map(|instruction| instruction.encode()));
                words.extend(program.loops.iter().flat_map(|range| range.encode()));
            }
            Self::Fragment(program) => {
                let config = if program.legacy_multiply { LEGACY_MULTIPLY } else { 0 };
                words.extend([FRAGMENT_MAGIC, count, config, program.loop_turns.into()]);
                words.extend(program.instructions.iter().flat_map(|instruction| instruction.encode()));
            }
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, TargetError> {
        let bad = |why: &str| Err(TargetError::BadCode(why.to_owned()));
        let words = Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
        let [magic @ (VERTEX_MAGIC | FRAGMENT_MAGIC), count, first, second, ref rest @ ..] = words[..] else {
            return bad("R500 code starts with `R5VP` or `R5FP` and three words");
        };
        let (count, is_vertex) = (count as usize, magic == VERTEX_MAGIC);
        let (code_words, loop_words) = match is_vertex {
            true => (count * vertex::WORDS, first as usize * vertex::LOOP_WORDS),
            false => (count * fragment::WORDS, 0),
        };
        let size = 4 * (HEADER_WORDS + code_words + loop_words);
        if bytes.len() != size {
            return bad(&format!("the header describes {size} bytes, and there are {}", bytes.len()));
        } else if count == 0 {
            return bad("the code has no instructions");
        }
        let (code, loops) = rest.split_at(code_words);
        let program = match (is_vertex, first, u8::try_from(second)) {
            (true, _, Ok(0)) => Self::Vertex(vertex::Program {
                instructions: decode_all(code, "instruction")?,
                loops: decode_all(loops, "loop")?,
            }),
            (false, 0 | LEGACY_MULTIPLY, Ok(loop_turns)) => Self::Fragment(fragment::Program {
                instructions: decode_all(code, "instruction")?,
                legacy_multiply: first != 0,
                loop_turns,
            }),
            _ => return bad("the header has state that is not supported"),
        };
        let stays_inside = match &program {
            Self::Vertex(program) => program
                .loops
                .iter()
                .all(|it| it.before < it.first && it.first <= it.last && usize::from(it.last) < count),
            Self::Fragment(program) => program.flow().all(|flow| usize::from(flow.target) < count),
        };
        if stays_inside { Ok(program) } else { bad("a jump or a loop leads out of the program") }
    }
}
