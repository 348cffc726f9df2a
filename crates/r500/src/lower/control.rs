//! Control flow as the hardware has it: loops that are left from their own body, and large fragment branches.
//!
//! Everything else runs in all invocations. A jump then only notes who takes it and with which values:
//!
//! ```text
//! loop { if a { x = f(); if b { exit loop (x) } } .. }     =>     loop { x = f(); if !(a && b) {} else { exit loop (x) } .. }
//! ```

use prismc_ir::{Block, Op, RegionId, RegionKind, Stage, Type, Value};
use rustc_hash::FxHashSet;

use super::{Lowered, Lowering, Result, Truth, turns};
use crate::limits::BRANCH_DEPTH;

/// With more scalar operations than this in its arms, a branch is worth its three instructions and the fences that they
/// are to scheduling.
const MOST_FLATTENED: usize = 96;
/// In scalar operations.
const LOOKUP_COST: usize = 8;

/// The invocations that go to one place.
#[derive(Clone)]
pub(super) struct Jump {
    /// An `Exit` or a `Continue`.
    label: Op,
    taken: Truth,
    values: Vec<Value>,
}

/// A loop of the new function whose body is being written.
pub(super) struct OpenLoop {
    old: RegionId,
    new: RegionId,
    /// The places outside that its body jumps to. Its results are the values for each, after a flag if there are several.
    ways_out: Vec<Op>,
}

impl Lowering<'_> {
    /// Copies a block for the invocations in `guard`, and gives the jumps that end it. No invocation takes two.
    /// The body of a loop leaves that loop as soon as it can.
    pub(super) fn block(&mut self, block: Block, guard: Truth, body_of: Option<&OpenLoop>) -> Result<Vec<Jump>> {
        let (old, mut guard) = (self.old, guard);
        // The jumps so far, and who has taken none of them.
        let (mut jumps, mut remaining, mut here) = (Vec::new(), Truth::ALWAYS, guard);
        for &value in &old.blocks[block] {
            let (inst, shader) = (&old[value], self.shader);
            let placed = |error: super::TargetError| error.or_at(|| shader.describe(inst.pos));
            self.out.builder.pos = inst.pos;
            let (leaving, staying) = match inst.op {
                Op::Region(region) => {
                    let mut leaving = self.region(value, region, here).map_err(placed)?;
                    let own =
                        leaving.iter().position(|jump| jump.label == Op::Exit(region)).map(|at| leaving.remove(at));
                    for (index, &result) in old.regions[region].results.iter().enumerate() {
                        let number = own.as_ref().map_or_else(|| self.out.number(0.0), |jump| jump.values[index]);
                        self.values[result] = Lowered::Number(number);
                    }
                    (leaving, own.map_or(Truth::NEVER, |jump| jump.taken))
                }
                label @ (Op::Exit(_) | Op::Continue(_)) => {
                    let values =
                        old.args(value).iter().map(|&arg| self.number(arg)).collect::<Result<_>>().map_err(placed)?;
                    (vec![Jump { label, taken: Truth::ALWAYS, values }], Truth::NEVER)
                }
                Op::Return | Op::Unreachable => break,
                _ => {
                    self.values[value] = self.instruction(value, here).map_err(placed)?;
                    continue;
                }
            };
            if leaving.is_empty() {
                continue;
            }
            self.add_jumps(&mut jumps, remaining, leaving);
            remaining = self.out.and(remaining, staying);
            if let [only] = &mut jumps[..] {
                only.taken = !remaining;
            }
            if let Some(open) = body_of.filter(|open| jumps.iter().any(|jump| jump.label != Op::Continue(open.old))) {
                self.leave(open, &mut jumps, std::mem::replace(&mut guard, Truth::ALWAYS));
                remaining = jumps.first().map_or(Truth::ALWAYS, |continuing| !continuing.taken);
            }
            here = self.out.and(guard, remaining);
        }
        if let [only] = &mut jumps[..] {
            only.taken = Truth::ALWAYS;
        }
        Ok(jumps)
    }

    /// Adds jumps that only the `remaining` invocations come to.
    fn add_jumps(&mut self, jumps: &mut Vec<Jump>, remaining: Truth, later: Vec<Jump>) {
        for mut jump in later {
            let Some(earlier) = jumps.iter_mut().find(|earlier| earlier.label == jump.label) else {
                jump.taken = self.out.and(remaining, jump.taken);
                jumps.push(jump);
                continue;
            };
            earlier.taken = self.out.choose(remaining, jump.taken, earlier.taken);
            for (kept, value) in earlier.values.iter_mut().zip(jump.values) {
                *kept = self.out.select(remaining, value, *kept);
            }
        }
    }

    fn region(&mut self, inst: Value, region: RegionId, guard: Truth) -> Result<Vec<Jump>> {
        let (data, args) = (&self.old.regions[region], self.old.args(inst));
        match data.kind {
            RegionKind::Loop => self.repeat(region, args, guard),
            RegionKind::If => {
                let condition = self.truth(args[0]);
                if self.keeps_branch(region) && !matches!(condition, Truth::Known(_)) {
                    return self.branch(region, condition, guard);
                }
                let guards = [condition, !condition].map(|side| self.out.and(guard, side));
                let (mut jumps, others) =
                    (self.block(data.arms[0], guards[0], None)?, self.block(data.arms[1], guards[1], None)?);
                for jump in jumps.iter_mut().filter(|jump| others.iter().all(|other| other.label != jump.label)) {
                    jump.taken = self.out.and(condition, jump.taken);
                }
                self.add_jumps(&mut jumps, !condition, others);
                Ok(jumps)
            }
            _ => self.block(data.arms[0], guard, None),
        }
    }

    /// The places outside a region that it jumps to, its own end among them, and how much it computes.
    fn survey(&self, region: RegionId) -> (Vec<Op>, usize) {
        let (mut inside, mut ways_out, mut cost) = (FxHashSet::default(), Vec::new(), 0);
        for &arm in &self.old.regions[region].arms {
            self.old.walk(arm, &mut |value| match self.old[value].op {
                Op::Region(nested) => {
                    inside.insert(nested);
                    cost += if self.old.regions[nested].kind == RegionKind::Loop { MOST_FLATTENED } else { 0 };
                }
                Op::Continue(target) if target == region => {}
                label @ (Op::Exit(target) | Op::Continue(target))
                    if !inside.contains(&target) && !ways_out.contains(&label) =>
                {
                    ways_out.push(label);
                }
                Op::Alu(_) => cost += 1,
                Op::Image(_) => cost += LOOKUP_COST,
                _ => {}
            });
        }
        (ways_out, cost)
    }

    fn keeps_branch(&self, region: RegionId) -> bool {
        self.shader.stage == Stage::Fragment && self.branch_depth < BRANCH_DEPTH && {
            let (ways_out, cost) = self.survey(region);
            ways_out == [Op::Exit(region)] && cost > MOST_FLATTENED
        }
    }

    fn value_count(&self, label: Op) -> usize {
        match label {
            Op::Exit(region) => self.old.regions[region].results.len(),
            Op::Continue(region) => self.old.regions[region].params.len(),
            _ => 0,
        }
    }

    /// The values of the jump with this label, or else zeros.
    fn values_for(&mut self, jumps: &[Jump], label: Op) -> Vec<Value> {
        let found = jumps.iter().find(|jump| jump.label == label).map(|jump| jump.values.clone());
        found.unwrap_or_else(|| vec![self.out.number(0.0); self.value_count(label)])
    }

    fn results_of(&mut self, new: RegionId, label: Op) -> Vec<Value> {
        (0..self.value_count(label)).map(|_| self.out.builder.add_result(new, Type::F32)).collect()
    }

    fn branch(&mut self, region: RegionId, condition: Truth, guard: Truth) -> Result<Vec<Jump>> {
        let (label, condition) = (Op::Exit(region), self.out.condition(condition));
        let (new, _) = self.out.builder.begin_region(RegionKind::If, &[condition]);
        self.branch_depth += 1;
        for &arm in &self.old.regions[region].arms {
            self.out.builder.begin_arm(new);
            let jumps = self.block(arm, guard, None)?;
            let values = self.values_for(&jumps, label);
            self.out.builder.effect(Op::Exit(new), &values);
            self.out.builder.end_arm();
        }
        self.branch_depth -= 1;
        Ok(vec![Jump { label, taken: Truth::ALWAYS, values: self.results_of(new, label) }])
    }

    fn repeat(&mut self, region: RegionId, first: &[Value], guard: Truth) -> Result<Vec<Jump>> {
        let data = &self.old.regions[region];
        let first = first.iter().map(|&arg| self.number(arg)).collect::<Result<Vec<_>>>()?;
        let (new, inst) = self.out.builder.begin_region(RegionKind::Loop, &first);
        for (&old, &param) in data.params.iter().zip(&self.out.builder.func.regions[new].params) {
            self.values[old] = Lowered::Number(param);
        }
        let open = OpenLoop { old: region, new, ways_out: self.survey(region).0 };
        if open.ways_out.is_empty() {
            return super::unsupported("a loop without an exit");
        }
        self.out.builder.begin_arm(new);
        let jumps = self.block(data.arms[0], guard, Some(&open))?;
        let next = self.values_for(&jumps, Op::Continue(region));
        self.out.builder.effect(Op::Continue(new), &next);
        self.out.builder.end_arm();
        turns::check(&self.out.builder.func, inst, new)?;
        let arrive = |&label: &Op| {
            let flag = (open.ways_out.len() > 1).then(|| self.out.builder.add_result(new, Type::F32));
            let taken = flag.map_or(Truth::ALWAYS, |flag| self.out.is_negative(flag));
            Jump { label, taken, values: self.results_of(new, label) }
        };
        Ok(open.ways_out.iter().map(arrive).collect())
    }

    /// Makes the invocations that have jumped out of a loop leave it, and with them those outside `guard`.
    fn leave(&mut self, open: &OpenLoop, jumps: &mut Vec<Jump>, guard: Truth) {
        let (mut leaves, mut results) = (!guard, Vec::new());
        for &label in &open.ways_out {
            let taken = jumps.iter().find(|jump| jump.label == label).map_or(Truth::NEVER, |jump| jump.taken);
            leaves = self.out.or(leaves, taken);
            results.extend((open.ways_out.len() > 1).then(|| self.out.negative_where(taken)));
            results.extend(self.values_for(jumps, label));
        }
        jumps.retain(|jump| jump.label == Op::Continue(open.old));
        let stays = self.out.condition(!leaves);
        let builder = &mut self.out.builder;
        let (test, _) = builder.begin_region(RegionKind::If, &[stays]);
        for (target, values) in [(test, &[][..]), (open.new, &results)] {
            builder.begin_arm(test);
            builder.effect(Op::Exit(target), values);
            builder.end_arm();
        }
    }
}
