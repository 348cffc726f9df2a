//! Times each phase of optimizing SPIR-V, on one thread, and compares sizes.
//!
//!     cargo run --release -p prismc-spirv --example phases -- [--out FOLDER] MODULE...

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use prismc_spirv::{Module, ReadOptions};

const PHASES: [&str; 4] = ["index", "read", "optimize", "write"];

fn rewrite(words: &[u32], times: &mut [Duration; PHASES.len()]) -> prismc_spirv::Result<Vec<u32>> {
    let mut last = Instant::now();
    let mut end_phase = |phase: usize| times[phase] += std::mem::replace(&mut last, Instant::now()).elapsed();
    let module = Module::parse(words)?;
    end_phase(0);
    let mut programs = Vec::new();
    for entry in 0..module.entry_points().len() {
        let mut program = module
            .read(entry, &ReadOptions { keep_specialization: true, for_spirv: true, ..ReadOptions::default() })?;
        end_phase(1);
        prismc_opt::optimize(&mut program.shader, &Default::default());
        end_phase(2);
        programs.push(program);
    }
    let output = module.write(&programs, Default::default());
    end_phase(3);
    output
}

/// Modules of one name from different folders stay apart.
fn output_name(path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    parts[parts.len().saturating_sub(3)..].join("_")
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args_os().skip(1).map(PathBuf::from).peekable();
    let folder = args.next_if(|arg| arg == "--out").and_then(|_| args.next());
    let (mut times, mut modules, mut words_in, mut words_out) = ([Duration::ZERO; PHASES.len()], 0, 0, 0);
    for path in args {
        let words = prismc_spirv::words(&std::fs::read(&path)?)?;
        let output = match rewrite(&words, &mut times) {
            Ok(output) => output,
            Err(error) => {
                eprintln!("{}: {error}", path.display());
                continue;
            }
        };
        (modules, words_in, words_out) = (modules + 1, words_in + words.len(), words_out + output.len());
        if let Some(folder) = &folder {
            let bytes: Vec<u8> = output.iter().flat_map(|word| word.to_le_bytes()).collect();
            std::fs::write(folder.join(output_name(&path)), bytes)?;
        }
    }
    println!("{modules} modules, {words_in} words in, {words_out} words out");
    for (phase, time) in PHASES.iter().zip(times) {
        println!("{phase:>10} {:8.1} ms", 1e3 * time.as_secs_f64());
    }
    Ok(())
}
