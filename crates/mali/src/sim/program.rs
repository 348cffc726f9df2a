//! Decodes a program, and checks the rules that hold whichever way it runs.

use prismc_workload::RunError;

use super::{Result, fault};
use crate::Gpu;
use crate::abi::{HALF_THE_REGISTERS, Part};
use crate::isa::{Architecture, BARRIER_SLOT, Decoded, Inst, Name, Program, Source, Step, Traits, bifrost, valhall};

pub(super) struct Loaded {
    pub code: Program,
    pub architecture: Architecture,
    /// Where it starts in the shader's bytes.
    pub start: usize,
    /// The registers that its threads have, as a mask.
    pub registers: u64,
}

impl Loaded {
    pub fn new(bytes: &[u8], part: &Part, gpu: &Gpu) -> Result<Self> {
        let registers = match part.work_registers {
            64 => u64::MAX,
            32 if gpu.can_halve_registers() => HALF_THE_REGISTERS,
            count => return Err(fault!("{} has no threads of {count} registers", gpu.name)),
        };
        let architecture = gpu.architecture();
        let own = bytes.get(part.code.clone()).ok_or_else(|| fault!("the bytes {:?} are not there", part.code))?;
        let code = architecture.decode(own).map_err(|error| fault!("{error}"))?;
        let program = Self { code, architecture, start: part.code.start, registers };
        for step in &program.code.steps {
            let insts = program.code.insts_of(step);
            for (index, decoded) in insts.iter().enumerate() {
                let checked = match architecture {
                    Architecture::Bifrost => check_place_in_clause(insts, index),
                    Architecture::Valhall => check_uniforms(&decoded.inst),
                };
                let checked = checked.and_then(|()| check_slot(&decoded.inst, step, architecture));
                checked.map_err(|error| program.locate(error, step, decoded))?;
            }
        }
        Ok(program)
    }

    /// Says in a fault which instruction it is about.
    #[cold]
    pub fn locate(&self, error: RunError, step: &Step, decoded: &Decoded) -> RunError {
        let RunError::Fault(why) = error else { return error };
        fault!("at byte {:#x}, `{}`: {why}", self.start + step.offset as usize, decoded.text(self.architecture, step))
    }
}

fn check_uniforms(inst: &Inst) -> Result<()> {
    match valhall::can_read(inst.name(), &inst.sources) {
        true => Ok(()),
        false => Err(fault!("reads more uniforms and constants than one instruction can")),
    }
}

fn check_slot(inst: &Inst, step: &Step, architecture: Architecture) -> Result<()> {
    let slot = step.control.slot;
    let is_allowed = match inst.name() {
        Name::Barrier => slot == BARRIER_SLOT,
        Name::AlphaTest | Name::DepthStencil => slot == 0,
        name if name.message().is_none() => true,
        _ if architecture == Architecture::Bifrost => slot < bifrost::GENERAL_SLOTS,
        _ => slot < valhall::GENERAL_SLOTS,
    };
    if is_allowed { Ok(()) } else { Err(fault!("cannot signal slot {slot}")) }
}

fn check_place_in_clause(clause: &[Decoded], index: usize) -> Result<()> {
    use Name::*;
    let Decoded { inst, form, .. } = &clause[index];
    let (is_add, fma) = (index % 2 == 1, &clause[index & !1].inst);
    if form.traits.contains(Traits::LAST) && index + 1 != clause.len() {
        return Err(fault!("must be in the last tuple of its clause"));
    }
    if index < 2 && inst.sources.iter().any(|source| matches!(source, Source::PreviousFma | Source::PreviousAdd)) {
        return Err(fault!("no result is passed on from one clause to the next"));
    }
    let is_atomic = fma.name().names_atomic();
    let is_paired = match inst.name() {
        _ if !is_add => true,
        AtomicPaired => is_atomic,
        CubeFacePaired => fma.name() == CubeMajor,
        SegmentAdd => fma.name() == SegmentAdd,
        _ => !is_atomic,
    };
    if is_paired { Ok(()) } else { Err(fault!("cannot share a tuple with {}", clause[index - 1].form.mnemonic)) }
}
