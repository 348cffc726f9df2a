//! Reads SPIR-V into prismc's IR and writes it back.
//!
//! ```
//! use prismc_spirv::{Module, ReadOptions};
//!
//! fn rewrite(bytes: &[u8]) -> prismc_spirv::Result<Vec<u32>> {
//!     let words = prismc_spirv::words(bytes)?;
//!     let module = Module::parse(&words)?;
//!     let options = ReadOptions { keep_specialization: true, for_spirv: true, ..ReadOptions::default() };
//!     let program = module.read(module.find_entry_point(None)?, &options)?;
//!     // `program.shader` can be optimized here.
//!     module.write(&[program], Default::default())
//! }
//! ```

mod binary;
mod defaults;
mod error;
mod grammar;
mod module;
mod opcodes;
mod read;
mod sources;
mod standalone;
mod template;
mod validate;
mod write;

use prismc_ir::{Flags, Limits, MemType, Shader, Value, Var};
use rustc_hash::FxHashMap;

pub use binary::{is_spirv, words};
pub use error::{Error, Result};
pub use module::{EntryPoint, Module};
pub use standalone::write_standalone;

/// How to read an entry point.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions<'a> {
    /// Values for specialization constants, by `SpecId`. Each is parsed by its constant's type. As in Vulkan, an id
    /// that the module does not have is ignored.
    pub overrides: &'a [(u32, String)],
    /// Keeps the other specialization constants overridable. Otherwise they get their defaults.
    pub keep_specialization: bool,
    /// The shader will only be written as SPIR-V again, so what the IR lacks is carried along and is no error.
    pub for_spirv: bool,
    /// Fills in [`Program::value_names`], and names every local variable.
    pub value_names: bool,
    pub limits: Limits,
}

/// How to write a module.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions {
    /// Leaves out names, source text and line information.
    pub strip_debug: bool,
    /// Leaves out the decorations that only reflection reads, debug printing, and their extensions.
    pub strip_reflection: bool,
    /// Forms no matrix products, whose sums a driver does in an order of its own.
    pub exact_floats: bool,
}

/// An entry point in IR.
#[derive(Clone, Debug)]
pub struct Program {
    pub shader: Shader,
    pub origin: Origin,
    /// The debug names of scalars and vectors, if they were asked for.
    pub value_names: Vec<(Value, String)>,
}

/// What ties a shader to the module that it was read from.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The index of the entry point.
    entry: usize,
    /// The id of each variable that the module declares outside functions, except for those that became local.
    variables: Vec<(Var, u32)>,
    /// For the key of each `Op::Spec`: the constant's id, and the component if that is a vector.
    specs: Vec<(u32, Option<u8>)>,
    /// The specialization constants that were given a value: their ids and bits.
    frozen: FxHashMap<u32, u64>,
    /// The id of the length of each overridable array, and of the type behind each address and opaque type.
    type_operands: FxHashMap<MemType, u32>,
    /// What each `Op::Opaque` stands for.
    templates: Vec<template::Template>,
    /// The freedoms of undecorated arithmetic at 16, 32 and 64 bits.
    default_freedoms: [Flags; 3],
    /// Some conversion asks for rounding to nearest even, which a device need not do otherwise.
    states_rounding: bool,
}
