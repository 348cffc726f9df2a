//! What an opaque operation stands for: how to write the instruction again around new operands.

use prismc_ir::{Flags, MemType, Var};
use spirv::Op;

/// An instruction whose values are left open. They are the IR operation's operands, in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Template {
    pub op: Op,
    /// The original's id for the type of its result, if it has one.
    pub ty: Option<u32>,
    pub operands: Vec<Operand>,
    /// The original's result, if that has decorations.
    pub decorated: Option<u32>,
}

/// All ids are the original's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Literal(u32),
    /// A type or a constant.
    Declared(u32),
    String(u32),
    InstructionSet(u32),
    /// A function that the instruction calls back.
    Function(u32),
    /// One value, which must get exactly this type.
    Value(u32),
    /// A pointer of type `ty` into a variable, after so many values as indices. A local variable's types are made
    /// anew, so for it there is the type of the pointee.
    Pointer {
        var: Var,
        indices: u32,
        ty: u32,
        local: Option<MemType>,
        flags: Flags,
    },
    /// An image or another resource, a sampler, or both. Each takes a value as its index if it is in an array.
    Handle {
        image: Option<Var>,
        sampler: Option<Var>,
        flags: Flags,
    },
    /// The result of an instruction without effects, written just before.
    Nested(Template),
}

impl Template {
    pub fn new(op: Op, ty: u32, operands: Vec<Operand>) -> Self {
        Self { op, ty: Some(ty), operands, decorated: None }
    }
}
