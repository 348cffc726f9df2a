//! An explanation for people and for scripts, and the sentences and tables that its forms share.

mod charts;
mod dot;
pub(crate) mod html;
mod json;
pub(crate) mod malioc;
pub(crate) mod rga;
mod text;

use std::collections::BTreeSet;
use std::ops::Range;

use prismc_render::text::{counted, number};

use crate::flow::Path;
use crate::lines::{Holding, Note};
use crate::source::Line;
use crate::{Bound, Effect, Explanation, LATENCY, Subject};

fn block_label(block: usize) -> String {
    format!("block{block}")
}

/// Rising numbers, with runs as `3-7`.
fn runs(numbers: &[usize], prefix: &str) -> String {
    let run = |run: &[usize]| match run {
        [first, .., last] => format!("{prefix}{first}-{last}"),
        _ => format!("{prefix}{}", run[0]),
    };
    Vec::from_iter(numbers.chunk_by(|a, b| a + 1 == *b).map(run)).join(", ")
}

impl Effect {
    fn describe(&self) -> String {
        let changes =
            self.changes.iter().map(|&(name, without, with)| format!("{name} {} -> {}", number(without), number(with)));
        if self.changes.is_empty() {
            "other code at the same cost".to_owned()
        } else {
            Vec::from_iter(changes).join(", ")
        }
    }
}

impl Note {
    fn describe(&self) -> String {
        if self.count > 1 { format!("{} ({} places)", self.text, self.count) } else { self.text.clone() }
    }
}

impl Explanation {
    /// Cycles, as exactly as the model knows them.
    fn rounded(&self, cycles: f64) -> String {
        format!("{cycles:.*}", self.subject.anatomy.cycle_decimals)
    }

    /// The target, and which program if the stage does not tell.
    fn label(&self) -> String {
        let Subject { target, stage, program, .. } = self.subject;
        format!("{target}{}", program.trim_start_matches(stage))
    }

    fn line_label(&self, line: Option<Line>) -> String {
        line.map_or_else(|| "-".to_owned(), |line| self.subject.source.label(line))
    }

    fn has_lines(&self) -> bool {
        self.origins.iter().any(Option::is_some)
    }

    /// The lines that some instructions come from, such as `12-15, 36`.
    fn lines_of(&self, instructions: Range<usize>) -> String {
        let lines = Vec::from_iter(BTreeSet::from_iter(self.origins[instructions].iter().flatten().copied()));
        let run = |run: &[Line]| match run {
            [first, .., last] => format!("{}-{}", self.subject.source.label(*first), last.number),
            _ => self.subject.source.label(run[0]),
        };
        Vec::from_iter(lines.chunk_by(|a, b| a.file == b.file && b.number - a.number <= 2).map(run)).join(", ")
    }

    fn bound_sentence(&self) -> String {
        let bound = self.bound();
        let (cycles, each) = (self.rounded(bound.cycles), self.subject.anatomy.cycles_per);
        match (bound.name, self.subject.anatomy.latency_bound) {
            (LATENCY, _) => {
                format!("Bound by latency: {cycles} cycles a {each}, since too few waves fit to hide it.")
            }
            (unit, Some(_)) => format!("Bound by the {unit} unit: {cycles} cycles a {each}."),
            (unit, None) => format!("The busiest unit is {unit}: {cycles} cycles a {each}."),
        }
    }

    fn occupancy_sentence(&self) -> String {
        let file = &self.subject.anatomy.files[0];
        let registers = counted(file.used as usize, file.name);
        let Some(occupancy) = &self.subject.anatomy.occupancy else {
            return match self.subject.anatomy.resources.shared_bytes {
                Some(_) => format!("{registers}. The target has no model of occupancy."),
                None => format!("{registers}. Occupancy is not known without the size of shared memory."),
            };
        };
        let advice = match (occupancy.next_step, occupancy.other_limit) {
            (Some((allowed, next)), _) => {
                format!("With {} fewer ({allowed}) it would be {next}.", file.used - allowed)
            }
            (None, Some(limit)) => format!("Fewer registers would not help: {limit} is the limit."),
            (None, None) => "That is the most.".to_owned(),
        };
        format!("{} of {} {}, with {registers}. {advice}", occupancy.now, occupancy.most, occupancy.measure)
    }

    fn spill_sentence(&self) -> String {
        let files = &self.subject.anatomy.files;
        let spilled =
            files.iter().filter_map(|file| Some(counted(file.spilled.filter(|&it| it > 0)? as usize, file.name)));
        match Vec::from_iter(spilled).join(" and ") {
            _ if files.iter().all(|file| file.spilled.is_none()) => {
                "Raw code does not tell what is spilled.".to_owned()
            }
            none if none.is_empty() => "Nothing is spilled.".to_owned(),
            spilled => {
                let moves = counted(self.lines.iter().map(|cost| cost.spills).sum(), "move");
                format!("Spilled: {spilled}, with {moves} out and back.")
            }
        }
    }

    fn peak_sentence(&self) -> String {
        let live = counted(self.pressure(0, self.peak), &format!("live {}", self.subject.anatomy.files[0].name));
        let line = self.origins[self.peak]
            .map_or(String::new(), |line| format!(", from line {}", self.subject.source.label(line)));
        format!("{live} at instruction {}{line}.", self.peak + 1)
    }

    fn holding_name(&self, holding: &Holding) -> String {
        let nameless = if holding.line.is_some() { "(temporary)" } else { "(no source)" };
        holding.variable.clone().unwrap_or_else(|| nameless.to_owned())
    }

    fn holding_registers(&self, holding: &Holding) -> String {
        runs(&holding.registers, self.subject.anatomy.files[0].prefix)
    }

    /// What a chart of the bound shows: the units that have any work, and then latency.
    fn bars(&self) -> Vec<Bound> {
        let anatomy = &self.subject.anatomy;
        let units = anatomy.units.iter().zip(self.busy()).map(|(&name, cycles)| Bound { name, cycles });
        let latency = anatomy.latency_bound.map(|cycles| Bound { name: LATENCY, cycles });
        units.filter(|unit| unit.cycles > 0.0).chain(latency).collect()
    }

    /// The headings, then the shortest path, the longest, and a turn of each loop.
    fn path_rows(&self) -> Vec<Vec<String>> {
        let (names, total) = (self.subject.anatomy.units, self.busy());
        let units = Vec::from_iter((0..names.len()).filter(|&unit| total[unit] > 0.0));
        let row = |name: String, path: &Path| {
            let busy = units.iter().map(|&unit| self.rounded(path.busy[unit]));
            Vec::from_iter([name, path.instructions.to_string()].into_iter().chain(busy))
        };
        let headings = ["Path", "Instructions"].into_iter().chain(units.iter().map(|&unit| names[unit]));
        let mut rows = vec![headings.map(str::to_owned).collect()];
        rows.extend([row("shortest".to_owned(), &self.flow.shortest), row("longest".to_owned(), &self.flow.longest)]);
        rows.extend(self.flow.loops.iter().map(|it| {
            let lines = self.lines_of(self.flow.instructions_of(&it.blocks));
            let place = if lines.is_empty() { block_label(it.blocks.start) } else { format!("lines {lines}") };
            row(format!("{}loop turn, {place}", "inner ".repeat(it.depth.min(1))), &it.turn)
        }));
        rows
    }
}
