//! `sink`: computes values as late as that is free, so that fewer are live and branches skip more.
//!
//! ```text
//! u = load @uniforms[0]                 f()
//! a = x * 2                      =>     if c { g(x * 2) }
//! f()                                   h(load @uniforms[0])
//! if c { g(a) }; h(u)
//! ```
//!
//! A backward walk picks each value's block, never one in a loop that it was outside of. A forward walk then holds
//! back the values that change blocks, and the cheap ones, until they are first used. Convergent operations stay,
//! and the operands of derivatives stay outside the branches that they were outside of.

use prismc_ir::{Block, Function, IdVec, Op, RegionKind, Scalar, Shader, Space, Stage, Value};

use super::cost::registers;
use crate::TargetOptions;
use crate::aliasing::Aliasing;

/// How many more registers may be live in a block because values have left it for its branches.
const SLACK: i32 = 2;

pub(crate) fn run(shader: &mut Shader, target: &TargetOptions) {
    let func = &shader.func;
    let mut planner = Planner {
        shader,
        aliasing: Aliasing::new(shader),
        reorders: target.scalar,
        blocks: IdVec::filled(func.blocks.len(), Nesting::default()),
        plans: IdVec::filled(func.insts.len(), Plan::default()),
        now: 0,
    };
    planner.block(Function::BODY);
    let mut placer = Placer { plans: planner.plans, func: &mut shader.func, stack: Vec::new() };
    placer.block(Function::BODY);
}

#[derive(Clone, Copy, Default)]
struct Nesting {
    parent: Block,
    depth: u32,
    /// How many loops are around the block.
    loops: u32,
    /// When the backward walk left it.
    start: u32,
}

#[derive(Clone, Copy, Default)]
struct Plan {
    /// The innermost block around all uses so far; in the end, the value's own.
    block: Option<Block>,
    /// The time of its last use. Time runs backwards from 1.
    last_use: u32,
    feeds_derivative: bool,
    /// It waits for its first use.
    held_back: bool,
}

struct Planner<'a> {
    shader: &'a Shader,
    aliasing: Aliasing,
    /// Whether the order inside a block is ours to choose, and not left to a driver.
    reorders: bool,
    blocks: IdVec<Block, Nesting>,
    plans: IdVec<Value, Plan>,
    now: u32,
}

impl Planner<'_> {
    fn block(&mut self, block: Block) {
        let func = &self.shader.func;
        let Nesting { depth, loops, .. } = self.blocks[block];
        let mut growth = 0;
        for &value in func.blocks[block].iter().rev() {
            let op = func[value].op;
            if let Op::Region(region) = op {
                let region = &func.regions[region];
                let loops = loops + u32::from(region.kind == RegionKind::Loop);
                for &arm in region.arms.iter().rev() {
                    self.blocks[arm] = Nesting { parent: block, depth: depth + 1, loops, start: 0 };
                    self.block(arm);
                }
                region.arms.iter().for_each(|&arm| self.blocks[arm].start = self.now);
            }
            self.now += 1;
            let (mut home, mut time) = (block, self.now);
            if let Some(mut inner) = self.plans[value].block.filter(|_| self.can_move(value)) {
                while self.blocks[inner].loops > loops {
                    inner = self.blocks[inner].parent;
                }
                if inner != block && !self.plans[value].feeds_derivative {
                    let added = self.added_registers(value, self.blocks[inner].start);
                    if growth + added <= SLACK || added <= 0 {
                        growth = (growth + added).max(-SLACK);
                        (home, time) = (inner, self.blocks[inner].start);
                    }
                }
                self.plans[value].held_back = home != block || self.is_cheap(value);
            }
            self.plans[value].block = Some(home);
            let is_copy = matches!(op, Op::Vec | Op::Extract(_) | Op::Swizzle(_));
            let needs_neighbours = op.takes_derivatives() || (is_copy && self.plans[value].feeds_derivative);
            for &arg in func.args(value).iter().filter(|&&arg| !func[arg].op.is_global()) {
                let plan = self.plans[arg];
                self.plans[arg] = Plan {
                    block: Some(plan.block.map_or(home, |other| self.around(home, other))),
                    last_use: if plan.block.is_some() { plan.last_use.min(time) } else { time },
                    feeds_derivative: plan.feeds_derivative || needs_neighbours,
                    held_back: false,
                };
            }
        }
    }

    fn around(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.blocks[a].depth < self.blocks[b].depth {
                std::mem::swap(&mut a, &mut b);
            }
            a = self.blocks[a].parent;
        }
        a
    }

    fn can_move(&self, value: Value) -> bool {
        let func = &self.shader.func;
        let inst = &func[value];
        match inst.op {
            // Attributes are fetched together at the start, and interpolation at an offset takes derivatives.
            Op::Input(..) => self.shader.stage != Stage::Vertex && func.args(value).is_empty(),
            Op::Interpolate(..) => false,
            op => op.is_pure() || (self.aliasing.reads_fixed_memory(op, inst.flags) && !op.is_convergent()),
        }
    }

    /// How many more registers are live until `time` if the value is computed only then.
    fn added_registers(&self, value: Value, time: u32) -> i32 {
        let func = &self.shader.func;
        let args = func.args(value);
        let is_extended = |&(index, &arg): &(usize, &Value)| {
            let is_live = self.plans[arg].block.is_some() && self.plans[arg].last_use <= time;
            !is_live && !self.is_source(arg) && !args[..index].contains(&arg)
        };
        let extended = args.iter().enumerate().filter(is_extended);
        // The other components of a vector die where they would have.
        let size = |arg: Value| registers(func.ty(if matches!(func[value].op, Op::Extract(_)) { value } else { arg }));
        extended.map(|(_, &arg)| size(arg)).sum::<i32>() - registers(func.ty(value))
    }

    /// Whether a value needs no register until it is used.
    fn is_source(&self, value: Value) -> bool {
        let func = &self.shader.func;
        match func[value].op {
            Op::Extract(_) => self.is_source(func.args(value)[0]),
            Op::Input(..) | Op::Load(_) => {
                func.args(value).iter().all(|&arg| func[arg].op.is_global()) && self.can_move(value)
            }
            op => op.is_global(),
        }
    }

    /// Whether a value that can move is best computed just before its first use.
    fn is_cheap(&self, value: Value) -> bool {
        let func = &self.shader.func;
        let mut operands = func.args(value).iter().filter(|&&arg| !func[arg].op.is_global());
        self.reorders
            && match func[value].op {
                Op::Input(..) | Op::Vec | Op::Extract(_) | Op::Swizzle(_) => true,
                Op::Load(place) => {
                    place.var().is_some_and(|var| matches!(self.shader.vars[var].space, Space::Uniform | Space::Push))
                }
                Op::Alu(_) if func.ty(value).scalar == Scalar::Bool => {
                    func.ty(func.args(value)[0]).scalar != Scalar::Bool || operands.count() <= 1
                }
                Op::Alu(_) => operands.next().is_none_or(|&first| {
                    registers(func.ty(first)) <= registers(func.ty(value)) && operands.all(|&other| other == first)
                }),
                _ => false,
            }
    }
}

struct Placer<'a> {
    func: &'a mut Function,
    plans: IdVec<Value, Plan>,
    /// Values being placed, each with the number of its operands that are.
    stack: Vec<(Value, usize)>,
}

impl Placer<'_> {
    fn block(&mut self, block: Block) {
        let room = Vec::with_capacity(self.func.blocks[block].len());
        for value in std::mem::replace(&mut self.func.blocks[block], room) {
            if self.plans[value].held_back {
                continue;
            }
            // The contents of a region come first, so that what they need lands before it.
            if let Op::Region(region) = self.func[value].op {
                for index in 0..self.func.regions[region].arms.len() {
                    self.block(self.func.regions[region].arms[index]);
                }
            }
            self.place(value);
        }
    }

    /// Appends a value to its block, after those of its operands that were held back.
    fn place(&mut self, value: Value) {
        self.stack.push((value, 0));
        while let Some((value, done)) = self.stack.pop() {
            let args = self.func.args(value);
            match (done..args.len()).find(|&index| self.plans[args[index]].held_back) {
                Some(index) => {
                    self.plans[args[index]].held_back = false;
                    self.stack.extend([(value, index + 1), (args[index], 0)]);
                }
                None => self.func.blocks[self.plans[value].block.expect("it has been planned")].push(value),
            }
        }
    }
}
