//! Waits for memory results as late, and for as little, as the counters allow.
//!
//! ```text
//! buffer_load_dword v1, ...           buffer_load_dword v1, ...
//! buffer_load_dword v2, ...      =>   buffer_load_dword v2, ...
//! v_add_f32 v0, v0, v1                s_waitcnt vmcnt(1)
//!                                     v_add_f32 v0, v0, v1
//! ```
//!
//! A forward dataflow analysis keeps the operations in flight, each with the number of later ones that are sure to
//! finish after it. That number is the count to wait for. Where paths meet, the smaller holds.

use prismc_machine::layout::solve_forward;

use super::clauses::clause_length;
use super::{Block, Exit, Program, splice};
use crate::isa::{
    Barrier, Counter, Flags, Format, Inst, Modifiers, Opcode, Operand, Reg, Traits, WaitCounts, WaveSize, export,
};

/// Operations that finish in the order of their issue, apart from scalar loads, which finish in any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Queue {
    Scalar,
    Lds,
    Loads,
    Stores,
    /// Exports to one kind of target, named by its first.
    Exports(u8),
}

/// A count for each [`Counter`].
type Counts = [u8; 4];

/// The counts that wait for nothing.
const NO_WAIT: Counts = [Counter::Vm.limit(), Counter::Exp.limit(), Counter::Lgkm.limit(), Counter::Vs.limit()];

impl Queue {
    fn of(inst: &Inst) -> Option<Queue> {
        Some(match inst.format() {
            Format::Smem => Queue::Scalar,
            Format::Ds => Queue::Lds,
            Format::Exp => Queue::Exports(match inst.mods.slot {
                ..export::POS0 => export::MRT0,
                export::POS0..export::PRIM => export::POS0,
                export::PRIM..export::PARAM0 => export::PRIM,
                _ => export::PARAM0,
            }),
            format if !format.is_vmem() || inst.srcs().len() == 0 => return None,
            _ if inst.defs().len() == 0 => Queue::Stores,
            _ => Queue::Loads,
        })
    }

    fn counter(self) -> Counter {
        match self {
            Queue::Loads => Counter::Vm,
            Queue::Exports(_) => Counter::Exp,
            Queue::Scalar | Queue::Lds => Counter::Lgkm,
            Queue::Stores => Counter::Vs,
        }
    }

    /// The kind of memory barrier that waits for this queue.
    fn barrier(self) -> Barrier {
        match self {
            Queue::Lds => Barrier::LDS,
            Queue::Scalar | Queue::Loads => Barrier::LOADS,
            Queue::Stores => Barrier::STORES,
            Queue::Exports(_) => Barrier::empty(),
        }
    }
}

/// Something that an operation in flight has yet to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pending {
    queue: Queue,
    /// The registers that it will write, or for an export read. `Off` stands for its access to shared memory.
    registers: Operand,
    /// Whether it goes through the sampler. Loads write their registers in order only if they agree in this.
    sampled: bool,
    /// The operations that will finish after it.
    later: u8,
}

#[derive(Clone, Debug, Default)]
struct InFlight {
    pending: Vec<Pending>,
}

impl InFlight {
    /// Adds an entry, or lowers the count of its like. Returns whether anything changed.
    fn add(&mut self, new: Pending) -> bool {
        match self.pending.iter_mut().find(|old| Pending { later: new.later, ..**old } == new) {
            Some(old) if old.later <= new.later => return false,
            Some(old) => old.later = new.later,
            None => self.pending.push(new),
        }
        true
    }

    fn join(&mut self, other: &InFlight) -> bool {
        other.pending.iter().fold(false, |changed, &pending| self.add(pending) | changed)
    }

    /// Lowers `counts` to what must be waited for before `inst`.
    fn require(&self, inst: &Inst, counts: &mut Counts) {
        if self.pending.is_empty() {
            return;
        }
        let (mut reads, mut writes) = (RegisterSet::of(inst.srcs()), RegisterSet::of(inst.defs()));
        if inst.opcode.has(Traits::READS_VCC) {
            reads.insert(WaveSize::Wave64.vcc());
        }
        if inst.opcode.has(Traits::WRITES_EXEC) {
            writes.insert(WaveSize::Wave64.exec());
        }
        let barrier = if inst.opcode == Opcode::p_memory_barrier { inst.mods.imm } else { 0 };
        let writes_memory = inst.format().is_vmem() && inst.opcode.has(Traits::STORE | Traits::ATOMIC);
        for pending in &self.pending {
            let waits = match pending.queue {
                // A store must not overtake a scalar load of the same memory, which goes another way.
                Queue::Scalar if pending.registers == Operand::Off && writes_memory => true,
                queue if pending.registers == Operand::Off => queue.barrier().bits() & barrier != 0,
                Queue::Exports(_) => writes.meets(pending.registers),
                _ if reads.meets(pending.registers) => true,
                Queue::Scalar => writes.meets(pending.registers),
                queue => {
                    let in_order =
                        || Queue::of(inst) == Some(queue) && inst.opcode.has(Traits::SAMPLER) == pending.sampled;
                    writes.meets(pending.registers) && !in_order()
                }
            };
            if waits {
                let count = &mut counts[pending.queue.counter() as usize];
                *count = pending.later.min(*count);
            }
        }
    }

    fn wait(&mut self, counts: Counts) {
        self.pending.retain(|pending| pending.later < counts[pending.queue.counter() as usize]);
    }

    fn issue(&mut self, inst: &Inst) {
        let Some(queue) = Queue::of(inst) else { return };
        if queue != Queue::Scalar {
            for pending in self.pending.iter_mut().filter(|pending| pending.queue == queue) {
                pending.later = (pending.later + 1).min(queue.counter().limit() - 1);
            }
        }
        let entry = |registers| Pending { queue, registers, sampled: inst.opcode.has(Traits::SAMPLER), later: 0 };
        if let Queue::Exports(_) = queue {
            // An export reads its data and exec when its turn comes.
            for registers in inst.srcs().filter(|src| src.is_vgpr()).chain([WaveSize::Wave64.exec()]) {
                self.add(entry(registers));
            }
            return;
        }
        if let Some(def) = inst.defs().next() {
            self.add(entry(def));
        }
        let accesses = inst.opcode.has(Traits::LOAD | Traits::STORE | Traits::ATOMIC);
        if accesses && !inst.mods.has(Flags::PRIVATE) && inst.format() != Format::Scratch {
            self.add(entry(Operand::Off));
        }
    }

    /// Goes through a block, and lists the waits that it needs. Those of a clause all go before it.
    fn run(&mut self, block: &Block, waits: &mut Vec<(usize, Counts)>) {
        let insts = &block.insts;
        waits.clear();
        let mut clause_end = 0;
        for (index, inst) in insts.iter().enumerate() {
            let mut counts = NO_WAIT;
            if index >= clause_end {
                clause_end = index + clause_length(&insts[index..]);
                insts[index + 1..clause_end].iter().for_each(|member| self.require(member, &mut counts));
            }
            self.require(inst, &mut counts);
            if counts != NO_WAIT {
                self.wait(counts);
                waits.push((index, counts));
            }
            self.issue(inst);
        }
        if let Exit::Branch { opcode, .. } = block.exit
            && opcode.has(Traits::READS_VCC)
        {
            let mut counts = NO_WAIT;
            self.require(&Inst::with_imm(opcode, 0), &mut counts);
            self.wait(counts);
            waits.push((insts.len(), counts));
        }
    }
}

/// A bit for each register.
#[derive(Default)]
struct RegisterSet([u64; Reg::COUNT / 64 + 1]);

impl RegisterSet {
    fn of(operands: impl Iterator<Item = Operand>) -> Self {
        let mut set = Self::default();
        operands.for_each(|operand| set.insert(operand));
        set
    }

    /// The word in which an operand starts, and its bits in that word and the next.
    fn place(operand: Operand) -> (usize, u64, u64) {
        let span = operand.span();
        let bits = ((1u128 << span.len()) - 1) << (span.start % 64);
        (span.start / 64, bits as u64, (bits >> 64) as u64)
    }

    fn insert(&mut self, operand: Operand) {
        let (word, low, high) = Self::place(operand);
        self.0[word] |= low;
        self.0[word + 1] |= high;
    }

    fn meets(&self, operand: Operand) -> bool {
        let (word, low, high) = Self::place(operand);
        self.0[word] & low | self.0[word + 1] & high != 0
    }
}

/// The waits of each block, each with the index of the instruction that it goes before.
fn analyze(program: &Program) -> Vec<Vec<(usize, Counts)>> {
    let blocks = &program.blocks;
    let mut waits = vec![Vec::new(); blocks.len()];
    let run = |index: usize, at_entry: &InFlight| {
        let mut state = at_entry.clone();
        state.run(&blocks[index], &mut waits[index]);
        state
    };
    solve_forward(blocks.len(), |index| blocks[index].exit.successors(), run, InFlight::join);
    waits
}

pub(super) fn insert(program: &mut Program) {
    let mut additions = Vec::new();
    for (waits, block) in analyze(program).into_iter().zip(&mut program.blocks) {
        additions.clear();
        for (index, [vm, exp, lgkm, stores]) in waits {
            let counts = WaitCounts { vm, exp, lgkm };
            if counts != WaitCounts::NONE {
                additions.push((index, Inst::with_imm(Opcode::s_waitcnt, counts.imm())));
            }
            if stores != Counter::Vs.limit() {
                let wait = Inst::new(Opcode::s_waitcnt_vscnt, &[], &[Operand::NULL]);
                additions.push((index, wait.with(Modifiers::imm(stores.into()))));
            }
        }
        splice(&mut block.insts, &additions);
        block.insts.retain(|inst| inst.opcode != Opcode::p_memory_barrier);
    }
}
