//! Line information. The glslang crate cannot turn on glslang's own, but `GL_EXT_spirv_intrinsics`
//! can declare a function whose calls are `OpLine` instructions:
//!
//! ```glsl
//! void main() { prismcLine(0, 7, 0); color = vec4(1); }
//! ```

use std::fmt::Write;
use std::path::PathBuf;

use spirv::Op;

use super::module::{Instruction, Module, encode_string};
use super::token::{Place, Token, text_at};

const MARKER_DECLARATION: &str = "#extension GL_EXT_spirv_intrinsics : enable\n\
    spirv_instruction(id = 8) void prismcLine(spirv_literal highp int file, \
    spirv_literal highp int line, spirv_literal highp int column);\n";

/// The text to compile, and the user's place for each of its lines.
pub(super) fn print(prelude: &str, tokens: &[Token]) -> (String, Vec<Option<Place>>) {
    let mut text = format!("{prelude}{MARKER_DECLARATION}");
    let mut places = vec![None; text.lines().count() + 1];
    let mut statements = Statements::default();
    for (index, token) in tokens.iter().enumerate() {
        if places.last() != Some(&Some(token.place)) || token.text.starts_with('#') {
            text.push('\n');
            places.push(Some(token.place));
        }
        if statements.one_starts_at(tokens, index) {
            let Place { file, line } = token.place;
            write!(text, " prismcLine({file}, {line}, 0); ").expect("strings grow");
        }
        text.push_str(token.indent);
        text.push_str(&token.text);
    }
    // An early end of the file is reported on the line after the last.
    places.push(places[places.len() - 1]);
    text.push('\n');
    (text, places)
}

/// Follows brackets, to find the places where one more statement changes nothing.
#[derive(Default)]
struct Statements {
    /// For each open bracket, whether it is a block of statements.
    open: Vec<bool>,
    /// Whether the previous token opened a block, or ended a statement or a block.
    at_boundary: bool,
}

impl Statements {
    /// Must be called for every token in turn.
    fn one_starts_at(&mut self, tokens: &[Token], index: usize) -> bool {
        let text = text_at(tokens, index);
        let in_block = self.open.last() == Some(&true);
        // `while` may be the end of a `do`.
        let continues = matches!(text, "else" | "while" | "case" | "default" | "}" | ";");
        let starts = self.at_boundary && in_block && !continues && !text.starts_with('#');
        self.at_boundary = match text {
            "{" => {
                // Other braces hold members or initializers.
                let before = text_at(tokens, index.wrapping_sub(1));
                let follows_header = matches!(before, ")" | "]" | "else" | "do" | ":");
                let is_block = starts || follows_header && (in_block || self.open.is_empty());
                self.open.push(is_block);
                is_block
            }
            "(" => {
                self.open.push(false);
                false
            }
            "}" | ")" => self.open.pop() == Some(true),
            _ => text == ";",
        };
        starts
    }
}

/// Replaces the index of the file in each `OpLine` by the id of its name.
pub(super) fn name_files(module: &mut Module, files: &[PathBuf]) {
    let ids: Vec<u32> = files.iter().map(|_| module.new_id()).collect();
    for instruction in &mut module.instructions {
        if instruction.is(Op::Line) {
            let file = &mut instruction.operands[0];
            *file = *ids.get(*file as usize).unwrap_or(&ids[0]);
        }
    }
    let names = ids
        .iter()
        .zip(files)
        .map(|(&id, file)| Instruction::new(Op::String, [vec![id], encode_string(&file.to_string_lossy())].concat()));
    module.insert_before(|instruction| instruction.is(Op::Source), names);
}
