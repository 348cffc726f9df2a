//! Read-only memory, which the hardware has as constant registers.
//!
//! The vertex engine indexes a table of them. The fragment unit cannot, and picks among the rows with selects.

use std::ops::Range;

use prismc_ir::{Alu, MemTypeKind, Op, Place, Scalar, Shader, Space, Stage, Type, Value, Var};

use super::{Lowering, OPTIONS, Result, unsupported};
use crate::limits::{Needs, excess};

/// How many operations deep an offset is searched for its stride and its bounds.
const DEPTH: u32 = 6;
/// The most rows that a fragment shader picks among, summed over its reads. No program that fits comes near it.
const MOST_PICKED_ROWS: usize = 1 << 19;

/// Where a 32-bit word is.
#[derive(Clone, Copy)]
pub(super) struct Word {
    var: Var,
    descriptor: u32,
    offset: u32,
    index: Option<Index>,
}

/// A computed number of steps further.
#[derive(Clone, Copy)]
struct Index {
    steps: Value,
    stride: u32,
    /// The least and the most steps that stay in the array.
    bounds: [i64; 2],
}

impl Word {
    pub fn at(self, component: u8) -> Self {
        Self { offset: self.offset + 4 * u32::from(component), ..self }
    }

    /// The word that is a fixed number of steps further.
    fn row(self, steps: i64, stride: u32) -> Self {
        Self { offset: (i64::from(self.offset) + steps * i64::from(stride)) as u32, index: None, ..self }
    }
}

/// The bytes of the outermost array, matrix or vector that holds an offset.
fn enclosing_array(shader: &Shader, var: Var, offset: u32) -> Range<u32> {
    let (mut ty, mut start) = (shader.content_type(var), 0);
    while let MemTypeKind::Struct(members) = &shader.types[ty]
        && let Some(member) = members.iter().filter(|it| start + it.offset <= offset).max_by_key(|it| it.offset)
    {
        (ty, start) = (member.ty, start + member.offset);
    }
    start..start + shader.types.size(ty)
}

/// A word of a constant table.
pub fn table_word(shader: &Shader, var: Var, offset: u32) -> Option<u32> {
    Some(u32::from_le_bytes(*shader.vars[var].initializer.as_ref()?.get(offset as usize..)?.first_chunk()?))
}

fn common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { common_divisor(b, a % b) }
}

impl Lowering<'_> {
    pub(super) fn refuse_writable<T>(&self, place: Place) -> Result<T> {
        match place.var().map(|var| &self.shader.vars[var]).filter(|variable| variable.space == Space::Local) {
            Some(variable) => {
                let (words, most) =
                    (self.shader.types.size(variable.ty) as usize / 4, OPTIONS.select_elements as usize);
                let size = if words > most { excess(words, "words", most) } else { format!("{words} words") };
                unsupported(format!("a computed index into a local array of {size}"))
            }
            None => unsupported("memory that can be written"),
        }
    }

    pub(super) fn word(&mut self, load: Value, place: Place) -> Result<Word> {
        let is_fixed = |var: Var| matches!(self.shader.vars[var].space, Space::Uniform | Space::Push | Space::Constant);
        let (Place::Bytes { var, offset, .. }, &[descriptor, further]) = (place, self.old.args(load)) else {
            return unsupported("a device address");
        };
        let scalar = self.old.ty(load).scalar;
        if !is_fixed(var) {
            return self.refuse_writable(place);
        } else if scalar.bits() != 32 {
            return unsupported(format!("the type `{scalar}`"));
        }
        let Some(descriptor) = self.old.constant(descriptor) else { return unsupported("a computed choice of buffer") };
        let word = Word { var, descriptor: descriptor as u32, offset, index: None };
        if let Some(further) = self.old.constant(further) {
            return Ok(Word { offset: offset.wrapping_add(further as u32) & !(1 << 31), ..word });
        }
        let stride = (self.factor(further, DEPTH) / 4).max(1) * 4;
        let array = enclosing_array(self.shader, var, offset);
        let [least, most] = self.bounds(further, DEPTH);
        let bounds = [
            least.max(i64::from(array.start) - i64::from(offset)),
            most.min(i64::from(array.end) - 1 - i64::from(offset)),
        ];
        if bounds[0] > bounds[1] {
            return unsupported("an index that is always outside its array");
        }
        let (steps, bounds) = (self.divided(further, stride)?, [bounds[0] / stride, bounds[1].div_euclid(stride)]);
        Ok(Word { index: Some(Index { steps, stride: stride as u32, bounds }), ..word })
    }

    /// A number that an old integer is a multiple of.
    fn factor(&self, value: Value, depth: u32) -> i64 {
        match (self.old[value].op, self.old.args(value)) {
            (Op::Const(bits), _) => Scalar::I32.signed(bits).abs(),
            (Op::Alu(Alu::IMul), &[_, b]) => self.signed_constant(b).map_or(1, i64::abs),
            (Op::Alu(Alu::IAdd | Alu::ISub), &[a, b]) if depth > 0 => {
                common_divisor(self.factor(a, depth - 1), self.factor(b, depth - 1))
            }
            _ => 1,
        }
    }

    /// The least and the most that an old integer can be, as far as a clamp tells.
    fn bounds(&self, value: Value, depth: u32) -> [i64; 2] {
        let anything = [i32::MIN, i32::MAX].map(i64::from);
        let (alu, [a, b]) = match (self.old[value].op, self.old.args(value)) {
            (Op::Const(bits), _) => return [Scalar::I32.signed(bits); 2],
            (Op::Alu(alu), &[a, b]) if depth > 0 => (alu, [a, b].map(|it| self.bounds(it, depth - 1))),
            _ => return anything,
        };
        let bounds = match alu {
            Alu::SMin => [a[0].min(b[0]), a[1].min(b[1])],
            Alu::SMax => [a[0].max(b[0]), a[1].max(b[1])],
            Alu::IAdd => [a[0] + b[0], a[1] + b[1]],
            Alu::IMul if b[0] == b[1] && b[0] > 0 => [a[0] * b[0], a[1] * b[0]],
            _ => anything,
        };
        bounds.map(|bound| bound.clamp(anything[0], anything[1]))
    }

    /// An old integer over a number that it is a multiple of.
    fn divided(&mut self, value: Value, divisor: i64) -> Result<Value> {
        let is_evident = self.factor(value, DEPTH) % divisor == 0;
        Ok(match (self.old[value].op, self.old.args(value)) {
            (Op::Const(bits), _) => self.integer_constant(Scalar::I32.signed(bits) / divisor)?,
            (Op::Alu(Alu::IMul), &[a, b]) if is_evident => {
                let (a, b) = (self.number(a)?, self.divided(b, divisor)?);
                self.out.mul(a, b)
            }
            (Op::Alu(alu @ (Alu::IAdd | Alu::ISub)), &[a, b]) if is_evident => {
                let (a, b) = (self.divided(a, divisor)?, self.divided(b, divisor)?);
                if alu == Alu::IAdd { self.out.add(a, b) } else { self.out.sub(a, b) }
            }
            _ => {
                let whole = self.number(value)?;
                self.out.scale(whole, (divisor as f32).recip())
            }
        })
    }

    /// A word that holds this type, as a float.
    pub(super) fn load(&mut self, word: Word, scalar: Scalar) -> Result<Value> {
        match word.index {
            None => Ok(self.load_fixed(word, scalar)),
            Some(index) if self.shader.stage == Stage::Fragment => self.pick(word, index, scalar),
            Some(index) => Ok(self.load_indexed(word, index, scalar)),
        }
    }

    fn load_fixed(&mut self, word: Word, scalar: Scalar) -> Value {
        match table_word(self.shader, word.var, word.offset) {
            Some(bits) if scalar == Scalar::I32 => self.out.number(bits as i32 as f32),
            Some(bits) => self.out.number(f32::from_bits(bits)),
            None => {
                let zero = self.out.builder.int(0);
                self.emit_load(word, zero, scalar)
            }
        }
    }

    /// The form that selection takes: `first <= i < end ? load[i * stride] : undef`.
    fn load_indexed(&mut self, mut word: Word, index: Index, scalar: Scalar) -> Value {
        let Index { mut steps, stride, bounds: [mut least, mut most] } = index;
        // An operand names the register for index 0, so rows that are far from it get an index of their own.
        if !(0..Needs::limits(Stage::Vertex).constants as i64).contains(&most) && !(least..=most).contains(&0) {
            (word, steps) = (word.row(least, stride), self.out.offset(steps, -least as f32));
            (least, most) = (0, most - least);
        }
        let out = &mut self.out;
        let index = out.push(Op::Alu(Alu::FToS), Type::I32, &[steps]);
        let [stride, first, end] = [stride.into(), least, most + 1].map(|number| out.builder.int(number as u32));
        let further = out.push(Op::Alu(Alu::IMul), Type::I32, &[index, stride]);
        let tests = [(Alu::SGe, first), (Alu::SLt, end)]
            .map(|(alu, bound)| out.push(Op::Alu(alu), Type::BOOL, &[index, bound]));
        let (is_inside, anything) = (out.push(Op::Alu(Alu::And), Type::BOOL, &tests), out.builder.undef(Type::F32));
        let loaded = self.emit_load(word, further, scalar);
        self.out.push(Op::Alu(Alu::Select), Type::F32, &[is_inside, loaded, anything])
    }

    /// A chain of selects, since a tree would keep more values alive.
    fn pick(&mut self, word: Word, index: Index, scalar: Scalar) -> Result<Value> {
        let Index { steps, stride, bounds: [least, most] } = index;
        self.picked_rows += (most + 1 - least) as usize;
        if self.picked_rows > MOST_PICKED_ROWS {
            let rows = excess(self.picked_rows, "words", MOST_PICKED_ROWS);
            return unsupported(format!("choosing by computed indices among at least {rows}"));
        }
        let mut picked = self.load_fixed(word.row(least, stride), scalar);
        for row in least + 1..=most {
            let (bound, value) = (self.out.number(row as f32), self.load_fixed(word.row(row, stride), scalar));
            let is_reached = self.out.compare(Alu::FGe, steps, bound);
            picked = self.out.select(is_reached, value, picked);
        }
        Ok(picked)
    }

    fn emit_load(&mut self, word: Word, further: Value, scalar: Scalar) -> Value {
        let (place, descriptor) =
            (Place::Bytes { var: word.var, offset: word.offset, align: 4 }, self.out.builder.int(word.descriptor));
        let loaded = self.out.push(Op::Load(place), scalar.times(1), &[descriptor, further]);
        if scalar == Scalar::I32 { self.out.push(Op::Alu(Alu::SToF), Type::F32, &[loaded]) } else { loaded }
    }
}
