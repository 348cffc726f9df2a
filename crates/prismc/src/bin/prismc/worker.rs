//! Checks each file on the Vulkan device in a process of its own, so that a driver that crashes or hangs costs only
//! that file. The worker is this command again, with the same options. It prints one [`Message`] a line.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use prismc::{Device, Options, Source, Verdict};
use serde::{Deserialize, Serialize};

use crate::batch::guarded;
use crate::check::{Finding, subject};
use crate::{Failure, output};

/// The longest that one step may take, the driver's compiler included.
const STEP_TIME_LIMIT: Duration = Duration::from_secs(180);

#[derive(Serialize, Deserialize)]
enum Message {
    /// The work on an entry point starts. This is its name in findings.
    Begin(String),
    Finding(Finding),
    End,
}

fn send(message: &Message) {
    // If nobody is listening, there is nobody to tell either.
    let _ = output::print(serde_json::to_string(message).expect("a message is plain data") + "\n");
}

/// The worker's side.
pub fn serve(path: &Path, options: &Options) -> Result<(), Failure> {
    let attempt = |work: &dyn Fn() -> Result<(), prismc::Error>| {
        if let Err(error) = guarded(path, || work().map_err(|error| error.to_string())) {
            send(&Message::Finding(Finding::failure(error)));
        }
    };
    attempt(&|| {
        let (source, device) = (Source::open(path, options)?, Device::open()?);
        for entry in source.entry_points() {
            let subject = subject(path, &source, entry.name());
            send(&Message::Begin(subject.clone()));
            attempt(&|| {
                entry.check_on(&device, |done| {
                    send(&Message::Finding(Finding::new(&subject, &done.step, &done.verdict)))
                })
            });
        }
        Ok(())
    });
    send(&Message::End);
    Ok(())
}

/// Starts a worker for one file, and gathers what it finds.
pub fn check(path: &Path) -> Result<Vec<Finding>, String> {
    let command = || {
        let mut file = OsString::from("--device-worker=");
        file.push(path);
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("check").arg(file).args(std::env::args_os().skip(2));
        Ok(command)
    };
    command()
        .and_then(|mut command| supervise(&mut command, path.display().to_string(), STEP_TIME_LIMIT))
        .map_err(|error: io::Error| format!("{}: cannot run a process for the device: {error}", path.display()))
}

fn supervise(command: &mut Command, mut subject: String, time_limit: Duration) -> io::Result<Vec<Finding>> {
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
    let lines = BufReader::new(child.stdout.take().expect("the output is piped")).split(b'\n');
    let (sender, messages) = mpsc::channel();
    // Drivers and layers may print lines of their own.
    let parse = |line: Vec<u8>| serde_json::from_slice::<Message>(&line).ok();
    std::thread::spawn(move || lines.map_while(Result::ok).filter_map(parse).try_for_each(|line| sender.send(line)));

    let (mut findings, mut original_ran) = (Vec::new(), false);
    let stop = loop {
        match messages.recv_timeout(time_limit) {
            Ok(Message::Begin(next)) => (subject, original_ran) = (next, false),
            Ok(Message::Finding(finding)) => {
                findings.push(finding);
                original_ran = true;
            }
            Ok(Message::End) => break None,
            Err(stop) => break Some(stop),
        }
    };
    if stop != Some(RecvTimeoutError::Disconnected) {
        child.kill()?;
    }
    let status = child.wait()?;
    let verdict = stop.map(|stop| match stop {
        RecvTimeoutError::Timeout => Verdict::Inconclusive("time-out".into()),
        _ if original_ran => Verdict::Mismatch(format!("only the optimized module crashed the driver ({status})")),
        _ => Verdict::Inconclusive(format!("the driver crashed ({status})")),
    });
    findings.extend(verdict.map(|verdict| Finding::new(&subject, "device", &verdict)));
    Ok(findings)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::check::Grade;

    const BEGIN: &str = r#"echo '{"Begin":"a.spv"}'; echo noise from the driver"#;
    const PASS: &str = r#"echo '{"Finding":{"grade":"Passed","text":""}}'"#;

    /// The last finding of a worker that is this shell script.
    fn last_finding(script: &[&str], time_limit: Duration) -> Finding {
        let mut shell = Command::new("sh");
        supervise(shell.arg("-c").arg(script.join("; ")), String::new(), time_limit).unwrap().pop().unwrap()
    }

    #[test]
    fn a_crash_counts_against_prismc_only_after_the_original_has_run() {
        let early = last_finding(&[BEGIN, "exit 9"], STEP_TIME_LIMIT);
        assert!(early.grade == Grade::Inconclusive && early.text.starts_with("a.spv: device:"), "{}", early.text);
        assert!(last_finding(&[BEGIN, PASS, "exit 9"], STEP_TIME_LIMIT).grade == Grade::Mismatched);
        assert!(last_finding(&[BEGIN, PASS, r#"echo '"End"'"#], STEP_TIME_LIMIT).grade == Grade::Passed);
    }

    #[test]
    fn a_worker_that_hangs_is_stopped() {
        let finding = last_finding(&[BEGIN, "exec sleep 1000"], Duration::from_millis(50));
        assert!(finding.grade == Grade::Inconclusive && finding.text.ends_with("time-out"), "{}", finding.text);
    }
}
