//! From a line of text to rules.

use std::collections::VecDeque;

use prismc_ir::{Alu, Flags, Scalar};

use super::{Node, Result, Rule, Shape, types};

/// The tables give each node of a pattern one bit of a `u16`.
const MOST_NODES: usize = u16::BITS as usize;

/// A node that still owns its operands.
struct Term(Node, Vec<Term>);

pub fn parse(place: &str, line: &str) -> Result<Vec<Rule>> {
    let (line, condition) = line.split_once(" if ").map_or((line, None), |(rule, rest)| (rule, Some(rest.trim())));
    let (head, body) = line.split_at(line.find('(').ok_or("a rule needs a pattern in parentheses")?);
    let (mut scopes, mut freedoms, mut keeps_no_wrap) = (Vec::new(), Flags::empty(), false);
    for word in head.split([' ', '[', ']']).filter(|word| !word.is_empty()) {
        match word {
            "main" | "late" | "machine" | "vector" => scopes.push(word.to_owned()),
            "keeps_no_wrap" => keeps_no_wrap = true,
            _ => freedoms |= Flags::from_name(&word.to_uppercase()).ok_or(format!("`{word}` is no scope or flag"))?,
        }
    }
    let tokens = tokenize(body)?;
    let count = tokens.iter().map(|token| alternatives(token).len()).max().unwrap_or(1);
    let rule = |choice: usize| {
        let pick = |token| match alternatives(token)[..] {
            [only] => Ok(only),
            ref all if all.len() == count => Ok(all[choice]),
            _ => Err(format!("`{token}` should have {count} alternatives")),
        };
        let mut tokens = tokens.iter().copied().map(pick).collect::<Result<VecDeque<_>>>()?;
        let pattern = term(&mut tokens, None)?;
        let (Shape::Alu(root), Some("=>")) = (&pattern.0.shape, tokens.pop_front()) else {
            return Err("expected `=>` after the pattern".to_owned());
        };
        let replacement = term(&mut tokens, Some(*root))?;
        if let Some(extra) = tokens.front() {
            return Err(format!("unexpected `{extra}` after the replacement"));
        }
        let mut nodes = Vec::new();
        flatten(pattern, &mut nodes);
        // One `#` is enough for all uses of a name.
        let constants: Vec<_> = nodes.iter().filter(|node| node.shape == Shape::Constant).cloned().collect();
        for node in nodes.iter_mut().filter(|node| constants.iter().any(|constant| constant.name == node.name)) {
            node.shape = Shape::Constant;
        }
        let start = nodes.len();
        flatten(replacement, &mut nodes);
        let (place, scopes, condition) = (place.to_owned(), scopes.clone(), condition.map(str::to_owned));
        check(Rule { place, scopes, freedoms, keeps_no_wrap, nodes, replacement: start, condition })
    };
    (0..count).map(rule).collect()
}

fn check(rule: Rule) -> Result<Rule> {
    for (index, node) in rule.nodes.iter().enumerate() {
        match (&node.shape, &node.name) {
            (Shape::Computed(_), _) if index < rule.replacement => return Err("a pattern cannot compute".into()),
            (_, Some(name)) if rule.find(name).is_none() => return Err(format!("`{name}` is not in the pattern")),
            _ => {}
        }
    }
    if rule.replacement > MOST_NODES { Err(format!("a pattern can have {MOST_NODES} nodes")) } else { Ok(rule) }
}

fn alternatives(token: &str) -> Vec<&str> {
    if token.starts_with('{') { vec![token] } else { token.split('|').collect() }
}

/// Parentheses, words, `:suffixes` and `{expressions}`.
fn tokenize(mut text: &str) -> Result<Vec<&str>> {
    let mut tokens = Vec::new();
    while let Some(first) = text.trim_start().chars().next() {
        text = text.trim_start();
        let length = match first {
            '(' | ')' | '@' => 1,
            '{' => text.find('}').ok_or("`{` is not closed")? + 1,
            _ => text[1..].find([' ', '(', ')', ':', '@']).map_or(text.len(), |end| end + 1),
        };
        tokens.push(&text[..length]);
        text = &text[length..];
    }
    Ok(tokens)
}

/// `root` is the pattern's outermost operation, which a replacement may call `same`.
fn term(tokens: &mut VecDeque<&str>, root: Option<Alu>) -> Result<Term> {
    let mut next = || tokens.pop_front().ok_or("the line ends early");
    let (token, mut types, mut name) = (next()?, u8::MAX, None);
    let shape = match token {
        "(" => {
            let word = next()?;
            let alu = root.filter(|_| word == "same").or(Alu::from_name(word)).filter(|alu| alu.is_componentwise());
            Shape::Alu(alu.ok_or(format!("`{word}` is no component-wise operation"))?)
        }
        "true" | "false" => {
            types = types::only(Scalar::Bool);
            Shape::Int(-i64::from(token == "true"))
        }
        _ if token.starts_with('{') => Shape::Computed(token.trim_matches(['{', '}']).to_owned()),
        _ if token.starts_with(|first: char| first == '-' || first.is_ascii_digit()) => {
            let int = token.strip_prefix("0x").map_or(token.parse(), |hex| i64::from_str_radix(hex, 16));
            int.map(Shape::Int).or(token.parse().map(Shape::Float)).map_err(|_| format!("`{token}` is no number"))?
        }
        _ if token.trim_start_matches('#').chars().all(char::is_alphanumeric) => {
            name = Some(token.trim_start_matches('#').to_owned());
            if token.starts_with('#') { Shape::Constant } else { Shape::Variable }
        }
        _ => return Err(format!("unexpected `{token}`")),
    };
    if tokens.front() == Some(&"@") {
        tokens.pop_front();
        let Term(node, operands) = term(tokens, root)?;
        return Ok(Term(Node { name, ..node }, operands));
    }
    let mut once = false;
    while let Some(suffix) = tokens.front().and_then(|token| token.strip_prefix(':')) {
        match suffix {
            "once" => once = true,
            "int" => types &= types::INTS,
            "float" => types &= types::FLOATS,
            _ => types &= types::only(Scalar::from_name(suffix).ok_or(format!("`{suffix}` is no type"))?),
        }
        tokens.pop_front();
    }
    let mut operands = Vec::new();
    if let Shape::Alu(alu) = shape {
        operands = (0..alu.arity()).map(|_| term(tokens, root)).collect::<Result<_>>()?;
        if tokens.pop_front() != Some(")") {
            return Err(format!("`{alu}` takes {} operands", alu.arity()));
        }
    }
    Ok(Term(Node { shape, name, once, operands: 0..0, types, class: 0 }, operands))
}

fn flatten(term: Term, nodes: &mut Vec<Node>) {
    let mut queue = VecDeque::from([term]);
    while let Some(Term(node, operands)) = queue.pop_front() {
        let first = nodes.len() + 1 + queue.len();
        nodes.push(Node { operands: first..first + operands.len(), ..node });
        queue.extend(operands);
    }
}
