//! The structured SSA form that prismc optimizes.
//!
//! A [`Shader`] is one entry point with everything inlined: its [`Variable`]s and one [`Function`].
//!
//! - **Control flow** is a tree of [`Region`]s. A value is visible after its definition, in its own block and the
//!   blocks nested there, so dominance is scoping. Values leave a region only as its results.
//! - **Values** are scalars or short vectors. Matrices, arrays and structures exist only in memory.
//! - **There are no pointers.** An access names its variable and takes the indices as operands ([`Place`]).

mod alu;
mod builder;
mod divergence;
pub mod eval;
mod function;
mod ids;
mod image;
mod interface;
mod layout;
mod limits;
mod op;
mod shader;
mod subgroup;
mod text;
mod types;
mod verify;

pub use alu::{Alu, Signature};
pub use builder::Builder;
pub use divergence::Divergence;
pub use function::{Function, Inst, Region, RegionKind};
pub use ids::{Block, Id, IdVec, MemType, Pos, RegionId, Value, Var};
pub use image::{Dim, ImageArg, ImageArgs, ImageKind, ImageOp, ImageType};
pub use interface::{Builtin, Interpolation, Io, IoLeaf, Sampling, Slot};
pub use layout::{MemTypeKind, MemTypes, Member, PathLayout};
pub use limits::{Limit, Limits};
pub use op::{AtomicOp, Barrier, Derivative, Effects, Flags, MemoryKinds, Op, Place, Scope};
pub use shader::{Binding, Shader, SourcePosition, Space, Stage, VarFlags, Variable};
pub use subgroup::SubgroupOp;
pub use text::{ParseError, parse, parse_within};
pub use types::{Scalar, Type};
pub use verify::{VerifyError, verify};

/// Defines a plain enum together with the names that the text form uses.
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            /// Every variant, in order.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name in the text form.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            /// The variant with this name in the text form.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.name() == name)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}
