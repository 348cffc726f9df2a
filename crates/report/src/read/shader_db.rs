//! The output of shader-db's `run`. Lines of any other shape are its progress and the drivers' remarks.
//!
//! ```text
//! shaders/a.shader_test - FS SIMD8 shader: 61 inst, 0 loops, 4.5 cycles, 2:3 spills:fills, 4 code size
//! ```

use super::{ReadError, at_line, checked};
use crate::{Collection, Identity};

pub(super) fn read(text: &str, collection: &mut Collection) -> Result<(), ReadError> {
    for (number, line) in (1..).zip(text.lines()) {
        let stage_end = line.rfind(" shader: ").or_else(|| line.rfind(" - Shader Stats: ").map(|at| at + " - ".len()));
        if let Some((shader, _)) = stage_end.and_then(|end| line[..end].rsplit_once(" - ")) {
            let message = &line[shader.len() + " - ".len()..];
            add_message(shader, message, collection).map_err(|message| at_line(number, message))?;
        }
    }
    Ok(())
}

/// Adds the statistics in one of a driver's messages, if it has any.
pub(super) fn add_message(shader: &str, message: &str, collection: &mut Collection) -> Result<(), String> {
    let (stage, statistics) = match (message.strip_prefix("Shader Stats: "), message.split_once(" shader: ")) {
        (Some(list), _) => named_first(list),
        (None, Some((stage, list))) => (stage, list.split(',').flat_map(value_first).collect()),
        (None, None) => return Ok(()),
    };
    statistics.iter().try_for_each(|&(name, value)| checked(name, Some(value)).map(drop))?;
    if !statistics.is_empty() {
        let identity = Identity { shader: shader.to_owned(), stage: stage.to_owned(), ..Identity::default() };
        collection.add(identity, statistics);
    }
    Ok(())
}

/// `61 inst` or `2:3 spills:fills`. Phrases such as `scheduled with mode top-down` give nothing.
fn value_first(item: &str) -> impl Iterator<Item = (&str, f64)> {
    let (values, names) = item.trim().split_once(' ').unwrap_or_default();
    let pairs = names.trim_end_matches('.').split(':').zip(values.split(':'));
    pairs.filter_map(|(name, value)| Some((name, value.parse().ok()?)))
}

/// radeonsi's form, `SGPRS: 16 Code Size: 44 (PS, W64)`, as the stage and the statistics.
fn named_first(list: &str) -> (&str, Vec<(&str, f64)>) {
    let (mut rest, stage) = list.split_once(" (").unwrap_or((list, ""));
    let mut statistics = Vec::new();
    while let Some((name, after)) = rest.split_once(": ") {
        let (value, later) = after.split_once(' ').unwrap_or((after, ""));
        statistics.extend(value.parse().ok().map(|value| (name, value)));
        rest = later;
    }
    (stage.split([',', ')']).next().unwrap_or_default(), statistics)
}
