//! Optimizes SPIR-V for Vulkan, for build scripts and engines. It needs no C++ compiler, and has none of prismc's back ends.
//!
//! ```
//! use prismc_spirv_opt::{Module, Options, optimize, words};
//!
//! # let module: [u32; 35] = [0x07230203, 0x10000, 0, 5, 0, 0x20011, 1, 0x3000e, 0, 1, 0x5000f, 5, 3, 0x6e69616d, 0,
//! #     0x60010, 3, 17, 1, 1, 1, 0x20013, 1, 0x30021, 2, 1, 0x50036, 1, 3, 0, 2, 0x200f8, 4, 0x100fd, 0x10038];
//! # let file_contents = module.map(u32::to_le_bytes).concat();
//! let words = words(&file_contents)?;
//! let small = optimize(&words, &Options::new().strip_debug(true))?;
//!
//! // One module, parsed once and specialized on several threads.
//! let module = &Module::parse(&words)?;
//! std::thread::scope(|scope| {
//!     for radius in [2, 4, 8] {
//!         scope.spawn(move || module.optimize(&Options::new().specialize(0, radius)));
//!     }
//! });
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The output keeps the module's entry points, version, capabilities and interface, used or not. Specialization
//! constants stay overridable unless the options fix them. No call starts a thread or needs a large stack.
//! A module that is past one of the [limits](Options::limit) is refused.

#![warn(missing_docs)]

use std::fmt::{self, Display};

use prismc_ir::{Limit, Limits};
use prismc_spirv::{ReadOptions, WriteOptions};

/// How to optimize.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    specialization: Vec<(u32, String)>,
    freezes_specialization: bool,
    writing: WriteOptions,
    limits: Limits,
}

impl Options {
    /// The default options, which strip nothing and fix no specialization constant.
    pub fn new() -> Self {
        Self::default()
    }

    /// Fixes the specialization constant with this id. The value is parsed by the constant's type. As in Vulkan, a
    /// module that lacks the constant is not affected.
    pub fn specialize(mut self, id: u32, value: impl Display) -> Self {
        self.specialization.push((id, value.to_string()));
        self
    }

    /// With `true`, fixes all other specialization constants at their defaults.
    pub fn freeze_specialization(mut self, freeze: bool) -> Self {
        self.freezes_specialization = freeze;
        self
    }

    /// With `true`, no optimization uses the freedoms that Vulkan gives floats. The driver still has them.
    pub fn exact_floats(mut self, exact: bool) -> Self {
        self.writing.exact_floats = exact;
        self
    }

    /// With `true`, leaves out names, source text and line information.
    pub fn strip_debug(mut self, strip: bool) -> Self {
        self.writing.strip_debug = strip;
        self
    }

    /// With `true`, leaves out the decorations that only reflection reads, such as HLSL semantics, and debug printing.
    pub fn strip_reflection(mut self, strip: bool) -> Self {
        self.writing.strip_reflection = strip;
        self
    }

    /// Changes the limit on `size` (in bytes), `entry-points`, `nesting`, or the instructions that come of `inlining` or
    /// `unrolling`. The defaults are well above what real shaders need.
    pub fn limit(mut self, name: &str, value: u64) -> Result<Self, Error> {
        self.limits.set(name, value).map_err(refusal)?;
        Ok(self)
    }
}

/// A parsed module, which can be optimized any number of times and on any number of threads.
#[derive(Debug)]
pub struct Module<'a> {
    indexed: prismc_spirv::Module<'a>,
    bytes: usize,
}

impl<'a> Module<'a> {
    /// Checks a module's outline and indexes it.
    pub fn parse(words: &'a [u32]) -> Result<Self, Error> {
        Ok(Self { indexed: prismc_spirv::Module::parse(words).map_err(Error)?, bytes: size_of_val(words) })
    }

    /// The optimized module. The same options always give the same words.
    pub fn optimize(&self, options: &Options) -> Result<Vec<u32>, Error> {
        let Options { ref specialization, freezes_specialization, writing, limits } = *options;
        limits.check(Limit::Size, self.bytes).map_err(refusal)?;
        let keep_specialization = !freezes_specialization;
        let reading =
            ReadOptions { overrides: specialization, keep_specialization, for_spirv: true, value_names: false, limits };
        let settings = prismc_opt::Settings { exact_floats: writing.exact_floats, limits, ..Default::default() };
        limits.with_stack(|| {
            let mut programs = Vec::new();
            for entry in 0..self.indexed.entry_points().len() {
                let mut program = self.indexed.read(entry, &reading).map_err(Error)?;
                prismc_opt::optimize(&mut program.shader, &settings);
                programs.push(program);
            }
            self.indexed.write(&programs, writing).map_err(Error)
        })
    }
}

/// Parses and optimizes a module.
pub fn optimize(words: &[u32], options: &Options) -> Result<Vec<u32>, Error> {
    Module::parse(words)?.optimize(options)
}

/// The words of a module's file, which may have either byte order.
pub fn words(bytes: &[u8]) -> Result<Vec<u32>, Error> {
    prismc_spirv::words(bytes).map_err(Error)
}

/// A module is malformed or uses something that is not supported, it is past a limit, or a value does not fit its constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(prismc_spirv::Error);

fn refusal(message: String) -> Error {
    Error(prismc_spirv::Error::new(message))
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}
