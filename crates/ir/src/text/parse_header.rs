//! Parses what comes before the code: the stage and the variables.

use rustc_hash::FxHashMap;

use super::lexer::{Cursor, Parsed, type_named};
use super::{VERSION, flag_named};
use crate::{
    Binding, Builtin, Dim, ImageType, Interpolation, Io, MemType, MemTypeKind, MemTypes, Member, Sampling, Shader,
    Space, Stage, Type, Var, Variable,
};

/// A shader without code, and its variables by their labels.
pub(super) fn header<'a>(text: &mut Cursor<'a>) -> Parsed<(Shader, FxHashMap<&'a str, Var>)> {
    text.expect("prismc-ir")?;
    text.expect_with(&format!("version {VERSION}"), |version| (version.parse() == Ok(VERSION)).then_some(()))?;
    text.end_line()?;
    let mut shader = Shader::new(text.expect_with("a stage", Stage::from_name)?, text.string()?);
    if text.eat("workgroup") {
        shader.workgroup_size =
            text.parenthesized(|text| Ok([text.number()?, text.next_number()?, text.next_number()?]))?;
    }
    shader.workgroup_size_overridable = text.eat("overridable");
    shader.square_quads = text.eat("square_quads");
    shader.early_tests = text.eat("early_tests");
    shader.keeps_denormals = text.eat("keeps_denormals");
    text.end_line()?;

    let mut labels = FxHashMap::default();
    while text.peek().text.starts_with('@') {
        let label = text.take();
        let variable = variable(text, &mut shader.types, &label.text[1..])?;
        if labels.insert(label.text, shader.vars.push(variable)).is_some() {
            return label.error(format!("`{}` is declared twice", label.text));
        }
    }
    Ok((shader, labels))
}

fn variable(text: &mut Cursor, types: &mut MemTypes, label: &str) -> Parsed<Variable> {
    text.expect("=")?;
    let mut variable = Variable::new(text.expect_with("a space", Space::from_name)?, memory_type(text, types)?);
    if !label.starts_with(|c: char| c.is_ascii_digit()) {
        variable.name = label.to_owned();
    }
    if text.eat("binding") {
        variable.binding =
            text.parenthesized(|text| Ok(Binding { set: text.number()?, binding: text.next_number()? }))?;
    }
    variable.io = io(text)?;
    while let Some(flag) = text.eat_with(flag_named) {
        variable.flags |= flag;
    }
    if text.eat("name") {
        variable.name = text.parenthesized(Cursor::string)?;
    }
    if text.eat("init") {
        let literals = text.list(Cursor::literal)?.into_iter();
        let bytes = literals.flat_map(|(scalar, bits)| bits.to_le_bytes().into_iter().take(scalar.bytes() as usize));
        variable.initializer = Some(bytes.collect());
    }
    text.end_line()?;
    Ok(variable)
}

fn io(text: &mut Cursor) -> Parsed<Io> {
    let builtin = |text: &mut Cursor| text.expect_with("a builtin", Builtin::from_name);
    let default = Io::default();
    Ok(Io {
        builtin: text.eat("builtin").then(|| text.parenthesized(builtin)).transpose()?,
        location: text.attribute("location")?,
        component: text.attribute("component")?.unwrap_or(0),
        index: text.attribute("index")?.unwrap_or(0),
        interpolation: text.eat_with(Interpolation::from_name).unwrap_or(default.interpolation),
        sampling: text.eat_with(Sampling::from_name).unwrap_or(default.sampling),
        invariant: text.eat("invariant"),
    })
}

/// A value's type, or `s32` and the like for integers that are declared signed.
fn signed_type(text: &mut Cursor) -> Parsed<(Type, bool)> {
    text.expect_with("a type", |name| match name.strip_prefix('s') {
        Some(rest) => Some((type_named(&format!("i{rest}"))?, true)),
        None => Some((type_named(name)?, false)),
    })
}

fn aligned(types: &MemTypes, size: u32, ty: MemType) -> u32 {
    size.checked_next_multiple_of(types.align(ty)).unwrap_or(u32::MAX)
}

fn memory_type(text: &mut Cursor, types: &mut MemTypes) -> Parsed<MemType> {
    text.enter()?;
    let kind = if text.eat("[") {
        let element = memory_type(text, types)?;
        let length = text.eat(";").then(|| text.number()).transpose()?;
        let stride = text.attribute("stride")?.unwrap_or(aligned(types, types.size(element), element));
        let overridable = text.eat("overridable");
        text.expect("]")?;
        MemTypeKind::Array { element, length, stride, overridable }
    } else if text.eat("{") {
        let (mut members, mut end) = (Vec::new(), 0);
        while text.list_goes_on("}", members.is_empty())? {
            let ty = memory_type(text, types)?;
            let offset = text.attribute("offset")?.unwrap_or(aligned(types, end, ty));
            end = offset.saturating_add(types.size(ty));
            members.push(Member { ty, offset, io: io(text)? });
        }
        MemTypeKind::Struct(members)
    } else if text.eat("matrix") {
        text.parenthesized(|text| {
            let (column, columns) = (text.value_type()?, text.next_number()?);
            let stride = text.attribute("stride")?.unwrap_or(column.bytes());
            Ok(MemTypeKind::Matrix { column, columns, stride, row_major: text.eat("row_major") })
        })?
    } else if text.eat("image") {
        MemTypeKind::Image(text.parenthesized(image_type)?)
    } else if text.eat("sampled_image") {
        MemTypeKind::SampledImage(text.parenthesized(image_type)?)
    } else if text.eat("sampler") {
        MemTypeKind::Sampler
    } else if text.eat("address") {
        MemTypeKind::Address
    } else if text.eat("opaque") {
        MemTypeKind::Opaque
    } else {
        let (ty, signed) = signed_type(text)?;
        MemTypeKind::Value { ty, signed }
    };
    text.leave();
    Ok(types.add(kind))
}

fn image_type(text: &mut Cursor) -> Parsed<ImageType> {
    let dim = text.expect_with("an image's shape", Dim::from_name)?;
    let (ty, signed) = signed_type(text)?;
    let [arrayed, multisampled, depth, storage] =
        ["arrayed", "multisampled", "depth", "storage"].map(|word| text.eat(word));
    let format = text.attribute("format")?.unwrap_or(0);
    Ok(ImageType { dim, arrayed, multisampled, depth, storage, scalar: ty.scalar, signed, format })
}
