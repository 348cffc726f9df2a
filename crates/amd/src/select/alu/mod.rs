//! Arithmetic.

mod boolean;
mod convert;
mod float;
mod integer;
mod packed;
mod wide;

use prismc_ir::{Alu, Scalar, Signature, Value};

use super::{Result, Selector, unsupported};

pub(super) use float::float_opcode;

impl Selector<'_> {
    pub(super) fn alu(&mut self, value: Value, alu: Alu, args: &[Value]) -> Result<()> {
        let (ty, source) = (self.func.ty(value), self.func.ty(args[0]));
        let selected = match alu.signature() {
            Signature::Convert | Signature::Repack => self.convert(value, alu, args[0]),
            _ if ty.is_vector() => self.packed(value, alu, args),
            Signature::FloatCompare | Signature::IntCompare => self.compare(value, false, value),
            Signature::Select => self.select(value, args),
            _ => match source.scalar {
                Scalar::Bool => self.logic(value, alu, args),
                Scalar::F16 | Scalar::F32 | Scalar::F64 => self.float(value, alu, args),
                Scalar::I8 | Scalar::I16 => self.narrow_integer(value, alu, args),
                Scalar::I32 => self.integer(value, alu, args),
                Scalar::I64 => self.wide_integer(value, alu, args),
                Scalar::Opaque => None,
            },
        };
        selected.map_or_else(|| unsupported(format!("{alu} from {source} to {ty} in lowered code")), Ok)
    }
}
