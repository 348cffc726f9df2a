//! The words of one function, into which instructions can still be inserted at earlier places.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Op;

use crate::Result;
use crate::binary::{MAX_INSTRUCTION_WORDS, encode};
use crate::error::ensure;

/// A place between two instructions, as an offset in the words that were written in order.
pub(super) type Position = u32;

type Key = SmallVec<[u32; 8]>;

#[derive(Clone, Copy, Debug)]
struct Insertion {
    /// Twice the position, plus one unless the instruction must lead its block.
    order: u64,
    start: u32,
    end: u32,
}

#[derive(Debug, Default)]
pub(super) struct Code {
    words: Vec<u32>,
    inserted: Vec<u32>,
    insertions: Vec<Insertion>,
    /// Where instructions go, if not to the end.
    pub cursor: Option<Position>,
    variables: Position,
    /// The results that can be used again, and from where on.
    available: FxHashMap<Key, (u32, Position)>,
    /// The keys of `available`, oldest first.
    offered: Vec<Key>,
    longest: usize,
}

impl Code {
    pub fn with_capacity(words: usize) -> Self {
        Self { words: Vec::with_capacity(words), inserted: Vec::with_capacity(words / 4), ..Self::default() }
    }

    /// The place after the last instruction.
    #[inline]
    pub fn position(&self) -> Position {
        self.cursor.unwrap_or(self.words.len() as u32)
    }

    #[inline]
    pub fn push(&mut self, op: Op, result: &[u32], operands: &[u32]) {
        self.longest = self.longest.max(result.len() + operands.len());
        match self.cursor {
            None => encode(&mut self.words, op, result, operands),
            Some(position) => self.insert(position, op, result, operands),
        }
    }

    /// Instructions at one position stay in the order that they came in, except that phis and variables go first.
    pub fn insert(&mut self, position: Position, op: Op, result: &[u32], operands: &[u32]) {
        self.longest = self.longest.max(result.len() + operands.len());
        let order = 2 * u64::from(position) + u64::from(!matches!(op, Op::Phi | Op::Variable));
        let start = self.inserted.len() as u32;
        encode(&mut self.inserted, op, result, operands);
        let end = self.inserted.len() as u32;
        match self.insertions.last_mut() {
            Some(last) if last.order == order => last.end = end,
            _ => self.insertions.push(Insertion { order, start, end }),
        }
    }

    /// Says that the function's variables belong here.
    pub fn mark_variables(&mut self) {
        self.variables = self.position();
    }

    pub fn add_variable(&mut self, operands: &[u32]) {
        self.insert(self.variables, Op::Variable, &[], operands);
    }

    /// Takes back the last instruction if it is a branch to `label`.
    pub fn undo_branch(&mut self, label: u32) -> bool {
        let is_last = self.words.ends_with(&[2 << 16 | Op::Branch as u32, label]);
        self.words.truncate(self.words.len() - if is_last { 2 } else { 0 });
        is_last
    }

    pub fn set_operand(&mut self, instruction: Position, index: usize, word: u32) {
        self.words[instruction as usize + 1 + index] = word;
    }

    /// The result that was offered under this key, if it dominates the place where instructions go.
    pub fn reuse(&self, key: &[u32]) -> Option<u32> {
        self.available.get(key).filter(|&&(_, from)| from <= self.position()).map(|&(id, _)| id)
    }

    /// Lets the last instruction's result be used again until the present scope ends.
    pub fn offer(&mut self, key: &[u32], id: u32) {
        self.available.insert(key.into(), (id, self.position()));
        self.offered.push(key.into());
    }

    pub fn begin_scope(&self) -> usize {
        self.offered.len()
    }

    pub fn end_scope(&mut self, scope: usize) {
        for key in self.offered.drain(scope..) {
            self.available.remove(&key);
        }
    }

    pub fn finish(&mut self, output: &mut Vec<u32>) -> Result<()> {
        ensure!(self.longest < MAX_INSTRUCTION_WORDS, "an instruction would be too long for SPIR-V");
        self.insertions.sort_by_key(|insertion| insertion.order);
        let mut copied = 0;
        for insertion in &self.insertions {
            let position = (insertion.order / 2) as usize;
            output.extend_from_slice(&self.words[copied..position]);
            output.extend_from_slice(&self.inserted[insertion.start as usize..insertion.end as usize]);
            copied = position;
        }
        output.extend_from_slice(&self.words[copied..]);
        Ok(())
    }
}
