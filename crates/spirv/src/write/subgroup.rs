//! Operations across the subgroup.

use prismc_ir::{Scalar, Scope, SubgroupOp, Value};
use spirv::{Capability, GroupOperation, Op};

use super::Writer;
use super::declarations::Words;
use crate::opcodes;

pub(super) fn takes_ballot(op: SubgroupOp) -> bool {
    use SubgroupOp::*;
    matches!(op, InverseBallot | BallotBit | BallotFindLsb | BallotFindMsb)
        || matches!(op, BallotCount | BallotCountInclusive | BallotCountExclusive)
}

/// What the operation's SPIR-V 1.3 form needs, beyond what all of these imply.
fn capability(op: SubgroupOp) -> Option<Capability> {
    use SubgroupOp::*;
    Some(match op {
        Elect => return None,
        All | Any | AllEqual => Capability::GroupNonUniformVote,
        Shuffle | ShuffleXor => Capability::GroupNonUniformShuffle,
        ShuffleUp | ShuffleDown => Capability::GroupNonUniformShuffleRelative,
        QuadBroadcast | QuadSwap(_) => Capability::GroupNonUniformQuad,
        Reduce(_, 0) | InclusiveScan(_) | ExclusiveScan(_) => Capability::GroupNonUniformArithmetic,
        Reduce(..) => Capability::GroupNonUniformClustered,
        _ => Capability::GroupNonUniformBallot,
    })
}

impl Writer<'_, '_> {
    pub(super) fn subgroup(&mut self, value: Value, op: SubgroupOp) -> u32 {
        use SubgroupOp::*;
        let (args, result) = (self.func.args(value), self.func.ty(value));
        let ty = self.signed_type(value, self.sign(value) && !takes_ballot(op) && op != Ballot);
        let mut operands = Words::new();
        for (index, &arg) in args.iter().enumerate() {
            operands.push(if op == AllEqual { self.id(arg) } else { self.id_as(arg, index == 0 && self.sign(value)) });
        }
        if let Some(needed) = capability(op).filter(|&needed| !self.module.has_capability(needed)) {
            let Some(opcode) = opcodes::write_subgroup_khr(op) else {
                self.require(value, needed);
                return 0;
            };
            let votes = matches!(op, All | Any | AllEqual);
            self.require(value, if votes { Capability::SubgroupVoteKHR } else { Capability::SubgroupBallotKHR });
            return self.emit(opcode, ty, &operands);
        }
        let group_operation = match op {
            BallotCount | Reduce(_, 0) => Some(GroupOperation::Reduce),
            BallotCountInclusive | InclusiveScan(_) => Some(GroupOperation::InclusiveScan),
            BallotCountExclusive | ExclusiveScan(_) => Some(GroupOperation::ExclusiveScan),
            Reduce(_, cluster) => {
                operands.push(self.out.uint(cluster.into()));
                Some(GroupOperation::ClusteredReduce)
            }
            _ => None,
        };
        let opcode = match op {
            BallotCount | BallotCountInclusive | BallotCountExclusive => Some(Op::GroupNonUniformBallotBitCount),
            Reduce(alu, _) | InclusiveScan(alu) | ExclusiveScan(alu) if result.scalar == Scalar::Bool => {
                opcodes::write_logical_reduction(alu)
            }
            Reduce(alu, _) | InclusiveScan(alu) | ExclusiveScan(alu) => opcodes::write_reduction(alu),
            QuadSwap(mask) => {
                operands.push(self.out.uint(u32::from(mask) - 1));
                Some(Op::GroupNonUniformQuadSwap)
            }
            _ => opcodes::write_subgroup(op),
        };
        operands.insert_many(0, [self.scope(Scope::Subgroup)].into_iter().chain(group_operation.map(|op| op as u32)));
        match opcode {
            Some(opcode) => self.emit(opcode, ty, &operands),
            None => self.unsupported(value, format_args!("{op:?}")),
        }
    }
}
