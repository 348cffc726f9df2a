//! Reads inputs slot by slot.
//!
//! ```text
//! v: f32x2 = load @uv[]     =>     v = vec (input(1, 0, smooth, center), input(1, 1, smooth, center))
//! ```
//!
//! A dynamic index selects among the slots that it can reach.

use prismc_ir::{Alu, Flags, IdVec, Interpolation, IoLeaf, Op, Place, Sampling, Scalar, Shader, Slot, Space, Stage};
use prismc_ir::{Type, Value, Var};
use smallvec::SmallVec;

use super::builtins;
use super::choice::Choice;
use crate::emitter::Values;
use crate::{Config, Emitter, Site, rewrite};

pub(crate) fn inputs(shader: &mut Shader, config: Config) {
    let inputs = Inputs::new(shader);
    rewrite(shader, config, |out, site| inputs.lower(out, site));
}

struct Inputs {
    leaves: IdVec<Var, SmallVec<[IoLeaf; 4]>>,
}

/// The slot that holds the upper half of a 64-bit scalar.
pub(crate) fn upper_slot(slot: Slot) -> Slot {
    match slot {
        Slot::Location(location, component) => Slot::Location(location, component + 1),
        Slot::Builtin(builtin, component) => Slot::Builtin(builtin, component.wrapping_add(1)),
    }
}

impl Inputs {
    fn new(shader: &Shader) -> Self {
        let leaves = |var| if shader.vars[var].space == Space::Input { shader.io_leaves(var) } else { None };
        Self { leaves: shader.vars.ids().map(|var| leaves(var).unwrap_or_default()).collect::<Vec<_>>().into() }
    }

    #[inline]
    fn lower(&self, out: &mut Emitter, site: &Site) -> Option<Value> {
        match site.inst.op {
            Op::Load(Place::Path(var)) if out.shader.vars[var].space == Space::Input => {
                self.read(out, site, var, site.args, None)
            }
            Op::Interpolate(var, sampling) => {
                let extra = usize::from(matches!(sampling, Sampling::AtOffset | Sampling::AtSample));
                let (path, at) = site.args.split_at(site.args.len() - extra);
                let at = at.first().map(|&at| out.components(at)).unwrap_or_default();
                self.read(out, site, var, path, Some((sampling, &at)))
            }
            _ => None,
        }
    }

    fn read(&self, out: &mut Emitter, site: &Site, var: Var, path: &[Value], at: Option<At>) -> Option<Value> {
        let (layout, leaves) = (out.shader.follow(out.func(), var, path)?, &self.leaves[var]);
        let choice = Choice { layout: &layout, path };
        Some(choice.read(out, &mut |out, indices| {
            let component = |component: u8| {
                let offset = choice.offset(indices) + u64::from(component) * u64::from(layout.component_stride);
                match leaves.binary_search_by_key(&offset, |leaf| leaf.offset.into()) {
                    Ok(found) if site.channels >> component & 1 != 0 => read_leaf(out, &leaves[found], at),
                    _ => out.undef(layout.ty.element()),
                }
            };
            let parts: Values = (0..layout.ty.components).map(component).collect();
            out.vec(&parts)
        }))
    }
}

/// Where in the pixel to read, and the operands for that.
type At<'a> = (Sampling, &'a [Value]);

fn read_leaf(out: &mut Emitter, leaf: &IoLeaf, at: Option<At>) -> Value {
    let is_interpolated = out.shader.stage == Stage::Fragment
        && matches!(leaf.slot, Slot::Location(..))
        && matches!(leaf.scalar, Scalar::F16 | Scalar::F32)
        && leaf.interpolation != Interpolation::Flat;
    let word = |out: &mut Emitter, slot: Slot, ty: Type| match slot {
        Slot::Builtin(builtin, component) => builtins::read(out, builtin, component, ty),
        _ if is_interpolated => {
            let (sampling, args) = at.unwrap_or((leaf.sampling, &[]));
            out.emit(Op::Input(slot, leaf.interpolation, sampling), ty, Flags::empty(), args)
        }
        _ => out.emit(Op::Input(slot, Interpolation::Flat, Sampling::Center), ty, Flags::empty(), &[]),
    };
    let ty = leaf.scalar.times(1);
    match leaf.scalar {
        Scalar::Bool | Scalar::I32 | Scalar::F32 => word(out, leaf.slot, ty),
        Scalar::Opaque => unreachable!("`prepare` refuses opaque types"),
        Scalar::F16 | Scalar::I8 | Scalar::I16 => {
            let (narrow, wide) = if ty == Type::F16 { (Alu::FConvert, Type::F32) } else { (Alu::UConvert, Type::I32) };
            let wide = word(out, leaf.slot, wide);
            out.typed_alu(narrow, ty, Flags::empty(), &[wide])
        }
        Scalar::I64 | Scalar::F64 => {
            let halves = [leaf.slot, upper_slot(leaf.slot)].map(|slot| word(out, slot, Type::I32));
            let halves = out.vec(&halves);
            out.bitcast(ty, halves)
        }
    }
}
