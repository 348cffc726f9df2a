//! Mutated SPIR-V, Direct3D 9 bytecode and IR text, all the way to SPIR-V or to machine code. The IR is verified after
//! each pass, and the register allocation is proved.

#![no_main]

use std::hash::{DefaultHasher, Hash, Hasher};

use prismc::{Options, Source, Target};
use prismc_fuzz::unless_refused;

libfuzzer_sys::fuzz_target!(|input: &[u8]| prismc_fuzz::attempt(input, test));
libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    prismc_fuzz::mutate::shader(buffer, size, max_size, seed)
});

fn test(input: &[u8]) {
    // One output for each input keeps a run short, and the next mutation tries another.
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    let [output, optimization, ..] = hasher.finish().to_le_bytes();
    let options = Options::new().verify(true).optimize(optimization % 8 != 0);
    let Some(source) = unless_refused(Source::from_bytes("input.ir", input, &options)) else { return };
    let entry = source.entry_points().next().unwrap();
    match Target::all_with_legacy().nth(usize::from(output % 12)) {
        Some(target) => {
            let Some(compiled) = unless_refused(entry.compile(target)) else { return };
            compiled.programs().iter().for_each(|program| _ = program.statistics().unwrap());
        }
        None if input.starts_with(b"prismc-ir") => _ = unless_refused(entry.to_ir()),
        None => _ = unless_refused(source.to_spirv()),
    }
}
