//! `prismc report` and `prismc ablate`.

use std::path::Path;

use prismc_report::{Collection, Format, Report};

use crate::args::{AblateArgs, ReportArgs, ReportFormat, ReportOutput, StatsFormat, chosen};
use crate::batch::Batch;
use crate::input::Reading;
use crate::stats::measure::{Meter, any_failed, collection, print_errors};
use crate::{Failure, output};

pub fn read_statistics(path: &Path) -> Result<Collection, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    Collection::read(&bytes).map_err(|error| format!("{}:{error}", path.display()))
}

fn write(report: &Report, title: &str, args: &ReportOutput, inputs: &[&Path]) -> Result<(), Failure> {
    let format = match args.format {
        _ if args.destination.html.is_some() => Format::Html,
        ReportFormat::ShaderDb => Format::ShaderDb,
        ReportFormat::FossilDb => Format::FossilDb,
        ReportFormat::Markdown => Format::Markdown,
        ReportFormat::Json => Format::Json,
    };
    output::write_text(args.destination.path(inputs)?, &report.render(format, args.top, title))
}

pub fn run(args: &ReportArgs) -> Result<(), Failure> {
    let (before, after) = rayon::join(|| read_statistics(&args.before), || read_statistics(&args.after));
    let (before, after) = (before?, after?);
    let (report, title) =
        (Report::new(&before, &after), format!("{} to {}", args.before.display(), args.after.display()));
    write(&report, &title, &args.output, &[&args.before, &args.after])?;
    if !report.compares_anything() {
        output::note("warning: the two files have no shader and statistic in common");
    }
    Ok(())
}

pub fn ablate(args: &AblateArgs) -> Result<(), Failure> {
    let (on, targets) = (args.shader.options()?, chosen(&args.targets, &args.shader)?);
    let off = on.clone().disable(&args.pass).map_err(|error| Failure::Usage(error.to_string()))?;
    let meters = [&off, &on].map(|options| Meter {
        options,
        targets: &targets,
        targets_are_named: !args.targets.is_empty(),
        reading: Reading::default(),
        format: StatsFormat::Jsonl,
    });
    let (mut before, mut after, mut failed) = (Vec::new(), Vec::new(), false);
    Batch::new(&args.batch, &args.shader).run(
        |path| Ok([meters[0].measure_file(path)?, meters[1].measure_file(path)?]),
        |path, measured| {
            match measured {
                Ok([mut off, on]) => {
                    off.warnings.retain(|warning| !on.warnings.contains(warning));
                    let (off, on) = (meters[0].rows(path, Ok(off)), meters[1].rows(path, Ok(on)));
                    print_errors(off.iter().chain(&on));
                    before.extend(off);
                    after.extend(on);
                }
                Err(error) => {
                    output::error(error);
                    failed = true;
                }
            }
            Ok(())
        },
    )?;
    failed |= any_failed(&before) || any_failed(&after);
    let (before, after) = (collection(&before), collection(&after));
    let report = Report::new(&before, &after);
    if report.compares_anything() {
        let inputs = Vec::from_iter(args.batch.paths.iter().map(|path| &**path));
        write(&report, &format!("{}, from off to on", args.pass), &args.output, &inputs)?;
    }
    if failed { Err(Failure::Reported) } else { Ok(()) }
}
