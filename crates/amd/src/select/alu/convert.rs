//! Conversions and changes of type.

use prismc_ir::Scalar::{F16, F32, F64, I16, I32};
use prismc_ir::{Alu, Op as IrOp, Value};
use prismc_machine::Operand;

use crate::isa::Opcode::*;
use crate::select::Selector;
use crate::select::values::{Padding, int};

impl Selector<'_> {
    pub(super) fn convert(&mut self, value: Value, alu: Alu, source: Value) -> Option<()> {
        let (from, to) = (self.func.ty(source), self.func.ty(value));
        let opcode = match (alu, from.scalar, to.scalar) {
            (Alu::Bitcast, ..) => {
                let has_bytes = [from, to].iter().any(|ty| ty.is_vector() && ty.scalar.bits() == 8);
                return (!has_bytes).then(|| self.bitcast(value, source));
            }
            (Alu::PackHalf, ..) => {
                let packed = match self.func[source].op {
                    IrOp::Vec => self.valu_on(v_cvt_pkrtz_f16_f32, self.func.args(source)).0,
                    _ => {
                        let words = self.words(source);
                        self.valu(v_cvt_pkrtz_f16_f32, &words)
                    }
                };
                self.define(value, packed);
                return Some(());
            }
            _ if to.is_vector() => return None,
            (Alu::UConvert | Alu::SConvert, ..) => {
                self.resize(value, source, alu == Alu::SConvert);
                return Some(());
            }
            (Alu::FConvertRtz, F32, F16) => {
                let packed = self.valu_on(v_cvt_pkrtz_f16_f32, &[source, source]).0;
                self.define(value, packed);
                return Some(());
            }
            (Alu::FToS, F32, I32) if self.absorb(value, source, Alu::FFloor).is_some() => {
                self.define_valu(value, v_cvt_flr_i32_f32, self.func.args(source));
                return Some(());
            }
            (Alu::FConvert, F32, F16) if self.can_narrow(source, self.usage.values[value].block) => {
                let half = self.narrowed(source, None);
                self.define(value, half);
                return Some(());
            }
            (Alu::FConvert, F16, F32) => v_cvt_f32_f16,
            (Alu::FConvert, F32, F16) => v_cvt_f16_f32,
            (Alu::FConvert, F32, F64) => v_cvt_f64_f32,
            (Alu::FConvert, F64, F32) => v_cvt_f32_f64,
            (Alu::FToU, F16, I16) => v_cvt_u16_f16,
            (Alu::FToU, F32, I32) => v_cvt_u32_f32,
            (Alu::FToU, F64, I32) => v_cvt_u32_f64,
            (Alu::FToS, F16, I16) => v_cvt_i16_f16,
            (Alu::FToS, F32, I32) => v_cvt_i32_f32,
            (Alu::FToS, F64, I32) => v_cvt_i32_f64,
            (Alu::UToF, I16, F16) => v_cvt_f16_u16,
            (Alu::UToF, I32, F32) => v_cvt_f32_u32,
            (Alu::UToF, I32, F64) => v_cvt_f64_u32,
            (Alu::SToF, I16, F16) => v_cvt_f16_i16,
            (Alu::SToF, I32, F32) => v_cvt_f32_i32,
            (Alu::SToF, I32, F64) => v_cvt_f64_i32,
            _ => return None,
        };
        self.define_valu(value, opcode, &[source]);
        Some(())
    }

    fn bitcast(&mut self, value: Value, source: Value) {
        self.define_as(value, source);
        if self.func.ty(value).bytes() == 4 {
            let word = self.operand(value);
            self.define_for_users(value, word);
        }
    }

    fn resize(&mut self, value: Value, source: Value, signed: bool) {
        let (from, to) = (self.func.ty(source).scalar.bits(), self.func.ty(value).scalar.bits());
        if to == from {
            return self.define_as(value, source);
        }
        let low = if from < to.min(32) { self.extend(source, signed) } else { self.words(source)[0] };
        if to == 64 {
            let high = if signed { self.shift(s_ashr_i32, v_ashrrev_i32, low, int(31)) } else { int(0) };
            self.define_words(value, &[low, high]);
        } else {
            self.define_for_users(value, low);
            if from < to && !signed {
                self.homes.of[value].padding = Padding::Zeros;
            }
        }
    }

    /// An 8- or 16-bit value, extended to 32 bits.
    pub(in crate::select) fn extend(&mut self, value: Value, signed: bool) -> Operand {
        if !signed && self.homes.of[value].padding == Padding::Zeros {
            return self.operand(value);
        }
        let field = self.narrow_field(value);
        self.bit_field(field.word, field.offset, field.bits, signed)
    }
}
