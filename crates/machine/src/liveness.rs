//! Which temporaries are live where, and the register demand that follows.
//!
//! Each temporary that is read outside the block of its definition is followed upwards from its reads until a
//! definition stops it, which takes time in proportion to the sets that come out. A temporary may have several
//! definitions, as it does after spilling. Reordering a block changes no set.

use crate::demand::{Demand, Effect};
use crate::edges::{Edge, runs};
use crate::{BlockId, Error, Function, Graph, InstId, Operand, Registers, Temp};

const NONE: u32 = u32::MAX;
/// In the sets at the ends of all blocks, which grow with the square of a shader's size. This many take about 400 MB.
const MOST_MEMBERS: usize = 1 << 24;

pub(crate) struct Liveness {
    /// Without the block's own phis.
    live_in: Sets,
    /// Without the operands of the successors' phis.
    live_out: Sets,
    /// The highest demand in each block.
    pub block_demand: Vec<Demand>,
    /// By block: the demand after its body, with the operands of lane phis.
    pub at_end_of_body: Vec<Demand>,
    /// By temporary.
    read_by_phi: Vec<bool>,
    /// By temporary: equal to `walk` while it is live in the current backward walk.
    live_in_walk: Vec<u32>,
    walk: u32,
}

/// A sorted set of temporaries for each block.
struct Sets {
    /// By block, and one more: where its set starts in `members`.
    starts: Vec<u32>,
    members: Vec<Temp>,
}

impl Sets {
    /// `pairs` must be sorted by temporary.
    fn new(blocks: usize, pairs: &[(BlockId, Temp)]) -> Sets {
        let mut starts = vec![0; blocks + 1];
        pairs.iter().for_each(|(block, _)| starts[block.index()] += 1);
        (1..=blocks).for_each(|block| starts[block] += starts[block - 1]);
        let mut members: Vec<Temp> = pairs.iter().map(|pair| pair.1).collect();
        for &(block, temp) in pairs.iter().rev() {
            starts[block.index()] -= 1;
            members[starts[block.index()] as usize] = temp;
        }
        Sets { starts, members }
    }

    #[inline]
    fn of(&self, block: BlockId) -> &[Temp] {
        &self.members[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }

    #[inline]
    fn contains(&self, block: BlockId, temp: Temp) -> bool {
        self.of(block).binary_search_by_key(&temp.index(), |member| member.index()).is_ok()
    }
}

/// A block that defines a temporary, or reads it before defining it.
#[derive(Clone, Copy)]
struct Mention {
    temp: Temp,
    block: BlockId,
    defines: bool,
}

/// The reads of temporaries from other blocks and the repeated definitions, sorted by temporary; and by temporary,
/// the last block that defines it.
fn find_mentions<Op: Copy>(func: &Function<Op>, registers: &Registers) -> (Vec<Mention>, Vec<u32>) {
    let (mut mentions, mut defined_in) = (Vec::new(), vec![NONE; func.temp_count()]);
    for block in func.block_ids() {
        let exposed = |operand: &Operand, defined_in: &[u32]| {
            let temp = operand.as_temp().filter(|temp| defined_in[temp.index()] != block.0)?;
            Some(Mention { temp, block, defines: false })
        };
        for (run, graph) in runs(func, block) {
            for &inst in &func[block].insts[run] {
                for operand in if func.is_phi(inst) { &[] } else { func.operands(inst) } {
                    if let Some(mention) = exposed(operand, &defined_in) {
                        mentions.push(mention);
                    }
                }
                for temp in func.results(inst).iter().filter_map(Operand::as_temp) {
                    let earlier = std::mem::replace(&mut defined_in[temp.index()], block.0);
                    if earlier != NONE {
                        mentions.push(Mention { temp, block: BlockId(earlier), defines: true });
                    }
                }
            }
            if let Some(edge) = graph.and_then(|graph| Edge::leaving(func, block, graph)) {
                let operands = edge.phis(func, registers).map(|phi| &func.operands(phi)[edge.operand]);
                mentions.extend(operands.filter_map(|operand| exposed(operand, &defined_in)));
            }
        }
    }
    mentions.sort_unstable_by_key(|mention| mention.temp.index());
    (mentions, defined_in)
}

/// The temporaries that are live into and out of each block.
fn find_sets<Op: Copy>(func: &Function<Op>, registers: &Registers) -> Result<[Sets; 2], Error> {
    let (mentions, defined_in) = find_mentions(func, registers);
    // By block: the latest temporary that it was found to define, to have live at its start and at its end.
    let [mut defines, mut at_start, mut at_end] = [(); 3].map(|()| vec![NONE; func.blocks.len()]);
    let (mut live_in, mut live_out, mut waiting) = (Vec::new(), Vec::new(), Vec::new());
    for mentions in mentions.chunk_by(|a, b| a.temp == b.temp) {
        let temp = mentions[0].temp;
        let (index, graph) = (temp.index() as u32, registers.graph(temp));
        for mention in mentions {
            if mention.defines { defines[mention.block.index()] = index } else { waiting.push(mention.block) }
        }
        while let Some(block) = waiting.pop() {
            if std::mem::replace(&mut at_start[block.index()], index) == index {
                continue;
            }
            live_in.push((block, temp));
            for &pred in func[block].preds(graph) {
                if std::mem::replace(&mut at_end[pred.index()], index) != index {
                    if live_out.len() == MOST_MEMBERS {
                        return Err(Error::TooMuchLive);
                    }
                    live_out.push((pred, temp));
                    if defines[pred.index()] != index && defined_in[temp.index()] != pred.0 {
                        waiting.push(pred);
                    }
                }
            }
        }
    }
    Ok([live_in, live_out].map(|pairs| Sets::new(func.blocks.len(), &pairs)))
}

impl Liveness {
    /// Computes the sets and the demand, and marks the operands and results that [die](Operand::dies).
    pub fn compute<Op: Copy>(func: &mut Function<Op>, registers: &Registers) -> Result<Liveness, Error> {
        let [live_in, live_out] = find_sets(func, registers)?;
        let mut liveness = Liveness {
            live_in,
            live_out,
            block_demand: vec![Demand::default(); func.blocks.len()],
            at_end_of_body: vec![Demand::default(); func.blocks.len()],
            read_by_phi: vec![false; func.temp_count()],
            live_in_walk: vec![0; func.temp_count()],
            walk: 0,
        };
        for block in func.block_ids() {
            liveness.update_block(func, registers, block);
        }
        Ok(liveness)
    }

    /// The highest demand anywhere.
    pub fn demand(&self) -> Demand {
        self.block_demand.iter().fold(Demand::default(), |highest, &demand| highest.max(demand))
    }

    #[inline]
    pub fn live_in(&self, block: BlockId) -> impl Iterator<Item = Temp> {
        self.live_in.of(block).iter().copied()
    }

    #[inline]
    pub fn live_out(&self, block: BlockId) -> impl Iterator<Item = Temp> {
        self.live_out.of(block).iter().copied()
    }

    #[inline]
    pub fn is_live_in(&self, block: BlockId, temp: Temp) -> bool {
        self.live_in.contains(block, temp)
    }

    #[inline]
    pub fn is_live_out(&self, block: BlockId, temp: Temp) -> bool {
        self.live_out.contains(block, temp)
    }

    #[inline]
    pub fn is_read_by_phi(&self, temp: Temp) -> bool {
        self.read_by_phi[temp.index()]
    }

    /// Redoes the marks and the demand of one block, after it was reordered.
    pub fn update_block<Op: Copy>(&mut self, func: &mut Function<Op>, registers: &Registers, block: BlockId) {
        self.walk += 1;
        let mut live = Demand::default();
        for &temp in self.live_out.of(block) {
            self.live_in_walk[temp.index()] = self.walk;
            live += temp;
        }
        let mut highest = live;
        for (run, graph) in runs(func, block).into_iter().rev() {
            if let Some(edge) = graph.and_then(|graph| Edge::leaving(func, block, graph)) {
                let phis: smallvec::SmallVec<[InstId; 16]> = edge.phis(func, registers).collect();
                for phi in phis {
                    let operand = &mut func.operands_mut(phi)[edge.operand];
                    operand.as_temp().into_iter().for_each(|temp| self.read_by_phi[temp.index()] = true);
                    self.mark_read(operand, &mut live);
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
