//! Opaque operations, and the types of opaque values.

use std::slice::Iter;

use prismc_ir::{Effects, Function, Op as Ir, Place, Type, Value, Var};
use rustc_hash::FxHashMap;
use spirv::{Op, StorageClass};

use super::Writer;
use super::declarations::Words;
use crate::error::error;
use crate::template::{Operand, Template};

impl Writer<'_, '_> {
    /// The original's type for each opaque value. The IR does not keep them, so phis get theirs from what arrives.
    pub(super) fn infer_opaque_types(&self) -> FxHashMap<Value, u32> {
        let (func, mut types) = (self.func, FxHashMap::default());
        if !func.insts.iter().any(|inst| inst.ty == Type::OPAQUE) {
            return types;
        }
        let mut receivers = FxHashMap::<Value, Vec<Value>>::default();
        func.walk(Function::BODY, &mut |value| {
            let phis = match func[value].op {
                Ir::Region(region) | Ir::Continue(region) => &func.regions[region].params,
                Ir::Exit(region) => &func.regions[region].results,
                _ => return,
            };
            func.args(value).iter().zip(phis).for_each(|(&arg, &phi)| receivers.entry(arg).or_default().push(phi));
        });
        let opaque = func.insts.ids().filter(|&value| func.ty(value) == Type::OPAQUE);
        let mut pending: Vec<_> = opaque.filter_map(|value| Some((value, self.stated_type(value)?))).collect();
        while let Some((value, ty)) = pending.pop() {
            types.insert(value, ty);
            pending.extend(receivers.remove(&value).into_iter().flatten().map(|phi| (phi, ty)));
        }
        types
    }

    fn stated_type(&self, value: Value) -> Option<u32> {
        match self.func[value].op {
            Ir::Opaque(number, _) => self.origin.templates.get(number as usize)?.ty,
            Ir::Spec { key, .. } => self.module.definition(self.origin.specs.get(key as usize)?.0).ok()?.word(0).ok(),
            Ir::Load(Place::Path(var)) => {
                self.origin.type_operands.get(&self.innermost(var, self.func.args(value))?.0).copied()
            }
            _ => None,
        }
    }

    /// The type of an opaque value. A phi at which only zeros and undefined values arrive has none, and since its
    /// users take a zero in its place, any will do.
    pub(super) fn opaque_type(&mut self, value: Value) -> u32 {
        match self.opaque_types.get(&value) {
            Some(&original) => self.out.import(original),
            None => self.out.ty(Type::BOOL, false),
        }
    }

    /// The id of an opaque value where one of type `ty` is needed.
    pub(super) fn opaque_id(&mut self, value: Value, ty: u32) -> u32 {
        match self.func[value].op {
            Ir::Undef => self.out.intern(Op::Undef, &[ty]),
            _ if !self.opaque_types.contains_key(&value) => self.out.intern(Op::ConstantNull, &[ty]),
            Ir::Spec { key, .. } => self.out.import(self.origin.specs[key as usize].0),
            _ => self.id(value),
        }
    }

    pub(super) fn opaque(&mut self, value: Value, number: u32, effects: Effects) -> u32 {
        let Some(template) = self.origin.templates.get(number as usize) else {
            return self.unsupported(value, "an opaque operation of another module");
        };
        if let Some(&Operand::InstructionSet(set)) = template.operands.first()
            && self.out.options.strip_reflection
            && self.module.is_non_semantic(set)
        {
            return 0;
        }
        let args = &mut self.func.args(value).iter();
        if effects == Effects::Ends {
            let operands = self.fill(template, args);
            self.end_block(template.op, &operands);
            return 0;
        }
        let id = self.instantiate(template, args);
        let Some(original) = template.ty.filter(|_| !self.func.ty(value).is_void()) else { return id };
        let ty = self.signed_type(value, self.out.declared_scalar(original).is_some_and(|(_, signed)| signed));
        if self.is_address(value, original) { self.cast_address(Op::ConvertPtrToU, ty, id) } else { id }
    }

    fn is_address(&self, value: Value, original_type: u32) -> bool {
        self.func.ty(value) == Type::I64 && self.out.declared_scalar(original_type).is_none()
    }

    fn instantiate(&mut self, template: &Template, args: &mut Iter<Value>) -> u32 {
        let operands = self.fill(template, args);
        let Some(ty) = template.ty else { return self.effect(template.op, &operands) };
        let (ty, id) = (self.out.import(ty), self.out.fresh());
        self.code.push(template.op, &[ty, id], &operands);
        template.decorated.inspect(|&original| self.out.copy_decorations(original, id));
        id
    }

    fn fill(&mut self, template: &Template, args: &mut Iter<Value>) -> Words {
        let mut words = Words::new();
        for operand in &template.operands {
            let word = self.operand(operand, args);
            words.push(word.unwrap_or_else(|| self.out.fail(error!("an opaque operation has lost an operand"))));
        }
        words
    }

    fn operand(&mut self, operand: &Operand, args: &mut Iter<Value>) -> Option<u32> {
        Some(match *operand {
            Operand::Literal(word) => word,
            Operand::Declared(original) => self.out.import(original),
            Operand::String(original) => self.out.import_string(original),
            Operand::InstructionSet(original) => self.out.import_instruction_set(original),
            Operand::Function(original) => self.callbacks.id(self.out, original),
            Operand::Nested(ref template) => self.instantiate(template, args),
            Operand::Value(original) => self.id_of_type(*args.next()?, original),
            Operand::Pointer { var, indices, ty, local, flags } => {
                let path = Vec::from_iter(args.take(indices as usize).copied());
                let ty = match local.map(|pointee| self.local_type(pointee)) {
                    Some(pointee) => self.out.pointer_type(StorageClass::Function, pointee),
                    None => self.out.import(ty),
                };
                self.typed_access_chain(var, &path, ty, flags)
            }
            Operand::Handle { image, sampler, flags } => {
                let mut indexed =
                    |var: Var| (var, self.shader.descriptor_array(var).and_then(|_| args.next().copied()));
                match (image.map(&mut indexed), sampler.map(&mut indexed)) {
                    (Some(image), sampler) => self.handle(image, sampler, flags),
                    (None, sampler) => self.descriptor(sampler?, flags).0,
                }
            }
        })
    }

    /// The id of a value with exactly one of the original's types.
    fn id_of_type(&mut self, value: Value, original: u32) -> u32 {
        let ty = self.out.import(original);
        if self.func.ty(value) == Type::OPAQUE {
            return self.opaque_id(value, ty);
        }
        let id = self.id_as(value, self.out.declared_scalar(original).is_some_and(|(_, signed)| signed));
        if self.is_address(value, original) { self.cast_address(Op::ConvertUToPtr, ty, id) } else { id }
    }
}
