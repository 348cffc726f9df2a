//! What one step of the pipeline works with.

use std::cell::Cell;

use prismc_ir::Flags;

use crate::{Pass, PassSet, Remarks, TargetOptions};

/// How far along the pipeline a sweep is, which decides the rules that apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// As `Main`, but integer divisions stay whole, since their divisors may yet become constants, and so do roots,
    /// powers of two, logarithms and fractions.
    Early,
    /// Towards canonical forms. For a machine target, arithmetic is already split and expanded.
    Main,
    /// Towards the target's instructions, in forms that the main rules would undo.
    Late,
}

/// How much of the arithmetic a sweep simplifies. Less will do if the rules have already seen the code, and will again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    /// Only that whose operands have become something else.
    Changes,
    /// That, and it merges equal instructions and tries the `late` rules in their phase.
    ChangesAndRepeats,
    Everything,
}

/// How far lowering may grow a shader. It can turn one instruction into hundreds.
#[derive(Debug)]
pub(crate) struct Room {
    pub instructions: usize,
    /// A sweep has left out the rest of the shader, which must then be refused.
    pub ran_out: Cell<bool>,
}

/// What a sweep or a pass may do.
#[derive(Clone, Copy, Debug)]
pub struct Config<'a> {
    pub target: &'a TargetOptions,
    pub disabled: PassSet,
    pub phase: Phase,
    pub(crate) effort: Effort,
    /// The freedoms that rules may use, where an instruction has them.
    pub(crate) freedoms: Flags,
    pub(crate) remarks: Option<&'a Remarks>,
    pub(crate) room: Option<&'a Room>,
}

impl<'a> Config<'a> {
    /// For a sweep that simplifies everything.
    pub fn new(target: &'a TargetOptions, disabled: PassSet, phase: Phase) -> Self {
        Self {
            target,
            disabled,
            phase,
            effort: Effort::Everything,
            freedoms: Flags::FREEDOMS,
            remarks: None,
            room: None,
        }
    }

    /// Whether `pass` is turned on.
    #[inline]
    pub fn runs(&self, pass: Pass) -> bool {
        !self.disabled.contains(pass)
    }
}
