//! SPIR-V's types, and the IR's memory types that stand for them.

use prismc_ir::{Dim, Flags, Id, IdVec, ImageType, Io, MemType, MemTypeKind, Scalar, Type, VarFlags};
use spirv::{Capability, Decoration, Op, StorageClass};

use super::Reader;
use super::values::{Entry, Meaning};
use super::variables::Qualifiers;
use crate::Result;
use crate::binary::Instruction;
use crate::error::{bail, ensure, error, unsupported};

/// Types are walked by recursion, so their depth is bounded.
const MAX_DEPTH: u8 = 64;
/// A few structures that each hold the one before twice would make such a walk endless.
const MAX_PARTS: u32 = 1 << 16;

/// A SPIR-V type. The default is `void`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Ty(u32);

impl Id for Ty {
    fn new(index: usize) -> Self {
        Self(index as u32)
    }
    fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// `void` and function types.
    Void,
    Scalar {
        scalar: Scalar,
        signed: bool,
    },
    Vector {
        element: Ty,
        count: u8,
    },
    Matrix {
        column: Ty,
        count: u8,
    },
    /// `spec` is the id of the length if that stays overridable.
    Array {
        element: Ty,
        length: Option<u32>,
        stride: Option<u32>,
        spec: Option<u32>,
    },
    /// A range of [`Types::members`].
    Struct {
        first: u32,
        count: u32,
    },
    /// The pointee is `void` between a forward declaration and the definition.
    Pointer {
        class: StorageClass,
        pointee: Ty,
    },
    Image(ImageType),
    Sampler,
    SampledImage(ImageType),
    /// A type that the IR lacks. A pointer can lead to an `element` of it.
    Opaque {
        element: Option<Ty>,
        is_descriptor: bool,
    },
}

/// How the matrices in a member are laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct MatrixLayout {
    pub stride: Option<u32>,
    pub row_major: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Member {
    pub ty: Ty,
    /// How many leaves the earlier members have.
    pub first_leaf: u32,
    pub offset: Option<u32>,
    pub matrix: MatrixLayout,
    pub qualifiers: Qualifiers,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct TypeInfo {
    pub id: u32,
    pub kind: Kind,
    /// The IR type of a scalar, a vector, a device address or an opaque value; otherwise void.
    pub leaf: Type,
    /// How many scalars and vectors a value has. It saturates.
    pub leaves: u32,
    pub has_array: bool,
    pub has_runtime_array: bool,
    /// Whether the length of an array inside is overridable.
    pub has_open_length: bool,
    depth: u8,
    /// The types inside it, each as often as a walk meets it.
    parts: u32,
    /// The memory type with the tight and with the declared layout, once made.
    memory: [Option<MemType>; 2],
}

#[derive(Debug)]
pub(super) struct Types {
    infos: IdVec<Ty, TypeInfo>,
    members: Vec<Member>,
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Self { infos: Vec::with_capacity(64).into(), members: Vec::new() };
        types.add(0, Kind::Void);
        types
    }
}

impl std::ops::Index<Ty> for Types {
    type Output = TypeInfo;
    #[inline]
    fn index(&self, ty: Ty) -> &TypeInfo {
        &self.infos[ty]
    }
}

impl Types {
    fn add(&mut self, id: u32, kind: Kind) -> Ty {
        let mut info = TypeInfo {
            id,
            kind,
            leaf: Type::VOID,
            leaves: 1,
            has_array: false,
            has_runtime_array: false,
            has_open_length: false,
            depth: 0,
            parts: 0,
            memory: [None; 2],
        };
        let contain = |info: &mut TypeInfo, part: Ty| {
            info.has_array |= self[part].has_array;
            info.has_runtime_array |= self[part].has_runtime_array;
            info.has_open_length |= self[part].has_open_length;
            info.depth = info.depth.max(self[part].depth.saturating_add(1));
            info.parts = info.parts.saturating_add(self[part].parts).saturating_add(1);
        };
        match kind {
            Kind::Scalar { scalar, .. } => info.leaf = scalar.times(1),
            Kind::Vector { element, count } => info.leaf = self[element].leaf.scalar.times(count),
            Kind::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => info.leaf = Type::I64,
            Kind::Opaque { .. } => info.leaf = Type::OPAQUE,
            Kind::Matrix { count, .. } => info.leaves = count.into(),
            Kind::Array { element, length, spec, .. } => {
                (info.has_array, info.has_runtime_array, info.has_open_length) =
                    (true, length.is_none(), spec.is_some());
                info.leaves = self[element].leaves.saturating_mul(length.unwrap_or(1));
                contain(&mut info, element);
            }
            Kind::Struct { first, count } => {
                let members = &self.members[first as usize..][..count as usize];
                members.iter().for_each(|member| contain(&mut info, member.ty));
                info.leaves = members.last().map_or(0, |last| last.first_leaf.saturating_add(self[last.ty].leaves));
            }
            _ => {}
        }
        self.infos.push(info)
    }

    /// The members of a structure; none for other types.
    pub fn members(&self, ty: Ty) -> &[Member] {
        match self[ty].kind {
            Kind::Struct { first, count } => &self.members[first as usize..][..count as usize],
            _ => &[],
        }
    }

    /// How many columns, elements or members an aggregate of fixed size has.
    pub fn part_count(&self, ty: Ty) -> Result<u32> {
        match self[ty].kind {
            Kind::Matrix { count, .. } => Ok(count.into()),
            Kind::Array { length: Some(count), spec: None, .. } | Kind::Struct { count, .. } => Ok(count),
            Kind::Array { .. } => bail!("an array whose length is not fixed can only be copied and indexed"),
            _ => bail!("a value of type %{} is not supported here", self[ty].id),
        }
    }

    /// The type of a column, element or member, and how many leaves come before it.
    pub fn part(&self, ty: Ty, index: u32) -> Result<(Ty, u32)> {
        match self[ty].kind {
            Kind::Matrix { column, count } if index < count.into() => Ok((column, index)),
            Kind::Array { element, length: Some(length), spec, .. } if index < length || spec.is_some() => {
                Ok((element, self[element].leaves.saturating_mul(index)))
            }
            Kind::Struct { count, .. } if index < count => {
                let member = &self.members(ty)[index as usize];
                Ok((member.ty, member.first_leaf))
            }
            Kind::Opaque { .. } => unsupported!("a part of an opaque value"),
            _ => bail!("type %{} has no part {index}", self[ty].id),
        }
    }

    /// The type with one level of arrays taken off.
    pub fn without_array(&self, ty: Ty) -> Ty {
        if let Kind::Array { element, .. } = self[ty].kind { element } else { ty }
    }

    pub fn is_handle(&self, ty: Ty) -> bool {
        matches!(self[ty].kind, Kind::Image(_) | Kind::Sampler | Kind::SampledImage(_))
            || matches!(self[ty].kind, Kind::Opaque { is_descriptor: true, .. })
    }

    /// Whether values of one type can stand for the other. Signedness does not matter to the IR.
    #[inline]
    pub fn agree(&self, a: Ty, b: Ty) -> bool {
        a == b || (self[a].leaf == self[b].leaf && (!self[a].leaf.is_void() || self[a].kind == self[b].kind))
    }

    /// What holds for every member of a block.
    pub fn common_flags(&self, block: Ty) -> VarFlags {
        let flags = self.members(block).iter().map(|member| member.qualifiers.variable);
        flags.reduce(VarFlags::intersection).unwrap_or_default()
    }

    /// What a member's decorations add to accesses.
    pub fn member_access(&self, ty: Ty, index: u32) -> Flags {
        self.members(ty).get(index as usize).map_or(Flags::empty(), |member| member.qualifiers.access)
    }
}

impl Reader<'_> {
    #[inline]
    pub(super) fn ty(&self, id: u32) -> Result<Ty> {
        match self.ids.get(id) {
            Entry { meaning: Meaning::Type, ty } => Ok(ty),
            _ => Err(self.misuse(id, "a type")),
        }
    }

    /// The IR type of an instruction's result, which must be a scalar or a vector.
    #[inline]
    pub(super) fn result_leaf(&self, inst: Instruction) -> Result<Type> {
        let leaf = self.types[self.ty(inst.word(0)?)?].leaf;
        ensure!(!leaf.is_void() && leaf != Type::OPAQUE, "the result of Op{:?} must be a scalar or a vector", inst.op);
        Ok(leaf)
    }

    pub(super) fn declare_type(&mut self, inst: Instruction) -> Result<()> {
        let id = inst.word(0)?;
        let kind = self.type_kind(inst)?;
        if let Entry { meaning: Meaning::Type, ty } = self.ids.get(id) {
            let forward = Kind::Pointer { class: StorageClass::PhysicalStorageBuffer, pointee: Ty::default() };
            let completes = matches!(kind, Kind::Pointer { class: StorageClass::PhysicalStorageBuffer, .. });
            ensure!(self.types[ty].kind == forward && completes, "%{id} is defined twice");
            self.types.infos[ty].kind = kind;
            return Ok(());
        }
        let ty = self.types.add(id, kind);
        ensure!(self.types[ty].depth <= MAX_DEPTH, "types are nested more than {MAX_DEPTH} deep");
        ensure!(self.types[ty].parts <= MAX_PARTS, "a type has more than {MAX_PARTS} members in all");
        if self.is_variable_pointer(kind) {
            self.types.infos[ty].leaf = Type::OPAQUE;
        }
        *self.ids.entry(id) = Entry { meaning: Meaning::Type, ty };
        Ok(())
    }

    /// Whether pointers of this kind may be chosen at run time.
    fn is_variable_pointer(&self, kind: Kind) -> bool {
        let has = |capability| self.options.for_spirv && self.module.has_capability(capability);
        match kind {
            Kind::Pointer { class: StorageClass::StorageBuffer, .. } => {
                has(Capability::VariablePointersStorageBuffer) || has(Capability::VariablePointers)
            }
            Kind::Pointer { class: StorageClass::Workgroup, .. } => has(Capability::VariablePointers),
            _ => false,
        }
    }

    pub(super) fn carry_type(&mut self, inst: Instruction) -> Result<()> {
        use Op::*;
        let has_elements = matches!(inst.op, TypeVector | TypeVectorIdEXT | TypeMatrix)
            || matches!(inst.op, TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV);
        let element = has_elements.then(|| self.ty(inst.word(1)?)).transpose()?;
        let is_descriptor =
            matches!(inst.op, TypeImage | TypeSampledImage | TypeAccelerationStructureKHR | TypeTensorARM);
        let ty = self.types.add(inst.word(0)?, Kind::Opaque { element, is_descriptor });
        *self.ids.entry(inst.word(0)?) = Entry { meaning: Meaning::Type, ty };
        Ok(())
    }

    fn type_kind(&mut self, inst: Instruction) -> Result<Kind> {
        let id = inst.word(0)?;
        let count = || match inst.word(2)? {
            count @ 2..=4 => Ok(count as u8),
            count => unsupported!("a vector or matrix of {count}"),
        };
        let class = || StorageClass::from_u32(inst.word(1)?).ok_or_else(|| error!("the storage class is unknown"));
        Ok(match inst.op {
            Op::TypeVoid | Op::TypeFunction => Kind::Void,
            Op::TypeBool => Kind::Scalar { scalar: Scalar::Bool, signed: false },
            Op::TypeInt => {
                let bits = inst.word(1)?;
                let scalar = Scalar::int(bits).ok_or_else(|| error!("{bits}-bit integers are not supported"))?;
                Kind::Scalar { scalar, signed: inst.word(2)? != 0 }
            }
            Op::TypeFloat => {
                let bits = inst.word(1)?;
                if inst.operands.len() > 2 {
                    unsupported!("a float encoding other than IEEE 754");
                }
                let scalar = Scalar::float(bits).ok_or_else(|| error!("{bits}-bit floats are not supported"))?;
                Kind::Scalar { scalar, signed: false }
            }
            Op::TypeVector => {
                let element = self.ty(inst.word(1)?)?;
                ensure!(matches!(self.types[element].kind, Kind::Scalar { .. }), "a vector must be made of scalars");
                Kind::Vector { element, count: count()? }
            }
            Op::TypeMatrix => {
                let column = self.ty(inst.word(1)?)?;
                let leaf = self.types[column].leaf;
                ensure!(leaf.is_vector() && leaf.scalar.is_float(), "a matrix must be made of float vectors");
                Kind::Matrix { column, count: count()? }
            }
            Op::TypeArray | Op::TypeRuntimeArray => {
                let (mut length, mut spec) = (None, None);
                if inst.op == Op::TypeArray {
                    let (count, overridable) = self.integer_constant(inst.word(2)?)?;
                    // Defaults of specialization constants are often placeholders of 0.
                    length = Some(u32::try_from(count.max(1)).map_err(|_| error!("an array of {count} is too long"))?);
                    spec = overridable.then_some(inst.word(2)?);
                }
                let stride = self.module.decoration(id, Decoration::ArrayStride);
                Kind::Array { element: self.ty(inst.word(1)?)?, length, stride, spec }
            }
            Op::TypeStruct => self.structure(inst)?,
            Op::TypeForwardPointer => Kind::Pointer { class: class()?, pointee: Ty::default() },
            Op::TypePointer => Kind::Pointer { class: class()?, pointee: self.ty(inst.word(2)?)? },
            Op::TypeImage => Kind::Image(self.image_type(inst)?),
            Op::TypeSampler => Kind::Sampler,
            Op::TypeSampledImage => match self.types[self.ty(inst.word(1)?)?].kind {
                Kind::Image(image) => Kind::SampledImage(image),
                _ => bail!("OpTypeSampledImage needs an image type"),
            },
            op => unsupported!("Op{op:?}"),
        })
    }

    fn structure(&mut self, inst: Instruction) -> Result<Kind> {
        let first = self.types.members.len();
        let mut first_leaf = 0u32;
        for &member in inst.rest(1)? {
            let ty = self.ty(member)?;
            self.types.members.push(Member { ty, first_leaf, ..Member::default() });
            first_leaf = first_leaf.saturating_add(self.types[ty].leaves);
        }
        let members = &mut self.types.members[first..];
        for decorated in self.module.decorations(inst.word(0)?) {
            let Some(index) = decorated.member else { continue };
            let member = members.get_mut(index as usize).ok_or_else(|| error!("member {index} does not exist"))?;
            match decorated.kind {
                Decoration::Offset => member.offset = Some(decorated.value()),
                Decoration::MatrixStride => member.matrix.stride = Some(decorated.value()),
                Decoration::RowMajor => member.matrix.row_major = true,
                _ => member.qualifiers.apply(decorated)?,
            }
        }
        Ok(Kind::Struct { first: first as u32, count: members.len() as u32 })
    }

    fn image_type(&self, inst: Instruction) -> Result<ImageType> {
        let Kind::Scalar { scalar, signed } = self.types[self.ty(inst.word(1)?)?].kind else {
            bail!("an image's texels must be made of scalars");
        };
        ensure!(scalar != Scalar::Bool, "an image's texels must be numbers");
        let dim = match spirv::Dim::from_u32(inst.word(2)?).ok_or_else(|| error!("the dimensionality is unknown"))? {
            spirv::Dim::Dim1D => Dim::D1,
            spirv::Dim::Dim2D => Dim::D2,
            spirv::Dim::Dim3D => Dim::D3,
            spirv::Dim::DimCube => Dim::Cube,
            spirv::Dim::DimBuffer => Dim::Buffer,
            spirv::Dim::DimSubpassData => Dim::Subpass,
            other => unsupported!("a {other:?} image"),
        };
        let (arrayed, multisampled) = (inst.word(4)? != 0, inst.word(5)? != 0);
        if arrayed && !matches!(dim, Dim::D1 | Dim::D2 | Dim::Cube) {
            unsupported!("an arrayed {dim} image");
        }
        if multisampled && !matches!(dim, Dim::D2 | Dim::Subpass) {
            unsupported!("a multisampled {dim} image");
        }
        let format =
            spirv::ImageFormat::from_u32(inst.word(7)?).ok_or_else(|| error!("the image format is unknown"))?;
        let (depth, storage) = (inst.word(3)? == 1, inst.word(6)? == 2);
        Ok(ImageType { dim, arrayed, multisampled, depth, storage, scalar, signed, format: format as u8 })
    }

    /// The memory type with the tight layout.
    pub(super) fn tight_type(&mut self, ty: Ty) -> Result<MemType> {
        self.memory_type(ty, None)
    }

    /// The memory type with the declared layout if `layout` is given, and else the tight one.
    pub(super) fn memory_type(&mut self, ty: Ty, layout: Option<MatrixLayout>) -> Result<MemType> {
        let info = self.types[ty];
        let inherits = matches!(info.kind, Kind::Matrix { .. } | Kind::Array { .. });
        let slot = match layout {
            Some(layout) if inherits && layout != MatrixLayout::default() => None,
            Some(_) if info.leaf.is_void() => Some(1),
            _ => Some(0),
        };
        if let Some(known) = slot.and_then(|slot| info.memory[slot]) {
            return Ok(known);
        }
        let made = self.make_memory_type(ty, layout)?;
        match info.kind {
            Kind::Array { spec: Some(id), .. } => self.origin.type_operands.insert(made, id),
            Kind::Pointer { .. } | Kind::Opaque { .. } => self.origin.type_operands.insert(made, info.id),
            _ => None,
        };
        if let Some(slot) = slot {
            self.types.infos[ty].memory[slot] = Some(made);
        }
        Ok(made)
    }

    fn make_memory_type(&mut self, ty: Ty, layout: Option<MatrixLayout>) -> Result<MemType> {
        let info = self.types[ty];
        // Lowering takes for granted that every scalar is aligned to its size, as all of Vulkan's layouts have it.
        let aligned = |bytes: Option<u32>, decoration: &str, align: u32| match bytes {
            None => Err(error!("type %{} is in a buffer but lacks {decoration}", info.id)),
            Some(bytes) if bytes.is_multiple_of(align) => Ok(bytes),
            Some(bytes) => {
                Err(error!("type %{} has {decoration} of {bytes}, which is no multiple of {align}", info.id))
            }
        };
        let kind = match info.kind {
            Kind::Scalar { signed, .. } => MemTypeKind::Value { ty: info.leaf, signed },
            Kind::Vector { element, .. } => {
                let signed = matches!(self.types[element].kind, Kind::Scalar { signed: true, .. });
                MemTypeKind::Value { ty: info.leaf, signed }
            }
            Kind::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => MemTypeKind::Address,
            Kind::Opaque { .. } => MemTypeKind::Opaque,
            Kind::Pointer { .. } if info.leaf == Type::OPAQUE => MemTypeKind::Opaque,
            Kind::Matrix { column, count } => {
                let column = self.types[column].leaf;
                let Some(MatrixLayout { stride, row_major }) = layout else {
                    return Ok(self.shader.types.matrix(column, count));
                };
                let stride = aligned(stride, "a MatrixStride", column.scalar.bytes())?;
                MemTypeKind::Matrix { column, columns: count, stride, row_major }
            }
            Kind::Array { element, length, stride, spec } => {
                let (element, overridable) = (self.memory_type(element, layout)?, spec.is_some());
                if layout.is_none() {
                    return Ok(self.shader.types.array(element, length, overridable));
                }
                let stride = aligned(stride, "an ArrayStride", self.shader.types.align(element))?;
                MemTypeKind::Array { element, length, stride, overridable }
            }
            Kind::Struct { count, .. } => {
                let mut members = Vec::with_capacity(count as usize);
                for index in 0..count as usize {
                    let member = self.types.members(ty)[index];
                    let ty = self.memory_type(member.ty, layout.map(|_| member.matrix))?;
                    let (offset, io) = match layout {
                        Some(_) => (aligned(member.offset, "an Offset", self.shader.types.align(ty))?, Io::default()),
                        None => (0, member.qualifiers.io),
                    };
                    members.push(prismc_ir::Member { ty, offset, io });
                }
                if layout.is_none() {
                    return Ok(self.shader.types.structure(members.into_iter().map(|member| (member.ty, member.io))));
                }
                MemTypeKind::Struct(members)
            }
            Kind::Void | Kind::Pointer { .. } | Kind::Image(_) | Kind::Sampler | Kind::SampledImage(_) => {
                bail!("type %{} cannot be kept in memory, nor chosen at run time", info.id)
            }
        };
        Ok(self.shader.types.add(kind))
    }
}
