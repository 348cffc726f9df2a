//! `prismc check`.

use std::path::Path;

use prismc::{Comparison, Device, Options, Source, Target, Verdict};
use serde::{Deserialize, Serialize};

use crate::args::{CheckArgs, chosen};
use crate::batch::{Batch, guarded};
use crate::unsupported::ByTarget;
use crate::{Failure, output, worker};

/// How a step, or a whole file, has done. The later ones are worse.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Grade {
    Passed,
    Inconclusive,
    Failed,
    Mismatched,
}

/// One line of the report.
#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub grade: Grade,
    pub text: String,
}

impl Finding {
    pub fn new(subject: &str, step: &str, verdict: &Verdict) -> Self {
        let grade = match verdict {
            Verdict::Pass => Grade::Passed,
            Verdict::Inconclusive(_) => Grade::Inconclusive,
            Verdict::Mismatch(_) => Grade::Mismatched,
        };
        Self { grade, text: format!("{subject}: {step}: {verdict}") }
    }

    pub fn failure(error: impl ToString) -> Self {
        Self { grade: Grade::Failed, text: error.to_string() }
    }
}

/// The file's name, and the entry point's too if there are several.
pub fn subject(path: &Path, source: &Source, entry: &str) -> String {
    match source.entry_points().len() {
        1 => path.display().to_string(),
        _ => format!("{} ({entry})", path.display()),
    }
}

fn check_file(
    path: &Path,
    options: &Options,
    targets: &[Target],
    are_named: bool,
    warnings: &mut Vec<String>,
) -> Result<Vec<Finding>, String> {
    let source = Source::open(path, options).map_err(|error| error.to_string())?;
    let mut findings = Vec::new();
    for entry in source.entry_points() {
        let subject = subject(path, &source, entry.name());
        let mut check = || match entry.check(targets) {
            Err(error) if error.is_unsupported() => {
                let able = ByTarget::new(targets, are_named, |target| Ok(entry.compile(target)?));
                warnings.extend(able.warnings);
                entry.check(&Vec::from_iter(able.results.into_iter().map(|(target, _)| target)))
            }
            checked => checked,
        };
        match guarded(path, || check().map_err(|error| error.to_string())) {
            Ok(mut comparisons) => {
                // Without workloads, every step gives the same reason.
                comparisons.dedup_by(|next, first| next.verdict != Verdict::Pass && next.verdict == first.verdict);
                let finding = |Comparison { step, verdict, .. }: &Comparison| Finding::new(&subject, step, verdict);
                findings.extend(comparisons.iter().map(finding));
            }
            Err(error) => findings.push(Finding::failure(error)),
        }
    }
    Ok(findings)
}

pub fn run(args: &CheckArgs) -> Result<(), Failure> {
    let options = args.shader.options()?;
    if let Some(path) = &args.device_worker {
        return worker::serve(path, &options);
    }
    if args.device {
        output::print(format!("device: {}\n", Device::open()?.name()))?;
    }
    // A build without targets still checks the optimizer.
    let (targets, simulates) =
        (chosen(&args.targets, &args.shader).unwrap_or_default(), !args.device || !args.targets.is_empty());
    let work = |path: &Path| {
        let (are_named, mut warnings) = (!args.targets.is_empty(), Vec::new());
        let mut findings =
            if simulates { check_file(path, &options, &targets, are_named, &mut warnings)? } else { Vec::new() };
        if args.device {
            findings.extend(worker::check(path)?);
        }
        Ok((findings, warnings))
    };
    let mut counts = [0; 4];
    Batch::new(&args.batch, &args.shader).run(work, |_, checked| {
        let (findings, warnings) = checked.unwrap_or_else(|error| (vec![Finding::failure(error)], Vec::new()));
        warnings.iter().for_each(output::note);
        counts[findings.iter().map(|finding| finding.grade).max().unwrap_or(Grade::Inconclusive) as usize] += 1;
        for Finding { grade, text } in findings {
            match grade {
                Grade::Failed => output::error(text),
                Grade::Passed if !args.verbose => {}
                _ => output::print(text + "\n")?,
            }
        }
        Ok(())
    })?;
    let [passed, inconclusive, failed, mismatched] = counts;
    output::print(format!("{passed} passed, {inconclusive} inconclusive, {mismatched} mismatched, {failed} failed\n"))?;
    match (passed, failed + mismatched) {
        (_, 1..) => Err(Failure::Reported),
        (0, _) => Err(Failure::Inconclusive),
        _ => Ok(()),
    }
}
