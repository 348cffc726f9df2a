//! The rule compiler: parses each line, infers its types, and sorts all commuted forms into a decision tree.
//! `rules/README.md` describes the notation.

mod parse;
mod print;
mod tree;
mod types;

use std::ops::Range;

use prismc_ir::{Alu, Flags};

pub use print::print;

type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Alu(Alu),
    /// A name for any value; in a replacement, for what the pattern bound to it.
    Variable,
    /// A name for any constant.
    Constant,
    Int(i64),
    Float(f64),
    /// A Rust expression that gives a constant.
    Computed(String),
}

/// One node of a pattern or a replacement.
#[derive(Clone, Debug)]
pub struct Node {
    pub shape: Shape,
    pub name: Option<String>,
    once: bool,
    /// Indices into [`Rule::nodes`].
    pub operands: Range<usize>,
    /// One bit for each `Scalar` that it may have.
    pub types: u8,
    /// The first node that must have the same type.
    pub class: usize,
}

#[derive(Clone)]
pub struct Rule {
    /// The file and line.
    pub place: String,
    /// Which of `main`, `late`, `machine` and `vector` the line starts with.
    scopes: Vec<String>,
    freedoms: Flags,
    pub keeps_no_wrap: bool,
    /// The pattern and then the replacement, each breadth first.
    pub nodes: Vec<Node>,
    /// Where the replacement starts.
    pub replacement: usize,
    pub condition: Option<String>,
}

impl Rule {
    fn pattern(&self) -> &[Node] {
        &self.nodes[..self.replacement]
    }

    fn has_scope(&self, word: &str) -> bool {
        self.scopes.iter().any(|scope| scope == word)
    }

    /// The first node of the pattern with this name.
    fn find(&self, name: &str) -> Option<usize> {
        self.pattern().iter().position(|node| node.name.as_deref() == Some(name)).or((name == "root").then_some(0))
    }

    /// The node that gave a name to this one, which may be itself.
    pub fn definition(&self, index: usize) -> usize {
        self.nodes[index].name.as_deref().and_then(|name| self.find(name)).unwrap_or(index)
    }

    /// Whether a node is known to be a constant.
    fn is_constant(&self, index: usize) -> bool {
        let node = &self.nodes[self.definition(index)];
        match node.shape {
            Shape::Alu(_) => node.operands.clone().all(|operand| self.is_constant(operand)),
            Shape::Variable => false,
            _ => true,
        }
    }
}

/// The rules on one line: none for a comment, and one for each alternative.
pub fn read_line(place: &str, line: &str) -> Result<Vec<Rule>> {
    if line.trim().is_empty() || line.starts_with('#') {
        return Ok(Vec::new());
    }
    let mut rules = parse::parse(place, line)?;
    rules.iter_mut().try_for_each(types::infer)?;
    Ok(rules)
}
