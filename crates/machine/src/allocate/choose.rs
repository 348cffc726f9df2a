//! The state of the register files at one point, and the choice of a free register for a definition.
//!
//! When the first member of a group is defined, the whole group gets a *base*. Its units are then *booked* for the
//! times at which later members are defined, and other temporaries stay off them unless they die before that.

use super::affinity::{NONE, Wish};
use super::reg_set::{RegSet, ones};
use crate::{File, Function, Reg, RegClass, Registers, Temp, each_bit};
use std::ops::Range;

/// How many members ahead a group books its registers.
const BOOKING_HORIZON: usize = 48;

/// For each unit of a group, when it is next defined, or `NONE`.
type Needs = [u32; RegClass::MAX_SIZE as usize];

/// A group's claim on a register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Booking {
    /// When the group needs it. Past times mean nothing.
    time: u32,
    root: u32,
}

pub(super) struct Chooser<'a> {
    pub registers: &'a Registers,
    /// By file: the registers that may be handed out.
    pub bounds: [Range<u16>; File::MAX],
    /// By file: the end of the highest register handed out so far.
    pub high_water: [u16; File::MAX],
    /// The time of the current instruction; see [`Wish`].
    pub now: u32,
    /// By temporary: where it is, or last was.
    pub place: Vec<Reg>,
    /// By register: the temporary in it, unless it is free.
    owner: Vec<u32>,
    free: RegSet,
    allocatable: RegSet,
    wishes: Vec<Wish>,
    /// By root: where the group is meant to be.
    base: Vec<Reg>,
    /// By register.
    booking: Vec<Booking>,
    /// The same for the groups that a constraint places, which are known from the start.
    booked_ahead: Vec<Booking>,
}

impl<'a> Chooser<'a> {
    pub fn new(registers: &'a Registers, units: [u16; File::MAX], wishes: Vec<Wish>) -> Self {
        let mut bounds: [Range<u16>; File::MAX] = Default::default();
        let mut allocatable = RegSet::default();
        for (file, info) in registers.each_file() {
            bounds[file.index()] = info.first.0..info.first.0 + units[file.index()];
            let all = bounds[file.index()].clone().map(Reg).chain(info.special.iter().copied());
            all.for_each(|reg| allocatable.insert(reg, 1));
        }
        Chooser {
            registers,
            high_water: bounds.each_ref().map(|bound| bound.start),
            bounds,
            now: 0,
            place: vec![Reg::NONE; wishes.len()],
            owner: vec![NONE; Reg::FIRST_RESERVED.index()],
            free: allocatable,
            allocatable,
            base: vec![Reg::NONE; wishes.len()],
            booking: vec![Booking { time: 0, root: NONE }; Reg::FIRST_RESERVED.index()],
            booked_ahead: Vec::new(),
            wishes,
        }
    }

    /// Gives the groups that a constraint places their base, and books each register for the first member in it.
    pub fn book_ahead<Op: Copy>(&mut self, func: &Function<Op>) {
        for (index, wish) in self.wishes.iter().enumerate().filter(|(_, wish)| wish.grouped) {
            let base = self.wishes[wish.root as usize].preferred;
            if base != Reg::NONE && self.suits(func.temp(wish.root as usize), base) {
                self.base[wish.root as usize] = base;
                self.booked_ahead.resize(self.booking.len(), Booking { time: NONE, root: NONE });
                let units = &mut self.booked_ahead[base.index() + usize::from(wish.offset)..];
                for entry in &mut units[..func.temp(index).size().into()] {
                    *entry = Booking { time: wish.start, root: wish.root }.min(*entry);
                }
            }
        }
    }

    /// Raises the bound of a file by one.
    pub fn add_register(&mut self, file: File) {
        let reg = Reg(self.bounds[file.index()].end);
        self.bounds[file.index()].end += 1;
        self.allocatable.insert(reg, 1);
        self.free.insert(reg, 1);
    }

    pub fn release_all(&mut self) {
        self.free = self.allocatable;
    }

    #[inline]
    pub fn occupy(&mut self, temp: Temp, reg: Reg) {
        self.place[temp.index()] = reg;
        self.free.remove(reg, temp.size());
        match temp.size() {
            1 => self.owner[reg.index()] = temp.index() as u32,
            size => self.owner[reg.index()..][..size.into()].fill(temp.index() as u32),
        }
    }

    #[inline]
    pub fn release(&mut self, temp: Temp) {
        self.free.insert(self.place[temp.index()], temp.size());
    }

    #[inline]
    pub fn is_free(&self, reg: Reg, size: u8) -> bool {
        self.free.contains(reg, size)
    }

    /// The index of the temporary in an allocatable register.
    pub fn occupant(&self, reg: Reg) -> Option<usize> {
        (!self.is_free(reg, 1)).then(|| self.owner[reg.index()] as usize)
    }

    /// Whether `reg` is aligned for `temp` and within the bounds, which leaves out the special registers.
    #[inline]
    pub fn suits(&self, temp: Temp, reg: Reg) -> bool {
        let bound = &self.bounds[temp.file().index()];
        reg.0 >= bound.start
            && u32::from(reg.0) + u32::from(temp.size()) <= bound.end.into()
            && reg.0 & (u16::from(temp.class().align) - 1) == 0
    }

    #[inline]
    pub fn fits(&self, temp: Temp, reg: Reg) -> bool {
        self.suits(temp, reg) && self.is_free(reg, temp.size())
    }

    /// Whether a constraint that asks for `reg` can be met without moving anything.
    pub fn fits_or_special(&self, temp: Temp, reg: Reg) -> bool {
        let special = || self.registers.file(temp.file()).is_special(reg, temp.size());
        self.fits(temp, reg)
            || special() && reg.0.is_multiple_of(temp.class().align.into()) && self.is_free(reg, temp.size())
    }

    /// The place of a temporary within its group, if that has a base.
    #[inline]
    pub fn planned(&self, index: usize) -> Option<Reg> {
        let wish = &self.wishes[index];
        let base = self.base[wish.root as usize];
        (base != Reg::NONE).then(|| base.offset(wish.offset.into()))
    }

    /// The register that a constraint asks for, if it is free.
    #[inline]
    pub fn preferred(&self, temp: Temp) -> Option<Reg> {
        Some(self.wishes[temp.index()].preferred).filter(|&reg| reg != Reg::NONE && self.fits_or_special(temp, reg))
    }

    /// A free register for `temp`. `hint` is taken if no copy depends on the choice.
    #[inline]
    pub fn choose<Op: Copy>(&self, func: &Function<Op>, temp: Temp, hint: Option<Reg>) -> Option<Reg> {
        if let Some(reg) = self.preferred(temp) {
            return Some(reg);
        }
        let wish = &self.wishes[temp.index()];
        let mut until = wish.end;
        if wish.grouped {
            match self.planned(temp.index()) {
                Some(reg) if self.fits(temp, reg) => return Some(reg),
                Some(_) => {}
                None => {
                    until = self.wishes[wish.root as usize].group_end;
                    if let Some(reg) = self.start_group(func, temp) {
                        return Some(reg);
                    }
                }
            }
        }
        let good = |reg: &Reg| self.fits(temp, *reg) && !self.is_booked(*reg, temp.size(), wish.root, until);
        if let Some(reg) = self.beside_neighbour(temp).filter(good).or(hint.filter(good)) {
            return Some(reg);
        }
        let bound = self.bounds[temp.file().index()].clone();
        self.free.find(bound.clone(), |reg| good(&reg)).or_else(|| self.least_booked(temp, bound))
    }

    fn beside_neighbour(&self, temp: Temp) -> Option<Reg> {
        let wish = &self.wishes[temp.index()];
        let neighbour = (wish.neighbour != NONE).then_some(wish.neighbour as usize)?;
        let place = Some(self.place[neighbour]).filter(|&reg| reg != Reg::NONE).or(self.planned(neighbour))?;
        place.0.checked_add_signed(wish.distance.into()).map(Reg)
    }

    /// The free register whose booking is furthest away.
    fn least_booked(&self, temp: Temp, bound: Range<u16>) -> Option<Reg> {
        let fitting = bound.map(Reg).filter(|&reg| self.fits(temp, reg));
        fitting.min_by_key(|reg| std::cmp::Reverse(self.booking[reg.index()].time))
    }

    /// Whether another group than `root`'s needs any of these units before `until`.
    #[inline]
    fn is_booked(&self, reg: Reg, size: u8, root: u32, until: u32) -> bool {
        let units = reg.index()..reg.index() + usize::from(size);
        let is_in_the_way = |booking: &Booking| (self.now..until).contains(&booking.time) && booking.root != root;
        self.booking[units.clone()].iter().any(is_in_the_way)
            || self.booked_ahead.get(units).is_some_and(|ahead| ahead.iter().any(is_in_the_way))
    }

    /// A register for the first member of a group, such that the others will find theirs free.
    fn start_group<Op: Copy>(&self, func: &Function<Op>, temp: Temp) -> Option<Reg> {
        let wish = &self.wishes[temp.index()];
        let root = func.temp(wish.root as usize);
        let preferred = self.wishes[root.index()].preferred;
        if preferred != Reg::NONE && self.suits(root, preferred) {
            return Some(preferred.offset(wish.offset.into())).filter(|&reg| self.fits(temp, reg));
        }
        if root.size() == temp.size() {
            return None;
        }
        let needed = self.next_needs(func, temp);
        self.free.find(self.bounds[temp.file().index()].clone(), |reg| {
            self.fits(temp, reg) && self.base_for(root, temp, reg, &needed).is_some()
        })
    }

    /// The base that puts `member` in `reg`, if the rest of the group is likely to fit around it.
    fn base_for(&self, root: Temp, member: Temp, reg: Reg, needed: &Needs) -> Option<Reg> {
        let offset = self.wishes[member.index()].offset;
        let base = Reg(reg.0.checked_sub(offset.into())?);
        let clears_in_time = |unit: u8| match self.occupant(base.offset(unit.into())) {
            Some(owner) => owner == member.index() || self.wishes[owner].end <= needed[usize::from(unit)],
            None => true,
        };
        let fits = self.suits(root, base)
            && (0..root.size()).all(clears_in_time)
            && !self.is_booked(base, root.size(), root.index() as u32, self.wishes[root.index()].group_end);
        fits.then_some(base)
    }

    /// What the group needs after the definition of `member`.
    fn next_needs<Op: Copy>(&self, func: &Function<Op>, member: Temp) -> Needs {
        let mut needed = [NONE; RegClass::MAX_SIZE as usize];
        self.for_next_needs(func, member, |unit, time| needed[unit] = time);
        needed
    }

    fn for_next_needs<Op: Copy>(&self, func: &Function<Op>, member: Temp, mut visit: impl FnMut(usize, u32)) {
        let mut wish = &self.wishes[member.index()];
        let mut open = ones(func.temp(wish.root as usize).size());
        for _ in 0..BOOKING_HORIZON {
            if open == 0 || wish.next_member == NONE {
                break;
            }
            let size = func.temp(wish.next_member as usize).size();
            wish = &self.wishes[wish.next_member as usize];
            let units = ones(size) << wish.offset;
            each_bit(units & open).for_each(|unit| visit(unit, wish.start));
            open &= !units;
        }
    }

    /// Notes that a temporary was defined where it now is. With `leads`, its group follows it there.
    #[inline]
    pub fn settle<Op: Copy>(&mut self, func: &Function<Op>, temp: Temp, leads: bool) {
        let reg = self.place[temp.index()];
        self.note_use(temp, reg);
        if self.wishes[temp.index()].grouped {
            self.settle_group(func, temp, reg, leads);
        }
    }

    #[inline]
    pub fn note_use(&mut self, temp: Temp, reg: Reg) {
        let (file, end) = (temp.file().index(), reg.0 + u16::from(temp.size()));
        if end > self.high_water[file] && end <= self.bounds[file].end {
            self.high_water[file] = end;
        }
    }

    fn settle_group<Op: Copy>(&mut self, func: &Function<Op>, temp: Temp, reg: Reg, leads: bool) {
        let root = func.temp(self.wishes[temp.index()].root as usize);
        let unplanned = self.base[root.index()] == Reg::NONE;
        if root.size() == temp.size() {
            if (unplanned || leads) && self.suits(root, reg) {
                self.base[root.index()] = reg;
            }
        } else if unplanned && let Some(base) = self.base_for(root, temp, reg, &self.next_needs(func, temp)) {
            self.base[root.index()] = base;
        }
        let base = self.base[root.index()];
        if base != Reg::NONE {
            let (mut booking, now) = (std::mem::take(&mut self.booking), self.now);
            self.for_next_needs(func, temp, |unit, time| {
                let entry = &mut booking[base.index() + unit];
                if entry.time <= now || entry.time > time {
                    *entry = Booking { time, root: root.index() as u32 };
                }
            });
            self.booking = booking;
        }
    }
}
