//! `narrow-relaxed`: computes `mediump` arithmetic at 16 bits, so that `pack-pairs` can do two operations as one.
//!
//! ```text
//! a: f32 = fmul x, y !relaxed    =>    h: f16 = fmul (fconvert x), (fconvert y)
//!                                      a: f32 = fconvert h
//! ```
//!
//! Conversions cost instructions too, and only pairs save any. So the shader is narrowed and packed on trial, and keeps
//! its precision unless that makes it shorter.

use prismc_ir::{Alu, Block, Flags, Function, IdVec, ImageKind, Op, Scalar, Shader, Stage, Type, Value, eval};

use super::edit::{global, redefine};
use super::{dead_code, pack_pairs};
use crate::emitter::Values;
use crate::{Config, Pass};

pub(crate) fn run(shader: &mut Shader, config: Config) {
    let func = &shader.func;
    if !config.target.narrows_relaxed
        || !config.runs(Pass::PackPairs)
        || !func.insts.ids().any(|value| can_narrow(func, value))
    {
        return;
    }
    dead_code::run(shader, config);
    let (before, wide) = (half_instructions(shader), shader.func.clone());
    let halves = IdVec::filled(wide.insts.len(), None);
    Narrower { func: &mut shader.func, halves, converted: Vec::new() }.block(Function::BODY);
    pack_pairs::run(shader, config);
    dead_code::run(shader, config);
    if half_instructions(shader) >= before {
        shader.func = wide;
    }
}

fn can_narrow(func: &Function, value: Value) -> bool {
    use Alu::*;
    // A constant that overflows or vanishes would change more than the precision.
    let fits = |&arg: &Value| {
        let size = func.constant(arg).map_or(0.0, |bits| eval::to_f64(Scalar::F32, bits).abs());
        size == 0.0 || (2f64.powi(-14)..=65504.0).contains(&size)
    };
    func[value].flags.contains(Flags::RELAXED)
        && func.ty(value) == Type::F32
        && matches!(
            func[value].op,
            Op::Alu(FAdd | FMul | FFma | FMin | FMax | FSat | FNeg | FAbs | FFloor | FCeil | FTrunc | FRoundEven)
        )
        && func.args(value).iter().all(fits)
}

/// About twice the instructions of the arithmetic.
fn half_instructions(shader: &Shader) -> u32 {
    let func = &shader.func;
    // Varyings and filtered texels can be asked for as halves.
    let arrives_narrow = |value: Value| match func[value].op {
        Op::Extract(_) => matches!(func[func.args(value)[0]].op, Op::Image(image) if image.kind == ImageKind::Sample),
        op => matches!(op, Op::Input(..)) && shader.stage == Stage::Fragment,
    };
    let is_converted = |value: Value| func[value].op == Op::Alu(Alu::FConvert) || func[value].op.is_global();
    let is_widened = |value: Value| func[value].op == Op::Alu(Alu::FConvert) && func.ty(value) == Type::F32;
    let mut total = 0;
    func.walk(Function::BODY, &mut |value| {
        total += match (func[value].op, func.args(value)) {
            (Op::Alu(Alu::FNeg | Alu::FAbs | Alu::FSat), _) => 0,
            (Op::Alu(Alu::FConvert), &[wide]) => u32::from(func.ty(wide) == Type::F32 && !arrives_narrow(wide)),
            (Op::Alu(_), _) => 2,
            (Op::Vec, &[low, high]) if func.ty(low).scalar.bits() == 16 => {
                let is_one_register = low == high || func.args(low) == func.args(high);
                if is_one_register || (is_converted(low) && is_converted(high)) { 0 } else { 2 }
            }
            (Op::Output(_), _) if shader.stage == Stage::Fragment => 0,
            (_, args) => 2 * args.iter().filter(|&&arg| is_widened(arg)).count() as u32,
        };
    });
    total
}

struct Narrower<'a> {
    func: &'a mut Function,
    /// The `f16` that stands for each value, in the open blocks.
    halves: IdVec<Value, Option<Value>>,
    /// The values that have one.
    converted: Vec<Value>,
}

impl Narrower<'_> {
    fn block(&mut self, block: Block) {
        let (outer, mut rebuilt) = (self.converted.len(), Vec::new());
        // A widening right after its operation would keep that from being paired with the next one.
        let mut widenings = Vec::new();
        for value in std::mem::take(&mut self.func.blocks[block]) {
            let inst = self.func[value];
            if let Op::Region(region) = inst.op {
                self.func.regions[region].arms.clone().into_iter().for_each(|arm| self.block(arm));
            } else if can_narrow(self.func, value) {
                let args = Values::from_slice(self.func.args(value));
                let args: Values = args.into_iter().map(|arg| self.half(arg, value, &mut rebuilt)).collect();
                let narrow = self.func.create(inst.op, Type::F16, inst.flags, &args, inst.pos);
                rebuilt.push(narrow);
                redefine(self.func, value, Op::Alu(Alu::FConvert), Type::F32, &[narrow]);
                widenings.push(value);
                continue;
            }
            let is_converted = |&arg: &Value| self.func[arg].op == Op::Alu(Alu::FConvert);
            if matches!(inst.op, Op::Region(_)) || self.func.args(value).iter().any(is_converted) {
                rebuilt.append(&mut widenings);
            }
            rebuilt.push(value);
        }
        self.func.blocks[block] = rebuilt;
        self.converted.drain(outer..).for_each(|value| self.halves[value] = None);
    }

    fn half(&mut self, value: Value, user: Value, rebuilt: &mut Vec<Value>) -> Value {
        let half = match (self.halves[value], self.func[value].op, self.func.args(value)) {
            (Some(half), ..) => return half,
            (_, Op::Alu(Alu::FConvert), &[half]) if self.func.ty(half) == Type::F16 => return half,
            (_, Op::Const(bits), _) => {
                global(self.func, Op::Const(eval::from_f64(Scalar::F16, eval::to_f64(Scalar::F32, bits))), Type::F16)
            }
            _ => {
                let pos = self.func[user].pos;
                let half = self.func.create(Op::Alu(Alu::FConvert), Type::F16, Flags::empty(), &[value], pos);
                rebuilt.push(half);
                half
            }
        };
        self.halves[value] = Some(half);
        self.converted.push(value);
        half
    }
}
