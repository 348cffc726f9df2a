//! Statements and control flow. Each has a line of its own, for the reducer.

use super::{Context, Type, Variable, Writer};

const DEEPEST: u32 = 4;

impl Writer {
    pub(super) fn declaration(&mut self) {
        let (name, ty) = (self.name(), self.any_type());
        let value = self.stored(ty);
        self.line(format!("{} {name} = {value};", ty.name()));
        self.variables.push(Variable { name, ty, assignable: true });
    }

    /// Integers stay small however often it runs.
    fn stored(&mut self, ty: Type) -> String {
        let depth = self.rng.u32(1..=3);
        let value = self.expression(ty, depth);
        if ty == Type::Int { format!("clamp({value}, -40, 40)") } else { value }
    }

    pub(super) fn statements(&mut self, context: Context, most: u32) {
        for _ in 0..self.rng.u32(1..=most) {
            let can_nest = self.fuel > 0 && context.depth < DEEPEST;
            match self.rng.u8(..20) {
                0..3 if can_nest => self.branch(context),
                3..5 if can_nest && context.loops < 2 => self.repeat(context),
                5 if can_nest => self.switch(context),
                6..9 if context.depth > 0 || self.one_in(4) => self.jump(context),
                9..11 => self.declaration(),
                11 if self.has_array => {
                    let (index, value) = (self.index(4), self.expression(Type::Float(1), 1));
                    self.line(format!("list[{index}] = {value};"));
                }
                12 => self.swap(),
                _ => self.assignment(),
            }
        }
    }

    fn block(&mut self, context: Context) {
        let (visible, was_uniform) = (self.variables.len(), std::mem::take(&mut self.is_uniform));
        let start = self.text.len();
        self.statements(Context { depth: context.depth + 1, ..context }, 4);
        self.variables.truncate(visible);
        self.is_uniform = was_uniform && !["return", "discard"].iter().any(|word| self.text[start..].contains(word));
    }

    fn assignable(&mut self) -> Option<(String, Type)> {
        let candidates = Vec::from_iter(self.variables.iter().filter(|it| it.assignable));
        self.rng.choice(candidates).map(|it| (it.name.clone(), it.ty))
    }

    fn assignment(&mut self) {
        let Some((mut name, mut ty)) = self.assignable() else { return };
        let mut update = "=";
        if let Type::Float(available) = ty {
            let count = if self.rng.bool() { available } else { self.rng.usize(1..=available) };
            (name, ty) = (format!("{name}.{}", self.distinct_channels(available, count)), Type::Float(count));
            update = self.pick(&["=", "+=", "+=", "-=", "*="]);
        }
        let value = self.stored(ty);
        self.line(format!("{name} {update} {value};"));
    }

    /// Values that change places round a loop are the hard case for copies.
    fn swap(&mut self) {
        match (self.assignable(), self.assignable()) {
            (Some((a, ty)), Some((b, other))) if ty == other && a != b => {
                self.line(format!("{{ {} kept = {a}; {a} = {b}; {b} = kept; }}", ty.name()));
            }
            (Some((a, Type::Float(count @ 2..))), _) => {
                let factor = self.pick(&["", " * 0.5", " + 0.25"]);
                self.line(format!("{a} = {a}.{}x{factor};", &"yzw"[..count - 1]));
            }
            _ => {}
        }
    }

    fn branch(&mut self, context: Context) {
        let condition = self.expression(Type::Bool, 2);
        self.line(format!("if ({condition}) {{"));
        self.block(context);
        if self.rng.bool() {
            self.line("} else {");
            self.block(context);
        }
        self.line("}");
    }

    fn repeat(&mut self, context: Context) {
        let (counter, turns) = (self.name(), self.rng.u8(1..=4));
        let bound = if self.one_in(3) { turns.to_string() } else { self.index(5) };
        let is_tested_last = self.one_in(4);
        match is_tested_last {
            true => self.line(format!("int {counter} = 0;\ndo {{")),
            false => self.line(format!("for (int {counter} = 0; {counter} < {bound}; {counter}++) {{")),
        }
        self.variables.push(Variable { name: counter.clone(), ty: Type::Int, assignable: false });
        self.fuel -= 6;
        self.block(Context { loops: context.loops + 1, can_break: true, ..context });
        self.variables.pop();
        self.line(if is_tested_last { format!("}} while (++{counter} < {bound});") } else { "}".to_owned() });
    }

    fn switch(&mut self, context: Context) {
        let selector = self.index(5);
        self.line(format!("switch ({selector}) {{"));
        let mut labels = ["case 0:", "case 1: case 2:", "case 4:", "default:"];
        self.rng.shuffle(&mut labels);
        self.fuel -= 8;
        for label in &labels[..self.rng.usize(1..=3)] {
            self.line(format!("{label} {{"));
            self.block(Context { depth: DEEPEST - 1, can_break: true, ..context });
            let end = self.pick(&["}", "} break;", "} break;"]);
            self.line(end);
        }
        self.line("}");
    }

    fn jump(&mut self, context: Context) {
        let jump = match self.rng.u8(..6) {
            0..2 if context.can_break => "break".to_owned(),
            2..4 if context.loops > 0 => "continue".to_owned(),
            4 if self.is_fragment && context.returns.is_none() => "discard".to_owned(),
            _ => format!("return {}", context.returns.map(|ty| self.expression(ty, 1)).unwrap_or_default()),
        };
        // A discard that always happens would leave nothing to compare.
        let condition = self.comparison(1) + if jump == "discard" { " && fract(in0.z * 3.0) < 0.5" } else { "" };
        self.line(format!("if ({condition}) {jump};"));
        self.is_uniform = false;
    }
}
