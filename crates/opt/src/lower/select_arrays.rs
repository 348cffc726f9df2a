//! `select-arrays`: gives small arrays constant indices only, so that they can be promoted to values.
//!
//! ```text
//! store @a[i], x     =>     store @a[0], select(i == 0, x, load @a[0])
//!                           store @a[1], select(i == 1, x, load @a[1])
//! y = load @a[j]            y = select(j >= 1, load @a[1], load @a[0])
//! ```
//!
//! A short constant table becomes selects too, or a field of one constant if its entries are small integers.

use prismc_ir::{Alu, Flags, Function, IdVec, Op, PathLayout, Place, Scalar, Shader, Space, Type, Value, Var};

use super::choice::Choice;
use crate::emitter::Values;
use crate::fold::read_scalar;
use crate::{Config, Emitter, Pass, Site, rewrite};

/// The most words that one dynamic access may reach, as a multiple of `select_elements`.
const WORDS_PER_ELEMENT: u64 = 4;
/// With more selects than this, a load from a table is cheaper.
const MOST_TABLE_SELECTS: u64 = 6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Indexing {
    Constant,
    Selectable,
    TooWide,
}

/// Says whether it changed the shader.
pub(crate) fn select_arrays(shader: &mut Shader, config: Config) -> bool {
    if !config.runs(Pass::SelectArrays) {
        return false;
    }
    let indexing = classify(shader, config.target.select_elements.into());
    let found = indexing.contains(&Indexing::Selectable);
    if found {
        rewrite(shader, config, |out, site| match site.inst.op {
            Op::Load(Place::Path(var)) | Op::Store(Place::Path(var)) if indexing[var] == Indexing::Selectable => {
                replace(out, site, var)
            }
            _ => None,
        });
    }
    found
}

fn classify(shader: &Shader, most_elements: u64) -> IdVec<Var, Indexing> {
    let func = &shader.func;
    let mut indexing = IdVec::filled(shader.vars.len(), Indexing::Constant);
    func.walk(Function::BODY, &mut |value| {
        let (Op::Load(Place::Path(var)) | Op::Store(Place::Path(var))) = func[value].op else { return };
        let (variable, path) = (&shader.vars[var], func.split_access(value).0);
        if !matches!(variable.space, Space::Local | Space::Constant)
            || path.iter().all(|&index| func.constant(index).is_some())
        {
            return;
        }
        let Some(layout) = shader.follow(func, var, path) else { return };
        let places = count_places(func, &layout, path);
        let fits = match &variable.initializer {
            Some(table) if variable.space == Space::Constant => {
                takes_few_selects(places, layout.ty) || PackedTable::new(func, table, &layout, path).is_some()
            }
            _ => places.saturating_mul(layout.ty.bytes().div_ceil(4).into()) <= WORDS_PER_ELEMENT * most_elements,
        };
        let verdict = match variable.space {
            // Each load from a table stands alone.
            Space::Constant if !fits => Indexing::Constant,
            Space::Local if !fits || places > most_elements => Indexing::TooWide,
            _ => Indexing::Selectable,
        };
        indexing[var] = indexing[var].max(verdict);
    });
    indexing
}

fn count_places(func: &Function, layout: &PathLayout, path: &[Value]) -> u64 {
    let dynamic = path.iter().zip(&layout.steps).filter(|(index, _)| func.constant(**index).is_none());
    dynamic.fold(1, |places, (_, step)| places.saturating_mul(step.1.unwrap_or(u32::MAX).into()))
}

fn takes_few_selects(places: u64, ty: Type) -> bool {
    places.saturating_sub(1).saturating_mul(ty.components.into()) <= MOST_TABLE_SELECTS
}

fn replace(out: &mut Emitter, site: &Site, var: Var) -> Option<Value> {
    let (path, data) = site.args.split_at(site.args.len() - usize::from(site.inst.ty.is_void()));
    let (shader, place) = (out.shader, Place::Path(var));
    let layout = shader.follow(out.func(), var, path)?;
    let choice = Choice { layout: &layout, path };
    if shader.vars[var].space == Space::Constant {
        return read_table(out, &choice, shader.vars[var].initializer.as_ref()?);
    }
    let constants =
        |out: &mut Emitter, indices: &[u32]| indices.iter().map(|&index| out.int(index)).collect::<Values>();
    let load = |out: &mut Emitter, path: &[Value]| out.emit(Op::Load(place), layout.ty, site.inst.flags, path);
    let Some(&data) = data.first() else {
        return Some(choice.read(out, &mut |out, indices| {
            let path = constants(out, indices);
            load(out, &path)
        }));
    };
    choice.visit(out, &mut |out, indices, condition| {
        let mut args = constants(out, indices);
        args.push(condition.map_or(data, |condition| {
            let old = load(out, &args);
            out.select(condition, data, old)
        }));
        out.emit(Op::Store(place), Type::VOID, site.inst.flags, &args);
    });
    Some(data)
}

fn read_table(out: &mut Emitter, choice: &Choice, table: &[u8]) -> Option<Value> {
    let (layout, ty) = (choice.layout, choice.layout.ty);
    let places = count_places(out.func(), layout, choice.path);
    let can_shift = (out.config.target.is_native)(Alu::UShr, Scalar::I32);
    if let Some(packed) = PackedTable::new(out.func(), table, layout, choice.path).filter(|_| places > 2 && can_shift) {
        return Some(packed.read(out));
    }
    takes_few_selects(places, ty).then(|| {
        choice.read(out, &mut |out, indices| {
            let component = |component: u8| {
                let offset = choice.offset(indices) + u64::from(component) * u64::from(layout.component_stride);
                match read_scalar(table, offset, ty.scalar) {
                    Some(bits) => out.constant(ty.scalar, bits),
                    None => out.undef(ty.element()),
                }
            };
            let parts: Values = (0..ty.components).map(component).collect();
            out.vec(&parts)
        })
    })
}

/// Small unsigned integers side by side in one constant.
struct PackedTable {
    index: Value,
    fields: u64,
    count: u32,
    /// The bits from one entry to the next: a power of two.
    width: u32,
}

impl PackedTable {
    fn new(func: &Function, table: &[u8], layout: &PathLayout, path: &[Value]) -> Option<Self> {
        let mut start = u64::from(layout.offset);
        let mut dynamic = None;
        for (&index, &(step, count)) in path.iter().zip(&layout.steps) {
            match func.constant(index) {
                Some(constant) => start = start.saturating_add(constant * u64::from(step)),
                None if dynamic.is_none() => dynamic = Some((index, step, count?)),
                None => return None,
            }
        }
        let (index, step, count) = dynamic.filter(|found| layout.ty == Type::I32 && (1..=64).contains(&found.2))?;
        let at = |position: u32| {
            read_scalar(table, start.saturating_add(u64::from(position) * u64::from(step)), Scalar::I32)
        };
        let largest = (0..count).try_fold(1, |largest: u64, position| Some(largest.max(at(position)?)))?;
        let width = (largest.ilog2() + 1).next_power_of_two();
        (width < 32 && width * count <= 64).then(|| {
            let fields = (0..count).rev().fold(0, |fields, position| fields << width | at(position).unwrap_or(0));
            Self { index, fields, count, width }
        })
    }

    fn read(&self, out: &mut Emitter) -> Value {
        let fits_a_word = self.count * self.width <= 32;
        let fields = out.constant(if fits_a_word { Scalar::I32 } else { Scalar::I64 }, self.fields);
        let (scale, mask) = (out.int(self.width.ilog2()), out.int((1 << self.width) - 1));
        let position = out.exact(Alu::Shl, &[self.index, scale]);
        let mut field = out.exact(Alu::UShr, &[fields, position]);
        if !fits_a_word {
            field = out.typed_alu(Alu::UConvert, Type::I32, Flags::empty(), &[field]);
        }
        out.exact(Alu::And, &[field, mask])
    }
}
