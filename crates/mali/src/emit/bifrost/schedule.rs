//! Packs a block into tuples and clauses.
//!
//! ```text
//! FMA r3, r0, r1, r2            *FMA t0, r0, r1, r2
//! FADD r3, r3, r0        =>     +FADD t1, t, r0
//! FMA r4, r3, r5, r6            *FMA r4, t1, r5, r6
//! FMAX r7, r5, r6               +FMAX r7, r5, r6
//! ```
//!
//! This is list scheduling from the top, a whole tuple at a time. Going down, it is known which sources the tuple before
//! passes on, so those take no port. A result is written only if it has a reader beyond the next tuple.

use prismc_machine::each_bit;
use prismc_machine::target::TargetError;
use smallvec::SmallVec;

use super::forms::{self, Placed};
use super::graph::{Node, WINDOW};
use crate::isa::bifrost::{Clause, Fau, MOST_TUPLES, Pool, Tuple};
use crate::isa::{Control, Inst, Source, Span};

const READ_PORTS: u32 = 3;
/// For the reads of a tuple and the writes of the one before, together.
const PORTS: u32 = 4;
/// How many of the instructions that are ready are tried in pairs.
const MOST_CANDIDATES: usize = 8;
/// A clause is cut short only while there are fewer other instructions than this for each message ahead.
const OTHERS_PER_MESSAGE: usize = 10;

/// The nodes on the FMA unit and on the ADD unit.
type Choice = [Option<usize>; 2];

#[derive(Clone, Copy, Default)]
struct Planned {
    nodes: Choice,
    /// The registers that the results belong in, as masks.
    results: [u64; 2],
    /// For each result, its readers beyond this tuple, and once the next is planned, beyond that.
    readers: [u8; 2],
}

impl Planned {
    fn writes(&self) -> u32 {
        self.readers.iter().map(|&readers| u32::from(readers > 0)).sum()
    }
}

/// What placing a tuple comes to.
struct Fit {
    planned: Planned,
    readers_of_previous: [u8; 2],
    fau: Fau,
}

/// The clause so far, and what is left of the block.
#[derive(Clone, Default)]
struct State {
    /// The first node that is not placed, and one bit for each from there on that is not.
    first: usize,
    waiting: u64,
    tuples: SmallVec<[Planned; MOST_TUPLES]>,
    pool: Pool,
    has_message: bool,
    /// What the message may write, and read, until after the clause.
    late_writes: u64,
    late_reads: u64,
    is_closed: bool,
}

#[derive(Clone, Copy)]
struct Candidate {
    node: usize,
    /// What it is worth on each unit, or [`UNFIT`].
    worth: [i32; 2],
    /// The one node that it still waits for, with which it may share a tuple.
    follows: Option<usize>,
}

const UNFIT: i32 = i32::MIN / 4;

/// How good it is to place a node now. The weights were fitted on real shaders.
fn worth(node: &Node, passed_on: u64) -> i32 {
    let has_one_unit = node.forms.iter().any(Option::is_none);
    let ports = (node.reads & !passed_on).count_ones();
    (2 * node.height + 3 * u32::from(has_one_unit) + 2 * u32::from(node.is_message) + ports) as i32
}

struct Scheduler<'a> {
    nodes: &'a [Node],
    state: State,
    packs: bool,
}

/// Without `packs`, instructions keep their order and have a clause each.
pub(super) fn pack(nodes: &[Node], packs: bool) -> Result<Vec<Clause>, TargetError> {
    let mut scheduler = Scheduler { nodes, state: State { waiting: u64::MAX, ..State::default() }, packs };
    let mut clauses = Vec::new();
    while scheduler.state.first < nodes.len() {
        let State { first, waiting, .. } = scheduler.state;
        scheduler.state = State { first, waiting, ..State::default() };
        scheduler.fill_clause();
        if (scheduler.state.first, scheduler.state.waiting) == (first, waiting) {
            let stuck = nodes[first].forms.iter().flatten().map(|form| form.inst).next();
            return Err(TargetError::Internal(format!("no tuple can hold {stuck:?}")));
        }
        clauses.push(scheduler.clause());
    }
    Ok(clauses)
}

impl Scheduler<'_> {
    fn fill_clause(&mut self) {
        // The state before the newest tuple, if that has two results to write. A clause's last can write only one.
        let mut fallback = None;
        while !self.state.is_closed && self.state.tuples.len() < MOST_TUPLES {
            if let Some(fit) = self.choose(false).or_else(|| self.feed_wide_instruction()) {
                if fallback.is_none() && fit.planned.nodes.iter().flatten().count() == 1 && self.next_message_is_due() {
                    return;
                }
                fallback = (fit.planned.writes() > 1).then(|| self.state.clone());
                self.place(fit);
                continue;
            }
            let Some(earlier) = fallback.take() else { return };
            let newest = std::mem::replace(&mut self.state, earlier);
            let Some(fit) = self.choose(true) else {
                self.state = newest;
                self.state.tuples.push(Planned::default());
                return;
            };
            self.place(fit);
        }
    }

    /// Whether the next message waits only for a new clause. An instruction without a partner can then go beside it.
    fn next_message_is_due(&self) -> bool {
        let State { first, waiting, has_message, .. } = self.state;
        if !has_message {
            return false;
        }
        let window = || each_bit(waiting).take_while(|offset| first + offset < self.nodes.len());
        let mut messages = window().filter(|offset| self.nodes[first + offset].is_message);
        let is_ready = messages.next().is_some_and(|offset| self.blockers(offset) == 0);
        is_ready && window().count() < (1 + OTHERS_PER_MESSAGE) * (1 + messages.count())
    }

    fn previous(&self) -> Planned {
        self.state.tuples.last().copied().unwrap_or_default()
    }

    /// Whether the clause's message leaves room for a node.
    fn admits(&self, node: &Node) -> bool {
        let state = &self.state;
        let clashes = (node.reads | node.staged | node.writes) & state.late_writes | node.writes & state.late_reads;
        clashes == 0 && !(node.is_message && state.has_message)
    }

    /// The nodes of the window that the one at `offset` in it waits for.
    fn blockers(&self, offset: usize) -> u64 {
        self.nodes[self.state.first + offset].after >> (WINDOW - 1 - offset) & self.state.waiting
    }

    fn candidates(&self) -> SmallVec<[Candidate; 2 * MOST_CANDIDATES]> {
        let (first, previous) = (self.state.first, self.previous());
        let passed_on = previous.results[0] | previous.results[1];
        let reach = if self.packs { WINDOW - 1 } else { 1 }.min(self.nodes.len() - first);
        let (mut candidates, mut ready) = (SmallVec::new(), 0u64);
        for offset in each_bit(self.state.waiting & ((1 << reach) - 1)) {
            let (node, blockers) = (&self.nodes[first + offset], self.blockers(offset));
            if blockers & !ready != 0 || blockers.count_ones() > 1 || node.ends_pair || !self.admits(node) {
                continue;
            }
            let worth = worth(node, passed_on);
            let worth = node.forms.each_ref().map(|form| match form {
                Some(form) if form.not_from_previous & passed_on == 0 => worth,
                _ => UNFIT,
            });
            candidates.push(Candidate {
                node: first + offset,
                worth,
                follows: each_bit(blockers).next().map(|it| first + it),
            });
            ready |= u64::from(blockers == 0) << offset;
            if ready.count_ones() as usize == MOST_CANDIDATES || candidates.len() == candidates.inline_size() {
                break;
            }
        }
        candidates
    }

    /// The best tuple to come next, of two instructions if any fit. With `closing`, one that could end the clause.
    fn choose(&self, closing: bool) -> Option<Fit> {
        let candidates = self.candidates();
        let ready = || candidates.iter().enumerate().filter(|(_, it)| it.follows.is_none());
        let mut best: Option<(Fit, i32)> = None;
        let consider = |best: &mut Option<(Fit, i32)>, choice: Choice, worth: i32| {
            if worth > best.as_ref().map_or(-1, |best| best.1)
                && let Some(fit) = self.fit(choice, closing)
            {
                *best = Some((fit, worth));
            }
        };
        for (index, one) in ready() {
            if self.nodes[one.node].leads_pair {
                if self.nodes.get(one.node + 1).is_some_and(|second| self.admits(second)) {
                    consider(&mut best, [Some(one.node), Some(one.node + 1)], 2 * one.worth[0]);
                }
                continue;
            }
            for other in &candidates[index + 1..] {
                if other.follows.is_none_or(|node| node == one.node) && !self.nodes[other.node].leads_pair {
                    consider(&mut best, [Some(one.node), Some(other.node)], one.worth[0] + other.worth[1]);
                    consider(&mut best, [Some(other.node), Some(one.node)], other.worth[0] + one.worth[1]);
                }
            }
        }
        if best.is_none() {
            for (_, one) in ready().filter(|(_, it)| !self.nodes[it.node].leads_pair) {
                consider(&mut best, [Some(one.node), None], one.worth[0]);
                consider(&mut best, [None, Some(one.node)], one.worth[1]);
            }
        }
        best.map(|(fit, _)| fit)
    }

    /// Checks every rule for a tuple, given that nothing but its other node holds either back.
    fn fit(&self, choice: Choice, closing: bool) -> Option<Fit> {
        let (mut reads, mut planned) = ([0; 2], Planned { nodes: choice, ..Planned::default() });
        let mut forms: [Option<&Placed>; 2] = [None; 2];
        for (unit, node) in choice.into_iter().enumerate() {
            if let Some(node) = node.map(|node| &self.nodes[node]) {
                forms[unit] = Some(node.forms[unit].as_ref()?);
                (reads[unit], planned.results[unit], planned.readers[unit]) = (node.reads, node.result, node.readers);
            }
        }
        if let ([Some(fma_index), Some(add_index)], Some(add_form)) = (choice, forms[1]) {
            let (fma, add) = (&self.nodes[fma_index], &self.nodes[add_index]);
            if fma.writes & add.staged != 0 {
                return None;
            } else if fma_index < add_index {
                if fma.writes & add_form.not_from_fma != 0 {
                    return None;
                }
                planned.readers[0] -= u8::from(add.reads & fma.result != 0);
                reads[1] &= !fma.result;
                planned.results[0] &= !add.result;
            } else if add.writes & (fma.reads | fma.writes) != 0 {
                return None;
            }
        }
        let mut previous = self.previous();
        let passed_on = previous.results[0] | previous.results[1];
        for unit in 0..2 {
            previous.readers[unit] = previous.readers[unit]
                .saturating_sub(reads.iter().map(|reads| u8::from(reads & previous.results[unit] != 0)).sum());
        }
        let ports = ((reads[0] | reads[1]) & !passed_on).count_ones();
        if ports > READ_PORTS || ports + previous.writes() > PORTS {
            return None;
        }
        let (mut fau, mut is_last) = (Fau::default(), closing || self.state.tuples.len() + 1 == MOST_TUPLES);
        for form in forms.into_iter().flatten() {
            (fau, is_last) = (
                fau.joined(form.fau).filter(|_| form.not_from_previous & passed_on == 0)?,
                is_last || form.must_be_last,
            );
        }
        // Two writes need a tuple after them.
        let needs_more = planned.writes() > 1;
        let fits = !(needs_more && is_last)
            && self.state.pool.has_room(fau, self.state.tuples.len() + 1 + usize::from(needs_more));
        fits.then_some(Fit { planned, readers_of_previous: previous.readers, fau })
    }

    /// If the first node reads four registers, a tuple that passes one of them on to it.
    fn feed_wide_instruction(&self) -> Option<Fit> {
        let (node, previous) = (self.nodes.get(self.state.first)?, self.previous());
        let tuples = self.state.tuples.len() + 2;
        let has_room = node.forms[0].as_ref().is_some_and(|form| self.state.pool.has_room(form.fau, tuples));
        let is_fed = node.reads & (previous.results[0] | previous.results[1]) != 0;
        if node.reads.count_ones() <= READ_PORTS || is_fed || !self.admits(node) || tuples > MOST_TUPLES || !has_room {
            return None;
        }
        let planned = Planned { results: [1 << node.reads.trailing_zeros(), 0], ..Planned::default() };
        Some(Fit { planned, readers_of_previous: previous.readers, fau: Fau::default() })
    }

    fn place(&mut self, fit: Fit) {
        let state = &mut self.state;
        if let Some(previous) = state.tuples.last_mut() {
            previous.readers = fit.readers_of_previous;
        }
        state.tuples.push(fit.planned);
        state.pool.add(fit.fau);
        for index in fit.planned.nodes.into_iter().flatten() {
            let node = &self.nodes[index];
            state.waiting &= !(1 << (index - state.first));
            if node.is_message {
                (state.has_message, state.late_writes, state.late_reads) = (true, node.writes, node.staged);
            }
            state.is_closed |= node.forms[1].as_ref().is_some_and(|form| form.must_be_last);
            state.is_closed |= !self.packs && fit.planned.writes() < 2;
        }
        let placed = state.waiting.trailing_zeros();
        state.first += placed as usize;
        state.waiting = !(!state.waiting).unbounded_shr(placed);
    }

    /// The planned clause, with results passed on and needless writes dropped.
    fn clause(&self) -> Clause {
        let mut previous = Planned::default();
        let tuples = self.state.tuples.iter().map(|planned| {
            let before = std::mem::replace(&mut previous, *planned);
            let mut tuple: Tuple = [0, 1].map(|unit| {
                let form = planned.nodes[unit].and_then(|node| self.nodes[node].forms[unit].as_ref());
                let fed = each_bit(planned.results[unit]).next().map(|number| Source::register(number as u8));
                form.map_or_else(|| fed.map_or(Inst::nop(), forms::pass_on), |form| form.inst)
            });
            let from_fma = match planned.nodes {
                [Some(fma), Some(add)] if fma < add => self.nodes[fma].result,
                _ => 0,
            };
            for (unit, inst) in tuple.iter_mut().enumerate() {
                for source in &mut inst.sources {
                    let register = source.as_register().map_or(0, |number| 1u64 << number);
                    *source = match register {
                        _ if unit == 1 && register & from_fma != 0 => Source::Fma,
                        _ if register & before.results[1] != 0 => Source::PreviousAdd,
                        _ if register & before.results[0] != 0 => Source::PreviousFma,
                        _ => *source,
                    };
                }
                if planned.readers[unit] == 0 && inst.name().message().is_none() {
                    inst.dest = Span::default();
                }
            }
            tuple
        });
        Clause { tuples: tuples.collect(), control: Control::default() }
    }
}
