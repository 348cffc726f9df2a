//! What has been selected so far.

use std::hash::Hash;

use prismc_ir::{Function, IdVec, Value};
use rustc_hash::FxHashMap;

/// The parts that each value of the IR has become, such as its words.
pub struct Homes<T> {
    starts: IdVec<Value, u32>,
    parts: Vec<T>,
}

const UNDEFINED: u32 = u32::MAX;

impl<T: Copy> Homes<T> {
    pub fn new(func: &Function) -> Self {
        Self { starts: IdVec::filled(func.insts.len(), UNDEFINED), parts: Vec::with_capacity(func.insts.len()) }
    }

    pub fn is_defined(&self, value: Value) -> bool {
        self.starts[value] != UNDEFINED
    }

    pub fn define(&mut self, value: Value, parts: impl IntoIterator<Item = T>) {
        self.starts[value] = self.parts.len() as u32;
        self.parts.extend(parts);
    }

    #[inline]
    pub fn part(&self, value: Value, index: usize) -> T {
        self.parts[self.starts[value] as usize + index]
    }
}

/// What has been computed in the open blocks, and so can be used again.
pub struct Known<K, V> {
    entries: FxHashMap<K, V>,
    order: Vec<K>,
}

impl<K, V> Default for Known<K, V> {
    fn default() -> Self {
        Self { entries: FxHashMap::default(), order: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash, V> Known<K, V> {
    /// Taken when a block starts.
    pub fn mark(&self) -> usize {
        self.order.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        self.order.drain(mark..).for_each(|key| drop(self.entries.remove(&key)));
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.entries.get(key)
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.entries.insert(key, value);
        self.order.push(key);
    }

    /// What is known for `key`, computed now if need be. `compute` takes the whole selector, which owns the `table`.
    pub fn once<S>(
        selector: &mut S,
        table: impl Fn(&mut S) -> &mut Self,
        key: K,
        compute: impl FnOnce(&mut S) -> V,
    ) -> V
    where
        V: Clone,
    {
        table(selector).entries.get(&key).cloned().unwrap_or_else(|| {
            let value = compute(selector);
            table(selector).insert(key, value.clone());
            value
        })
    }
}
