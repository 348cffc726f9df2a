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
    match &*heading.to_ascii_lowercase() {
        "database" => Column::Database,
        "shader" | "pipeline hash" => Column::Shader,
        "target" => Column::Target,
        "stage" | "executable name" => Column::Stage,
        "entry" => Column::Entry,
        "version" => Column::Version,
        "error" => Column::Error,
        "subgroup" | "subgroup size" | "pipeline type" | "" => Column::Ignored,
        _ if Statistic::named(heading).is_measure() => Column::Statistic,
        _ => Column::Ignored,
    }
}

/// What parts the cells, if the text starts with one of the tables' headers. Spreadsheets choose by their locale.
pub(super) fn delimiter(text: &str) -> Option<u8> {
    let header = text.trim_start().lines().next()?;
    let names_shaders = |cell: &str| column(cell.trim().trim_matches('"')) == Column::Shader;
    [b',', b';', b'\t'].into_iter().find(|&delimiter| header.split(char::from(delimiter)).any(names_shaders))
}

/// Whether a cell such as `1.024` could be a whole number whose digits are grouped.
fn may_be_grouped(cell: &str) -> bool {
    cell.split_once('.').is_some_and(|(whole, rest)| whole.len() <= 3 && whole != "0" && rest.len() == 3)
}

/// Semicolons mostly come from locales that have a decimal comma, and that group digits with points.
fn has_decimal_commas(text: &str, delimiter: u8) -> bool {
    let has_decimal_point = |cell: &str| cell.contains('.') && !may_be_grouped(cell) && cell.parse::<f64>().is_ok();
    delimiter == b';' && !text.split([';', '\r', '\n']).any(has_decimal_point)
}

fn number(heading: &str, cell: &str, decimal_commas: bool) -> Result<f64, String> {
    if !decimal_commas {
        return checked(heading, cell.parse().ok()).map_err(|error| format!("{error}: `{cell}`"));
    }
    if may_be_grouped(cell) {
        return Err(format!(
            "`{heading}` is `{cell}`, whose point may or may not group digits; save it with commas between cells"
        ));
    }
    number(heading, &cell.replace(',', "."), false)
}

/// `is_lossy` says that the text came from bytes that were not all UTF-8.
pub(super) fn read(text: &str, is_lossy: bool, delimiter: u8, collection: &mut Collection) -> Result<(), ReadError> {
    let line_of = |place: Option<&csv::Position>| place.map_or(1, |place| place.line() as usize);
    let malformed = |error: csv::Error| at_line(line_of(error.position()), &error);
    let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).from_reader(text.as_bytes());
    let headings = reader.headers().map_err(malformed)?.clone();
    let columns = Vec::from_iter(headings.iter().map(|heading| (heading.trim(), column(heading.trim()))));
    if columns.iter().all(|column| column.1 != Column::Shader) {
        return Err(at_line(1, "there is no column `shader` or `Pipeline hash`"));
    }
    let (mut record, decimal_commas) = (StringRecord::new(), has_decimal_commas(text, delimiter));
    while reader.read_record(&mut record).map_err(malformed)? {
        // A name that a spreadsheet has encoded otherwise would no longer pair up.
        let is_garbled =
            |(&(_, column), cell): (_, &str)| column == Column::Shader && cell.contains(char::REPLACEMENT_CHARACTER);
        if is_lossy && columns.iter().zip(&record).any(is_garbled) {
            return Err(at_line(
                line_of(record.position()),
                "the shader's name is not UTF-8; save the file as CSV UTF-8",
            ));
        }
        add_record(&columns, &record, decimal_commas, collection)
            .map_err(|message| at_line(line_of(record.position()), message))?;
    }
    Ok(())
}

fn add_record(
    columns: &[(&str, Column)],
    record: &StringRecord,
    decimal_commas: bool,
    collection: &mut Collection,
) -> Result<(), String> {
    let (mut identity, mut statistics, mut database) = (Identity::default(), Vec::with_capacity(columns.len()), None);
    let mut unnamed = None;
    for (&(heading, column), cell) in columns.iter().zip(record) {
        // A file's name may end in a space.
        let cell = if column == Column::Shader { cell } else { cell.trim() };
        match column {
            Column::Shader | Column::Target if cell.is_empty() => unnamed = unnamed.or(Some(heading)),
            _ if cell.is_empty() => {}
            // The two runs may have had their databases in different folders.
            Column::Database => database = cell.rsplit(['/', '\\']).next(),
            Column::Shader => identity.shader += from_cell(cell),
            Column::Target => identity.target = cell.to_owned(),
            Column::Stage => identity.stage = cell.to_owned(),
            Column::Entry => identity.entry = from_cell(cell).to_owned(),
            Column::Version => check_version(number(heading, cell, decimal_commas)? as u64)?,
            Column::Error => return Ok(()),
            Column::Statistic if matches!(cell, "true" | "false" | "TRUE" | "FALSE") => {}
            Column::Statistic => statistics.push((heading, number(heading, cell, decimal_commas)?)),
            Column::Ignored => {}
        }
    }
    if !statistics.is_empty() {
        if let Some(heading) = unnamed {
            return Err(format!("the row has statistics and no `{heading}`; remove any row of totals"));
        }
        identity.shader = database.map_or(String::new(), |database| format!("{database}/")) + &identity.shader;
        collection.add(identity, statistics);
    }
    Ok(())
}
