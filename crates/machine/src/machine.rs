//! What the shared passes need to know about a GPU.

use crate::{File, Graph, Operand, Reg, Temp};
use std::fmt;

/// A GPU, as set up for one shader (wave size, workgroup size).
pub trait Machine {
    /// An opcode with its modifiers.
    type Op: Copy;

    /// Its registers.
    fn registers(&self) -> &Registers;

    /// What an instruction does besides reading its operands and writing its results.
    fn info(&self, op: &Self::Op) -> OpInfo;

    /// Prints an opcode and its modifiers.
    fn write_op(&self, op: &Self::Op, f: &mut fmt::Formatter) -> fmt::Result;

    /// Prints a constant operand.
    fn write_constant(&self, bits: u64, f: &mut fmt::Formatter) -> fmt::Result {
        if bits < 256 { write!(f, "{bits}") } else { write!(f, "{bits:#x}") }
    }

    /// Prints `size` units from `reg` on.
    fn write_reg(&self, reg: Reg, size: u8, f: &mut fmt::Formatter) -> fmt::Result;
}

/// A GPU's registers.
#[derive(Clone, Debug)]
pub struct Registers {
    /// The files that are allocated, indexed by [`File`].
    pub files: Vec<FileInfo>,
    /// The first unit of the execution mask, if instructions write it. Such a write is ordered against every
    /// instruction that mentions a lane-file temporary or has [`OpInfo::reads_exec`].
    pub exec: Option<Reg>,
    /// A condition flag that many instructions overwrite, such as `scc`. It is never live from one block into another,
    /// a write that nothing reads is no reason to keep or to order an instruction, and copies and spills preserve it.
    /// Every other physical register is taken to be always live.
    pub flag: Option<Reg>,
}

impl Registers {
    /// The description of a file.
    #[inline]
    pub fn file(&self, file: File) -> &FileInfo {
        &self.files[file.index()]
    }

    /// The graph along which a temporary is live.
    #[inline]
    pub(crate) fn graph(&self, temp: Temp) -> Graph {
        self.file(temp.file()).graph
    }

    /// Whether an operand names the execution mask, which has two units at most.
    #[inline]
    pub(crate) fn is_exec(&self, operand: &Operand) -> bool {
        operand.as_physical().zip(self.exec).is_some_and(|(reg, exec)| reg == exec || reg == exec.offset(1))
    }

    /// Whether an operand names the [flag](Self::flag).
    #[inline]
    pub(crate) fn is_flag(&self, operand: &Operand) -> bool {
        self.flag.is_some() && operand.as_physical() == self.flag
    }

    /// All files, with their descriptions.
    pub(crate) fn each_file(&self) -> impl Iterator<Item = (File, &FileInfo)> {
        self.files.iter().enumerate().map(|(index, info)| (File(index as u8), info))
    }

    /// The file that an allocated, special or scratch register belongs to.
    pub(crate) fn file_of(&self, reg: Reg) -> Option<File> {
        let has =
            |info: &FileInfo| info.is_general(reg, 1) || info.is_special(reg, 1) || info.swap_scratch == Some(reg);
        self.each_file().find(|(_, info)| has(info)).map(|(file, _)| file)
    }
}

/// A register file.
#[derive(Clone, Debug)]
pub struct FileInfo {
    /// A short prefix for printing classes, such as `v`.
    pub name: &'static str,
    /// Whether each lane has its own registers, or the wave has one set.
    pub graph: Graph,
    /// Its first unit; a multiple of every alignment.
    pub first: Reg,
    /// The width of a unit, for cutting constants up.
    pub unit_bits: u8,
    /// The register counts that a wave can be given, rising. The last is the most that this shader may use.
    pub steps: Vec<OccupancyStep>,
    /// Units outside that range, such as `vcc` and `m0`, which temporaries get only through constraints.
    pub special: Vec<Reg>,
    /// The most units that one move can copy, if both sides are aligned to as many; a power of two.
    pub widest_move: u8,
    /// A unit outside the allocated range that breaks cycles of copies, for a file with no harmless swap.
    pub swap_scratch: Option<Reg>,
    /// Where values go that do not fit.
    pub spill_area: SpillArea,
}

impl FileInfo {
    /// The most units that the shader may use.
    #[inline]
    pub fn capacity(&self) -> u16 {
        self.steps.last().map_or(0, |step| step.units)
    }

    /// Whether `size` units from `reg` on are in the allocated range.
    #[inline]
    pub fn is_general(&self, reg: Reg, size: u8) -> bool {
        reg >= self.first && reg.0 - self.first.0 + u16::from(size) <= self.capacity()
    }

    /// Whether `size` units from `reg` on are all special.
    pub(crate) fn is_special(&self, reg: Reg, size: u8) -> bool {
        (0..size).all(|unit| self.special.contains(&reg.offset(unit.into())))
    }

    /// The bits of one unit of a constant. Units beyond the 64th bit are zero.
    pub(crate) fn constant_unit(&self, bits: u64, unit: u8) -> u64 {
        bits.checked_shr(u32::from(unit) * u32::from(self.unit_bits)).unwrap_or(0) & u64::MAX >> (64 - self.unit_bits)
    }
}

/// With at most `units` registers, `waves` waves fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OccupancyStep {
    /// Units of the file.
    pub units: u16,
    /// Waves or threads on one SIMD.
    pub waves: u16,
}

/// Where a file spills to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpillArea {
    /// Scratch memory.
    Memory,
    /// The lanes of reserved registers of another file, `lanes` to a register.
    Lanes {
        /// The lane file.
        file: File,
        /// The wave size.
        lanes: u8,
    },
}

/// What scheduling and dead-code removal know about an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpInfo {
    /// The kinds of state that it reads, one bit each as the target likes (buffers, shared memory, exports, a clock).
    /// Leave out memory that nothing writes while the shader runs.
    pub reads: u8,
    /// The kinds that it writes. It is then never removed, and keeps its order with all that read or write them. A
    /// barrier writes all that it orders.
    pub writes: u8,
    /// Whether it depends on the execution mask though it may mention no lane-file temporary.
    pub reads_exec: bool,
    /// Whether the spiller may repeat it anywhere in place of a reload, given that it has one result and only
    /// constant operands.
    pub rematerializable: bool,
    /// Whether it reads its operands long after it issues, so that using their registers again takes a wait.
    pub reads_late: bool,
    /// Cycles until the next instruction can issue.
    pub issue: u8,
    /// Cycles until its results can be read.
    pub latency: u16,
    /// Nonzero for a load, or anything else whose result is worth asking for early. Those with the same number gain
    /// from being neighbours.
    pub clause: u8,
}

impl OpInfo {
    /// Plain arithmetic; a base for struct updates.
    pub const PURE: OpInfo = OpInfo {
        reads: 0,
        writes: 0,
        reads_exec: false,
        rematerializable: false,
        reads_late: false,
        issue: 1,
        latency: 1,
        clause: 0,
    };
}
