//! The types of things in memory, and where their parts lie.

use smallvec::SmallVec;

use crate::{IdVec, ImageType, Io, MemType, Type};

/// The type of something in memory. Every type has a layout: the declared one in buffers, and elsewhere the tight
/// one that [`MemTypes::array`], [`MemTypes::matrix`] and [`MemTypes::structure`] give.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MemTypeKind {
    /// A scalar or a vector.
    Value {
        ty: Type,
        /// Whether integers are declared signed, which matters to inputs and outputs.
        signed: bool,
    },
    /// A device address, loaded and stored as an `i64`.
    Address,
    /// Something of a type that the IR lacks, loaded and stored whole.
    Opaque,
    /// Indexed by column, then by row.
    Matrix {
        column: Type,
        columns: u8,
        /// The bytes from one column to the next; from one row to the next if `row_major`.
        stride: u32,
        row_major: bool,
    },
    Array {
        element: MemType,
        /// `None` for a run-time array.
        length: Option<u32>,
        stride: u32,
        /// The length is only the default of a specialization constant, so no pass may rely on it.
        overridable: bool,
    },
    Struct(Vec<Member>),
    Image(ImageType),
    Sampler,
    /// An image and a sampler in one descriptor.
    SampledImage(ImageType),
}

/// A member of a structure.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub ty: MemType,
    pub offset: u32,
    /// Its own decorations, in a block of inputs or outputs.
    pub io: Io,
}

/// Where a path leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathLayout {
    /// The scalar or vector there.
    pub ty: Type,
    /// The bytes that structure members add.
    pub offset: u32,
    /// For each index of the path: the bytes that one step adds (0 for a member), and the number of steps that there
    /// are (`None` for a run-time array).
    pub steps: SmallVec<[(u32, Option<u32>); 4]>,
    /// The bytes between components: more than their size in a column of a row-major matrix.
    pub component_stride: u32,
}

/// A shader's memory types. A type refers only to earlier ones.
#[derive(Clone, Debug, Default)]
pub struct MemTypes {
    kinds: IdVec<MemType, MemTypeKind>,
    size_and_align: IdVec<MemType, (u32, u32)>,
}

impl std::ops::Index<MemType> for MemTypes {
    type Output = MemTypeKind;
    fn index(&self, ty: MemType) -> &MemTypeKind {
        &self.kinds[ty]
    }
}

impl MemTypes {
    /// Every type with its id.
    pub fn pairs(&self) -> impl Iterator<Item = (MemType, &MemTypeKind)> {
        self.kinds.pairs()
    }

    /// Adds a type with the layout that it states.
    pub fn add(&mut self, kind: MemTypeKind) -> MemType {
        let measures = match kind {
            MemTypeKind::Value { ty, .. } => (ty.bytes(), ty.scalar.bytes()),
            MemTypeKind::Address => (8, 8),
            MemTypeKind::Opaque => (4, 4),
            MemTypeKind::Matrix { column, columns, stride, row_major } => {
                let count = if row_major { column.components } else { columns };
                (stride.saturating_mul(count.into()), column.scalar.bytes())
            }
            MemTypeKind::Array { element, length, stride, .. } => {
                (stride.saturating_mul(length.unwrap_or(0)), self.align(element))
            }
            MemTypeKind::Struct(ref members) => members.iter().fold((0, 1), |(size, align), member| {
                (member.offset.saturating_add(self.size(member.ty)).max(size), self.align(member.ty).max(align))
            }),
            MemTypeKind::Image(_) | MemTypeKind::Sampler | MemTypeKind::SampledImage(_) => (0, 1),
        };
        self.size_and_align.push(measures);
        self.kinds.push(kind)
    }

    /// Adds a tightly packed array.
    pub fn array(&mut self, element: MemType, length: Option<u32>, overridable: bool) -> MemType {
        let stride = round_up(self.size(element), self.align(element));
        self.add(MemTypeKind::Array { element, length, stride, overridable })
    }

    /// Adds a tightly packed column-major matrix.
    pub fn matrix(&mut self, column: Type, columns: u8) -> MemType {
        self.add(MemTypeKind::Matrix { column, columns, stride: column.bytes(), row_major: false })
    }

    /// Adds a structure whose members follow each other as closely as their alignment allows.
    pub fn structure(&mut self, members: impl IntoIterator<Item = (MemType, Io)>) -> MemType {
        let mut end = 0;
        let place = |(ty, io)| {
            let offset = round_up(end, self.align(ty));
            end = offset.saturating_add(self.size(ty));
            Member { ty, offset, io }
        };
        let members = members.into_iter().map(place).collect();
        self.add(MemTypeKind::Struct(members))
    }

    /// The bytes up to the end of the last part, with a run-time array empty. It saturates.
    pub fn size(&self, ty: MemType) -> u32 {
        self.size_and_align[ty].0
    }

    /// The size of the largest scalar inside.
    pub fn align(&self, ty: MemType) -> u32 {
        self.size_and_align[ty].1
    }

    /// Follows a path from `root`. Each index is given if it is a constant. The byte offset of the place is the
    /// layout's `offset` plus each index times its step.
    ///
    /// `None` if the path does not end at a scalar or vector, or names a member that is not there.
    pub fn follow(&self, root: MemType, path: impl IntoIterator<Item = Option<u64>>) -> Option<PathLayout> {
        let mut path = path.into_iter();
        let (mut ty, mut offset, mut steps) = (root, 0u32, SmallVec::new());
        let (mut leaf, component_stride) = loop {
            match self[ty] {
                MemTypeKind::Value { ty, .. } => break (ty, ty.scalar.bytes()),
                MemTypeKind::Address => break (Type::I64, 8),
                MemTypeKind::Opaque => break (Type::OPAQUE, 4),
                MemTypeKind::Matrix { column, columns, stride, row_major } => {
                    path.next()?;
                    let scalar = column.scalar.bytes();
                    let (column_step, row_step) = if row_major { (scalar, stride) } else { (stride, scalar) };
                    steps.push((column_step, Some(columns.into())));
                    break (column, row_step);
                }
                MemTypeKind::Array { element, length, stride, .. } => {
                    path.next()?;
                    steps.push((stride, length));
                    ty = element;
                }
                MemTypeKind::Struct(ref members) => {
                    let member = members.get(usize::try_from(path.next()??).ok()?)?;
                    steps.push((0, Some(members.len() as u32)));
                    offset = offset.wrapping_add(member.offset);
                    ty = member.ty;
                }
                MemTypeKind::Image(_) | MemTypeKind::Sampler | MemTypeKind::SampledImage(_) => return None,
            }
        };
        if leaf.is_vector() && path.next().is_some() {
            steps.push((component_stride, Some(leaf.components.into())));
            leaf = leaf.element();
        }
        path.next().is_none().then_some(PathLayout { ty: leaf, offset, steps, component_stride })
    }
}

fn round_up(size: u32, align: u32) -> u32 {
    size.checked_next_multiple_of(align).unwrap_or(u32::MAX)
}
