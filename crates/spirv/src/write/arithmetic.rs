//! Arithmetic: one instruction from the tables, unless a pattern gives a shorter form or SPIR-V has no such thing.

use prismc_ir::{Alu, Scalar, Signature, Type, Value};
use spirv::{GlslStd450Op as Glsl, Op};

use super::Writer;
use super::declarations::Words;
use super::vectors::Sources;
use crate::opcodes;

impl Writer<'_, '_> {
    pub(super) fn arithmetic(&mut self, value: Value, alu: Alu) -> u32 {
        let (args, ty) = (self.func.args(value), self.func.ty(value));
        let from = self.func.ty(args[0]).scalar;
        let special = match alu.signature() {
            _ if self.out.is_split(from) || self.out.is_split(ty.scalar) => Some(self.long_arithmetic(value, alu)),
            Signature::Select => Some(self.selection(value)),
            _ if from == Scalar::Bool => Some(self.logic(value, alu)),
            _ if alu == Alu::Bitcast && self.func.ty(args[0]) == ty => Some(self.id_as(args[0], self.sign(value))),
            _ if alu == Alu::Bitcast && (self.out.is_storage_only(from) || self.out.is_storage_only(ty.scalar)) => {
                Some(self.unsupported(value, "a bitcast of a type that the module can only store"))
            }
            _ if from.is_float() || ty.scalar.is_float() => self.float_arithmetic(value, alu),
            _ => self.integer_arithmetic(value, alu),
        };
        special.unwrap_or_else(|| {
            let operands = self.ids(args);
            self.tabled(value, alu, &operands)
        })
    }

    /// The instruction that the tables have for an operation.
    pub(super) fn tabled(&mut self, value: Value, alu: Alu, operands: &[u32]) -> u32 {
        match (opcodes::write_core(alu), opcodes::write_glsl(alu)) {
            (Some(op), _) => self.core(value, op, operands),
            (_, Some(op)) => self.glsl(value, op, operands),
            _ => self.unsupported(value, alu),
        }
    }

    /// An instruction with the type and the float freedoms of `value`.
    #[inline]
    pub(super) fn core(&mut self, value: Value, op: Op, operands: &[u32]) -> u32 {
        let ty = self.result_type(value);
        let id = self.emit(op, ty, operands);
        self.decorate_float(value, id);
        id
    }

    /// The same from GLSL.std.450.
    pub(super) fn glsl(&mut self, value: Value, op: Glsl, operands: &[u32]) -> u32 {
        let ty = self.result_type(value);
        let id = self.extended(ty, op, operands);
        self.decorate_float(value, id);
        id
    }

    pub(super) fn extended(&mut self, ty: u32, op: Glsl, operands: &[u32]) -> u32 {
        let (id, set) = (self.out.fresh(), self.out.glsl());
        self.code.push(Op::ExtInst, &[ty, id, set, op as u32], operands);
        id
    }

    fn logic(&mut self, value: Value, alu: Alu) -> u32 {
        let func = self.func;
        let args = func.args(value);
        if let Some(vector) = self.reduced_vector(value, alu) {
            let vector = self.id(vector);
            return self.core(value, if alu == Alu::Or { Op::Any } else { Op::All }, &[vector]);
        }
        if alu == Alu::Not && !self.is_written(args[0]) {
            let opposites =
                [(Alu::Xor, Op::LogicalEqual), (Alu::FLt, Op::FUnordGreaterThanEqual), (Alu::FGe, Op::FUnordLessThan)];
            if let Some((inner, op)) = opposites.iter().find_map(|&(alu, op)| Some((func.alu_args(args[0], alu)?, op)))
            {
                let operands = self.ids(inner);
                return self.core(args[0], op, &operands);
            }
        }
        let operands = self.ids(args);
        match opcodes::write_logical(alu) {
            Some(op) => self.core(value, op, &operands),
            None => self.unsupported(value, format_args!("{alu} of bool")),
        }
    }

    /// The vector whose every component a tree of `and` or `or` combines.
    fn reduced_vector(&self, root: Value, alu: Alu) -> Option<Value> {
        if !matches!(alu, Alu::And | Alu::Or) || self.func.ty(root) != Type::BOOL {
            return None;
        }
        let (mut pending, mut leaves) = (smallvec::SmallVec::<[Value; 8]>::from_slice(&[root]), Sources::new());
        while let Some(value) = pending.pop() {
            match self.func.alu_args(value, alu) {
                Some(_) if pending.len() + leaves.len() > 2 => return None,
                Some(args) => pending.extend_from_slice(args),
                None => leaves.push(self.source(value, 0)),
            }
        }
        leaves.sort_by_key(|source| source.index());
        self.whole(&leaves)
    }

    fn selection(&mut self, value: Value) -> u32 {
        if let Some(id) = self.step(value) {
            return id;
        }
        let &[mut condition, mut a, mut b] = self.func.args(value) else { unreachable!("it has three operands") };
        if let Some(&[inner]) = self.func.alu_args(condition, Alu::Not) {
            (condition, a, b) = (inner, b, a);
        }
        let condition = match self.splat_of(condition) {
            Some(scalar) if self.module.minor_version() >= 4 => self.scalar(scalar),
            _ => self.id(condition),
        };
        let operands = [condition, self.id_as(a, self.sign(value)), self.id_as(b, self.sign(value))];
        self.core(value, Op::Select, &operands)
    }

    pub(super) fn ids_as(&mut self, values: &[Value], signed: bool) -> Words {
        values.iter().map(|&value| self.id_as(value, signed)).collect()
    }
}
