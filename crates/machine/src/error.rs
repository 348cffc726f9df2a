//! What can go wrong between selection and emission.

/// Why a function got no registers.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The input breaks a rule of the machine IR: a fault in the target's instruction selection.
    #[error("invalid machine IR: {0}")]
    Invalid(String),
    /// One instruction needs more registers than the shader may have, or its fixed registers leave no room.
    #[error("an instruction needs more `{file}` registers than there are")]
    OutOfRegisters {
        /// The [`crate::FileInfo::name`].
        file: &'static str,
    },
    /// The checker found that the allocated code differs from the input: a fault in this crate.
    #[error("wrong register allocation: {0}")]
    Miscompiled(String),
}
