//! Bounds on what a shader may ask of the compiler. `docs/robustness.md` lists them.

use std::ops::Index;

crate::named_enum! {
    /// Something that a hostile shader could make as large as it likes.
    pub enum Limit {
        /// The bytes of an input file.
        Size = "size",
        /// The entry points of a module, each of which is read from the module's start.
        EntryPoints = "entry-points",
        /// How deeply control flow and calls nest.
        Nesting = "nesting",
        /// The instructions that inlining and the splitting of aggregates add to a module.
        Inlining = "inlining",
        /// The instructions that unrolling lets a shader grow to.
        Unrolling = "unrolling",
        /// The instructions of one run in the interpreter or a simulator, summed over the lanes.
        Steps = "steps",
    }
}

impl Limit {
    pub const fn default_value(self) -> u64 {
        match self {
            Self::Size => 64 << 20,
            Self::EntryPoints => 1024,
            Self::Nesting => 256,
            Self::Inlining => 1 << 21,
            Self::Unrolling => 1 << 17,
            Self::Steps => 1_000_000_000,
        }
    }

    /// Beyond this, ids would not fit in 32 bits, or the stack could not be mapped.
    const fn largest(self) -> u64 {
        match self {
            Self::Nesting => 10_000,
            Self::Steps => u64::MAX,
            _ => 1 << 30,
        }
    }
}

/// The value of each [`Limit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits([u64; Limit::ALL.len()]);

impl Default for Limits {
    fn default() -> Self {
        Self(std::array::from_fn(|index| Limit::ALL[index].default_value()))
    }
}

impl Index<Limit> for Limits {
    type Output = u64;

    fn index(&self, limit: Limit) -> &u64 {
        &self.0[limit as usize]
    }
}

impl Limits {
    /// Sets the limit that a user names.
    pub fn set(&mut self, name: &str, value: u64) -> Result<(), String> {
        let names = || Vec::from_iter(Limit::ALL.iter().map(|limit| limit.name())).join(", ");
        let limit =
            Limit::from_name(name).ok_or_else(|| format!("unknown limit `{name}`; the limits are: {}", names()))?;
        if value > limit.largest() {
            return Err(format!("the limit `{limit}` can be at most {}", limit.largest()));
        }
        self.0[limit as usize] = value;
        Ok(())
    }

    /// Refuses an amount that is past its limit.
    #[inline]
    pub fn check(&self, limit: Limit, amount: usize) -> Result<(), String> {
        if amount as u64 <= self[limit] { Ok(()) } else { Err(self.refusal(limit)) }
    }

    /// The message for a shader that is past a limit.
    #[cold]
    pub fn refusal(&self, limit: Limit) -> String {
        let value = self[limit];
        let what = match limit {
            Limit::Size => format!("the input has more than {value} bytes"),
            Limit::EntryPoints => format!("the module has more than {value} entry points"),
            Limit::Nesting => format!("the shader is nested more than {value} deep"),
            Limit::Inlining => format!("expanding calls and aggregates adds more than {value} instructions"),
            Limit::Unrolling => format!("unrolling gives more than {value} instructions"),
            Limit::Steps => format!("the run takes more than {value} steps"),
        };
        format!("{what} (the limit `{limit}`)")
    }

    /// Runs `work`, which recurses over nested regions, on a new stack if the caller's has too little left.
    pub fn with_stack<T>(&self, work: impl FnOnce() -> T) -> T {
        // Frames are several times as large without optimization.
        const LEVEL_BYTES: usize = if cfg!(debug_assertions) { 64 << 10 } else { 12 << 10 };
        /// For the levels that passes add, and for what does not recurse.
        const BASE_LEVELS: usize = 192;
        let needed = (BASE_LEVELS + self[Limit::Nesting].max(Limit::Nesting.default_value()) as usize) * LEVEL_BYTES;
        // The spare half lets nested calls stay on the new stack.
        stacker::maybe_grow(needed, 2 * needed, work)
    }
}
