//! An explanation for the terminal.

use prismc_render::Table;
use prismc_render::text::{HEADING, printable};

use crate::source::Line;
use crate::{Bound, Explanation};

/// The most characters of a source line that are shown.
const SOURCE_WIDTH: usize = 72;
const BAR_WIDTH: f64 = 30.0;

fn strings<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(str::to_owned).into()
}

fn table(text_columns: usize, rows: Vec<Vec<String>>) -> String {
    Table::new(text_columns, rows).to_string()
}

fn numbers_between_texts(rows: Vec<Vec<String>>) -> String {
    Table { text_columns: 1, ends_with_text: true, rows }.to_string()
}

impl Explanation {
    /// `styled` makes the headings bold.
    pub fn to_text(&self, styled: bool) -> String {
        let subject = &self.subject;
        let heading = |text: &str| if styled { format!("{HEADING}{text}{HEADING:#}\n") } else { format!("{text}\n") };
        let title = format!(
            "{}: {} shader on {}, {} lanes",
            subject.name, subject.program, subject.target, subject.subgroup_size
        );
        let mut text = heading(&printable(&title));
        let sections = [
            ("Bound", format!("{}\n{}", self.bound_sentence(), self.unit_bars())),
            ("Paths, in cycles of each unit", table(1, self.path_rows())),
            ("Occupancy", format!("{}\n{}", self.occupancy_sentence(), self.spill_sentence())),
            ("Source lines", self.line_table()),
            ("Peak register pressure", format!("{}\n{}", printable(&self.peak_sentence()), self.peak_table())),
            ("Optimizations that changed the code, each off -> on", self.effect_table()),
            ("Optimizations by line", self.note_table()),
        ];
        for (name, body) in sections.iter().filter(|section| !section.1.is_empty()) {
            text += &format!("\n{}", heading(name));
            text.extend(body.lines().map(|line| format!("  {line}\n")));
        }
        text
    }

    fn unit_bars(&self) -> String {
        let most = self.bound().cycles;
        let rows = self.bars().into_iter().map(|Bound { name, cycles }| {
            strings([name, &self.rounded(cycles), &"#".repeat((BAR_WIDTH * cycles / most).round() as usize)])
        });
        numbers_between_texts(rows.collect())
    }

    fn source_text(&self, line: Option<Line>) -> String {
        let text = line.map_or("", |line| self.subject.source.text(line));
        match text.char_indices().nth(SOURCE_WIDTH) {
            Some((end, _)) => format!("{}...", &text[..end]),
            None => text.to_owned(),
        }
    }

    fn line_table(&self) -> String {
        if !self.has_lines() {
            return "There is no line information. For SPIR-V, compile with -g.".to_owned();
        }
        let total: f64 = self.lines.iter().map(|cost| cost.cycles).sum();
        let has_spills = self.lines.iter().any(|cost| cost.spills > 0);
        let mut headings = strings(["Line", "Instructions", "Cycles", "Share"]);
        headings.extend(self.subject.anatomy.files.iter().map(|file| format!("{}s", file.name)));
        headings.extend(has_spills.then(|| "Spills".to_owned()).into_iter().chain(["Source".to_owned()]));
        let rows = self.lines.iter().map(|cost| {
            let (count, share) = (cost.instructions.to_string(), format!("{:.0}%", 100.0 * cost.cycles / total));
            let mut row = strings([&self.line_label(cost.line), &count, &self.rounded(cost.cycles), &share]);
            row.extend(cost.live.iter().chain(has_spills.then_some(&cost.spills)).map(usize::to_string));
            row.push(self.source_text(cost.line));
            row
        });
        numbers_between_texts([headings].into_iter().chain(rows).collect())
    }

    fn peak_table(&self) -> String {
        let rows = self.held_at_peak.iter().map(|holding| {
            let (name, line) = (self.holding_name(holding), self.line_label(holding.line));
            // A temporary has only its line to be known by.
            let source = self.source_text(holding.line.filter(|_| holding.variable.is_none()));
            strings([&name, &line, &self.holding_registers(holding), &source])
        });
        table(4, [strings(["Variable", "Line", "Registers", ""])].into_iter().chain(rows).collect())
    }

    fn effect_table(&self) -> String {
        table(2, self.subject.effects.iter().map(|effect| strings([effect.pass, &effect.describe()])).collect())
    }

    fn note_table(&self) -> String {
        let rows = self.notes.iter().map(|note| strings([&self.line_label(note.line), note.pass, &note.describe()]));
        table(3, rows.collect())
    }
}
