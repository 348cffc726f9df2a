//! AGX as the shared scheduler and allocator see it. The unit is a 16-bit half of a register.

use std::fmt;

use prismc_machine::{
    File, FileInfo, Graph, Machine, OccupancyStep, OpInfo, Operand, Reg, RegClass, Registers, SpillArea,
};

use super::given::Given;
use crate::emit::Mark;
use crate::isa::{self, LANES, MOST_SOURCES, Op, Opcode, REGISTER_GRANULE, REGISTER_HALVES, Size};

pub const FILE: File = File(0);

/// r0 has the nesting counter and [`SHUFFLE_INDEX`]. r1 serves swaps, but for the samples that are being shaded.
const FIRST_ALLOCATED: u16 = 4;
/// The known steps of occupancy end at the largest workgroup, though a core holds more threads if they are small. A
/// shader counts as one more wave for each of these counts of halves that it is within, so the scheduler aims
/// for those where that costs nothing.
const FRUGAL: [u16; 2] = [48, 64];
/// A shuffle also reads its index in inactive lanes, so this half is zero except around one.
pub const SHUFFLE_INDEX: Operand = Operand::physical(Reg(1), 1);
/// A source that is left out.
pub const NOTHING: Operand = Operand::undef(0);

/// The class of one half, or of words.
pub const fn class(halves: u8) -> RegClass {
    RegClass::new(FILE, halves, if halves == 1 { 1 } else { 2 })
}

/// The class of a 64-bit number.
pub const WIDE: RegClass = RegClass::new(FILE, 4, 4);

/// The kinds of state in [`OpInfo::reads`] and [`OpInfo::writes`].
pub mod state {
    /// Buffers and images, which may alias.
    pub const MEMORY: u8 = 1;
    pub const SHARED: u8 = 2;
    pub const STACK: u8 = 4;
    /// Which lanes are helpers.
    pub const PIXEL: u8 = 8;
    pub const SHUFFLE: u8 = 16;
}

/// How an instruction reads an operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct View {
    pub size: Size,
    /// The upper half of a word.
    pub is_high: bool,
    pub absolute: bool,
    pub negate: bool,
    pub sign_extend: bool,
}

impl View {
    /// All of an operand, by its components.
    #[inline]
    pub fn of(operand: Operand) -> Self {
        let size = match operand.as_temp().map_or(operand.size(), |temp| temp.class().align) {
            4 => Size::B64,
            2 => Size::B32,
            _ => Size::B16,
        };
        Self { size, ..Self::default() }
    }

    /// Gives a register, a uniform or an immediate its modifiers.
    #[inline]
    pub fn apply(self, operand: isa::Operand) -> isa::Operand {
        let sign_extend = self.sign_extend && operand.kind != isa::Kind::Immediate;
        isa::Operand { absolute: self.absolute, negate: self.negate, sign_extend, ..operand }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Instruction,
    /// Only keeps accesses in order.
    Fence,
    /// Its operands are fixed where the epilogue reads them.
    Export,
    /// Only [`Mark::If`] has an instruction: its test.
    Mark(Mark),
}

/// The payload of a machine instruction. A `UniformStore` has its destination as a last operand.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    pub op: Op,
    pub role: Role,
    pub views: [View; MOST_SOURCES],
    pub reads: u8,
    pub writes: u8,
}

impl<T: Into<Op>> From<T> for Operation {
    fn from(op: T) -> Self {
        Self { op: op.into(), role: Role::Instruction, views: Default::default(), reads: 0, writes: 0 }
    }
}

impl Operation {
    pub fn pseudo(role: Role) -> Self {
        Self { role, ..Opcode::Trap.into() }
    }

    pub fn reading(op: impl Into<Op>, reads: u8) -> Self {
        Self { reads, ..op.into().into() }
    }

    pub fn writing(op: impl Into<Op>, writes: u8) -> Self {
        Self { writes, ..op.into().into() }
    }
}

pub struct Agx(Registers);

impl Agx {
    /// A core must have room for all `invocations` of a workgroup.
    pub fn new(invocations: u32) -> Self {
        let step = |halves: u16| {
            let threads = isa::threads(halves);
            let waves = threads / LANES as u16 + FRUGAL.iter().filter(|&&most| halves <= most).count() as u16;
            let step = OccupancyStep { units: halves - FIRST_ALLOCATED, waves };
            (u32::from(threads) >= invocations).then_some(step)
        };
        let file = FileInfo {
            name: "h",
            graph: Graph::Lane,
            first: Reg(FIRST_ALLOCATED),
            // See `given`.
            unit_bits: 32,
            steps: (REGISTER_GRANULE..=REGISTER_HALVES).step_by(REGISTER_GRANULE.into()).map_while(step).collect(),
            special: Vec::new(),
            widest_move: 2,
            swap_scratch: None,
            spill_area: SpillArea::Memory,
        };
        Self(Registers { files: vec![file], exec: None, flag: None })
    }
}

impl Machine for Agx {
    type Op = Operation;

    fn registers(&self) -> &Registers {
        &self.0
    }

    /// Apple publishes no latencies. These only rank the units, so that the slowest requests are sent first.
    fn info(&self, operation: &Operation) -> OpInfo {
        let plain = OpInfo { reads: operation.reads, writes: operation.writes, ..OpInfo::PURE };
        match operation.op.opcode {
            Opcode::Sample | Opcode::Fetch => OpInfo { latency: 96, clause: 1, ..plain },
            Opcode::Load | Opcode::StackLoad | Opcode::DeviceAtomic => OpInfo { latency: 64, clause: 2, ..plain },
            Opcode::GetSpecial => OpInfo { rematerializable: operation.reads == 0, ..plain },
            _ => plain,
        }
    }

    fn write_op(&self, operation: &Operation, f: &mut fmt::Formatter) -> fmt::Result {
        match operation.role {
            Role::Instruction | Role::Mark(Mark::If(_)) => write!(f, "{}", operation.op),
            Role::Mark(mark) => write!(f, "{mark:?}"),
            role => write!(f, "{role:?}"),
        }
    }

    fn write_constant(&self, bits: u64, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", Given::from_bits(bits))
    }

    fn write_reg(&self, reg: Reg, size: u8, f: &mut fmt::Formatter) -> fmt::Result {
        let name =
            |half: u16| isa::Operand::register(half, if size == 1 || half % 2 == 1 { Size::B16 } else { Size::B32 });
        if size <= 2 {
            write!(f, "{}", name(reg.0))
        } else {
            write!(f, "{}..{}", name(reg.0), name(reg.0 + u16::from(size) - 2))
        }
    }
}
