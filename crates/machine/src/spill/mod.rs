//! Lowers register demand to what the files hold.
//!
//! After Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs": walk each block, and when
//! registers run out, drop the temporary that is read last. Departures: a reload defines the same temporary again, so
//! there is no SSA reconstruction; a value is stored once, after its definition; and constants are repeated instead
//! of stored. Files go one at a time, those that spill into lanes first, since that takes registers from another.

mod evict;
mod loops;
mod next_use;
mod slots;

pub(crate) use slots::move_to_lanes;

use crate::demand::Demand;
use crate::edges::Edge;
use crate::liveness::Liveness;
use crate::occupancy::Budget;
use crate::{
    Block, BlockId, Error, File, Function, Graph, InstId, Kind, Machine, Operand, Part, Reg, Registers, SpillArea,
};

/// A phi whose value is in a spill slot. It has left its block, and its edges store to the slot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MemoryPhi {
    pub block: BlockId,
    pub inst: InstId,
    pub slot: u32,
}

/// What spilling did. The arrays go by file.
#[derive(Debug, Default)]
pub(crate) struct Spills {
    pub memory_phis: Vec<MemoryPhi>,
    /// The units of the spill area.
    pub slots: [u32; File::MAX],
    /// The total size of the values that were stored.
    pub stored: [u32; File::MAX],
    /// The first reserved register of a file that spilled into lanes.
    pub holders: [Option<Reg>; File::MAX],
}

/// Spills until demand is what the budget allows in each file, and keeps `liveness` up to date.
pub(crate) fn spill<M: Machine>(
    func: &mut Function<M::Op>,
    machine: &M,
    liveness: &mut Liveness,
    budget: &Budget,
) -> Result<Spills, Error> {
    let registers = machine.registers();
    let mut spills = Spills::default();
    let files =
        |to_memory| registers.each_file().filter(move |(_, info)| (info.spill_area == SpillArea::Memory) == to_memory);
    for (file, info) in files(false).chain(files(true)) {
        let limit = budget.spill_limit(func, file);
        let fits = |(block, demand): (&Block, &Demand)| {
            let lost = block.insts.iter().map(|&inst| budget.lost_to_fixed(func, inst, file));
            // Most shaders are so far below the limit that their instructions need not be looked at.
            demand[file] <= limit / 4 || demand[file] + lost.max().unwrap_or(0) <= limit
        };
        if func.blocks.iter().zip(&liveness.block_demand).all(fits) {
            continue;
        }
        if info.graph == Graph::Wave && broadcast_phi_operands(func, registers, file) {
            *liveness = Liveness::compute(func, registers)?;
        }
        let mut memory_phis = evict::spill_file(func, machine, liveness, file, budget)?;
        *liveness = Liveness::compute(func, registers)?;
        if remove_needless(func, machine, file) {
            *liveness = Liveness::compute(func, registers)?;
        }
        let (slots, stored) = slots::assign(func, file, &mut memory_phis);
        (spills.slots[file.index()], spills.stored[file.index()]) = (slots, stored);
        spills.memory_phis.append(&mut memory_phis);
        if let SpillArea::Lanes { file: holder_file, lanes } = info.spill_area {
            let out_of_holders = Error::TooManySpills { file: registers.file(holder_file).name };
            let holders = u8::try_from(slots.div_ceil(lanes.into())).map_err(|_| out_of_holders)?;
            spills.holders[file.index()] = Some(func.reserve(holder_file, holders));
        }
    }
    Ok(spills)
}

/// Copies the operands that lane phis take from a wave file to the lane file one by one, so that they need not all
/// be in registers at once. Returns whether there were any.
fn broadcast_phi_operands<Op: Copy>(func: &mut Function<Op>, registers: &Registers, file: File) -> bool {
    let temps_before = func.temp_count();
    for block in func.block_ids() {
        let Some(edge) = Edge::leaving(func, block, Graph::Lane) else { continue };
        for phi in edge.phis(func, registers).collect::<Vec<_>>() {
            let operand = func.operands(phi)[edge.operand];
            if operand.as_temp().is_some_and(|temp| temp.file() == file) {
                let broadcast = Operand::temp(func.new_temp(func.phi_result(phi).class()));
                let copy = func.new_inst(Kind::Copy, Part::Body, func[phi].position, &[broadcast], &[operand]);
                let end = func.part_range(block, Part::Body).end;
                func[block].insts.insert(end, copy);
                func.operands_mut(phi)[edge.operand] = broadcast;
            }
        }
    }
    func.temp_count() > temps_before
}

/// Removes the reloads and constants that are evicted again before any use, and the stores that no reload is left
/// for. Returns whether there were any.
fn remove_needless<M: Machine>(func: &mut Function<M::Op>, machine: &M, file: File) -> bool {
    let mut needless = Vec::new();
    let mut is_reloaded = vec![false; func.temp_count()];
    for inst in func.all_insts() {
        let [result] = func.results(inst) else { continue };
        match &func[inst].kind {
            _ if result.as_temp().is_none_or(|temp| temp.file() != file) => {}
            Kind::Reload { slot } if !result.dies() => is_reloaded[*slot as usize] = true,
            Kind::Reload { .. } => needless.push(inst),
            Kind::Op(op) if result.dies() && machine.info(op).rematerializable => needless.push(inst),
            _ => {}
        }
    }
    // The stores of a memory phi stay, so that the checker can follow it.
    let is_unread_store = |&inst: &InstId| {
        let own_slot =
            slots::access(func, inst).filter(|&(temp, slot)| temp.file() == file && temp.index() == slot as usize);
        matches!(func[inst].kind, Kind::Spill { .. }) && own_slot.is_some_and(|(temp, _)| !is_reloaded[temp.index()])
    };
    needless.extend(func.all_insts().filter(is_unread_store));
    needless.iter().for_each(|&inst| func.remove(inst));
    func.sweep();
    !needless.is_empty()
}
