//! Compares generated programs on the interpreter, the simulators and a Vulkan device.

use std::error::Error;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use clap::Parser;
use prismc::Target;
use prismc_generate::{Difference, Executors, Program, program, reduce};
use rayon::prelude::*;

/// The seeds that one process runs.
const BATCH: usize = 50;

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
    /// Run only in this target's simulator; may be repeated
    #[arg(long, short)]
    target: Vec<Target>,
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
    /// Run this range of seeds in this process
    #[arg(long, hide = true, num_args = 2)]
    worker: Vec<u64>,
}

impl Arguments {
    fn program(&self, seed: u64) -> io::Result<Program> {
        let generated = program(seed);
        let given = self.shader.as_ref().map(std::fs::read_to_string).transpose()?;
        Ok(Program { glsl: given.unwrap_or(generated.glsl), ..generated })
    }

    /// Saves a failing shader, and gives the line that reports it.
    fn save(&self, seed: u64, program: &Program, what: &str) -> io::Result<String> {
        let path = self.out.join(format!("{seed}.comp"));
        std::fs::create_dir_all(&self.out)?;
        std::fs::write(&path, &program.glsl)?;
        Ok(format!("seed {seed} ({}): {}", path.display(), what.replace('\n', " ")))
    }
}

/// Whether two differences may be one fault: they are alike but for their numbers.
fn alike(a: &Difference, b: &Difference) -> bool {
    let gist = |difference: &Difference| {
        let words = difference.what.split(' ').filter(|word| !word.contains(|letter: char| letter.is_ascii_digit()));
        words.take(8).collect::<String>()
    };
    a.executor == b.executor && gist(a) == gist(b)
}

/// Prints a line for each seed that fails, and then one with the executors' names.
fn work(arguments: &Arguments, seeds: Range<u64>) -> Result<(), Box<dyn Error>> {
    let mut executors = Executors::simulators();
    executors.machines.retain(|(target, _)| arguments.target.is_empty() || arguments.target.contains(target));
    if let Some(target) = arguments.target.iter().find(|&&target| executors.machines.iter().all(|it| it.0 != target)) {
        return Err(format!("{target} runs no compute shaders").into());
    }
    executors.device = arguments.device.then(prismc_vulkan::Device::open).transpose()?;
    for pass in &arguments.disable {
        executors.options = executors.options.disable(pass)?;
    }
    // The differences carry the messages of panics.
    std::panic::set_hook(Box::new(|_| {}));
    for seed in seeds {
        let program = arguments.program(seed)?;
        let Err(difference) = executors.compare(&program) else { continue };
        let still_fails = |shorter: &Program| executors.compare(shorter).is_err_and(|found| alike(&found, &difference));
        let saved = if arguments.reduce { &reduce(&program, still_fails) } else { &program };
        println!("{}", arguments.save(seed, saved, &difference.to_string())?);
    }
    let machines = executors.machines.iter().map(|(target, size)| format!("{target} with {size} lanes"));
    let names: Vec<String> = executors.device.iter().map(|device| device.name().to_owned()).chain(machines).collect();
    println!("{}", names.join(", "));
    Ok(())
}

/// Runs seeds in a process of their own, since a driver may crash. Gives how many fail, and the executors' names.
fn supervise(arguments: &Arguments, seeds: Range<u64>) -> io::Result<(u64, String)> {
    let output = Command::new(std::env::current_exe()?)
        .args(std::env::args_os().skip(1))
        .args(["--worker", &seeds.start.to_string(), &seeds.end.to_string()])
        .output()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    match output.status.code() {
        Some(0) => {
            let (failures, names) = printed.trim_end().rsplit_once('\n').unwrap_or(("", printed.trim_end()));
            failures.lines().for_each(|line| println!("{line}"));
            Ok((failures.lines().count() as u64, names.to_owned()))
        }
        Some(_) => Err(io::Error::other(String::from_utf8_lossy(&output.stderr))),
        None if seeds.end - seeds.start == 1 => {
            let what = format!("the process ended with {}", output.status);
            println!("{}", arguments.save(seeds.start, &arguments.program(seeds.start)?, &what)?);
            Ok((1, String::new()))
        }
        None => {
            let middle = seeds.start.midpoint(seeds.end);
            Ok(add(supervise(arguments, seeds.start..middle)?, supervise(arguments, middle..seeds.end)?))
        }
    }
}

fn add(a: (u64, String), b: (u64, String)) -> (u64, String) {
    (a.0 + b.0, a.1.max(b.1))
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments = Arguments::parse();
    if arguments.print {
        print!("{}", program(arguments.start).glsl);
        return Ok(ExitCode::SUCCESS);
    }
    if let [start, end] = arguments.worker[..] {
        work(&arguments, start..end)?;
        return Ok(ExitCode::SUCCESS);
    }
    let count = if arguments.shader.is_some() { 1 } else { arguments.count };
    let end = arguments.start.checked_add(count).ok_or("there are not so many seeds")?;
    let (failures, names) = (arguments.start..end)
        .step_by(BATCH)
        .par_bridge()
        .map(|first| supervise(&arguments, first..end.min(first.saturating_add(BATCH as u64))))
        .try_reduce(Default::default, |a, b| Ok(add(a, b)))?;
    println!("{} of {count} programs agree on the interpreter, {names}", count - failures);
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
