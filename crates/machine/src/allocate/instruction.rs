//! Registers for one real instruction, and the moves that make them available.

use super::Allocator;
use super::puzzle::Puzzle;
use super::rearrange::{AFTER, BEFORE, Item};
use crate::demand::{dies_in, needs_own_register};
use crate::{Constraint, Error, File, InstId, Operand, Part, Reg, Temp};
use smallvec::SmallVec;

impl<Op: Copy> Allocator<'_, Op> {
    pub(super) fn allocate_instruction(&mut self, inst: InstId) -> Result<(), Error> {
        let (results, operands) = self.func.results_and_operands_mut(inst);
        let mut constrained = results.iter().any(Operand::is_constrained);
        for operand in operands {
            if let Some(temp) = operand.as_temp() {
                operand.set_reg(self.state.place[temp.index()]);
                constrained |= operand.is_constrained();
            }
        }
        if !(if constrained { self.place_constrained(inst) } else { self.place_results(inst) }) {
            self.rearrange_for(inst)?;
        }
        // Moves for a branch's operand cannot be among the branches.
        let (part, position) = (self.func[inst].part.min(Part::Tail), self.func[inst].position);
        self.copy.emit(self.func, part, position, &mut self.out);
        self.out.push(inst);
        self.finish_results(inst, false);
        Ok(())
    }

    /// Records the registers that the results occupy, and frees those that nothing reads.
    #[inline]
    pub(super) fn finish_results(&mut self, inst: InstId, leads: bool) {
        for index in 0..self.func.results(inst).len() {
            let result = self.func.results(inst)[index];
            if let (Some(temp), Some(_)) = (result.as_temp(), result.reg()) {
                self.define(temp, leads);
                if result.dies() {
                    self.state.release(temp);
                }
            }
        }
    }

    #[inline]
    pub(super) fn release_dying(&mut self, inst: InstId) {
        for operand in self.func.operands(inst).iter().filter(|operand| operand.dies()) {
            operand.as_temp().into_iter().for_each(|temp| self.state.release(temp));
        }
    }

    #[inline]
    pub(super) fn assign(&mut self, inst: InstId, index: usize, temp: Temp, reg: Reg) {
        self.state.occupy(temp, reg);
        self.func.results_mut(inst)[index].set_reg(reg);
    }

    /// Frees the dying operands and gives the results that have none a free register, if there is one for each.
    #[inline]
    fn place_results(&mut self, inst: InstId) -> bool {
        self.release_dying(inst);
        self.place_where(inst, |_, _| true)
    }

    /// Places those results that `select` picks.
    #[inline]
    fn place_where(&mut self, inst: InstId, select: impl Fn(&Operand, &[Operand]) -> bool) -> bool {
        for index in 0..self.func.results(inst).len() {
            let (result, operands) = (&self.func.results(inst)[index], self.func.operands(inst));
            let Some(temp) = result.as_temp().filter(|_| result.reg().is_none() && select(result, operands)) else {
                continue;
            };
            let reg = match result.constraint() {
                Constraint::Fixed(reg) => Some(reg).filter(|&reg| self.state.is_free(reg, temp.size())),
                Constraint::Tied(tied) if !needs_own_register(result, operands) => operands[usize::from(tied)].reg(),
                Constraint::PreferOperand(other) => {
                    self.state.choose(self.func, temp, operands.get(usize::from(other)).and_then(Operand::reg))
                }
                _ => self.state.choose(self.func, temp, None),
            };
            let Some(reg) = reg.filter(|&reg| self.state.is_free(reg, temp.size())) else { return false };
            self.assign(inst, index, temp, reg);
        }
        true
    }

    /// Like [`Self::place_results`], if the constraints can be met without moving anything that is live.
    fn place_constrained(&mut self, inst: InstId) -> bool {
        let misplaced = |operand: &Operand| operand.as_fixed().is_some_and(|(_, reg)| operand.reg() != Some(reg));
        if self.func.operands(inst).iter().any(misplaced) || !self.place_where(inst, needs_own_register) {
            return false;
        }
        self.release_dying(inst);
        if !self.place_where(inst, |result, _| result.is_constrained()) || !self.place_where(inst, |_, _| true) {
            return false;
        }
        let (results, operands) = self.func.results_and_operands_mut(inst);
        for result in results {
            if let (Some(temp), Constraint::Tied(tied), Some(reg)) =
                (result.as_temp(), result.constraint(), result.reg())
            {
                let operand = &mut operands[usize::from(tied)];
                self.copy.add_operand(temp.file(), reg, operand, 0, temp.size());
                operand.set_reg(reg);
            }
        }
        true
    }

    /// Takes back a failed attempt, and moves whatever is in the way.
    fn rearrange_for(&mut self, inst: InstId) -> Result<(), Error> {
        let (results, operands) = (self.func.results(inst), self.func.operands(inst));
        for result in results.iter().filter(|result| result.reg().is_some()) {
            result.as_temp().into_iter().for_each(|temp| self.state.release(temp));
        }
        for temp in operands.iter().filter_map(Operand::as_temp) {
            self.state.occupy(temp, self.state.place[temp.index()]);
        }
        let mut involved = [false; File::MAX];
        let fixed = operands.iter().filter_map(Operand::as_fixed).map(|(temp, _)| temp);
        results.iter().filter_map(Operand::as_temp).chain(fixed).for_each(|temp| involved[temp.file().index()] = true);
        let files = || (0..File::MAX).filter(|&file| involved[file]).map(|file| File(file as u8));
        let mut placed = SmallVec::<[_; 4]>::new();
        for file in files() {
            self.rearrange_file(inst, file, &mut placed)?;
        }
        self.release_dying(inst);
        for (index, temp, reg) in placed {
            self.assign(inst, index, temp, reg);
        }
        Ok(())
    }

    /// Moves the live temporaries of one file and updates the operands. Adds the results' registers to `placed`.
    fn rearrange_file(
        &mut self,
        inst: InstId,
        file: File,
        placed: &mut SmallVec<[(usize, Temp, Reg); 4]>,
    ) -> Result<(), Error> {
        let (results, operands) = (self.func.results(inst), self.func.operands(inst));
        let mut puzzle = self.puzzle(file, |temp| if dies_in(operands, temp) { BEFORE } else { BEFORE | AFTER });
        // The item that each operand is read from: its temporary, or a copy made for this instruction.
        let mut read_from = SmallVec::<[Option<usize>; 8]>::new();
        for operand in operands {
            let temp = operand.as_temp().filter(|temp| temp.file() == file);
            read_from.push(temp.map(|temp| operand_item(&mut puzzle, temp, operand, results)));
        }
        let mut written_to = SmallVec::<[_; 4]>::new();
        for (index, result) in results.iter().enumerate() {
            let Some(temp) = result.as_temp().filter(|temp| temp.file() == file) else { continue };
            let own = needs_own_register(result, operands);
            let mut item = Item::new(temp.class(), if own { BEFORE | AFTER } else { AFTER }, None);
            (item.fixed, item.wanted) = (result.as_fixed().map(|(_, reg)| reg), self.state.preferred(temp));
            let item = match result.constraint() {
                Constraint::Tied(tied) => {
                    let source = &mut read_from[usize::from(tied)];
                    let shared = source.filter(|_| !own).unwrap_or_else(|| puzzle.add(item));
                    puzzle.items[shared].layers = BEFORE | AFTER;
                    *source.insert(shared)
                }
                _ => puzzle.add(item),
            };
            written_to.push((index, temp, item));
        }
        self.solve(&mut puzzle, true)?;
        for (operand, item) in self.func.operands_mut(inst).iter_mut().zip(read_from) {
            let Some(item) = item else { continue };
            if !puzzle.is_resident(item) {
                self.copy.add_operand(file, puzzle.place(item), operand, 0, operand.size());
            }
            operand.set_reg(puzzle.place(item));
        }
        placed.extend(written_to.into_iter().map(|(index, temp, item)| (index, temp, puzzle.place(item))));
        Ok(())
    }
}

/// The item that an operand is read from. A fixed operand takes its temporary along, unless that is needed elsewhere.
fn operand_item(puzzle: &mut Puzzle, temp: Temp, operand: &Operand, results: &[Operand]) -> usize {
    let resident = puzzle.resident(temp);
    let Some((_, reg)) = operand.as_fixed() else { return resident };
    let overlaps =
        |(other, at): (Temp, Reg)| at < reg.offset(temp.size().into()) && reg < at.offset(other.size().into());
    let item = &mut puzzle.items[resident];
    let overwritten = item.layers & AFTER != 0 && results.iter().filter_map(Operand::as_fixed).any(overlaps);
    if !overwritten && *item.fixed.get_or_insert(reg) == reg {
        return resident;
    }
    let mut copy = Item::new(temp.class(), BEFORE, None);
    copy.fixed = Some(reg);
    puzzle.add(copy)
}
