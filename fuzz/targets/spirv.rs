//! What the SPIR-V reader accepts is valid IR, and can be written back.

#![no_main]

use prismc_fuzz::unless_refused;
use prismc_spirv::{Module, ReadOptions};

libfuzzer_sys::fuzz_target!(|input: &[u8]| prismc_fuzz::attempt(input, test));
libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    prismc_fuzz::mutate::shader(buffer, size, max_size, seed)
});

fn test(input: &[u8]) {
    let Ok(words) = prismc_spirv::words(input) else { return };
    let Ok(module) = Module::parse(&words) else { return };
    _ = module.source_texts();
    _ = module.with_defaults(&[(0, "3".into())]);
    for (entry, for_spirv) in (0..module.entry_points().len().min(4)).flat_map(|entry| [(entry, false), (entry, true)])
    {
        let options =
            ReadOptions { for_spirv, keep_specialization: for_spirv, value_names: !for_spirv, ..Default::default() };
        let Ok(program) = module.read(entry, &options) else { continue };
        if let Err(error) = prismc_ir::verify(&program.shader) {
            panic!("{}: {}", error.message, error.place);
        }
        if for_spirv && let Some(written) = unless_refused(module.write(&[program], Default::default())) {
            Module::parse(&written).unwrap();
        }
    }
}
