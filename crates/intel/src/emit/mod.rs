//! Everything after register allocation: from instructions with registers to bytes.
//!
//! | Step | What it does |
//! |---|---|
//! | `stalls` | reorders straight code, so that something else runs while a result is on its way |
//! | `workarounds` | adds the instructions that these chips need round certain others |
//! | `jumps` | finds where each instruction of control flow goes |
//! | `scoreboard` | gives messages their tokens, and makes each instruction wait for what it depends on |
//! | `assemble` | encodes, compacts, and turns jumps into distances |

mod jumps;
mod scoreboard;
mod stalls;
#[cfg(test)]
mod tests;
mod workarounds;

use std::fmt;

use prismc_machine::target::{CodeSettings, TargetError};

use crate::Gpu;
use crate::isa::{self, Inst, Op, Program};

const FILL_STALLS: &str = "fill-stalls";
const SCOREBOARD: &str = "scoreboard";
const COMPACT: &str = "compact";

/// The steps that can be turned off, with what each does.
pub const PASSES: &[(&str, &str)] = &[
    (FILL_STALLS, "Reorder allocated instructions to cover the latency of each (Intel)"),
    (SCOREBOARD, "Wait for a message only when something depends on it"),
    (COMPACT, "Encode instructions in 8 bytes where the hardware's tables allow (Intel)"),
];

/// What [`emit`] takes.
///
/// Every instruction is legal: its width, regions, types and immediates are ones that the hardware has. Control flow is
/// `If`, `Else`, `Endif`, `Do`, `Break`, `Continue`, `While`, `Halt` and `HaltTarget`, properly nested, without
/// offsets. The last instruction ends the thread. Nothing has a scoreboard annotation, and the only `sync` is a
/// barrier's.
///
/// `emit` adds the waits, those for fences and for `cr0` included, and the workarounds. An indirect operand is taken to
/// touch every register. The last dword of `a0` must hold nothing across a message.
#[derive(Clone, Debug)]
pub struct Code {
    /// The thread's lanes.
    pub width: u8,
    pub insts: Vec<Inst>,
    /// For each instruction, the index of the trace's step that it was made from.
    pub origins: Vec<u32>,
}

impl Code {
    pub fn with_capacity(width: u8, instructions: usize) -> Self {
        Self { width, insts: Vec::with_capacity(instructions), origins: Vec::with_capacity(instructions) }
    }

    /// The same thread with no instructions yet, and room for a few more than this has.
    fn emptied(&self) -> Self {
        Self::with_capacity(self.width, self.insts.len() + self.insts.len() / 4)
    }

    pub fn push(&mut self, inst: Inst, origin: u32) {
        self.insts.push(inst);
        self.origins.push(origin);
    }

    /// For each instruction, whether a thread can reach it with all its lanes off.
    fn may_have_no_lanes(&self) -> Vec<bool> {
        let last_halt = self.insts.iter().rposition(|inst| matches!(inst.op, Op::Halt | Op::HaltTarget));
        let (mut depth, mut has_halted) = (0, false);
        let each = self.insts.iter().enumerate().map(|(index, inst)| {
            match inst.op {
                Op::If | Op::Do => depth += 1,
                Op::Endif | Op::While => depth -= 1,
                Op::Halt => has_halted = true,
                _ => {}
            }
            depth > 0 || (has_halted && Some(index) < last_halt)
        });
        each.collect()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Assembled {
    pub bytes: Vec<u8>,
    /// For each instruction in the bytes. One that `emit` added has the origin of the one that it serves.
    pub origins: Vec<u32>,
}

pub fn emit(mut code: Code, gpu: Gpu, settings: &CodeSettings) -> Result<Assembled, TargetError> {
    let observe = |pass, code: &Code| settings.observe(pass, &Lines(&code.insts, gpu));
    let ends = code.insts.last().is_some_and(Inst::ends_thread);
    if !ends || code.origins.len() != code.insts.len() {
        return Err(TargetError::Internal("the code does not end its thread, or lacks origins".into()));
    }
    if settings.runs(FILL_STALLS) {
        code = stalls::fill(&code, gpu);
        observe(FILL_STALLS, &code);
    }
    let mut code = workarounds::apply(&code, gpu)?;
    jumps::resolve(&mut code.insts)?;
    let mut code = scoreboard::annotate(&code, gpu, settings.runs(SCOREBOARD));
    jumps::resolve(&mut code.insts)?;
    observe(SCOREBOARD, &code);
    let assembled = assemble(&code, gpu, settings.runs(COMPACT))?;
    if settings.verify {
        let checked = Program::decode(gpu, &assembled.bytes).and_then(|program| program.validate());
        checked.map_err(|error| TargetError::Internal(error.to_string()))?;
    }
    Ok(assembled)
}

fn assemble(code: &Code, gpu: Gpu, compacts: bool) -> Result<Assembled, TargetError> {
    let encode = |inst: &Inst| {
        isa::encode(gpu, inst).map_err(|fault| TargetError::Internal(format!("{fault}: {}", inst.text(gpu))))
    };
    let (mut bytes, mut origins) = (Vec::with_capacity(16 * code.insts.len()), Vec::with_capacity(code.insts.len()));
    let mut offsets = Vec::with_capacity(code.insts.len());
    for (inst, &origin) in code.insts.iter().zip(&code.origins) {
        offsets.push(bytes.len());
        if inst.op != Op::Do {
            let full = encode(inst)?;
            match compacts.then(|| isa::compact(gpu, full)).flatten() {
                Some(short) => bytes.extend(short.to_le_bytes()),
                None => bytes.extend(full.to_le_bytes()),
            }
            origins.push(origin);
        }
    }
    for (inst, &offset) in code.insts.iter().zip(&offsets).filter(|(it, _)| it.op.is_control_flow() && it.op != Op::Do)
    {
        let [jip, uip] = [inst.jip, inst.uip].map(|target| offsets[target as usize] as i32 - offset as i32);
        bytes[offset..offset + 16].copy_from_slice(&encode(&Inst { jip, uip, ..*inst })?.to_le_bytes());
    }
    Ok(Assembled { bytes, origins })
}

/// Instructions whose jumps are not yet distances.
struct Lines<'a>(&'a [Inst], Gpu);

impl fmt::Display for Lines<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|inst| writeln!(f, "{}", inst.text(self.1)))
    }
}
