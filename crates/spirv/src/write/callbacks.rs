//! Copies the functions that instructions call back, such as the one that combines a cooperative matrix's elements.
//! They cannot be inlined, and the IR has one function, so they stay as they are.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::declarations::{Declarations, Words};
use crate::Result;
use crate::binary::{Instruction, encode, instructions};
use crate::error::error;
use crate::grammar::{Role, roles};

/// The functions that one entry point needs. Each entry point has copies of its own.
#[derive(Debug, Default)]
pub(super) struct Callbacks {
    /// The output's ids for the functions and for what they define.
    renamed: FxHashMap<u32, u32>,
    /// The type of each value that they define.
    types: FxHashMap<u32, u32>,
    uncopied: Vec<u32>,
}

impl Callbacks {
    /// The output's id for a function, a label or a value inside a function.
    pub fn id(&mut self, out: &mut Declarations, original: u32) -> u32 {
        *self.renamed.entry(original).or_insert_with(|| {
            let id = out.fresh();
            out.copy_decorations(original, id);
            if out.module.function(original).is_ok() {
                out.name(id, &out.module.name(original));
                self.uncopied.push(original);
            }
            id
        })
    }

    /// Appends the functions to `words`, and the module's variables that they refer to to `referenced`.
    pub fn copy(mut self, out: &mut Declarations, words: &mut Vec<u32>, referenced: &mut Vec<u32>) -> Result<()> {
        let module = out.module;
        while let Some(function) = self.uncopied.pop() {
            for inst in instructions(module.words, module.function(function)?.at..module.words.len()) {
                let inst = inst?;
                let operands = match inst.op {
                    Op::Line | Op::NoLine => continue,
                    Op::ExtInst | Op::ExtInstWithForwardRefsKHR if module.is_non_semantic(inst.word(2)?) => continue,
                    _ => self.operands(out, inst, referenced).map_err(|error| error.at(inst.at))?,
                };
                encode(words, inst.op, &[], &operands);
                if inst.op == Op::FunctionEnd {
                    break;
                }
            }
        }
        Ok(())
    }

    fn operands(&mut self, out: &mut Declarations, inst: Instruction, referenced: &mut Vec<u32>) -> Result<Words> {
        let mut roles = roles(inst)?;
        if roles.starts_with(&[Role::Type, Role::Result]) {
            self.types.insert(inst.operands[1], inst.operands[0]);
        }
        if inst.op == Op::Switch {
            let words = self.literal_words(out, inst.operands[0])?;
            roles[2..].iter_mut().skip(words).step_by(words + 1).for_each(|label| *label = Role::Id);
        }
        let operand = |(index, (role, &word)): (usize, (Role, &u32))| match out.module.definition(word) {
            _ if role == Role::Literal => word,
            _ if inst.op == Op::ExtInst && index == 2 => out.import_instruction_set(word),
            Ok(declared) => {
                let id = out.import(word);
                referenced.extend((declared.op == Op::Variable).then_some(id));
                id
            }
            Err(_) => self.id(out, word),
        };
        Ok(roles.into_iter().zip(inst.operands).enumerate().map(operand).collect())
    }

    /// How many words a case of a switch on this value takes.
    fn literal_words(&self, out: &Declarations, selector: u32) -> Result<usize> {
        let ty = self.types.get(&selector).map_or_else(|| out.module.definition(selector)?.word(0), |&ty| Ok(ty))?;
        let (scalar, _) = out.declared_scalar(ty).ok_or_else(|| error!("a selector must be an integer"))?;
        Ok(scalar.bits().div_ceil(32) as usize)
    }
}
