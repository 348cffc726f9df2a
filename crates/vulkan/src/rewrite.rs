//! The changes that the runner makes to a module before the device gets it.

use rustc_hash::FxHashSet;
use spirv::{Capability, Decoration, ExecutionMode, Op, StorageClass};

use crate::emit::Words;
use crate::error::Result;
use crate::reflect::{HEADER_WORDS, Instruction, Reflection, globals};

/// The binding that the device sees. Modules made from OpenGL's GLSL, which counts buffers and textures apart, can give
/// one binding to both.
pub(crate) fn device_binding(binding: u32, is_buffer: bool) -> u32 {
    binding.wrapping_mul(2) | u32::from(!is_buffer)
}

/// The module with each [`device_binding`], and without its `RelaxedPrecision` decorations.
pub(crate) fn for_device(words: &[u32]) -> Result<Vec<u32>> {
    let globals = globals(words)?;
    let opaque = |instruction: &Instruction| match (instruction.op?, instruction.operands) {
        (Op::Variable, &[_, id, class, ..]) if class == StorageClass::UniformConstant as u32 => Some(id),
        _ => None,
    };
    let opaque: FxHashSet<u32> = globals.iter().filter_map(opaque).collect();
    let (mut kept, mut from) = (Vec::with_capacity(words.len()), 0);
    for instruction in globals {
        match (instruction.op, instruction.operands) {
            (Some(Op::Decorate), &[_, decoration]) | (Some(Op::MemberDecorate), &[_, _, decoration])
                if decoration == Decoration::RelaxedPrecision as u32 =>
            {
                kept.extend(&words[from..instruction.at]);
            }
            (Some(Op::Decorate), &[id, decoration, binding]) if decoration == Decoration::Binding as u32 => {
                kept.extend(&words[from..instruction.end() - 1]);
                kept.push(device_binding(binding, !opaque.contains(&id)));
            }
            _ => continue,
        }
        from = instruction.end();
    }
    kept.extend(&words[from..]);
    Ok(kept)
}

/// The module with the capability, the execution mode and the decorations of transform feedback, each in its section.
pub(crate) fn with_feedback(reflection: &Reflection, decorations: &Words) -> Vec<u32> {
    let globals = &reflection.globals;
    let after_entries =
        globals.iter().rfind(|found| found.op == Some(Op::EntryPoint)).map_or(HEADER_WORDS, |found| found.end());
    // An output has a decoration, so without any there is nothing to add.
    let annotation = globals.iter().find(|found| matches!(found.op, Some(Op::Decorate | Op::MemberDecorate)));
    let annotations = annotation.map_or(after_entries, |found| found.at.max(after_entries));

    let mut module = Words(reflection.words[..HEADER_WORDS].to_vec());
    module.push(Op::Capability, &[Capability::TransformFeedback as u32]);
    module.0.extend(&reflection.words[HEADER_WORDS..after_entries]);
    module.push(Op::ExecutionMode, &[reflection.entry_id, ExecutionMode::Xfb as u32]);
    module.0.extend(&reflection.words[after_entries..annotations]);
    module.0.extend(&decorations.0);
    module.0.extend(&reflection.words[annotations..]);
    module.0
}

/// Makes the second source of dual-source blending a plain output at the next location. `words` is a copy of the module.
pub(crate) fn move_second_source(reflection: &Reflection, variable: u32, words: &mut [u32]) {
    for found in reflection.globals.iter().filter(|found| found.op == Some(Op::Decorate)) {
        let argument = &mut words[found.end() - 1];
        match *found.operands {
            [id, kind, _] if id == variable && kind == Decoration::Location as u32 => *argument += 1,
            [id, kind, _] if id == variable && kind == Decoration::Index as u32 => *argument = 0,
            _ => {}
        }
    }
}
