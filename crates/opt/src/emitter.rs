//! The simplifying builder: what it is asked for is folded, rewritten and looked up before anything is appended.

use prismc_ir::{
    Alu, Builder, Effects, Flags, Function, Id, IdVec, Op, Place, Pos, RegionId, Scalar, Shader, Type, Value,
};
use smallvec::SmallVec;

use crate::aliasing::Aliasing;
use crate::facts::FactTable;
use crate::numbering::Numbering;
use crate::{Config, Pass, Phase, rules};

/// Operands, or the components of a vector.
pub(crate) type Values = SmallVec<[Value; 8]>;

/// The most components of arithmetic and of a swizzle. Longer vectors come from merged accesses.
pub(crate) const SHORT_VECTOR: usize = 4;

/// How far an assumption is followed into a chain of `and`, which can be as long as the shader.
const ASSUMED_DEPTH: u32 = 32;

/// A point to which what the emitter knows can be rolled back.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    numbered: usize,
    assumed: usize,
}

#[derive(Clone, Copy, Default)]
struct Notes {
    /// See [`Emitter::expected_uses`].
    uses: u32,
    /// The value of a `bool` in the open block.
    known: Option<bool>,
}

/// Builds a function from front to back, simplifying as it goes. What it returns may be an earlier value, a constant,
/// or the end of a longer sequence.
pub struct Emitter<'a> {
    /// The variables and types. Its function is the one being copied, not the one being built.
    pub shader: &'a Shader,
    pub config: Config<'a>,
    pub(crate) builder: Builder,
    pub(crate) aliasing: &'a Aliasing,
    pub(crate) facts: FactTable,
    /// How many rules are emitting their replacements.
    pub(crate) nested_rules: u32,
    numbering: Numbering,
    notes: IdVec<Value, Notes>,
    /// The conditions whose value is known, oldest first.
    assumed: Vec<Value>,
    /// Instructions from this one on ran with the lanes that are active now.
    same_lanes_from: Value,
}

impl<'a> Emitter<'a> {
    pub(crate) fn new(shader: &'a Shader, config: Config<'a>, aliasing: &'a Aliasing, capacity: usize) -> Self {
        Self {
            shader,
            config,
            builder: Builder::with_capacity(capacity),
            aliasing,
            facts: FactTable::default(),
            nested_rules: 0,
            numbering: Numbering::with_capacity(capacity),
            notes: IdVec::filled(capacity, Notes::default()),
            assumed: Vec::new(),
            same_lanes_from: Value(0),
        }
    }

    /// What has been built so far.
    #[inline]
    pub fn func(&self) -> &Function {
        &self.builder.func
    }

    /// The type of a new value.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.builder.func.ty(value)
    }

    /// How many uses the values that `value` stands for had before this sweep; 0 for one that a rule made on its way.
    #[inline]
    pub(crate) fn expected_uses(&self, value: Value) -> u32 {
        self.notes.get(value).map_or(0, |notes| notes.uses)
    }

    /// A constant from its bits.
    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Value {
        self.builder.constant(scalar, bits)
    }

    /// An `i32` constant.
    pub fn int(&mut self, value: u32) -> Value {
        self.builder.int(value)
    }

    /// A `bool` constant.
    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Scalar::Bool, value.into())
    }

    /// The float constant nearest to `value`.
    pub fn float(&mut self, scalar: Scalar, value: f64) -> Value {
        self.builder.float(scalar, value)
    }

    /// An undefined value.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.builder.undef(ty)
    }

    /// Any instruction but a region or a terminator.
    pub fn emit(&mut self, op: Op, ty: Type, flags: Flags, args: &[Value]) -> Value {
        match op {
            Op::Alu(alu) => self.typed_alu(alu, ty, flags, args),
            Op::Vec => self.vec(args),
            Op::Extract(index) => self.extract(args[0], index),
            Op::Swizzle(indices) => self.swizzle(args[0], &indices[..ty.components.into()]),
            Op::Load(Place::Path(var)) if self.shader.vars[var].initializer.is_some() => {
                self.read_table(var, flags, args).unwrap_or_else(|| self.intern(op, ty, flags, args))
            }
            Op::Discard | Op::Demote if self.config.runs(Pass::Fold) && self.func().constant(args[0]) == Some(0) => {
                args[0]
            }
            _ => rules::rewrite(self, op, ty, flags, args).unwrap_or_else(|| self.intern(op, ty, flags, args)),
        }
    }

    /// Arithmetic whose operands determine its type.
    pub fn alu(&mut self, alu: Alu, flags: Flags, args: &[Value]) -> Value {
        let ty = alu.result_type(|index| self.ty(args[index])).expect("a conversion must be given its type");
        self.typed_alu(alu, ty, flags, args)
    }

    /// Arithmetic without flags.
    pub fn exact(&mut self, alu: Alu, args: &[Value]) -> Value {
        self.alu(alu, Flags::empty(), args)
    }

    /// Arithmetic without flags whose second operand is an `i32` constant.
    pub(crate) fn with_int(&mut self, alu: Alu, value: Value, constant: u32) -> Value {
        let constant = self.int(constant);
        self.exact(alu, &[value, constant])
    }

    /// Any arithmetic. Of commutative operands a constant comes second, and otherwise the older value comes first.
    pub fn typed_alu(&mut self, alu: Alu, ty: Type, flags: Flags, args: &[Value]) -> Value {
        if let Some(folded) = self.fold(alu, ty, flags, args) {
            return folded;
        }
        let (op, mut swapped) = (Op::Alu(alu), [Value(0); 3]);
        let args = self.in_canonical_order(alu, args, &mut swapped);
        rules::rewrite(self, op, ty, flags, args).unwrap_or_else(|| self.intern(op, ty, flags, args))
    }

    /// Arithmetic that the rules of earlier sweeps have seen.
    #[inline]
    pub(crate) fn familiar_alu(&mut self, alu: Alu, ty: Type, flags: Flags, args: &[Value]) -> Value {
        if args.iter().enumerate().any(|(index, arg)| args[..index].contains(arg)) {
            return self.typed_alu(alu, ty, flags, args);
        }
        let mut swapped = [Value(0); 3];
        let args = self.in_canonical_order(alu, args, &mut swapped);
        let is_late = self.config.phase == Phase::Late && alu != Alu::Bitcast;
        let simpler = if is_late { rules::rewrite_late(self, alu, ty, flags, args) } else { None };
        simpler.unwrap_or_else(|| self.intern(Op::Alu(alu), ty, flags, args))
    }

    #[inline]
    fn in_canonical_order<'v>(&self, alu: Alu, args: &'v [Value], swapped: &'v mut [Value; 3]) -> &'v [Value] {
        let rank = |value: Value| (self.is_constant(value), value);
        if !alu.is_commutative() || rank(args[0]) <= rank(args[1]) {
            return args;
        }
        *swapped = [args[1], args[0], args[args.len() - 1]];
        &swapped[..args.len()]
    }

    /// The same bits as another type.
    pub fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        if self.ty(value) == ty { value } else { self.typed_alu(Alu::Bitcast, ty, Flags::empty(), &[value]) }
    }

    /// `a` where the scalar `condition` holds, and else `b`.
    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        let condition = self.splat(condition, self.ty(a).components);
        self.exact(Alu::Select, &[condition, a, b])
    }

    /// A vector of scalars; one scalar is itself.
    pub fn vec(&mut self, parts: &[Value]) -> Value {
        if let [only] = *parts {
            return only;
        }
        let func = self.func();
        let ty = func.ty(parts[0]).scalar.times(parts.len() as u8);
        let mut defined = parts.iter().enumerate().filter(|&(_, &part)| func[part].op != Op::Undef).peekable();
        let Some(&(_, &first)) = defined.peek() else { return self.undef(ty) };
        if let Op::Extract(_) = func[first].op {
            let source = func.args(first)[0];
            let mut indices: [u8; Type::MAX_COMPONENTS] = std::array::from_fn(|index| index as u8);
            indices[func.ty(source).components.into()..].fill(0);
            let from_source = defined.all(|(position, &part)| match func[part].op {
                Op::Extract(index) if func.args(part)[0] == source => {
                    indices[position] = index;
                    true
                }
                _ => false,
            });
            let indices = &indices[..parts.len()];
            if from_source && func.ty(source) == ty && is_identity(indices) {
                return source;
            } else if from_source && !self.config.target.scalar && parts.len() <= SHORT_VECTOR {
                return self.swizzle(source, indices);
            }
        }
        self.intern(Op::Vec, ty, Flags::empty(), parts)
    }

    /// A vector of `count` copies of a scalar.
    pub fn splat(&mut self, value: Value, count: u8) -> Value {
        self.vec(&[value; Type::MAX_COMPONENTS][..count.into()])
    }

    /// One component of a vector; that of a scalar is itself.
    pub fn extract(&mut self, vector: Value, index: u8) -> Value {
        let func = self.func();
        let ty = func.ty(vector);
        match func[vector].op {
            _ if !ty.is_vector() => vector,
            Op::Vec => func.args(vector)[usize::from(index)],
            Op::Swizzle(indices) => self.extract(func.args(vector)[0], indices[usize::from(index)]),
            Op::Undef => self.undef(ty.element()),
            _ => self.intern(Op::Extract(index), ty.element(), Flags::empty(), &[vector]),
        }
    }

    /// Every component of a value.
    pub fn components(&mut self, vector: Value) -> Values {
        (0..self.ty(vector).components).map(|index| self.extract(vector, index)).collect()
    }

    /// The given components of a value.
    pub fn swizzle(&mut self, vector: Value, indices: &[u8]) -> Value {
        let func = self.func();
        let ty = func.ty(vector);
        match func[vector].op {
            _ if indices.len() == usize::from(ty.components) && is_identity(indices) => vector,
            Op::Swizzle(inner) => {
                let composed: SmallVec<[u8; 4]> = indices.iter().map(|&index| inner[usize::from(index)]).collect();
                self.swizzle(func.args(vector)[0], &composed)
            }
            op if matches!(op, Op::Vec | Op::Undef)
                || self.config.target.scalar
                || !ty.is_vector()
                || !(2..=SHORT_VECTOR).contains(&indices.len()) =>
            {
                let parts: Values = indices.iter().map(|&index| self.extract(vector, index)).collect();
                self.vec(&parts)
            }
            _ => {
                let mut padded = [0; SHORT_VECTOR];
                padded[..indices.len()].copy_from_slice(indices);
                self.intern(Op::Swizzle(padded), ty.scalar.times(indices.len() as u8), Flags::empty(), &[vector])
            }
        }
    }

    /// Appends an instruction just as given, unless an equal one is visible.
    pub(crate) fn intern(&mut self, op: Op, ty: Type, flags: Flags, args: &[Value]) -> Value {
        if !(op.is_pure() || self.is_repeatable(op, flags)) || !self.config.runs(Pass::NumberValues) {
            if matches!(op, Op::Discard | Op::Demote | Op::Opaque(_, Effects::Any)) {
                self.lanes_change();
            }
            return self.builder.push(op, ty, flags, args);
        }
        let hash = Numbering::hash(op, ty, args);
        let func = &mut self.builder.func;
        let equal = |other: Value| func[other].op == op && func[other].ty == ty && func.args(other) == args;
        match self.numbering.find(hash, equal) {
            Some(found) if found >= self.same_lanes_from || !op.is_convergent() => {
                // The one instruction now serves both: it keeps the freedoms that both had, and the duties of either.
                let (old, duties) = (func[found].flags, Flags::NON_UNIFORM | Flags::COHERENT);
                func.insts[found].flags = old & flags | (old | flags) & duties;
                self.resolve(found)
            }
            _ => {
                let value = self.builder.push(op, ty, flags, args);
                self.numbering.insert(hash, value);
                value
            }
        }
    }

    /// Whether such an instruction is visible.
    pub(crate) fn has_computed(&self, op: Op, ty: Type, args: &[Value]) -> bool {
        let func = self.func();
        let equal = |other: Value| func[other].op == op && func[other].ty == ty && func.args(other) == args;
        self.numbering.find(Numbering::hash(op, ty, args), equal).is_some()
    }

    /// Whether an instruction that is not pure still gives the same result when the same lanes run it again.
    fn is_repeatable(&self, op: Op, flags: Flags) -> bool {
        matches!(op, Op::Derivative(_) | Op::Subgroup(_) | Op::Opaque(_, Effects::None))
            || self.aliasing.reads_fixed_memory(op, flags)
    }

    /// Whether a value is a constant, or a vector of them.
    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        let func = self.func();
        match func[value].op {
            Op::Const(_) => true,
            Op::Vec => func.args(value).iter().all(|&part| matches!(func[part].op, Op::Const(_))),
            _ => false,
        }
    }

    /// The value, or the constant that the branches around the open block make it.
    #[inline]
    pub(crate) fn resolve(&mut self, value: Value) -> Value {
        match self.notes.get(value).and_then(|notes| notes.known) {
            Some(known) => self.bool(known),
            None => value,
        }
    }

    /// Notes the value that a `bool` has from here to the end of the open block.
    pub(crate) fn assume(&mut self, condition: Value, holds: bool) {
        self.assume_to_depth(condition, holds, ASSUMED_DEPTH);
    }

    fn assume_to_depth(&mut self, condition: Value, holds: bool, depth: u32) {
        if depth == 0 || self.func()[condition].op.is_global() || self.notes_mut(condition).known.is_some() {
            return;
        }
        self.notes_mut(condition).known = Some(holds);
        self.assumed.push(condition);
        match (self.func()[condition].op, self.func().args(condition)) {
            (Op::Alu(Alu::Not), &[inner]) => self.assume_to_depth(inner, !holds, depth - 1),
            (Op::Alu(alu @ (Alu::And | Alu::Or)), &[a, b]) if holds == (alu == Alu::And) => {
                self.assume_to_depth(a, holds, depth - 1);
                self.assume_to_depth(b, holds, depth - 1);
            }
            _ => {}
        }
    }

    #[inline]
    pub(crate) fn expect_uses(&mut self, value: Value, uses: u32) {
        let notes = self.notes_mut(value);
        notes.uses = notes.uses.saturating_add(uses);
    }

    #[inline]
    fn notes_mut(&mut self, value: Value) -> &mut Notes {
        if value.index() >= self.notes.len() {
            self.notes.resize(2 * value.index() + 1, Notes::default());
        }
        &mut self.notes[value]
    }

    /// The id that the next instruction gets.
    pub(crate) fn next_value(&self) -> Value {
        Value::new(self.func().insts.len())
    }

    pub(crate) fn set_position(&mut self, pos: Pos) {
        self.builder.pos = pos;
    }

    pub(crate) fn mark(&self) -> Mark {
        Mark { numbered: self.numbering.len(), assumed: self.assumed.len() }
    }

    /// Forgets the values and assumptions since `mark`, whose block has ended.
    pub(crate) fn forget(&mut self, mark: Mark) {
        self.numbering.truncate(mark.numbered);
        for condition in self.assumed.drain(mark.assumed..) {
            self.notes[condition].known = None;
        }
        self.lanes_change();
    }

    pub(crate) fn begin_arm(&mut self, region: RegionId) -> Mark {
        self.builder.begin_arm(region);
        self.lanes_change();
        self.mark()
    }

    pub(crate) fn end_arm(&mut self, mark: Mark) {
        self.builder.end_arm();
        self.forget(mark);
    }

    fn lanes_change(&mut self) {
        self.same_lanes_from = self.next_value();
    }
}

fn is_identity(indices: &[u8]) -> bool {
    indices.iter().enumerate().all(|(position, &index)| position == usize::from(index))
}
