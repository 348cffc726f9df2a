//! Small machines that are shaped like real ones.

use crate::{File, FileInfo, Graph, Machine, OccupancyStep, OpInfo, Reg, RegClass, Registers, SpillArea};
use std::fmt;

pub const EXEC: Reg = Reg(200);
pub const FLAG: Reg = Reg(202);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Alu,
    Constant,
    /// Of memory that nothing writes.
    Fetch,
    Load,
    Store,
    Branch,
}

pub struct Toy {
    pub registers: Registers,
    /// The classes that programs use; a repeated one is used more often.
    pub classes: Vec<RegClass>,
}

fn file(name: &'static str, graph: Graph, first: u16, steps: &[(u16, u16)]) -> FileInfo {
    FileInfo {
        name,
        graph,
        first: Reg(first),
        unit_bits: 32,
        steps: steps.iter().map(|&(units, waves)| OccupancyStep { units, waves }).collect(),
        special: Vec::new(),
        widest_move: 1,
        swap_scratch: None,
        spill_area: SpillArea::Memory,
    }
}

impl Toy {
    /// Each class is a file, a size and an alignment.
    fn new(files: Vec<FileInfo>, classes: &[(u8, u8, u8)]) -> Toy {
        Toy {
            registers: Registers { files, exec: Some(EXEC), flag: Some(FLAG) },
            classes: classes.iter().map(|&(file, size, align)| RegClass::new(File(file), size, align)).collect(),
        }
    }

    /// Aligned scalar registers that spill to the lanes of unaligned vector registers.
    pub fn like_amd() -> Toy {
        let scalar = FileInfo {
            special: vec![Reg(106), Reg(107), Reg(124)],
            widest_move: 2,
            swap_scratch: Some(Reg(104)),
            spill_area: SpillArea::Lanes { file: File(1), lanes: 64 },
            ..file("s", Graph::Wave, 0, &[(40, 16)])
        };
        let vector = file("v", Graph::Lane, 256, &[(16, 16), (24, 12), (32, 8), (40, 4)]);
        let classes = [
            (1, 1, 1),
            (1, 1, 1),
            (1, 1, 1),
            (1, 2, 1),
            (1, 3, 1),
            (1, 4, 1),
            (0, 1, 1),
            (0, 2, 2),
            (0, 4, 4),
            (0, 8, 4),
        ];
        Toy::new(vec![scalar, vector], &classes)
    }

    /// One file of half registers, with aligned words, pairs and staging tuples.
    pub fn like_valhall() -> Toy {
        let halves = FileInfo { unit_bits: 16, widest_move: 2, ..file("r", Graph::Lane, 0, &[(32, 2), (64, 1)]) };
        Toy::new(vec![halves], &[(0, 1, 1), (0, 2, 2), (0, 2, 2), (0, 2, 2), (0, 4, 4), (0, 6, 4), (0, 8, 4)])
    }

    /// Long payloads and no swap, with a file for uniform values and a few flags.
    pub fn like_intel() -> Toy {
        let scratch = |reg| Some(Reg(reg));
        let general = FileInfo { widest_move: 2, swap_scratch: scratch(127), ..file("g", Graph::Lane, 0, &[(96, 7)]) };
        let uniform = FileInfo { swap_scratch: scratch(160), ..file("u", Graph::Wave, 128, &[(16, 7)]) };
        let flags = FileInfo {
            spill_area: SpillArea::Lanes { file: File(0), lanes: 16 },
            ..file("f", Graph::Wave, 192, &[(8, 7)])
        };
        let classes =
            [(0, 1, 1), (0, 2, 2), (0, 2, 2), (0, 4, 2), (0, 11, 1), (0, 16, 2), (1, 1, 1), (1, 2, 2), (2, 1, 1)];
        Toy::new(vec![general, uniform, flags], &classes)
    }
}

impl Machine for Toy {
    type Op = Op;

    fn registers(&self) -> &Registers {
        &self.registers
    }

    fn info(&self, op: &Op) -> OpInfo {
        match op {
            Op::Alu | Op::Branch => OpInfo { latency: 4, ..OpInfo::PURE },
            Op::Constant => OpInfo { rematerializable: true, ..OpInfo::PURE },
            Op::Fetch => OpInfo { latency: 300, clause: 1, ..OpInfo::PURE },
            Op::Load => OpInfo { reads: 1, latency: 30, clause: 2, ..OpInfo::PURE },
            Op::Store => OpInfo { writes: 1, ..OpInfo::PURE },
        }
    }

    fn write_op(&self, op: &Op, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{op:?}")
    }

    fn write_reg(&self, reg: Reg, size: u8, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "r{}x{size}", reg.0)
    }
}
