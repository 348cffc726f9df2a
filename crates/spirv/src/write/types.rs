//! The declarations that stand for the IR's types and constants.

use prismc_ir::{MemType, MemTypeKind, Scalar, Type};
use spirv::{Capability, Op, StorageClass};

use super::Writer;
use super::declarations::{Declarations, Words};
use super::precision::Precision;
use crate::error::error;

/// The ids of scalar and vector types, by scalar, signedness and length; 0 until they are needed.
#[derive(Debug, Default)]
pub(super) struct ValueTypes([[[u32; 4]; 2]; Scalar::ALL.len()]);

/// A number as operands. One that is signed and narrow fills its word with its sign.
pub(crate) fn literal(scalar: Scalar, signed: bool, bits: u64) -> impl Iterator<Item = u32> {
    let bits = if signed && scalar.is_int() { scalar.signed(bits) as u64 } else { bits };
    [bits as u32, (bits >> 32) as u32].into_iter().take(scalar.bits().div_ceil(32) as usize)
}

impl Declarations<'_> {
    /// Whether the module may compute with this scalar.
    pub fn has_arithmetic(&self, scalar: Scalar) -> bool {
        let has = |capability| self.module.has_capability(capability);
        match scalar {
            Scalar::Bool | Scalar::I32 | Scalar::F32 => true,
            Scalar::Opaque => false,
            Scalar::I8 => has(Capability::Int8) || has(Capability::DotProductInput4x8Bit),
            Scalar::I16 => has(Capability::Int16),
            Scalar::I64 => has(Capability::Int64) || has(Capability::Int64Atomics),
            Scalar::F16 => has(Capability::Float16),
            Scalar::F64 => has(Capability::Float64),
        }
    }

    /// Whether the module may only load, store and convert this scalar.
    pub fn is_storage_only(&self, scalar: Scalar) -> bool {
        scalar.bits() < 32 && !self.has_arithmetic(scalar)
    }

    /// Whether values of this type are written as two 32-bit words.
    #[inline]
    pub fn is_split(&self, scalar: Scalar) -> bool {
        scalar == Scalar::I64 && !self.has_arithmetic(scalar)
    }

    fn can_declare(&self, scalar: Scalar) -> bool {
        use Capability::*;
        let storage: &[Capability] = match scalar.bits() {
            8 => &[StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess, StoragePushConstant8],
            16 => &[
                StorageBuffer16BitAccess,
                UniformAndStorageBuffer16BitAccess,
                StoragePushConstant16,
                StorageInputOutput16,
            ],
            _ => &[],
        };
        self.has_arithmetic(scalar) || storage.iter().any(|&capability| self.module.has_capability(capability))
    }

    /// The id of a scalar or vector type. Only integers heed `signed`.
    #[inline]
    pub fn ty(&mut self, ty: Type, signed: bool) -> u32 {
        let signed = signed && ty.scalar.is_int();
        let lengths = &self.value_types.0[ty.scalar as usize][usize::from(signed)];
        match lengths.get(usize::from(ty.components).wrapping_sub(1)) {
            Some(0) => {
                let id = self.make_type(ty, signed);
                self.value_types.0[ty.scalar as usize][usize::from(signed)][usize::from(ty.components) - 1] = id;
                id
            }
            Some(&id) => id,
            None => self.fail(error!("{ty} cannot be written as SPIR-V")),
        }
    }

    fn make_type(&mut self, ty: Type, signed: bool) -> u32 {
        match ty.scalar {
            scalar if self.is_split(scalar) && !ty.is_vector() => self.ty(Scalar::I32.times(2), false),
            scalar if self.is_split(scalar) || !self.can_declare(scalar) => {
                self.fail(error!("{ty} would need a capability that the module does not have"))
            }
            _ if ty.is_vector() => {
                let element = self.ty(ty.element(), signed);
                self.intern(Op::TypeVector, &[element, ty.components.into()])
            }
            Scalar::Bool => self.intern(Op::TypeBool, &[]),
            scalar if scalar.is_float() => self.intern(Op::TypeFloat, &[scalar.bits()]),
            scalar => self.intern(Op::TypeInt, &[scalar.bits(), signed.into()]),
        }
    }

    pub fn matrix_type(&mut self, column: Type, columns: u8) -> u32 {
        let column = self.ty(column, false);
        self.intern(Op::TypeMatrix, &[column, columns.into()])
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: u32) -> u32 {
        self.intern(Op::TypePointer, &[class as u32, pointee])
    }

    /// The scalar, and its signedness, of one of the original's scalar or vector types.
    pub fn declared_scalar(&self, original: u32) -> Option<(Scalar, bool)> {
        let mut inst = self.definition(original).ok()?;
        if inst.op == Op::TypeVector {
            inst = self.definition(*inst.operands.get(1)?).ok()?;
        }
        match (inst.op, inst.operands) {
            (Op::TypeBool, _) => Some((Scalar::Bool, false)),
            (Op::TypeInt, &[_, bits, signed]) => Some((Scalar::int(bits)?, signed != 0)),
            (Op::TypeFloat, &[_, bits]) => Some((Scalar::float(bits)?, false)),
            _ => None,
        }
    }

    pub fn constant(&mut self, scalar: Scalar, signed: bool, bits: u64) -> u32 {
        let mut operands = Words::from_slice(&[self.ty(scalar.times(1), signed)]);
        let op = match scalar {
            Scalar::Bool if bits == 0 => Op::ConstantFalse,
            Scalar::Bool => Op::ConstantTrue,
            _ if self.is_split(scalar) => {
                operands
                    .extend(literal(scalar, false, bits).map(|half| self.constant(Scalar::I32, false, half.into())));
                Op::ConstantComposite
            }
            _ => {
                operands.extend(literal(scalar, signed, bits));
                Op::Constant
            }
        };
        let id = self.intern(op, &operands);
        // Ten bits of fraction, and a magnitude that every relaxed format holds.
        let size = f32::from_bits(bits as u32).abs();
        if scalar == Scalar::F32 && bits.trailing_zeros() >= 13 && (bits == 0 || (1e-4..16384.0).contains(&size)) {
            self.set_precision(id, Precision::Any);
        }
        id
    }

    /// A scalar or vector with these bits in every component.
    pub fn splat(&mut self, ty: Type, signed: bool, bits: u64) -> u32 {
        let mut operands = [self.constant(ty.scalar, signed, bits); 5];
        if !ty.is_vector() {
            return operands[0];
        }
        operands[0] = self.ty(ty, signed);
        self.intern(Op::ConstantComposite, &operands[..=usize::from(ty.components.min(4))])
    }

    /// Whether a 32-bit integer whose signedness does not matter had best be signed: only if that saves a type.
    pub fn prefers_signed(&self) -> bool {
        self.find(Op::TypeInt, &[32, 1]).is_some() && self.find(Op::TypeInt, &[32, 0]).is_none()
    }

    /// An integer constant of whichever signedness is there already. Large ones are unsigned, since a validator takes
    /// a negative index for an error even where it is never reached.
    pub fn any_integer(&mut self, scalar: Scalar, bits: u64) -> u32 {
        let signed_type = self.value_types.0[scalar as usize][1][0];
        if scalar == Scalar::I32 && bits < 1 << 31 && signed_type != 0 {
            if let Some(id) = self.find(Op::Constant, &[signed_type, bits as u32]) {
                return id;
            }
            return self.constant(scalar, self.prefers_signed(), bits);
        }
        self.constant(scalar, false, bits)
    }

    pub fn uint(&mut self, value: u32) -> u32 {
        self.constant(Scalar::I32, false, value.into())
    }
}

impl Writer<'_, '_> {
    /// The type of a local variable or of a part of one.
    pub(super) fn local_type(&mut self, ty: MemType) -> u32 {
        let shader = self.shader;
        match shader.types[ty] {
            MemTypeKind::Value { ty, signed } => self.out.ty(self.stored_locally(ty), signed),
            MemTypeKind::Address => self.out.ty(Type::I64, false),
            MemTypeKind::Opaque if self.origin.type_operands.contains_key(&ty) => {
                self.out.import(self.origin.type_operands[&ty])
            }
            MemTypeKind::Matrix { column, columns, .. } => self.out.matrix_type(column, columns),
            MemTypeKind::Array { element, length: Some(length), overridable, .. } => {
                let element = self.local_type(element);
                let length = match self.origin.type_operands.get(&ty) {
                    Some(&original) if overridable => self.out.import(original),
                    _ if overridable => self.out.fail(error!("an overridable array has lost its length")),
                    _ => self.out.any_integer(Scalar::I32, length.into()),
                };
                self.out.intern(Op::TypeArray, &[element, length])
            }
            MemTypeKind::Struct(ref members) => {
                let members: Words = members.iter().map(|member| self.local_type(member.ty)).collect();
                self.out.intern(Op::TypeStruct, &members)
            }
            _ => self.out.fail(error!("a local variable cannot hold a descriptor or a run-time array")),
        }
    }

    /// The type that a local variable keeps a value in.
    pub(super) fn stored_locally(&self, ty: Type) -> Type {
        if self.out.is_storage_only(ty.scalar) { super::narrow::widened(ty) } else { ty }
    }

    /// The constant that `bytes` hold in the layout of a local type.
    pub(super) fn initializer(&mut self, ty: MemType, bytes: &[u8]) -> u32 {
        let shader = self.shader;
        let bytes = &bytes[..bytes.len().min(shader.types.size(ty) as usize)];
        let from = |offset: u32| bytes.get(offset as usize..).unwrap_or_default();
        let mut operands = Words::from_slice(&[self.local_type(ty)]);
        match shader.types[ty] {
            MemTypeKind::Value { ty, signed } => return self.leaf_constant(ty, signed, bytes),
            MemTypeKind::Address => return self.leaf_constant(Type::I64, false, bytes),
            _ if bytes.iter().all(|&byte| byte == 0) => return self.out.intern(Op::ConstantNull, &operands),
            MemTypeKind::Matrix { column, columns, stride, .. } => operands
                .extend((0..u32::from(columns)).map(|index| self.leaf_constant(column, false, from(index * stride)))),
            MemTypeKind::Array { element, length: Some(length), stride, .. } => {
                operands.extend((0..length).map(|index| self.initializer(element, from(index * stride))));
            }
            MemTypeKind::Struct(ref members) => {
                operands.extend(members.iter().map(|member| self.initializer(member.ty, from(member.offset))));
            }
            _ => {}
        }
        self.out.intern(Op::ConstantComposite, &operands)
    }

    fn leaf_constant(&mut self, ty: Type, signed: bool, bytes: &[u8]) -> u32 {
        let mut operands = Words::from_slice(&[self.out.ty(ty, signed)]);
        let mut components = bytes.chunks(ty.scalar.bytes() as usize);
        for _ in 0..ty.components {
            let bytes = components.next().unwrap_or_default();
            let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            operands.push(self.out.constant(ty.scalar, signed, bits));
        }
        if ty.is_vector() { self.out.intern(Op::ConstantComposite, &operands) } else { operands[1] }
    }
}
