//! `preamble`: moves work that is the same for a whole draw or dispatch into a program that runs once before it.
//!
//! ```text
//! a = load @uniforms[0]               preamble:  store @kept, frcp (load @uniforms[0])
//! r = frcp a                   =>
//! y = fmul x, r                       shader:    y = fmul x, (load @kept)
//! ```
//!
//! Each value that crosses over is a new variable, which the target keeps in uniform registers. They are few, so the
//! values that save most for their size are taken first.
//!
//! The preamble has no branches, and runs whatever the shader goes on to do. So it takes only what cannot change
//! while the shader runs, what does not depend on other lanes, and of conditional code only what cannot fault.

use prismc_ir::{
    Alu, Block, Builtin, Dim, Function, IdVec, ImageKind, MemTypeKind, Op, Place, RegionKind, Shader, Signature, Slot,
    Space, Stage, Type, Value, Var, Variable,
};

use crate::aliasing::Aliasing;
use crate::passes::cost::can_speculate;
use crate::passes::{dead_code, edit};
use crate::{Config, PassSet, Phase, Remarks, TargetOptions};

/// The name and description of the pass, for a target to list among its own.
pub const PASS: (&str, &str) = ("preamble", "Moves what a whole draw has in common into a program that runs once");

/// How often a loop is taken to run.
const TURNS: f32 = 8.0;

/// What a target's uniform registers hold, and what reading them saves.
#[derive(Clone, Copy)]
pub struct CostModel {
    /// The room for the values that cross over.
    pub bytes: u32,
    /// A component takes at least this much of it, and a `bool` just this.
    pub unit_bytes: u32,
    /// The cycles that an instruction costs each invocation.
    pub cost: fn(&Function, Value) -> f32,
}

impl CostModel {
    /// The room that a value takes.
    pub fn size(&self, ty: Type) -> u32 {
        (ty.scalar.bits() / 8).max(self.unit_bytes) * u32::from(ty.components)
    }
}

/// A shader in two programs, which have the same variables.
pub struct Split {
    /// It stores each of `kept` as soon as it has the value.
    pub preamble: Shader,
    /// It loads them. These are the only accesses by path in either.
    pub main: Shader,
    /// In the order in which they are computed.
    pub kept: Vec<(Var, Type)>,
}

/// Takes lowered code. `None` if nothing is worth moving.
pub fn split(shader: &Shader, target: &TargetOptions, model: &CostModel, remarks: Option<&Remarks>) -> Option<Split> {
    let func = &shader.func;
    let mut search = Search {
        shader,
        target,
        model,
        aliasing: Aliasing::new(shader),
        uses: func.use_counts(),
        notes: IdVec::filled(func.insts.len(), Notes::default()),
        uniform: Vec::new(),
        is_certain: true,
    };
    search.block(Function::BODY, 1.0);
    let chosen = search.choose(remarks);
    (!chosen.is_empty()).then(|| divide(shader, target, &search.uniform, &chosen))
}

#[derive(Clone, Copy, Default)]
struct Notes {
    is_uniform: bool,
    /// Something that stays in the shader reads it.
    is_candidate: bool,
    /// The cycles that the shader saves without it: its own, and its share of its operands'.
    saving: f32,
}

struct Search<'a> {
    shader: &'a Shader,
    target: &'a TargetOptions,
    model: &'a CostModel,
    aliasing: Aliasing,
    uses: IdVec<Value, u32>,
    notes: IdVec<Value, Notes>,
    /// What the preamble could compute, in program order.
    uniform: Vec<Value>,
    /// Every invocation gets to the instruction at hand.
    is_certain: bool,
}

impl Search<'_> {
    fn block(&mut self, block: Block, runs: f32) {
        let func = &self.shader.func;
        for &value in &func.blocks[block] {
            let args = func.args(value);
            if args.iter().all(|&arg| self.notes[arg].is_uniform || func[arg].op.is_global()) && self.can_move(value) {
                let shares: f32 = args.iter().map(|&arg| self.notes[arg].saving / self.uses[arg] as f32).sum();
                let saving = shares + runs * (self.model.cost)(func, value);
                self.notes[value] = Notes { is_uniform: true, is_candidate: false, saving };
                self.uniform.push(value);
                continue;
            }
            args.iter().for_each(|&arg| self.offer(arg, value));
            match func[value].op {
                Op::Region(region) => {
                    let (region, was_certain) = (&func.regions[region], self.is_certain);
                    self.is_certain &= region.kind == RegionKind::Scope;
                    let factor = match region.kind {
                        RegionKind::Loop => TURNS,
                        _ => 1.0 / region.arms.len() as f32,
                    };
                    region.arms.iter().for_each(|&arm| self.block(arm, runs * factor));
                    // In the body there is nothing further out to leave for, but for the end of an invocation.
                    self.is_certain = was_certain && block == Function::BODY && self.shader.stage != Stage::Fragment;
                }
                Op::Discard | Op::Demote => self.is_certain = false,
                _ => {}
            }
        }
    }

    fn can_move(&self, value: Value) -> bool {
        let (shader, inst) = (self.shader, &self.shader.func[value]);
        // A descriptor that the shader names must be valid, but not each one of an array.
        let is_there = |var: Var| self.is_certain || shader.descriptor_array(var).is_none();
        let is_fixed = || self.aliasing.reads_fixed_memory(inst.op, inst.flags);
        match inst.op {
            Op::Input(Slot::Builtin(builtin, _), ..) => builtin == Builtin::NumWorkgroups,
            Op::Input(..) => false,
            Op::Load(place) => {
                let is_own = |var: Var| matches!(shader.vars[var].space, Space::Local | Space::Shared);
                !place.var().is_some_and(is_own)
                    && is_fixed()
                    && (self.is_certain || can_speculate(shader, &shader.func, self.target, value))
            }
            Op::ArrayLength(var) => is_there(var),
            Op::Image(image) => {
                let dim = shader.image_type(image.image).map(|ty| ty.dim);
                let is_query = matches!(image.kind, ImageKind::Size | ImageKind::Levels | ImageKind::Samples);
                (is_query || (dim != Some(Dim::Subpass) && !image.has_implicit_lod() && is_fixed()))
                    && is_there(image.image)
                    && is_there(image.sampler)
            }
            op => op.is_pure(),
        }
    }

    /// Notes that `user`, which stays, reads `value`.
    fn offer(&mut self, mut value: Value, mut user: Value) {
        let func = &self.shader.func;
        let has_modifiers = |op: Op| match op {
            Op::Alu(alu) => matches!(alu.signature(), Signature::Float | Signature::FloatCompare),
            _ => false,
        };
        while self.notes[value].is_uniform {
            // What costs nothing stays where it is, since its operands may have other readers.
            match func[value].op {
                Op::Vec => return func.args(value).iter().for_each(|&part| self.offer(part, value)),
                Op::Alu(Alu::Scale) if !func[user].op.is_pure() => {}
                Op::Alu(Alu::FNeg | Alu::FAbs) if has_modifiers(func[user].op) => {}
                _ => {
                    self.notes[value].is_candidate = true;
                    return;
                }
            }
            (value, user) = (func.args(value)[0], value);
        }
    }

    /// The values to keep, in program order.
    fn choose(&self, remarks: Option<&Remarks>) -> Vec<Value> {
        let func = &self.shader.func;
        let size = |value: Value| self.model.size(func.ty(value));
        let is_wanted = |&value: &Value| self.notes[value].is_candidate && self.notes[value].saving > 0.0;
        let mut ranked = Vec::from_iter(self.uniform.iter().copied().filter(is_wanted).enumerate());
        let worth = |value: Value| self.notes[value].saving / size(value) as f32;
        ranked.sort_by(|a, b| worth(b.1).total_cmp(&worth(a.1)));
        let mut room = self.model.bytes;
        ranked.retain(|&(_, value)| {
            let fits = room.checked_sub(size(value)).map(|left| room = left).is_some();
            match (remarks, fits) {
                (Some(remarks), true) => remarks.applied(PASS.0, func[value].pos, "computed once, in the preamble"),
                (Some(remarks), _) => remarks.missed(PASS.0, func[value].pos, "the uniform registers are full"),
                (None, _) => {}
            }
            fits
        });
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, value)| value).collect()
    }
}

fn divide(shader: &Shader, target: &TargetOptions, uniform: &[Value], chosen: &[Value]) -> Split {
    let mut main = shader.clone();
    let mut declare = |&value: &Value| {
        let ty = shader.func.ty(value);
        let in_memory = main.types.add(MemTypeKind::Value { ty, signed: false });
        (main.vars.push(Variable::new(Space::External, in_memory)), ty)
    };
    let kept = Vec::from_iter(chosen.iter().map(&mut declare));

    let mut preamble = main.clone();
    let mut is_needed = IdVec::filled(shader.func.insts.len(), false);
    chosen.iter().for_each(|&value| is_needed[value] = true);
    for &value in uniform.iter().rev() {
        if is_needed[value] {
            shader.func.args(value).iter().for_each(|&arg| is_needed[arg] = true);
        }
    }
    let (mut body, mut to_store) = (Vec::new(), chosen.iter().zip(&kept).peekable());
    for &value in uniform.iter().filter(|&&value| is_needed[value]) {
        body.push(value);
        let Some((_, &(var, ty))) = to_store.next_if(|next| *next.0 == value) else { continue };
        let (store, pos) = (Op::Store(Place::Path(var)), shader.func[value].pos);
        body.push(preamble.func.create(store, Type::VOID, Default::default(), &[value], pos));
        edit::redefine(&mut main.func, value, Op::Load(Place::Path(var)), ty, &[]);
    }
    body.push(shader.func.terminator(Function::BODY));
    preamble.func.blocks[Function::BODY] = body;
    dead_code::run(&mut main, Config::new(target, PassSet::default(), Phase::Late));
    Split { preamble, main, kept }
}

impl std::fmt::Display for Split {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "# The preamble\n{}# The rest\n{}", self.preamble, self.main)
    }
}
