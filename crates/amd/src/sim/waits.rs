//! The wait counters. Results arrive at once in the simulator, so this module tracks which registers the hardware
//! might still be reading or writing.

use std::ops::Range;

use super::{Result, fault};
use crate::isa::{Counter, Operand, Reg, WaitCounts};

/// A kind of operation that finishes later. All but scalar loads finish in order within their kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Queue {
    VectorLoad,
    VectorStore,
    ScalarLoad,
    Lds,
    ColorExport,
    PositionExport,
    ParameterExport,
    PrimitiveExport,
}

const EXPORTS: [Queue; 4] = [Queue::ColorExport, Queue::PositionExport, Queue::ParameterExport, Queue::PrimitiveExport];

impl Queue {
    fn counter(self) -> Counter {
        match self {
            Queue::VectorLoad => Counter::Vm,
            Queue::VectorStore => Counter::Vs,
            Queue::ScalarLoad | Queue::Lds => Counter::Lgkm,
            _ => Counter::Exp,
        }
    }
}

/// An operation that is in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Flight {
    pub queue: Queue,
    /// Loads through a sampler may write their registers out of order with other vector loads.
    pub sampled: bool,
}

/// Registers that an operation in flight will still write or, for an export, read.
#[derive(Debug)]
struct Claim {
    flight: Flight,
    /// The operation's number in its queue, from 1.
    number: u32,
    registers: Range<usize>,
    lanes: u64,
}

#[derive(Debug, Default)]
pub(super) struct Waits {
    issued: [u32; 8],
    finished: [u32; 8],
    claims: Vec<Claim>,
    /// The number of the last LDS operation that touched memory and that a barrier might overtake.
    last_lds_access: u32,
    /// Stores up to this number are ahead of whatever the workgroup does after a barrier.
    ordered_stores: u32,
    /// Stores up to this number were complete when the scalar cache was last invalidated.
    scalar_cached_stores: u32,
}

impl Waits {
    /// Starts an operation that holds on to `registers` in `lanes`.
    pub fn issue(&mut self, flight: Flight, registers: impl Iterator<Item = Operand>, lanes: u64) {
        let queue = flight.queue;
        self.issued[queue as usize] += 1;
        let (number, capacity) = (self.issued[queue as usize], u32::from(queue.counter().limit()));
        if queue != Queue::ScalarLoad && number - self.finished[queue as usize] > capacity {
            self.drain(queue, capacity);
        }
        let spans = registers.map(Operand::span).filter(|span| !span.is_empty());
        self.claims.extend(spans.map(|registers| Claim { flight, number, registers, lanes }));
    }

    /// Waits until at most `count` operations of a queue that keeps its order are left.
    pub fn drain(&mut self, queue: Queue, count: u32) {
        let finished = &mut self.finished[queue as usize];
        *finished = (*finished).max(self.issued[queue as usize].saturating_sub(count));
        let finished = *finished;
        self.claims.retain(|claim| claim.flight.queue != queue || claim.number > finished);
    }

    /// Carries out `s_waitcnt`. Operations of other queues on the same counter may all finish early, so they do not help.
    pub fn wait(&mut self, counts: WaitCounts) {
        self.drain(Queue::VectorLoad, counts.vm.into());
        self.drain(Queue::Lds, counts.lgkm.into());
        if counts.lgkm == 0 {
            self.drain(Queue::ScalarLoad, 0);
        }
        EXPORTS.into_iter().for_each(|queue| self.drain(queue, counts.exp.into()));
    }

    pub fn is_idle(&self) -> bool {
        self.claims.is_empty()
    }

    /// Fails if `lanes` of `operand` are not yet loaded.
    pub fn check_read(&self, operand: Operand, lanes: u64) -> Result<()> {
        self.check(operand, lanes, "reads", |held| !EXPORTS.contains(&held.queue))
    }

    /// Fails if `lanes` of `operand` are still claimed, unless the new operation is sure to write them later.
    pub fn check_write(&self, operand: Operand, lanes: u64, by: Option<Flight>) -> Result<()> {
        self.check(operand, lanes, "overwrites", |held| by != Some(held) || held.queue == Queue::ScalarLoad)
    }

    fn check(&self, operand: Operand, lanes: u64, verb: &str, conflicts: impl Fn(Flight) -> bool) -> Result<()> {
        let span = operand.span();
        let overlaps = |claim: &&Claim| claim.registers.start < span.end && span.start < claim.registers.end;
        let shares_lanes = |claim: &&Claim| !operand.is_vgpr() || claim.lanes & lanes != 0;
        match self.claims.iter().filter(overlaps).filter(shares_lanes).find(|claim| conflicts(claim.flight)) {
            None => Ok(()),
            Some(claim) => {
                let name = match Reg(span.start.max(claim.registers.start) as u16) {
                    Reg::EXEC | Reg::EXEC_HI => "exec".to_owned(),
                    Reg::VCC | Reg::VCC_HI => "vcc".to_owned(),
                    reg => format!("{}{}", if reg.is_vgpr() { 'v' } else { 's' }, reg.index()),
                };
                Err(fault!("{verb} {name} without waiting for {}", claim.flight.queue.counter().name()))
            }
        }
    }

    /// The number of the latest vector store.
    pub fn stores_issued(&self) -> u32 {
        self.issued[Queue::VectorStore as usize]
    }

    /// Whether a scalar load is sure to see the wave's vector store with this number.
    pub fn scalar_load_sees(&self, store: u32, bypasses_cache: bool) -> bool {
        store <= if bypasses_cache { self.stores_finished() } else { self.scalar_cached_stores }
    }

    pub fn invalidate_scalar_cache(&mut self) {
        self.scalar_cached_stores = self.stores_finished();
    }

    fn stores_finished(&self) -> u32 {
        self.finished[Queue::VectorStore as usize]
    }

    /// Marks the LDS operation just issued as one that reads or writes LDS.
    pub fn note_lds_access(&mut self) {
        self.last_lds_access = self.issued[Queue::Lds as usize];
    }

    /// Notes that all earlier accesses have left the wave. Within one compute unit that fixes their order.
    pub fn order_accesses(&mut self) {
        self.last_lds_access = 0;
        self.ordered_stores = self.stores_issued();
    }

    /// Passes a barrier, and gives the numbers of the stores that other waves cannot count on after it.
    pub fn barrier(&self) -> Result<Range<u32>> {
        if self.last_lds_access > self.finished[Queue::Lds as usize] {
            return Err(fault!("reaches a barrier without waiting for lgkmcnt"));
        }
        Ok(self.stores_finished().max(self.ordered_stores) + 1..self.stores_issued() + 1)
    }
}
