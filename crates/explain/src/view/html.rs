//! Explanations of one shader as a page, with its targets side by side.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use prismc_render::page::{figure, table_head};
use prismc_render::text::number;

use super::block_label;
use crate::lines::LineCost;
use crate::source::Line;
use crate::{Bound, Explanation};

/// What ties a line's row to its instructions.
fn key(line: Line) -> String {
    format!("{}:{}", line.file, line.number)
}

/// The page for explanations of one shader.
pub fn page(explanations: &[&Explanation]) -> String {
    let title = explanations.first().map_or(String::new(), |first| first.subject.name.clone());
    let body = html! {
        div.row { @for it in explanations { (it.summary()) } }
        div.code.several[explanations.len() > 1] {
            @if explanations.iter().any(|it| it.has_lines()) { (source(explanations)) }
            @for (index, it) in explanations.iter().enumerate() { (it.assembly(index)) }
        }
        @for (index, it) in explanations.iter().enumerate() { (it.details(index)) }
    };
    prismc_render::page::page(&title, include_str!("explain.css"), include_str!("explain.js"), body)
}

/// Every line of each file that gave code, with its cost on each target.
fn source(explanations: &[&Explanation]) -> Markup {
    let files = &explanations[0].subject.source.files;
    let costs = Vec::from_iter(
        explanations.iter().map(|it| BTreeMap::from_iter(it.lines.iter().filter_map(|cost| Some((cost.line?, cost))))),
    );
    let mut lines = BTreeSet::from_iter(costs.iter().flat_map(|costs| costs.keys().copied()));
    for file in BTreeSet::from_iter(lines.iter().map(|line| line.file)) {
        lines.extend((1..=files[file].lines.len() as u32).map(|number| Line { file, number }));
    }
    let lines = Vec::from_iter(lines);
    let hottest =
        Vec::from_iter(costs.iter().map(|costs| costs.values().map(|it| it.cycles).fold(f64::MIN_POSITIVE, f64::max)));
    let cells = |it: &Explanation, cost: Option<&&LineCost>, hottest: f64| {
        html! {
            @if let Some(cost) = cost {
                td.number.heat style={ "--share:" (format!("{:.0}%", 100.0 * cost.cycles / hottest)) } { (it.rounded(cost.cycles)) }
                td.number { (cost.live[0]) }
            } @else { td {} td {} }
        }
    };
    html! { div.card.source { h3 { "Source" } div.scroll { table.listing {
        thead { tr {
            th.number { "Line" }
            @for it in explanations {
                @let registers = it.subject.anatomy.files[0].name;
                @if explanations.len() > 1 {
                    th.number colspan="2" { (it.label()) br; "Cycles, " (registers) "s" }
                } @else { th.number { "Cycles" } th.number { (registers) "s" } }
            }
            th {}
        } }
        @for file in lines.chunk_by(|a, b| a.file == b.file) { tbody {
            @if files.len() > 1 { tr.label { td colspan=(2 + 2 * explanations.len()) { (files[file[0].file].name) } } }
            @for &line in file { tr data-line=(key(line)) {
                td.number.faint { (line.number) }
                @for ((it, costs), &hottest) in explanations.iter().zip(&costs).zip(&hottest) { (cells(it, costs.get(&line), hottest)) }
                td.text { (files[line.file].lines.get(line.number as usize - 1).map_or("", String::as_str)) }
            } }
        } }
    } } } }
}

impl Explanation {
    fn summary(&self) -> Markup {
        let (subject, bound, paths) = (&self.subject, self.bound(), self.path_rows());
        let statistic = |&name: &&'static str| subject.statistics.iter().find(|found| found.0 == name);
        html! { div.card.stack {
            h2 { (subject.target) span.faint { " · " (subject.program) " shader, " (subject.subgroup_size) " lanes" } }
            div.figures { @for &(name, value) in subject.key_statistics.iter().filter_map(statistic) { (figure(&number(value), name)) } }
            div.columns {
                div {
                    h3 { "Cycles a " (subject.anatomy.cycles_per) }
                    div.bars { @for Bound { name, cycles } in self.bars() {
                        span { (name) }
                        span.bar.most[name == bound.name] style={ "width:" (format!("{:.1}%", 100.0 * cycles / bound.cycles)) } {}
                        span.number { (self.rounded(cycles)) }
                    } }
                }
                div {
                    h3 { "Limits" }
                    @for sentence in [self.bound_sentence(), self.occupancy_sentence(), self.spill_sentence()] { p { (sentence) } }
                }
                div.paths { h3 { "Paths, in cycles of each unit" } div.scroll { table {
                    (table_head(1, &Vec::from_iter(paths[0].iter().map(String::as_str))))
                    tbody { @for row in &paths[1..] { tr { @for (column, cell) in row.iter().enumerate() { td.number[column > 0] { (cell) } } } } }
                } } }
            }
        } }
    }

    fn assembly(&self, index: usize) -> Markup {
        let block_at = |at: usize| self.flow.blocks.partition_point(|block| block.instructions.end <= at);
        html! { div.card.assembly data-target=(index) { h3 { (self.label()) " assembly" } div.scroll { table.listing {
            thead { tr { th.number { "#" } th.number { "Line" } th.number { (self.subject.anatomy.files[0].name) "s" } th {} } }
            @for (number, block) in self.flow.blocks.iter().enumerate() { tbody {
                tr.label { td colspan="4" { (block_label(number)) } }
                @for at in block.instructions.clone() { tr.instruction data-line=[self.origins[at].map(key)] {
                    td.number.faint { (at + 1) }
                    td.number.faint { @if let Some(line) = self.origins[at] { (line.number) } }
                    td.number { (self.pressure(0, at)) }
                    td.text {
                        (self.instructions()[at].text)
                        @if let Some(target) = self.instructions()[at].target { span.faint { "  → " (block_label(block_at(target))) } }
                    }
                } }
            } }
        } } } }
    }

    fn details(&self, index: usize) -> Markup {
        let target = self.label();
        html! { section.stack data-target=(index) {
            div.card {
                h3 {
                    "Live registers on " (target)
                    @for (nth, file) in self.subject.anatomy.files.iter().enumerate() { span class={ "key file" (nth) } { (file.name) "s" } }
                    @if !self.flow.loops.is_empty() { span.key.loop { "loops" } }
                }
                (self.register_plot())
            }
            div.row {
                div.card.graph { h3 { "Control flow" } div.scroll { (self.flow_graph()) } }
                div.card {
                    h3 { "Peak register pressure" }
                    p { (self.peak_sentence()) }
                    div.scroll { table {
                        (table_head(3, &["Variable", "Line", "Registers"]))
                        tbody { @for holding in &self.held_at_peak { tr data-line=[holding.line.map(key)] {
                            td { code { (self.holding_name(holding)) } }
                            td { (self.line_label(holding.line)) }
                            td { code { (self.holding_registers(holding)) } }
                        } } }
                    } }
                }
                @if !self.subject.effects.is_empty() { (self.optimizations()) }
            }
        } }
    }

    fn optimizations(&self) -> Markup {
        html! { div.card.optimizations { h3 { "Optimizations" } div.scroll.stack {
            @if !self.notes.is_empty() { table {
                (table_head(3, &["Line", "Pass", "What happened"]))
                tbody { @for note in &self.notes { tr data-line=[note.line.map(key)] {
                    td { (self.line_label(note.line)) } td.pass { (note.pass) } td.bad[!note.applied] { (note.describe()) }
                } } }
            } }
            table {
                (table_head(2, &["Pass", "Off -> on"]))
                tbody { @for effect in &self.subject.effects { tr { td.pass { (effect.pass) } td { (effect.describe()) } } } }
            }
        } } }
    }
}
