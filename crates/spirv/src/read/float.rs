//! Which freedoms float arithmetic has.

use prismc_ir::{Flags, Scalar};
use spirv::{Decoration, ExecutionMode};

use super::Reader;
use crate::Result;
use crate::binary::Instruction;
use crate::error::{error, unsupported};
use crate::opcodes::{FAST_MATH, width_index};

/// The freedoms that an `FPFastMathMode` operand grants.
fn granted(mode: u32) -> Flags {
    let mode = spirv::FPFastMathMode::from_bits_retain(mode);
    if mode.contains(spirv::FPFastMathMode::FAST) {
        return Flags::FAST;
    }
    FAST_MATH.iter().filter(|(bits, _)| mode.contains(*bits)).map(|&(_, flags)| flags).collect()
}

impl Reader<'_> {
    /// Applies an execution mode that concerns floats.
    pub(super) fn float_mode(&mut self, mode: ExecutionMode, inst: Instruction) -> Result<()> {
        let width =
            |scalar: Option<Scalar>| scalar.and_then(width_index).ok_or_else(|| error!("{mode:?} needs a float"));
        let taken = match mode {
            ExecutionMode::FPFastMathDefault => {
                let index = width(Some(self.types[self.ty(inst.word(2)?)?].leaf.scalar))?;
                let is_default = |other: &&Instruction| other.operands.starts_with(&inst.operands[..2]);
                // Once one width has a default, the others have no freedom unless they get one too.
                if self.module.preamble.iter().find(is_default).is_some_and(|first| first.at == inst.at) {
                    self.origin.default_freedoms = [Flags::empty(); 3];
                }
                self.origin.default_freedoms[index] = granted(self.literal(inst.word(3)?)?);
                return Ok(());
            }
            ExecutionMode::ContractionOff => {
                self.origin.default_freedoms = [Flags::empty(); 3];
                return Ok(());
            }
            ExecutionMode::SignedZeroInfNanPreserve => Flags::NO_NAN | Flags::NO_INF | Flags::NO_SIGNED_ZERO,
            ExecutionMode::DenormPreserve => {
                self.shader.keeps_denormals |= inst.word(2)? == 32;
                // Other formulas pass through operations that flush.
                Flags::APPROXIMATE
            }
            ExecutionMode::DenormFlushToZero | ExecutionMode::RoundingModeRTZ if self.options.for_spirv => Flags::FAST,
            ExecutionMode::DenormFlushToZero | ExecutionMode::RoundingModeRTZ => {
                unsupported!("the float mode {mode:?}")
            }
            _ => return Ok(()),
        };
        self.origin.default_freedoms[width(Scalar::float(inst.word(2)?))?] -= taken;
        Ok(())
    }

    /// Sets the freedoms of what is emitted next from the decorations of a result.
    #[inline]
    pub(super) fn set_freedoms(&mut self, result: u32) {
        self.freedoms = self.origin.default_freedoms;
        let (mut kept, mut added) = (Flags::FAST, Flags::empty());
        for decorated in self.module.decorations(result) {
            match decorated.kind {
                Decoration::RelaxedPrecision => added = Flags::RELAXED,
                Decoration::NoContraction => kept = Flags::empty(),
                Decoration::FPFastMathMode => self.freedoms = [granted(decorated.value()); 3],
                _ => {}
            }
        }
        self.freedoms = self.freedoms.map(|flags| flags & kept);
        self.freedoms[1] |= added;
    }

    /// Takes freedoms from the rest of the present instruction.
    pub(super) fn withhold(&mut self, freedoms: Flags) {
        self.freedoms = self.freedoms.map(|flags| flags - freedoms);
    }

    /// The flags of the present instruction's arithmetic on this scalar.
    #[inline]
    pub(super) fn float_flags(&self, scalar: Scalar) -> Flags {
        width_index(scalar).map_or(Flags::empty(), |index| self.freedoms[index])
    }
}
