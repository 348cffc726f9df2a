//! Listings of whole shaders, with what the driver sets up for them.

use prismc_machine::target::{Preload, TargetError};

use super::foreign::find_programs;
use super::program_names;
use crate::abi::{Metadata, StageAbi, Uniform, register};
use crate::backend::Binary;
use crate::isa::{self, Architecture, Flag, Format, Lod, Name, Op, Position, Program};

pub(super) fn preloaded_ops(metadata: &Metadata) -> &[Op] {
    if let StageAbi::Fragment(fragment) = &metadata.stage { &fragment.preloads } else { &[] }
}

pub(crate) fn preloads(metadata: &Metadata) -> Vec<Preload> {
    let describe = |(op, register): (&Op, u8)| {
        let samples = op.name() == Name::VaryingTexture;
        Preload {
            register: register.into(),
            varying: if samples { op.table.into() } else { op.index as u32 },
            bits: if op.get::<Format>().is_narrow() { 16 } else { 32 },
            components: op.components().into(),
            per_sample: op.get::<Position>() == Position::Sample,
            texture: samples.then_some(op.index as u32),
            skip: op.has(Flag::Skip),
            zero_lod: samples && op.get::<Lod>() == Lod::Zero,
        }
    };
    preloaded_ops(metadata).iter().zip(register::PRELOADS).map(describe).collect()
}

fn preload_line(preload: Preload) -> String {
    let Preload { register, varying, bits, components, .. } = preload;
    let texture = preload.texture.map_or(String::new(), |index| format!("texture {index} at "));
    let flags = [(preload.per_sample, ", per sample"), (preload.skip, ", skip"), (preload.zero_lod, ", zero LOD")];
    let flags = String::from_iter(flags.into_iter().filter_map(|(is_on, text)| is_on.then_some(text)));
    format!("; preload r{register}: {texture}varying {varying}, {components} x {bits} bits{flags}\n")
}

fn contents(uniform: Uniform) -> Option<String> {
    let address = |what: &str, high: bool| format!("address of {what}, {} word", if high { "high" } else { "low" });
    let along = |what: &str, axis: u8| format!("{what} {}", char::from(b'x' + axis));
    Some(match uniform {
        Uniform::Unused => return None,
        Uniform::Constant(bits) => format!("constant 0x{bits:X}"),
        Uniform::PushConstant(word) => format!("push constants at byte {}", 4 * word),
        Uniform::SetAddress(set, high) => address(&format!("descriptor set {set}"), high),
        Uniform::ConstantsAddress(high) => address("the constant data", high),
        Uniform::PushConstantAddress(high) => address("the push constants", high),
        Uniform::WorkgroupCount(axis) => along("workgroup count", axis),
        Uniform::ViewportScale(axis) => along("viewport scale", axis),
        Uniform::ViewportOffset(axis) => along("viewport offset", axis),
        Uniform::BaseVertex => "base vertex".to_owned(),
        Uniform::BaseInstance => "base instance".to_owned(),
        Uniform::DrawIndex => "draw index".to_owned(),
        Uniform::ViewIndex => "view index".to_owned(),
        Uniform::Layer => "layer".to_owned(),
    })
}

fn push_program(text: &mut String, heading: Option<String>, program: &Program, architecture: Architecture) {
    text.extend(heading.map(|heading| format!("; {heading}\n")));
    isa::list(program, architecture, text).expect("a string takes any text");
}

pub(crate) fn list_own(binary: &Binary) -> Result<String, TargetError> {
    let (metadata, architecture) = (&binary.metadata, binary.metadata.gpu.architecture());
    let uniform_line = |(word, &uniform): (u8, &Uniform)| {
        Some(format!("; {}: {}\n", isa::uniform_name(word, architecture), contents(uniform)?))
    };
    let mut text = String::from_iter((0..).zip(&metadata.uniforms).filter_map(uniform_line));
    text.extend(preloads(metadata).into_iter().map(preload_line));
    for (part, name) in metadata.parts.iter().zip(program_names(metadata.stage.kind(), metadata.parts.len())) {
        let heading = (metadata.parts.len() > 1).then(|| format!("{name}, at byte {}", part.code.start));
        push_program(&mut text, heading, &architecture.decode(&binary.bytes[part.code.clone()])?, architecture);
    }
    Ok(text)
}

pub(crate) fn list_raw(code: &[u8], architecture: Architecture) -> Result<String, TargetError> {
    let (programs, mut text) = (find_programs(architecture, code)?, String::new());
    for (offset, program) in &programs {
        push_program(
            &mut text,
            (programs.len() > 1).then(|| format!("program at byte {offset}")),
            program,
            architecture,
        );
    }
    Ok(text)
}
