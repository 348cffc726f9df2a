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
//! [Turns](super::turns) are counted by running the loop on what is constant in it, so any counter and any test will do.

use prismc_ir::{Block, Flags, Function, IdVec, Op, Place, RegionId, RegionKind, Shader, Space, Value};
use smallvec::SmallVec;

use super::cost::Amount;
use super::turns::{DEPTH, Search, Test, Turn};
use crate::{Config, Pass};

/// For each loop to unroll, the turns that end with a `continue`.
pub(crate) type Turns = IdVec<RegionId, Option<u32>>;

/// The most turns of a loop that the source asks to have unrolled.
const MAX_ASKED_TURNS: u32 = 1024;

/// The loops to unroll, if there are any. The function grows to no more than about `largest` instructions.
pub(crate) fn plan(shader: &Shader, config: Config, largest: u32) -> Option<Turns> {
    let func = &shader.func;
    if !func.regions.iter().any(|region| region.kind == RegionKind::Loop) {
        return None;
    }
    let regions = func.regions.len();
    let mut planner = Planner {
        shader,
        config,
        search: &Search::new(func),
        turns: IdVec::filled(regions, None),
        open: IdVec::filled(regions, false),
        continues: IdVec::filled(regions, SmallVec::new()),
        amounts: IdVec::filled(regions, Amount::default()),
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
    search: &'a Search<'a>,
    turns: Turns,
    open: IdVec<RegionId, bool>,
    continues: IdVec<RegionId, SmallVec<[Value; 2]>>,
    /// The code in each region once the planned loops are unrolled.
    amounts: IdVec<RegionId, Amount>,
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

impl Planner<'_> {
    /// Plans inner loops first, and returns the code that the block then has.
    fn block(&mut self, block: Block) -> Amount {
        let func = &self.shader.func;
        let mut total = Amount::default();
        for &value in &func.blocks[block] {
            if let Op::Continue(region) = func[value].op {
                self.continues[region].push(value);
            }
            total = total.plus(match func[value].op {
                Op::Region(region) => self.region(region, value),
                _ => Amount::of(func, value),
            });
        }
        total
    }

    fn region(&mut self, region: RegionId, inst: Value) -> Amount {
        let (data, lasting_before) = (&self.shader.func.regions[region], self.lasting_loops);
        self.open[region] = true;
        self.amounts[region] = data.arms.iter().fold(Amount::BRANCH, |sum, &arm| sum.plus(self.block(arm)));
        if data.kind == RegionKind::Loop {
            let mut tests = Vec::new();
            self.find_tests(data.arms[0], &mut Amount::default(), &mut tests);
            let outcome = self.consider(region, inst, &tests, self.lasting_loops > lasting_before);
            self.is_lasting[region] = match outcome {
                Err(Refusal::Uncounted { .. }) => !tests.iter().any(|test| self.awaits_count(test, inst)),
                ref outcome => outcome.is_err(),
            };
            self.lasting_loops += u32::from(self.is_lasting[region]);
            self.remark(inst, outcome);
        }
        self.open[region] = false;
        self.amounts[region]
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
        let first = Turn::first(self.search, region, inst);
        let factor = if tests.len() == 1 && self.only_reads_in_line(body) { target.reading_unroll_factor } else { 1 };
        let max_turns = if asked { MAX_ASKED_TURNS } else { factor * target.unroll_turns };
        let (turns, last) =
            first.clone().count(tests, &self.continues[region], max_turns).ok_or(Refusal::Uncounted { max_turns })?;

        let before = self.amounts[region];
        let after = before.times(turns).plus(last.before);
        let frees_array = self.indexes_local_array(body, &first);
        if holds_loop && turns > 1 && !frees_array {
            return Err(Refusal::HoldsLoop);
        }
        let is_needed = asked || frees_array;
        let limit = target.needed_unroll_cost.min(if is_needed { u32::MAX } else { factor * target.unroll_cost });
        let fits = before.times(turns).cost <= limit || turns == 0 || (turns == 1 && last.before.cost <= limit);
        let allowance = self.allowance.checked_sub(after.growth_from(before)).filter(|_| fits);
        self.allowance = allowance.ok_or(Refusal::TooLarge { turns })?;
        (self.turns[region], self.amounts[region]) = (Some(turns), after);
        Ok(turns)
    }

    fn find_tests(&self, block: Block, before: &mut Amount, tests: &mut Vec<Test>) {
        let func = &self.shader.func;
        let leaves = |&arm: &Block| matches!(func[func.terminator(arm)].op, Op::Exit(region) if self.open[region]);
        for &value in &func.blocks[block] {
            let Op::Region(id) = func[value].op else {
                *before = before.plus(Amount::of(func, value));
                continue;
            };
            let region = &func.regions[id];
            match (&region.kind, region.arms.iter().position(leaves)) {
                (RegionKind::Scope, _) => {
                    self.find_tests(region.arms[0], before, tests);
                    continue;
                }
                (RegionKind::If, Some(arm)) => {
                    let test = Test { condition: func.args(value)[0], leaves_when: arm == 0, before: *before };
                    test.split(func, DEPTH / 2, tests);
                }
                _ => {}
            }
            *before = before.plus(self.amounts[id]);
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
            true => {
                self.search.is_made_of(func.args(inst)[index as usize], DEPTH / 2, &mut |region, _| is_outer(region))
            }
            false => is_outer(region),
        };
        self.search.is_made_of(test.condition, DEPTH / 2, &mut is_counter) && needs_outer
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
                    |&index: &Value| self.search.is_made_of(index, DEPTH, &mut |region, _| !self.is_lasting[region]);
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
