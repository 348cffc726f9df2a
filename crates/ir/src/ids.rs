//! Dense 32-bit ids, and the tables that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// An index into an [`IdVec`].
pub trait Id: Copy {
    /// The id of the entry at `index`.
    fn new(index: usize) -> Self;
    /// The position of this id's entry.
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }
            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// An instruction, and the value that it defines.
    Value,
    /// A list of instructions: the function's body, or one arm of a region.
    Block,
    /// An `if`, `switch`, `loop` or `scope`.
    RegionId,
    /// A variable.
    Var,
    /// The type of something in memory.
    MemType,
    /// An entry of [`Shader::positions`](crate::Shader::positions). The default means "unknown".
    Pos,
}

/// A `Vec` indexed by one kind of id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdVec<K, V> {
    entries: Vec<V>,
    key: PhantomData<K>,
}

impl<K, V> Default for IdVec<K, V> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<K, V> From<Vec<V>> for IdVec<K, V> {
    fn from(entries: Vec<V>) -> Self {
        Self { entries, key: PhantomData }
    }
}

impl<K: Id, V> IdVec<K, V> {
    /// A table of `len` copies of `value`.
    pub fn filled(len: usize, value: V) -> Self
    where
        V: Clone,
    {
        vec![value; len].into()
    }

    /// Appends an entry and returns its id.
    #[inline]
    pub fn push(&mut self, value: V) -> K {
        self.entries.push(value);
        K::new(self.entries.len() - 1)
    }

    /// The entry of `key`, if the table reaches that far.
    pub fn get(&self, key: K) -> Option<&V> {
        self.entries.get(key.index())
    }

    /// Every id, in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + use<K, V> {
        (0..self.entries.len()).map(K::new)
    }

    /// Every entry with its id.
    pub fn pairs(&self) -> impl DoubleEndedIterator<Item = (K, &V)> {
        self.entries.iter().enumerate().map(|(index, value)| (K::new(index), value))
    }
}

impl<K, V> std::ops::Deref for IdVec<K, V> {
    type Target = Vec<V>;
    fn deref(&self) -> &Vec<V> {
        &self.entries
    }
}

impl<K, V> std::ops::DerefMut for IdVec<K, V> {
    fn deref_mut(&mut self) -> &mut Vec<V> {
        &mut self.entries
    }
}

impl<K: Id, V> Index<K> for IdVec<K, V> {
    type Output = V;
    #[inline]
    fn index(&self, key: K) -> &V {
        &self.entries[key.index()]
    }
}

impl<K: Id, V> IndexMut<K> for IdVec<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.entries[key.index()]
    }
}
