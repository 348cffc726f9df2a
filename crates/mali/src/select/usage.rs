//! What selection must know ahead of its walk: how values are used, and what to load before they are.

use prismc_ir::{
    Alu, Block, Function, IdVec, Interpolation, Op, Place, RegionKind, Sampling, Shader, Slot, Space, Stage, Type,
    Value, Var,
};
use prismc_machine::select::{Uses, harms_discarded_lane};
use rustc_hash::FxHashMap;

use crate::isa::Format;

/// What several instructions share, and one message gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shared {
    Input(u8, Interpolation, Sampling),
    /// The address of a storage buffer, with its index in an array.
    BufferAddress(Var, u32),
}

pub(super) struct Need {
    pub what: Shared,
    /// The instructions around the first use that are also around all others, outermost first, and never in a loop.
    path: Vec<(Block, Value)>,
    /// Of an input: how many components are needed, whether they are floats, and whether halves would do.
    pub components: u8,
    is_float: bool,
    is_narrow: bool,
    /// Of a buffer: its stores and atomics.
    pub writes: u32,
}

pub(super) struct Usage {
    pub values: IdVec<Value, Uses>,
    /// Whether a value, or a component of it, is used in another way than by narrowing it to `f16`.
    pub is_needed_wide: IdVec<Value, bool>,
    /// In program order.
    pub needs: Vec<Need>,
    /// Where each is in `needs`.
    numbers: FxHashMap<Shared, usize>,
    /// The last place at which a discarded lane would do harm if it went on as a helper.
    pub last_hazard: u32,
    pub demotes: bool,
    pub asks_for_helpers: bool,
}

impl Need {
    pub fn format(&self) -> Format {
        match (self.is_float, self.is_narrow) {
            (false, _) => Format::U32,
            (_, true) => Format::F16,
            _ => Format::F32,
        }
    }

    /// The instruction before which it is loaded.
    pub fn anchor(&self) -> Value {
        self.path[self.path.len() - 1].1
    }
}

impl Usage {
    pub fn new(shader: &Shader) -> Self {
        let usage = Usage {
            values: Uses::of(&shader.func),
            is_needed_wide: IdVec::filled(shader.func.insts.len(), false),
            needs: Vec::new(),
            numbers: FxHashMap::default(),
            last_hazard: 0,
            demotes: false,
            asks_for_helpers: false,
        };
        let mut scan = Scan { shader, usage, path: Vec::new(), outside_loops: usize::MAX, position: 0 };
        scan.block(Function::BODY);
        let mut usage = scan.usage;
        usage.needs.sort_by_key(|need| usage.values[need.anchor()].position);
        usage.numbers.extend(usage.needs.iter().enumerate().map(|(number, need)| (need.what, number)));
        usage
    }

    pub fn need(&self, what: Shared) -> Option<&Need> {
        self.numbers.get(&what).map(|&number| &self.needs[number])
    }
}

struct Scan<'a> {
    shader: &'a Shader,
    usage: Usage,
    /// The instruction being walked, after those around it.
    path: Vec<(Block, Value)>,
    /// How much of the path is in no loop.
    outside_loops: usize,
    position: u32,
}

impl Scan<'_> {
    fn block(&mut self, block: Block) {
        let func = &self.shader.func;
        for &value in &func.blocks[block] {
            self.path.push((block, value));
            self.position += 1;
            for &arg in func.args(value) {
                if !matches!(func[value].op, Op::Extract(_))
                    && (func[value].op, func.ty(value)) != (Op::Alu(Alu::FConvert), Type::F16)
                {
                    self.need_wide(arg);
                }
            }
            self.note(value);
            if harms_discarded_lane(self.shader, value) {
                self.usage.last_hazard = self.position;
            }
            self.path.pop();
        }
    }

    fn need_wide(&mut self, value: Value) {
        self.usage.is_needed_wide[value] = true;
        match self.shader.func[value].op {
            Op::Extract(_) => self.need_wide(self.shader.func.args(value)[0]),
            Op::Input(Slot::Location(location, _), interpolation, sampling) => {
                if let Some(&number) = self.usage.numbers.get(&Shared::Input(location, interpolation, sampling)) {
                    self.usage.needs[number].is_narrow = false;
                }
            }
            _ => {}
        }
    }

    fn note(&mut self, value: Value) {
        let func = &self.shader.func;
        match func[value].op {
            Op::Region(region) => {
                let (is_loop, around) = (func.regions[region].kind == RegionKind::Loop, self.outside_loops);
                self.outside_loops = if is_loop { around.min(self.path.len()) } else { around };
                func.regions[region].arms.iter().for_each(|&arm| self.block(arm));
                self.outside_loops = around;
            }
            Op::Input(Slot::Location(location, component), interpolation, sampling) if func.args(value).is_empty() => {
                let is_interpolated = self.shader.stage == Stage::Fragment && interpolation != Interpolation::Flat;
                let need = self.need(Shared::Input(location, interpolation, sampling));
                need.is_narrow &= is_interpolated;
                (need.components, need.is_float) =
                    (need.components.max(component + 1), func.ty(value).scalar.is_float());
            }
            op @ (Op::Load(place) | Op::Store(place) | Op::Atomic(place, ..)) => {
                let Place::Bytes { var, .. } = place else { return };
                let index = func.constant(func.args(value)[0]);
                if let (Space::Storage, Some(index)) = (self.shader.vars[var].space, index) {
                    self.need(Shared::BufferAddress(var, index as u32)).writes += u32::from(op.has_side_effects());
                }
            }
            Op::Demote => self.usage.demotes = true,
            Op::IsHelper | Op::Input(Slot::Builtin(prismc_ir::Builtin::HelperInvocation, _), ..) => {
                self.usage.asks_for_helpers = true;
            }
            _ => {}
        }
    }

    fn need(&mut self, what: Shared) -> &mut Need {
        let (needs, path) = (&mut self.usage.needs, &self.path[..self.path.len().min(self.outside_loops)]);
        let number = *self.usage.numbers.entry(what).or_insert_with(|| {
            needs.push(Need { what, path: path.to_vec(), components: 0, is_float: false, is_narrow: true, writes: 0 });
            needs.len() - 1
        });
        let need = &mut needs[number];
        need.path.truncate(need.path.iter().zip(path).take_while(|(old, new)| old.0 == new.0).count());
        need
    }
}
