//! Costs, values and remarks, gathered by source line.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use prismc_machine::anatomy::Anatomy;
use prismc_machine::trace::Role;

use crate::source::Line;
use crate::{Subject, cycles};

#[derive(Default)]
pub(crate) struct LineCost {
    pub line: Option<Line>,
    pub instructions: usize,
    /// Weighted by how often the code is taken to run.
    pub cycles: f64,
    /// The most registers of each file that are live at any of its instructions.
    pub live: Vec<usize>,
    /// How many of its instructions spill or reload.
    pub spills: usize,
}

pub(crate) fn costs(anatomy: &Anatomy, origins: &[Option<Line>], live: &[FixedBitSet]) -> Vec<LineCost> {
    let (mut costs, mut previous_step) = (BTreeMap::new(), None);
    for ((instruction, &line), live) in anatomy.instructions.iter().zip(origins).zip(live) {
        let new = || LineCost { line, live: vec![0; anatomy.files.len()], ..LineCost::default() };
        let cost = costs.entry(line).or_insert_with(new);
        cost.instructions += 1;
        cost.cycles += cycles(instruction) * instruction.runs;
        for (most, file) in cost.live.iter_mut().zip(&anatomy.files) {
            *most = live.count_ones(file.range()).max(*most);
        }
        let begins_step = std::mem::replace(&mut previous_step, instruction.step) != instruction.step;
        let role = anatomy.trace.as_ref().zip(instruction.step).map(|(trace, step)| trace.steps[step].role);
        cost.spills += usize::from(begins_step && role == Some(Role::Spills));
    }
    costs.into_values().collect()
}

/// The registers that hold one variable, or the nameless values of one line.
pub(crate) struct Holding {
    pub variable: Option<String>,
    /// Where it was computed; the first place, if there are several.
    pub line: Option<Line>,
    /// Their numbers in the first file, rising.
    pub registers: Vec<usize>,
}

/// The largest first. `sources` has the position of the value in each unit.
pub(crate) fn holdings(subject: &Subject, live: &FixedBitSet, sources: &[u32]) -> Vec<Holding> {
    let (range, mut groups) = (subject.anatomy.files[0].range(), BTreeMap::new());
    for unit in live.ones().filter(|unit| range.contains(unit)) {
        let (variable, line) = (subject.source.variable(sources[unit]), subject.source.line(sources[unit]));
        let new = || Holding { variable: variable.map(str::to_owned), line, registers: Vec::new() };
        let holding = groups.entry((variable, line.filter(|_| variable.is_none()))).or_insert_with(new);
        holding.registers.push(unit - range.start);
        holding.line = holding.line.into_iter().chain(line).min();
    }
    let mut holdings = Vec::from_iter(groups.into_values());
    holdings.sort_by_key(|holding| (Reverse(holding.registers.len()), holding.line));
    holdings
}

/// Like remarks on one line.
pub(crate) struct Note {
    pub applied: bool,
    pub line: Option<Line>,
    pub pass: &'static str,
    pub text: String,
    pub count: usize,
}

/// What was missed comes first.
pub(crate) fn notes(subject: &Subject) -> Vec<Note> {
    let mut counts = BTreeMap::new();
    for remark in &subject.remarks {
        *counts.entry((remark.applied, subject.source.line(remark.pos.0), remark.pass, &remark.text)).or_insert(0) += 1;
    }
    counts
        .into_iter()
        .map(|((applied, line, pass, text), count)| Note { applied, line, pass, text: text.clone(), count })
        .collect()
}
