//! `fuse-fma` and `fuse-fma-modifiers`: a multiply whose only users are adds disappears into them.
//!
//! ```text
//! m = fmul a, b; r = fadd m, c                      =>    r = ffma a, b, c
//! m = fmul a, b; r = fadd c, (fneg (fabs m))        =>    r = ffma (fneg (fabs a)), (fabs b), c
//! m = fmul a, b; output (fneg (fadd m, c))          =>    output (ffma (fneg a), b, (fneg c))
//! ```
//!
//! It needs exact use counts, so it works in place, after the late rules. The multiplies are left to `dead-code`.

use prismc_ir::{Alu, Block, Flags, Function, IdVec, Op, Shader, Value};
use smallvec::SmallVec;

use super::edit::{global, redefine};
use crate::{Config, Pass, Remarks};

/// A negation takes in only a multiply this few instructions back, so that the operands live hardly longer than before.
const WINDOW: usize = 16;

#[derive(Clone, Copy, Default)]
struct Uses {
    count: u32,
    /// Whether one of them, looking through signs, is anything but an add that may take a product in.
    needs_value: bool,
    /// Whether one of them cannot take a negated operand for free.
    needs_bits: bool,
}

/// A value behind its sign operations.
#[derive(Clone, Copy)]
struct Signed {
    value: Value,
    negated: bool,
    absolute: bool,
}

struct Fuser<'a> {
    func: &'a mut Function,
    config: Config<'a>,
    uses: IdVec<Value, Uses>,
    /// The instructions so far of the blocks that are being rebuilt, and where those of the innermost start.
    rebuilt: Vec<Value>,
    block_start: usize,
}

pub(crate) fn run(shader: &mut Shader, config: Config) {
    let uses = IdVec::filled(shader.func.insts.len(), Uses::default());
    let mut fuser = Fuser { func: &mut shader.func, config, uses, rebuilt: Vec::new(), block_start: 0 };
    fuser.count_uses(Function::BODY);
    fuser.fuse_block(Function::BODY);
}

impl Fuser<'_> {
    /// Goes backwards, so that all users of a value come before it. Dead arithmetic does not count as a user.
    fn count_uses(&mut self, block: Block) {
        for index in (0..self.func.blocks[block].len()).rev() {
            let value = self.func.blocks[block][index];
            let needs_value = match self.func[value].op {
                op if op.is_pure() && self.uses[value].count == 0 => continue,
                Op::Region(region) => {
                    self.func.regions[region].arms.clone().into_iter().for_each(|arm| self.count_uses(arm));
                    true
                }
                Op::Alu(Alu::FNeg | Alu::FAbs) if self.config.runs(Pass::FuseFmaModifiers) => {
                    self.uses[value].needs_value
                }
                _ => !self.takes_product(value),
            };
            let needs_bits = matches!(self.func[value].op, Op::Alu(Alu::FSat | Alu::Bitcast))
                || !matches!(self.func[value].op, Op::Alu(_));
            for &arg in self.func.args(value) {
                self.uses[arg].needs_bits |= needs_bits;
                self.uses[arg].count += 1;
                self.uses[arg].needs_value |= needs_value;
            }
        }
    }

    /// Whether this is an add that may fuse. One that adds a value to itself would still need it.
    fn takes_product(&self, value: Value) -> bool {
        let Some(&[a, b]) = self.func.alu_args(value, Alu::FAdd) else { return false };
        self.func[value].flags.contains(Flags::CONTRACT) && self.signed(a).value != self.signed(b).value
    }

    fn signed(&self, value: Value) -> Signed {
        let mut signed = Signed { value, negated: false, absolute: false };
        loop {
            match self.func[signed.value].op {
                Op::Alu(Alu::FNeg) => signed.negated ^= !signed.absolute,
                Op::Alu(Alu::FAbs) => signed.absolute = true,
                _ => return signed,
            }
            signed.value = self.func.args(signed.value)[0];
        }
    }

    /// The multiply behind an operand of an add, and the operation that takes it in.
    fn product(&self, operand: Value) -> Option<(Signed, Alu)> {
        let product = self.signed(operand);
        let inst = &self.func[product.value];
        let fused = match inst.op {
            Op::Alu(Alu::FMul) => Alu::FFma,
            // Its zero is always positive, so a negation does not quite move onto a factor.
            Op::Alu(Alu::FMulZ) if !product.negated || inst.flags.contains(Flags::NO_SIGNED_ZERO) => Alu::FFmaZ,
            _ => return None,
        };
        let may_fuse = inst.flags.contains(Flags::CONTRACT) && !self.uses[product.value].needs_value;
        (may_fuse && (self.config.target.is_native)(fused, inst.ty.scalar)).then_some((product, fused))
    }

    fn fuse_block(&mut self, block: Block) {
        let mut values = std::mem::take(&mut self.func.blocks[block]);
        let outer_start = std::mem::replace(&mut self.block_start, self.rebuilt.len());
        for &value in &values {
            if let Op::Region(region) = self.func[value].op {
                self.func.regions[region].arms.clone().into_iter().for_each(|arm| self.fuse_block(arm));
            } else if self.uses[value].count > 0 && self.takes_product(value) {
                self.fuse(value);
            } else if self.uses[value].needs_bits && self.config.runs(Pass::FuseFmaModifiers) {
                self.absorb_negation(value);
            }
            if let Some(remarks) = self.config.remarks.filter(|_| self.uses[value].count > 0) {
                self.remark_on_unfused(value, remarks);
            }
            self.rebuilt.push(value);
        }
        values.clear();
        values.extend(self.rebuilt.drain(self.block_start..));
        self.block_start = outer_start;
        self.func.blocks[block] = values;
    }

    fn fuse(&mut self, add: Value) {
        let (left, right) = (self.func.args(add)[0], self.func.args(add)[1]);
        // Of two products, the one with fewer users is likelier to disappear, and the later one has the fresher factors.
        let choices = [(left, right), (right, left)].map(|(operand, addend)| Some((self.product(operand)?, addend)));
        let best = choices.into_iter().flatten().min_by_key(|((product, _), addend)| {
            (self.uses[product.value].count, product.value < self.signed(*addend).value)
        });
        let Some(((product, fused), addend)) = best else { return };
        let [mut a, mut b] = [0, 1].map(|index| self.func.args(product.value)[index]);
        if product.absolute {
            [a, b] = [a, b].map(|factor| self.change_sign(Alu::FAbs, factor, add));
        }
        if product.negated {
            [a, b] = self.negate_product([a, b], add);
        }
        let flags = self.func[product.value].flags;
        self.func.set_args(add, &[a, b, addend]);
        self.func.insts[add].op = Op::Alu(fused);
        self.func.insts[add].flags &= flags;
        self.config.remarks.inspect(|remarks| remarks.applied(Pass::FuseFma.name(), self.func[add].pos, "fused"));
    }

    fn remark_on_unfused(&self, value: Value, remarks: &Remarks) {
        let operands = self.func.alu_args(value, Alu::FAdd).unwrap_or_default();
        let mut terms = operands.iter().map(|&operand| self.signed(operand).value);
        let Some(product) = terms.find(|&term| matches!(self.func[term].op, Op::Alu(Alu::FMul | Alu::FMulZ))) else {
            return;
        };
        let text = if !(self.func[value].flags & self.func[product].flags).contains(Flags::CONTRACT) {
            "not fused: `precise` or `invariant`"
        } else if self.uses[product].needs_value {
            "not fused: the product is also needed by itself"
        } else {
            "not fused: the target has no such instruction"
        };
        remarks.missed(Pass::FuseFma.name(), self.func[value].pos, text);
    }

    /// Moves a negation that would cost an instruction onto the operands of the multiply that only it uses.
    fn absorb_negation(&mut self, negation: Value) {
        let Some(&[source]) = self.func.alu_args(negation, Alu::FNeg) else { return };
        let inst = self.func[source];
        let may_move = inst.op == Op::Alu(Alu::FMul)
            || (inst.op == Op::Alu(Alu::FFma) && inst.flags.contains(Flags::NO_SIGNED_ZERO));
        let is_near = self.rebuilt[self.block_start..].iter().rev().take(WINDOW).any(|&other| other == source);
        if !may_move || !is_near || self.uses[source].count != 1 {
            return;
        }
        let mut args = SmallVec::<[Value; 3]>::from_slice(self.func.args(source));
        [args[0], args[1]] = self.negate_product([args[0], args[1]], negation);
        if let Some(addend) = args.get_mut(2) {
            *addend = self.change_sign(Alu::FNeg, *addend, negation);
        }
        redefine(self.func, negation, inst.op, inst.ty, &args);
        self.func.insts[negation].flags = inst.flags;
    }

    /// Negates the factor on which that is cheapest.
    fn negate_product(&mut self, [a, b]: [Value; 2], user: Value) -> [Value; 2] {
        match self.func[b].op {
            Op::Const(_) | Op::Alu(Alu::FNeg) => [a, self.change_sign(Alu::FNeg, b, user)],
            _ => [self.change_sign(Alu::FNeg, a, user), b],
        }
    }

    /// `fneg` or `fabs` of a factor, placed before `user`.
    fn change_sign(&mut self, alu: Alu, factor: Value, user: Value) -> Value {
        let (ty, flags, pos) = (self.func[user].ty, self.func[user].flags, self.func[user].pos);
        match (alu, self.func[factor].op) {
            (_, Op::Const(bits)) => {
                let bits = prismc_ir::eval::scalar(alu, ty.scalar, ty.scalar, [bits, 0, 0, 0]);
                global(self.func, Op::Const(bits), ty)
            }
            (Alu::FNeg, Op::Alu(Alu::FNeg)) => self.func.args(factor)[0],
            _ => {
                let operand = if alu == Alu::FAbs { self.signed(factor).value } else { factor };
                let changed = self.func.create(Op::Alu(alu), ty, flags, &[operand], pos);
                self.rebuilt.push(changed);
                changed
            }
        }
    }
}
