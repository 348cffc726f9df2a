//! The range of a loop's counter, from its step and the test that opens the loop.
//!
//! ```text
//! loop (i = 0) { if i >= 100 { exit }; .. continue (i + 4) }    =>    i is 0 to 103, and a multiple of 4
//! ```

use prismc_ir::{Alu, Function, Op, Region, RegionId, RegionKind, Value};

use super::IntFacts;

/// What holds in every turn for parameter `index` of a loop with these `continues`, if it starts as `first`.
pub(crate) fn counter_facts(
    func: &Function,
    (region, index): (RegionId, usize),
    continues: &[Value],
    first: IntFacts,
) -> Option<IntFacts> {
    let param = func.regions[region].params[index];
    let next = func.args(*continues.first()?)[index];
    let &[from, step] = func.alu_args(next, Alu::IAdd)? else { return None };
    if from != param || continues.iter().any(|&jump| func.args(jump)[index] != next) {
        return None;
    }
    let scalar = func.ty(param).scalar;
    let step = scalar.signed(func.constant(step)?);
    let limit = limit(func, region, param).filter(|&(is_signed, _)| step > 0 && (is_signed || first.min >= 0));
    let range = limit.map_or(IntFacts::unknown(scalar), |(_, last)| {
        IntFacts::between(scalar, first.min.into(), (last + i128::from(step)).max(first.max.into()))
    });
    Some(range.aligned(first.trailing_zeros().min(step.trailing_zeros())))
}

/// The condition and the `if`, if that is the first region in a loop. Every turn gets to it.
pub(crate) fn opening_test(func: &Function, region: RegionId) -> Option<(Value, &Region)> {
    let (inst, test) = func.blocks[func.regions[region].arms[0]].iter().find_map(|&value| match func[value].op {
        Op::Region(inner) => Some((value, &func.regions[inner])),
        _ => None,
    })?;
    (test.kind == RegionKind::If).then(|| (func.args(inst)[0], test))
}

/// Whether the opening test is signed, and the greatest value of `param` that gets past it.
fn limit(func: &Function, region: RegionId, param: Value) -> Option<(bool, i128)> {
    let (condition, test) = opening_test(func, region)?;
    let leaves = |arm: usize| matches!(func.blocks[test.arms[arm]][..], [only] if func[only].op == Op::Exit(region));
    let (Op::Alu(alu), &[counter, bound]) = (func[condition].op, func.args(condition)) else { return None };
    let is_signed = match alu {
        Alu::SLt | Alu::ULt if counter == param && leaves(1) => alu == Alu::SLt,
        Alu::SGe | Alu::UGe if counter == param && leaves(0) => alu == Alu::SGe,
        _ => return None,
    };
    let scalar = func.ty(param).scalar;
    let bound = func.constant(bound).map_or(IntFacts::unknown(scalar), |bits| IntFacts::constant(scalar, bits));
    Some((is_signed, if is_signed { i128::from(bound.max) } else { i128::from(bound.unsigned_max()) } - 1))
}
