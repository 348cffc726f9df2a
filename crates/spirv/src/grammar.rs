//! The SPIR-V grammar: the operands of each instruction, and which of its words are ids.

use smallvec::SmallVec;
use spirv::Op;

use crate::binary::Instruction;
use crate::error::ensure;

/// What one word of an instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Type,
    Result,
    Id,
    Literal,
}

/// An operand of one or more words.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Type,
    Result,
    Id,
    Literal,
    Text,
    MemoryAccess,
    Enumerant(Enumeration),
}

/// What follows an opcode or an enumerant.
pub(crate) struct Form {
    /// How many operands there must be.
    pub required: u8,
    /// Of all the operands that there may be.
    pub kinds: &'static [Kind],
    /// Whether there may be any number of the last kind.
    pub repeats: bool,
    /// A module needs one of these, if there are any. A capability implies them instead.
    pub capabilities: &'static [u32],
}

include!(concat!(env!("OUT_DIR"), "/forms.rs"));

/// The role of each of an instruction's operands. The cases of an `OpSwitch` and the operands of an
/// `OpSpecConstantOp` depend on more than the grammar, and count as literals.
pub(crate) fn roles(inst: Instruction) -> crate::Result<SmallVec<[Role; 16]>> {
    let &Form { required, kinds, .. } = instruction_form(inst.op);
    inst.rest(required.into())?;
    let mut kinds = kinds.iter().chain(kinds.last().into_iter().cycle());
    let mut roles = SmallVec::new();
    while let Some(&word) = inst.operands.get(roles.len()) {
        match kinds.next() {
            Some(Kind::Type) => roles.push(Role::Type),
            Some(Kind::Result) => roles.push(Role::Result),
            Some(Kind::Id) => roles.push(Role::Id),
            Some(Kind::Literal | Kind::Enumerant(_)) | None => roles.push(Role::Literal),
            Some(Kind::Text) => roles.resize(inst.operands.len() - inst.string(roles.len())?.1.len(), Role::Literal),
            Some(Kind::MemoryAccess) => {
                use spirv::MemoryAccess as Access;
                let with_id = Access::MAKE_POINTER_AVAILABLE | Access::MAKE_POINTER_VISIBLE;
                let literals = 1 + (word & Access::ALIGNED.bits()).count_ones() as usize;
                roles.resize(roles.len() + literals, Role::Literal);
                roles.resize(roles.len() + (word & with_id.bits()).count_ones() as usize, Role::Id);
            }
        }
    }
    inst.rest(roles.len())?;
    let results = roles.iter().filter(|&&role| role == Role::Result).count();
    ensure!(results <= 1, "Op{:?} has too many operands", inst.op);
    Ok(roles)
}
