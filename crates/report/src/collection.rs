//! The statistics of many shaders.

use rustc_hash::FxHashMap;

use crate::statistic::Statistic;

/// Which shader a row of statistics is about. What a file does not tell is empty.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub target: String,
    /// The file, or the pipeline.
    pub shader: String,
    pub stage: String,
    pub entry: String,
}

pub(crate) struct Row {
    pub identity: Identity,
    /// By [`Collection::statistics`]; NaN for those that it lacks.
    values: Vec<f64>,
}

impl Row {
    pub fn value(&self, column: usize) -> Option<f64> {
        self.values.get(column).copied().filter(|value| !value.is_nan())
    }
}

#[derive(Default)]
pub struct Collection {
    pub(crate) statistics: Vec<Statistic>,
    pub(crate) rows: Vec<Row>,
    /// The column of each spelling that has been seen; `None` for what is no measure.
    columns: FxHashMap<String, Option<usize>>,
}

impl Collection {
    /// Each row has room for every statistic, so a file of ever new names would take quadratic memory.
    pub(crate) const MOST_STATISTICS: usize = 512;

    /// Adds one compiled shader.
    pub fn add<'a>(&mut self, mut identity: Identity, statistics: impl IntoIterator<Item = (&'a str, f64)>) {
        let mut values = vec![f64::NAN; self.statistics.len()];
        for (name, value) in statistics {
            if let Some(column) = self.column_for(name) {
                values.resize(self.statistics.len(), f64::NAN);
                values[column] = value;
            }
        }
        // A baseline must hold whichever way the path was typed, and on Windows too.
        if identity.shader.starts_with("./") || identity.shader.contains('\\') {
            identity.shader = identity.shader.replace('\\', "/").trim_start_matches("./").to_owned();
        }
        self.rows.push(Row { identity, values });
    }

    fn column_for(&mut self, spelling: &str) -> Option<usize> {
        if let Some(&column) = self.columns.get(spelling) {
            return column;
        }
        let statistic = Statistic::named(spelling);
        let column = (statistic.is_measure() && self.statistics.len() < Self::MOST_STATISTICS).then(|| {
            self.column(&statistic).unwrap_or_else(|| {
                self.statistics.push(statistic);
                self.statistics.len() - 1
            })
        });
        self.columns.insert(spelling.to_owned(), column);
        column
    }

    pub(crate) fn column(&self, statistic: &Statistic) -> Option<usize> {
        self.statistics.iter().position(|known| known.key == statistic.key)
    }

    /// The names of its targets, in the order in which they first appear.
    pub fn targets(&self) -> Vec<&str> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.rows.iter().map(|row| &*row.identity.target).filter(|&target| seen.insert(target)).collect()
    }
}
