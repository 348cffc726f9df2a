//! Computes builtins from the few that hardware provides, and from the sizes of workgroup and subgroup.

use prismc_ir::{Alu, Builtin, Flags, Interpolation, Op, Sampling, Scalar, Slot, Stage, Type, Value};

use crate::Emitter;

/// One component of a builtin.
pub(super) fn read(out: &mut Emitter, builtin: Builtin, component: u8, ty: Type) -> Value {
    if (builtin, component) == (Builtin::FragCoord, 3) && out.config.target.has_frag_w {
        let w = read(out, Builtin::FragW, 0, ty);
        return out.alu(Alu::FRcp, Flags::APPROXIMATE, &[w]);
    }
    let derived = if ty == Type::I32 { derive(out, builtin, component) } else { None };
    derived.unwrap_or_else(|| provided(out, builtin, component, ty))
}

/// The same, as the hardware gives it.
pub(super) fn provided(out: &mut Emitter, builtin: Builtin, component: u8, ty: Type) -> Value {
    let op = Op::Input(Slot::Builtin(builtin, component), Interpolation::Flat, Sampling::Center);
    out.emit(op, ty, Flags::empty(), &[])
}

fn derive(out: &mut Emitter, builtin: Builtin, component: u8) -> Option<Value> {
    use Builtin::*;
    let size = out.shader.workgroup_size;
    let along = size.get(usize::from(component)).copied();
    let invocations = out.shader.invocations();
    let lanes = out.config.target.subgroup_size;
    let is_compute = out.shader.stage == Stage::Compute;
    Some(match builtin {
        LocalInvocationId if along == Some(1) => out.int(0),
        GlobalInvocationId if along == Some(1) || out.shader.square_quads || !out.config.target.has_global_id => {
            let group = read(out, WorkgroupId, component, Type::I32);
            let local = read(out, LocalInvocationId, component, Type::I32);
            multiply_add(out, group, along?, local)
        }
        LocalInvocationIndex => {
            let [x, y, z] = [0, 1, 2].map(|axis| read(out, LocalInvocationId, axis, Type::I32));
            let row = multiply_add(out, z, size[1], y);
            multiply_add(out, row, size[0], x)
        }
        SubgroupSize => out.int(lanes?),
        NumSubgroups if is_compute => out.int(invocations.div_ceil(lanes?)),
        SubgroupId if is_compute && invocations <= lanes? => out.int(0),
        SubgroupInvocationId if is_compute && size[0] == invocations && invocations <= lanes? => {
            read(out, LocalInvocationId, 0, Type::I32)
        }
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
            lane_mask(out, builtin, component, lanes.filter(|&lanes| lanes <= 64)?)
        }
        _ => return None,
    })
}

fn multiply_add(out: &mut Emitter, a: Value, factor: u32, b: Value) -> Value {
    let product = out.with_int(Alu::IMul, a, factor);
    out.exact(Alu::IAdd, &[product, b])
}

/// One word of a mask of the lanes that compare with this one as `builtin` says.
fn lane_mask(out: &mut Emitter, builtin: Builtin, word: u8, lanes: u32) -> Value {
    use Builtin::*;
    if 32 * u32::from(word) >= lanes {
        return out.int(0);
    }
    let scalar = if lanes > 32 { Scalar::I64 } else { Scalar::I32 };
    let pattern = match builtin {
        SubgroupEqMask => 1,
        SubgroupGeMask | SubgroupLtMask => !0,
        _ => !1,
    };
    let (pattern, lane) = (out.constant(scalar, pattern), read(out, SubgroupInvocationId, 0, Type::I32));
    let shifted = out.exact(Alu::Shl, &[pattern, lane]);
    let words = out.bitcast(Scalar::I32.times((scalar.bits() / 32) as u8), shifted);
    let mask = out.extract(words, word);
    match builtin {
        SubgroupLtMask | SubgroupLeMask => out.exact(Alu::Not, &[mask]),
        SubgroupGeMask | SubgroupGtMask if lanes < 32 => out.with_int(Alu::And, mask, (1 << lanes) - 1),
        _ => mask,
    }
}
