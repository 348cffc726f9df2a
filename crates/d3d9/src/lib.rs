//! Reads Direct3D 9 shader bytecode into prismc's IR. `docs/d3d9.md` gives the arithmetic and the binding layout.
//!
//! ```
//! // ps_1_1; mov r0, v0
//! let tokens = [0xffff_0101_u32, 0x0000_0001, 0x800f_0000, 0x90e4_0000, 0x0000_ffff];
//! let program = prismc_d3d9::Program::decode(tokens.map(u32::to_le_bytes).as_flattened())?;
//! assert_eq!(program.to_string(), "ps_1_1\nmov r0, v0\n");
//! let shader = program.translate(&Default::default())?.shader;
//! # Ok::<(), prismc_d3d9::Error>(())
//! ```

mod decode;
mod error;
mod instruction;
mod listing;
mod opcode;
mod semantic;
mod state;
mod table;
mod translate;
mod validate;

use prismc_ir::{Limits, Shader, Var};

pub use decode::is_bytecode;
pub use error::{Error, Result};

/// A token stream that has been decoded and validated. It prints as assembly.
#[derive(Clone, Debug)]
pub struct Program {
    version: instruction::Version,
    instructions: Vec<instruction::Instruction>,
    /// Empty unless a comment holds a constant table.
    table: Vec<table::Entry>,
}

/// How to translate a program.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Fixed values for what Direct3D sets at run time, by register (`c7`, `i0`, `b3`, `s1`, `t1`) or by its name in the
    /// constant table. Keys that mean nothing to the program are ignored.
    pub overrides: &'a [(String, String)],
    /// A file name for the program's assembly. With one, instructions get their lines there as source positions.
    pub listing_name: Option<&'a str>,
    pub limits: Limits,
}

/// A program in IR.
#[derive(Clone, Debug)]
pub struct Translation {
    pub shader: Shader,
    /// The names of the members of each block of constants.
    pub member_names: Vec<(Var, Vec<String>)>,
}

impl Program {
    /// Reads a token stream of either byte order, up to its end token.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let program = decode::program(bytes)?;
        validate::program(&program)?;
        Ok(program)
    }

    /// The unoptimized IR.
    pub fn translate(&self, options: &Options) -> Result<Translation> {
        translate::program(self, options)
    }
}
