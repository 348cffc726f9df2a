//! Register demand ahead, while nodes are taken out of their order.
//!
//! The nodes that are left always keep the block's order, and that order is known to fit. Taking a node early changes
//! demand only up to its old place, so one running sum over that stretch shows whether it still does.

use super::dag::Dag;
use crate::demand::Demand;

#[derive(Default)]
pub(super) struct Profile {
    /// The demand after the nodes taken so far.
    pub live: Demand,
    pub taken: Vec<bool>,
    /// By node: what it will add to demand, or zero once it is taken.
    change: Vec<Demand>,
    /// By read: whether it is the last of its temporary among the nodes that are left.
    dies: Vec<bool>,
    /// Since the last [`Self::commit`]: the nodes taken with their changes, and the reads that became the last.
    trial: Vec<(u32, Demand)>,
    new_deaths: Vec<u32>,
    /// The highest demand right after a node of the trial.
    trial_peak: Demand,
}

impl Profile {
    pub fn reset(&mut self, dag: &Dag) {
        self.live = dag.live_at_start;
        super::refill(&mut self.taken, dag.nodes.len(), false);
        self.change.clear();
        self.change.extend(dag.nodes.iter().map(|node| node.born - node.freed));
        self.dies.clear();
        self.dies.extend(dag.reads.iter().map(|read| read.dies));
        self.commit();
    }

    /// Takes the first node that is left.
    #[inline]
    pub fn take_first(&mut self, node: u32) {
        self.taken[node as usize] = true;
        self.live = self.live + std::mem::take(&mut self.change[node as usize]);
    }

    /// Takes any node, on trial.
    pub fn take(&mut self, dag: &Dag, node: u32) {
        let change = std::mem::take(&mut self.change[node as usize]);
        self.taken[node as usize] = true;
        self.trial.push((node, change));
        self.live = self.live + change;
        for index in dag.reads_of(node) {
            let mut earlier = if self.dies[index] { dag.reads[index].previous } else { continue };
            while let Some(read) = dag.reads.get(earlier as usize) {
                if !self.taken[read.node as usize] {
                    self.dies[earlier as usize] = true;
                    self.change[read.node as usize][read.file] -= i32::from(read.units);
                    self.live[read.file] += i32::from(read.units);
                    self.new_deaths.push(earlier);
                    break;
                }
                earlier = read.previous;
            }
        }
        self.trial_peak = self.trial_peak.max(self.live);
    }

    /// The highest demand from the start of the trial on, over the nodes that are left in `first..end`.
    pub fn peak(&self, first: u32, end: u32) -> Demand {
        let step = |(live, peak): (Demand, Demand), &change| (live + change, peak.max(live + change));
        self.change[first as usize..end as usize].iter().fold((self.live, self.trial_peak), step).1
    }

    pub fn commit(&mut self) {
        self.trial.clear();
        self.new_deaths.clear();
        self.trial_peak = Demand::default();
    }

    pub fn undo(&mut self, dag: &Dag) {
        for &(node, change) in &self.trial {
            (self.taken[node as usize], self.change[node as usize]) = (false, change);
            self.live = self.live - change;
        }
        for &index in &self.new_deaths {
            let read = &dag.reads[index as usize];
            self.dies[index as usize] = false;
            self.change[read.node as usize][read.file] += i32::from(read.units);
            self.live[read.file] -= i32::from(read.units);
        }
        self.commit();
    }
}
