//! RDNA2 as the shared scheduler and allocator see it.

use std::fmt;

use prismc_machine::{self as machine, File, FileInfo, Graph, OccupancyStep, OpInfo, RegClass, Registers, SpillArea};

use crate::abi::Metadata;
use crate::emit::TEMPORARY;
use crate::isa::{Cost, Flags, Format, Modifiers, Opcode, Operand, Reg, Traits};
use crate::limits::MAX_VGPRS;
use crate::occupancy::Occupancy;

/// The payload of a machine instruction.
pub type Op = (Opcode, Modifiers);

/// The scalar register file.
pub const SGPR: File = File(0);
/// The vector register file.
pub const VGPR: File = File(1);

pub const VCC: machine::Reg = machine::Reg(Reg::VCC.0);
pub const M0: machine::Reg = machine::Reg(Reg::M0.0);
pub const EXEC: machine::Reg = machine::Reg(Reg::EXEC.0);
pub const SCC: machine::Reg = machine::Reg(Reg::SCC.0);
/// The first VGPR.
pub const V0: machine::Reg = machine::Reg(Reg::vgpr(0).0);

/// The class of `size` consecutive SGPRs.
pub const fn sgprs(size: u8) -> RegClass {
    RegClass::new(SGPR, size, if size > 2 { 4 } else { size })
}

/// The class of `size` consecutive VGPRs.
pub const fn vgprs(size: u8) -> RegClass {
    RegClass::new(VGPR, size, 1)
}

/// The kinds of state in [`OpInfo::reads`] and [`OpInfo::writes`].
mod state {
    /// Buffers and images, which may alias.
    pub const MEMORY: u8 = 1;
    pub const LDS: u8 = 2;
    pub const SCRATCH: u8 = 4;
    /// Exports and messages.
    pub const OUTPUT: u8 = 8;
    pub const ALL: u8 = MEMORY | LDS | SCRATCH | OUTPUT;
}

/// The machine, set up for one shader.
#[derive(Clone, Debug)]
pub struct Rdna2 {
    registers: Registers,
    /// A wave of 64 issues each vector instruction twice.
    passes: u8,
}

impl Rdna2 {
    /// Reads the stage, the wave size, the LDS and the shared VGPRs from `metadata`.
    pub fn new(metadata: &Metadata) -> Self {
        let steps = vgpr_steps(metadata);
        let scalar = FileInfo {
            name: "s",
            graph: Graph::Wave,
            first: machine::Reg(0),
            unit_bits: 32,
            steps: vec![OccupancyStep { units: TEMPORARY.0, waves: steps[0].waves }],
            special: vec![VCC, VCC.offset(1), M0],
            widest_move: 2,
            swap_scratch: Some(machine::Reg(TEMPORARY.0)),
            spill_area: SpillArea::Lanes { file: VGPR, lanes: metadata.wave.lanes() as u8 },
        };
        let vector = FileInfo {
            name: "v",
            graph: Graph::Lane,
            first: V0,
            unit_bits: 32,
            steps,
            special: Vec::new(),
            widest_move: 1,
            swap_scratch: None,
            spill_area: SpillArea::Memory,
        };
        let registers = Registers { files: vec![scalar, vector], exec: Some(EXEC), flag: Some(SCC) };
        Rdna2 { registers, passes: (metadata.wave.lanes() / 32) as u8 }
    }
}

/// The VGPR counts that the hardware hands out, as far as a workgroup still fits.
fn vgpr_steps(metadata: &Metadata) -> Vec<OccupancyStep> {
    let occupancy = Occupancy::new(metadata);
    let granule = occupancy.vgpr_granule();
    let mut steps: Vec<OccupancyStep> = Vec::new();
    for units in (granule..=MAX_VGPRS - metadata.shared_vgprs).step_by(granule as usize) {
        if !steps.is_empty() && occupancy.waves_in_registers(units) < occupancy.fewest_waves() {
            break;
        }
        steps.push(OccupancyStep { units: units as u16, waves: occupancy.running_waves(units).max(1) as u16 });
    }
    steps
}

/// The state that an instruction reads and writes.
fn effects(opcode: Opcode, mods: &Modifiers) -> (u8, u8) {
    let space = match opcode.format() {
        Format::Ds => state::LDS,
        Format::Scratch => state::SCRATCH,
        _ => state::MEMORY,
    };
    match opcode.format() {
        format if format.is_valu() => (0, 0),
        _ if opcode.has(Traits::STORE | Traits::ATOMIC) || mods.has(Flags::ORDERED) => (space, space),
        _ if opcode.has(Traits::LOAD) => {
            (if space == state::MEMORY && mods.has(Flags::PRIVATE) { 0 } else { space }, 0)
        }
        Format::Exp => (0, state::OUTPUT),
        // What is left of these formats: cache control, clocks, barriers, messages and branches.
        Format::Smem | Format::Mubuf | Format::Sopp => (0, state::ALL),
        _ if matches!(opcode, Opcode::p_memory_barrier | Opcode::s_getreg_b32 | Opcode::s_setreg_b32) => {
            (0, state::ALL)
        }
        _ => (0, 0),
    }
}

impl machine::Machine for Rdna2 {
    type Op = Op;

    fn registers(&self) -> &Registers {
        &self.registers
    }

    fn info(&self, &(opcode, ref mods): &Op) -> OpInfo {
        let (format, cost) = (opcode.format(), opcode.info().cost);
        let (reads, writes) = effects(opcode, mods);
        let passes = if format.is_vector() { self.passes } else { 1 };
        let issue = cost.issue_cycles() as u8;
        let latency = match cost {
            Cost::Vmem | Cost::Smem | Cost::Lds => cost.memory_latency(),
            _ => cost.latency() + u32::from(issue * (passes - 1)),
        };
        let loads = matches!(cost, Cost::Vmem | Cost::Smem | Cost::Lds) && !opcode.info().defs.is_empty();
        let moves = matches!(opcode, Opcode::s_mov_b32 | Opcode::s_mov_b64 | Opcode::s_movk_i32 | Opcode::v_mov_b32);
        OpInfo {
            reads,
            writes,
            reads_exec: format.is_vector() || opcode.has(Traits::READS_EXEC),
            rematerializable: moves && !mods.has(Flags::WHOLE_WAVE),
            reads_late: format == Format::Exp,
            issue: issue * passes,
            latency: latency as u16,
            clause: if loads { format as u8 + 1 } else { 0 },
        }
    }

    fn write_op(&self, (opcode, mods): &Op, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{mods}", opcode.name())
    }

    fn write_reg(&self, reg: machine::Reg, size: u8, f: &mut fmt::Formatter) -> fmt::Result {
        match reg.0.checked_sub(machine::Reg::FIRST_RESERVED.0) {
            Some(index) => write!(f, "reserved{index}"),
            None if reg == SCC => f.write_str("scc"),
            None => write!(f, "{}", Operand::Reg(Reg(reg.0), size)),
        }
    }
}
