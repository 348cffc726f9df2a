//! Which values can differ between the lanes of a subgroup, and where its lanes can part ways.
//!
//! It is one forward walk, repeated over a loop until nothing changes.

use crate::{Block, Builtin, Function, IdVec, ImageKind, Op, Place, RegionId, RegionKind, Shader, Slot, Space, Stage};
use crate::{SubgroupOp, Value};

/// The result of divergence analysis.
#[derive(Clone, Debug)]
pub struct Divergence {
    values: IdVec<Value, bool>,
    exits: IdVec<RegionId, Join>,
    continues: IdVec<RegionId, Join>,
}

/// A place where lanes meet: the end of a region, or of one turn of a loop.
#[derive(Clone, Copy, Debug, Default)]
struct Join {
    /// Lanes can get here at different times.
    divergent: bool,
    /// Its position in the stack of open joins.
    depth: usize,
    /// For a loop's exit: the innermost join, of those open around the body, where lanes of an earlier turn may wait.
    waiting_from_earlier_turns: Option<usize>,
}

impl Divergence {
    /// Analyzes a shader.
    pub fn analyze(shader: &Shader) -> Self {
        let func = &shader.func;
        let joins = IdVec::filled(func.regions.len(), Join::default());
        let result = Self { values: IdVec::filled(func.insts.len(), false), exits: joins.clone(), continues: joins };
        let mut walk = Walk { shader, result, open: Vec::new(), loops: Vec::new(), changed: false };
        walk.block(Function::BODY);
        walk.result
    }

    /// Whether the lanes that compute `value` together can get different results.
    ///
    /// For an `Exit` or `Continue`: whether some lanes can take it while others that are bound for the same place, or
    /// for one further in, do not.
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.values[value]
    }

    /// Whether lanes can leave `region` at different times.
    pub fn has_divergent_exit(&self, region: RegionId) -> bool {
        self.exits[region].divergent
    }

    /// Whether lanes can end one turn of this loop at different times.
    pub fn has_divergent_continue(&self, region: RegionId) -> bool {
        self.continues[region].divergent
    }
}

struct Walk<'a> {
    shader: &'a Shader,
    result: Divergence,
    /// For each open join, outermost first: whether lanes may be waiting there or in another arm.
    open: Vec<bool>,
    loops: Vec<RegionId>,
    /// Something that an earlier instruction of the open loops depends on has changed.
    changed: bool,
}

impl Walk<'_> {
    fn block(&mut self, block: Block) {
        let func = &self.shader.func;
        for &value in &func.blocks[block] {
            match func[value].op {
                Op::Region(region) => self.region(value, region),
                Op::Exit(region) => {
                    let divergent = self.jump(value, self.result.exits[region].depth);
                    self.result.exits[region].divergent |= divergent;
                    self.pass(func.args(value), &func.regions[region].results, divergent);
                }
                Op::Continue(region) => {
                    let divergent = self.jump(value, self.result.continues[region].depth);
                    self.result.continues[region].divergent |= divergent;
                    self.changed |= self.pass(func.args(value), &func.regions[region].params, divergent);
                }
                _ if self.result.values[value] => {}
                _ => self.result.values[value] = self.computes_divergent_value(value),
            }
        }
    }

    fn region(&mut self, value: Value, id: RegionId) {
        let func = &self.shader.func;
        let region = &func.regions[id];
        self.result.exits[id].depth = self.open.len();
        if region.kind == RegionKind::Loop {
            self.pass(func.args(value), &region.params, false);
            self.open.push(false);
            self.loop_body(id);
        } else {
            let divergent = self.any_divergent(func.args(value));
            self.result.exits[id].divergent |= divergent;
            self.open.push(divergent);
            region.arms.iter().for_each(|&arm| self.block(arm));
        }
        self.open.pop();
    }

    /// Only an outermost loop repeats, so that nesting does not multiply the work.
    fn loop_body(&mut self, id: RegionId) {
        let outermost = self.loops.is_empty();
        self.loops.push(id);
        self.result.continues[id].depth = self.open.len();
        loop {
            self.changed &= !outermost;
            if let Some(depth) = self.result.exits[id].waiting_from_earlier_turns {
                self.open[depth] = true;
            }
            self.open.push(false);
            self.block(self.shader.func.regions[id].arms[0]);
            self.open.pop();
            if !outermost || !self.changed {
                break;
            }
        }
        self.loops.pop();
    }

    /// Notes a jump to the join at `depth`, and says whether it is divergent.
    fn jump(&mut self, terminator: Value, depth: usize) -> bool {
        let divergent = self.open[depth..].contains(&true);
        if divergent {
            self.open[depth] = true;
            self.result.values[terminator] = true;
            for &left in self.loops.iter().rev() {
                let join = &mut self.result.exits[left];
                if join.depth < depth {
                    break;
                }
                self.changed |= join.waiting_from_earlier_turns < Some(depth);
                join.waiting_from_earlier_turns = join.waiting_from_earlier_turns.max(Some(depth));
            }
        }
        divergent
    }

    /// Hands operands to results or parameters, and says whether one became divergent.
    fn pass(&mut self, args: &[Value], targets: &[Value], divergent_jump: bool) -> bool {
        let mut changed = false;
        for (&arg, &target) in args.iter().zip(targets) {
            if (divergent_jump || self.result.values[arg]) && !self.result.values[target] {
                self.result.values[target] = true;
                changed = true;
            }
        }
        changed
    }

    fn any_divergent(&self, values: &[Value]) -> bool {
        values.iter().any(|&value| self.result.values[value])
    }

    fn computes_divergent_value(&self, value: Value) -> bool {
        let func = &self.shader.func;
        let args = func.args(value);
        let by_itself = match func[value].op {
            Op::Load(Place::Path(var) | Place::Bytes { var, .. }) => {
                let variable = &self.shader.vars[var];
                match variable.space {
                    Space::Local | Space::Output | Space::External => true,
                    Space::Input => !variable.io.builtin.is_some_and(|builtin| self.is_uniform_builtin(builtin)),
                    _ => false,
                }
            }
            Op::Input(Slot::Builtin(builtin, _), ..) => !self.is_uniform_builtin(builtin),
            Op::Input(..) | Op::Interpolate(..) | Op::Atomic(..) | Op::IsHelper | Op::Opaque(..) => true,
            Op::Image(image) => {
                let per_pixel = self.shader.image_type(image.image).is_some_and(|ty| ty.dim == crate::Dim::Subpass);
                per_pixel || matches!(image.kind, ImageKind::Atomic(_))
            }
            Op::Subgroup(op) => {
                use SubgroupOp::*;
                match op {
                    All | Any | AllEqual | Ballot | Broadcast | BroadcastFirst | Reduce(_, 0) => return false,
                    Shuffle => return args.iter().all(|&arg| self.result.values[arg]),
                    BallotBit | BallotCount | BallotFindLsb | BallotFindMsb => false,
                    ShuffleXor | ShuffleUp | ShuffleDown | QuadBroadcast | QuadSwap(_) => {
                        return self.result.values[args[0]];
                    }
                    Elect | InverseBallot | BallotCountInclusive | BallotCountExclusive => true,
                    Reduce(..) | InclusiveScan(_) | ExclusiveScan(_) => true,
                }
            }
            _ => false,
        };
        by_itself || self.any_divergent(args)
    }

    fn is_uniform_builtin(&self, builtin: Builtin) -> bool {
        use Builtin::*;
        matches!(builtin, NumWorkgroups | WorkgroupId | NumSubgroups | SubgroupId | SubgroupSize | DeviceIndex)
            || matches!(builtin, BaseVertex | BaseInstance | DrawIndex)
            || (builtin == ViewIndex && self.shader.stage == Stage::Vertex)
    }
}
