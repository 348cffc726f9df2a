//! Operations across the lanes of a subgroup.

use crate::eval::from_f64;
use crate::{Alu, Scalar};

/// An operation across the active lanes of the subgroup. A ballot is an `i32x4` with one bit a lane. Reading a lane
/// that is not active gives an undefined value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubgroupOp {
    /// True in the lowest active lane.
    Elect,
    All,
    Any,
    AllEqual,
    Ballot,
    /// This lane's bit of a ballot that is the same in all lanes.
    InverseBallot,
    /// Operands: a ballot and a lane.
    BallotBit,
    /// The bits of a ballot that are set, among those of the subgroup.
    BallotCount,
    /// The bits of a ballot that are set up to this lane's.
    BallotCountInclusive,
    /// The bits of a ballot that are set below this lane's.
    BallotCountExclusive,
    BallotFindLsb,
    BallotFindMsb,
    /// Operands: a value and a lane that is the same in all lanes.
    Broadcast,
    BroadcastFirst,
    /// Operands: a value and a lane.
    Shuffle,
    /// Operands: a value and a mask for this lane's number.
    ShuffleXor,
    /// Operands: a value and how far below to read it.
    ShuffleUp,
    /// Operands: a value and how far above to read it.
    ShuffleDown,
    /// Operands: a value and a lane of the quad.
    QuadBroadcast,
    /// Reads the lane whose number differs by this mask: 1 horizontal, 2 vertical, 3 diagonal.
    QuadSwap(u8),
    /// Combines clusters of this many lanes, or the whole subgroup for 0.
    ///
    /// The reference order for floats is a balanced tree: neighbours first, with the identity in inactive lanes.
    Reduce(Alu, u8),
    /// Combines the lanes up to this one.
    ///
    /// The reference order for floats, with the identity in inactive lanes: within each row of 16 lanes, every lane
    /// takes in the one 1, 2, 4 and then 8 below it; the upper half of each 32, and then of 64, takes in the last
    /// lane of the lower half.
    InclusiveScan(Alu),
    /// The inclusive scan of the lanes moved up by one, with the identity in the first.
    ExclusiveScan(Alu),
}

impl SubgroupOp {
    /// The bits of the value that `combine` ignores, or `None` if it is no reduction.
    pub fn identity(combine: Alu, scalar: Scalar) -> Option<u64> {
        Some(match combine {
            Alu::IAdd | Alu::UMax | Alu::Or | Alu::Xor | Alu::FAdd => 0,
            Alu::IMul => 1,
            Alu::UMin | Alu::And => scalar.mask(),
            Alu::SMin => scalar.mask() >> 1,
            Alu::SMax => 1 << (scalar.bits() - 1),
            Alu::FMul => from_f64(scalar, 1.0),
            Alu::FMin => from_f64(scalar, f64::INFINITY),
            Alu::FMax => from_f64(scalar, f64::NEG_INFINITY),
            _ => return None,
        })
    }
}
