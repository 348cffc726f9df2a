//! `prismc explain`.

use prismc::Explanation;

use crate::args::{ExplainArgs, ExplainFormat, chosen};
use crate::input::{Input, Reading};
use crate::unsupported::ByTarget;
use crate::{Failure, output};

pub fn run(args: &ExplainArgs) -> Result<(), Failure> {
    let (options, destination) = (args.raw.apply(args.shader.options()?), args.destination.path(&[&args.file])?);
    let results = match Reading::new(&args.raw, &args.targets)?.open(&args.file, &options)? {
        Input::Raw(code) => vec![code.explain().map_err(|error| error.to_string())],
        Input::Shader(source) => {
            let entry = source.only_entry_point()?;
            let targets = chosen(&args.targets, &args.shader)?;
            let ByTarget { results, warnings } =
                ByTarget::new(&targets, !args.targets.is_empty(), |target| Ok(entry.explain(target)?));
            warnings.iter().for_each(output::note);
            results.into_iter().map(|(_, result)| result).collect()
        }
    };
    let mut errors = Vec::from_iter(results.iter().filter_map(|result| result.as_ref().err().cloned()));
    errors.dedup();
    errors.iter().for_each(output::error);
    let explanations = Vec::from_iter(results.into_iter().flatten());
    let each = |show: &dyn Fn(&Explanation) -> String| Vec::from_iter(explanations.iter().map(show));
    let text = match args.format {
        _ if explanations.is_empty() => return Err(Failure::Reported),
        _ if args.destination.html.is_some() => Explanation::to_html(&explanations),
        ExplainFormat::Text => each(&|it| it.to_text(output::wants_colour(destination))).join("\n"),
        ExplainFormat::Json => each(&Explanation::to_json).concat(),
        ExplainFormat::Livereg => each(&Explanation::to_live_registers).join("\n"),
        ExplainFormat::Dot => each(&Explanation::to_dot).concat(),
    };
    output::write_text(destination, &text)?;
    if errors.is_empty() { Ok(()) } else { Err(Failure::Reported) }
}
