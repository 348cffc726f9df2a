//! The types and operations of constants.

use spirv::{Capability, Op};

use super::Validator;
use crate::Result;
use crate::binary::Instruction;
use crate::error::ensure;

impl Validator<'_> {
    pub(super) fn constant(&self, inst: Instruction) -> Result<()> {
        if inst.op == Op::SpecConstantOp {
            let opcode = inst.word(2)?;
            ensure!(Op::from_u32(opcode).is_some_and(specializes), "OpSpecConstantOp cannot have the opcode {opcode}");
        }
        let ty = self.module.declaration(inst.word(0)?).map(|ty| (ty.op, ty.operands));
        if matches!(inst.op, Op::ConstantComposite | Op::SpecConstantComposite) {
            for (index, &part) in inst.rest(2)?.iter().enumerate() {
                let wanted = match ty {
                    Some((Op::TypeStruct, operands)) => operands.get(1 + index),
                    Some((_, operands)) => operands.get(1),
                    None => None,
                };
                let fits = self.module.declaration(part).is_none_or(|part| part.operands.first() == wanted);
                ensure!(fits, "%{part} does not have the type of its place in the constant");
            }
        }
        // The capabilities for 8-bit and 16-bit storage allow the types alone.
        let needed = match ty {
            Some((Op::TypeInt, [_, 8, _])) => Capability::Int8,
            Some((Op::TypeInt, [_, 16, _])) => Capability::Int16,
            Some((Op::TypeFloat, [_, 16])) => Capability::Float16,
            _ => return Ok(()),
        };
        ensure!(self.has(needed), "a constant of this type needs the capability {needed:?}");
        Ok(())
    }
}

fn specializes(op: Op) -> bool {
    use Op::*;
    let is_between = |first: Op, last: Op| (first..=last).contains(&op);
    is_between(LogicalEqual, SLessThanEqual)
        || is_between(ShiftRightLogical, Not)
        || matches!(op, SNegate | IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod)
        || matches!(op, UConvert | SConvert | FConvert | QuantizeToF16)
        || matches!(op, VectorShuffle | CompositeExtract | CompositeInsert)
        || matches!(op, CooperativeMatrixLengthKHR | CooperativeMatrixLengthNV)
}
