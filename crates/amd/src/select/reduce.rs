//! Reductions and scans, in the order that the IR defines for floats.
//!
//! Lanes that are off must count as the identity and must pass values on. So the work is done with all lanes on, in
//! reserved VGPRs, where it cannot harm what those lanes keep in the others.

use prismc_ir::{Alu, Scalar, SubgroupOp, Value};
use prismc_machine::{Operand, Reg};

use super::subgroup::{dpp, quad_pattern};
use super::values::{Words, int, word_count};
use super::{Result, Selector, unsupported};
use crate::backend::{SGPR, VGPR, sgprs, vgprs};
use crate::isa::Opcode::{self, *};
use crate::isa::{Dpp16, DppControl, Flags, Modifiers};

/// For `v_permlane*`: read lanes whether they are on or not, and write every result.
pub(super) fn fetch_any_lane() -> Modifiers {
    Modifiers { op_sel: 3, ..Modifiers::default() }
}

/// The odd rows of 16 lanes, and the upper two.
const ODD_ROWS: u8 = 0b1010;
const UPPER_ROWS: u8 = 0b1100;

/// How two values are combined.
#[derive(Clone, Copy)]
enum Combine {
    One(Opcode),
    /// Word by word.
    Bitwise(Opcode),
    Add64,
    /// The first is kept where this 64-bit comparison holds.
    Pick64(Opcode),
}

fn combine(alu: Alu, scalar: Scalar) -> Option<Combine> {
    use Combine::*;
    use Scalar::*;
    Some(match (alu, scalar) {
        (Alu::And, I32 | I64) => Bitwise(v_and_b32),
        (Alu::Or, I32 | I64) => Bitwise(v_or_b32),
        (Alu::Xor, I32 | I64) => Bitwise(v_xor_b32),
        (Alu::IAdd, I32) => One(v_add_nc_u32),
        (Alu::IMul, I32) => One(v_mul_lo_u32),
        (Alu::UMin, I32) => One(v_min_u32),
        (Alu::UMax, I32) => One(v_max_u32),
        (Alu::SMin, I32) => One(v_min_i32),
        (Alu::SMax, I32) => One(v_max_i32),
        (Alu::IAdd, I64) => Add64,
        (Alu::UMin, I64) => Pick64(v_cmp_lt_u64),
        (Alu::UMax, I64) => Pick64(v_cmp_gt_u64),
        (Alu::SMin, I64) => Pick64(v_cmp_lt_i64),
        (Alu::SMax, I64) => Pick64(v_cmp_gt_i64),
        (Alu::FAdd | Alu::FMul | Alu::FMin | Alu::FMax, F16 | F32 | F64) => One(super::alu::float_opcode(alu, scalar)?),
        _ => return None,
    })
}

/// One reduction or scan under way.
#[derive(Clone, Copy)]
struct Work {
    combine: Combine,
    identity: u64,
    words: u8,
    /// The values so far.
    total: Reg,
    /// What is about to be combined with them.
    incoming: Reg,
}

impl Work {
    fn word(reg: Reg, index: u8) -> Operand {
        Operand::physical(reg.offset(index.into()), 1)
    }

    fn identity_word(&self, index: u8) -> Operand {
        int((self.identity >> (32 * index)) as u32)
    }
}

impl Selector<'_> {
    pub(super) fn reduction(&mut self, value: Value, op: SubgroupOp) -> Result<()> {
        let (SubgroupOp::Reduce(alu, _) | SubgroupOp::InclusiveScan(alu) | SubgroupOp::ExclusiveScan(alu)) = op else {
            unreachable!("{op:?} combines nothing");
        };
        let ty = self.func.ty(value);
        let (Some(combine), Some(identity)) = (combine(alu, ty.scalar), SubgroupOp::identity(alu, ty.scalar)) else {
            return unsupported(format!("a subgroup reduction or scan by {alu} of {ty}"));
        };
        let words = word_count(ty);
        let total = *self.reduction_registers[usize::from(words) - 1]
            .get_or_insert_with(|| self.out.func.reserve(VGPR, 2 * words));
        let work = Work { combine, identity, words, total, incoming: total.offset(words.into()) };

        let source = self.words(self.func.args(value)[0]);
        let active = self.mask_op(s_mov_b64, &[self.exec()]);
        for (index, word) in (0..).zip(source) {
            let word = self.in_vgprs(word);
            self.everywhere(v_cndmask_b32, &[Work::word(total, index)], &[work.identity_word(index), word, active]);
        }
        match op {
            SubgroupOp::Reduce(_, cluster) => {
                let lanes = if cluster == 0 { self.wave.lanes() } else { self.wave.lanes().min(cluster.into()) };
                self.reduce(work, lanes);
                if lanes == self.wave.lanes() {
                    let uniform = self.read_lane(work, lanes - 1);
                    self.define_words(value, &uniform);
                    return Ok(());
                }
            }
            _ => self.scan(work, matches!(op, SubgroupOp::ExclusiveScan(_))),
        }
        let result: Words = (0..words).map(|_| self.out.temp(vgprs(1)).into()).collect();
        for (index, &word) in (0..).zip(&result) {
            self.push(v_mov_b32, Modifiers::default(), &[word], &[Work::word(total, index)]);
        }
        self.define_words(value, &result);
        Ok(())
    }

    /// Appends an instruction that runs in all lanes, on or off.
    fn everywhere(&mut self, opcode: Opcode, results: &[Operand], sources: &[Operand]) {
        self.everywhere_with(opcode, Modifiers::default(), results, sources);
    }

    fn everywhere_with(&mut self, opcode: Opcode, mods: Modifiers, results: &[Operand], sources: &[Operand]) {
        self.push(opcode, mods.with(Flags::WHOLE_WAVE), results, sources);
    }

    /// Leaves each cluster's total in all its lanes; that of a whole wave64, in its upper half.
    fn reduce(&mut self, work: Work, lanes: u32) {
        let steps = [
            quad_pattern(|lane| lane ^ 1),
            quad_pattern(|lane| lane ^ 2),
            DppControl::RowHalfMirror,
            DppControl::RowMirror,
        ];
        for control in steps.into_iter().take(lanes.ilog2() as usize) {
            self.take_in(work, work.total, Dpp16::new(control));
        }
        if lanes >= 32 {
            self.read_other_row(work);
            self.apply(work);
        }
        if lanes == 64 {
            let lower = self.read_lane(work, 31);
            self.apply_to(work, &lower);
        }
    }

    fn scan(&mut self, work: Work, exclusive: bool) {
        let below = |distance| Dpp16 { bound_ctrl: false, ..Dpp16::new(DppControl::RowShr(distance)) };
        let rows = |row_mask| Dpp16 { row_mask, ..Dpp16::new(quad_pattern(|lane| lane)) };
        if exclusive {
            // The shift stays within rows, so the first lane of each is filled by itself.
            let row_ends: Vec<_> =
                (16..self.wave.lanes()).step_by(16).map(|lane| (lane, self.read_lane(work, lane - 1))).collect();
            self.fetch(work, work.total, below(1));
            for index in 0..work.words {
                let total = Work::word(work.total, index);
                self.everywhere(v_mov_b32, &[total], &[Work::word(work.incoming, index)]);
                for (lane, end) in &row_ends {
                    self.everywhere(v_writelane_b32, &[total], &[end[usize::from(index)], int(*lane), total]);
                }
            }
        }
        for distance in [1, 2, 4, 8] {
            self.take_in(work, work.total, below(distance));
        }
        self.read_other_row(work);
        self.take_in(work, work.incoming, rows(ODD_ROWS));
        if self.wave.lanes() == 64 {
            for (index, word) in (0..).zip(self.read_lane(work, 31)) {
                self.everywhere(v_mov_b32, &[Work::word(work.incoming, index)], &[word]);
            }
            self.take_in(work, work.incoming, rows(UPPER_ROWS));
        }
    }

    /// Combines the total with `source` as seen through a pattern. Lanes that the pattern leaves out keep theirs.
    fn take_in(&mut self, work: Work, source: Reg, pattern: Dpp16) {
        match work.combine {
            Combine::One(opcode) | Combine::Bitwise(opcode) if opcode.takes_dpp() => {
                for index in 0..work.words {
                    let total = Work::word(work.total, index);
                    self.everywhere_with(opcode, dpp(pattern), &[total], &[Work::word(source, index), total]);
                }
            }
            _ => {
                self.fetch(work, source, pattern);
                self.apply(work);
            }
        }
    }

    /// Puts `source` as seen through a pattern in `incoming`, with the identity in the lanes that it leaves out.
    fn fetch(&mut self, work: Work, source: Reg, pattern: Dpp16) {
        for index in 0..work.words {
            let (incoming, identity) = (Work::word(work.incoming, index), work.identity_word(index));
            if source == work.incoming {
                // Only rows are picked from `incoming` itself, so the others can be overwritten in place.
                let kept = u64::from_le_bytes(std::array::from_fn(|byte| 0xff * (pattern.row_mask >> (byte / 2) & 1)));
                let kept = self
                    .in_sgprs(Operand::constant(kept & (u64::MAX >> (64 - self.wave.lanes())), self.wave.mask_size()));
                self.everywhere(v_cndmask_b32, &[incoming], &[identity, incoming, kept]);
                continue;
            }
            if !pattern.bound_ctrl {
                self.everywhere(v_mov_b32, &[incoming], &[identity]);
            }
            self.everywhere_with(v_mov_b32, dpp(pattern), &[incoming], &[Work::word(source, index), incoming]);
        }
    }

    /// Puts the last lane of the other row of each 32 lanes in `incoming`.
    fn read_other_row(&mut self, work: Work) {
        for index in 0..work.words {
            let sources = [Work::word(work.total, index), int(u32::MAX), int(u32::MAX)];
            self.everywhere_with(v_permlanex16_b32, fetch_any_lane(), &[Work::word(work.incoming, index)], &sources);
        }
    }

    fn read_lane(&mut self, work: Work, lane: u32) -> Words {
        let words: Words = (0..work.words).map(|_| self.out.temp(sgprs(1)).into()).collect();
        for (index, &word) in (0..).zip(&words) {
            self.everywhere(v_readlane_b32, &[word], &[Work::word(work.total, index), int(lane)]);
        }
        words
    }

    fn apply(&mut self, work: Work) {
        let incoming: Words = (0..work.words).map(|index| Work::word(work.incoming, index)).collect();
        self.apply_to(work, &incoming);
    }

    /// Combines the total with `other`: the words of `incoming`, or SGPRs.
    fn apply_to(&mut self, work: Work, other: &[Operand]) {
        let whole = match other[0].as_physical() {
            Some(reg) => Operand::physical(reg, work.words),
            None => self.tuple(SGPR, other),
        };
        let (total, word) = (Operand::physical(work.total, work.words), |index| Work::word(work.total, index));
        match work.combine {
            Combine::One(opcode) => self.everywhere(opcode, &[total], &[whole, total]),
            Combine::Bitwise(opcode) => {
                (0..).zip(other).for_each(|(i, &other)| self.everywhere(opcode, &[word(i)], &[other, word(i)]))
            }
            Combine::Add64 => {
                let carries = [self.new_mask(), self.new_mask()];
                self.everywhere(v_add_co_u32, &[word(0), carries[0]], &[other[0], word(0)]);
                self.everywhere(v_add_co_ci_u32, &[word(1), carries[1]], &[other[1], word(1), carries[0]]);
            }
            Combine::Pick64(compare) => {
                let keep = self.new_mask();
                self.everywhere(compare, &[keep], &[total, whole]);
                for (index, &other) in (0..).zip(other) {
                    self.everywhere(v_cndmask_b32, &[word(index)], &[other, word(index), keep]);
                }
            }
        }
    }
}
