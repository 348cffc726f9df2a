//! The little SPIR-V that the runner writes itself.

use prismc_workload::NumberKind;
use spirv::{AddressingModel, BuiltIn, Capability, Decoration, ExecutionModel, MemoryModel, Op, StorageClass};

use crate::reflect::Span;

/// Instructions, as words.
#[derive(Default)]
pub(crate) struct Words(pub Vec<u32>);

impl Words {
    pub fn push(&mut self, op: Op, operands: &[u32]) {
        self.0.push((operands.len() as u32 + 1) << 16 | op as u32);
        self.0.extend(operands);
    }
}

/// The type ids of the pass-through shader: for each kind of number, its vectors of 1 to 4 components.
fn vector_type(number: NumberKind, count: u32) -> u32 {
    4 * number as u32 + count
}

/// A vertex shader that hands attribute 0 on as the position, and attribute `n + 1` as location `n`, cut into `spans`.
/// Every attribute is four unsigned integers, so that no bits change on the way.
pub(crate) fn pass_through(spans: &[Span]) -> Vec<u32> {
    let (mut decorations, mut globals, mut body) = (Words::default(), Words::default(), Words::default());
    for number in [NumberKind::Float, NumberKind::Uint, NumberKind::Sint] {
        let scalar = vector_type(number, 1);
        match number {
            NumberKind::Float => globals.push(Op::TypeFloat, &[scalar, 32]),
            _ => globals.push(Op::TypeInt, &[scalar, 32, u32::from(number == NumberKind::Sint)]),
        }
        (2..=4).for_each(|count| globals.push(Op::TypeVector, &[vector_type(number, count), scalar, count]));
    }
    let mut bound = vector_type(NumberKind::Sint, 4) + 1;
    let mut id = || {
        bound += 1;
        bound - 1
    };
    let [void, signature, main, label, input_pointer] = std::array::from_fn(|_| id());
    let attribute_type = vector_type(NumberKind::Uint, 4);
    globals.push(Op::TypeVoid, &[void]);
    globals.push(Op::TypeFunction, &[signature, void]);
    globals.push(Op::TypePointer, &[input_pointer, StorageClass::Input as u32, attribute_type]);
    body.push(Op::Function, &[void, main, 0, signature]);
    body.push(Op::Label, &[label]);

    let mut entry = vec![ExecutionModel::Vertex as u32, main, u32::from_le_bytes(*b"main"), 0];
    let mut loaded = std::collections::BTreeMap::new();
    let position = Span { location: 0, component: 0, count: 4, number: NumberKind::Float };
    for (attribute, span) in std::iter::once((0, &position)).chain(spans.iter().map(|span| (span.location + 1, span))) {
        let whole = *loaded.entry(attribute).or_insert_with(|| {
            let (input, value) = (id(), id());
            entry.push(input);
            decorations.push(Op::Decorate, &[input, Decoration::Location as u32, attribute]);
            globals.push(Op::Variable, &[input_pointer, input, StorageClass::Input as u32]);
            body.push(Op::Load, &[attribute_type, value, input]);
            value
        });
        let [pointer, output, part, value] = std::array::from_fn(|_| id());
        let (ty, part_type) = (vector_type(span.number, span.count), vector_type(NumberKind::Uint, span.count));
        entry.push(output);
        if attribute == 0 {
            decorations.push(Op::Decorate, &[output, Decoration::BuiltIn as u32, BuiltIn::Position as u32]);
        } else {
            decorations.push(Op::Decorate, &[output, Decoration::Location as u32, span.location]);
            decorations.push(Op::Decorate, &[output, Decoration::Component as u32, span.component]);
        }
        globals.push(Op::TypePointer, &[pointer, StorageClass::Output as u32, ty]);
        globals.push(Op::Variable, &[pointer, output, StorageClass::Output as u32]);
        if span.count == 1 {
            body.push(Op::CompositeExtract, &[part_type, part, whole, span.component]);
        } else {
            let operands: Vec<_> = [part_type, part, whole, whole].into_iter().chain(span.components()).collect();
            body.push(Op::VectorShuffle, &operands);
        }
        body.push(if ty == part_type { Op::CopyObject } else { Op::Bitcast }, &[ty, value, part]);
        body.push(Op::Store, &[output, value]);
    }
    body.push(Op::Return, &[]);
    body.push(Op::FunctionEnd, &[]);

    let mut module = Words(vec![spirv::MAGIC_NUMBER, 0x0001_0000, 0, bound, 0]);
    module.push(Op::Capability, &[Capability::Shader as u32]);
    module.push(Op::MemoryModel, &[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32]);
    module.push(Op::EntryPoint, &entry);
    [module.0, decorations.0, globals.0, body.0].concat()
}
