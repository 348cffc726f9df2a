//! `forward-memory`: reuses what was just loaded or stored, and removes stores that nothing can see.
//!
//! ```text
//! store @s[i], a                  store @s[i + 1], b
//! store @s[i + 1], b        =>    store @s[i], a * 2
//! store @s[i], (load @s[i]) * 2
//! ```
//!
//! Memory that cannot change is left to value numbering. Volatile and coherent accesses always happen.

use prismc_ir::{Alu, Block, Flags, Function, IdVec, Op, Place, RegionId, RegionKind, Shader, Value};

use super::edit::{self, Replacements};
use super::writes::{Write, gather_writes};
use crate::aliasing::{Aliasing, Area};

/// How many accesses are remembered, which keeps the pass linear.
const WINDOW: usize = 64;

/// Returns whether anything changed.
pub(crate) fn run(shader: &mut Shader) -> bool {
    let aliasing = Aliasing::new(shader);
    if aliasing.nothing_is_written() {
        return false;
    }
    let mut func = std::mem::take(&mut shader.func);
    let mut forwarder = Forwarder {
        shader,
        aliasing,
        loaded: Replacements::new(&func),
        removed: IdVec::filled(func.insts.len(), false),
        writes_in: IdVec::filled(func.regions.len(), None),
        func: &mut func,
        known: Vec::new(),
        oldest: 0,
        changed: false,
    };
    forwarder.block(Function::BODY);
    let changed = forwarder.changed;
    shader.func = func;
    changed
}

/// The place that `access` names holds `value`.
struct Known {
    access: Value,
    place: Place,
    area: Area,
    value: Value,
    /// No later write can have changed that.
    holds: bool,
    /// It is a store in the open block, and nothing can have seen it yet.
    unseen: bool,
}

struct Forwarder<'a> {
    shader: &'a Shader,
    aliasing: Aliasing,
    func: &'a mut Function,
    loaded: Replacements,
    removed: IdVec<Value, bool>,
    /// Kept, so that nested loops are searched only once.
    writes_in: IdVec<RegionId, Option<Vec<Write>>>,
    /// A stack, of which the entries before `oldest` are forgotten.
    known: Vec<Known>,
    oldest: usize,
    changed: bool,
}

impl Forwarder<'_> {
    fn block(&mut self, block: Block) {
        let mark = self.known.len();
        for position in 0..self.func.blocks[block].len() {
            let value = self.func.blocks[block][position];
            self.loaded.apply(self.func, value);
            let (op, flags) = (self.func[value].op, self.func[value].flags);
            let is_plain = !flags.intersects(Flags::VOLATILE | Flags::COHERENT);
            match op {
                _ if op.is_pure() || self.aliasing.reads_fixed_memory(op, flags) => {}
                Op::Load(place) if is_plain => self.load(value, place),
                Op::Store(place) if is_plain => self.store(value, place),
                _ => {
                    self.known[self.oldest..].iter_mut().for_each(|known| known.unseen = false);
                    self.other(value);
                }
            }
        }
        self.known.truncate(mark);
        self.oldest = self.oldest.min(mark);
        self.func.blocks[block].retain(|&value| !self.removed[value]);
    }

    fn other(&mut self, value: Value) {
        let Op::Region(region) = self.func[value].op else { return self.forget_written_by(value) };
        if self.func.regions[region].kind == RegionKind::Loop && self.known[self.oldest..].iter().any(|it| it.holds) {
            self.forget_written_in(region);
        }
        for index in 0..self.func.regions[region].arms.len() {
            self.block(self.func.regions[region].arms[index]);
        }
    }

    /// A later turn sees these writes. Their indices are no help, since they may be those of another turn.
    fn forget_written_in(&mut self, region: RegionId) {
        gather_writes(self.shader, self.func, region, &mut self.writes_in);
        for &write in self.writes_in[region].iter().flatten() {
            self.known[self.oldest..]
                .iter_mut()
                .for_each(|known| known.holds &= !write.reaches(self.shader, known.place, known.area));
        }
    }

    fn forget_written_by(&mut self, value: Value) {
        let (shader, func) = (self.shader, &*self.func);
        let Some(write) = Write::of(shader, func[value].op) else { return };
        for known in self.known[self.oldest..]
            .iter_mut()
            .filter(|known| known.holds && write.reaches(shader, known.place, known.area))
        {
            known.holds = are_apart(shader, func, value, known);
        }
    }

    fn load(&mut self, load: Value, place: Place) {
        if let Some(held) = self.find(load, place) {
            self.loaded.set(load, self.known[held].value);
            return self.remove(load);
        }
        let func = &*self.func;
        if let (Place::Path(_), [path @ .., last]) = (place, func.args(load))
            && let Some(index) = func.constant(*last)
            && let Some(whole) = self.find_path(place, path).map(|held| self.known[held].value)
            && index < func.ty(whole).components.into()
        {
            self.changed = true;
            return edit::redefine(self.func, load, Op::Extract(index as u8), self.func.ty(load), &[whole]);
        }
        let area = Area::of(self.shader, place.var());
        for known in self.known[self.oldest..].iter_mut().filter(|known| known.unseen && known.area == area) {
            known.unseen = are_apart(self.shader, func, load, known);
        }
        self.remember(Known { access: load, place, area, value: load, holds: true, unseen: false });
    }

    fn store(&mut self, store: Value, place: Place) {
        let value = self.func.split_access(store).1[0];
        match self.find(store, place).map(|held| &self.known[held]) {
            Some(known) if known.value == value => return self.remove(store),
            Some(&Known { access, unseen: true, .. }) => self.remove(access),
            _ => {}
        }
        self.forget_written_by(store);
        self.remember(Known {
            access: store,
            place,
            area: Area::of(self.shader, place.var()),
            value,
            holds: true,
            unseen: true,
        });
    }

    /// The entry for just what `access` loads or stores.
    fn find(&self, access: Value, place: Place) -> Option<usize> {
        let (path, data) = self.func.split_access(access);
        let ty = self.func.ty(data.first().copied().unwrap_or(access));
        self.find_path(place, path).filter(|&held| self.func.ty(self.known[held].value) == ty)
    }

    fn find_path(&self, place: Place, path: &[Value]) -> Option<usize> {
        let matches =
            |known: &Known| known.holds && known.place == place && self.func.split_access(known.access).0 == path;
        (self.oldest..self.known.len()).rfind(|&index| matches(&self.known[index]))
    }

    fn remember(&mut self, known: Known) {
        self.known.push(known);
        self.oldest = self.oldest.max(self.known.len().saturating_sub(WINDOW));
    }

    fn remove(&mut self, access: Value) {
        self.removed[access] = true;
        self.changed = true;
    }
}

/// Whether the indices prove that `access` touches none of what `known` is about.
fn are_apart(shader: &Shader, func: &Function, access: Value, known: &Known) -> bool {
    let (Op::Load(place) | Op::Store(place) | Op::Atomic(place, ..)) = func[access].op else { return false };
    let ((a, data), b) = (func.split_access(access), func.split_access(known.access).0);
    match (place, known.place) {
        (Place::Path(var), Place::Path(other)) if var == other => {
            // Two descriptors may name overlapping ranges of one buffer.
            let ((descriptor_a, a), (descriptor_b, b)) = (shader.split_path(var, a), shader.split_path(var, b));
            descriptor_a == descriptor_b && a.iter().zip(b).any(|(&a, &b)| differ(func, a, b))
        }
        (Place::Address { offset, .. }, Place::Address { offset: other, .. }) if a == b => {
            let size = func.ty(data.first().copied().unwrap_or(access)).bytes();
            offset.saturating_add(size) <= other || other.saturating_add(func.ty(known.value).bytes()) <= offset
        }
        _ => false,
    }
}

/// Whether two indices are one value plus different constants.
fn differ(func: &Function, a: Value, b: Value) -> bool {
    let split = |index: Value| match (func.constant(index), func.alu_args(index, Alu::IAdd)) {
        (Some(bits), _) => (None, bits),
        (_, Some(&[base, step])) => func.constant(step).map_or((Some(index), 0), |bits| (Some(base), bits)),
        _ => (Some(index), 0),
    };
    let (a, b) = (split(a), split(b));
    a.0 == b.0 && a.1 != b.1
}
