//! What each stage starts with, and how it ends.

mod builtin;
mod fragment;
mod input;
mod vertex;

use prismc_ir::{Slot, Stage};
use prismc_machine::Operand;

use super::{Result, Selector};

impl Selector<'_> {
    pub(super) fn epilogue(&mut self) -> Result<()> {
        match self.shader.stage {
            Stage::Vertex => self.write_vertex(),
            Stage::Fragment => self.write_fragment(),
            _ => Ok(()),
        }
    }

    fn output(&self, slot: Slot) -> Option<Operand> {
        self.outputs.iter().find(|output| output.0 == slot).map(|output| output.1)
    }
}
