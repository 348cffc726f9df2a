//! `prismc stats`.

mod baseline;
mod format;
pub mod measure;

use crate::args::{StatsArgs, StatsFormat, chosen};
use crate::batch::Batch;
use crate::input::Reading;
use crate::{Failure, output};
use baseline::Baseline;
use measure::{Meter, any_failed, print_errors};

pub fn run(args: &StatsArgs) -> Result<(), Failure> {
    let (options, targets) = (args.raw.apply(args.shader.options()?), chosen(&args.targets));
    let reading = Reading::new(&args.raw, &args.targets)?;
    let baseline = Baseline::open(&args.baseline)?;
    let meter = Meter { options: &options, targets: &targets, reading, for_rga: args.format == StatsFormat::Rga };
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

/// A closed pipe ends the command with success, which must not stand in for a baseline's verdict.
fn verdict_outlives_pipe(printed: Result<(), Failure>, has_baseline: bool) -> Result<(), Failure> {
    match printed {
        Err(Failure::ClosedPipe) if has_baseline => Ok(()),
        other => other,
    }
}
