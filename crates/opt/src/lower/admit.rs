//! Refuses what is well typed, but that no target has. Most of it can come only from IR text or from an invalid module.

use prismc_ir::{
    Builtin, Dim, Function, ImageArg, ImageKind, ImageOp, Interpolation, MemTypeKind, Op, Sampling, Scalar, Shader,
    Slot, Space, Stage, Value,
};

use super::upper_slot;
use crate::Error;

pub(super) fn check(shader: &Shader) -> Result<(), Error> {
    let mut refusal = shader.spirv_only_feature().or_else(|| variables(shader).err());
    shader.func.walk(Function::BODY, &mut |value| {
        if refusal.is_none() {
            refusal = instruction(shader, value);
        }
    });
    refusal.map_or(Ok(()), |what| Err(Error::Unsupported(what)))
}

fn variables(shader: &Shader) -> Result<(), String> {
    if shader.stage != Stage::Compute && shader.vars.iter().any(|variable| variable.space == Space::Shared) {
        return Err(format!("shared memory in a {} shader", shader.stage));
    }
    let mut outputs = Vec::new();
    for (var, variable) in shader.vars.pairs().filter(|pair| matches!(pair.1.space, Space::Input | Space::Output)) {
        let name = || format!("the {} `{}`", variable.space, variable.name);
        if shader.stage == Stage::Compute && (variable.space == Space::Output || variable.io.builtin.is_none()) {
            return Err(format!("{} in a compute shader", name()));
        }
        for leaf in shader.io_leaves(var).ok_or_else(|| format!("{} without a location", name()))? {
            if matches!(leaf.sampling, Sampling::AtOffset | Sampling::AtSample) {
                return Err(format!("{} that is declared `{}`", name(), leaf.sampling));
            }
            if leaf.scalar.bits() == 64 && !upper_slot(leaf.slot).exists() {
                return Err(format!("{} with a 64-bit scalar across two locations", name()));
            }
            misuse(shader.stage, leaf.slot, leaf.scalar).map_or(Ok(()), Err)?;
            if variable.space == Space::Output {
                outputs.push(leaf.slot);
                outputs.extend((leaf.scalar.bits() == 64).then(|| upper_slot(leaf.slot)));
            }
        }
    }
    outputs.sort_unstable();
    match outputs.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0]) {
        Some(Slot::Location(location, _)) => Err(format!("a second output at location {location}")),
        Some(Slot::Builtin(builtin, _)) => Err(format!("a second output for {builtin}")),
        None => Ok(()),
    }
}

/// A builtin in a stage or of a type that is not its own.
fn misuse(stage: Stage, slot: Slot, scalar: Scalar) -> Option<String> {
    use Builtin::*;
    let Slot::Builtin(builtin, _) = slot else {
        return (scalar == Scalar::Bool).then(|| "an input or output of type bool".to_owned());
    };
    let only_in = match builtin {
        Position | PointSize | VertexIndex | InstanceIndex | BaseVertex | BaseInstance | DrawIndex => Stage::Vertex,
        FragCoord | FragW | PointCoord | FrontFacing | SampleId | SamplePosition | SampleMask => Stage::Fragment,
        HelperInvocation | FragDepth | FragStencilRef => Stage::Fragment,
        NumWorkgroups | WorkgroupId | LocalInvocationId | LocalInvocationIndex | GlobalInvocationId => Stage::Compute,
        _ => stage,
    };
    if only_in != stage {
        return Some(format!("{builtin} in a {stage} shader"));
    }
    let own = match builtin {
        FrontFacing | HelperInvocation => Scalar::Bool,
        Position | PointSize | ClipDistance | CullDistance | FragCoord | FragW | PointCoord | SamplePosition
        | FragDepth => Scalar::F32,
        _ => Scalar::I32,
    };
    (scalar != own).then(|| format!("{builtin} as {scalar}"))
}

#[inline]
fn instruction(shader: &Shader, value: Value) -> Option<String> {
    let inst = &shader.func[value];
    match inst.op {
        Op::Input(_, interpolation, sampling)
            if shader.stage != Stage::Fragment
                && (interpolation, sampling) != (Interpolation::Flat, Sampling::Center) =>
        {
            Some(format!("interpolation in a {} shader", shader.stage))
        }
        Op::Input(_, interpolation, sampling)
            if !inst.ty.scalar.is_float()
                && (interpolation != Interpolation::Flat || sampling == Sampling::AtOffset) =>
        {
            Some(format!("interpolation of {}", inst.ty))
        }
        Op::Input(slot, ..) => misuse(shader.stage, slot, inst.ty.scalar),
        Op::Output(slot) => misuse(shader.stage, slot, shader.func.ty(shader.func.args(value)[0]).scalar),
        Op::Derivative(_) if inst.ty.scalar == Scalar::F64 => Some("a derivative of f64".to_owned()),
        Op::Atomic(place, ..) => {
            let space = shader.vars[place.var()?].space;
            (!matches!(space, Space::Storage | Space::Shared)).then(|| format!("an atomic operation on {space} memory"))
        }
        Op::Image(op) => image(shader, value, op),
        _ => None,
    }
}

fn image(shader: &Shader, value: Value, op: ImageOp) -> Option<String> {
    let image = shader.image_type(op.image)?;
    if !op.suits(image) {
        return Some("this operation on such an image with such operands".to_owned());
    }
    if image.storage && matches!(shader.types[shader.content_type(op.image)], MemTypeKind::SampledImage(_)) {
        return Some("a storage image with a sampler".to_owned());
    }
    if image.scalar.bits() < 32 && matches!(op.kind, ImageKind::Atomic(_)) {
        return Some(format!("an atomic operation on an image of {}", image.scalar));
    }
    if image.dim == Dim::Subpass && shader.stage != Stage::Fragment {
        return Some(format!("an input attachment in a {} shader", shader.stage));
    }
    if !matches!(image.scalar, Scalar::F16 | Scalar::F32 | Scalar::I16 | Scalar::I32 | Scalar::I64) {
        return Some(format!("an image of {}", image.scalar));
    }
    let mut operands =
        op.args.iter().zip(shader.func.args(value)).map(|(arg, &operand)| (arg, shader.func.ty(operand).scalar));
    let (arg, scalar) = operands.find(|&(arg, scalar)| arg < ImageArg::Data && scalar.bits() != 32)?;
    Some(format!("an image's {arg} of {scalar}"))
}
