//! Every instruction but regions and jumps.

use std::f32::consts::{PI, TAU};

use prismc_ir::{
    Alu, Builtin, Derivative, Dim, ImageArg, ImageKind, ImageOp, Interpolation, Op, Sampling, Scalar, Slot, Stage,
    Type, Value,
};
use smallvec::SmallVec;

use super::{Lowered, Lowering, Result, Truth, unsupported};

/// How many operations deep a value is searched for its sign.
const SIGN_DEPTH: u32 = 4;

impl Lowering<'_> {
    /// `guard` holds in the invocations that the shader runs it in. It runs in the others too.
    pub(super) fn instruction(&mut self, value: Value, guard: Truth) -> Result<Lowered> {
        let (inst, args) = (&self.old[value], self.old.args(value));
        Ok(match inst.op {
            Op::Alu(alu) => self.arithmetic(value, alu, args)?,
            Op::Vec => Lowered::Nothing,
            Op::Extract(index) => match self.values[args[0]] {
                Lowered::Word(word) => Lowered::Word(word.at(index)),
                _ => Lowered::Number(self.components(args[0])?[usize::from(index)]),
            },
            Op::Load(place) => Lowered::Word(self.word(value, place)?),
            Op::Store(place) => return self.refuse_writable(place),
            Op::Input(slot, how, place) => self.input(value, slot, how, place)?,
            Op::Output(slot) => self.output(slot, args[0])?,
            Op::Image(image) => Lowered::Number(self.lookup(value, image)?),
            Op::Derivative(Derivative::XFine | Derivative::YFine) => return unsupported("a fine derivative"),
            Op::Derivative(_) => {
                let operand = self.number(args[0])?;
                Lowered::Number(self.out.push(inst.op, Type::F32, &[operand]))
            }
            // A discarded pixel goes on, as a helper does.
            Op::Discard | Op::Demote => {
                let asked = self.truth(args[0]);
                let discards = self.out.and(guard, asked);
                let margin = self.out.negative_where(discards);
                let condition = self.out.sign_test(Alu::FLt, margin);
                Lowered::Number(self.out.builder.effect(Op::Demote, &[condition]))
            }
            Op::Subgroup(_) => return unsupported("a subgroup operation"),
            Op::Atomic(..) | Op::Barrier(_) | Op::ArrayLength(_) => return unsupported("memory that can be written"),
            Op::IsHelper => return unsupported("asking for helper invocations"),
            op => return unsupported(format!("the operation {op:?}")),
        })
    }

    fn arithmetic(&mut self, value: Value, alu: Alu, args: &[Value]) -> Result<Lowered> {
        use Alu::*;
        let (result, source) = (self.old.ty(value).scalar, self.old.ty(args[0]).scalar);
        if let Some(other) =
            [source, result].into_iter().find(|it| !matches!(it, Scalar::F32 | Scalar::I32 | Scalar::Bool))
        {
            return unsupported(format!("the type `{other}`"));
        }
        match (alu, self.values[args[0]]) {
            (Bitcast, word @ Lowered::Word(_)) => return Ok(word),
            (Bitcast, _) => return unsupported("reading the bits of a number"),
            (FDot, _) => return self.dot(args[0], args[1]).map(Lowered::Number),
            (Select, _) if result != Scalar::Bool => {
                let (condition, a, b) = (self.truth(args[0]), self.number(args[1])?, self.number(args[2])?);
                return Ok(Lowered::Number(self.out.select(condition, a, b)));
            }
            _ if source == Scalar::Bool => return Ok(Lowered::Truth(self.logic(alu, args))),
            (And | Or | Xor | Not | Shl | UShr | SShr, _) => return self.bitwise(alu, args).map(Lowered::Number),
            _ if !alu.is_componentwise() => return unsupported(format!("the operation `{alu}`")),
            _ => {}
        }
        let numbers = args.iter().map(|&arg| self.number(arg)).collect::<Result<SmallVec<[Value; 4]>>>()?;
        let comparison = match alu {
            FEq | IEq => FEq,
            FNe | INe => FNe,
            FLt | SLt | ULt => FLt,
            FGe | SGe | UGe => FGe,
            _ if source == Scalar::I32 => return self.integer(alu, args, &numbers).map(Lowered::Number),
            _ => return self.float(alu, args[0], &numbers).map(Lowered::Number),
        };
        Ok(Lowered::Truth(self.out.compare(comparison, numbers[0], numbers[1])))
    }

    fn logic(&mut self, alu: Alu, args: &[Value]) -> Truth {
        let [a, b, c] = [0, 1, 2].map(|index| self.truth(args[index.min(args.len() - 1)]));
        match alu {
            Alu::Not => !a,
            Alu::And => self.out.and(a, b),
            Alu::Or => self.out.or(a, b),
            Alu::Xor => self.out.choose(a, !b, b),
            _ => self.out.choose(a, b, c),
        }
    }

    fn dot(&mut self, a: Value, b: Value) -> Result<Value> {
        let mut sum = self.out.number(0.0);
        for (a, b) in self.components(a)?.into_iter().zip(self.components(b)?) {
            let product = self.out.mul(a, b);
            sum = self.out.add(sum, product);
        }
        Ok(sum)
    }

    /// `first` is the old value of the first operand.
    pub(super) fn float(&mut self, alu: Alu, first: Value, args: &[Value]) -> Result<Value> {
        use Alu::*;
        let (is_whole, is_natural) = (self.is_whole(first), self.is_natural(first));
        let (out, a) = (&mut self.out, args[0]);
        Ok(match alu {
            FAdd => out.add(a, args[1]),
            FMul | FMulZ => out.mul(a, args[1]),
            FFma | FFmaZ => {
                let product = out.mul(a, args[1]);
                out.add(product, args[2])
            }
            FNeg => out.neg(a),
            FAbs | FSat | FMin | FMax | FRcp | FExp2 => out.apply(alu, args),
            // Direct3D asks for the absolute value, and GLSL leaves negative operands open.
            FRsq | FLog2 => {
                let size = out.abs(a);
                out.apply(alu, &[size])
            }
            FFract => out.fraction(a),
            FToS | FToU | FFloor | FCeil | FTrunc | FRoundEven if is_whole => a,
            FFloor | FToU => out.floor(a),
            FTrunc | FToS if is_natural => out.floor(a),
            FTrunc | FToS => {
                let size = out.abs(a);
                let floor = out.floor(size);
                out.with_sign(floor, a)
            }
            FCeil => {
                let negated = out.neg(a);
                let rest = out.fraction(negated);
                out.add(a, rest)
            }
            FRoundEven => self.round_to_even(a),
            FSign => {
                let [zero, one] = [0.0, 1.0].map(|number| out.number(number));
                let is_positive = out.compare(FLt, zero, a);
                let (step, minus_one) = (out.select(is_positive, one, zero), out.neg(one));
                out.select(out.is_negative(a), minus_one, step)
            }
            FSinTurns | FCosTurns if self.shader.stage == Stage::Fragment => {
                let turns = out.fraction(a);
                out.apply(alu, &[turns])
            }
            // The vertex engine takes radians, from -pi to pi.
            FSinTurns | FCosTurns => {
                let shifted = out.offset(a, 0.5);
                let turns = out.fraction(shifted);
                let angle = out.scale(turns, TAU);
                let angle = out.offset(angle, -PI);
                out.apply(if alu == FSinTurns { FSin } else { FCos }, &[angle])
            }
            _ => return unsupported(format!("the operation `{alu}`")),
        })
    }

    /// It does not lean on how the hardware rounds a sum.
    fn round_to_even(&mut self, a: Value) -> Value {
        let out = &mut self.out;
        let size = out.abs(a);
        let (rest, floor, half) = (out.fraction(size), out.floor(size), out.number(0.5));
        let halved = out.scale(floor, 0.5);
        let parity = out.fraction(halved);
        let [is_odd, reaches, passes] = [(Alu::FGe, parity, half), (Alu::FGe, rest, half), (Alu::FLt, half, rest)]
            .map(|(alu, a, b)| out.compare(alu, a, b));
        let (rises, next) = (out.choose(is_odd, reaches, passes), out.offset(floor, 1.0));
        let rounded = out.select(rises, next, floor);
        out.with_sign(rounded, a)
    }

    fn is_whole(&self, value: Value) -> bool {
        matches!(self.old[value].op, Op::Alu(Alu::FFloor | Alu::FCeil | Alu::FTrunc | Alu::FRoundEven))
    }

    /// Whether an old float or integer is certainly not negative.
    pub(super) fn is_natural(&self, value: Value) -> bool {
        self.is_natural_within(value, SIGN_DEPTH)
    }

    fn is_natural_within(&self, value: Value, depth: u32) -> bool {
        use Alu::*;
        let mut args = self.old.args(value).iter().map(|&arg| depth > 0 && self.is_natural_within(arg, depth - 1));
        match self.old[value].op {
            Op::Const(bits) => bits >> 31 == 0,
            Op::Input(Slot::Builtin(Builtin::FragCoord, _), ..) => true,
            Op::Alu(FAbs | FSat | FFract | FExp2 | FRsq | IAbs | UToF | FToU | UDiv | URem | UShr) => true,
            Op::Alu(FMax | SMax) => args.any(|is_natural| is_natural),
            Op::Alu(FAdd | FMul | FMulZ | FMin | FRcp | FFloor | FToS | SToF | IAdd | IMul | SMin) => args.all(|it| it),
            _ => false,
        }
    }

    fn input(&mut self, value: Value, slot: Slot, how: Interpolation, place: Sampling) -> Result<Lowered> {
        let (op, ty, is_fragment) = (self.old[value].op, self.old.ty(value), self.shader.stage == Stage::Fragment);
        match slot {
            Slot::Builtin(Builtin::FrontFacing, _) => {
                let is_front = self.out.push(op, ty, &[]);
                let [zero, one] = [0.0, 1.0].map(|number| self.out.number(number));
                let back = self.out.push(Op::Alu(Alu::Select), Type::F32, &[is_front, zero, one]);
                return Ok(Lowered::Truth(self.out.compare(Alu::FGe, zero, back)));
            }
            Slot::Builtin(Builtin::FragCoord | Builtin::PointCoord, _) => {}
            Slot::Builtin(builtin, _) => return unsupported(format!("the input `{builtin}`")),
            _ if ty != Type::F32 => return unsupported("an integer input"),
            _ if is_fragment && how != Interpolation::Smooth => return unsupported(format!("a `{how}` input")),
            _ if place > Sampling::Centroid => return unsupported(format!("interpolation with `{place}`")),
            _ => {}
        }
        Ok(Lowered::Number(self.out.push(op, ty, &[])))
    }

    fn output(&mut self, slot: Slot, data: Value) -> Result<Lowered> {
        match slot {
            Slot::Builtin(Builtin::Position | Builtin::PointSize | Builtin::FragDepth, _) => {}
            Slot::Builtin(builtin, _) => return unsupported(format!("the output `{builtin}`")),
            _ if self.old.ty(data) != Type::F32 => return unsupported("an integer output"),
            _ if self.shader.vars.iter().any(|var| var.io.index != 0) => return unsupported("dual-source blending"),
            _ => {}
        }
        let number = self.number(data)?;
        Ok(Lowered::Number(self.out.builder.effect(Op::Output(slot), &[number])))
    }

    fn lookup(&mut self, value: Value, op: ImageOp) -> Result<Value> {
        let (old, image) = (self.old, self.shader.image_type(op.image).expect("the variable is an image"));
        let lacks = [
            (self.shader.stage == Stage::Vertex, "a texture in a vertex shader"),
            (op.kind != ImageKind::Sample, "an image operation other than sampling"),
            (image.arrayed, "an array texture"),
            (image.scalar != Scalar::F32 || matches!(image.dim, Dim::Buffer | Dim::Subpass), "this type of texture"),
            (op.args.has(ImageArg::Offset), "a texel offset"),
            (op.args.has(ImageArg::MinLod), "a clamp on the level of detail"),
        ];
        if let Some((_, what)) = lacks.into_iter().find(|lack| lack.0) {
            return unsupported(what);
        }
        let mut operands = Vec::new();
        for (kind, &arg) in op.args.iter().zip(old.args(value)) {
            operands.push(match (kind, old.constant(arg)) {
                (ImageArg::ImageIndex | ImageArg::SamplerIndex, Some(index)) => self.out.builder.int(index as u32),
                (ImageArg::ImageIndex | ImageArg::SamplerIndex, None) => {
                    return unsupported("a computed choice of texture");
                }
                _ => match self.components(arg)?[..] {
                    [only] => only,
                    ref parts => self.out.push(Op::Vec, old.ty(arg), parts),
                },
            });
        }
        Ok(self.out.push(Op::Image(op), old.ty(value), &operands))
    }
}
