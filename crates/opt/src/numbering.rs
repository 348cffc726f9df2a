//! The scoped hash table behind value numbering. It holds ids only: the keys are the instructions themselves.

use std::hash::{Hash, Hasher};

use prismc_ir::{Op, Type, Value};
use rustc_hash::FxHasher;

const END: u32 = u32::MAX;

struct Entry {
    value: Value,
    hash: u32,
    /// The entry that was first in the bucket before this one.
    next: u32,
}

/// Chained buckets over a stack of entries, so that leaving a block is popping.
pub(crate) struct Numbering {
    buckets: Vec<u32>,
    entries: Vec<Entry>,
}

impl Numbering {
    pub fn with_capacity(values: usize) -> Self {
        Self { buckets: vec![END; (2 * values).next_power_of_two().max(64)], entries: Vec::with_capacity(values) }
    }

    #[inline]
    pub fn hash(op: Op, ty: Type, args: &[Value]) -> u32 {
        let mut hasher = FxHasher::default();
        match op {
            Op::Alu(alu) => hasher.write_u32((alu as u32) << 8 | ty.scalar as u32),
            _ => op.hash(&mut hasher),
        }
        args.iter().for_each(|arg| hasher.write_u32(arg.0));
        hasher.finish() as u32
    }

    /// The latest value with this hash that `matches`.
    #[inline]
    pub fn find(&self, hash: u32, matches: impl Fn(Value) -> bool) -> Option<Value> {
        let mut index = self.buckets[self.bucket(hash)];
        while let Some(entry) = self.entries.get(index as usize) {
            if entry.hash == hash && matches(entry.value) {
                return Some(entry.value);
            }
            index = entry.next;
        }
        None
    }

    #[inline]
    pub fn insert(&mut self, hash: u32, value: Value) {
        if self.entries.len() == self.buckets.len() {
            self.grow();
        }
        let bucket = self.bucket(hash);
        let next = std::mem::replace(&mut self.buckets[bucket], self.entries.len() as u32);
        self.entries.push(Entry { value, hash, next });
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Forgets all but the first `len` entries.
    pub fn truncate(&mut self, len: usize) {
        let mask = self.buckets.len() - 1;
        for entry in self.entries.drain(len..).rev() {
            self.buckets[entry.hash as usize & mask] = entry.next;
        }
    }

    #[inline]
    fn bucket(&self, hash: u32) -> usize {
        hash as usize & (self.buckets.len() - 1)
    }

    #[cold]
    fn grow(&mut self) {
        let old = std::mem::replace(self, Self::with_capacity(2 * self.entries.len()));
        old.entries.iter().for_each(|entry| self.insert(entry.hash, entry.value));
    }
}
