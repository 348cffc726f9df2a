//! Finds the accesses that can be made together.
//!
//! A group is a run of loads, or of stores, with the same operands but for a constant. Its loads may move up to its
//! first one, and its stores down to its last. It ends at anything that they must not pass.

use std::ops::Range;

use prismc_ir::{Alu, Block, Divergence, Flags, Function, Op, Place, Shader, Space, Value, Var};

use super::plan::{Access, Limits, Plan};
use crate::aliasing::{Aliasing, Area};
use crate::liveness::Liveness;
use crate::rewriter::Survey;
use crate::{Config, Pass};

/// Bounds on the open groups and on the stores in one, which keep the search linear.
const MOST_OPEN: usize = 48;
const MOST_STORES: usize = 64;

/// What the accesses of a group have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Base {
    /// `None` for device memory.
    var: Option<Var>,
    descriptor: Option<Value>,
    /// The offset or address without its constant term.
    value: Option<Value>,
}

struct Group {
    base: Base,
    flags: Flags,
    stores: bool,
    /// Nothing changes the memory while the shader runs.
    is_fixed: bool,
    members: Vec<Access>,
    /// For loads: holds all the bytes that have been stored since the first.
    overwritten: Range<i64>,
}

/// An offset or address as another value, if it is no constant, plus a constant.
pub(super) fn split_term(func: &Function, value: Value) -> (Option<Value>, i64) {
    let small = |value: Value| {
        let term = func.ty(value).scalar.signed(func.constant(value)?);
        (term.unsigned_abs() < 1 << 30).then_some(term)
    };
    match (small(value), func.alu_args(value, Alu::IAdd)) {
        (Some(term), _) => (None, term),
        (_, Some(&[base, term])) => small(term).map_or((Some(value), 0), |term| (Some(base), term)),
        _ => (Some(value), 0),
    }
}

pub(super) fn plan(shader: &Shader, config: Config, Survey { live, aliasing }: &Survey) -> Plan {
    let mut search = Search {
        shader,
        config,
        live,
        aliasing,
        divergence: None,
        open: Vec::new(),
        spare: Vec::new(),
        plan: Plan::new(shader.func.insts.len()),
    };
    search.block(Function::BODY);
    search.plan
}

struct Search<'a> {
    shader: &'a Shader,
    config: Config<'a>,
    live: &'a Liveness,
    aliasing: &'a Aliasing,
    /// Worked out when a group first needs it.
    divergence: Option<Divergence>,
    open: Vec<Group>,
    /// The emptied member lists of closed groups.
    spare: Vec<Vec<Access>>,
    plan: Plan,
}

impl Search<'_> {
    fn block(&mut self, block: Block) {
        let func = &self.shader.func;
        for &value in &func.blocks[block] {
            match func[value].op {
                op if op.is_terminator() => self.close_where(|_, _| true),
                _ if !self.live.is_live(value) => {}
                Op::Load(place) => self.access(value, place, false),
                Op::Store(place) => self.access(value, place, true),
                // An atomic is relaxed. Where it orders other memory, a barrier stands beside it.
                Op::Atomic(place, ..) => self.close_overlapping(place.var(), true),
                Op::Image(image) => self.close_overlapping(Some(image.image), image.kind.writes()),
                Op::Barrier(_) => self.close_where(|_, group| !group.is_fixed),
                // After these, the lanes that are left may vouch for an offset that is out of bounds in the others.
                Op::Discard | Op::Demote | Op::Clock(_) => self.close_where(|_, _| true),
                Op::Region(region) => {
                    self.close_where(|_, _| true);
                    func.regions[region].arms.iter().for_each(|&arm| self.block(arm));
                }
                _ => {}
            }
        }
    }

    fn access(&mut self, value: Value, place: Place, stores: bool) {
        let func = &self.shader.func;
        let (inst, args) = (&func[value], func.args(value));
        let (descriptor, operand, offset, align) = match place {
            Place::Bytes { offset, align, .. } => (Some(args[0]), args[1], offset, align),
            // From another constant term, so great an offset might not fit a place. This keeps the terms apart.
            Place::Address { offset: offset @ 0x8000_0000.., align } => (Some(args[0]), args[0], offset, align),
            Place::Address { offset, align } => (None, args[0], offset, align),
            Place::Path(_) => unreachable!("paths have been lowered"),
        };
        let (base, term) = split_term(func, operand);
        let base = Base { var: place.var(), descriptor, value: base };
        let is_volatile = inst.flags.contains(Flags::VOLATILE);
        let merges = self.config.runs(Pass::MergeAccesses) && !is_volatile;
        let ty = if stores { func.ty(args[args.len() - 1]) } else { inst.ty };
        let channels = if merges && !stores { self.live.channels(value) } else { u16::MAX };
        let access = Access { value, ty, channels, term, offset: term + i64::from(offset), align };
        let is_fixed = !stores && self.aliasing.reads_fixed_memory(inst.op, inst.flags);
        if !is_fixed {
            self.close_conflicts(base, inst.flags, stores, access.bytes());
        }

        let is_own = |group: &Group| group.base == base && group.flags == inst.flags && group.stores == stores;
        let index = self.open.iter().rposition(is_own).unwrap_or_else(|| {
            if self.open.len() == MOST_OPEN {
                self.close(0);
            }
            let members = self.spare.pop().unwrap_or_default();
            self.open.push(Group { base, flags: inst.flags, stores, is_fixed, members, overwritten: 0..0 });
            self.open.len() - 1
        });
        let members = &mut self.open[index].members;
        members.push(access);
        let is_full = stores && members.len() == MOST_STORES;
        if stores {
            // The earlier stores of the group may move down to this one.
            let stored = members.iter().map(Access::bytes).fold(0..0, hull);
            for loads in self.open.iter_mut().filter(|group| group.base == base && !group.stores) {
                loads.overwritten = hull(loads.overwritten.clone(), stored.clone());
            }
        }
        if !merges || is_full {
            self.close(index);
        }
    }

    /// Ends the groups whose members must not pass an access to these bytes, or which it must not join.
    fn close_conflicts(&mut self, base: Base, flags: Flags, stores: bool, bytes: Range<i64>) {
        let overlaps = |other: &Range<i64>| other.start < bytes.end && bytes.start < other.end;
        self.close_where(|shader, group| match group.stores {
            _ if group.is_fixed => false,
            _ if flags.contains(Flags::VOLATILE) => true,
            _ if group.base != base => (stores || group.stores) && may_overlap(shader, group.base.var, base.var),
            true => group.members.iter().any(|member| overlaps(&member.bytes())),
            false => !stores && overlaps(&group.overwritten),
        });
    }

    fn close_overlapping(&mut self, var: Option<Var>, writes: bool) {
        self.close_where(|shader, group| {
            !group.is_fixed && (writes || group.stores) && may_overlap(shader, group.base.var, var)
        });
    }

    fn close_where(&mut self, ends: impl Fn(&Shader, &Group) -> bool) {
        for index in (0..self.open.len()).rev() {
            if ends(self.shader, &self.open[index]) {
                self.close(index);
            }
        }
    }

    fn close(&mut self, index: usize) {
        let mut group = self.open.remove(index);
        let limits = self.limits(&group);
        self.plan.add(&group.members, limits);
        group.members.clear();
        self.spare.push(group.members);
    }

    fn limits(&mut self, group: &Group) -> Limits {
        let space = group.base.var.map(|var| self.shader.vars[var].space);
        let narrow = Limits { stores: group.stores, words: 4, hole_words: 0, skips_bytes: group.is_fixed };
        if group.stores || space == Some(Space::Shared) {
            return narrow;
        }
        let is_long = |access: &Access| access.ty.bytes() > 16;
        let may_be_wide = group.is_fixed && space.is_some() && (group.members.len() > 1 || is_long(&group.members[0]));
        if may_be_wide && [group.base.descriptor, group.base.value].into_iter().flatten().all(|x| self.is_uniform(x)) {
            return Limits { words: self.config.target.uniform_load_words, hole_words: 4, ..narrow };
        }
        Limits { hole_words: 2, ..narrow }
    }

    fn is_uniform(&mut self, value: Value) -> bool {
        self.shader.func[value].op.is_global()
            || !self.divergence.get_or_insert_with(|| Divergence::analyze(self.shader)).is_divergent(value)
    }
}

/// Whether two variables may share memory. `None` stands for what an address points to.
fn may_overlap(shader: &Shader, a: Option<Var>, b: Option<Var>) -> bool {
    a == b || Area::of(shader, a) == Area::of(shader, b)
}

/// The least range that holds both.
fn hull(a: Range<i64>, b: Range<i64>) -> Range<i64> {
    if a.is_empty() { b } else { a.start.min(b.start)..a.end.max(b.end) }
}
