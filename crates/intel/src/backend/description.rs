//! The GPU as the shared scheduler and allocator see it.
//!
//! The general registers are cut into three files, which [`Partition`](super::partition::Partition) places.
//!
//! - A unit of [`LANES`] is a dword for each lane. A lane owns the same bytes of every unit, so the two sides of a
//!   branch can share units. Narrower values take the low bits.
//! - A unit of [`SCALARS`] is one dword for the thread.
//! - A unit of [`ROWS`] is a whole register with any layout: a header, a block of uniforms, a narrow message.
//!
//! The hardware jumps over code that no lane runs, and there is no place for moves on that path. So the wave's edges
//! follow the layout, and what is in the last two files never moves or spills.

use std::fmt;

use prismc_machine::{File, FileInfo, Graph, Machine, OccupancyStep, OpInfo, Reg, RegClass, Registers, SpillArea};

use crate::Gpu;
use crate::isa::{Inst, Op, Unit};

pub const LANES: File = File(0);
pub const ROWS: File = File(1);
pub const SCALARS: File = File(2);

/// The allocator's number for the first unit of each file, and the end of the last.
const STARTS: [u16; 4] = [0, 128, 256, 1000];
/// The flag that conditions go through.
pub const FLAG: Reg = Reg(1000);

pub const fn lanes(size: u8) -> RegClass {
    RegClass::new(LANES, size, 1)
}

pub const fn rows(size: u8) -> RegClass {
    RegClass::new(ROWS, size, 1)
}

pub const SCALAR: RegClass = RegClass::new(SCALARS, 1, 1);

/// The file of an allocated unit, and its index there.
pub fn locate(unit: Reg) -> (File, u32) {
    let file = STARTS[1..3].iter().filter(|&&start| unit.0 >= start).count();
    (File(file as u8), u32::from(unit.0 - STARTS[file]))
}

/// The kinds of state in [`OpInfo::reads`] and [`OpInfo::writes`].
pub mod state {
    /// Buffers and images, which may alias.
    pub const MEMORY: u8 = 1;
    pub const SHARED: u8 = 2;
    pub const SCRATCH: u8 = 4;
    /// Which pixels are still covered, and which lanes have halted.
    pub const COVERAGE: u8 = 8;
    pub const OUTPUTS: u8 = 16;
}

/// The payload of a machine instruction.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    /// It may be wider than the hardware allows. Its destination and sources go with the first result and operands:
    /// where those are temporaries, an address in it counts from their start.
    ///
    /// A message has as further operands the scalars for `a0`, if it needs any. `mach` and `macl` stand for their `mul`
    /// too. An indirect source is in the first operand, at the byte offsets in the second.
    pub inst: Inst,
    /// The lane at which it starts in temporaries of [`LANES`]. It is `inst.group` unless the mask is off.
    pub first_lane: u8,
    pub reads: u8,
    pub writes: u8,
}

impl From<Inst> for Operation {
    fn from(inst: Inst) -> Self {
        Self { inst, first_lane: inst.group, reads: 0, writes: 0 }
    }
}

/// A number of units for each of the files that the thread has once.
#[derive(Clone, Copy, Default)]
pub struct ThreadUnits {
    pub rows: u32,
    pub scalars: u32,
}

impl ThreadUnits {
    /// What allocation gets: more than it may need, so that it never moves or spills one.
    pub const UNBOUNDED: Self = Self { rows: (STARTS[2] - STARTS[1]) as u32, scalars: (STARTS[3] - STARTS[2]) as u32 };

    pub fn of(units: [u32; File::MAX]) -> Self {
        Self { rows: units[ROWS.index()], scalars: units[SCALARS.index()] }
    }

    /// With room for the gaps between tuples, and between aligned scalars, which are never closed.
    pub fn with_gaps(self) -> Self {
        Self { rows: self.rows + self.rows / 4, scalars: self.scalars + self.scalars / 8 }
    }

    pub fn max(self, other: Self) -> Self {
        Self { rows: self.rows.max(other.rows), scalars: self.scalars.max(other.scalars) }
    }
}

pub struct Xe {
    gpu: Gpu,
    registers: Registers,
}

impl Xe {
    pub fn new(gpu: Gpu, lanes: u32, ThreadUnits { rows, scalars }: ThreadUnits) -> Self {
        let file = |name, graph, file: File, units: u32| FileInfo {
            name,
            graph,
            first: Reg(STARTS[file.index()]),
            unit_bits: 32,
            steps: vec![OccupancyStep { units: units as u16, waves: 8 }],
            special: Vec::new(),
            widest_move: 1,
            swap_scratch: None,
            spill_area: SpillArea::Memory,
        };
        let files = vec![
            file("v", Graph::Lane, LANES, lanes),
            file("row", Graph::Wave, ROWS, rows),
            file("s", Graph::Wave, SCALARS, scalars),
        ];
        Self { gpu, registers: Registers { files, exec: None, flag: Some(FLAG) } }
    }
}

impl Machine for Xe {
    type Op = Operation;

    fn registers(&self) -> &Registers {
        &self.registers
    }

    /// Times count pairs of cycles, in which a pipe takes one register. They are rounded from Mesa's cost model.
    fn info(&self, operation: &Operation) -> OpInfo {
        let Operation { ref inst, reads, writes, .. } = *operation;
        let issue = u32::from(inst.lanes).div_ceil(self.gpu.native_width()) as u8;
        let plain = OpInfo { reads, writes, issue, latency: 7, ..OpInfo::PURE };
        match inst.op {
            Op::Send(send) if send.lengths.response == 0 => OpInfo { reads_late: true, ..plain },
            Op::Send(send) => {
                let (latency, clause) = match send.unit {
                    Unit::Shared => (30, 1),
                    Unit::Sampler => (380, 2),
                    _ => (100, 3),
                };
                OpInfo { latency, clause, ..plain }
            }
            Op::Math(_) => OpInfo { latency: 11, ..plain },
            Op::Mov => OpInfo { rematerializable: inst.predicate.is_none() && inst.src[0].is_immediate(), ..plain },
            _ => plain,
        }
    }

    fn write_op(&self, operation: &Operation, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "[{}]", operation.inst.text(self.gpu))
    }

    fn write_reg(&self, unit: Reg, size: u8, f: &mut fmt::Formatter) -> fmt::Result {
        if unit == FLAG {
            return f.write_str("flag");
        }
        let (file, first) = locate(unit);
        write!(f, "{}{first}", self.registers.file(file).name)?;
        if size > 1 { write!(f, "..{}", first + u32::from(size) - 1) } else { Ok(()) }
    }
}
