//! What the optimizer must know of AGX, and the rewrites of the IR that only AGX needs.

use prismc_ir::{
    Alu, Builtin, Derivative, Dim, Flags, ImageArg, ImageOp, Op, Sampling, Scalar, Shader, Slot, SubgroupOp, Type,
    Value,
};
use prismc_machine::target::TargetError;
use prismc_opt::array_lengths::{add_byte_views, length_from_bytes};
use prismc_opt::lookups::{Direction, Operands};
use prismc_opt::subgroups::{self, Primitives};
use prismc_opt::{Emitter, Settings, Site, TargetOptions, local_ids, rounding};

use crate::interpolation;
use crate::isa::LANES;

pub(crate) const OPTIONS: TargetOptions = TargetOptions {
    subgroup_size: Some(LANES),
    max_workgroups: [65535; 3],
    is_native,
    has_global_id: true,
    indexes_elements: true,
    has_preamble: true,
    uniform_load_words: 4,
    ..TargetOptions::SCALAR
};

/// The hardware takes these as `f16`.
const LEVELS: [ImageArg; 3] = [ImageArg::Lod, ImageArg::Bias, ImageArg::MinLod];

/// Optimizes a shader and lowers it to what [`crate::select`] takes.
pub fn lower(shader: &mut Shader, settings: &Settings) -> Result<(), TargetError> {
    if shader.keeps_denormals {
        return Err(TargetError::unsupported("the float mode DenormPreserve at 32 bits"));
    }
    let has_offsets = shader
        .func
        .insts
        .iter()
        .any(|inst| matches!(inst.op, Op::Interpolate(_, Sampling::AtOffset) | Op::Input(.., Sampling::AtOffset)));
    prismc_opt::lower(shader, &OPTIONS, settings, &|shader, config| {
        let needs_work = |shader: &Shader, op: Op| match op {
            Op::Image(op) => {
                op.kind.uses_sampler() && LEVELS.iter().chain(&[ImageArg::Ddx]).any(|&arg| op.args.has(arg))
            }
            Op::Input(Slot::Builtin(Builtin::LocalInvocationId, _), ..) => shader.square_quads,
            Op::Input(.., Sampling::AtOffset) => true,
            op => matches!(op, Op::Subgroup(_) | Op::ArrayLength(_) | Op::Alu(Alu::FConvertRtz)),
        };
        if shader.func.insts.iter().any(|inst| needs_work(shader, inst.op)) {
            let (all_active, byte_views) = (subgroups::where_all_are_active(shader, LANES), add_byte_views(shader));
            prismc_opt::rewrite(shader, config, |out, site| match site.inst.op {
                op if !needs_work(out.shader, op) => None,
                Op::Image(op) => Some(look_up(out, site, op)),
                Op::Subgroup(op) => {
                    let primitives = Primitives::Some { all_active: all_active[site.old], has: has_subgroup_op };
                    subgroups::lower(out, site, op, primitives)
                }
                Op::ArrayLength(var) => length_from_bytes(out, site, var, byte_views[var]?),
                Op::Input(slot, how, Sampling::AtOffset) => Some(interpolation::at_offset(out, site, slot, how)),
                Op::Input(Slot::Builtin(_, axis), ..) => Some(local_ids::compute(out, axis, LANES)),
                _ => Some(rounding::half_toward_zero(out, site.args[0])),
            });
        }
        Ok(())
    })?;
    if has_offsets {
        interpolation::read_neighbours_first(&mut shader.func);
    }
    take_freedoms(shader);
    Ok(())
}

/// Replaces operations with those of the hardware, where Vulkan allows the difference. No rule knows these forms.
fn take_freedoms(shader: &mut Shader) {
    let func = &mut shader.func;
    for value in func.insts.ids() {
        // Against a constant, the order of the operands settles two zeros at no cost.
        let ignores_zeros =
            || func[value].flags.contains(Flags::NO_SIGNED_ZERO) && func.constant(func.args(value)[1]).is_none();
        func.insts[value].op = match func[value].op {
            Op::Derivative(Derivative::X | Derivative::XCoarse) => Op::Derivative(Derivative::XFine),
            Op::Derivative(Derivative::Y | Derivative::YCoarse) => Op::Derivative(Derivative::YFine),
            Op::Alu(Alu::FMin) if ignores_zeros() => Op::Alu(Alu::FLesser),
            Op::Alu(Alu::FMax) if ignores_zeros() => Op::Alu(Alu::FGreater),
            _ => continue,
        };
    }
}

fn look_up(out: &mut Emitter, site: &Site, op: ImageOp) -> Value {
    let mut args = Operands::new(site, op);
    let is_cube = out.shader.image_type(op.image).is_some_and(|image| image.dim == Dim::Cube);
    if let Some(coord) = args[ImageArg::Coord].filter(|_| is_cube && op.args.has(ImageArg::Ddx)) {
        let coord = out.components(coord);
        let direction = Direction::new(out, &coord);
        args.replace_gradients(out, Some(&direction));
    }
    for name in LEVELS {
        args[name] = args[name].map(|level| match out.ty(level) {
            Type::F16 => level,
            _ => out.typed_alu(Alu::FConvert, Type::F16, Flags::empty(), &[level]),
        });
    }
    args.emit(out, site)
}

fn has_subgroup_op(op: SubgroupOp, ty: Type, has_constant: bool) -> bool {
    use Alu::*;
    use SubgroupOp::*;
    match op {
        Elect => true,
        ShuffleUp | ShuffleDown => has_constant && !ty.is_vector() && ty != Type::BOOL,
        // The hardware's minimum and maximum of floats do not treat NaN as the IR does.
        Reduce(alu, 0 | 4 | 32..) | ExclusiveScan(alu) => match alu {
            FAdd | FMul => matches!(ty, Type::F16 | Type::F32),
            IAdd | And | Or | Xor | UMin | UMax | SMin | SMax => ty == Type::I32,
            _ => false,
        },
        _ => false,
    }
}

/// Whether selection takes this operation on this type of first operand.
fn is_native(alu: Alu, scalar: Scalar) -> bool {
    use Alu::*;
    let bits = scalar.bits();
    match alu {
        FAdd | FMul | FFma | FNeg | FAbs | FSat | FMin | FMax | FFloor | FCeil | FTrunc | FRoundEven => true,
        FEq | FNe | FLt | FGe | IAdd | ISub | Scale => true,
        And | Or | Xor | Not | Shl | IMul | INeg => bits <= 32,
        UMin | UMax | SMin | SMax | IEq | INe | SLt | SGe | ULt | UGe | UShr | SShr | IAbs => bits == 16 || bits == 32,
        FRcp | FRsq | FRsqForRoot | FExp2 | FLog2 | FSinFold | FSinRatio => bits == 32,
        UMulHigh | SMulHigh | UAddSat | USubSat | SAddSat | UBitExtract | BitReverse | BitCount | UFindMsb => {
            bits == 32
        }
        _ => false,
    }
}
