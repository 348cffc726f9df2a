//! The options of the commands that tell what shaders cost.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use prismc::{Options, Target};
use prismc_report::Threshold;

use super::{BatchArgs, ShaderArgs, target_parser};
use crate::Failure;

#[derive(Args)]
pub struct StatsArgs {
    /// A GPU to compile for; may be repeated [default: all but r500]
    #[arg(short, long = "target", value_name = "TARGET", value_parser = target_parser(), ignore_case = true)]
    pub targets: Vec<Target>,
    /// How to print the statistics
    #[arg(long, value_enum, default_value = "table")]
    pub format: StatsFormat,
    #[command(flatten)]
    pub batch: BatchArgs,
    #[command(flatten)]
    pub baseline: BaselineArgs,
    #[command(flatten)]
    pub raw: RawArgs,
    #[command(flatten)]
    pub shader: ShaderArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum StatsFormat {
    Table,
    Jsonl,
    Csv,
    /// CSV with the columns of the Radeon GPU Analyzer
    Rga,
    /// JSON in the shape of the Mali Offline Compiler's reports, with prismc's numbers
    MaliocJson,
}

#[derive(Args)]
#[command(next_help_heading = "Baseline")]
pub struct BaselineArgs {
    /// Exit with 4 if a shader is worse than in this file, or newly spills
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// How much worse a statistic may get, such as instructions=5% or vgprs=0; may be repeated [default: the key
    /// statistics, by nothing]
    #[arg(long = "threshold", value_name = "[STATISTIC=]LIMIT", value_delimiter = ',', requires = "baseline")]
    pub thresholds: Vec<Threshold>,
    /// Rewrite the baseline with these shaders, in place of checking them
    #[arg(long, requires = "baseline")]
    pub update_baseline: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Raw machine code")]
pub struct RawArgs {
    /// The input is machine code for the one target, whatever its name; files named *.bin are anyway
    #[arg(long)]
    pub raw: bool,
    /// The invocations in its workgroup [default: one subgroup]
    #[arg(long, value_name = "N")]
    workgroup_size: Option<u32>,
    /// The shared memory of its workgroup, without which code that uses some has no occupancy
    #[arg(long, value_name = "BYTES")]
    shared_memory: Option<u32>,
}

impl RawArgs {
    pub fn apply(&self, options: Options) -> Options {
        let options = self.workgroup_size.into_iter().fold(options, Options::workgroup_size);
        self.shared_memory.into_iter().fold(options, Options::shared_memory)
    }
}

#[derive(Args)]
pub struct Destination {
    /// Write one self-contained page, to OUT if that is given
    #[arg(long, value_name = "OUT", conflicts_with = "format")]
    pub html: Option<Option<PathBuf>>,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
}

impl Destination {
    /// A shader that follows `--html` by mistake must not be written over, and no more must an input.
    pub fn path(&self, inputs: &[&Path]) -> Result<&Path, Failure> {
        let path = self.html.as_ref().and_then(Option::as_deref).unwrap_or(&self.output);
        if prismc::Source::is_shader_name(path) {
            return Err(Failure::Usage(format!("{}: the output would replace a shader", path.display())));
        }
        inputs.iter().try_for_each(|input| crate::output::spare(input, path))?;
        Ok(path)
    }
}

#[derive(Args)]
pub struct ExplainArgs {
    /// The shader
    pub file: PathBuf,
    /// A GPU to compile for; may be repeated [default: all but r500]
    #[arg(short, long = "target", value_name = "TARGET", value_parser = target_parser(), ignore_case = true)]
    pub targets: Vec<Target>,
    /// What to write
    #[arg(long, value_enum, default_value = "text")]
    pub format: ExplainFormat,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub raw: RawArgs,
    #[command(flatten)]
    pub shader: ShaderArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ExplainFormat {
    /// The explanation, for a terminal
    Text,
    /// The same as a line of JSON for each target
    Json,
    /// The live registers at each instruction, as the Radeon GPU Analyzer lists them
    Livereg,
    /// The control-flow graph, for Graphviz
    Dot,
}

#[derive(Args)]
pub struct ReportArgs {
    /// Statistics from `prismc stats --format jsonl` or csv, shader-db's run, or fossilize-replay
    pub before: PathBuf,
    /// The same after the change
    pub after: PathBuf,
    #[command(flatten)]
    pub output: ReportOutput,
}

#[derive(Args)]
pub struct AblateArgs {
    /// The optimization (see `prismc passes`)
    pub pass: String,
    /// A GPU to compile for; may be repeated [default: all but r500]
    #[arg(short, long = "target", value_name = "TARGET", value_parser = target_parser(), ignore_case = true)]
    pub targets: Vec<Target>,
    #[command(flatten)]
    pub batch: BatchArgs,
    #[command(flatten)]
    pub output: ReportOutput,
    #[command(flatten)]
    pub shader: ShaderArgs,
}

#[derive(Args)]
pub struct ReportOutput {
    /// How to print the report
    #[arg(long, value_enum, default_value = "shader-db")]
    pub format: ReportFormat,
    /// How many of the most helped and the most hurt shaders to list for each statistic
    #[arg(long, value_name = "N", default_value = "5")]
    pub top: usize,
    #[command(flatten)]
    pub destination: Destination,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ReportFormat {
    ShaderDb,
    FossilDb,
    Markdown,
    Json,
}
