//! Reduces the subgroup operations to a target's [`Primitives`].
//!
//! ```text
//! subgroup shuffle_up x, n      =>    subgroup shuffle x, (isub lane, n)
//! subgroup all_equal x          =>    subgroup all (ieq x, (subgroup broadcast_first x))
//! ```

mod from_shuffles;

use prismc_ir::SubgroupOp::{self, *};
use prismc_ir::{Alu, Block, Builtin, Divergence, Flags, Function, IdVec, Op, Scalar, Shader, Stage, Type, Value};

use super::builtins;
use crate::{Emitter, Pass, Site};

/// What a target has beside ballots, broadcasts and shuffles of numbers.
#[derive(Clone, Copy, Debug)]
pub enum Primitives {
    /// Votes, the count of a ballot's lower bits, and reductions and scans of whole registers.
    Reductions,
    /// Nothing, in a subgroup of 32 lanes at most. Reductions are shorter where every lane is known to be active.
    ShufflesOnly { all_active: bool },
    /// The same, and the operations that `has` accepts, given their type and whether their last operand is a constant.
    Some { all_active: bool, has: fn(SubgroupOp, Type, bool) -> bool },
}

/// For a [`rewrite`](crate::rewrite). `None` if the target takes the operation as it is.
pub fn lower(out: &mut Emitter, site: &Site, op: SubgroupOp, primitives: Primitives) -> Option<Value> {
    let lanes = out.config.target.subgroup_size?;
    Lowering { out, lanes, primitives }.replace(op, site.inst.ty, site.args)
}

/// The instructions that every lane of a subgroup runs together.
pub fn where_all_are_active(shader: &Shader, lanes: u32) -> IdVec<Value, bool> {
    fn mark(func: &Function, divergence: &Divergence, block: Block, marks: &mut IdVec<Value, bool>) {
        for &value in &func.blocks[block] {
            marks[value] = true;
            if let Op::Region(region) = func[value].op
                && !divergence.has_divergent_exit(region)
                && !divergence.has_divergent_continue(region)
            {
                func.regions[region].arms.iter().for_each(|&arm| mark(func, divergence, arm, marks));
            }
        }
    }
    let mut marks = IdVec::filled(shader.func.insts.len(), false);
    if shader.stage == Stage::Compute && shader.invocations().is_multiple_of(lanes) {
        mark(&shader.func, &Divergence::analyze(shader), Function::BODY, &mut marks);
    }
    marks
}

struct Lowering<'a, 'b> {
    out: &'a mut Emitter<'b>,
    lanes: u32,
    primitives: Primitives,
}

impl Lowering<'_, '_> {
    fn emit(&mut self, op: SubgroupOp, ty: Type, args: &[Value]) -> Value {
        self.replace(op, ty, args).unwrap_or_else(|| self.out.emit(Op::Subgroup(op), ty, Flags::empty(), args))
    }

    fn lane(&mut self) -> Value {
        builtins::provided(self.out, Builtin::SubgroupInvocationId, 0, Type::I32)
    }

    fn replace(&mut self, op: SubgroupOp, ty: Type, args: &[Value]) -> Option<Value> {
        let is_constant = args.last().is_some_and(|&last| self.out.is_constant(last));
        let has = |op| matches!(self.primitives, Primitives::Some { has, .. } if has(op, ty, is_constant));
        match op {
            Ballot => None,
            _ if has(op) => None,
            InclusiveScan(alu) if has(ExclusiveScan(alu)) => {
                let before = self.emit(ExclusiveScan(alu), ty, args);
                Some(self.out.exact(alu, &[before, args[0]]))
            }
            Elect | All | Any | InverseBallot | BallotCountExclusive => {
                (!matches!(self.primitives, Primitives::Reductions)).then(|| self.vote(op, args))
            }
            AllEqual => Some(self.all_equal(args[0])),
            BallotBit | BallotCount | BallotCountInclusive | BallotFindLsb | BallotFindMsb => {
                Some(self.read_ballot(op, args))
            }
            _ if ty.is_vector() => {
                let parts = self.out.components(args[0]);
                let component = |part: Value| self.emit(op, ty.element(), &[&[part], &args[1..]].concat());
                let parts: Vec<Value> = parts.into_iter().map(component).collect();
                Some(self.out.vec(&parts))
            }
            Reduce(Alu::And, 0) if ty == Type::BOOL => Some(self.emit(All, ty, args)),
            Reduce(Alu::Or, 0) if ty == Type::BOOL => Some(self.emit(Any, ty, args)),
            _ if ty == Type::BOOL => {
                let [one, zero] = [1, 0].map(|number| self.out.int(number));
                let number = self.out.select(args[0], one, zero);
                let result = self.emit(op, Type::I32, &[&[number], &args[1..]].concat());
                Some(self.out.with_int(Alu::INe, result, 0))
            }
            Reduce(alu, _) | InclusiveScan(alu) | ExclusiveScan(alu) => match self.primitives {
                _ if matches!(ty.scalar, Scalar::I8 | Scalar::I16) => Some(self.narrow_reduction(op, alu, ty, args[0])),
                Primitives::ShufflesOnly { all_active } | Primitives::Some { all_active, .. } => {
                    self.combine_lanes(op, alu, args[0], all_active)
                }
                Primitives::Reductions => None,
            },
            _ => self.shuffle(op, ty, args),
        }
    }

    fn all_equal(&mut self, value: Value) -> Value {
        let mut result = self.out.bool(true);
        for part in self.out.components(value) {
            let ty = self.out.ty(part);
            let first = self.emit(BroadcastFirst, ty, &[part]);
            let equal = if ty == Type::BOOL {
                let differs = self.out.exact(Alu::Xor, &[part, first]);
                self.out.exact(Alu::Not, &[differs])
            } else {
                self.out.exact(if ty.scalar.is_float() { Alu::FEq } else { Alu::IEq }, &[part, first])
            };
            result = self.out.exact(Alu::And, &[result, equal]);
        }
        self.emit(All, Type::BOOL, &[result])
    }

    fn read_ballot(&mut self, op: SubgroupOp, args: &[Value]) -> Value {
        let mut low = self.out.extract(args[0], 0);
        if self.lanes < 32 {
            low = self.out.with_int(Alu::And, low, (1 << self.lanes) - 1);
        }
        let high = if self.lanes > 32 { self.out.extract(args[0], 1) } else { self.out.int(0) };
        // A search gives -1 for an empty word, which stays -1 with bit 5 set.
        let (each, both, high_bit) = match op {
            BallotCount => (Alu::BitCount, Alu::IAdd, 0),
            BallotFindLsb => (Alu::FindLsb, Alu::UMin, 32),
            BallotFindMsb => (Alu::UFindMsb, Alu::SMax, 32),
            BallotBit => {
                let bit = self.ballot_bit([low, high], args[1]);
                return self.out.with_int(Alu::INe, bit, 0);
            }
            _ => {
                let (below, lane) = (self.emit(BallotCountExclusive, Type::I32, args), self.lane());
                let own = self.ballot_bit([low, high], lane);
                return self.out.exact(Alu::IAdd, &[below, own]);
            }
        };
        let [low, high] = [low, high].map(|word| self.out.exact(each, &[word]));
        let high = self.out.with_int(Alu::Or, high, high_bit);
        self.out.exact(both, &[low, high])
    }

    fn ballot_bit(&mut self, [low, high]: [Value; 2], lane: Value) -> Value {
        let word = if self.lanes > 32 {
            let is_low = self.out.with_int(Alu::ULt, lane, 32);
            self.out.select(is_low, low, high)
        } else {
            low
        };
        let position = self.out.with_int(Alu::And, lane, 31);
        let shifted = self.out.exact(Alu::UShr, &[word, position]);
        self.out.with_int(Alu::And, shifted, 1)
    }

    fn narrow_reduction(&mut self, op: SubgroupOp, alu: Alu, ty: Type, value: Value) -> Value {
        let is_signed = matches!(alu, Alu::SMin | Alu::SMax);
        let extend = if is_signed { Alu::SConvert } else { Alu::UConvert };
        let wide = self.out.typed_alu(extend, Type::I32, Flags::empty(), &[value]);
        let mut result = self.emit(op, Type::I32, &[wide]);
        if let (ExclusiveScan(_), true, Some(identity)) = (op, is_signed, SubgroupOp::identity(alu, ty.scalar)) {
            // The first lane has the 32-bit identity, whose low bits are not the narrow one.
            result = self.out.with_int(alu, result, ty.scalar.signed(identity) as u32);
        }
        self.out.typed_alu(Alu::UConvert, ty, Flags::empty(), &[result])
    }

    fn shuffle(&mut self, op: SubgroupOp, ty: Type, args: &[Value]) -> Option<Value> {
        // Outside the shuffle, a change of sign is free in its users. Only the rules keep a chain of those short.
        if self.out.config.runs(Pass::Algebra)
            && let Op::Alu(sign @ (Alu::FNeg | Alu::FAbs)) = self.out.func()[args[0]].op
        {
            let plain = [&self.out.func().args(args[0])[..1], &args[1..]].concat();
            let moved = self.emit(op, ty, &plain);
            return Some(self.out.exact(sign, &[moved]));
        }
        let constant = self.out.func().constant(*args.get(1)?);
        let toward = match (op, constant) {
            (ShuffleXor | QuadBroadcast, _) if matches!(self.primitives, Primitives::ShufflesOnly { .. }) => {
                return None;
            }
            (ShuffleXor, None | Some(32..)) => Alu::Xor,
            (ShuffleUp, _) => Alu::ISub,
            (ShuffleDown, _) => Alu::IAdd,
            (QuadBroadcast, None) => return Some(self.pick_from_quad(ty, args[0], args[1])),
            _ => return None,
        };
        let lane = self.lane();
        let source = self.out.exact(toward, &[lane, args[1]]);
        Some(self.emit(Shuffle, ty, &[args[0], source]))
    }

    fn pick_from_quad(&mut self, ty: Type, value: Value, index: Value) -> Value {
        let mut picked = self.out.undef(ty);
        for lane in 0..4 {
            let constant = self.out.int(lane);
            let (read, is_meant) =
                (self.emit(QuadBroadcast, ty, &[value, constant]), self.out.with_int(Alu::IEq, index, lane));
            picked = self.out.select(is_meant, read, picked);
        }
        picked
    }
}
