//! Builds vectors with the fewest words: by a shuffle, an insertion, or a construction from parts.

use prismc_ir::{Op as Ir, Scalar, Type, Value};
use smallvec::SmallVec;
use spirv::Op;

use super::Writer;
use super::declarations::Words;

/// Where a component comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Scalar(Value),
    Component(Value, u8),
    /// A constant that the function does not have.
    Literal(Scalar, u64),
}

pub(super) type Sources = SmallVec<[Source; 4]>;

impl Source {
    pub fn vector(self) -> Option<Value> {
        if let Self::Component(vector, _) = self { Some(vector) } else { None }
    }

    pub fn index(self) -> Option<u8> {
        if let Self::Component(_, index) = self { Some(index) } else { None }
    }
}

/// The words of an `OpCompositeExtract`, and of an `OpVectorShuffle` before its components.
const EXTRACT_WORDS: usize = 5;
const SHUFFLE_WORDS: usize = 5;
const INSERT_WORDS: usize = 6;

impl Writer<'_, '_> {
    /// Where one component of a value comes from.
    pub(super) fn source(&self, mut value: Value, mut index: u8) -> Source {
        // Code that was not optimized can have long chains of these.
        for _ in 0..8 {
            let args = self.func.args(value);
            (value, index) = match self.func[value].op {
                Ir::Vec => (args[usize::from(index)], 0),
                Ir::Swizzle(picks) => (args[0], picks[usize::from(index)]),
                Ir::Extract(pick) => (args[0], pick),
                _ => break,
            };
        }
        if self.func.ty(value).is_vector() { Source::Component(value, index) } else { Source::Scalar(value) }
    }

    pub(super) fn sources(&self, value: Value) -> Sources {
        (0..self.func.ty(value).components).map(|index| self.source(value, index)).collect()
    }

    /// The scalar that a vector has in every component.
    pub(super) fn splat_of(&self, vector: Value) -> Option<Source> {
        let first = self.source(vector, 0);
        (1..self.func.ty(vector).components).all(|index| self.source(vector, index) == first).then_some(first)
    }

    /// The vector whose components these are, all of them and in order.
    pub(super) fn whole(&self, sources: &[Source]) -> Option<Value> {
        let vector =
            sources[0].vector().filter(|&vector| usize::from(self.func.ty(vector).components) == sources.len())?;
        sources.iter().zip(0..).all(|(&source, index)| source == Source::Component(vector, index)).then_some(vector)
    }

    /// The id of a scalar, of whichever signedness.
    pub(super) fn scalar(&mut self, source: Source) -> u32 {
        match source {
            Source::Scalar(value) => self.id(value),
            Source::Literal(scalar, bits) => self.out.constant(scalar, false, bits),
            Source::Component(vector, index) => self.component(vector, index),
        }
    }

    pub(super) fn scalar_as(&mut self, source: Source, signed: bool) -> u32 {
        match source {
            Source::Scalar(value) => self.id_as(value, signed),
            Source::Literal(scalar, bits) => self.out.constant(scalar, signed, bits),
            Source::Component(vector, index) => {
                let (id, ty) = (self.component(vector, index), self.func.ty(vector).element());
                if ty.scalar.is_int() && self.sign(vector) != signed { self.cast(id, ty, signed) } else { id }
            }
        }
    }

    pub(super) fn extract(&mut self, value: Value, index: u8) -> u32 {
        match self.source(self.func.args(value)[0], index) {
            Source::Component(vector, index) => {
                let id = self.component(vector, index);
                self.signed_type(value, self.sign(vector));
                id
            }
            scalar => self.scalar_as(scalar, self.sign(value)),
        }
    }

    pub(super) fn vector(&mut self, value: Value) -> u32 {
        let sources = self.sources(value);
        self.assemble(self.func.ty(value), self.sign(value), &sources)
    }

    fn is_global(&self, source: Source) -> bool {
        matches!(source, Source::Literal(..))
            || matches!(source, Source::Scalar(value) if self.func[value].op.is_global())
    }

    /// A vector of scalars that are declared outside the function.
    fn constant_vector(&mut self, ty: Type, signed: bool, sources: &[Source]) -> u32 {
        let (mut op, mut operands) = (Op::ConstantComposite, Words::from_slice(&[self.out.ty(ty, signed)]));
        for &source in sources {
            let defined_by = if let Source::Scalar(value) = source { Some(self.func[value].op) } else { None };
            if matches!(defined_by, Some(Ir::Spec { .. })) {
                op = Op::SpecConstantComposite;
            }
            let source = if defined_by == Some(Ir::Undef) { Source::Literal(ty.scalar, 0) } else { source };
            operands.push(self.scalar_as(source, signed));
        }
        self.out.intern(op, &operands)
    }

    fn extraction_words(&self, source: Source) -> usize {
        matches!(source, Source::Component(vector, index) if !self.has_component(vector, index)) as usize
            * EXTRACT_WORDS
    }

    /// The vector with these components.
    pub(super) fn assemble(&mut self, ty: Type, signed: bool, sources: &[Source]) -> u32 {
        let result = self.out.ty(ty, signed);
        if let Some(vector) = self.whole(sources) {
            return self.id_as(vector, signed);
        }
        if sources.iter().all(|&source| self.is_global(source)) {
            return self.constant_vector(ty, signed, sources);
        }
        if let Some(product) = self.vector_times_matrix(sources) {
            return product;
        }
        let runs = || sources.chunk_by(|a, b| a.vector().is_some() && a.vector() == b.vector());
        let construction = 3 + runs().map(|run| self.run_words(run).0).sum::<usize>();
        let insertion = self.insertion(sources);
        let cheapest = insertion.map_or(construction, |(_, at)| INSERT_WORDS + self.extraction_words(sources[at]));
        if let Some(vectors) =
            self.shuffled(sources).filter(|_| SHUFFLE_WORDS + sources.len() <= cheapest.min(construction))
        {
            return self.shuffle(ty, signed, vectors, sources);
        }
        if let Some((vector, index)) = insertion.filter(|_| cheapest < construction) {
            let operands = [self.scalar_as(sources[index], signed), self.id_as(vector, signed), index as u32];
            return self.emit(Op::CompositeInsert, result, &operands);
        }
        let mut parts = Words::new();
        for run in runs() {
            match (self.whole(run), run[0].vector()) {
                (Some(vector), _) => parts.push(self.id_as(vector, signed)),
                (_, Some(vector)) if self.run_words(run).1 => {
                    parts.push(self.shuffle(ty.scalar.times(run.len() as u8), signed, [vector; 2], run));
                }
                _ => parts.extend(run.iter().map(|&source| self.scalar_as(source, signed))),
            }
        }
        self.emit(Op::CompositeConstruct, result, &parts)
    }

    /// What neighbouring components of one vector add to a construction, and whether they are shuffled for that.
    fn run_words(&self, run: &[Source]) -> (usize, bool) {
        if self.whole(run).is_some() {
            return (1, false);
        }
        let is_new = |&(index, source): &(usize, &Source)| !run[..index].contains(source);
        let extractions: usize =
            run.iter().enumerate().filter(is_new).map(|(_, &new)| self.extraction_words(new)).sum();
        let (separate, shuffled) = (run.len() + extractions, 1 + SHUFFLE_WORDS + run.len());
        (separate.min(shuffled), shuffled < separate)
    }

    /// The vector that differs from these components at only one index.
    fn insertion(&self, sources: &[Source]) -> Option<(Value, usize)> {
        sources[..2].iter().filter_map(|source| source.vector()).find_map(|vector| {
            let mut changed = (0..sources.len()).filter(|&at| sources[at] != Source::Component(vector, at as u8));
            let fits = usize::from(self.func.ty(vector).components) == sources.len();
            changed.next().filter(|_| fits && changed.next().is_none()).map(|index| (vector, index))
        })
    }

    /// The one or two vectors that hold all of these components.
    fn shuffled(&self, sources: &[Source]) -> Option<[Value; 2]> {
        let first = sources[0].vector()?;
        sources.iter().try_fold([first; 2], |[first, second], source| match source.vector()? {
            vector if vector == first || vector == second => Some([first, second]),
            vector => (first == second).then_some([first, vector]),
        })
    }

    fn shuffle(&mut self, ty: Type, signed: bool, vectors: [Value; 2], sources: &[Source]) -> u32 {
        let mut operands: Words = vectors.iter().map(|&vector| self.id_as(vector, signed)).collect();
        for &source in sources {
            let Source::Component(vector, index) = source else { unreachable!("only components are shuffled") };
            operands
                .push(u32::from(index + if vector == vectors[0] { 0 } else { self.func.ty(vectors[0]).components }));
        }
        let result = self.out.ty(ty, signed);
        self.emit(Op::VectorShuffle, result, &operands)
    }
}
