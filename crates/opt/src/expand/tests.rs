//! Each expansion against the reference.

use fastrand::Rng;
use prismc_ir::Scalar::{F16, F32, F64, I32};
use prismc_ir::{Alu, Flags, Op, Scalar, Signature, Type, Value, eval};

use crate::facts::IntFacts;
use crate::testing::{FLOATS, INTS, MACHINE, assign, awkward, evaluate, opaque, with_emitter};
use crate::{Emitter, Phase};

fn assert_all_native(out: &Emitter) {
    for (value, inst) in out.func().insts.pairs() {
        let Op::Alu(alu) = inst.op else { continue };
        let source = out.ty(out.func().args(value)[0]);
        let is_native = match alu {
            Alu::Bitcast => [source, inst.ty].iter().all(|ty| !ty.is_vector() || ty.scalar != Scalar::I8),
            _ => super::is_native(&MACHINE, alu, source.scalar, inst.ty.scalar),
        };
        assert!(is_native && !(alu.is_componentwise() && inst.ty.is_vector()), "{alu} on {source} is left");
    }
}

/// Expands once, and calls `check` with the operands, the expansion's result and the reference's for many operands.
fn sample(
    (alu, flags): (Alu, Flags),
    (result, operands): (Scalar, &[Scalar]),
    mut draw: impl FnMut(&mut Rng, usize) -> u64,
    check: impl Fn([u64; 4], u64, u64) -> bool,
) {
    with_emitter(&MACHINE, Phase::Main, |out| {
        let args: Vec<Value> = operands.iter().map(|&scalar| opaque(out, scalar, 0)).collect();
        let value = out.typed_alu(alu, result.times(1), flags, &args);
        assert_all_native(out);
        let mut rng = Rng::with_seed(1);
        for _ in 0..1000 {
            let bits = std::array::from_fn(|index| if index < args.len() { draw(&mut rng, index) } else { 0 });
            if !eval::is_undefined(alu, result, operands[0], bits) {
                args.iter().zip(bits).for_each(|(&arg, bits)| assign(out, arg, bits));
                let (found, wanted) = (evaluate(out.func(), value), eval::scalar(alu, result, operands[0], bits));
                let is_right = found.is_some_and(|found| check(bits, found[0], wanted));
                assert!(is_right, "{alu} {operands:?} {bits:x?} to {result}: {found:x?}, not {wanted:x}");
            }
        }
    });
}

fn assert_exact(alu: Alu, result: Scalar, operands: &[Scalar], counts_from: usize) {
    let draw = |rng: &mut Rng, index: usize| match index < counts_from {
        true => awkward(rng, operands[index]),
        false => rng.u64(..=u64::from(operands[0].bits())) * u64::from(rng.u8(..8) != 0),
    };
    sample((alu, Flags::empty()), (result, operands), draw, |_, found, wanted| found == wanted);
}

#[test]
fn integer_operations_are_exact() {
    for (&alu, scalar) in Alu::ALL.iter().flat_map(|alu| INTS.map(|scalar| (alu, scalar))) {
        let (result, data) = match alu.signature() {
            _ if matches!(alu, Alu::FLdexp | Alu::FExponent) => continue,
            _ if scalar != I32 && (alu.name().ends_with("24") || alu.name().ends_with("dot4")) => continue,
            Signature::Int | Signature::Bits => (scalar, alu.arity()),
            Signature::IntCompare => (Scalar::Bool, 2),
            Signature::ToI32 => (I32, 1),
            Signature::Counted(data) => (scalar, data.into()),
            _ => continue,
        };
        let operands: Vec<_> = (0..alu.arity()).map(|index| if index < data { scalar } else { I32 }).collect();
        assert_exact(alu, result, &operands, data);
    }
}

#[test]
fn conversions_and_exact_float_operations_are_exact() {
    for float in FLOATS {
        for int in INTS {
            [Alu::FToU, Alu::FToS].into_iter().for_each(|alu| assert_exact(alu, int, &[float], 1));
            [Alu::UToF, Alu::SToF].into_iter().for_each(|alu| assert_exact(alu, float, &[int], 1));
        }
        FLOATS.into_iter().filter(|&to| to != float).for_each(|to| assert_exact(Alu::FConvert, to, &[float], 1));
        for alu in [Alu::FSign, Alu::FClamp, Alu::FMulZ, Alu::FFmaZ] {
            assert_exact(alu, float, &vec![float; alu.arity()], 3);
        }
    }
    assert_exact(Alu::FQuantize, F32, &[F32], 1);
    let near_a_tie = |rng: &mut Rng, _| (1023 << 52 | rng.u64(..2048) << 41).wrapping_add_signed(rng.i64(-1..=1));
    sample((Alu::FConvert, Flags::empty()), (F16, &[F64]), near_a_tie, |_, found, wanted| found == wanted);
    let is_right = |bits: [u64; 4], found, wanted| found == wanted || eval::to_f64(F32, bits[0]).is_nan();
    sample((Alu::FSign, Flags::NO_NAN), (F32, &[F32]), |rng, _| awkward(rng, F32), is_right);
}

#[test]
fn division_by_constants_and_of_small_numbers_is_exact() {
    let mut rng = Rng::with_seed(2);
    for round in 0..4000 {
        let alu = [Alu::UDiv, Alu::URem, Alu::SDiv, Alu::SRem, Alu::SMod][round % 5];
        let scalar = [I32, I32, Scalar::I16, Scalar::I64][round % 4];
        let divisor = if rng.bool() { rng.u64(1..50) } else { awkward(&mut rng, scalar) };
        let limit = if rng.bool() { scalar.mask() } else { awkward(&mut rng, scalar) };
        with_emitter(&MACHINE, Phase::Main, |out| {
            let n = opaque(out, scalar, 0);
            out.facts.set_int(n, IntFacts::between(scalar, 0, limit.into()));
            let d = if round % 7 == 0 { opaque(out, scalar, divisor) } else { out.constant(scalar, divisor) };
            let value = out.exact(alu, &[n, d]);
            assert_all_native(out);
            let last_multiple = limit - limit % divisor.max(1);
            let middle = scalar.mask() >> 1;
            for dividend in
                [0, limit, last_multiple, last_multiple.wrapping_sub(1), middle, middle + 1, rng.u64(..=limit)]
            {
                let bits = [dividend.min(limit), divisor, 0, 0];
                if !eval::is_undefined(alu, scalar, scalar, bits) {
                    assign(out, n, bits[0]);
                    let found = evaluate(out.func(), value).map(|found| found[0]);
                    assert_eq!(found, Some(eval::scalar(alu, scalar, scalar, bits)), "{alu} {scalar} {bits:?}");
                }
            }
        });
    }
}

#[test]
fn functions_are_precise_enough() {
    // The range of each operand, and the relative and absolute error that pass at 32 bits.
    let cases = [
        (Alu::FDiv, -9.0..9.0, 2.5e-7, 0.0),
        (Alu::FExp, -9.0..9.0, 2e-6, 0.0),
        (Alu::FLog, 0.0..99.0, 3e-7, 0.0),
        (Alu::FPow, 0.0..4.0, 4e-6, 0.0),
        (Alu::FSin, -3.2..3.2, 0.0, 1e-6),
        (Alu::FCos, -3.2..3.2, 0.0, 1e-6),
        (Alu::FTan, -1.3..1.3, 2e-6, 0.0),
        (Alu::FAsin, -1.0..1.0, 1e-4, 0.0),
        (Alu::FAcos, -1.0..1.0, 6e-5, 0.0),
        (Alu::FAtan, -9.0..9.0, 4e-5, 0.0),
        (Alu::FAtan2, -9.0..9.0, 4e-5, 0.0),
        (Alu::FSinh, -9.0..9.0, 2e-6, 2e-7),
        (Alu::FCosh, -9.0..9.0, 2e-6, 0.0),
        (Alu::FTanh, -99.0..99.0, 0.0, 3e-7),
        (Alu::FAsinh, -99.0..99.0, 1e-6, 2e-7),
        (Alu::FAcosh, 1.0..99.0, 1e-6, 1e-6),
        (Alu::FAtanh, -0.99..0.99, 1e-6, 2e-7),
        (Alu::FMix, -1.0..1.0, 0.0, 1e-6),
        (Alu::FSmoothStep, -1.0..1.0, 0.0, 1e-6),
        (Alu::FMod, 1.0..9.0, 0.0, 1e-6),
        (Alu::FRem, -9.0..9.0, 0.0, 1e-6),
    ];
    for (alu, range, relative, absolute) in cases {
        for (scalar, flags) in [(F32, Flags::empty()), (F32, Flags::FAST), (F16, Flags::FAST)] {
            if scalar == F16 && matches!(alu, Alu::FMod | Alu::FRem) {
                continue;
            }
            let draw = |rng: &mut Rng, _| {
                let place = if rng.bool() { rng.f64() } else { 0.5 + (rng.f64() - 0.5).powi(3) };
                let number: f64 = range.start + place * (range.end - range.start);
                // Vulkan promises nothing for denormals.
                eval::from_f64(scalar, number.abs().max(1e-4).copysign(number))
            };
            let is_close = |_, found: u64, wanted: u64| {
                let [a, b] = [found, wanted].map(|bits| eval::to_f64(scalar, bits));
                let allowed = if scalar == F16 { 1e-2 * b.abs() + 4e-3 } else { relative * b.abs() + absolute };
                found == wanted || (a - b).abs() <= allowed
            };
            sample((alu, flags), (scalar, &vec![scalar; alu.arity()]), draw, is_close);
        }
    }
}

#[test]
fn double_division_and_roots_are_within_two_units_everywhere() {
    for alu in [Alu::FDiv, Alu::FRcp, Alu::FSqrt, Alu::FRsq] {
        let operands = vec![F64; alu.arity()];
        sample((alu, Flags::empty()), (F64, &operands), |rng, _| awkward(rng, F64), |_, a, b| a.abs_diff(b) <= 2);
    }
}

#[test]
fn vector_operations_and_casts_are_exact() {
    let v3 = F32.times(3);
    let mut cases =
        vec![(Alu::FDot, Type::F32, v3), (Alu::FLength, Type::F32, v3), (Alu::UnpackHalf, F32.times(2), Type::I32)];
    cases.extend([Alu::FNormalize, Alu::FCross, Alu::FReflect, Alu::FAdd].map(|alu| (alu, v3, v3)));
    let types = || INTS.into_iter().chain(FLOATS).flat_map(|scalar| [1, 2, 3, 4, 8].map(|count| scalar.times(count)));
    for to in types() {
        cases.extend(types().filter(|from| from.bytes() == to.bytes()).map(|from| (Alu::Bitcast, to, from)));
    }
    let mut rng = Rng::with_seed(3);
    for (alu, to, from) in cases.repeat(10) {
        with_emitter(&MACHINE, Phase::Main, |out| {
            let mut operand = || (0..from.components).map(|_| awkward(&mut rng, from.scalar)).collect::<Vec<_>>();
            let operands: Vec<_> = (0..alu.arity()).map(|_| operand()).collect();
            let mut vector = |bits: &Vec<u64>| {
                let parts: Vec<_> = bits.iter().map(|&bits| opaque(out, from.scalar, bits)).collect();
                out.vec(&parts)
            };
            let args: Vec<_> = operands.iter().map(&mut vector).collect();
            let value = out.typed_alu(alu, to, Flags::empty(), &args);
            assert_all_native(out);
            let mut wanted = vec![0; to.components.into()];
            eval::vector(alu, to, from, &operands.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut wanted);
            assert_eq!(evaluate(out.func(), value).unwrap()[..wanted.len()], wanted, "{alu} {from} to {to}");
        });
    }
}

#[test]
fn every_float_operation_of_vulkan_expands_at_every_width() {
    use Alu::*;
    let not_for_doubles = |alu: Alu| (FExp2..=FAtanh).contains(&alu);
    let only_for_singles = |alu: Alu| (FQuantize..=CubeMajor).contains(&alu);
    let only_from_lowering = |alu: Alu| (FSinTable..=FGreater).contains(&alu);
    for (&alu, scalar) in Alu::ALL.iter().flat_map(|alu| FLOATS.map(|scalar| (alu, scalar))) {
        let is_float = matches!(alu.signature(), Signature::Float | Signature::FloatReduce | Signature::FloatVector);
        if !is_float
            || only_from_lowering(alu)
            || (scalar == F64 && not_for_doubles(alu))
            || (scalar != F32 && only_for_singles(alu))
        {
            continue;
        }
        for flags in [Flags::empty(), Flags::FAST] {
            with_emitter(&MACHINE, Phase::Main, |out| {
                let mut vector = |_| {
                    let parts = [(); 3].map(|()| opaque(out, scalar, 0));
                    out.vec(&parts)
                };
                let args: Vec<Value> = (0..alu.arity()).map(&mut vector).collect();
                out.alu(alu, flags, &args);
                assert_all_native(out);
            });
        }
    }
}
