//! Type inference. A rule holds for every choice of scalars that its operations, literals and suffixes allow.

use prismc_ir::Scalar::{self, Bool, F16, F32, F64, I8, I16, I32, I64};
use prismc_ir::{Alu, Signature};

use super::{Node, Result, Rule, Shape};

pub const INTS: u8 = only(I8) | only(I16) | only(I32) | only(I64);
pub const FLOATS: u8 = only(F16) | only(F32) | only(F64);

pub const fn only(scalar: Scalar) -> u8 {
    1 << scalar as u8
}

/// The types of the first operand and, if that is not the operand's, of the result.
fn signature(alu: Alu) -> (u8, Option<u8>) {
    use Alu::*;
    match (alu, alu.signature()) {
        (UMul24 | SMul24 | UDot4 | SDot4 | SUDot4, _) => (only(I32), None),
        (FLdexp, _) | (_, Signature::Float) => (FLOATS, None),
        (FExponent, _) => (FLOATS, Some(only(I32))),
        (FConvert, _) => (FLOATS, Some(FLOATS)),
        (FConvertRtz, _) => (only(F32), Some(only(F16))),
        (FToU | FToS, _) => (FLOATS, Some(INTS)),
        (UToF | SToF, _) => (INTS, Some(FLOATS)),
        (_, Signature::Convert) => (INTS, Some(INTS)),
        (_, Signature::ToI32) => (INTS, Some(only(I32))),
        (_, Signature::FloatCompare) => (FLOATS, Some(only(Bool))),
        (_, Signature::IntCompare) => (INTS, Some(only(Bool))),
        (_, Signature::Bits) => (INTS | only(Bool), None),
        (_, Signature::Select) => (u8::MAX, None),
        _ => (INTS, None),
    }
}

fn unify(rule: &mut Rule, a: usize, b: usize) {
    let (a, b) = (rule.nodes[a].class, rule.nodes[b].class);
    rule.nodes.iter_mut().filter(|node| node.class == a.max(b)).for_each(|node| node.class = a.min(b));
}

pub fn infer(rule: &mut Rule) -> Result<()> {
    rule.nodes.iter_mut().enumerate().for_each(|(index, node)| node.class = index);
    unify(rule, 0, rule.replacement);
    for index in 0..rule.nodes.len() {
        unify(rule, index, rule.definition(index));
        match rule.nodes[index].shape {
            Shape::Alu(alu) => constrain(rule, index, alu),
            Shape::Int(0 | -1) => rule.nodes[index].types &= !FLOATS,
            Shape::Int(_) => rule.nodes[index].types &= INTS,
            Shape::Float(_) => rule.nodes[index].types &= FLOATS,
            _ => {}
        }
    }
    for index in 0..rule.nodes.len() {
        let class = rule.nodes[index].class;
        let types = class_types(rule, class);
        rule.nodes[index].types = types;
        if types == 0 {
            return Err("the types do not fit".into());
        } else if class >= rule.replacement && types.count_ones() > 1 {
            return Err("a type in the replacement is open; give it a suffix".into());
        }
    }
    Ok(())
}

/// Whether the rule asks more of the pattern's types than its operations do, so that a match must look at them.
pub fn restricts(rule: &Rule) -> bool {
    let mut bare = rule.clone();
    bare.nodes.truncate(rule.replacement);
    bare.nodes.iter_mut().enumerate().for_each(|(index, node)| (node.class, node.types) = (index, u8::MAX));
    for index in 0..rule.replacement {
        unify(&mut bare, index, rule.definition(index));
        if let Shape::Alu(alu) = rule.nodes[index].shape {
            constrain(&mut bare, index, alu);
        }
    }
    let differs = |(bare_node, node): (&Node, &Node)| {
        bare_node.class != node.class || class_types(&bare, bare_node.class) != node.types
    };
    bare.nodes.iter().zip(&rule.nodes).any(differs)
}

fn class_types(rule: &Rule, class: usize) -> u8 {
    rule.nodes.iter().filter(|node| node.class == class).fold(u8::MAX, |all, node| all & node.types)
}

fn constrain(rule: &mut Rule, index: usize, alu: Alu) {
    let (source, result) = signature(alu);
    let mut data = rule.nodes[index].operands.clone();
    match alu.signature() {
        Signature::Select => {
            rule.nodes[data.start].types &= only(Bool);
            data.start += 1;
        }
        Signature::Counted(count) => {
            let counts = data.start + usize::from(count)..data.end;
            data.end = counts.start;
            rule.nodes[counts].iter_mut().for_each(|node| node.types &= only(I32));
        }
        _ => {}
    }
    rule.nodes[data.start].types &= source;
    data.clone().for_each(|operand| unify(rule, data.start, operand));
    match result {
        Some(types) => rule.nodes[index].types &= types,
        None => unify(rule, index, data.start),
    }
}
