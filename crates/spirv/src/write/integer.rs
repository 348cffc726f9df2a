//! The integer arithmetic that is more than one instruction from the tables, or that minds signedness.

use prismc_ir::{Alu, Op as Ir, Scalar, Value};
use spirv::{Capability, GlslStd450Op as Glsl, Op, PackedVectorFormat};

use super::Writer;
use super::declarations::Words;

impl Writer<'_, '_> {
    /// `None` where the tables have the instruction, and it takes any signedness.
    pub(super) fn integer_arithmetic(&mut self, value: Value, alu: Alu) -> Option<u32> {
        let (args, ty) = (self.func.args(value), self.func.ty(value));
        let from = self.func.ty(args[0]).scalar;
        Some(match alu {
            Alu::UDiv | Alu::URem => {
                self.signed_type(value, false);
                let operands = self.ids_as(args, false);
                self.tabled(value, alu, &operands)
            }
            Alu::UConvert | Alu::SConvert if from == ty.scalar => self.id_as(args[0], self.sign(value)),
            // Truncation is the same either way, and only this one can give a signed type.
            Alu::UConvert if from.bits() > ty.scalar.bits() && self.sign(value) => {
                let operand = self.id(args[0]);
                self.core(value, Op::SConvert, &[operand])
            }
            Alu::UConvert => {
                self.signed_type(value, false);
                return None;
            }
            Alu::UMin => self.clamp(value, Alu::UMax, Glsl::UClamp)?,
            Alu::SMin => self.clamp(value, Alu::SMax, Glsl::SClamp)?,
            Alu::UBitExtract | Alu::SBitExtract | Alu::BitInsert => self.bit_field(value, alu),
            Alu::BitReverse => {
                let operand = self.id_as(args[0], self.sign(value));
                self.core(value, Op::BitReverse, &[operand])
            }
            Alu::UMulHigh | Alu::SMulHigh => {
                let signed = alu == Alu::SMulHigh;
                let (half, operands) = (self.signed_type(value, signed), self.ids_as(args, signed));
                self.extended_half(if signed { Op::SMulExtended } else { Op::UMulExtended }, half, &operands, 1).1
            }
            Alu::UDot4 | Alu::SDot4 | Alu::SUDot4 => {
                let dot = self.packed_dot(value, value, None);
                if self.func.constant(args[2]) == Some(0) {
                    return Some(dot);
                }
                let addend = self.id(args[2]);
                self.core(value, Op::IAdd, &[dot, addend])
            }
            Alu::UAddSat | Alu::SAddSat | Alu::USubSat => self.saturating(value, alu),
            _ => return None,
        })
    }

    /// Writes an instruction that gives two halves. Returns the pair, and one of them.
    pub(super) fn extended_half(&mut self, op: Op, half: u32, operands: &[u32], index: u32) -> (u32, u32) {
        let pair = self.out.intern(Op::TypeStruct, &[half, half]);
        let pair = self.emit(op, pair, operands);
        (pair, self.emit(Op::CompositeExtract, half, &[pair, index]))
    }

    /// A clamp is undefined if its bounds are in the wrong order, so they must be known.
    fn clamp(&mut self, value: Value, max: Alu, clamp: Glsl) -> Option<u32> {
        let func = self.func;
        let (raised, high) = self.either_order(value, |bound| self.is_constant(bound))?;
        func.alu_args(raised, max).filter(|_| !self.is_written(raised))?;
        let (x, low) = self.either_order(raised, |bound| self.is_constant(bound))?;
        let scalar = func.ty(value).scalar;
        let number = |bound: Value, index: u8| {
            let part = if func[bound].op == Ir::Vec { func.args(bound)[usize::from(index)] } else { bound };
            func.constant(part).map(|bits| if max == Alu::SMax { i128::from(scalar.signed(bits)) } else { bits.into() })
        };
        for index in 0..func.ty(value).components {
            (number(low, index)? <= number(high, index)?).then_some(())?;
        }
        let operands = self.ids(&[x, low, high]);
        Some(self.glsl(value, clamp, &operands))
    }

    /// SPIR-V has one offset and count for a whole vector.
    fn bit_field(&mut self, value: Value, alu: Alu) -> u32 {
        let (args, ty, signed) = (self.func.args(value), self.func.ty(value), self.sign(value));
        let (fields, counts) = args.split_at(args.len() - 2);
        if let (Some(offset), Some(count)) = (self.splat_of(counts[0]), self.splat_of(counts[1])) {
            let mut operands = self.ids_as(fields, signed);
            operands.extend([self.scalar(offset), self.scalar(count)]);
            return self.tabled(value, alu, &operands);
        }
        let op = crate::opcodes::write_core(alu).expect("bit fields are core instructions");
        let (element, mut components) = (self.out.ty(ty.element(), signed), Words::new());
        for index in 0..ty.components {
            let mut operands: Words =
                fields.iter().map(|&arg| self.scalar_as(self.source(arg, index), signed)).collect();
            operands.extend(counts.iter().map(|&arg| self.scalar(self.source(arg, index))));
            components.push(self.emit(op, element, &operands));
        }
        self.core(value, Op::CompositeConstruct, &components)
    }

    /// The product in `dot`, which is added with saturation to `accumulator` if there is one, as part of `value`.
    fn packed_dot(&mut self, value: Value, dot: Value, accumulator: Option<Value>) -> u32 {
        self.require(value, Capability::DotProductInput4x8BitPacked);
        let ops = match self.func[dot].op {
            Ir::Alu(Alu::UDot4) => [Op::UDot, Op::UDotAccSat],
            Ir::Alu(Alu::SDot4) => [Op::SDot, Op::SDotAccSat],
            _ => [Op::SUDot, Op::SUDotAccSat],
        };
        let ty = self.signed_type(value, self.sign(value) && ops[0] != Op::UDot);
        let factors = &self.func.args(dot)[..2];
        let mut operands = self.ids_as(factors, self.signs[factors[0]]);
        operands.extend(accumulator.map(|accumulator| self.id_as(accumulator, self.sign(value))));
        operands.push(PackedVectorFormat::PackedVectorFormat4x8Bit as u32);
        self.emit(ops[usize::from(accumulator.is_some())], ty, &operands)
    }

    fn saturating(&mut self, value: Value, alu: Alu) -> u32 {
        let (func, ty) = (self.func, self.func.ty(value));
        let is_dot = |term: Value| match (alu, func[term].op) {
            (Alu::UAddSat, Ir::Alu(Alu::UDot4)) | (Alu::SAddSat, Ir::Alu(Alu::SDot4 | Alu::SUDot4)) => {
                func.constant(func.args(term)[2]) == Some(0)
            }
            _ => false,
        };
        if let Some((accumulator, dot)) = self.either_order(value, is_dot).filter(|_| ty.scalar == Scalar::I32) {
            return self.packed_dot(value, dot, Some(accumulator));
        }
        let (a, b) = (self.id(func.args(value)[0]), self.id(func.args(value)[1]));
        // The second operand is cut down to what still fits.
        let fitting = match alu {
            Alu::USubSat => self.glsl(value, Glsl::UMin, &[a, b]),
            Alu::UAddSat => {
                let room = self.core(value, Op::Not, &[a]);
                self.glsl(value, Glsl::UMin, &[room, b])
            }
            _ => {
                let (zero, highest) = (self.out.splat(ty, true, 0), ty.scalar.mask() >> 1);
                let [low, high] = [(Glsl::SMin, highest + 1), (Glsl::SMax, highest)].map(|(side, limit)| {
                    let operands = [self.out.splat(ty, true, limit), self.glsl(value, side, &[a, zero])];
                    self.core(value, Op::ISub, &operands)
                });
                self.glsl(value, Glsl::SClamp, &[b, low, high])
            }
        };
        self.core(value, if alu == Alu::USubSat { Op::ISub } else { Op::IAdd }, &[a, fitting])
    }
}
