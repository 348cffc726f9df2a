//! Puts matrices together again. The IR has only their columns, and written that way a product of a matrix and a
//! vector takes six times the words.
//!
//! ```text
//! m[2] + m[1] * v.yyy + m[0] * v.xxx     =>     OpMatrixTimesVector (OpLoad m) (v.x, v.y, 1)
//! ```

use prismc_ir::{Alu, Flags, MemTypeKind, Op as Ir, Place, Space, Type, Value, Var, eval};
use smallvec::SmallVec;
use spirv::Op;

use super::Writer;
use super::declarations::Words;
use super::vectors::{Source, Sources};

type Columns = SmallVec<[Value; 4]>;

/// A matrix in memory that nothing changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Stored<'w> {
    var: Var,
    path: &'w [Value],
    column: Type,
    columns: u8,
    flags: Flags,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Matrix<'w> {
    Stored(Stored<'w>),
    Columns(Columns),
}

/// A sum that is some rows of a matrix times a vector.
struct Product<'w> {
    matrix: Matrix<'w>,
    /// `None` for all of them, in order.
    rows: Option<Words>,
    weights: Sources,
}

/// A column and its weight, unless that is 1.
type Term = (Value, Option<Source>);

impl<'w> Writer<'w, '_> {
    /// Whether a value may turn out to be part of a matrix or of a product.
    #[inline]
    pub(super) fn may_join_matrix(&self, value: Value) -> bool {
        let (inst, args) = (&self.func[value], self.func.args(value));
        let is_term =
            |&arg: &Value| matches!(self.func[arg].op, Ir::Alu(Alu::FMul | Alu::FAdd)) && !self.is_written(arg);
        match inst.op {
            Ir::Alu(Alu::FDot) => true,
            _ if !inst.ty.is_vector() => false,
            Ir::Alu(Alu::FMul) => args.iter().any(|&arg| self.splat_of(arg).is_some()),
            Ir::Alu(Alu::FAdd) => args.iter().any(is_term),
            _ => self.stored_column(value).is_some(),
        }
    }

    /// The matrix that a value is a column of, and its index there.
    fn stored_column(&self, value: Value) -> Option<(Stored<'w>, u8)> {
        let (Ir::Load(Place::Path(var)), flags) = (self.func[value].op, self.func[value].flags) else { return None };
        let (path, space) = (self.func.args(value), self.shader.vars[var].space);
        let is_unchanging = space.is_read_only() || (space == Space::Storage && !self.writes_buffers);
        let (ty, &[index]) = self.innermost(var, path)? else { return None };
        let MemTypeKind::Matrix { column, columns, .. } = self.shader.types[ty] else { return None };
        let index = self.func.constant(index).filter(|&index| index < columns.into())?;
        let is_plain = !flags.intersects(Flags::VOLATILE | Flags::COHERENT) && !self.out.is_storage_only(column.scalar);
        let stored = Stored { var, path: &path[..path.len() - 1], column, columns, flags };
        (is_unchanging && is_plain).then_some((stored, index as u8))
    }

    /// A load that is a column of a matrix, whose other columns can then share the load.
    pub(super) fn load_column(&mut self, value: Value) -> Option<u32> {
        let (stored, index) = self.stored_column(value)?;
        let (matrix, ty) = (self.matrix(&Matrix::Stored(stored)), self.result_type(value));
        Some(self.emit(Op::CompositeExtract, ty, &[matrix, index.into()]))
    }

    fn may_regroup(&self, flags: Flags) -> bool {
        flags.contains(Flags::FAST) && !self.out.options.exact_floats
    }

    /// Whether `value` is this operation, and can vanish into a larger one that has these flags.
    fn is_absorbable(&self, value: Value, alu: Alu, flags: Flags) -> bool {
        let inst = &self.func[value];
        inst.op == Ir::Alu(alu) && inst.flags == flags && self.uses[value] == 1 && !self.is_written(value)
    }

    /// The terms of a sum, if there are no more than a matrix has columns, and at most one lacks a weight.
    fn terms(&self, sum: Value) -> Option<SmallVec<[Term; 4]>> {
        let flags = self.func[sum].flags;
        let mut pending = Columns::from_slice(self.func.alu_args(sum, Alu::FAdd)?);
        let mut terms = SmallVec::<[Term; 4]>::new();
        while let Some(value) = pending.pop() {
            if self.is_absorbable(value, Alu::FAdd, flags) {
                (pending.len() + terms.len() <= 2).then(|| pending.extend_from_slice(self.func.args(value)))?;
                continue;
            }
            let weighted = (self.is_absorbable(value, Alu::FMul, flags))
                .then(|| self.either_order(value, |factor| self.splat_of(factor).is_some()));
            terms.push(weighted.flatten().map_or((value, None), |(column, by)| (column, Some(self.source(by, 0)))));
        }
        // The term without a weight goes last: drivers start there, so that every multiply fuses with an add.
        terms.sort_by_key(|&(_, weight)| (weight.is_none(), weight.and_then(Source::index)));
        (self.may_regroup(flags) && terms[terms.len() - 2].1.is_some()).then_some(terms)
    }

    /// The vector that these components are all taken from, with their indices unless they are all of it in order.
    fn rows_of(&self, value: Value) -> (Value, Option<Words>) {
        let sources = self.sources(value);
        match sources[0].vector().filter(|&first| sources.iter().all(|source| source.vector() == Some(first))) {
            Some(vector) if self.whole(&sources).is_some() => (vector, None),
            Some(vector) => (vector, Some(sources.iter().filter_map(|source| source.index()).map(u32::from).collect())),
            None => (value, None),
        }
    }

    fn product(&self, sum: Value) -> Option<Product<'w>> {
        let (terms, scalar) = (self.terms(sum)?, self.func.ty(sum).scalar);
        let one = Source::Literal(scalar, eval::from_f64(scalar, 1.0));
        let (mut columns, mut rows): (Columns, SmallVec<[_; 4]>) =
            terms.iter().map(|term| self.rows_of(term.0)).unzip();
        if rows.iter().any(|other| *other != rows[0])
            || columns.iter().any(|&other| self.func.ty(other) != self.func.ty(columns[0]))
        {
            (columns, rows[0]) = (terms.iter().map(|term| term.0).collect(), None);
        }
        let rows = rows.swap_remove(0);
        if let Some((stored, _)) = self.stored_column(columns[0]) {
            let index_of = |column| self.stored_column(column).filter(|found| found.0 == stored).map(|found| found.1);
            let mut weights = Sources::from_elem(Source::Literal(scalar, 0), stored.columns.into());
            let mut seen = 0u8;
            for (&column, term) in columns.iter().zip(&terms) {
                match index_of(column).filter(|&index| seen >> index & 1 == 0) {
                    Some(index) => (weights[usize::from(index)], seen) = (term.1.unwrap_or(one), seen | 1 << index),
                    // The sum before this addend is a product that needs no new matrix.
                    None if term.1.is_none() && seen.count_ones() > 1 => return None,
                    None => break,
                }
            }
            if seen.count_ones() as usize == terms.len() {
                return Some(Product { matrix: Matrix::Stored(stored), rows, weights });
            }
        }
        let weights: Sources = terms.iter().map(|term| term.1.unwrap_or(one)).collect();
        let pays = weights.len() > 2 || self.whole(&weights).is_some();
        pays.then_some(Product { matrix: Matrix::Columns(columns), rows, weights })
    }

    /// A sum of vectors as `OpMatrixTimesVector`.
    pub(super) fn matrix_times_vector(&mut self, sum: Value) -> Option<u32> {
        let Product { matrix, rows, weights } = self.func.ty(sum).is_vector().then(|| self.product(sum))??;
        let (column, id) = (self.shape(&matrix).0, self.matrix(&matrix));
        let operands = [id, self.assemble(column.scalar.times(weights.len() as u8), false, &weights)];
        let ty = self.out.ty(column, false);
        let product = self.emit(Op::MatrixTimesVector, ty, &operands);
        self.decorate_float(sum, product);
        let Some(mut operands) = rows else { return Some(product) };
        operands.insert_from_slice(0, &[product; 2]);
        let ty = self.result_type(sum);
        Some(self.emit(Op::VectorShuffle, ty, &operands))
    }

    /// A vector of dot products that share an operand as `OpVectorTimesMatrix`.
    pub(super) fn vector_times_matrix(&mut self, dots: &[Source]) -> Option<u32> {
        let Source::Scalar(first) = dots[0] else { return None };
        let flags = self.func[first].flags;
        let (vector, columns) = self.func.alu_args(first, Alu::FDot)?.iter().find_map(|&vector| {
            let column = |&dot: &Source| match dot {
                Source::Scalar(dot) if self.is_absorbable(dot, Alu::FDot, flags) => {
                    Some(self.either_order(dot, |operand| operand == vector)?.0)
                }
                _ => None,
            };
            Some((vector, dots.iter().map(column).collect::<Option<Columns>>()?))
        })?;
        // Two shaders must write an invariant dot product alike, whatever stands beside it.
        (self.func.ty(vector).is_vector() && self.may_regroup(flags)).then_some(())?;
        let operands = [self.id(vector), self.matrix(&Matrix::Columns(columns))];
        let ty = self.out.ty(self.func.ty(first).scalar.times(dots.len() as u8), false);
        let product = self.emit(Op::VectorTimesMatrix, ty, &operands);
        self.decorate_float(first, product);
        Some(product)
    }

    fn shape(&self, matrix: &Matrix) -> (Type, u8) {
        match matrix {
            Matrix::Stored(stored) => (stored.column, stored.columns),
            Matrix::Columns(columns) => (self.func.ty(columns[0]), columns.len() as u8),
        }
    }

    fn matrix(&mut self, matrix: &Matrix<'w>) -> u32 {
        let (column, count) = self.shape(matrix);
        let ty = self.out.matrix_type(column, count);
        match matrix {
            Matrix::Stored(stored) => {
                let pointer = self.access_chain(stored.var, stored.path, ty, stored.flags);
                self.shared(Op::Load, ty, &[pointer], Flags::empty())
            }
            // Where its last column is defined, it is no deeper in loops than they are.
            Matrix::Columns(columns) => match self.last_defined(columns) {
                Some(last) => self.after(last, |writer| writer.join_columns(columns, ty)),
                None => self.join_columns(columns, ty),
            },
        }
    }

    fn join_columns(&mut self, columns: &[Value], ty: u32) -> u32 {
        if let Some((stored, _)) =
            self.stored_column(columns[0]).filter(|found| usize::from(found.0.columns) == columns.len())
            && columns.iter().zip(0..).all(|(&column, index)| self.stored_column(column) == Some((stored, index)))
        {
            return self.matrix(&Matrix::Stored(stored));
        }
        if let Some(factors) = self.factors(columns) {
            let operands = factors.map(|factor| self.matrix(&factor));
            let (bound, product) = (self.out.bound, self.shared(Op::MatrixTimesMatrix, ty, &operands, Flags::empty()));
            if product >= bound {
                self.decorate_float(columns[0], product);
            }
            return product;
        }
        let (op, operands) = match self.transposed(columns) {
            Some(rows) => (Op::Transpose, Words::from_slice(&[self.matrix(&Matrix::Columns(rows))])),
            None => (Op::CompositeConstruct, self.ids(columns)),
        };
        self.shared(op, ty, &operands, Flags::empty())
    }

    /// The two matrices whose product has these columns.
    fn factors(&self, columns: &[Value]) -> Option<[Matrix<'w>; 2]> {
        let (mut left, mut right) = (None, Columns::new());
        for &column in columns {
            let is_alike = !self.is_written(column) && self.func[column].flags == self.func[columns[0]].flags;
            let product = is_alike.then(|| self.product(column))?.filter(|product| product.rows.is_none())?;
            right.push(self.whole(&product.weights)?);
            (*left.get_or_insert_with(|| product.matrix.clone()) == product.matrix).then_some(())?;
        }
        Some([left?, Matrix::Columns(right)])
    }

    /// The columns of the matrix whose rows these are.
    fn transposed(&self, rows: &[Value]) -> Option<Columns> {
        let column = |at: u8| self.whole(&rows.iter().map(|&row| self.source(row, at)).collect::<Sources>());
        (0..self.func.ty(rows[0]).components).map(column).collect()
    }
}
