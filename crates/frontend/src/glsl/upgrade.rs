//! Rewrites the tokens of older GLSL, and of GLSL for OpenGL, to Vulkan GLSL.
//!
//! ```glsl
//! varying vec2 uv;                          in vec2 uv;
//! uniform sampler2D sampler;                uniform sampler2D prismcName_sampler;
//! gl_FragColor = texture2D(sampler, uv);    prismcName_gl_FragColor = texture(prismcName_sampler, uv);
//! ```
//!
//! Each rule applies only to text that Vulkan GLSL would reject or read in another sense, so all
//! source takes this path.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::PREFIX;
use super::builtins::{self, Removed, Size};
use super::token::{Token, is_name, text_at};
use super::version::{Version, directive};
use crate::Stage;

/// Rewrites `tokens`, and returns the lines that must come before them.
pub(super) fn upgrade(tokens: &mut [Token], version: Version, stage: Stage) -> String {
    let mut upgrade = Upgrade {
        version,
        stage,
        clashes: find_clashes(tokens, version),
        removed: BTreeMap::new(),
        structs: BTreeMap::new(),
        parentheses: Vec::new(),
    };
    // Rules look at their neighbours as the user wrote them.
    let changes: Vec<_> =
        (0..tokens.len()).filter_map(|index| Some((index, upgrade.rewrite(tokens, index)?))).collect();
    let prelude = upgrade.prelude(tokens);
    for (index, text) in changes {
        tokens[index].text = text;
    }
    prelude
}

/// What the source declares under a name that the upgraded version has a use for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Declared {
    Variable,
    Function,
    Struct,
}

fn find_clashes(tokens: &[Token], version: Version) -> BTreeSet<(String, Declared)> {
    let mut clashes = BTreeSet::new();
    for (index, token) in tokens.iter().enumerate().skip(1) {
        let (before, name, after) = (text_at(tokens, index - 1), &*token.text, text_at(tokens, index + 1));
        let follows_type = before == "]" || is_name(before) && !precedes_other_than_declared_name(before);
        let declared = match after {
            "{" if before == "struct" => Declared::Struct,
            "(" if follows_type && name != "layout" && name != "subroutine" => Declared::Function,
            ";" | "=" | "," | ")" | "[" if follows_type => Declared::Variable,
            ";" | "=" if before == "," && !name.starts_with("gl_") => Declared::Variable,
            _ => continue,
        };
        let introduced = builtins::function_introduced(name);
        let clashes_with_builtin = match declared {
            // In a version that has the function, this is an overload, and calls may mean either.
            Declared::Function => introduced.map(|(desktop, es)| version.predates(desktop, es)),
            _ => introduced.map(|_| true),
        };
        if clashes_with_builtin.unwrap_or_else(|| builtins::is_later_keyword(name) || name.starts_with("gl_")) {
            clashes.insert((name.to_owned(), declared));
        }
    }
    clashes
}

/// Words that come before a type or an expression.
fn precedes_other_than_declared_name(word: &str) -> bool {
    matches!(
        word,
        "return"
            | "else"
            | "do"
            | "case"
            | "const"
            | "in"
            | "out"
            | "inout"
            | "uniform"
            | "buffer"
            | "shared"
            | "attribute"
            | "varying"
            | "lowp"
            | "mediump"
            | "highp"
            | "flat"
            | "smooth"
            | "centroid"
            | "patch"
            | "invariant"
            | "precise"
            | "readonly"
            | "writeonly"
            | "coherent"
            | "volatile"
            | "restrict"
    )
}

/// What an open parenthesis belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Parenthesis {
    Layout,
    /// A call that was wrapped in a constructor, which must be closed too.
    WrappedCall,
    Other,
}

struct Upgrade {
    version: Version,
    stage: Stage,
    clashes: BTreeSet<(String, Declared)>,
    /// The removed built-in variables that the source uses without declaring them.
    removed: BTreeMap<String, Removed>,
    /// The removed built-in structs that it uses, with their members.
    structs: BTreeMap<String, &'static str>,
    parentheses: Vec<Parenthesis>,
}

impl Upgrade {
    fn declares(&self, name: &str, declared: Declared) -> bool {
        self.clashes.iter().any(|clash| clash.0 == name && clash.1 == declared)
    }

    /// The new text of a token, if it changes. Must be called for every token in turn.
    fn rewrite(&mut self, tokens: &[Token], index: usize) -> Option<Cow<'static, str>> {
        let (before, text) = (text_at(tokens, index.wrapping_sub(1)), text_at(tokens, index));
        match text {
            _ if self.is_invariance_of_input(tokens, index) => Some("".into()),
            "(" => {
                self.parentheses.push(match before {
                    "layout" => Parenthesis::Layout,
                    _ if self.returns_shadow_as_vector(before) => Parenthesis::WrappedCall,
                    _ => Parenthesis::Other,
                });
                None
            }
            ")" => (self.parentheses.pop()? == Parenthesis::WrappedCall).then_some("))".into()),
            // The driver chooses the offsets for these layouts, and may choose std140's.
            "shared" | "packed" if self.parentheses.last() == Some(&Parenthesis::Layout) => Some("std140".into()),
            _ if is_name(text) => self.rewrite_name(before, text, text_at(tokens, index + 1)),
            _ => self.rewrite_directive(text),
        }
    }

    fn rewrite_name(&mut self, before: &str, name: &str, after: &str) -> Option<Cow<'static, str>> {
        let prefixed = || Some(format!("{PREFIX}{name}").into());
        if let Some(core) = builtins::core_name(name).or_else(|| builtins::removed_constant(name)) {
            return Some(core.into());
        }
        if name.starts_with("gl_") {
            return if self.use_struct(name) || self.use_removed(name) { prefixed() } else { None };
        }
        let is_users = match after {
            _ if self.declares(name, Declared::Struct) => true,
            "(" => self.declares(name, Declared::Function),
            // `layout(std430) buffer;` sets a default.
            ";" if before == ")" => false,
            // Before another name it is a qualifier or a type.
            _ => !is_name(after) && self.declares(name, Declared::Variable),
        };
        if is_users {
            return prefixed();
        }

        let is_upgraded = self.version != self.version.upgraded();

        Some(match name {
            "attribute" if self.stage == Stage::Vertex => "in".into(),
            "varying" if matches!(after, "in" | "out") => "".into(),
            "varying" => if self.stage == Stage::Fragment { "in" } else { "out" }.into(),
            // Precisions mean nothing in desktop OpenGL, but they would in Vulkan.
            "lowp" | "mediump" if !self.version.is_es() && is_upgraded => "highp".into(),
            "unsigned" if after == "int" => "".into(),
            "int" if before == "unsigned" => "uint".into(),
            "ftransform" if after == "(" && self.use_ftransform() => return prefixed(),
            _ if after == "(" => {
                let modern = builtins::modern_texture_function(name)?;
                if self.returns_shadow_as_vector(name) { format!("vec4({modern}") } else { modern }.into()
            }
            _ => return None,
        })
    }

    /// Older versions want `invariant` on both ends of a varying, newer ones only on the output.
    /// This finds the qualifier, and all three tokens of `invariant name;`.
    fn is_invariance_of_input(&self, tokens: &[Token], index: usize) -> bool {
        let text = |start: usize, offset| text_at(tokens, start.wrapping_add(offset));
        let redeclares = |start| {
            text(start, 0) == "invariant"
                && text(start, 2) == ";"
                && !matches!(text(start, 1), "gl_FragColor" | "gl_FragData")
        };
        let qualifies =
            text(index, 0) == "invariant" && (1..=3).any(|offset| matches!(text(index, offset), "varying" | "in"));
        self.stage == Stage::Fragment
            && self.version.predates(420, 300)
            && ((0..3).any(|back| redeclares(index.wrapping_sub(back))) || qualifies)
    }

    /// Desktop GLSL's `shadow2D` and its kin give a `vec4` where `texture` gives a `float`.
    fn returns_shadow_as_vector(&self, name: &str) -> bool {
        name.starts_with("shadow")
            && !self.version.is_es()
            && builtins::modern_texture_function(name).is_some()
            && !self.declares(name, Declared::Function)
    }

    /// Whether `name` is a removed built-in variable. If so, the prelude will declare it.
    fn use_removed(&mut self, name: &str) -> bool {
        let Some(removed) = builtins::removed_variable(name, self.stage, self.version.is_es()) else {
            return false;
        };
        if let Some(state) = builtins::state_type(name) {
            self.use_struct(state);
        }
        if !self.declares(name, Declared::Variable) {
            self.removed.insert(name.to_owned(), removed);
        }
        true
    }

    /// Whether `name` is a removed built-in struct. If so, the prelude will declare it.
    fn use_struct(&mut self, name: &str) -> bool {
        let members = builtins::state_members(name);
        self.structs.extend(members.map(|members| (name.to_owned(), members)));
        members.is_some()
    }

    fn use_ftransform(&mut self) -> bool {
        self.use_removed("gl_Vertex") && self.use_removed("gl_ModelViewProjectionMatrix")
    }

    /// Most extensions to old versions are core in the upgraded one, and glslang may not know their
    /// names. If one is really missing, its first use is the error.
    fn rewrite_directive(&self, text: &str) -> Option<Cow<'static, str>> {
        let (name, behavior) = directive(text, "extension")?.split_once(':')?;
        (behavior.trim() == "require" && self.version != self.version.upgraded())
            .then(|| format!("#extension {name} : enable").into())
    }

    fn prelude(&self, tokens: &[Token]) -> String {
        let mut prelude = format!("{}\n", self.version.upgraded());
        if self.version.is_es() {
            // Drivers and browsers accept these, so shaders have them.
            prelude += "#extension GL_EXT_shader_non_constant_global_initializers : enable\n";
        }
        if self.version == Version::ES_100 {
            // The extensions that bring these types give them a default precision.
            prelude += "precision lowp sampler3D; precision lowp sampler2DShadow;\n";
        }
        for (name, members) in &self.structs {
            prelude += &format!("struct {PREFIX}{name} {{ {members} }};\n");
        }
        for (name, removed) in &self.removed {
            let length = match removed.size {
                Size::Single => String::new(),
                Size::Fixed(length) => format!("[{length}]"),
                Size::UpTo(limit) => {
                    format!("[{}]", indexed_length(tokens, name).map_or(limit, |used| used.min(limit)))
                }
            };
            prelude += &format!("{} {PREFIX}{name}{length};\n", removed.declaration);
        }
        if self.removed.contains_key("gl_Vertex") && tokens.iter().any(|token| token.text == "ftransform") {
            prelude += &format!(
                "vec4 {PREFIX}ftransform() {{ return {PREFIX}gl_ModelViewProjectionMatrix * {PREFIX}gl_Vertex; }}\n"
            );
        }
        prelude
    }
}

/// One more than the highest index of the array `name`, if all are plain numbers.
fn indexed_length(tokens: &[Token], name: &str) -> Option<u32> {
    let mut uses = (0..tokens.len()).filter(|&index| tokens[index].text == name);
    uses.try_fold(1, |length, index| match [1, 2, 3].map(|offset| text_at(tokens, index + offset)) {
        ["[", number, "]"] => Some(number.parse::<u32>().ok()?.saturating_add(1).max(length)),
        _ => None,
    })
}
