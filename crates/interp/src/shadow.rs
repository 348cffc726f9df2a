//! Follows who accessed each piece of memory that invocations share, to find data races.

use std::ops::Range;

use prismc_ir::{AtomicOp, Scalar};

use crate::{Mark, Marks};

/// Accesses by some of the invocations from `first` to `last`, none of them later than `time`.
#[derive(Clone, Copy, Default)]
struct Stamp {
    first: u32,
    last: u32,
    /// 0 if there was no access.
    time: u32,
}

/// The invocation that makes an access, and what barriers have ordered before it.
pub(crate) struct Accessor {
    /// Numbered across the whole run.
    pub invocation: u32,
    pub time: u32,
    /// Its subgroup and its workgroup, each with the time before which their accesses are ordered.
    pub fences: [(Range<u32>, u32); 2],
}

impl Accessor {
    fn races_with(&self, stamp: Stamp) -> bool {
        let is_own = stamp.first == self.invocation && stamp.last == self.invocation;
        let is_fenced = |(peers, fence): &(Range<u32>, u32)| {
            stamp.time < *fence && peers.contains(&stamp.first) && peers.contains(&stamp.last)
        };
        stamp.time != 0 && !is_own && !self.fences.iter().any(is_fenced)
    }

    /// Stands for this access, and for those of `stamp` unless they are ordered before it.
    fn stamp_over(&self, stamp: Stamp) -> Stamp {
        let Self { invocation, time, .. } = *self;
        if self.races_with(stamp) {
            Stamp { first: stamp.first.min(invocation), last: stamp.last.max(invocation), time }
        } else {
            Stamp { first: invocation, last: invocation, time }
        }
    }
}

/// One invocation's write.
#[derive(Clone, Copy)]
pub(crate) struct Write {
    pub scalar: Scalar,
    pub poison: bool,
    /// Whether the bits differ from those that were there.
    pub changes: bool,
    pub atomic: Option<AtomicOp>,
}

impl Write {
    /// The family of operations that give the same final value in any order.
    fn commutes_as(self) -> Option<AtomicOp> {
        match self.atomic? {
            AtomicOp::Sub => Some(AtomicOp::Add),
            AtomicOp::Load | AtomicOp::Store | AtomicOp::Exchange | AtomicOp::CompareExchange | AtomicOp::FAdd => None,
            other => Some(other),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    reads: Stamp,
    writes: Stamp,
    /// The time of the latest write that races with a read before it.
    late_write: u32,
    mark: Mark,
    /// Set if all of `writes` commute.
    commutes_as: Option<AtomicOp>,
}

/// The history of one buffer, image or shared variable.
pub(crate) struct Shadow {
    granule: usize,
    cells: Vec<Cell>,
}

impl Shadow {
    pub fn new(size: usize, granule: usize) -> Self {
        Self { granule, cells: vec![Cell::default(); size.div_ceil(granule)] }
    }

    /// Forgets all accesses, for memory that the next workgroup gets anew.
    pub fn reset(&mut self, mark: Mark) {
        self.cells.iter_mut().for_each(|cell| *cell = Cell { late_write: cell.late_write, mark, ..Cell::default() });
    }

    fn cells(&mut self, offset: usize, size: usize) -> &mut [Cell] {
        &mut self.cells[offset / self.granule..(offset + size).div_ceil(self.granule)]
    }

    /// Notes a read, and returns whether what it reads is poison.
    pub fn read(&mut self, offset: usize, size: usize, who: &Accessor) -> bool {
        let mut poison = false;
        for cell in self.cells(offset, size) {
            poison |= cell.mark == Mark::Undefined || who.races_with(cell.writes) || who.time <= cell.late_write;
            cell.reads = who.stamp_over(cell.reads);
        }
        poison
    }

    pub fn write(&mut self, offset: usize, size: usize, who: &Accessor, write: Write) {
        let replaces = matches!(write.atomic, None | Some(AtomicOp::Store | AtomicOp::Exchange));
        for cell in self.cells(offset, size) {
            let was_undefined = cell.mark == Mark::Undefined;
            // Writing the value that is there already is harmless in any order.
            let matters = write.changes || write.poison || was_undefined || !replaces;
            if matters && who.races_with(cell.reads) {
                cell.late_write = cell.late_write.max(who.time);
            }
            let races = who.races_with(cell.writes);
            let commutes = cell.commutes_as.is_some() && cell.commutes_as == write.commutes_as();
            let is_undefined = write.poison || (was_undefined && !replaces) || (races && matters && !commutes);
            cell.mark = if is_undefined { Mark::Undefined } else { Mark::Written(write.scalar) };
            cell.commutes_as = write.commutes_as().filter(|_| commutes || !races);
            cell.writes = who.stamp_over(cell.writes);
        }
    }

    /// Each piece that was written after a read that races with the write, and when.
    pub fn late_writes(&self) -> impl Iterator<Item = (usize, u32)> + '_ {
        self.cells.iter().map(|cell| cell.late_write).enumerate().filter(|&(_, time)| time != 0)
    }

    /// Poisons the reads of a piece up to the time of a write that is yet to come.
    pub fn expect_late_write(&mut self, piece: usize, time: u32) {
        self.cells[piece].late_write = time;
    }

    pub fn marks(&self) -> Marks {
        Marks { granule: self.granule, pieces: self.cells.iter().map(|cell| cell.mark).collect() }
    }
}
