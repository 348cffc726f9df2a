//! Boils the SPIR-V grammar, which `rspirv` has as tables, down to what `src/grammar.rs` needs of it.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs, io};

use rspirv::dr::Operand;
use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier};
use rspirv::spirv;

/// No enumerant has a higher value.
const ENUMERANTS_END: u32 = 1 << 13;

type Enumeration = (OperandKind, fn(u32) -> Option<Operand>);

macro_rules! enumerations {
    ($($name:ident)*) => { &[$((OperandKind::$name, |value| spirv::$name::from_u32(value).map(Operand::$name)),)*] };
}

/// Those of the instructions that are copied to the output as they are.
const ENUMERATIONS: &[Enumeration] = enumerations!(
    SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass Dim ImageFormat Decoration BuiltIn
    Capability FPEncoding FPRoundingMode GroupOperation
);

fn kinds(kind: OperandKind) -> String {
    use OperandKind::*;
    let kinds = match kind {
        IdResultType => "Type,",
        IdResult => "Result,",
        IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef => "Id,",
        LiteralString => "Text,",
        MemoryAccess => "MemoryAccess,",
        // These masks come last, and each of their bits takes only ids.
        ImageOperands | TensorAddressingOperands | TensorOperands => "Literal, Id,",
        _ if ENUMERATIONS.iter().any(|known| known.0 == kind) => return format!("Enumerant(Enumeration::{kind:?}),"),
        _ => "Literal,",
    };
    kinds.to_owned()
}

fn form(operands: &[LogicalOperand], capabilities: &[spirv::Capability]) -> String {
    use OperandKind::*;
    let required = operands.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count();
    let repeats = operands.last().is_some_and(|last| {
        last.quantifier == OperandQuantifier::ZeroOrMore
            || matches!(last.kind, LiteralContextDependentNumber | LiteralSpecConstantOpInteger | LoopControl)
            || matches!(last.kind, ImageOperands | TensorAddressingOperands | TensorOperands)
    });
    let kinds: String = operands.iter().map(|operand| kinds(operand.kind)).collect();
    let capabilities = Vec::from_iter(capabilities.iter().map(|&capability| capability as u32));
    format!("&Form {{ required: {required}, kinds: &[{kinds}], repeats: {repeats}, capabilities: &{capabilities:?} }}")
}

fn main() -> io::Result<()> {
    let forms = INSTRUCTION_TABLE.iter().map(|inst| (inst.opcode as u32, form(inst.operands, inst.capabilities)));
    let instructions =
        String::from_iter(BTreeMap::from_iter(forms).iter().map(|(op, form)| format!("{op} => {form},\n")));
    let capabilities = (0..ENUMERANTS_END).filter_map(spirv::Capability::from_u32);
    let extensions = capabilities
        .map(|capability| (capability as u32, Operand::Capability(capability).required_extensions().join(" or ")));
    let extensions = String::from_iter(extensions.map(|(value, names)| format!("{value} => {names:?},\n")));
    let (mut names, mut enumerants) = (String::new(), String::new());
    for (name, decode) in ENUMERATIONS {
        names += &format!("{name:?},");
        for (value, operand) in (0..ENUMERANTS_END).filter_map(|value| Some((value, decode(value)?))) {
            let form = form(&operand.additional_operands(), &operand.required_capabilities());
            enumerants += &format!("(Enumeration::{name:?}, {value}) => {form},\n");
        }
    }
    let code = format!(
        "#[derive(Clone, Copy, Debug, PartialEq)] pub(crate) enum Enumeration {{ {names} }}
        pub(crate) fn instruction_form(op: Op) -> &'static Form {{
            use Kind::*;
            match op as u32 {{ {instructions} _ => {} }}
        }}
        /// The extensions that bring a capability, as `A or B`.
        pub(crate) fn extensions_for(capability: u32) -> &'static str {{
            match capability {{ {extensions} _ => \"\" }}
        }}
        pub(crate) fn enumerant_form(enumeration: Enumeration, value: u32) -> Option<&'static Form> {{
            use Kind::*;
            Some(match (enumeration, value) {{ {enumerants} _ => return None }})
        }}",
        form(&[], &[])
    );
    println!("cargo::rerun-if-changed=build.rs");
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("forms.rs"), code)
}
