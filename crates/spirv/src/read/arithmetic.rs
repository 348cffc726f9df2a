//! The core instructions that compute a value from values.

use prismc_ir::{Alu, Derivative, Flags, Op as Ir, Scalar, Signature, Stage, Type, Value};
use spirv::{Decoration, FPRoundingMode, Op};

use super::Reader;
use crate::binary::Instruction;
use crate::error::{ensure, unsupported};
use crate::{Result, opcodes};

/// A comparison that is the IR's with swapped operands, or its negation, or both: `(alu, swapped, negated)`.
fn comparison(op: Op) -> Option<(Alu, bool, bool)> {
    Some(match op {
        Op::UGreaterThan => (Alu::ULt, true, false),
        Op::SGreaterThan => (Alu::SLt, true, false),
        Op::ULessThanEqual => (Alu::UGe, true, false),
        Op::SLessThanEqual => (Alu::SGe, true, false),
        Op::FOrdGreaterThan => (Alu::FLt, true, false),
        Op::FOrdLessThanEqual => (Alu::FGe, true, false),
        Op::FUnordLessThan => (Alu::FGe, false, true),
        Op::FUnordGreaterThan => (Alu::FGe, true, true),
        Op::FUnordLessThanEqual => (Alu::FLt, true, true),
        Op::FUnordGreaterThanEqual => (Alu::FLt, false, true),
        Op::LogicalEqual => (Alu::Xor, false, true),
        _ => return None,
    })
}

impl Reader<'_> {
    /// Reads an instruction without effects, in a function or as a specialization constant.
    pub(super) fn computation(&mut self, inst: Instruction) -> Result<()> {
        self.set_freedoms(inst.operands.get(1).copied().unwrap_or(0));
        let value = match inst.op {
            Op::CompositeConstruct | Op::CompositeExtract | Op::CompositeInsert => return self.composite(inst),
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR | Op::CompositeConstructReplicateEXT => {
                return self.composite(inst);
            }
            Op::Select => return self.select_instruction(inst),
            Op::Transpose | Op::MatrixTimesScalar | Op::MatrixTimesMatrix | Op::OuterProduct => {
                return self.matrix_instruction(inst);
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                return self.extended_arithmetic(inst);
            }
            Op::MatrixTimesVector => self.matrix_times_vector(inst)?,
            Op::VectorTimesMatrix => self.vector_times_matrix(inst)?,
            Op::VectorShuffle => self.shuffle(inst)?,
            Op::VectorExtractDynamic => self.extract_dynamic(inst)?,
            Op::VectorInsertDynamic => self.insert_dynamic(inst)?,
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot(inst)?
            }
            Op::ConvertUToPtr | Op::ConvertPtrToU => self.direct(Alu::UConvert, inst, 2)?,
            Op::FConvert => self.float_conversion(inst).and_then(|alu| self.direct(alu, inst, 2))?,
            Op::FmaKHR => self.direct(Alu::FFma, inst, 2)?,
            op => match opcodes::read_core(op).or(opcodes::read_logical(op)) {
                Some(alu) => self.direct(alu, inst, 2)?,
                None => self.expansion(inst)?,
            },
        };
        self.define_leaf(inst, value)
    }

    fn float_conversion(&mut self, inst: Instruction) -> Result<Alu> {
        match self.module.decoration(inst.word(1)?, Decoration::FPRoundingMode).map(FPRoundingMode::from_u32) {
            None => Ok(Alu::FConvert),
            Some(Some(FPRoundingMode::RTE)) => {
                self.origin.states_rounding = true;
                Ok(Alu::FConvert)
            }
            Some(Some(FPRoundingMode::RTZ)) => Ok(Alu::FConvertRtz),
            _ => unsupported!("rounding toward an infinity"),
        }
    }

    /// An instruction that is one IR operation, whose operands start at `first`.
    pub(super) fn direct(&mut self, alu: Alu, inst: Instruction, first: usize) -> Result<Value> {
        let mut args = [Value::default(); 4];
        let args = &mut args[..alu.arity()];
        for (index, arg) in args.iter_mut().enumerate() {
            *arg = self.operand(inst, first + index)?;
        }
        let components = self.type_of(args[0]).components;
        match alu.signature() {
            Signature::Convert | Signature::Repack => self.convert(alu, self.result_leaf(inst)?, args[0]),
            Signature::Counted(values) => {
                for count in &mut args[values.into()..] {
                    let extension = if alu == Alu::FLdexp { Alu::SConvert } else { Alu::UConvert };
                    *count = self.resize(extension, Scalar::I32, *count)?;
                    if !self.type_of(*count).is_vector() {
                        *count = self.broadcast(*count, components)?;
                    }
                }
                self.alu(alu, args)
            }
            Signature::ToI32 => {
                let position = self.alu(alu, args)?;
                self.resize(Alu::SConvert, self.result_leaf(inst)?.scalar, position)
            }
            Signature::FloatReduce | Signature::FloatVector if components == 1 => self.on_scalars(alu, args),
            _ => self.alu(alu, args),
        }
    }

    /// A geometric function of vectors, or of scalars.
    pub(super) fn geometric(&mut self, alu: Alu, args: &[Value]) -> Result<Value> {
        if self.type_of(args[0]).is_vector() { self.alu(alu, args) } else { self.on_scalars(alu, args) }
    }

    fn on_scalars(&mut self, alu: Alu, args: &[Value]) -> Result<Value> {
        match alu {
            Alu::FDot => self.alu(Alu::FMul, args),
            Alu::FLength => self.alu(Alu::FAbs, args),
            Alu::FNormalize => self.alu(Alu::FSign, args),
            Alu::FReflect => {
                let dot = self.alu(Alu::FMul, args)?;
                let twice = self.with_float(Alu::FMul, dot, 2.0)?;
                let along = self.alu(Alu::FMul, &[twice, args[1]])?;
                self.subtract(args[0], along)
            }
            _ => self.alu(alu, args),
        }
    }

    /// An instruction that takes several IR operations.
    fn expansion(&mut self, inst: Instruction) -> Result<Value> {
        if let Some((alu, swapped, negated)) = comparison(inst.op) {
            let [a, b] = self.operands(inst, 2)?;
            let result = self.alu(alu, &if swapped { [b, a] } else { [a, b] })?;
            return if negated { self.alu(Alu::Not, &[result]) } else { Ok(result) };
        }
        if let Some(derivative) = opcodes::read_derivative(inst.op) {
            return self.derivative(derivative, inst);
        }
        match inst.op {
            Op::FSub => self.operands(inst, 2).and_then(|[a, b]| self.subtract(a, b)),
            Op::VectorTimesScalar => self.operands(inst, 2).and_then(|[a, b]| self.scale(a, b)),
            Op::Any | Op::All => {
                let vector = self.operand(inst, 2)?;
                self.reduce(if inst.op == Op::Any { Alu::Or } else { Alu::And }, vector)
            }
            Op::FOrdNotEqual | Op::FUnordEqual => {
                let [a, b] = self.operands(inst, 2)?;
                let sides = [self.alu(Alu::FLt, &[a, b])?, self.alu(Alu::FLt, &[b, a])?];
                let differ = self.alu(Alu::Or, &sides)?;
                if inst.op == Op::FOrdNotEqual { Ok(differ) } else { self.alu(Alu::Not, &[differ]) }
            }
            Op::IsNan => {
                self.withhold(Flags::FREEDOMS);
                self.operand(inst, 2).and_then(|value| self.alu(Alu::FNe, &[value, value]))
            }
            Op::IsInf => {
                self.withhold(Flags::FREEDOMS);
                let magnitude = self.direct(Alu::FAbs, inst, 2)?;
                self.with_float(Alu::FEq, magnitude, f64::INFINITY)
            }
            Op::Fwidth => self.width([Derivative::X, Derivative::Y], inst),
            Op::FwidthFine => self.width([Derivative::XFine, Derivative::YFine], inst),
            Op::FwidthCoarse => self.width([Derivative::XCoarse, Derivative::YCoarse], inst),
            op => unsupported!("Op{op:?}"),
        }
    }

    pub(super) fn require_quads(&self, inst: Instruction) -> Result<()> {
        let has_quads = self.shader.stage == Stage::Fragment || self.shader.stage.has_workgroups();
        ensure!(has_quads, "Op{:?} needs derivatives, which {} shaders do not have", inst.op, self.shader.stage);
        Ok(())
    }

    fn derivative(&mut self, derivative: Derivative, inst: Instruction) -> Result<Value> {
        self.require_quads(inst)?;
        let value = self.operand(inst, 2)?;
        let ty = self.type_of(value);
        ensure!(ty.scalar.is_float(), "a derivative needs a float, not {ty}");
        Ok(self.builder.push(Ir::Derivative(derivative), ty, self.float_flags(ty.scalar), &[value]))
    }

    fn width(&mut self, directions: [Derivative; 2], inst: Instruction) -> Result<Value> {
        let mut magnitudes = [Value::default(); 2];
        for (magnitude, direction) in magnitudes.iter_mut().zip(directions) {
            let slope = self.derivative(direction, inst)?;
            *magnitude = self.alu(Alu::FAbs, &[slope])?;
        }
        self.alu(Alu::FAdd, &magnitudes)
    }

    fn extended_arithmetic(&mut self, inst: Instruction) -> Result<()> {
        let [a, b] = self.operands(inst, 2)?;
        let parts = match inst.op {
            Op::UMulExtended => [self.alu(Alu::IMul, &[a, b])?, self.alu(Alu::UMulHigh, &[a, b])?],
            Op::SMulExtended => [self.alu(Alu::IMul, &[a, b])?, self.alu(Alu::SMulHigh, &[a, b])?],
            op => {
                let low = self.alu(if op == Op::IAddCarry { Alu::IAdd } else { Alu::ISub }, &[a, b])?;
                let wrapped = self.alu(Alu::ULt, &if op == Op::IAddCarry { [low, a] } else { [a, b] })?;
                let (one, zero) = (self.constant_like(self.type_of(a), 1), self.constant_like(self.type_of(a), 0));
                [low, self.alu(Alu::Select, &[wrapped, one, zero])?]
            }
        };
        self.define_parts(inst, &parts)
    }

    fn integer_dot(&mut self, inst: Instruction) -> Result<Value> {
        let (packed, extensions) = match inst.op {
            Op::UDot | Op::UDotAccSat => (Alu::UDot4, [Alu::UConvert; 2]),
            Op::SDot | Op::SDotAccSat => (Alu::SDot4, [Alu::SConvert; 2]),
            _ => (Alu::SUDot4, [Alu::SConvert, Alu::UConvert]),
        };
        let ([a, b], result) = (self.operands(inst, 2)?, self.result_leaf(inst)?);
        ensure!(result.scalar.is_int(), "an integer dot product cannot give {result}");
        let dot = if self.type_of(a) == Type::I32 {
            let zero = self.builder.int(0);
            let dot = self.alu(packed, &[a, b, zero])?;
            self.resize(extensions[0], result.scalar, dot)?
        } else {
            let factors =
                [self.resize(extensions[0], result.scalar, a)?, self.resize(extensions[1], result.scalar, b)?];
            let products = self.alu(Alu::IMul, &factors)?;
            self.reduce(Alu::IAdd, products)?
        };
        if matches!(inst.op, Op::UDot | Op::SDot | Op::SUDot) {
            return Ok(dot);
        }
        let accumulator = self.operand(inst, 4)?;
        self.alu(if packed == Alu::UDot4 { Alu::UAddSat } else { Alu::SAddSat }, &[dot, accumulator])
    }
}
