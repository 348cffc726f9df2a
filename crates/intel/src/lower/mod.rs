//! What the optimizer must know of Intel's GPUs, and the rewrites of the IR that only they need.

mod lookups;

use prismc_ir::{Alu, Builtin, Op, Scalar, Shader, Slot};
use prismc_machine::target::TargetError;
use prismc_opt::subgroups::{self, Primitives};
use prismc_opt::{Settings, TargetOptions, array_lengths, local_ids, rounding};

use crate::Gpu;

/// Optimizes a shader and lowers it to what selection takes.
pub fn lower(shader: &mut Shader, gpu: Gpu, width: u32, settings: &Settings) -> Result<(), TargetError> {
    let options = TargetOptions {
        // The optimizer uses what it knows of the size, and the code of other shaders may get another.
        subgroup_size: shader.observes_subgroups().then_some(width),
        max_workgroups: [65535; 3],
        is_native,
        has_frag_w: true,
        adds_shifted: false,
        ..TargetOptions::SCALAR
    };
    prismc_opt::lower(shader, &options, settings, &|shader, config| {
        let needs_work = |op: Op| match op {
            Op::Image(op) => lookups::needs_work(shader, op),
            Op::Input(Slot::Builtin(Builtin::LocalInvocationId, _), ..) => !ids_come_in_payload(shader),
            op => matches!(op, Op::Subgroup(_) | Op::ArrayLength(_) | Op::Alu(Alu::FConvertRtz)),
        };
        if shader.func.insts.iter().any(|inst| needs_work(inst.op)) {
            let all_active = subgroups::where_all_are_active(shader, width);
            let byte_views = array_lengths::add_byte_views(shader);
            prismc_opt::rewrite(shader, config, |out, site| match site.inst.op {
                Op::Image(op) => lookups::lower(out, site, op, gpu),
                Op::Subgroup(op) => {
                    subgroups::lower(out, site, op, Primitives::ShufflesOnly { all_active: all_active[site.old] })
                }
                Op::ArrayLength(var) => array_lengths::length_from_bytes(out, site, var, byte_views[var]?),
                Op::Input(Slot::Builtin(Builtin::LocalInvocationId, axis), ..) => {
                    (!ids_come_in_payload(out.shader)).then(|| local_ids::compute(out, axis, width))
                }
                Op::Alu(Alu::FConvertRtz) => Some(rounding::half_toward_zero(out, site.args[0])),
                _ => None,
            });
        }
        Ok(())
    })?;
    prismc_opt::make_descriptors_uniform(shader);
    Ok(())
}

/// The hardware counts only in rows and planes whose sizes are powers of two.
fn ids_come_in_payload(shader: &Shader) -> bool {
    !shader.square_quads && shader.workgroup_size[..2].iter().all(|size| size.is_power_of_two())
}

/// Whether selection takes this operation on this type of first operand.
fn is_native(alu: Alu, scalar: Scalar) -> bool {
    use Alu::*;
    let bits = scalar.bits();
    match alu {
        FAdd | FMul | FFma | FNeg | FAbs | FSat | FMin | FMax | FFloor | FCeil | FTrunc | FRoundEven | FFract => true,
        FEq | FNe | FLt | FGe | IAdd | ISub => true,
        And | Or | Xor | Not | Shl | IMul | INeg => bits <= 32,
        FRcp | FRsq | FSqrt | FExp2 | FLog2 | FSin | FCos => bits == 32,
        UMin | UMax | SMin | SMax | IEq | INe | SLt | SGe | ULt | UGe => bits == 16 || bits == 32,
        UShr | SShr | IAbs | UMulHigh | SMulHigh | UAddSat | SAddSat | UDot4 | SDot4 => bits == 32,
        BitReverse | BitCount | FindLsb | UFindMsb => bits == 32,
        _ => false,
    }
}
