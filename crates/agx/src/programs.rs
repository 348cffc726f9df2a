//! Finds and decodes the programs in a shader's bytes. Listings, statistics and the simulator all start here.

use std::ops::Range;

use prismc_machine::target::TargetError;

use crate::abi::{Binary, Uniform};
use crate::isa::{self, Decoded, TRAP, decode_program};

impl From<isa::Error> for TargetError {
    fn from(error: isa::Error) -> Self {
        match error {
            isa::Error::Invalid(..) => TargetError::BadCode(error.to_string()),
            isa::Error::Unencodable(..) => TargetError::Internal(error.to_string()),
        }
    }
}

/// A shader's programs. The preamble is empty if there is none.
pub struct Programs {
    pub main: Vec<Decoded>,
    pub preamble: Vec<Decoded>,
}

impl Programs {
    pub fn of(binary: &Binary) -> Result<Programs, isa::Error> {
        let decode = |range: Range<usize>| {
            let program = decode_program(binary.bytes.get(..range.end).unwrap_or_default(), range.start)?;
            let end = program.last().map_or(range.start, |last| last.offset + last.length);
            if end == range.end { Ok(program) } else { Err(isa::Error::Invalid(end, "the program ends early")) }
        };
        Ok(Programs { main: decode(binary.main.clone())?, preamble: decode(binary.preamble.clone().unwrap_or(0..0))? })
    }

    /// Takes a main program, which traps and a preamble may follow as in [`Binary::new`].
    pub fn find(code: &[u8]) -> Result<Programs, TargetError> {
        if code.is_empty() {
            return Err(TargetError::BadCode("the code has no instructions".to_owned()));
        }
        let main = decode_program(code, 0)?;
        let end = main.last().map_or(0, |last| last.offset + last.length);
        let next = end + 2 * code[end..].chunks(2).take_while(|pair| *pair == TRAP).count();
        let preamble = if code[next..].starts_with(&[0, 0]) { Vec::new() } else { decode_program(code, next)? };
        Ok(Programs { main, preamble })
    }

    pub fn listing(&self, bytes: &[u8]) -> String {
        let lines = |program: &[Decoded]| program.iter().map(|decoded| decoded.line(bytes)).collect::<String>();
        let heading = if self.preamble.is_empty() { "" } else { "preamble:\n" };
        lines(&self.main) + heading + &lines(&self.preamble)
    }
}

/// The half after the highest register that a program names.
pub fn register_halves(program: &[Decoded]) -> u16 {
    let end = |inst: &isa::Inst| inst.reads().fold(inst.writes().end, |end, halves| end.max(halves.end));
    program.iter().map(|decoded| end(&decoded.inst)).max().unwrap_or(0)
}

/// The programs, and then the uniforms that the driver sets.
pub fn listing(binary: &Binary) -> Result<String, TargetError> {
    let uniforms = binary.metadata.uniforms.iter().map(|&(half, uniform)| {
        let name = isa::Operand::uniform(half, uniform.size());
        match uniform {
            Uniform::Constant(bits, _) => format!("; {name} = {bits:#x}\n"),
            _ => format!("; {name} = {uniform:?}\n"),
        }
    });
    Ok(Programs::of(binary)?.listing(&binary.bytes) + &uniforms.collect::<String>())
}
