//! The GLSL.std.450 instructions.

use prismc_ir::{Alu, Flags, Op as Ir, Place, Sampling, Scalar, Space, Stage, Type, Value};
use spirv::GlslStd450Op as Glsl;

use super::Reader;
use super::emit::Components;
use crate::binary::Instruction;
use crate::error::{bail, ensure, error, unsupported};
use crate::{Result, opcodes};

/// The index of an extended instruction's first own operand.
const FIRST: usize = 4;

impl Reader<'_> {
    pub(super) fn glsl_instruction(&mut self, inst: Instruction) -> Result<()> {
        let number = inst.word(3)?;
        let op = Glsl::from_u32(number).ok_or_else(|| error!("GLSL.std.450 has no instruction {number}"))?;
        self.set_freedoms(inst.word(1)?);
        let value = match op {
            Glsl::MatrixInverse => {
                let columns = self.inverse(inst.word(FIRST)?)?;
                return self.define_parts(inst, &columns);
            }
            Glsl::ModfStruct | Glsl::FrexpStruct => {
                let second = self.types.part(self.ty(inst.word(0)?)?, 1)?.0;
                let parts = self.split_float(op == Glsl::ModfStruct, inst, self.types[second].leaf.scalar)?;
                return self.define_parts(inst, &parts);
            }
            Glsl::Modf | Glsl::Frexp => {
                let pointer = self.pointer(inst.word(5)?)?;
                let [result, second] = self.split_float(op == Glsl::Modf, inst, self.types[pointer.ty].leaf.scalar)?;
                self.require_writable(pointer)?;
                self.store_leaf(pointer, second)?;
                result
            }
            _ => match (opcodes::read_glsl(op), opcodes::read_keeping_nan(op)) {
                (Some(alu), _) => self.direct(alu, inst, FIRST)?,
                (_, Some(alu)) => {
                    self.withhold(Flags::NO_NAN | Flags::NO_INF);
                    self.direct(alu, inst, FIRST)?
                }
                _ => self.glsl_expansion(op, inst)?,
            },
        };
        self.define_leaf(inst, value)
    }

    fn glsl_expansion(&mut self, op: Glsl, inst: Instruction) -> Result<Value> {
        match op {
            Glsl::Round => self.direct(Alu::FRoundEven, inst, FIRST),
            Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32 => self.direct(Alu::Bitcast, inst, FIRST),
            Glsl::Radians => self.operand(inst, FIRST).and_then(|x| self.with_float(Alu::FMul, x, 1f64.to_radians())),
            Glsl::Degrees => self.operand(inst, FIRST).and_then(|x| self.with_float(Alu::FMul, x, 1f64.to_degrees())),
            Glsl::Determinant => self.determinant(inst.word(FIRST)?),
            Glsl::UClamp | Glsl::SClamp => {
                let (max, min) = if op == Glsl::UClamp { (Alu::UMax, Alu::UMin) } else { (Alu::SMax, Alu::SMin) };
                let [x, low, high] = self.operands(inst, FIRST)?;
                let raised = self.alu(max, &[x, low])?;
                self.alu(min, &[raised, high])
            }
            Glsl::Step => {
                let [edge, x] = self.operands(inst, FIRST)?;
                let args = [self.alu(Alu::FLt, &[x, edge])?, self.float_like(x, 0.0)?, self.float_like(x, 1.0)?];
                self.alu(Alu::Select, &args)
            }
            Glsl::Distance => {
                let [a, b] = self.operands(inst, FIRST)?;
                let difference = self.subtract(a, b)?;
                self.geometric(Alu::FLength, &[difference])
            }
            Glsl::FaceForward => {
                let [normal, incident, reference] = self.operands(inst, FIRST)?;
                let dot = self.geometric(Alu::FDot, &[reference, incident])?;
                let (faces, flipped) = (self.with_float(Alu::FLt, dot, 0.0)?, self.alu(Alu::FNeg, &[normal])?);
                self.select(faces, normal, flipped)
            }
            Glsl::Refract => self.refract(inst),
            Glsl::PackUnorm4x8 => self.pack(inst, 4, false),
            Glsl::PackSnorm4x8 => self.pack(inst, 4, true),
            Glsl::PackUnorm2x16 => self.pack(inst, 2, false),
            Glsl::PackSnorm2x16 => self.pack(inst, 2, true),
            Glsl::UnpackUnorm4x8 => self.unpack(inst, 4, false),
            Glsl::UnpackSnorm4x8 => self.unpack(inst, 4, true),
            Glsl::UnpackUnorm2x16 => self.unpack(inst, 2, false),
            Glsl::UnpackSnorm2x16 => self.unpack(inst, 2, true),
            Glsl::InterpolateAtCentroid => self.interpolate(inst, Sampling::Centroid),
            Glsl::InterpolateAtSample => self.interpolate(inst, Sampling::AtSample),
            Glsl::InterpolateAtOffset => self.interpolate(inst, Sampling::AtOffset),
            Glsl::IMix => bail!("the GLSL.std.450 instruction IMix is reserved"),
            _ => unsupported!("the GLSL.std.450 instruction {op:?}"),
        }
    }

    /// The two results of `modf`, or else of `frexp`, whose exponent may have any width.
    fn split_float(&mut self, is_modf: bool, inst: Instruction, second: Scalar) -> Result<[Value; 2]> {
        let x = self.operand(inst, FIRST)?;
        if !is_modf {
            let exponent = self.alu(Alu::FExponent, &[x])?;
            return Ok([self.alu(Alu::FMantissa, &[x])?, self.resize(Alu::SConvert, second, exponent)?]);
        }
        let whole = self.alu(Alu::FTrunc, &[x])?;
        Ok([self.subtract(x, whole)?, whole])
    }

    fn refract(&mut self, inst: Instruction) -> Result<Value> {
        let [incident, normal, eta] = self.operands(inst, FIRST)?;
        let cosine = self.geometric(Alu::FDot, &[normal, incident])?;
        let eta = self.convert(Alu::FConvert, self.type_of(cosine), eta)?;
        let one = self.float_like(cosine, 1.0)?;
        let cosine_squared = self.alu(Alu::FMul, &[cosine, cosine])?;
        let factors = [self.alu(Alu::FMul, &[eta, eta])?, self.subtract(one, cosine_squared)?];
        let sine_squared = self.alu(Alu::FMul, &factors)?;
        let k = self.subtract(one, sine_squared)?;
        let terms = [self.alu(Alu::FMul, &[eta, cosine])?, self.alu(Alu::FSqrt, &[k])?];
        let bend = self.alu(Alu::FAdd, &terms)?;
        let (along, across) = (self.scale(incident, eta)?, self.scale(normal, bend)?);
        let refracted = self.subtract(along, across)?;
        let (is_reflected, zero) = (self.with_float(Alu::FLt, k, 0.0)?, self.float_like(incident, 0.0)?);
        self.select(is_reflected, zero, refracted)
    }

    /// Packs `count` normalized numbers into 32 bits.
    fn pack(&mut self, inst: Instruction, count: u8, signed: bool) -> Result<Value> {
        let bits = 32 / u32::from(count);
        let vector = self.operand(inst, FIRST)?;
        self.expect_type(vector, Scalar::F32.times(count), "what is packed")?;
        self.withhold(Flags::RELAXED);
        let args = [vector, self.float_like(vector, if signed { -1.0 } else { 0.0 })?, self.float_like(vector, 1.0)?];
        let clamped = self.alu(Alu::FClamp, &args)?;
        let scaled = self.with_float(Alu::FMul, clamped, f64::from((1 << (bits - u32::from(signed))) - 1))?;
        let rounded = self.alu(Alu::FRoundEven, &[scaled])?;
        let mut fields = self.convert(if signed { Alu::FToS } else { Alu::FToU }, Scalar::I32.times(count), rounded)?;
        if signed {
            let mask = self.constant_like(Scalar::I32.times(count), (1 << bits) - 1);
            fields = self.alu(Alu::And, &[fields, mask])?;
        }
        let offsets = self.field_offsets(count);
        let placed = self.alu(Alu::Shl, &[fields, offsets])?;
        self.reduce(Alu::Or, placed)
    }

    fn field_offsets(&mut self, count: u8) -> Value {
        let offsets: Components =
            (0..32).step_by(32 / usize::from(count)).map(|offset| self.builder.int(offset)).collect();
        self.vector(&offsets)
    }

    fn unpack(&mut self, inst: Instruction, count: u8, signed: bool) -> Result<Value> {
        let bits = 32 / u32::from(count);
        let word = self.operand(inst, FIRST)?;
        self.expect_type(word, Type::I32, "what is unpacked")?;
        self.withhold(Flags::RELAXED);
        let (extract, to_float) = if signed { (Alu::SBitExtract, Alu::SToF) } else { (Alu::UBitExtract, Alu::UToF) };
        let mut fields = Components::new();
        for index in 0..u32::from(count) {
            let args = [word, self.builder.int(index * bits), self.builder.int(bits)];
            fields.push(self.alu(extract, &args)?);
        }
        let fields = self.vector(&fields);
        let numbers = self.convert(to_float, Scalar::F32.times(count), fields)?;
        let scaled = self.with_float(Alu::FDiv, numbers, f64::from((1 << (bits - u32::from(signed))) - 1))?;
        if signed { self.with_float(Alu::FMax, scaled, -1.0) } else { Ok(scaled) }
    }

    fn interpolate(&mut self, inst: Instruction, sampling: Sampling) -> Result<Value> {
        self.require_stage(inst, Stage::Fragment)?;
        let pointer = self.pointer(inst.word(FIRST)?)?;
        let ty = self.types[pointer.ty].leaf;
        let (Place::Path(var), mut operands, _) = self.place(pointer)? else {
            bail!("only inputs can be interpolated")
        };
        ensure!(
            self.shader.vars[var].space == Space::Input && ty.scalar.is_float(),
            "only float inputs can be interpolated"
        );
        match sampling {
            Sampling::AtSample => operands.push(self.index(inst.word(FIRST + 1)?)?),
            Sampling::AtOffset => {
                let offset = self.operand(inst, FIRST + 1)?;
                operands.push(self.convert(Alu::FConvert, Scalar::F32.times(2), offset)?);
            }
            _ => {}
        }
        Ok(self.push(Ir::Interpolate(var, sampling), ty, &operands))
    }
}
