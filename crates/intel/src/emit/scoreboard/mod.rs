//! The software scoreboard. The hardware does not look for dependences, so each instruction names what it waits for: a
//! distance back in a pipe that finishes in order, or the token of something that does not.
//!
//! ```text
//! add  r2 r0 r1          add  r2 r0 r1
//! send r4 r2       =>    send r4 r2 {F@1 $0}
//! mul  r2 r4 r4          mul  r2 r4 r4 {$0.dst}
//! ```
//!
//! What does not fit in an instruction goes on a `sync.nop` before it. Each outermost loop is walked again until
//! nothing new comes round it, or round one inside it.

mod pending;

use std::collections::hash_map::Entry;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Code;
use crate::Gpu;
use crate::isa::{Inst, Op, Pipe, Sync, TokenUse, Unit};
use pending::{Certainty, Footprint, Need, Pending, TOKENS};

/// Jumps must hold the indices of their targets. Unless it is `precise`, each instruction waits for all before it.
pub(super) fn annotate(code: &Code, gpu: Gpu, precise: bool) -> Code {
    let mut walk = Walk {
        gpu,
        code,
        precise,
        may_have_no_lanes: code.may_have_no_lanes(),
        tokens: vec![None; code.insts.len()],
        free_from: [0; TOKENS],
        furthest: 0,
        arriving: FxHashMap::default(),
        pending: Pending::default(),
        annotated: code.emptied(),
    };
    walk.all();
    walk.annotated
}

struct Walk<'a> {
    gpu: Gpu,
    code: &'a Code,
    precise: bool,
    may_have_no_lanes: Vec<bool>,
    /// Of each instruction that takes one. The first walk chooses them.
    tokens: Vec<Option<u8>>,
    /// For each token, the index of the instruction by which its holder has probably finished.
    free_from: [usize; TOKENS],
    /// The highest index that has been walked.
    furthest: usize,
    /// What jumps bring to their targets.
    arriving: FxHashMap<usize, Box<Pending>>,
    pending: Pending,
    annotated: Code,
}

/// What an instruction must wait for, and has no place yet.
struct Waits {
    distance: Option<Need<(Pipe, u8)>>,
    tokens: SmallVec<[Need<(TokenUse, u8)>; TOKENS]>,
}

impl Walk<'_> {
    fn all(&mut self) {
        let (mut start, mut depth) = (0, 0);
        for (index, inst) in self.code.insts.iter().enumerate() {
            if inst.op == Op::Do && depth == 0 {
                self.once(std::mem::replace(&mut start, index)..index);
            }
            depth += i32::from(inst.op == Op::Do) - i32::from(inst.op == Op::While);
            if inst.op == Op::While && depth == 0 {
                let before = self.annotated.insts.len();
                while self.once(start..index + 1) {
                    self.annotated.insts.truncate(before);
                    self.annotated.origins.truncate(before);
                }
                start = index + 1;
            }
        }
        self.once(start..self.code.insts.len());
    }

    /// Returns whether the start of a loop has learnt of more.
    fn once(&mut self, indices: Range<usize>) -> bool {
        let mut has_grown = false;
        for index in indices {
            let inst = &self.code.insts[index];
            if inst.op == Op::Do {
                let at_start = self.arriving.entry(index).or_default();
                at_start.merge(&self.pending);
                self.pending.clone_from(at_start);
                self.annotated.push(*inst, self.code.origins[index]);
                continue;
            }
            if let Some(arriving) = self.arriving.remove(&index) {
                self.pending.merge(&arriving);
            }
            // The hardware needs empty pipes before and after such an instruction.
            let previous = self.code.insts[..index].iter().rfind(|previous| previous.op != Op::Do);
            self.instruction(index, inst.names_thread_state() || previous.is_some_and(Inst::names_thread_state));
            if inst.op.is_control_flow() {
                has_grown |= self.jump(index, inst.jip as usize);
                has_grown |= inst.uip != inst.jip && self.jump(index, inst.uip as usize);
            }
        }
        has_grown
    }

    /// Returns whether it goes back, and brings something new.
    fn jump(&mut self, from: usize, to: usize) -> bool {
        match self.arriving.entry(to) {
            Entry::Vacant(first) => {
                first.insert(Box::new(self.pending.clone()));
                to < from
            }
            Entry::Occupied(mut known) => {
                let before = (to < from).then(|| known.get().clone());
                known.get_mut().merge(&self.pending);
                before.is_some_and(|before| before != *known.get())
            }
        }
    }

    fn instruction(&mut self, index: usize, drains_pipes: bool) {
        let (gpu, mut inst) = (self.gpu, self.code.insts[index]);
        let may_be_dropped = gpu == Gpu::Dg2
            && !inst.no_mask
            && !inst.op.is_control_flow()
            && (self.may_have_no_lanes[index] || inst.lanes != self.code.width);
        let certainty = if may_be_dropped { Certainty::IfAnyLane } else { Certainty::Sure };
        // A jump to one of these would pass a `sync` before it, and they only ever depend on flags.
        let is_plain = self.precise || inst.op.sources() == 0;
        let footprint = if is_plain { Footprint::of(gpu, &inst) } else { Footprint::of(gpu, &inst).widened() };
        let pipe = inst.pipe(gpu);
        let mut waits = Waits {
            distance: self.pending.distance(&footprint, pipe, certainty),
            tokens: self.pending.tokens(&footprint, certainty).collect(),
        };
        if drains_pipes {
            waits.distance = Some(Need { wait: (Pipe::All, 1), is_for_unmasked: true });
        }
        self.furthest = self.furthest.max(index);
        for need in waits.tokens.iter().filter(|need| need.wait.0 == TokenUse::Written && index == self.furthest) {
            let free_from = &mut self.free_from[usize::from(need.wait.1)];
            *free_from = index.min(*free_from);
        }

        if inst.takes_token(gpu) && !inst.ends_thread() {
            let token = self.token(index);
            inst.swsb.token = Some((TokenUse::Set, token));
            waits.tokens.retain(|need| need.wait.1 != token || (may_be_dropped && need.is_for_unmasked));
        }
        waits.place(gpu, &mut inst, certainty);
        while waits.distance.is_some() || !waits.tokens.is_empty() {
            let mut sync = Inst::bare(Op::Sync(Sync::Nop), 1).unmasked();
            waits.place(gpu, &mut sync, Certainty::Sure);
            self.push(sync, index, Certainty::Sure);
        }
        // 14013672992: DG2's pipes must be empty when a thread ends.
        if inst.ends_thread() && gpu == Gpu::Dg2 {
            inst.swsb.distance = Some((Pipe::All, 1));
        }
        self.push(inst, index, certainty);
        self.pending.issue(&inst, pipe, &footprint);
    }

    /// Taking a token waits for its last holder, so the one that has been free for longest is best.
    fn token(&mut self, index: usize) -> u8 {
        *self.tokens[index].get_or_insert_with(|| {
            let token = (0..TOKENS).min_by_key(|&token| self.free_from[token]).expect("there are tokens");
            let instructions_in_flight = match self.code.insts[index].send().map(|send| send.unit) {
                None => 8,
                Some(Unit::Sampler) => 300,
                Some(_) => 60,
            };
            self.free_from[token] = index + instructions_in_flight;
            token as u8
        })
    }

    /// Adds an instruction, and forgets what it waits for.
    fn push(&mut self, inst: Inst, index: usize, certainty: Certainty) {
        if let Some((pipe, back)) = inst.swsb.distance {
            let pipe = inst.inferred_pipe().filter(|_| pipe == Pipe::Inferred).unwrap_or(pipe);
            self.pending.settle_distance((pipe, back), certainty);
        }
        if let Some(token) = inst.swsb.token {
            self.pending.settle_token(token, certainty);
        }
        if inst.op == Op::Sync(Sync::AllWritten) {
            (0..TOKENS as u8).for_each(|token| self.pending.settle_token((TokenUse::Written, token), certainty));
        }
        self.annotated.push(inst, self.code.origins[index]);
    }
}

impl Waits {
    /// Moves as much as fits into an instruction's annotation.
    fn place(&mut self, gpu: Gpu, inst: &mut Inst, certainty: Certainty) {
        let is_safe = |is_for_unmasked: bool| certainty == Certainty::Sure || !is_for_unmasked;
        let distance = self.distance.filter(|need| is_safe(need.is_for_unmasked)).map(|need| need.wait);
        // The distance as it can be written beside a token.
        let beside = |inst: &Inst, how: TokenUse| {
            let (pipe, back) = distance?;
            let inferred = if inst.inferred_pipe() == Some(pipe) { Pipe::Inferred } else { pipe };
            [inferred, pipe, Pipe::All].into_iter().find(|&it| inst.can_pair(gpu, it, how)).map(|pipe| (pipe, back))
        };
        // A message's only token is its own.
        if !inst.takes_token(gpu) {
            let fits = |need: &Need<(TokenUse, u8)>| {
                is_safe(need.is_for_unmasked) && (distance.is_none() || beside(inst, need.wait.0).is_some())
            };
            inst.swsb.token = self.tokens.iter().position(fits).map(|at| self.tokens.remove(at).wait);
        }
        inst.swsb.distance = inst.swsb.token.map_or(distance, |(how, _)| beside(inst, how));
        self.distance = self.distance.filter(|_| inst.swsb.distance.is_none());
    }
}
