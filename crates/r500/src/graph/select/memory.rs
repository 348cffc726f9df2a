//! Uniforms and constant data, as single constants and as tables that the vertex engine indexes.

use prismc_ir::Op as Ir;
use prismc_ir::{Alu, Place, Scalar, Space, Value, Var};
use prismc_machine::select::Result;

use super::{Selector, not_lowered};
use crate::abi::{Buffer, Constant};
use crate::graph::{Dest, Op, Operand, Row, Source};
use crate::limits::Needs;
use crate::lower::memory::table_word;

/// Tables are laid out up to this many rows in all, far past the limit, so that the error can tell what a shader needs.
const MOST_ROWS: usize = 4096;

/// The rows of an array that lie in consecutive constant registers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Table {
    var: Var,
    descriptor: u32,
    /// Of the first row.
    offset: u32,
    stride: u32,
    rows: usize,
}

impl Selector<'_> {
    pub(super) fn word(&self, load: Value, var: Var, offset: u32) -> Constant {
        let (variable, is_integer) = (&self.shader.vars[var], self.code.ty(load).scalar == Scalar::I32);
        let buffer = match (variable.space, table_word(self.shader, var, offset).unwrap_or(0)) {
            (Space::Constant, bits) => {
                return Constant::Number(if is_integer { (bits as i32 as f32).to_bits() } else { bits });
            }
            (Space::Push, _) => Buffer::Push,
            _ => Buffer::Uniform(self.descriptor(var, Some(self.code.args(load)[0]))),
        };
        Constant::Uniform { buffer, offset, is_integer }
    }

    pub(super) fn descriptor(&self, var: Var, index: Option<Value>) -> prismc_workload::Slot {
        let (binding, element) = (self.shader.vars[var].binding, index.and_then(|it| self.code.constant(it)));
        prismc_workload::Slot::new(binding.set, binding.binding).at(element.unwrap_or(0) as u32)
    }

    /// Reads `first <= i < end ? load[i * stride] : undef`.
    pub(super) fn indexed(&mut self, is_inside: Value, loaded: Value) -> Result<Operand> {
        let code = self.code;
        let load = code.alu_args(loaded, Alu::SToF).map_or(loaded, |args| args[0]);
        let Ir::Load(Place::Bytes { var, offset, .. }) = code[load].op else { return not_lowered(code[load].op) };
        let second = |value: Value| code.constant(code.args(value)[1]).unwrap_or(0) as i32;
        let [one, other] = [0, 1].map(|side| second(code.args(is_inside)[side]));
        let (further, first_index, count) = (code.args(load)[1], one.min(other), one.abs_diff(other) as usize);
        let (stride, mut index) = (second(further) as u32, code.args(code.args(further)[0])[0]);
        // The address register takes the floor by itself.
        if let Some(&[whole, rest]) = code.alu_args(index, Alu::FAdd)
            && let Some(fraction) = self.operand(rest).negated_if(true).plain_node().map(|id| &self.graph[id])
            && fraction.op == Op::Fraction
            && fraction.args[0] == self.operand(whole)
        {
            index = whole;
        }
        let first = offset.wrapping_add_signed(first_index.wrapping_mul(stride as i32));
        let (channel, descriptor) = (first % stride % 16 / 4, code.constant(code.args(load)[0]).unwrap_or(0) as u32);
        let table = Table { var, descriptor, offset: first - 4 * channel, stride, rows: count };
        let table = self.table_with(table, channel as usize, load)?;
        let row = Row { table, index: self.outside_tables(self.operand(index)), first_index };
        let row = *self.rows.entry(row).or_insert_with(|| {
            self.graph.rows.push(row);
            self.graph.rows.len() as u32 - 1
        });
        Ok(Operand::of(Source::Indexed { row, channel: channel as u8 }))
    }

    /// The place in the graph of a copy of a table in which a channel has what `load` reads.
    fn table_with(&mut self, table: Table, channel: usize, load: Value) -> Result<usize> {
        let refuse_if_hopeless = |constants| match constants {
            ..=MOST_ROWS => Ok(()),
            _ => Needs { constants, ..Needs::default() }.check_bounds(self.graph.stage),
        };
        let taken: usize = self.graph.tables.iter().map(Vec::len).sum();
        refuse_if_hopeless(table.rows)?;
        let word = |row: u32| Some(self.word(load, table.var, table.offset + row * table.stride + 4 * channel as u32));
        let column = Vec::from_iter((0..table.rows as u32).map(word));
        let suits = |&copy: &usize| {
            self.graph.tables[copy]
                .iter()
                .zip(&column)
                .all(|(row, word)| row[channel].is_none() || row[channel] == *word)
        };
        let copies = self.tables.entry(table).or_default();
        let copy = match copies.iter().copied().find(suits) {
            Some(copy) => copy,
            None => {
                refuse_if_hopeless(taken + table.rows)?;
                copies.push(self.graph.tables.len());
                self.graph.tables.push(vec![[None; 4]; table.rows]);
                self.graph.tables.len() - 1
            }
        };
        self.graph.tables[copy].iter_mut().zip(column).for_each(|(row, word)| row[channel] = word);
        Ok(copy)
    }

    /// For an instruction that cannot load the address register first.
    pub(super) fn outside_tables(&mut self, operand: Operand) -> Operand {
        if matches!(operand.source, Source::Indexed { .. }) {
            self.copy(operand, Dest::Channel).into()
        } else {
            operand
        }
    }
}
