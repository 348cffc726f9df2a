//! The operand and result types of each operation.

use super::{Checked, require};
use crate::{
    Alu, AtomicOp, Dim, Function, ImageArg, ImageKind, ImageOp, ImageType, MemTypeKind, Op, Place, Sampling, Scalar,
    Shader, Signature, Space, Stage, SubgroupOp, Type, Value, Var,
};

const BALLOT: Type = Scalar::I32.times(4);

pub(super) fn operands_are(func: &Function, args: &[Value], types: &[Type]) -> Checked {
    require!(args.len() == types.len(), "it has {} operands, not {}", args.len(), types.len());
    for (index, (&arg, &ty)) in args.iter().zip(types).enumerate() {
        require!(func.ty(arg) == ty, "operand {index} is {}, not {ty}", func.ty(arg));
    }
    Ok(())
}

/// One instruction under inspection.
struct Typed<'a> {
    shader: &'a Shader,
    func: &'a Function,
    args: &'a [Value],
    result: Type,
    /// The first operand's type, or void.
    first: Type,
}

pub(super) fn check(shader: &Shader, value: Value) -> Checked {
    let func = &shader.func;
    let (op, args, result) = (func[value].op, func.args(value), func.ty(value));
    let first = args.first().map_or(Type::VOID, |&arg| func.ty(arg));
    let inst = Typed { shader, func, args, result, first };
    require!(usize::from(result.components) <= Type::MAX_COMPONENTS, "the vector is too long");
    match op {
        Op::Const(_) | Op::Undef | Op::Spec { .. } | Op::Param(..) | Op::Result(..) => {
            Err("it belongs in no block".into())
        }
        Op::Alu(alu) => inst.alu(alu),
        Op::Vec => {
            require!(result.is_vector(), "the result must be a vector");
            operands_are(func, args, &[result.element(); Type::MAX_COMPONENTS][..result.components.into()])
        }
        Op::Extract(component) => {
            require!(first.is_vector() && component < first.components, "{first} has no component {component}");
            inst.is(&[first], first.element())
        }
        Op::Swizzle(components) => {
            require!((2..=4).contains(&result.components), "the result must have two to four components");
            let (used, unused) = components.split_at(result.components.into());
            require!(first.is_vector() && used.iter().all(|&at| at < first.components), "{first} lacks a component");
            require!(unused.iter().all(|&at| at == 0), "unused entries must be 0");
            inst.is(&[first], result.with_scalar(first.scalar))
        }
        Op::Load(place) => inst.access(place, 0, true, false),
        Op::Store(place) => inst.access(place, 1, false, true),
        Op::Atomic(place, atomic, _) => {
            inst.access(place, atomic.data_operands(), atomic != AtomicOp::Store, atomic != AtomicOp::Load)?;
            atomic_takes(atomic, if atomic == AtomicOp::Store { func.ty(args[args.len() - 1]) } else { result })
        }
        Op::ArrayLength(var) => {
            require!(shader.vars[var].space == Space::Storage, "the variable is no storage buffer");
            inst.is(&[Type::I32], Type::I32)
        }
        Op::Interpolate(var, sampling) => inst.interpolate(var, sampling),
        Op::Input(_, _, sampling) => {
            require!(
                matches!(result, Type::I32 | Type::F32 | Type::BOOL),
                "the result must be a 32-bit scalar or bool"
            );
            match sampling {
                Sampling::AtOffset => inst.is(&[Type::F32; 2], result),
                Sampling::AtSample => inst.is(&[Type::I32], result),
                _ => inst.is(&[], result),
            }
        }
        Op::Output(_) => inst.is(&[if first == Type::I32 { first } else { Type::F32 }], Type::VOID),
        Op::Image(image) => inst.image(image),
        Op::Derivative(_) => {
            require!(first.scalar.is_float(), "the operand must be a float");
            inst.is(&[first], first)
        }
        Op::Subgroup(op) => inst.subgroup(op),
        Op::Discard | Op::Demote => inst.only_in(Stage::Fragment).and(inst.is(&[Type::BOOL], Type::VOID)),
        Op::IsHelper => inst.only_in(Stage::Fragment).and(inst.is(&[], Type::BOOL)),
        Op::Clock(_) => inst.is(&[], Type::I64),
        Op::EmitVertex | Op::EndPrimitive => inst.only_in(Stage::Geometry).and(inst.is(&[], Type::VOID)),
        Op::Opaque(..) => Ok(()),
        Op::Barrier(_) | Op::Unreachable | Op::Return => inst.is(&[], Type::VOID),
        Op::Region(_) | Op::Exit(_) | Op::Continue(_) => inst.gives(Type::VOID),
    }
}

fn atomic_takes(atomic: AtomicOp, ty: Type) -> Checked {
    let fits = match atomic {
        AtomicOp::Load | AtomicOp::Store | AtomicOp::Exchange => ty.scalar != Scalar::Bool,
        AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => ty.scalar.is_float(),
        _ => ty.scalar.is_int(),
    };
    require!(fits && ty.components == 1, "there is no atomic {atomic} of {ty}");
    Ok(())
}

/// Whether `alu` takes a first operand of type `from` to a result of type `to`.
fn alu_takes(alu: Alu, from: Type, to: Type) -> bool {
    use Alu::*;
    let (source, result) = (from.scalar, to.scalar);
    let bits = |ty: Type| ty.scalar.bits() * u32::from(ty.components);
    match alu {
        _ if source == Scalar::Opaque || result == Scalar::Opaque => false,
        FLdexp | FExponent => source.is_float(),
        FQuantize => source == Scalar::F32,
        FCross => source.is_float() && from.components == 3,
        UMul24 | SMul24 | UDot4 | SDot4 | SUDot4 => source == Scalar::I32,
        FConvert => source.is_float() && result.is_float(),
        FConvertRtz => source == Scalar::F32 && result == Scalar::F16,
        FToU | FToS => source.is_float() && result.is_int(),
        UToF | SToF => source.is_int() && result.is_float(),
        UConvert | SConvert => source.is_int() && result.is_int(),
        Bitcast => source != Scalar::Bool && result != Scalar::Bool && bits(from) == bits(to),
        PackHalf => from == Scalar::F32.times(2) && to == Type::I32,
        UnpackHalf => from == Type::I32 && to == Scalar::F32.times(2),
        _ => match alu.signature() {
            Signature::Float | Signature::FloatCompare | Signature::FloatReduce | Signature::FloatVector => {
                source.is_float()
            }
            Signature::Bits => !source.is_float(),
            Signature::Select => source == Scalar::Bool,
            _ => source.is_int(),
        },
    }
}

impl Typed<'_> {
    fn gives(&self, result: Type) -> Checked {
        require!(self.result == result, "the result is {}, not {result}", self.result);
        Ok(())
    }

    fn is(&self, operands: &[Type], result: Type) -> Checked {
        operands_are(self.func, self.args, operands)?;
        self.gives(result)
    }

    fn only_in(&self, stage: Stage) -> Checked {
        require!(self.shader.stage == stage, "it belongs in a {stage} shader");
        Ok(())
    }

    fn alu(&self, alu: Alu) -> Checked {
        let (first, result) = (self.first, self.result);
        require!(self.args.len() == alu.arity(), "it has {} operands, not {}", self.args.len(), alu.arity());
        require!(alu_takes(alu, first, result), "{alu} does not take {first} to {result}");
        require!(alu == Alu::Bitcast || first.components <= 4, "arithmetic has at most four components");
        let operands: [Type; 4] = std::array::from_fn(|index| match alu.signature() {
            Signature::Counted(values) if index >= values.into() => first.with_scalar(Scalar::I32),
            Signature::Select if index > 0 => first.with_scalar(result.scalar),
            _ => first,
        });
        let converted = if alu.is_componentwise() { first.with_scalar(result.scalar) } else { result };
        self.is(&operands[..alu.arity()], alu.result_type(|index| operands[index]).unwrap_or(converted))
    }

    /// The type at the end of a path.
    fn follow(&self, var: Var, path: &[Value]) -> Result<Type, String> {
        require!(path.iter().all(|&index| self.func.ty(index) == Type::I32), "indices must be i32");
        let (descriptor, indices) = self.shader.split_path(var, path);
        require!(
            descriptor.is_some() || self.shader.descriptor_array(var).is_none(),
            "the descriptor index is missing"
        );
        let layout = self.shader.follow(self.func, var, indices);
        Ok(layout.ok_or("the path does not lead to a scalar or vector")?.ty)
    }

    fn access(&self, place: Place, data_operands: usize, reads: bool, writes: bool) -> Checked {
        require!(self.args.len() >= data_operands, "an operand is missing");
        let (path, data) = self.args.split_at(self.args.len() - data_operands);
        if let Some(var) = place.var() {
            let space = self.shader.vars[var].space;
            require!(space != Space::Resource, "a resource is no memory");
            let is_stage_variable = matches!(space, Space::Input | Space::Output);
            require!(!is_stage_variable || matches!(place, Place::Path(_)), "an {space} has no bytes");
            require!(!(writes && space.is_read_only()), "{space} memory is read-only");
        }
        let moved = if reads { self.result } else { self.func.ty(data[0]) };
        require!(!moved.is_void(), "it needs a result");
        let ty = match place {
            Place::Path(var) => self.follow(var, path)?,
            Place::Bytes { align, .. } | Place::Address { align, .. } => {
                require!(align.is_power_of_two(), "the alignment must be a power of two");
                operands_are(self.func, path, if place.var().is_some() { &[Type::I32; 2] } else { &[Type::I64] })?;
                moved
            }
        };
        for &value in data {
            require!(self.func.ty(value) == ty, "the value is {}, and the place holds {ty}", self.func.ty(value));
        }
        self.gives(if reads { ty } else { Type::VOID })
    }

    fn interpolate(&self, var: Var, sampling: Sampling) -> Checked {
        self.only_in(Stage::Fragment)?;
        require!(self.shader.vars[var].space == Space::Input, "the variable is no input");
        let extra: &[Type] = match sampling {
            Sampling::AtOffset => &[Scalar::F32.times(2)],
            Sampling::AtSample => &[Type::I32],
            _ => &[],
        };
        let (path, rest) = self.args.split_at(self.args.len().saturating_sub(extra.len()));
        operands_are(self.func, rest, extra)?;
        self.gives(self.follow(var, path)?)
    }

    fn subgroup(&self, op: SubgroupOp) -> Checked {
        use SubgroupOp::*;
        let first = self.first;
        match op {
            Elect => self.is(&[], Type::BOOL),
            All | Any => self.is(&[Type::BOOL], Type::BOOL),
            AllEqual => self.is(&[first], Type::BOOL),
            Ballot => self.is(&[Type::BOOL], BALLOT),
            InverseBallot => self.is(&[BALLOT], Type::BOOL),
            BallotBit => self.is(&[BALLOT, Type::I32], Type::BOOL),
            BallotCount | BallotCountInclusive | BallotCountExclusive | BallotFindLsb | BallotFindMsb => {
                self.is(&[BALLOT], Type::I32)
            }
            Broadcast | Shuffle | ShuffleXor | ShuffleUp | ShuffleDown | QuadBroadcast => {
                self.is(&[first, Type::I32], first)
            }
            QuadSwap(mask) if !(1..=3).contains(&mask) => Err("the mask must be 1, 2 or 3".into()),
            BroadcastFirst | QuadSwap(_) => self.is(&[first], first),
            Reduce(_, cluster) if cluster != 0 && !cluster.is_power_of_two() => {
                Err("the cluster size must be a power of two".into())
            }
            Reduce(alu, _) | InclusiveScan(alu) | ExclusiveScan(alu) => {
                let combines = alu_takes(alu, first, first) && SubgroupOp::identity(alu, first.scalar).is_some();
                require!(combines, "{alu} is no reduction of {first}");
                self.is(&[first], first)
            }
        }
    }

    fn image(&self, op: ImageOp) -> Checked {
        let shader = self.shader;
        let image = shader.image_type(op.image).ok_or("the variable is no image")?;
        let sampler = &shader.types[shader.content_type(op.sampler)];
        let has_sampler = matches!(sampler, MemTypeKind::Sampler | MemTypeKind::SampledImage(_));
        require!(has_sampler || !op.kind.uses_sampler(), "it has no sampler");
        let count = op.args.iter().count();
        require!(self.args.len() == count, "it has {} operands, not {count}", self.args.len());

        let (required, optional) = image_operands(op.kind);
        let has = |arg| op.args.has(arg) || (arg == ImageArg::Coord && op.args.has(ImageArg::FaceCoord));
        if let Some(missing) = required.iter().find(|&&arg| !has(arg)) {
            return Err(format!("operand {missing} is missing"));
        }
        let indexed = has(ImageArg::ImageIndex) == shader.descriptor_array(op.image).is_some();
        require!(indexed, "it must have an image index exactly if the variable is an array");
        let indexed =
            has(ImageArg::SamplerIndex) == (op.kind.uses_sampler() && shader.descriptor_array(op.sampler).is_some());
        require!(indexed, "it must have a sampler index exactly if it uses a sampler from an array");
        require!(has(ImageArg::Ddx) == has(ImageArg::Ddy), "gradients come in pairs");
        for (arg, &value) in op.args.iter().zip(self.args) {
            let allowed = match arg {
                ImageArg::ImageIndex | ImageArg::SamplerIndex => true,
                ImageArg::FaceCoord => {
                    image.dim == Dim::Cube && op.kind.uses_sampler() && !op.args.has(ImageArg::Coord)
                }
                _ => required.contains(&arg) || optional.contains(&arg),
            };
            require!(allowed, "it takes no operand {arg}");
            require!(
                image_operand_fits(op, image, arg, self.func.ty(value)),
                "{arg} cannot be {}",
                self.func.ty(value)
            );
        }
        self.image_result(op, image)
    }

    /// A texel may be narrower than the image declares, as targets can convert while they load.
    fn image_result(&self, op: ImageOp, image: ImageType) -> Checked {
        let texel =
            if self.result.scalar.is_float() == image.scalar.is_float() { self.result.scalar } else { image.scalar };
        match op.kind {
            ImageKind::Sample if op.args.has(ImageArg::Reference) => self.gives(texel.times(1)),
            ImageKind::Gather(4..) => Err("there is no such component".into()),
            ImageKind::Sample
            | ImageKind::Gather(_)
            | ImageKind::Fetch
            | ImageKind::Read
            | ImageKind::FragmentFetch => self.gives(texel.times(4)),
            ImageKind::Write | ImageKind::Atomic(AtomicOp::Store) => self.gives(Type::VOID),
            ImageKind::Atomic(atomic) => atomic_takes(atomic, self.result).and(self.gives(image.scalar.times(1))),
            ImageKind::Size => {
                let axes = if image.dim == Dim::Cube { 2 } else { image.dim.coordinates() };
                self.gives(Scalar::I32.times(axes + u8::from(image.arrayed)))
            }
            ImageKind::Levels | ImageKind::Samples | ImageKind::FragmentMask => self.gives(Type::I32),
            ImageKind::QueryLod => self.gives(Scalar::F32.times(2)),
        }
    }
}

/// The operands that an image operation must have, and those that it may have, descriptor indices aside.
fn image_operands(kind: ImageKind) -> (&'static [ImageArg], &'static [ImageArg]) {
    use ImageArg::*;
    match kind {
        ImageKind::Sample => (&[Coord], &[Reference, Bias, Lod, Ddx, Ddy, Offset, MinLod]),
        ImageKind::Gather(_) => (&[Coord], &[Reference, Lod, Offset]),
        ImageKind::Fetch | ImageKind::Read => (&[Coord], &[Lod, Offset, Sample]),
        ImageKind::Write => (&[Coord, Data], &[Lod, Sample]),
        ImageKind::Atomic(AtomicOp::Load) => (&[Coord], &[Sample]),
        ImageKind::Atomic(AtomicOp::CompareExchange) => (&[Coord, Data, Comparator], &[Sample]),
        ImageKind::Atomic(_) => (&[Coord, Data], &[Sample]),
        ImageKind::Size => (&[], &[Lod]),
        ImageKind::Levels | ImageKind::Samples => (&[], &[]),
        ImageKind::QueryLod | ImageKind::FragmentMask => (&[Coord], &[]),
        ImageKind::FragmentFetch => (&[Coord, Sample], &[]),
    }
}

fn image_operand_fits(op: ImageOp, image: ImageType, arg: ImageArg, ty: Type) -> bool {
    let (sampled, axes) = (op.kind.uses_sampler(), image.dim.coordinates());
    let (is_float, components) = match arg {
        ImageArg::ImageIndex | ImageArg::SamplerIndex | ImageArg::Sample => (false, 1),
        // Without a sampler, a cube's third coordinate already counts layers. A query leaves the layer out.
        ImageArg::Coord if op.kind == ImageKind::QueryLod || (image.dim == Dim::Cube && !sampled) => (sampled, axes),
        ImageArg::Coord => (sampled, axes + u8::from(image.arrayed)),
        ImageArg::FaceCoord => (true, 3),
        ImageArg::Reference | ImageArg::Bias | ImageArg::MinLod => (true, 1),
        ImageArg::Lod => (sampled, 1),
        ImageArg::Ddx | ImageArg::Ddy => (true, if op.args.has(ImageArg::FaceCoord) { 2 } else { axes }),
        ImageArg::Offset => (false, axes),
        ImageArg::Data if op.kind == ImageKind::Write => (image.scalar.is_float(), ty.components.min(4)),
        ImageArg::Data | ImageArg::Comparator => return ty == image.scalar.times(1),
    };
    ty.scalar != Scalar::Bool && ty.scalar.is_float() == is_float && ty.components == components
}
