//! From positions to the user's lines and variables.

use prismc_ir::{Function, Id, Op, Place, Shader, SourcePosition, Space, Value};

/// What glslang calls the copy of any argument.
const ARGUMENT: &str = "param";

/// A line of one of a [`SourceMap`]'s files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Line {
    pub file: usize,
    /// From 1.
    pub number: u32,
}

#[derive(Clone)]
pub(crate) struct File {
    pub name: String,
    /// Empty if the text was not found.
    pub lines: Vec<String>,
}

/// The default is for code without source.
#[derive(Clone, Default)]
pub struct SourceMap {
    pub(crate) files: Vec<File>,
    positions: Vec<SourcePosition>,
    /// The variable of each of the last positions.
    names: Vec<String>,
}

/// Each value that is given to a named variable, and then each that comes from one.
fn variable_names(shader: &Shader) -> Vec<(Value, &str)> {
    let (func, mut stored, mut loaded) = (&shader.func, Vec::new(), Vec::new());
    func.walk(Function::BODY, &mut |value| match func[value].op {
        Op::Store(Place::Path(var)) if matches!(shader.vars[var].space, Space::Local | Space::Output) => {
            stored.push((func.split_access(value).1[0], &*shader.vars[var].name));
        }
        Op::Load(Place::Path(var)) => loaded.push((value, &*shader.vars[var].name)),
        _ => {}
    });
    stored.into_iter().chain(loaded).filter(|named| !matches!(named.1, "" | ARGUMENT)).collect()
}

impl SourceMap {
    /// Gives each named value of an unoptimized shader a position of its own. Positions ride down to the bytes and never
    /// change the code, so the names arrive with them. `text` finds the text of a file by its name.
    pub fn attach(
        shader: &mut Shader,
        value_names: Vec<(Value, String)>,
        text: impl Fn(&str) -> Option<String>,
    ) -> Self {
        let from_variables =
            Vec::from_iter(variable_names(shader).into_iter().map(|(value, name)| (value, name.to_owned())));
        let (first_named, mut names) = (shader.positions.len(), Vec::new());
        for (value, name) in value_names.into_iter().chain(from_variables) {
            let mut pending = vec![value];
            while let Some(value) = pending.pop() {
                let inst = shader.func[value];
                if inst.op.is_global() || inst.pos.index() >= first_named {
                    continue;
                }
                shader.func.insts[value].pos = shader.positions.push(shader.positions[inst.pos]);
                names.push(name.clone());
                // These give no code, so the name belongs to what they are made of.
                if matches!(inst.op, Op::Vec | Op::Swizzle(_) | Op::Extract(_)) {
                    pending.extend(shader.func.args(value));
                }
            }
        }
        let file = |name: &String| File {
            name: name.clone(),
            lines: text(name).unwrap_or_default().lines().map(|line| line.replace('\t', "    ")).collect(),
        };
        Self {
            files: shader.files.iter().map(file).collect(),
            positions: shader.positions.iter().copied().collect(),
            names,
        }
    }

    pub(crate) fn line(&self, position: u32) -> Option<Line> {
        let position = self.positions.get(position as usize).filter(|position| position.line != 0)?;
        Some(Line { file: position.file as usize, number: position.line })
    }

    pub(crate) fn variable(&self, position: u32) -> Option<&str> {
        let index = (position as usize).checked_sub(self.positions.len() - self.names.len())?;
        self.names.get(index).map(String::as_str)
    }

    /// Without its indentation; empty if the text was not found.
    pub(crate) fn text(&self, line: Line) -> &str {
        self.files[line.file].lines.get(line.number as usize - 1).map_or("", |text| text.trim())
    }

    /// The line's number, after its file's name if there are several files.
    pub(crate) fn label(&self, line: Line) -> String {
        match &self.files[..] {
            [_] => line.number.to_string(),
            files => {
                format!("{}:{}", files[line.file].name.rsplit(['/', '\\']).next().unwrap_or_default(), line.number)
            }
        }
    }
}
