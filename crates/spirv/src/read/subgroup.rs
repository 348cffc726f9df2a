//! Operations across the subgroup.

use prismc_ir::{Alu, Op as Ir, Scalar, Signature, SubgroupOp, Type, Value};
use spirv::{GroupOperation, Op, Scope};

use super::Reader;
use crate::binary::Instruction;
use crate::error::{bail, unsupported};
use crate::{Result, opcodes};

const BALLOT: Type = Scalar::I32.times(4);
/// No subgroup has more lanes.
const MAX_LANES: u64 = 128;

pub(super) fn is_subgroup(op: Op) -> bool {
    (Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32).contains(&(op as u32))
        || opcodes::read_subgroup_khr(op).is_some()
}

impl Reader<'_> {
    pub(super) fn subgroup_instruction(&mut self, inst: Instruction) -> Result<()> {
        let value = if let Some(op) = opcodes::read_subgroup_khr(inst.op) {
            self.subgroup(op, inst, 2)?
        } else {
            match Scope::from_u32(self.literal(inst.word(2)?)?) {
                Some(Scope::Subgroup) => {}
                Some(Scope::Workgroup) => unsupported!("a group other than the subgroup"),
                _ => bail!("a group must be the subgroup or the workgroup"),
            }
            match (inst.op, opcodes::read_subgroup(inst.op)) {
                (_, Some(op)) => self.subgroup(op, inst, 3)?,
                (Op::GroupNonUniformQuadSwap, _) => match self.literal(inst.word(4)?)? {
                    direction @ 0..3 => self.subgroup(SubgroupOp::QuadSwap(direction as u8 + 1), inst, 3)?,
                    direction => bail!("a quad has no direction {direction}"),
                },
                (Op::GroupNonUniformBallotBitCount, _) => {
                    let op = match GroupOperation::from_u32(inst.word(3)?) {
                        Some(GroupOperation::Reduce) => SubgroupOp::BallotCount,
                        Some(GroupOperation::InclusiveScan) => SubgroupOp::BallotCountInclusive,
                        Some(GroupOperation::ExclusiveScan) => SubgroupOp::BallotCountExclusive,
                        _ => bail!("a ballot cannot be counted in this way"),
                    };
                    self.subgroup(op, inst, 4)?
                }
                _ => self.reduction(inst)?,
            }
        };
        self.define_leaf(inst, value)
    }

    /// An operation whose operands start at `first`.
    fn subgroup(&mut self, op: SubgroupOp, inst: Instruction, first: usize) -> Result<Value> {
        use SubgroupOp::*;
        if op == Elect {
            return Ok(self.push(Ir::Subgroup(op), Type::BOOL, &[]));
        }
        let value = self.operand(inst, first)?;
        let ty = self.type_of(value);
        let (operand, result) = match op {
            All | Any => (Type::BOOL, Type::BOOL),
            AllEqual => (ty, Type::BOOL),
            Ballot => (Type::BOOL, BALLOT),
            InverseBallot | BallotBit => (BALLOT, Type::BOOL),
            BallotCount | BallotCountInclusive | BallotCountExclusive | BallotFindLsb | BallotFindMsb => {
                (BALLOT, Type::I32)
            }
            _ => (ty, ty),
        };
        self.expect_type(value, operand, "the operand of a subgroup operation")?;
        if matches!(op, BallotBit | Broadcast | Shuffle | ShuffleXor | ShuffleUp | ShuffleDown | QuadBroadcast) {
            let lane = self.index(inst.word(first + 1)?)?;
            return Ok(self.push(Ir::Subgroup(op), result, &[value, lane]));
        }
        let value = self.push(Ir::Subgroup(op), result, &[value]);
        if operand == BALLOT && result == Type::I32 {
            return self.resize(Alu::UConvert, self.result_leaf(inst)?.scalar, value);
        }
        Ok(value)
    }

    fn reduction(&mut self, inst: Instruction) -> Result<Value> {
        let value = self.operand(inst, 4)?;
        let ty = self.type_of(value);
        let alu = if ty.scalar == Scalar::Bool {
            opcodes::read_logical_reduction(inst.op)
        } else {
            opcodes::read_reduction(inst.op).filter(|alu| (alu.signature() == Signature::Float) == ty.scalar.is_float())
        };
        let Some(alu) = alu else { bail!("Op{:?} cannot take {ty}", inst.op) };
        let op = match GroupOperation::from_u32(inst.word(3)?) {
            Some(GroupOperation::Reduce) => SubgroupOp::Reduce(alu, 0),
            Some(GroupOperation::InclusiveScan) => SubgroupOp::InclusiveScan(alu),
            Some(GroupOperation::ExclusiveScan) => SubgroupOp::ExclusiveScan(alu),
            Some(GroupOperation::ClusteredReduce) => match self.integer_constant(inst.word(5)?)? {
                (_, true) => unsupported!("an overridable size of clusters"),
                // Other sizes are undefined, but only if they are reached.
                (size, _) => {
                    SubgroupOp::Reduce(alu, if size.is_power_of_two() && size <= MAX_LANES { size as u8 } else { 1 })
                }
            },
            _ => unsupported!("a partitioned subgroup operation"),
        };
        Ok(self.push(Ir::Subgroup(op), ty, &[value]))
    }
}
