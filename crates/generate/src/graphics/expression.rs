//! Expressions. Every function gets operands for which it is defined.

use super::{Type, Writer};

/// `A`, `B` and `C` stand for operands of the result's type, `S` for a float and `P` for a `bool`.
#[rustfmt::skip]
const FLOAT_FORMS: &[&str] = &[
    "(A + B)", "(A + B)", "(A - B)", "(A * B)", "(A * B)", "(A * S)", "(A * B + C)", "((A - B) * C)", "((A + B) * S)",
    "(1.0 - A)", "(A * 2.0 - 1.0)", "(A * 4.0)", "(A * 0.5)", "(-A)", "abs(A)", "min(A, B)", "max(A, B)", "max(A, 0.0)",
    "clamp(A, 0.0, 1.0)", "clamp(A, -2.0, 3.0)", "mix(A, B, fract(S))", "(P ? A : B)", "step(A, B)", "sign(A)", "fract(A)",
    "floor(A)", "ceil(A)", "trunc(A)", "roundEven(A)", "mod(A, 4.0)", "(A / (abs(B) + 0.5))", "sqrt(abs(A))",
    "inversesqrt(abs(A) + 0.25)", "exp2(min(A, 2.0))", "log2(abs(A) + 1.5)", "sin(A)", "cos(A)", "atan(A)",
    "pow(min(abs(A), 2.0) + 0.1, fract(B))", "smoothstep(-1.0, 2.0, A)", "normalize(abs(A) + 0.1)", "reflect(A, fract(B))",
];
/// Here `I` is an index below 8.
#[rustfmt::skip]
const INT_FORMS: &[&str] = &[
    "(A + B)", "(A - B)", "(A * I)", "(A * 3)", "(-A)", "abs(A)", "sign(A)", "min(A, B)", "max(A, B)", "(P ? A : B)", "int(P)",
    "(A / 3)", "(A / (I + 1))", "(A / (-1 - I))", "(abs(A) % 5)", "(abs(A) % (I + 1))", "(A & 6)", "(A | 5)", "(A ^ 3)",
    "(A & -4)", "(A >> 1)", "(A << 2)", "(~A)", "int(clamp(S * 4.0, -20.0, 20.0))", "int(uint(I) / 2u)",
];
const BOOL_FORMS: &[&str] = &["(A && B)", "(A || B)", "(A != B)", "(!A)", "(P ? A : B)", "(uint(I) < 3u)"];
/// Each gives a `vec4`. `2`, `3` and `4` after `$` stand for vectors.
const LOOKUPS: [&str; 3] =
    ["textureLod(flat2d, $2, 1.0)", "textureLod(volume, $3, fract(S))", "textureGrad(flat2d, $2, in2, u3.xy)"];
#[rustfmt::skip]
const QUAD_FORMS: [&str; 8] = [
    "texture(flat2d, $2)", "texture(flat2d, $2)", "texture(flat2d, in2, S)", "textureProj(flat2d, vec3($2, abs(u1) + 1.0))",
    "texture(cube, in1 + 0.01)", "dFdx($4)", "dFdy($4)", "vec4(fwidth($2), dFdx(in0.wy))",
];

impl Writer {
    /// Fills in the operands of a form.
    fn form(&mut self, form: &str, ty: Type, depth: u32) -> String {
        let (mut text, mut letters) = (String::new(), form.chars().peekable());
        self.fuel -= 1 + form.matches('(').count() as i32 / 2;
        while let Some(letter) = letters.next() {
            let stands_alone =
                !text.ends_with(char::is_alphabetic) && !letters.peek().is_some_and(|next| next.is_alphabetic());
            text += &match letter {
                'A' | 'B' | 'C' if stands_alone => self.expression(ty, depth),
                'S' if stands_alone => self.expression(Type::Float(1), depth),
                'P' if stands_alone => self.expression(Type::Bool, depth),
                'I' if stands_alone => self.index(8),
                '$' => {
                    self.expression(Type::Float(letters.next().map_or(1, |digit| digit as usize - '0' as usize)), depth)
                }
                other => other.to_string(),
            };
        }
        text
    }

    /// An integer from 0 to below `count`.
    pub(super) fn index(&mut self, count: u32) -> String {
        self.fuel -= 2;
        match self.one_in(3) {
            true => format!("int(fract({}) * {}.5)", self.leaf(Type::Float(1)), count - 1),
            false => format!("clamp({}, 0, {})", self.leaf(Type::Int), count - 1),
        }
    }

    pub(super) fn comparison(&mut self, depth: u32) -> String {
        let (ty, operator) =
            (self.pick(&[Type::Float(1), Type::Float(1), Type::Int]), self.pick(&["<", "<=", ">", ">=", "==", "!="]));
        self.form(&format!("(A {operator} B)"), ty, depth)
    }

    fn channels(&mut self, available: usize, count: usize) -> String {
        if count <= available && !self.one_in(4) {
            return self.distinct_channels(available, count);
        }
        (0..count).map(|_| self.pick(&['x', 'y', 'z', 'w'][..available])).collect()
    }

    fn leaf(&mut self, ty: Type) -> String {
        let fits = |own: Type| own == ty || matches!((own, ty), (Type::Float(_), Type::Float(_)));
        let own = Vec::from_iter(self.variables.iter().filter(|it| fits(it.ty)).map(|it| (it.name.clone(), it.ty)));
        let own = self.rng.choice(own).filter(|_| self.rng.bool());
        let (name, available, count) = match (own, ty) {
            (Some((name, Type::Float(available))), Type::Float(count)) => (name, available, count),
            (Some((name, _)), _) => return name,
            (None, Type::Int) => {
                return self
                    .pick(&["min(n, 9)", "2", "(-3)", "int(fract(in0.y) * 7.0)", "int(fract(in2.x) * 5.0)"])
                    .into();
            }
            (None, Type::Bool) if self.one_in(4) => {
                return if self.is_fragment && self.rng.bool() { "gl_FrontFacing" } else { "flag" }.into();
            }
            (None, Type::Bool) => return self.comparison(0),
            (None, Type::Float(count)) if self.one_in(5) => {
                let numbers =
                    (0..count).map(|_| self.pick(&["0.0", "1.0", "0.5", "-1.0", "2.0", "0.3", "-0.75", "1.7"]));
                return format!("{}({})", ty.name(), Vec::from_iter(numbers).join(", "));
            }
            (None, Type::Float(count)) => {
                let position = if self.is_fragment { "(gl_FragCoord * 0.25)" } else { "in0" };
                let given = [
                    ("in0", 4),
                    ("in0", 4),
                    ("in1", 3),
                    ("in2", 2),
                    ("u[0]", 4),
                    ("u[3]", 4),
                    ("u3", 3),
                    ("u1", 1),
                    (position, 4),
                ];
                let (name, available) = self.pick(&given);
                (name.to_owned(), available, count)
            }
        };
        format!("{name}.{}", self.channels(available, count))
    }

    /// What is made of other types, and how many components it has.
    fn special(&mut self, depth: u32) -> (String, usize) {
        let size = self.rng.usize(2..=4);
        let (form, available) = match self.rng.u8(..14) {
            0 | 1 => (format!("dot(${size}, ${size})"), 1),
            2 => (format!("length(${size})"), 1),
            3 => ("cross($3, $3)".into(), 3),
            4 => (self.pick(&["(m * $4)", "($4 * m)", "(m * vec4($3, 1.0))"]).into(), 4),
            5 => (self.pick(&["vec4($2, S, 1.0)", "vec4(S, $3)", "vec4($2, $2)", "vec4(0.0, S, S, S)"]).into(), 4),
            6 => (format!("float({})", self.expression(Type::Int, depth)), 1),
            7 if self.has_array => (format!("list[{}]", self.index(4)), 1),
            7 => ("TABLE[I]".into(), 1),
            8 if self.is_fragment || self.rng.bool() => (format!("u[{}]", self.index(6)), 4),
            8 => (format!("(bones[{}] * $3)", self.index(2)), 3),
            9 => ("float(P)".into(), 1),
            _ if self.is_fragment && self.is_uniform => (self.pick(&QUAD_FORMS).into(), 4),
            _ if self.is_fragment => (self.pick(&LOOKUPS).into(), 4),
            _ => ("(m * $4)".into(), 4),
        };
        self.fuel -= 3;
        (self.form(&form, Type::Float(1), depth), available)
    }

    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.fuel > 0 && !self.one_in(6)) else {
            return self.leaf(ty);
        };
        if let Some(index) = self.functions.iter().position(|&result| result == ty).filter(|_| self.one_in(5)) {
            self.fuel -= 15;
            return format!("f{index}({})", self.leaf(Type::Float(3)));
        }
        let form = match ty {
            Type::Float(count) if self.one_in(4) => {
                let (value, available) = self.special(depth);
                return format!("{value}.{}", self.channels(available, count));
            }
            Type::Bool if self.rng.bool() => return self.comparison(depth),
            Type::Float(_) => self.pick(FLOAT_FORMS),
            Type::Int => self.pick(INT_FORMS),
            Type::Bool => self.pick(BOOL_FORMS),
        };
        // An operand of `&&`, `||` or `?:` may run in only some pixels.
        let was_uniform = self.is_uniform;
        self.is_uniform &= !form.contains(['?', '&', '|']);
        let text = self.form(form, ty, depth);
        self.is_uniform = was_uniform;
        text
    }
}
