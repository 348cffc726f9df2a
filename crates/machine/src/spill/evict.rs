//! Decides which temporaries of one file are in registers where, and inserts the spills and reloads.

use super::MemoryPhi;
use super::next_use::NextUses;
use crate::demand::{Effect, footprint};
use crate::edges::{Edge, phis, runs};
use crate::liveness::Liveness;
use crate::occupancy::Budget;
use crate::{BlockId, Error, File, Function, Graph, InstId, Kind, Machine, Operand, Part, Temp};
use smallvec::SmallVec;

/// How a temporary comes back once it has left the registers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Backing {
    /// It has not left them so far.
    None,
    /// Its definition is repeated.
    Repeat(InstId),
    /// From its slot, which is written right after its definition.
    Slot,
    /// From its slot, which is written on edges.
    EdgeSlot,
}

#[derive(Clone, Copy)]
struct Resident {
    temp: Temp,
    next_use: u32,
}

/// What an inserted instruction gets as its part and its source position.
#[derive(Clone, Copy)]
struct Site {
    part: Part,
    position: u32,
}

/// The slots of the inserted instructions are still the indices of temporaries.
pub(super) fn spill_file<M: Machine>(
    func: &mut Function<M::Op>,
    machine: &M,
    liveness: &Liveness,
    file: File,
    budget: &Budget,
) -> Result<Vec<MemoryPhi>, Error> {
    let mut spiller = Spiller {
        uses: NextUses::new(func, machine.registers(), file),
        graph: machine.registers().file(file).graph,
        backing: vec![Backing::None; func.temp_count()],
        is_resident: vec![false; func.temp_count()],
        arrivals: vec![0; func.temp_count()],
        residents: Vec::new(),
        occupied: 0,
        entries: vec![Vec::new(); func.blocks.len()],
        exits: vec![Vec::new(); func.blocks.len()],
        in_memory: vec![Vec::new(); func.blocks.len()],
        now: 0,
        out: Vec::new(),
        limit: budget.spill_limit(func, file),
        func,
        machine,
        liveness,
        budget,
        file,
    };
    spiller.find_repeatable();
    for block in spiller.func.block_ids() {
        spiller.enter(block);
        spiller.walk(block)?;
    }
    for block in spiller.func.block_ids() {
        spiller.repair_edge(block)?;
    }
    for block in spiller.func.block_ids() {
        spiller.store_at_definitions(block);
    }
    let Spiller { func, in_memory, .. } = spiller;
    let phis = func.block_ids().zip(in_memory).flat_map(|(block, phis)| phis.into_iter().map(move |phi| (block, phi)));
    Ok(phis.map(|(block, inst)| MemoryPhi { block, inst, slot: func.phi_result(inst).index() as u32 }).collect())
}

struct Spiller<'a, M: Machine> {
    func: &'a mut Function<M::Op>,
    machine: &'a M,
    liveness: &'a Liveness,
    budget: &'a Budget<'a>,
    uses: NextUses,
    file: File,
    graph: Graph,
    limit: i32,
    /// By temporary.
    backing: Vec<Backing>,
    is_resident: Vec<bool>,
    /// On how many edges it comes in registers to the block that is being entered.
    arrivals: Vec<u32>,
    /// The temporaries in registers, and the units that they take.
    residents: Vec<Resident>,
    occupied: i32,
    /// By block: the residents at its start (without its phis) and at its end, sorted; and its phis in memory.
    entries: Vec<Vec<Temp>>,
    exits: Vec<Vec<Temp>>,
    in_memory: Vec<Vec<InstId>>,
    now: u32,
    out: Vec<InstId>,
}

fn contains(sorted: &[Temp], temp: Temp) -> bool {
    sorted.binary_search_by_key(&temp.index(), |other| other.index()).is_ok()
}

impl<M: Machine> Spiller<'_, M> {
    fn temps_of(&self, operands: &[Operand]) -> SmallVec<[Temp; 8]> {
        operands.iter().filter_map(Operand::as_temp).filter(|temp| temp.file() == self.file).collect()
    }

    fn find_repeatable(&mut self) {
        for inst in self.func.all_insts() {
            let [result] = self.func.results(inst) else { continue };
            let repeatable = match &self.func[inst].kind {
                Kind::Copy | Kind::Collect => true,
                Kind::Op(op) => self.machine.info(op).rematerializable,
                _ => false,
            };
            let constant = |operand: &Operand| operand.as_const().is_some() || operand.is_undef();
            if let Some(temp) = result.as_temp().filter(|_| repeatable && !result.is_constrained())
                && self.func.operands(inst).iter().all(constant)
            {
                self.backing[temp.index()] = Backing::Repeat(inst);
            }
        }
    }

    fn admit(&mut self, temp: Temp, next_use: u32) {
        self.is_resident[temp.index()] = true;
        self.occupied += footprint(temp);
        self.residents.push(Resident { temp, next_use });
    }

    fn position(&self, temp: Temp) -> Option<usize> {
        self.residents.iter().rposition(|resident| resident.temp == temp)
    }

    fn dismiss(&mut self, temp: Temp) {
        if let Some(position) = self.position(temp) {
            self.residents.swap_remove(position);
            self.is_resident[temp.index()] = false;
            self.occupied -= footprint(temp);
        }
    }

    fn dismiss_all(&mut self) {
        self.residents.drain(..).for_each(|resident| self.is_resident[resident.temp.index()] = false);
        self.occupied = 0;
    }

    fn sorted_residents(&self, keep: impl Fn(Temp) -> bool) -> Vec<Temp> {
        let mut temps: Vec<Temp> =
            self.residents.iter().map(|resident| resident.temp).filter(|&temp| keep(temp)).collect();
        temps.sort_unstable_by_key(|temp| temp.index());
        temps
    }

    /// Evicts until `units` more fit: what is read last, weighted by how cheaply it goes and comes back.
    fn make_room(&mut self, units: i32, keep: &[Temp]) -> Result<(), Error> {
        while self.occupied + units > self.limit {
            let candidates = self.residents.iter().filter(|resident| !keep.contains(&resident.temp));
            let victim = candidates.max_by_key(|resident| {
                let weight = match self.backing[resident.temp.index()] {
                    Backing::None => 2,
                    Backing::Slot | Backing::EdgeSlot => 3,
                    Backing::Repeat(_) => 16,
                };
                u64::from(resident.next_use.saturating_sub(self.now)) * weight
            });
            let victim = victim.ok_or_else(|| Error::full(self.func, self.machine.registers(), self.file))?;
            self.dismiss(victim.temp);
        }
        Ok(())
    }

    fn push(&mut self, kind: Kind<M::Op>, site: Site, results: &[Operand], operands: &[Operand]) {
        self.out.push(self.func.new_inst(kind, site.part, site.position, results, operands));
    }

    /// Brings back those of `temps` that are not in registers.
    fn reload(&mut self, temps: &[Temp], site: Site) -> Result<(), Error> {
        for &temp in temps {
            if self.is_resident[temp.index()] {
                continue;
            }
            self.make_room(footprint(temp), temps)?;
            self.admit(temp, self.now);
            if let Backing::Repeat(inst) = self.backing[temp.index()] {
                let operands: SmallVec<[Operand; 4]> = self.func.operands(inst).into();
                self.push(self.func[inst].kind, site, &[temp.into()], &operands);
                continue;
            }
            if self.backing[temp.index()] == Backing::None {
                self.backing[temp.index()] = Backing::Slot;
            }
            self.push(Kind::Reload { slot: temp.index() as u32 }, site, &[temp.into()], &[]);
        }
        Ok(())
    }

    /// Chooses the residents at the start of a block. Phis that are not among them live in memory.
    fn enter(&mut self, block: BlockId) {
        self.dismiss_all();
        self.now = self.uses.start_of(block);
        let own_phis: Vec<InstId> =
            phis(self.func, block).filter(|&phi| self.func.phi_result(phi).file() == self.file).collect();
        let (candidates, mut room_for_idle) = self.rank_candidates(block, &own_phis);
        for (rank, next_use, temp) in candidates {
            let idle = rank == Rank::Idle;
            if self.occupied + footprint(temp) <= self.limit && (!idle || footprint(temp) <= room_for_idle) {
                room_for_idle -= if idle { footprint(temp) } else { 0 };
                self.admit(temp, next_use);
            }
        }
        self.entries[block.index()] = self.sorted_residents(|temp| self.liveness.is_live_in(block, temp));
        for phi in own_phis {
            let temp = self.func.phi_result(phi);
            if !self.is_resident[temp.index()] && !self.func.results(phi)[0].dies() {
                self.backing[temp.index()] = Backing::EdgeSlot;
                self.in_memory[block.index()].push(phi);
            }
        }
    }

    /// What may be in registers at the start of a block, best first, and how many units a loop leaves for idle ones.
    fn rank_candidates(&mut self, block: BlockId, own_phis: &[InstId]) -> (Vec<(Rank, u32, Temp)>, i32) {
        let preds = self.func[block].preds(self.graph);
        let in_loop = self.uses.loop_headed_by(block).filter(|_| preds.iter().any(|&pred| pred >= block));
        let (mut candidates, mut idle_units) = (Vec::new(), 0);
        let arriving = || preds.iter().flat_map(|pred| &self.exits[pred.index()]);
        arriving().for_each(|temp| self.arrivals[temp.index()] += 1);
        for temp in self.liveness.live_in(block).filter(|temp| temp.file() == self.file) {
            let arrivals = self.arrivals[temp.index()] as usize;
            let rank = if in_loop.as_ref().is_some_and(|blocks| !self.uses.is_read_in(temp, blocks)) {
                idle_units += footprint(temp);
                (arrivals > 0).then_some(Rank::Idle)
            } else if in_loop.is_some() || arrivals == preds.len() {
                Some(Rank::Present)
            } else {
                (arrivals > 0).then_some(Rank::Partly)
            };
            candidates.extend(rank.map(|rank| (rank, self.uses.next(temp, block, self.now), temp)));
        }
        arriving().for_each(|temp| self.arrivals[temp.index()] = 0);
        for &phi in own_phis.iter().filter(|&&phi| !self.func.results(phi)[0].dies()) {
            let temp = self.func.phi_result(phi);
            candidates.push((Rank::Present, self.uses.next(temp, block, self.now), temp));
        }
        candidates.sort_unstable_by_key(|&(rank, next_use, temp)| (rank, next_use, temp.index()));
        let in_loop = in_loop.iter().flat_map(|blocks| &self.liveness.block_demand[blocks.clone()]);
        let loop_demand = in_loop.map(|demand| demand[self.file]).max().unwrap_or(0);
        (candidates, self.limit - (loop_demand - idle_units))
    }

    fn walk(&mut self, block: BlockId) -> Result<(), Error> {
        for (run, _) in runs(self.func, block) {
            for place in run {
                let inst = self.func[block].insts[place];
                if !self.func.is_phi(inst) {
                    self.step(block, inst)?;
                    self.out.push(inst);
                } else if let temp = self.func.phi_result(inst)
                    && (temp.file() != self.file || self.is_resident[temp.index()])
                {
                    self.out.push(inst);
                }
                self.now += 1;
            }
        }
        self.func[block].insts = std::mem::take(&mut self.out);
        self.exits[block.index()] = self.sorted_residents(|_| true);
        Ok(())
    }

    fn step(&mut self, block: BlockId, inst: InstId) -> Result<(), Error> {
        let reads = self.temps_of(self.func.operands(inst));
        let part = self.func[inst].part.min(self.graph.exit_part());
        self.reload(&reads, Site { part, position: self.func[inst].position })?;
        let effect = Effect::of(self.func, inst);
        let needed = effect.during[self.file] - effect.freed[self.file];
        // The margin is for the worst case, so it is enough to evict all that can go.
        if self.make_room(needed + self.budget.lost_to_fixed(self.func, inst, self.file), &reads).is_err() {
            self.make_room(needed, &reads)?;
        }
        for index in 0..self.func.operands(inst).len() {
            let operand = self.func.operands(inst)[index];
            let Some(temp) = operand.as_temp().filter(|temp| self.is_resident[temp.index()]) else { continue };
            if operand.dies() {
                self.dismiss(temp);
            } else if let Some(position) = self.position(temp) {
                self.residents[position].next_use = self.uses.next(temp, block, self.now + 1);
            }
        }
        for index in 0..self.func.results(inst).len() {
            let result = self.func.results(inst)[index];
            if let Some(temp) = result.as_temp().filter(|temp| temp.file() == self.file && !result.dies()) {
                self.admit(temp, self.uses.next(temp, block, self.now + 1));
            }
        }
        Ok(())
    }

    /// Stores the operands of the successor's phis in memory, then reloads what it expects in registers.
    fn repair_edge(&mut self, block: BlockId) -> Result<(), Error> {
        let Some(edge) = Edge::leaving(self.func, block, self.graph) else { return Ok(()) };
        let position = self.func[block].insts.last().map_or(0, |&inst| self.func[inst].position);
        let site = Site { part: self.graph.exit_part(), position };
        let in_registers: Vec<InstId> =
            phis(self.func, edge.to).filter(|&phi| self.func.phi_result(phi).file() == self.file).collect();
        let mut in_memory = self.in_memory[edge.to.index()].clone();
        let source = |func: &Function<M::Op>, phi: InstId| func.operands(phi)[edge.operand];
        in_memory.retain(|&phi| {
            !source(self.func, phi).is_undef() && source(self.func, phi).as_temp() != Some(self.func.phi_result(phi))
        });

        // What the successor does not expect in registers counts as read later, and so is evicted first.
        self.dismiss_all();
        self.now = 0;
        for temp in std::mem::take(&mut self.exits[block.index()]) {
            self.admit(temp, u32::from(!contains(&self.entries[edge.to.index()], temp)));
        }
        // The stores are a parallel copy: a phi whose slot is about to change must be read first.
        let overwritten: Vec<Temp> = in_memory.iter().map(|&phi| self.func.phi_result(phi)).collect();
        for &phi in in_registers.iter().chain(&in_memory) {
            if let Some(temp) = source(self.func, phi).as_temp().filter(|temp| overwritten.contains(temp)) {
                self.reload(&[temp], site)?;
                let saved = self.copy(temp, temp.into(), site)?;
                self.func.operands_mut(phi)[edge.operand] = saved.into();
            }
        }
        let resident = |temp: Temp| self.is_resident[temp.index()];
        in_memory.sort_by_key(|&phi| !source(self.func, phi).as_temp().is_some_and(resident));
        for phi in in_memory {
            let result = self.func.phi_result(phi);
            let stored = match self.temps_of(&[source(self.func, phi)])[..] {
                [temp] => temp,
                _ => self.copy(result, source(self.func, phi), site)?,
            };
            self.reload(&[stored], site)?;
            self.push(Kind::Spill { slot: result.index() as u32 }, site, &[], &[stored.into()]);
        }
        let mut expected = self.entries[edge.to.index()].clone();
        expected.extend(in_registers.iter().flat_map(|&phi| self.temps_of(&[source(self.func, phi)])));
        self.reload(&expected, site)?;
        let end = self.func.part_range(block, site.part).end;
        self.func[block].insts.splice(end..end, self.out.drain(..));
        Ok(())
    }

    /// Copies `source` to a new temporary of the class of `like`.
    fn copy(&mut self, like: Temp, source: Operand, site: Site) -> Result<Temp, Error> {
        self.make_room(footprint(like), source.as_temp().as_slice())?;
        let temp = self.func.new_temp(like.class());
        self.backing.push(Backing::None);
        self.is_resident.push(false);
        self.admit(temp, 1);
        self.push(Kind::Copy, site, &[temp.into()], &[source]);
        Ok(temp)
    }

    /// One store right after the definition serves all reloads, since it dominates them.
    fn store_at_definitions(&mut self, block: BlockId) {
        let first_part = if self.graph == Graph::Lane { Part::Body } else { Part::Head };
        let mut waiting = SmallVec::<[(Temp, u32); 8]>::new();
        let mut part = first_part;
        for inst in std::mem::take(&mut self.func[block].insts).into_iter().map(Some).chain([None]) {
            if inst.is_none_or(|inst| self.func[inst].part >= first_part) {
                for (temp, position) in waiting.drain(..) {
                    self.push(Kind::Spill { slot: temp.index() as u32 }, Site { part, position }, &[], &[temp.into()]);
                }
            }
            let Some(inst) = inst else { break };
            self.out.push(inst);
            part = self.func[inst].part.max(first_part);
            if !matches!(self.func[inst].kind, Kind::Reload { .. }) {
                let results = self.temps_of(self.func.results(inst)).into_iter();
                let stored = results.filter(|temp| self.backing[temp.index()] == Backing::Slot);
                waiting.extend(stored.map(|temp| (temp, self.func[inst].position)));
            }
        }
        self.func[block].insts = std::mem::take(&mut self.out);
    }
}

/// How good a reason there is to start a block with a temporary in registers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// It arrives in registers on every edge, is a phi, or is read in the loop that starts here.
    Present,
    /// It arrives in registers on some edges.
    Partly,
    /// It only passes through the loop that starts here.
    Idle,
}
