//! What can go wrong between selection and emission.

use crate::{File, Function, Registers};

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
    /// So much of a wave file is spilled that the registers which hold it leave too few for the lanes' own values.
    #[error("the spills of another file take too many `{file}` registers")]
    TooManySpills {
        /// The [`crate::FileInfo::name`] of the lane file.
        file: &'static str,
    },
    /// The sets of live temporaries would take too much memory.
    #[error("too many temporaries are live across too many blocks")]
    TooMuchLive,
    /// The checker found that the allocated code differs from the input: a fault in this crate.
    #[error("wrong register allocation: {0}")]
    Miscompiled(String),
}

impl Error {
    /// The error for a file that is full. The shader is to blame if most of the file is reserved, and else prismc is.
    pub(crate) fn full<Op>(func: &Function<Op>, registers: &Registers, file: File) -> Error {
        let info = registers.file(file);
        if 2 * func.reserved_units(file) > info.capacity().into() {
            Error::TooManySpills { file: info.name }
        } else {
            Error::OutOfRegisters { file: info.name }
        }
    }
}
