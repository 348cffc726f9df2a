//! Standard output, standard error and output files.

use std::fmt::Display;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use crate::Failure;

/// Writes to standard output.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::Message(format!("standard output: {error}")),
    })
}

/// Writes a line to standard error. There is nowhere to report that this failed.
pub fn note(message: impl Display) {
    let _ = writeln!(io::stderr().lock(), "{message}");
}

pub fn error(message: impl Display) {
    note(format_args!("error: {message}"));
}

pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

/// Refuses to write over an input.
pub fn spare(input: &Path, output: &Path) -> Result<(), Failure> {
    match (input.canonicalize(), output.canonicalize()) {
        (Ok(read), Ok(written)) if read == written => {
            Err(Failure::Usage(format!("{}: the output would replace an input", output.display())))
        }
        _ => Ok(()),
    }
}

/// Only on a terminal, and as `NO_COLOR` and `CLICOLOR_FORCE` say.
pub fn wants_colour(path: &Path) -> bool {
    is_stdout(path) && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// Writes text to a file, or to standard output for `-`.
pub fn write_text(path: &Path, text: &str) -> Result<(), Failure> {
    if is_stdout(path) { print(text) } else { write_file(path, text.as_bytes()) }
}

/// Writes bytes to a file, or to standard output for `-` unless that is a terminal.
pub fn write_binary(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    match is_stdout(path) {
        true if io::stdout().is_terminal() => {
            Err(Failure::Usage("the output is binary: name a file with -o".to_owned()))
        }
        true => print(bytes),
        false => write_file(path, bytes),
    }
}

/// Replaces a file all at once, so that a failure leaves what was there.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    replace(path, bytes).map_err(|error| Failure::in_file(path, error))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (path, permissions) = match fs::metadata(path) {
        // A device or a pipe, such as /dev/null, must be written to and not replaced.
        Ok(existing) if !existing.is_file() => return fs::write(path, bytes),
        Ok(existing) => (fs::canonicalize(path)?, Some(existing.permissions())),
        Err(_) => (std::path::absolute(path)?, None),
    };
    // Opened like any new file, so that it gets the usual permissions and not those of a temporary one.
    let mut file =
        tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |name| fs::File::create_new(name))?;
    file.write_all(bytes)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    file.persist(&path)?;
    Ok(())
}
