//! The report for scripts. Shares are fractions, and what does not exist is `null`.

use serde_json::{Value, json};

use crate::compare::{Change, Name, Section, Side};
use crate::summary::Pair;
use crate::{FORMAT_VERSION, Report};

fn name(name: &Name) -> Value {
    json!({ "shader": name.shader, "stage": name.stage, "entry": name.entry, "variant": name.variant })
}

fn with_values(mut object: Value, values: Pair) -> Value {
    object["before"] = values.before.into();
    object["after"] = values.after.into();
    object["change"] = values.relative().into();
    object
}

fn statistic(section: &Section, change: &Change, top: usize) -> Value {
    let side = |side: &Side| {
        let most =
            side.most(top).into_iter().map(|delta| with_values(name(&section.shared[delta.shader]), delta.values));
        json!({
            "count": side.deltas.len(),
            "absolute": side.absolute,
            "relative": side.relative,
            "most": Vec::from_iter(most),
        })
    };
    json!({
        "name": change.statistic.name,
        "more_is_better": change.statistic.more_is_better(),
        "total": with_values(json!({}), change.total),
        "affected": with_values(json!({}), change.affected),
        "helped": side(&change.helped),
        "hurt": side(&change.hurt),
        "value_interval": change.value_interval,
        "relative_interval": change.relative_interval,
        "verdict": change.verdict,
    })
}

pub(super) fn render(report: &Report, top: usize) -> String {
    let section = |section: &Section| {
        json!({
            "target": section.target,
            "shared": section.shared.len(),
            "affected": section.affected,
            "statistics": Vec::from_iter(section.changes.iter().map(|change| statistic(section, change, top))),
            "lost": Vec::from_iter(section.lost.iter().map(name)),
            "gained": Vec::from_iter(section.gained.iter().map(name)),
        })
    };
    let targets = Vec::from_iter(report.sections.iter().map(section));
    format!("{:#}\n", json!({ "version": FORMAT_VERSION, "targets": targets }))
}
