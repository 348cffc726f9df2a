//! Orders a block so that it waits little, from the top down and within a limit on demand.
//!
//! ```text
//! a = load p                 q = p + 4
//! x = a * a                  a = load p
//! q = p + 4          =>      b = load q
//! b = load q                 z = c * d
//! y = x * b                  x = a * a
//! z = c * d                  y = x * b
//! ```
//!
//! A clock runs along the block's order. Before any wait for memory, a *round* issues all the loads ahead that can be
//! issued, each with the *slice* of arithmetic that it needs. The rest of the wait is filled with later nodes, and so
//! are the short waits for arithmetic.

use super::dag::{Dag, NONE};
use super::profile::Profile;
use super::refill;
use crate::demand::Demand;

/// How many nodes ahead a load or a filler may come from, and a filler for a wait on arithmetic.
const WINDOW: u32 = 512;
const SHORT_WINDOW: u32 = 12;
/// The most loads that one round looks at.
const ROUND: usize = 48;
/// The most nodes in a slice.
const SLICE: usize = 96;
/// Loads are held back for their neighbours' slices for this many cycles at most.
const HOLD: u32 = 48;
/// From this many cycles on, a wait is one for memory.
const LONG: u32 = 12;

/// How a block fared.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    pub cycles: u32,
    /// The files whose limit held a load back.
    pub short_of: Demand,
}

#[derive(Default)]
pub(super) struct Hoister {
    profile: Profile,
    limit: Demand,
    filler_limit: Demand,
    pub order: Vec<u32>,
    now: u32,
    /// The first node that is left, and the place in [`Dag::loads`] of the first load that is.
    first: u32,
    first_load: usize,
    /// By node: when its results can be read; `NONE` until it is issued.
    done: Vec<u32>,
    /// By node: a load that it was found to wait for.
    blocker: Vec<u32>,
    /// By node: whether a load needs it.
    feeds_load: Vec<bool>,
    /// When each group of loads in flight arrives.
    arrivals: Vec<u32>,
    slice: Vec<u32>,
    in_slice: Vec<bool>,
    /// Loads that are taken but not yet issued.
    held: Vec<u32>,
    /// The same for their slices.
    held_slices: Vec<u32>,
    /// Whether the last round ran out of registers.
    starved: bool,
    short_of: Demand,
}

/// Which nodes may fill a wait.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fillers {
    /// During a wait for memory: those that a load needs.
    ForLoads,
    /// During a wait for memory: any.
    Far,
    /// During a wait for arithmetic: the next few.
    Near,
}

enum Slice {
    Found,
    Blocked,
    TooLarge,
}

impl Hoister {
    /// Loads may raise demand to `limit`, and fillers only to `filler_limit`.
    pub fn run(&mut self, dag: &Dag, limit: Demand, filler_limit: Demand) -> Outcome {
        self.reset(dag, limit);
        self.filler_limit = filler_limit.min(limit);
        let mut next_round = 0;
        while self.advance(dag) {
            let ready = self.ready_at(dag, self.first);
            let waits_for_memory = ready >= self.now + LONG;
            if self.now >= next_round || dag.nodes[self.first as usize].is_load() && ready <= self.now {
                self.round(dag);
                next_round = self.next_arrival();
                if self.profile.taken[self.first as usize] {
                    continue;
                }
            }
            if waits_for_memory {
                if self.starved {
                    self.round(dag);
                }
                let until = ready.min(self.next_arrival());
                self.fill(dag, until, Fillers::ForLoads);
                self.fill(dag, until, Fillers::Far);
                self.now = self.now.max(until);
                next_round = next_round.min(until);
                continue;
            }
            if ready > self.now {
                self.fill(dag, ready, Fillers::Near);
            }
            if dag.nodes[self.first as usize].is_load() && ready > self.now {
                self.now = ready;
                continue;
            }
            self.profile.take_first(self.first);
            self.issue(dag, self.first);
        }
        Outcome { cycles: self.arrivals.iter().copied().fold(self.now, u32::max), short_of: self.short_of }
    }

    fn reset(&mut self, dag: &Dag, limit: Demand) {
        let count = dag.nodes.len();
        self.profile.reset(dag);
        self.order.clear();
        self.arrivals.clear();
        (self.limit, self.now, self.first, self.first_load) = (limit, 0, 0, 0);
        (self.starved, self.short_of) = (false, Demand::default());
        refill(&mut self.done, count, NONE);
        refill(&mut self.blocker, count, NONE);
        refill(&mut self.in_slice, count, false);
        refill(&mut self.feeds_load, count, false);
        for node in (0..dag.loads.last().map_or(0, |last| last + 1)).rev() {
            if self.feeds_load[node as usize] || dag.nodes[node as usize].is_load() {
                dag.inputs(node).for_each(|input| self.feeds_load[input as usize] = true);
            }
        }
    }

    /// Moves on to the first node that is left, if there is one.
    #[inline]
    fn advance(&mut self, dag: &Dag) -> bool {
        while self.profile.taken.get(self.first as usize) == Some(&true) {
            self.first += 1;
        }
        (self.first as usize) < dag.nodes.len()
    }

    fn next_arrival(&mut self) -> u32 {
        self.arrivals.retain(|&time| time > self.now);
        self.arrivals.iter().copied().min().unwrap_or(NONE)
    }

    /// When a node's inputs are there; `NONE` if one is not even issued.
    #[inline]
    fn ready_at(&self, dag: &Dag, node: u32) -> u32 {
        dag.inputs(node).map(|input| self.done[input as usize]).max().unwrap_or(0)
    }

    #[inline]
    fn issue(&mut self, dag: &Dag, index: u32) {
        let (node, ready) = (&dag.nodes[index as usize], self.ready_at(dag, index));
        self.now = self.now.max(ready);
        self.done[index as usize] = self.now + u32::from(node.latency);
        self.now += u32::from(node.issue);
        self.order.push(index);
    }

    /// Whether demand stays within `limit` after the nodes on trial, in the files where they add to it.
    fn fits(&self, born: Demand, last: u32, limit: Demand) -> Result<(), Demand> {
        let over = self.profile.peak(self.first, last) - limit;
        let short = Demand(std::array::from_fn(|file| i32::from(born.0[file] > 0 && over.0[file] > 0)));
        if short == Demand::default() { Ok(()) } else { Err(short) }
    }

    /// Issues later nodes that need no wait, until the clock reaches `until`.
    fn fill(&mut self, dag: &Dag, until: u32, fillers: Fillers) {
        let only_for_loads = fillers == Fillers::ForLoads;
        let (window, slack) = if fillers == Fillers::Near { (SHORT_WINDOW, 0) } else { (WINDOW, LONG) };
        let mut end = (self.first + window).min(dag.nodes.len() as u32);
        if only_for_loads {
            end = end.min(dag.loads.last().copied().unwrap_or(0));
        }
        let mut refusals = 0;
        for index in self.first + 1..end {
            if self.now >= until || refusals > SHORT_WINDOW {
                break;
            }
            let node = &dag.nodes[index as usize];
            if self.profile.taken[index as usize]
                || node.is_load()
                || node.stays
                || only_for_loads && !self.feeds_load[index as usize]
            {
                continue;
            }
            let issued = |&pred: &u32| self.done[pred as usize] != NONE;
            if self.ready_at(dag, index) > (self.now + slack).min(until - 1) || !dag.after(index).iter().all(issued) {
                continue;
            }
            let before = self.profile.live;
            self.profile.take(dag, index);
            // Loads have the first claim on registers.
            let takes_from_loads = self.starved && fillers != Fillers::Near;
            let is_free = !self.profile.live.exceeds(before);
            if is_free || !takes_from_loads && self.fits(node.born, index, self.filler_limit).is_ok() {
                self.profile.commit();
                self.issue(dag, index);
            } else {
                self.profile.undo(dag);
                refusals += 1;
            }
        }
    }

    /// Issues the loads ahead that wait for no other load, as far as registers allow.
    fn round(&mut self, dag: &Dag) {
        while dag.loads.get(self.first_load).is_some_and(|&load| self.profile.taken[load as usize]) {
            self.first_load += 1;
        }
        self.starved = false;
        // Loads stay in order within a file, since their results come back in order.
        let mut full = Demand::default();
        // What held loads will free beyond what they take.
        let mut addresses = Demand::default();
        let (mut held_for, mut looked_at) = (0, 0);
        for &load in &dag.loads[self.first_load..] {
            if load >= self.first + WINDOW || looked_at == ROUND {
                break;
            }
            let node = &dag.nodes[load as usize];
            if self.profile.taken[load as usize] {
                continue;
            }
            looked_at += 1;
            if node.born.weighted(full) > 0 {
                continue;
            }
            match self.find_slice(dag, load) {
                Slice::Found => {}
                Slice::Blocked => continue,
                Slice::TooLarge => break,
            }
            let cycles: u32 = self.slice.iter().map(|&node| u32::from(dag.nodes[node as usize].issue)).sum();
            held_for = if self.held.is_empty() { 0 } else { held_for + cycles };
            if held_for > HOLD {
                self.release_held(dag);
                (addresses, held_for) = (Demand::default(), 0);
            }
            self.slice.iter().for_each(|&node| self.profile.take(dag, node));
            let before = self.profile.live;
            self.profile.take(dag, load);
            let born = self.slice.iter().fold(node.born, |born, &node| born + dag.nodes[node as usize].born);
            // A file that is packed to the brim has no run for a tuple, and making one takes moves and waits.
            let margin = Demand(node.born.0.map(|units| units - 1)).max(Demand::default());
            if let Err(short) = self.fits(born, load, self.limit - addresses - margin)
                && (load != self.first || !self.held.is_empty())
            {
                self.profile.undo(dag);
                (full, self.short_of, self.starved) = (full.max(short), self.short_of.max(short), true);
                continue;
            }
            self.profile.commit();
            addresses = (addresses + before - self.profile.live).max(Demand::default());
            self.held_slices.append(&mut self.slice);
            self.held.push(load);
        }
        self.release_held(dag);
    }

    /// Issues the held slices, interleaved if there are registers to spare.
    fn release_slices(&mut self, dag: &Dag) {
        let mut slices = std::mem::take(&mut self.held_slices);
        let born = slices.iter().fold(Demand::default(), |born, &node| born + dag.nodes[node as usize].born);
        let spare = Demand([SHORT_WINDOW as i32 / 2; crate::File::MAX]).min(born);
        let window = if (self.profile.live + spare).exceeds(self.limit) { 1 } else { SHORT_WINDOW as usize };
        for first in 0..slices.len() {
            let can_issue = |&node: &u32| {
                self.ready_at(dag, node) <= self.now
                    && dag.after(node).iter().all(|&pred| self.done[pred as usize] != NONE)
            };
            let choice = slices[first..].iter().take(window).position(can_issue).unwrap_or(0);
            slices[first..=first + choice].rotate_right(1);
            self.issue(dag, slices[first]);
        }
        slices.clear();
        self.held_slices = slices;
    }

    /// Issues the held loads, clause by clause. The loads of a clause count as arriving together.
    fn release_held(&mut self, dag: &Dag) {
        self.release_slices(dag);
        let mut held = std::mem::take(&mut self.held);
        let kind = |&load: &u32| (dag.nodes[load as usize].latency, dag.nodes[load as usize].clause);
        held.sort_by_key(kind);
        for clause in held.chunk_by(|a, b| kind(a) == kind(b)) {
            clause.iter().for_each(|&load| self.issue(dag, load));
            let arrival = self.done[clause[clause.len() - 1] as usize];
            clause.iter().for_each(|&load| self.done[load as usize] = arrival);
            self.arrivals.push(arrival);
        }
        held.clear();
        self.held = held;
    }

    /// Collects, in order, the nodes that are left and must come before `load`.
    fn find_slice(&mut self, dag: &Dag, load: u32) -> Slice {
        let soon = self.now + LONG / 2;
        let is_pending = |done: &[u32], load: u32| done.get(load as usize).is_some_and(|&time| time > soon);
        if is_pending(&self.done, self.blocker[load as usize]) {
            return Slice::Blocked;
        }
        self.slice.clear();
        let (mut next, mut node, mut outcome) = (0, load, Slice::Found);
        'search: loop {
            let inputs = dag.inputs(node).map(|input| (input, true));
            for (pred, is_input) in inputs.chain(dag.after(node).iter().map(|&pred| (pred, false))) {
                let waits = is_pending(&self.done, pred) && (is_input || self.done[pred as usize] == NONE);
                if waits && dag.nodes[pred as usize].is_load() {
                    (self.blocker[load as usize], outcome) = (if is_input { pred } else { NONE }, Slice::Blocked);
                    break 'search;
                }
                if !self.profile.taken[pred as usize] && !std::mem::replace(&mut self.in_slice[pred as usize], true) {
                    self.slice.push(pred);
                    if self.slice.len() > SLICE {
                        outcome = Slice::TooLarge;
                        break 'search;
                    }
                }
            }
            let Some(&pred) = self.slice.get(next) else { break };
            (next, node) = (next + 1, pred);
        }
        self.slice.iter().for_each(|&node| self.in_slice[node as usize] = false);
        if matches!(outcome, Slice::Found) {
            self.slice.sort_unstable();
        }
        outcome
    }
}
