//! Matrix arithmetic, as operations on columns.

use prismc_ir::{Alu, Value};
use spirv::Op;

use super::Reader;
use super::emit::Components;
use super::types::Kind;
use super::values::Leaves;
use crate::Result;
use crate::binary::Instruction;
use crate::error::ensure;

/// A square matrix of scalars, with the determinants of its parts as they are worked out.
struct Square {
    columns: Vec<Components>,
    /// By the masks of the columns and of the rows.
    minors: [[Option<Value>; 16]; 16],
}

impl Reader<'_> {
    fn columns(&mut self, id: u32) -> Result<Leaves> {
        let entry = self.object(id)?;
        ensure!(matches!(self.types[entry.ty].kind, Kind::Matrix { .. }), "%{id} is not a matrix");
        self.leaves(entry)
    }

    /// The instructions whose result is a matrix.
    pub(super) fn matrix_instruction(&mut self, inst: Instruction) -> Result<()> {
        let columns: Result<Leaves> = match inst.op {
            Op::Transpose => {
                let columns = self.columns(inst.word(2)?)?;
                let rows = self.type_of(columns[0]).components;
                let row = |row| {
                    let components: Components = columns.iter().map(|&column| self.component(column, row)).collect();
                    Ok(self.vector(&components))
                };
                (0..rows).map(row).collect()
            }
            Op::MatrixTimesScalar => {
                let factor = self.operand(inst, 3)?;
                self.columns(inst.word(2)?)?.into_iter().map(|column| self.scale(column, factor)).collect()
            }
            Op::MatrixTimesMatrix => {
                let left = self.columns(inst.word(2)?)?;
                self.columns(inst.word(3)?)?.into_iter().map(|column| self.combine(&left, column)).collect()
            }
            _ => {
                let [column, row] = self.operands(inst, 2)?;
                self.components(row).into_iter().map(|factor| self.scale(column, factor)).collect()
            }
        };
        self.define_parts(inst, &columns?)
    }

    pub(super) fn matrix_times_vector(&mut self, inst: Instruction) -> Result<Value> {
        let (columns, vector) = (self.columns(inst.word(2)?)?, self.operand(inst, 3)?);
        self.combine(&columns, vector)
    }

    /// The sum of the columns, each times its weight. The last comes first: its weight is so often 1 that the one
    /// multiply which cannot fuse with an add then folds away.
    fn combine(&mut self, columns: &[Value], weights: Value) -> Result<Value> {
        ensure!(columns.len() == self.type_of(weights).components.into(), "the sizes in a matrix product differ");
        let rows = usize::from(self.type_of(columns[0]).components);
        let mut sum = None;
        for (index, &column) in columns.iter().enumerate().rev() {
            let weight = self.swizzle(weights, &[index as u8; 4][..rows]);
            let term = self.alu(Alu::FMul, &[column, weight])?;
            sum = Some(sum.map_or(Ok(term), |sum| self.alu(Alu::FAdd, &[term, sum]))?);
        }
        Ok(sum.expect("a matrix has columns"))
    }

    pub(super) fn vector_times_matrix(&mut self, inst: Instruction) -> Result<Value> {
        let (vector, columns) = (self.operand(inst, 2)?, self.columns(inst.word(3)?)?);
        let dots: Result<Components> =
            columns.into_iter().map(|column| self.alu(Alu::FDot, &[vector, column])).collect();
        Ok(self.vector(&dots?))
    }

    /// The matrix, and the mask of all its rows or columns.
    fn square(&mut self, id: u32) -> Result<(Square, usize)> {
        let columns: Vec<_> = self.columns(id)?.into_iter().map(|column| self.components(column)).collect();
        ensure!(columns.len() == columns[0].len(), "%{id} is not a square matrix");
        let all = (1 << columns.len()) - 1;
        Ok((Square { columns, minors: [[None; 16]; 16] }, all))
    }

    /// The determinant of some columns and rows. Three columns are expanded along the one that leaves the first or
    /// the last pair, so that all the cofactors of a 4×4 matrix share twelve 2×2 minors.
    fn minor(&mut self, square: &mut Square, columns: usize, rows: usize) -> Result<Value> {
        let column =
            if columns & 3 == 3 && columns.count_ones() == 3 { columns.ilog2() } else { columns.trailing_zeros() };
        let column = column as usize;
        if columns.count_ones() == 1 {
            return Ok(square.columns[column][rows.trailing_zeros() as usize]);
        }
        if let Some(known) = square.minors[columns][rows] {
            return Ok(known);
        }
        // The column is the first or the third, so the signs start with a plus.
        let mut sum = None;
        for (position, row) in (0..4).filter(|row| rows >> row & 1 == 1).enumerate() {
            let rest = self.minor(square, columns & !(1 << column), rows & !(1 << row))?;
            let term = self.alu(Alu::FMul, &[square.columns[column][row], rest])?;
            sum = Some(match sum {
                None => term,
                Some(sum) if position % 2 == 1 => self.subtract(sum, term)?,
                Some(sum) => self.alu(Alu::FAdd, &[sum, term])?,
            });
        }
        square.minors[columns][rows] = sum;
        Ok(sum.expect("there are as many rows as columns"))
    }

    pub(super) fn determinant(&mut self, matrix: u32) -> Result<Value> {
        let (mut square, all) = self.square(matrix)?;
        self.minor(&mut square, all, all)
    }

    /// The adjugate over the determinant.
    pub(super) fn inverse(&mut self, matrix: u32) -> Result<Leaves> {
        let (mut square, all) = self.square(matrix)?;
        let determinant = self.minor(&mut square, all, all)?;
        let one = self.float_like(determinant, 1.0)?;
        let factor = self.alu(Alu::FDiv, &[one, determinant])?;
        let size = square.columns.len();
        let mut columns = Leaves::new();
        for column in 0..size {
            let mut cofactors = Components::new();
            for row in 0..size {
                let minor = self.minor(&mut square, all & !(1 << row), all & !(1 << column))?;
                cofactors.push(if (row + column) % 2 == 1 { self.alu(Alu::FNeg, &[minor])? } else { minor });
            }
            let cofactors = self.vector(&cofactors);
            columns.push(self.scale(cofactors, factor)?);
        }
        Ok(columns)
    }
}
