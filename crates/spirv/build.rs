//! Boils the SPIR-V grammar, which `rspirv` has as tables, down to what `src/grammar.rs` needs of it.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs, io};

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind, OperandQuantifier};

fn kinds(kind: OperandKind) -> &'static str {
    use OperandKind::*;
    match kind {
        IdResultType => "Type,",
        IdResult => "Result,",
        IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef => "Id,",
        LiteralString => "Text,",
        MemoryAccess => "MemoryAccess,",
        // These masks come last, and each of their bits takes only ids.
        ImageOperands | TensorAddressingOperands | TensorOperands => "Literal, Id,",
        _ => "Literal,",
    }
}

fn main() -> io::Result<()> {
    let mut arms = BTreeMap::new();
    for inst in INSTRUCTION_TABLE.iter() {
        let required = inst.operands.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count();
        let kinds: String = inst.operands.iter().map(|operand| kinds(operand.kind)).collect();
        arms.insert(inst.opcode as u32, format!("{} => ({required}, &[{kinds}]),\n", inst.opcode as u32));
    }
    let table = format!("match op as u32 {{\n{} _ => (0, &[]) }}", String::from_iter(arms.into_values()));
    println!("cargo::rerun-if-changed=build.rs");
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("operands.rs"), table)
}
