//! Valid IR text prints as text that is valid and prints the same again.

#![no_main]

use prismc_ir::{parse, verify};

libfuzzer_sys::fuzz_target!(|input: &[u8]| prismc_fuzz::attempt(input, test));
libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    prismc_fuzz::mutate::shader(buffer, size, max_size, seed)
});

fn test(input: &[u8]) {
    let Some(shader) = parse(&String::from_utf8_lossy(input)).ok().filter(|shader| verify(shader).is_ok()) else {
        return;
    };
    let text = shader.to_string();
    let again = parse(&text).unwrap_or_else(|error| panic!("{}", error.message));
    verify(&again).unwrap();
    assert!(again.to_string() == text, "the text has changed");
}
