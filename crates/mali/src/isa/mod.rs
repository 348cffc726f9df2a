//! The instruction sets of Bifrost and Valhall.
//!
//! Both decode to the same [`Inst`], whose modifiers are kept by meaning. So selection, the simulator and the
//! statistics serve both, and only the encodings and the rules for issuing differ.

pub mod bifrost;
mod inst;
mod listing;
mod modifiers;
mod opcode;
mod table;
pub mod valhall;

pub use inst::*;
pub use listing::list;
pub(crate) use listing::{control_text, uniform_name};
pub use modifiers::*;
pub use opcode::*;
pub(crate) use table::{Form, Table, Traits, Unit};

use prismc_machine::target::TargetError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    Bifrost,
    Valhall,
}

impl Architecture {
    pub(crate) fn table(self) -> &'static Table {
        match self {
            Self::Bifrost => &bifrost::TABLE,
            Self::Valhall => &valhall::TABLE,
        }
    }

    /// Decodes one program, up to its padding or the end of the bytes.
    pub fn decode(self, code: &[u8]) -> Result<Program, TargetError> {
        let program = match self {
            Self::Bifrost => bifrost::decode(code),
            Self::Valhall => valhall::decode(code),
        };
        program.map_err(|(offset, why)| TargetError::BadCode(format!("at byte {offset:#x}: {why}")))
    }
}

/// Where decoding stopped, and why.
type DecodeError = (u32, String);

/// An instruction that the compiler made, and that the hardware does not have.
fn illegal(inst: &Inst, why: &str) -> TargetError {
    TargetError::Internal(format!("{why}: {inst:?}"))
}

fn check_span(span: Span) -> Result<Span, String> {
    if span.registers().end <= 64 { Ok(span) } else { Err("the staging registers pass r63".into()) }
}
