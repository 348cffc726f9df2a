//! Reading other lanes: derivatives, votes, ballots and shuffles. [`crate::lower`] has reduced the rest to these.

use prismc_ir::{Derivative, Stage, SubgroupOp, Type, Value};
use prismc_machine::{BlockId, Operand};

use super::values::{Padding, Words, in_vgpr, int};
use super::{Result, Selector, unsupported};
use crate::backend::{SGPR, vgprs};
use crate::isa::Opcode::{self, *};
use crate::isa::{Dpp16, DppControl, Extension, Modifiers, WaveSize};

pub(super) fn dpp(pattern: Dpp16) -> Modifiers {
    Modifiers { extension: Extension::Dpp16(pattern), ..Modifiers::default() }
}

/// The pattern in which lane `i` of each quad reads lane `source(i)`.
pub(super) fn quad_pattern(source: impl Fn(u8) -> u8) -> DppControl {
    DppControl::QuadPerm((0..4).map(|lane| source(lane) << (2 * lane)).sum())
}

/// What a derivative subtracts, and where it was read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Origin {
    word: Operand,
    kept: u8,
    epoch: u32,
    block: BlockId,
}

impl Selector<'_> {
    pub(super) fn derivative(&mut self, value: Value, derivative: Derivative) -> Result<()> {
        let subtract = match self.func.ty(value) {
            Type::F32 => v_sub_f32,
            Type::F16 => v_sub_f16,
            ty => return unsupported(format!("a derivative of {ty}")),
        };
        let word = self.operand(self.func.args(value)[0]);
        let difference = self.difference(word, derivative, subtract);
        self.define(value, difference);
        Ok(())
    }

    pub(super) fn difference(&mut self, word: Operand, derivative: Derivative, subtract: Opcode) -> Operand {
        // The bit of the lane's number that is the axis, and the bits that a fine derivative keeps.
        let (axis, kept) = match derivative {
            Derivative::X | Derivative::XCoarse => (1, 0),
            Derivative::Y | Derivative::YCoarse => (2, 0),
            Derivative::XFine => (1, 2),
            Derivative::YFine => (2, 1),
        };
        // Coarse derivatives along both axes start from the same lane, and mostly come in a row.
        let origin = Origin { word, kept, epoch: self.control.epoch, block: self.out.block };
        let near = match self.quad_origins.iter().rev().take(8).find(|(known, _)| *known == origin) {
            Some(&(_, near)) => near,
            None => self.read_pattern(word, quad_pattern(|lane| lane & kept)),
        };
        self.quad_origins.push((origin, near));
        let far = self.read_pattern(word, quad_pattern(|lane| lane & kept | axis));
        self.valu(subtract, &[far, near])
    }

    fn read_pattern(&mut self, word: Operand, control: DppControl) -> Operand {
        if in_vgpr(word) { self.valu_with(v_mov_b32, dpp(Dpp16::new(control)), &[word]).0 } else { word }
    }

    pub(super) fn subgroup(&mut self, value: Value, op: SubgroupOp) -> Result<()> {
        use SubgroupOp::*;
        let args = self.func.args(value);
        match op {
            Elect => {
                let first = self.mask_op(s_ff1_i32_b64, &[self.exec()]);
                let mask = self.mask_op(s_lshl_b64, &[Operand::constant(1, self.wave.mask_size()), first]);
                self.define_mask(value, mask, Padding::ZerosOutside(self.control.epoch));
            }
            Any | All => {
                let (condition, negated) = self.condition(args[0]);
                let mask = self.operand(condition);
                self.mask_op(if negated == (op == All) { s_and_b64 } else { s_andn2_b64 }, &[self.exec(), mask]);
                self.define_from_scc(value, op == All);
            }
            Ballot => {
                let mask = self.active_lanes_where(args[0]);
                let mut words = self.split(mask);
                words.resize(4, int(0));
                self.define_words(value, &words);
            }
            InverseBallot => {
                let words = self.words(args[0]);
                let mask = self.tuple(SGPR, &words[..self.wave.mask_size().into()]);
                self.define(value, mask);
            }
            BallotCountExclusive => {
                let words = self.words(args[0]);
                let count = self.count_lanes_below([words[0], words[1]]);
                self.define(value, count);
            }
            Reduce(..) | InclusiveScan(_) | ExclusiveScan(_) => self.reduction(value, op)?,
            Broadcast | BroadcastFirst | Shuffle | ShuffleXor | QuadBroadcast | QuadSwap(_)
                if self.func.ty(value) != Type::BOOL =>
            {
                let words: Result<Words> =
                    self.words(args[0]).into_iter().map(|word| self.shuffle(op, word, args.get(1).copied())).collect();
                self.define_words(value, &words?);
            }
            _ => return unsupported(format!("the subgroup operation {op:?} in lowered code")),
        }
        Ok(())
    }

    fn shuffle(&mut self, op: SubgroupOp, word: Operand, lane: Option<Value>) -> Result<Operand> {
        use SubgroupOp::*;
        let constant = lane.and_then(|lane| self.func.constant(lane)).map(|lane| (lane % 64) as u8);
        Ok(match (op, constant, lane) {
            _ if !in_vgpr(word) => word,
            (BroadcastFirst, ..) => self.valu(v_readfirstlane_b32, &[word]),
            (QuadSwap(mask), ..) | (ShuffleXor, Some(mask @ 0..4), _) => {
                self.read_pattern(word, quad_pattern(|lane| lane ^ mask))
            }
            (QuadBroadcast, Some(source), _) => self.read_pattern(word, quad_pattern(|_| source % 4)),
            (ShuffleXor, Some(mask @ 4..16), _) => self.read_pattern(word, DppControl::RowXmask(mask)),
            (ShuffleXor, Some(mask @ 16..32), _) => {
                // Four bits for each lane of a row name a lane of the other row.
                let flip = 0x1111_1111 * u32::from(mask % 16);
                let selects = [0x7654_3210 ^ flip, 0xfedc_ba98 ^ flip].map(|bits| self.in_sgprs(int(bits)));
                self.valu_with(v_permlanex16_b32, super::reduce::fetch_any_lane(), &[word, selects[0], selects[1]]).0
            }
            (Broadcast | Shuffle, _, Some(lane)) if op == Broadcast || !self.divergence.is_divergent(lane) => {
                let lane = constant.map_or_else(|| self.operand(lane), |lane| int(lane.into()));
                let lane = self.scalar(lane);
                self.valu(v_readlane_b32, &[word, lane])
            }
            (Shuffle, _, Some(lane)) => {
                let lane = self.operand(lane);
                self.permute(word, lane)?
            }
            _ => return unsupported(format!("the subgroup operation {op:?} in lowered code")),
        })
    }

    /// Each lane reads any lane.
    fn permute(&mut self, word: Operand, lane: Operand) -> Result<Operand> {
        let result = self.out.temp(vgprs(1)).into();
        if self.wave == WaveSize::Wave32 {
            let address = self.valu(v_lshlrev_b32, &[int(2), lane]);
            self.push(ds_bpermute_b32, Modifiers::default(), &[result], &[address, word]);
            return Ok(result);
        }
        // `ds_bpermute_b32` stays within each half of a wave64, so the values go through LDS.
        if self.shader.stage != Stage::Compute {
            return unsupported("a shuffle across 64 lanes outside a compute shader");
        }
        let area = self.memory.exchange_area(64 * self.waves_in_workgroup());
        let start = match self.subgroup_id() {
            wave if wave == int(0) => wave,
            wave => self.salu(s_lshl_b32, &[wave, int(8)]),
        };
        let own = self.count_lanes_below([int(u32::MAX); 2]);
        let [to, from] = [own, lane].map(|lane| self.valu(v_lshl_add_u32, &[lane, int(2), start]));
        let mods = Modifiers::imm((area % (1 << 16)) as i32);
        self.push(ds_write_b32, mods, &[], &[to, word]);
        self.push(ds_read_b32, mods, &[result], &[from]);
        Ok(result)
    }
}
