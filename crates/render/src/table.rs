//! Text in aligned columns.

use std::fmt;

use crate::text::printable;

pub struct Table {
    /// How many of the first columns hold text, which is aligned left. The numbers after them are aligned right.
    pub text_columns: usize,
    /// Whether the last column is text too.
    pub ends_with_text: bool,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(text_columns: usize, rows: Vec<Vec<String>>) -> Self {
        Self { text_columns, ends_with_text: false, rows }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = Vec::from_iter(self.rows.iter().map(|row| Vec::from_iter(row.iter().map(|cell| printable(cell)))));
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
        let widths: Vec<_> = (0..columns).filter_map(width).collect();
        for row in &rows {
            let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
                let padding = " ".repeat(width - cell.chars().count());
                let is_text = column < self.text_columns || (self.ends_with_text && column + 1 == columns);
                if is_text { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
            });
            writeln!(f, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}
