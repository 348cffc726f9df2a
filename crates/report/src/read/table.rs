//! CSV, from `prismc stats` or from fossilize-replay.

use csv::StringRecord;
use prismc_render::text::from_cell;

use super::{ReadError, at_line, check_version, checked};
use crate::statistic::Statistic;
use crate::{Collection, Identity};

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Database,
    Shader,
    Target,
    Stage,
    Entry,
    Version,
    Error,
    Statistic,
    Ignored,
}

fn column(heading: &str) -> Column {
    match heading {
        "Database" => Column::Database,
        "shader" | "Pipeline hash" => Column::Shader,
        "target" => Column::Target,
        "stage" | "Executable name" => Column::Stage,
        "entry" => Column::Entry,
        "version" => Column::Version,
        "error" => Column::Error,
        "subgroup" | "Subgroup size" | "Pipeline type" | "" => Column::Ignored,
        _ if Statistic::named(heading).is_measure() => Column::Statistic,
        _ => Column::Ignored,
    }
}

pub(super) fn starts_like_header(text: &str) -> bool {
    text.split_once(',').is_some_and(|(first, _)| matches!(first.trim_end_matches('"'), "shader" | "Database"))
}

pub(super) fn read(text: &str, collection: &mut Collection) -> Result<(), ReadError> {
    let line_of = |place: Option<&csv::Position>| place.map_or(1, |place| place.line() as usize);
    let malformed = |error: csv::Error| at_line(line_of(error.position()), &error);
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let headings = reader.headers().map_err(malformed)?.clone();
    let columns = Vec::from_iter(headings.iter().map(|heading| (heading.trim(), column(heading.trim()))));
    if columns.iter().all(|column| column.1 != Column::Shader) {
        return Err(at_line(1, "there is no column `Pipeline hash`"));
    }
    let mut record = StringRecord::new();
    while reader.read_record(&mut record).map_err(malformed)? {
        add_record(&columns, &record, collection).map_err(|message| at_line(line_of(record.position()), message))?;
    }
    Ok(())
}

fn add_record(columns: &[(&str, Column)], record: &StringRecord, collection: &mut Collection) -> Result<(), String> {
    let (mut identity, mut statistics) = (Identity::default(), Vec::with_capacity(columns.len()));
    for (&(heading, column), cell) in columns.iter().zip(record).filter(|(_, cell)| !cell.is_empty()) {
        match column {
            // The two runs may have had their databases in different folders.
            Column::Database => identity.shader = format!("{}/", cell.rsplit(['/', '\\']).next().unwrap_or(cell)),
            Column::Shader => identity.shader += from_cell(cell),
            Column::Target => identity.target = cell.to_owned(),
            Column::Stage => identity.stage = cell.to_owned(),
            Column::Entry => identity.entry = from_cell(cell).to_owned(),
            Column::Version => check_version(checked(heading, cell.trim().parse().ok())? as u64)?,
            Column::Error => return Ok(()),
            Column::Statistic if matches!(cell, "true" | "false") => {}
            Column::Statistic => statistics.push((heading, checked(heading, cell.trim().parse().ok())?)),
            Column::Ignored => {}
        }
    }
    if !statistics.is_empty() {
        collection.add(identity, statistics);
    }
    Ok(())
}
