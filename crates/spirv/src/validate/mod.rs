//! Checks what the writer copies from a module without interpreting it, so that damage there is not passed on.
//!
//! These are SPIR-V's own rules. Vulkan's, such as that every input has a location, are left to whoever uses the output.

mod constants;
mod decorations;
mod entry_points;
mod types;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{BuiltIn, Capability, Decoration, Op};

use self::types::UniqueTypes;
use crate::binary::{HEADER_WORDS, Instruction, instructions};
use crate::error::{ensure, error};
use crate::grammar::{Enumeration, Form, Kind, enumerant_form, extensions_for, instruction_form, roles};
use crate::module::is_non_semantic;
use crate::{Module, Result};

/// The extensions with capabilities that SPIR-V 1.3, 1.4, 1.5 and 1.6 took in, without their vendors' names.
const PROMOTED: [&[&str]; 4] = [
    &["shader_draw_parameters", "16bit_storage", "device_group", "multiview", "variable_pointers"],
    &["float_controls"],
    &["8bit_storage", "descriptor_indexing", "physical_storage_buffer", "vulkan_memory_model"],
    &["demote_to_helper_invocation", "integer_dot_product"],
];

pub(crate) struct Validator<'a> {
    module: &'a Module<'a>,
    /// The declared ones, and those that they imply.
    capabilities: SmallVec<[u32; 16]>,
    /// The types so far that hold a block. A block or an array of blocks has its decoration here.
    blocks: FxHashMap<u32, Option<Decoration>>,
}

impl<'a> Validator<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        let (mut capabilities, mut waiting) =
            (SmallVec::new(), SmallVec::<[u32; 16]>::from_slice(&module.capabilities));
        while let Some(capability) = waiting.pop() {
            if let Some(form) =
                enumerant_form(Enumeration::Capability, capability).filter(|_| !capabilities.contains(&capability))
            {
                capabilities.push(capability);
                waiting.extend_from_slice(form.capabilities);
            }
        }
        Self { module, capabilities, blocks: FxHashMap::default() }
    }

    /// Checks everything before the functions.
    pub fn globals(&mut self) -> Result<()> {
        let (mut memory_models, mut types) = (0, UniqueTypes::default());
        for inst in instructions(self.module.words, HEADER_WORDS..self.module.functions_start) {
            let inst = inst?;
            memory_models += usize::from(inst.op == Op::MemoryModel);
            self.grammar(inst).and_then(|()| self.meaning(inst)).map_err(|error| error.at(inst.at))?;
            types.add(inst);
        }
        ensure!(memory_models == 1, "a module must have one OpMemoryModel");
        for entry in self.module.entry_points() {
            self.entry_point(entry).map_err(|error| error.at(entry.at as usize))?;
        }
        types.check()
    }

    /// Checks the number of an instruction's operands, its enumerants, and that the module has its capabilities.
    pub fn grammar(&self, inst: Instruction) -> Result<()> {
        let form = instruction_form(inst.op);
        ensure!(self.allows(form), "Op{:?} needs {}", inst.op, capability_names(form));
        let end = self.operands(inst, form, 0)?;
        ensure!(end == inst.operands.len(), "Op{:?} has too many operands", inst.op);
        Ok(())
    }

    fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    fn allows(&self, form: &Form) -> bool {
        form.capabilities.is_empty() || form.capabilities.iter().any(|needed| self.capabilities.contains(needed))
    }

    /// Goes over the operands of `form` from the word `at`, and gives where they end.
    fn operands(&self, inst: Instruction, form: &Form, mut at: usize) -> Result<usize> {
        for (index, &kind) in form.kinds.iter().enumerate() {
            if at == inst.operands.len() && index >= form.required.into() {
                break;
            }
            let word = inst.word(at)?;
            at = match kind {
                Kind::Text => at + inst.string_length(at)?,
                Kind::Enumerant(enumeration) => self.operands(inst, self.enumerant(enumeration, word)?, at + 1)?,
                Kind::MemoryAccess => return roles(inst).map(|roles| roles.len()),
                _ => at + 1,
            };
        }
        Ok(if form.repeats { inst.operands.len() } else { at })
    }

    fn enumerant(&self, enumeration: Enumeration, value: u32) -> Result<&'static Form> {
        let form = enumerant_form(enumeration, value).ok_or_else(|| error!("{enumeration:?} {value} is unknown"))?;
        let is_exempt = match enumeration {
            // Front ends declare all of `gl_PerVertex`, whether it is used or not.
            Enumeration::BuiltIn => [BuiltIn::ClipDistance as u32, BuiltIn::CullDistance as u32].contains(&value),
            // AMD's ballot extension has them with a capability that the grammar does not list.
            Enumeration::GroupOperation => true,
            _ => enumeration == Enumeration::Capability,
        };
        ensure!(is_exempt || self.allows(form), "{enumeration:?} {value} needs {}", capability_names(form));
        Ok(form)
    }

    fn meaning(&mut self, inst: Instruction) -> Result<()> {
        match (inst.op, inst.operands) {
            (Op::Capability, &[capability]) => {
                ensure!(!self.has(Capability::Kernel), "OpenCL kernels are not supported");
                let minor = Capability::from_u32(capability).map_or(0, first_minor_version);
                ensure!(self.module.minor_version() >= minor, "Capability {capability} needs SPIR-V 1.{minor}");
                let needed = extensions_for(capability);
                let is_there = needed.is_empty() || needed.split(" or ").any(|name| self.has_extension(name));
                ensure!(is_there, "Capability {capability} needs the extension {needed}");
            }
            (Op::ExtInstImport, _) => {
                let name = inst.string(1)?.0;
                let is_known = name == "GLSL.std.450" || name.starts_with("SPV_") || is_non_semantic(&name);
                ensure!(is_known, "the instruction set {name:?} is not supported");
            }
            (Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString, &[target, member, ..]) => {
                let fits = |declared: Instruction| {
                    declared.op == Op::TypeStruct && (member as usize) < declared.operands.len() - 1
                };
                ensure!(self.module.declaration(target).is_some_and(fits), "%{target} has no member {member}");
            }
            (Op::Decorate, &[_, kind, ..]) => {
                let takes_id =
                    self.enumerant(Enumeration::Decoration, kind)?.kinds.iter().any(|it| matches!(it, Kind::Id));
                ensure!(!takes_id, "Decoration {kind} needs OpDecorateId");
            }
            (Op::TypeForwardPointer, _) => {}
            (op, &[id, ..]) if op.is_type() => self.type_operands(inst).and_then(|()| self.decorations(id, inst))?,
            (op, &[_, id, ..]) if op.is_constant() => self.constant(inst).and_then(|()| self.decorations(id, inst))?,
            (Op::Variable | Op::Undef, &[_, id, ..]) => self.decorations(id, inst)?,
            _ => {}
        }
        Ok(())
    }

    fn has_extension(&self, name: &str) -> bool {
        let promoted = PROMOTED.iter().take(usize::from(self.module.minor_version()).saturating_sub(2));
        promoted.copied().flatten().any(|suffix| name.ends_with(suffix)) || self.module.has_extension(name)
    }
}

/// The version of SPIR-V 1 that brought a capability which no extension brings.
fn first_minor_version(capability: Capability) -> u8 {
    use Capability::*;
    match capability {
        _ if (GroupNonUniform..=GroupNonUniformQuad).contains(&capability) => 3,
        ShaderLayer | ShaderViewportIndex => 5,
        UniformDecoration => 6,
        _ => 0,
    }
}

fn capability_names(form: &Form) -> String {
    let names =
        form.capabilities.iter().filter_map(|&number| Capability::from_u32(number)).map(|name| format!("{name:?}"));
    format!("the capability {}", Vec::from_iter(names).join(" or "))
}
