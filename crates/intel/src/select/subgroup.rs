//! What reads other lanes: derivatives, ballots and shuffles.

use prismc_ir::{Derivative, SubgroupOp, Value};
use prismc_machine::{self as machine, Temp};

use super::build::{Assembly, Span, form, form_in_rows};
use super::source::{Source, int, payload};
use super::values::{Key, Words};
use super::{Result, Selector, unsupported};
use crate::backend::description::{FLAG, Operation, SCALAR, SCALARS, lanes, state};
use crate::isa::{Arf, Condition, Inst, Op, Operand, Place, Region, Type};

/// The lane that each lane reads.
#[derive(Clone, Copy)]
enum Partner {
    /// By its number in the thread.
    Lane(Source),
    /// For each place in a quad, another.
    InQuad([u32; 4]),
}

impl Selector<'_> {
    /// Each lane's number, as a word.
    pub(super) fn lane_numbers(&mut self) -> Source {
        self.once(Key::LaneNumbers, |this| {
            let mut numbers = Assembly::of_rows((2 * u32::from(this.width)).div_ceil(this.gpu.register_bytes()));
            for first in (0..this.width.min(16)).step_by(8) {
                let vector = Operand::immediate(0x7654_3210 + 0x1111_1111 * u64::from(first), Type::Uv).into();
                this.assemble(&mut numbers, form_in_rows(Op::Mov, 8, 2 * u32::from(first), Type::Uw), &[vector]);
            }
            if this.width == 32 {
                let lower = numbers.source().words();
                this.assemble(&mut numbers, form_in_rows(Op::Add, 16, 32, Type::Uw), &[lower, int(16).typed(Type::Uw)]);
            }
            numbers.source().words()
        })
    }

    /// A bit for each lane that is on and for which a `bool` holds, if one is given.
    fn ballot(&mut self, condition: Option<Value>) -> Source {
        let always = (Condition::Equal, [payload(0, Type::Ud); 2]);
        let (condition, mut sources) = condition.map_or(always, |condition| self.test_of(condition));
        if sources.iter().all(|source| source.constant().is_some()) {
            sources[0] = self.in_register(sources[0]);
        }
        let flag = Operand::flag(self.flag.number, Type::Ud);
        self.issue(Inst::new(Op::Mov, 1, flag, &[]).unmasked(), &[int(0)]);
        let test = self.test_form(condition, sources[0].view.ty, Span::EachLane);
        self.push(
            Operation { reads: state::COVERAGE, ..test.into() },
            None,
            &sources,
            &[machine::Operand::physical(FLAG, 1)],
        );
        self.scalar(Op::Mov, &[flag.into()])
    }

    /// The dword of the first lane that is on.
    pub(super) fn first_lane(&mut self, word: Source) -> Source {
        if word.is_uniform() {
            return word;
        }
        let lane = self.first_active();
        self.shuffle(word, lane)
    }

    /// The number of the first lane that is on.
    fn first_active(&mut self) -> Source {
        let active = self.ballot(None);
        self.scalar(Op::Fbl, &[active])
    }

    /// A temporary of the scalars' file with a dword that is the same in all lanes.
    pub(super) fn whole_scalar(&mut self, word: Source) -> Temp {
        let word = self.first_lane(word);
        word.whole().filter(|temp| temp.file() == SCALARS).unwrap_or_else(|| {
            let copy = self.out.temp(SCALAR);
            self.push(self.spanning(form(Op::Mov, Type::Ud), Span::Once).into(), Some(copy.into()), &[word], &[]);
            copy
        })
    }

    /// The dwords of all lanes side by side.
    fn side_by_side(&mut self, word: Source) -> Source {
        if self.width == self.message_lanes() {
            return self.in_lanes(word).into();
        }
        let mut copy = Assembly::of_rows(u32::from(self.width) / self.gpu.native_width());
        self.assemble(&mut copy, form_in_rows(Op::Mov, self.width, 0, Type::Ud), &[word]);
        copy.source()
    }

    /// The dword of the lane with a number.
    fn shuffle(&mut self, word: Source, lane: Source) -> Source {
        if word.is_uniform() {
            return word;
        }
        let (table, last) = (self.side_by_side(word), u32::from(self.width) - 1);
        if let Some(lane) = lane.constant() {
            return self.compute_with(
                Operation { reads: state::COVERAGE, ..self.spanning(form(Op::Mov, Type::Ud), Span::Once).into() },
                &[table.dword(lane & last)],
            );
        }
        let span = if lane.is_uniform() { Span::Once } else { Span::EachLane };
        let lane = self.compute(form(Op::And, Type::Ud), span, &[lane, int(last)]);
        let offset = self.compute(form(Op::Shl, Type::Ud), span, &[lane, int(2)]).typed(Type::Uw);
        let (class, place) = match span {
            Span::Once => (SCALAR, Place::Indirect { word: 0, offset: 0 }),
            Span::EachLane => (lanes(1), Place::IndirectRows { word: 0, offset: 0 }),
        };
        let (result, indirect) =
            (self.out.temp(class), Source { view: Operand::new(place, Type::Ud).scalar(), ..table });
        let read = Operation { reads: state::COVERAGE, ..self.spanning(form(Op::Mov, Type::Ud), span).into() };
        // Its parts run one after the other, and each may read any lane.
        self.push(read, Some(machine::Operand::from(result).early_clobber()), &[indirect, offset], &[]);
        result.into()
    }

    /// Each lane of a quad gets the dword of the one that `pattern` names.
    fn permute_quads(&mut self, word: Source, pattern: [u32; 4]) -> Source {
        if word.is_uniform() {
            return word;
        }
        let (word, [first, second, third, fourth]) = (Source::from(self.in_lanes(word)), pattern);
        let on_quads = |inst: Inst| Operation { reads: state::COVERAGE, ..inst.into() };
        if first == second && third == fourth && (third == first || third == first + 2) {
            let size = if third == first { 4 } else { 2 };
            let copy = on_quads(self.spanning(form(Op::Mov, Type::Ud), Span::EachLane));
            return self.compute_with(copy, &[word.offset(4 * first).with_region(Region::new(size, size, 0))]);
        }
        // No region reads these, so each place in a quad takes a move of its own, whose lanes are not the thread's.
        let period = if pattern == [1, 0, 3, 2] { 2 } else { 4 };
        let (mut result, part) =
            (Assembly::of_rows(u32::from(self.width) / self.gpu.native_width()), self.message_lanes());
        for first_lane in (0..self.width).step_by(part.into()) {
            for (place, &from) in (0..period).zip(&pattern) {
                let copy = form_in_rows(Op::Mov, part / period, 4 * u32::from(first_lane + place), Type::Ud);
                let copy = Inst { dst: copy.dst.with_region(Region::strided(period)), ..copy };
                self.assemble(
                    &mut result,
                    Operation { first_lane, ..on_quads(copy) },
                    &[word.offset(4 * from).with_region(Region::strided(period))],
                );
            }
        }
        if self.holds_once { result.source() } else { self.copy_to_lanes(result.source()).into() }
    }

    pub(super) fn derivative(&mut self, word: Source, ty: Type, derivative: Derivative) -> Source {
        let patterns = match derivative {
            Derivative::X | Derivative::XCoarse => [[0; 4], [1; 4]],
            Derivative::Y | Derivative::YCoarse => [[0; 4], [2; 4]],
            Derivative::XFine => [[0, 0, 2, 2], [1, 1, 3, 3]],
            Derivative::YFine => [[0, 1, 0, 1], [2, 3, 2, 3]],
        };
        // The float pipe cannot move data between lanes.
        let [from, to] = patterns.map(|pattern| self.permute_quads(word, pattern).typed(ty));
        self.alu(Op::Add, ty, &[to, from.negated()])
    }

    /// The bits of this lane's number that are `kept`, combined with others.
    fn other_lane(&mut self, op: Op, kept: u32, bits: Source) -> Source {
        let mut lane = self.lane_numbers();
        if kept != u32::MAX {
            lane = self.alu(Op::And, Type::Ud, &[lane, int(kept)]);
        }
        self.alu(op, Type::Ud, &[lane, bits])
    }

    pub(super) fn subgroup(&mut self, value: Value, op: SubgroupOp) -> Result<()> {
        use SubgroupOp::*;
        let args = self.func.args(value);
        if op == Ballot {
            let mask = self.ballot(Some(args[0]).filter(|&it| self.func.constant(it) != Some(1)));
            self.define(value, &[mask, int(0), int(0), int(0)]);
            return Ok(());
        }
        let second = args.get(1).map_or(int(0), |&arg| self.word(arg));
        let flipped = |mask: u32| [0, 1, 2, 3].map(|lane| lane ^ mask);
        let partner = match (op, second.constant()) {
            (QuadSwap(mask), _) => Partner::InQuad(flipped(mask.into())),
            (ShuffleXor, Some(mask @ ..4)) => Partner::InQuad(flipped(mask)),
            (QuadBroadcast, Some(lane)) => Partner::InQuad([lane & 3; 4]),
            (ShuffleXor, _) => Partner::Lane(self.other_lane(Op::Xor, u32::MAX, second)),
            (QuadBroadcast, _) => Partner::Lane(self.other_lane(Op::Or, !3, second)),
            (Broadcast, _) => Partner::Lane(self.first_lane(second)),
            (Shuffle, _) => Partner::Lane(second),
            (BroadcastFirst, _) => Partner::Lane(self.first_active()),
            _ => return unsupported(format!("the subgroup operation {op:?} in lowered code")),
        };
        let words = self.words_of(args[0]);
        let read = |word: Source| match partner {
            Partner::Lane(lane) => self.shuffle(word, lane),
            Partner::InQuad(pattern) => self.permute_quads(word, pattern),
        };
        let words: Words = words.into_iter().map(read).collect();
        self.define(value, &words);
        Ok(())
    }

    pub(super) fn clock(&mut self, value: Value) {
        let (mut time, stamp) = (Assembly::of_rows(1), Operand::arf(Arf::Timestamp, 0, 0, Type::Ud));
        let read = Operation { writes: state::MEMORY | state::SHARED, ..form_in_rows(Op::Mov, 2, 0, Type::Ud).into() };
        self.assemble(&mut time, read, &[stamp.into()]);
        self.define(value, &[0, 1].map(|index| time.source().dword(index)));
    }
}
