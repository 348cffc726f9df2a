//! The source text that a module carries.

use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use crate::binary::{HEADER_WORDS, instructions};
use crate::{Module, Result};

impl Module<'_> {
    /// The name and the text of each file that `OpSource` or `DebugSource` gives whole.
    pub fn source_texts(&self) -> Result<Vec<(String, String)>> {
        let string = |id| self.text(Op::String, id);
        let is_debug_info =
            |set| self.text(Op::ExtInstImport, set).is_ok_and(|name| name == "NonSemantic.Shader.DebugInfo.100");
        let mut files: Vec<(String, String)> = Vec::new();
        for inst in instructions(self.words, HEADER_WORDS..self.functions_start) {
            let inst = inst?;
            let more = match (inst.op, inst.operands) {
                (Op::Source, &[_, _, file, _, ..]) => {
                    files.push((string(file)?, String::new()));
                    inst.string(3)?.0
                }
                (Op::SourceContinued, _) => inst.string(0)?.0,
                (Op::ExtInst, &[_, _, set, op, file, text])
                    if op == DebugOp::DebugSource as u32 && is_debug_info(set) =>
                {
                    files.push((string(file)?, String::new()));
                    string(text)?
                }
                (Op::ExtInst, &[_, _, set, op, text])
                    if op == DebugOp::DebugSourceContinued as u32 && is_debug_info(set) =>
                {
                    string(text)?
                }
                _ => continue,
            };
            files.last_mut().into_iter().for_each(|file| file.1.push_str(&more));
        }
        Ok(files)
    }
}
