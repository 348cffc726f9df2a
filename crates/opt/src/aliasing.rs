//! Which accesses can touch the same memory.

use prismc_ir::{Dim, Flags, Function, IdVec, ImageKind, Op, Place, Shader, Space, Value, Var, VarFlags};

/// What the writes of a whole shader mean for each variable.
pub(crate) struct Aliasing {
    /// Nothing in the shader can change the variable.
    fixed: IdVec<Var, bool>,
    /// The same for memory behind addresses.
    addresses_fixed: bool,
}

impl Aliasing {
    pub fn new(shader: &Shader) -> Self {
        let mut effects = Vec::new();
        shader.func.walk(Function::BODY, &mut |value| {
            effects.extend(shader.func[value].op.has_side_effects().then_some(value))
        });
        Self::of_effects(shader, &effects)
    }

    /// For a caller that has found all instructions with side effects already.
    pub fn of_effects(shader: &Shader, effects: &[Value]) -> Self {
        let mut written = IdVec::filled(shader.vars.len(), false);
        let (mut addresses_written, mut emits_vertices, mut has_opaque_effects) = (false, false, false);
        effects.iter().for_each(|&value| match shader.func[value].op {
            Op::Store(place) | Op::Atomic(place, ..) => match place.var() {
                Some(var) => written[var] = true,
                None => addresses_written = true,
            },
            Op::Image(image) => written[image.image] = true,
            Op::EmitVertex => emits_vertices = true,
            Op::Opaque(..) => has_opaque_effects = true,
            _ => {}
        });
        if has_opaque_effects {
            addresses_written = true;
            shader.vars.ids().for_each(|var| written[var] |= opaque_effects_reach(shader, var));
        }
        let overlaps = |var: Var| overlap_class(shader, var);
        let mut class_written = [false; 4];
        class_written[Overlap::Buffers as usize] = addresses_written;
        for var in shader.vars.ids().filter(|&var| written[var]) {
            class_written[overlaps(var) as usize] = true;
        }
        class_written[Overlap::Nothing as usize] = false;
        let fixed = |var: Var| {
            let is_reset = emits_vertices && shader.vars[var].space == Space::Output;
            !(written[var] || class_written[overlaps(var) as usize] || is_reset)
        };
        Self {
            fixed: shader.vars.ids().map(fixed).collect::<Vec<_>>().into(),
            addresses_fixed: !class_written[Overlap::Buffers as usize],
        }
    }

    pub fn nothing_is_written(&self) -> bool {
        self.addresses_fixed && self.fixed.iter().all(|&fixed| fixed)
    }

    /// Whether an instruction only reads what cannot change while the shader runs.
    #[inline]
    pub fn reads_fixed_memory(&self, op: Op, flags: Flags) -> bool {
        let fixed = match op {
            Op::Load(Place::Path(var) | Place::Bytes { var, .. }) => self.fixed[var],
            Op::Load(Place::Address { .. }) => self.addresses_fixed,
            Op::Image(image) if image.kind == ImageKind::Read => self.fixed[image.image],
            Op::Image(image) => !image.kind.writes(),
            Op::ArrayLength(_) | Op::Interpolate(..) => true,
            _ => false,
        };
        fixed && !flags.intersects(Flags::VOLATILE | Flags::COHERENT)
    }
}

/// Whether only the shader's own loads and stores can touch a variable.
pub(crate) fn is_unexposed_local(shader: &Shader, var: Var) -> bool {
    shader.vars[var].space == Space::Local && !shader.vars[var].flags.contains(VarFlags::EXPOSED)
}

/// Whether an opaque operation may change a variable.
pub(crate) fn opaque_effects_reach(shader: &Shader, var: Var) -> bool {
    match shader.vars[var].space {
        Space::Resource => shader.image_type(var).is_some_and(|image| image.storage),
        space => !space.is_read_only() && !is_unexposed_local(shader, var),
    }
}

/// Variables of one class, other than `Nothing`, may be the same memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Overlap {
    Nothing,
    /// Storage buffers, storage texel buffers, and whatever an address points to.
    Buffers,
    Images,
    /// Blocks of shared memory with an explicit layout.
    Shared,
}

fn overlap_class(shader: &Shader, var: Var) -> Overlap {
    let variable = &shader.vars[var];
    match variable.space {
        _ if variable.flags.contains(VarFlags::RESTRICT) => Overlap::Nothing,
        Space::Storage => Overlap::Buffers,
        Space::Shared if variable.flags.contains(VarFlags::ALIASED) => Overlap::Shared,
        Space::Resource => match shader.image_type(var).filter(|image| image.storage) {
            Some(image) if image.dim == Dim::Buffer => Overlap::Buffers,
            Some(_) => Overlap::Images,
            None => Overlap::Nothing,
        },
        _ => Overlap::Nothing,
    }
}

/// Accesses can overlap only within one area.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Area {
    Own(Var),
    Common(Overlap),
}

impl Area {
    /// `None` stands for what an address points to.
    pub fn of(shader: &Shader, var: Option<Var>) -> Self {
        match var.map(|var| (var, overlap_class(shader, var))) {
            Some((var, Overlap::Nothing)) => Self::Own(var),
            Some((_, class)) => Self::Common(class),
            None => Self::Common(Overlap::Buffers),
        }
    }
}
