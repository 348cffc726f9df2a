//! Votes from ballots, and reductions and scans from shuffles.

use prismc_ir::SubgroupOp::{self, *};
use prismc_ir::{Alu, Scalar, Type, Value};

use super::Lowering;

impl Lowering<'_, '_> {
    fn ballot(&mut self, condition: Value) -> Value {
        let ballot = self.emit(Ballot, Scalar::I32.times(4), &[condition]);
        self.out.extract(ballot, 0)
    }

    fn active_lanes(&mut self) -> Value {
        let always = self.out.bool(true);
        self.ballot(always)
    }

    /// The bits of a mask that are for lanes before this one.
    fn lanes_before(&mut self, mask: Value) -> Value {
        let (ones, lane) = (self.out.int(!0), self.lane());
        let from_here = self.out.exact(Alu::Shl, &[ones, lane]);
        let before = self.out.exact(Alu::Not, &[from_here]);
        self.out.exact(Alu::And, &[mask, before])
    }

    pub(super) fn vote(&mut self, op: SubgroupOp, args: &[Value]) -> Value {
        let (test, mask) = match op {
            Any => (Alu::INe, self.ballot(args[0])),
            All => {
                let fails = self.out.exact(Alu::Not, args);
                (Alu::IEq, self.ballot(fails))
            }
            Elect => {
                let active = self.active_lanes();
                (Alu::IEq, self.lanes_before(active))
            }
            InverseBallot => {
                let lane = self.lane();
                return self.emit(BallotBit, Type::BOOL, &[args[0], lane]);
            }
            _ => {
                let mask = self.out.extract(args[0], 0);
                let before = self.lanes_before(mask);
                return self.out.exact(Alu::BitCount, &[before]);
            }
        };
        self.out.with_int(test, mask, 0)
    }

    /// A reduction or a scan.
    pub(super) fn combine_lanes(&mut self, op: SubgroupOp, alu: Alu, value: Value, all_active: bool) -> Option<Value> {
        let ty = self.out.ty(value);
        let identity = self.out.constant(ty.scalar, SubgroupOp::identity(alu, ty.scalar)?);
        let span = if let Reduce(_, cluster @ 1..) = op { self.lanes.min(cluster.into()) } else { self.lanes };
        let steps = (0..span.ilog2()).map(|power| 1 << power);
        if all_active && !matches!(op, Reduce(..)) {
            let first = if op == ExclusiveScan(alu) { self.read_below(value, 1, identity) } else { value };
            return Some(steps.fold(first, |sum, step| {
                let below = self.read_below(sum, step, identity);
                self.out.exact(alu, &[sum, below])
            }));
        }
        // Each lane has the total of its group, and groups double at each step.
        let (mut total, mut scan) = (value, if op == ExclusiveScan(alu) { identity } else { value });
        for step in steps {
            let other = if all_active {
                let mask = self.out.int(step);
                self.emit(ShuffleXor, ty, &[total, mask])
            } else {
                self.read_other_group(total, step, identity)
            };
            total = self.out.exact(alu, &[total, other]);
            let lane = self.lane();
            let side = self.out.with_int(Alu::And, lane, step);
            let (is_later, with_other) = (self.out.with_int(Alu::INe, side, 0), self.out.exact(alu, &[scan, other]));
            scan = self.out.select(is_later, with_other, scan);
        }
        Some(if matches!(op, Reduce(..)) { total } else { scan })
    }

    fn read_below(&mut self, value: Value, distance: u32, otherwise: Value) -> Value {
        let (lane, distance) = (self.lane(), self.out.int(distance));
        let is_there = self.out.exact(Alu::UGe, &[lane, distance]);
        let read = self.emit(ShuffleUp, self.out.ty(value), &[value, distance]);
        self.out.select(is_there, read, otherwise)
    }

    /// A value from any active lane in the group of `size` that pairs with this lane's.
    fn read_other_group(&mut self, value: Value, size: u32, otherwise: Value) -> Value {
        let (lane, group) = (self.lane(), self.out.int((1 << size) - 1));
        let start = self.out.with_int(Alu::And, lane, !(size - 1));
        let start = self.out.with_int(Alu::Xor, start, size);
        let (group, active) = (self.out.exact(Alu::Shl, &[group, start]), self.active_lanes());
        let candidates = self.out.exact(Alu::And, &[group, active]);
        let source = self.out.exact(Alu::UFindMsb, &[candidates]);
        let (is_there, read) =
            (self.out.with_int(Alu::INe, candidates, 0), self.emit(Shuffle, self.out.ty(value), &[value, source]));
        self.out.select(is_there, read, otherwise)
    }
}
