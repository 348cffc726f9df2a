//! The format of shader-db's reports.

use std::fmt::{self, Write};

use prismc_render::text::{number, printable};

use super::{change, percent, write_shaders};
use crate::compare::{Change, Section, Side};
use crate::summary::{Spread, Verdict};

pub(super) fn write(out: &mut String, section: &Section, top: usize) -> fmt::Result {
    write_shaders(out, section, top, percent)?;
    section.changed().try_for_each(|change| write_statistic(out, change))?;
    if section.affected == 0 {
        writeln!(out, "No changes in {} shared programs.\n", section.shared.len())?;
    }
    writeln!(out, "LOST:   {}\nGAINED: {}", section.lost.len(), section.gained.len())
}

fn write_statistic(out: &mut String, statistic: &Change) -> fmt::Result {
    let name = printable(&statistic.statistic.name).to_lowercase();
    writeln!(out, "total {name} in shared programs: {}", change(statistic.total, percent))?;
    writeln!(out, "{name} in affected programs: {}", change(statistic.affected, percent))?;
    writeln!(out, "helped: {}\nHURT: {}", statistic.helped.deltas.len(), statistic.hurt.deltas.len())?;
    write_spreads(out, "helped", &statistic.helped)?;
    write_spreads(out, "HURT", &statistic.hurt)?;
    if let Some(value) = statistic.value_interval {
        writeln!(out, "95% mean confidence interval for {name} value: {:.2} {:.2}", value.low, value.high)?;
    }
    if let Some(share) = statistic.relative_interval {
        let (low, high) = (percent(share.low), percent(share.high));
        writeln!(out, "95% mean confidence interval for {name} %-change: {low} {high}")?;
    }
    let capitalized: String = name.chars().take(1).flat_map(char::to_uppercase).chain(name.chars().skip(1)).collect();
    let inconclusive = |why: &str| format!("Inconclusive result ({why}).\n");
    let verdict = match statistic.verdict {
        Verdict::Unchanged | Verdict::TooFew => String::new(),
        Verdict::ValueIncludesZero => inconclusive("value mean confidence interval includes 0"),
        Verdict::PercentIncludesZero => inconclusive("%-change mean confidence interval includes 0"),
        Verdict::IntervalsDisagree => {
            inconclusive("value mean confidence interval and %-change mean confidence interval disagree")
        }
        Verdict::Helped => format!("{capitalized} are helped.\n"),
        Verdict::Hurt => format!("{capitalized} are HURT.\n"),
    };
    writeln!(out, "{verdict}")
}

fn write_spreads(out: &mut String, label: &str, side: &Side) -> fmt::Result {
    if let Some(Spread { min, max, mean, median }) = side.absolute {
        let [min, max] = [min, max].map(|end| if end.fract() == 0.0 { format!("{end:.1}") } else { number(end) });
        writeln!(out, "{label} stats (abs) min: {min} max: {max} x\u{304}: {mean:.2} x\u{303}: {}", number(median))?;
    }
    if let Some(Spread { min, max, mean, median }) = side.relative {
        let [min, max, mean, median] = [min, max, mean, median].map(percent);
        writeln!(out, "{label} stats (rel) min: {min} max: {max} x\u{304}: {mean} x\u{303}: {median}")?;
    }
    Ok(())
}
