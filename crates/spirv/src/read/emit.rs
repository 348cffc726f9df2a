//! Emits IR, checking types on the way so that no ill-typed module reaches the optimizer.

use prismc_ir::{Alu, Flags, Op as Ir, Scalar, Signature, Type, Value, eval};
use smallvec::SmallVec;

use super::Reader;
use crate::error::{ensure, error};
use crate::{Error, Result};

pub(super) type Components = SmallVec<[Value; 4]>;

impl Reader<'_> {
    #[inline]
    pub(super) fn type_of(&self, value: Value) -> Type {
        self.builder.func.ty(value)
    }

    #[inline]
    pub(super) fn push(&mut self, op: Ir, ty: Type, args: &[Value]) -> Value {
        self.builder.push(op, ty, Flags::empty(), args)
    }

    /// Arithmetic whose operands determine its type.
    pub(super) fn alu(&mut self, alu: Alu, args: &[Value]) -> Result<Value> {
        let func = &self.builder.func;
        let first = func.ty(args[0]);
        let all = |args: &[Value], ty: Type| args.iter().all(|&arg| func.ty(arg) == ty);
        let (float, int) = (first.scalar.is_float(), first.scalar.is_int());
        let valid = match alu.signature() {
            Signature::Float if alu == Alu::FQuantize => first.scalar == Scalar::F32,
            Signature::FloatVector if alu == Alu::FCross => float && first.components == 3 && all(args, first),
            Signature::Float | Signature::FloatCompare | Signature::FloatReduce | Signature::FloatVector => {
                float && all(args, first)
            }
            Signature::Int if matches!(alu, Alu::UDot4 | Alu::SDot4 | Alu::SUDot4) => all(args, Type::I32),
            Signature::Int | Signature::IntCompare => int && all(args, first),
            Signature::Bits => !float && all(args, first),
            Signature::Counted(values) => {
                let (values, counts) = args.split_at(values.into());
                let kind_fits = if alu == Alu::FLdexp { float } else { int };
                kind_fits && all(values, first) && all(counts, first.with_scalar(Scalar::I32))
            }
            Signature::ToI32 if alu == Alu::FExponent => float,
            Signature::ToI32 => int,
            Signature::Select => {
                first == func.ty(args[1]).with_scalar(Scalar::Bool) && all(&args[2..], func.ty(args[1]))
            }
            Signature::Convert | Signature::Repack => false,
        };
        match alu.result_type(|index| func.ty(args[index])).filter(|_| valid) {
            Some(ty) => {
                let flags = self.float_flags(if float { first.scalar } else { ty.scalar });
                Ok(self.builder.push(Ir::Alu(alu), ty, flags, args))
            }
            None => Err(self.ill_typed(alu, args)),
        }
    }

    /// A conversion, a bit cast, or the packing of halves.
    pub(super) fn convert(&mut self, alu: Alu, to: Type, arg: Value) -> Result<Value> {
        let from = self.type_of(arg);
        let bits = |ty: Type| ty.scalar.bits() * u32::from(ty.components);
        let kinds_fit = match alu {
            Alu::FConvert => from.scalar.is_float() && to.scalar.is_float(),
            Alu::FConvertRtz => from.scalar == Scalar::F32 && to.scalar == Scalar::F16,
            Alu::FToU | Alu::FToS => from.scalar.is_float() && to.scalar.is_int(),
            Alu::UToF | Alu::SToF => from.scalar.is_int() && to.scalar.is_float(),
            Alu::UConvert | Alu::SConvert => from.scalar.is_int() && to.scalar.is_int(),
            Alu::PackHalf => from == Scalar::F32.times(2) && to == Type::I32,
            Alu::UnpackHalf => from == Type::I32 && to == Scalar::F32.times(2),
            _ => bits(from) == bits(to) && from.scalar != Scalar::Bool && to.scalar != Scalar::Bool,
        };
        let lengths_fit = alu.signature() == Signature::Repack || from.components == to.components;
        ensure!(kinds_fit && lengths_fit, "{alu} cannot turn {from} into {to}");
        if from == to {
            return Ok(arg);
        }
        let alu = if alu == Alu::SConvert && to.scalar.bits() < from.scalar.bits() { Alu::UConvert } else { alu };
        if let (Alu::UConvert | Alu::SConvert, Some(bits)) = (alu, self.builder.func.constant(arg)) {
            return Ok(self.builder.constant(to.scalar, eval::scalar(alu, to.scalar, from.scalar, [bits, 0, 0, 0])));
        }
        let float = if from.scalar.is_float() { from.scalar } else { to.scalar };
        let flags = if alu == Alu::Bitcast { Flags::empty() } else { self.float_flags(float) };
        Ok(self.builder.push(Ir::Alu(alu), to, flags, &[arg]))
    }

    /// Extends or truncates an integer with `UConvert` or `SConvert`.
    #[inline]
    pub(super) fn resize(&mut self, extension: Alu, scalar: Scalar, value: Value) -> Result<Value> {
        let ty = self.type_of(value);
        if ty.scalar == scalar { Ok(value) } else { self.convert(extension, ty.with_scalar(scalar), value) }
    }

    /// An integer scalar of any width as an `i32`.
    #[inline]
    pub(super) fn index(&mut self, id: u32) -> Result<Value> {
        let value = self.value(id)?;
        if self.type_of(value) == Type::I32 { Ok(value) } else { self.convert(Alu::UConvert, Type::I32, value) }
    }

    #[cold]
    fn ill_typed(&self, alu: Alu, args: &[Value]) -> Error {
        let types: Vec<_> = args.iter().map(|&arg| self.type_of(arg).to_string()).collect();
        error!("{alu} cannot take operands of types {}", types.join(", "))
    }

    pub(super) fn expect_type(&self, value: Value, ty: Type, role: &str) -> Result<Value> {
        ensure!(self.type_of(value) == ty, "{role} is {}, but must be {ty}", self.type_of(value));
        Ok(value)
    }

    pub(super) fn subtract(&mut self, a: Value, b: Value) -> Result<Value> {
        let negated = self.alu(Alu::FNeg, &[b])?;
        self.alu(Alu::FAdd, &[a, negated])
    }

    /// A float vector times a scalar.
    pub(super) fn scale(&mut self, vector: Value, factor: Value) -> Result<Value> {
        let factor = self.broadcast(factor, self.type_of(vector).components)?;
        self.alu(Alu::FMul, &[vector, factor])
    }

    /// Arithmetic on a float and a constant.
    pub(super) fn with_float(&mut self, alu: Alu, value: Value, constant: f64) -> Result<Value> {
        let constant = self.float_like(value, constant)?;
        self.alu(alu, &[value, constant])
    }

    /// The bits in every component.
    pub(super) fn constant_like(&mut self, ty: Type, bits: u64) -> Value {
        let scalar = self.builder.constant(ty.scalar, bits);
        self.vector(&[scalar; 4][..ty.components.into()])
    }

    /// A constant of a float's type.
    pub(super) fn float_like(&mut self, model: Value, value: f64) -> Result<Value> {
        let ty = self.type_of(model);
        ensure!(ty.scalar.is_float(), "an operand is {ty}, but must be a float");
        Ok(self.constant_like(ty, eval::from_f64(ty.scalar, value)))
    }

    /// A vector of one to four scalars of one type.
    pub(super) fn vector(&mut self, components: &[Value]) -> Value {
        match components {
            [only] => *only,
            _ => self.push(Ir::Vec, self.type_of(components[0]).scalar.times(components.len() as u8), components),
        }
    }

    /// A scalar in every component.
    pub(super) fn broadcast(&mut self, scalar: Value, count: u8) -> Result<Value> {
        self.expect_type(scalar, self.type_of(scalar).element(), "an operand")?;
        Ok(self.vector(&[scalar; 4][..count.into()]))
    }

    /// A component that the vector has.
    #[inline]
    pub(super) fn component(&mut self, vector: Value, index: u8) -> Value {
        let inst = self.builder.func[vector];
        match inst.op {
            _ if !inst.ty.is_vector() => vector,
            // Whatever a visible value uses is visible too.
            Ir::Vec => self.builder.func.args(vector)[usize::from(index)],
            Ir::Undef => self.builder.undef(inst.ty.element()),
            _ => self.push(Ir::Extract(index), inst.ty.element(), &[vector]),
        }
    }

    pub(super) fn components(&mut self, vector: Value) -> Components {
        (0..self.type_of(vector).components).map(|index| self.component(vector, index)).collect()
    }

    /// One to four components that the vector has.
    pub(super) fn swizzle(&mut self, vector: Value, picks: &[u8]) -> Value {
        let inst = self.builder.func[vector];
        if picks.iter().copied().eq(0..inst.ty.components) {
            return vector;
        }
        if picks.len() == 1 || !inst.ty.is_vector() || matches!(inst.op, Ir::Vec | Ir::Undef) {
            let components: Components = picks.iter().map(|&pick| self.component(vector, pick)).collect();
            return self.vector(&components);
        }
        let pattern = std::array::from_fn(|index| picks.get(index).copied().unwrap_or(0));
        self.push(Ir::Swizzle(pattern), inst.ty.scalar.times(picks.len() as u8), &[vector])
    }

    /// The first `count` components.
    pub(super) fn truncate(&mut self, vector: Value, count: u8, role: &str) -> Result<Value> {
        ensure!(count <= self.type_of(vector).components, "{role} needs {count} components");
        Ok(self.swizzle(vector, &[0, 1, 2, 3][..count.into()]))
    }

    /// Combines the components of a vector from first to last.
    pub(super) fn reduce(&mut self, alu: Alu, vector: Value) -> Result<Value> {
        let components = self.components(vector);
        components[1..].iter().try_fold(components[0], |sum, &component| self.alu(alu, &[sum, component]))
    }
}
