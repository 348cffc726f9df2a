//! Direct3D 9 bytecode that is accepted prints, and gives valid IR.

#![no_main]

use prismc_d3d9::{Options, Program};

libfuzzer_sys::fuzz_target!(|input: &[u8]| prismc_fuzz::attempt(input, test));
libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    prismc_fuzz::mutate::shader(buffer, size, max_size, seed)
});

fn test(input: &[u8]) {
    let Ok(program) = Program::decode(input) else { return };
    _ = program.to_string();
    let Ok(translation) = program.translate(&Options { listing_name: Some("input"), ..Options::default() }) else {
        return;
    };
    if let Err(error) = prismc_ir::verify(&translation.shader) {
        panic!("{}: {}", error.message, error.place);
    }
}
