//! `fold`: what the emitter computes at compile time.
//!
//! ```text
//! iadd 2, 3               =>     5
//! select true, a, b       =>     a
//! load @table[1]          =>     the table's second entry
//! ```

use prismc_ir::{Alu, Flags, Op, Place, Scalar, Type, Value, Var, eval};
use smallvec::SmallVec;

use crate::emitter::Values;
use crate::{Emitter, Pass, rules};

impl Emitter<'_> {
    #[inline]
    pub(crate) fn fold(&mut self, alu: Alu, ty: Type, flags: Flags, args: &[Value]) -> Option<Value> {
        if !self.config.runs(Pass::Fold) {
            return None;
        }
        if args.iter().all(|&arg| self.is_constant(arg)) && !rules::must_expand(self, alu, flags, args) {
            return Some(self.evaluate(alu, ty, args));
        }
        let (Alu::Select, &[condition, a, b]) = (alu, args) else { return None };
        let func = self.func();
        let condition = match (func[condition].op, func.args(condition)) {
            (Op::Vec, [first, rest @ ..]) if rest.iter().all(|part| part == first) => *first,
            _ => condition,
        };
        match func.constant(condition) {
            Some(holds) => Some(if holds != 0 { a } else { b }),
            None if a == b || func[b].op == Op::Undef => Some(a),
            None => (func[a].op == Op::Undef).then_some(b),
        }
    }

    /// What a constant path leads to in a variable that keeps its initial contents.
    pub(crate) fn read_table(&mut self, var: Var, flags: Flags, path: &[Value]) -> Option<Value> {
        if !self.config.runs(Pass::Fold) || !self.aliasing.reads_fixed_memory(Op::Load(Place::Path(var)), flags) {
            return None;
        }
        let (bytes, func) = (self.shader.vars[var].initializer.as_ref()?, self.func());
        let layout = self.shader.follow(func, var, path)?;
        let mut offset = layout.offset;
        for (&index, &(step, count)) in path.iter().zip(&layout.steps) {
            offset += func.constant(index).filter(|&index| index < count.unwrap_or(0).into())? as u32 * step;
        }
        let component = |index: u32| {
            let bits = read_scalar(bytes, (offset + index * layout.component_stride).into(), layout.ty.scalar)?;
            Some(self.constant(layout.ty.scalar, bits))
        };
        let parts: Values = (0..layout.ty.components.into()).map(component).collect::<Option<_>>()?;
        Some(self.vec(&parts))
    }

    fn evaluate(&mut self, alu: Alu, ty: Type, args: &[Value]) -> Value {
        let func = self.func();
        let source = func.ty(args[0]);
        if alu.is_componentwise() && !ty.is_vector() {
            let bits = std::array::from_fn(|index| args.get(index).and_then(|&arg| func.constant(arg)).unwrap_or(0));
            return self.constant(ty.scalar, eval::scalar(alu, ty.scalar, source.scalar, bits));
        }
        let bits = |arg: &Value| -> SmallVec<[u64; 4]> {
            let parts = if func[*arg].op == Op::Vec { func.args(*arg) } else { std::slice::from_ref(arg) };
            parts.iter().filter_map(|&part| func.constant(part)).collect()
        };
        let operands: SmallVec<[_; 4]> = args.iter().map(bits).collect();
        let operands: SmallVec<[&[u64]; 4]> = operands.iter().map(|operand| &operand[..]).collect();
        let result = &mut [0; Type::MAX_COMPONENTS][..ty.components.into()];
        eval::vector(alu, ty, source, &operands, result);
        let parts: Values = result.iter().map(|&bits| self.constant(ty.scalar, bits)).collect();
        self.vec(&parts)
    }
}

/// The bits of a scalar in an initializer, unless it lies past the end.
pub(crate) fn read_scalar(bytes: &[u8], offset: u64, scalar: Scalar) -> Option<u64> {
    let bytes = bytes.get(usize::try_from(offset).ok()?..)?.get(..scalar.bytes() as usize)?;
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    Some(if scalar == Scalar::Bool { (bits != 0).into() } else { bits })
}
