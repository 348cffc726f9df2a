//! Ballots, shuffles, reductions and scans.

use prismc_ir::{Alu, Scalar, Signature, SubgroupOp, eval};
use prismc_machine::sim::{Word, lanes};

use super::arithmetic::condition;
use super::group::{Reader, narrow};
use super::{Components, word_or_undefined};
use crate::isa::{Field, Inst, LANES, Reduction, Scope, Shuffle, Size};

/// The first of the lanes that work with this one, and their number.
fn scope(inst: &Inst, lane: usize) -> (usize, usize) {
    if inst.op.get::<Scope>() == Scope::Quad { (lane & !3, 4) } else { (0, LANES as usize) }
}

pub(super) fn ballot(inst: &Inst, reader: Reader) -> Word {
    let (first, count) = scope(inst, reader.lane);
    lanes(reader.group.active >> first).take_while(|&index| index < count).fold(Word::new(0), |votes, index| {
        votes.insert(word_or_undefined(condition(inst, reader.in_lane(first + index)).map(u32::from)), index as u32, 1)
    })
}

/// A lane chooses the quad to read, and that quad's lanes together choose the lane in it.
pub(super) fn shuffle(inst: &Inst, reader: Reader) -> Word {
    let ([data, selector, ..], (first, count)) = (inst.sources, scope(inst, reader.lane));
    let own = reader.lane - first;
    let apply = |selector: u32| match inst.op.get() {
        Shuffle::Index => selector as usize,
        Shuffle::Xor => own ^ selector as usize,
        Shuffle::Up => own.wrapping_sub(selector as usize),
        Shuffle::Down => own + selector as usize,
    };
    let source = || {
        let wanted = apply(reader.word(selector).defined()?);
        if wanted >= count {
            return Some(reader.lane);
        }
        let quad = first + (wanted & !3);
        let choice = |lane: usize| reader.in_lane(lane).word(selector).extract(0, 2, false).defined();
        let chosen =
            lanes(reader.group.launched() & 0xf << quad).try_fold(0, |bits, lane| Some(bits | choice(lane)?))?;
        Some(quad + (apply(chosen) & 3))
    };
    source().map_or(Word::UNDEFINED, |lane| reader.in_lane(lane).word(data))
}

/// For all lanes at once. The hardware's order for floats is not known, so this takes that of [`SubgroupOp`].
pub(super) fn reduce(inst: &Inst, reader: Reader, results: &mut [Components]) {
    let alu = match inst.op.get() {
        Reduction::And => Alu::And,
        Reduction::Or => Alu::Or,
        Reduction::Xor => Alu::Xor,
        Reduction::IAdd => Alu::IAdd,
        Reduction::SMin => Alu::SMin,
        Reduction::SMax => Alu::SMax,
        Reduction::UMin => Alu::UMin,
        Reduction::UMax => Alu::UMax,
        Reduction::FAdd => Alu::FAdd,
        Reduction::FMul => Alu::FMul,
        Reduction::FMin => Alu::FMin,
        Reduction::FMax => Alu::FMax,
    };
    let (size, is_float, is_scan) = (inst.result.size, alu.signature() == Signature::Float, inst.op.has(Field::Prefix));
    let [half, full] = if is_float { [Scalar::F16, Scalar::F32] } else { [Scalar::I16, Scalar::I32] };
    let (scalar, count) = (if size == Size::B16 { half } else { full }, scope(inst, 0).1);
    let mut values: [_; LANES as usize] = std::array::from_fn(|lane| {
        let source = if is_scan { (lane % count > 0).then(|| lane - 1) } else { Some(lane) };
        match source.filter(|source| reader.group.active >> source & 1 != 0).map(|source| reader.in_lane(source)) {
            Some(reader) if is_float => reader.float(inst.sources[0]).map(|number| narrow(number, size).into()),
            Some(reader) => reader.word(inst.sources[0]).defined().map(u64::from),
            None => SubgroupOp::identity(alu, scalar),
        }
    });
    for step in (0..count.ilog2()).map(|power| 1 << power) {
        values = std::array::from_fn(|lane| {
            let other = match is_scan {
                false => lane ^ step,
                true if step < 16 && lane % count.min(16) >= step => lane - step,
                true if step == 16 && lane >= step => step - 1,
                true => return values[lane],
            };
            Some(eval::scalar(alu, scalar, scalar, [values[lane]?, values[other]?, 0, 0]))
        });
    }
    results
        .iter_mut()
        .zip(values)
        .for_each(|(result, value)| result[0] = word_or_undefined(value.map(|bits| bits as u32)));
}
