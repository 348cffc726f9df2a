//! Prints what comes before the code: the stage and the variables.

use std::fmt::{self, Display, Write};

use rustc_hash::FxHashSet;

use super::{VERSION, write_flags};
use crate::eval::{from_f64, to_f64};
use crate::{IdVec, ImageType, Io, MemType, MemTypeKind, MemTypes, Scalar, Shader, Space, Type, Var, Variable};

/// A constant.
pub(super) struct Literal(pub Scalar, pub u64);

impl Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let &Self(scalar, bits) = self;
        let number = to_f64(scalar, bits);
        match scalar {
            Scalar::Bool => return write!(f, "{}", bits != 0),
            _ if scalar.is_int() && scalar.signed(bits).unsigned_abs() <= 0xffff => {
                write!(f, "{}", scalar.signed(bits))?
            }
            Scalar::I32 => write!(f, "{bits:#x}")?,
            _ if scalar.is_int() || from_f64(scalar, number) != bits => return write!(f, "{bits:#x}:{scalar}"),
            _ if number.is_nan() => f.write_str("nan")?,
            Scalar::F64 => write!(f, "{number:?}")?,
            _ => write!(f, "{:?}", number as f32)?,
        }
        if matches!(scalar, Scalar::I32 | Scalar::F32) { Ok(()) } else { write!(f, ":{scalar}") }
    }
}

struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for c in self.0.chars() {
            if c.is_control() || c == '"' || c == '\\' { write!(f, "\\{:x};", u32::from(c))? } else { f.write_char(c)? }
        }
        f.write_char('"')
    }
}

/// What each variable is called: its name where that is an identifier and not taken, or else its number.
pub(super) fn variable_labels(shader: &Shader) -> IdVec<Var, String> {
    let mut taken = FxHashSet::default();
    let labels = shader.vars.iter().enumerate().map(|(index, variable)| {
        let name = variable.name.as_str();
        let is_identifier = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_identifier && taken.insert(name) { format!("@{name}") } else { format!("@{index}") }
    });
    labels.collect::<Vec<_>>().into()
}

pub(super) fn write_header(out: &mut dyn Write, shader: &Shader, labels: &IdVec<Var, String>) -> fmt::Result {
    write!(out, "prismc-ir {VERSION}\n{} {}", shader.stage, Quoted(&shader.entry))?;
    if shader.stage.has_workgroups() {
        let [x, y, z] = shader.workgroup_size;
        write!(out, " workgroup({x}, {y}, {z})")?;
    }
    write_words(out, &[(shader.workgroup_size_overridable, "overridable"), (shader.square_quads, "square_quads")])?;
    write_words(out, &[(shader.early_tests, "early_tests"), (shader.keeps_denormals, "keeps_denormals")])?;
    out.write_char('\n')?;
    shader.vars.pairs().try_for_each(|(var, variable)| write_variable(out, &shader.types, variable, &labels[var]))
}

fn write_words(out: &mut dyn Write, words: &[(bool, &str)]) -> fmt::Result {
    words.iter().filter(|word| word.0).try_for_each(|word| write!(out, " {}", word.1))
}

fn write_variable(out: &mut dyn Write, types: &MemTypes, variable: &Variable, label: &str) -> fmt::Result {
    write!(out, "{label} = {} ", variable.space)?;
    write_type(out, types, variable.ty)?;
    if variable.space.has_descriptors() {
        write!(out, " binding({}, {})", variable.binding.set, variable.binding.binding)?;
    }
    if matches!(variable.space, Space::Input | Space::Output) {
        write_io(out, variable.io)?;
    }
    write_flags(out, " ", variable.flags)?;
    if !variable.name.is_empty() && (label[1..] != variable.name || label.as_bytes()[1].is_ascii_digit()) {
        write!(out, " name({})", Quoted(&variable.name))?;
    }
    if let Some(bytes) = &variable.initializer {
        let scalar = if holds_f32(types, variable.ty) { Scalar::F32 } else { Scalar::I32 };
        let (words, rest) = bytes.as_chunks();
        let words = words.iter().map(|&word| Literal(scalar, u32::from_le_bytes(word).into()));
        let literals = words.chain(rest.iter().map(|&byte| Literal(Scalar::I8, byte.into())));
        write!(out, " init({})", literals.map(|literal| literal.to_string()).collect::<Vec<_>>().join(", "))?;
    }
    out.write_char('\n')
}

fn holds_f32(types: &MemTypes, ty: MemType) -> bool {
    match types[ty] {
        MemTypeKind::Value { ty, .. } | MemTypeKind::Matrix { column: ty, .. } => ty.scalar == Scalar::F32,
        MemTypeKind::Array { element, .. } => holds_f32(types, element),
        _ => false,
    }
}

fn write_io(out: &mut dyn Write, io: Io) -> fmt::Result {
    let default = Io::default();
    if let Some(builtin) = io.builtin {
        write!(out, " builtin({builtin})")?;
    }
    if let Some(location) = io.location {
        write!(out, " location({location})")?;
    }
    for (name, value) in [("component", io.component), ("index", io.index)] {
        if value != 0 {
            write!(out, " {name}({value})")?;
        }
    }
    let interpolation = (io.interpolation != default.interpolation, io.interpolation.name());
    write_words(
        out,
        &[interpolation, (io.sampling != default.sampling, io.sampling.name()), (io.invariant, "invariant")],
    )
}

fn signed_type(ty: Type, signed: bool) -> String {
    if signed { ty.to_string().replacen('i', "s", 1) } else { ty.to_string() }
}

/// Offsets and strides are left out where they are those of the tight layout.
fn write_type(out: &mut dyn Write, types: &MemTypes, ty: MemType) -> fmt::Result {
    let aligned = |size: u32, ty: MemType| size.checked_next_multiple_of(types.align(ty));
    match types[ty] {
        MemTypeKind::Value { ty, signed } => out.write_str(&signed_type(ty, signed)),
        MemTypeKind::Address => out.write_str("address"),
        MemTypeKind::Opaque => out.write_str("opaque"),
        MemTypeKind::Matrix { column, columns, stride, row_major } => {
            write!(out, "matrix({column}, {columns}")?;
            if stride != column.bytes() {
                write!(out, " stride({stride})")?;
            }
            write_words(out, &[(row_major, "row_major")])?;
            out.write_char(')')
        }
        MemTypeKind::Array { element, length, stride, overridable } => {
            out.write_char('[')?;
            write_type(out, types, element)?;
            if let Some(length) = length {
                write!(out, "; {length}")?;
            }
            if Some(stride) != aligned(types.size(element), element) {
                write!(out, " stride({stride})")?;
            }
            write_words(out, &[(overridable, "overridable")])?;
            out.write_char(']')
        }
        MemTypeKind::Struct(ref members) => {
            out.write_char('{')?;
            let mut end = 0;
            for (index, member) in members.iter().enumerate() {
                out.write_str(if index == 0 { "" } else { ", " })?;
                write_type(out, types, member.ty)?;
                if Some(member.offset) != aligned(end, member.ty) {
                    write!(out, " offset({})", member.offset)?;
                }
                write_io(out, member.io)?;
                end = member.offset.saturating_add(types.size(member.ty));
            }
            out.write_char('}')
        }
        MemTypeKind::Image(image) => write_image(out, "image", image),
        MemTypeKind::Sampler => out.write_str("sampler"),
        MemTypeKind::SampledImage(image) => write_image(out, "sampled_image", image),
    }
}

fn write_image(out: &mut dyn Write, keyword: &str, image: ImageType) -> fmt::Result {
    let ImageType { dim, arrayed, multisampled, depth, storage, scalar, signed, format } = image;
    write!(out, "{keyword}({dim} {}", signed_type(scalar.times(1), signed))?;
    write_words(out, &[(arrayed, "arrayed"), (multisampled, "multisampled"), (depth, "depth"), (storage, "storage")])?;
    if format != 0 {
        write!(out, " format({format})")?;
    }
    out.write_char(')')
}
