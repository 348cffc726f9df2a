//! Instructions that move data between lanes.

use prismc_machine::sim::{Spread, Value, Word, lanes, low_lanes};
use prismc_workload::RunError;

use super::wave::{PerLane, Wave};
use super::{Result, vector};
use crate::isa::{DppControl, Extension, Inst, Opcode, Type};

/// The lane of its row that lane `at` of the row reads, if there is one.
fn row_source(control: DppControl, at: u8) -> Option<u8> {
    match control {
        DppControl::QuadPerm(selects) => Some(at & 12 | selects >> (2 * (at & 3)) & 3),
        DppControl::RowShl(count) => Some(at + count).filter(|&source| source < 16),
        DppControl::RowShr(count) => at.checked_sub(count),
        DppControl::RowRor(count) => Some(at.wrapping_sub(count) & 15),
        DppControl::RowMirror => Some(at ^ 15),
        DppControl::RowHalfMirror => Some(at ^ 7),
        DppControl::RowShare(source) => Some(source),
        DppControl::RowXmask(mask) => Some(at ^ mask),
    }
}

/// Reads the first source of a DPP instruction into `out`, and gives the lanes that the instruction writes.
pub(super) fn dpp(wave: &Wave, inst: &Inst, exec: u64, out: &mut PerLane<Value>) -> u64 {
    let mut written = 0;
    for lane in lanes(exec) {
        let (source, fetch_inactive, zero_if_invalid) = match inst.mods.extension {
            Extension::Dpp16(dpp) if dpp.row_mask >> (lane / 16) & dpp.bank_mask >> (lane / 4 % 4) & 1 != 0 => {
                let source = row_source(dpp.control, lane as u8 & 15).map(|at| lane & !15 | usize::from(at));
                (source, dpp.fetch_inactive, dpp.bound_ctrl)
            }
            Extension::Dpp8(dpp) => {
                (Some(lane & !7 | (dpp.selects >> (3 * (lane & 7)) & 7) as usize), dpp.fetch_inactive, true)
            }
            _ => continue,
        };
        out[lane] = match source.filter(|&source| fetch_inactive || exec >> source & 1 != 0) {
            Some(source) => wave.lane_word(inst.src(0), 0, source).into(),
            None if zero_if_invalid => Value::new(0),
            None => continue,
        };
        written |= 1 << lane;
    }
    written
}

/// The one lane that `v_readlane_b32` or `v_writelane_b32` names.
pub(super) fn named_lane(wave: &Wave, inst: &Inst) -> Result<usize> {
    let select = wave.scalar(inst.src(1), Type::B32).low().extract(0, wave.size.lanes().ilog2(), false);
    select.defined().map(|lane| lane as usize).ok_or_else(|| super::fault!("the lane is undefined"))
}

/// Whether [`execute`] runs this opcode.
pub(super) fn handles(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, v_readfirstlane_b32 | v_readlane_b32 | v_writelane_b32 | v_permlane16_b32 | v_permlanex16_b32)
        || matches!(opcode, v_mbcnt_lo_u32_b32 | v_mbcnt_hi_u32_b32 | v_swap_b32)
        || matches!(opcode, ds_swizzle_b32 | ds_bpermute_b32 | ds_permute_b32)
}

pub(super) fn execute(wave: &mut Wave, inst: &Inst, exec: u64) -> Result<()> {
    let (result, first) = (inst.def(0), inst.src(0));
    match inst.opcode {
        Opcode::v_readfirstlane_b32 => {
            let lane = lanes(exec).next().unwrap_or(0);
            wave.set_scalar(result, wave.lane_word(first, 0, lane).into());
        }
        Opcode::v_readlane_b32 => wave.set_scalar(result, wave.lane_word(first, 0, named_lane(wave, inst)?).into()),
        Opcode::v_writelane_b32 => {
            wave.set_lane_word(result, 0, named_lane(wave, inst)?, wave.scalar(first, Type::B32).low())
        }
        Opcode::v_swap_b32 => {
            for lane in lanes(exec) {
                for (index, word) in [0, 1].map(|index| (index, wave.lane_word(inst.src(index), 0, lane))) {
                    wave.set_lane_word(inst.def(index), 0, lane, word);
                }
            }
        }
        Opcode::v_mbcnt_lo_u32_b32 | Opcode::v_mbcnt_hi_u32_b32 => {
            let [masks, addends] = [0, 1].map(|index| vector::source(wave, inst, index, exec));
            for lane in lanes(exec) {
                let below = low_lanes(lane as u32) >> if inst.opcode == Opcode::v_mbcnt_hi_u32_b32 { 32 } else { 0 };
                let count = |[mask, addend, _]: [u64; 3]| u64::from(((mask & below) as u32).count_ones()) + addend;
                let sum = Spread::FromField.apply([masks[lane], addends[lane], Value::new(0)], &count);
                wave.set_lane_word(result, 0, lane, sum.low());
            }
        }
        _ => {
            let moved = permute(wave, inst, exec)?;
            lanes(exec).for_each(|lane| wave.set_lane_word(result, 0, lane, moved[lane]));
        }
    }
    Ok(())
}

/// The results of the instructions that permute a whole register. None reaches beyond its group of 32 lanes.
fn permute(wave: &Wave, inst: &Inst, exec: u64) -> Result<PerLane<Word>> {
    let is_active = |lane: usize| exec >> lane & 1 != 0;
    let read = |index: usize, lane: usize| wave.lane_word(inst.src(index), 0, lane);
    let read_active = |index: usize, lane: usize| if is_active(lane) { read(index, lane) } else { Word::new(0) };
    let addressed_lane = |lane: usize| {
        let address = read(0, lane).extract(0, 7, false).defined()?;
        Some(lane & 32 | (address as usize + inst.mods.imm as usize) >> 2 & 31)
    };
    let mut moved = [Word::new(0); 64];
    match inst.opcode {
        Opcode::ds_swizzle_b32 => {
            for lane in lanes(exec) {
                moved[lane] = read_active(0, lane & 32 | swizzle_source(inst.mods.imm as usize, lane & 31)?);
            }
        }
        Opcode::ds_bpermute_b32 => {
            lanes(exec).for_each(|lane| {
                moved[lane] = addressed_lane(lane).map_or(Word::UNDEFINED, |from| read_active(1, from))
            });
        }
        Opcode::ds_permute_b32 => {
            for lane in lanes(exec) {
                moved[addressed_lane(lane).ok_or_else(|| super::fault!("the address is undefined"))?] = read(1, lane);
            }
        }
        _ => {
            let half = |index: usize| wave.defined_scalar(inst.src(index), Type::B32, "lane select");
            let selects = half(1)? | half(2)? << 32;
            let other_row = if inst.opcode == Opcode::v_permlanex16_b32 { 16 } else { 0 };
            let (fetch_inactive, zero_if_invalid) = (inst.mods.op_sel & 1 != 0, inst.mods.op_sel & 2 != 0);
            for lane in lanes(exec) {
                let from = (lane & !15 ^ other_row) | (selects >> (4 * (lane & 15)) & 15) as usize;
                if fetch_inactive || is_active(from) {
                    moved[lane] = read(0, from);
                } else if !zero_if_invalid {
                    moved[lane] = wave.lane_word(inst.def(0), 0, lane);
                }
            }
        }
    }
    Ok(moved)
}

/// The lane that `ds_swizzle_b32` reads for lane `at` of a group of 32.
fn swizzle_source(pattern: usize, at: usize) -> Result<usize> {
    let [low, middle, high] = [0, 5, 10].map(|offset| pattern >> offset & 31);
    match pattern {
        0xe000.. => Err(RunError::Unsupported("the FFT mode of ds_swizzle_b32".into())),
        0xc000.. => {
            let rotated = if high & 1 != 0 { at.wrapping_sub(middle) } else { at + middle };
            Ok((at & low | rotated & !low) & 31)
        }
        0x8000.. => Ok(at & !3 | pattern >> (2 * (at & 3)) & 3),
        _ => Ok((at & low | middle) ^ high),
    }
}
