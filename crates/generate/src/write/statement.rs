//! Statements without control flow of their own.

use super::expression::convert;
use super::interface::{ATOMICS, COUNTERS_PER_ATOMIC, INPUT_LENGTH, OWN_LENGTH};
use super::types::{Kind, Level, Type, Variable};
use super::{Context, Writer};

impl Writer {
    pub(super) fn simple_statement(&mut self, context: Context) {
        match self.rng.u8(..24) {
            0..=3 => self.declare(context),
            4 => self.flag(context),
            5 | 6 => self.rotate(context),
            7 | 8 => self.store(),
            9 => self.copy_run(),
            10 => self.atomic(),
            11 if self.uses_subgroups => self.across_lanes(context),
            12 | 13 if context.is_uniform && self.tile_is_ready => self.exchange(),
            14 | 15 => {
                let variable = self.rng.choice(&self.variables).cloned();
                variable.into_iter().for_each(|variable| self.observe(&variable));
            }
            _ => self.assign(context),
        }
    }

    /// A level for a new variable.
    pub(super) fn any_level(&mut self, context: Context) -> Level {
        let lowest = if context.is_uniform { Level::Uniform } else { Level::Drifting };
        self.pick(&[lowest, Level::Drifting, Level::Divergent, Level::Divergent, Level::Divergent])
    }

    pub(super) fn declare(&mut self, context: Context) {
        let (ty, level, depth) = (self.any_type(), self.any_level(context), self.rng.u32(..3));
        let value = self.expression(ty, level, depth);
        self.define(ty, level, &value);
    }

    pub(super) fn define(&mut self, ty: Type, level: Level, value: &str) -> String {
        let name = self.name("v");
        self.line(format!("{ty} {name} = {value};"));
        self.variables.push(Variable { name: name.clone(), ty, level, length: None, assignable: true });
        name
    }

    /// Small ones can stay in registers; large ones cannot.
    pub(super) fn declare_array(&mut self) {
        let (name, length) = (self.name("a"), self.pick(&[2, 3, 4, 5, 8, 13, 20, 40, 70]));
        let (ty, level) = (self.any_type(), self.pick(&[Level::Drifting, Level::Divergent, Level::Divergent]));
        let ty = if length > 5 { ty.times(ty.components.min(2)) } else { ty };
        self.line(format!("{ty} {name}[{length}];"));
        let first = self.expression(ty, level, 1);
        let element = match ty.kind {
            Kind::Float => format!("min({first}, {ty}(i))"),
            _ => format!("{first} + {ty}(i * 37u)"),
        };
        // A bound that the compiler does not know keeps the loop, and the program small.
        let bound =
            if length > 8 { format!("{}u + min(gl_NumWorkGroups.y, 1u)", length - 1) } else { format!("{length}u") };
        self.line(format!("for (uint i = 0u; i < {bound}; i++) {name}[i] = {element};"));
        self.variables.push(Variable { name, ty, level, length: Some(length), assignable: true });
    }

    /// Declares or changes a `bool`.
    fn flag(&mut self, context: Context) {
        let level = self.any_level(context).max(Level::Drifting);
        match self.rng.choice(&self.flags).cloned().filter(|_| self.rng.bool()) {
            Some((name, level)) => {
                let value = self.condition(level, 1);
                self.line(format!("{name} = {value};"));
            }
            None => {
                let (name, value) = (self.name("b"), self.condition(level, 1));
                self.line(format!("bool {name} = {value};"));
                self.flags.push((name, level));
            }
        }
    }

    pub(super) fn assignable(&self, context: Context) -> Vec<Variable> {
        let may_change =
            |variable: &&Variable| variable.assignable && (context.is_uniform || variable.level > Level::Uniform);
        self.variables.iter().filter(may_change).cloned().collect()
    }

    fn assign(&mut self, context: Context) {
        let Some(variable) = self.rng.choice(self.assignable(context)) else { return self.declare(context) };
        let (mut place, mut ty) = (self.element(&variable, variable.level), variable.ty);
        if ty.components > 1 && self.one_in(3) {
            (place, ty) = (format!("{place}[{}]", self.index(ty.components as u32, variable.level)), ty.scalar());
        }
        let operator = if ty.kind == Kind::Float { "=" } else { self.pick(&["=", "+=", "+=", "^=", "-="]) };
        let depth = self.rng.u32(..3);
        let value = self.expression(ty, variable.level, depth);
        self.line(format!("{place} {operator} {value};"));
    }

    /// Two to four variables take each other's values.
    pub(super) fn rotate(&mut self, context: Context) {
        let mut ring = self.assignable(context);
        ring.retain(|variable| variable.length.is_none());
        self.rng.shuffle(&mut ring);
        let Some(first) = ring.first().cloned() else { return };
        ring.retain(|variable| variable.ty == first.ty && variable.level == first.level);
        ring.truncate(self.rng.usize(2..=4));
        if let [_, .., last] = &ring[..] {
            let moves: String = ring.windows(2).map(|pair| format!("{} = {}; ", pair[0].name, pair[1].name)).collect();
            self.line(format!("{{ {} held = {}; {moves}{} = held; }}", first.ty, first.name, last.name));
        }
    }

    /// Makes the result depend on a variable.
    pub(super) fn observe(&mut self, variable: &Variable) {
        let (place, ty) = (self.element(variable, Level::Divergent), variable.ty);
        let words = Type::UINT.times(ty.components);
        let mut value = convert(&place, ty, words);
        if ty.bits == 64 && ty.kind != Kind::Float {
            value = format!("({value} ^ {words}({place} >> 32u))");
        }
        let call = if ty.components == 1 { value } else { format!("fold({value})") };
        self.line(format!("hash = hash * 31u + {call};"));
    }

    fn store(&mut self) {
        let ((array, bits), level) = (self.own_array(), self.at_most(Level::Divergent));
        let (index, value) = (self.index(OWN_LENGTH, level), self.expression(Type { bits, ..Type::UINT }, level, 1));
        self.line(format!("results[id].{array}[{index}] = {value};"));
    }

    /// Loads and stores of neighbouring elements, which may overlap.
    fn copy_run(&mut self) {
        let ((array, bits), level, span) = (self.own_array(), self.at_most(Level::Divergent), self.rng.u32(2..=4));
        let base = self.index(if span == 3 { OWN_LENGTH - span } else { OWN_LENGTH / span }, level);
        let base = format!("({base}) * {}u", if span == 3 { 1 } else { span });
        let far = self.index(INPUT_LENGTH - span, level);
        let (base, far) = (self.define_fixed(level, &base), self.define_fixed(level, &far));
        for _ in 0..self.rng.u32(2..=5) {
            let [to, from] = [(); 2].map(|()| self.rng.u32(..span));
            let source = match self.rng.u8(..3) {
                0 => format!("results[id].{array}[{base} + {from}u]"),
                _ => format!("given.{array}[{far} + {from}u]"),
            };
            let other = self.expression(Type { bits, ..Type::UINT }, level, 0);
            self.line(format!("results[id].{array}[{base} + {to}u] = {source} + {other};"));
        }
    }

    /// A `uint` that no later statement changes.
    pub(super) fn define_fixed(&mut self, level: Level, value: &str) -> String {
        let name = self.define(Type::UINT, level, value);
        self.variables.last_mut().expect("it was just added").assignable = false;
        name
    }

    /// The call of an atomic, up to its last argument.
    fn atomic_call(&mut self, atomic: usize, level: Level) -> String {
        let array = if self.tile_is_ready && self.rng.bool() { "tallies" } else { "counters" };
        let index = self.index(COUNTERS_PER_ATOMIC, level);
        format!("{}({array}[{}u + {index}]", ATOMICS[atomic], atomic as u32 * COUNTERS_PER_ATOMIC)
    }

    fn atomic(&mut self) {
        let (atomic, [index_level, level]) =
            (self.rng.usize(..ATOMICS.len()), [(); 2].map(|()| self.at_most(Level::Divergent)));
        let value = self.expression(Type::UINT, level, 1);
        if self.one_in(4) {
            // Nobody contends for this one, so its result has one answer.
            let (call, index) = (self.pick(&["atomicExchange", ATOMICS[atomic]]), self.index(OWN_LENGTH, level));
            self.line(format!("hash ^= {call}(results[id].words[{index}], {value});"));
        } else {
            let call = self.atomic_call(atomic, index_level);
            self.line(format!("{call}, {value});"));
        }
    }

    /// Subgroup operations whose outcome does not depend on which lanes are together.
    fn across_lanes(&mut self, context: Context) {
        let level = self.any_level(context);
        let value = self.expression(Type::UINT, level, 1);
        if self.one_in(3) {
            let value = self.define_fixed(level, &value);
            let turn = format!("uint first = subgroupBroadcastFirst({value}); if (first == {value})");
            return self.line(format!("for (;;) {{ {turn} {{ hash += first; break; }} }}"));
        }
        let atomic = self.rng.usize(..ATOMICS.len());
        let (reduction, call) =
            (ATOMICS[atomic].replace("atomic", "subgroup"), self.atomic_call(atomic, Level::Uniform));
        self.line(format!("{{ uint whole = {reduction}({value}); if (subgroupElect()) {call}, whole); }}"));
    }

    /// Gives the tile new contents. Between two of these it is only read.
    pub(super) fn exchange(&mut self) {
        let (ty, turn, count) = (self.tile_type, self.rng.u32(..64), self.invocations());
        let value = self.expression(ty, Level::Divergent, 1);
        let place = format!("tile[(gl_LocalInvocationIndex + {turn}u) % {count}u]");
        self.line(format!("{{ {ty} sent = {value}; barrier(); {place} = sent; barrier(); }}"));
    }
}
