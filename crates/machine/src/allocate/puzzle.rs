//! Hands the state of a file to [`rearrange`], and carries out the moves that it finds.

use super::Allocator;
use super::rearrange::{AFTER, Item, rearrange};
use crate::{Error, File, Reg, Temp};

/// The items of one file. The first stand for `residents`, the temporaries that are in registers now.
pub(super) struct Puzzle {
    file: File,
    residents: Vec<Temp>,
    pub items: Vec<Item>,
}

impl Puzzle {
    /// Adds an item and returns its index.
    pub fn add(&mut self, item: Item) -> usize {
        self.items.push(item);
        self.items.len() - 1
    }

    /// Where an item went.
    pub fn place(&self, item: usize) -> Reg {
        self.items[item].place.expect("a solved puzzle has a place for every item")
    }

    /// Whether an item stands for a temporary that was in a register already.
    pub fn is_resident(&self, item: usize) -> bool {
        item < self.residents.len()
    }

    /// The item of a temporary that is in a register.
    pub fn resident(&self, temp: Temp) -> usize {
        self.residents.iter().position(|&other| other == temp).expect("an operand is in a register")
    }
}

impl<Op: Copy> Allocator<'_, Op> {
    /// Clears a register at the start of a block. The edges that lead there will do the moving.
    pub(super) fn make_room_for_phi(&mut self, temp: Temp) -> Result<Reg, Error> {
        let mut puzzle = self.puzzle(temp.file(), |_| AFTER);
        let item = puzzle.add(Item::new(temp.class(), AFTER, None));
        self.solve(&mut puzzle, false)?;
        Ok(puzzle.place(item))
    }

    /// The temporaries that are in a file now, each on the `layers` that it is live in.
    pub(super) fn puzzle(&self, file: File, layers: impl Fn(Temp) -> u8) -> Puzzle {
        let general = self.state.bounds[file.index()].clone().map(Reg);
        let regs = general.chain(self.registers.file(file).special.iter().copied());
        let first_units = regs.filter_map(|reg| self.state.occupant(reg).filter(|&temp| self.state.place[temp] == reg));
        let residents: Vec<Temp> = first_units.map(|index| self.func.temp(index)).collect();
        let item = |&temp: &Temp| Item::new(temp.class(), layers(temp), Some(self.state.place[temp.index()]));
        Puzzle { file, items: residents.iter().map(item).collect(), residents }
    }

    /// Places all items and takes the residents to their new registers, `with_moves` or without.
    pub(super) fn solve(&mut self, puzzle: &mut Puzzle, with_moves: bool) -> Result<(), Error> {
        let info = self.registers.file(puzzle.file);
        let end_of_file = info.first.0 + info.capacity() - self.func.reserved_units(puzzle.file) as u16;
        let unsolved = puzzle.items.clone();
        // Fixed registers can cut a file up so that it takes more than demand says.
        while !rearrange(&mut puzzle.items, self.state.bounds[puzzle.file.index()].clone()) {
            if self.state.bounds[puzzle.file.index()].end >= end_of_file {
                return Err(Error::full(self.func, self.registers, puzzle.file));
            }
            self.state.add_register(puzzle.file);
            puzzle.items.copy_from_slice(&unsolved);
        }
        puzzle.residents.iter().for_each(|&temp| self.state.release(temp));
        for (item, &temp) in puzzle.residents.iter().enumerate() {
            let (from, to) = (self.state.place[temp.index()], puzzle.place(item));
            self.state.occupy(temp, to);
            if from != to {
                self.state.note_use(temp, to);
                self.strays.push(temp);
                if with_moves {
                    self.copy.add_move(temp.file(), to, from, temp.size());
                }
            }
        }
        Ok(())
    }
}
