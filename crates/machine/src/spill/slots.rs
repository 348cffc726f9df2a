//! Gives spilled temporaries places in the spill area, and maps a wave file's places to lanes.

use super::MemoryPhi;
use super::loops::find_loops;
use crate::{File, Function, InstId, Kind, Operand, Reg, Temp};
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

/// The temporary that a spill or reload moves, and its slot.
pub(super) fn access<Op: Copy>(func: &Function<Op>, inst: InstId) -> Option<(Temp, u32)> {
    match func[inst].kind {
        Kind::Spill { slot } => Some((func.operands(inst)[0].as_temp()?, slot)),
        Kind::Reload { slot } => Some((func.results(inst)[0].as_temp()?, slot)),
        _ => None,
    }
}

/// Replaces the slots of one file, which are still indices of temporaries, with offsets. Slots whose spans in the
/// layout do not overlap share units. Returns the size of the area and the total size of the slots.
pub(super) fn assign<Op: Copy>(func: &mut Function<Op>, file: File, memory_phis: &mut [MemoryPhi]) -> (u32, u32) {
    let mut spans = spans(func, file, memory_phis);
    spans.sort_unstable();
    let mut offsets = vec![0; func.temp_count()];
    // The units below `area` that are free.
    let (mut free, mut area) = (BTreeSet::new(), 0);
    let mut active = BinaryHeap::<Reverse<(u32, usize, usize)>>::new();
    let mut total = 0;
    for (start, end, slot) in spans {
        while let Some(&Reverse((_, offset, size))) = active.peek().filter(|first| first.0.0 < start) {
            free.extend(offset..offset + size);
            active.pop();
        }
        let size = usize::from(func.temp(slot).size());
        let fits = |&offset: &usize| (offset..area.min(offset + size)).all(|unit| free.contains(&unit));
        let offset = free.iter().copied().find(fits).unwrap_or(area);
        area = area.max(offset + size);
        (offset..offset + size).for_each(|unit| _ = free.remove(&unit));
        active.push(Reverse((end, offset, size)));
        offsets[slot] = offset as u32;
        total += size as u32;
    }
    for inst in func.all_insts().collect::<Vec<_>>() {
        if access(func, inst).is_some_and(|(temp, _)| temp.file() == file)
            && let Kind::Spill { slot } | Kind::Reload { slot } = &mut func[inst].kind
        {
            *slot = offsets[*slot as usize];
        }
    }
    memory_phis.iter_mut().for_each(|phi| phi.slot = offsets[phi.slot as usize]);
    (area as u32, total)
}

/// The first and last time at which each slot matters, with the slot.
fn spans<Op: Copy>(func: &Function<Op>, file: File, memory_phis: &[MemoryPhi]) -> Vec<(u32, u32, usize)> {
    let mut spans = vec![(u32::MAX, 0); func.temp_count()];
    let mut touch = |slot: u32, time: u32| {
        let span = &mut spans[slot as usize];
        *span = (span.0.min(time), span.1.max(time));
    };
    let (mut block_start, mut time) = (Vec::new(), 0);
    for block in &func.blocks {
        block_start.push(time);
        for &inst in &block.insts {
            time += 1;
            access(func, inst)
                .filter(|(temp, _)| temp.file() == file)
                .into_iter()
                .for_each(|(_, slot)| touch(slot, time));
        }
        time += 1;
    }
    block_start.push(time);
    memory_phis.iter().for_each(|phi| touch(phi.slot, block_start[phi.block.index()]));
    let (loops, _) = find_loops(func);
    let used = spans.into_iter().enumerate().filter(|(_, (start, end))| start <= end);
    used.map(|(slot, (start, mut end))| {
        // What is stored before a loop and read in it must last through every turn.
        let entered = loops.partition_point(|each| block_start[each.blocks.start] < start);
        for each in &loops[entered..] {
            if block_start[each.blocks.start] > end {
                break;
            }
            end = end.max(block_start[each.blocks.end] - 1);
        }
        (start, end, slot)
    })
    .collect()
}

/// After allocation: cuts the spills and reloads of a wave file into units, each in one lane of a register from
/// `holders` on.
pub(crate) fn move_to_lanes<Op: Copy>(func: &mut Function<Op>, file: File, holders: Reg, lanes: u8) {
    for block in func.block_ids() {
        let mut out = Vec::new();
        for inst in std::mem::take(&mut func[block].insts) {
            let Some((temp, slot)) = access(func, inst).filter(|(temp, _)| temp.file() == file) else {
                out.push(inst);
                continue;
            };
            let (part, position) = (func[inst].part, func[inst].position);
            let value = func.results(inst).iter().chain(func.operands(inst)).find_map(Operand::reg);
            let value = value.expect("allocation gave every temporary a register");
            for unit in 0..u16::from(temp.size()) {
                let value = Operand::physical(value.offset(unit), 1);
                let place = slot + u32::from(unit);
                let holder = Operand::physical(holders.offset((place / u32::from(lanes)) as u16), 1);
                let slot = place % u32::from(lanes);
                out.push(match func[inst].kind {
                    Kind::Spill { .. } => {
                        func.new_inst(Kind::Spill { slot }, part, position, &[holder], &[value, holder])
                    }
                    _ => func.new_inst(Kind::Reload { slot }, part, position, &[value], &[holder]),
                });
            }
        }
        func[block].insts = out;
    }
}
