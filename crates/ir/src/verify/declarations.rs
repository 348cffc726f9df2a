//! The rules for the workgroup size, the variables and their types.

use super::{Checked, VerifyError, require};
use crate::{Dim, IdVec, MemType, MemTypeKind, MemTypes, Scalar, Shader, Space, Var};

pub(super) fn check(shader: &Shader) -> Result<(), VerifyError> {
    if shader.invocations() == 0 || (shader.invocations() > 1 && !shader.stage.has_workgroups()) {
        let message = format!("a {} shader cannot have the size {:?}", shader.stage, shader.workgroup_size);
        return Err(VerifyError { place: "the workgroup".into(), message });
    }
    // A type refers only to earlier ones.
    let mut contents = IdVec::default();
    for (_, kind) in shader.types.pairs() {
        let own = Contents { overlap: has_overlap(kind, &shader.types), ..Contents::default() };
        contents.push(Contents::of(kind, &shader.types, &contents).and(own));
    }
    shader.vars.ids().try_for_each(|var| {
        let place = || format!("variable {} ({:?})", var.0, shader.vars[var].name);
        variable(shader, var, &contents).map_err(|message| VerifyError { place: place(), message })
    })
}

/// What a type holds at any depth.
#[derive(Clone, Copy, Default)]
struct Contents {
    descriptor: bool,
    runtime_array: bool,
    /// Parts that share bytes, or members out of order.
    overlap: bool,
    fault: Option<&'static str>,
}

impl Contents {
    fn of(kind: &MemTypeKind, types: &MemTypes, known: &IdVec<MemType, Self>) -> Self {
        let unless = |holds: bool, fault| Self { fault: (!holds).then_some(fault), ..Self::default() };
        let placed = |ty: MemType, bytes: u32| {
            // Sizes saturate, and nothing reaches that far.
            known[ty].and(unless(
                bytes.is_multiple_of(types.align(ty)) || bytes == u32::MAX,
                "a scalar is not aligned to its size",
            ))
        };
        match *kind {
            MemTypeKind::Value { ty, .. } => {
                unless(ty.components <= 4, "a vector in memory has at most four components")
            }
            MemTypeKind::Address | MemTypeKind::Opaque => Self::default(),
            MemTypeKind::Matrix { column, columns, stride, .. } => {
                let is_matrix = column.scalar.is_float()
                    && [column.components, columns].iter().all(|count| (2..=4).contains(count));
                unless(is_matrix, "a matrix has two to four rows and columns of floats")
                    .and(unless(stride.is_multiple_of(column.scalar.bytes()), "a scalar is not aligned to its size"))
            }
            MemTypeKind::Array { element, length, stride, .. } => {
                let own = Self { runtime_array: length.is_none(), ..unless(length != Some(0), "an array is empty") };
                placed(element, stride).and(own)
            }
            MemTypeKind::Struct(ref members) => {
                members.iter().fold(Self::default(), |all, member| all.and(placed(member.ty, member.offset)))
            }
            MemTypeKind::Sampler => Self { descriptor: true, ..Self::default() },
            MemTypeKind::Image(image) | MemTypeKind::SampledImage(image) => {
                let exists = image.scalar != Scalar::Bool
                    && (!image.arrayed || matches!(image.dim, Dim::D1 | Dim::D2 | Dim::Cube))
                    && (!image.multisampled || matches!(image.dim, Dim::D2 | Dim::Subpass));
                Self { descriptor: true, ..unless(exists, "there is no such image") }
            }
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            descriptor: self.descriptor || other.descriptor,
            runtime_array: self.runtime_array || other.runtime_array,
            overlap: self.overlap || other.overlap,
            fault: self.fault.or(other.fault),
        }
    }
}

fn has_overlap(kind: &MemTypeKind, types: &MemTypes) -> bool {
    match *kind {
        MemTypeKind::Matrix { column, columns, stride, row_major } => {
            stride < column.scalar.bytes() * u32::from(if row_major { columns } else { column.components })
        }
        MemTypeKind::Array { element, stride, .. } => stride < types.size(element),
        MemTypeKind::Struct(ref members) => {
            members.windows(2).any(|pair| pair[1].offset < pair[0].offset.saturating_add(types.size(pair[0].ty)))
        }
        _ => false,
    }
}

fn variable(shader: &Shader, var: Var, contents: &IdVec<MemType, Contents>) -> Checked {
    let (variable, content) = (&shader.vars[var], shader.content_type(var));
    let Contents { descriptor, runtime_array, overlap, fault } = contents[variable.ty];
    fault.map_or(Ok(()), Err)?;
    if variable.space == Space::Resource {
        use MemTypeKind::{Image, Opaque, SampledImage, Sampler};
        let is_descriptor = matches!(shader.types[content], Image(_) | Sampler | SampledImage(_) | Opaque);
        require!(is_descriptor, "a resource is an image or a sampler, or an array of them");
    } else {
        require!(!descriptor, "only a resource can be an image or a sampler");
    }
    let may_be_open = variable.space.has_descriptors() || matches!(variable.space, Space::Push | Space::External);
    require!(may_be_open || !runtime_array, "only buffers can hold run-time arrays");
    require!(may_be_open || !overlap, "only the parts of a buffer can overlap");
    require!(variable.io.component < 4 && variable.io.index < 2, "its component or index is out of range");
    let size = shader.types.size(variable.ty) as usize;
    require!(may_be_open || size < 1 << 31, "it is too large");
    match &variable.initializer {
        Some(bytes) => {
            require!(bytes.len() == size, "the initializer has {} bytes and the type {size}", bytes.len());
        }
        None => {
            require!(variable.space != Space::Constant, "a constant needs an initializer");
        }
    }
    Ok(())
}
