//! Makes instructions, with their sources in forms that the hardware takes.

use prismc_machine::{self as machine, Constraint, RegClass, Temp};
use smallvec::SmallVec;

use super::Selector;
use super::source::{Source, int};
use super::values::Key;
use crate::backend::description::{FLAG, Operation, SCALAR, SCALARS, lanes, rows};
use crate::isa::{Condition, Inst, Op, Operand, Place, Region, Type};

/// How often an instruction runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Span {
    /// For the thread, with the mask off.
    Once,
    EachLane,
}

/// An instruction whose results have a dword each, whatever their type. It has no sources and no width yet.
pub(super) fn form(op: Op, ty: Type) -> Inst {
    Inst::new(op, 1, Operand::grf(0, ty).with_region(Region::strided((4 / ty.bytes()) as u8)), &[])
}

/// An unmasked instruction that writes side by side from a byte of some rows on.
pub(super) fn form_in_rows(op: Op, count: u8, byte: u32, ty: Type) -> Inst {
    Inst::new(op, count, Operand::grf(byte as u16, ty), &[]).unmasked()
}

/// A temporary that several instructions write, each a part.
pub(super) struct Assembly {
    class: RegClass,
    so_far: Option<Temp>,
}

impl From<Source> for Assembly {
    /// Goes on with a temporary that is partly written.
    fn from(started: Source) -> Self {
        Self { class: started.temp.map_or(lanes(1), Temp::class), so_far: started.temp }
    }
}

impl Assembly {
    pub fn new(class: RegClass) -> Self {
        Self { class, so_far: None }
    }

    pub fn of_rows(count: u32) -> Self {
        Self::new(rows(count as u8))
    }

    pub fn source(&self) -> Source {
        self.so_far.map_or(Source::UNDEFINED, Source::from)
    }
}

impl Selector<'_> {
    pub(super) fn span_of(&self, sources: &[Source]) -> Span {
        if self.holds_once && sources.iter().all(|source| source.is_uniform()) { Span::Once } else { Span::EachLane }
    }

    pub(super) fn alu(&mut self, op: Op, ty: Type, sources: &[Source]) -> Source {
        self.compute(form(op, ty), self.span_of(sources), sources)
    }

    /// Integer arithmetic for the thread, such as that on descriptors.
    pub(super) fn scalar(&mut self, op: Op, sources: &[Source]) -> Source {
        let make = |this: &mut Self| this.compute(form(op, Type::Ud), Span::Once, sources);
        match *sources {
            [first, second] if op == Op::Add && second.constant() == Some(0) => first,
            [first, second] => self.remembered(Key::Scalar(self.out.block, op, [first, second]), make),
            _ => make(self),
        }
    }

    pub(super) fn spanning(&self, inst: Inst, span: Span) -> Inst {
        if span == Span::Once { Inst { lanes: 1, ..inst }.unmasked() } else { Inst { lanes: self.width, ..inst } }
    }

    /// Gives a [`form`] its width, its sources and a new temporary for its result.
    pub(super) fn compute(&mut self, inst: Inst, span: Span, sources: &[Source]) -> Source {
        self.compute_with(self.spanning(inst, span).into(), sources)
    }

    pub(super) fn compute_with(&mut self, operation: Operation, sources: &[Source]) -> Source {
        let result = self.out.temp(match (operation.inst.no_mask, operation.inst.op.sources()) {
            (false, _) => lanes(1),
            // With three sources, an instruction can name only every other dword as its destination.
            (true, 3) => RegClass::new(SCALARS, 1, 2),
            (true, _) => SCALAR,
        });
        self.push(operation, Some(result.into()), sources, &[]);
        Source::from(result).typed(operation.inst.dst.ty)
    }

    /// Adds the instruction that writes the next part.
    pub(super) fn assemble(&mut self, assembly: &mut Assembly, operation: impl Into<Operation>, sources: &[Source]) {
        let result = self.out.temp(assembly.class);
        match assembly.so_far.replace(result) {
            Some(before) => {
                let tied = machine::Operand::from(result).with(Constraint::Tied(sources.len() as u8));
                self.push(operation.into(), Some(tied), sources, &[before.into()]);
            }
            None => self.push(operation.into(), Some(result.into()), sources, &[]),
        }
    }

    /// Adds an instruction whose result, if any, is no temporary.
    pub(super) fn issue(&mut self, operation: impl Into<Operation>, sources: &[Source]) {
        self.push(operation.into(), None, sources, &[]);
    }

    /// Adds an instruction. `more` operands follow those of the sources.
    pub(super) fn push(
        &mut self,
        mut operation: Operation,
        result: Option<machine::Operand>,
        sources: &[Source],
        more: &[machine::Operand],
    ) {
        let inst = &mut operation.inst;
        let mut sources: SmallVec<[Source; 3]> = sources.into();
        if inst.send().is_none() && inst.op.sources() > 0 {
            self.fit_immediates(inst, &mut sources);
        }
        inst.src.iter_mut().zip(&sources).for_each(|(slot, source)| *slot = source.view);
        self.keeps_denormals |= needs_denormals(inst, self.shader.keeps_denormals);
        let mut operands: SmallVec<[machine::Operand; 6]> = sources.iter().map(|source| source.operand()).collect();
        operands.extend_from_slice(more);
        let mut results: SmallVec<[machine::Operand; 2]> = result.into_iter().collect();
        let (reads_flag, writes_flag) = self.flag.note(inst);
        operands.extend(reads_flag.then_some(machine::Operand::physical(FLAG, 1)));
        results.extend(writes_flag.then_some(machine::Operand::physical(FLAG, 1)));
        self.out.op(operation, &results, &operands);
    }

    /// Of two sources only the second can be an immediate. Of three, the first or the last can be a 16-bit integer.
    fn fit_immediates(&mut self, inst: &mut Inst, sources: &mut [Source]) {
        // What is undefined becomes an immediate zero.
        for source in sources.iter_mut().filter(|source| source.is_undefined()) {
            *source = source.typed(source.view.ty);
        }
        let is_immediate = |source: &Source| source.view.is_immediate();
        match sources {
            [only] if is_immediate(only) && matches!(inst.op, Op::Math(_)) => *only = self.in_register(*only),
            [first, second] if is_immediate(first) => {
                if !is_immediate(second) && commute(inst) {
                    std::mem::swap(first, second);
                } else {
                    *first = self.in_register(*first);
                }
            }
            [_, _, _] => {
                let mut has_room = matches!(inst.op, Op::Mad | Op::Add3) && !inst.dst.ty.is_float();
                for index in [2, 0, 1] {
                    match short_immediate(sources[index]).filter(|_| has_room && index != 1) {
                        Some(short) => (sources[index], has_room) = (short, false),
                        None if inst.op == Op::Mad => sources[index] = self.in_register_by_size(sources[index]),
                        None => sources[index] = self.in_register(sources[index]),
                    }
                }
            }
            _ => {}
        }
    }

    /// A source that is no immediate.
    pub(super) fn in_register(&mut self, source: Source) -> Source {
        let Some(bits) = source.constant() else { return source };
        let make = |this: &mut Self| this.scalar(Op::Mov, &[int(bits)]);
        let held = if self.holds_once { self.once(Key::Constant(bits), make) } else { make(self) };
        held.typed(source.view.ty)
    }

    /// The same for a source that can be negated, so that a float and its negation share a register.
    fn in_register_by_size(&mut self, source: Source) -> Source {
        let is_negative = source.view.ty == Type::F && source.constant().is_some_and(|bits| f32::from_bits(bits) < 0.0);
        if is_negative { self.in_register(source.negated()).negated() } else { self.in_register(source) }
    }

    /// A whole unit of the lanes' file with this dword.
    pub(super) fn in_lanes(&mut self, word: Source) -> Temp {
        word.whole_unit().unwrap_or_else(|| self.copy_to_lanes(word))
    }

    pub(super) fn copy_to_lanes(&mut self, word: Source) -> Temp {
        let result = self.out.temp(lanes(1));
        self.push(self.spanning(form(Op::Mov, Type::Ud), Span::EachLane).into(), Some(result.into()), &[word], &[]);
        result
    }

    /// The dword as a phi or a tuple of the lanes' file takes it.
    pub(super) fn copyable(&mut self, word: Source) -> machine::Operand {
        match (word.view.place, word.whole().filter(|temp| temp.file() == SCALARS)) {
            (Place::Null, _) => machine::Operand::undef(1),
            (Place::Immediate(bits), _) => machine::Operand::constant(bits, 1),
            (_, Some(scalar)) => scalar.into(),
            _ => self.in_lanes(word).into(),
        }
    }

    /// Consecutive units of the lanes' file.
    pub(super) fn tuple(&mut self, words: &[Source]) -> Temp {
        let is_constant = words.iter().all(|word| word.constant().is_some());
        match (words, &self.last_constants) {
            ([word], _) => return self.in_lanes(*word),
            (_, Some((block, known, tuple))) if *block == self.out.block && known[..] == *words => return *tuple,
            _ => {}
        }
        let unit =
            |&word: &Source| if word.is_undefined() { machine::Operand::undef(1) } else { self.in_lanes(word).into() };
        let parts: SmallVec<[machine::Operand; 8]> = words.iter().map(unit).collect();
        let tuple = self.out.collect(lanes(words.len() as u8), &parts);
        if is_constant {
            self.last_constants = Some((self.out.block, words.into(), tuple));
        }
        tuple
    }
}

/// Vulkan lets `f32` arithmetic flush unless it is `asked` not to. Halves have too little range for that, and a choice
/// may be between floats that are really integers.
fn needs_denormals(inst: &Inst, asked: bool) -> bool {
    let types = [inst.dst.ty, inst.src[0].ty];
    let is_choice = inst.op == Op::Csel || (inst.op == Op::Sel && inst.predicate.is_some());
    types.contains(&Type::Hf) || (types.contains(&Type::F) && (asked || is_choice))
}

/// An integer constant as a word, if it fits one.
pub(super) fn short_immediate(source: Source) -> Option<Source> {
    match source.constant().filter(|_| !source.view.ty.is_float())? {
        _ if source.view.ty.bytes() == 2 => Some(source),
        0..=0xffff => Some(source.typed(Type::Uw)),
        0xffff_8000.. => Some(source.typed(Type::W)),
        _ => None,
    }
}

/// Makes an instruction do the same with its two sources swapped, if it can.
fn commute(inst: &mut Inst) -> bool {
    match (inst.op, &mut inst.condition, &mut inst.predicate) {
        (Op::Cmp, Some(condition), _) => {
            *condition = match *condition {
                Condition::Less => Condition::Greater,
                Condition::GreaterEqual => Condition::LessEqual,
                symmetric => symmetric,
            };
        }
        (Op::Sel, _, Some(predicate)) => predicate.invert ^= true,
        (Op::Add | Op::And | Op::Or | Op::Xor | Op::Sel, ..) => {}
        (op, ..) => return op == Op::Mul && inst.dst.ty.is_float(),
    }
    true
}
