//! The binary form: words, instructions, and tables indexed by id.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use spirv::{MAGIC_NUMBER, Op};

use crate::Result;
use crate::error::{ensure, error};

/// The words before the first instruction.
pub(crate) const HEADER_WORDS: usize = 5;
/// The most words that an instruction can have.
pub(crate) const MAX_INSTRUCTION_WORDS: usize = 0xffff;

/// Whether `bytes` start like a SPIR-V module of either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// The words of a module of either byte order.
pub fn words(bytes: &[u8]) -> Result<Vec<u32>> {
    ensure!(is_spirv(bytes), "not a SPIR-V module: the magic number is missing");
    let (words, rest) = bytes.as_chunks();
    if !rest.is_empty() {
        return Err(error!("the module ends in the middle of a word").at(words.len()));
    }
    Ok(if words[0] == MAGIC_NUMBER.to_le_bytes() {
        words.iter().copied().map(u32::from_le_bytes).collect()
    } else {
        words.iter().copied().map(u32::from_be_bytes).collect()
    })
}

/// The core opcodes by number. `Op::from_u32` tries its many ranges in turn, which shows in a profile.
static CORE_OPS: LazyLock<[Option<Op>; 404]> =
    LazyLock::new(|| std::array::from_fn(|number| Op::from_u32(number as u32)));

/// One instruction, borrowed from the module.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<'a> {
    pub op: Op,
    /// The offset of its first word.
    pub at: usize,
    /// The words after the first, the result's type and id included.
    pub operands: &'a [u32],
}

impl<'a> Instruction<'a> {
    #[inline]
    pub fn decode(words: &'a [u32], at: usize) -> Result<Self> {
        let first = words.get(at).copied().unwrap_or(0);
        let (count, opcode) = ((first >> 16) as usize, first & 0xffff);
        let op = CORE_OPS.get(opcode as usize).copied().unwrap_or_else(|| Op::from_u32(opcode));
        match (words.get(at + 1..at + count), op) {
            (Some(operands), Some(op)) => Ok(Self { op, at, operands }),
            (Some(_), None) => Err(error!("opcode {opcode} is unknown").at(at)),
            (None, _) if count == 0 => Err(error!("an instruction has a length of zero").at(at)),
            (None, _) => Err(error!("the module ends in the middle of an instruction").at(at)),
        }
    }

    /// The offset of the next instruction.
    #[inline]
    pub fn end(&self) -> usize {
        self.at + 1 + self.operands.len()
    }

    #[inline]
    pub fn word(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| self.too_short())
    }

    /// The operands from `index` on.
    #[inline]
    pub fn rest(&self, index: usize) -> Result<&'a [u32]> {
        self.operands.get(index..).ok_or_else(|| self.too_short())
    }

    /// The words of the string that starts at `index`.
    pub fn string_length(&self, index: usize) -> Result<usize> {
        let last = self.rest(index)?.iter().position(|word| word.to_le_bytes().contains(&0));
        Ok(last.ok_or_else(|| self.too_short())? + 1)
    }

    /// The string that starts at `index`, and the operands after it.
    pub fn string(&self, index: usize) -> Result<(String, &'a [u32])> {
        let (words, rest) = self.rest(index)?.split_at(self.string_length(index)?);
        let mut bytes = Vec::with_capacity(4 * words.len());
        bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0));
        let text = String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned());
        Ok((text, rest))
    }

    #[cold]
    fn too_short(&self) -> crate::Error {
        error!("Op{:?} has too few operands", self.op).at(self.at)
    }
}

/// Decodes the instructions in a range of words, up to and including the first bad one.
pub(crate) fn instructions(
    words: &[u32],
    range: std::ops::Range<usize>,
) -> impl Iterator<Item = Result<Instruction<'_>>> {
    let mut at = range.start;
    std::iter::from_fn(move || {
        let decoded = (at < range.end).then(|| Instruction::decode(words, at))?;
        at = decoded.as_ref().map_or(range.end, Instruction::end);
        Some(decoded)
    })
}

/// Appends an instruction whose operands come in two parts.
#[inline]
pub(crate) fn encode(words: &mut Vec<u32>, op: Op, first: &[u32], rest: &[u32]) {
    let count = 1 + first.len() + rest.len();
    words.reserve(count);
    words.push((count as u32) << 16 | op as u32);
    words.extend_from_slice(first);
    words.extend_from_slice(rest);
}

/// A string as operands.
pub(crate) fn string_words(text: &str) -> Vec<u32> {
    let mut words = vec![0; text.len() / 4 + 1];
    text.bytes().enumerate().for_each(|(index, byte)| words[index / 4] |= u32::from(byte) << (index % 4 * 8));
    words
}

/// A table indexed by id. The header's bound may be a lie, so the dense part is never longer than the module, and ids
/// past it go to a map.
#[derive(Clone, Debug)]
pub(crate) struct IdMap<T> {
    dense: Vec<T>,
    sparse: FxHashMap<u32, T>,
}

impl<T: Copy + Default> IdMap<T> {
    /// A table of defaults for a module whose header is complete.
    pub fn for_module(words: &[u32]) -> Self {
        Self { dense: vec![T::default(); words.len().min(words[3] as usize)], sparse: FxHashMap::default() }
    }

    #[inline]
    pub fn get(&self, id: u32) -> T {
        match self.dense.get(id as usize) {
            Some(&entry) => entry,
            None => self.sparse.get(&id).copied().unwrap_or_default(),
        }
    }

    #[inline]
    pub fn entry(&mut self, id: u32) -> &mut T {
        match self.dense.get_mut(id as usize) {
            Some(entry) => entry,
            None => self.sparse.entry(id).or_default(),
        }
    }
}
