//! What reads other lanes: derivatives, ballots and shuffles.

use prismc_ir::{Derivative, SubgroupOp, Value};
use prismc_machine::Operand;

use super::source::Source;
use super::values::{Key, Part};
use super::{Result, Selector, unsupported};
use crate::backend::description::{Operation, state};
use crate::backend::given::{Given, int};
use crate::isa::{LaneOp, Lanes, Name, Number, Op, Special, Ty};

impl Selector<'_> {
    pub(super) fn lane(&mut self) -> Operand {
        self.word_once(Key::Lane, |this| this.in_register(Given::Special(Special::LaneId).operand(1)))
    }

    fn whole_subgroup(&self) -> Lanes {
        match self.interface.metadata.gpu.subgroup_size() {
            4 => Lanes::Four,
            8 => Lanes::Eight,
            _ => Lanes::Sixteen,
        }
    }

    /// A word from the lane with a number, or from the one whose number differs by it, within a group of `lanes`.
    fn read_lane(&mut self, word: Operand, how: LaneOp, mut number: Operand, lanes: Lanes) -> Operand {
        let word = self.in_register(word);
        if self.whole_subgroup() == Lanes::Four {
            if how == LaneOp::Xor {
                let lane = self.lane();
                number = self.shift(Name::ShlXor, lane, int(0), number);
            }
            return self.compute(Op::new(Name::ReadQuadLane, Ty::I32), 1, &[word, number]);
        }
        let number = if self.on_valhall() { self.byte_source(number) } else { number.into() };
        self.alu(Op::new(Name::ReadLane, Ty::I32).with(how).with(lanes), &[word.into(), number])
    }

    fn ballot(&mut self, word: Operand) -> Operand {
        let op = Op::untyped(Name::Ballot).with(self.whole_subgroup());
        self.compute(Operation { reads: state::PIXEL, ..op.into() }, 1, &[word])
    }

    pub(super) fn subgroup(&mut self, value: Value, op: SubgroupOp) -> Result<()> {
        use SubgroupOp::*;
        let (args, all) = (self.func.args(value), self.whole_subgroup());
        let (how, number, lanes) = match op {
            Ballot => {
                let condition = self.word(args[0]);
                let mask = self.ballot(condition);
                self.define(value, &[mask, int(0), int(0), int(0)]);
                return Ok(());
            }
            BroadcastFirst => {
                let active = self.ballot(int(!0));
                let reversed = self.compute(Op::new(Name::BitReverse, Ty::I32), 1, &[active]);
                (LaneOp::Index, self.compute(Op::new(Name::Clz, Ty::U32), 1, &[reversed]), all)
            }
            Broadcast | Shuffle => (LaneOp::Index, self.word(args[1]), all),
            ShuffleXor => (LaneOp::Xor, self.word(args[1]), all),
            QuadBroadcast => (LaneOp::Index, self.word(args[1]), Lanes::Four),
            QuadSwap(mask) => (LaneOp::Xor, int(mask.into()), Lanes::Four),
            _ => return unsupported(format!("the subgroup operation {op:?} in lowered code")),
        };
        let mut parts = self.parts_of(args[0]);
        parts.iter_mut().for_each(|part| part.operand = self.read_lane(part.operand, how, number, lanes));
        self.define_parts(value, &parts);
        Ok(())
    }

    pub(super) fn derivative(&mut self, value: Value, derivative: Derivative) {
        let step = if matches!(derivative, Derivative::X | Derivative::XCoarse | Derivative::XFine) { 1 } else { 2 };
        let numbers = if matches!(derivative, Derivative::XFine | Derivative::YFine) {
            let lane = self.lane();
            let first = self.shift(Name::ShlAnd, lane, int(0), int(3 - step));
            [first, self.add(first, int(step))]
        } else {
            [int(0), int(step)]
        };
        let bits = self.func.ty(value).scalar.bits();
        let mut parts = self.parts_of(self.func.args(value)[0]);
        for part in &mut parts {
            let read =
                |number| Part { operand: self.read_lane(part.operand, LaneOp::Index, number, Lanes::Four), ..*part };
            let [from, to] = numbers.map(read).map(Source::from);
            let difference =
                self.alu(Op::new(Name::FAdd, Ty::filling(Number::Float, bits as u8)), &[to, from.negated()]);
            *part = Part::new(difference, bits, 0);
        }
        self.define_parts(value, &parts);
    }
}
