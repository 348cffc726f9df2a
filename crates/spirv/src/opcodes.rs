//! The instructions that are one IR operation each. The reader and the writer use the same tables.

use prismc_ir::{Alu, AtomicOp, Derivative, Flags, MemoryKinds, Scalar, Scope, SubgroupOp};
use spirv::{FPFastMathMode, GlslStd450Op as Glsl, MemorySemantics, Op};

/// Defines a function for each direction of a one-to-one table.
macro_rules! table {
    ($read:ident, $write:ident: $spirv:ty, $ir:ty { $($left:ident => $right:ident,)* }) => {
        #[inline]
        pub(crate) fn $read(op: $spirv) -> Option<$ir> {
            type Spirv = $spirv;
            type Ir = $ir;
            match op { $(Spirv::$left => Some(Ir::$right),)* _ => None }
        }

        #[allow(unreachable_patterns, reason = "some tables cover every IR operation")]
        pub(crate) fn $write(op: $ir) -> Option<$spirv> {
            type Spirv = $spirv;
            type Ir = $ir;
            match op { $(Ir::$right => Some(Spirv::$left),)* _ => None }
        }
    };
}

table!(read_core, write_core: Op, Alu {
    FAdd => FAdd, FMul => FMul, FNegate => FNeg, FDiv => FDiv, FMod => FMod, FRem => FRem, Dot => FDot,
    QuantizeToF16 => FQuantize,
    FOrdEqual => FEq, FUnordNotEqual => FNe, FOrdLessThan => FLt, FOrdGreaterThanEqual => FGe,
    IEqual => IEq, INotEqual => INe, SLessThan => SLt, SGreaterThanEqual => SGe, ULessThan => ULt,
    UGreaterThanEqual => UGe,
    IAdd => IAdd, ISub => ISub, IMul => IMul, SNegate => INeg, UDiv => UDiv, SDiv => SDiv, UMod => URem, SRem => SRem,
    SMod => SMod,
    BitwiseAnd => And, BitwiseOr => Or, BitwiseXor => Xor, Not => Not,
    ShiftLeftLogical => Shl, ShiftRightLogical => UShr, ShiftRightArithmetic => SShr,
    BitFieldUExtract => UBitExtract, BitFieldSExtract => SBitExtract, BitFieldInsert => BitInsert,
    BitReverse => BitReverse, BitCount => BitCount,
    FConvert => FConvert, ConvertFToU => FToU, ConvertFToS => FToS, ConvertUToF => UToF, ConvertSToF => SToF,
    UConvert => UConvert, SConvert => SConvert, Bitcast => Bitcast,
});

table!(read_logical, write_logical: Op, Alu {
    LogicalAnd => And, LogicalOr => Or, LogicalNotEqual => Xor, LogicalNot => Not,
});

table!(read_glsl, write_glsl: Glsl, Alu {
    RoundEven => FRoundEven, Trunc => FTrunc, FAbs => FAbs, SAbs => IAbs, FSign => FSign, SSign => ISign,
    Floor => FFloor, Ceil => FCeil, Fract => FFract,
    Sin => FSin, Cos => FCos, Tan => FTan, Asin => FAsin, Acos => FAcos, Atan => FAtan, Atan2 => FAtan2,
    Sinh => FSinh, Cosh => FCosh, Tanh => FTanh, Asinh => FAsinh, Acosh => FAcosh, Atanh => FAtanh,
    Pow => FPow, Exp => FExp, Log => FLog, Exp2 => FExp2, Log2 => FLog2, Sqrt => FSqrt, InverseSqrt => FRsq,
    FMin => FMin, UMin => UMin, SMin => SMin, FMax => FMax, UMax => UMax, SMax => SMax, FClamp => FClamp,
    FMix => FMix, SmoothStep => FSmoothStep, Fma => FFma, Ldexp => FLdexp,
    Length => FLength, Cross => FCross, Normalize => FNormalize, Reflect => FReflect,
    FindILsb => FindLsb, FindSMsb => SFindMsb, FindUMsb => UFindMsb,
    PackHalf2x16 => PackHalf, UnpackHalf2x16 => UnpackHalf,
});

table!(read_keeping_nan, write_keeping_nan: Glsl, Alu { NMin => FMin, NMax => FMax, NClamp => FClamp, });

table!(read_derivative, write_derivative: Op, Derivative {
    DPdx => X, DPdy => Y, DPdxCoarse => XCoarse, DPdyCoarse => YCoarse, DPdxFine => XFine, DPdyFine => YFine,
});

table!(read_atomic, write_atomic: Op, AtomicOp {
    AtomicLoad => Load, AtomicStore => Store, AtomicExchange => Exchange, AtomicCompareExchange => CompareExchange,
    AtomicIAdd => Add, AtomicISub => Sub, AtomicUMin => UMin, AtomicUMax => UMax, AtomicSMin => SMin,
    AtomicSMax => SMax, AtomicAnd => And, AtomicOr => Or, AtomicXor => Xor,
    AtomicFAddEXT => FAdd, AtomicFMinEXT => FMin, AtomicFMaxEXT => FMax,
});

table!(read_scope, write_scope: spirv::Scope, Scope {
    Invocation => Invocation, Subgroup => Subgroup, Workgroup => Workgroup, QueueFamily => QueueFamily,
    Device => Device,
});

table!(read_subgroup, write_subgroup: Op, SubgroupOp {
    GroupNonUniformElect => Elect, GroupNonUniformAll => All, GroupNonUniformAny => Any,
    GroupNonUniformAllEqual => AllEqual, GroupNonUniformBallot => Ballot,
    GroupNonUniformInverseBallot => InverseBallot, GroupNonUniformBallotBitExtract => BallotBit,
    GroupNonUniformBallotFindLSB => BallotFindLsb, GroupNonUniformBallotFindMSB => BallotFindMsb,
    GroupNonUniformBroadcast => Broadcast, GroupNonUniformBroadcastFirst => BroadcastFirst,
    GroupNonUniformShuffle => Shuffle, GroupNonUniformShuffleXor => ShuffleXor,
    GroupNonUniformShuffleUp => ShuffleUp, GroupNonUniformShuffleDown => ShuffleDown,
    GroupNonUniformQuadBroadcast => QuadBroadcast,
});

// The forms from before SPIR-V 1.3, which have no scope operand.
table!(read_subgroup_khr, write_subgroup_khr: Op, SubgroupOp {
    SubgroupAllKHR => All, SubgroupAnyKHR => Any, SubgroupAllEqualKHR => AllEqual, SubgroupBallotKHR => Ballot,
    SubgroupReadInvocationKHR => Broadcast, SubgroupFirstInvocationKHR => BroadcastFirst,
});

table!(read_reduction, write_reduction: Op, Alu {
    GroupNonUniformIAdd => IAdd, GroupNonUniformFAdd => FAdd, GroupNonUniformIMul => IMul, GroupNonUniformFMul => FMul,
    GroupNonUniformSMin => SMin, GroupNonUniformUMin => UMin, GroupNonUniformFMin => FMin,
    GroupNonUniformSMax => SMax, GroupNonUniformUMax => UMax, GroupNonUniformFMax => FMax,
    GroupNonUniformBitwiseAnd => And, GroupNonUniformBitwiseOr => Or, GroupNonUniformBitwiseXor => Xor,
});

table!(read_logical_reduction, write_logical_reduction: Op, Alu {
    GroupNonUniformLogicalAnd => And, GroupNonUniformLogicalOr => Or, GroupNonUniformLogicalXor => Xor,
});

/// The bit of a barrier's semantics for each kind of memory.
pub(crate) const MEMORY_KINDS: [(MemorySemantics, MemoryKinds); 4] = [
    (MemorySemantics::UNIFORM_MEMORY, MemoryKinds::BUFFER),
    (MemorySemantics::WORKGROUP_MEMORY, MemoryKinds::SHARED),
    (MemorySemantics::IMAGE_MEMORY, MemoryKinds::IMAGE),
    (MemorySemantics::OUTPUT_MEMORY, MemoryKinds::OUTPUT),
];

/// The bits of `FPFastMathMode` that grant each freedom.
pub(crate) const FAST_MATH: [(FPFastMathMode, Flags); 6] = [
    (FPFastMathMode::NOT_NAN, Flags::NO_NAN),
    (FPFastMathMode::NOT_INF, Flags::NO_INF),
    (FPFastMathMode::NSZ, Flags::NO_SIGNED_ZERO),
    (FPFastMathMode::ALLOW_CONTRACT, Flags::CONTRACT),
    (FPFastMathMode::ALLOW_REASSOC, Flags::REASSOCIATE),
    (FPFastMathMode::ALLOW_RECIP.union(FPFastMathMode::ALLOW_TRANSFORM), Flags::APPROXIMATE),
];

/// A float's place in tables that have an entry for 16, 32 and 64 bits.
#[inline]
pub(crate) fn width_index(scalar: Scalar) -> Option<usize> {
    match scalar {
        Scalar::F16 => Some(0),
        Scalar::F32 => Some(1),
        Scalar::F64 => Some(2),
        _ => None,
    }
}
