//! Where the three files lie in the general registers.
//!
//! ```text
//! r0: payload | scalars | rows | what spilling needs | ... | lanes :r127
//! ```
//!
//! The lanes come last, since the message that ends a thread must be sent from there. Barycentrics that are copied to
//! their units when the thread starts leave their part of the payload to the rest.
//!
//! No instruction or message of DG2 takes 32 lanes. There each half of the thread has its own copy of the lanes' file,
//! so that one allocation serves both, and a tuple is a whole payload in each.

use std::ops::Range;

use prismc_machine::{File, Reg};

use super::description::{LANES, ROWS, SCALARS, ThreadUnits, locate};
use crate::Gpu;
use crate::abi::Metadata;

/// The most registers that scalars are spread over.
pub(super) const MOST_SPREAD: u32 = 16;

/// The registers that a thread has for its files.
#[derive(Clone, Debug)]
pub(super) struct Room {
    gpu: Gpu,
    width: u32,
    payload: u32,
    /// The part of the payload that is free once the thread has started.
    vacated: Range<u32>,
}

/// In registers, but for the units of `lanes`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Partition {
    gpu: Gpu,
    width: u32,
    scalars: u32,
    /// How many registers the scalars have.
    scalar_registers: u32,
    /// Whether those suffice for neighbouring units to lie in different ones.
    is_sparse: bool,
    rows: u32,
    /// The first register after the payload, the scalars and the rows.
    pub end_of_uniforms: u32,
    pub lanes: u32,
}

/// The most lanes that an instruction or a message takes.
pub(crate) fn widest_part(gpu: Gpu, width: u32) -> u32 {
    width.min(2 * gpu.native_width())
}

impl Room {
    pub fn new(metadata: &Metadata, vacated: Range<u32>) -> Self {
        let payload = metadata.payload_bytes() / metadata.gpu.register_bytes();
        Self { gpu: metadata.gpu, width: metadata.width, payload, vacated }
    }

    /// Leaves the lanes what the other files and `reserved` registers do not take.
    pub fn divide(&self, ThreadUnits { rows, scalars }: ThreadUnits, reserved: u32) -> Partition {
        self.divide_with(rows, scalars.div_ceil(self.gpu.native_width()), reserved)
    }

    fn divide_with(&self, rows: u32, scalar_registers: u32, reserved: u32) -> Partition {
        let (mut vacated, mut end) = (self.vacated.clone(), self.payload);
        let [rows, scalars] = [rows, scalar_registers].map(|size| {
            let next = if size <= vacated.len() as u32 { &mut vacated.start } else { &mut end };
            std::mem::replace(next, *next + size)
        });
        let lanes = Gpu::REGISTERS.saturating_sub(end + reserved) / (self.width / self.gpu.native_width());
        let (gpu, width) = (self.gpu, self.width);
        Partition { gpu, width, scalars, scalar_registers, is_sparse: false, rows, end_of_uniforms: end, lanes }
    }

    /// Places files of these sizes, if they fit. The hardware tracks dependences by whole registers, so the scalars are
    /// spread over all that are left.
    pub fn place(&self, lanes: u32, ThreadUnits { rows, scalars }: ThreadUnits, reserved: u32) -> Option<Partition> {
        let fewest = scalars.div_ceil(self.gpu.native_width());
        let mut partitions =
            (fewest..=scalars.min(MOST_SPREAD).max(fewest)).rev().map(|count| self.divide_with(rows, count, reserved));
        let partition = partitions.find(|partition| partition.lanes >= lanes)?;
        Some(Partition { lanes, is_sparse: partition.scalar_registers >= 2 * fewest, ..partition })
    }

    /// The registers that this demand takes, with the payload.
    pub fn registers_for(&self, demand: [u32; File::MAX]) -> u32 {
        let partition = self.divide(ThreadUnits::of(demand), 0);
        partition.end_of_uniforms + demand[LANES.index()] * self.width / self.gpu.native_width()
    }
}

impl Partition {
    /// The address of an allocated unit, in the half of the thread that has this lane.
    pub fn address(&self, unit: Reg, lane: u32) -> u32 {
        let (register, part) = (self.gpu.register_bytes(), widest_part(self.gpu, self.width));
        match locate(unit) {
            (ROWS, index) => (self.rows + index) * register,
            (SCALARS, index) => {
                // An even unit must stay at an even dword.
                let (pair, odd) = if self.is_sparse { (index, 0) } else { (index / 2, index % 2) };
                (self.scalars + pair % self.scalar_registers) * register + 8 * (pair / self.scalar_registers) + 4 * odd
            }
            (_, index) => {
                let from_end = (self.width / part - lane / part) * self.lanes - index;
                Gpu::REGISTERS * register - from_end * 4 * part
            }
        }
    }

    /// The general registers that hold a unit.
    pub fn registers(&self, unit: Reg) -> impl Iterator<Item = Reg> {
        let lanes = if locate(unit).0 == LANES { self.width } else { 1 };
        (0..lanes).step_by(self.gpu.native_width() as usize).map(move |lane| {
            let address = self.address(unit, lane) + 4 * (lane % widest_part(self.gpu, self.width));
            Reg((address / self.gpu.register_bytes()) as u16)
        })
    }
}
