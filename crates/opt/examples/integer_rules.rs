//! Prints, as JSON lines for `tools/checks/rule-proofs`, the rules without floats in the given files, and samples of
//! what their operations compute in the reference evaluator.

#[allow(dead_code, unused_imports, reason = "only the build script prints the tables")]
#[path = "../rule_compiler/mod.rs"]
mod rule_compiler;

use std::collections::BTreeSet;
use std::error::Error;

use prismc_ir::{Alu, Scalar, eval};
use rule_compiler::{Node, Rule, Shape};
use serde_json::json;

const SAMPLES: usize = 24;

fn widths(node: &Node) -> impl Iterator<Item = Scalar> {
    let is_allowed = |scalar: &Scalar| u16::from(node.types) >> *scalar as u8 & 1 != 0;
    [Scalar::Bool, Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64].into_iter().filter(is_allowed)
}

fn bits(scalar: Scalar) -> u32 {
    scalar.mask().count_ones()
}

fn print_rule(rule: &Rule) {
    let node = |(index, node): (usize, &Node)| {
        let (kind, detail) = match &node.shape {
            _ if rule.definition(index) != index => ("same", json!(rule.definition(index))),
            Shape::Alu(alu) => ("operation", json!(alu.to_string())),
            Shape::Variable => ("variable", json!(null)),
            Shape::Constant => ("constant", json!(null)),
            Shape::Int(number) => ("literal", json!(number)),
            Shape::Computed(text) => ("computed", json!(text)),
            Shape::Float(_) => unreachable!("the rule has no floats"),
        };
        json!({
            "kind": kind, "detail": detail, "name": node.name, "operands": Vec::from_iter(node.operands.clone()),
            "type_class": node.class, "widths": Vec::from_iter(widths(node).map(bits)),
        })
    };
    let nodes = Vec::from_iter(rule.nodes.iter().enumerate().map(node));
    let Rule { place, replacement, condition, keeps_no_wrap, .. } = rule;
    let fields = json!({
        "place": place, "nodes": nodes, "replacement": replacement, "condition": condition, "keeps_no_wrap": keeps_no_wrap,
    });
    println!("{}", json!({ "rule": fields }));
}

fn print_samples(alu: Alu, result: Scalar, operands: &[Scalar], rng: &mut fastrand::Rng) {
    for _ in 0..SAMPLES {
        let mut args = [0; 4];
        for (arg, scalar) in args.iter_mut().zip(operands) {
            let edges =
                [0, 1, u64::MAX, scalar.mask() / 2, scalar.mask() / 2 + 1, rng.u64(..66), rng.u64(..9), rng.u64(..)];
            *arg = edges[rng.usize(..edges.len())] & scalar.mask();
        }
        let is_defined = !eval::is_undefined(alu, result, operands[0], args);
        let value = is_defined.then(|| eval::scalar(alu, result, operands[0], args));
        let operands = Vec::from_iter(operands.iter().zip(args).map(|(&scalar, arg)| (arg, bits(scalar))));
        let fields =
            json!({ "operation": alu.to_string(), "operands": operands, "width": bits(result), "value": value });
        println!("{}", json!({ "sample": fields }));
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut rules = Vec::new();
    for path in std::env::args().skip(1) {
        for (index, line) in std::fs::read_to_string(&path)?.lines().enumerate() {
            rules.extend(rule_compiler::read_line(&format!("{path}:{}", index + 1), line)?);
        }
    }
    rules.retain(|rule| rule.nodes.iter().all(|node| widths(node).next().is_some()));
    rules.iter().for_each(print_rule);

    let (mut rng, mut sampled) = (fastrand::Rng::with_seed(1), BTreeSet::new());
    for (rule, node) in rules.iter().flat_map(|rule| rule.nodes.iter().map(move |node| (rule, node))) {
        let Shape::Alu(alu) = node.shape else { continue };
        for result in widths(node) {
            let mut classes = std::collections::BTreeMap::from([(node.class, result)]);
            let scalar = |operand: &Node| {
                let any = rng.choice(Vec::from_iter(widths(operand))).expect("the rule has no floats");
                *classes.entry(operand.class).or_insert(any)
            };
            let operands = Vec::from_iter(rule.nodes[node.operands.clone()].iter().map(scalar));
            if sampled.insert((alu as u8, result as u8, operands[0] as u8)) {
                print_samples(alu, result, &operands, &mut rng);
            }
        }
    }
    Ok(())
}
