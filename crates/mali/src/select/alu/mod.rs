//! Arithmetic.

mod compare;
mod convert;
mod float;
mod integer;

use prismc_ir::{Alu, Scalar, Signature, Value};

pub(super) use float::FACE_SHIFT;

use super::{Result, Selector, unsupported};

impl Selector<'_> {
    pub(super) fn arithmetic(&mut self, value: Value, alu: Alu, args: &[Value]) -> Result<()> {
        let (ty, source) = (self.func.ty(value), self.func.ty(args[0]).scalar);
        match alu.signature() {
            _ if alu == Alu::Bitcast => self.bitcast(value, args[0]),
            Signature::Select => self.select(value, args),
            _ if ty.scalar == Scalar::F64 || source == Scalar::F64 => {
                return unsupported("arithmetic on 64-bit floats");
            }
            Signature::Convert | Signature::Repack => self.conversion(value, alu, args[0])?,
            _ if source == Scalar::I64 => self.wide_sum(value, alu, args)?,
            _ => {
                let word = if ty.scalar == Scalar::Bool {
                    Some(self.boolean(alu, args))
                } else if source.is_float() {
                    self.float(value, alu, args)
                } else {
                    self.integer(value, alu, args)
                };
                let Some(word) = word else { return unsupported(format!("the operation {alu} on {source}")) };
                self.define(value, &[word]);
            }
        }
        Ok(())
    }
}
