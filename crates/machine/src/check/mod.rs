//! Proves an allocation by running it on symbols, as regalloc2's checker does.
//!
//! Every unit of every temporary of the *input* has a name; copies, collects and splits pass names on. The allocated
//! code is then run with a name in each register and spill slot, and every instruction must find the names of its
//! input operands. Each file's state flows along its own graph. Where paths meet, a place keeps its name only if all
//! agree, and a phi's place, once shown to hold the right operand, takes the phi's name.

mod order;

use crate::edges::phis;
use crate::spill::Spills;
use crate::{
    BlockId, Constraint, Error, File, Function, Graph, InstId, Kind, Machine, Operand, Part, Reg, Temp, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

type Name = u32;
/// In a place: nothing known.
const UNKNOWN: Name = 0;
/// Of a unit: any bits will do.
const UNDEFINED: Name = 1;

type Names = SmallVec<[Name; 16]>;
type Check<T = ()> = Result<T, &'static str>;

/// Checks `allocated`, which still has its phis, against the `input` that it was made from.
pub(crate) fn check<M: Machine>(
    input: &Function<M::Op>,
    allocated: &Function<M::Op>,
    machine: &M,
    spills: &Spills,
    used: [u16; File::MAX],
) -> Result<(), Error> {
    let mut checker = Checker::new(input, allocated, machine, spills, used);
    checker.check_completeness()?;
    if let Some((block, inst)) = order::first_misplaced(input, allocated, machine) {
        return Err(checker.error(block, inst, "it has passed an instruction that it depends on"));
    }
    let mut exits = vec![None; allocated.blocks.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in allocated.block_ids() {
            let mut state = checker.enter(block, &exits)?;
            for &inst in &allocated[block].insts {
                checker.step(inst, &mut state).map_err(|fault| checker.error(block, inst, fault))?;
            }
            let loops_back =
                Graph::BOTH.iter().any(|&graph| allocated[block].succs(graph).iter().any(|&to| to <= block));
            changed |= loops_back && exits[block.index()].as_ref() != Some(&state);
            exits[block.index()] = Some(state);
        }
    }
    Ok(())
}

/// By file: the name in each register, and after those in each spill slot.
type State = [Vec<Name>; File::MAX];

struct Checker<'a, M: Machine> {
    input: &'a Function<M::Op>,
    allocated: &'a Function<M::Op>,
    machine: &'a M,
    spills: &'a Spills,
    used: [u16; File::MAX],
    /// By file: how many registers a state has.
    spans: [usize; File::MAX],
    /// By temporary: where its units start in `names`.
    first_unit: Vec<usize>,
    names: Vec<Name>,
    constants: FxHashMap<u64, Name>,
}

impl<'a, M: Machine> Checker<'a, M> {
    fn new(
        input: &'a Function<M::Op>,
        allocated: &'a Function<M::Op>,
        machine: &'a M,
        spills: &'a Spills,
        used: [u16; File::MAX],
    ) -> Self {
        let mut spans = [0; File::MAX];
        for (file, info) in machine.registers().each_file() {
            spans[file.index()] = usize::from(used[file.index()]) + info.special.len() + 1;
        }
        let (mut first_unit, mut units) = (Vec::new(), 0);
        for index in 0..allocated.temp_count() {
            first_unit.push(units);
            units += usize::from(allocated.temp(index).size());
        }
        let names = (0..units as Name).map(|unit| UNDEFINED + 1 + unit).collect();
        let constants = FxHashMap::default();
        let mut checker = Checker { input, allocated, machine, spills, used, spans, first_unit, names, constants };
        for inst in input.all_insts() {
            if matches!(input[inst].kind, Kind::Copy | Kind::Collect | Kind::Split) {
                checker.pass_names_on(inst);
            }
        }
        checker
    }

    fn pass_names_on(&mut self, copy: InstId) {
        let results = || self.input.results(copy).iter().filter_map(Operand::as_temp);
        let file_of_unit: Vec<File> = results().flat_map(|temp| (0..temp.size()).map(move |_| temp.file())).collect();
        let results: Vec<Temp> = results().collect();
        let mut names = Names::new();
        for operand in self.input.operands(copy) {
            names.extend(self.names_of(operand, file_of_unit[names.len()]));
        }
        let units = results.iter().flat_map(|temp| (self.first_unit[temp.index()]..).take(temp.size().into()));
        units.zip(names).for_each(|(unit, name)| self.names[unit] = name);
    }

    /// The names of an operand of the input; a constant is cut into units of `file`.
    fn names_of(&mut self, operand: &Operand, file: File) -> Names {
        let units = 0..operand.size();
        match operand.value() {
            Value::Temp(temp) => self.names[self.first_unit[temp.index()]..][..units.len()].into(),
            Value::Const(bits) => units
                .map(|unit| {
                    let fresh = Name::MAX - self.constants.len() as Name;
                    *self
                        .constants
                        .entry(self.machine.registers().file(file).constant_unit(bits, unit))
                        .or_insert(fresh)
                })
                .collect(),
            _ => units.map(|_| UNDEFINED).collect(),
        }
    }

    fn error(&self, block: BlockId, inst: InstId, fault: &str) -> Error {
        Error::Miscompiled(format!("b{}: `{}`: {fault}", block.0, self.allocated.display_inst(self.machine, inst)))
    }

    /// Every instruction of the input that cannot be rematerialized is still in its block.
    fn check_completeness(&self) -> Result<(), Error> {
        let mut block_of = vec![None; self.allocated.inst_count()];
        for block in self.allocated.block_ids() {
            self.allocated[block].insts.iter().for_each(|inst| block_of[inst.index()] = Some(block));
        }
        for block in self.input.block_ids() {
            for &inst in &self.input[block].insts {
                let needed = self.input[inst].op().is_some_and(|op| !self.machine.info(op).rematerializable);
                if needed && block_of[inst.index()] != Some(block) {
                    return Err(self.error(block, inst, "it is no longer in its block"));
                }
            }
        }
        Ok(())
    }

    /// Where `size` units from a register on are in a state.
    fn locate(&self, reg: Option<Reg>, size: u8) -> Check<(File, std::ops::Range<usize>)> {
        let reg = reg.ok_or("an operand has no register")?;
        let file = self.machine.registers().file_of(reg).ok_or("a register of no file")?;
        let (info, used) = (self.machine.registers().file(file), usize::from(self.used[file.index()]));
        let start = if info.is_general(reg, size) {
            Some(reg.index() - info.first.index()).filter(|start| start + usize::from(size) <= used)
        } else if info.is_special(reg, size) {
            let rank = info.special.iter().filter(|&&other| other < reg).count();
            Some(used + rank)
        } else {
            Some(used + info.special.len()).filter(|_| size == 1)
        };
        start.map(|start| (file, start..start + usize::from(size))).ok_or("a register beyond those reported as used")
    }

    fn locate_slot(&self, temp: Temp, slot: u32) -> (File, std::ops::Range<usize>) {
        let start = self.spans[temp.file().index()] + slot as usize;
        (temp.file(), start..start + usize::from(temp.size()))
    }

    fn read(&self, state: &State, operand: &Operand) -> Check<Names> {
        let (file, range) = self.locate(operand.reg(), operand.size())?;
        Ok(state[file.index()][range].into())
    }

    fn write(&self, state: &mut State, result: &Operand, names: &[Name]) -> Check {
        let (file, range) = self.locate(result.reg(), result.size())?;
        state[file.index()][range].copy_from_slice(names);
        Ok(())
    }

    fn enter(&mut self, block: BlockId, exits: &[Option<State>]) -> Result<State, Error> {
        let allocated = self.allocated;
        let mut places = Vec::new();
        for phi in phis(allocated, block).filter(|&phi| !allocated.results(phi)[0].dies()) {
            let result = &allocated.results(phi)[0];
            let place = check_constraints(result, &[]).and_then(|()| self.locate(result.reg(), result.size()));
            places.push((phi, place.map_err(|fault| self.error(block, phi, fault))?));
        }
        for phi in self.spills.memory_phis.iter().filter(|phi| phi.block == block) {
            places.push((phi.inst, self.locate_slot(allocated.phi_result(phi.inst), phi.slot)));
        }
        let mut state = State::default();
        for (file, info) in self.machine.registers().each_file() {
            let mut merged: Option<Vec<Name>> = None;
            for (edge, pred) in allocated[block].preds(info.graph).iter().enumerate() {
                let Some(exit) = &exits[pred.index()] else { continue };
                let (exit, mut renamed) = (&exit[file.index()], exit[file.index()].clone());
                for (phi, (_, range)) in places.iter().filter(|(_, place)| place.0 == file) {
                    if !holds(&exit[range.clone()], &self.names_of(&self.input.operands(*phi)[edge], file)) {
                        return Err(self.error(block, *phi, &format!("the wrong value comes from b{}", pred.0)));
                    }
                    renamed[range.clone()].copy_from_slice(&self.names_of(&self.input.results(*phi)[0], file));
                }
                let merged = merged.get_or_insert_with(|| renamed.clone());
                merged
                    .iter_mut()
                    .zip(renamed)
                    .filter(|(ours, theirs)| **ours != *theirs)
                    .for_each(|(ours, _)| *ours = UNKNOWN);
            }
            let places = self.spans[file.index()] + self.spills.slots[file.index()] as usize;
            state[file.index()] = merged.unwrap_or_else(|| vec![UNKNOWN; places]);
        }
        Ok(state)
    }

    fn step(&mut self, inst: InstId, state: &mut State) -> Check {
        let (results, operands) = (self.allocated.results(inst), self.allocated.operands(inst));
        let file_of = |operand: &Operand| operand.reg().and_then(|reg| self.machine.registers().file_of(reg));
        let per_lane = |file: File| self.machine.registers().file(file).graph == Graph::Lane;
        let inserted = !matches!(self.allocated[inst].kind, Kind::Op(_) | Kind::Phi | Kind::Entry);
        if inserted
            && self.allocated[inst].part != Part::Body
            && results.iter().chain(operands).filter_map(file_of).any(per_lane)
        {
            return Err("a lane-file register is moved outside the body");
        }
        match (self.allocated[inst].kind, results, operands) {
            (Kind::Phi, ..) => Ok(()),
            (Kind::Op(_) | Kind::Entry, ..) => self.step_instruction(inst, state),
            (Kind::Copy, [to], [from]) => {
                let (file, _) = self.locate(to.reg(), to.size())?;
                let names = if from.as_const().is_some() { self.names_of(from, file) } else { self.read(state, from)? };
                self.write(state, to, &names)
            }
            (Kind::Swap, [a, b], _) => {
                let (in_a, in_b) = (self.read(state, a)?, self.read(state, b)?);
                self.write(state, a, &in_b).and(self.write(state, b, &in_a))
            }
            (Kind::Spill { slot }, _, [from]) => {
                let (file, range) = self.locate_slot(from.as_temp().ok_or("a spill of no temporary")?, slot);
                let names = self.read(state, from)?;
                state[file.index()].get_mut(range).ok_or("a slot beyond the spill area")?.copy_from_slice(&names);
                Ok(())
            }
            (Kind::Reload { slot }, [to], _) => {
                let (file, range) = self.locate_slot(to.as_temp().ok_or("a reload of no temporary")?, slot);
                let names: Names = state[file.index()].get(range).ok_or("a slot beyond the spill area")?.into();
                self.write(state, to, &names)
            }
            _ => Err("this should not be left after allocation"),
        }
    }

    fn step_instruction(&mut self, inst: InstId, state: &mut State) -> Check {
        let (results, operands) = (self.allocated.results(inst), self.allocated.operands(inst));
        // What the spiller adds reads no temporary.
        let wanted = if inst.index() < self.input.inst_count() { self.input.operands(inst) } else { &[] };
        for (operand, wanted) in operands.iter().zip(wanted) {
            let Some(temp) = wanted.as_temp() else { continue };
            self.check_file(temp, operand)?;
            check_constraints(operand, &[])?;
            if !holds(&self.read(state, operand)?, &self.names_of(wanted, temp.file())) {
                return Err("an operand's register holds another value");
            }
        }
        for (index, result) in results.iter().enumerate() {
            let Some(temp) = result.as_temp() else { continue };
            self.check_file(temp, result)?;
            check_constraints(result, operands)?;
            if results[..index].iter().any(|other| overlap(result, other)) {
                return Err("two results overlap");
            }
            let names = self.names_of(result, temp.file());
            self.write(state, result, &names)?;
        }
        Ok(())
    }

    fn check_file(&self, temp: Temp, operand: &Operand) -> Check {
        let (file, _) = self.locate(operand.reg(), temp.size())?;
        let scratch = self.machine.registers().file(file).swap_scratch;
        if file == temp.file() && operand.reg() != scratch { Ok(()) } else { Err("a register of the wrong class") }
    }
}

fn holds(found: &[Name], wanted: &[Name]) -> bool {
    found.iter().zip(wanted).all(|(found, wanted)| found == wanted || *wanted == UNDEFINED)
}

fn overlap(a: &Operand, b: &Operand) -> bool {
    let end = |operand: &Operand, reg: Reg| reg.offset(operand.size().into());
    a.reg().zip(b.reg()).is_some_and(|(at_a, at_b)| at_a < end(b, at_b) && at_b < end(a, at_a))
}

/// Checks a temporary's alignment and constraint. `operands` are its instruction's, if it is a result.
fn check_constraints(operand: &Operand, operands: &[Operand]) -> Check {
    let (Some(temp), Some(reg)) = (operand.as_temp(), operand.reg()) else { return Err("an operand has no register") };
    match operand.constraint() {
        _ if !reg.0.is_multiple_of(temp.class().align.into()) => Err("a register is not aligned"),
        Constraint::Fixed(fixed) if fixed != reg => Err("a fixed operand is elsewhere"),
        Constraint::Tied(tied) if operands[usize::from(tied)].reg() != Some(reg) => Err("a tied result is elsewhere"),
        Constraint::Tied(_) => Ok(()),
        _ if operand.is_early_clobber() && operands.iter().any(|other| overlap(operand, other)) => {
            Err("an early-clobber result overlaps an operand")
        }
        _ => Ok(()),
    }
}
