//! A whole shader: its stage, its variables and its code.

use crate::{
    Function, IdVec, ImageType, Inst, Io, MemType, MemTypeKind, MemTypes, Op, PathLayout, Pos, Scalar, Value, Var,
};

crate::named_enum! {
    /// A pipeline stage.
    pub enum Stage {
        Vertex = "vertex",
        TessControl = "tess_control",
        TessEvaluation = "tess_evaluation",
        Geometry = "geometry",
        Fragment = "fragment",
        Compute = "compute",
        Task = "task",
        Mesh = "mesh",
        RayGeneration = "ray_generation",
        Intersection = "intersection",
        AnyHit = "any_hit",
        ClosestHit = "closest_hit",
        Miss = "miss",
        Callable = "callable",
    }
}

impl Stage {
    /// Whether its invocations come in workgroups, with shared memory.
    pub const fn has_workgroups(self) -> bool {
        matches!(self, Self::Compute | Self::Task | Self::Mesh)
    }

    /// Whether it is part of a ray tracing pipeline.
    pub fn traces_rays(self) -> bool {
        self >= Self::RayGeneration
    }
}

crate::named_enum! {
    /// Where a variable lives.
    pub enum Space {
        /// One copy for each invocation.
        Local = "local",
        /// A read-only table: its initializer.
        Constant = "constant",
        /// One copy for each workgroup.
        Shared = "shared",
        /// A read-only buffer.
        Uniform = "uniform",
        /// A buffer that may be written, and that may overlap another unless one of them is `RESTRICT`.
        Storage = "storage",
        Push = "push",
        Input = "input",
        Output = "output",
        /// Images and samplers.
        Resource = "resource",
        /// Any other memory, such as a ray's payload. Opaque operations and later shaders may read and write it.
        External = "external",
    }
}

impl Space {
    /// Whether nothing can change its contents while the shader runs.
    pub const fn is_read_only(self) -> bool {
        matches!(self, Self::Constant | Self::Uniform | Self::Push | Self::Input)
    }

    /// Whether its variables are reached through descriptors.
    pub const fn has_descriptors(self) -> bool {
        matches!(self, Self::Uniform | Self::Storage | Self::Resource)
    }
}

bitflags::bitflags! {
    /// What a shader declares about a whole variable.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct VarFlags: u8 {
        /// Not written through this variable. Another one that overlaps it may still be.
        const READ_ONLY = 1;
        const WRITE_ONLY = 1 << 1;
        /// Overlaps no other variable.
        const RESTRICT = 1 << 2;
        /// Declared to overlap others.
        const ALIASED = 1 << 3;
        /// Opaque operations can reach it.
        const EXPOSED = 1 << 4;
    }
}

/// Where a pipeline layout puts a descriptor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
}

/// A variable. Passes may add variables but never remove one, so ids stay valid and the interface survives.
#[derive(Clone, Debug)]
pub struct Variable {
    /// For people; it may be empty.
    pub name: String,
    pub space: Space,
    /// In a space with descriptors, an array here is an array of descriptors.
    pub ty: MemType,
    pub flags: VarFlags,
    /// Meaningful in spaces with descriptors.
    pub binding: Binding,
    /// Meaningful for inputs and outputs.
    pub io: Io,
    /// The contents when the shader starts, in the type's layout; undefined without.
    pub initializer: Option<Vec<u8>>,
}

impl Variable {
    /// A variable without name, decorations or initializer.
    pub fn new(space: Space, ty: MemType) -> Self {
        Self {
            name: String::new(),
            space,
            ty,
            flags: VarFlags::empty(),
            binding: Binding::default(),
            io: Io::default(),
            initializer: None,
        }
    }
}

/// A place in the user's source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SourcePosition {
    /// An index into [`Shader::files`].
    pub file: u32,
    /// From 1; 0 if unknown.
    pub line: u32,
    /// From 1; 0 if unknown.
    pub column: u32,
}

/// One entry point.
#[derive(Clone, Debug)]
pub struct Shader {
    pub stage: Stage,
    /// The entry point's name.
    pub entry: String,
    /// All ones in a stage without workgroups.
    pub workgroup_size: [u32; 3],
    /// The workgroup size is only the default of specialization constants, so no pass may rely on it.
    pub workgroup_size_overridable: bool,
    /// A compute shader whose quads are 2×2 invocations; otherwise they are four in a row.
    pub square_quads: bool,
    /// A fragment shader that runs after the tests of depth and stencil, and so has no say in them.
    pub early_tests: bool,
    /// It asks that `f32` denormals be kept. Otherwise a target may flush them.
    pub keeps_denormals: bool,
    pub types: MemTypes,
    pub vars: IdVec<Var, Variable>,
    pub func: Function,
    /// The names of source files.
    pub files: Vec<String>,
    /// The first entry is the unknown position.
    pub positions: IdVec<Pos, SourcePosition>,
}

impl Shader {
    /// Locations of inputs and outputs are below this.
    pub const MAX_LOCATIONS: u32 = 128;

    /// A shader with no variables and an empty body.
    pub fn new(stage: Stage, entry: impl Into<String>) -> Self {
        Self {
            stage,
            entry: entry.into(),
            workgroup_size: [1; 3],
            workgroup_size_overridable: false,
            square_quads: false,
            early_tests: false,
            keeps_denormals: false,
            types: MemTypes::default(),
            vars: IdVec::default(),
            func: Function::default(),
            files: Vec::new(),
            positions: IdVec::filled(1, SourcePosition::default()),
        }
    }

    /// The invocations in a workgroup.
    pub fn invocations(&self) -> u32 {
        self.workgroup_size.into_iter().fold(1, u32::saturating_mul)
    }

    /// The type behind one descriptor, if the variable is an array of them, and the array's length.
    pub fn descriptor_array(&self, var: Var) -> Option<(MemType, Option<u32>)> {
        match self.types[self.vars[var].ty] {
            MemTypeKind::Array { element, length, .. } if self.vars[var].space.has_descriptors() => {
                Some((element, length))
            }
            _ => None,
        }
    }

    /// The variable's type, less any array of descriptors around it.
    pub fn content_type(&self, var: Var) -> MemType {
        self.descriptor_array(var).map_or(self.vars[var].ty, |(element, _)| element)
    }

    /// The type of the image or images in a variable.
    pub fn image_type(&self, var: Var) -> Option<ImageType> {
        match self.types[self.content_type(var)] {
            MemTypeKind::Image(image) | MemTypeKind::SampledImage(image) => Some(image),
            _ => None,
        }
    }

    /// Splits a path into the descriptor index, if the variable has one, and the indices inside the contents.
    pub fn split_path<'a>(&self, var: Var, path: &'a [Value]) -> (Option<Value>, &'a [Value]) {
        match (self.descriptor_array(var), path) {
            (Some(_), [index, inner @ ..]) => (Some(*index), inner),
            _ => (None, path),
        }
    }

    /// Where `indices`, which are values of `func` without the descriptor index, lead inside a variable.
    pub fn follow(&self, func: &Function, var: Var, indices: &[Value]) -> Option<PathLayout> {
        self.types.follow(self.content_type(var), indices.iter().map(|&index| func.constant(index)))
    }

    /// What the shader has that only SPIR-V output takes, if anything.
    pub fn spirv_only_feature(&self) -> Option<String> {
        let is_opaque = |inst: &Inst| matches!(inst.op, Op::Opaque(..)) || inst.ty.scalar == Scalar::Opaque;
        let holds_opaque = |kind: &MemTypeKind| match *kind {
            MemTypeKind::Value { ty, .. } | MemTypeKind::Matrix { column: ty, .. } => ty.scalar == Scalar::Opaque,
            MemTypeKind::Image(image) | MemTypeKind::SampledImage(image) => image.scalar == Scalar::Opaque,
            _ => *kind == MemTypeKind::Opaque,
        };
        if !matches!(self.stage, Stage::Vertex | Stage::Fragment | Stage::Compute) {
            Some(format!("the {} stage", self.stage))
        } else if self.vars.iter().any(|variable| variable.space == Space::External) {
            Some("external memory".into())
        } else if self.types.pairs().any(|(_, kind)| holds_opaque(kind)) {
            Some("an opaque type".into())
        } else {
            self.func.insts.iter().any(is_opaque).then(|| "an opaque operation or value".into())
        }
    }

    /// Whether it can tell how invocations are grouped into subgroups. Ask before lowering, which makes the size a constant.
    pub fn observes_subgroups(&self) -> bool {
        use crate::Builtin::*;
        let tells =
            |builtin| matches!(builtin, NumSubgroups | SubgroupId | SubgroupSize) || builtin >= SubgroupInvocationId;
        let observes = |inst: &Inst| match inst.op {
            Op::Subgroup(_) => true,
            Op::Barrier(barrier) => barrier.execution == crate::Scope::Subgroup,
            Op::Input(crate::Slot::Builtin(builtin, _), ..) => tells(builtin),
            Op::Load(place) => place.var().and_then(|var| self.vars[var].io.builtin).is_some_and(tells),
            _ => false,
        };
        self.square_quads || self.func.insts.iter().any(observes)
    }

    /// `file:line` for a message, if the position is known.
    pub fn describe(&self, pos: Pos) -> Option<String> {
        let position = self.positions.get(pos).filter(|position| position.line != 0)?;
        Some(format!("{}:{}", self.files.get(position.file as usize)?, position.line))
    }
}
