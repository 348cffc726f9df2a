//! Every rule against the reference: at each width, on edge values, and with no more freedoms than it names.

use std::cell::RefCell;

use fastrand::Rng;
use prismc_ir::{Alu, Flags, Function, Op, Scalar, Signature, Value, eval};

use super::matcher::Match;
use super::table::{RULES, Rule, Shape};
use crate::facts::{FloatFacts, IntFacts};
use crate::testing::{MACHINE, assign, awkward, evaluate_all, opaque, with_emitter};
use crate::{Emitter, Phase, TargetOptions};

/// The values that each variable takes in one instance. Its facts are the tightest that cover them.
const SAMPLES: usize = 6;
const INEXACT: Flags = Flags::CONTRACT.union(Flags::REASSOCIATE).union(Flags::APPROXIMATE);

thread_local! {
    static FIRED: RefCell<Vec<*const Rule>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn note_firing(rule: &Rule) {
    FIRED.with_borrow_mut(|fired| fired.push(rule));
}

/// Each way to give the nodes of a pattern their scalars.
fn typings(rule: &Rule) -> Vec<Vec<Scalar>> {
    let mut all = vec![Vec::new()];
    for (index, node) in rule.pattern.iter().enumerate() {
        let class = usize::from(node.class);
        let longer = |earlier: &Vec<Scalar>| -> Vec<Vec<Scalar>> {
            let allowed = Scalar::ALL.iter().filter(|&&scalar| u16::from(node.types) >> scalar as u8 & 1 != 0);
            let allowed = allowed.filter(|&&scalar| class == index || scalar == earlier[class]);
            allowed.map(|&scalar| [&earlier[..], &[scalar]].concat()).collect()
        };
        all = all.iter().flat_map(longer).collect();
    }
    let converts_nothing = |scalars: &Vec<Scalar>| {
        rule.pattern.iter().zip(scalars).any(|(node, &scalar)| {
            matches!(node.shape, Shape::Alu(alu, first)
                if alu.signature() == Signature::Convert && scalars[usize::from(first)] == scalar)
        })
    };
    all.retain(|scalars| !converts_nothing(scalars));
    all
}

/// Rounding is open to an inexact rule, so it gets numbers of moderate size, and the special ones.
fn draw(rng: &mut Rng, rule: &Rule, scalar: Scalar) -> u64 {
    if !scalar.is_float() || !rule.freedoms.intersects(INEXACT) {
        return awkward(rng, scalar);
    }
    let special = [0.0, 1.0, f64::INFINITY, f64::NAN];
    let size = special.get(rng.usize(..24)).copied().unwrap_or(f64::from(rng.u8(1..=12)) / 4.0);
    eval::from_f64(scalar, if rng.bool() { size } else { -size })
}

fn draw_samples(rng: &mut Rng, rule: &Rule, scalar: Scalar) -> [u64; SAMPLES] {
    let (style, limit) = (rng.u8(..8), awkward(rng, scalar));
    std::array::from_fn(|_| {
        let bits = draw(rng, rule, scalar);
        let float = |change: fn(f64) -> f64| eval::from_f64(scalar, change(eval::to_f64(scalar, bits)));
        match (style, scalar.is_float()) {
            (0, true) => float(f64::abs),
            (1, true) => float(f64::trunc),
            (2, true) => float(|number| number.abs().min(1.0)),
            (3, true) => float(|number| number.abs().min(8.0) + 1.0),
            (0 | 1, false) => bits & limit,
            (2, false) => bits | limit,
            (3, false) => (bits % 16).wrapping_sub(8 * (limit & 1)) & scalar.mask(),
            (4, false) => bits << (limit % 8) & scalar.mask(),
            _ => bits,
        }
    })
}

/// A pattern with types, constants and samples.
struct Instance<'a> {
    rule: &'static Rule,
    scalars: &'a [Scalar],
    samples: Vec<[u64; SAMPLES]>,
    /// The variables that are multiplies, which the rules that prepare for fusing ask for.
    products: u16,
    /// The variables that have other users.
    shared: u16,
}

impl<'a> Instance<'a> {
    fn new(rng: &mut Rng, rule: &'static Rule, scalars: &'a [Scalar]) -> Self {
        let mut samples: Vec<_> = scalars.iter().map(|&scalar| draw_samples(rng, rule, scalar)).collect();
        for (index, node) in rule.pattern.iter().enumerate() {
            if let Shape::Alu(alu, first) = node.shape
                && let Signature::Counted(data) = alu.signature()
            {
                let limit = u64::from(scalars[index].bits()) >> rng.u8(..3);
                for count in &mut samples[usize::from(first + data)..usize::from(first) + alu.arity()] {
                    count.fill_with(|| rng.u64(..=limit));
                }
            }
        }
        let products = if rule.freedoms.contains(Flags::CONTRACT) { rng.u16(..) } else { 0 };
        Self { rule, scalars, samples, products, shared: rng.u16(..) }
    }

    /// The value of each node. Unless it may `simplify`, the pattern is built just as written.
    fn build(&self, out: &mut Emitter, simplify: bool) -> Vec<Value> {
        let mut values = vec![None; self.scalars.len()];
        self.node(out, 0, simplify, &mut values);
        values.into_iter().flatten().collect()
    }

    fn node(&self, out: &mut Emitter, index: usize, simplify: bool, values: &mut [Option<Value>]) -> Value {
        let (scalar, samples) = (self.scalars[index], self.samples[index]);
        let value = values[index].unwrap_or_else(|| match self.rule.pattern[index].shape {
            Shape::Same(earlier) => self.node(out, earlier.into(), simplify, values),
            Shape::Constant => out.constant(scalar, samples[0]),
            Shape::Literal(literal) => out.constant(scalar, literal.bits(scalar)),
            Shape::Any if self.products >> index & 1 != 0 && scalar.is_float() => {
                let [a, b] = [0.5, 3.0].map(|number| opaque(out, scalar, eval::from_f64(scalar, number)));
                out.intern(Op::Alu(Alu::FMul), scalar.times(1), self.rule.freedoms, &[a, b])
            }
            Shape::Any => {
                let value = opaque(out, scalar, 0);
                out.expect_uses(value, u32::from(self.shared >> index & 1) * 2);
                if scalar.is_float() {
                    let facts = samples.map(|bits| FloatFacts::constant(eval::to_f64(scalar, bits)));
                    out.facts.set_float(value, facts.into_iter().reduce(FloatFacts::either).unwrap());
                } else {
                    let facts = samples.map(|bits| IntFacts::constant(scalar, bits));
                    out.facts.set_int(value, facts.into_iter().reduce(IntFacts::either).unwrap());
                }
                value
            }
            Shape::Alu(alu, first) => {
                let operands = (usize::from(first)..).take(alu.arity());
                let args: Vec<_> = operands.map(|operand| self.node(out, operand, simplify, values)).collect();
                let flags = self.rule.freedoms | if self.rule.keeps_no_wrap { Flags::NO_WRAP } else { Flags::empty() };
                if let (Alu::IMul, true) = (alu, self.shared & 1 != 0)
                    && let Some(&[term, _]) =
                        out.func().alu_args(args[0], Alu::IAdd).or(out.func().alu_args(args[1], Alu::IAdd))
                {
                    // A neighbouring product, for the rule that reuses one.
                    args.iter().for_each(|&arg| {
                        _ = out.intern(Op::Alu(alu), scalar.times(1), Flags::empty(), &[term.min(arg), term.max(arg)])
                    });
                }
                match simplify {
                    true => out.typed_alu(alu, scalar.times(1), flags, &args),
                    false => out.intern(Op::Alu(alu), scalar.times(1), flags, &args),
                }
            }
        });
        *values[index].insert(value)
    }

    /// Applies the rule, if its condition holds, and compares both sides on every sample. Gives how many had an answer.
    fn check(&self, out: &mut Emitter, rng: &mut Rng) -> Result<usize, String> {
        let values = self.build(out, false);
        let (root, args) = (out.func()[values[0]], out.func().args(values[0]).to_vec());
        let Op::Alu(alu) = root.op else { unreachable!("a pattern starts with an operation") };
        let Some(result) = Match::new(out, alu, root.ty, root.flags, &args).attempt(self.rule, 0) else { return Ok(0) };
        assert_eq!(out.ty(result), root.ty, "{}", self.rule.place);
        let mut answers = 0;
        for _ in 0..2 * SAMPLES {
            for (index, node) in self.rule.pattern.iter().enumerate() {
                if let (Shape::Any, Op::Spec { .. }) = (node.shape, out.func()[values[index]].op) {
                    assign(out, values[index], self.samples[index][rng.usize(..SAMPLES)]);
                }
            }
            let all = evaluate_all(out.func());
            let bits = |value: Value| all[value.0 as usize].map(|components| components[0]);
            let Some(old) = values.iter().map(|&value| bits(value)).collect::<Option<Vec<_>>>() else { continue };
            match self.agrees(&old, bits(result)) {
                Some(false) => return Err(format!("{:?} {old:x?} gives {:x?}", self.scalars, bits(result))),
                Some(true) => answers += 1,
                None => {}
            }
            let wraps = |value: Value| breaks_no_wrap(out.func(), value, bits);
            if out.func().insts.ids().any(wraps) && !values.iter().copied().any(wraps) {
                return Err(format!("{:?} {old:x?} wraps", self.scalars));
            }
        }
        Ok(answers)
    }

    /// Whether `new` may stand for the first of the pattern's values. `None` if the freedoms allow anything.
    fn agrees(&self, old: &[u64], new: Option<u64>) -> Option<bool> {
        let freedoms = self.rule.freedoms;
        let floats =
            || self.scalars.iter().zip(old).filter(|node| node.0.is_float()).map(|(&s, &b)| eval::to_f64(s, b));
        if (freedoms.contains(Flags::NO_NAN) && floats().any(f64::is_nan))
            || (freedoms.contains(Flags::NO_INF) && floats().any(f64::is_infinite))
        {
            return None;
        }
        let (scalar, Some(new)) = (self.scalars[0], new) else { return Some(false) };
        if new == old[0] || !scalar.is_float() {
            return Some(new == old[0]);
        }
        let (wanted, found) = (eval::to_f64(scalar, old[0]), eval::to_f64(scalar, new));
        let largest = floats().filter(|number| number.is_finite()).fold(0.0, |most, number| number.abs().max(most));
        let unit = [1e-3, 1.2e-7, 2.3e-16][scalar.bits() as usize / 32];
        Some(
            (wanted.is_nan() && found.is_nan())
                || (freedoms.intersects(INEXACT | Flags::NO_SIGNED_ZERO) && wanted == found)
                || (freedoms.intersects(INEXACT) && (wanted - found).abs() <= 8.0 * unit * largest),
        )
    }
}

fn breaks_no_wrap(func: &Function, value: Value, bits: impl Fn(Value) -> Option<u64>) -> bool {
    let (Op::Alu(alu), &[a, b]) = (func[value].op, func.args(value)) else { return false };
    let (Some(a), Some(b)) = (bits(a).map(u128::from), bits(b).map(u128::from)) else { return false };
    let exact = match alu {
        _ if !func[value].flags.contains(Flags::NO_WRAP) => return false,
        Alu::IAdd => a + b,
        Alu::ISub => a.wrapping_sub(b),
        Alu::Shl => a << (b % 64),
        _ => a * b,
    };
    exact > func.ty(value).scalar.mask().into()
}

/// Checks a rule at each typing, and that the emitter gets to it: no earlier rule hides it, or takes its operands apart.
fn test_rule(rule: &'static Rule) -> Result<(), String> {
    // Everything is native here, so that the rule is tested at widths that today's machines lack.
    let scalar = TargetOptions::SCALAR;
    let targets = match rule.scopes {
        scopes if scopes.contains(&"machine") => vec![&scalar, &MACHINE],
        scopes if scopes.contains(&"vector") => vec![&TargetOptions::SPIRV],
        _ => vec![&TargetOptions::SPIRV, &scalar],
    };
    let phase = if rule.scopes.contains(&"late") { Phase::Late } else { Phase::Main };
    let (mut rng, mut is_reached) = (Rng::with_seed(1), false);
    for scalars in typings(rule) {
        let mut answers = 0;
        for _ in 0..2000 {
            let instance = Instance::new(&mut rng, rule, &scalars);
            let found = with_emitter(targets[0], phase, |out| instance.check(out, &mut rng))?;
            if found > 0 && !is_reached {
                FIRED.take();
                targets.iter().for_each(|target| drop(with_emitter(target, phase, |out| instance.build(out, true))));
                is_reached = FIRED.take().contains(&std::ptr::from_ref(rule));
            }
            answers += found;
            if answers > 600 && is_reached {
                break;
            }
        }
    }
    if is_reached { Ok(()) } else { Err("it never fires".to_owned()) }
}

#[test]
fn every_rule_is_right_and_can_fire() {
    let report = |rule: &'static Rule| {
        let Shape::Alu(root, _) = rule.pattern[0].shape else { unreachable!("a pattern starts with an operation") };
        test_rule(rule).err().map(|error| format!("{} ({root}): {error}", rule.place))
    };
    let failures: Vec<_> = RULES.iter().filter_map(report).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
