//! From selected instructions to physical registers: schedule, spill, allocate.

use crate::allocate::allocate;
use crate::check::check;
use crate::liveness::Liveness;
use crate::occupancy::Budget;
use crate::schedule::schedule;
use crate::spill::{Spills, move_to_lanes, spill};
use crate::{Error, File, Function, Kind, Machine, Reg, Registers, SpillArea, verify};

/// Which optional steps `assign_registers` takes.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Reorder instructions for occupancy and latency.
    pub schedule: bool,
    /// Verify the input and prove the allocation.
    pub check: bool,
}

/// What `assign_registers` needed. The arrays count units, by [`File::index`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allocation {
    /// From the file's first register to the last one in use, reserved ones included and special ones not.
    pub used: [u32; File::MAX],
    /// The highest demand in the order of selection.
    pub demand_before_scheduling: [u32; File::MAX],
    /// The total size of the values that were spilled.
    pub spilled: [u32; File::MAX],
    /// The size of the spill area, for files that spill to memory.
    pub spill_memory: [u32; File::MAX],
    /// The moves and swaps in the result, those of constants included.
    pub copies: u32,
}

/// Schedules a function, spills what does not fit, and gives every temporary a register.
///
/// Afterwards only [`Kind::Op`], [`Kind::Copy`], [`Kind::Swap`], [`Kind::Spill`] and [`Kind::Reload`] remain.
/// `observe` sees the function after each of `schedule`, `spill` and `allocate`.
pub(crate) fn assign_registers<M: Machine>(
    func: &mut Function<M::Op>,
    machine: &M,
    options: &Options,
    observe: &mut dyn FnMut(&str, &Function<M::Op>),
) -> Result<Allocation, Error> {
    let scheduled = Unscheduled::new(func, machine.registers())?.schedule(func, machine, options)?;
    observe("schedule", func);
    scheduled.assign_registers(func, machine, observe)
}

/// `assign_registers` in steps, for a target that sizes its files by what a function needs.
pub struct Unscheduled(Liveness);

impl Unscheduled {
    pub fn new<Op: Copy>(func: &mut Function<Op>, registers: &Registers) -> Result<Self, Error> {
        Liveness::compute(func, registers).map(Self)
    }

    /// The most units of each file that the present order needs at once.
    pub fn demand(&self) -> [u32; File::MAX] {
        self.0.demand().counts()
    }

    /// The files of this `machine` may have other sizes than those of the first step.
    pub fn schedule<M: Machine>(
        self,
        func: &mut Function<M::Op>,
        machine: &M,
        options: &Options,
    ) -> Result<Scheduled<M::Op>, Error> {
        let input = options.check.then(|| verify(func, machine).map(|()| func.clone())).transpose()?;
        let (demand_before_scheduling, mut liveness) = (self.demand(), self.0);
        if options.schedule {
            let budget = Budget::new(func, machine.registers());
            schedule(func, machine, &mut liveness, &budget);
        }
        Ok(Scheduled { input, liveness, demand_before_scheduling })
    }
}

/// The second step, after [`Unscheduled`].
pub struct Scheduled<Op> {
    /// The function as selected, if the allocation is to be proved.
    input: Option<Function<Op>>,
    liveness: Liveness,
    demand_before_scheduling: [u32; File::MAX],
}

impl<Op: Copy> Scheduled<Op> {
    /// The most units of each file that the new order needs at once.
    pub fn demand(&self) -> [u32; File::MAX] {
        self.liveness.demand().counts()
    }

    /// The files of this `machine` may have other sizes again.
    pub fn assign_registers(
        self,
        func: &mut Function<Op>,
        machine: &impl Machine<Op = Op>,
        observe: &mut dyn FnMut(&str, &Function<Op>),
    ) -> Result<Allocation, Error> {
        let (Self { input, mut liveness, demand_before_scheduling }, registers) = (self, machine.registers());
        let budget = Budget::new(func, registers);
        let spills = spill(func, machine, &mut liveness, &budget)?;
        observe("spill", func);

        let used = allocate(func, registers, &liveness, budget.units_for(func, liveness.demand()))?;
        if let Some(input) = input {
            check(&input, func, machine, &spills, used)?;
        }
        let allocation = finish(func, registers, &spills, used)?;
        observe("allocate", func);
        Ok(Allocation { demand_before_scheduling, ..allocation })
    }
}

/// Drops what only the checker needed, and gives spills and reserved registers their final form.
fn finish<Op: Copy>(
    func: &mut Function<Op>,
    registers: &Registers,
    spills: &Spills,
    used: [u16; File::MAX],
) -> Result<Allocation, Error> {
    let mut allocation = Allocation { spilled: spills.stored, ..Allocation::default() };
    for block in func.block_ids() {
        let phis = func[block].insts.iter().take_while(|&&inst| matches!(func[inst].kind, Kind::Phi | Kind::Entry));
        let phis = phis.count();
        func[block].insts.drain(..phis);
    }
    for (file, info) in registers.each_file() {
        match (info.spill_area, spills.holders[file.index()]) {
            (SpillArea::Lanes { lanes, .. }, Some(holders)) => move_to_lanes(func, file, holders, lanes),
            _ => allocation.spill_memory[file.index()] = spills.slots[file.index()],
        }
    }
    let used = place_reserved(func, registers, used)?;
    let copies = func.all_insts().filter(|&inst| matches!(func[inst].kind, Kind::Copy | Kind::Swap)).count();
    Ok(Allocation { used: used.map(u32::from), copies: copies as u32, ..allocation })
}

/// Puts the reserved registers above the `used` ones, and returns the units that both take.
fn place_reserved<Op: Copy>(
    func: &mut Function<Op>,
    registers: &Registers,
    mut used: [u16; File::MAX],
) -> Result<[u16; File::MAX], Error> {
    let mut places = Vec::new();
    for &file in &func.reserved {
        let info = registers.file(file);
        places.push(info.first.offset(used[file.index()]));
        used[file.index()] += 1;
        if used[file.index()] > info.capacity() {
            return Err(Error::full(func, registers, file));
        }
    }
    if !places.is_empty() {
        for operand in func.all_operands_mut() {
            if let Some(index) =
                operand.as_physical().and_then(|reg| reg.index().checked_sub(Reg::FIRST_RESERVED.index()))
            {
                operand.set_reg(places[index]);
            }
        }
    }
    Ok(used)
}
