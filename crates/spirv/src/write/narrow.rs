//! A module may have 8- and 16-bit types for storage alone: it can load, store and convert them, and no more. The
//! optimizer does not know that, so whatever else it does with them is done at 32 bits here.
//!
//! ```text
//! %1: f16 = select %c, %0, 1.0:f16          %w: f32 = fconvert %0
//!                                      =>   %s: f32 = select %c, %w, 1.0
//!                                           %1: f16 = fconvert %s
//! ```

use prismc_ir::{Alu, Block, Flags, Function, IdVec, Op, Pos, Scalar, Signature, Type, Value, eval};
use smallvec::SmallVec;

/// The 32-bit type that holds values of a narrow one.
pub(super) fn widened(ty: Type) -> Type {
    ty.with_scalar(if ty.scalar.is_float() { Scalar::F32 } else { Scalar::I32 })
}

fn conversion(scalar: Scalar, signed: bool) -> Alu {
    match scalar.is_float() {
        true => Alu::FConvert,
        false if signed => Alu::SConvert,
        false => Alu::UConvert,
    }
}

struct Widener {
    func: Function,
    is_narrow: [bool; Scalar::ALL.len()],
    /// For a narrow value that was only moved: the wide one that it was cut from, floats exact and integers
    /// zero-extended.
    wide: IdVec<Value, Option<Value>>,
    /// The block that is being rebuilt.
    block: Vec<Value>,
    pos: Pos,
}

/// A copy of the function that keeps to the rules, if it does not.
pub(super) fn widen(func: &Function, is_storage_only: impl Fn(Scalar) -> bool) -> Option<Function> {
    let is_narrow: [bool; Scalar::ALL.len()] = std::array::from_fn(|index| is_storage_only(Scalar::ALL[index]));
    let breaks_rules = |value: Value| !is_allowed(func, value, &is_narrow);
    if !func.insts.iter().any(|inst| is_narrow[inst.ty.scalar as usize]) || !func.insts.ids().any(breaks_rules) {
        return None;
    }
    let wide = IdVec::filled(func.insts.len(), None);
    let mut widener = Widener { func: func.clone(), is_narrow, wide, block: Vec::new(), pos: Pos::default() };
    widener.rebuild(Function::BODY, &[]);
    Some(widener.func)
}

fn is_allowed(func: &Function, value: Value, is_narrow: &[bool]) -> bool {
    let narrow = |&value: &Value| is_narrow[func.ty(value).scalar as usize];
    match func[value].op {
        Op::Load(_) | Op::Store(_) | Op::Interpolate(..) | Op::Opaque(..) => true,
        Op::Alu(Alu::FConvert | Alu::FConvertRtz | Alu::UConvert | Alu::SConvert) => true,
        _ => !narrow(&value) && !func.args(value).iter().any(narrow),
    }
}

impl Widener {
    fn is_narrow(&self, value: Value) -> bool {
        self.is_narrow[self.func.ty(value).scalar as usize]
    }

    fn create(&mut self, op: Op, ty: Type, flags: Flags, args: &[Value]) -> Value {
        let value = self.func.create(op, ty, flags, args, self.pos);
        if !op.is_global() && !matches!(op, Op::Param(..) | Op::Result(..)) {
            self.block.push(value);
        }
        value
    }

    /// Makes a narrow value the conversion of a wide one.
    fn cut(&mut self, value: Value, wide: Value, is_exact: bool) {
        self.func.insts[value].op = Op::Alu(conversion(self.func.ty(value).scalar, false));
        self.func.set_args(value, &[wide]);
        self.block.push(value);
        self.wide[value] = is_exact.then_some(wide);
    }

    fn extend(&mut self, value: Value, signed: bool) -> Value {
        let inst = self.func[value];
        let (alu, ty) = (conversion(inst.ty.scalar, signed), widened(inst.ty));
        match (inst.op, self.wide[value]) {
            (Op::Const(bits), _) => {
                let bits = eval::scalar(alu, ty.scalar, inst.ty.scalar, [bits, 0, 0, 0]);
                self.create(Op::Const(bits), ty, Flags::empty(), &[])
            }
            (Op::Undef, _) => self.create(Op::Undef, ty, Flags::empty(), &[]),
            (_, Some(wide)) if alu != Alu::SConvert => wide,
            _ => self.create(Op::Alu(alu), ty, Flags::FAST, &[value]),
        }
    }

    /// A narrow operand for an instruction that may take one. A constant has to be made at run time.
    fn keep(&mut self, value: Value) -> Value {
        let inst = self.func[value];
        if !matches!(inst.op, Op::Const(_) | Op::Undef) {
            return value;
        }
        let wide = self.extend(value, false);
        self.create(Op::Alu(conversion(inst.ty.scalar, false)), inst.ty, Flags::FAST, &[wide])
    }

    /// Gives a region wide parameters or results in place of these narrow ones.
    fn replace_receivers(&mut self, receivers: &[Value]) {
        for &receiver in receivers {
            let inst = self.func[receiver];
            if self.is_narrow(receiver) {
                let wide = self.create(inst.op, widened(inst.ty), inst.flags, &[]);
                match inst.op {
                    Op::Param(region, index) => self.func.regions[region].params[index as usize] = wide,
                    Op::Result(region, index) => self.func.regions[region].results[index as usize] = wide,
                    _ => unreachable!("only parameters and results receive values"),
                }
                self.cut(receiver, wide, true);
            }
        }
    }

    fn rebuild(&mut self, block: Block, params: &[Value]) {
        let outer = std::mem::take(&mut self.block);
        self.replace_receivers(params);
        for value in std::mem::take(&mut self.func.blocks[block]) {
            self.pos = self.func[value].pos;
            self.instruction(value);
            if let Op::Region(region) = self.func[value].op {
                let region = self.func.regions[region].clone();
                region.arms.iter().for_each(|&arm| self.rebuild(arm, &region.params));
                self.replace_receivers(&region.results);
            }
        }
        self.func.blocks[block] = std::mem::replace(&mut self.block, outer);
    }

    fn instruction(&mut self, value: Value) {
        use Alu::*;
        let (inst, is_allowed) = (self.func[value], is_allowed(&self.func, value, &self.is_narrow));
        let alu = if let Op::Alu(alu) = inst.op { Some(alu) } else { None };
        if alu == Some(Bitcast) && !is_allowed {
            // Nothing makes one from loads, stores and conversions. The writer refuses it.
            return self.block.push(value);
        }
        let signed = alu.is_some_and(|alu| {
            matches!(alu, SLt | SGe | IAbs | ISign | SDiv | SRem | SMod | SMin | SMax | SShr | SFindMsb | SToF)
        });
        let mut args: SmallVec<[Value; 4]> = self.func.args(value).into();
        for arg in &mut args {
            if self.is_narrow(*arg) {
                *arg = if is_allowed { self.keep(*arg) } else { self.extend(*arg, signed) };
            }
        }
        if is_allowed || !self.is_narrow(value) {
            self.func.args_mut(value).copy_from_slice(&args);
            return self.block.push(value);
        }
        let wide = self.create(inst.op, widened(inst.ty), inst.flags, &args);
        let only_moves = matches!(inst.op, Op::Vec | Op::Extract(_) | Op::Swizzle(_))
            || alu.is_some_and(|alu| alu.signature() == Signature::Select);
        self.cut(value, wide, only_moves);
    }
}
