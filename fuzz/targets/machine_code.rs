//! The decoders, and the cost models behind them. The first byte picks the target and the subgroup size.

#![no_main]

use prismc::{Options, RawCode, Target};
use prismc_fuzz::unless_refused;

libfuzzer_sys::fuzz_target!(|input: &[u8]| prismc_fuzz::attempt(input, test));

fn test(input: &[u8]) {
    let Some((&choice, bytes)) = input.split_first() else { return };
    let Some(target) = Target::all_with_legacy().nth(usize::from(choice & 15)) else { return };
    let lanes = (choice >= 16).then(|| 1 << (choice >> 4 & 7));
    unless_refused(target.disassemble(bytes, lanes));
    let options = lanes.into_iter().fold(Options::new(), Options::subgroup_size);
    let Some(code) = unless_refused(RawCode::from_bytes("input", bytes, target, &options)) else { return };
    unless_refused(code.rga_statistics());
    if let Some(explanation) = unless_refused(code.explain()) {
        _ = (explanation.to_text(false), explanation.to_live_registers(), explanation.to_dot());
    }
}
