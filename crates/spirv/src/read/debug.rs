//! Source positions, and the instruction sets that a module imports.

use prismc_ir::{Pos, SourcePosition};
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use super::Reader;
use super::values::Meaning;
use crate::Result;
use crate::binary::Instruction;
use crate::error::{bail, unsupported};
use crate::module::is_non_semantic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum InstructionSet {
    Glsl,
    DebugInfo,
    /// One that never affects what a shader computes.
    Ignored,
    /// One that the IR knows nothing of.
    Opaque,
}

impl Reader<'_> {
    /// Reads the strings and imports of the module's preamble.
    pub(super) fn debug_declarations(&mut self) -> Result<()> {
        for (index, inst) in self.module.preamble.iter().enumerate() {
            let meaning = match inst.op {
                Op::ExtInstImport => match inst.string(1)?.0.as_str() {
                    "GLSL.std.450" => Meaning::InstructionSet(InstructionSet::Glsl),
                    "NonSemantic.Shader.DebugInfo.100" => Meaning::InstructionSet(InstructionSet::DebugInfo),
                    "NonSemantic.DebugPrintf" if self.options.for_spirv => {
                        Meaning::InstructionSet(InstructionSet::Opaque)
                    }
                    name if is_non_semantic(name) => Meaning::InstructionSet(InstructionSet::Ignored),
                    _ => Meaning::InstructionSet(InstructionSet::Opaque),
                },
                Op::String => Meaning::String(index as u32),
                _ => continue,
            };
            self.ids.entry(inst.word(0)?).meaning = meaning;
        }
        Ok(())
    }

    pub(super) fn extended(&mut self, inst: Instruction) -> Result<()> {
        let set = inst.word(2)?;
        match self.ids.get(set).meaning {
            Meaning::InstructionSet(InstructionSet::Glsl) if self.calls.is_empty() => {
                bail!("a GLSL.std.450 instruction is outside a function")
            }
            Meaning::InstructionSet(InstructionSet::Glsl) => self.glsl_instruction(inst),
            Meaning::InstructionSet(InstructionSet::DebugInfo) => self.debug_instruction(inst),
            Meaning::InstructionSet(InstructionSet::Ignored) => Ok(()),
            Meaning::InstructionSet(InstructionSet::Opaque) => {
                unsupported!("the instruction set {}", self.module.text(Op::ExtInstImport, set)?)
            }
            _ => Err(self.misuse(set, "an instruction set")),
        }
    }

    fn debug_instruction(&mut self, inst: Instruction) -> Result<()> {
        match DebugOp::from_u32(inst.word(3)?) {
            Some(DebugOp::DebugSource) => {
                self.ids.entry(inst.word(1)?).meaning = Meaning::File(self.file(inst.word(4)?)?);
                Ok(())
            }
            Some(DebugOp::DebugLine) => {
                self.set_line(inst.word(4)?, self.literal(inst.word(5)?)?, self.literal(inst.word(7)?)?)
            }
            Some(DebugOp::DebugNoLine) => self.set_line(0, 0, 0),
            _ => Ok(()),
        }
    }

    /// Keeps the name of an instruction's result.
    #[cold]
    pub(super) fn note_name(&mut self, inst: Instruction) {
        if let &[ty, id, ..] = inst.operands
            && let (Meaning::Type, Meaning::Leaf(value)) = (self.ids.get(ty).meaning, self.ids.get(id).meaning)
        {
            self.value_names.extend(Some((value, self.module.name(id))).filter(|named| !named.1.is_empty()));
        }
    }

    /// The index of the file that a string names. Most strings name none, so they are decoded only here.
    fn file(&mut self, id: u32) -> Result<u32> {
        match self.ids.get(id).meaning {
            Meaning::File(file) => Ok(file),
            Meaning::String(index) => {
                let file = self.shader.files.len() as u32;
                self.shader.files.push(self.module.preamble[index as usize].string(1)?.0);
                self.ids.entry(id).meaning = Meaning::File(file);
                Ok(file)
            }
            _ => Err(self.misuse(id, "a file name")),
        }
    }

    /// Sets the position of what follows; line 0 means that it is unknown.
    pub(super) fn set_line(&mut self, file: u32, line: u32, column: u32) -> Result<()> {
        if line == 0 {
            self.builder.pos = Pos::default();
            return Ok(());
        }
        let position = SourcePosition { file: self.file(file)?, line, column };
        if self.shader.positions[self.builder.pos] != position {
            self.builder.pos = self.shader.positions.push(position);
        }
        Ok(())
    }
}
