//! Compiles test sources and reads the results.

use std::path::Path;

use prismc_frontend::{Error, Language, Options};
use spirv::Op;

/// The first entry point's module.
pub fn compile_with(name: impl AsRef<Path>, source: impl AsRef<[u8]>, options: &Options) -> Result<Vec<u32>, Error> {
    let path = name.as_ref();
    let language = Language::from_path(path).unwrap();
    prismc_frontend::compile(language, path, source.as_ref(), options)?.remove(0).spirv
}

pub fn compile(name: &str, source: impl AsRef<[u8]>) -> Vec<u32> {
    compile_with(name, source, &Options::default()).unwrap_or_else(|error| panic!("{error}"))
}

pub fn error(name: &str, source: impl AsRef<[u8]>) -> String {
    compile_with(name, source, &Options::default()).unwrap_err().to_string()
}

/// The operands of every instruction of one kind.
pub fn all(words: &[u32], op: Op) -> Vec<&[u32]> {
    let mut rest = &words[5..];
    let mut found = Vec::new();
    while let Some(&first) = rest.first() {
        let (instruction, after) = rest.split_at((first >> 16) as usize);
        if first & 0xffff == op as u32 {
            found.push(&instruction[1..]);
        }
        rest = after;
    }
    found
}

pub fn has_constant(words: &[u32], bits: u32) -> bool {
    all(words, Op::Constant).iter().any(|constant| constant[2] == bits)
}

fn string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    String::from_utf8(bytes.take_while(|&byte| byte != 0).collect()).unwrap()
}

/// The string that a debug instruction of kind `op` gives to `id`.
pub fn string_of(words: &[u32], op: Op, id: u32) -> String {
    string(&all(words, op).iter().find(|operands| operands[0] == id).unwrap()[1..])
}

/// Each `OpLine` as `file:line`, without repeats.
pub fn lines(words: &[u32]) -> Vec<String> {
    let place = |line: &&[u32]| format!("{}:{}", string_of(words, Op::String, line[0]), line[1]);
    let mut lines: Vec<_> = all(words, Op::Line).iter().map(place).collect();
    lines.dedup();
    lines
}
