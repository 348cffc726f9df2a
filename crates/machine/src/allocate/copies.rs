//! Registers for copies, collects and splits, chosen so that as little as possible moves.

use super::Allocator;
use super::rearrange::{AFTER, Item};
use crate::{Error, InstId, Kind, Operand, Reg, Temp};
use smallvec::SmallVec;

impl<Op: Copy> Allocator<'_, Op> {
    /// Replaces the instruction with moves. They are one parallel copy with any that make room, so results may take
    /// the registers of dying operands freely.
    pub(super) fn allocate_copy(&mut self, inst: InstId) -> Result<(), Error> {
        for operand in self.func.operands_mut(inst) {
            if let Some(temp) = operand.as_temp() {
                operand.set_reg(self.state.place[temp.index()]);
            }
        }
        self.release_dying(inst);
        let is_collect = matches!(self.func[inst].kind, Kind::Collect);
        let mut wanted = None;
        let mut waiting = SmallVec::<[(usize, Temp); 8]>::new();
        let mut skip = 0;
        for index in 0..self.func.results(inst).len() {
            let result = self.func.results(inst)[index];
            if let Some(temp) = result.as_temp().filter(|_| !result.dies()) {
                wanted = match (result.as_fixed(), self.func[inst].kind) {
                    (Some((_, reg)), _) => Some(reg),
                    (_, Kind::Collect) => self.best_for_tuple(inst, temp),
                    (_, Kind::Split) => self.func.operands(inst)[0].reg().map(|reg| reg.offset(skip)),
                    _ => self.func.operands(inst)[index].reg(),
                };
                match wanted.filter(|&reg| self.state.fits_or_special(temp, reg)) {
                    Some(reg) => self.assign(inst, index, temp, reg),
                    None => waiting.push((index, temp)),
                }
            }
            skip += u16::from(result.size());
        }
        let insisted = wanted.filter(|_| is_collect);
        let all_found = waiting.iter().all(|&(index, temp)| {
            let free_choice = insisted.is_none() && self.func.results(inst)[index].as_fixed().is_none();
            let reg = if free_choice { self.state.choose(self.func, temp, None) } else { None };
            reg.map(|reg| self.assign(inst, index, temp, reg)).is_some()
        });
        if !all_found {
            self.rearrange_for_copy(inst, insisted)?;
        }
        self.add_moves(inst);
        let (part, position) = (self.func[inst].part, self.func[inst].position);
        self.copy.emit(self.func, part, position, &mut self.out);
        self.finish_results(inst, is_collect);
        Ok(())
    }

    /// The register around a collect's operands that saves the most moves, if any does, even if it has to be cleared.
    fn best_for_tuple(&self, collect: InstId, tuple: Temp) -> Option<Reg> {
        let operands = self.func.operands(collect);
        // Each operand votes for the register that leaves it in place.
        let votes = operands.iter().scan(0, |offset, operand| {
            let base = operand.reg().filter(|_| operand.dies()).and_then(|reg| reg.0.checked_sub(*offset));
            *offset += u16::from(operand.size());
            Some(base.map(|base| (Reg(base), i32::from(operand.size()))))
        });
        let planned = self.state.planned(tuple.index()).map(|reg| (reg, 1));
        let votes: SmallVec<[(Reg, i32); 8]> = votes.flatten().chain(planned).collect();
        let saving = |base: Reg| {
            let in_place: i32 = votes.iter().filter(|vote| vote.0 == base).map(|vote| vote.1).sum();
            let occupants = (0..tuple.size()).filter_map(|unit| self.state.occupant(base.offset(unit.into())));
            // What is moved aside may have to come back at the end of the block.
            in_place - occupants.map(|index| 2 * i32::from(self.func.temp(index).size())).sum::<i32>()
        };
        let candidates = votes.iter().map(|vote| vote.0).filter(|&base| self.state.suits(tuple, base));
        candidates.map(|base| (saving(base), base)).max().filter(|best| best.0 > 0).map(|best| best.1)
    }

    /// Places all results afresh in each file where one has no register yet.
    fn rearrange_for_copy(&mut self, inst: InstId, wanted: Option<Reg>) -> Result<(), Error> {
        let used = |result: &Operand| result.as_temp().filter(|_| !result.dies());
        while let Some(unplaced) = self.func.results(inst).iter().filter(|result| result.reg().is_none()).find_map(used)
        {
            let results: SmallVec<[(usize, Temp, Operand); 8]> = (self.func.results(inst).iter().enumerate())
                .filter_map(|(index, result)| Some((index, used(result)?, *result)))
                .filter(|(_, temp, _)| temp.file() == unplaced.file())
                .collect();
            results
                .iter()
                .filter(|(.., result)| result.reg().is_some())
                .for_each(|&(_, temp, _)| self.state.release(temp));
            let mut puzzle = self.puzzle(unplaced.file(), |_| AFTER);
            let first = puzzle.items.len();
            for (_, temp, result) in &results {
                let mut item = Item::new(temp.class(), AFTER, result.reg());
                (item.fixed, item.wanted) = (result.as_fixed().map(|(_, reg)| reg), wanted);
                puzzle.add(item);
            }
            self.solve(&mut puzzle, true)?;
            for (item, (index, temp, _)) in results.into_iter().enumerate() {
                self.assign(inst, index, temp, puzzle.place(first + item));
            }
        }
        Ok(())
    }

    fn add_moves(&mut self, inst: InstId) {
        let operands = self.func.operands(inst);
        let mut skip = 0;
        for (index, result) in self.func.results(inst).iter().enumerate() {
            if let (Some(temp), Some(mut to)) = (result.as_temp(), result.reg()) {
                match self.func[inst].kind {
                    Kind::Split => self.copy.add_operand(temp.file(), to, &operands[0], skip, temp.size()),
                    Kind::Copy => self.copy.add_operand(temp.file(), to, &operands[index], 0, temp.size()),
                    _ => {
                        for operand in operands {
                            self.copy.add_operand(temp.file(), to, operand, 0, operand.size());
                            to = to.offset(operand.size().into());
                        }
                    }
                }
            }
            skip = skip.wrapping_add(result.size());
        }
    }
}
