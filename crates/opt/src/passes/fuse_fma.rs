//! `fuse-fma` and `fuse-fma-modifiers`: a multiply whose only users are adds disappears into them.
//!
//! ```text
//! m = fmul a, b; r = fadd m, c                      =>    r = ffma a, b, c
//! m = fmul a, b; r = fadd c, (fneg (fabs m))        =>    r = ffma (fneg (fabs a)), (fabs b), c
//! ```
//!
//! It needs exact use counts, so it works in place, after the late rules. The multiplies are left to `dead-code`.

use prismc_ir::{Alu, Block, Flags, Function, IdVec, Op, Shader, Value};

use crate::{Config, Pass};

#[derive(Clone, Copy, Default)]
struct Uses {
    count: u32,
    /// Whether one of them, looking through signs, is anything but an add that may take a product in.
    needs_value: bool,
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
    /// The instructions so far of the block that is being rebuilt.
    rebuilt: Vec<Value>,
}

pub(crate) fn run(shader: &mut Shader, config: Config) {
    let uses = IdVec::filled(shader.func.insts.len(), Uses::default());
    let mut fuser = Fuser { func: &mut shader.func, config, uses, rebuilt: Vec::new() };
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
            for &arg in self.func.args(value) {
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
        let start = self.rebuilt.len();
        for &value in &values {
            if let Op::Region(region) = self.func[value].op {
                self.func.regions[region].arms.clone().into_iter().for_each(|arm| self.fuse_block(arm));
            } else if self.uses[value].count > 0 && self.takes_product(value) {
                self.fuse(value);
            }
            self.rebuilt.push(value);
        }
        values.clear();
        values.extend(self.rebuilt.drain(start..));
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
        if product.negated && matches!(self.func[b].op, Op::Const(_) | Op::Alu(Alu::FNeg)) {
            b = self.change_sign(Alu::FNeg, b, add);
        } else if product.negated {
            a = self.change_sign(Alu::FNeg, a, add);
        }
        let flags = self.func[product.value].flags;
        self.func.set_args(add, &[a, b, addend]);
        self.func.insts[add].op = Op::Alu(fused);
        self.func.insts[add].flags &= flags;
    }

    /// `fneg` or `fabs` of a factor, placed before `user`.
    fn change_sign(&mut self, alu: Alu, factor: Value, user: Value) -> Value {
        let (ty, flags, pos) = (self.func[user].ty, self.func[user].flags, self.func[user].pos);
        match (alu, self.func[factor].op) {
            (_, Op::Const(bits)) => {
                let bits = prismc_ir::eval::scalar(alu, ty.scalar, ty.scalar, [bits, 0, 0, 0]);
                self.func.create(Op::Const(bits), ty, Flags::empty(), &[], pos)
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
