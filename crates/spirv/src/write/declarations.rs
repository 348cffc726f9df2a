//! The types, constants and variables of the output: copied from the original on demand, or made anew.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Decoration, Op, StorageClass};

use super::precision::Precision;
use super::types::ValueTypes;
use crate::binary::{IdMap, Instruction, MAX_INSTRUCTION_WORDS, encode, instructions, string_words};
use crate::error::{ensure, error};
use crate::grammar::{Role, roles};
use crate::module::Decorated;
use crate::{Error, Module, Result, WriteOptions};

pub(super) type Words = SmallVec<[u32; 8]>;

pub(super) struct Declarations<'a> {
    pub module: &'a Module<'a>,
    pub options: WriteOptions,
    /// The specialization constants that become plain ones, with their bits.
    frozen: &'a FxHashMap<u32, u64>,
    /// The output's id for each of the original's; 0 until it is needed.
    renamed: IdMap<u32>,
    /// Ids are handed out in order, so the output's are compact.
    pub bound: u32,
    /// The id of each undecorated type and constant, by its opcode and operands.
    interned: FxHashMap<Words, u32>,
    pub value_types: ValueTypes,
    /// By id.
    pub precisions: Vec<Precision>,
    pub has_relaxed: bool,
    pub glsl: Option<u32>,
    /// The other instruction sets.
    pub imports: Vec<u32>,
    files: FxHashMap<String, u32>,
    pub strings: Vec<u32>,
    pub names: Vec<u32>,
    pub annotations: Vec<u32>,
    pub globals: Vec<u32>,
    /// Decorations whose operands are ids, with their targets. They wait until no copy is under way.
    linked: Vec<(u32, Decorated<'a>)>,
    /// The first thing that went wrong.
    error: Option<Error>,
}

/// The index of a declaration's result among its operands.
fn result_index(op: Op) -> usize {
    usize::from(!op.is_type())
}

/// The operands after a declaration's result that are ids.
fn id_operands(inst: Instruction) -> Result<Range<usize>> {
    use Op::*;
    let range = match inst.op {
        TypeVoid | TypeBool | TypeInt | TypeFloat | TypeSampler => 0..0,
        TypeVector | TypeMatrix | TypeImage | TypeSampledImage | TypeRuntimeArray => 1..2,
        TypeArray | TypeStruct | TypeFunction => 1..inst.operands.len(),
        TypePointer => 2..3,
        ConstantTrue | ConstantFalse | Constant | ConstantNull | Undef => 0..0,
        SpecConstantTrue | SpecConstantFalse | SpecConstant => 0..0,
        ConstantComposite | SpecConstantComposite => 2..inst.operands.len(),
        SpecConstantOp => match Op::from_u32(inst.word(2)?) {
            Some(CompositeExtract) => 3..4,
            Some(CompositeInsert | VectorShuffle) => 3..5,
            _ => 3..inst.operands.len(),
        },
        Variable => 3..inst.operands.len(),
        _ => {
            let roles = roles(inst)?;
            let first = roles.iter().position(|&role| role == Role::Id).unwrap_or(0);
            let count = roles[first..].iter().take_while(|&&role| role == Role::Id).count();
            ensure!(!roles[first + count..].contains(&Role::Id), "Op{:?} cannot be written", inst.op);
            first..first + count
        }
    };
    inst.rest(range.start.max(range.end))?;
    Ok(range)
}

impl<'a> Declarations<'a> {
    /// Starts with the interface: all that a pipeline or its layout may refer to, whether the code does or not.
    pub fn new(module: &'a Module<'a>, frozen: &'a FxHashMap<u32, u64>, options: WriteOptions) -> Result<Self> {
        let size = module.functions_start.saturating_sub(module.declarations_start);
        let mut out = Self {
            module,
            options,
            frozen,
            renamed: IdMap::for_module(module.words),
            bound: 1,
            interned: FxHashMap::with_capacity_and_hasher(size / 4, Default::default()),
            value_types: ValueTypes::default(),
            precisions: Vec::new(),
            has_relaxed: false,
            glsl: None,
            imports: Vec::new(),
            files: FxHashMap::default(),
            strings: Vec::new(),
            names: Vec::new(),
            annotations: Vec::with_capacity(size),
            globals: Vec::with_capacity(size),
            linked: Vec::new(),
            error: None,
        };
        let (mut forward, mut interface) = (Vec::new(), Vec::new());
        for inst in instructions(module.words, module.declarations_start..module.functions_start) {
            let inst = inst?;
            match inst.op {
                Op::Line | Op::NoLine | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {}
                Op::TypeForwardPointer => forward.push((inst.word(0)?, inst.word(1)?)),
                op => {
                    let id = inst.word(result_index(op))?;
                    if out.is_interface(inst, id) {
                        interface.push(id);
                    }
                }
            }
        }
        out.import_forward_pointers(&forward)?;
        interface.into_iter().try_for_each(|id| out.try_import(id).map(drop))?;
        for &inst in module.preamble.iter().filter(|inst| inst.op == Op::String) {
            out.files.entry(inst.string(1)?.0).or_insert(inst.word(0)?);
        }
        Ok(out)
    }

    fn is_interface(&self, inst: Instruction, id: u32) -> bool {
        match inst.op {
            Op::Variable => !is_internal(inst),
            _ if !inst.op.is_constant() => false,
            _ => self.module.decorations(id).any(|decorated| {
                decorated.kind == Decoration::BuiltIn
                    || (decorated.kind == Decoration::SpecId && !self.frozen.contains_key(&id))
            }),
        }
    }

    /// These are the only declarations that can be part of a cycle, so they get their ids before anything else.
    fn import_forward_pointers(&mut self, pointers: &[(u32, u32)]) -> Result<()> {
        for &(pointer, class) in pointers {
            let id = self.fresh();
            self.rename(pointer, id);
            encode(&mut self.globals, Op::TypeForwardPointer, &[], &[id, class]);
        }
        for &(pointer, class) in pointers {
            let (id, pointee) = (self.renamed.get(pointer), self.try_import(self.definition(pointer)?.word(2)?)?);
            encode(&mut self.globals, Op::TypePointer, &[], &[id, class, pointee]);
            self.copy_decorations(pointer, id);
        }
        Ok(())
    }

    #[inline]
    pub fn fresh(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    /// Makes the whole writing fail in the end. Returns 0, to stand in for an id until then.
    #[cold]
    pub fn fail(&mut self, error: Error) -> u32 {
        self.error.get_or_insert(error);
        0
    }

    pub fn definition(&self, original: u32) -> Result<Instruction<'a>> {
        self.module.definition(original)
    }

    pub fn rename(&mut self, original: u32, id: u32) {
        *self.renamed.entry(original) = id;
    }

    /// The output's id for one of the original's, if that has been copied.
    pub fn renamed(&self, original: u32) -> Option<u32> {
        Some(self.renamed.get(original)).filter(|&id| id != 0)
    }

    /// The output's id for one of the original's declarations, which is copied with all that it refers to.
    #[inline]
    pub fn import(&mut self, original: u32) -> u32 {
        self.renamed(original).unwrap_or_else(|| self.try_import(original).unwrap_or_else(|error| self.fail(error)))
    }

    fn try_import(&mut self, root: u32) -> Result<u32> {
        // A chain of specialization constants can be too long for recursion.
        let mut pending = Words::from_slice(&[root]);
        while let Some(&original) = pending.last() {
            if self.renamed(original).is_some() {
                pending.pop();
                continue;
            }
            let (inst, waiting) = (self.definition(original)?, pending.len());
            let ids = id_operands(inst).map_err(|error| error.at(inst.at))?;
            for &operand in inst.operands[..result_index(inst.op)].iter().chain(&inst.operands[ids.clone()]).rev() {
                if self.renamed(operand).is_none() {
                    ensure!(self.definition(operand)?.at < inst.at, "%{operand} is used before it is declared");
                    pending.push(operand);
                }
            }
            if pending.len() == waiting {
                let id = self.copy(inst, ids);
                self.rename(original, id);
            }
        }
        Ok(self.renamed.get(root))
    }

    /// Copies a declaration whose operands have been copied.
    fn copy(&mut self, inst: Instruction<'a>, ids: Range<usize>) -> u32 {
        let (mut op, mut operands, result) = (inst.op, Words::from_slice(inst.operands), result_index(inst.op));
        for index in (0..result).chain(ids) {
            operands[index] = self.renamed.get(operands[index]);
        }
        let original = operands.remove(result);
        if let Some(&bits) = self.frozen.get(&original) {
            op = self.freeze(inst, bits, &mut operands);
        }
        let is_distinct = matches!(op, Op::Variable | Op::TypeStruct)
            || matches!(op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
            || self.module.decorations(original).any(|decorated| self.is_kept(original, decorated));
        if !is_distinct {
            return self.intern(op, &operands);
        }
        let id = self.declare(op, &operands);
        self.copy_decorations(original, id);
        id
    }

    /// Turns a specialization constant's operands into those of a plain one, and returns its opcode.
    fn freeze(&self, inst: Instruction, bits: u64, operands: &mut Words) -> Op {
        operands.truncate(1);
        match self.declared_scalar(inst.operands[0]) {
            Some((scalar, signed)) if inst.op == Op::SpecConstant => {
                operands.extend(super::types::literal(scalar, signed, bits));
                Op::Constant
            }
            _ if bits == 0 => Op::ConstantFalse,
            _ => Op::ConstantTrue,
        }
    }

    fn is_kept(&self, original: u32, decorated: Decorated) -> bool {
        match decorated.kind {
            Decoration::SpecId => !self.frozen.contains_key(&original),
            Decoration::UserSemantic | Decoration::UserTypeGOOGLE | Decoration::CounterBuffer => {
                !self.options.strip_reflection
            }
            _ => true,
        }
    }

    pub fn copy_decorations(&mut self, original: u32, id: u32) {
        let decorations: SmallVec<[Decorated; 8]> = self.module.decorations(original).collect();
        for &decorated in decorations.iter().rev() {
            let (op, kind) = (decorated.op, decorated.kind as u32);
            match decorated.member {
                _ if !self.is_kept(original, decorated) => {}
                _ if op == Op::DecorateId => self.linked.push((id, decorated)),
                Some(member) => encode(&mut self.annotations, op, &[id, member, kind], decorated.operands),
                None => encode(&mut self.annotations, op, &[id, kind], decorated.operands),
            }
        }
    }

    /// Completes the annotations, and says whether anything has gone wrong.
    pub fn finish(&mut self) -> Result<()> {
        while let Some((id, decorated)) = self.linked.pop() {
            let operands: Words = decorated.operands.iter().map(|&operand| self.import(operand)).collect();
            encode(&mut self.annotations, Op::DecorateId, &[id, decorated.kind as u32], &operands);
        }
        self.error.take().map_or(Ok(()), Err)
    }

    /// Adds a declaration. The operands leave out its result.
    pub fn declare(&mut self, op: Op, operands: &[u32]) -> u32 {
        if operands.len() + 2 > MAX_INSTRUCTION_WORDS {
            return self.fail(error!("a constant would be too long for SPIR-V"));
        }
        let id = self.fresh();
        match (op.is_type(), operands) {
            (false, [ty, rest @ ..]) => encode(&mut self.globals, op, &[*ty, id], rest),
            _ => encode(&mut self.globals, op, &[id], operands),
        }
        id
    }

    /// The one undecorated declaration with these operands, which leave out its result.
    pub fn intern(&mut self, op: Op, operands: &[u32]) -> u32 {
        let mut key = Words::from_slice(operands);
        key.push(op as u32);
        if let Some(&id) = self.interned.get(&key) {
            return id;
        }
        let id = self.declare(op, operands);
        self.interned.insert(key, id);
        id
    }

    /// The id of that declaration, if it has been made.
    pub fn find(&self, op: Op, operands: &[u32]) -> Option<u32> {
        let mut key = Words::from_slice(operands);
        key.push(op as u32);
        self.interned.get(&key).copied()
    }

    /// The type of a device address of a block with this one member. A validator lets an integer become that, but not
    /// a plain pointer to a type that is only for storage.
    pub fn block_pointer_type(&mut self, member: u32) -> u32 {
        if let Some(pointer) = self.find(Op::TypeForwardPointer, &[member]) {
            return pointer;
        }
        let (pointer, class) = (self.fresh(), StorageClass::PhysicalStorageBuffer as u32);
        encode(&mut self.globals, Op::TypeForwardPointer, &[], &[pointer, class]);
        let block = self.declare(Op::TypeStruct, &[member]);
        encode(&mut self.globals, Op::TypePointer, &[], &[pointer, class, block]);
        self.decorate(block, Decoration::Block, &[]);
        encode(&mut self.annotations, Op::MemberDecorate, &[], &[block, 0, Decoration::Offset as u32, 0]);
        self.interned.insert(Words::from_slice(&[member, Op::TypeForwardPointer as u32]), pointer);
        pointer
    }

    pub fn decorate(&mut self, id: u32, decoration: Decoration, operands: &[u32]) {
        encode(&mut self.annotations, Op::Decorate, &[id, decoration as u32], operands);
    }

    pub fn name(&mut self, id: u32, name: &str) {
        if !name.is_empty() && !self.options.strip_debug {
            encode(&mut self.names, Op::Name, &[id], &string_words(name));
        }
    }

    /// The id of the GLSL.std.450 instructions.
    pub fn glsl(&mut self) -> u32 {
        let id = self.glsl.unwrap_or_else(|| self.fresh());
        *self.glsl.insert(id)
    }

    /// The output's id for one of the original's instruction sets.
    pub fn import_instruction_set(&mut self, original: u32) -> u32 {
        self.renamed(original).unwrap_or_else(|| {
            let id = match self.module.text(Op::ExtInstImport, original) {
                Ok(name) if name == "GLSL.std.450" => self.glsl(),
                Ok(name) => {
                    let id = self.fresh();
                    encode(&mut self.imports, Op::ExtInstImport, &[id], &string_words(&name));
                    id
                }
                Err(error) => self.fail(error),
            };
            self.rename(original, id);
            id
        })
    }

    /// The id of the original's string with this file name.
    pub fn file(&mut self, name: &str) -> u32 {
        match self.files.get(name) {
            Some(&original) => self.string(original, name),
            None => self.fail(error!("the module does not name the file {name}")),
        }
    }

    /// The output's id for one of the original's strings.
    pub fn import_string(&mut self, original: u32) -> u32 {
        match self.module.text(Op::String, original) {
            Ok(text) => self.string(original, &text),
            Err(error) => self.fail(error),
        }
    }

    fn string(&mut self, original: u32, text: &str) -> u32 {
        self.renamed(original).unwrap_or_else(|| {
            let id = self.fresh();
            self.rename(original, id);
            encode(&mut self.strings, Op::String, &[id], &string_words(text));
            id
        })
    }
}

/// Whether nothing outside the shader can see this variable.
pub(super) fn is_internal(variable: Instruction) -> bool {
    let class = variable.operands.get(2).copied().and_then(StorageClass::from_u32);
    matches!(class, Some(StorageClass::Private | StorageClass::Workgroup))
}
