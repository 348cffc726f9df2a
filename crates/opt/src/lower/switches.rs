//! Turns each `switch` into a chain of `if`s.
//!
//! ```text
//! r = switch x case(1, 2) { exit (a) }         r = if x - 1 < 2 { exit (a) } else {
//!     case(7) { exit (b) }               =>          s = if x == 7 { exit (b) } else { exit (c) }
//!     default { exit (c) }                           exit (s) }
//! ```
//!
//! Each arm leaves the nearest `if`, so that cheap arms can be flattened. A long chain would nest too deeply, so its
//! tests follow each other in one scope instead.

use prismc_ir::{Alu, Block, Function, IdVec, Op, RegionId, RegionKind, Type, Value};

use super::editor::Editor;

const MOST_NESTED_ARMS: usize = 24;
/// Of all the chains around any one place, since the stack is sized for the nesting of the input.
const MOST_ADDED_LEVELS: usize = 64;

/// An arm other than the default, with its values in rising order.
struct Case {
    arm: Block,
    values: Vec<u64>,
}

pub(super) fn lower(func: &mut Function) {
    if func.regions.iter().any(|region| matches!(region.kind, RegionKind::Switch(_))) {
        let exits = func.regions.ids().collect::<Vec<_>>().into();
        Lowering { func, exits, added_levels: 0 }.block(Function::BODY);
    }
}

struct Lowering<'a> {
    func: &'a mut Function,
    /// For each old region, what an exit from it in the present arm leaves instead.
    exits: IdVec<RegionId, RegionId>,
    added_levels: usize,
}

impl Lowering<'_> {
    fn block(&mut self, block: Block) {
        let mut code = Vec::with_capacity(self.func.blocks[block].len());
        for value in std::mem::take(&mut self.func.blocks[block]) {
            match self.func[value].op {
                Op::Exit(region) => self.func.insts[value].op = Op::Exit(self.exits[region]),
                Op::Region(region) => match self.take_cases(region) {
                    Some((cases, default)) if self.may_nest(cases.len()) => {
                        self.added_levels += cases.len() - 1;
                        code.extend(self.nest(value, region, &cases, default));
                        self.added_levels -= cases.len() - 1;
                        continue;
                    }
                    Some((cases, default)) => self.line_up(value, region, &cases, default),
                    None => self.func.regions[region].arms.clone().into_iter().for_each(|arm| self.block(arm)),
                },
                _ => {}
            }
            code.push(value);
        }
        self.func.blocks[block] = code;
    }

    fn may_nest(&self, cases: usize) -> bool {
        (1..=MOST_NESTED_ARMS).contains(&cases) && self.added_levels + cases <= MOST_ADDED_LEVELS
    }

    /// Empties a switch, and gives the arms that can run.
    fn take_cases(&mut self, region: RegionId) -> Option<(Vec<Case>, Block)> {
        let region = &mut self.func.regions[region];
        let RegionKind::Switch(pairs) = &mut region.kind else { return None };
        let default = region.arms.pop()?;
        let mut cases: Vec<Case> = region.arms.drain(..).map(|arm| Case { arm, values: Vec::new() }).collect();
        pairs.sort_unstable();
        for &(value, arm) in pairs.iter() {
            cases.get_mut(arm as usize).into_iter().for_each(|case| case.values.push(value));
        }
        cases.retain(|case| !case.values.is_empty());
        Some((cases, default))
    }

    /// The code that replaces the switch, whose region becomes the outermost `if`.
    fn nest(&mut self, inst: Value, region: RegionId, cases: &[Case], default: Block) -> Vec<Value> {
        let (selector, pos) = (self.func.args(inst)[0], self.func[inst].pos);
        let types: Vec<Type> = self.func.regions[region].results.iter().map(|&result| self.func.ty(result)).collect();
        let mut chain = vec![region];
        chain.extend(cases[1..].iter().map(|_| Editor::new(self.func, pos).new_if(&types)));
        for (case, &link) in cases.iter().zip(&chain) {
            self.exits[region] = link;
            self.block(case.arm);
        }
        self.block(default);

        self.func.regions[region].kind = RegionKind::If;
        let mut editor = Editor::new(self.func, pos);
        let mut otherwise = default;
        for (index, case) in cases.iter().enumerate().rev() {
            let link = chain[index];
            let condition = is_one_of(&mut editor, selector, &case.values);
            editor.func.regions[link].arms.extend([case.arm, otherwise]);
            editor.effect(Op::Region(link), &[condition]);
            if index > 0 {
                let results = editor.func.regions[link].results.clone();
                editor.effect(Op::Exit(chain[index - 1]), &results);
                otherwise = editor.take_block();
            }
        }
        editor.take()
    }

    /// Makes the switch a scope of tests, with the default at its end.
    fn line_up(&mut self, inst: Value, region: RegionId, cases: &[Case], default: Block) {
        cases.iter().for_each(|case| self.block(case.arm));
        self.block(default);
        let (selector, pos) = (self.func.args(inst)[0], self.func[inst].pos);
        let mut editor = Editor::new(self.func, pos);
        for case in cases {
            let (condition, test) = (is_one_of(&mut editor, selector, &case.values), editor.new_if(&[]));
            editor.guard(test, condition, case.arm);
        }
        let tests = editor.take();
        self.func.blocks[default].splice(..0, tests);
        self.func.set_args(inst, &[]);
        self.func.regions[region].kind = RegionKind::Scope;
        self.func.regions[region].arms.push(default);
    }
}

/// One comparison for each run of consecutive values.
fn is_one_of(editor: &mut Editor, selector: Value, values: &[u64]) -> Value {
    let scalar = editor.func.ty(selector).scalar;
    let mut found = None;
    for run in values.chunk_by(|a, b| a + 1 == *b) {
        let first = editor.constant(scalar, run[0]);
        let is_in_run = if run.len() == 1 {
            editor.alu(Alu::IEq, &[selector, first])
        } else {
            let distance = editor.alu(Alu::ISub, &[selector, first]);
            let last = editor.constant(scalar, run.len() as u64 - 1);
            editor.alu(Alu::UGe, &[last, distance])
        };
        found = Some(found.map_or(is_in_run, |earlier| editor.alu(Alu::Or, &[earlier, is_in_run])));
    }
    found.expect("a case has a value")
}
