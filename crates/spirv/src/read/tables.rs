//! Finds local arrays that are really constant tables.
//!
//! SPIR-V cannot index a constant dynamically, so producers copy it to a variable first. A variable whose every write
//! stores the same whole constant can hold it from the start, since it was undefined before.

use prismc_ir::{Space, Var, Variable};
use rustc_hash::FxHashMap;
use spirv::{GlslStd450Op as Glsl, Op};

use super::Reader;
use super::types::Ty;
use crate::binary::{IdMap, instructions};
use crate::grammar::{Role, roles};
use crate::{Module, Result};

#[derive(Clone, Copy, Debug, Default)]
enum Use {
    /// Neither a variable nor a pointer into one; or a variable that is written in other ways.
    #[default]
    Other,
    Constant,
    Unwritten,
    /// A variable that is only ever given this constant.
    Holds(u32),
    /// A pointer into this variable.
    Inside(u32),
}

#[derive(Debug, Default)]
pub(super) struct Tables {
    /// Found when the first local array is met.
    uses: Option<IdMap<Use>>,
    /// The variable for each constant's id.
    made: FxHashMap<u32, Option<Var>>,
}

/// Lower opcodes are the core's.
const FIRST_EXTENSION: u32 = 4096;

fn root(uses: &IdMap<Use>, id: u32) -> u32 {
    if let Use::Inside(variable) = uses.get(id) { variable } else { id }
}

fn mark_written(uses: &mut IdMap<Use>, pointer: u32) {
    let variable = root(uses, pointer);
    if matches!(uses.get(variable), Use::Unwritten | Use::Holds(_)) {
        *uses.entry(variable) = Use::Other;
    }
}

fn find_uses(module: &Module) -> Result<IdMap<Use>> {
    let mut uses = IdMap::for_module(module.words);
    for inst in instructions(module.words, module.declarations_start..module.words.len()) {
        let inst = inst?;
        let written = match (inst.op, inst.operands) {
            (Op::ConstantComposite | Op::SpecConstantComposite | Op::ConstantNull, &[_, id, ..]) => {
                *uses.entry(id) = Use::Constant;
                continue;
            }
            (Op::Variable, &[_, id, _, ref initializer @ ..]) => {
                *uses.entry(id) = match initializer.first() {
                    Some(&constant) if matches!(uses.get(constant), Use::Constant) => Use::Holds(constant),
                    Some(_) => Use::Other,
                    None => Use::Unwritten,
                };
                continue;
            }
            (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, &[_, id, base, ..]) => {
                *uses.entry(id) = Use::Inside(root(&uses, base));
                continue;
            }
            (Op::Store, &[pointer, value, ..]) => match (uses.get(pointer), uses.get(value)) {
                (Use::Holds(constant), _) if constant == value => continue,
                (Use::Unwritten, Use::Constant) => {
                    *uses.entry(pointer) = Use::Holds(value);
                    continue;
                }
                // A pointer that is stored may be written through later.
                _ => &inst.operands[..2],
            },
            (Op::CopyMemory | Op::ReturnValue, [pointer, ..]) => std::slice::from_ref(pointer),
            (Op::FunctionCall, [_, _, _, arguments @ ..]) => arguments,
            (Op::ExtInst, [_, _, _, op, _, out]) if *op == Glsl::Modf as u32 || *op == Glsl::Frexp as u32 => {
                std::slice::from_ref(out)
            }
            // An extension's instruction may write through any pointer.
            (op, operands) if op as u32 >= FIRST_EXTENSION => {
                let ids = roles(inst)?.into_iter().zip(operands).filter(|(role, _)| *role == Role::Id);
                ids.for_each(|(_, &id)| mark_written(&mut uses, id));
                continue;
            }
            _ => continue,
        };
        written.iter().for_each(|&pointer| mark_written(&mut uses, pointer));
    }
    Ok(uses)
}

impl Reader<'_> {
    /// The constant table that can stand for a local variable.
    pub(super) fn table_for(&mut self, variable: u32, ty: Ty) -> Result<Option<Var>> {
        let uses = match &self.tables.uses {
            Some(uses) => uses,
            None => self.tables.uses.insert(find_uses(self.module)?),
        };
        let Use::Holds(id) = uses.get(variable) else { return Ok(None) };
        let Some(constant) = self.object(id).ok().filter(|constant| constant.ty == ty) else { return Ok(None) };
        if let Some(&table) = self.tables.made.get(&id) {
            return Ok(table);
        }
        let memory = self.tight_type(ty)?;
        let table = self.constant_bytes(constant)?.map(|bytes| {
            self.shader.vars.push(Variable { initializer: Some(bytes), ..Variable::new(Space::Constant, memory) })
        });
        self.tables.made.insert(id, table);
        Ok(table)
    }
}
