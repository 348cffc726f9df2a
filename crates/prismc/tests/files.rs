//! The file tests: each shader or IR file under `tests/files` is one.
//!
//! A comment line such as `// RUN: compile -t rdna2 %s` (in IR text, `# RUN: ...`) gives the command's arguments, with
//! `%s` for the file; there may be several. What they print must equal the file beside it whose name ends in
//! `.expected`. `UPDATE_EXPECTED=1 cargo test --test files` writes those files.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

/// Each command, what it printed, and its exit status unless that is 0.
fn transcript(path: &Path) -> Result<String, Failed> {
    let text = fs::read_to_string(path)?;
    let name = path.file_name().and_then(|name| name.to_str()).ok_or("the file's name is not text")?;
    let mut transcript = String::new();
    for line in text.lines().filter_map(|line| line.strip_prefix("// RUN:").or(line.strip_prefix("# RUN:"))) {
        let arguments: Vec<_> = line.split_whitespace().map(|argument| argument.replace("%s", name)).collect();
        let output = Command::new(env!("CARGO_BIN_EXE_prismc"))
            .args(&arguments)
            .current_dir(path.parent().ok_or("the file is in no folder")?)
            .env("PRISMC_VERIFY", "1")
            .output()?;
        let (stdout, stderr) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
        if stderr.contains("internal error") {
            return Err(stderr.into());
        }
        write!(transcript, "$ prismc {}\n{stderr}{stdout}", arguments.join(" "))?;
        if !output.status.success() {
            writeln!(transcript, "[exit {}]", output.status.code().ok_or("the command was killed")?)?;
        }
    }
    if transcript.is_empty() { Err("the file has no RUN line".into()) } else { Ok(transcript) }
}

fn run(path: &Path) -> Result<(), Failed> {
    let actual = transcript(path)?;
    let mut expected_path = path.as_os_str().to_owned();
    expected_path.push(".expected");
    if std::env::var_os("UPDATE_EXPECTED").is_some_and(|setting| setting == "1") {
        return Ok(fs::write(expected_path, actual)?);
    }
    let expected = fs::read_to_string(expected_path)
        .map_err(|error| format!("no expected output ({error}); it would be:\n{actual}"))?;
    if actual == expected {
        return Ok(());
    }
    let difference =
        similar::TextDiff::from_lines(&expected, &actual).unified_diff().header("expected", "actual").to_string();
    Err(format!("{difference}If this is right, run with UPDATE_EXPECTED=1.").into())
}

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let paths = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(|found| found.unwrap().into_path());
    let trials = paths
        .filter(|path| prismc::Source::is_shader_name(path))
        .map(|path| Trial::test(path.strip_prefix(&root).unwrap().display().to_string(), move || run(&path)));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
