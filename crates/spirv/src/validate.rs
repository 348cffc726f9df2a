//! Checks what the writer copies from a module without interpreting it, so that damage there is not passed on.
//!
//! These are SPIR-V's own rules. Vulkan's, such as that every input has a location, are left to whoever uses the output.

use smallvec::SmallVec;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op};

use crate::binary::{HEADER_WORDS, Instruction, instructions};
use crate::error::{bail, ensure, error};
use crate::grammar::{Enumeration, Form, Kind, enumerant_form, instruction_form, roles};
use crate::module::is_non_semantic;
use crate::{Module, Result};

pub(crate) struct Validator<'a> {
    module: &'a Module<'a>,
    /// The declared ones, and those that they imply.
    capabilities: SmallVec<[u32; 16]>,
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
        Self { module, capabilities }
    }

    /// Checks everything before the functions.
    pub fn globals(&self) -> Result<()> {
        let mut memory_models = 0;
        for inst in instructions(self.module.words, HEADER_WORDS..self.module.functions_start) {
            let inst = inst?;
            memory_models += usize::from(inst.op == Op::MemoryModel);
            self.grammar(inst).and_then(|()| self.meaning(inst)).map_err(|error| error.at(inst.at))?;
        }
        ensure!(memory_models == 1, "a module must have one OpMemoryModel");
        Ok(())
    }

    /// Checks the number of an instruction's operands, its enumerants, and that the module has its capabilities.
    pub fn grammar(&self, inst: Instruction) -> Result<()> {
        let form = instruction_form(inst.op);
        ensure!(self.allows(form), "Op{:?} needs {}", inst.op, capability_names(form));
        let end = self.operands(inst, form, 0)?;
        ensure!(end == inst.operands.len(), "Op{:?} has too many operands", inst.op);
        Ok(())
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
        // Front ends declare all of `gl_PerVertex`, whether it is used or not.
        let is_exempt = match enumeration {
            Enumeration::BuiltIn => [BuiltIn::ClipDistance as u32, BuiltIn::CullDistance as u32].contains(&value),
            _ => enumeration == Enumeration::Capability,
        };
        ensure!(is_exempt || self.allows(form), "{enumeration:?} {value} needs {}", capability_names(form));
        Ok(form)
    }

    fn meaning(&self, inst: Instruction) -> Result<()> {
        match (inst.op, inst.operands) {
            (Op::ExtInstImport, _) => {
                let name = inst.string(1)?.0;
                let is_known = name == "GLSL.std.450" || name.starts_with("SPV_") || is_non_semantic(&name);
                ensure!(is_known, "the instruction set {name:?} is not supported");
            }
            (Op::EntryPoint, &[model, function, ..]) if model == ExecutionModel::Fragment as u32 => {
                let is_origin = |mode: &Instruction| {
                    let origins = [ExecutionMode::OriginUpperLeft, ExecutionMode::OriginLowerLeft];
                    mode.op == Op::ExecutionMode
                        && origins.iter().any(|&origin| mode.operands == [function, origin as u32])
                };
                ensure!(self.module.preamble.iter().any(is_origin), "a fragment shader must state its origin");
            }
            (Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString, &[target, member, ..]) => {
                // What is not declared outside the functions is not copied.
                let fits = |declared: Instruction| {
                    declared.op == Op::TypeStruct && (member as usize) < declared.operands.len() - 1
                };
                ensure!(self.module.declaration(target).is_none_or(fits), "%{target} has no member {member}");
            }
            (Op::Decorate, &[target, kind, ..]) => {
                if let (Some(declared), Some(kind)) = (self.module.declaration(target), Decoration::from_u32(kind)) {
                    ensure!(may_decorate(kind, declared.op), "{kind:?} cannot decorate an Op{:?}", declared.op);
                }
            }
            (Op::TypeImage, &[_, _, _, depth, arrayed, multisampled, sampled, ..]) => {
                ensure!(
                    depth <= 2 && arrayed <= 1 && multisampled <= 1 && sampled <= 2,
                    "an operand of OpTypeImage is out of range"
                );
            }
            (Op::TypeInt, &[_, _, signedness]) if signedness > 1 => bail!("an integer's signedness must be 0 or 1"),
            (Op::TypeVector, &[_, _, count]) if !(2..=4).contains(&count) => {
                let allows_it = [Capability::Vector16, Capability::LongVectorEXT]
                    .into_iter()
                    .any(|it| self.module.has_capability(it));
                ensure!(allows_it, "a vector of {count} needs a capability");
            }
            (Op::TypeMatrix, &[_, _, count]) if !(2..=4).contains(&count) => {
                bail!("a matrix cannot have {count} columns")
            }
            (Op::TypeStruct, &[id, ref members @ ..]) => self.members(id, members)?,
            _ => {}
        }
        Ok(())
    }

    fn members(&self, id: u32, members: &[u32]) -> Result<()> {
        let (mut builtins, mut offsets, mut strides, mut orders) = (0, 0, 0, 0);
        for decorated in self.module.decorations(id).filter(|decorated| decorated.member.is_some()) {
            match decorated.kind {
                Decoration::BuiltIn => builtins += 1,
                Decoration::Offset => offsets += 1,
                Decoration::MatrixStride => strides += 1,
                Decoration::RowMajor | Decoration::ColMajor => orders += 1,
                _ => {}
            }
        }
        ensure!(builtins == 0 || builtins == members.len(), "all members of %{id} must be builtins, or none");
        ensure!(offsets <= members.len(), "a member of %{id} has two offsets");
        ensure!(strides <= orders, "a matrix in %{id} is neither RowMajor nor ColMajor");
        Ok(())
    }
}

fn may_decorate(decoration: Decoration, target: Op) -> bool {
    use Decoration::*;
    match decoration {
        SpecId => matches!(target, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse),
        Block | BufferBlock | GLSLShared | GLSLPacked => target == Op::TypeStruct,
        ArrayStride => {
            matches!(target, Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeUntypedPointerKHR)
        }
        BuiltIn => target == Op::Variable || target.is_constant(),
        Location | Component | Index | Binding | DescriptorSet | InputAttachmentIndex | Invariant => {
            target == Op::Variable
        }
        Flat | NoPerspective | Centroid | Sample | Patch | NonWritable | NonReadable | Restrict | Aliased
        | Coherent => target == Op::Variable,
        RowMajor | ColMajor | MatrixStride => false,
        _ => true,
    }
}

fn capability_names(form: &Form) -> String {
    let names =
        form.capabilities.iter().filter_map(|&number| Capability::from_u32(number)).map(|name| format!("{name:?}"));
    format!("the capability {}", Vec::from_iter(names).join(" or "))
}
