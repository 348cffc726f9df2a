//! `unroll`: picks the loops that the next sweep replaces with a copy of the body for each turn.
//!
//! ```text
//! loop (i = 0) {                         f(0); if c(0) { exit scope }
//!   if i >= 2 { exit }            =>     f(1); if c(1) { exit scope }
//!   f(i); if c(i) { exit }
//!   continue (i + 1)
//! }
//! ```
//!
//! Turns are counted by running the loop on what is constant in it, so any counter and any test will do.

use prismc_ir::{Alu, Block, Flags, Function, IdVec, Op, Place, RegionId, RegionKind, Shader, Space, Value, eval};
use smallvec::SmallVec;

use super::cost::cost;
use crate::{Config, Pass};

/// For each loop to unroll, the turns that end with a `continue`.
pub(crate) type Turns = IdVec<RegionId, Option<u32>>;

/// The most turns of a loop that the source asks to have unrolled.
const MAX_ASKED_TURNS: u32 = 1024;
/// How far an evaluation looks back from a test or from a counter's next value.
const DEPTH: u32 = 8;

/// The loops to unroll, if there are any. The function gets no larger than about `largest`.
pub(crate) fn plan(shader: &Shader, config: Config, largest: u32) -> Option<Turns> {
    let func = &shader.func;
    if !func.regions.iter().any(|region| region.kind == RegionKind::Loop) {
        return None;
    }
    let regions = func.regions.len();
    let mut planner = Planner {
        shader,
        config,
        turns: IdVec::filled(regions, None),
        open: IdVec::filled(regions, false),
        continues: IdVec::filled(regions, SmallVec::new()),
        costs: IdVec::filled(regions, 0),
        is_lasting: IdVec::filled(regions, false),
        lasting_loops: 0,
        allowance: largest.saturating_sub(func.insts.len() as u32),
    };
    planner.block(Function::BODY);
    planner.turns.iter().any(Option::is_some).then_some(planner.turns)
}

struct Planner<'a> {
    shader: &'a Shader,
    config: Config<'a>,
    turns: Turns,
    open: IdVec<RegionId, bool>,
    continues: IdVec<RegionId, SmallVec<[Value; 2]>>,
    /// What each region costs once the planned loops are unrolled.
    costs: IdVec<RegionId, u32>,
    /// The loops that no unrolling around them will give a count, and how many have been found so far.
    is_lasting: IdVec<RegionId, bool>,
    lasting_loops: u32,
    /// How much the whole function may still grow.
    allowance: u32,
}

/// Why a loop stays one.
enum Refusal {
    Forbidden,
    Uncounted {
        max_turns: u32,
    },
    TooLarge {
        turns: u32,
    },
    /// Its own counting is nothing beside that of an inner loop, which every copy would keep.
    HoldsLoop,
}

/// A branch that every turn passes, and that ends the loop.
#[derive(Clone, Copy)]
struct Test {
    condition: Value,
    leaves_when: bool,
    /// What the turn has cost by then.
    cost_before: u32,
}

impl Test {
    /// Appends the conditions of which each is enough to end the loop.
    fn split(self, func: &Function, depth: u32, tests: &mut Vec<Test>) {
        let either = if self.leaves_when { Alu::Or } else { Alu::And };
        match (func[self.condition].op, func.args(self.condition)) {
            (Op::Alu(Alu::Not), &[condition]) if depth > 0 => {
                Test { condition, leaves_when: !self.leaves_when, ..self }.split(func, depth - 1, tests);
            }
            (Op::Alu(alu), conditions) if depth > 0 && alu == either => {
                conditions.iter().for_each(|&condition| Test { condition, ..self }.split(func, depth - 1, tests));
            }
            _ => tests.push(self),
        }
    }
}

impl Planner<'_> {
    /// Plans inner loops first, and returns the block's cost.
    fn block(&mut self, block: Block) -> u32 {
        let func = &self.shader.func;
        let mut total = 0u32;
        for &value in &func.blocks[block] {
            match func[value].op {
                Op::Region(region) => {
                    self.open[region] = true;
                    let (arms, lasting_before) = (func.regions[region].arms.iter(), self.lasting_loops);
                    self.costs[region] = arms.fold(0, |sum: u32, &arm| sum.saturating_add(self.block(arm)));
                    if func.regions[region].kind == RegionKind::Loop {
                        let mut tests = Vec::new();
                        self.find_tests(func.regions[region].arms[0], &mut 0, &mut tests);
                        let outcome = self.consider(region, value, &tests, self.lasting_loops > lasting_before);
                        self.is_lasting[region] = match outcome {
                            Err(Refusal::Uncounted { .. }) => !tests.iter().any(|test| self.awaits_count(test, value)),
                            ref outcome => outcome.is_err(),
                        };
                        self.lasting_loops += u32::from(self.is_lasting[region]);
                        self.remark(value, outcome);
                    }
                    self.open[region] = false;
                    total = total.saturating_add(self.costs[region]);
                }
                Op::Continue(region) => self.continues[region].push(value),
                _ => total = total.saturating_add(cost(func, value)),
            }
        }
        total
    }

    fn remark(&self, inst: Value, outcome: Result<u32, Refusal>) {
        let Some(remarks) = self.config.remarks else { return };
        let (pass, pos) = (Pass::Unroll.name(), self.shader.func[inst].pos);
        let why = match outcome {
            Ok(turns) => return remarks.applied(pass, pos, format!("unrolled {turns} times")),
            Err(Refusal::HoldsLoop) => "each copy would keep an inner loop".to_owned(),
            Err(Refusal::Forbidden) => "the source forbids it".to_owned(),
            Err(Refusal::Uncounted { max_turns }) => format!("the trip count is not a constant of at most {max_turns}"),
            Err(Refusal::TooLarge { turns }) => format!("{turns} copies of the body would be too much code"),
        };
        remarks.missed(pass, pos, format!("not unrolled: {why}"));
    }

    /// Plans to unroll a loop, and gives its turns.
    fn consider(&mut self, region: RegionId, inst: Value, tests: &[Test], holds_loop: bool) -> Result<u32, Refusal> {
        let (func, target) = (&self.shader.func, self.config.target);
        let (hints, body) = (func[inst].flags, func.regions[region].arms[0]);
        if hints.contains(Flags::DONT_UNROLL) {
            return Err(Refusal::Forbidden);
        }
        let asked = hints.contains(Flags::UNROLL);
        let first = Turn::first(func, region, inst);
        let factor = if tests.len() == 1 && self.only_reads_in_line(body) { target.reading_unroll_factor } else { 1 };
        let max_turns = if asked { MAX_ASKED_TURNS } else { factor * target.unroll_turns };
        let (turns, last) =
            first.clone().count(tests, &self.continues[region], max_turns).ok_or(Refusal::Uncounted { max_turns })?;

        let before = self.costs[region];
        let after = before.saturating_mul(turns).saturating_add(last.cost_before);
        let frees_array = self.indexes_local_array(body, &first);
        if holds_loop && turns > 1 && !frees_array {
            return Err(Refusal::HoldsLoop);
        }
        let is_needed = asked || frees_array;
        let limit = target.needed_unroll_cost.min(if is_needed { u32::MAX } else { factor * target.unroll_cost });
        let fits = before.saturating_mul(turns) <= limit || turns == 0 || (turns == 1 && last.cost_before <= limit);
        let allowance = self.allowance.checked_sub(after.saturating_sub(before)).filter(|_| fits);
        self.allowance = allowance.ok_or(Refusal::TooLarge { turns })?;
        (self.turns[region], self.costs[region]) = (Some(turns), after);
        Ok(turns)
    }

    fn find_tests(&self, block: Block, cost_before: &mut u32, tests: &mut Vec<Test>) {
        let func = &self.shader.func;
        let leaves = |&arm: &Block| matches!(func[func.terminator(arm)].op, Op::Exit(region) if self.open[region]);
        for &value in &func.blocks[block] {
            let Op::Region(id) = func[value].op else {
                *cost_before = cost_before.saturating_add(cost(func, value));
                continue;
            };
            let region = &func.regions[id];
            match (&region.kind, region.arms.iter().position(leaves)) {
                (RegionKind::Scope, _) => {
                    self.find_tests(region.arms[0], cost_before, tests);
                    continue;
                }
                (RegionKind::If, Some(arm)) => {
                    let test =
                        Test { condition: func.args(value)[0], leaves_when: arm == 0, cost_before: *cost_before };
                    test.split(func, DEPTH / 2, tests);
                }
                _ => {}
            }
            *cost_before = cost_before.saturating_add(self.costs[id]);
        }
    }

    /// Whether a test of the loop `inst` needs nothing but constants and counters, of which some are of outer loops.
    fn awaits_count(&self, test: &Test, inst: Value) -> bool {
        let func = &self.shader.func;
        let mut needs_outer = false;
        let mut is_outer = |region: RegionId| {
            needs_outer = true;
            self.open[region]
        };
        let mut is_counter = |region, index: u32| match func[inst].op == Op::Region(region) {
            true => is_made_of(func, func.args(inst)[index as usize], DEPTH / 2, &mut |region, _| is_outer(region)),
            false => is_outer(region),
        };
        is_made_of(func, test.condition, DEPTH / 2, &mut is_counter) && needs_outer
    }

    /// Whether unrolling helps to make the path of some access to a local array constant.
    fn indexes_local_array(&self, body: Block, first: &Turn) -> bool {
        let func = &self.shader.func;
        let mut found = false;
        func.walk(body, &mut |value| {
            if let Op::Load(Place::Path(var)) | Op::Store(Place::Path(var)) = func[value].op
                && !found
                && self.shader.vars[var].space == Space::Local
            {
                let counts = |&index: &Value| func.constant(index).is_none() && first.feeds(index, DEPTH / 2);
                let may_settle =
                    |&index: &Value| is_made_of(func, index, DEPTH, &mut |region, _| !self.is_lasting[region]);
                let path = func.split_access(value).0;
                found = path.iter().any(counts) && path.iter().all(may_settle);
            }
        });
        found
    }

    /// Whether the body reads a buffer or an image, and has no region but its one test.
    fn only_reads_in_line(&self, body: Block) -> bool {
        let func = &self.shader.func;
        let ops = func.blocks[body].iter().map(|&value| func[value].op);
        let reads = |op: Op| match op {
            Op::Load(place) => place.var().is_none_or(|var| self.shader.vars[var].space.has_descriptors()),
            Op::Image(image) => !image.kind.writes(),
            _ => false,
        };
        ops.clone().filter(|op| matches!(op, Op::Region(_))).count() == 1 && ops.clone().any(reads)
    }
}

/// Whether a value is computed from constants and from those parameters of loops that `accepts` does.
fn is_made_of(func: &Function, value: Value, depth: u32, accepts: &mut dyn FnMut(RegionId, u32) -> bool) -> bool {
    match func[value].op {
        Op::Const(_) => true,
        Op::Param(region, index) => accepts(region, index),
        Op::Input(..) => false,
        op => {
            op.is_pure() && depth > 0 && func.args(value).iter().all(|&arg| is_made_of(func, arg, depth - 1, accepts))
        }
    }
}

/// The channels of a loop's parameters that are known in one turn.
#[derive(Clone)]
struct Turn<'a> {
    func: &'a Function,
    region: RegionId,
    /// The parameter's index, the channel, and the bits, in order.
    known: SmallVec<[(u32, u8, u64); 8]>,
}

impl<'a> Turn<'a> {
    fn first(func: &'a Function, region: RegionId, inst: Value) -> Self {
        let mut turn = Self { func, region, known: SmallVec::new() };
        for (index, &arg) in (0..).zip(func.args(inst)) {
            for channel in 0..func.ty(arg).components {
                let bits = turn.evaluate(arg, channel, 2);
                turn.known.extend(bits.map(|bits| (index, channel, bits)));
            }
        }
        turn
    }

    /// Runs the loop until one of `tests` ends it.
    fn count<'t>(mut self, tests: &'t [Test], continues: &[Value], max_turns: u32) -> Option<(u32, &'t Test)> {
        for turns in 0..=max_turns {
            let mut any_known = false;
            for test in tests {
                match self.evaluate(test.condition, 0, DEPTH) {
                    Some(bits) if (bits != 0) == test.leaves_when => return Some((turns, test)),
                    outcome => any_known |= outcome.is_some(),
                }
            }
            if !any_known {
                break;
            }
            let next = |&(index, channel, _): &(u32, u8, u64)| {
                let passed = |&jump: &Value| self.evaluate(self.func.args(jump)[index as usize], channel, DEPTH);
                let bits = passed(continues.first()?)?;
                continues[1..].iter().all(|jump| passed(jump) == Some(bits)).then_some((index, channel, bits))
            };
            self.known = self.known.iter().filter_map(next).collect();
        }
        None
    }

    /// Whether `value` is computed from a known parameter.
    fn feeds(&self, value: Value, depth: u32) -> bool {
        match self.func[value].op {
            Op::Param(region, index) => {
                region == self.region && self.known.binary_search_by_key(&index, |known| known.0).is_ok()
            }
            op => op.is_pure() && depth > 0 && self.func.args(value).iter().any(|&arg| self.feeds(arg, depth - 1)),
        }
    }

    fn evaluate(&self, value: Value, channel: u8, depth: u32) -> Option<u64> {
        let func = self.func;
        let args = func.args(value);
        let operand = |arg: Value, channel: u8| self.evaluate(arg, channel, depth.checked_sub(1)?);
        match func[value].op {
            Op::Const(bits) => Some(bits),
            Op::Param(region, index) if region == self.region => self
                .known
                .binary_search_by_key(&(index, channel), |known| (known.0, known.1))
                .ok()
                .map(|at| self.known[at].2),
            Op::Vec => operand(args[usize::from(channel)], 0),
            Op::Extract(index) => operand(args[0], index),
            Op::Swizzle(indices) => operand(args[0], indices[usize::from(channel)]),
            Op::Alu(Alu::Select) => operand(args[if operand(args[0], channel)? != 0 { 1 } else { 2 }], channel),
            Op::Alu(alu) if alu.is_componentwise() => {
                let mut bits = [0; 4];
                for (bits, &arg) in bits.iter_mut().zip(args) {
                    *bits = operand(arg, channel)?;
                }
                Some(eval::scalar(alu, func.ty(value).scalar, func.ty(args[0]).scalar, bits))
            }
            _ => None,
        }
    }
}
