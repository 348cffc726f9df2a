//! The ids of values.
//!
//! SPIR-V has one instruction for much that takes several in the IR, such as a subtraction or a shuffle. So the
//! likely parts of such patterns are *deferred*: each is written only if something asks for its id, and then goes to
//! the place that it had. Casts between signed and unsigned, and single components, are placed the same way.

use prismc_ir::{Alu, Op as Ir, Scalar, Signature, Type, Value};
use spirv::Op;

use super::Writer;
use super::code::Position;
use super::declarations::Words;

/// Deferred values are written by recursion, so their chains are bounded.
const MAX_DEFERRED_DEPTH: u8 = 48;

/// What has been written of one value.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slot {
    /// Its id with an unsigned and with a signed type, or 0. Only integers have the second.
    ids: [u32; 2],
    /// The ids of its components, or 0. Their signedness is that of the value's first id.
    components: [u32; 4],
    /// The place after its definition.
    position: Position,
    /// The longest chain of deferred values that it ends.
    depth: u8,
    /// The signedness that it was, or will be, defined with.
    signed: bool,
}

impl Writer<'_, '_> {
    /// Writes or defers an instruction that the walk has come to.
    #[inline]
    pub(super) fn visit(&mut self, value: Value) {
        let inst = &self.func[value];
        self.slots[value].signed = self.signs[value];
        if inst.pos != self.line && !matches!(inst.op, Ir::Vec | Ir::Extract(_) | Ir::Swizzle(_)) {
            self.set_line(inst.pos);
        }
        if self.is_deferrable(value) {
            let depths = self.func.args(value).iter().map(|&arg| self.slots[arg].depth);
            let depth = 1 + depths.max().unwrap_or(0);
            if depth <= MAX_DEFERRED_DEPTH {
                (self.slots[value].depth, self.slots[value].position) = (depth, self.code.position());
                return;
            }
        }
        let id = self.instruction(value);
        self.define(value, id);
    }

    fn is_deferrable(&self, value: Value) -> bool {
        match self.func[value].op {
            Ir::Vec | Ir::Extract(_) | Ir::Swizzle(_) => true,
            Ir::Alu(Alu::FNeg | Alu::FAbs | Alu::Not | Alu::Xor | Alu::And | Alu::Or | Alu::FLt | Alu::FGe) => true,
            Ir::Alu(Alu::UMax | Alu::SMax | Alu::UDot4 | Alu::SDot4 | Alu::SUDot4) => true,
            Ir::Alu(Alu::FAdd | Alu::FMul | Alu::FDot) | Ir::Load(_) => self.may_join_matrix(value),
            Ir::Alu(alu) => alu.signature() == Signature::Convert,
            _ => false,
        }
    }

    /// Gives a value the id that was just written, whose signedness is [`Self::sign`].
    #[inline]
    pub(super) fn define(&mut self, value: Value, id: u32) {
        let slot = &mut self.slots[value];
        (slot.ids[usize::from(slot.signed)], slot.position, slot.depth) = (id, self.code.position(), 0);
    }

    /// The signedness of [`Self::id`], or the one that an instruction that is being written should have.
    #[inline]
    pub(super) fn sign(&self, value: Value) -> bool {
        self.slots[value].signed
    }

    /// Overrules the signedness of an instruction that is being written, and returns its type.
    #[inline]
    pub(super) fn signed_type(&mut self, value: Value, signed: bool) -> u32 {
        let ty = self.func.ty(value);
        self.slots[value].signed = signed && ty.scalar.is_int() && !self.out.is_split(ty.scalar);
        self.value_type(value, signed)
    }

    #[inline]
    pub(super) fn value_type(&mut self, value: Value, signed: bool) -> u32 {
        match self.func.ty(value) {
            Type::OPAQUE => self.opaque_type(value),
            ty => self.out.ty(ty, signed),
        }
    }

    /// The type of an instruction that is being written.
    #[inline]
    pub(super) fn result_type(&mut self, value: Value) -> u32 {
        self.value_type(value, self.sign(value))
    }

    /// Runs `write` with the instructions going right after a value's definition.
    #[inline]
    pub(super) fn after<T>(&mut self, value: Value, write: impl FnOnce(&mut Self) -> T) -> T {
        let cursor = self.code.cursor.replace(self.slots[value].position);
        let result = write(self);
        self.code.cursor = cursor;
        result
    }

    /// The one of these that the others dominate, unless all are declared outside the function.
    pub(super) fn last_defined(&self, values: &[Value]) -> Option<Value> {
        let in_function = values.iter().copied().filter(|&value| !self.func[value].op.is_global());
        in_function.max_by_key(|&value| self.slots[value].position)
    }

    /// Whether the value has an id already.
    pub(super) fn is_written(&self, value: Value) -> bool {
        self.slots[value].ids != [0; 2]
    }

    /// The id of a value, of whichever signedness.
    #[inline]
    pub(super) fn id(&mut self, value: Value) -> u32 {
        let slot = &self.slots[value];
        match slot.ids[usize::from(slot.signed)] {
            0 => self.materialize(value),
            id => id,
        }
    }

    pub(super) fn ids(&mut self, values: &[Value]) -> Words {
        values.iter().map(|&value| self.id(value)).collect()
    }

    fn materialize(&mut self, value: Value) -> u32 {
        let inst = &self.func[value];
        let id = match inst.op {
            // Its slot stays empty, since its signedness is not known here.
            Ir::Const(bits) if inst.ty.scalar.is_int() => return self.out.any_integer(inst.ty.scalar, bits),
            Ir::Spec { key, .. } => self.specialization(value, key),
            _ if self.is_constant(value) => self.constant(value, self.sign(value)),
            _ => self.after(value, |writer| writer.instruction(value)),
        };
        let slot = &mut self.slots[value];
        (slot.ids[usize::from(slot.signed)], slot.depth) = (id, 0);
        id
    }

    /// The id of a value with this signedness, if it is an integer.
    #[inline]
    pub(super) fn id_as(&mut self, value: Value, signed: bool) -> u32 {
        let ty = self.func.ty(value);
        if !ty.scalar.is_int() {
            return self.id(value);
        }
        let signed = signed && !self.out.is_split(ty.scalar);
        match self.slots[value].ids[usize::from(signed)] {
            0 => {
                let id = self.make_as(value, ty, signed);
                self.slots[value].ids[usize::from(signed)] = id;
                id
            }
            id => id,
        }
    }

    fn make_as(&mut self, value: Value, ty: Type, signed: bool) -> u32 {
        let op = self.func[value].op;
        if self.is_constant(value) && !matches!(op, Ir::Spec { .. }) {
            return self.constant(value, signed);
        }
        let id = self.id(value);
        if self.sign(value) == signed {
            return id;
        }
        if op.is_global() {
            // Shaders have no `Bitcast` among constants.
            let operands = [self.out.ty(ty, signed), Op::IAdd as u32, id, self.out.any_integer(ty.scalar, 0)];
            return self.out.intern(Op::SpecConstantOp, &operands);
        }
        self.after(value, |writer| writer.cast(id, ty, signed))
    }

    /// Gives an integer the signedness that it does not have.
    pub(super) fn cast(&mut self, id: u32, ty: Type, signed: bool) -> u32 {
        let result = self.out.ty(ty, signed);
        if !self.out.is_storage_only(ty.scalar) {
            return self.emit(Op::Bitcast, result, &[id]);
        }
        let wide = self.out.ty(ty.with_scalar(Scalar::I32), false);
        let wide = self.emit(Op::UConvert, wide, &[id]);
        self.emit(Op::SConvert, result, &[wide])
    }

    /// Whether the value is declared outside the function.
    #[inline]
    pub(super) fn is_constant(&self, value: Value) -> bool {
        match self.func[value].op {
            Ir::Vec => self.func.args(value).iter().all(|&arg| self.func[arg].op.is_global()),
            op => op.is_global(),
        }
    }

    fn constant(&mut self, value: Value, signed: bool) -> u32 {
        let inst = &self.func[value];
        match inst.op {
            Ir::Const(bits) => self.out.constant(inst.ty.scalar, signed, bits),
            Ir::Vec => self.assemble(inst.ty, signed, &self.sources(value)),
            _ => {
                let ty = self.out.ty(inst.ty, signed);
                self.out.intern(Op::Undef, &[ty])
            }
        }
    }

    /// The signedness that the original gives a specialization constant.
    pub(super) fn specialization_sign(&self, key: u32) -> Option<bool> {
        let definition = self.out.definition(self.origin.specs.get(key as usize)?.0).ok()?;
        Some(self.out.declared_scalar(*definition.operands.first()?)?.1)
    }

    fn specialization(&mut self, value: Value, key: u32) -> u32 {
        let Some(signed) = self.specialization_sign(key) else {
            return self.unsupported(value, "a specialization constant of another module");
        };
        let (original, component) = self.origin.specs[key as usize];
        let (ty, id) = (self.signed_type(value, signed), self.out.import(original));
        let extract = |index: u8| [ty, Op::CompositeExtract as u32, id, index.into()];
        component.map_or(id, |index| self.out.intern(Op::SpecConstantOp, &extract(index)))
    }

    /// One component of a vector, with the vector's signedness.
    pub(super) fn component(&mut self, vector: Value, index: u8) -> u32 {
        let id = self.id(vector);
        if self.slots[vector].components[usize::from(index)] == 0 {
            let ty = self.out.ty(self.func.ty(vector).element(), self.sign(vector));
            self.slots[vector].components[usize::from(index)] = match self.func[vector].op {
                Ir::Undef => self.out.intern(Op::Undef, &[ty]),
                _ => self.after(vector, |writer| writer.emit(Op::CompositeExtract, ty, &[id, index.into()])),
            };
        }
        self.slots[vector].components[usize::from(index)]
    }

    pub(super) fn has_component(&self, vector: Value, index: u8) -> bool {
        self.slots[vector].components[usize::from(index)] != 0
    }
}
