//! The command line.

mod cost;
mod shader;
mod usual;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use prismc::Target;

use crate::Failure;
pub use cost::*;
pub use shader::ShaderArgs;
pub use usual::usual_opt;

/// An optimizing GPU shader compiler and offline analyzer.
///
/// It reads SPIR-V, GLSL, WGSL, Direct3D 9 bytecode and its own IR as text.
#[derive(Parser)]
#[command(
    version,
    after_help = "Examples:
  prismc stats shaders/
  prismc explain blur.frag -t rdna2
  prismc opt -O blur.frag -o blur.spv

Exit codes:
  0  success
  1  a shader failed, a check found a mismatch, or a file could not be read or written
  2  the options are wrong
  3  `check` found no mismatch, but no file passed
  4  a shader is worse than its baseline allows"
)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print what shaders cost, measured on their machine code
    #[command(after_help = "Examples:
  prismc stats blur.frag
  prismc stats -t rdna2 shaders/ --format jsonl > before.jsonl
  prismc stats -t rdna2 shaders/ --baseline costs.jsonl --threshold instructions=5%
  prismc stats -t rdna2 from-another-compiler.bin")]
    Stats(StatsArgs),
    /// Tell where one shader's cost comes from
    #[command(after_help = "Examples:
  prismc explain blur.frag -t rdna2
  prismc explain blur.frag --html blur.html
  prismc explain blur.frag -t rdna2 --format dot | dot -Tsvg > blur.svg")]
    Explain(ExplainArgs),
    /// Compare two files of statistics
    #[command(after_help = "Examples:
  prismc report before.jsonl after.jsonl
  prismc report before.csv after.csv --format fossil-db
  prismc report before.jsonl after.jsonl --html report.html")]
    Report(ReportArgs),
    /// Report what one optimization does to shaders, from off to on
    #[command(after_help = "Examples:
  prismc ablate fuse-fma -t rdna2 shaders/")]
    Ablate(AblateArgs),
    /// Compile one shader to machine code
    #[command(after_help = "Examples:
  prismc compile -t rdna2 blur.frag
  prismc compile -t rdna2 blur.frag -o blur.bin")]
    Compile(CompileArgs),
    /// Print raw machine code as assembly
    #[command(after_help = "Examples:
  prismc disasm -t rdna2 blur.bin")]
    Disasm(DisasmArgs),
    /// Write a shader as SPIR-V, optimized with -O
    Opt(OptArgs),
    /// Run a compute shader in a target's simulator or in the interpreter
    #[command(after_help = "Examples:
  prismc run sum.comp -t rdna2 --groups 4 --buffer 0:0=in.bin --out results")]
    Run(RunArgs),
    /// Compare what the compiler makes of shaders with the shaders themselves, on seeded inputs
    #[command(after_help = "Examples:
  prismc check -t rdna2 shaders/
  prismc check --device shaders/")]
    Check(CheckArgs),
    /// List the targets
    Targets,
    /// List the passes that --disable and --print-after take
    Passes,
    /// Print a script that completes this command in a shell
    #[command(after_help = "Examples:
  source <(prismc completions bash)
  prismc completions fish > ~/.config/fish/completions/prismc.fish")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct CompileArgs {
    /// The GPU to compile for
    #[arg(short, long, value_parser = target_parser(), ignore_case = true)]
    pub target: Target,
    /// The shader
    pub file: PathBuf,
    /// What to write [default: bin to a file, asm to standard output]
    #[arg(long, value_enum)]
    pub emit: Option<CompileOutput>,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    pub output: PathBuf,
    #[command(flatten)]
    pub shader: ShaderArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CompileOutput {
    /// The raw machine code
    Bin,
    /// The machine code as assembly
    Asm,
    /// The IR that instruction selection gets
    Ir,
}

#[derive(Args)]
pub struct DisasmArgs {
    /// The GPU that the code is for
    #[arg(short, long, value_parser = target_parser(), ignore_case = true)]
    pub target: Target,
    /// Raw machine code, as `compile --emit bin` writes it
    pub file: PathBuf,
    /// The subgroup size that the code was compiled for [default: the target's]
    #[arg(long, visible_alias = "simd", value_name = "LANES")]
    pub subgroup_size: Option<u32>,
}

#[derive(Args, Debug, Default, PartialEq)]
#[command(args_override_self = true)]
#[command(after_help = "spirv-opt's other flags are taken too: -Os, -Oconfig=FILE, and those of its single passes.

Examples:
  prismc opt -O blur.spv -o blur.opt.spv
  prismc opt -O --strip-debug shaders/ -o optimized/")]
pub struct OptArgs {
    /// Optimize; without this the shader is only read, inlined and written back
    #[arg(short = 'O')]
    pub optimize: bool,
    /// Without -O, run just these passes
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    pub only: Vec<String>,
    /// The shader, a folder of them, or - for standard input
    #[arg(default_value = "-")]
    pub file: PathBuf,
    /// The file or folder to write, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value = "spv")]
    pub emit: OptOutput,
    /// Leave out names, source text and line information
    #[arg(long)]
    pub strip_debug: bool,
    /// Leave out the decorations that only reflection reads
    #[arg(long, alias = "strip-reflect")]
    pub strip_nonsemantic: bool,
    /// Change the defaults of specialization constants, which stay overridable
    #[arg(long, value_name = "'ID:VALUE ...'", value_parser = parse_defaults)]
    pub set_spec_const_default_value: Vec<Defaults>,
    /// Fix every specialization constant at its default
    #[arg(long)]
    pub freeze_spec_const: bool,
    /// Refuse a module that is newer than this environment takes, such as vulkan1.1 or spv1.4
    #[arg(long, value_name = "ENV", value_parser = crate::spirv_opt::newest_minor_version)]
    pub target_env: Option<u8>,
    /// How many shaders of a folder to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub shader: ShaderArgs,
}

/// Values by `SpecId`.
#[derive(Clone, Debug, PartialEq)]
pub struct Defaults(pub Vec<(u32, String)>);

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum OptOutput {
    /// A SPIR-V module
    #[default]
    Spv,
    /// The IR as text
    Ir,
}

#[derive(Args)]
pub struct RunArgs {
    /// The compute shader
    pub file: PathBuf,
    /// The GPU to simulate [default: none, the interpreter runs the IR]
    #[arg(short, long, value_parser = target_parser(), ignore_case = true)]
    pub target: Option<Target>,
    /// How many workgroups to dispatch
    #[arg(long, value_name = "X[,Y,Z]", value_parser = parse_groups)]
    pub groups: [u32; 3],
    /// The contents of a uniform or storage buffer; may be repeated
    #[arg(long = "buffer", value_name = "SET:BINDING=FILE", value_parser = parse_buffer, num_args = 1..)]
    pub buffers: Vec<(u32, u32, PathBuf)>,
    /// The bytes of the push constants
    #[arg(long, value_name = "FILE")]
    pub push_constants: Option<PathBuf>,
    /// The folder in which each buffer is left as SET.BINDING.bin
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    #[command(flatten)]
    pub shader: ShaderArgs,
}

#[derive(Args)]
pub struct CheckArgs {
    /// A GPU whose code to simulate; may be repeated [default: all but r500, or none with --device]
    #[arg(short, long = "target", value_name = "TARGET", value_parser = target_parser(), ignore_case = true)]
    pub targets: Vec<Target>,
    /// Run the original and the optimized SPIR-V on a Vulkan device
    #[arg(long)]
    pub device: bool,
    /// Also list the comparisons that pass
    #[arg(short, long)]
    pub verbose: bool,
    /// Be the process that runs this one file on the device for a batch
    #[arg(long, hide = true, value_name = "FILE")]
    pub device_worker: Option<PathBuf>,
    #[command(flatten)]
    pub batch: BatchArgs,
    #[command(flatten)]
    pub shader: ShaderArgs,
}

#[derive(Args)]
pub struct BatchArgs {
    /// Shaders, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// How many shaders to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

/// Lists the targets in the help and in completions.
fn target_parser() -> impl TypedValueParser<Value = Target> {
    PossibleValuesParser::new(Target::all_with_legacy().map(Target::name)).try_map(|name| name.parse::<Target>())
}

/// The targets that were named, each once and in the registry's order. If none was, all that have the subgroup size.
pub fn chosen(targets: &[Target], shader: &ShaderArgs) -> Result<Vec<Target>, Failure> {
    chosen_among(targets, shader, is_usual)
}

/// Whether a command takes the target without its being named.
pub fn is_usual(target: Target) -> bool {
    Target::all().any(|usual| usual == target)
}

/// Like [`chosen`], with only some targets as defaults.
pub fn chosen_among(
    targets: &[Target],
    shader: &ShaderArgs,
    is_default: impl Fn(Target) -> bool,
) -> Result<Vec<Target>, Failure> {
    if !targets.is_empty() {
        return Ok(Target::all_with_legacy().filter(|target| targets.contains(target)).collect());
    }
    let defaults = Vec::from_iter(Target::all_with_legacy().filter(|&target| is_default(target)));
    let first = *defaults
        .first()
        .ok_or_else(|| Failure::Usage("this build has no default target for that; see `prismc targets`".into()))?;
    let fits = |target: &Target| shader.subgroup_size.is_none_or(|lanes| target.has_subgroup_size(lanes));
    let fitting = Vec::from_iter(defaults.into_iter().filter(fits));
    // If none has the size, one is left to say so.
    Ok(if fitting.is_empty() { vec![first] } else { fitting })
}

fn parse_defaults(text: &str) -> Result<Defaults, String> {
    let pair = |pair: &str| pair.split_once(':').and_then(|(id, value)| Some((id.parse().ok()?, value.to_owned())));
    let pairs: Option<_> = text.split_whitespace().map(pair).collect();
    pairs.map(Defaults).ok_or_else(|| "expected pairs of ID:VALUE, such as '0:64 3:true'".to_owned())
}

fn parse_groups(text: &str) -> Result<[u32; 3], String> {
    let counts: Result<Vec<u32>, _> = text.split(',').map(|count| count.trim().parse()).collect();
    match counts.as_deref() {
        Ok(&[x]) => Ok([x, 1, 1]),
        Ok(&[x, y]) => Ok([x, y, 1]),
        Ok(&[x, y, z]) => Ok([x, y, z]),
        _ => Err("expected one to three counts, such as 4 or 8,8,1".to_owned()),
    }
}

fn parse_buffer(text: &str) -> Result<(u32, u32, PathBuf), String> {
    let parse = || {
        let (slot, file) = text.split_once('=')?;
        let (set, binding) = slot.split_once(':')?;
        Some((set.parse().ok()?, binding.parse().ok()?, file.into()))
    };
    parse().ok_or_else(|| "expected SET:BINDING=FILE, such as 0:1=input.bin".to_owned())
}
