//! `prismc stats`.

use std::path::Path;

use prismc::{Options, Source, Target};
use serde_json::{Map, Value, json};

use crate::args::{StatsArgs, StatsFormat, chosen};
use crate::batch::{Batch, guarded};
use crate::table::Table;
use crate::{Failure, output};

/// The entry points of one file on one target, or why there are none.
type Measured = Result<Vec<Executable>, String>;

struct Row {
    shader: String,
    target: Target,
    executables: Measured,
}

/// One entry point's machine code.
struct Executable {
    entry: String,
    stage: &'static str,
    subgroup_size: u32,
    statistics: Vec<(&'static str, f64)>,
}

impl Executable {
    fn statistic(&self, name: &str) -> String {
        self.statistics.iter().find(|statistic| statistic.0 == name).map_or(String::new(), |found| found.1.to_string())
    }
}

fn measure(source: &Source, target: Target) -> Result<Vec<Executable>, prismc::Error> {
    let each = source.entry_points().map(|entry| {
        let compiled = entry.compile(target)?;
        Ok(Executable {
            entry: entry.name().to_owned(),
            stage: compiled.stage(),
            subgroup_size: compiled.subgroup_size(),
            statistics: compiled.statistics()?,
        })
    });
    each.collect()
}

fn measure_file(path: &Path, options: &Options, targets: &[Target]) -> Result<Vec<Measured>, String> {
    let source = Source::open(path, options).map_err(|error| error.to_string())?;
    Ok(targets
        .iter()
        .map(|&target| guarded(path, || measure(&source, target).map_err(|error| error.to_string())))
        .collect())
}

pub fn run(args: &StatsArgs) -> Result<(), Failure> {
    let options = args.shader.options()?;
    let targets = chosen(&args.targets);
    let (mut rows, mut failed) = (Vec::new(), false);
    let report = |path: &Path, measured: Result<Vec<Measured>, String>| {
        let measured = measured.unwrap_or_else(|error| targets.iter().map(|_| Err(error.clone())).collect());
        let mut errors: Vec<_> = measured.iter().filter_map(|result| result.as_ref().err()).collect();
        errors.dedup();
        failed |= !errors.is_empty();
        errors.into_iter().for_each(output::error);
        for (&target, executables) in targets.iter().zip(measured) {
            let row = Row { shader: path.display().to_string(), target, executables };
            if args.format == StatsFormat::Jsonl {
                output::print(json_line(row))?;
            } else {
                rows.push(row);
            }
        }
        Ok(())
    };
    Batch::new(&args.batch, &args.shader).run(|path| measure_file(path, &options, &targets), report)?;
    match args.format {
        StatsFormat::Jsonl => {}
        StatsFormat::Csv => output::print(csv_text(&rows).map_err(|error| error.to_string())?)?,
        StatsFormat::Table => {
            output::print(Vec::from_iter(targets.iter().filter_map(|&target| table(target, &rows))).join("\n"))?
        }
    }
    if failed { Err(Failure::Reported) } else { Ok(()) }
}

fn json_line(row: Row) -> String {
    let executable = |executable: Executable| {
        let mut fields = Map::new();
        fields.insert("name".into(), executable.stage.into());
        fields.insert("entry".into(), executable.entry.into());
        fields.insert("subgroup".into(), executable.subgroup_size.into());
        let number = |value: f64| if value.fract() == 0.0 { Value::from(value as i64) } else { value.into() };
        fields.extend(executable.statistics.into_iter().map(|(name, value)| (name.into(), number(value))));
        Value::Object(fields)
    };
    let mut line = json!({ "shader": row.shader, "target": row.target.name() });
    match row.executables {
        Ok(executables) => line["executables"] = executables.into_iter().map(executable).collect(),
        Err(error) => line["error"] = error.into(),
    }
    format!("{line}\n")
}

/// Text that a spreadsheet would take for a formula gets an apostrophe before it.
fn as_text(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text.to_owned() }
}

fn csv_text(rows: &[Row]) -> csv::Result<Vec<u8>> {
    let mut names = Vec::new();
    for &(name, _) in rows.iter().flat_map(|row| &row.executables).flatten().flat_map(|found| &found.statistics) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let mut text = Vec::new();
    let mut writer = csv::Writer::from_writer(&mut text);
    writer.write_record(["shader", "target", "entry", "stage", "subgroup"].iter().chain(&names).chain(&["error"]))?;
    for row in rows {
        let start = [as_text(&row.shader), row.target.to_string()];
        match &row.executables {
            Ok(executables) => {
                for found in executables {
                    let identity = [as_text(&found.entry), found.stage.to_owned(), found.subgroup_size.to_string()];
                    let values = names.iter().map(|name| found.statistic(name));
                    writer
                        .write_record(start.clone().into_iter().chain(identity).chain(values).chain([String::new()]))?;
                }
            }
            Err(error) => {
                let blanks = std::iter::repeat_n(String::new(), 3 + names.len());
                writer.write_record(start.into_iter().chain(blanks).chain([as_text(error)]))?;
            }
        }
    }
    writer.flush()?;
    drop(writer);
    Ok(text)
}

/// Every statistic of a single shader, one a line, or the key statistics of several, one shader a line.
fn table(target: Target, rows: &[Row]) -> Option<String> {
    let mut shaders = Vec::new();
    for row in rows.iter().filter(|row| row.target == target) {
        let executables = row.executables.as_deref().unwrap_or_default();
        shaders.extend(executables.iter().map(|found| match executables.len() {
            1 => (row.shader.clone(), found),
            _ => (format!("{} ({})", row.shader, found.entry), found),
        }));
    }
    let heading = format!("{target}: {}", target.description());
    match &shaders[..] {
        [] => None,
        [(name, only)] => {
            let rows =
                only.statistics.iter().map(|(name, value)| vec![format!("  {name}"), value.to_string()]).collect();
            let Executable { stage, subgroup_size, .. } = only;
            Some(format!(
                "{heading}\n{name}: {stage} shader, {subgroup_size} lanes\n{}",
                Table { text_columns: 1, rows }
            ))
        }
        _ => {
            let names = target.key_statistics();
            let mut rows =
                vec![["Shader", "Stage", "Lanes"].iter().chain(names).map(|&name| name.to_owned()).collect()];
            rows.extend(shaders.iter().map(|(name, found)| {
                let identity = [name.clone(), found.stage.to_owned(), found.subgroup_size.to_string()];
                identity.into_iter().chain(names.iter().map(|name| found.statistic(name))).collect()
            }));
            Some(format!("{heading}\n{}", Table { text_columns: 2, rows }))
        }
    }
}
