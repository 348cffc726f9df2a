//! How an instruction can run on each unit: as it is, commuted, or as another that gives the same bits.
//!
//! | FMA unit | ADD unit |
//! |---|---|
//! | `IADDC a, b, 0` | `IADD a, b` |
//! | `CSEL.eq c, 0, a, b` | `MUX a, b, c` |
//! | `CSEL.gt a, b, ~0, 0` | `ICMP.gt.m1 a, b` |
//! | `LSHIFT_AND a, b, 0` | `MUX.bit a, 0, b` |
//! | `LSHIFT_OR a, b, 0` | `MUX.bit a, b, a` |
//! | `FMA a, 2.0, -0` | `FADD a, a` |

use crate::isa::bifrost::{Fau, can_take_fma_result, can_take_previous_result, form_of};
use crate::isa::{
    Clamp, Condition, Inst, Modifiers, Name, Number, Op, Round, Source, Span, Swizzle, Test, Traits, Truth, Ty, Unit,
    View,
};

const ZERO: Source = Source::Constant(0);

/// An instruction on one unit, and what it asks of its tuple.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placed {
    pub inst: Inst,
    pub fau: Fau,
    /// The registers that it cannot take from its tuple's FMA unit, and those that it cannot from the tuple before.
    pub not_from_fma: u64,
    pub not_from_previous: u64,
    pub must_be_last: bool,
}

/// A move whose result only the next tuple sees.
pub(super) fn pass_on(source: Source) -> Inst {
    Inst::new(Op::new(Name::Mov, Ty::I32), Span::default(), &[source])
}

pub(super) fn place(inst: &Inst, unit: Unit) -> Option<Placed> {
    let equivalent = || if unit == Unit::Fma { for_fma_unit(inst) } else { for_add_unit(inst) };
    let either_order = |inst: &Inst| place_as_it_is(inst, unit).or_else(|| place_as_it_is(&inst.commuted()?, unit));
    either_order(inst).or_else(|| either_order(&equivalent()?))
}

fn place_as_it_is(inst: &Inst, unit: Unit) -> Option<Placed> {
    let (form, _) = form_of(inst, unit)?;
    // Two absolute values are told by the order of two different sources.
    let is_absolute = |source: usize| inst.op.modifiers.view(source).abs;
    if form.traits.contains(Traits::ORDERED) && inst.sources[0] == inst.sources[1] && is_absolute(0) && is_absolute(1) {
        return None;
    }
    let (mut not_from_fma, mut not_from_previous) = (0, 0);
    for (index, source) in inst.sources.iter().enumerate() {
        if let Some(number) = source.as_register() {
            not_from_fma |= u64::from(unit == Unit::Add && !can_take_fma_result(form, &inst.op, index)) << number;
            not_from_previous |= u64::from(!can_take_previous_result(form, index)) << number;
        }
    }
    let (fau, must_be_last) = (Fau::default().and_all(form, inst)?, form.traits.contains(Traits::LAST));
    Some(Placed { inst: *inst, fau, not_from_fma, not_from_previous, must_be_last })
}

fn rewritten(inst: &Inst, op: Op, sources: &[Source]) -> Option<Inst> {
    Some(Inst { origin: inst.origin, ..Inst::new(op, inst.dest, sources) })
}

fn for_fma_unit(inst: &Inst) -> Option<Inst> {
    let (op, [a, b, c, _]) = (inst.op, inst.sources);
    let select =
        |number: Number, condition: Condition| Op::new(Name::CompareSelect, op.ty().with(number)).with(condition);
    match inst.name() {
        Name::IAdd if op.ty().bits == 32 && op.modifiers == Modifiers::default() => {
            rewritten(inst, Op::new(Name::IAddCarry, Ty::I32), &[a, b, ZERO])
        }
        Name::Mux if op.modifiers == Modifiers::default() => {
            rewritten(inst, select(Number::Bits, Condition::Eq), &[c, ZERO, a, b])
        }
        Name::ICmp if op.with(Condition::Eq).with(Truth::One).modifiers == Modifiers::default() => {
            let one = if op.ty().bits == 32 { 1 } else { 0x1_0001 };
            let truth = Source::Constant(if op.get::<Truth>() == Truth::Ones { !0 } else { one });
            match op.get() {
                Condition::Ne => rewritten(inst, select(Number::Bits, Condition::Eq), &[a, b, ZERO, truth]),
                condition => rewritten(inst, select(op.ty().number, condition), &[a, b, truth, ZERO]),
            }
        }
        _ => None,
    }
}

fn for_add_unit(inst: &Inst) -> Option<Inst> {
    let (op, [a, b, c, d]) = (inst.op, inst.sources);
    let mux = |test: Test| Op::new(Name::Mux, op.ty().with(Number::Bits)).with(test);
    // The count of a shift is a byte.
    let does_not_shift = || {
        let mut modifiers = op.modifiers;
        modifiers.set_view(2, View::PLAIN);
        c == ZERO && modifiers == Modifiers::default()
    };
    let bitwise = Op::new(Name::Mux, Ty::I32).with(Test::Bitwise);
    match inst.name() {
        Name::CompareSelect => match (op.ty().number, op.get()) {
            (Number::Bits, Condition::Eq) if b == ZERO => rewritten(inst, mux(Test::Zero), &[c, d, a]),
            (Number::Bits, Condition::Eq) if a == ZERO => rewritten(inst, mux(Test::Zero), &[c, d, b]),
            (Number::Signed, Condition::Gt) if a == ZERO => rewritten(inst, mux(Test::Negative), &[c, d, b]),
            (Number::Signed, Condition::Ge) if b == ZERO => rewritten(inst, mux(Test::Negative), &[d, c, a]),
            _ => None,
        },
        Name::ShlAnd | Name::ShrAnd if does_not_shift() => rewritten(inst, bitwise, &[a, ZERO, b]),
        Name::ShlOr | Name::ShrOr if does_not_shift() => rewritten(inst, bitwise, &[a, b, a]),
        Name::Fma => doubling(inst).or_else(|| doubling(&inst.commuted()?)),
        _ => None,
    }
}

/// The sum that a product by 2 or -2 is.
fn doubling(inst: &Inst) -> Option<Inst> {
    let [doubled, factor, addend] = [0, 1, 2].map(|source| inst.op.modifiers.view(source));
    let (Source::Constant(bits), Ty::F32) = (inst.sources[1], inst.op.ty()) else { return None };
    let is_product = inst.sources[2] == ZERO && addend == View { neg: true, ..View::PLAIN };
    if !is_product || f32::from_bits(bits).abs() != 2.0 || factor.swizzle != Swizzle::NONE || factor.abs {
        return None;
    }
    let view = View { neg: doubled.neg ^ factor.neg ^ (bits >> 31 != 0), ..doubled };
    let mut op = Op::new(Name::FAdd, Ty::F32).with(inst.op.get::<Clamp>());
    (0..2).for_each(|source| op.modifiers.set_view(source, view));
    let is_exact = inst.op.get::<Round>() == Round::Even;
    rewritten(inst, op, &[inst.sources[0]; 2]).filter(|_| is_exact)
}
