//! An optimizing GPU shader compiler and offline analyzer.
//!
//! Open a [`Source`] with some [`Options`], take an [`EntryPoint`] of it, and compile that for a [`Target`]:
//!
//! ```
//! use prismc::{Options, Source, Target};
//!
//! let text = r#"prismc-ir 1
//!     compute "main" workgroup(1, 1, 1)
//!     @data = storage {f32} binding(0, 0)
//!     %x = load @data[0]
//!     %square = fmul %x, %x
//!     store @data[0], %square
//!     return
//! "#;
//! let source = Source::from_bytes("square.ir", text.as_bytes(), &Options::new())?;
//! for target in Target::all() {
//!     let compiled = source.only_entry_point()?.compile(target)?;
//!     println!("{}", compiled.assembly()?);
//!     for program in compiled.programs() {
//!         println!("{}: {:?}", program.name(), program.statistics()?);
//!     }
//! }
//! # Ok::<(), prismc::Error>(())
//! ```
//!
//! [`Source::to_spirv`] gives optimized SPIR-V, [`EntryPoint::run`] executes a compute shader, and
//! [`EntryPoint::check`] compares the compiler's output with its input on seeded workloads.
//!
//! # Features
//!
//! SPIR-V, Direct3D 9 bytecode and IR text are always read, and SPIR-V is always written. All features are on by default.
//! With `default-features = false`, choose among these:
//!
//! | Feature | Adds |
//! |---|---|
//! | `amd`, `mali`, `intel`, `agx`, `r500` | the targets of one family; `targets` stands for all five |
//! | `glsl` | GLSL input, through glslang. It needs a C++ compiler |
//! | `wgsl` | WGSL input, through naga |
//! | `explain` | `Explanation`, which says where a shader's cost comes from |
//! | `vulkan` | checks on a Vulkan device, which is loaded at run time |
//! | `cli` | the command, with `explain` and `vulkan` |
//!
//! # Threads and limits
//!
//! Every type can be shared between threads, and no call starts a thread of its own. A call that finds too little stack
//! left maps one for as long as it runs. Shaders that are past one of the [limits](Options::limit) are refused.

#![warn(missing_docs)]

mod check;
mod compile;
#[cfg(feature = "vulkan")]
mod device;
mod entry_point;
mod error;
#[cfg(feature = "explain")]
mod explain;
mod input_size;
mod link;
mod named_options;
mod options;
mod program;
mod raw;
mod run;
mod source;
mod subject;
mod target;

pub use check::{Comparison, Verdict};
pub use compile::Compiled;
#[cfg(feature = "vulkan")]
pub use device::Device;
pub use entry_point::EntryPoint;
pub use error::Error;
#[cfg(feature = "explain")]
pub use explain::Explanation;
pub use options::Options;
pub use program::{Preload, Program};
pub use raw::RawCode;
pub use run::Dispatch;
pub use source::Source;
pub use target::{Pass, Target};
