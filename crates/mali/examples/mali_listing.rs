//! Lists programs, one a line in hexadecimal on standard input, and checks that each encodes back to what it means.
//!
//!     mali_listing bifrost|valhall

use std::error::Error;

use prismc_mali::isa::{self, Architecture, Inst, Program, bifrost, valhall};

fn encode(program: &Program, architecture: Architecture) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut bytes = Vec::new();
    for step in &program.steps {
        let insts = Vec::from_iter(program.insts_of(step).iter().map(|decoded| decoded.inst));
        match architecture {
            Architecture::Valhall => bytes.extend(valhall::encode(&insts[0], step.control)?.to_le_bytes()),
            Architecture::Bifrost => {
                bifrost::Clause { tuples: insts.as_chunks().0.to_vec(), control: step.control }
                    .encode(None, &mut bytes)?;
            }
        }
    }
    Ok(bytes)
}

fn listing(line: &str, architecture: Architecture) -> Result<String, Box<dyn Error>> {
    let bytes = (0..line.len()).step_by(2).map(|at| u8::from_str_radix(&line[at..at + 2], 16));
    let program = architecture.decode(&bytes.collect::<Result<Vec<_>, _>>()?)?;
    let again = architecture.decode(&encode(&program, architecture)?)?;
    let is_same = |a: &Inst, b: &Inst| a == b || a.commuted() == Some(*b);
    if let Some((old, new)) = program.insts.iter().zip(&again.insts).find(|(old, new)| !is_same(&old.inst, &new.inst)) {
        return Err(format!("{:?} comes back as {:?}", old.inst, new.inst).into());
    }
    if !program.steps.iter().map(|step| step.control).eq(again.steps.iter().map(|step| step.control)) {
        return Err("the flow control comes back changed".into());
    }
    let mut text = String::new();
    isa::list(&program, architecture, &mut text)?;
    Ok(text)
}

fn main() -> Result<(), Box<dyn Error>> {
    let architecture = match std::env::args().nth(1).as_deref() {
        Some("bifrost") => Architecture::Bifrost,
        Some("valhall") => Architecture::Valhall,
        _ => return Err("usage: mali_listing bifrost|valhall".into()),
    };
    for line in std::io::stdin().lines() {
        println!("{}===", listing(&line?, architecture).unwrap_or_else(|error| format!("error: {error}\n")));
    }
    Ok(())
}
