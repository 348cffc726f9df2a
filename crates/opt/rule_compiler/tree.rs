//! The decision tree. Each test looks at what defines one operand, or one operand's operand, and each leaf lists the
//! forms that are left, in the order of the files. Equal subtrees are shared.

use std::collections::{BTreeSet, HashMap};

use prismc_ir::Alu;

use super::{Rule, Shape};

/// An operation's kind is its number. Then come the constants that may be 0, 1 or -1, and the other constants.
const UNIT: u8 = Alu::ALL.len() as u8;
const CONSTANT: u8 = UNIT + 1;

/// An operand of the root, and perhaps one of its operands.
pub type Path = (u8, Option<u8>);

/// A rule with the first two operands of some nodes swapped.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Form {
    rule: usize,
    swaps: u16,
    equal: Option<[Path; 2]>,
    /// The kinds that it needs and that have not been seen yet. `UNIT` will do for `CONSTANT`.
    needs: Vec<(Path, u8)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Decision {
    /// Rules with their swaps, and two places that must hold the same value.
    Try(Vec<(usize, u16, Option<[Path; 2]>)>),
    Test {
        path: Path,
        edges: Vec<(u8, usize)>,
        otherwise: usize,
    },
}

#[derive(Default)]
pub struct Tree {
    /// The first is the empty leaf.
    pub decisions: Vec<Decision>,
    ids: HashMap<Decision, usize>,
    built: HashMap<Vec<Form>, usize>,
}

impl Tree {
    /// Adds the tree for the rules of a set that have this root.
    pub fn add(&mut self, rules: &[Rule], root: Alu, is_member: fn(&Rule) -> bool) -> usize {
        self.intern(Decision::Try(Vec::new()));
        let chosen =
            rules.iter().enumerate().filter(|(_, rule)| rule.nodes[0].shape == Shape::Alu(root) && is_member(rule));
        self.build(chosen.flat_map(|(index, rule)| forms(index, rule)).collect())
    }

    fn intern(&mut self, decision: Decision) -> usize {
        *self.ids.entry(decision).or_insert_with_key(|decision| {
            self.decisions.push(decision.clone());
            self.decisions.len() - 1
        })
    }

    fn build(&mut self, forms: Vec<Form>) -> usize {
        if let Some(&id) = self.built.get(&forms) {
            return id;
        }
        let needs = || forms.iter().flat_map(|form| &form.needs);
        // The root's operands come first, so a longer path is only followed through an operation that has it.
        let decision = match needs().map(|need| need.0).min_by_key(|path| (path.1.is_some(), *path)) {
            None => Decision::Try(forms.iter().map(|form| (form.rule, form.swaps, form.equal)).collect()),
            Some(path) => {
                let mut kinds: BTreeSet<u8> = needs().filter(|need| need.0 == path).map(|need| need.1).collect();
                if kinds.contains(&CONSTANT) {
                    kinds.insert(UNIT);
                }
                let edges =
                    kinds.into_iter().map(|kind| (kind, self.build(having(&forms, path, Some(kind))))).collect();
                Decision::Test { path, edges, otherwise: self.build(having(&forms, path, None)) }
            }
        };
        let id = self.intern(decision);
        self.built.insert(forms, id);
        id
    }
}

/// The forms that are still possible once `kind` has been seen at `path`.
fn having(forms: &[Form], path: Path, kind: Option<u8>) -> Vec<Form> {
    let fits = |needed: u8| kind == Some(needed) || (kind, needed) == (Some(UNIT), CONSTANT);
    let possible = forms.iter().filter(|form| form.needs.iter().all(|need| need.0 != path || fits(need.1)));
    let rest = |form: &Form| form.needs.iter().copied().filter(|need| need.0 != path).collect();
    possible.map(|form| Form { needs: rest(form), ..*form }).collect()
}

/// Whether swapping a node's first operands can make a match. The emitter puts a constant second.
fn is_worth_swapping(rule: &Rule, index: usize) -> bool {
    let first = rule.nodes[index].operands.start;
    let is_free = |operand: usize| {
        let node = &rule.nodes[operand];
        let words = rule.condition.iter().flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric()));
        let names = rule.pattern().iter().filter_map(|other| other.name.as_deref()).chain(words);
        node.shape == Shape::Variable && names.filter(|&name| Some(name) == node.name.as_deref()).count() == 1
    };
    matches!(rule.nodes[index].shape, Shape::Alu(alu) if alu.is_commutative())
        && !rule.is_constant(first + 1)
        && !(is_free(first) && is_free(first + 1))
}

fn forms(index: usize, rule: &Rule) -> Vec<Form> {
    let mut choices = vec![0u16];
    for node in (0..rule.replacement).filter(|&node| is_worth_swapping(rule, node)) {
        choices.extend(choices.clone().into_iter().map(|swaps| swaps | 1 << node));
    }
    let form = |swaps: u16| {
        let operands = |node: usize| {
            let swap = (swaps >> node & 1) as u8;
            (0..)
                .zip(rule.nodes[node].operands.clone())
                .map(move |(at, node)| (if at < 2 { at ^ swap } else { at }, node))
        };
        let need = |path: Path, node: usize| match rule.nodes[node].shape {
            Shape::Alu(alu) => Some((path, alu as u8)),
            Shape::Int(-1..=1) | Shape::Float(-1.0 | 0.0 | 1.0) => Some((path, UNIT)),
            _ => rule.is_constant(node).then_some((path, CONSTANT)),
        };
        let mut places: Vec<(Path, usize)> = Vec::new();
        for (outer, node) in operands(0) {
            places.push(((outer, None), node));
            places.extend(operands(node).map(|(inner, node)| ((outer, Some(inner)), node)));
        }
        let equal = places.iter().find_map(|&(path, node)| {
            let first = places.iter().find(|other| other.1 != node && other.1 == rule.definition(node))?;
            Some([first.0, path])
        });
        Form {
            rule: index,
            swaps,
            equal,
            needs: places.into_iter().filter_map(|(path, node)| need(path, node)).collect(),
        }
    };
    choices.into_iter().map(form).collect()
}
