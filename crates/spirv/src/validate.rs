//! Checks what the writer copies from a module without interpreting it, so that damage there is not passed on.
//!
//! These are SPIR-V's own rules. Vulkan's, such as that every input has a location, are left to whoever uses the output.

use smallvec::SmallVec;
use spirv::{BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, Op};

use crate::binary::{HEADER_WORDS, Instruction, instructions};
use crate::error::{bail, ensure, error};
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
            (Op::Capability, &[capability]) => {
                ensure!(!self.capabilities.contains(&(Capability::Kernel as u32)), "OpenCL kernels are not supported");
                let needed = extensions_for(capability);
                let is_there = needed.is_empty() || needed.split(" or ").any(|name| self.has_extension(name));
                ensure!(is_there, "Capability {capability} needs the extension {needed}");
            }
            (Op::Variable, &[_, id, ..]) => {
                let is_single = |kind: &Decoration| {
                    use Decoration::*;
                    matches!(
                        kind,
                        Binding | DescriptorSet | Location | Component | Index | BuiltIn | InputAttachmentIndex
                    )
                };
                let mut seen = SmallVec::<[Decoration; 8]>::new();
                for kind in self.module.decorations(id).map(|decorated| decorated.kind).filter(is_single) {
                    ensure!(!seen.contains(&kind), "%{id} has the decoration {kind:?} twice");
                    seen.push(kind);
                }
            }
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
            (Op::TypeImage, &[_, _, dim, depth, arrayed, multisampled, sampled, ..]) => {
                let is_flat =
                    matches!(Dim::from_u32(dim), Some(Dim::Dim2D | Dim::DimSubpassData | Dim::DimTileImageDataEXT));
                ensure!(is_flat || multisampled == 0, "only a 2D image can be multisampled");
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
            (Op::TypeStruct, &[id, ref members @ ..]) => self.members(id, members.len())?,
            _ => {}
        }
        Ok(())
    }

    fn has_extension(&self, name: &str) -> bool {
        let promoted = PROMOTED.iter().take(usize::from(self.module.minor_version()).saturating_sub(2));
        promoted.copied().flatten().any(|suffix| name.ends_with(suffix)) || self.module.has_extension(name)
    }

    fn members(&self, id: u32, count: usize) -> Result<()> {
        const KINDS: [Decoration; 5] = [
            Decoration::BuiltIn,
            Decoration::Offset,
            Decoration::MatrixStride,
            Decoration::RowMajor,
            Decoration::ColMajor,
        ];
        let (mut members, mut is_block) =
            (SmallVec::<[[bool; KINDS.len()]; 32]>::from_elem(Default::default(), count), false);
        for decorated in self.module.decorations(id) {
            is_block |= decorated.kind == Decoration::Block;
            let member = decorated.member.and_then(|member| members.get_mut(member as usize));
            if let (Some(member), Some(kind)) = (member, KINDS.iter().position(|&kind| kind == decorated.kind)) {
                ensure!(
                    !std::mem::replace(&mut member[kind], true),
                    "a member of %{id} has the decoration {:?} twice",
                    decorated.kind
                );
            }
        }
        for &[is_builtin, _, has_stride, is_row_major, is_column_major] in &members {
            ensure!(is_builtin == members[0][0], "all members of %{id} must be builtins, or none");
            ensure!(is_block || !is_builtin, "%{id} has builtins, and is no Block");
            ensure!(
                !has_stride || is_row_major != is_column_major,
                "a matrix in %{id} is neither RowMajor nor ColMajor, or both"
            );
        }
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
