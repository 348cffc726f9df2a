//! What the tests of rules and expansions share: a target, awkward numbers, and an evaluator for emitted arithmetic.

use fastrand::Rng;
use prismc_ir::{Alu, Function, Op, Scalar, Shader, Stage, Value, eval};

use crate::aliasing::Aliasing;
use crate::{Config, Emitter, PassSet, Phase, TargetOptions};

pub(crate) const INTS: [Scalar; 4] = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64];
pub(crate) const FLOATS: [Scalar; 3] = [Scalar::F16, Scalar::F32, Scalar::F64];

/// A machine with about RDNA2's operations.
pub(crate) const MACHINE: TargetOptions = TargetOptions { is_native, packed_16: true, ..TargetOptions::SCALAR };

fn is_native(alu: Alu, scalar: Scalar) -> bool {
    use Alu::*;
    let bits = scalar.bits();
    match alu {
        FAdd | FMul | FFma | FNeg | FAbs | FSat | FMin | FMax | FFloor | FCeil | FTrunc | FRoundEven | FFract => true,
        FLdexp | FMantissa | FExponent | FEq | FNe | FLt | FGe | PackHalf => true,
        IAdd | ISub | And | Or | Xor | Not | Shl => true,
        FRcp | FSqrt | FRsq | FExp2 | FLog2 | FSinTurns | FCosTurns | FClamp | IMul => bits <= 32,
        INeg | IAbs | UMin | UMax | SMin | SMax | UAddSat | USubSat | SAddSat => bits == 16 || bits == 32,
        UShr | SShr | IEq | INe | SLt | SGe | ULt | UGe => bits >= 16,
        FMulZ | FFmaZ | CubeFace | CubeS | CubeT | CubeMajor | UMulHigh | SMulHigh | UMul24 | SMul24 => bits == 32,
        UDot4 | SDot4 | UBitExtract | SBitExtract | BitReverse | BitCount => bits == 32,
        FindLsb | UFindMsb | SFindMsb => bits == 32,
        _ => false,
    }
}

pub(crate) fn with_emitter<T>(target: &TargetOptions, phase: Phase, test: impl FnOnce(&mut Emitter) -> T) -> T {
    let shader = Shader::new(Stage::Compute, "main");
    let aliasing = Aliasing::new(&shader);
    test(&mut Emitter::new(&shader, Config::new(target, PassSet::default(), phase), &aliasing, 64))
}

/// A new value that the emitter cannot see into. [`evaluate`] reads it as `bits`.
pub(crate) fn opaque(out: &mut Emitter, scalar: Scalar, bits: u64) -> Value {
    let key = out.next_value().0;
    out.builder.global(Op::Spec { key, default: bits }, scalar.times(1))
}

/// Gives an opaque value other bits.
pub(crate) fn assign(out: &mut Emitter, value: Value, bits: u64) {
    out.builder.func.insts[value].op = Op::Spec { key: value.0, default: bits };
}

/// The components of each value; `None` if undefined.
pub(crate) fn evaluate_all(func: &Function) -> Vec<Option<[u64; 8]>> {
    let mut results: Vec<Option<[u64; 8]>> = Vec::new();
    for (value, inst) in func.insts.pairs() {
        let get = |value: Value| results[value.0 as usize];
        let args = func.args(value);
        let result = match inst.op {
            Op::Const(bits) | Op::Spec { default: bits, .. } => Some([bits; 8]),
            Op::Alu(Alu::Select) => get(args[0]).and_then(|condition| get(args[if condition[0] != 0 { 1 } else { 2 }])),
            op => args.iter().map(|&arg| get(arg)).collect::<Option<Vec<_>>>().and_then(|operands| match op {
                Op::Vec => Some(std::array::from_fn(|index| operands.get(index).map_or(0, |part| part[0]))),
                Op::Extract(index) => Some([operands[0][usize::from(index)]; 8]),
                Op::Alu(alu) => {
                    let first = std::array::from_fn(|index| operands.get(index).map_or(0, |operand| operand[0]));
                    let source = func.ty(args[0]);
                    let lengths = args.iter().map(|&arg| usize::from(func.ty(arg).components));
                    let operands: Vec<_> = operands.iter().zip(lengths).map(|(all, length)| &all[..length]).collect();
                    let mut result = [0; 8];
                    eval::vector(alu, inst.ty, source, &operands, &mut result[..inst.ty.components.into()]);
                    (!eval::is_undefined(alu, inst.ty.scalar, source.scalar, first)).then_some(result)
                }
                _ => None,
            }),
        };
        results.push(result);
    }
    results
}

pub(crate) fn evaluate(func: &Function, value: Value) -> Option<[u64; 8]> {
    evaluate_all(func)[value.0 as usize]
}

/// An edge value of the type, or now and then any value.
pub(crate) fn awkward(rng: &mut Rng, scalar: Scalar) -> u64 {
    let width = scalar.bits();
    let power = |rng: &mut Rng| 1u64 << rng.u32(..width);
    let bits = if scalar.is_float() {
        let plain = [0.0, 0.25, 0.5, 1.0, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 255.0, 0.1, 1e-3, f64::INFINITY, f64::NAN];
        let size = match rng.u8(..10) {
            0..=4 => eval::from_f64(scalar, plain[rng.usize(..plain.len())]),
            5 => [1, eval::from_f64(scalar, f64::INFINITY) - 1, eval::from_f64(scalar, 1.0) - 1][rng.usize(..3)],
            6 => eval::from_f64(scalar, 2f64.powi(rng.i32(-30..70))).wrapping_add_signed(rng.i64(-1..=1)),
            7 | 8 => eval::from_f64(scalar, rng.f64() * 8.0),
            _ => rng.u64(..),
        };
        let bits = (size ^ u64::from(rng.bool()) << (width - 1)) & scalar.mask();
        eval::from_f64(scalar, eval::to_f64(scalar, bits))
    } else {
        match rng.u8(..10) {
            0 | 1 => rng.i64(-2..=3) as u64,
            2 => rng.u64(..=u64::from(width)),
            3 => power(rng),
            4 => power(rng) - 1,
            5 => power(rng).wrapping_neg(),
            6 => (1u64 << (width - 1)).wrapping_add_signed(rng.i64(-1..=1)),
            7 => power(rng).wrapping_add(power(rng)).wrapping_add_signed(rng.i64(-1..=1)),
            _ => rng.u64(..) >> (64 - width) >> (rng.u32(..width) * u32::from(rng.bool())),
        }
    };
    bits & scalar.mask()
}
