//! Float arithmetic.

use prismc_ir::{Alu, Interpolation, Op as IrOp, Slot, Stage, Value};
use prismc_machine::select::MOST_MODIFIERS;

use super::float_type;
use crate::isa::{Condition, Inst, Math, Op};
use crate::select::Selector;
use crate::select::build::form;
use crate::select::source::Source;

impl Selector<'_> {
    /// A float, with the negations and absolute values before it as modifiers.
    pub(in crate::select) fn float_source(&self, value: Value) -> Source {
        self.with_modifiers(value, MOST_MODIFIERS)
    }

    fn with_modifiers(&self, value: Value, most: u32) -> Source {
        let inner = || self.with_modifiers(self.func.args(value)[0], most - 1);
        match self.func[value].op {
            IrOp::Alu(Alu::FNeg) if most > 0 => inner().negated(),
            IrOp::Alu(Alu::FAbs) if most > 0 => inner().absolute(),
            _ => self.word(value).typed(float_type(self.func.ty(value))),
        }
    }

    /// Whether the instruction for a value also does the `fsat` that is its only user.
    fn saturates(&self, value: Value) -> bool {
        use Alu::*;
        let uses = &self.usage.values[value];
        let can = match self.func[value].op {
            IrOp::Alu(alu) => matches!(
                alu,
                FAdd | FMul | FFma | FRcp | FRsq | FSqrt | FExp2 | FLog2 | FSin | FCos | UToF | SToF | FConvert
            ),
            IrOp::Input(Slot::Location(..), interpolation, _) => {
                interpolation != Interpolation::Flat && self.shader.stage == Stage::Fragment
            }
            _ => false,
        };
        can && self.usage.is_saturated[value] && uses.count == 1
    }

    pub(in crate::select) fn float_result(&mut self, value: Value, op: Op, sources: &[Source]) -> Source {
        let inst = Inst { saturate: self.saturates(value), ..form(op, float_type(self.func.ty(value))) };
        self.compute(inst, self.span_of(sources), sources)
    }

    pub(super) fn float(&mut self, value: Value, alu: Alu, args: &[Value]) -> Option<Source> {
        let ty = float_type(self.func.ty(value));
        let [a, b, c] = [0, 1, 2].map(|index| args.get(index).map_or(Source::UNDEFINED, |&arg| self.float_source(arg)));
        let op = match alu {
            Alu::FNeg | Alu::FAbs => return Some(self.alu(Op::Mov, ty, &[self.float_source(value)])),
            Alu::FSat if self.saturates(args[0]) => return Some(a),
            Alu::FSat => {
                return Some(self.compute(Inst { saturate: true, ..form(Op::Mov, ty) }, self.span_of(&[a]), &[a]));
            }
            Alu::FMin | Alu::FMax => return Some(self.extreme(alu == Alu::FMin, [a, b])),
            Alu::FFma => return Some(self.float_result(value, Op::Mad, &[c, a, b])),
            Alu::FAdd => Op::Add,
            Alu::FMul => Op::Mul,
            Alu::FFloor => Op::Rndd,
            Alu::FCeil => Op::Rndu,
            Alu::FTrunc => Op::Rndz,
            Alu::FRoundEven => Op::Rnde,
            Alu::FFract => Op::Frc,
            Alu::FRcp => Op::Math(Math::Inverse),
            Alu::FRsq => Op::Math(Math::InverseSqrt),
            Alu::FSqrt => Op::Math(Math::Sqrt),
            Alu::FExp2 => Op::Math(Math::Exp2),
            Alu::FLog2 => Op::Math(Math::Log2),
            Alu::FSin => Op::Math(Math::Sin),
            Alu::FCos => Op::Math(Math::Cos),
            _ => return None,
        };
        Some(self.float_result(value, op, &[a, b][..args.len()]))
    }

    /// The minimum or the maximum, of any type.
    pub(in crate::select) fn extreme(&mut self, is_least: bool, sources: [Source; 2]) -> Source {
        let condition = Some(if is_least { Condition::Less } else { Condition::GreaterEqual });
        self.compute(Inst { condition, ..form(Op::Sel, sources[0].view.ty) }, self.span_of(&sources), &sources)
    }
}
