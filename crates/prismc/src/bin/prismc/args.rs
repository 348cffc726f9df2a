//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use prismc::{Options, Target};

use crate::Failure;

/// An optimizing GPU shader compiler and offline analyzer.
///
/// It reads SPIR-V, GLSL, WGSL and its own IR as text.
#[derive(Parser)]
#[command(version)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print what shaders cost, measured on their machine code
    Stats(StatsArgs),
    /// Compile one shader to machine code
    Compile(CompileArgs),
    /// Print raw machine code as assembly
    Disasm(DisasmArgs),
    /// Write a shader as SPIR-V, optimized with -O
    Opt(OptArgs),
    /// Run a compute shader in a target's simulator or in the interpreter
    Run(RunArgs),
    /// Compare what the compiler makes of shaders with the shaders themselves, on seeded inputs
    Check(CheckArgs),
    /// List the targets
    Targets,
    /// List the passes that --disable and --print-after take
    Passes,
}

#[derive(Args)]
pub struct StatsArgs {
    /// A GPU to compile for; may be repeated [default: all]
    #[arg(short, long = "target", value_name = "TARGET")]
    pub targets: Vec<Target>,
    /// How to print the statistics
    #[arg(long, value_enum, default_value = "table")]
    pub format: StatsFormat,
    #[command(flatten)]
    pub batch: BatchArgs,
    #[command(flatten)]
    pub shader: ShaderArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum StatsFormat {
    Table,
    Jsonl,
    Csv,
}

#[derive(Args)]
pub struct CompileArgs {
    /// The GPU to compile for
    #[arg(short, long)]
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
    #[arg(short, long)]
    pub target: Target,
    /// Raw machine code, as `compile --emit bin` writes it
    pub file: PathBuf,
    /// The subgroup size that the code was compiled for [default: the target's]
    #[arg(long, value_name = "LANES")]
    pub subgroup_size: Option<u32>,
}

#[derive(Args)]
#[command(args_override_self = true)]
#[command(after_help = "spirv-opt's other flags are taken too: -Os, -Oconfig=FILE, and those of its single passes.")]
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
#[derive(Clone)]
pub struct Defaults(pub Vec<(u32, String)>);

#[derive(Clone, Copy, ValueEnum)]
pub enum OptOutput {
    /// A SPIR-V module
    Spv,
    /// The IR as text
    Ir,
}

#[derive(Args)]
pub struct RunArgs {
    /// The compute shader
    pub file: PathBuf,
    /// The GPU to simulate [default: none, the interpreter runs the IR]
    #[arg(short, long)]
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
    /// A GPU whose code to simulate; may be repeated [default: all, or none with --device]
    #[arg(short, long = "target", value_name = "TARGET")]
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

#[derive(Args)]
#[command(next_help_heading = "Shader options")]
pub struct ShaderArgs {
    /// Define a GLSL macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Search a folder for GLSL includes
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// The stage (vert, frag, comp, ...) of GLSL whose name does not tell it, or of the entry points to take
    #[arg(long)]
    stage: Option<String>,
    /// Take only the entry point of this name
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Set a specialization constant, or a WGSL override by id or name
    #[arg(long, value_name = "ID=VALUE", value_parser = parse_assignment)]
    spec: Vec<(String, String)>,
    /// The lanes in a subgroup, such as 32 or 64 [default: the target's choice]
    #[arg(long, value_name = "LANES")]
    subgroup_size: Option<u32>,
    /// Turn off an optimization (see `prismc passes`)
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    disable: Vec<String>,
    /// Use none of the freedoms that Vulkan gives floats, such as regrouping and fusing
    #[arg(long)]
    exact_floats: bool,
    /// Print the IR to standard error each time a pass has run
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    print_after: Vec<String>,
}

impl ShaderArgs {
    pub fn options(&self) -> Result<Options, Failure> {
        let usage = |error: prismc::Error| Failure::Usage(error.to_string());
        let mut options = Options::new().verify(std::env::var_os("PRISMC_VERIFY").is_some());
        options = options.exact_floats(self.exact_floats);
        options = self.defines.iter().fold(options, Options::define);
        options = self.include_dirs.iter().fold(options, Options::include_dir);
        options = self.entry.iter().fold(options, Options::entry);
        options = self.subgroup_size.into_iter().fold(options, Options::subgroup_size);
        options = self.spec.iter().fold(options, |options, (id, value)| options.specialize(id, value));
        options = self.stage.iter().try_fold(options, |options, stage| options.stage(stage)).map_err(usage)?;
        options = self.disable.iter().try_fold(options, |options, pass| options.disable(pass)).map_err(usage)?;
        for pass in &self.print_after {
            let name = pass.clone();
            let print = move |ir: &str| crate::output::note(format_args!("# after {name}\n{ir}"));
            options = options.after_pass(pass, print).map_err(usage)?;
        }
        Ok(options)
    }

    /// Whether compiling prints, so that shaders must be compiled one at a time to keep their order.
    pub fn prints(&self) -> bool {
        !self.print_after.is_empty()
    }
}

/// The targets that were named, each once and in the registry's order; all of them if none was.
pub fn chosen(targets: &[Target]) -> Vec<Target> {
    Target::all().filter(|target| targets.is_empty() || targets.contains(target)).collect()
}

fn parse_assignment(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((id, value)) if !id.is_empty() && !value.is_empty() => Ok((id.to_owned(), value.to_owned())),
        _ => Err("expected ID=VALUE, such as 0=64".to_owned()),
    }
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
