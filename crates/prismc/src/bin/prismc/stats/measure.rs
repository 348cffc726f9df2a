//! The statistics of one file.

use std::collections::BTreeSet;
use std::path::Path;

use prismc::{Options, Target};
use prismc_report::{Collection, Identity};

use crate::batch::guarded;
use crate::input::{Input, Reading};

/// The entry points of one file on one target, or why there are none.
pub type Measured = Result<Vec<Executable>, String>;

pub struct Row {
    pub shader: String,
    pub target: Target,
    pub executables: Measured,
}

/// One entry point's machine code.
pub struct Executable {
    /// Empty for raw code.
    pub entry: String,
    pub stage: &'static str,
    pub subgroup_size: u32,
    pub statistics: Vec<(&'static str, f64)>,
    /// Only if they were asked for.
    pub rga_statistics: Vec<(&'static str, String)>,
}

impl Executable {
    pub fn statistic(&self, name: &str) -> String {
        self.statistics.iter().find(|statistic| statistic.0 == name).map_or(String::new(), |found| found.1.to_string())
    }
}

/// How to measure the files of a batch.
pub struct Meter<'a> {
    pub options: &'a Options,
    pub targets: &'a [Target],
    pub reading: Reading,
    pub for_rga: bool,
}

impl Meter<'_> {
    /// A result for each target.
    pub fn measure_file(&self, path: &Path) -> Result<Vec<Measured>, String> {
        let input = self.reading.open(path, self.options)?;
        let on_target = |&target| guarded(path, || self.measure(&input, target).map_err(|error| error.to_string()));
        Ok(self.targets.iter().map(on_target).collect())
    }

    fn measure(&self, input: &Input, target: Target) -> Result<Vec<Executable>, prismc::Error> {
        macro_rules! executable {
            ($entry:expr, $code:expr) => {
                Executable {
                    entry: $entry.to_owned(),
                    stage: $code.stage(),
                    subgroup_size: $code.subgroup_size(),
                    statistics: $code.statistics()?,
                    rga_statistics: if self.for_rga { $code.rga_statistics()? } else { Vec::new() },
                }
            };
        }
        match input {
            Input::Raw(code) => Ok(vec![executable!("", code)]),
            Input::Shader(source) => {
                let each = source.entry_points().map(|entry| {
                    let compiled = entry.compile(target)?;
                    Ok(executable!(entry.name(), compiled))
                });
                each.collect()
            }
        }
    }

    /// A row for each target.
    pub fn rows(&self, path: &Path, measured: Result<Vec<Measured>, String>) -> Vec<Row> {
        let measured = measured.unwrap_or_else(|error| self.targets.iter().map(|_| Err(error.clone())).collect());
        let row = |(&target, executables)| Row { shader: path.display().to_string(), target, executables };
        self.targets.iter().zip(measured).map(row).collect()
    }
}

/// Prints each distinct error once.
pub fn print_errors<'a>(rows: impl IntoIterator<Item = &'a Row>) {
    let errors = BTreeSet::from_iter(rows.into_iter().filter_map(|row| row.executables.as_ref().err()));
    errors.into_iter().for_each(crate::output::error);
}

pub fn any_failed(rows: &[Row]) -> bool {
    rows.iter().any(|row| row.executables.is_err())
}

pub fn collection(rows: &[Row]) -> Collection {
    let mut collection = Collection::default();
    for row in rows {
        for Executable { entry, stage, statistics, .. } in row.executables.iter().flatten() {
            let (target, shader) = (row.target.to_string(), row.shader.clone());
            let identity = Identity { target, shader, stage: (*stage).to_owned(), entry: entry.clone() };
            collection.add(identity, statistics.iter().copied());
        }
    }
    collection
}
