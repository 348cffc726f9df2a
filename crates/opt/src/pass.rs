//! The names of the optimizations, and the settings that switch and watch them.

use prismc_ir::Shader;

use crate::Remarks;

macro_rules! passes {
    ($($variant:ident $name:literal $description:literal;)*) => {
        /// An optimization that can be turned off. Several may share one sweep over the code.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Pass { $(#[doc = $description] $variant,)* }

        impl Pass {
            /// Every pass, in about the order in which they first run.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name on the command line.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What it does, in one line.
            pub const fn description(self) -> &'static str {
                match self { $(Self::$variant => $description,)* }
            }
        }
    };
}

passes! {
    PromoteVariables "promote-variables" "Splits local variables and keeps their parts in SSA values";
    Fold "fold" "Computes operations on constants, and reads constant tables";
    Algebra "algebra" "Applies the algebraic rules";
    NumberValues "number-values" "Merges equal computations and equal reads of memory that cannot change";
    DeadCode "dead-code" "Removes unused values, loop parameters, results, regions and stores";
    ShrinkPhis "shrink-phis" "Drops the unread channels of vectors carried round a loop or out of a branch";
    SimplifyRegions "simplify-regions" "Resolves known branches, and turns early exits into plain nesting";
    Unroll "unroll" "Unrolls loops whose trip count is known";
    SelectArrays "select-arrays" "Keeps small, dynamically indexed arrays in values, and picks with selects";
    ForwardMemory "forward-memory" "Reuses loaded and stored values, and removes overwritten stores";
    Flatten "flatten" "Replaces cheap branches with selects";
    HoistInvariants "hoist-invariants" "Moves what does not change out of loops";
    MergeAccesses "merge-accesses" "Joins neighbouring loads and stores into wider ones";
    RegroupUniforms "regroup-uniforms" "Brings the uniform parts of sums and products together, for a preamble";
    FuseFma "fuse-fma" "Fuses a multiply into the adds that use it";
    FuseFmaModifiers "fuse-fma-modifiers" "Lets fuse-fma look through negation and absolute value";
    NarrowRelaxed "narrow-relaxed" "Computes mediump at 16 bits, where pairs of those take fewer instructions";
    PackPairs "pack-pairs" "Does two like 16-bit operations as one on a pair";
    Sink "sink" "Moves values into the branch that uses them, and cheap ones next to their first use";
}

/// A set of passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PassSet(u32);

impl PassSet {
    /// Whether `pass` is in the set.
    #[inline]
    pub const fn contains(self, pass: Pass) -> bool {
        self.0 & 1 << pass as u32 != 0
    }

    /// This set and `pass`.
    pub const fn with(self, pass: Pass) -> Self {
        Self(self.0 | 1 << pass as u32)
    }
}

impl FromIterator<Pass> for PassSet {
    fn from_iter<I: IntoIterator<Item = Pass>>(passes: I) -> Self {
        passes.into_iter().fold(Self::default(), Self::with)
    }
}

/// Sees the shader after a step in which a pass took part. A pass may run several times, or have nothing to run on.
pub type Observer<'a> = &'a dyn Fn(Pass, &Shader);

/// How to run the optimizer.
#[derive(Clone, Copy, Default)]
pub struct Settings<'a> {
    /// The optimizations to leave out. What the output needs to be legal still happens.
    pub disabled: PassSet,
    /// No rewrite may change a float. SPIR-V output still leaves the driver the freedoms that the input did.
    pub exact_floats: bool,
    /// For printing the IR.
    pub after_pass: Option<Observer<'a>>,
    /// Where passes say what they did and did not do.
    pub remarks: Option<&'a Remarks>,
    /// Verifies the IR after each step. In debug builds, the environment variable `PRISMC_VERIFY` does so too.
    pub verify: bool,
    pub limits: prismc_ir::Limits,
}
