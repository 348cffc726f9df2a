//! The part of `simplify-regions` that happens while a sweep copies a region.
//!
//! ```text
//! r = if c { exit loop } else { x = f(c); exit (x) }   =>   if c { exit loop }; x = f(false); r is x
//! r = if true { exit (a) } else { exit (b) }           =>   r is a
//! loop (i = 0, k = n) { .. continue (i + 1, k) }       =>   loop (i = 0) { .. continue (i + 1) }; k is n
//! ```
//!
//! An arm that is known to run is copied *inline*, into the open block. A scope is put round it afterwards, and only
//! if something turned out to leave it early.

use prismc_ir::{Alu, Block, Flags, Op, Region, RegionId, RegionKind, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::{Rewriter, UNMAPPED};
use crate::Pass;
use crate::emitter::Values;
use crate::facts::counter_facts;

/// How many of the latest results a new one is compared with, which keeps that linear.
const WINDOW: usize = 32;

/// Where a jump of the old function goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    Exit(RegionId),
    Continue(RegionId),
}

/// How a copied block ends.
pub(super) enum End {
    Jump(Label, Values),
    Unreachable,
}

/// What a label has become.
#[derive(Clone, Default)]
pub(super) struct Target {
    /// The new region; `None` while the code is inline and nothing has left it early.
    region: Option<RegionId>,
    /// For the next turn of a loop that stays one: which operands of a jump still have a parameter.
    carried: Option<SmallVec<[bool; 16]>>,
    /// The new jumps.
    jumps: SmallVec<[Value; 4]>,
}

/// The values with which control arrives after a region, or how the open block ends if it never does.
type Arrival = Result<Values, End>;

impl Rewriter<'_> {
    fn target(&mut self, label: Label) -> &mut Target {
        match label {
            Label::Exit(region) => &mut self.targets[region][0],
            Label::Continue(region) => &mut self.targets[region][1],
        }
    }

    pub(super) fn jump(&mut self, label: Label, old: Value) -> End {
        let phis = match label {
            Label::Exit(region) => &self.old.regions[region].results,
            Label::Continue(region) => &self.old.regions[region].params,
        };
        self.out.set_position(self.old[old].pos);
        End::Jump(label, self.split(phis, self.old.args(old)))
    }

    /// Gives the open block its terminator.
    fn terminate(&mut self, end: End) {
        let End::Jump(label, mut args) = end else {
            self.out.builder.effect(Op::Unreachable, &[]);
            return;
        };
        let region = self.target(label).region.unwrap_or_else(|| {
            let scope = Region { kind: RegionKind::Scope, arms: SmallVec::new(), params: vec![], results: vec![] };
            self.out.builder.func.regions.push(scope)
        });
        let mut op = Op::Exit(region);
        if let Some(carried) = &self.target(label).carried {
            let mut carried = carried.iter();
            args.retain(|_| carried.next() == Some(&true));
            op = Op::Continue(region);
        }
        let jump = self.out.builder.effect(op, &args);
        let target = self.target(label);
        target.region = Some(region);
        target.jumps.push(jump);
    }

    pub(super) fn copy_region(&mut self, region: RegionId, inst: Value) -> Result<(), End> {
        let data = &self.old.regions[region];
        let simplify = self.out.config.runs(Pass::SimplifyRegions);
        let results = match &data.kind {
            RegionKind::Loop => self.copy_loop(region, inst),
            RegionKind::Scope if simplify => self.inline_arm(region, data.arms[0]),
            RegionKind::Scope => self.copy_arms(region, &[]),
            RegionKind::If => {
                let condition = self.get(self.old.args(inst)[0]);
                if simplify { self.copy_if(region, condition) } else { self.copy_arms(region, &[condition]) }
            }
            RegionKind::Switch(cases) => {
                let selector = self.get(self.old.args(inst)[0]);
                match self.out.func().constant(selector).filter(|_| simplify) {
                    Some(bits) => {
                        let case = cases.iter().find(|case| case.0 == bits);
                        self.inline_arm(region, data.arms[case.map_or(data.arms.len() - 1, |case| case.1 as usize)])
                    }
                    None => self.copy_arms(region, &[selector]),
                }
            }
        }?;
        self.join(&data.results, &results);
        Ok(())
    }

    fn copy_if(&mut self, region: RegionId, condition: Value) -> Arrival {
        let arms = &self.old.regions[region].arms;
        match self.out.func()[condition].op {
            Op::Const(bits) => return self.inline_arm(region, arms[usize::from(bits == 0)]),
            Op::Undef => return self.inline_arm(region, arms[1]),
            _ => {}
        }
        let continues = |arm: Block| matches!(self.old[self.old.terminator(arm)].op, Op::Continue(_));
        let staying = match self.live.jumps[region].exits_from {
            [true, true] => return self.copy_arms(region, &[condition]),
            [true, false] => 0,
            [false, true] => 1,
            [false, false] => usize::from(!continues(arms[0])),
        };
        // One arm leaves, so the other can follow the `if`.
        let (new, _) = self.out.builder.begin_region(RegionKind::If, &[condition]);
        for (index, &arm) in arms.iter().enumerate() {
            let mark = self.out.begin_arm(new);
            if index == staying {
                self.out.builder.effect(Op::Exit(new), &[]);
            } else {
                self.out.assume(condition, index == 0);
                let end = self.copy_block(arm);
                self.terminate(end);
            }
            self.out.end_arm(mark);
        }
        self.out.assume(condition, staying == 0);
        self.inline_arm(region, arms[staying])
    }

    /// Copies an `if`, `switch` or scope as it is.
    fn copy_arms(&mut self, region: RegionId, args: &[Value]) -> Arrival {
        let data = &self.old.regions[region];
        let is_simple_if = data.kind == RegionKind::If && self.out.config.runs(Pass::SimplifyRegions);
        let (new, inst) = self.out.builder.begin_region(data.kind.clone(), args);
        *self.target(Label::Exit(region)) = Target { region: Some(new), ..Target::default() };
        for (index, &arm) in data.arms.iter().enumerate() {
            let mark = self.out.begin_arm(new);
            if is_simple_if {
                self.out.assume(args[0], index == 0);
            }
            let end = self.copy_block(arm);
            self.terminate(end);
            self.out.end_arm(mark);
        }
        self.arrive(Label::Exit(region), inst, is_simple_if.then(|| args[0]))
    }

    fn copy_loop(&mut self, region: RegionId, inst: Value) -> Arrival {
        let data = &self.old.regions[region];
        let first = self.split(&data.params, self.old.args(inst));
        if self.live.jumps[region].continues.is_empty() && self.out.config.runs(Pass::SimplifyRegions) {
            self.join(&data.params, &first);
            return self.inline_arm(region, data.arms[0]);
        }
        match self.unrolled.get(region) {
            Some(&Some(turns)) => self.unroll(region, inst, first, turns),
            _ => self.keep_loop(region, inst, first),
        }
    }

    /// Copies the body for each of `turns` whole turns and for the one that leaves. If that does not leave after all,
    /// a loop runs the rest, so the count need not be right.
    fn unroll(&mut self, region: RegionId, inst: Value, mut values: Values, turns: u32) -> Arrival {
        let data = &self.old.regions[region];
        self.inline(Label::Exit(region), |this| {
            for _ in 0..=turns {
                this.join(&data.params, &values);
                match this.inline(Label::Continue(region), |this| this.copy_block(data.arms[0])) {
                    Ok(next) => values = next,
                    Err(end) => return end,
                }
            }
            let around = std::mem::take(this.target(Label::Exit(region)));
            let rest = this.keep_loop(region, inst, values);
            *this.target(Label::Exit(region)) = around;
            rest.map_or_else(|end| end, |results| End::Jump(Label::Exit(region), results))
        })
    }

    /// Copies a loop as a loop, whose first turn gets `first`.
    fn keep_loop(&mut self, region: RegionId, inst: Value, first: Values) -> Arrival {
        let data = &self.old.regions[region];
        let carried = self.changing_params(region, inst);
        let kept: Values = first.iter().zip(&carried).filter(|pair| *pair.1).map(|pair| *pair.0).collect();
        let first_inside = self.out.next_value();
        let (new, new_inst) = self.out.builder.begin_region(RegionKind::Loop, &kept);
        self.out.builder.func.insts[new_inst].flags = self.old[inst].flags;
        let mut params = first;
        let changing = params.iter_mut().zip(&carried).filter(|pair| *pair.1);
        changing.zip(&self.out.func().regions[new].params).for_each(|((value, _), &param)| *value = param);

        *self.target(Label::Exit(region)) = Target { region: Some(new), ..Target::default() };
        *self.target(Label::Continue(region)) =
            Target { region: Some(new), carried: Some(carried), jumps: smallvec![] };
        let mark = self.out.begin_arm(new);
        self.join(&data.params, &params);
        self.note_counters(region, new, &kept);
        let end = self.copy_block(data.arms[0]);
        self.terminate(end);
        self.out.end_arm(mark);
        self.arrive(Label::Exit(region), first_inside, None)
    }

    /// Gives the scalar counters of the loop that has become `new` their ranges.
    fn note_counters(&mut self, region: RegionId, new: RegionId, first: &[Value]) {
        for (index, &old) in self.old.regions[region].params.iter().enumerate() {
            let ty = self.old.ty(old);
            if ty.scalar.is_int()
                && !ty.is_vector()
                && self.live.is_live(old)
                && let Op::Param(of, position) = self.out.func()[self.map[old]].op
                && of == new
            {
                let first = self.out.int_facts(first[position as usize]);
                if let Some(facts) = counter_facts(self.old, (region, index), &self.live.jumps[region].continues, first)
                {
                    self.out.facts.set_int(self.map[old], facts);
                }
            }
        }
    }

    /// For each piece of a loop's parameters, whether some turn may give it a new value.
    fn changing_params(&self, region: RegionId, inst: Value) -> SmallVec<[bool; 16]> {
        let old = self.old;
        let mut changing = SmallVec::new();
        for (index, (&param, &first)) in old.regions[region].params.iter().zip(old.args(inst)).enumerate() {
            let keeps = |&jump: &Value| [param, first].contains(&old.args(jump)[index]);
            let changes =
                !self.live.jumps[region].continues.iter().all(keeps) || !self.out.config.runs(Pass::SimplifyRegions);
            changing.extend(std::iter::repeat_n(changes, self.piece_count(param)));
        }
        changing
    }

    fn inline_arm(&mut self, region: RegionId, arm: Block) -> Arrival {
        self.inline(Label::Exit(region), |this| this.copy_block(arm))
    }

    /// Runs `copy` in the open block, with jumps to `label` going to the end of what it emits.
    fn inline(&mut self, label: Label, copy: impl FnOnce(&mut Self) -> End) -> Arrival {
        *self.target(label) = Target::default();
        let block = self.out.builder.block();
        let (start, first_value, mark) = (self.out.func().blocks[block].len(), self.out.next_value(), self.out.mark());
        let end = copy(self);
        let Some(scope) = self.target(label).region else {
            return match end {
                End::Jump(to, args) if to == label => Ok(args),
                elsewhere => Err(elsewhere),
            };
        };
        self.terminate(end);
        self.out.forget(mark);
        let func = &mut self.out.builder.func;
        let contents = func.blocks[block].split_off(start);
        let arm = func.blocks.push(contents);
        func.regions[scope].arms.push(arm);
        self.out.builder.push(Op::Region(scope), Type::VOID, Flags::empty(), &[]);
        self.arrive(label, first_value, None)
    }

    /// Gives a finished region the results that it needs. Values before `first_inside` were defined outside it, and
    /// `condition` is that of an `if`.
    fn arrive(&mut self, label: Label, first_inside: Value, condition: Option<Value>) -> Arrival {
        let Target { region: Some(region), jumps, .. } = std::mem::take(self.target(label)) else {
            unreachable!("the region has been made")
        };
        let count = self.out.func().args(*jumps.first().ok_or(End::Unreachable)?).len();
        let mut values = Values::from_elem(UNMAPPED, count);
        let mut kept: SmallVec<[usize; 16]> = SmallVec::new();
        for column in 0..count {
            if self.out.config.runs(Pass::SimplifyRegions) {
                let func = self.out.func();
                let same =
                    |&&other: &&usize| jumps.iter().all(|&jump| func.args(jump)[other] == func.args(jump)[column]);
                let known = kept.iter().rev().take(WINDOW).find(same).map(|&other| values[other]);
                let known = known.or_else(|| self.common_value(&jumps, column, first_inside));
                if let Some(value) = known.or_else(|| self.as_condition(region, &jumps, column, condition?)) {
                    values[column] = value;
                    continue;
                }
            }
            let ty = self.out.ty(self.out.func().args(jumps[0])[column]);
            values[column] = self.out.builder.add_result(region, ty);
            kept.push(column);
        }
        if kept.len() < count {
            let func = &mut self.out.builder.func;
            for &jump in &jumps {
                let args: Values = kept.iter().map(|&column| func.args(jump)[column]).collect();
                func.set_args(jump, &args);
            }
        }
        Ok(values)
    }

    /// The one value from outside the region that all jumps pass, not counting undefined ones.
    fn common_value(&self, jumps: &[Value], column: usize, first_inside: Value) -> Option<Value> {
        let func = self.out.func();
        let mut passed = jumps.iter().map(|&jump| func.args(jump)[column]).filter(|&arg| func[arg].op != Op::Undef);
        let value = passed.next().unwrap_or(func.args(jumps[0])[column]);
        ((value < first_inside || func[value].op.is_global()) && passed.all(|other| other == value)).then_some(value)
    }

    /// The condition or its negation, for a result that is true from one arm and false from the other.
    fn as_condition(&mut self, region: RegionId, jumps: &[Value], column: usize, condition: Value) -> Option<Value> {
        let func = self.out.func();
        let (&[a, b], arms) = (jumps, &func.regions[region].arms) else { return None };
        let passed = [a, b].map(|jump| func.args(jump)[column]);
        if func.ty(passed[0]) != Type::BOOL || func.terminator(arms[0]) != a || func.terminator(arms[1]) != b {
            return None;
        }
        match passed.map(|value| func.constant(value)) {
            [Some(1), Some(0)] => Some(condition),
            [Some(0), Some(1)] => Some(self.out.exact(Alu::Not, &[condition])),
            _ => None,
        }
    }
}
