//! The analysis behind `promote-variables`. A *slot* is a scalar or vector of a local variable that is only ever named
//! by constant indices.

use std::ops::Range;

use prismc_ir::{
    Block, Function, IdVec, MemType, MemTypeKind, Op, Place, RegionId, RegionKind, Shader, Space, Type, Value, Var,
    Variable,
};
use rustc_hash::FxHashMap;

use crate::aliasing::is_unexposed_local;
use crate::emitter::Values;

/// What becomes of a load or store.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Memory,
    /// A constant index is past the end: the access is in code that never runs, or undefined.
    OutOfBounds,
    Whole(u32),
    Component(u32, u8),
}

/// Times count accesses and the ends of regions, in program order from 1.
pub(super) struct Slot {
    pub var: Var,
    pub offset: u32,
    pub component_stride: u32,
    pub ty: Type,
    /// The time of a store that comes before all other accesses on every path, or 0.
    pub born: u32,
    /// After this time nothing reads the slot, even in a later turn of a loop.
    pub last_read: u32,
    born_in: Block,
    last_read_in: Option<RegionId>,
}

#[derive(Clone, Default)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
    /// The region's part of [`Slots::stores`].
    pub stores: Range<usize>,
    outer_loop: Option<RegionId>,
}

pub(super) struct Slots {
    pub slots: Vec<Slot>,
    pub accesses: IdVec<Value, Access>,
    /// The slot of each store, in program order.
    pub stores: Vec<u32>,
    pub spans: IdVec<RegionId, Span>,
}

/// The part of a variable that the constant indices at the start of a path lead to.
#[derive(Clone, Copy)]
struct Part {
    offset: u32,
    ty: MemType,
    /// How many indices lead there.
    depth: usize,
}

/// Follows constant indices through arrays and structures. `None` if one is past the end.
fn constant_part(shader: &Shader, var: Var, path: &[Value]) -> Option<Part> {
    let mut part = Part { offset: 0, ty: shader.vars[var].ty, depth: 0 };
    while let Some(index) = path.get(part.depth).and_then(|&index| shader.func.constant(index)) {
        let (offset, ty) = match shader.types[part.ty] {
            MemTypeKind::Array { element, length: Some(length), stride, overridable: false } => {
                ((index < length.into()).then(|| index as u32 * stride)?, element)
            }
            MemTypeKind::Struct(ref members) => members.get(index as usize).map(|member| (member.offset, member.ty))?,
            _ => break,
        };
        part = Part { offset: part.offset + offset, ty, depth: part.depth + 1 };
    }
    Some(part)
}

/// Whether constant indices lead all the way from `part` to what is accessed.
fn is_constant_path(shader: &Shader, part: Part, path: &[Value]) -> bool {
    !matches!(shader.types[part.ty], MemTypeKind::Array { .. })
        && path[part.depth..].iter().all(|&index| shader.func.constant(index).is_some())
}

/// The parts of each variable that must stay in memory, outermost ones only, by offset.
type Pinned = FxHashMap<Var, Vec<Part>>;

fn pinned_part(shader: &Shader, pinned: &Pinned, var: Var, part: Part) -> Option<usize> {
    let parts = pinned.get(&var)?;
    let index = parts.partition_point(|other| other.offset <= part.offset).checked_sub(1)?;
    let outer = parts[index];
    (outer.depth == 0 || part.offset - outer.offset < shader.types.size(outer.ty)).then_some(index)
}

/// The accesses of local variables, and what they pin.
fn survey(shader: &Shader) -> (Vec<(Var, Value)>, Pinned) {
    let func = &shader.func;
    let (mut accesses, mut pinned) = (Vec::new(), Pinned::default());
    func.walk(Function::BODY, &mut |value| {
        let (Op::Load(place) | Op::Store(place) | Op::Atomic(place, ..)) = func[value].op else { return };
        let Some(var) = place.var().filter(|&var| is_unexposed_local(shader, var)) else { return };
        let path = func.split_access(value).0;
        if !matches!(func[value].op, Op::Load(Place::Path(_)) | Op::Store(Place::Path(_))) {
            return pinned.entry(var).or_default().push(Part { offset: 0, ty: shader.vars[var].ty, depth: 0 });
        }
        accesses.push((var, value));
        if let Some(part) = constant_part(shader, var, path).filter(|&part| !is_constant_path(shader, part, path)) {
            pinned.entry(var).or_default().push(part);
        }
    });
    for parts in pinned.values_mut() {
        parts.sort_unstable_by_key(|part| (part.offset, part.depth));
        parts.dedup_by(|part, outer| outer.depth == 0 || part.offset - outer.offset < shader.types.size(outer.ty));
    }
    (accesses, pinned)
}

/// Moves an access into the variable that stands for a pinned part.
fn move_access(shader: &mut Shader, access: Value, depth: usize, to: Var) {
    let func = &mut shader.func;
    let args: Values = func.args(access)[depth..].into();
    func.set_args(access, &args);
    if let Op::Load(place) | Op::Store(place) = &mut func.insts[access].op {
        *place = Place::Path(to);
    }
}

fn split_off(shader: &mut Shader, var: Var, part: Part) -> Var {
    let range = part.offset as usize..(part.offset + shader.types.size(part.ty)) as usize;
    let initializer = shader.vars[var].initializer.as_ref().map(|bytes| bytes[range].to_vec());
    shader.vars.push(Variable { initializer, ..Variable::new(Space::Local, part.ty) })
}

impl Slots {
    /// Finds the slots, after giving each dynamically indexed part a variable of its own. `None` if there are none.
    pub fn find(shader: &mut Shader) -> Option<Self> {
        let (accesses, pinned) = survey(shader);
        if accesses.is_empty() {
            return None;
        }
        let mut found = Self {
            slots: Vec::new(),
            accesses: IdVec::filled(shader.func.insts.len(), Access::Memory),
            stores: Vec::new(),
            spans: IdVec::filled(shader.func.regions.len(), Span::default()),
        };
        // Most variables are one slot, at offset 0, which needs no hashing.
        let mut first_slots: IdVec<Var, Option<u32>> = IdVec::filled(shader.vars.len(), None);
        let mut other_slots = FxHashMap::default();
        let mut split = FxHashMap::default();
        let mut any = false;
        for (var, access) in accesses {
            let path = shader.func.split_access(access).0;
            let part = constant_part(shader, var, path);
            if let Some(index) = part.and_then(|part| pinned_part(shader, &pinned, var, part)) {
                let outer = pinned[&var][index];
                if outer.depth > 0 {
                    let to = *split.entry((var, index)).or_insert_with(|| split_off(shader, var, outer));
                    move_access(shader, access, outer.depth, to);
                }
                continue;
            }
            any = true;
            let Some((slot, component)) = part.and_then(|part| leaf(shader, var, part, path)) else {
                found.accesses[access] = Access::OutOfBounds;
                continue;
            };
            let known = match slot.offset {
                0 => &mut first_slots[var],
                offset => other_slots.entry((var, offset)).or_insert(None),
            };
            let index = *known.get_or_insert_with(|| {
                found.slots.push(slot);
                found.slots.len() as u32 - 1
            });
            found.accesses[access] = component.map_or(Access::Whole(index), |part| Access::Component(index, part));
        }
        any.then(|| found.with_times(&shader.func))
    }

    fn with_times(mut self, func: &Function) -> Self {
        let open = IdVec::filled(func.blocks.len(), false);
        Clock { func, touched: vec![false; self.slots.len()], found: &mut self, open, now: 0 }
            .block(Function::BODY, None);
        for slot in &mut self.slots {
            let mut around = slot.last_read_in;
            while let Some(span) = around.map(|region| &self.spans[region]).filter(|span| span.start > slot.born) {
                (slot.last_read, around) = (span.end, span.outer_loop);
            }
        }
        self
    }
}

/// The slot at the end of a constant path, and the component of it. `None` if an index is past the end.
fn leaf(shader: &Shader, var: Var, part: Part, path: &[Value]) -> Option<(Slot, Option<u8>)> {
    let mut indices = path[part.depth..].iter().filter_map(|&index| shader.func.constant(index));
    let (offset, ty, component_stride) = match shader.types[part.ty] {
        MemTypeKind::Value { ty, .. } => (0, ty, ty.scalar.bytes()),
        MemTypeKind::Matrix { column, columns, stride, row_major } => {
            let index = indices.next().filter(|&index| index < columns.into())? as u32;
            let scalar = column.scalar.bytes();
            if row_major { (index * scalar, column, stride) } else { (index * stride, column, scalar) }
        }
        MemTypeKind::Opaque => (0, Type::OPAQUE, 4),
        _ => (0, Type::I64, 8),
    };
    let component = match indices.next() {
        Some(index) => Some((index < ty.components.into()).then_some(index as u8)?),
        None => None,
    };
    let offset = part.offset + offset;
    let born_in = Function::BODY;
    Some((Slot { var, offset, component_stride, ty, born: 0, last_read: 0, born_in, last_read_in: None }, component))
}

/// Gives slots and regions their times.
struct Clock<'a> {
    func: &'a Function,
    found: &'a mut Slots,
    touched: Vec<bool>,
    open: IdVec<Block, bool>,
    now: u32,
}

impl Clock<'_> {
    fn block(&mut self, block: Block, in_loop: Option<RegionId>) {
        let func = self.func;
        self.open[block] = true;
        for &value in &func.blocks[block] {
            self.now += 1;
            if let Op::Region(region) = func[value].op {
                let (start, first_store) = (self.now, self.found.stores.len());
                let inner = if func.regions[region].kind == RegionKind::Loop { Some(region) } else { in_loop };
                func.regions[region].arms.iter().for_each(|&arm| self.block(arm, inner));
                self.now += 1;
                let stores = first_store..self.found.stores.len();
                self.found.spans[region] = Span { start, end: self.now, stores, outer_loop: in_loop };
            }
            let access = self.found.accesses[value];
            let (Access::Whole(index) | Access::Component(index, _)) = access else { continue };
            let is_store = matches!(func[value].op, Op::Store(_));
            let reads = !is_store || access != Access::Whole(index);
            let slot = &mut self.found.slots[index as usize];
            if !std::mem::replace(&mut self.touched[index as usize], true) && !reads {
                (slot.born, slot.born_in) = (self.now, block);
            } else if !self.open[slot.born_in] {
                slot.born = 0;
            }
            if reads {
                (slot.last_read, slot.last_read_in) = (self.now, in_loop);
            }
            self.found.stores.extend(is_store.then_some(index));
        }
        self.open[block] = false;
    }
}
