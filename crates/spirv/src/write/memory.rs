//! Variables, pointers, loads and stores.

use prismc_ir::{
    Alu, Flags, Function, MemType, MemTypeKind, Op as Ir, Place, Sampling, Scalar, Shader, Space, Type, Value, Var,
};
use spirv::{Decoration, FPRoundingMode, GlslStd450Op as Glsl, MemoryAccess, Op, StorageClass};

use super::Writer;
use super::declarations::Words;
use crate::Result;
use crate::error::error;

/// A variable that has been declared.
#[derive(Clone, Copy, Debug)]
pub(super) struct Variable {
    pub id: u32,
    pub class: StorageClass,
    /// The original's id for the type of its contents, less any array of descriptors; 0 for a local one.
    pub content: u32,
    is_relaxed: bool,
}

/// What a path leads to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leaf {
    pub ty: Type,
    pub signed: bool,
    /// It is a device address or an opaque value with this type.
    declared: Option<MemType>,
}

/// A pointer that has been written.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pointer {
    pub id: u32,
    pub class: StorageClass,
    /// The type that it points at, and that type's signedness.
    pub pointee: u32,
    pub signed: bool,
    /// What it points at is itself a pointer.
    holds_pointer: bool,
    /// The alignment that an access must state.
    align: Option<u8>,
}

pub(super) fn writes_buffers(shader: &Shader, func: &Function) -> bool {
    func.insts.iter().any(|inst| match inst.op {
        Ir::Store(place) => place.var().is_none_or(|var| shader.vars[var].space == Space::Storage),
        Ir::Image(image) => image.kind.writes(),
        Ir::Barrier(_) | Ir::Atomic(..) | Ir::Opaque(..) => true,
        _ => false,
    })
}

impl Writer<'_, '_> {
    #[inline]
    pub(super) fn variable(&mut self, var: Var) -> Variable {
        self.variables[var].unwrap_or_else(|| {
            let variable = self.declare(var).unwrap_or_else(|error| Variable {
                id: self.out.fail(error),
                class: StorageClass::Function,
                content: 0,
                is_relaxed: false,
            });
            *self.variables[var].insert(variable)
        })
    }

    fn declare(&mut self, var: Var) -> Result<Variable> {
        let variable = &self.shader.vars[var];
        if matches!(variable.space, Space::Local | Space::Constant) {
            let (class, content) = (StorageClass::Function, self.local_type(variable.ty));
            let (pointer, id) = (self.out.pointer_type(class, content), self.out.fresh());
            let mut operands = Words::from_slice(&[pointer, id, class as u32]);
            operands.extend(variable.initializer.as_ref().map(|bytes| self.initializer(variable.ty, bytes)));
            self.code.add_variable(&operands);
            self.out.name(id, &variable.name);
            return Ok(Variable { id, class, content: 0, is_relaxed: false });
        }
        let index = self.origin.variables.binary_search_by_key(&var, |&(var, _)| var);
        let index =
            index.map_err(|_| error!("a {} variable that the module lacks cannot be written", variable.space))?;
        let original = self.origin.variables[index].1;
        let inst = self.out.definition(original)?;
        let class = StorageClass::from_u32(inst.word(2)?).ok_or_else(|| error!("the storage class is unknown"))?;
        let mut content = self.out.definition(inst.word(0)?)?.word(2)?;
        if self.shader.descriptor_array(var).is_some() {
            content = self.out.definition(content)?.word(1)?;
        }
        let id = self.out.import(original);
        self.referenced.push(id);
        let is_relaxed = self.module.decoration(original, Decoration::RelaxedPrecision).is_some();
        Ok(Variable { id, class, content, is_relaxed })
    }

    /// Follows a path as far as it leads through arrays and structures. Returns the type there, and what is left.
    pub(super) fn innermost<'p>(&self, var: Var, mut path: &'p [Value]) -> Option<(MemType, &'p [Value])> {
        let mut ty = self.shader.vars[var].ty;
        loop {
            ty = match &self.shader.types[ty] {
                MemTypeKind::Array { element, .. } => *element,
                MemTypeKind::Struct(members) => members.get(self.func.constant(*path.first()?)? as usize)?.ty,
                _ => return Some((ty, path)),
            };
            path = path.get(1..)?;
        }
    }

    pub(super) fn leaf(&self, var: Var, path: &[Value]) -> Option<Leaf> {
        let (innermost, rest) = self.innermost(var, path)?;
        let (ty, signed, declared, levels) = match self.shader.types[innermost] {
            MemTypeKind::Value { ty, signed } => (ty, signed, None, 0),
            MemTypeKind::Matrix { column, .. } => (column, false, None, 1),
            MemTypeKind::Address => (Type::I64, false, Some(innermost), 0),
            MemTypeKind::Opaque => (Type::OPAQUE, false, Some(innermost), 0),
            _ => return None,
        };
        Some(Leaf { ty: if rest.len() > levels { ty.element() } else { ty }, signed, declared })
    }

    /// Writes an instruction without effects, unless an equal one dominates it.
    pub(super) fn shared(&mut self, op: Op, ty: u32, operands: &[u32], flags: Flags) -> u32 {
        let non_uniform = flags.contains(Flags::NON_UNIFORM);
        self.shared_under(&[op as u32 | u32::from(non_uniform) << 16, ty], op, ty, operands, flags)
    }

    /// The same, where instructions are equal if `prefix` and their operands are.
    pub(super) fn shared_under(&mut self, prefix: &[u32], op: Op, ty: u32, operands: &[u32], flags: Flags) -> u32 {
        let mut key = Words::from_slice(prefix);
        key.extend_from_slice(operands);
        self.code.reuse(&key).unwrap_or_else(|| {
            let id = self.emit(op, ty, operands);
            self.mark_non_uniform(id, flags);
            self.code.offer(&key, id);
            id
        })
    }

    pub(super) fn mark_non_uniform(&mut self, id: u32, flags: Flags) {
        if flags.contains(Flags::NON_UNIFORM) {
            self.out.decorate(id, Decoration::NonUniform, &[]);
        }
    }

    /// The pointer to what a path leads to, whose type is `pointee`.
    pub(super) fn access_chain(&mut self, var: Var, path: &[Value], pointee: u32, flags: Flags) -> u32 {
        let class = self.variable(var).class;
        let ty = if path.is_empty() { 0 } else { self.out.pointer_type(class, pointee) };
        self.typed_access_chain(var, path, ty, flags)
    }

    /// The same, given the type of the pointer.
    pub(super) fn typed_access_chain(&mut self, var: Var, path: &[Value], ty: u32, mut flags: Flags) -> u32 {
        let variable = self.variable(var);
        if path.is_empty() {
            return variable.id;
        }
        if self.shader.descriptor_array(var).is_none() || self.func.constant(path[0]).is_some() {
            flags -= Flags::NON_UNIFORM;
        }
        let mut operands = self.ids(path);
        operands.insert(0, variable.id);
        self.shared(Op::AccessChain, ty, &operands, flags)
    }

    /// The pointer for an access that moves the value `moved`.
    pub(super) fn pointer(&mut self, access: Value, place: Place, path: &[Value], moved: Value) -> Pointer {
        let (ty, class) = (self.func.ty(moved), StorageClass::PhysicalStorageBuffer);
        let failed = Pointer { id: 0, class, pointee: 0, signed: false, holds_pointer: false, align: None };
        match place {
            Place::Path(var) => {
                let Some(leaf) = self.leaf(var, path) else {
                    return Pointer { id: self.unsupported(access, "a path that ends at no value"), ..failed };
                };
                let class = self.variable(var).class;
                let declared = leaf.declared.filter(|_| class != StorageClass::Function || leaf.ty == Type::OPAQUE);
                let pointee = match declared.and_then(|ty| self.origin.type_operands.get(&ty)) {
                    Some(&original) => self.out.import(original),
                    None if class == StorageClass::Function => self.out.ty(self.stored_locally(leaf.ty), leaf.signed),
                    None => self.out.ty(leaf.ty, leaf.signed),
                };
                let id = self.access_chain(var, path, pointee, self.func[access].flags);
                let holds_pointer = declared.is_some() && leaf.ty == Type::I64;
                Pointer { id, class, pointee, signed: leaf.signed, holds_pointer, align: None }
            }
            Place::Address { offset, align } => {
                let signed = self.signs[moved];
                let (pointee, address) = (self.out.ty(ty, signed), self.offset_address(path[0], offset));
                let (pointer, cast) = (self.out.pointer_type(class, pointee), self.address_cast(Op::ConvertUToPtr));
                let id = if self.out.is_storage_only(ty.scalar) {
                    let (block, zero) = (self.out.block_pointer_type(pointee), self.out.uint(0));
                    let block = self.shared(cast, block, &[address], Flags::empty());
                    self.shared(Op::AccessChain, pointer, &[block, zero], Flags::empty())
                } else {
                    self.shared(cast, pointer, &[address], Flags::empty())
                };
                Pointer { id, pointee, signed, align: Some(align), ..failed }
            }
            Place::Bytes { .. } => Pointer { id: self.unsupported(access, "lowered code"), ..failed },
        }
    }

    /// What converts between an address and a pointer: `op`, or a bit cast where addresses are pairs of words.
    fn address_cast(&mut self, op: Op) -> Op {
        if !self.out.is_split(Scalar::I64) {
            return op;
        }
        if self.module.minor_version() < 5 && !self.module.has_extension("SPV_KHR_physical_storage_buffer") {
            self.out.fail(error!("SPV_EXT_physical_storage_buffer without Int64 is not supported"));
        }
        Op::Bitcast
    }

    pub(super) fn cast_address(&mut self, op: Op, ty: u32, operand: u32) -> u32 {
        let op = self.address_cast(op);
        self.emit(op, ty, &[operand])
    }

    /// Whether an access must itself say that it is coherent. Otherwise its variable's decorations do.
    pub(super) fn states_coherence(&self, flags: Flags) -> bool {
        flags.contains(Flags::COHERENT) && self.has_memory_model()
    }

    /// Appends the memory operands of a load or store. `ordering` makes it available or visible.
    fn memory_operands(&mut self, access: Value, pointer: Pointer, ordering: MemoryAccess, operands: &mut Words) {
        let flags = self.func[access].flags;
        let mut mask = MemoryAccess::empty();
        mask.set(MemoryAccess::ALIGNED, pointer.align.is_some());
        mask.set(MemoryAccess::NON_PRIVATE_POINTER | ordering, self.states_coherence(flags));
        // Without the Vulkan memory model only a decoration can say coherent, and an address has nothing to carry it.
        let needs_volatile = pointer.align.is_some() && flags.contains(Flags::COHERENT) && !mask.contains(ordering);
        mask.set(MemoryAccess::VOLATILE, flags.contains(Flags::VOLATILE) || needs_volatile);
        if !mask.is_empty() {
            operands.push(mask.bits());
            operands.extend(pointer.align.map(u32::from));
        }
        if mask.contains(ordering) {
            let is_shared = pointer.class == StorageClass::Workgroup;
            operands.push(self.scope(if is_shared { prismc_ir::Scope::Workgroup } else { self.widest_scope() }));
        }
    }

    /// The conversion to or from the wider type that a local variable keeps a value in, if it does.
    fn local_conversion(&self, pointer: Pointer, ty: Type) -> Option<Op> {
        let op = if ty.scalar.is_float() { Op::FConvert } else { Op::SConvert };
        (pointer.class == StorageClass::Function && self.out.is_storage_only(ty.scalar)).then_some(op)
    }

    pub(super) fn load(&mut self, value: Value, place: Place) -> u32 {
        let pointer = self.pointer(value, place, self.func.args(value), value);
        let (ty, mut operands) = (self.signed_type(value, pointer.signed), Words::from_slice(&[pointer.id]));
        self.memory_operands(value, pointer, MemoryAccess::MAKE_POINTER_VISIBLE, &mut operands);
        let loaded = self.emit(Op::Load, pointer.pointee, &operands);
        if self.func.ty(value).scalar == Scalar::F32 && place.var().is_some_and(|var| self.variable(var).is_relaxed) {
            self.out.relax(loaded);
        }
        match self.local_conversion(pointer, self.func.ty(value)) {
            Some(op) => self.emit(op, ty, &[loaded]),
            None if pointer.holds_pointer => self.cast_address(Op::ConvertPtrToU, ty, loaded),
            None => loaded,
        }
    }

    pub(super) fn store(&mut self, value: Value, place: Place) -> u32 {
        let (path, data) = self.func.split_access(value);
        let pointer = self.pointer(value, place, path, data[0]);
        let stored = match self.func.ty(data[0]) {
            Type::OPAQUE if self.out.find(Op::TypeAccelerationStructureKHR, &[]) == Some(pointer.pointee) => {
                self.unsupported(value, "an acceleration structure that leaves its construct unoptimized")
            }
            Type::OPAQUE => self.opaque_id(data[0], pointer.pointee),
            _ => self.rounded_for_store(data[0], pointer).unwrap_or_else(|| self.id_as(data[0], pointer.signed)),
        };
        let stored = match self.local_conversion(pointer, self.func.ty(data[0])) {
            Some(op) => self.emit(op, pointer.pointee, &[stored]),
            None if pointer.holds_pointer => self.cast_address(Op::ConvertUToPtr, pointer.pointee, stored),
            None => stored,
        };
        let mut operands = Words::from_slice(&[pointer.id, stored]);
        self.memory_operands(value, pointer, MemoryAccess::MAKE_POINTER_AVAILABLE, &mut operands);
        self.effect(Op::Store, &operands)
    }

    /// A conversion can state its rounding only if its one use is to be stored as 16 bits outside the shader.
    fn rounded_for_store(&mut self, data: Value, pointer: Pointer) -> Option<u32> {
        let mode = match self.func[data].op {
            _ if matches!(pointer.class, StorageClass::Function | StorageClass::Workgroup) => return None,
            Ir::Alu(Alu::FConvertRtz) => FPRoundingMode::RTZ,
            Ir::Alu(Alu::FConvert) if self.origin.states_rounding && self.func.ty(data).scalar == Scalar::F16 => {
                FPRoundingMode::RTE
            }
            _ => return None,
        };
        let operand = self.id(self.func.args(data)[0]);
        let id = self.emit(Op::FConvert, pointer.pointee, &[operand]);
        self.out.decorate(id, Decoration::FPRoundingMode, &[mode as u32]);
        Some(id)
    }

    pub(super) fn array_length(&mut self, value: Value, var: Var) -> u32 {
        let MemTypeKind::Struct(members) = &self.shader.types[self.shader.content_type(var)] else {
            return self.unsupported(value, "the length of a buffer that is no structure");
        };
        let content = self.variable(var).content;
        let (block, indices) = (self.out.import(content), usize::from(self.shader.descriptor_array(var).is_some()));
        let pointer = self.access_chain(var, &self.func.args(value)[..indices], block, self.func[value].flags);
        let ty = self.signed_type(value, false);
        self.emit(Op::ArrayLength, ty, &[pointer, members.len() as u32 - 1])
    }

    pub(super) fn interpolate(&mut self, value: Value, var: Var, sampling: Sampling) -> u32 {
        let (op, extra) = match sampling {
            Sampling::Centroid => (Glsl::InterpolateAtCentroid, 0),
            Sampling::AtSample => (Glsl::InterpolateAtSample, 1),
            Sampling::AtOffset => (Glsl::InterpolateAtOffset, 1),
            _ => return self.unsupported(value, format_args!("interpolation at the {sampling}")),
        };
        let args = self.func.args(value);
        let (path, extra) = args.split_at(args.len() - extra);
        let mut operands = self.ids(extra);
        operands.insert(0, self.pointer(value, Place::Path(var), path, value).id);
        self.glsl(value, op, &operands)
    }
}
