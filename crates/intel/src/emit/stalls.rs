//! Reorders straight code once it has its registers, so that something else runs while a result is on its way.
//!
//! ```text
//! mul r2 r0 r0          mul r2 r0 r0
//! add r3 r2 r1    =>    mov r4 r1
//! mov r4 r1             add r3 r2 r1
//! ```
//!
//! The scheduler before allocation decides what is live. It does not see copies, the halves of wide instructions, or
//! the waits that come from sharing a register or a flag. Messages keep their order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::Code;
use crate::Gpu;
use crate::isa::{Inst, Op};
use crate::timing::{Clock, Places, Timing};

pub(super) fn fill(code: &Code, gpu: Gpu) -> Code {
    let node = |inst| {
        let timing = Timing::of(gpu, inst);
        Node { places: Places::of(gpu, inst, &timing), timing, height: 0, blockers: 0, successors: NONE }
    };
    let mut scheduler = Scheduler {
        code,
        graph: Graph {
            nodes: code.insts.iter().map(node).collect(),
            links: Vec::new(),
            next_writer: [NONE; _],
            later_readers: [NONE; _],
        },
        clock: Clock::new(),
        waiting: BinaryHeap::new(),
        available: BinaryHeap::new(),
        ordered: code.emptied(),
    };
    let mut start = 0;
    for index in (0..code.insts.len()).filter(|&index| stays(&code.insts[index])) {
        scheduler.stretch(start..index);
        scheduler.issue(index);
        start = index + 1;
    }
    scheduler.stretch(start..code.insts.len());
    scheduler.ordered
}

/// Whether nothing may move past it.
fn stays(inst: &Inst) -> bool {
    inst.op.sources() == 0
        || matches!(inst.op, Op::Sync(_))
        || inst.ends_thread()
        || inst.names_thread_state()
        || inst.src[0].is_indirect()
        || inst.dst.is_indirect()
}

const NONE: u32 = u32::MAX;

struct Node {
    timing: Timing,
    places: Places,
    /// The cycles from its issue to the end of the longest chain that it starts.
    height: u32,
    /// The instructions that must be issued first, and have not been.
    blockers: u32,
    successors: u32,
}

/// An entry of a list of instructions.
#[derive(Clone, Copy)]
struct Link {
    node: u32,
    next: u32,
}

/// Built backwards over one stretch at a time.
struct Graph {
    nodes: Vec<Node>,
    links: Vec<Link>,
    next_writer: [u32; Places::END],
    /// Up to the next writer.
    later_readers: [u32; Places::END],
}

impl Graph {
    fn link(&mut self, node: u32, next: u32) -> u32 {
        self.links.push(Link { node, next });
        self.links.len() as u32 - 1
    }

    fn order(&mut self, first: usize, second: u32, cycles: u32) {
        let Some(later) = self.nodes.get(second as usize).map(|node| node.height) else { return };
        let Node { height, successors, timing, .. } = self.nodes[first];
        self.nodes[first].height = height.max((timing.issue + cycles).saturating_add(later));
        // The chunks of one operand mostly lead to the same instruction.
        if self.links.get(successors as usize).is_none_or(|link| link.node != second) {
            self.nodes[first].successors = self.link(second, successors);
            self.nodes[second as usize].blockers += 1;
        }
    }

    fn build(&mut self, insts: &[Inst], stretch: Range<usize>) {
        self.links.clear();
        (self.next_writer, self.later_readers) = ([NONE; _], [NONE; _]);
        let mut next_message = NONE;
        for index in stretch.rev() {
            let (timing, Places { mut reads, writes }) = (self.nodes[index].timing, self.nodes[index].places.clone());
            self.nodes[index].height = timing.issue + if writes[0].0.is_empty() { 0 } else { timing.written };
            if insts[index].send().is_some() {
                self.order(index, next_message, timing.busy);
                next_message = index as u32;
                // A workaround may borrow the address register round any message.
                reads[reads.len() - 1] = Places::ADDRESS..Places::ADDRESS + 1;
            }
            for place in reads.iter().cloned().flatten() {
                self.order(index, self.next_writer[place], timing.read);
            }
            for (range, cycles) in writes {
                for place in range {
                    let mut reader = std::mem::replace(&mut self.later_readers[place], NONE);
                    while let Some(&link) = self.links.get(reader as usize) {
                        self.order(index, link.node, cycles);
                        reader = link.next;
                    }
                    self.order(index, self.next_writer[place], cycles);
                    self.next_writer[place] = index as u32;
                }
            }
            for place in reads.into_iter().flatten() {
                self.later_readers[place] = self.link(index as u32, self.later_readers[place]);
            }
        }
    }
}

struct Scheduler<'a> {
    code: &'a Code,
    graph: Graph,
    clock: Clock,
    /// Instructions without blockers, by the cycle from which they would not stall.
    waiting: BinaryHeap<Reverse<(u64, usize)>>,
    /// Those whose cycle has come, by height, and then in their old order.
    available: BinaryHeap<(u32, Reverse<usize>)>,
    ordered: Code,
}

impl Scheduler<'_> {
    fn stretch(&mut self, stretch: Range<usize>) {
        if stretch.len() < 2 {
            return stretch.for_each(|index| self.issue(index));
        }
        self.graph.build(&self.code.insts, stretch.clone());
        stretch.for_each(|index| self.offer(index));
        while let Some(index) = self.pick() {
            self.issue(index);
            let mut successor = self.graph.nodes[index].successors;
            while let Some(&Link { node, next }) = self.graph.links.get(successor as usize) {
                self.graph.nodes[node as usize].blockers -= 1;
                self.offer(node as usize);
                successor = next;
            }
        }
    }

    fn offer(&mut self, index: usize) {
        let node = &self.graph.nodes[index];
        if node.blockers == 0 {
            self.waiting.push(Reverse((self.clock.earliest(&node.timing, &node.places), index)));
        }
    }

    fn pick(&mut self) -> Option<usize> {
        let soonest = self.waiting.peek().filter(|_| self.available.is_empty()).map_or(0, |Reverse(first)| first.0);
        let horizon = self.clock.now.max(soonest);
        while let Some(Reverse((_, index))) = self.waiting.peek().copied().filter(|Reverse(it)| it.0 <= horizon) {
            self.waiting.pop();
            self.available.push((self.graph.nodes[index].height, Reverse(index)));
        }
        self.available.pop().map(|(_, Reverse(index))| index)
    }

    fn issue(&mut self, index: usize) {
        let (inst, node) = (&self.code.insts[index], &self.graph.nodes[index]);
        self.clock.issue(inst, &node.timing, &node.places);
        self.ordered.push(*inst, self.code.origins[index]);
    }
}
