//! Mutations that keep a shader's outline, so that most of them get past the parsers.

use fastrand::Rng;

const EDGE_WORDS: [u32; 14] = [0, 1, 2, 3, 4, 8, 16, 32, 64, 0xffff, 0x1_0000, 0x7fff_ffff, 0x8000_0000, u32::MAX];

/// The words of the IR's text, for which the manual's examples and the operations' names stand.
const IR_VOCABULARY: &str = concat!(include_str!("../../docs/ir.md"), include_str!("../../crates/ir/src/alu.rs"));

/// Mutates the first `size` bytes of `buffer` by the input's kind, and gives the new size.
pub fn shader(buffer: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let (rng, input) = (&mut Rng::with_seed(seed.into()), &buffer[..size]);
    let mutated = match rng.u8(..10) {
        0 => None,
        _ if prismc_spirv::is_spirv(input) => spirv(input, rng),
        _ if prismc_d3d9::is_bytecode(input) => tokens(input, rng),
        _ => str::from_utf8(input).ok().and_then(|text| self::text(text, rng)),
    };
    match mutated.filter(|bytes| bytes.len() <= max_size) {
        Some(bytes) => {
            buffer[..bytes.len()].copy_from_slice(&bytes);
            bytes.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(buffer, size, max_size),
    }
}

fn to_bytes(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn other_word(word: u32, rng: &mut Rng) -> u32 {
    match rng.u8(..4) {
        0 => EDGE_WORDS[rng.usize(..EDGE_WORDS.len())],
        1 => word ^ 1 << rng.u8(..32),
        2 => rng.u32(..48),
        _ => word.wrapping_add_signed(rng.i32(-4..=4)),
    }
}

/// Drops, repeats or moves an item.
fn rearrange<T: Clone>(items: &mut Vec<T>, at: usize, rng: &mut Rng) {
    let near = rng.usize(at.saturating_sub(8)..items.len().min(at + 8));
    match rng.u8(..3) {
        0 => _ = items.remove(at),
        1 => items.insert(near, items[at].clone()),
        _ => items.swap(at, near),
    }
}

fn spirv(bytes: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let words = prismc_spirv::words(bytes).ok()?;
    let (header, mut rest) = words.split_at_checked(5)?;
    let mut code = Vec::new();
    while let Some(&first) = rest.first() {
        let instruction;
        (instruction, rest) = rest.split_at_checked((first as usize >> 16).max(1))?;
        code.push(instruction.to_vec());
    }
    let at = rng.choice(0..code.len())?;
    let (operand, opcode) = (rng.choice(1..code[at].len()).unwrap_or(0), code[at][0] & 0xffff);
    match rng.u8(..12) {
        0..4 => {
            // Another id of the same type. An instruction with a result starts with the type and the id.
            let ty = code.iter().find(|other| other.get(2) == Some(&code[at][operand]))?[1];
            let alike = Vec::from_iter(code[..at].iter().filter(|other| other.len() > 2 && other[1] == ty));
            code[at][operand] = rng.choice(&alike[alike.len().saturating_sub(12)..])?[2];
        }
        4..7 => code[at][operand] = other_word(code[at][operand], rng),
        7 => code[at][operand] = rng.u32(..header[3].max(1)),
        // Related operations have neighbouring opcodes.
        8 | 9 => code[at][0] = opcode.wrapping_add_signed(rng.i32(-12..=12)),
        10 if rng.bool() => code[at].push(other_word(0, rng)),
        10 if operand > 0 => _ = code[at].remove(operand),
        _ => rearrange(&mut code, at, rng),
    }
    code.iter_mut().for_each(|words| words[0] = words[0] & 0xffff | (words.len() as u32) << 16);
    Some(to_bytes(header.iter().copied().chain(code.concat())))
}

/// For Direct3D 9, whose tokens are words of small fields.
fn tokens(bytes: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut words = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    let at = rng.choice(1..words.len())?;
    match rng.u8(..6) {
        0 => words[at] = words[rng.usize(..words.len())],
        1 => words[at] = words[at] & !0xff | rng.u32(..100),
        2 => rearrange(&mut words, at, rng),
        _ => words[at] ^= rng.u32(1..8) << rng.u8(..30),
    }
    Some(to_bytes(words))
}

fn text(text: &str, rng: &mut Rng) -> Option<Vec<u8>> {
    let is_apart = |c: char| !(c.is_alphanumeric() || "_.-%@^".contains(c));
    let mut lines = Vec::from_iter(text.lines().map(str::to_owned));
    let at = rng.choice(0..lines.len())?;
    let any_word = |text: &'_ str, rng: &mut Rng| {
        rng.choice(Vec::from_iter(text.split(is_apart).filter(|word| !word.is_empty()))).map(str::to_owned)
    };
    let other = match rng.u8(..8) {
        0 => {
            rearrange(&mut lines, at, rng);
            return Some(lines.join("\n").into());
        }
        1 | 2 => other_word(0, rng).to_string(),
        3 | 4 => any_word(rng.choice(Vec::from_iter(IR_VOCABULARY.lines()))?, rng)?,
        _ => any_word(&lines[rng.usize(at.saturating_sub(8)..=at)], rng)?,
    };
    let word = any_word(&lines[at], rng)?;
    if rng.u8(..8) == 0 {
        // A type, say, changes everywhere at once.
        return Some(text.replace(&word, &other).into());
    }
    let start = rng.choice(Vec::from_iter(lines[at].match_indices(&word)))?.0;
    lines[at].replace_range(start..start + word.len(), &other);
    Some(lines.join("\n").into())
}
