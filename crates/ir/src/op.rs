//! What an instruction does, and what that allows a pass to do with it.

use crate::{Alu, ImageOp, Interpolation, RegionId, Sampling, Slot, SubgroupOp, Var};

/// An operation, with everything about it that is known at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A scalar's bits, zero-extended. In no block, and visible everywhere. A constant vector is a `Vec` of these.
    Const(u64),
    /// Any value of its type. In no block, and visible everywhere.
    Undef,
    /// A scalar specialization constant that stays overridable. In no block, and visible everywhere.
    Spec {
        /// Tells constants apart; the reader knows what it stands for.
        key: u32,
        /// The bits when nothing is overridden.
        default: u64,
    },

    /// Pure arithmetic.
    Alu(Alu),
    /// A vector of its scalar operands.
    Vec,
    /// One component of a vector.
    Extract(u8),
    /// Two to four components of a vector; entries past the result's length are 0.
    Swizzle([u8; 4]),

    /// Operands: the place's.
    Load(Place),
    /// Operands: the place's, then the value.
    Store(Place),
    /// A relaxed atomic; ordering is a `Barrier` beside it. Operands: the place's, then [`AtomicOp::data_operands`].
    Atomic(Place, AtomicOp, Scope),
    /// The length of the run-time array that ends a buffer. Operand: the descriptor index.
    ArrayLength(Var),
    /// Reads a fragment input somewhere else than it declares. Operands: the path, then for `AtOffset` an `f32x2` and
    /// for `AtSample` an `i32`.
    Interpolate(Var, Sampling),
    /// A lowered input: one 32-bit scalar, or `bool` for such builtins. Outside the fragment stage, and for builtins,
    /// it is `Flat` at the `Center`. Operands: for `AtOffset` two `f32`, for `AtSample` an `i32`.
    Input(Slot, Interpolation, Sampling),
    /// A lowered output of one 32-bit scalar. Each slot is written at most once, in the function's body itself.
    Output(Slot),
    /// Anything done with an image.
    Image(ImageOp),

    /// The difference of a float across the quad.
    Derivative(Derivative),
    /// An operation across the subgroup.
    Subgroup(SubgroupOp),
    /// Orders memory accesses, and may wait for other invocations.
    Barrier(Barrier),
    /// Ends the invocation if its `bool` operand is true.
    Discard,
    /// Makes the invocation a helper if its `bool` operand is true.
    Demote,
    /// Whether the invocation is a helper by now.
    IsHelper,
    /// A 64-bit time stamp.
    Clock(Scope),
    /// Emits a geometry shader's outputs as a vertex.
    EmitVertex,
    /// Ends a geometry shader's strip.
    EndPrimitive,
    /// An instruction that the IR has no opinion on, on its way to SPIR-V output. The reader knows what its number
    /// stands for.
    Opaque(u32, Effects),

    /// Runs a region; see [`RegionKind`](crate::RegionKind) for the operands. It defines no value itself.
    Region(RegionId),
    /// A parameter of a loop. In no block; visible inside the loop.
    Param(RegionId, u32),
    /// A result of a region. In no block; visible after the region.
    Result(RegionId, u32),
    /// Ends a block: leaves this enclosing region, however far out it is. Operands: its results.
    Exit(RegionId),
    /// Ends a block: starts the next turn of this enclosing loop, once every lane has ended the present one.
    /// Operands: its parameters.
    Continue(RegionId),
    /// Ends a block that no invocation gets to the end of.
    Unreachable,
    /// Ends the function's body, and no other block. An early return is an `Exit` from a scope.
    Return,
}

impl Op {
    /// Whether this ends a block.
    pub const fn is_terminator(self) -> bool {
        matches!(self, Self::Exit(_) | Self::Continue(_) | Self::Unreachable | Self::Return)
    }

    /// Whether this is in no block and visible everywhere.
    pub const fn is_global(self) -> bool {
        matches!(self, Self::Const(_) | Self::Undef | Self::Spec { .. })
    }

    /// Whether the result depends on the operands alone, so that it can be merged, moved or run speculatively.
    pub const fn is_pure(self) -> bool {
        matches!(self, Self::Alu(_) | Self::Vec | Self::Extract(_) | Self::Swizzle(_) | Self::Input(..))
    }

    /// Whether it must stay even if nothing uses its result. Regions and terminators are not judged here, and a load
    /// also stays when it is [`Flags::VOLATILE`].
    pub const fn has_side_effects(self) -> bool {
        match self {
            Self::Image(image) => image.kind.writes(),
            Self::Store(_) | Self::Atomic(..) | Self::Output(_) | Self::Barrier(_) => true,
            Self::Discard | Self::Demote | Self::EmitVertex | Self::EndPrimitive => true,
            Self::Opaque(_, effects) => !matches!(effects, Effects::None),
            _ => false,
        }
    }

    /// Whether the result depends on which lanes run it: it must neither move into other control flow nor merge with
    /// an equal instruction there.
    pub const fn is_convergent(self) -> bool {
        matches!(self, Self::Subgroup(_) | Self::Barrier(_)) || self.takes_derivatives()
    }

    /// Whether it may read the other lanes of the quad, helpers included.
    pub const fn takes_derivatives(self) -> bool {
        match self {
            Self::Image(image) => image.has_implicit_lod(),
            Self::Derivative(_) | Self::Opaque(..) => true,
            _ => false,
        }
    }
}

crate::named_enum! {
    /// What an opaque operation may do.
    pub enum Effects {
        /// Its result depends only on its operands, in the lanes that run it.
        None = "none",
        /// It may read and write all memory but local variables that are not exposed, and change the set of lanes.
        Any = "any",
        /// As `Any`, and it ends the invocation.
        Ends = "ends",
    }
}

/// Where a memory access goes. Its operands come first among the instruction's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// A scalar or vector inside a variable. Operands: one `i32` index for each level of the type (constant for
    /// structures), starting with the descriptor index if the variable is an array of buffers.
    Path(Var),
    /// The lowered form. Operands: the descriptor index (0 if there is none), and an `i32` byte offset.
    Bytes {
        /// The variable; offsets count from its start.
        var: Var,
        /// Added to the offset operand, wrapping at 32 bits. An operand that is itself negative may count as out of bounds.
        offset: u32,
        /// The sum is a multiple of this many bytes.
        align: u8,
    },
    /// Device memory. Operand: an `i64` address.
    Address {
        /// Added to the address.
        offset: u32,
        /// The sum is a multiple of this many bytes.
        align: u8,
    },
}

impl Place {
    /// The variable, unless the access goes through an address.
    pub const fn var(self) -> Option<Var> {
        match self {
            Self::Path(var) | Self::Bytes { var, .. } => Some(var),
            Self::Address { .. } => None,
        }
    }
}

crate::named_enum! {
    /// An atomic operation. All but `Store` give the old value.
    pub enum AtomicOp {
        Load = "load",
        Store = "store",
        Exchange = "exchange",
        /// Data operands: the value to store, then the value to compare with.
        CompareExchange = "compare_exchange",
        Add = "add",
        Sub = "sub",
        UMin = "umin",
        UMax = "umax",
        SMin = "smin",
        SMax = "smax",
        And = "and",
        Or = "or",
        Xor = "xor",
        FAdd = "fadd",
        FMin = "fmin",
        FMax = "fmax",
    }
}

impl AtomicOp {
    /// The number of operands after the place's.
    pub const fn data_operands(self) -> usize {
        match self {
            Self::Load => 0,
            Self::CompareExchange => 2,
            _ => 1,
        }
    }
}

crate::named_enum! {
    /// A set of invocations, from small to large.
    pub enum Scope {
        Invocation = "invocation",
        Subgroup = "subgroup",
        Workgroup = "workgroup",
        QueueFamily = "queue_family",
        Device = "device",
    }
}

crate::named_enum! {
    /// A derivative. Where the precision is left open, the reference is the coarse one.
    pub enum Derivative {
        X = "ddx",
        Y = "ddy",
        XCoarse = "ddx_coarse",
        YCoarse = "ddy_coarse",
        XFine = "ddx_fine",
        YFine = "ddy_fine",
    }
}

/// An execution barrier, a memory barrier that both releases and acquires, or the two together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Barrier {
    /// Who waits for each other; `Invocation` for a memory barrier alone.
    pub execution: Scope,
    /// Who sees the ordered accesses.
    pub memory: Scope,
    /// Which accesses are ordered.
    pub kinds: MemoryKinds,
}

bitflags::bitflags! {
    /// Kinds of writable memory.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct MemoryKinds: u8 {
        const BUFFER = 1;
        const SHARED = 1 << 1;
        const IMAGE = 1 << 2;
        const OUTPUT = 1 << 3;
    }
}

bitflags::bitflags! {
    /// What may be assumed of one instruction. With no float freedom set, its result is exactly the reference's.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// It may fuse with a neighbour that also allows it, skipping a rounding.
        const CONTRACT = 1;
        /// It may be regrouped as if floats were real numbers.
        const REASSOCIATE = 1 << 1;
        /// NaN operands and results need not be honoured.
        const NO_NAN = 1 << 2;
        /// Infinite operands and results need not be honoured.
        const NO_INF = 1 << 3;
        /// The sign of a zero does not matter.
        const NO_SIGNED_ZERO = 1 << 4;
        /// It may be replaced by another formula within Vulkan's precision.
        const APPROXIMATE = 1 << 5;
        /// It may be computed at 16 bits (`mediump`).
        const RELAXED = 1 << 6;
        /// Integer arithmetic whose unsigned result does not wrap, such as an offset into a buffer.
        const NO_WRAP = 1 << 7;
        /// An access that must happen as written.
        const VOLATILE = 1 << 8;
        /// An access that other invocations must see, or that must see theirs, once ordered by a barrier.
        const COHERENT = 1 << 9;
        /// The descriptor index may differ between lanes. On a subgroup operation, which then picks one of those
        /// indices: helper lanes take part.
        const NON_UNIFORM = 1 << 10;
        /// A loop that the source asks to have unrolled.
        const UNROLL = 1 << 11;
        /// A loop that the source asks to keep.
        const DONT_UNROLL = 1 << 12;
    }
}

impl Flags {
    /// What Vulkan allows by default.
    pub const FAST: Self = Self::from_bits_retain(Self::RELAXED.bits() - 1);
    /// Every flag that lets a float result change.
    pub const FREEDOMS: Self = Self::FAST.union(Self::RELAXED);
}
