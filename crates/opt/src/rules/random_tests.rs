//! Random expressions through the whole emitter, so that commuted forms, rules inside rules and the facts that the
//! emitter derives are held to the reference too. Without freedoms, every bit must stay.

use fastrand::Rng;
use prismc_ir::{Alu, Flags, Scalar, Signature, Value, eval};

use super::table::{RULES, Shape};
use crate::testing::{FLOATS, INTS, MACHINE, awkward, evaluate_all, opaque, with_emitter};
use crate::{Emitter, Phase, TargetOptions};

#[test]
fn random_expressions_keep_their_values() {
    let mut rng = Rng::with_seed(2);
    let targets = [(&TargetOptions::SPIRV, Phase::Main), (&MACHINE, Phase::Main), (&MACHINE, Phase::Late)];
    for round in 0..30_000 {
        let (target, phase) = targets[round % targets.len()];
        with_emitter(target, phase, |out| {
            let (int, float) = (INTS[[2, 2, 2, 0, 1, 3][rng.usize(..6)]], FLOATS[[1, 1, 0, 2][rng.usize(..4)]]);
            // Each value with the bits that it must have.
            let mut pool: Vec<(Value, u64)> = Vec::new();
            for scalar in [Scalar::Bool, Scalar::I32, int, int, float, float] {
                let [variable, constant] = [(); 2].map(|()| awkward(&mut rng, scalar));
                pool.extend([(out.constant(scalar, constant), constant), (opaque(out, scalar, variable), variable)]);
            }
            for _ in 0..12 {
                pool.extend(random_operation(out, &mut rng, &pool, [int, float]));
            }
            let all = evaluate_all(out.func());
            for &(value, wanted) in &pool {
                let (scalar, found) = (out.ty(value).scalar, all[value.0 as usize].map(|components| components[0]));
                let is_nan = |bits: u64| scalar.is_float() && eval::to_f64(scalar, bits).is_nan();
                let is_right = found.is_some_and(|found| found == wanted || (is_nan(found) && is_nan(wanted)));
                assert!(is_right, "round {round}: {value:?} is {found:x?}, not {wanted:x}\n{:?}", out.func());
            }
        });
    }
}

/// An operation that some rule starts with, mostly on the latest values. `None` if it would have no single answer.
fn random_operation(
    out: &mut Emitter,
    rng: &mut Rng,
    pool: &[(Value, u64)],
    [int, float]: [Scalar; 2],
) -> Option<(Value, u64)> {
    use Alu::*;
    let Shape::Alu(alu, _) = RULES[rng.usize(..RULES.len())].pattern[0].shape else { return None };
    let any = |rng: &mut Rng, all: &[Scalar]| all[rng.usize(..all.len())];
    let (source, converted) = match (alu, alu.signature()) {
        _ if alu.is_approximate() || alu.name().ends_with("24") || alu.name().ends_with("dot4") => return None,
        (FConvertRtz, _) => (Scalar::F32, Scalar::F16),
        (FConvert, _) => (float, any(rng, &FLOATS)),
        (FToU | FToS, _) => (float, int),
        (UToF | SToF, _) => (int, float),
        (FLdexp, _) | (_, Signature::Float | Signature::FloatCompare) => (float, float),
        (_, Signature::Bits) => (any(rng, &[int, int, Scalar::Bool]), int),
        (Select, _) => (any(rng, &[int, float, Scalar::Bool]), int),
        _ => (any(rng, &[int, int, int, Scalar::I32]), any(rng, &[int, Scalar::I32, Scalar::I8])),
    };
    let (mut args, mut bits) = (Vec::new(), [0; 4]);
    for (index, operand) in bits.iter_mut().enumerate().take(alu.arity()) {
        let (value, value_bits) = match alu.signature() {
            Signature::Counted(data) if index >= data.into() => {
                let count = rng.u32(..source.bits());
                (if rng.u8(..4) == 0 { opaque(out, Scalar::I32, count.into()) } else { out.int(count) }, count.into())
            }
            signature => {
                let scalar = if signature == Signature::Select && index == 0 { Scalar::Bool } else { source };
                let choices: Vec<_> = pool.iter().rev().filter(|entry| out.ty(entry.0).scalar == scalar).collect();
                let reach = if rng.bool() { choices.len().max(1) } else { 2 };
                **choices.get(rng.usize(..reach))?
            }
        };
        args.push(value);
        *operand = value_bits;
    }
    let (first, ty) =
        (out.ty(args[0]).scalar, alu.result_type(|index| out.ty(args[index])).unwrap_or(converted.times(1)));
    if eval::is_undefined(alu, ty.scalar, first, bits) || (alu.signature() == Signature::Convert && ty.scalar == first)
    {
        return None;
    }
    Some((out.typed_alu(alu, ty, Flags::empty(), &args), eval::scalar(alu, ty.scalar, first, bits)))
}
