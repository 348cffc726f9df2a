//! How soon a temporary is read again.
//!
//! Braun and Hack solve for next-use distances over the graph. Loops are contiguous here, so the layout gives nearly
//! the same answer from one sorted list of uses for each temporary; it only overlooks that two branches exclude each
//! other.

use super::loops::{Loop, find_loops};
use crate::edges::{Edge, runs};
use crate::{BlockId, File, Function, Operand, Registers, Temp};
use std::ops::Range;

/// Added for each loop that ends before the use, so that what a loop does not read leaves the registers first.
const LOOP_EXIT: u32 = 1 << 20;

/// Times count instructions in layout order, with one more at the end of each block for the phi operands read there.
pub(super) struct NextUses {
    /// By block, and one more: the time of its first instruction.
    block_start: Vec<u32>,
    loops: Vec<Loop>,
    innermost: Vec<Option<usize>>,
    /// By temporary, and one more: where its uses start in `uses`.
    first_use: Vec<u32>,
    uses: Vec<u32>,
    /// By temporary.
    defined_at: Vec<u32>,
}

impl NextUses {
    pub fn new<Op: Copy>(func: &Function<Op>, registers: &Registers, file: File) -> NextUses {
        let in_file = |operand: &Operand| operand.as_temp().filter(|temp| temp.file() == file).map(Temp::index);
        let (mut block_start, mut reads, mut time) = (Vec::new(), Vec::new(), 0);
        let mut defined_at = vec![0; func.temp_count()];
        for block in func.block_ids() {
            block_start.push(time);
            for &inst in &func[block].insts {
                if !func.is_phi(inst) {
                    reads.extend(func.operands(inst).iter().filter_map(in_file).map(|temp| (temp as u32, time)));
                }
                func.results(inst).iter().filter_map(in_file).for_each(|temp| defined_at[temp] = time);
                time += 1;
            }
            for edge in runs(func, block).into_iter().filter_map(|(_, graph)| Edge::leaving(func, block, graph?)) {
                let operands = edge.phis(func, registers).filter_map(|phi| in_file(&func.operands(phi)[edge.operand]));
                reads.extend(operands.map(|temp| (temp as u32, time)));
            }
            time += 1;
        }
        block_start.push(time);
        reads.sort_unstable();
        let mut first_use = vec![0; func.temp_count() + 1];
        reads.iter().for_each(|&(temp, _)| first_use[temp as usize + 1] += 1);
        (1..first_use.len()).for_each(|temp| first_use[temp] += first_use[temp - 1]);
        let (loops, innermost) = find_loops(func);
        let uses = reads.into_iter().map(|(_, time)| time).collect();
        NextUses { block_start, loops, innermost, first_use, uses, defined_at }
    }

    pub fn start_of(&self, block: BlockId) -> u32 {
        self.block_start[block.index()]
    }

    /// The blocks of the loop that `block` is the header of.
    pub fn loop_headed_by(&self, block: BlockId) -> Option<Range<usize>> {
        let blocks = self.loops[self.innermost[block.index()]?].blocks.clone();
        (blocks.start == block.index()).then_some(blocks)
    }

    fn uses_of(&self, temp: Temp) -> &[u32] {
        &self.uses[self.first_use[temp.index()] as usize..self.first_use[temp.index() + 1] as usize]
    }

    pub fn is_read_in(&self, temp: Temp, blocks: &Range<usize>) -> bool {
        let (uses, start) = (self.uses_of(temp), self.block_start[blocks.start]);
        uses.get(uses.partition_point(|&used| used < start)).is_some_and(|&time| time < self.block_start[blocks.end])
    }

    /// When `temp` is read at or after `now`, in `block`. Time runs on round a back edge.
    pub fn next(&self, temp: Temp, block: BlockId, now: u32) -> u32 {
        let uses = self.uses_of(temp);
        let (behind, ahead) = uses.split_at(uses.partition_point(|&used| used < now));
        let ahead = ahead.first().copied();
        let (mut current, mut penalty) = (self.innermost[block.index()], 0u32);
        while let Some(Loop { blocks, parent }) = current.map(|index| &self.loops[index]) {
            let (start, end) = (self.block_start[blocks.start], self.block_start[blocks.end]);
            if ahead.is_some_and(|time| time < end) {
                break;
            }
            if behind.last().is_some_and(|&time| time >= start) && self.defined_at[temp.index()] < start {
                let time = behind[behind.partition_point(|&used| used < start)];
                return (end + time - start).saturating_add(penalty);
            }
            (current, penalty) = (*parent, penalty.saturating_add(LOOP_EXIT));
        }
        ahead.map_or(u32::MAX, |time| time.saturating_add(penalty))
    }
}
