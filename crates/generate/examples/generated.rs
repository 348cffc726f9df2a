//! Compares generated programs on the interpreter, the simulators and a Vulkan device.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use prismc_generate::{Difference, Executors, Program, program, reduce};
use rayon::prelude::*;

#[derive(Parser)]
struct Arguments {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    start: u64,
    /// How many seeds to run
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// Also run on the Vulkan device
    #[arg(long)]
    device: bool,
    /// Turn off a pass
    #[arg(long, value_name = "PASS")]
    disable: Vec<String>,
    /// Shorten each failing shader before saving it
    #[arg(long)]
    reduce: bool,
    /// Where to save failing shaders, as SEED.comp
    #[arg(long, value_name = "FOLDER", default_value = "target/generated")]
    out: PathBuf,
    /// Run this shader on the inputs of the first seed, in place of the generated one
    #[arg(long, value_name = "FILE", conflicts_with = "count")]
    shader: Option<PathBuf>,
    /// Print the shader of the first seed, and run nothing
    #[arg(long)]
    print: bool,
}

/// Whether two differences may be one fault: they are alike but for their numbers.
fn alike(a: &Difference, b: &Difference) -> bool {
    let gist = |difference: &Difference| {
        let words = difference.what.split(' ').filter(|word| !word.contains(|letter: char| letter.is_ascii_digit()));
        words.take(8).collect::<String>()
    };
    a.executor == b.executor && gist(a) == gist(b)
}

fn report(arguments: &Arguments, executors: &Executors, seed: u64, program: &Program) -> std::io::Result<bool> {
    let Err(difference) = executors.compare(program) else { return Ok(true) };
    let still_fails = |shorter: &Program| executors.compare(shorter).is_err_and(|found| alike(&found, &difference));
    let saved = if arguments.reduce { &reduce(program, still_fails) } else { program };
    let path = arguments.out.join(format!("{seed}.comp"));
    std::fs::create_dir_all(&arguments.out)?;
    std::fs::write(&path, &saved.glsl)?;
    println!("seed {seed} ({}): {difference}", path.display());
    Ok(false)
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments = Arguments::parse();
    if arguments.print {
        print!("{}", program(arguments.start).glsl);
        return Ok(ExitCode::SUCCESS);
    }
    let mut executors = Executors::simulators();
    executors.device = arguments.device.then(prismc_vulkan::Device::open).transpose()?;
    for pass in &arguments.disable {
        executors.options = executors.options.disable(pass)?;
    }
    let given = arguments.shader.as_ref().map(std::fs::read_to_string).transpose()?;
    let count = if given.is_some() { 1 } else { arguments.count };

    // The differences carry the messages of panics.
    std::panic::set_hook(Box::new(|_| {}));
    let run = |seed: u64| {
        let mut program = program(seed);
        program.glsl = given.clone().unwrap_or(program.glsl);
        report(&arguments, &executors, seed, &program).map(u64::from)
    };
    let agreeing: u64 =
        (arguments.start..arguments.start.saturating_add(count)).into_par_iter().map(run).sum::<Result<_, _>>()?;

    let machines = executors.machines.iter().map(|(target, size)| format!("{target} with {size} lanes"));
    let names: Vec<String> = executors.device.iter().map(|device| device.name().to_owned()).chain(machines).collect();
    println!("{agreeing} of {count} programs agree on the interpreter, {}", names.join(", "));
    Ok(if agreeing == count { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
