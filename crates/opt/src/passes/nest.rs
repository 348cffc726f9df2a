//! The part of `simplify-regions` that turns early exits into plain nesting.
//!
//! ```text
//! scope {                                  scope {
//!   if c { f(); exit scope (a) }     =>      r = if c { f(); exit (a) } else { g(); exit (b) }
//!   g(); exit scope (b)                      exit scope (r)
//! }                                        }
//! ```
//!
//! The next sweep drops the scope, and `flatten` may then drop the branch. The same goes for an early `continue`.

use prismc_ir::{Block, Flags, Function, IdVec, Op, RegionId, RegionKind, Type, Value};
use smallvec::SmallVec;

use super::{edit, first_turn};
use crate::emitter::Values;

/// With more jumps than this to one place, deep nesting costs more than the jumps do.
const MAX_JUMPS: usize = 5;
/// Code that is this deep gets no deeper, since the stack is sized for the nesting of the input.
const MAX_DEPTH: usize = 128;

/// Returns whether a sweep would now simplify some region.
pub(crate) fn run(func: &mut Function) -> bool {
    let mut jumps: IdVec<RegionId, Jumps> = IdVec::filled(func.regions.len(), Jumps::default());
    func.walk(Function::BODY, &mut |value| match func[value].op {
        Op::Exit(region) => jumps[region].exits += 1,
        Op::Continue(region) => {
            jumps[region].continues += 1;
            jumps[region].last_continue = value;
        }
        _ => {}
    });
    // The sweep that found out that a parameter never changes had already copied the loop.
    let has_idle_parameter = jumps.pairs().any(|(region, jumps)| {
        let params = &func.regions[region].params;
        jumps.continues == 1 && func.args(jumps.last_continue).iter().zip(params).any(|(arg, param)| arg == param)
    });
    let mut nester = Nester { func, jumps, changed: has_idle_parameter };
    nester.block(Function::BODY, 0);
    nester.changed
}

/// How many jumps a region has.
#[derive(Clone, Copy, Default)]
struct Jumps {
    exits: usize,
    continues: usize,
    last_continue: Value,
}

struct Nester<'a> {
    func: &'a mut Function,
    jumps: IdVec<RegionId, Jumps>,
    changed: bool,
}

impl Nester<'_> {
    fn block(&mut self, block: Block, depth: usize) {
        let last = self.func.terminator(block);
        let jump = self.func[last].op;
        let is_candidate = match jump {
            _ if depth >= MAX_DEPTH => false,
            Op::Exit(region) => (2..=MAX_JUMPS).contains(&self.jumps[region].exits),
            Op::Continue(region) => (2..=MAX_JUMPS).contains(&self.jumps[region].continues),
            _ => false,
        };
        for position in 0..self.func.blocks[block].len() {
            let inst = self.func.blocks[block][position];
            let Op::Region(region) = self.func[inst].op else { continue };
            if self.func.regions[region].kind == RegionKind::Loop {
                self.changed |= first_turn::pass_first_values(self.func, inst, region);
            }
            let absorbed = is_candidate && self.absorb_rest(block, position, region);
            for index in 0..self.func.regions[region].arms.len() {
                self.block(self.func.regions[region].arms[index], depth + 1);
            }
            if absorbed {
                self.changed = true;
                return self.share_jump(block, region);
            }
        }
    }

    /// Moves what follows an `if` into its arms, if both then end with the block's own jump and there is a gain.
    fn absorb_rest(&mut self, block: Block, position: usize, region: RegionId) -> bool {
        let func = &mut *self.func;
        let (data, last) = (&func.regions[region], func.terminator(block));
        if data.kind != RegionKind::If {
            return false;
        }
        let (arms, jump) = ([data.arms[0], data.arms[1]], func[last].op);
        let ends = arms.map(|arm| func[func.terminator(arm)].op);
        if let Some(leaving) = ends.iter().position(|&end| end == jump) {
            let staying = arms[1 - leaving];
            if ends[1 - leaving] != Op::Exit(region) || self.jumps[region].exits != 1 || !data.results.is_empty() {
                return false;
            }
            let rest = func.blocks[block].split_off(position + 1);
            func.blocks[staying].pop();
            func.blocks[staying].extend(rest);
            return true;
        }
        let is_last = position + 2 == func.blocks[block].len();
        if !is_last || ends != [Op::Exit(region); 2] || self.jumps[region].exits != 2 {
            return false;
        }
        if !arms.iter().any(|&arm| leaves_early(func, arm, jump)) {
            return false;
        }
        for end in arms.map(|arm| func.terminator(arm)) {
            let passed = |&arg: &Value| match func[arg].op {
                Op::Result(from, index) if from == region => func.args(end)[index as usize],
                _ => arg,
            };
            let args: Values = func.args(last).iter().map(passed).collect();
            edit::redefine(func, end, jump, Type::VOID, &args);
        }
        func.regions[region].results.clear();
        func.blocks[block].pop();
        true
    }

    /// Makes the one jump with which both arms end follow the `if`.
    fn share_jump(&mut self, block: Block, region: RegionId) {
        let func = &mut *self.func;
        let ends = [0, 1].map(|arm| func.terminator(func.regions[region].arms[arm]));
        let types: SmallVec<[Type; 8]> = func.args(ends[0]).iter().map(|&arg| func.ty(arg)).collect();
        let results: Values = types.into_iter().map(|ty| edit::add_result(func, region, ty)).collect();
        let shared = func.create(func[ends[1]].op, Type::VOID, Flags::empty(), &results, func[ends[1]].pos);
        func.blocks[block].push(shared);
        ends.into_iter().for_each(|end| func.insts[end].op = Op::Exit(region));
    }
}

/// Whether a block has an `if` with an arm that ends with `jump`, perhaps inside the `if` that comes last.
fn leaves_early(func: &Function, block: Block, jump: Op) -> bool {
    let values = &func.blocks[block];
    values.iter().enumerate().any(|(position, &value)| match func[value].op {
        Op::Region(region) if func.regions[region].kind == RegionKind::If => {
            let is_last = position + 2 == values.len();
            let leaves =
                |&arm: &Block| func[func.terminator(arm)].op == jump || is_last && leaves_early(func, arm, jump);
            func.regions[region].arms.iter().any(leaves)
        }
        _ => false,
    })
}
