//! The `prismc` command. `docs/cli.md` describes it.

mod args;
mod batch;
mod check;
mod explain;
mod input;
mod optimize;
mod output;
mod report;
mod single;
mod spirv_opt;
mod stats;
mod unsupported;
mod worker;

use std::ffi::OsString;
use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use prismc::{Pass, Target};
use prismc_render::Table;

use args::{Command, CommandLine};
use batch::guarded;

/// Why the command ends early, or does not end with success.
pub enum Failure {
    /// The options are wrong.
    Usage(String),
    Message(String),
    /// The reasons have been printed.
    Reported,
    /// A check has shown nothing.
    Inconclusive,
    /// A shader is worse than its baseline allows.
    Regressed,
    /// Whoever reads the output has stopped.
    ClosedPipe,
}

impl Failure {
    pub fn in_file(path: &Path, error: impl Display) -> Self {
        Self::Message(format!("{}: {error}", path.display()))
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

impl From<prismc::Error> for Failure {
    fn from(error: prismc::Error) -> Self {
        Self::Message(error.to_string())
    }
}

fn list<'a>(entries: impl Iterator<Item = [&'a str; 2]>) -> Result<(), Failure> {
    output::print(Table::new(2, entries.map(|entry| entry.map(str::to_owned).into()).collect()).to_string())
}

fn execute(command: Command) -> Result<(), Failure> {
    match command {
        Command::Stats(args) => stats::run(&args),
        Command::Compile(args) => guarded(&args.file, || single::compile(&args)),
        Command::Disasm(args) => guarded(&args.file, || single::disassemble(&args)),
        Command::Opt(args) => guarded(&args.file, || optimize::run(&args)),
        Command::Run(args) => guarded(&args.file, || single::run(&args)),
        Command::Check(args) => check::run(&args),
        Command::Explain(args) => guarded(&args.file, || explain::run(&args)),
        Command::Report(args) => report::run(&args),
        Command::Ablate(args) => report::ablate(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "prismc", &mut script);
            output::print(script)
        }
        Command::Targets => list(Target::all_with_legacy().map(|target| [target.name(), target.description()])),
        Command::Passes => list(Pass::all().chain([Pass::OPTIMIZATION]).map(|pass| [pass.name(), pass.description()])),
    }
}

fn command(arguments: Vec<OsString>) -> Result<Command, Failure> {
    Ok(match args::usual_opt(&arguments) {
        Some(args) => Command::Opt(args),
        None => CommandLine::parse_from(spirv_opt::translate(arguments.into_iter())?).command,
    })
}

fn main() -> ExitCode {
    batch::capture_panics();
    let result =
        command(std::env::args_os().collect()).and_then(|command| guarded(Path::new("prismc"), || execute(command)));
    if let Err(Failure::Usage(message) | Failure::Message(message)) = &result {
        output::error(message);
    }
    ExitCode::from(match result {
        Ok(()) | Err(Failure::ClosedPipe) => 0,
        Err(Failure::Message(_) | Failure::Reported) => 1,
        Err(Failure::Usage(_)) => 2,
        Err(Failure::Inconclusive) => 3,
        Err(Failure::Regressed) => 4,
    })
}
