//! What the optimizer must know of RDNA2, and the rewrites of the IR that only RDNA2 needs.

mod layer;

use prismc_ir::SubgroupOp::{Shuffle, ShuffleDown, ShuffleUp, ShuffleXor};
use prismc_ir::{Alu, Op, Scalar, Shader};
use prismc_opt::subgroups::{self, Primitives};
use prismc_opt::{Error, Settings, TargetOptions, cubes};

use crate::isa::WaveSize;

/// Whether a lane may read any other. In a wave of 64 that goes through LDS, which only compute shaders have.
pub(crate) fn shuffles_across_halves(shader: &Shader) -> bool {
    let func = &shader.func;
    func.insts.pairs().any(|(value, inst)| match inst.op {
        Op::Subgroup(ShuffleXor) => func.constant(func.args(value)[1]).is_none_or(|mask| mask >= 32),
        Op::Subgroup(Shuffle) => func.constant(func.args(value)[1]).is_none(),
        op => matches!(op, Op::Subgroup(ShuffleUp | ShuffleDown)),
    })
}

/// Optimizes a shader and lowers it to what [`crate::select`] takes.
pub(crate) fn lower(shader: &mut Shader, wave: WaveSize, settings: &Settings) -> Result<(), Error> {
    let target = TargetOptions {
        packed_16: true,
        subgroup_size: Some(wave.lanes()),
        is_native,
        has_frag_w: true,
        reading_unroll_factor: 4,
        ..TargetOptions::SCALAR
    };
    prismc_opt::lower(shader, &target, settings, &|shader, config| {
        let needs_work = |op: Op| match op {
            Op::Image(op) => cubes::has_direction(shader, op) || layer::has_float_layer(shader, op),
            op => matches!(op, Op::Subgroup(_)),
        };
        if shader.func.insts.iter().any(|inst| needs_work(inst.op)) {
            prismc_opt::rewrite(shader, config, |out, site| match site.inst.op {
                Op::Image(op) => cubes::pick_face(out, site, op).or_else(|| layer::round(out, site, op)),
                Op::Subgroup(op) => subgroups::lower(out, site, op, Primitives::Reductions),
                _ => None,
            });
        }
        Ok(())
    })?;
    prismc_opt::make_descriptors_uniform(shader);
    Ok(())
}

/// Whether selection takes this operation on this type of first operand.
fn is_native(alu: Alu, scalar: Scalar) -> bool {
    use Alu::*;
    let bits = scalar.bits();
    match alu {
        FAdd | FMul | FFma | FNeg | FAbs | FSat | FMin | FMax | FFloor | FCeil | FTrunc | FRoundEven | FFract => true,
        FLdexp | FMantissa | FExponent | FEq | FNe | FLt | FGe | PackHalf => true,
        IAdd | ISub | And | Or | Xor | Not | Shl => true,
        FRcp | FSqrt | FRsq | FExp2 | FLog2 | FSinTurns | FCosTurns | FClamp | IMul => bits <= 32,
        INeg | IAbs | UMin | UMax | SMin | SMax | UAddSat | USubSat | SAddSat => bits == 16 || bits == 32,
        UShr | SShr | IEq | INe | SLt | SGe | ULt | UGe => bits >= 16,
        FMulZ | FFmaZ | CubeFace | CubeS | CubeT | CubeMajor | UMulHigh | SMulHigh | UMul24 | SMul24 => bits == 32,
        UDot4 | SDot4 | UBitExtract | SBitExtract | BitReverse | BitCount => bits == 32,
        FindLsb | UFindMsb | SFindMsb => bits == 32,
        _ => false,
    }
}
