//! A sweep: copies the live part of a function into a new one through the [`Emitter`].

mod channels;
mod regions;

use prismc_ir::{Block, Function, IdVec, Inst, Op, RegionId, Shader, Value};

use crate::aliasing::Aliasing;
use crate::config::Effort;
use crate::emitter::Values;
use crate::liveness::Liveness;
use crate::passes::unroll::Turns;
use crate::{Config, Emitter};
use regions::{End, Label, Target};

/// An instruction that a sweep is about to copy.
pub struct Site<'a> {
    /// Its id in the old function, which is that of [`Emitter::shader`].
    pub old: Value,
    pub inst: &'a Inst,
    /// Its operands, as values of the new function.
    pub args: &'a [Value],
    /// One bit for each component of its result that is used.
    pub channels: u16,
}

/// Replaces the shader's function with a simplified copy.
///
/// `hook` sees each live instruction but regions and terminators. It returns `None` to have it copied, or emits
/// something else and returns the value that stands for it (any value, if the instruction has none).
pub fn rewrite(shader: &mut Shader, config: Config, mut hook: impl FnMut(&mut Emitter, &Site) -> Option<Value>) {
    sweep(shader, config, &Survey::new(shader, config), &Turns::default(), &mut hook);
}

/// What a sweep must know of a function before it starts.
pub(crate) struct Survey {
    pub live: Liveness,
    pub aliasing: Aliasing,
}

impl Survey {
    pub fn new(shader: &Shader, config: Config) -> Self {
        let live = Liveness::new(shader, config);
        Self { aliasing: Aliasing::of_effects(shader, &live.effects), live }
    }
}

/// A [`rewrite`] for a caller that needs the survey too, or that has loops to unroll.
pub(crate) fn sweep(
    shader: &mut Shader,
    config: Config,
    Survey { live, aliasing }: &Survey,
    unrolled: &Turns,
    hook: &mut dyn FnMut(&mut Emitter, &Site) -> Option<Value>,
) {
    let old = &shader.func;
    let mut rewriter = Rewriter {
        old,
        out: Emitter::new(shader, config, aliasing, live.count + live.count / 2 + 16),
        live,
        hook,
        unrolled,
        map: IdVec::filled(old.insts.len(), UNMAPPED),
        targets: IdVec::filled(old.regions.len(), Default::default()),
    };
    let end = rewriter.copy_block(Function::BODY);
    debug_assert!(!matches!(end, End::Jump(..)));
    rewriter.out.builder.effect(Op::Return, &[]);
    shader.func = rewriter.out.builder.func;
}

const UNMAPPED: Value = Value(u32::MAX);

struct Rewriter<'a> {
    old: &'a Function,
    out: Emitter<'a>,
    live: &'a Liveness,
    hook: &'a mut dyn FnMut(&mut Emitter, &Site) -> Option<Value>,
    unrolled: &'a Turns,
    /// The new value for each old one.
    map: IdVec<Value, Value>,
    /// Where the exits and the continues of each old region go.
    targets: IdVec<RegionId, [Target; 2]>,
}

impl Rewriter<'_> {
    /// The new value for an old one.
    #[inline]
    fn get(&mut self, old: Value) -> Value {
        match self.map[old] {
            UNMAPPED => self.map_global(old),
            new => self.out.resolve(new),
        }
    }

    /// Constants are copied when first met. Any other value without a copy is dead: it fills a channel nobody reads.
    fn map_global(&mut self, old: Value) -> Value {
        let Inst { op, ty, .. } = self.old[old];
        self.map[old] = self.out.builder.global(if op.is_global() { op } else { Op::Undef }, ty);
        self.map[old]
    }

    #[inline]
    fn bind(&mut self, old: Value, new: Value) {
        self.map[old] = new;
        self.out.expect_uses(new, self.live.uses(old));
    }

    /// Copies a block into the open one, up to its terminator, which is left to the caller.
    fn copy_block(&mut self, block: Block) -> End {
        let old = self.old;
        let mut args = Values::new();
        self.out.builder.reserve(old.blocks[block].len());
        for &value in &old.blocks[block] {
            if let Some(room) = self.out.config.room.filter(|room| self.out.func().insts.len() > room.instructions) {
                room.ran_out.set(true);
                return End::Unreachable;
            }
            let inst = &old[value];
            match inst.op {
                Op::Exit(region) => return self.jump(Label::Exit(region), value),
                Op::Continue(region) => return self.jump(Label::Continue(region), value),
                _ if !self.live.is_live(value) || inst.op.is_terminator() => {}
                Op::Region(region) => {
                    self.out.set_position(inst.pos);
                    if let Err(end) = self.copy_region(region, value) {
                        return end;
                    }
                }
                _ => {
                    self.out.set_position(inst.pos);
                    args.clear();
                    for &arg in old.args(value) {
                        args.push(self.get(arg));
                    }
                    let site = Site { old: value, inst, args: &args, channels: self.live.channels(value) };
                    let new = (self.hook)(&mut self.out, &site).unwrap_or_else(|| self.copy_inst(&site));
                    self.bind(value, new);
                }
            }
        }
        End::Unreachable
    }

    #[inline]
    fn copy_inst(&mut self, site: &Site) -> Value {
        let Inst { op, ty, flags, .. } = *site.inst;
        if let Op::Alu(alu) = op
            && self.out.config.effort != Effort::Everything
            && self.has_like_operands(site)
        {
            return match self.out.config.effort {
                Effort::Changes => self.out.builder.push(op, ty, flags, site.args),
                _ => self.out.familiar_alu(alu, ty, flags, site.args),
            };
        }
        if ty.is_vector()
            && let Some(narrowed) = self.narrow(site)
        {
            return narrowed;
        }
        self.out.emit(op, ty, flags, site.args)
    }

    /// Whether the new operands look to a rule as the old ones did.
    #[inline]
    fn has_like_operands(&self, site: &Site) -> bool {
        let is_opaque = |op: Op| !op.is_global() && !matches!(op, Op::Alu(_) | Op::Vec);
        self.old.args(site.old).iter().zip(site.args).all(|(&old, &new)| {
            match (self.old[old].op, self.out.func()[new].op) {
                (Op::Alu(old), Op::Alu(new)) => old == new,
                (Op::Const(old), Op::Const(new)) => old == new,
                (old, new) => is_opaque(old) && is_opaque(new),
            }
        })
    }
}
