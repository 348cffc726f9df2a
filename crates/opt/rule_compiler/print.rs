//! Prints the tables as Rust.

use prismc_ir::{Alu, Scalar, eval};

use super::tree::{Decision, Tree};
use super::{Node, Rule, Shape, types};

fn list(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    format!("&[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator))
}

pub fn print(rules: &[Rule]) -> String {
    let mut tree = Tree::default();
    // In the order of `RuleSet`.
    let sets: [fn(&Rule) -> bool; 4] = [
        |rule| !rule.has_scope("machine") && !rule.has_scope("late"),
        |rule| !rule.has_scope("vector") && !rule.has_scope("late"),
        |rule| !rule.has_scope("vector") && !rule.has_scope("main"),
        |rule| !rule.has_scope("vector") && rule.has_scope("late"),
    ];
    let roots = sets.map(|is_member| Alu::ALL.iter().map(|&alu| tree.add(rules, alu, is_member)).collect::<Vec<_>>());
    let (mut edges, mut forms) = (Vec::new(), Vec::new());
    let decision = |decision: &Decision| match decision {
        Decision::Try(leaf) => {
            forms.extend(leaf.iter().map(|(rule, swaps, equal)| format!("Form({rule}, {swaps}, {equal:?})")));
            format!("Decision::Try({}, {})", forms.len() - leaf.len(), leaf.len())
        }
        Decision::Test { path, edges: own, otherwise } => {
            let (mut kinds, first) = ([0u64; 3], edges.len());
            own.iter().for_each(|edge| kinds[usize::from(edge.0 / 64)] |= 1 << (edge.0 % 64));
            edges.extend([*otherwise].into_iter().chain(own.iter().map(|edge| edge.1)));
            format!("Decision::Test({path:?}, {kinds:?}, {first})")
        }
    };
    let decisions = list(tree.decisions.iter().map(decision), ",\n");
    format!(
        "pub static RULES: &[Rule] = {};\n\
         pub static ROOTS: [[u16; Alu::ALL.len()]; 4] = {roots:?};\n\
         pub static DECISIONS: &[Decision] = {decisions};\n\
         pub static EDGES: &[u16] = &{edges:?};\n\
         pub static FORMS: &[Form] = {};\n",
        list(rules.iter().map(print_rule), ",\n"),
        list(forms, ",\n")
    )
}

fn print_rule(rule: &Rule) -> String {
    let (mut numbers, mut steps, mut needs) = (0, Vec::new(), Vec::new());
    let condition = rule.condition.as_ref().map(|text| format!("Some(|m| {})", expression(rule, text, &mut numbers)));
    replacement(rule, rule.replacement, &mut steps, &mut needs, &mut numbers);
    format!(
        "Rule {{ #[cfg(test)] place: {:?}, #[cfg(test)] scopes: &{:?}, freedoms: Flags::from_bits_retain({}), \
         keeps_no_wrap: {}, restricts_types: {}, numbers: {numbers}, pattern: {}, condition: {}, needs: {}, replacement: {} }}",
        rule.place,
        rule.scopes,
        rule.freedoms.bits(),
        rule.keeps_no_wrap,
        types::restricts(rule),
        list((0..rule.replacement).map(|index| pattern_node(rule, index)), ", "),
        condition.as_deref().unwrap_or("None"),
        list(needs, ", "),
        list(steps, ", "),
    )
}

fn literal(shape: &Shape) -> String {
    match *shape {
        Shape::Int(number) => format!("Literal::Int({number})"),
        Shape::Float(number) => {
            format!(
                "Literal::Float(&{:?})",
                [Scalar::F16, Scalar::F32, Scalar::F64].map(|to| eval::from_f64(to, number))
            )
        }
        _ => unreachable!("{shape:?} is no literal"),
    }
}

fn pattern_node(rule: &Rule, index: usize) -> String {
    let Node { shape, once, operands, types, class, .. } = &rule.nodes[index];
    let shape = match shape {
        _ if rule.definition(index) != index => format!("Same({})", rule.definition(index)),
        Shape::Alu(alu) => format!("Alu(Alu::{alu:?}, {})", operands.start),
        Shape::Variable => "Any".to_owned(),
        Shape::Constant => "Constant".to_owned(),
        _ => format!("Literal({})", literal(shape)),
    };
    format!("Node {{ shape: Shape::{shape}, once: {once}, types: {types}, class: {class} }}")
}

fn type_of(rule: &Rule, index: usize) -> String {
    match &rule.nodes[index] {
        node if node.class < rule.replacement => format!("TypeOf::Node({})", node.class),
        node => format!("TypeOf::Fixed(Scalar::{:?})", Scalar::ALL[node.types.ilog2() as usize]),
    }
}

/// Appends the steps that build a node, and the new operations among them, which a machine target must have.
fn replacement(rule: &Rule, index: usize, steps: &mut Vec<String>, needs: &mut Vec<String>, numbers: &mut u16) {
    let (node, ty) = (&rule.nodes[index], type_of(rule, index));
    node.operands.clone().for_each(|operand| replacement(rule, operand, steps, needs, numbers));
    steps.push(match &node.shape {
        Shape::Variable | Shape::Constant => format!("Step::Matched({})", rule.definition(index)),
        Shape::Computed(text) => {
            let kind = if node.types & types::FLOATS == 0 { "Int" } else { "Float" };
            format!("Step::{kind}({ty}, |m| {})", expression(rule, text, numbers))
        }
        Shape::Alu(alu) => {
            let source = node.operands.start;
            let is_matched = |old: &Node| {
                old.shape == node.shape
                    && old.class == node.class
                    && rule.nodes[old.operands.start].class == rule.nodes[source].class
            };
            if !rule.is_constant(index) && !rule.pattern().iter().any(is_matched) {
                needs.push(format!("(Alu::{alu:?}, {}, {ty})", type_of(rule, source)));
            }
            format!("Step::Apply(Alu::{alu:?}, {ty})")
        }
        shape => format!("Step::Literal({ty}, {})", literal(shape)),
    });
}

/// Turns `name(a, b)` into a question about those nodes, and a constant's name into its number. `numbers` gets a bit for
/// each constant that is read so.
fn expression(rule: &Rule, mut text: &str, numbers: &mut u16) -> String {
    let mut rust = String::new();
    let word_end =
        |text: &str| text.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(text.len());
    while !text.is_empty() {
        let (word, rest) = text.split_at(word_end(text).max(1));
        text = rest;
        let call = rest.strip_prefix('(').and_then(|inside| inside.split_once(')'));
        let call = call.filter(|_| word_end(word) > 0 && !rust.ends_with('.'));
        let nodes = |names: &str| names.split(", ").map(|name| rule.find(name)).collect::<Option<Vec<_>>>();
        if let Some((nodes, after)) = call.and_then(|(names, after)| Some((nodes(names)?, after))) {
            if let [node] = nodes[..] {
                *numbers |= u16::from(rule.is_constant(node)) << node;
            }
            rust += &format!("m.{word}({})", format!("{nodes:?}").trim_matches(['[', ']']));
            text = after;
        } else if let Some(node) = rule.find(word).filter(|&node| rule.is_constant(node)) {
            *numbers |= 1 << node;
            rust += &format!("m.{}({node})", if rule.nodes[node].types & types::FLOATS == 0 { "int" } else { "float" });
        } else {
            rust += word;
        }
    }
    rust
}
