//! What orders the instructions of one block's body, and what each does to register demand.

use crate::demand::{Demand, footprint, is_copy};
use crate::liveness::Liveness;
use crate::{BlockId, Constraint, File, Function, Graph, InstId, Kind, Machine, OpInfo, Operand, Part, Temp};
use std::ops::Range;

pub(super) const NONE: u32 = u32::MAX;

/// Kinds of state beyond those of [`OpInfo`]: the execution mask, and all other physical registers but the flag.
const EXEC: u16 = 1 << 8;
const PHYSICAL: u16 = 1 << 9;
const STATES: usize = 10;

/// One instruction, or all from a write of the flag to its last reader. The flag is then dead between any two nodes.
#[derive(Clone, Debug)]
pub(super) struct Node {
    /// In the block's instructions.
    pub insts: Range<u32>,
    reads: Range<u32>,
    after: Range<u32>,
    /// The results that are read later.
    pub born: Demand,
    /// The operands that die here, in the block's present order.
    pub freed: Demand,
    pub issue: u16,
    pub latency: u16,
    /// See [`OpInfo::clause`].
    pub clause: u8,
    /// Whether it is a copy, collect or split.
    pub is_copy: bool,
    /// Whether it is better left where it is than used to fill a wait.
    pub stays: bool,
}

impl Node {
    #[inline]
    pub fn is_load(&self) -> bool {
        self.clause != 0
    }
}

/// A node's use of a temporary from outside it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Read {
    pub node: u32,
    /// The node that defines the temporary, if any.
    pub definition: u32,
    /// The read of the same temporary before this one, if any.
    pub previous: u32,
    /// The first read of the same temporary, which stands for it in side tables.
    pub first: u32,
    pub file: File,
    pub units: u8,
    pub dies: bool,
}

#[derive(Clone, Copy, Default)]
struct Mention {
    /// Which block the entry is about.
    stamp: u32,
    definition: u32,
    last_read: u32,
}

/// Nodes are numbered in the block's present order, so all edges go from lower numbers to higher ones.
#[derive(Default)]
pub(super) struct Dag {
    pub nodes: Vec<Node>,
    pub reads: Vec<Read>,
    after: Vec<u32>,
    /// The demand before the first node.
    pub live_at_start: Demand,
    /// The loads, rising.
    pub loads: Vec<u32>,
    /// The cycles for which the nodes keep the lanes' arithmetic unit busy.
    pub busy: u32,
    /// By temporary.
    mentions: Vec<Mention>,
    stamp: u32,
    /// By kind of state.
    last_writer: [u32; STATES],
    readers: [Vec<u32>; STATES],
}

impl Dag {
    #[inline]
    pub fn reads_of(&self, node: u32) -> Range<usize> {
        let range = &self.nodes[node as usize].reads;
        range.start as usize..range.end as usize
    }

    /// The nodes whose results `node` reads.
    #[inline]
    pub fn inputs(&self, node: u32) -> impl Iterator<Item = u32> {
        self.reads[self.reads_of(node)].iter().map(|read| read.definition).filter(|&input| input != NONE)
    }

    /// The nodes that must be issued before `node`, though it does not wait for their results.
    #[inline]
    pub fn after(&self, node: u32) -> &[u32] {
        let range = &self.nodes[node as usize].after;
        &self.after[range.start as usize..range.end as usize]
    }

    #[inline]
    pub fn preds(&self, node: u32) -> impl Iterator<Item = u32> {
        self.inputs(node).chain(self.after(node).iter().copied())
    }

    /// Where the nodes lie in the block's instructions.
    pub fn places(&self) -> Range<usize> {
        let ends = self.nodes.first().zip(self.nodes.last());
        ends.map_or(0..0, |(first, last)| first.insts.start as usize..last.insts.end as usize)
    }

    /// Appends the instructions of `block` that the nodes in `order` stand for.
    pub fn spell_out<Op>(&self, func: &Function<Op>, block: BlockId, order: &[u32], out: &mut Vec<InstId>) {
        for &node in order {
            out.extend(self.nodes[node as usize].insts.clone().map(|place| func[block].insts[place as usize]));
        }
    }

    /// Describes a block, whose [`Operand::dies`] marks must be up to date.
    pub fn build<M: Machine>(&mut self, func: &Function<M::Op>, machine: &M, liveness: &Liveness, block: BlockId) {
        self.nodes.clear();
        self.reads.clear();
        self.after.clear();
        self.loads.clear();
        self.nodes.reserve(func[block].insts.len());
        self.reads.reserve(2 * func[block].insts.len());
        self.mentions.resize(func.temp_count(), Mention::default());
        self.readers.iter_mut().for_each(Vec::clear);
        (self.last_writer, self.busy, self.stamp) = ([NONE; STATES], 0, self.stamp + 1);
        self.live_at_start = liveness.at_end_of_body[block.index()];

        let (insts, body) = (&func[block].insts, func.part_range(block, Part::Body));
        // A flag that the head sets for later could not be kept clear of other writes.
        let has_head = body.start > 0 && func[insts[body.start - 1]].part == Part::Head;
        if has_head && reads_flag_first(func, machine, &insts[body.start..]) {
            return;
        }
        let is_carried = |temp| func[block].loop_depth > 0 && liveness.is_read_by_phi(temp);
        let mut start = body.start;
        while start < body.end {
            let end = start + flag_span(func, machine, &insts[start..]);
            self.add_node(func, machine, &is_carried, &insts[start..end.min(body.end)], start as u32);
            let node = &self.nodes[self.nodes.len() - 1];
            self.live_at_start = self.live_at_start - node.born + node.freed;
            // What sets the flag for the tail or the branch stays last.
            if end > body.end
                && let Some(node) = self.nodes.pop()
            {
                self.reads.truncate(node.reads.start as usize);
                self.loads.pop_if(|load| *load as usize == self.nodes.len());
            }
            start = end;
        }
    }

    #[inline]
    fn mention(&mut self, temp: Temp) -> &mut Mention {
        let mention = &mut self.mentions[temp.index()];
        if mention.stamp != self.stamp {
            *mention = Mention { stamp: self.stamp, definition: NONE, last_read: NONE };
        }
        mention
    }

    #[inline]
    fn add_node<M: Machine>(
        &mut self,
        func: &Function<M::Op>,
        machine: &M,
        is_carried: &impl Fn(Temp) -> bool,
        insts: &[InstId],
        start: u32,
    ) {
        let (registers, index) = (machine.registers(), self.nodes.len() as u32);
        let mut node = Node {
            insts: start..start + insts.len() as u32,
            reads: self.reads.len() as u32..0,
            after: self.after.len() as u32..0,
            born: Demand::default(),
            freed: Demand::default(),
            issue: 0,
            latency: 0,
            clause: 0,
            stays: false,
            is_copy: insts.len() == 1 && is_copy(&func[insts[0]].kind),
        };
        let (mut reads, mut writes) = (0, 0);
        for &inst in insts {
            let info = func[inst].op().map_or(OpInfo { issue: 0, latency: 0, ..OpInfo::PURE }, |op| machine.info(op));
            let mut per_lane = info.reads_exec;
            let (results, operands) = (func.results(inst), func.operands(inst));
            let mut state_of = |operand: &Operand| match operand.as_temp() {
                Some(temp) => {
                    per_lane |= registers.graph(temp) == Graph::Lane;
                    0
                }
                None if operand.as_physical().is_none() || registers.is_flag(operand) => 0,
                None if registers.is_exec(operand) => EXEC,
                None => PHYSICAL,
            };
            for operand in operands {
                reads |= state_of(operand);
                self.add_read(&mut node, operand);
            }
            for result in results {
                writes |= state_of(result);
                node.stays |= matches!(result.constraint(), Constraint::Prefer(_) | Constraint::Fixed(_));
                if let Some(temp) = result.as_temp().filter(|_| !result.dies()) {
                    self.mention(temp).definition = index;
                    node.born += temp;
                    if is_carried(temp) {
                        // This may be the step of a loop's variable, which should stay in its register.
                        let is_older =
                            |operand: &&Operand| operand.as_temp().is_some_and(|old| old.class() == temp.class());
                        operands.iter().filter(is_older).for_each(|operand| self.keep_last(operand));
                    }
                }
                if let Constraint::Tied(tied) = result.constraint() {
                    self.keep_last(&operands[usize::from(tied)]);
                }
            }
            if matches!(func[inst].kind, Kind::Collect | Kind::Split) {
                operands.iter().for_each(|operand| self.keep_last(operand));
            }
            reads |= u16::from(info.reads) | if per_lane { EXEC } else { 0 };
            writes |= u16::from(info.writes);
            self.busy += if per_lane && info.clause == 0 && info.writes == 0 { u32::from(info.issue) } else { 0 };
            node.latency = node.latency.max(node.issue + info.latency);
            node.issue = node.issue.saturating_add(info.issue.into()).min(u16::MAX / 2);
            node.stays |= info.reads_late;
            node.clause = node.clause.max(info.clause);
        }
        // Work on reserved registers is a sequence that targets like to keep whole.
        node.stays |= (reads | writes) & PHYSICAL != 0;
        self.order_by_state(index, reads & !writes, writes);
        (node.reads.end, node.after.end) = (self.reads.len() as u32, self.after.len() as u32);
        self.loads.extend(node.is_load().then_some(index));
        self.nodes.push(node);
    }

    #[inline]
    fn add_read(&mut self, node: &mut Node, operand: &Operand) {
        let Some(temp) = operand.as_temp() else { return };
        let (index, this) = (self.nodes.len() as u32, self.reads.len() as u32);
        let mention = self.mention(temp);
        let Mention { definition, last_read: previous, .. } = *mention;
        if definition == index {
            if operand.dies() {
                node.born -= temp;
            }
            return;
        }
        if operand.dies() {
            node.freed += temp;
        }
        if previous != NONE && previous >= node.reads.start {
            self.reads[previous as usize].dies |= operand.dies();
            return;
        }
        mention.last_read = this;
        let first = self.reads.get(previous as usize).map_or(this, |read| read.first);
        let (file, units) = (temp.file(), footprint(temp) as u8);
        self.reads.push(Read { node: index, definition, previous, first, file, units, dies: operand.dies() });
    }

    /// An operand that hands its register on must stay the last read, or it would take a copy.
    fn keep_last(&mut self, operand: &Operand) {
        let Some(temp) = operand.as_temp().filter(|_| operand.dies()) else { return };
        let mut next = self.mention(temp).last_read;
        while let Some(read) = self.reads.get(next as usize) {
            self.after.extend(Some(read.node).filter(|&node| node as usize != self.nodes.len()));
            next = read.previous;
        }
    }

    #[inline]
    fn order_by_state(&mut self, node: u32, reads: u16, writes: u16) {
        for state in crate::each_bit((reads | writes).into()) {
            self.after.extend(Some(self.last_writer[state]).filter(|&writer| writer != NONE));
            if writes >> state & 1 != 0 {
                self.after.append(&mut self.readers[state]);
                self.last_writer[state] = node;
            } else {
                self.readers[state].push(node);
            }
        }
    }
}

fn has_flag(operands: &[Operand], machine: &impl Machine) -> bool {
    operands.iter().any(|operand| machine.registers().is_flag(operand))
}

/// How many of `insts` it takes to reach the last reader of the flag that the first writes; at least one.
#[inline]
fn flag_span<M: Machine>(func: &Function<M::Op>, machine: &M, insts: &[InstId]) -> usize {
    let mut span = 1;
    if has_flag(func.results(insts[0]), machine) {
        for (place, &inst) in insts.iter().enumerate().skip(1) {
            if has_flag(func.operands(inst), machine) {
                span = place + 1;
            } else if has_flag(func.results(inst), machine) {
                break;
            }
        }
    }
    span
}

/// Whether the flag is live before `insts`.
fn reads_flag_first<M: Machine>(func: &Function<M::Op>, machine: &M, insts: &[InstId]) -> bool {
    let first = insts.iter().find(|&&inst| has_flag(func.results_and_operands(inst), machine));
    first.is_some_and(|&inst| has_flag(func.operands(inst), machine))
}
