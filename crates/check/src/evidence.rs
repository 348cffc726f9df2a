//! Judges whether agreeing with a run would show anything.

use prismc_interp::{Deviant, Mark, Resource, Run};
use prismc_ir::{Scalar, Shader};
use prismc_workload::{Launch, Workload};

use crate::compare::{Words, buffer, is_nan, scalar_of};

/// The words that a run produced.
#[derive(Default)]
struct Tally {
    values: Vec<u64>,
    nans: usize,
    undefined: usize,
}

impl Tally {
    fn add(&mut self, scalar: Scalar, bits: u64) {
        if is_nan(scalar, bits) { self.nans += 1 } else { self.values.push(bits) }
    }

    /// Counts what was stored in one resource, except for what was there before.
    fn add_resource(&mut self, workload: &Workload, run: &Run, resource: Resource) {
        let (marks, before, after) = (&run.marks[&resource], &workload.resources, &run.outcome.resources);
        for (piece, &mark) in marks.pieces.iter().enumerate() {
            let offset = piece * marks.granule;
            match (mark, resource) {
                (Mark::Untouched, _) => {}
                (Mark::Undefined, _) => self.undefined += 1,
                (Mark::Written(_), Resource::Image(slot)) => {
                    let format = before.images[&slot].format;
                    let [old, new] =
                        [before, after].map(|resources| format.decode(&resources.images[&slot].bytes[offset..]));
                    let changed = old.into_iter().zip(new).filter(|(old, new)| old != new);
                    changed.for_each(|(_, new)| self.add(scalar_of(format.kind()), new.into()));
                }
                (Mark::Written(scalar), _) => {
                    let size = scalar.bytes() as usize;
                    let [old, new] =
                        [before, after].map(|all| buffer(all, resource).map(|one| one.read(offset as u64, size)));
                    new.filter(|_| offset.is_multiple_of(size) && old != new)
                        .into_iter()
                        .for_each(|new| self.add(scalar, new));
                }
            }
        }
    }
}

/// How many numbers with one answer a run of `shader` produced.
pub(crate) fn result_count(shader: &Shader, workload: &Workload, run: &Run) -> usize {
    tally(shader, workload, run).values.len()
}

fn tally(shader: &Shader, workload: &Workload, run: &Run) -> Tally {
    let mut tally = Tally { undefined: run.lost_invocations.len(), ..Tally::default() };
    run.marks.keys().for_each(|&resource| tally.add_resource(workload, run, resource));
    let words = Words::new(shader, Deviant::Compiler);
    let survivors = run.outcome.invocations.iter().flatten();
    for (&output, &word) in survivors.clone().flatten() {
        let (scalar, bits) = words.exported(output, word);
        tally.add(scalar, bits);
    }
    if let Launch::Fragment(triangle) = &workload.launch {
        // Which pixels are discarded is a result too, if some are and some are not.
        let covered = triangle.quads().iter().flatten().filter(|pixel| pixel.covered).count();
        if (1..covered - run.lost_invocations.len()).contains(&survivors.count()) {
            tally.values.push(0);
        }
    }
    tally
}

/// How many different values with one answer a run of `shader` produced, or why it shows nothing.
pub fn evidence(shader: &Shader, workload: &Workload, run: &Run) -> Result<usize, String> {
    let mut tally = tally(shader, workload, run);
    if tally.nans > tally.values.len() {
        return Err("most results are NaN".into());
    }
    tally.values.sort_unstable();
    tally.values.dedup();
    match (tally.values.len(), tally.undefined) {
        (0, 0) => Err("nothing is written".into()),
        (0, _) => Err("all results are undefined".into()),
        (values, _) => Ok(values),
    }
}
