//! `flatten`: runs both arms of a cheap branch, and picks the results with selects.
//!
//! ```text
//! r = if c { exit (a + 1) } else { exit (b) }     =>     r = select c, a + 1, b
//! if c { discard true; unreachable }              =>     discard c
//! if c { if d { f() } }                           =>     if c && d { f() }
//! ```

use prismc_ir::{Alu, Block, Flags, Function, IdVec, Op, Pos, RegionId, RegionKind, Shader, Type, Value};

use super::cost::{can_speculate, cost};
use super::edit;
use crate::emitter::SHORT_VECTOR;
use crate::{Config, Pass};

/// Returns whether anything changed.
pub(crate) fn run(shader: &mut Shader, config: Config) -> bool {
    let mut func = std::mem::take(&mut shader.func);
    let exits = IdVec::filled(func.regions.len(), 0);
    let mut flattener = Flattener { shader, config, func: &mut func, exits, changed: false };
    flattener.block(Function::BODY);
    let changed = flattener.changed;
    shader.func = func;
    changed
}

struct Flattener<'a> {
    shader: &'a Shader,
    config: Config<'a>,
    func: &'a mut Function,
    /// How many exits each region has.
    exits: IdVec<RegionId, u32>,
    changed: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Flatten,
    HasEffects,
    TooCostly,
    /// It is no `if`, a side jumps away, or no select takes a result.
    NoCandidate,
}

impl Flattener<'_> {
    fn block(&mut self, block: Block) {
        let old = std::mem::take(&mut self.func.blocks[block]);
        let mut new = Vec::with_capacity(old.len());
        for value in old {
            let op = self.func[value].op;
            if let Op::Exit(region) = op {
                self.exits[region] += 1;
            } else if let Op::Region(region) = op {
                for index in 0..self.func.regions[region].arms.len() {
                    self.block(self.func.regions[region].arms[index]);
                }
                let verdict = self.judge(region);
                self.remark(value, verdict);
                if verdict == Verdict::Flatten {
                    self.flatten(value, region, &mut new);
                    self.changed = true;
                    continue;
                }
            }
            new.push(value);
        }
        self.func.blocks[block] = new;
    }

    fn remark(&self, inst: Value, verdict: Verdict) {
        let Some(remarks) = self.config.remarks else { return };
        let (pass, pos) = (Pass::Flatten.name(), self.func[inst].pos);
        match verdict {
            Verdict::Flatten => remarks.applied(pass, pos, "flattened: both sides run, without a branch"),
            Verdict::HasEffects => remarks.missed(pass, pos, "not flattened: a side has an effect, a load or a branch"),
            Verdict::TooCostly => remarks.missed(pass, pos, "not flattened: running both sides would cost more"),
            Verdict::NoCandidate => {}
        }
    }

    fn judge(&self, region: RegionId) -> Verdict {
        let (func, target) = (&*self.func, self.config.target);
        let data = &func.regions[region];
        let ends = |op: Op| data.arms.iter().filter(|&&arm| func[func.terminator(arm)].op == op).count() as u32;
        let can_select = |ty: Type| ty != Type::OPAQUE && usize::from(ty.components) <= SHORT_VECTOR;
        if data.kind != RegionKind::If || !data.results.iter().all(|&result| can_select(func.ty(result))) {
            return Verdict::NoCandidate;
        }
        let arriving = ends(Op::Exit(region));
        if arriving == 0 || arriving != self.exits[region] || arriving + ends(Op::Unreachable) != 2 {
            return Verdict::NoCandidate;
        }
        let (mut total, mut inner) = (0, None);
        for &value in data.arms.iter().flat_map(|&arm| &func.blocks[arm]) {
            match func[value].op {
                // SPIR-V needs a branch for these in any case.
                Op::Discard | Op::Demote if target.scalar => {}
                Op::Region(nested) if inner.is_none() && self.idle_arm(nested).is_some() => inner = Some(nested),
                op if op.is_terminator() || can_speculate(self.shader, func, target, value) => {}
                _ => return Verdict::HasEffects,
            }
            total += cost(func, value);
            if total > target.flatten_cost {
                return Verdict::TooCostly;
            }
        }
        // Where the inner branch stays, the outer one must not turn into more work than it was.
        let selects = || (0..data.results.len()).filter(|&index| self.needs_select(region, index)).count();
        if inner.is_some() && selects() > 1 { Verdict::TooCostly } else { Verdict::Flatten }
    }

    /// The arm of an `if` that does nothing.
    fn idle_arm(&self, region: RegionId) -> Option<usize> {
        let (func, data) = (&*self.func, &self.func.regions[region]);
        let is_idle = |&arm: &Block| matches!(func.blocks[arm][..], [only] if func[only].op == Op::Exit(region));
        data.arms.iter().position(is_idle).filter(|_| data.kind == RegionKind::If)
    }

    /// What each arm passes for a result; an arm that does not arrive agrees with the other.
    fn passed(&self, region: RegionId, index: usize) -> [Value; 2] {
        let func = &*self.func;
        let arms = &func.regions[region].arms;
        let [a, b] = [0, 1].map(|arm| func.args(func.terminator(arms[arm])).get(index).copied());
        let (a, b) = a.or(b).zip(b.or(a)).expect("an arm arrives");
        // The result of a nested `if` already is the other arm's value in the lanes that skip it.
        let covers = |arm: usize, result: Value, other: Value| {
            let Op::Result(nested, column) = func[result].op else { return false };
            func.blocks[arms[arm]].iter().any(|&value| func[value].op == Op::Region(nested))
                && self.idle_arm(nested).is_some_and(|idle| {
                    func.args(func.terminator(func.regions[nested].arms[idle]))[column as usize] == other
                })
        };
        if covers(0, a, b) {
            [a, a]
        } else if covers(1, b, a) {
            [b, b]
        } else {
            [a, b]
        }
    }

    fn needs_select(&self, region: RegionId, index: usize) -> bool {
        let [a, b] = self.passed(region, index);
        a != b
    }

    fn flatten(&mut self, inst: Value, region: RegionId, block: &mut Vec<Value>) {
        let (condition, pos) = (self.func.args(inst)[0], self.func[inst].pos);
        for index in 0..2 {
            let arm = self.func.regions[region].arms[index];
            for position in 0..self.func.blocks[arm].len() - 1 {
                let value = self.func.blocks[arm][position];
                let acts_when = match self.func[value].op {
                    Op::Discard | Op::Demote => Some(true),
                    Op::Region(nested) => Some(self.idle_arm(nested) == Some(1)),
                    _ => None,
                };
                if let Some(acts_when) = acts_when {
                    let own = self.func.args(value)[0];
                    let idle = edit::global(self.func, Op::Const((!acts_when).into()), Type::BOOL);
                    let args = if index == 0 { [condition, own, idle] } else { [condition, idle, own] };
                    self.func.args_mut(value)[0] = self.append(block, Op::Alu(Alu::Select), Type::BOOL, &args, pos);
                }
                block.push(value);
            }
        }
        for index in 0..self.func.regions[region].results.len() {
            let (result, [a, b]) = (self.func.regions[region].results[index], self.passed(region, index));
            let ty = self.func.ty(result);
            let conditions = &[condition; Type::MAX_COMPONENTS][..ty.components.into()];
            let mask = match *conditions {
                [only] => only,
                _ => self.append(block, Op::Vec, ty.with_scalar(Type::BOOL.scalar), conditions, pos),
            };
            edit::redefine(self.func, result, Op::Alu(Alu::Select), ty, &[mask, a, b]);
            self.func.insts[result].pos = pos;
            block.push(result);
        }
    }

    fn append(&mut self, block: &mut Vec<Value>, op: Op, ty: Type, args: &[Value], pos: Pos) -> Value {
        let value = self.func.create(op, ty, Flags::empty(), args, pos);
        block.push(value);
        value
    }
}
