//! An in-order model of one wave alone on its SIMD: how long it takes, and how long it keeps each unit busy.

use smallvec::SmallVec;

use super::blocks::Block;
use crate::isa::{Cost, Counter, Decoded, Format, Inst, Opcode, Operand, Reg, Traits, WaitCounts, WaveSize};

/// A scalar buffer load with an offset in a register is taken to miss its cache.
const SCALAR_MISS_LATENCY: u32 = 200;

/// Cycles, weighted by how often each block runs.
pub(super) struct Estimate {
    pub latency: f64,
    pub busiest_unit: f64,
}

#[derive(Clone, Copy)]
enum Unit {
    Scalar,
    Branch,
    Vector,
    /// The side of the vector unit that takes the slow operations.
    Complex,
    Lds,
    Export,
    Memory,
}

const UNITS: usize = Unit::Memory as usize + 1;

/// By [`Unit`].
pub(super) const UNIT_NAMES: [&str; UNITS] =
    ["scalar ALU", "branch", "vector ALU", "transcendental", "LDS", "export", "vector memory"];

/// The cycles for which an instruction keeps units busy, by index into [`UNIT_NAMES`].
pub(super) fn busy_cycles(inst: &Inst, passes: u32) -> impl Iterator<Item = (usize, f64)> {
    let (cost, passes) = (inst.opcode.info().cost, if inst.format().is_vector() { passes } else { 1 });
    let (unit, complex) = units(cost);
    let both = [(unit, cost.issue_cycles()), (Unit::Complex, complex)].into_iter().filter(|busy| busy.1 > 0);
    both.map(move |(unit, cycles)| (unit as usize, f64::from(cycles * passes)))
}

/// The unit that issues an instruction, and the cycles that it takes of [`Unit::Complex`] besides.
fn units(cost: Cost) -> (Unit, u32) {
    match cost {
        Cost::Valu => (Unit::Vector, 0),
        Cost::Transcendental => (Unit::Vector, 4),
        Cost::HalfRate | Cost::QuarterRate | Cost::Double | Cost::DoubleTranscendental => {
            (Unit::Vector, cost.issue_cycles())
        }
        Cost::Salu | Cost::Smem | Cost::Wait => (Unit::Scalar, 0),
        Cost::Branch | Cost::Message => (Unit::Branch, 0),
        Cost::Lds => (Unit::Lds, 0),
        Cost::Export => (Unit::Export, 0),
        Cost::Vmem => (Unit::Memory, 0),
    }
}

/// The counter that an instruction raises, and for how long.
fn in_flight(inst: &Inst) -> Option<(Counter, u32)> {
    let cost = inst.opcode.info().cost;
    Some(match cost {
        Cost::Vmem => (if inst.defs().len() > 0 { Counter::Vm } else { Counter::Vs }, cost.memory_latency()),
        Cost::Export => (Counter::Exp, cost.memory_latency()),
        Cost::Smem if inst.src(0).size() == 4 && inst.src(1) != Operand::Off => (Counter::Lgkm, SCALAR_MISS_LATENCY),
        Cost::Smem | Cost::Lds => (Counter::Lgkm, cost.memory_latency()),
        _ => return None,
    })
}

/// What a block leaves unfinished, in cycles after its end.
#[derive(Default)]
struct Leftover {
    units: [u32; UNITS],
    registers: SmallVec<[(u16, u32); 8]>,
    counters: [Vec<u32>; Counter::ALL.len()],
}

/// Times count from the start of the first block, as if all blocks ran in a row.
struct Timeline {
    wave: WaveSize,
    passes: u32,
    now: u32,
    unit_free: [u32; UNITS],
    register_ready: [u32; Reg::COUNT],
    /// When each operation in flight is done, oldest first.
    counters: [Vec<u32>; Counter::ALL.len()],
    /// The cycles of each unit in the current block.
    busy: [u32; UNITS],
}

impl Timeline {
    fn wait(&mut self, counter: Counter, count: usize) {
        let queue = &mut self.counters[counter as usize];
        self.now = queue.drain(..queue.len().saturating_sub(count)).fold(self.now, u32::max);
    }

    fn occupy(&mut self, unit: Unit, cycles: u32) {
        self.unit_free[unit as usize] = self.now + cycles;
        self.busy[unit as usize] += cycles;
    }

    fn wait_for_inputs(&mut self, inst: &Inst) {
        match inst.opcode {
            Opcode::s_waitcnt => {
                let counts = WaitCounts::from_imm(inst.mods.imm).by_counter();
                counts.into_iter().for_each(|(counter, count)| self.wait(counter, count.into()));
            }
            Opcode::s_waitcnt_vscnt => self.wait(Counter::Vs, inst.mods.imm as usize),
            Opcode::s_endpgm => {
                Counter::ALL.into_iter().for_each(|counter| self.wait(counter, 0));
                self.now = self.register_ready.iter().copied().fold(self.now, u32::max);
            }
            _ => {}
        }
        let mut read =
            |src: Operand| self.now = self.register_ready[src.span()].iter().copied().fold(self.now, u32::max);
        inst.srcs().for_each(&mut read);
        if inst.format() != Format::Sopp {
            inst.implicit_srcs(self.wave).for_each(read);
        }
    }

    fn run(&mut self, inst: &Inst) {
        let (cost, flight) = (inst.opcode.info().cost, in_flight(inst));
        self.wait_for_inputs(inst);
        if let Some((counter, _)) = flight {
            self.wait(counter, usize::from(counter.limit()) - 1);
        }
        let (unit, complex) = units(cost);
        for _ in 0..if inst.format().is_vector() { self.passes } else { 1 } {
            self.now = self.now.max(self.unit_free[unit as usize]);
            if complex > 0 {
                self.now = self.now.max(self.unit_free[Unit::Complex as usize]);
                self.occupy(Unit::Complex, complex);
            }
            self.occupy(unit, cost.issue_cycles());
            self.now += 1;
        }
        if let Some((counter, latency)) = flight {
            self.counters[counter as usize].push(self.now + latency);
        }
        let ready = self.now - 1 + cost.latency();
        let mut write =
            |def: Operand| self.register_ready[def.span()].iter_mut().for_each(|time| *time = ready.max(*time));
        inst.defs().for_each(&mut write);
        if inst.opcode.has(Traits::WRITES_SCC) {
            write(Operand::Reg(Reg::SCC, 1));
        }
        if inst.opcode.has(Traits::WRITES_EXEC) {
            write(self.wave.exec());
        }
    }

    /// Ends a block, and leaves the timeline with nothing under way.
    fn take_leftover(&mut self) -> Leftover {
        let now = self.now;
        let mut registers = SmallVec::new();
        for (number, time) in self.register_ready.iter_mut().enumerate().filter(|(_, time)| **time > now) {
            registers.push((number as u16, std::mem::take(time) - now));
        }
        let units = std::mem::take(&mut self.unit_free).map(|time| time.saturating_sub(now));
        let counters =
            self.counters.each_mut().map(|queue| queue.drain(..).map(|time| time.saturating_sub(now)).collect());
        Leftover { units, registers, counters }
    }

    /// Takes over what a predecessor left, shortened by the `share` of this block's runs that come from there.
    fn inherit(&mut self, leftover: &Leftover, share: f64) {
        let now = self.now;
        let delay = |time: &mut u32, cycles: u32| *time = (*time).max(now + (f64::from(cycles) * share) as u32);
        self.unit_free.iter_mut().zip(leftover.units).for_each(|(time, cycles)| delay(time, cycles));
        leftover
            .registers
            .iter()
            .for_each(|&(number, cycles)| delay(&mut self.register_ready[usize::from(number)], cycles));
        for (queue, left) in self.counters.iter_mut().zip(&leftover.counters) {
            queue.splice(..0, std::iter::repeat_n(0, left.len().saturating_sub(queue.len())));
            queue.iter_mut().rev().zip(left.iter().rev()).for_each(|(time, &cycles)| delay(time, cycles));
        }
    }
}

/// Runs each block once. A vector instruction issues `passes` times.
pub(super) fn estimate(program: &[Decoded], blocks: &[Block], wave: WaveSize, passes: u32) -> Estimate {
    let mut timeline = Timeline {
        wave,
        passes,
        now: 0,
        unit_free: [0; UNITS],
        register_ready: [0; Reg::COUNT],
        counters: Default::default(),
        busy: [0; UNITS],
    };
    let mut leftovers: Vec<Leftover> = Vec::with_capacity(blocks.len());
    let (mut latency, mut busy) = (0.0, [0.0; UNITS]);
    for block in blocks {
        let start = timeline.now;
        for &earlier in &block.predecessors {
            timeline.inherit(&leftovers[earlier], (blocks[earlier].weight / block.weight).min(1.0));
        }
        program[block.insts.clone()].iter().for_each(|decoded| timeline.run(&decoded.inst));
        latency += f64::from(timeline.now - start) * block.weight;
        for (total, cycles) in busy.iter_mut().zip(std::mem::take(&mut timeline.busy)) {
            *total += f64::from(cycles) * block.weight;
        }
        leftovers.push(timeline.take_leftover());
    }
    Estimate { latency, busiest_unit: busy.into_iter().fold(0.0, f64::max) }
}
