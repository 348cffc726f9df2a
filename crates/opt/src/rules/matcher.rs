//! `algebra`: finds the first rule that fits an operation, and emits its replacement.
//!
//! ```text
//! b = imul a, 4; c = shl b, 1    =>    c = shl a, 3
//! ```

use prismc_ir::{Alu, Flags, Function, Op, Scalar, Signature, Type, Value, eval};

use super::table::{DECISIONS, Decision, EDGES, FORMS, Form, Path, ROOTS, RULES, Rule, Shape, Step, TypeOf};
use crate::emitter::Values;
use crate::{Config, Emitter, Phase, expand};

/// How many rules may be at work inside one another. It bounds the stack on long chains.
const MOST_NESTED: u32 = 24;

/// The operation that is about to be emitted, and the values that a rule's pattern has met.
pub struct Match<'m, 'a> {
    pub(super) out: &'m mut Emitter<'a>,
    alu: Alu,
    ty: Type,
    flags: Flags,
    args: &'m [Value],
    /// For each node but the root.
    pub(super) values: [Value; 16],
}

/// The rules that one decision tree holds.
#[derive(Clone, Copy)]
pub(super) enum RuleSet {
    Vector,
    Machine,
    Late,
    /// Those of `Late` that no earlier sweep has tried.
    OnlyLate,
}

impl RuleSet {
    #[inline]
    pub fn of(config: &Config) -> Self {
        match config.phase {
            _ if !config.target.scalar => Self::Vector,
            Phase::Late => Self::Late,
            _ => Self::Machine,
        }
    }
}

#[inline]
pub(super) fn apply_rules(
    out: &mut Emitter,
    set: RuleSet,
    alu: Alu,
    ty: Type,
    flags: Flags,
    args: &[Value],
) -> Option<Value> {
    for &Form(rule, swaps, equal) in candidates(out, set, alu, args) {
        if equal.is_none_or(|[a, b]| follow(out.func(), args, a) == follow(out.func(), args, b))
            && let Some(result) = Match::new(out, alu, ty, flags, args).attempt(&RULES[usize::from(rule)], swaps)
        {
            return Some(result);
        }
    }
    None
}

/// Walks the decision tree.
#[inline]
fn candidates(out: &Emitter, set: RuleSet, alu: Alu, args: &[Value]) -> &'static [Form] {
    let mut next = ROOTS[set as usize][alu as usize];
    loop {
        match DECISIONS[usize::from(next)] {
            Decision::Try(first, count) => return &FORMS[first as usize..][..count.into()],
            Decision::Test(path, ref kinds, first) => {
                let kind = kind(out, follow(out.func(), args, path));
                let up_to_kind = kinds[kind / 64] << (63 - kind % 64);
                let below = || kinds[..kind / 64].iter().map(|word| word.count_ones()).sum::<u32>();
                let edge = if up_to_kind >> 63 == 0 { 0 } else { below() + up_to_kind.count_ones() };
                next = EDGES[(first + edge) as usize];
            }
        }
    }
}

#[inline]
fn follow(func: &Function, args: &[Value], (outer, inner): Path) -> Value {
    let operand = args[usize::from(outer)];
    inner.map_or(operand, |inner| func.args(operand)[usize::from(inner)])
}

/// An operation's number. After those come constants that may be 0, 1 or -1, other constants, and all else.
#[inline]
pub(super) fn kind(out: &Emitter, value: Value) -> usize {
    const UNIT: usize = Alu::ALL.len();
    const { assert!(UNIT + 2 < 3 * 64) };
    let inst = &out.func()[value];
    match inst.op {
        Op::Alu(alu) => alu as usize,
        Op::Const(bits) if inst.ty == Type::F32 => {
            UNIT + usize::from(![0.0, 1.0].contains(&f32::from_bits(bits as u32).abs()))
        }
        Op::Const(bits) if inst.ty == Type::I32 => UNIT + usize::from(!(-1..=1).contains(&(bits as i32))),
        _ if out.is_constant(value) => UNIT,
        _ => UNIT + 2,
    }
}

/// The flags that mean something on an operation. Those that only move bits neither grant nor withhold a freedom.
#[inline]
pub(super) fn relevant_flags(alu: Alu, source: Scalar) -> Flags {
    match alu {
        Alu::FNeg | Alu::FAbs | Alu::Select => Flags::empty(),
        _ if source.is_float() => Flags::FREEDOMS,
        Alu::IAdd | Alu::ISub | Alu::IMul | Alu::Shl | Alu::UMul24 => Flags::NO_WRAP,
        _ => Flags::empty(),
    }
}

/// The bits of a constant whose components are all equal.
#[inline]
pub(super) fn splat_bits(func: &Function, value: Value) -> Option<u64> {
    match (func[value].op, func.args(value)) {
        (Op::Const(bits), _) => Some(bits),
        (Op::Vec, [first, rest @ ..]) if rest.iter().all(|part| part == first) => func.constant(*first),
        _ => None,
    }
}

impl<'m, 'a> Match<'m, 'a> {
    #[inline]
    pub(super) fn new(out: &'m mut Emitter<'a>, alu: Alu, ty: Type, flags: Flags, args: &'m [Value]) -> Self {
        Self { out, alu, ty, flags, args, values: [Value(0); 16] }
    }

    pub(super) fn attempt(&mut self, rule: &Rule, swaps: u16) -> Option<Value> {
        if !self.bind(rule, swaps) || (rule.restricts_types && !self.types_fit(rule)) {
            return None;
        }
        if !rule.condition.is_none_or(|holds| holds(self)) {
            return None;
        }
        let flags = self.shared_flags(rule)?;
        if !self.target_allows(rule) || self.out.nested_rules == MOST_NESTED {
            return None;
        }
        #[cfg(test)]
        super::tests::note_firing(rule);
        self.out.nested_rules += 1;
        let result = self.build(rule, flags);
        self.out.nested_rules -= 1;
        result
    }

    #[inline]
    pub(super) fn scalar(&self, node: usize) -> Scalar {
        if node == 0 { self.ty.scalar } else { self.out.ty(self.values[node]).scalar }
    }

    fn resolve(&self, ty: TypeOf) -> Scalar {
        match ty {
            TypeOf::Node(node) => self.scalar(node.into()),
            TypeOf::Fixed(scalar) => scalar,
        }
    }

    #[inline]
    fn bind(&mut self, rule: &Rule, swaps: u16) -> bool {
        let func = self.out.func();
        for (index, node) in rule.pattern.iter().enumerate() {
            let value = self.values[index];
            let fits = match node.shape {
                Shape::Alu(alu, first) => {
                    let Some(args) = (if index == 0 { Some(self.args) } else { func.alu_args(value, alu) }) else {
                        return false;
                    };
                    let swap = usize::from(swaps >> index & 1);
                    for (position, &arg) in args.iter().enumerate() {
                        self.values[usize::from(first) + if position < 2 { position ^ swap } else { position }] = arg;
                    }
                    !node.once || self.is_used_once(value)
                }
                Shape::Any => true,
                Shape::Constant if rule.numbers >> index & 1 != 0 => splat_bits(func, value).is_some(),
                Shape::Constant => self.out.is_constant(value),
                Shape::Literal(literal) => splat_bits(func, value) == Some(literal.bits(self.scalar(index))),
                Shape::Same(earlier) => value == self.values[usize::from(earlier)],
            };
            if !fits {
                return false;
            }
        }
        true
    }

    fn types_fit(&self, rule: &Rule) -> bool {
        rule.pattern.iter().enumerate().all(|(index, node)| {
            node.types >> self.scalar(index) as u8 & 1 != 0 && self.scalar(index) == self.scalar(node.class.into())
        })
    }

    /// Whether the value goes away with its user. One from an outer block may run less often, so it does not count.
    pub(super) fn is_used_once(&self, value: Value) -> bool {
        let block = &self.out.func().blocks[self.out.builder.block()];
        self.out.expected_uses(value) <= 1 && block.first().is_some_and(|&first| first <= value)
    }

    /// The flags for the replacement: what all matched operations allow. `None` if the rule needs more.
    fn shared_flags(&self, rule: &Rule) -> Option<Flags> {
        let (mut allowed, mut asked) = (Flags::all(), Flags::empty());
        for (index, node) in rule.pattern.iter().enumerate() {
            let Shape::Alu(alu, first) = node.shape else { continue };
            let relevant = relevant_flags(alu, self.scalar(first.into()));
            allowed &= !relevant | if index == 0 { self.flags } else { self.out.func()[self.values[index]].flags };
            asked |= relevant;
        }
        allowed &= (asked | self.flags) & (self.flags | !Flags::RELAXED);
        let kept = if rule.keeps_no_wrap { Flags::FREEDOMS | Flags::NO_WRAP } else { Flags::FREEDOMS };
        let usable = allowed & (self.out.config.freedoms | !Flags::FREEDOMS);
        usable.contains(rule.freedoms).then_some(allowed & kept)
    }

    /// A rule must not turn what the target has into what it would have to expand.
    fn target_allows(&self, rule: &Rule) -> bool {
        let has = |alu, source, result| expand::is_native(self.out.config.target, alu, source, result);
        !self.out.config.target.scalar
            || rule.needs.iter().all(|&(alu, source, result)| has(alu, self.resolve(source), self.resolve(result)))
            || !has(self.alu, self.out.ty(self.args[0]).scalar, self.ty.scalar)
    }

    fn build(&mut self, rule: &Rule, flags: Flags) -> Option<Value> {
        let mut stack = Values::new();
        for &step in rule.replacement {
            let value = match step {
                Step::Matched(node) => self.values[usize::from(node)],
                Step::Literal(ty, literal) => self.constant(ty, literal.bits(self.resolve(ty))),
                Step::Int(ty, compute) => {
                    let number = compute(self);
                    self.constant(ty, number as u64)
                }
                Step::Float(ty, compute) => {
                    let number = compute(self);
                    self.constant(ty, eval::from_f64(self.resolve(ty), number))
                }
                Step::Apply(alu, ty) => {
                    let first = stack.len() - alu.arity();
                    let value = self.apply(alu, self.ty.with_scalar(self.resolve(ty)), flags, &stack[first..]);
                    if rule.freedoms.intersects(Flags::REASSOCIATE | Flags::APPROXIMATE)
                        && stack[first..].iter().all(|&arg| self.out.is_constant(arg))
                        && leaves_range(self.out.func(), alu, value)
                    {
                        return None;
                    }
                    stack.truncate(first);
                    value
                }
            };
            stack.push(value);
        }
        stack.pop()
    }

    fn constant(&mut self, ty: TypeOf, bits: u64) -> Value {
        let scalar = self.out.constant(self.resolve(ty), bits);
        self.out.splat(scalar, self.ty.components)
    }

    fn apply(&mut self, alu: Alu, ty: Type, flags: Flags, args: &[Value]) -> Value {
        let source = self.out.ty(args[0]);
        if alu.signature() == Signature::Convert && source == ty {
            return args[0];
        }
        let is_float = source.scalar.is_float() || (alu == Alu::Select && ty.scalar.is_float());
        let meaningful = if is_float { Flags::FREEDOMS } else { relevant_flags(alu, source.scalar) };
        self.out.typed_alu(alu, ty, flags & meaningful, args)
    }
}

/// Whether constants that were gathered have overflowed or underflowed, as the original order may not have.
fn leaves_range(func: &Function, alu: Alu, value: Value) -> bool {
    let scalar = func.ty(value).scalar;
    if !scalar.is_float() || !matches!(alu, Alu::FAdd | Alu::FMul | Alu::FDiv | Alu::FRcp | Alu::FExp2) {
        return false;
    }
    let smallest = [2f64.powi(-14), f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE][scalar.bits() as usize / 32];
    let parts = if func[value].op == Op::Vec { func.args(value) } else { std::slice::from_ref(&value) };
    let mut sizes = parts.iter().filter_map(|&part| func.constant(part)).map(|bits| eval::to_f64(scalar, bits).abs());
    sizes.any(|size| !size.is_finite() || (alu != Alu::FAdd && size < smallest))
}
