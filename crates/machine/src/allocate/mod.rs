//! Register allocation: a tree scan over SSA that splits live ranges where it must.
//!
//! After Colombet et al., "Graph-Coloring and Treescan Register Allocation Using Repairing". Blocks are visited in
//! layout order, and each definition takes a free register, which exists because demand fits. Unlike in the paper, a
//! temporary that moves is not renamed: each block records which temporaries are away from their *home* (the register
//! of their first definition), and edges repair the differences together with the phis. That needs no new phis, and
//! lets the spiller define a temporary more than once.

mod affinity;
mod choose;
mod copies;
mod forward;
mod instruction;
mod puzzle;
mod rearrange;
mod redundant;
mod reg_set;

use crate::edges::{Edge, phis, runs};
use crate::liveness::Liveness;
use crate::parallel_copy::ParallelCopy;
use crate::{BlockId, Error, File, Function, Graph, InstId, Kind, Reg, Registers, Temp};
use affinity::Affinities;
use choose::Chooser;
use smallvec::SmallVec;
use std::ops::Range;

/// How many of a phi's operands may propose their register for it.
const PROPOSING_OPERANDS: usize = 8;

/// Gives every temporary operand a register among the first `units` of its file, and turns copies into moves. Phis
/// stay, for the checker, though their moves are in place. Returns the units used.
pub(crate) fn allocate<Op: Copy>(
    func: &mut Function<Op>,
    registers: &Registers,
    liveness: &Liveness,
    units: [u16; File::MAX],
) -> Result<[u16; File::MAX], Error> {
    let Affinities { wishes, fixed_units } = Affinities::find(func, registers, liveness);
    let units = std::array::from_fn(|file| units[file].max(fixed_units[file]));
    let mut allocator = Allocator {
        registers,
        liveness,
        state: Chooser::new(registers, units, wishes),
        copy: ParallelCopy::new(registers),
        home: vec![Reg::NONE; func.temp_count()],
        strays: Vec::new(),
        away: Vec::new(),
        boundaries: vec![Default::default(); func.blocks.len()],
        out: Vec::new(),
        func,
    };
    allocator.state.book_ahead(allocator.func);
    for block in allocator.func.block_ids() {
        allocator.allocate_block(block)?;
    }
    for block in allocator.func.block_ids() {
        for graph in Graph::BOTH {
            allocator.repair_edge(block, graph);
        }
    }
    let Chooser { high_water, bounds, .. } = allocator.state;
    forward::forward_moves(func, registers);
    redundant::drop_redundant_moves(func, registers);
    Ok(std::array::from_fn(|file| fixed_units[file].max(high_water[file] - bounds[file].start)))
}

/// The temporaries that are away from home at the ends of a block, as ranges of [`Allocator::away`].
#[derive(Clone, Default)]
struct Boundaries {
    entry: Range<usize>,
    exit: Range<usize>,
}

struct Allocator<'a, Op> {
    func: &'a mut Function<Op>,
    registers: &'a Registers,
    liveness: &'a Liveness,
    state: Chooser<'a>,
    /// The moves that go before the current instruction.
    copy: ParallelCopy<'a>,
    /// By temporary.
    home: Vec<Reg>,
    /// The temporaries that have been away from home in the current block.
    strays: Vec<Temp>,
    away: Vec<(Temp, Reg)>,
    boundaries: Vec<Boundaries>,
    /// The current block's new instructions.
    out: Vec<InstId>,
}

impl<Op: Copy> Allocator<'_, Op> {
    fn allocate_block(&mut self, block: BlockId) -> Result<(), Error> {
        self.enter(block)?;
        for (run, graph) in runs(self.func, block) {
            for place in run {
                let inst = self.func[block].insts[place];
                self.state.now += 1;
                match self.func[inst].kind {
                    Kind::Phi => self.out.push(inst),
                    Kind::Copy | Kind::Collect | Kind::Split => self.allocate_copy(inst)?,
                    _ => self.allocate_instruction(inst)?,
                }
            }
            if let Some(edge) = graph.and_then(|graph| Edge::leaving(self.func, block, graph)) {
                self.read_phi_operands(edge);
            }
        }
        self.state.now += 1;
        std::mem::swap(&mut self.func[block].insts, &mut self.out);
        self.out.clear();
        let liveness = self.liveness;
        self.boundaries[block.index()].exit = self.record_strays(|temp| liveness.is_live_out(block, temp));
        Ok(())
    }

    /// Takes over the registers from the first predecessor in each graph, and places the phis.
    fn enter(&mut self, block: BlockId) -> Result<(), Error> {
        self.state.release_all();
        self.strays.clear();
        for graph in Graph::BOTH {
            let Some(pred) = self.func[block].preds(graph).first() else { continue };
            for &(temp, reg) in &self.away[self.boundaries[pred.index()].exit.clone()] {
                if self.registers.graph(temp) == graph && self.liveness.is_live_in(block, temp) {
                    self.state.occupy(temp, reg);
                    self.strays.push(temp);
                }
            }
        }
        self.strays.sort_unstable_by_key(|temp| temp.index());
        for temp in self.liveness.live_in(block) {
            if self.strays.binary_search_by_key(&temp.index(), |stray| stray.index()).is_err() {
                self.state.occupy(temp, self.home[temp.index()]);
            }
        }
        self.place_phis(block)?;
        let liveness = self.liveness;
        self.boundaries[block.index()].entry = self.record_strays(|temp| liveness.is_live_in(block, temp));
        Ok(())
    }

    fn place_phis(&mut self, block: BlockId) -> Result<(), Error> {
        let mut waiting: SmallVec<[InstId; 16]> =
            phis(self.func, block).filter(|&phi| !self.func.results(phi)[0].dies()).collect();
        let all = waiting.clone();
        // Phis that can stay where an operand is go first, so that the others do not take those registers.
        waiting.retain(|&mut phi| {
            let temp = self.func.phi_result(phi);
            let reg = self.state.preferred(temp).or_else(|| self.operand_register(phi, temp));
            reg.map(|reg| self.state.occupy(temp, reg)).is_none()
        });
        waiting.sort_by_key(|&phi| std::cmp::Reverse(self.func.phi_result(phi).size()));
        for phi in waiting {
            let temp = self.func.phi_result(phi);
            let reg = match self.state.choose(self.func, temp, None) {
                Some(reg) => reg,
                None => self.make_room_for_phi(temp)?,
            };
            self.state.occupy(temp, reg);
            self.state.settle(self.func, temp, true);
        }
        for phi in all {
            let temp = self.func.phi_result(phi);
            self.func.results_mut(phi)[0].set_reg(self.state.place[temp.index()]);
            self.define(temp, true);
        }
        Ok(())
    }

    /// The free register that most of a phi's operands are in, as far as they are known.
    fn operand_register(&self, phi: InstId, temp: Temp) -> Option<Reg> {
        let operands = self.func.operands(phi);
        let planned = self.state.planned(temp.index());
        let candidates = operands.iter().take(PROPOSING_OPERANDS).filter_map(|operand| operand.reg());
        candidates.filter(|&reg| self.state.fits(temp, reg)).max_by_key(|&reg| {
            (operands.iter().filter(|operand| operand.reg() == Some(reg)).count(), planned == Some(reg))
        })
    }

    fn read_phi_operands(&mut self, edge: Edge) {
        let phis: SmallVec<[InstId; 16]> = edge.phis(self.func, self.registers).collect();
        for phi in phis {
            let operand = &mut self.func.operands_mut(phi)[edge.operand];
            if let Some(temp) = operand.as_temp() {
                operand.set_reg(self.state.place[temp.index()]);
                if operand.dies() {
                    self.state.release(temp);
                }
            }
        }
    }

    /// Notes the definition of a temporary that has just been given its register.
    #[inline]
    fn define(&mut self, temp: Temp, leads: bool) {
        self.state.settle(self.func, temp, leads);
        match &mut self.home[temp.index()] {
            home @ &mut Reg::NONE => *home = self.state.place[temp.index()],
            _ => self.strays.push(temp),
        }
    }

    fn record_strays(&mut self, is_live: impl Fn(Temp) -> bool) -> Range<usize> {
        self.strays.sort_unstable_by_key(|temp| temp.index());
        self.strays.dedup();
        let start = self.away.len();
        let places = self.strays.iter().map(|&temp| (temp, self.state.place[temp.index()]));
        self.away.extend(places.filter(|&(temp, reg)| reg != self.home[temp.index()] && is_live(temp)));
        start..self.away.len()
    }

    /// Inserts the moves that give the successor its phis, and its live temporaries where it expects them.
    fn repair_edge(&mut self, block: BlockId, graph: Graph) {
        let Some(edge) = Edge::leaving(self.func, block, graph) else { return };
        let mut position = None;
        for phi in edge.phis(self.func, self.registers) {
            let result = &self.func.results(phi)[0];
            if let Some(reg) = result.reg() {
                let operand = &self.func.operands(phi)[edge.operand];
                self.copy.add_operand(self.func.phi_result(phi).file(), reg, operand, 0, result.size());
                position = Some(self.func[phi].position);
            }
        }
        let here = &self.away[self.boundaries[block.index()].exit.clone()];
        let there = &self.away[self.boundaries[edge.to.index()].entry.clone()];
        let find = |list: &[(Temp, Reg)], temp: Temp| {
            list.binary_search_by_key(&temp.index(), |(other, _)| other.index()).ok().map(|at| list[at].1)
        };
        let only_there = there.iter().filter(|&&(temp, _)| find(here, temp).is_none());
        for &(temp, _) in here.iter().chain(only_there) {
            if self.registers.graph(temp) == graph && self.liveness.is_live_in(edge.to, temp) {
                let [to, from] = [there, here].map(|list| find(list, temp).unwrap_or(self.home[temp.index()]));
                self.copy.add_move(temp.file(), to, from, temp.size());
            }
        }
        let last = || self.func[block].insts.last().map_or(0, |&inst| self.func[inst].position);
        let position = position.unwrap_or_else(last);
        self.copy.emit(self.func, graph.exit_part(), position, &mut self.out);
        if !self.out.is_empty() {
            let end = self.func.part_range(block, graph.exit_part()).end;
            self.func[block].insts.splice(end..end, self.out.drain(..));
        }
    }
}
