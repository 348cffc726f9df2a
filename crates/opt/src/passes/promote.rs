//! `promote-variables`: keeps each scalar or vector of a local variable in SSA values.
//!
//! ```text
//! store @v[1], a                         r = if c { exit (b) } else { exit (a) }
//! if c { store @v[1], b }         =>     use r
//! use (load @v[1])
//! ```
//!
//! A part that is indexed dynamically stays in memory, as a variable of its own. One walk renames: a region gets a
//! result, and a loop a parameter, for each [slot](super::slots) that is stored inside and may be read afterwards.

use prismc_ir::{Block, Flags, Function, IdVec, Op, Place, RegionId, RegionKind, Shader, Space, Type, Value};
use smallvec::SmallVec;

use super::edit::{self, Replacements};
use super::slots::{Access, Slots};
use crate::emitter::Values;
use crate::fold::read_scalar;
use crate::{Pass, Remarks};

/// Returns whether anything changed.
pub(crate) fn run(shader: &mut Shader) -> bool {
    let Some(slots) = Slots::find(shader).filter(|slots| !is_too_wide(&shader.func, slots)) else { return false };
    let mut func = std::mem::take(&mut shader.func);
    let mut renamer = Renamer {
        shader,
        slots: &slots,
        current: vec![None; slots.slots.len()],
        undo: Vec::new(),
        seen_in: vec![None; slots.slots.len()],
        carried: IdVec::filled(func.regions.len(), Carried::default()),
        loaded: Replacements::new(&func),
        prologue: Vec::new(),
        func: &mut func,
    };
    renamer.block(Function::BODY);
    let prologue = renamer.prologue;
    func.blocks[Function::BODY].splice(0..0, prologue);
    shader.func = func;
    true
}

/// Each jump would get an operand for each slot that its region carries, which can be the square of the shader's size.
fn is_too_wide(func: &Function, slots: &Slots) -> bool {
    let most_operands = (1 << 18) + 8 * func.insts.len();
    if slots.slots.len() * func.insts.len() <= most_operands {
        return false;
    }
    let mut jumps = IdVec::filled(func.regions.len(), 0);
    func.walk(Function::BODY, &mut |value| {
        if let Op::Exit(region) | Op::Continue(region) = func[value].op {
            jumps[region] += 1;
        }
    });
    let mut seen_in = vec![None; slots.slots.len()];
    let operands = slots.spans.pairs().map(|(region, span)| {
        let is_carried = |&&index: &&u32| {
            let slot = &slots.slots[index as usize];
            seen_in[index as usize].replace(region) != Some(region)
                && slot.born < span.start
                && slot.last_read > span.start
        };
        jumps[region] * slots.stores[span.stores.clone()].iter().filter(is_carried).count()
    });
    operands.sum::<usize>() > most_operands
}

/// Says which accesses keep local variables in memory, once nothing more will be promoted.
pub(crate) fn remark_on_the_rest(shader: &Shader, remarks: &Remarks) {
    let func = &shader.func;
    func.walk(Function::BODY, &mut |value| {
        let (Op::Load(Place::Path(var)) | Op::Store(Place::Path(var))) = func[value].op else { return };
        let is_dynamic = func.split_access(value).0.iter().any(|&index| func.constant(index).is_none());
        if shader.vars[var].space == Space::Local && is_dynamic {
            let name = &shader.vars[var].name;
            let what = if name.is_empty() { "an array".to_owned() } else { format!("`{name}`") };
            let text = format!("not kept in registers: {what} has an index that is not constant");
            remarks.missed(Pass::PromoteVariables.name(), func[value].pos, text);
        }
    });
}

/// The slots that travel with the jumps of one region.
#[derive(Clone, Default)]
struct Carried {
    params: SmallVec<[u32; 4]>,
    results: SmallVec<[u32; 4]>,
}

struct Renamer<'a> {
    shader: &'a Shader,
    func: &'a mut Function,
    slots: &'a Slots,
    /// What each slot holds; `None` while that is still its initial value.
    current: Vec<Option<Value>>,
    /// Earlier entries of `current`, to go back to when an arm ends.
    undo: Vec<(u32, Option<Value>)>,
    seen_in: Vec<Option<RegionId>>,
    carried: IdVec<RegionId, Carried>,
    loaded: Replacements,
    /// The vectors among initial values.
    prologue: Vec<Value>,
}

impl Renamer<'_> {
    fn block(&mut self, block: Block) {
        let old = std::mem::take(&mut self.func.blocks[block]);
        let mut new = Vec::with_capacity(old.len());
        for value in old {
            self.loaded.apply(self.func, value);
            let op = self.func[value].op;
            match op {
                Op::Load(_) | Op::Store(_) if self.access(value, &mut new) => continue,
                Op::Region(region) => self.region(value, region),
                Op::Exit(region) => self.pass(value, region, |carried| &carried.results),
                Op::Continue(region) => self.pass(value, region, |carried| &carried.params),
                _ => {}
            }
            new.push(value);
        }
        self.func.blocks[block] = new;
    }

    /// Replaces a load or a store with what it appends to `block`, unless it stays in memory.
    fn access(&mut self, value: Value, block: &mut Vec<Value>) -> bool {
        let stored = self.func.split_access(value).1.first().copied();
        match (self.slots.accesses[value], stored) {
            (Access::Memory, _) => return false,
            (Access::OutOfBounds, Some(_)) => {}
            (Access::OutOfBounds, None) => {
                let undef = edit::global(self.func, Op::Undef, self.func.ty(value));
                self.loaded.set(value, undef);
            }
            (Access::Whole(slot), Some(stored)) => self.set(slot, stored),
            (Access::Whole(slot), None) => {
                let held = self.get(slot);
                self.loaded.set(value, held);
            }
            (Access::Component(slot, index), None) => {
                let whole = self.get(slot);
                let part = self.component(whole, index, value, block);
                self.loaded.set(value, part);
            }
            (Access::Component(slot, index), Some(stored)) => {
                let whole = self.get(slot);
                let ty = self.func.ty(whole);
                let part = |other| if other == index { stored } else { self.component(whole, other, value, block) };
                let parts: Values = (0..ty.components).map(part).collect();
                edit::redefine(self.func, value, Op::Vec, ty, &parts);
                block.push(value);
                self.set(slot, value);
            }
        }
        true
    }

    fn component(&mut self, vector: Value, index: u8, access: Value, block: &mut Vec<Value>) -> Value {
        if self.func[vector].op == Op::Vec {
            return self.func.args(vector)[usize::from(index)];
        }
        let (ty, pos) = (self.func.ty(vector).element(), self.func[access].pos);
        let part = self.func.create(Op::Extract(index), ty, Flags::empty(), &[vector], pos);
        block.push(part);
        part
    }

    fn get(&mut self, slot: u32) -> Value {
        let held = self.current[slot as usize].unwrap_or_else(|| self.initial_value(slot));
        // An initial value is visible everywhere, so this needs no undoing.
        *self.current[slot as usize].insert(held)
    }

    fn set(&mut self, slot: u32, value: Value) {
        self.undo.push((slot, self.current[slot as usize].replace(value)));
    }

    fn initial_value(&mut self, slot: u32) -> Value {
        let slot = &self.slots.slots[slot as usize];
        let Some(bytes) = &self.shader.vars[slot.var].initializer else {
            return edit::global(self.func, Op::Undef, slot.ty);
        };
        let component = |index: u32| {
            let bits = read_scalar(bytes, (slot.offset + index * slot.component_stride).into(), slot.ty.scalar);
            edit::global(self.func, bits.map_or(Op::Undef, Op::Const), slot.ty.element())
        };
        let parts: Values = (0..slot.ty.components.into()).map(component).collect();
        if let [only] = parts[..] {
            return only;
        }
        let vector = self.func.create(Op::Vec, slot.ty, Flags::empty(), &parts, Default::default());
        self.prologue.push(vector);
        vector
    }

    /// Appends the values of some of a region's slots to the operands of `value`.
    fn pass(&mut self, value: Value, region: RegionId, pick: fn(&Carried) -> &[u32]) {
        let count = pick(&self.carried[region]).len();
        if count > 0 {
            let mut args: SmallVec<[Value; 32]> = self.func.args(value).into();
            args.extend((0..count).map(|index| self.get(pick(&self.carried[region])[index])));
            self.func.set_args(value, &args);
        }
    }

    fn region(&mut self, value: Value, region: RegionId) {
        let slots = self.slots;
        let span = &slots.spans[region];
        let is_loop = self.func.regions[region].kind == RegionKind::Loop;
        let mut carried = Carried::default();
        for &index in &slots.stores[span.stores.clone()] {
            let slot = &slots.slots[index as usize];
            if self.seen_in[index as usize].replace(region) != Some(region) && slot.born < span.start {
                carried.params.extend((is_loop && slot.last_read > span.start).then_some(index));
                carried.results.extend((slot.last_read > span.end).then_some(index));
            }
        }
        self.carried[region] = carried.clone();
        let ty = |slot: u32| -> Type { slots.slots[slot as usize].ty };

        self.pass(value, region, |carried| &carried.params);
        let mark = self.undo.len();
        for &slot in &carried.params {
            let param = edit::add_param(self.func, region, ty(slot));
            self.set(slot, param);
        }
        for index in 0..self.func.regions[region].arms.len() {
            self.block(self.func.regions[region].arms[index]);
            for (slot, held) in self.undo.drain(mark..).rev() {
                self.current[slot as usize] = held;
            }
        }
        for &slot in &carried.results {
            let result = edit::add_result(self.func, region, ty(slot));
            self.set(slot, result);
        }
    }
}
