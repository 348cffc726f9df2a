//! Derivatives and subgroup operations.

use prismc_ir::{Alu, Derivative, Flags, Scalar, SubgroupOp, Value, eval};
use prismc_workload::lanes;

use crate::storage::{Mask, Word, has_lane, lanes_below};
use crate::subgroup::Executor;

fn combine(alu: Alu, scalar: Scalar, a: Word, b: Word) -> Word {
    Word { bits: eval::scalar(alu, scalar, scalar, [a.bits, b.bits, 0, 0]), poison: a.poison || b.poison }
}

impl Executor<'_> {
    /// A component in another lane; undefined if that is not active.
    fn in_lane(&self, value: Value, component: usize, lane: Option<u64>) -> Word {
        let lane = lane.filter(|&lane| lane < 64 && has_lane(self.subgroup.active, lane as usize));
        lane.map_or(Word::UNDEFINED, |lane| self.get(value, component, lane as usize))
    }

    pub fn derivative(&mut self, value: Value, derivative: Derivative) {
        let (operand, scalar) = (self.program.func.args(value)[0], self.scalar(value));
        // The bits of a lane's number that its pair of lanes does not keep, and the bit that tells the two apart.
        let (dropped, step) = match derivative {
            Derivative::X | Derivative::XCoarse => (3, 1),
            Derivative::Y | Derivative::YCoarse => (3, 2),
            Derivative::XFine => (1, 1),
            Derivative::YFine => (2, 2),
        };
        self.define(value, |this, component, lane| {
            let first = lane as u64 & !dropped;
            let [from, to] = [first, first + step].map(|lane| this.in_lane(operand, component, Some(lane)));
            combine(Alu::FAdd, scalar, to, combine(Alu::FNeg, scalar, from, from))
        });
    }

    pub fn subgroup_operation(&mut self, value: Value, op: SubgroupOp) {
        use SubgroupOp::*;
        let active = self.subgroup.active;
        let lowest = active.trailing_zeros() as usize;
        let operand = self.program.func.args(value).first().copied().unwrap_or(value);
        let any_poison = self.poison(operand) & active != 0;
        let voted = |bits: u64| Word { bits, poison: any_poison };
        match op {
            Elect => self.define(value, |_, _, lane| Word::defined(lane == lowest)),
            All | Any | Ballot => {
                let votes = self.true_lanes(operand);
                let words = match op {
                    All => [(votes == active).into(), 0],
                    Any => [(votes != 0).into(), 0],
                    _ => [votes, votes >> 32],
                };
                self.define(value, |_, component, _| {
                    words.get(component).map_or(Word::defined(0u32), |&bits| voted(bits))
                });
            }
            AllEqual => {
                let scalar = self.scalar(operand);
                let equal = self.components(operand).all(|component| {
                    let first = self.get(operand, component, lowest).bits;
                    lanes(active).map(|lane| self.get(operand, component, lane).bits).all(|bits| {
                        match scalar.is_float() {
                            true => eval::to_f64(scalar, bits) == eval::to_f64(scalar, first),
                            false => bits == first,
                        }
                    })
                });
                self.define(value, |_, _, _| voted(equal.into()));
            }
            InverseBallot | BallotBit | BallotCount | BallotCountInclusive | BallotCountExclusive | BallotFindLsb
            | BallotFindMsb => self.read_ballot(value, op),
            Broadcast | BroadcastFirst | Shuffle | ShuffleXor | ShuffleUp | ShuffleDown | QuadBroadcast
            | QuadSwap(_) => {
                self.permute(value, op);
            }
            Reduce(alu, _) | InclusiveScan(alu) | ExclusiveScan(alu) => {
                self.components(value).for_each(|component| self.reduce(value, component, op, alu));
            }
        }
        // Whether helpers take part is up to the target, except within a quad and where a descriptor is picked.
        let includes_helpers =
            matches!(op, QuadBroadcast | QuadSwap(_)) || self.program.func[value].flags.contains(Flags::NON_UNIFORM);
        if active & self.subgroup.helpers != 0 && !includes_helpers {
            self.spoil(value);
        }
    }

    fn read_ballot(&mut self, value: Value, op: SubgroupOp) {
        let (args, size) = (self.program.func.args(value), self.program.subgroup_size);
        let words = 0..size.div_ceil(32);
        let breaks_uniformity =
            op == SubgroupOp::InverseBallot && !words.clone().all(|word| self.is_uniform(args[0], word));
        self.define(value, |this, _, lane| {
            let ballot: Mask =
                (this.get(args[0], 0, lane).bits | this.get(args[0], 1, lane).bits << 32) & lanes_below(size);
            let count_below = |end: usize| Some((ballot & lanes_below(end)).count_ones());
            let result = match op {
                SubgroupOp::InverseBallot => Some(has_lane(ballot, lane).into()),
                SubgroupOp::BallotBit => {
                    let index = this.get(args[1], 0, lane).known().filter(|&index| index < size as u64);
                    index.map(|index| has_lane(ballot, index as usize).into())
                }
                SubgroupOp::BallotCountInclusive => count_below(lane + 1),
                SubgroupOp::BallotCountExclusive => count_below(lane),
                SubgroupOp::BallotFindLsb => (ballot != 0).then(|| ballot.trailing_zeros()),
                SubgroupOp::BallotFindMsb => ballot.checked_ilog2(),
                _ => count_below(size),
            };
            let poison = breaks_uniformity || words.clone().any(|word| this.get(args[0], word, lane).poison);
            result.map_or(Word::UNDEFINED, Word::defined).poisoned_if(poison)
        });
    }

    fn permute(&mut self, value: Value, op: SubgroupOp) {
        let args = self.program.func.args(value);
        let selector = args[args.len() - 1];
        let must_be_uniform = matches!(op, SubgroupOp::Broadcast | SubgroupOp::QuadBroadcast);
        let breaks_uniformity = must_be_uniform && !self.is_uniform(selector, 0);
        self.define(value, |this, component, lane| {
            let (selector, lane) = (this.get(selector, 0, lane).known(), lane as u64);
            let source = match op {
                SubgroupOp::BroadcastFirst => Some(this.subgroup.active.trailing_zeros().into()),
                SubgroupOp::QuadSwap(mask) => Some(lane ^ u64::from(mask)),
                SubgroupOp::QuadBroadcast => selector.filter(|&index| index < 4).map(|index| lane & !3 | index),
                SubgroupOp::ShuffleXor => selector.map(|mask| lane ^ mask),
                SubgroupOp::ShuffleUp => selector.and_then(|delta| lane.checked_sub(delta)),
                SubgroupOp::ShuffleDown => selector.map(|delta| lane + delta),
                _ => selector,
            };
            this.in_lane(args[0], component, source).poisoned_if(breaks_uniformity)
        });
    }

    /// A reduction or scan, in the order that [`SubgroupOp`] lays down.
    fn reduce(&mut self, value: Value, component: usize, op: SubgroupOp, alu: Alu) {
        let (operand, scalar) = (self.program.func.args(value)[0], self.scalar(value));
        let (size, active) = (self.program.subgroup_size, self.subgroup.active);
        let identity = Word::defined(SubgroupOp::identity(alu, scalar).expect("a verified reduction has an identity"));
        let shift = usize::from(matches!(op, SubgroupOp::ExclusiveScan(_)));
        let source = |lane: usize| lane.checked_sub(shift).filter(|&lane| has_lane(active, lane));
        let mut words: Vec<Word> =
            (0..size).map(|lane| source(lane).map_or(identity, |lane| self.get(operand, component, lane))).collect();
        let span = match op {
            SubgroupOp::Reduce(_, cluster @ 1..) => cluster.into(),
            _ => size,
        };
        for step in (0..span.min(size).ilog2()).map(|power| 1 << power) {
            let partner = |lane: usize| match op {
                SubgroupOp::Reduce(..) => Some(lane ^ step),
                _ if step < 16 => (lane % 16 >= step).then(|| lane - step),
                _ => (lane & step != 0).then(|| lane / step * step - 1),
            };
            let combined = |lane: usize| {
                partner(lane).map_or(words[lane], |other| combine(alu, scalar, words[lane], words[other]))
            };
            words = (0..size).map(combined).collect();
        }
        lanes(active).for_each(|lane| self.set(value, component, lane, words[lane].poisoned_if(span > size)));
    }
}
