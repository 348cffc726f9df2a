//! Appends instructions, with the modifiers that the architecture's table has for them.

use prismc_machine::{Constraint, Operand};
use smallvec::SmallVec;

use super::Selector;
use super::source::Source;
use super::values::{Key, Part, Words};
use crate::abi::Uniform;
use crate::backend::description::{Operation, class};
use crate::backend::given::{as_int, int};
use crate::isa::{Modifiers, Name, Number, Op, Swizzle, Ty, View};

type Sources = SmallVec<[Source; 4]>;

/// A source that the hardware ignores.
pub(super) const IGNORED: Operand = Operand::undef(0);

/// The type in which an operation reads its sources.
fn source_type(op: &Op) -> Ty {
    if op.name() == Name::Convert { op.opcode.from } else { op.ty() }
}

impl Selector<'_> {
    pub(super) fn temp(&mut self, size: u8) -> Operand {
        self.out.temp(class(size)).into()
    }

    pub(super) fn uniform(&mut self, uniform: Uniform) -> Operand {
        self.interface.uniforms.want(uniform)
    }

    /// What a register holds when the shader starts.
    pub(super) fn preloaded(&mut self, register: u8) -> Operand {
        self.preloaded.iter().find(|known| known.0 == register).map(|known| known.1).unwrap_or_else(|| {
            let temp = self.temp(1);
            self.preloaded.push((register, temp));
            temp
        })
    }

    /// Appends an instruction as given, with zero for what is undefined.
    pub(super) fn push(&mut self, operation: impl Into<Operation>, results: &[Operand], operands: &[Operand]) {
        let defined = |&operand: &Operand| if operand == Operand::undef(1) { int(0) } else { operand };
        self.out.op(operation.into(), results, &operands.iter().map(defined).collect::<Words>());
    }

    /// An instruction as given, into `size` new registers.
    pub(super) fn compute(&mut self, operation: impl Into<Operation>, size: u8, operands: &[Operand]) -> Operand {
        let result = self.temp(size);
        self.push(operation, &[result], operands);
        result
    }

    /// A message that reads `staged` and gives `size` words. On Bifrost the same registers do both.
    pub(super) fn exchange(&mut self, op: Op, writes: u8, staged: &[Operand], size: u8, sources: &[Operand]) -> Words {
        let mut staged = SmallVec::<[Operand; 8]>::from_slice(staged);
        let shares = !self.on_valhall() && size > 0 && !staged.is_empty();
        if shares && staged.len() < size.into() {
            staged.resize(size.into(), Operand::undef(1));
        }
        let is_lookup = !shares && size > 0 && writes == 0;
        let staging =
            (!staged.is_empty()).then(|| if is_lookup { self.lasting_tuple(&staged) } else { self.tuple(&staged) });
        let operation = Operation { has_staging: staging.is_some(), ..Operation::staging(op, writes) };
        let operands: Words = staging.into_iter().chain(sources.iter().copied()).collect();
        if size == 0 {
            self.push(operation, &[], &operands);
            return Words::new();
        }
        let result = self.temp(if shares { staged.len() as u8 } else { size });
        self.push(operation, &[result.with(if shares { Constraint::Tied(0) } else { Constraint::Any })], &operands);
        self.split(result)
    }

    /// Arithmetic into a new register.
    pub(super) fn alu(&mut self, op: Op, sources: &[Source]) -> Operand {
        let (op, operands) = self.fit_modifiers(op, sources);
        self.compute(op, 1, &operands)
    }

    /// The operation with its sources' views, and its operands. Views that it cannot have are computed apart.
    pub(super) fn fit_modifiers(&mut self, op: Op, sources: &[Source]) -> (Op, Words) {
        let mut sources = Sources::from_slice(sources);
        if source_type(&op).bits == 16 && source_type(&op).lanes == 2 && op.name() != Name::MakeVector {
            for source in &mut sources {
                if let Some(bits) = as_int(source.operand) {
                    (source.operand, source.view.swizzle) = (int(source.view.swizzle.apply(bits)), Swizzle::NONE);
                }
            }
        }
        loop {
            if let Some(fitted) = self.encodable(op, &sources) {
                return fitted;
            }
            let plainer = |index: usize| {
                let mut sources = sources.clone();
                sources[index] = sources[index].fallback.map_or(sources[index].operand.into(), Source::from);
                sources
            };
            let mut viewed = (0..sources.len()).filter(|&index| sources[index].view != View::PLAIN);
            let enough = viewed.clone().find(|&index| self.encodable(op, &plainer(index)).is_some());
            let with_fallback = viewed.clone().find(|&index| sources[index].fallback.is_some());
            let index = enough.or(with_fallback).or(viewed.next()).expect("the table has every plain operation");
            let Source { operand, view, fallback } = sources[index];
            sources[index] = match fallback {
                Some(part) => part.into(),
                None => self.apply_swizzle(Part { operand, swizzle: view.swizzle }, source_type(&op)).into(),
            };
        }
    }

    fn encodable(&self, mut op: Op, sources: &[Source]) -> Option<(Op, Words)> {
        let mut operands: Words = sources.iter().map(|source| source.operand).collect();
        let mut views: SmallVec<[View; 4]> = sources.iter().map(|source| source.view).collect();
        let is_product = matches!(op.name(), Name::Fma | Name::FmaScaled);
        for _ in 0..2 {
            // Bifrost negates a product only on its second factor.
            if is_product && std::mem::take(&mut views[0].neg) {
                views[1].neg ^= true;
            }
            views.iter().enumerate().for_each(|(index, &view)| op.modifiers.set_view(index, view));
            let is_plain = op.modifiers == Modifiers::default();
            if is_plain || self.architecture.table().encode(&op, None).is_some() {
                return Some((op, operands));
            }
            op = op.commuted()?;
            operands.swap(0, 1);
            views.swap(0, 1);
        }
        None
    }

    /// What an operation on `ty` would read.
    fn apply_swizzle(&mut self, part: Part, ty: Ty) -> Operand {
        match (ty.bits, ty.number) {
            (16, _) => self.pack(&[0, 2].map(|byte| Part::new(part.operand, 16, part.swizzle.0[byte]))),
            (_, Number::Bits) => self.extend(part, Number::Unsigned),
            (_, number) => self.extend(part, number),
        }
    }

    /// A 32-bit sum, without code where a term is zero or both are constants.
    pub(super) fn add(&mut self, a: Operand, b: Operand) -> Operand {
        match (as_int(a), as_int(b)) {
            (Some(a), Some(b)) => int(a.wrapping_add(b)),
            (Some(0), _) => b,
            (_, Some(0)) => a,
            _ => self.word_once(Key::Sum([a.value(), b.value()]), |this| {
                this.compute(Op::new(Name::IAdd, Ty::S32), 1, &[a, b])
            }),
        }
    }

    pub(super) fn multiply(&mut self, a: Operand, b: Operand) -> Operand {
        match (as_int(a), as_int(b)) {
            (Some(a), Some(b)) => int(a.wrapping_mul(b)),
            _ => self.alu(Op::new(Name::IMul, Ty::I32), &[a.into(), b.into()]),
        }
    }

    /// One of the instructions that shift a word and combine it with another.
    pub(super) fn shift(&mut self, name: Name, word: Operand, count: Operand, other: Operand) -> Operand {
        self.alu(Op::new(name, Ty::I32), &[word.into(), other.into(), self.byte_source(count)])
    }
}
