//! What the regions become, and which of their parameters can be held once.
//!
//! The hardware has `if` and `else`, and loops that `break` and `cont` leave one level at a time. Nothing jumps out of
//! other regions, so what follows an early exit goes in an `else`.
//!
//! ```text
//! scope ^0 { if a { exit ^0 }; x; if b { exit ^0 }; y }    =>    if a {} else { x; if b {} else { y } }
//! ```

use prismc_ir::{Block, Builtin, Function, IdVec, Op, Place, RegionId, RegionKind, Shader, Slot, Space, Value};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Form {
    /// It is left only at the ends of its arms, by jumps to loops, or from its [leaving arm](Shapes::leaving_arm).
    #[default]
    Plain,
    /// Lanes leave it early, or pass through its end on their way out of another. What they skip goes in an `else`.
    Nested,
    Loop,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    pub form: Form,
    /// The regions around it.
    depth: u32,
    continues: u32,
}

pub(super) struct Shapes {
    pub regions: IdVec<RegionId, Shape>,
    /// Whether a value may need a dword for each lane. It errs towards yes, and is worked out only if there is a loop.
    pub varies: IdVec<Value, bool>,
}

impl Shapes {
    pub fn new(shader: &Shader) -> Self {
        let func = &shader.func;
        let regions = IdVec::filled(func.regions.len(), Shape::default());
        let mut shapes = Self { regions, varies: IdVec::filled(func.insts.len(), false) };
        shapes.find_jumps(func, Function::BODY, None);
        if shapes.regions.iter().any(|shape| shape.form == Form::Loop) {
            while shapes.spread(shader, Function::BODY) {}
        }
        shapes
    }

    /// Gives the least depth of a region other than a loop that something in the block exits from.
    fn find_jumps(&mut self, func: &Function, block: Block, owner: Option<RegionId>) -> u32 {
        let (depth, mut outermost) = (owner.map_or(0, |owner| self.regions[owner].depth + 1), u32::MAX);
        for &value in &func.blocks[block] {
            match func[value].op {
                Op::Region(id) => {
                    let region = &func.regions[id];
                    self.regions[id].depth = depth;
                    self.regions[id].form = if region.kind == RegionKind::Loop { Form::Loop } else { Form::Plain };
                    let inside =
                        region.arms.iter().map(|&arm| self.find_jumps(func, arm, Some(id))).fold(u32::MAX, u32::min);
                    if inside < depth && self.leaving_arm(func, id).is_none() {
                        self.nest(id);
                    }
                    outermost = outermost.min(inside);
                }
                Op::Exit(id) if Some(id) != owner && self.regions[id].form != Form::Loop => {
                    self.nest(id);
                    outermost = outermost.min(self.regions[id].depth);
                }
                Op::Continue(id) => self.regions[id].continues += 1,
                _ => {}
            }
        }
        outermost
    }

    fn nest(&mut self, id: RegionId) {
        if self.regions[id].form == Form::Plain {
            self.regions[id].form = Form::Nested;
        }
    }

    /// Whether lanes get from the end of an arm to the end of its region without a jump.
    pub fn falls_through(&self, func: &Function, id: RegionId, arm: Block) -> bool {
        self.regions[id].form == Form::Plain && func[func.terminator(arm)].op == Op::Exit(id)
    }

    /// The arm of an `if` whose lanes all jump away, so that the other arm needs no `else` and can follow the `endif`.
    pub fn leaving_arm(&self, func: &Function, id: RegionId) -> Option<usize> {
        let arms = &func.regions[id].arms;
        if func.regions[id].kind != RegionKind::If || self.regions[id].form != Form::Plain {
            return None;
        }
        match [0, 1].map(|side| self.falls_through(func, id, arms[side])) {
            [true, true] => None,
            [true, false] => Some(1),
            [false, true] => Some(0),
            // A `continue` is free where it comes last.
            _ => Some(usize::from(matches!(func[func.terminator(arms[0])].op, Op::Continue(_) | Op::Unreachable))),
        }
    }

    /// Whether all lanes that go round a loop again do so together, at the end of its code.
    fn continues_at_end(&self, func: &Function, id: RegionId) -> bool {
        let mut block = func.regions[id].arms[0];
        while let [.., last, _] = func.blocks[block][..]
            && let Op::Region(inner) = func[last].op
            && let Some(leaving) = self.leaving_arm(func, inner)
            && !self.falls_through(func, inner, func.regions[inner].arms[1 - leaving])
        {
            block = func.regions[inner].arms[1 - leaving];
        }
        self.regions[id].continues == 1 && func[func.terminator(block)].op == Op::Continue(id)
    }

    /// Marks what varies, and says whether a parameter was found to after it had been used.
    ///
    /// Results of regions always vary: DG2 pairs threads, and one runs the unmasked instructions of a branch that only
    /// the other takes.
    fn spread(&mut self, shader: &Shader, block: Block) -> bool {
        let (func, mut changed) = (&shader.func, false);
        for &value in &func.blocks[block] {
            let args = func.args(value);
            match func[value].op {
                Op::Region(id) => {
                    let region = &func.regions[id];
                    let is_irregular = !region.params.is_empty() && !self.continues_at_end(func, id);
                    for (&param, &first) in region.params.iter().zip(args) {
                        self.varies[param] |= is_irregular || self.varies[first];
                    }
                    region.results.iter().for_each(|&result| self.varies[result] = true);
                    region.arms.iter().for_each(|&arm| changed |= self.spread(shader, arm));
                }
                Op::Continue(id) => {
                    for (&param, &next) in func.regions[id].params.iter().zip(args) {
                        changed |= self.varies[next] && !std::mem::replace(&mut self.varies[param], true);
                    }
                }
                op => self.varies[value] = !keeps_uniform(shader, op) || args.iter().any(|&arg| self.varies[arg]),
            }
        }
        changed
    }
}

fn keeps_uniform(shader: &Shader, op: Op) -> bool {
    use Builtin::*;
    match op {
        Op::Alu(_) | Op::Vec | Op::Extract(_) | Op::Swizzle(_) => true,
        Op::Load(Place::Bytes { var, align, .. }) => align >= 4 && shader.vars[var].space != Space::Local,
        Op::Input(Slot::Builtin(builtin, _), ..) => matches!(builtin, WorkgroupId | NumWorkgroups | SubgroupId),
        _ => false,
    }
}
