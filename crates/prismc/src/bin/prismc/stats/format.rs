//! Statistics as a table, as JSON lines and as CSV.

use prismc::Target;
use prismc_render::Table;
use prismc_render::text::{printable, to_cell};
use prismc_report::FORMAT_VERSION;
use serde_json::{Map, Value, json};

use super::measure::{Executable, Row};

pub fn json_line(row: &Row) -> String {
    let executable = |executable: &Executable| {
        let mut fields = Map::new();
        fields.insert("name".into(), executable.stage.into());
        fields.insert("entry".into(), executable.entry.as_str().into());
        fields.insert("subgroup".into(), executable.subgroup_size.into());
        let number = |value: f64| if value.fract() == 0.0 { Value::from(value as i64) } else { value.into() };
        fields.extend(executable.statistics.iter().map(|&(name, value)| (name.into(), number(value))));
        Value::Object(fields)
    };
    let mut line = json!({ "shader": row.shader, "version": FORMAT_VERSION, "target": row.target.name() });
    match &row.executables {
        Ok(executables) => line["executables"] = executables.iter().map(executable).collect(),
        Err(error) => line["error"] = error.as_str().into(),
    }
    format!("{line}\n")
}

pub fn csv_text(rows: &[Row]) -> csv::Result<Vec<u8>> {
    let mut names = Vec::new();
    for &(name, _) in rows.iter().flat_map(|row| &row.executables).flatten().flat_map(|found| &found.statistics) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let (mut writer, version) = (csv::Writer::from_writer(Vec::new()), FORMAT_VERSION.to_string());
    writer.write_record(
        ["shader", "target", "entry", "stage", "subgroup"].iter().chain(&names).chain(&["error", "version"]),
    )?;
    for row in rows {
        let start = [to_cell(&row.shader), row.target.to_string()];
        match &row.executables {
            Ok(executables) => {
                for found in executables {
                    let identity = [to_cell(&found.entry), found.stage.to_owned(), found.subgroup_size.to_string()];
                    let values = names.iter().map(|name| found.statistic(name));
                    writer.write_record(
                        start.clone().into_iter().chain(identity).chain(values).chain([String::new(), version.clone()]),
                    )?;
                }
            }
            Err(error) => {
                let blanks = std::iter::repeat_n(String::new(), 3 + names.len());
                writer.write_record(start.into_iter().chain(blanks).chain([to_cell(error), version.clone()]))?;
            }
        }
    }
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}

/// Every statistic of a single shader, one a line, or the key statistics of several, one shader a line.
pub fn table(target: Target, rows: &[Row]) -> Option<String> {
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
                "{heading}\n{}: {stage} shader, {subgroup_size} lanes\n{}",
                printable(name),
                Table::new(1, rows)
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
            Some(format!("{heading}\n{}", Table::new(2, rows)))
        }
    }
}

/// RGA's columns. RGA writes a file for each shader, so several get two more columns to tell them apart.
pub fn rga_text(rows: &[Row]) -> csv::Result<Vec<u8>> {
    let all = Vec::from_iter(rows.iter().flat_map(|row| row.executables.iter().flatten().map(move |it| (row, it))));
    let is_batch = rows.len() > 1 || all.len() > 1;
    let mut writer = csv::Writer::from_writer(Vec::new());
    for (index, (row, executable)) in all.into_iter().enumerate() {
        let mut columns = executable.rga_statistics.clone();
        if is_batch {
            columns.extend([("SHADER", to_cell(&row.shader)), ("ENTRY", to_cell(&executable.entry))]);
        }
        if index == 0 {
            writer.write_record(columns.iter().map(|column| column.0))?;
        }
        writer.write_record(columns.iter().map(|column| &column.1))?;
    }
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}
