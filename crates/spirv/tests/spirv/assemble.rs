//! Assembles the usual text form of SPIR-V, as far as the tests need it.

use std::collections::HashMap;
use std::sync::LazyLock;

use spirv::Op;

/// The number of each variant of these enums, by its name. Earlier enums win.
macro_rules! numbers {
    ($($kind:ident)*) => {{
        let mut numbers = HashMap::new();
        $(for (variant, number) in (0..8192).filter_map(|n| Some((spirv::$kind::from_u32(n)?, n))) {
            numbers.entry(format!("{variant:?}")).or_insert(number);
        })*
        numbers
    }};
}

type Numbers = LazyLock<HashMap<String, u32>>;
static OPS: Numbers = LazyLock::new(|| numbers!(Op));
static CAPABILITIES: Numbers = LazyLock::new(|| numbers!(Capability));
static DECORATIONS: Numbers = LazyLock::new(|| numbers!(Decoration BuiltIn FPRoundingMode));
static OTHERS: Numbers =
    LazyLock::new(|| numbers!(StorageClass ExecutionModel ExecutionMode MemoryModel AddressingModel GlslStd450Op Op));

/// A module of SPIR-V 1.`minor`. Statements end at a line's end or at `;`, and masks are written as numbers.
pub fn assemble(minor: u32, text: &str) -> Vec<u32> {
    let mut ids = HashMap::new();
    let mut words = vec![spirv::MAGIC_NUMBER, 0x10000 | minor << 8, 0, 0, 0];
    for statement in text.split(['\n', ';']) {
        let mut tokens: Vec<&str> = statement.split_whitespace().collect();
        let result = (tokens.get(1) == Some(&"=")).then(|| tokens.drain(..2).next().unwrap());
        let Some(name) = tokens.first() else { continue };
        let op = Op::from_u32(OPS[&name[2..]]).unwrap();
        let is_untyped = op.is_type() || matches!(op, Op::Label | Op::String | Op::ExtInstImport | Op::DecorationGroup);
        tokens.splice(if is_untyped || result.is_none() { 1..1 } else { 2..2 }, result);
        let start = words.len();
        words.push(op as u32);
        for &token in &tokens[1..] {
            if let Some(text) = token.strip_prefix('"') {
                let mut bytes = text.trim_end_matches('"').as_bytes().to_vec();
                bytes.resize(bytes.len() / 4 * 4 + 4, 0);
                words.extend(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
                continue;
            }
            let next = ids.len() as u32 + 1;
            words.push(match (token.parse::<i64>(), token.parse::<f32>(), op) {
                _ if token.starts_with('%') => *ids.entry(token).or_insert(next),
                (Ok(integer), ..) => integer as u32,
                (_, Ok(float), _) => float.to_bits(),
                (.., Op::Capability) => CAPABILITIES[token],
                (.., Op::Decorate | Op::MemberDecorate) => DECORATIONS[token],
                _ => *OTHERS.get(token).unwrap_or_else(|| panic!("{token} is unknown")),
            });
        }
        words[start] |= ((words.len() - start) as u32) << 16;
    }
    words[3] = ids.len() as u32 + 1;
    words
}
