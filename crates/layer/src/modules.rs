//! What the layer does with a module: capture it, optimize it, and log how that went.

#![forbid(unsafe_code)]

use std::fmt::Display;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, panic};

use prismc_spirv_opt::Options;

static SEEN: AtomicU64 = AtomicU64::new(0);
static PASSED_ON: AtomicU64 = AtomicU64::new(0);

/// The words to give the driver, or `None` for the original's.
pub(crate) fn optimize(words: &[u32]) -> Option<Vec<u32>> {
    let mut hasher = DefaultHasher::new();
    words.hash(&mut hasher);
    let name = format!("{:016x}.spv", hasher.finish());
    if let Some(folder) = env::var_os("PRISMC_LAYER_CAPTURE")
        && let Err(error) = capture(folder.as_ref(), &name, words)
    {
        complain(format_args!("{name}: cannot be captured in {}: {error}", folder.display()));
    }
    let seen = SEEN.fetch_add(1, Ordering::Relaxed) + 1;
    match attempt(words) {
        Ok(optimized) => {
            log(format_args!("{name}: optimized from {} to {} words", words.len(), optimized.len()));
            Some(optimized)
        }
        Err(reason) => {
            let passed_on = PASSED_ON.fetch_add(1, Ordering::Relaxed) + 1;
            complain(format_args!("{name}: passed on unchanged ({passed_on} of {seen} modules): {reason}"));
            None
        }
    }
}

/// A panic must not reach the application.
fn attempt(words: &[u32]) -> Result<Vec<u32>, String> {
    let options = Options::new().exact_floats(env::var_os("PRISMC_LAYER_EXACT_FLOATS").is_some_and(|on| on == "1"));
    let work = || prismc_spirv_opt::optimize(words, &options).map_err(|error| error.to_string());
    panic::catch_unwind(work).unwrap_or_else(|_| Err("internal error".to_owned()))
}

fn capture(folder: &Path, name: &str, words: &[u32]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(&Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())))?;
    file.persist(folder.join(name))?;
    Ok(())
}

/// Appends a line to the log, in one write so that processes can share the file. Says whether there is a log.
fn log(message: impl Display) -> bool {
    let file = env::var_os("PRISMC_LAYER_LOG").map(|path| File::options().create(true).append(true).open(path));
    file.is_some_and(|file| file.and_then(|mut file| file.write_all(format!("{message}\n").as_bytes())).is_ok())
}

/// Logs a problem, on standard error if there is no log.
fn complain(message: impl Display) {
    if !log(&message) {
        let _ = writeln!(io::stderr(), "prismc layer: {message}");
    }
}
