//! Inputs and outputs: builtins, locations and interpolation.

use smallvec::SmallVec;

use crate::{MemType, MemTypeKind, Scalar, Shader, Var};

crate::named_enum! {
    /// A builtin input or output, with Vulkan's meaning.
    pub enum Builtin {
        Position = "position",
        PointSize = "point_size",
        ClipDistance = "clip_distance",
        CullDistance = "cull_distance",
        VertexIndex = "vertex_index",
        InstanceIndex = "instance_index",
        BaseVertex = "base_vertex",
        BaseInstance = "base_instance",
        DrawIndex = "draw_index",
        ViewIndex = "view_index",
        DeviceIndex = "device_index",
        PrimitiveId = "primitive_id",
        InvocationId = "invocation_id",
        Layer = "layer",
        ViewportIndex = "viewport_index",
        FragCoord = "frag_coord",
        /// Only in lowered code: the reciprocal of `FragCoord.w`, which is what some rasterizers give.
        FragW = "frag_w",
        PointCoord = "point_coord",
        FrontFacing = "front_facing",
        SampleId = "sample_id",
        SamplePosition = "sample_position",
        SampleMask = "sample_mask",
        HelperInvocation = "helper_invocation",
        FragDepth = "frag_depth",
        FragStencilRef = "frag_stencil_ref",
        NumWorkgroups = "num_workgroups",
        WorkgroupId = "workgroup_id",
        LocalInvocationId = "local_invocation_id",
        LocalInvocationIndex = "local_invocation_index",
        GlobalInvocationId = "global_invocation_id",
        NumSubgroups = "num_subgroups",
        SubgroupId = "subgroup_id",
        SubgroupSize = "subgroup_size",
        SubgroupInvocationId = "subgroup_invocation_id",
        SubgroupEqMask = "subgroup_eq_mask",
        SubgroupGeMask = "subgroup_ge_mask",
        SubgroupGtMask = "subgroup_gt_mask",
        SubgroupLeMask = "subgroup_le_mask",
        SubgroupLtMask = "subgroup_lt_mask",
    }
}

impl Builtin {
    /// The most components or elements that it can have.
    pub const fn components(self) -> u8 {
        use Builtin::*;
        match self {
            ClipDistance | CullDistance => 32,
            Position | FragCoord | SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask
            | SubgroupLtMask => 4,
            NumWorkgroups | WorkgroupId | LocalInvocationId | GlobalInvocationId => 3,
            PointCoord | SamplePosition | SampleMask => 2,
            _ => 1,
        }
    }
}

crate::named_enum! {
    /// How a fragment input varies over the primitive.
    pub enum Interpolation {
        Smooth = "smooth",
        NoPerspective = "noperspective",
        Flat = "flat",
        /// Only in lowered code: as `Smooth`, of each vertex's value times its w. Over w, that is `NoPerspective`.
        TimesW = "times_w",
    }
}

crate::named_enum! {
    /// Where in the pixel a fragment input is read. Variables declare one of the first three.
    pub enum Sampling {
        Center = "center",
        Centroid = "centroid",
        Sample = "sample",
        AtOffset = "at_offset",
        AtSample = "at_sample",
    }
}

/// The decorations of an input or output variable, or of a member of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Io {
    pub builtin: Option<Builtin>,
    pub location: Option<u32>,
    pub component: u8,
    /// 1 for the second source of dual-source blending.
    pub index: u8,
    pub interpolation: Interpolation,
    pub sampling: Sampling,
    pub invariant: bool,
}

impl Default for Io {
    fn default() -> Self {
        Self {
            builtin: None,
            location: None,
            component: 0,
            index: 0,
            interpolation: Interpolation::Smooth,
            sampling: Sampling::Center,
            invariant: false,
        }
    }
}

/// One 32-bit component of a stage's inputs or outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Slot {
    /// A location and a component of it. The second source of dual-source blending is location 1.
    Location(u8, u8),
    /// A builtin and a component or element of it.
    Builtin(Builtin, u8),
}

impl Slot {
    /// Whether there is such a component.
    pub fn exists(self) -> bool {
        match self {
            Self::Location(location, component) => u32::from(location) < Shader::MAX_LOCATIONS && component < 4,
            Self::Builtin(builtin, component) => component < builtin.components(),
        }
    }
}

/// One scalar of an input or output variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IoLeaf {
    /// Where it lies in the variable.
    pub offset: u32,
    pub scalar: Scalar,
    pub signed: bool,
    /// A 64-bit scalar also takes the next component.
    pub slot: Slot,
    pub interpolation: Interpolation,
    pub sampling: Sampling,
}

impl Shader {
    /// Every scalar of an input or output variable of a vertex, fragment or compute shader, by rising offset.
    ///
    /// `None` if a part has neither a location nor a builtin, or lies past [`Shader::MAX_LOCATIONS`].
    pub fn io_leaves(&self, var: Var) -> Option<SmallVec<[IoLeaf; 4]>> {
        let variable = &self.vars[var];
        let mut io = variable.io;
        io.location = io.location.map(|location| location.saturating_add(io.index.into()));
        let mut leaves = SmallVec::new();
        self.collect_leaves(variable.ty, 0, &mut io, &mut leaves)?;
        Some(leaves)
    }

    /// Advances `io` past the locations, or the builtin's components, that `ty` takes.
    fn collect_leaves(&self, ty: MemType, offset: u32, io: &mut Io, leaves: &mut SmallVec<[IoLeaf; 4]>) -> Option<()> {
        let mut vector = |ty: crate::Type, signed: bool, offset: u32| {
            let width = if ty.scalar.bits() == 64 { 2 } else { 1 };
            let count = u32::from(ty.components);
            for index in 0..count {
                let component = u32::from(io.component) + index * width;
                let slot = match io.builtin {
                    Some(builtin) => {
                        Some(Slot::Builtin(builtin, u8::try_from(component).ok()?)).filter(|slot| slot.exists())?
                    }
                    None => {
                        let location =
                            io.location?.checked_add(component / 4).filter(|&at| at < Self::MAX_LOCATIONS)?;
                        Slot::Location(location as u8, (component % 4) as u8)
                    }
                };
                let (interpolation, sampling) = (io.interpolation, io.sampling);
                let offset = offset.checked_add(index * ty.scalar.bytes())?;
                leaves.push(IoLeaf { offset, scalar: ty.scalar, signed, slot, interpolation, sampling });
            }
            match io.builtin {
                Some(_) => io.component = io.component.checked_add(ty.components)?,
                None => io.location = Some(io.location? + (count * width).div_ceil(4)),
            }
            Some(())
        };
        match self.types[ty] {
            MemTypeKind::Value { ty, signed } => vector(ty, signed, offset),
            MemTypeKind::Matrix { column, columns, stride, .. } => (0..u32::from(columns))
                .try_for_each(|index| vector(column, false, offset.checked_add(index.checked_mul(stride)?)?)),
            MemTypeKind::Array { element, length, stride, .. } => {
                (0..length.filter(|&length| length <= Self::MAX_LOCATIONS)?).try_for_each(|index| {
                    self.collect_leaves(element, offset.checked_add(index.checked_mul(stride)?)?, io, leaves)
                })
            }
            MemTypeKind::Struct(ref members) => members.iter().try_for_each(|member| {
                let mut inner = Io { location: member.io.location.or(io.location), ..member.io };
                if inner.interpolation == Interpolation::Smooth {
                    inner.interpolation = io.interpolation;
                }
                inner.sampling = inner.sampling.max(io.sampling);
                self.collect_leaves(member.ty, offset.checked_add(member.offset)?, &mut inner, leaves)?;
                io.location = inner.location;
                Some(())
            }),
            _ => None,
        }
    }
}
