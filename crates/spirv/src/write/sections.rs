//! Puts the module together, with what the original says before its declarations.

use spirv::Op;

use super::declarations::{Declarations, Words, is_internal};
use crate::binary::{HEADER_WORDS, Instruction, encode, instructions, string_words};
use crate::error::ensure;
use crate::{EntryPoint, Result};

const REFLECTION_EXTENSIONS: [&str; 4] = [
    "SPV_GOOGLE_decorate_string",
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_GOOGLE_user_type",
    "SPV_KHR_non_semantic_info",
];

/// An entry point whose function has been written.
pub(super) struct Entry<'a> {
    pub original: &'a EntryPoint,
    pub function: u32,
    /// The ids of the module's variables that the function refers to.
    pub referenced: Vec<u32>,
}

pub(super) fn assemble(mut out: Declarations, entries: &[Entry], functions: &[u32]) -> Result<Vec<u32>> {
    let module = out.module;
    let (mut entry_points, mut modes) = (Vec::new(), Vec::new());
    for entry in entries {
        entry_point(&mut out, entry, &mut entry_points)?;
        execution_modes(&mut out, entry, &mut modes)?;
    }

    let (mut features, mut memory_model, mut sources, mut processes) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for inst in instructions(module.words, HEADER_WORDS..module.declarations_start.min(module.functions_start)) {
        let inst = inst?;
        let words = &module.words[inst.at..inst.end()];
        match inst.op {
            Op::Extension if out.options.strip_reflection && REFLECTION_EXTENSIONS.contains(&&*inst.string(0)?.0) => {}
            Op::Capability | Op::Extension => features.extend_from_slice(words),
            Op::MemoryModel => memory_model.extend_from_slice(words),
            _ if out.options.strip_debug => {}
            Op::SourceContinued | Op::SourceExtension => sources.extend_from_slice(words),
            Op::Source => source(&mut out, inst, &mut sources),
            Op::ModuleProcessed => processes.extend_from_slice(words),
            Op::Name | Op::MemberName => {
                if let Some(target) = out.renamed(inst.word(0)?) {
                    encode(&mut out.names, inst.op, &[target], &inst.operands[1..]);
                }
            }
            _ => {}
        }
    }
    out.finish()?;
    features.extend_from_slice(&out.imports);
    if let Some(glsl) = out.glsl {
        encode(&mut features, Op::ExtInstImport, &[glsl], &string_words("GLSL.std.450"));
    }
    // The generator stays: drivers use it to work around what old front ends got wrong.
    let header = [spirv::MAGIC_NUMBER, module.words[1], module.words[2], out.bound, 0];
    let preamble = [&header[..], &features, &memory_model, &entry_points, &modes, &out.strings, &sources, &out.names];
    Ok([&preamble[..], &[&processes, &out.annotations, &out.globals, functions]].concat().concat())
}

fn entry_point(out: &mut Declarations, entry: &Entry, words: &mut Vec<u32>) -> Result<()> {
    let inst = out.module.instruction(entry.original.at)?;
    let interface = inst.string(2)?.1;
    let mut operands = inst.operands[2..inst.operands.len() - interface.len()].to_vec();
    for &variable in interface {
        let is_used = |id| entry.referenced.binary_search(&id).is_ok();
        if !is_internal(out.definition(variable)?) || out.renamed(variable).is_some_and(is_used) {
            operands.push(out.import(variable));
        }
    }
    if out.module.minor_version() >= 4 {
        let mut listed = operands[inst.operands.len() - 2 - interface.len()..].to_vec();
        listed.sort_unstable();
        let is_complete = entry.referenced.iter().all(|variable| listed.binary_search(variable).is_ok());
        ensure!(is_complete, "`{}` uses a variable that is not in its interface", entry.original.name);
    }
    encode(words, Op::EntryPoint, &[inst.operands[0], entry.function], &operands);
    Ok(())
}

fn execution_modes(out: &mut Declarations, entry: &Entry, words: &mut Vec<u32>) -> Result<()> {
    for inst in &out.module.preamble {
        if matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId) && inst.word(0)? == entry.original.function {
            let mut operands = Words::from_slice(inst.rest(2)?);
            if inst.op == Op::ExecutionModeId {
                operands.iter_mut().for_each(|operand| *operand = out.import(*operand));
            }
            encode(words, inst.op, &[entry.function, inst.operands[1]], &operands);
        }
    }
    Ok(())
}

/// Copies an `OpSource`, which may name a file.
fn source(out: &mut Declarations, inst: Instruction, words: &mut Vec<u32>) {
    let mut operands = inst.operands.to_vec();
    if let Some(file) = operands.get_mut(2) {
        *file = out.import_string(*file);
    }
    encode(words, Op::Source, &[], &operands);
}
