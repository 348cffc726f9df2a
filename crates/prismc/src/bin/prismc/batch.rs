//! Working through many shaders: in parallel, with results in order, and on past those that fail.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressStyle};
use prismc::Source;
use rayon::iter::{ParallelBridge, ParallelIterator};

use crate::Failure;
use crate::args::{BatchArgs, ShaderArgs};

/// With this much, the library need not map a stack for each shader. Only the pages that are used cost memory.
const STACK_BYTES: usize = 64 << 20;

thread_local! {
    static LAST_PANIC: Cell<String> = const { Cell::new(String::new()) };
}

/// Keeps the message of a panic for [`guarded`] to report. With `RUST_BACKTRACE` set, it is also printed as usual.
pub fn capture_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        LAST_PANIC.set(info.to_string().replace('\n', " "));
        if std::env::var_os("RUST_BACKTRACE").is_some_and(|setting| setting != "0") {
            usual(info);
        }
    }));
}

/// Does some work on a file, and turns a panic into an error.
pub fn guarded<T, E: From<String>>(path: &Path, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(format!("{}: internal error: prismc {}", path.display(), LAST_PANIC.take()).into()))
}

/// A shader's file, or a path that could not be searched.
pub struct Input {
    pub path: PathBuf,
    problem: Option<String>,
}

/// A file itself, or the shaders under a folder in sorted order.
fn inputs_at(path: &Path, takes: &dyn Fn(&Path) -> bool) -> Vec<Input> {
    let failed = |path: &Path, problem: &dyn std::fmt::Display| Input {
        path: path.to_owned(),
        problem: Some(format!("{}: {problem}", path.display())),
    };
    if !path.is_dir() {
        return vec![Input { path: path.to_owned(), problem: None }];
    }
    let mut inputs = Vec::new();
    for found in walkdir::WalkDir::new(path).sort_by_file_name() {
        match found {
            Ok(found) if takes(found.path()) && found.path().is_file() => {
                inputs.push(Input { path: found.into_path(), problem: None });
            }
            Ok(_) => {}
            Err(error) => inputs.push(failed(error.path().unwrap_or(path), &error)),
        }
    }
    if inputs.is_empty() {
        inputs.push(failed(path, &"the folder holds no shader"));
    }
    inputs
}

pub struct Batch {
    inputs: Vec<Input>,
    jobs: usize,
}

/// Results that are ready, waiting for those before them.
struct InOrder<T, F> {
    next: usize,
    waiting: BTreeMap<usize, T>,
    report: F,
}

impl Batch {
    pub fn new(batch: &BatchArgs, shader: &ShaderArgs) -> Self {
        Self::of(batch, shader, |path| Source::is_shader_name(path))
    }

    /// With those files of a folder that `takes` accepts.
    pub fn of(batch: &BatchArgs, shader: &ShaderArgs, takes: impl Fn(&Path) -> bool) -> Self {
        let inputs: Vec<_> = batch.paths.iter().flat_map(|path| inputs_at(path, &takes)).collect();
        let wanted = batch.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        Self { jobs: if shader.prints() { 1 } else { wanted.min(inputs.len()) }, inputs }
    }

    /// Calls `work` for each file on any thread, and `report` with the results in order. It stops if `report` fails.
    pub fn run<T: Send>(
        &self,
        work: impl Fn(&Path) -> Result<T, String> + Sync,
        report: impl FnMut(&Path, Result<T, String>) -> Result<(), Failure> + Send,
    ) -> Result<(), Failure> {
        // It draws nothing unless standard error is a terminal.
        let progress = match self.inputs.len() {
            1 => ProgressBar::hidden(),
            count => ProgressBar::new(count as u64),
        };
        progress
            .set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left").expect("a valid template"));
        let results = Mutex::new(InOrder { next: 0, waiting: BTreeMap::new(), report });
        let each = |(index, input): (usize, &Input)| {
            let result = input.problem.clone().map_or_else(|| guarded(&input.path, || work(&input.path)), Err);
            progress.inc(1);
            let results = &mut *results.lock().expect("reporting does not panic");
            results.waiting.insert(index, result);
            while let Some(result) = results.waiting.remove(&results.next) {
                progress.suspend(|| (results.report)(&self.inputs[results.next].path, result))?;
                results.next += 1;
            }
            Ok(())
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.jobs).stack_size(STACK_BYTES).build();
        let pool = pool.map_err(|error| format!("cannot start {} threads: {error}", self.jobs))?;
        let finished = pool.install(|| self.inputs.iter().enumerate().par_bridge().try_for_each(each));
        progress.finish_and_clear();
        finished
    }
}
