//! Finds the temporaries that should share registers.
//!
//! A temporary that dies into a phi, a tuple, a copy or a tied result joins that result's *group*, at an offset. It
//! cannot interfere with the result, and groups are only hints, so there is no full interference test. Webs of phis
//! are the exception: values that change places would all fall into one group, so two groups stay apart if one is
//! live where the other has a phi. A group is as large as its largest member, its root.

use crate::demand::dies_in;
use crate::liveness::Liveness;
use crate::{BlockId, Constraint, File, Function, InstId, Kind, Operand, Reg, Registers, Temp};
use smallvec::SmallVec;

pub(super) const NONE: u32 = u32::MAX;

/// How many members of each group the test for interference looks at.
const TESTED_MEMBERS: usize = 24;

/// What is known about a temporary before allocation. Times count instructions in layout order.
#[derive(Clone, Copy)]
pub(super) struct Wish {
    /// The root of its group, which may be itself.
    pub root: u32,
    /// Its first unit within the root.
    pub offset: u8,
    /// Whether its group has other members.
    pub grouped: bool,
    /// A register that a constraint asks for.
    pub preferred: Reg,
    /// A temporary that it would like to be `distance` units after.
    pub neighbour: u32,
    pub distance: i8,
    /// The member of its group that is defined next.
    pub next_member: u32,
    /// The time of its first definition.
    pub start: u32,
    /// The last time at which it is live; for a root, `group_end` covers all members.
    pub end: u32,
    pub group_end: u32,
}

pub(super) struct Affinities {
    /// By temporary.
    pub wishes: Vec<Wish>,
    /// By file: the units up to the last that a constraint fixes.
    pub fixed_units: [u16; File::MAX],
}

impl Affinities {
    pub fn find<Op: Copy>(func: &Function<Op>, registers: &Registers, liveness: &Liveness) -> Affinities {
        let alone = |root| Wish {
            root,
            offset: 0,
            grouped: false,
            preferred: Reg::NONE,
            neighbour: NONE,
            distance: 0,
            next_member: NONE,
            start: NONE,
            end: 0,
            group_end: 0,
        };
        let wishes = (0..func.temp_count() as u32).map(alone).collect();
        let mut finder = Finder {
            func,
            registers,
            liveness,
            found: Affinities { wishes, fixed_units: [0; File::MAX] },
            ring: (0..func.temp_count() as u32).collect(),
            phi_block: vec![NONE; func.temp_count()],
            phi_operands: Vec::new(),
        };
        let (mut time, mut splits) = (0, Vec::new());
        for block in func.block_ids() {
            for &inst in &func[block].insts {
                time += 1;
                finder.visit(block, inst, time);
                if matches!(func[inst].kind, Kind::Split) {
                    splits.push(inst);
                }
            }
            time += 1;
            liveness.live_out(block).for_each(|temp| finder.extend(temp, time));
        }
        finder.join_phis();
        for &split in splits.iter().rev() {
            finder.visit_split(split);
        }
        finder.link_members();
        finder.found
    }
}

struct Finder<'a, Op> {
    func: &'a Function<Op>,
    registers: &'a Registers,
    liveness: &'a Liveness,
    found: Affinities,
    /// By temporary: another member of its group, such that all form a cycle.
    ring: Vec<u32>,
    /// By temporary: its block if it is a phi, or `NONE`.
    phi_block: Vec<u32>,
    /// The loop depth of an edge, an operand that dies on it, and its phi.
    phi_operands: Vec<(u32, Temp, Temp)>,
}

impl<Op: Copy> Finder<'_, Op> {
    fn wish(&mut self, temp: Temp) -> &mut Wish {
        &mut self.found.wishes[temp.index()]
    }

    fn extend(&mut self, temp: Temp, time: u32) {
        let wish = self.wish(temp);
        wish.end = wish.end.max(time);
    }

    fn visit(&mut self, block: BlockId, inst: InstId, time: u32) {
        let (results, operands) = (self.func.results(inst), self.func.operands(inst));
        for (index, operand) in operands.iter().enumerate() {
            let Some(temp) = operand.as_temp() else { continue };
            self.wish(temp).end = time;
            match operand.constraint() {
                Constraint::Prefer(reg) => self.wish(temp).preferred = reg,
                // Not every instruction can write a special register, so only `Prefer` leads a definition to one.
                Constraint::Fixed(reg) if self.note_fixed(temp, reg) => self.wish(temp).preferred = reg,
                Constraint::PreferAfterPrevious if index > 0 => self.follow(temp, &operands[index - 1]),
                _ => {}
            }
        }
        for result in results {
            let Some(temp) = result.as_temp() else { continue };
            let wish = self.wish(temp);
            (wish.start, wish.end) = (wish.start.min(time), time);
            match result.constraint() {
                Constraint::Prefer(reg) => wish.preferred = reg,
                Constraint::Fixed(reg) => _ = self.note_fixed(temp, reg),
                Constraint::Tied(index) => self.join_if_dying(operands, index.into(), temp, 0),
                _ => {}
            }
        }
        let result = |index: usize| results[index].as_temp().filter(|_| !results[index].dies());
        match self.func[inst].kind {
            Kind::Phi => {
                let Some(phi) = result(0) else { return };
                self.phi_block[phi.index()] = block.0;
                for (operand, &pred) in operands.iter().zip(self.func[block].preds(self.registers.graph(phi))) {
                    let dying = operand.as_temp().filter(|_| operand.dies());
                    self.phi_operands.extend(dying.map(|temp| (self.func[pred].loop_depth, temp, phi)));
                }
            }
            Kind::Copy => {
                for (index, copy) in (0..results.len()).filter_map(|index| Some((index, result(index)?))) {
                    self.join_if_dying(operands, index, copy, 0);
                }
            }
            Kind::Collect => {
                let (Some(tuple), mut offset) = (result(0), 0) else { return };
                for operand in operands {
                    if let Some(part) = operand.as_temp().filter(|_| operand.dies()) {
                        self.join(part, tuple, offset);
                    }
                    offset += operand.size();
                }
            }
            _ => {}
        }
    }

    /// The edges that run most often go first.
    fn join_phis(&mut self) {
        let mut operands = std::mem::take(&mut self.phi_operands);
        operands.sort_by_key(|&(depth, ..)| std::cmp::Reverse(depth));
        for (_, operand, phi) in operands {
            if self.root(operand.index()).0 != self.root(phi.index()).0 && !self.interfere(operand, phi) {
                self.join(operand, phi, 0);
            }
        }
    }

    /// Whether putting `a` and `b` in one place would put a phi of one group on a live member of the other.
    fn interfere(&mut self, a: Temp, b: Temp) -> bool {
        let (ours, theirs) = (self.members_over(a), self.members_over(b));
        let covers = |phi: Temp, other: Temp| {
            let block = self.phi_block[phi.index()];
            block != NONE && (self.phi_block[other.index()] == block || self.liveness.is_live_in(BlockId(block), other))
        };
        ours.iter().any(|&ours| theirs.iter().any(|&theirs| covers(ours, theirs) || covers(theirs, ours)))
    }

    /// Members of the group of `temp` that share units with it.
    fn members_over(&mut self, temp: Temp) -> SmallVec<[Temp; TESTED_MEMBERS]> {
        let (start, mut index, mut members) = (self.root(temp.index()).1, temp.index(), SmallVec::new());
        for _ in 0..TESTED_MEMBERS {
            let (member, offset) = (self.func.temp(index), self.root(index).1);
            if offset < start + i32::from(temp.size()) && start < offset + i32::from(member.size()) {
                members.push(member);
            }
            index = self.ring[index] as usize;
            if index == temp.index() {
                break;
            }
        }
        members
    }

    /// Returns whether the register is in the allocated range.
    fn note_fixed(&mut self, temp: Temp, reg: Reg) -> bool {
        let info = self.registers.file(temp.file());
        let general = info.is_general(reg, temp.size());
        if general {
            let units = &mut self.found.fixed_units[temp.file().index()];
            *units = (*units).max(reg.0 - info.first.0 + u16::from(temp.size()));
        }
        general
    }

    fn follow(&mut self, temp: Temp, previous: &Operand) {
        let Some(previous) = previous.as_temp().filter(|previous| previous.file() == temp.file()) else { return };
        let distance = previous.size() as i8;
        let (later, earlier, distance) = match self.wish(temp).start > self.wish(previous).start {
            true => (temp, previous, distance),
            false => (previous, temp, -distance),
        };
        let wish = self.wish(later);
        (wish.neighbour, wish.distance) = (earlier.index() as u32, distance);
    }

    /// A tuple's parts stay where it was, so it takes on their lifetimes and their wishes.
    fn visit_split(&mut self, split: InstId) {
        let operand = &self.func.operands(split)[0];
        let Some(tuple) = operand.as_temp().filter(|_| operand.dies()) else { return };
        let (mut offset, mut first_place, mut agree) = (0, None, true);
        for part in self.func.results(split).iter().filter_map(Operand::as_temp) {
            let Wish { end, grouped, .. } = *self.wish(part);
            self.extend(tuple, end);
            let (root, within) = self.root(part.index());
            let place = (root, within - offset);
            agree &= *first_place.get_or_insert(place) == place;
            if grouped && part.file() == tuple.file() {
                let wish = self.wish(tuple);
                (wish.neighbour, wish.distance) = (part.index() as u32, -offset as i8);
            }
            offset += i32::from(part.size());
        }
        if let (true, Some((root, offset @ 0..))) = (agree, first_place) {
            self.join(tuple, self.func.temp(root), offset as u8);
        }
    }

    fn join_if_dying(&mut self, operands: &[Operand], index: usize, whole: Temp, offset: u8) {
        if let Some(part) = operands[index].as_temp().filter(|&part| dies_in(operands, part)) {
            self.join(part, whole, offset);
        }
    }

    /// Asks for `part` to be `offset` units into `whole`, unless their groups would stick out of each other.
    fn join(&mut self, part: Temp, whole: Temp, offset: u8) {
        let ((a, within_a), (b, within_b)) = (self.root(part.index()), self.root(whole.index()));
        if a == b || part.file() != whole.file() {
            return;
        }
        let distance = within_b + i32::from(offset) - within_a;
        let size = |root| i32::from(self.func.temp(root).size());
        let fits = |&(inner, outer, at): &(usize, usize, i32)| at >= 0 && at + size(inner) <= size(outer);
        if let Some((inner, outer, at)) = [(a, b, distance), (b, a, -distance)].into_iter().find(fits) {
            self.ring.swap(part.index(), whole.index());
            let wishes = &mut self.found.wishes;
            (wishes[inner].root, wishes[inner].offset) = (outer as u32, at as u8);
            (wishes[inner].grouped, wishes[outer].grouped) = (true, true);
        }
    }

    /// The root of a temporary's group and its offset there; halves the path on the way.
    fn root(&mut self, mut index: usize) -> (usize, i32) {
        let wishes = &mut self.found.wishes;
        let mut within = 0;
        while wishes[index].root as usize != index {
            let Wish { root, offset, .. } = wishes[wishes[index].root as usize];
            wishes[index].root = root;
            wishes[index].offset += offset;
            within += i32::from(wishes[index].offset);
            index = root as usize;
        }
        (index, within)
    }

    /// Points each member straight at its root, and chains the members of a group in the order of definition.
    fn link_members(&mut self) {
        let mut members = Vec::new();
        for index in 0..self.found.wishes.len() {
            if self.found.wishes[index].grouped {
                let (root, offset) = self.root(index);
                let wishes = &mut self.found.wishes;
                (wishes[index].root, wishes[index].offset) = (root as u32, offset as u8);
                wishes[root].group_end = wishes[root].group_end.max(wishes[index].end);
                members.push((root as u32, wishes[index].start, index as u32));
            }
        }
        members.sort_unstable();
        for pair in members.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            self.found.wishes[pair[0].2 as usize].next_member = pair[1].2;
        }
    }
}
