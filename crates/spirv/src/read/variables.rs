//! Variables and their decorations.

use prismc_ir::{
    Binding, Builtin, Flags, Interpolation, Io, MemType, MemTypeKind, Op as Ir, Sampling, Space, Value, VarFlags,
    Variable,
};
use spirv::{BuiltIn, Capability, Decoration, StorageClass};

use super::Reader;
use super::memory::{Cell, Pointer, Root};
use super::types::{Kind, MatrixLayout, Ty};
use super::values::{Entry, Leaves, Meaning};
use crate::Result;
use crate::binary::Instruction;
use crate::error::{bail, ensure, error, unsupported};
use crate::module::Decorated;

/// What the decorations of a variable or a member say.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Qualifiers {
    pub io: Io,
    pub variable: VarFlags,
    /// What every access gets.
    pub access: Flags,
    pub binding: Binding,
    /// A decoration that the IR has no way to express.
    pub unsupported: Option<(Decoration, u32)>,
}

impl Qualifiers {
    pub fn apply(&mut self, decorated: Decorated) -> Result<()> {
        let value = decorated.value();
        let below = |limit: u32| {
            ensure!(value < limit, "{:?} {value} is out of range", decorated.kind);
            Ok(value as u8)
        };
        match decorated.kind {
            Decoration::DescriptorSet => self.binding.set = value,
            Decoration::Binding => self.binding.binding = value,
            Decoration::Location => self.io.location = Some(value),
            Decoration::Component => self.io.component = below(4)?,
            Decoration::Index => self.io.index = below(2)?,
            Decoration::Flat => self.io.interpolation = Interpolation::Flat,
            Decoration::NoPerspective => {
                self.io.interpolation = self.io.interpolation.max(Interpolation::NoPerspective)
            }
            Decoration::Centroid => self.io.sampling = self.io.sampling.max(Sampling::Centroid),
            Decoration::Sample => self.io.sampling = Sampling::Sample,
            Decoration::Invariant => self.io.invariant = true,
            Decoration::NonWritable => self.variable |= VarFlags::READ_ONLY,
            Decoration::NonReadable => self.variable |= VarFlags::WRITE_ONLY,
            Decoration::Restrict => self.variable |= VarFlags::RESTRICT,
            Decoration::Aliased => self.variable |= VarFlags::ALIASED,
            Decoration::Coherent => self.access |= Flags::COHERENT,
            Decoration::Volatile => self.access |= Flags::VOLATILE | Flags::COHERENT,
            Decoration::BuiltIn => match BuiltIn::from_u32(value).and_then(builtin) {
                Some(builtin) => self.io.builtin = Some(builtin),
                None => self.unsupported = Some((decorated.kind, value)),
            },
            Decoration::PerVertexKHR | Decoration::ExplicitInterpAMD => {
                self.unsupported = Some((decorated.kind, value))
            }
            _ => {}
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        match self.unsupported {
            None => Ok(()),
            Some((Decoration::BuiltIn, number)) => match BuiltIn::from_u32(number) {
                Some(name) => unsupported!("the builtin {name:?}"),
                None => bail!("builtin {number} is unknown"),
            },
            Some((decoration, _)) => unsupported!("the decoration {decoration:?}"),
        }
    }
}

fn builtin(builtin: BuiltIn) -> Option<Builtin> {
    macro_rules! same_names {
        ($($name:ident)*) => {
            match builtin {
                $(BuiltIn::$name => Some(Builtin::$name),)*
                BuiltIn::FragStencilRefEXT => Some(Builtin::FragStencilRef),
                BuiltIn::SubgroupLocalInvocationId => Some(Builtin::SubgroupInvocationId),
                _ => None,
            }
        };
    }
    same_names!(
        Position PointSize ClipDistance CullDistance VertexIndex InstanceIndex BaseVertex BaseInstance DrawIndex
        ViewIndex DeviceIndex PrimitiveId InvocationId Layer ViewportIndex FragCoord PointCoord FrontFacing SampleId
        SamplePosition SampleMask HelperInvocation FragDepth NumWorkgroups WorkgroupId LocalInvocationId
        LocalInvocationIndex GlobalInvocationId NumSubgroups SubgroupId SubgroupSize SubgroupEqMask SubgroupGeMask
        SubgroupGtMask SubgroupLeMask SubgroupLtMask
    )
}

impl Reader<'_> {
    /// The storage class and the type of what an `OpVariable` holds.
    fn variable_type(&self, inst: Instruction) -> Result<(StorageClass, Ty)> {
        match self.types[self.ty(inst.word(0)?)?].kind {
            Kind::Pointer { class, pointee } if class as u32 == inst.word(2)? => Ok((class, pointee)),
            _ => bail!("a variable's type must be a pointer of its storage class"),
        }
    }

    pub(super) fn global_variable(&mut self, inst: Instruction) -> Result<()> {
        let (id, (class, ty)) = (inst.word(1)?, self.variable_type(inst)?);
        let content = self.types.without_array(ty);
        let has = |decoration| self.module.decoration(self.types[content].id, decoration).is_some();
        let for_spirv = self.options.for_spirv;
        // Blocks of shared memory with an explicit layout lie on top of each other.
        let is_overlaid = class == StorageClass::Workgroup
            && has(Decoration::Block)
            && self.module.has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR);
        let space = match class {
            StorageClass::Private if !(for_spirv && self.has_callbacks()) => return self.local_variable(inst, ty),
            StorageClass::UniformConstant | StorageClass::TileImageEXT => Space::Resource,
            StorageClass::Uniform if has(Decoration::BufferBlock) => Space::Storage,
            StorageClass::Uniform => Space::Uniform,
            StorageClass::StorageBuffer => Space::Storage,
            StorageClass::PushConstant => Space::Push,
            // Each hit that an intersection shader reports can change it.
            StorageClass::Input
                if self.module.decoration(id, Decoration::BuiltIn) == Some(BuiltIn::RayTmaxKHR as u32) =>
            {
                Space::External
            }
            StorageClass::Input => Space::Input,
            StorageClass::Output => Space::Output,
            StorageClass::Workgroup if is_overlaid && !for_spirv => {
                unsupported!("shared memory with an explicit layout")
            }
            StorageClass::Workgroup => Space::Shared,
            _ if for_spirv => Space::External,
            other => unsupported!("the storage class {other:?}"),
        };
        let is_io = matches!(space, Space::Input | Space::Output);
        let must_be_listed = is_io || (self.module.minor_version() >= 4 && self.module.entry_points().len() > 1);
        let is_foreign = space == Space::Shared && !self.shader.stage.has_workgroups();
        if is_foreign || (must_be_listed && self.entry.interface.binary_search(&id).is_err()) {
            self.ids.entry(id).meaning = self.refuse(error!("%{id} is not in the entry point's interface"));
            return Ok(());
        }
        let mut qualifiers = Qualifiers::default();
        self.module.decorations(id).try_for_each(|decorated| qualifiers.apply(decorated))?;
        let members = self.types.members(content).iter().map(|member| &member.qualifiers);
        let checked = members.chain([&qualifiers]).try_for_each(Qualifiers::check);
        if let (Err(error), false) = (checked, for_spirv) {
            self.ids.entry(id).meaning = self.refuse(error);
            return Ok(());
        }
        qualifiers.variable.set(VarFlags::ALIASED, is_overlaid || qualifiers.variable.contains(VarFlags::ALIASED));
        qualifiers.variable.set(VarFlags::EXPOSED, for_spirv && self.has_callbacks());
        let variable = Variable {
            name: self.module.name(id),
            flags: qualifiers.variable | self.types.common_flags(content),
            binding: qualifiers.binding,
            io: if is_io { qualifiers.io } else { Io::default() },
            ..Variable::new(space, self.interface_type(space, ty)?)
        };
        let var = self.shader.vars.push(variable);
        self.origin.variables.push((var, id));
        let placed = !is_io || for_spirv || self.shader.io_leaves(var).is_some();
        ensure!(placed, "an input or output lacks a valid location, or is too large for its builtin");
        let pointer = Pointer { access: qualifiers.access, ..Pointer::to(Root::Var(var), ty) };
        self.define_pointer(inst, pointer)?;
        // In SPIR-V output the declaration itself keeps the initializer.
        let initializer = inst.operands.get(3).filter(|_| !for_spirv);
        initializer.map_or(Ok(()), |&initializer| self.initialize(pointer, initializer))
    }

    fn interface_type(&mut self, space: Space, ty: Ty) -> Result<MemType> {
        let content = if space.has_descriptors() { self.types.without_array(ty) } else { ty };
        let memory = match (space, self.types[content].kind) {
            (Space::Resource, Kind::Image(image)) => self.shader.types.add(MemTypeKind::Image(image)),
            (Space::Resource, Kind::SampledImage(image)) => self.shader.types.add(MemTypeKind::SampledImage(image)),
            (Space::Resource, Kind::Sampler) => self.shader.types.add(MemTypeKind::Sampler),
            (Space::Resource, Kind::Opaque { is_descriptor: true, .. }) | (Space::External, _) => {
                self.tight_type(content)?
            }
            (Space::Resource, _) => {
                bail!("a UniformConstant variable must be an image or a sampler, or an array of them")
            }
            (Space::Uniform | Space::Storage | Space::Push, Kind::Struct { .. }) => {
                self.memory_type(content, Some(MatrixLayout::default()))?
            }
            (Space::Uniform | Space::Storage | Space::Push, _) => bail!("a buffer must be a structure"),
            _ => self.sized_type(ty)?,
        };
        Ok(match self.types[ty].kind {
            Kind::Array { length, spec, .. } if content != ty => {
                self.shader.types.array(memory, length, spec.is_some())
            }
            _ => memory,
        })
    }

    /// The tight type of something whose size must be known.
    fn sized_type(&mut self, ty: Ty) -> Result<MemType> {
        ensure!(!self.types[ty].has_runtime_array, "only buffers can hold run-time arrays");
        let memory = self.tight_type(ty)?;
        ensure!(self.shader.types.size(memory) < 1 << 31, "a variable is too large");
        Ok(memory)
    }

    pub(super) fn function_variable(&mut self, inst: Instruction) -> Result<()> {
        let (class, ty) = self.variable_type(inst)?;
        ensure!(class == StorageClass::Function, "a variable in a function must have the Function storage class");
        self.local_variable(inst, ty)
    }

    fn local_variable(&mut self, inst: Instruction, ty: Ty) -> Result<()> {
        let info = self.types[ty];
        if self.types.is_handle(ty) || (matches!(info.kind, Kind::Pointer { .. }) && info.leaf.is_void()) {
            self.cells.push(Cell::default());
            return self.define_pointer(inst, Pointer::to(Root::Cell(self.cells.len() as u32 - 1), ty));
        }
        let id = inst.word(1)?;
        if info.has_array
            && let Some(table) = self.table_for(id, ty)?
        {
            return self.define_pointer(inst, Pointer::to(Root::Table(table), ty));
        }
        let pointer = self.temporary(ty)?;
        if info.has_array || self.options.value_names {
            // The others turn into SSA values before anybody sees them.
            self.shader.vars.last_mut().expect("it was just added").name = self.module.name(id);
        }
        self.define_pointer(inst, pointer)?;
        inst.operands.get(3).map_or(Ok(()), |&initializer| self.initialize(pointer, initializer))
    }

    /// A fresh local variable.
    pub(super) fn temporary(&mut self, ty: Ty) -> Result<Pointer> {
        let memory = self.sized_type(ty)?;
        Ok(Pointer::to(Root::Var(self.shader.vars.push(Variable::new(Space::Local, memory))), ty))
    }

    fn initialize(&mut self, pointer: Pointer, initializer: u32) -> Result<()> {
        let entry = self.object(initializer)?;
        ensure!(self.types.agree(entry.ty, pointer.ty), "an initializer does not have its variable's type");
        let Root::Var(var) = pointer.root else { unreachable!("only variables are initialized") };
        let space = self.shader.vars[var].space;
        // Each call has variables of its own, so outside loops this happens at most once.
        let is_once = space == Space::Local && self.types[pointer.ty].has_array && !self.in_loop();
        if (is_once || space == Space::Shared)
            && let Some(bytes) = self.constant_bytes(entry)?
        {
            self.shader.vars[var].initializer = Some(bytes);
            return Ok(());
        }
        ensure!(matches!(space, Space::Local | Space::Output), "a {space} variable cannot have this initializer");
        self.store(pointer, entry)
    }

    /// A constant in the tight layout of its type, unless it is not known at compile time.
    pub(super) fn constant_bytes(&mut self, constant: Entry) -> Result<Option<Vec<u8>>> {
        let memory = self.sized_type(constant.ty)?;
        let size = self.shader.types.size(memory) as usize;
        // Lowering may make a store of each word.
        self.spend(size / 4)?;
        let mut leaves = Leaves::new();
        match constant.meaning {
            Meaning::Null | Meaning::Undef => return Ok(Some(vec![0; size])),
            Meaning::Leaves(_) => self.append_leaves(constant, &mut leaves)?,
            _ => return Ok(None),
        }
        let mut bytes = vec![0; size];
        Ok(self.lay_out(memory, &mut leaves.into_iter(), &mut bytes).map(|()| bytes))
    }

    fn lay_out(&self, ty: MemType, leaves: &mut impl Iterator<Item = Value>, bytes: &mut [u8]) -> Option<()> {
        match self.shader.types[ty] {
            MemTypeKind::Struct(ref members) => members
                .iter()
                .try_for_each(|member| self.lay_out(member.ty, leaves, &mut bytes[member.offset as usize..])),
            MemTypeKind::Array { stride: 0, .. } => Some(()),
            MemTypeKind::Array { element, length, stride, .. } => (0..length?)
                .try_for_each(|index| self.lay_out(element, leaves, &mut bytes[(index * stride) as usize..])),
            MemTypeKind::Matrix { columns, stride, .. } => (0..usize::from(columns))
                .try_for_each(|index| self.write_leaf(leaves.next()?, &mut bytes[index * stride as usize..])),
            _ => self.write_leaf(leaves.next()?, bytes),
        }
    }

    fn write_leaf(&self, leaf: Value, bytes: &mut [u8]) -> Option<()> {
        let func = &self.builder.func;
        let size = func.ty(leaf).scalar.bytes() as usize;
        match func[leaf].op {
            Ir::Undef => {}
            Ir::Const(bits) => bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]),
            Ir::Vec => {
                for (&component, bytes) in func.args(leaf).iter().zip(bytes.chunks_mut(size)) {
                    self.write_leaf(component, bytes)?;
                }
            }
            _ => return None,
        }
        Some(())
    }
}
