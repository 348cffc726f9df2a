//! Results that Mesa's binaries of the kernels do not pin down.

use prismc_machine::sim::Word;

use super::super::arithmetic::{Arithmetic, half_of};
use crate::isa::{Architecture, Clamp, Condition, Flag, Name, Number, Op, Round, Swizzle, Truth, Ty, View};

fn evaluate(op: Op, sources: &[u32]) -> u32 {
    let words = std::array::from_fn(|index| crate::sim::word_or_undefined(sources.get(index).copied()));
    Arithmetic::new(&op).evaluate(words).defined().expect("the result is defined")
}

fn viewed(mut op: Op, source: usize, swizzle: Swizzle, neg: bool) -> Op {
    op.modifiers.set_view(source, View { swizzle, neg, abs: false });
    op
}

const ONE: u32 = 1f32.to_bits();

#[test]
fn every_arithmetic_form_has_a_result() {
    use Name::*;
    for form in [Architecture::Bifrost, Architecture::Valhall].iter().flat_map(|it| &it.table().forms) {
        let name = form.opcode.name;
        let is_elsewhere =
            matches!(name, Nop | ReadLane | ReadQuadLane | Ballot | SegmentAdd | CubeFacePaired | ShiftAdd)
                || name.names_atomic();
        if name.message().is_none() && !name.is_branch() && !is_elsewhere {
            let op = Op { opcode: form.opcode, ..Op::untyped(name) };
            for bits in [0, ONE, 0x8000_8000, u32::MAX] {
                let sources =
                    std::array::from_fn(
                        |index| if index < form.sources.len() { Word::new(bits) } else { Word::UNDEFINED },
                    );
                assert_eq!(Arithmetic::new(&op).evaluate(sources).undefined, 0, "{}", form.mnemonic);
            }
        }
    }
}

#[test]
fn sums_round_in_each_direction() {
    let sum = |round, b: f32| evaluate(Op::new(Name::FAdd, Ty::F32).with(round), &[ONE, b.to_bits()]);
    let modes = [Round::Even, Round::Up, Round::Down, Round::Zero];
    assert_eq!(modes.map(|round| sum(round, 1e-30)), [ONE, ONE + 1, ONE, ONE]);
    assert_eq!(modes.map(|round| sum(round, -1e-30)), [ONE, ONE, ONE - 1, ONE - 1]);
    assert_eq!(modes.map(|round| sum(round, -1.0)), [0, 0, 1 << 31, 0]);
}

#[test]
fn a_scaled_product_is_rounded_once() {
    let scaled = |a: f32, c: f32, exponent: i32| {
        evaluate(Op::new(Name::FmaScaled, Ty::F32), &[a.to_bits(), a.to_bits(), c.to_bits(), exponent as u32])
    };
    assert_eq!(scaled(2f32.powi(100), 0.0, -200), ONE);
    // Just above half of the least denormal.
    assert_eq!((scaled(1.0, 1e-30, -150), scaled(1.0, 0.0, -150)), (1, 0));
}

#[test]
fn a_single_float_is_rounded_twice_into_a_half() {
    let op = Op::new(Name::FAdd, Ty::F32);
    let tie = evaluate(op, &[ONE | 0x1000, 1e-10f32.to_bits()]);
    assert_eq!(half_of(&op, Word::new(tie), 16), Word::new(0x3c00));
    assert_eq!(half_of(&op.with(Round::Up), Word::new(tie), 0), Word::new(0x3c01));
}

#[test]
fn clamps_turn_nan_into_their_lower_bound() {
    let clamped = |clamp| f32::from_bits(evaluate(Op::new(Name::FAdd, Ty::F32).with(clamp), &[u32::MAX, ONE]));
    assert_eq!([Clamp::Positive, Clamp::Unit, Clamp::Saturate].map(clamped), [0.0, -1.0, 0.0]);
}

#[test]
fn narrow_sources_are_widened_by_the_type() {
    let sum = |ty, swizzle| evaluate(viewed(Op::new(Name::IAdd, ty), 1, swizzle, false), &[0, 0xfe01_0280]);
    assert_eq!([sum(Ty::S32, Swizzle::byte(3)), sum(Ty::U32, Swizzle::half(1))], [-2i32 as u32, 0xfe01]);
    assert_eq!(sum(Ty::filling(Number::Signed, 16), Swizzle([0, 0, 1, 1])), 0x0002_ff80);
    let negated_half = viewed(Op::new(Name::FAdd, Ty::F32), 1, Swizzle::half(1), true);
    assert_eq!(evaluate(negated_half, &[0, 0x0001_ffff]), (-2f32.powi(-24)).to_bits());
}

#[test]
fn shifts_wrap_their_count_and_take_complements() {
    let op = viewed(Op::new(Name::ShrAnd, Ty::V2I16), 1, Swizzle::NONE, true).flagged(Flag::Signed, true);
    assert_eq!(evaluate(op, &[0x8000_4000, 0x00ff_0000, 0x0014_0004]), 0xf800_0400);
    assert_eq!(evaluate(op.flagged(Flag::NotResult, true), &[0x8000_4000, 0, 0]), 0x7fff_bfff);
}

#[test]
fn garbage_stays_in_its_element_and_out_of_settled_conditions() {
    let low_one = Word::UNDEFINED.insert(Word::new(0x3c00), 0, 16);
    let sum = Arithmetic::new(&Op::new(Name::FAdd, Ty::V2F16)).evaluate([low_one; 4]);
    assert_eq!((sum.bits & 0xffff, sum.undefined), (0x4000, 0xffff_0000));
    let and = Op::new(Name::FCmpAnd, Ty::F32).with(Condition::Lt).with(Truth::Ones);
    let undefined_and = |other| Arithmetic::new(&and).evaluate([low_one, low_one, Word::new(other), low_one]).defined();
    assert_eq!([0, 1].map(undefined_and), [Some(0), None]);
}
