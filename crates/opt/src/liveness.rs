//! `dead-code` and `shrink-phis`: finds the channels of each value that an effect depends on. A sweep copies no more.
//!
//! ```text
//! loop (v = (0, 0, 0, 0)) {              loop (y = 0) {
//!   if v.y >= 3 { exit (v.y) }     =>      if y >= 3 { exit (y) }
//!   continue (v + (5, 1, 0, 0))            continue (y + 1)
//! }                                      }
//! ```
//!
//! Everything starts dead, so a value that only feeds itself round a loop stays dead, and so does a region without
//! effects or used results.

use prismc_ir::{Block, Flags, Function, IdVec, Op, RegionId, RegionKind, Shader, Space, Value, Var, VarFlags};
use smallvec::SmallVec;

use crate::{Config, Pass};

/// One bit for each component of a value. An instruction without a value has bit 0.
pub(crate) type Channels = u16;

/// The ways into and out of a region.
#[derive(Clone, Default)]
pub(crate) struct Jumps {
    /// The instruction that runs the region.
    pub inst: Value,
    pub exits: SmallVec<[Value; 4]>,
    pub continues: SmallVec<[Value; 2]>,
    /// For each of the first two arms, whether one of `exits` is in it.
    pub exits_from: [bool; 2],
    open_arm: usize,
}

#[derive(Clone, Copy, Default)]
struct State {
    channels: Channels,
    uses: u16,
    /// The region around the instruction; `OUTERMOST` in the function's body.
    parent: Value,
}

const OUTERMOST: Value = Value(u32::MAX);

pub(crate) struct Liveness {
    states: IdVec<Value, State>,
    pub jumps: IdVec<RegionId, Jumps>,
    /// How many values are live.
    pub count: usize,
    /// The instructions with side effects, live or not.
    pub effects: Vec<Value>,
}

impl Liveness {
    pub fn new(shader: &Shader, config: Config) -> Self {
        let func = &shader.func;
        let mut solver = Solver {
            shader,
            func,
            keep_all: !config.runs(Pass::DeadCode),
            is_scalar: config.target.scalar,
            shrink: config.runs(Pass::ShrinkPhis),
            live: Self {
                states: IdVec::filled(func.insts.len(), State { parent: OUTERMOST, ..State::default() }),
                jumps: IdVec::filled(func.regions.len(), Jumps::default()),
                count: 0,
                effects: Vec::new(),
            },
            open_loops: 0,
            unvisited: func.insts.len(),
            work: Vec::new(),
            private_stores: Vec::new(),
            read: IdVec::filled(shader.vars.len(), false),
        };
        solver.find_roots(Function::BODY, OUTERMOST);
        solver.solve();
        solver.live
    }

    #[inline]
    pub fn channels(&self, value: Value) -> Channels {
        self.states[value].channels
    }

    #[inline]
    pub fn is_live(&self, value: Value) -> bool {
        self.channels(value) != 0
    }

    /// About how many live instructions use a value.
    #[inline]
    pub fn uses(&self, value: Value) -> u32 {
        self.states[value].uses.into()
    }
}

/// Every channel of a value with this many components.
#[inline]
pub(crate) fn all_channels(components: u8) -> Channels {
    ((1u32 << components.max(1)) - 1) as Channels
}

/// The numbers of the channels in a set.
pub(crate) fn channel_list(channels: Channels) -> impl Iterator<Item = u8> + Clone {
    (0..(Channels::BITS - channels.leading_zeros()) as u8).filter(move |index| channels >> index & 1 != 0)
}

struct Solver<'a> {
    shader: &'a Shader,
    func: &'a Function,
    keep_all: bool,
    is_scalar: bool,
    shrink: bool,
    live: Liveness,
    /// How many loops are round the place that the search for roots has reached.
    open_loops: u32,
    /// The values below this number are still to be visited, with all the channels that they have by then.
    unvisited: usize,
    /// Other values with the channels that have just become live, and whether they are the value's first.
    work: Vec<(Value, Channels, bool)>,
    /// Stores that matter only once something reads their variable.
    private_stores: Vec<(Var, Value)>,
    read: IdVec<Var, bool>,
}

impl Solver<'_> {
    fn find_roots(&mut self, block: Block, parent: Value) {
        let func = self.func;
        for &value in &func.blocks[block] {
            self.live.states[value].parent = parent;
            let inst = &func[value];
            match inst.op {
                Op::Region(region) => {
                    self.live.jumps[region].inst = value;
                    let region_data = &func.regions[region];
                    let loops = u32::from(region_data.kind == RegionKind::Loop);
                    self.open_loops += loops;
                    for (index, &arm) in region_data.arms.iter().enumerate() {
                        self.live.jumps[region].open_arm = index;
                        self.find_roots(arm, value);
                    }
                    self.open_loops -= loops;
                    if self.keep_all {
                        region_data.params.iter().chain(&region_data.results).for_each(|&phi| self.need_all(phi));
                    }
                }
                Op::Exit(region) => {
                    let jumps = &mut self.live.jumps[region];
                    jumps.exits.push(value);
                    jumps.exits_from[jumps.open_arm.min(1)] = true;
                }
                Op::Continue(region) => self.live.jumps[region].continues.push(value),
                op if op.has_side_effects() => {
                    self.live.effects.push(value);
                    match if let Op::Store(place) = op { place.var() } else { None } {
                        Some(var) if self.is_private(var) => self.private_stores.push((var, value)),
                        _ => self.need_all(value),
                    }
                }
                _ => {}
            }
            // On a scalar target most vectors are only bundles that a sweep has left behind, and no instructions.
            let is_bundle = self.is_scalar && inst.op == Op::Vec;
            // A loop may be waiting for another invocation's write.
            let may_poll = self.open_loops > 0 && inst.flags.contains(Flags::COHERENT) && !inst.op.has_side_effects();
            if (self.keep_all && !is_bundle) || may_poll || inst.flags.contains(Flags::VOLATILE) {
                self.need_all(value);
            }
        }
    }

    /// Whether only this shader's own reads of a variable can see what is stored there.
    fn is_private(&self, var: Var) -> bool {
        let variable = &self.shader.vars[var];
        matches!(variable.space, Space::Local | Space::Shared)
            && !variable.flags.intersects(VarFlags::ALIASED | VarFlags::EXPOSED)
    }

    /// Operands mostly have lower numbers than their users, so going down through the values leaves little work.
    fn solve(&mut self) {
        self.private_stores.sort_unstable_by_key(|&(var, _)| var.0);
        while let Some((value, channels, first)) = self.work.pop().or_else(|| self.next_unvisited()) {
            self.propagate(value, channels, first);
        }
    }

    /// The stores to a private variable are needed once anything reads it.
    fn note_read(&mut self, var: Var) {
        if std::mem::replace(&mut self.read[var], true) {
            return;
        }
        let mut next = self.private_stores.partition_point(|store| store.0.0 < var.0);
        while let Some(&(_, store)) = self.private_stores.get(next).filter(|store| store.0 == var) {
            self.need_all(store);
            next += 1;
        }
    }

    #[inline]
    fn next_unvisited(&mut self) -> Option<(Value, Channels, bool)> {
        loop {
            self.unvisited = self.unvisited.checked_sub(1)?;
            let value = Value(self.unvisited as u32);
            if self.live.is_live(value) {
                return Some((value, self.live.channels(value), true));
            }
        }
    }

    #[inline]
    fn need_all(&mut self, value: Value) {
        self.need(value, all_channels(self.func.ty(value).components), false);
    }

    #[inline]
    fn need(&mut self, value: Value, channels: Channels, is_use: bool) {
        let state = &mut self.live.states[value];
        state.uses = state.uses.saturating_add(is_use.into());
        let (new, first) = (channels & !state.channels, state.channels == 0);
        state.channels |= new;
        if value.0 as usize >= self.unvisited && new != 0 {
            self.work.push((value, new, first));
        }
    }

    fn propagate(&mut self, value: Value, channels: Channels, first: bool) {
        let func = self.func;
        let args = func.args(value);
        if first {
            self.live.count += 1;
            let parent = self.live.states[value].parent;
            if parent != OUTERMOST {
                self.need(parent, 1, false);
            }
        }
        match func[value].op {
            Op::Alu(alu) if alu.is_componentwise() => args.iter().for_each(|&arg| self.need(arg, channels, first)),
            Op::Extract(index) => self.need(args[0], 1 << index, true),
            Op::Vec => channel_list(channels).for_each(|index| self.need(args[usize::from(index)], 1, true)),
            Op::Swizzle(indices) => {
                let read = channel_list(channels).fold(0, |read, index| read | 1 << indices[usize::from(index)]);
                self.need(args[0], read, first);
            }
            Op::Param(region, index) | Op::Result(region, index) => {
                if !self.shrink {
                    self.need_all(value);
                }
                let (inst, index) = (self.live.jumps[region].inst, index as usize);
                self.need(inst, 1, false);
                let is_param = matches!(func[value].op, Op::Param(..));
                if is_param {
                    self.need(func.args(inst)[index], channels, first);
                }
                let jumps = std::mem::take(&mut self.live.jumps[region]);
                for &jump in if is_param { &jumps.continues[..] } else { &jumps.exits[..] } {
                    self.need(func.args(jump)[index], channels, first);
                }
                self.live.jumps[region] = jumps;
            }
            Op::Region(region) => {
                if func.regions[region].kind != RegionKind::Loop {
                    args.iter().for_each(|&arg| self.need(arg, 1, true));
                }
                // A jump keeps the regions that it leaves, since they decide which lanes take it.
                let jumps = std::mem::take(&mut self.live.jumps[region]);
                jumps.exits.iter().chain(&jumps.continues).for_each(|&jump| self.need(jump, 1, false));
                self.live.jumps[region] = jumps;
            }
            Op::Exit(_) | Op::Continue(_) => {}
            op if first => {
                if let Op::Load(place) | Op::Atomic(place, ..) = op
                    && let Some(var) = place.var()
                {
                    self.note_read(var);
                }
                args.iter().for_each(|&arg| self.need(arg, all_channels(func.ty(arg).components), true));
            }
            _ => {}
        }
    }
}
