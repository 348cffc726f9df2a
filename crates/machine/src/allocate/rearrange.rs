//! Makes room in one file when an instruction's registers are not simply free.
//!
//! Everything that needs a register around the instruction is an [`Item`] on one or both of two layers: before it and
//! after it. Each item without a place takes the one where it displaces least and is pinned there, and what it
//! displaced goes next. If that gets stuck, the whole file is packed afresh, which succeeds whenever demand leaves
//! room for one alignment gap and no fixed register cuts the file up.

use crate::{Reg, RegClass};
use std::cmp::Reverse;
use std::ops::Range;

pub(super) const BEFORE: u8 = 1;
pub(super) const AFTER: u8 = 2;

const EMPTY: u16 = u16::MAX;

#[derive(Clone, Copy, Debug)]
pub(super) struct Item {
    pub class: RegClass,
    /// [`BEFORE`], [`AFTER`] or both.
    pub layers: u8,
    /// Where it is, and in the end where it goes.
    pub place: Option<Reg>,
    /// Where it must go.
    pub fixed: Option<Reg>,
    /// Where it should go if that displaces nothing pinned.
    pub wanted: Option<Reg>,
    pinned: bool,
}

impl Item {
    pub fn new(class: RegClass, layers: u8, place: Option<Reg>) -> Item {
        Item { class, layers, place, fixed: None, wanted: None, pinned: false }
    }
}

/// Gives every item a place within `bound`, or leaves it in its special register. Returns whether that worked.
pub(super) fn rearrange(items: &mut [Item], bound: Range<u16>) -> bool {
    let mut board = Board { items, bound, cells: [[EMPTY; 2]; Reg::FIRST_RESERVED.0 as usize], homeless: Vec::new() };
    board.displace_little() || board.pack()
}

struct Board<'a> {
    items: &'a mut [Item],
    bound: Range<u16>,
    /// By register and layer: the item there.
    cells: [[u16; 2]; Reg::FIRST_RESERVED.0 as usize],
    homeless: Vec<usize>,
}

impl Board<'_> {
    fn displace_little(&mut self) -> bool {
        for index in 0..self.items.len() {
            match self.items[index] {
                Item { fixed: Some(_), .. } => {}
                Item { place: Some(reg), .. } => self.paint(index, reg, index as u16),
                _ => self.homeless.push(index),
            }
        }
        if !self.place_fixed() {
            return false;
        }
        while let Some(next) = (0..self.homeless.len()).max_by_key(|&i| self.items[self.homeless[i]].class.size) {
            let index = self.homeless.swap_remove(next);
            let wanted = self.items[index].wanted.filter(|&reg| self.cost(index, reg).is_some());
            let Some(reg) = wanted.or_else(|| self.cheapest(index)) else { return false };
            self.pin(index, reg);
        }
        true
    }

    fn place_fixed(&mut self) -> bool {
        for index in 0..self.items.len() {
            if let Some(reg) = self.items[index].fixed {
                if self.cost(index, reg).is_none() {
                    return false;
                }
                self.pin(index, reg);
            }
        }
        true
    }

    fn pack(&mut self) -> bool {
        self.cells.fill([EMPTY; 2]);
        self.items.iter_mut().for_each(|item| item.pinned = false);
        if !self.place_fixed() {
            return false;
        }
        let mut order: Vec<usize> = (0..self.items.len()).filter(|&index| !self.items[index].pinned).collect();
        // Keeping the old order within a kind lets the items below the first gap stay where they are.
        order.sort_by_key(|&index| {
            let Item { layers, class, place, .. } = self.items[index];
            (Reverse(layers), Reverse(class.align), place.unwrap_or(Reg::NONE))
        });
        order.into_iter().all(|index| self.cheapest(index).map(|reg| self.pin(index, reg)).is_some())
    }

    fn cheapest(&self, index: usize) -> Option<Reg> {
        let class = self.items[index].class;
        let last = self.bound.end.checked_sub(class.size.into())?;
        let mut best = None;
        for reg in (self.bound.start..=last).step_by(class.align.into()).map(Reg) {
            match self.cost(index, reg) {
                Some(0) => return Some(reg),
                Some(cost) if best.is_none_or(|(least, _)| cost < least) => best = Some((cost, reg)),
                _ => {}
            }
        }
        best.map(|(_, reg)| reg)
    }

    /// What it costs to clear `reg` for an item, unless something there is pinned.
    fn cost(&self, index: usize, reg: Reg) -> Option<u32> {
        let Item { class, layers, .. } = self.items[index];
        let (mut cost, mut counted) = (0, [EMPTY; 2]);
        for cell in &self.cells[reg.index()..][..class.size.into()] {
            for layer in (0..2).filter(|layer| layers >> layer & 1 != 0) {
                if cell[layer] != EMPTY && !counted.contains(&cell[layer]) {
                    counted[layer] = cell[layer];
                    let other = &self.items[usize::from(cell[layer])];
                    if other.pinned {
                        return None;
                    }
                    // A tuple is likely to displace others in its turn.
                    cost += 2 * u32::from(other.class.size) - 1;
                    // What is as hard to place as the item itself only passes the problem on.
                    let no_easier = other.layers & layers == layers && other.class.size >= class.size;
                    cost += if no_easier { 4 * u32::from(class.size) } else { 0 };
                }
            }
        }
        Some(cost)
    }

    fn pin(&mut self, index: usize, reg: Reg) {
        let Item { class, layers, .. } = self.items[index];
        for unit in reg.index()..reg.index() + usize::from(class.size) {
            for layer in (0..2).filter(|layer| layers >> layer & 1 != 0) {
                let other = usize::from(self.cells[unit][layer]);
                if let Some(place) = self.items.get(other).and_then(|other| other.place) {
                    self.paint(other, place, EMPTY);
                    self.homeless.push(other);
                }
            }
        }
        self.paint(index, reg, index as u16);
        (self.items[index].place, self.items[index].pinned) = (Some(reg), true);
    }

    fn paint(&mut self, index: usize, reg: Reg, value: u16) {
        let Item { class, layers, .. } = self.items[index];
        for cell in &mut self.cells[reg.index()..][..class.size.into()] {
            (0..2).filter(|layer| layers >> layer & 1 != 0).for_each(|layer| cell[layer] = value);
        }
    }
}
