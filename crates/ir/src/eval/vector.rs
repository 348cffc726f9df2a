//! Operations that mix components. Each step is rounded, from the first component to the last.

use super::float::to_half_toward_zero;
use super::{from_f64, scalar, to_f64};
use crate::{Alu, Scalar, Type};

pub(super) fn evaluate(alu: Alu, result: Type, source: Type, args: &[&[u64]], out: &mut [u64]) {
    let step = |alu: Alu, a: u64, b: u64| scalar(alu, source.scalar, source.scalar, [a, b, 0, 0]);
    let multiply = |a: u64, b: u64| step(Alu::FMul, a, b);
    let subtract = |a: u64, b: u64| step(Alu::FAdd, a, step(Alu::FNeg, b, 0));
    let dot = |a: &[u64], b: &[u64]| {
        let products = a.iter().zip(b).map(|(&a, &b)| multiply(a, b));
        products.reduce(|sum, product| step(Alu::FAdd, sum, product)).unwrap_or(0)
    };
    let a = args[0];
    let mut fill = |component: &dyn Fn(usize) -> u64| {
        out.iter_mut().enumerate().for_each(|(index, slot)| *slot = component(index));
    };
    match alu {
        Alu::FDot => fill(&|_| dot(a, args[1])),
        Alu::FLength => fill(&|_| step(Alu::FSqrt, dot(a, a), 0)),
        Alu::FNormalize => {
            let scale = step(Alu::FRsq, dot(a, a), 0);
            fill(&|index| multiply(a[index], scale));
        }
        Alu::FCross => fill(&|index| {
            let (next, last) = ((index + 1) % 3, (index + 2) % 3);
            subtract(multiply(a[next], args[1][last]), multiply(a[last], args[1][next]))
        }),
        Alu::FReflect => {
            let twice = multiply(dot(a, args[1]), from_f64(source.scalar, 2.0));
            fill(&|index| subtract(a[index], multiply(twice, args[1][index])));
        }
        Alu::PackHalf => {
            let half = |index: usize| to_half_toward_zero(to_f64(Scalar::F32, a[index]));
            fill(&|_| half(0) | half(1) << 16);
        }
        Alu::UnpackHalf => fill(&|index| from_f64(Scalar::F32, to_f64(Scalar::F16, a[0] >> (16 * index)))),
        Alu::Bitcast => {
            let (from, to) = (source.scalar.bits() as usize, result.scalar.bits() as usize);
            fill(&|index| {
                let pieces = (0..to).step_by(from).map(|shift| {
                    let bit = index * to + shift;
                    a[bit / from] >> (bit % from) << shift
                });
                pieces.fold(0, |bits, piece| bits | piece) & result.scalar.mask()
            });
        }
        _ => unreachable!("{alu} is component-wise"),
    }
}
