//! `merge-accesses`, and the splitting of loads and stores into the widths that hardware has.
//!
//! ```text
//! a: f32x4 = load bytes(@b, 0, 16)[0, i]     # a.x is unread
//! b: f32 = load bytes(@b, 16, 16)[0, i]          =>     w: f32x4 = load bytes(@b, 4, 4)[0, i]
//! store bytes(@c, 0, 4)[0, j], x: f16
//! store bytes(@c, 2, 2)[0, j], y: f16            =>     store bytes(@c, 0, 4)[0, j], bitcast (x, y)
//! ```
//!
//! [`groups`] finds the accesses of a block that lie a known distance apart and may move next to each other. [`plan`]
//! takes them apart into scalars and cuts those into chunks. A sweep then emits each chunk once: a load where the
//! first of its scalars was read, a store where the last was written. With the pass turned off, each access is a
//! group of its own.

mod groups;
mod plan;
mod repack;

use prismc_ir::{Alu, Flags, Op, Place, Shader, Type, Value};

use crate::emitter::Values;
use crate::rewriter::{Survey, sweep};
use crate::{Config, Emitter, Site};
use plan::{Chunk, Member, Plan};

/// Also drops outputs whose value is undefined.
pub(crate) fn accesses(shader: &mut Shader, config: Config) {
    let survey = Survey::new(shader, config);
    let plan = groups::plan(shader, config, &survey);
    let mut rewriter = Rewriter {
        loaded: vec![Value::default(); plan.chunks.len()],
        stored: vec![Value::default(); plan.pieces.len()],
        plan: &plan,
    };
    sweep(shader, config, &survey, &Default::default(), &mut |out, site| match site.inst.op {
        Op::Load(place) => Some(rewriter.load(out, site, place, plan.member(site.old)?)),
        Op::Store(place) => Some(rewriter.store(out, site, place, plan.member(site.old)?)),
        Op::Output(_) if out.func()[site.args[0]].op == Op::Undef => Some(site.args[0]),
        _ => None,
    });
}

struct Rewriter<'a> {
    plan: &'a Plan,
    /// The new value of each chunk that has been loaded.
    loaded: Vec<Value>,
    /// The new value of each piece that is to be stored.
    stored: Vec<Value>,
}

impl Rewriter<'_> {
    fn load(&mut self, out: &mut Emitter, site: &Site, place: Place, member: &Member) -> Value {
        let ty = site.inst.ty;
        let unit = plan::piece_type(ty);
        let mut parts = Values::from_elem(out.undef(unit), (ty.bytes() / unit.bytes()) as usize);
        let mut emitted = None;
        for piece in &self.plan.pieces[member.pieces.clone()] {
            let chunk = &self.plan.chunks[piece.chunk];
            if chunk.site == site.old && emitted.replace(piece.chunk) != Some(piece.chunk) {
                let (place, args) = locate(out, site, place, member, chunk);
                self.loaded[piece.chunk] = out.emit(Op::Load(place), chunk.ty, site.inst.flags, &args);
            }
            let skipped = (piece.offset - chunk.offset) as u32;
            parts[usize::from(piece.index)] = repack::take(out, self.loaded[piece.chunk], skipped, unit);
        }
        repack::join(out, ty, &parts)
    }

    fn store(&mut self, out: &mut Emitter, site: &Site, place: Place, member: &Member) -> Value {
        let data = site.args[site.args.len() - 1];
        let parts = repack::split(out, data);
        for index in member.pieces.clone() {
            self.stored[index] = parts[usize::from(self.plan.pieces[index].index)];
        }
        for run in self.plan.pieces[member.pieces.clone()].chunk_by(|a, b| a.chunk == b.chunk) {
            let chunk = &self.plan.chunks[run[0].chunk];
            if chunk.site == site.old {
                let parts: Values =
                    self.plan.by_offset[chunk.pieces.clone()].iter().map(|&at| self.stored[at]).collect();
                let (place, mut args) = locate(out, site, place, member, chunk);
                args.push(repack::assemble(out, chunk.ty, &parts));
                out.emit(Op::Store(place), Type::VOID, site.inst.flags, &args);
            }
        }
        data
    }
}

/// The place of a chunk and its operands, given those of one of its group's members.
fn locate(out: &mut Emitter, site: &Site, place: Place, member: &Member, chunk: &Chunk) -> (Place, Values) {
    let (offset, align) = ((chunk.offset - chunk.anchor) as u32, chunk.align);
    let (place, mut args) = match place {
        Place::Bytes { var, .. } => (Place::Bytes { var, offset, align }, Values::from_slice(&site.args[..2])),
        _ => (Place::Address { offset, align }, Values::from_slice(&site.args[..1])),
    };
    let operand = args.last_mut().expect("a place has an operand");
    if chunk.anchor != member.term {
        let (base, term) = groups::split_term(out.func(), *operand);
        let (scalar, term) = (out.ty(*operand).scalar, term + chunk.anchor - member.term);
        let constant = out.constant(scalar, term as u64);
        *operand = match base {
            Some(base) if term == 0 => base,
            Some(base) => out.alu(Alu::IAdd, Flags::empty(), &[base, constant]),
            None => constant,
        };
    }
    (place, args)
}
