//! The format of fossil-db's reports.

use std::fmt::{self, Write};

use prismc_render::text::printable;

use super::{signed_change, signed_percent, write_shaders};
use crate::compare::{Change, Section, Side};
use crate::summary::Pair;

pub(super) fn write(out: &mut String, section: &Section, top: usize) -> fmt::Result {
    write_shaders(out, section, top, signed_percent)?;
    let (affected, shared) = (section.affected, section.shared.len());
    if affected > 0 {
        writeln!(out, "Totals:")?;
        section.changed().try_for_each(|change| write_statistic(out, change, change.total))?;
        writeln!(out)?;
    }
    let share = 100.0 * affected as f64 / shared.max(1) as f64;
    writeln!(out, "Totals from {affected} ({share:.2}% of {shared}) affected shaders:")?;
    section.changed().try_for_each(|change| write_statistic(out, change, change.in_affected_shaders))
}

fn write_statistic(out: &mut String, change: &Change, sums: Pair) -> fmt::Result {
    write!(out, "{}: {}", printable(&change.statistic.short_name), signed_change(sums))?;
    if !change.helped.deltas.is_empty() && !change.hurt.deltas.is_empty() {
        let share = |side: &Side| side.deltas.iter().map(|delta| delta.values.difference()).sum::<f64>() / sums.before;
        write!(out, "; split: {}, {}", signed_percent(share(&change.helped)), signed_percent(share(&change.hurt)))?;
    }
    writeln!(out)
}
