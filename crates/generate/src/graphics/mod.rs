//! Seeded vertex and fragment shaders that stay within what Direct3D 9 hardware can do: floats, small integers, short
//! loops and little code. Their results are not exact, so they are judged as `prismc check` judges any shader.

mod expression;
mod statement;

use fastrand::Rng;
use prismc::{Options, Source, Target, Verdict};

/// A shader, and the file name that tells its stage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graphics {
    pub name: &'static str,
    pub glsl: String,
}

/// What checking a shader has shown. Only the first is agreement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    Agrees,
    Inconclusive(String),
    /// The compiler gave an error.
    Refused(String),
    Mismatch(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Type {
    /// With this many components.
    Float(usize),
    Int,
    Bool,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    /// Loop counters are not.
    assignable: bool,
}

/// Where a statement is.
#[derive(Clone, Copy, Default)]
struct Context {
    depth: u32,
    loops: u32,
    can_break: bool,
    /// The result of the function, unless that is `main`.
    returns: Option<Type>,
}

struct Writer {
    rng: Rng,
    text: String,
    is_fragment: bool,
    /// Whether all pixels of a quad are here, so that derivatives have a value.
    is_uniform: bool,
    /// What is in scope.
    variables: Vec<Variable>,
    /// The result of each function that has been written.
    functions: Vec<Type>,
    has_array: bool,
    names: u32,
    /// The operations left. It keeps the program within the limits.
    fuel: i32,
}

const DECLARATIONS: &str = "#version 450
layout(location = 0) in vec4 in0;
layout(location = 1) in vec3 in1;
layout(location = 3) in vec2 in2;
layout(location = 0) out vec4 out0;
layout(binding = 0) uniform Block { vec4 u[6]; mat4 m; vec3 u3; float u1; int n; bool flag; mat3 bones[2]; };
const float TABLE[8] = float[](0.25, -1.5, 3.0, 0.7, 0.0, 1.0, -0.1, 2.0);
";
const TEXTURES: &str = "layout(binding = 1) uniform sampler2D flat2d;
layout(binding = 2) uniform samplerCube cube;
layout(binding = 3) uniform sampler3D volume;
";

/// The shader of a seed: a vertex shader for one seed in three.
pub fn graphics(seed: u64) -> Graphics {
    let is_fragment = !seed.is_multiple_of(3);
    let mut writer = Writer {
        rng: Rng::with_seed(seed),
        text: [DECLARATIONS, if is_fragment { TEXTURES } else { "" }].concat(),
        is_fragment,
        is_uniform: false,
        variables: Vec::new(),
        functions: Vec::new(),
        has_array: false,
        names: 0,
        fuel: 0,
    };
    let second = Type::Float(writer.rng.usize(1..=4));
    writer.line(format!("layout(location = 1) out {} out1;", second.name()));
    (0..writer.rng.u8(..3)).for_each(|_| writer.function());
    writer.main(second);
    Graphics { name: if is_fragment { "generated.frag" } else { "generated.vert" }, glsl: writer.text }
}

impl Graphics {
    /// Takes every step of `prismc check`, and gives the gravest result.
    pub fn check(&self, target: Target, options: &Options) -> Finding {
        let source = Source::from_bytes(self.name, self.glsl.as_bytes(), options);
        let steps = match source.and_then(|source| source.only_entry_point()?.check(&[target])) {
            Ok(steps) => steps,
            Err(error) => return Finding::Refused(error.to_string()),
        };
        match steps.into_iter().fold(Verdict::Pass, |all, step| all.and(step.verdict.within(step.step))) {
            Verdict::Pass => Finding::Agrees,
            Verdict::Inconclusive(why) => Finding::Inconclusive(why),
            Verdict::Mismatch(what) => Finding::Mismatch(what),
        }
    }
}

impl Type {
    fn name(self) -> &'static str {
        match self {
            Self::Float(components) => ["float", "vec2", "vec3", "vec4"][components - 1],
            Self::Int => "int",
            Self::Bool => "bool",
        }
    }
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.text += line.as_ref();
        self.text.push('\n');
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn any_type(&mut self) -> Type {
        use Type::*;
        self.pick(&[Float(1), Float(1), Float(2), Float(3), Float(3), Float(4), Float(4), Int, Bool])
    }

    fn function(&mut self) {
        let result = self.any_type();
        self.line(format!("{} f{}(vec3 p) {{", result.name(), self.functions.len()));
        (self.variables, self.fuel) =
            (vec![Variable { name: "p".to_owned(), ty: Type::Float(3), assignable: true }], 8);
        self.statements(Context { returns: Some(result), ..Context::default() }, 3);
        let value = self.expression(result, 1);
        self.line(format!("return {value};\n}}"));
        self.functions.push(result);
    }

    fn main(&mut self, second: Type) {
        self.line("void main() {");
        self.variables.clear();
        (self.is_uniform, self.has_array, self.fuel) = (true, self.one_in(5), self.rng.i32(10..70));
        if self.has_array {
            self.line("float list[4] = float[](in0.x, u1, in1.z, 2.0);");
        }
        let third = if self.is_fragment { ("gl_FragDepth", Type::Float(1)) } else { ("gl_Position", Type::Float(4)) };
        for (name, ty) in [("out0", Type::Float(4)), ("out1", second), third].into_iter().take(self.rng.usize(2..=3)) {
            let value = self.expression(ty, 0);
            self.line(format!("{name} = {value};"));
            self.variables.push(Variable { name: name.to_owned(), ty, assignable: true });
        }
        let outputs = self.variables.clone();
        (0..self.rng.u8(1..4)).for_each(|_| self.declaration());
        self.statements(Context::default(), 12);
        // Most of what has been computed reaches an output.
        let variables = self.variables.split_off(outputs.len());
        for Variable { name, ty, .. } in variables {
            let Variable { name: output, ty: Type::Float(room), .. } = &outputs[self.rng.usize(..2)] else { continue };
            let count = if let Type::Float(count) = ty { count.min(*room) } else { 1 };
            let (channels, update) = (self.distinct_channels(*room, count), self.pick(&["+=", "+=", "-=", "="]));
            self.line(format!("{output}.{channels} {update} {}({name});", Type::Float(count).name()));
        }
        self.line("}");
    }

    fn distinct_channels(&mut self, available: usize, count: usize) -> String {
        let mut channels = ['x', 'y', 'z', 'w'];
        if self.rng.bool() {
            self.rng.shuffle(&mut channels[..available]);
        }
        channels[..count].iter().collect()
    }
}
