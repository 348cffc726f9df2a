//! 64-bit integers in a module without `Int64`, as vectors of two words with the low one first. They come from
//! device addresses and the clock.

use prismc_ir::{Alu, Scalar, Type, Value};
use spirv::Op;

use super::Writer;

impl Writer<'_, '_> {
    pub(super) fn long_arithmetic(&mut self, value: Value, alu: Alu) -> u32 {
        let (args, ty) = (self.func.args(value), self.func.ty(value));
        let (from, word) = (self.func.ty(args[0]), self.out.ty(Type::I32, false));
        let shift = args.get(1).and_then(|&count| self.func.constant(count));
        let halves = match (alu, shift) {
            (Alu::Bitcast, _) if from == Scalar::I32.times(2) => return self.id_as(args[0], false),
            (Alu::Bitcast, _) if ty == Scalar::I32.times(2) => {
                self.signed_type(value, false);
                return self.id(args[0]);
            }
            (Alu::Bitcast | Alu::And | Alu::Or | Alu::Xor | Alu::Not, _) => {
                let operands = self.ids(args);
                return self.tabled(value, alu, &operands);
            }
            (Alu::Select, _) => {
                let (condition, pair) = (self.id(args[0]), self.out.ty(Scalar::Bool.times(2), false));
                let condition = self.emit(Op::CompositeConstruct, pair, &[condition; 2]);
                let operands = [condition, self.id(args[1]), self.id(args[2])];
                return self.core(value, Op::Select, &operands);
            }
            (Alu::IEq | Alu::INe, _) => {
                let (each, all) = if alu == Alu::IEq { (Op::IEqual, Op::All) } else { (Op::INotEqual, Op::Any) };
                let (operands, pair) = (self.ids(args), self.out.ty(Scalar::Bool.times(2), false));
                let compared = self.emit(each, pair, &operands);
                return self.core(value, all, &[compared]);
            }
            (Alu::UConvert, _) if ty == Type::I32 => {
                self.signed_type(value, false);
                return self.halves(args[0])[0];
            }
            (Alu::UConvert, _) if from == Type::I32 => [self.id_as(args[0], false), self.out.uint(0)],
            (Alu::SConvert, _) if from == Type::I32 => {
                let operands = [self.id_as(args[0], false), self.out.uint(31)];
                [operands[0], self.emit(Op::ShiftRightArithmetic, word, &operands)]
            }
            (Alu::IAdd | Alu::ISub, _) => {
                let (a, b) = (self.halves(args[0]), self.halves(args[1]));
                self.add_halves(a, b, alu == Alu::ISub)
            }
            (Alu::INeg, _) => {
                let (zero, b) = (self.out.uint(0), self.halves(args[0]));
                self.add_halves([zero; 2], b, true)
            }
            (Alu::IMul, _) => {
                let (a, b) = (self.halves(args[0]), self.halves(args[1]));
                self.multiply_halves(a, b)
            }
            (Alu::Shl, Some(count @ ..64)) => {
                let (a, factor) = (self.halves(args[0]), self.constant_halves(1 << count));
                self.multiply_halves(a, factor)
            }
            _ => return self.unsupported(value, format_args!("{alu} of 64 bits without the Int64 capability")),
        };
        self.core(value, Op::CompositeConstruct, &halves)
    }

    /// An address plus a constant.
    pub(super) fn offset_address(&mut self, address: Value, offset: u32) -> u32 {
        let ty = self.out.ty(Type::I64, false);
        if offset == 0 {
            self.id_as(address, false)
        } else if self.out.is_split(Scalar::I64) {
            let (address, offset) = (self.halves(address), self.constant_halves(offset.into()));
            let sum = self.add_halves(address, offset, false);
            self.emit(Op::CompositeConstruct, ty, &sum)
        } else {
            let operands = [self.id(address), self.out.constant(Scalar::I64, false, offset.into())];
            self.emit(Op::IAdd, ty, &operands)
        }
    }

    fn constant_halves(&mut self, bits: u64) -> [u32; 2] {
        [self.out.uint(bits as u32), self.out.uint((bits >> 32) as u32)]
    }

    fn halves(&mut self, value: Value) -> [u32; 2] {
        if let Some(bits) = self.func.constant(value) {
            return self.constant_halves(bits);
        }
        let (pair, word) = (self.id(value), self.out.ty(Type::I32, false));
        [0, 1].map(|index| self.emit(Op::CompositeExtract, word, &[pair, index]))
    }

    fn add_halves(&mut self, a: [u32; 2], b: [u32; 2], subtracts: bool) -> [u32; 2] {
        let (carrying, plain) = if subtracts { (Op::ISubBorrow, Op::ISub) } else { (Op::IAddCarry, Op::IAdd) };
        let word = self.out.ty(Type::I32, false);
        let (pair, low) = self.extended_half(carrying, word, &[a[0], b[0]], 0);
        let operands = [self.emit(plain, word, &[a[1], b[1]]), self.emit(Op::CompositeExtract, word, &[pair, 1])];
        [low, self.emit(plain, word, &operands)]
    }

    fn multiply_halves(&mut self, a: [u32; 2], b: [u32; 2]) -> [u32; 2] {
        let word = self.out.ty(Type::I32, false);
        let (pair, low) = self.extended_half(Op::UMulExtended, word, &[a[0], b[0]], 0);
        let mut high = self.emit(Op::CompositeExtract, word, &[pair, 1]);
        for factors in [[a[0], b[1]], [a[1], b[0]]] {
            let product = self.emit(Op::IMul, word, &factors);
            high = self.emit(Op::IAdd, word, &[high, product]);
        }
        [low, high]
    }
}
