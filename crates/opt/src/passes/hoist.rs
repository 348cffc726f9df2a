//! `hoist-invariants`: computes before a loop what every turn would compute alike.
//!
//! ```text
//! loop (i) {                            k = a * b
//!   store @s[i], a * b          =>      loop (i) { store @s[i], k; .. }
//!   ..
//! }
//! ```
//!
//! Each such value takes a register all through the loop, so a loop has a budget for them. Only code that every
//! whole turn runs is moved.

use prismc_ir::{Block, Divergence, Function, IdVec, Op, RegionId, RegionKind, Scalar, Shader, Value};

use super::cost::{can_speculate, cost, registers};
use crate::TargetOptions;
use crate::aliasing::Aliasing;

/// Integers and loaded values that are the same in all lanes live in registers that cost this many times less.
const UNIFORM_DISCOUNT: i32 = 3;

pub(crate) fn run(shader: &mut Shader, target: &TargetOptions) {
    if !shader.func.regions.iter().any(|region| region.kind == RegionKind::Loop) {
        return;
    }
    let (divergence, aliasing) = (Divergence::analyze(shader), Aliasing::new(shader));
    let mut func = std::mem::take(&mut shader.func);
    let mut hoister = Hoister {
        shader,
        target,
        divergence,
        aliasing,
        uses: func.use_counts(),
        notes: IdVec::filled(func.insts.len(), Notes::default()),
        func: &mut func,
    };
    hoister.block(Function::BODY, 0);
    shader.func = func;
}

#[derive(Clone, Copy, Default)]
struct Notes {
    /// How many loops are around the value.
    depth: u32,
    /// It is about to leave the loop at hand.
    chosen: bool,
    /// How many of its uses are by chosen values.
    chosen_uses: u32,
}

struct Hoister<'a> {
    shader: &'a Shader,
    target: &'a TargetOptions,
    divergence: Divergence,
    aliasing: Aliasing,
    func: &'a mut Function,
    uses: IdVec<Value, u32>,
    notes: IdVec<Value, Notes>,
}

/// The values chosen in one loop so far.
struct Choice {
    values: Vec<Value>,
    /// What those that the loop still uses weigh.
    weight: i32,
    /// The number of loops around the loop.
    depth: u32,
    /// No region has been passed, so that the first turn certainly gets here.
    is_certain: bool,
}

impl Hoister<'_> {
    fn block(&mut self, block: Block, depth: u32) {
        let old = std::mem::take(&mut self.func.blocks[block]);
        let mut new = Vec::with_capacity(old.len());
        for value in old {
            self.notes[value].depth = depth;
            if let Op::Region(region) = self.func[value].op {
                let data = &self.func.regions[region];
                let is_loop = data.kind == RegionKind::Loop;
                data.params.iter().for_each(|&param| self.notes[param].depth = depth + 1);
                data.results.iter().for_each(|&result| self.notes[result].depth = depth);
                for index in 0..data.arms.len() {
                    self.block(self.func.regions[region].arms[index], depth + u32::from(is_loop));
                }
                if is_loop {
                    self.hoist(region, depth, &mut new);
                }
            }
            new.push(value);
        }
        self.func.blocks[block] = new;
    }

    fn hoist(&mut self, region: RegionId, depth: u32, before: &mut Vec<Value>) {
        let body = self.func.regions[region].arms[0];
        let mut choice = Choice { values: Vec::new(), weight: 0, depth, is_certain: true };
        self.choose(body, &mut choice);
        // What is free, or a condition, moves only for the sake of its users.
        for &value in choice.values.iter().rev() {
            let is_cheap = cost(self.func, value) == 0 || self.func.ty(value).scalar == Scalar::Bool;
            if is_cheap && self.notes[value].chosen_uses == 0 {
                self.notes[value].chosen = false;
                self.func.args(value).iter().for_each(|&arg| self.notes[arg].chosen_uses -= 1);
            }
        }
        choice.values.retain(|&value| self.notes[value].chosen);
        if choice.values.is_empty() {
            return;
        }
        self.remove_chosen(body);
        for &value in &choice.values {
            self.notes[value] = Notes { depth, ..Notes::default() };
            self.func.args(value).iter().for_each(|&arg| self.notes[arg].chosen_uses = 0);
        }
        before.extend(choice.values);
    }

    fn choose(&mut self, block: Block, choice: &mut Choice) {
        for position in 0..self.func.blocks[block].len() {
            let value = self.func.blocks[block][position];
            if let Op::Region(region) = self.func[value].op {
                if self.func.regions[region].kind == RegionKind::Scope {
                    self.choose(self.func.regions[region].arms[0], choice);
                }
                choice.is_certain = false;
            } else if self.is_invariant(value, choice) {
                self.choose_within_budget(value, choice);
            } else if matches!(self.func[value].op, Op::Discard | Op::Demote | Op::Opaque(..)) {
                choice.is_certain = false;
            }
        }
    }

    fn is_invariant(&self, value: Value, choice: &Choice) -> bool {
        let (func, inst) = (&*self.func, &self.func[value]);
        let reads = || matches!(inst.op, Op::Load(_)) && self.aliasing.reads_fixed_memory(inst.op, inst.flags);
        func.args(value).iter().all(|&arg| self.notes[arg].chosen || self.notes[arg].depth <= choice.depth)
            && (can_speculate(self.shader, func, self.target, value) || choice.is_certain && reads())
    }

    fn choose_within_budget(&mut self, value: Value, choice: &mut Choice) {
        let mut weight = choice.weight + self.weight(value);
        for &arg in self.func.args(value) {
            self.notes[arg].chosen_uses += 1;
            let is_freed = self.notes[arg].chosen && self.notes[arg].chosen_uses == self.uses[arg];
            if is_freed && self.weight(value) > 0 {
                weight -= self.weight(arg);
            }
        }
        if weight <= self.target.hoist_registers as i32 * UNIFORM_DISCOUNT {
            self.notes[value].chosen = true;
            choice.values.push(value);
            choice.weight = weight;
        } else {
            self.func.args(value).iter().for_each(|&arg| self.notes[arg].chosen_uses -= 1);
        }
    }

    fn weight(&self, value: Value) -> i32 {
        let inst = &self.func[value];
        let is_float_arithmetic = inst.ty.scalar.is_float() && matches!(inst.op, Op::Alu(_));
        match inst.op {
            Op::Vec | Op::Extract(_) | Op::Swizzle(_) => 0,
            _ if self.divergence.is_divergent(value) || is_float_arithmetic => registers(inst.ty) * UNIFORM_DISCOUNT,
            _ => registers(inst.ty),
        }
    }

    fn remove_chosen(&mut self, block: Block) {
        self.func.blocks[block].retain(|&value| !self.notes[value].chosen);
        for position in 0..self.func.blocks[block].len() {
            if let Op::Region(region) = self.func[self.func.blocks[block][position]].op
                && self.func.regions[region].kind == RegionKind::Scope
            {
                self.remove_chosen(self.func.regions[region].arms[0]);
            }
        }
    }
}
