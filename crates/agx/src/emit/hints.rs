//! Hints for the register cache. A discard takes the register from the inactive lanes too, so it must also be dead
//! wherever those wait.

use rustc_hash::FxHashMap;

use super::tree::Node;
use super::{Halves, Label, Placed};
use crate::isa::{Field, Hint, Kind, Opcode, REGISTER_HALVES};

/// A value is worth caching if arithmetic reads it within so many instructions.
const SOON: usize = 24;

pub(super) fn mark(nodes: &[Node], insts: &mut [Placed], exported: Halves) {
    // The nesting counter, the index of shuffles and the mask of samples are never discarded.
    let mut reserved = Halves::default();
    reserved.insert(0..3);
    let mut marker = Marker {
        insts,
        at_labels: FxHashMap::default(),
        at_loops: FxHashMap::default(),
        next_reads: [usize::MAX; REGISTER_HALVES as usize],
        has_grown: true,
    };
    while std::mem::take(&mut marker.has_grown) {
        marker.next_reads.fill(usize::MAX);
        marker.list(nodes, exported, reserved);
    }
}

struct Marker<'a> {
    insts: &'a mut [Placed],
    /// What is live at each label, and at the start of each loop as far as that is known yet.
    at_labels: FxHashMap<Label, Halves>,
    at_loops: FxHashMap<Label, Halves>,
    /// For each half, the next arithmetic that reads it.
    next_reads: [usize; REGISTER_HALVES as usize],
    has_grown: bool,
}

impl Marker<'_> {
    /// Gives what is live before the nodes. `parked` is what lanes that are not active in them need.
    fn list(&mut self, nodes: &[Node], mut live: Halves, parked: Halves) -> Halves {
        for node in nodes.iter().rev() {
            match *node {
                Node::Code(ref code) => {
                    code.clone().rev().for_each(|index| self.instruction(index, &mut live, &parked))
                }
                Node::If(test, [ref first, ref second]) => {
                    let otherwise = self.list(second, live, parked | live);
                    live = self.list(first, live, parked | otherwise) | otherwise;
                    self.instruction(test, &mut live, &parked);
                }
                Node::Loop(label, ref body) => {
                    self.at_labels.insert(label, live);
                    let again = self.at_loops.get(&label).copied().unwrap_or_default();
                    live = self.list(body, again, parked | live);
                    self.has_grown |= live != again;
                    self.at_loops.insert(label, live);
                }
                Node::Scope(label, ref body) => {
                    self.at_labels.insert(label, live);
                    live = self.list(body, live, parked | live);
                }
                Node::Jump(label) => live = self.at_labels[&label],
                Node::JumpIf(test, label) => {
                    live = live | self.at_labels[&label];
                    self.instruction(test, &mut live, &parked);
                }
            }
        }
        live
    }

    fn instruction(&mut self, index: usize, live: &mut Halves, parked: &Halves) {
        let inst = &mut self.insts[index].inst;
        let is_soon = |next: usize| next.wrapping_sub(index) <= SOON;
        let written = inst.writes();
        if !written.is_empty() {
            inst.result.hint =
                if is_soon(self.next_reads[usize::from(written.start)]) { Hint::Cache } else { Hint::None };
            self.next_reads[written.start.into()..written.end.into()].fill(usize::MAX);
            live.remove(written);
        }
        let is_arithmetic = !inst.op.opcode.has(Field::Mask) && inst.op.opcode != Opcode::StoreOutput;
        for (place, source) in inst.sources.iter_mut().enumerate().rev().filter(|it| it.1.kind == Kind::Register) {
            let first = source.value as u16;
            let halves = first..first + inst.op.source_components(place, source.size) * source.size.halves();
            source.hint = match self.next_reads[usize::from(first)] {
                _ if !live.meets(halves.clone()) && !parked.meets(halves.clone()) => Hint::Discard,
                next if next != index && is_soon(next) => Hint::Cache,
                _ => Hint::None,
            };
            if is_arithmetic {
                self.next_reads[halves.start.into()..halves.end.into()].fill(index);
            }
            live.insert(halves);
        }
    }
}
