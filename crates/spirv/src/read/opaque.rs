//! Carries what the IR lacks through to SPIR-V output, as opaque operations.
//!
//! ```text
//! %r = OpImageSparseFetch %pair %image %at          %0: opaque = opaque(0, any) %at
//!                                             =>    %code: i32 = opaque(1, none) %0
//!                                                   %texel: f32x4 = opaque(2, none) %0
//! ```
//!
//! The grammar tells which operands are ids. The scalars and vectors among them become the operation's operands, so
//! the code that computes them is optimized as any other. All the rest goes into a [`Template`].

use prismc_ir::{Effects, Op as Ir, Space, Type, Value, VarFlags};
use spirv::{Capability, Op};

use super::Reader;
use super::memory::{Operands, Pointer, Root};
use super::types::{Kind, Ty};
use super::values::{Entry, Leaves, Meaning};
use crate::binary::Instruction;
use crate::error::{bail, ensure};
use crate::grammar::{Role, roles};
use crate::template::{Operand, Template};
use crate::validate::Validator;
use crate::{Error, Result};

fn effects(op: Op) -> Effects {
    let is_between = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    let only_computes = is_between(Op::AccessChain, Op::PtrAccessChain)
        || is_between(Op::VectorExtractDynamic, Op::Transpose)
        || is_between(Op::ConvertFToU, Op::BitCount)
        || is_between(Op::CopyLogical, Op::PtrDiff)
        || matches!(op, Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixMulAddKHR);
    match op {
        Op::IgnoreIntersectionKHR | Op::TerminateRayKHR | Op::EmitMeshTasksEXT => Effects::Ends,
        _ if only_computes => Effects::None,
        _ => Effects::Any,
    }
}

/// Bounds how deep deferred instructions nest.
fn may_use_deferred(user: Op, deferred: Op) -> bool {
    match user {
        Op::Load => deferred == Op::AccessChain,
        Op::AccessChain | Op::ImageTexelPointer | Op::Bitcast => false,
        _ => user != deferred,
    }
}

impl<'a> Reader<'a> {
    /// Reads an instruction, or else takes back what that emitted and has it carried.
    #[inline]
    pub(super) fn read_or_carry(
        &mut self,
        inst: Instruction<'a>,
        read: impl FnOnce(&mut Self, Instruction<'a>) -> Result<()>,
        carry: impl FnOnce(&mut Self, Instruction<'a>) -> Result<()>,
    ) -> Result<()> {
        let block = self.builder.block();
        let length = self.builder.func.blocks[block].len();
        match read(self, inst) {
            Err(error) if self.can_carry(inst, &error) && self.builder.block() == block => {
                self.builder.func.blocks[block].truncate(length);
                carry(self, inst)
            }
            read => read,
        }
    }

    /// Whether an error is only a limit of the IR's, and not a fault of the module's.
    #[cold]
    fn can_carry(&self, inst: Instruction, error: &Error) -> bool {
        let is_opaque = |(role, &id): (Role, &u32)| {
            matches!(role, Role::Type | Role::Id) && self.types[self.ids.get(id).ty].leaf == Type::OPAQUE
        };
        let has_opaque_operand = || roles(inst).is_ok_and(|roles| roles.into_iter().zip(inst.operands).any(is_opaque));
        self.options.for_spirv && (error.is_unsupported() || has_opaque_operand())
    }

    /// Vulkan forbids this, but drivers take it, and Zink makes its float atomics this way.
    pub(super) fn casts_logical_pointer(&self, cast: Instruction) -> Result<bool> {
        let result = self.types[self.ty(cast.word(0)?)?];
        Ok(matches!(result.kind, Kind::Pointer { .. }) && result.leaf.is_void())
    }

    /// Leaves an instruction to be carried as a part of each that uses it.
    pub(super) fn defer(&mut self, inst: Instruction) -> Result<()> {
        self.define(inst, Entry { meaning: Meaning::Deferred(inst.at as u32), ty: self.ty(inst.word(0)?)? })
    }

    /// Whether the module may have functions that instructions call back. Those are copied as they are, so the
    /// variables that they share with the entry point must stay in memory.
    pub(super) fn has_callbacks(&self) -> bool {
        use Capability::*;
        [CooperativeMatrixReductionsNV, CooperativeMatrixPerElementOperationsNV, CooperativeMatrixBlockLoadsNV]
            .into_iter()
            .any(|capability| self.module.has_capability(capability))
    }

    /// For an instruction that comes out as it went in, and so needs the same capabilities.
    pub(super) fn check_grammar(&mut self, inst: Instruction) -> Result<()> {
        self.validator.get_or_insert_with(|| Validator::new(self.module)).grammar(inst)
    }

    #[cold]
    pub(super) fn carry(&mut self, inst: Instruction) -> Result<()> {
        ensure!(!inst.op.is_constant(), "Op{:?} is inside a function", inst.op);
        self.check_grammar(inst)?;
        let mut args = Operands::new();
        let template = self.template(inst, &mut args)?;
        let result = template.ty.map(|id| self.ty(id)).transpose()?;
        let Some(ty) = result.filter(|&ty| self.types[ty].kind != Kind::Void) else {
            self.push_opaque(template, effects(inst.op), Type::VOID, &args);
            return Ok(());
        };
        let leaf = self.types[ty].leaf;
        let whole =
            self.push_opaque(template, effects(inst.op), if leaf.is_void() { Type::OPAQUE } else { leaf }, &args);
        let mut leaves = Leaves::new();
        self.take_apart(whole, ty, &mut vec![Operand::Value(self.types[ty].id)], &mut leaves)?;
        let entry = self.gather(ty, &leaves);
        self.define(inst, entry)
    }

    fn push_opaque(&mut self, template: Template, effects: Effects, ty: Type, args: &[Value]) -> Value {
        // Equal templates get one number, so that value numbering can merge their operations.
        let number = *self.template_numbers.entry(template).or_insert_with_key(|template| {
            self.origin.templates.push(template.clone());
            self.origin.templates.len() as u32 - 1
        });
        self.push(Ir::Opaque(number, effects), ty, args)
    }

    /// Appends the leaves of the part of `whole` that `path` leads to: the operands of an `OpCompositeExtract`.
    fn take_apart(&mut self, whole: Value, ty: Ty, path: &mut Vec<Operand>, leaves: &mut Leaves) -> Result<()> {
        self.spend(path.len())?;
        let info = self.types[ty];
        if !info.leaf.is_void() {
            let extract = Template::new(Op::CompositeExtract, info.id, path.clone());
            let leaf =
                if path.len() == 1 { whole } else { self.push_opaque(extract, Effects::None, info.leaf, &[whole]) };
            self.note_type(leaf, ty);
            leaves.push(leaf);
            return Ok(());
        }
        for index in 0..self.types.part_count(ty)? {
            path.push(Operand::Literal(index));
            self.take_apart(whole, self.types.part(ty, index)?.0, path, leaves)?;
            path.pop();
        }
        Ok(())
    }

    /// Remembers the type behind an opaque value, in case a variable must hold it.
    #[inline]
    pub(super) fn note_type(&mut self, value: Value, ty: Ty) {
        if self.types[ty].leaf == Type::OPAQUE {
            self.opaque_types.insert(value, ty);
        }
    }

    /// A variable pointer as a value, which phis can take.
    pub(super) fn pointer_value(&mut self, entry: Entry) -> Result<Value> {
        let mut args = Operands::new();
        let copy = Template::new(Op::CopyObject, self.types[entry.ty].id, vec![self.object_operand(entry, &mut args)?]);
        let value = self.push_opaque(copy, Effects::None, Type::OPAQUE, &args);
        self.note_type(value, entry.ty);
        Ok(value)
    }

    /// Appends the values that the template leaves open to `args`.
    fn template(&mut self, inst: Instruction, args: &mut Operands) -> Result<Template> {
        let mut template = Template { op: inst.op, ty: None, operands: Vec::new(), decorated: None };
        for (role, &word) in roles(inst)?.into_iter().zip(inst.operands) {
            match (role, self.ids.get(word).meaning) {
                (Role::Type, _) => template.ty = Some(word),
                (Role::Result, _) => {
                    ensure!(template.ty.is_some(), "Op{:?} is not supported inside a function", inst.op);
                    template.decorated = self.module.decorations(word).next().map(|_| word);
                }
                (Role::Literal, _) => template.operands.push(Operand::Literal(word)),
                (Role::Id, Meaning::Deferred(at)) if may_use_deferred(inst.op, self.module.instruction(at)?.op) => {
                    template.operands.push(Operand::Nested(self.template(self.module.instruction(at)?, args)?));
                }
                (Role::Id, _) => template.operands.push(self.id_operand(word, args)?),
            }
        }
        Ok(template)
    }

    fn id_operand(&mut self, id: u32, args: &mut Operands) -> Result<Operand> {
        Ok(match self.ids.get(id).meaning {
            Meaning::Type => Operand::Declared(id),
            Meaning::String(_) | Meaning::File(_) => Operand::String(id),
            Meaning::InstructionSet(_) => Operand::InstructionSet(id),
            _ if self.has_callbacks() && self.module.function(id).is_ok() => Operand::Function(id),
            _ if self.module.definition(id).is_ok_and(|declared| declared.op.is_constant()) => Operand::Declared(id),
            _ => self.object_operand(self.object(id)?, args)?,
        })
    }

    fn object_operand(&mut self, entry: Entry, args: &mut Operands) -> Result<Operand> {
        self.spend(1)?;
        let info = self.types[entry.ty];
        match entry.meaning {
            Meaning::Handle(index) => return Ok(self.handle_operand(self.handles[index as usize], args)),
            Meaning::Pointer(index) if info.leaf != Type::I64 => {
                return self.pointer_operand(self.pointers[index as usize], info.id, args);
            }
            _ => {}
        }
        if !info.leaf.is_void() {
            args.extend(self.leaves(entry)?);
            return Ok(Operand::Value(info.id));
        }
        let parts = (0..self.types.part_count(entry.ty)?).map(|index| {
            let part = self.part(entry, index)?;
            self.object_operand(part, args)
        });
        Ok(Operand::Nested(Template::new(Op::CompositeConstruct, info.id, parts.collect::<Result<_>>()?)))
    }

    fn pointer_operand(&mut self, pointer: Pointer, ty: u32, args: &mut Operands) -> Result<Operand> {
        let (Root::Var(var) | Root::Table(var)) = pointer.root else {
            bail!("a variable that holds a handle or a pointer can only be loaded and stored");
        };
        let (_, indices, flags) = self.place(Pointer { is_inside_opaque: false, ..pointer })?;
        self.shader.vars[var].flags |= VarFlags::EXPOSED;
        let is_local = matches!(self.shader.vars[var].space, Space::Local | Space::Constant);
        let local = is_local.then(|| self.tight_type(pointer.ty)).transpose()?;
        args.extend_from_slice(&indices);
        Ok(Operand::Pointer { var, indices: indices.len() as u32, ty, local, flags })
    }
}
