//! The report as a page: a table of statistics, and for the chosen one a plot and a table of shaders.

use maud::{Markup, html};
use prismc_render::page::{figure, number_cell, page, table_head};
use prismc_render::text::number;
use rustc_hash::FxHashSet;

use super::{share_or_new, signed_change};
use crate::Report;
use crate::compare::{Change, Delta, Section};
use crate::summary::{Pair, Verdict};

/// A table has at least this many of the most helped shaders, and of the most hurt.
const LISTED: usize = 250;
/// The side of the plot's square, and the room for its labels.
const SIDE: f64 = 340.0;
const MARGIN: f64 = 52.0;
/// Of the shaders that fall within a square of this side, one is drawn.
const DOT_SPACING: f64 = 2.0;

pub(super) fn render(report: &Report, top: usize, title: &str) -> String {
    let body =
        html! { @for (index, it) in report.sections.iter().enumerate() { (section(it, index, top.max(LISTED))) } };
    page(title, include_str!("report.css"), include_str!("report.js"), body)
}

fn value_cells(values: Pair) -> Markup {
    html! { @for value in [values.before, values.after] { (number_cell(value, &number(value))) } }
}

fn share_cell(values: Pair, change: &Change) -> Markup {
    let is_good = (values.difference() > 0.0) == change.statistic.more_is_better();
    let (differs, share) = (values.difference() != 0.0, values.relative().unwrap_or(1e9 * values.after));
    html! { td.number.good[differs && is_good].bad[differs && !is_good] data-value=(share) { (share_or_new(values)) } }
}

fn section(section: &Section, index: usize, listed: usize) -> Markup {
    let changes = Vec::from_iter(section.changed().enumerate().map(|(at, change)| (format!("s{index}-{at}"), change)));
    let first = changes.iter().position(|(_, change)| change.statistic.key == "instructions").unwrap_or(0);
    let counts = [
        (section.shared.len(), "shaders on both sides"),
        (section.affected, "changed"),
        (section.lost.len(), "lost"),
        (section.gained.len(), "gained"),
    ];
    html! { section.stack {
        div.card {
            @if !section.target.is_empty() { h2 { (section.target) } }
            div.figures { @for (count, name) in counts { (figure(&count.to_string(), name)) } }
        }
        @if !changes.is_empty() { div.card {
            h3 { "Statistics that changed. Choose one to see its shaders" }
            table.sortable.statistics {
                (table_head(2, &["Statistic", "Verdict", "Before", "After", "Change", "In affected", "Helped", "Hurt"]))
                tbody { @for (at, (id, change)) in changes.iter().enumerate() { tr.chosen[at == first] data-panel=(id) {
                    td { button { (change.statistic.name) } }
                    td.good[change.verdict == Verdict::Helped].bad[change.verdict == Verdict::Hurt] { (change.verdict.brief()) }
                    (value_cells(change.total))
                    (share_cell(change.total, change))
                    (share_cell(change.affected, change))
                    @for count in [change.helped.deltas.len(), change.hurt.deltas.len()] {
                        (number_cell(count as f64, &count.to_string()))
                    }
                } } }
            }
        } }
        @for (at, (id, change)) in changes.iter().enumerate() { div.row.panel id=(id) hidden[at != first] {
            div.card.plot { h3 { (change.statistic.name) ", before and after" } (plot(section, change)) }
            div.card { (shaders(section, change, listed)) }
        } }
        div.row { @for (heading, names) in [("Lost", &section.lost), ("Gained", &section.gained)] { @if !names.is_empty() {
            div.card { div.scroll { table.sortable {
                (table_head(1, &[heading]))
                tbody { @for name in names { tr { td { code { (name) } } } } }
            } } }
        } } }
    } }
}

fn shaders(section: &Section, change: &Change, listed: usize) -> Markup {
    let deltas = [change.helped.most(listed), change.hurt.most(listed)].concat();
    let all = change.helped.deltas.len() + change.hurt.deltas.len();
    html! {
        h3 { "Shaders" @if deltas.len() < all { ": the " (deltas.len()) " largest of " (all) " changes" } }
        div.scroll { table.sortable.shaders {
            (table_head(1, &["Shader", "Before", "After", "Change"]))
            tbody { @for delta in deltas { tr {
                td { code { (section.shared[delta.shader]) } }
                (value_cells(delta.values))
                (share_cell(delta.values, change))
            } } }
        } }
    }
}

/// Each changed shader as a dot. The axes are logarithmic, with 0 at their start, since shaders differ so much in size.
fn plot(section: &Section, change: &Change) -> Markup {
    let sides = [("helped", &change.helped.deltas), ("hurt", &change.hurt.deltas)];
    let values = sides.iter().flat_map(|side| side.1).flat_map(|delta| [delta.values.before, delta.values.after]);
    let (least, most) = values.fold((f64::MAX, 0.0), |(least, most), value| (value.min(least), value.max(most)));
    let (start, end) = ((least * 0.8).ln_1p(), (most * 1.2).ln_1p());
    let along = |value: f64| SIDE * (value.ln_1p() - start) / (end - start);
    let (x, y) = (|value| (MARGIN + along(value)).round(), |value| (8.0 + SIDE - along(value)).round());
    let steps: &[f64] = if end - start < 7.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let ticks = (0..30).flat_map(|power| steps.iter().map(move |step| step * 10f64.powi(power)));
    let ticks = ticks.chain([0.0]).filter(|&tick| (0.0..=SIDE).contains(&along(tick)));
    let label = |tick: f64| if tick >= 1000.0 { format!("{}k", tick / 1000.0) } else { number(tick) };
    let mut taken = FxHashSet::default();
    let mut is_free = |kind, delta: &Delta| {
        taken.insert((kind, [delta.values.before, delta.values.after].map(|value| (along(value) / DOT_SPACING) as u32)))
    };
    let (bottom, right) = (8.0 + SIDE, MARGIN + SIDE);
    html! { svg viewBox={ "0 0 " (right + 12.0) " " (bottom + 40.0) } role="img" aria-label="after against before" {
        rect.grid x=(MARGIN) y="8" width=(SIDE) height=(SIDE) {}
        @for tick in ticks {
            path.grid d={ "M" (x(tick)) " 8V" (bottom) "M" (MARGIN) " " (y(tick)) "H" (right) } {}
            text x=(x(tick)) y=(bottom + 15.0) text-anchor="middle" { (label(tick)) }
            text x=(MARGIN - 6.0) y=(y(tick) + 4.0) text-anchor="end" { (label(tick)) }
        }
        path.same d={ "M" (MARGIN) " " (bottom) "L" (right) " 8" } {}
        text x=(MARGIN + SIDE / 2.0) y=(bottom + 34.0) text-anchor="middle" { "before" }
        text transform={ "translate(12 " (8.0 + SIDE / 2.0) ") rotate(-90)" } text-anchor="middle" { "after" }
        @for (kind, deltas) in sides { g class=(kind) { @for delta in deltas { @if is_free(kind, delta) {
            circle cx=(x(delta.values.before)) cy=(y(delta.values.after)) r="3" {
                title { (section.shared[delta.shader]) ": " (signed_change(delta.values)) }
            }
        } } } }
    } }
}
