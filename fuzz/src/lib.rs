//! What the fuzz targets share. `docs/robustness.md` says how to run them.

pub mod mutate;

use std::collections::BTreeSet;
use std::panic;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

/// Where `PRISMC_FUZZ_FAULTS` asks to keep an input for each place that panics.
static FAULTS: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let folder = std::env::var_os("PRISMC_FUZZ_FAULTS")?;
    panic::set_hook(Box::new(|info| *LAST_PANIC.lock().unwrap() = info.to_string()));
    Some(folder.into())
});
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
static SEEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Tests one input. A panic ends the fuzzer, unless faults are being collected.
pub fn attempt(input: &[u8], test: fn(&[u8])) {
    let Some(folder) = &*FAULTS else { return test(input) };
    if panic::catch_unwind(|| test(input)).is_ok() {
        return;
    }
    let message = LAST_PANIC.lock().unwrap().clone();
    // The place and the wording tell faults apart. Numbers in the wording do not.
    let (place, wording) = message.split_once('\n').unwrap_or((&message, ""));
    let place = place.rsplit("crates/").next().unwrap_or(place).replace(|c: char| !c.is_alphanumeric(), "-");
    let name = place + &String::from_iter(wording.chars().filter(char::is_ascii_alphabetic).take(48));
    if SEEN.lock().unwrap().insert(name.clone()) {
        eprintln!("fault {name}: {message}");
        std::fs::write(folder.join(name), input).unwrap();
    }
}

/// An error is a right answer to bad input, unless it is about prismc itself.
#[track_caller]
pub fn unless_refused<T>(result: Result<T, impl ToString>) -> Option<T> {
    let message = match result {
        Ok(value) => return Some(value),
        Err(error) => error.to_string(),
    };
    match message.split_once("internal error: ") {
        Some((_, fault)) => panic!("{fault}"),
        None => None,
    }
}
