//! Orders the body of each block, and thereby chooses how many registers the shader takes.
//!
//! First the blocks that set the register count are ordered for low demand, if that lets more waves fit or saves
//! spills. Then all are ordered for latency within the registers of that occupancy. While loads are held back for want
//! of registers, lower occupancies are tried, and kept if the shader gets faster though fewer waves may fit.

mod dag;
mod latency;
mod pressure;
mod profile;

use crate::demand::Demand;
use crate::liveness::Liveness;
use crate::occupancy::Budget;
use crate::{BlockId, Function, Graph, InstId, Machine};
use dag::Dag;
use latency::{Hoister, Outcome};
use pressure::Sinker;
use std::ops::Range;

/// The most limits that are tried after the first.
const ATTEMPTS: usize = 4;
/// Memory is often slower than its typical latency, so a plan should hide this many times as much.
const CAUTION: f32 = 2.0;
/// A plan with more registers must cost less than this share of the best so far.
const CLEAR_GAIN: f32 = 0.97;
/// How often a block is taken to run, by the depth of its loops. The last serves all that are deeper.
const TURNS: [f32; 4] = [1.0, 8.0, 32.0, 64.0];
/// How many units of a wave file one of a lane file is worth.
const LANE_WEIGHT: i32 = 4;
/// How many orders are tried for a block whose exact demand is above the limit.
const ADOPTIONS: usize = 3;

pub(crate) fn schedule<M: Machine>(func: &mut Function<M::Op>, machine: &M, liveness: &mut Liveness, budget: &Budget) {
    let mut scheduler = Scheduler {
        func,
        machine,
        liveness,
        budget,
        dag: Dag::default(),
        described: None,
        hoister: Hoister::default(),
        needed: Demand::default(),
        orders: Vec::new(),
    };
    scheduler.lower_demand();
    scheduler.hide_latency();
}

struct Scheduler<'a, M: Machine> {
    func: &'a mut Function<M::Op>,
    machine: &'a M,
    liveness: &'a mut Liveness,
    budget: &'a Budget<'a>,
    dag: Dag,
    /// The block that `dag` is about.
    described: Option<BlockId>,
    hoister: Hoister,
    /// The demand that fits the registers which the shader needs before any load is hoisted.
    needed: Demand,
    /// The instructions of all [`Draft`]s.
    orders: Vec<InstId>,
}

/// The ways to order a block for low demand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sweep {
    Sink,
    Rise,
    DepthFirst,
}

/// An order for a block.
#[derive(Clone)]
struct Draft {
    /// Where it goes in the block's instructions.
    places: Range<usize>,
    /// Where it starts in [`Scheduler::orders`].
    start: usize,
    outcome: Outcome,
    busy: u32,
}

/// Drafts for all blocks under one limit.
#[derive(Clone)]
struct Plan {
    limit: Demand,
    drafts: Vec<Draft>,
}

impl<M: Machine> Scheduler<'_, M> {
    fn describe(&mut self, block: BlockId) {
        if self.described.replace(block) != Some(block) {
            self.dag.build(self.func, self.machine, self.liveness, block);
        }
    }

    /// Exchanges a block's order with that of a draft. Doing it again takes it back.
    fn exchange(&mut self, block: BlockId, draft: &Draft) {
        let (present, drafted) = (&mut self.func[block].insts[draft.places.clone()], &mut self.orders[draft.start..]);
        let drafted = &mut drafted[..present.len()];
        if present != drafted {
            present.swap_with_slice(drafted);
            self.liveness.update_block(self.func, self.machine.registers(), block);
            self.described = None;
        }
    }

    fn draft_of(&mut self, block: BlockId, outcome: Outcome) -> Draft {
        let start = self.orders.len();
        self.dag.spell_out(self.func, block, &self.hoister.order, &mut self.orders);
        Draft { places: self.dag.places(), start, outcome, busy: self.dag.busy }
    }

    /// Goes through the blocks from the most demanding, for as long as they decide the occupancy.
    fn lower_demand(&mut self) {
        let (registers, mut sinker) = (self.machine.registers(), Sinker::default());
        let mut reached = self.budget.widen(self.func, Demand::default());
        let mut weights = Demand::default();
        for (file, info) in registers.each_file() {
            let matters = self.liveness.demand()[file] > reached[file];
            weights[file] = i32::from(matters) * if info.graph == Graph::Lane { LANE_WEIGHT } else { 1 };
        }
        let mut blocks: Vec<BlockId> = self.func.block_ids().collect();
        blocks.sort_by_key(|block| -self.liveness.block_demand[block.index()].weighted(weights));
        for block in blocks {
            let needs = |this: &Self| {
                let demand = this.liveness.block_demand[block.index()];
                this.budget.widen(this.func, demand).max(demand).max(reached)
            };
            let (mut best, mut fruitless) = (needs(self), Vec::new());
            for sweep in [Sweep::Sink, Sweep::Rise, Sweep::DepthFirst, Sweep::Rise] {
                if !best.exceeds(reached) {
                    break;
                }
                self.describe(block);
                match sweep {
                    Sweep::Sink | Sweep::DepthFirst => {
                        sinker.run(&self.dag, weights, sweep == Sweep::DepthFirst, &mut self.hoister.order)
                    }
                    Sweep::Rise => pressure::rise(&self.dag, weights, &mut self.hoister.order),
                }
                let draft = self.draft_of(block, Outcome::default());
                self.exchange(block, &draft);
                fruitless.push(draft);
                if needs(self).weighted(weights) < best.weighted(weights) {
                    best = needs(self);
                    fruitless.clear();
                }
            }
            // The original order has more independent work side by side.
            fruitless.iter().rev().for_each(|draft| self.exchange(block, draft));
            reached = reached.max(self.budget.widen(self.func, self.liveness.block_demand[block.index()]));
        }
    }

    fn draft(&mut self, block: BlockId, limit: Demand) -> Draft {
        self.describe(block);
        let outcome = self.hoister.run(&self.dag, limit, self.needed);
        self.draft_of(block, outcome)
    }

    fn hide_latency(&mut self) {
        self.needed = self.budget.round_up(self.func, self.liveness.demand());
        let limit = self.budget.widen(self.func, self.needed);
        let mut best = Plan { limit, drafts: self.func.block_ids().map(|block| self.draft(block, limit)).collect() };
        let mut plan = best.clone();
        for _ in 0..ATTEMPTS {
            let short_of = plan.drafts.iter().fold(Demand::default(), |all, draft| all.max(draft.outcome.short_of));
            // Steps of a fifth at least keep the number of attempts low.
            let raised =
                std::array::from_fn(|file| plan.limit.0[file] + short_of.0[file] * (1 + plan.limit.0[file] / 5));
            let limit = self.budget.widen(self.func, Demand(raised));
            let (busy, stalled) = self.cycles(&best);
            if limit == plan.limit || stalled <= busy {
                break;
            }
            plan.limit = limit;
            for (block, draft) in self.func.block_ids().zip(&mut plan.drafts) {
                if draft.outcome.short_of != Demand::default() {
                    *draft = self.draft(block, limit);
                }
            }
            if self.is_better(&plan, &best) {
                best.clone_from(&plan);
            }
        }
        for (block, draft) in self.func.block_ids().zip(&best.drafts) {
            self.adopt(block, draft, best.limit);
        }
    }

    /// The cycles that one wave keeps its SIMD busy, and those that it is there for, shared among the waves that fit.
    fn cycles(&self, plan: &Plan) -> (f32, f32) {
        let (mut busy, mut latency) = (0.0, 0.0);
        for (block, draft) in self.func.blocks.iter().zip(&plan.drafts) {
            let turns = TURNS[(block.loop_depth as usize).min(TURNS.len() - 1)];
            busy += turns * draft.busy as f32;
            latency += turns * draft.outcome.cycles as f32;
        }
        (busy, CAUTION * latency / f32::from(self.budget.waves(self.func, plan.limit).max(1)))
    }

    /// The model knows nothing of caches, so it must promise a clear gain for each wave that is given up.
    fn is_better(&self, plan: &Plan, other: &Plan) -> bool {
        let cost = |plan: &Plan| {
            let (busy, stalled) = self.cycles(plan);
            busy.max(stalled) / f32::from(self.budget.waves(self.func, plan.limit).max(1)).sqrt()
        };
        cost(plan) < CLEAR_GAIN * cost(other)
    }

    /// The profile leaves out what an instruction needs only while it runs, so the exact demand has the last word.
    fn adopt(&mut self, block: BlockId, draft: &Draft, limit: Demand) {
        let allowed = limit.max(self.liveness.block_demand[block.index()]);
        let (mut draft, mut limit) = (draft.clone(), limit);
        for attempts_left in (0..ADOPTIONS).rev() {
            self.exchange(block, &draft);
            let excess = (self.liveness.block_demand[block.index()] - allowed).max(Demand::default());
            if excess == Demand::default() {
                return;
            }
            self.exchange(block, &draft);
            if attempts_left > 0 {
                limit = limit - excess;
                draft = self.draft(block, limit);
            }
        }
    }
}

/// Makes a table of `count` times `value`, in memory that it has already.
fn refill<T: Clone>(table: &mut Vec<T>, count: usize, value: T) {
    table.clear();
    table.resize(count, value);
}
