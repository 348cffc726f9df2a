//! `prismc stats`.

mod baseline;
mod format;
pub mod measure;

use prismc::Target;

use crate::args::{StatsArgs, StatsFormat, chosen_among, is_usual};
use crate::batch::Batch;
use crate::input::Reading;
use crate::{Failure, output};
use baseline::Baseline;
use measure::{Meter, any_failed, print_errors};

pub fn run(args: &StatsArgs) -> Result<(), Failure> {
    let options = args.raw.apply(args.shader.options()?);
    let reading = Reading::new(&args.raw, &args.targets)?;
    let baseline = Baseline::open(&args.baseline)?;
    let targets = targets(args, baseline.as_ref())?;
    // A shader that a baseline's target no longer takes is a regression.
    let targets_are_named =
        !args.targets.is_empty() || baseline.as_ref().is_some_and(|it| targets.iter().any(|&target| it.has(target)));
    let meter = Meter { options: &options, targets: &targets, targets_are_named, reading, format: args.format };
    let mut rows = Vec::new();
    Batch::of(&args.batch, &args.shader, |path| reading.takes(path)).run(
        |path| meter.measure_file(path),
        |path, measured| {
            let new = meter.rows(path, measured);
            print_errors(&new);
            for row in new {
                if args.format == StatsFormat::Jsonl {
                    verdict_outlives_pipe(output::print(format::json_line(&row)), baseline.is_some())?;
                }
                rows.push(row);
            }
            Ok(())
        },
    )?;
    let text = match args.format {
        StatsFormat::Jsonl => Ok(Vec::new()),
        StatsFormat::Csv => format::csv_text(&rows),
        StatsFormat::Rga => format::rga_text(&rows),
        StatsFormat::MaliocJson => Ok(format::malioc_json(&rows)?.into()),
        StatsFormat::Table => {
            Ok(Vec::from_iter(targets.iter().filter_map(|&target| format::table(target, &rows))).join("\n").into())
        }
    };
    verdict_outlives_pipe(output::print(text.map_err(|error| error.to_string())?), baseline.is_some())?;
    match baseline {
        Some(baseline) => baseline.finish(rows, &targets),
        None if any_failed(&rows) => Err(Failure::Reported),
        None => Ok(()),
    }
}

/// Without `-t`, a vendor's format is for that vendor's GPUs, and a baseline is checked on the targets that it has.
fn targets(args: &StatsArgs, baseline: Option<&Baseline>) -> Result<Vec<Target>, Failure> {
    let suits_format = |target: Target| match args.format {
        StatsFormat::Rga => target.name() == "rdna2",
        StatsFormat::MaliocJson => target.name().starts_with("mali-"),
        _ => true,
    };
    if let Some(other) = args.targets.iter().find(|&&it| args.format == StatsFormat::MaliocJson && !suits_format(it)) {
        return Err(Failure::Usage(format!("--format malioc-json needs a Mali target, and {other} is not one")));
    }
    let is_in_baseline = |target: Target| suits_format(target) && baseline.is_some_and(|baseline| baseline.has(target));
    let follows_baseline = Target::all_with_legacy().any(is_in_baseline);
    chosen_among(&args.targets, &args.shader, |it| {
        if follows_baseline { is_in_baseline(it) } else { suits_format(it) && is_usual(it) }
    })
}

/// A closed pipe ends the command with success, which must not stand in for a baseline's verdict.
fn verdict_outlives_pipe(printed: Result<(), Failure>, has_baseline: bool) -> Result<(), Failure> {
    match printed {
        Err(Failure::ClosedPipe) if has_baseline => Ok(()),
        other => other,
    }
}
