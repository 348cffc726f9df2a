//! Branches, loops, switches, jumps and calls.

use super::types::{Level, Type, Variable};
use super::{Context, Function, Writer};

const MOST_DEPTH: u32 = 5;
/// The most times that one statement runs in a function.
const MOST_TURNS: u32 = 40;

impl Writer {
    /// A few statements. Their variables end with them, and mostly go into the result first.
    fn statements(&mut self, context: Context, most: u32) {
        let (variables, flags) = (self.variables.len(), self.flags.len());
        for _ in 0..self.rng.u32(1..=most) {
            self.statement(context);
        }
        for index in variables..self.variables.len() {
            if self.variables[index].assignable && !self.one_in(4) {
                self.observe(&self.variables[index].clone());
            }
        }
        self.variables.truncate(variables);
        self.flags.truncate(flags);
    }

    pub(super) fn statement(&mut self, context: Context) {
        self.fuel = self.fuel.saturating_sub(1);
        let inner = Context { depth: context.depth + 1, ..context };
        match self.rng.u8(..20) {
            0..=2 if context.depth > 0 => self.jump(context),
            _ if self.fuel == 0 || context.depth == MOST_DEPTH => self.simple_statement(context),
            3..=5 => self.branch(inner),
            6..=8 if context.turns * 2 <= MOST_TURNS => self.repeat(inner),
            9 => self.switch(inner),
            10 | 11 => self.call(context),
            _ => self.simple_statement(context),
        }
    }

    /// A level for a condition, and the context in the code that it decides on.
    fn decide(&mut self, context: Context) -> (Level, Context) {
        let level = self.any_level(context);
        (level, Context { is_uniform: level == Level::Uniform, ..context })
    }

    fn branch(&mut self, context: Context) {
        let (level, context) = self.decide(context);
        let condition = self.condition(level, 2);
        self.open(format!("if ({condition})"));
        self.statements(context, 3);
        self.close("");
        if self.rng.bool() {
            self.open("else".into());
            self.statements(context, 3);
            self.close("");
        }
    }

    /// A jump under a condition. One that ends a uniform region must be taken by all invocations or by none.
    fn jump(&mut self, context: Context) {
        let may_take = |needs_uniform: &bool| context.is_uniform || !needs_uniform;
        let breaks = context.breaks.filter(may_take).map(|uniform| ("break;", uniform));
        let continues = context.continues.filter(may_take).map(|uniform| ("continue;", uniform));
        let returns = Some(("return", false)).filter(|_| context.returns.is_some() || !self.tile_is_ready);
        let choices: Vec<_> = [breaks, breaks, continues, returns].into_iter().flatten().collect();
        let Some((jump, needs_uniform)) = self.rng.choice(choices) else { return self.simple_statement(context) };
        let (level, inner) = if needs_uniform { (Level::Uniform, context) } else { self.decide(context) };
        let condition = self.condition(level, 1);
        self.open(format!("if ({condition})"));
        if self.rng.bool() {
            self.statements(Context { depth: MOST_DEPTH, ..inner }, 1);
        }
        match (jump, context.returns) {
            ("return", Some(ty)) => self.return_value(ty),
            ("return", None) => self.line("{ results[id].hash = ~hash; return; }".into()),
            _ => self.line(jump.into()),
        }
        self.close("");
    }

    fn return_value(&mut self, ty: Type) {
        let level = self.at_most(Level::Divergent);
        let value = self.expression(ty, level, 1);
        self.line(format!("return {value};"));
    }

    fn repeat(&mut self, context: Context) {
        let (level, mut context) = self.decide(context);
        let most = self.rng.u32(2..=(MOST_TURNS / context.turns).min(6));
        let bound = match self.rng.u8(..3) {
            0 => format!("{most}u"),
            _ => format!("{} + {}u", self.index(most, level), self.pick(&[0, 1, 1])),
        };
        context.turns *= most;
        (context.breaks, context.continues) = (Some(context.is_uniform), Some(context.is_uniform));
        // The counter outlives the loop, where it differs between lanes that left at different times.
        let (form, counter_level) = (self.rng.u8(..5), level.min(Level::Drifting));
        let i = if form == 0 { self.define_fixed(level, &bound) } else { self.define_fixed(counter_level, "0u") };
        let mut end = String::new();
        match form {
            0 => self.open(format!("while ({i}-- != 0u)")),
            1 => {
                self.open("do".into());
                end = format!(" while (++{i} < {bound});");
            }
            2 => self.open(format!("for (;; {i}++)")),
            _ => self.open(format!("for (; {i} < {bound}; {i}++)")),
        }
        if form == 2 {
            self.line(format!("if ({i} >= {bound}) break;"));
        }
        if self.one_in(3) {
            self.rotate(context);
        }
        self.statements(context, 4);
        self.close(&end);
    }

    fn switch(&mut self, context: Context) {
        let level = self.any_level(context);
        // Lanes that fall through need not meet those that start there, so a barrier has no place in it.
        let context = Context { is_uniform: false, breaks: Some(false), ..context };
        let selector = self.index(8, level);
        let mut labels: Vec<String> = (0..9).map(|value| format!("case {value}u:")).collect();
        self.rng.shuffle(&mut labels);
        labels.truncate(self.rng.usize(2..=6));
        if self.rng.bool() {
            labels.insert(self.rng.usize(..=labels.len()), "default:".into());
        }
        self.open(format!("switch ({selector})"));
        while !labels.is_empty() {
            let count = self.pick(&[1, 1, 2, 3]).min(labels.len());
            self.open(labels.drain(..count).collect::<Vec<_>>().join(" "));
            self.statements(context, 2);
            if labels.is_empty() || !self.one_in(3) {
                self.line("break;".into());
            }
            self.close("");
        }
        self.close("");
    }

    fn call(&mut self, context: Context) {
        let is_cheap = |function: &&Function| function.size <= self.fuel + 4 && context.turns <= 12;
        let callable: Vec<&Function> = self.functions.iter().filter(is_cheap).collect();
        let Some(function) = self.rng.choice(callable).cloned() else { return self.simple_statement(context) };
        self.fuel = self.fuel.saturating_sub(function.size);
        let changed = self.expression(function.changed, Level::Divergent, 0);
        let changed = self.define(function.changed, Level::Divergent, &changed);
        let level = self.at_most(Level::Divergent);
        let given = self.expression(function.given, level, 1);
        self.define(function.result, Level::Divergent, &format!("{}({given}, {changed})", function.name));
    }

    pub(super) fn function(&mut self) {
        let (name, size) = (self.name("f"), self.rng.u32(2..=6));
        let [result, given, changed] = [(); 3].map(|()| self.any_type());
        self.open(format!("{result} {name}({given} p, inout {changed} q)"));
        for (name, ty) in [("p", given), ("q", changed)] {
            let level = Level::Divergent;
            self.variables.push(Variable { name: name.into(), ty, level, length: None, assignable: true });
        }
        let context = Context { is_uniform: false, returns: Some(result), depth: 1, turns: 4, ..Context::MAIN };
        self.inputs(false);
        self.fuel = size;
        while self.fuel > 0 {
            self.statement(context);
        }
        self.return_value(result);
        self.close("");
        self.variables.clear();
        self.flags.clear();
        self.functions.push(Function { name, result, given, changed, size });
    }

    /// Keeps `count` vectors alive round a loop, and through the code in it and after it.
    pub(super) fn crowd(&mut self, level: Level, count: u32) {
        let first = self.variables.len();
        let salt = if level == Level::Divergent { "id" } else { "push.word" };
        for index in 0..count {
            let source = if index % 2 == 0 { "given" } else { "settings" };
            self.define(Type::UVEC4, level, &format!("{source}.quads[{}] + {salt}", index / 2));
        }
        let crowd = self.variables[first..].to_vec();
        let (is_uniform, turn) = (level == Level::Uniform || self.rng.bool(), self.name("turn"));
        let bound = self.index(2, if is_uniform { Level::Uniform } else { Level::Divergent });
        self.open(format!("for (uint {turn} = 0u; {turn} <= {bound} + (push.word & 1u); {turn}++)"));
        let (breaks, continues) = (Some(is_uniform), Some(is_uniform));
        self.statements(Context { is_uniform, breaks, continues, depth: 1, turns: 6, returns: None }, 3);
        for (variable, next) in crowd.iter().zip(crowd.iter().cycle().skip(1)) {
            let operator = self.pick(&["+=", "^=", "-="]);
            self.line(format!("{} {operator} {}.yzwx;", variable.name, next.name));
        }
        self.close("");
    }
}
