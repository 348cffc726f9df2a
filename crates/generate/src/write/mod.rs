//! Writes the GLSL. Every statement has a line of its own and every block opens and closes one, for the reducer.

mod control;
mod expression;
mod interface;
mod statement;
mod types;

use fastrand::Rng;

use crate::Program;
use interface::{COUNTERS, INPUT_LENGTH};
use types::{Kind, Level, Type, Variable};

/// Sizes that fill part of a subgroup, exactly one, and several.
const WORKGROUPS: [[u32; 3]; 10] = [
    [1, 1, 1],
    [7, 1, 1],
    [4, 3, 2],
    [32, 1, 1],
    [33, 1, 1],
    [64, 1, 1],
    [8, 8, 1],
    [1, 40, 1],
    [70, 1, 1],
    [16, 3, 2],
];

/// Where a statement is.
#[derive(Clone, Copy)]
struct Context {
    /// All invocations of the workgroup that have not returned get here together.
    is_uniform: bool,
    /// Whether a `break` is possible, and if so whether it must be uniform.
    breaks: Option<bool>,
    continues: Option<bool>,
    /// The function's result; `None` in `main`.
    returns: Option<Type>,
    depth: u32,
    /// The most times that it runs.
    turns: u32,
}

impl Context {
    const MAIN: Self = Self { is_uniform: true, breaks: None, continues: None, returns: None, depth: 0, turns: 1 };
}

#[derive(Clone)]
struct Function {
    name: String,
    result: Type,
    /// The types of its `in` and its `inout` parameter.
    given: Type,
    changed: Type,
    /// In statements.
    size: u32,
}

struct Writer {
    rng: Rng,
    text: String,
    indent: usize,
    names: u32,
    /// The statements left before no more blocks are opened.
    fuel: u32,
    /// What is in scope.
    variables: Vec<Variable>,
    flags: Vec<(String, Level)>,
    functions: Vec<Function>,
    in_index: bool,

    workgroup: [u32; 3],
    /// The few types besides `uint` that this program favours, so that its values meet.
    palette: Vec<Type>,
    mixes_widths: bool,
    uses_subgroups: bool,
    table_length: u32,
    tile_type: Type,
    /// Shared memory has been filled. From then on there are barriers, so `main` does not return early.
    tile_is_ready: bool,
}

/// The program of a seed.
pub fn program(seed: u64) -> Program {
    let mut rng = Rng::with_seed(seed);
    let (workgroup, groups) = (WORKGROUPS[rng.usize(..WORKGROUPS.len())], rng.u32(1..=2));
    let workload = interface::workload(&mut rng, groups, workgroup.iter().product());
    let mut writer = Writer {
        text: interface::declarations(workgroup),
        indent: 0,
        names: 0,
        fuel: 0,
        variables: Vec::new(),
        flags: Vec::new(),
        functions: Vec::new(),
        in_index: false,
        workgroup,
        palette: Vec::new(),
        mixes_widths: rng.bool(),
        uses_subgroups: rng.u8(..3) == 0,
        table_length: rng.u32(2..=12),
        tile_type: Type::UINT,
        tile_is_ready: false,
        rng,
    };
    writer.globals();
    (0..writer.rng.u32(..3)).for_each(|_| writer.function());
    writer.main();
    Program { glsl: writer.text, workload }
}

impl Writer {
    fn globals(&mut self) {
        for _ in 0..self.rng.u32(1..=3) {
            let kind = self.pick(&[Kind::Unsigned, Kind::Signed, Kind::Float]);
            let bits = if self.mixes_widths { self.pick(&[8, 16, 16, 32, 64]) } else { 32 };
            let bits = if kind == Kind::Float && bits == 8 { 32 } else { bits };
            let components = self.pick(&[1, 1, 1, 1, 2, 2, 3, 4]);
            self.palette.push(Type { kind, bits, components });
        }
        self.tile_type = self.any_type();
        let (length, largest) = (self.table_length, self.pick(&[3, 15, u32::MAX]));
        let entries: Vec<String> = (0..length).map(|_| format!("{}u", self.rng.u32(..=largest))).collect();
        self.line(format!("const uint TABLE[{length}] = uint[]({});", entries.join(", ")));
        self.line(format!("shared {} tile[{}];", self.tile_type, self.invocations()));
        self.line(format!("shared uint tallies[{COUNTERS}];"));
        self.line("uint id, hash;".into());
        self.line("uint fold(uvec2 v) { return v.x + (v.y << 1u); }".into());
        self.line("uint fold(uvec3 v) { return fold(v.xy) - v.z; }".into());
        self.line("uint fold(uvec4 v) { return fold(v.xyz) ^ v.w; }".into());
    }

    fn main(&mut self) {
        let count = self.invocations();
        self.open("void main()".into());
        self.line(format!("id = gl_WorkGroupID.x * {count}u + gl_LocalInvocationIndex; hash = id;"));
        if self.one_in(3) {
            self.line(format!(
                "for (uint i = gl_LocalInvocationIndex; i < {COUNTERS}u; i += {count}u) tallies[i] = i << 27u;"
            ));
            self.exchange();
            self.tile_is_ready = true;
        }
        self.inputs(true);
        (0..self.rng.u32(1..=4)).for_each(|_| self.declare(Context::MAIN));
        (0..self.pick(&[0, 0, 1, 1, 2])).for_each(|_| self.declare_array());

        // The first two take more registers of their kind than a GPU has.
        let crowd = match self.rng.u8(..40) {
            0 | 1 => Some((Level::Divergent, self.rng.u32(64..72))),
            2..=4 => Some((Level::Uniform, self.rng.u32(26..36))),
            5 | 6 => Some((Level::Divergent, self.rng.u32(6..24))),
            _ => None,
        };
        self.fuel = if crowd.is_some() { 8 } else { self.rng.u32(6..=22) };
        if let Some((level, count)) = crowd {
            self.crowd(level, count);
        }
        while self.fuel > 0 {
            self.statement(Context::MAIN);
        }

        self.variables.clone().iter().for_each(|variable| self.observe(variable));
        for (name, _) in self.flags.clone() {
            self.line(format!("hash = hash * 3u + uint({name});"));
        }
        self.line("results[id].hash = hash;".into());
        if self.tile_is_ready {
            self.line(format!("{{ barrier(); results[id].tally = tallies[id % {COUNTERS}u]; }}"));
        }
        self.close("");
    }

    /// Variables that differ from run to run, so that little folds away.
    fn inputs(&mut self, is_uniform: bool) {
        let (first, step) = (self.rng.u32(..INPUT_LENGTH), self.rng.u32(1..8));
        self.define(Type::UINT, Level::Divergent, &format!("given.words[({first}u + id * {step}u) % {INPUT_LENGTH}u]"));
        self.define(Type::UINT, Level::Drifting, "push.quad.x + gl_WorkGroupID.x");
        if is_uniform {
            self.define(Type::UINT, Level::Uniform, "push.quad.y");
        }
    }

    fn invocations(&self) -> u32 {
        self.workgroup.iter().product()
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn any_type(&mut self) -> Type {
        if self.one_in(3) { Type::UINT } else { self.palette[self.rng.usize(..self.palette.len())] }
    }

    /// Mostly `level`, and at times a lower one.
    fn at_most(&mut self, level: Level) -> Level {
        self.pick(&[level, level, level, level.min(Level::Drifting), Level::Uniform])
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, line: String) {
        self.text.extend(["    ".repeat(self.indent), line, "\n".into()]);
    }

    fn open(&mut self, head: String) {
        self.line(head + " {");
        self.indent += 1;
    }

    fn close(&mut self, tail: &str) {
        self.indent -= 1;
        self.line(format!("}}{tail}"));
    }
}
