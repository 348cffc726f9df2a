//! Makes a workload from a shader's interface.

use std::collections::BTreeMap;

use prismc_ir::{
    Dim, Function, IdVec, ImageArg, ImageType, MemType, MemTypeKind, Op, Scalar, Shader, Space, Stage, Var,
};
use prismc_workload::{
    AddressMode, Buffer, CompareOp, Draw, Filter, Format, Image, ImageDim, Launch, Resources, RunError, Sampler, Slot,
    Triangle, Workload,
};

use crate::compare::scalar_of;
use crate::numbers::{Numbers, Role};

/// The bytes of a run-time array, and of an allocation behind a device address.
const RUNTIME_ARRAY_BYTES: u32 = 32 << 10;
const MAX_BUFFER_BYTES: u32 = 256 << 10;
/// Of all the descriptors, where an image or a sampler counts as a kilobyte.
const MAX_WORKLOAD_BYTES: u64 = 64 << 20;
const MAX_ALLOCATIONS: usize = 8;
/// The descriptors that are filled in one array.
const MAX_DESCRIPTORS: u32 = 32;
/// More than one subgroup of 64, and no multiple of any size.
const VERTEX_COUNT: u32 = 69;
/// The last is for shaders with long loops.
const FRAMEBUFFERS: [[u32; 2]; 3] = [[12, 10], [10, 12], [6, 4]];

/// The storage formats in the order of SPIR-V's `ImageFormat`, from 1.
#[rustfmt::skip]
const STORAGE_FORMATS: [Format; 39] = {
    use Format::*;
    [
        Rgba32Float, Rgba16Float, R32Float, Rgba8Unorm, Rgba8Snorm, Rg32Float, Rg16Float, Rg11B10Float, R16Float,
        Rgba16Unorm, Rgb10A2Unorm, Rg16Unorm, Rg8Unorm, R16Unorm, R8Unorm,
        Rgba16Snorm, Rg16Snorm, Rg8Snorm, R16Snorm, R8Snorm,
        Rgba32Sint, Rgba16Sint, Rgba8Sint, R32Sint, Rg32Sint, Rg16Sint, Rg8Sint, R16Sint, R8Sint,
        Rgba32Uint, Rgba16Uint, Rgba8Uint, R32Uint, Rgb10A2Uint, Rg32Uint, Rg16Uint, Rg8Uint, R16Uint, R8Uint,
    ]
};

/// The workload that `seed` stands for: it fills every binding and input of the shader with numbers of their types.
pub fn workload(shader: &Shader, seed: u64) -> Result<Workload, RunError> {
    let mut generator =
        Generator { shader, seed, numbers: Numbers::new(shader, seed), resources: Resources::default(), bytes: 0 };
    let launch = generator.launch()?;
    let usage = usage(shader);
    let mut push_constants = Buffer::default();
    // Where variables share a binding, the last one decides the contents: one that is used, with floats if possible,
    // as any bits are a fair integer.
    let mut vars: Vec<Var> = shader.vars.ids().collect();
    vars.sort_by_key(|&var| (usage[var].is_used, holds_floats(shader, shader.vars[var].ty)));
    for var in vars {
        match shader.vars[var].space {
            Space::Push => generator.fill_buffer(&mut push_constants, shader.vars[var].ty, Role::Parameter),
            space if space.has_descriptors() => generator.descriptors(var, usage[var])?,
            _ => {}
        }
    }
    Ok(Workload { resources: generator.resources, push_constants, ..Workload::new(launch) })
}

#[derive(Clone, Copy, Default)]
struct Usage {
    is_used: bool,
    /// The image or sampler of a depth comparison.
    compares: bool,
    /// An image of integers, or its sampler, which Vulkan forbids to filter.
    has_integers: bool,
}

fn usage(shader: &Shader) -> IdVec<Var, Usage> {
    let mut usage = IdVec::filled(shader.vars.len(), Usage::default());
    shader.func.walk(Function::BODY, &mut |value| match shader.func[value].op {
        Op::Load(place) | Op::Store(place) | Op::Atomic(place, ..) => {
            place.var().iter().for_each(|&var| usage[var].is_used = true)
        }
        Op::Image(image) => {
            for var in [image.image, image.sampler] {
                usage[var].is_used = true;
                usage[var].compares |= image.args.has(ImageArg::Reference);
                usage[var].has_integers |= shader.image_type(image.image).is_some_and(|ty| ty.scalar.is_int());
            }
        }
        _ => {}
    });
    usage
}

fn holds_floats(shader: &Shader, ty: MemType) -> bool {
    match &shader.types[ty] {
        MemTypeKind::Value { ty, .. } | MemTypeKind::Matrix { column: ty, .. } => ty.scalar.is_float(),
        MemTypeKind::Array { element, .. } => holds_floats(shader, *element),
        MemTypeKind::Struct(members) => members.iter().any(|member| holds_floats(shader, member.ty)),
        _ => false,
    }
}

struct Generator<'a> {
    shader: &'a Shader,
    seed: u64,
    numbers: Numbers,
    resources: Resources,
    bytes: u64,
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.numbers.rng.usize(..choices.len())]
    }

    fn launch(&mut self) -> Result<Launch, RunError> {
        Ok(match self.shader.stage {
            Stage::Compute => {
                let is_small = self.shader.invocations() <= 16;
                let shapes = if is_small { [[4, 3, 2], [5, 1, 1], [1; 3]] } else { [[2, 1, 1], [1, 2, 2], [1; 3]] };
                Launch::Compute { groups: shapes[self.seed as usize % shapes.len()] }
            }
            Stage::Vertex => {
                let [first_vertex, instance, base_instance, draw_index] = [(); 4].map(|()| self.pick(&[0, 1, 2]));
                let attributes = self.inputs(first_vertex + VERTEX_COUNT);
                Launch::Vertex(Draw {
                    vertex_count: VERTEX_COUNT,
                    first_vertex,
                    instance,
                    base_instance,
                    draw_index,
                    attributes,
                })
            }
            Stage::Fragment => {
                let corners = self.inputs(3).into_iter();
                let varyings =
                    corners.map(|(location, values)| (location, [values[0], values[1], values[2]])).collect();
                Launch::Fragment(Triangle {
                    varyings,
                    front_facing: self.seed.is_multiple_of(2),
                    ..Triangle::across(FRAMEBUFFERS[self.seed as usize % FRAMEBUFFERS.len()])
                })
            }
            stage => return Err(RunError::Unsupported(format!("the {stage} stage"))),
        })
    }

    /// The components of each input location, for `count` vertices.
    fn inputs(&mut self, count: u32) -> BTreeMap<u32, Vec<[u32; 4]>> {
        let shader = self.shader;
        let mut inputs = BTreeMap::new();
        let vars = shader.vars.pairs().filter(|(_, variable)| variable.space == Space::Input);
        for leaf in vars.filter_map(|(var, _)| shader.io_leaves(var)).flatten() {
            let prismc_ir::Slot::Location(location, component) = leaf.slot else { continue };
            for vertex in inputs.entry(location.into()).or_insert_with(|| vec![[0; 4]; count as usize]) {
                let bits =
                    self.numbers.next(if leaf.scalar == Scalar::F16 { Scalar::F32 } else { leaf.scalar }, Role::Data);
                let bits = if leaf.signed { leaf.scalar.signed(bits) as u64 } else { bits };
                let words =
                    [bits as u32, (bits >> 32) as u32].into_iter().take(leaf.scalar.bits().div_ceil(32) as usize);
                vertex[component.into()..].iter_mut().zip(words).for_each(|(slot, word)| *slot = word);
            }
        }
        inputs
    }

    fn descriptors(&mut self, var: Var, usage: Usage) -> Result<(), RunError> {
        let (shader, variable) = (self.shader, &self.shader.vars[var]);
        let count =
            shader.descriptor_array(var).map_or(1, |(_, length)| length.unwrap_or(u32::MAX).min(MAX_DESCRIPTORS));
        let ty = shader.content_type(var);
        self.bytes += u64::from(count * self.extent(ty).clamp(1 << 10, MAX_BUFFER_BYTES));
        if self.bytes > MAX_WORKLOAD_BYTES {
            return Err(RunError::Unsupported(format!(
                "more than {} MB of buffers and images",
                MAX_WORKLOAD_BYTES >> 20
            )));
        }
        for element in 0..count {
            let slot = Slot::new(variable.binding.set, variable.binding.binding).at(element);
            if let Some(image) = shader.image_type(var) {
                let image = self.image(image, usage)?;
                self.resources.images.insert(slot, image);
            }
            if matches!(shader.types[ty], MemTypeKind::Sampler | MemTypeKind::SampledImage(_)) {
                let sampler = self.sampler(usage);
                self.resources.samplers.insert(slot, sampler);
            }
            if variable.space != Space::Resource {
                let mut buffer = self.resources.buffers.remove(&slot).unwrap_or_default();
                let is_small = self.extent(ty) <= 256;
                let role = if variable.space == Space::Uniform || is_small { Role::Parameter } else { Role::Data };
                self.fill_buffer(&mut buffer, ty, role);
                self.resources.buffers.insert(slot, buffer);
            }
        }
        Ok(())
    }

    /// The size of a type, with elements in its run-time array.
    fn extent(&self, ty: MemType) -> u32 {
        match &self.shader.types[ty] {
            &MemTypeKind::Array { length: None, stride, .. } => {
                (RUNTIME_ARRAY_BYTES / stride.max(1)).max(16).saturating_mul(stride)
            }
            MemTypeKind::Struct(members) => {
                members.iter().map(|member| member.offset.saturating_add(self.extent(member.ty))).max().unwrap_or(0)
            }
            _ => self.shader.types.size(ty),
        }
    }

    fn fill_buffer(&mut self, buffer: &mut Buffer, ty: MemType, role: Role) {
        let size = self.extent(ty).clamp(1, MAX_BUFFER_BYTES).next_multiple_of(16) as usize;
        buffer.bytes.resize(size.max(buffer.bytes.len()), 0);
        self.fill(buffer, ty, 0, role);
    }

    fn fill(&mut self, buffer: &mut Buffer, ty: MemType, offset: u64, role: Role) {
        let mut scalars = |scalar: Scalar, start: u64, count: u8| {
            let size = scalar.bytes();
            for index in 0..u32::from(count) {
                buffer.write(start + u64::from(index * size), size as usize, self.numbers.next(scalar, role));
            }
        };
        match self.shader.types[ty] {
            MemTypeKind::Value { ty, .. } => scalars(ty.scalar, offset, ty.components),
            MemTypeKind::Matrix { column, columns, stride, row_major } => {
                let (lines, length) =
                    if row_major { (column.components, columns) } else { (columns, column.components) };
                (0..lines)
                    .for_each(|line| scalars(column.scalar, offset + u64::from(line) * u64::from(stride), length));
            }
            MemTypeKind::Address => buffer.write(offset, 8, self.allocation()),
            MemTypeKind::Array { element, length, stride, .. } => {
                // Elements that overlap are skipped, since nested arrays of them would take for ever.
                let step = stride.max(self.shader.types.size(element)).max(1);
                let starts = (offset..buffer.bytes.len() as u64).step_by(step as usize);
                starts
                    .take(length.unwrap_or(u32::MAX) as usize)
                    .for_each(|start| self.fill(buffer, element, start, role));
            }
            MemTypeKind::Struct(ref members) => {
                members.iter().for_each(|member| self.fill(buffer, member.ty, offset + u64::from(member.offset), role));
            }
            MemTypeKind::Image(_) | MemTypeKind::Sampler | MemTypeKind::SampledImage(_) | MemTypeKind::Opaque => {}
        }
    }

    /// The address of new device memory; of the last that was made, once there are many.
    fn allocation(&mut self) -> u64 {
        let index = self.resources.device_memory.len().min(MAX_ALLOCATIONS - 1) as u64;
        let address = Resources::DEVICE_ADDRESSES.start + (index << 32);
        let words = (0..RUNTIME_ARRAY_BYTES / 4).map(|_| self.numbers.next(Scalar::I32, Role::Data) as u32);
        self.resources.device_memory.entry(address).or_insert_with(|| Buffer::from_words(words));
        address
    }

    fn image(&mut self, ty: ImageType, usage: Usage) -> Result<Image, RunError> {
        let format = match (usize::from(ty.format).checked_sub(1), ty.scalar.is_float()) {
            (Some(index), _) => *STORAGE_FORMATS.get(index).ok_or(RunError::Unsupported("64-bit texels".into()))?,
            (None, true) if usage.compares => Format::D32Float,
            (None, true) => Format::Rgba32Float,
            (None, false) if ty.signed => Format::Rgba32Sint,
            (None, false) => Format::Rgba32Uint,
        };
        let (dim, extent) = match ty.dim {
            Dim::Buffer => (ImageDim::Buffer, [512, 1, 1]),
            Dim::D1 => (ImageDim::D1, [64, 1, 1]),
            Dim::D2 if self.shader.stage == Stage::Compute => (ImageDim::D2, [32, 24, 1]),
            Dim::D2 | Dim::Subpass => (ImageDim::D2, [16, 12, 1]),
            Dim::D3 => (ImageDim::D3, [8, 6, 4]),
            Dim::Cube => (ImageDim::Cube, [8, 8, 1]),
        };
        // One level gives an answer even to samples in divergent control flow.
        let has_levels =
            !ty.storage && !ty.multisampled && !matches!(ty.dim, Dim::Buffer | Dim::Subpass) && self.seed % 4 != 1;
        let mut image = Image::new(dim, format, extent, ty.arrayed.then_some(3))
            .with_levels(if has_levels { 3 } else { 1 })
            .with_samples(if ty.multisampled { 4 } else { 1 });
        let scalar = scalar_of(format.kind());
        image.fill(|| [(); 4].map(|()| self.numbers.next(scalar, Role::Data) as u32));
        Ok(image)
    }

    fn sampler(&mut self, usage: Usage) -> Sampler {
        use AddressMode::*;
        let usual = if usage.has_integers { Filter::Nearest } else { Filter::Linear };
        let [filter, mip_filter] = [(); 2].map(|()| self.pick(&[usual, usual, Filter::Nearest]));
        let address = [(); 3].map(|()| self.pick(&[Repeat, Repeat, MirroredRepeat, ClampToEdge]));
        let compare = usage.compares.then(|| self.pick(&[CompareOp::LessOrEqual, CompareOp::Greater]));
        Sampler { filter, mip_filter, address, compare }
    }
}
