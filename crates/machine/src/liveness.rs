//! Which temporaries are live where, and the register demand that follows.
//!
//! Most temporaries never leave their block, so the sets hold only the *global* ones, numbered densely. A temporary
//! may have several definitions, as it does after spilling. Reordering a block changes no set.

use crate::demand::{Demand, Effect};
use crate::edges::{Edge, runs};
use crate::{BlockId, Function, Graph, InstId, Operand, Registers, Temp};

const NONE: u32 = u32::MAX;

pub(crate) struct Liveness {
    globals: Vec<Temp>,
    /// By temporary: its place in `globals`, or `NONE`.
    global_index: Vec<u32>,
    /// The length of one block's set.
    words: usize,
    /// Without the block's own phis.
    live_in: Vec<u64>,
    /// Without the operands of the successors' phis.
    live_out: Vec<u64>,
    /// The highest demand in each block.
    pub block_demand: Vec<Demand>,
    /// By block: the demand after its body, with the operands of lane phis.
    pub at_end_of_body: Vec<Demand>,
    /// By temporary: equal to `walk` while it is live in the current backward walk.
    live_in_walk: Vec<u32>,
    walk: u32,
}

impl Liveness {
    /// Computes the sets and the demand, and marks the operands and results that [die](Operand::dies).
    pub fn compute<Op: Copy>(func: &mut Function<Op>, registers: &Registers) -> Liveness {
        let mut liveness = Liveness {
            globals: Vec::new(),
            global_index: vec![NONE; func.temp_count()],
            words: 0,
            live_in: Vec::new(),
            live_out: Vec::new(),
            block_demand: vec![Demand::default(); func.blocks.len()],
            at_end_of_body: vec![Demand::default(); func.blocks.len()],
            live_in_walk: vec![0; func.temp_count()],
            walk: 0,
        };
        let defined = liveness.scan(func, registers);
        liveness.propagate(func, registers, &defined);
        for block in func.block_ids() {
            liveness.update_block(func, registers, block);
        }
        liveness
    }

    /// The highest demand anywhere.
    pub fn demand(&self) -> Demand {
        self.block_demand.iter().fold(Demand::default(), |highest, &demand| highest.max(demand))
    }

    pub fn live_in(&self, block: BlockId) -> impl Iterator<Item = Temp> {
        self.members(&self.live_in[self.row(block)])
    }

    pub fn is_live_in(&self, block: BlockId, temp: Temp) -> bool {
        self.contains(&self.live_in[self.row(block)], temp)
    }

    pub fn is_live_out(&self, block: BlockId, temp: Temp) -> bool {
        self.contains(&self.live_out[self.row(block)], temp)
    }

    /// Calls `visit` once for each temporary that is live out of any block, with the last such block.
    pub fn for_last_live_out(&self, mut visit: impl FnMut(Temp, BlockId)) {
        let mut seen = vec![0; self.words];
        for block in (0..self.block_demand.len() as u32).rev().map(BlockId) {
            for (i, &word) in self.live_out[self.row(block)].iter().enumerate() {
                bits(word & !seen[i]).for_each(|bit| visit(self.globals[i * 64 + bit], block));
                seen[i] |= word;
            }
        }
    }

    fn row(&self, block: BlockId) -> std::ops::Range<usize> {
        block.index() * self.words..(block.index() + 1) * self.words
    }

    fn members(&self, set: &[u64]) -> impl Iterator<Item = Temp> {
        set.iter().enumerate().flat_map(move |(i, &word)| bits(word).map(move |bit| self.globals[i * 64 + bit]))
    }

    fn contains(&self, set: &[u64], temp: Temp) -> bool {
        let index = self.global_index[temp.index()];
        index != NONE && set[index as usize / 64] >> (index % 64) & 1 != 0
    }

    /// Finds the globals and starts each `live_in` with what its block reads before writing. Returns the globals that
    /// each block defines.
    fn scan<Op: Copy>(&mut self, func: &Function<Op>, registers: &Registers) -> Vec<u64> {
        let mut defined_in = vec![NONE; func.temp_count()];
        let mut earlier_definitions = Vec::new();
        let mut exposed = Vec::new();
        for block in func.block_ids() {
            let mut read = |operand: &Operand, defined_in: &[u32]| {
                let Some(temp) = operand.as_temp().filter(|temp| defined_in[temp.index()] != block.0) else { return };
                let index = &mut self.global_index[temp.index()];
                if *index == NONE {
                    *index = self.globals.len() as u32;
                    self.globals.push(temp);
                }
                exposed.push((block.0, *index));
            };
            for (run, graph) in runs(func, block) {
                for &inst in &func[block].insts[run] {
                    if !func.is_phi(inst) {
                        func.operands(inst).iter().for_each(|operand| read(operand, &defined_in));
                    }
                    for temp in func.results(inst).iter().filter_map(Operand::as_temp) {
                        let earlier = std::mem::replace(&mut defined_in[temp.index()], block.0);
                        if earlier != NONE {
                            earlier_definitions.push((earlier, temp));
                        }
                    }
                }
                if let Some(edge) = graph.and_then(|graph| Edge::leaving(func, block, graph)) {
                    edge.phis(func, registers).for_each(|phi| read(&func.operands(phi)[edge.operand], &defined_in));
                }
            }
        }

        let words = self.globals.len().div_ceil(64);
        let insert = |sets: &mut [u64], block: u32, index: u32| {
            if block != NONE && index != NONE {
                sets[block as usize * words + index as usize / 64] |= 1 << (index % 64);
            }
        };
        let mut defined = vec![0; words * func.blocks.len()];
        (self.words, self.live_in, self.live_out) = (words, defined.clone(), defined.clone());
        for (block, index) in exposed {
            insert(&mut self.live_in, block, index);
        }
        let last_definitions = self.globals.iter().map(|&temp| (defined_in[temp.index()], temp));
        for (block, temp) in last_definitions.chain(earlier_definitions) {
            insert(&mut defined, block, self.global_index[temp.index()]);
        }
        defined
    }

    fn propagate<Op: Copy>(&mut self, func: &Function<Op>, registers: &Registers, defined: &[u64]) {
        let mut follows = [vec![0u64; self.words], vec![0u64; self.words]];
        for (index, &temp) in self.globals.iter().enumerate() {
            follows[registers.graph(temp) as usize][index / 64] |= 1 << (index % 64);
        }
        let mut stale = vec![true; func.blocks.len()];
        let (mut again, mut first_sweep) = (self.words > 0, true);
        while std::mem::take(&mut again) {
            for block in func.block_ids().rev() {
                if !std::mem::take(&mut stale[block.index()]) {
                    continue;
                }
                let row = self.row(block);
                for graph in Graph::BOTH {
                    for &succ in func[block].succs(graph) {
                        let from = self.row(succ);
                        let incoming = self.live_in[from].iter().zip(&follows[graph as usize]);
                        for (out, (live, mask)) in self.live_out[row.clone()].iter_mut().zip(incoming) {
                            *out |= live & mask;
                        }
                    }
                }
                let mut added = 0;
                for i in row {
                    added |= self.live_out[i] & !defined[i] & !self.live_in[i];
                    self.live_in[i] |= self.live_out[i] & !defined[i];
                }
                if added != 0 || first_sweep {
                    for &pred in Graph::BOTH.iter().flat_map(|&graph| func[block].preds(graph)) {
                        stale[pred.index()] = true;
                        again |= pred >= block;
                    }
                }
            }
            first_sweep = false;
        }
    }

    /// Redoes the marks and the demand of one block, after it was reordered.
    pub fn update_block<Op: Copy>(&mut self, func: &mut Function<Op>, registers: &Registers, block: BlockId) {
        self.walk += 1;
        let mut live = Demand::default();
        for (i, &word) in self.live_out[self.row(block)].iter().enumerate() {
            for temp in bits(word).map(|bit| self.globals[i * 64 + bit]) {
                self.live_in_walk[temp.index()] = self.walk;
                live += temp;
            }
        }
        let mut highest = live;
        for (run, graph) in runs(func, block).into_iter().rev() {
            if let Some(edge) = graph.and_then(|graph| Edge::leaving(func, block, graph)) {
                let phis: smallvec::SmallVec<[InstId; 16]> = edge.phis(func, registers).collect();
                for phi in phis {
                    self.mark_read(&mut func.operands_mut(phi)[edge.operand], &mut live);
                }
                highest = highest.max(live);
            }
            if graph == Some(Graph::Lane) {
                self.at_end_of_body[block.index()] = live;
            }
            for place in run.rev() {
                let inst = func[block].insts[place];
                highest = highest.max(self.step_back(func, inst, &mut live));
            }
        }
        self.block_demand[block.index()] = highest;
    }

    /// Takes `live` from after an instruction to before it, and returns the demand at it.
    #[inline]
    fn step_back<Op: Copy>(&mut self, func: &mut Function<Op>, inst: InstId, live: &mut Demand) -> Demand {
        let is_phi = func.is_phi(inst);
        let (results, operands) = func.results_and_operands_mut(inst);
        let after = *live;
        let mut plain = true;
        for result in results {
            let Some(temp) = result.as_temp() else { continue };
            let is_live = std::mem::take(&mut self.live_in_walk[temp.index()]) == self.walk;
            result.set_dies(!is_live);
            if is_live {
                *live -= temp;
            }
            plain &= is_live & !result.is_constrained();
        }
        if is_phi {
            return after;
        }
        let through = *live;
        for operand in operands {
            self.mark_read(operand, live);
            plain &= !operand.is_constrained();
        }
        if plain { *live } else { through + Effect::of(func, inst).during }
    }

    #[inline]
    fn mark_read(&mut self, operand: &mut Operand, live: &mut Demand) {
        let Some(temp) = operand.as_temp() else { return };
        let dies = std::mem::replace(&mut self.live_in_walk[temp.index()], self.walk) != self.walk;
        operand.set_dies(dies);
        if dies {
            *live += temp;
        }
    }
}

/// The numbers of the set bits, rising.
pub(crate) fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}
