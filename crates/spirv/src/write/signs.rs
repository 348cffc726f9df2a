//! Gives integers a signedness. The IR has none, and most SPIR-V instructions take either, but some fix it and some
//! want several values to agree. Values that should agree form a class, and the instructions that fix it vote.
//! Any choice is correct: a good one saves casts.

use prismc_ir::{Alu, Function, Id, IdVec, ImageArg, ImageKind, Op, Place, SubgroupOp, Value};

use super::Writer;

struct Classes<'a> {
    func: &'a Function,
    parents: IdVec<Value, Value>,
    /// Positive for signed. It is kept at the root of each class.
    votes: IdVec<Value, i32>,
}

impl Classes<'_> {
    fn root(&mut self, mut value: Value) -> Value {
        while self.parents[value] != value {
            self.parents[value] = self.parents[self.parents[value]];
            value = self.parents[value];
        }
        value
    }

    /// Constants come in either signedness for free.
    fn takes_part(&self, value: Value) -> bool {
        self.func.ty(value).scalar.is_int() && !matches!(self.func[value].op, Op::Const(_) | Op::Undef)
    }

    fn join(&mut self, value: Value, others: &[Value]) {
        for &other in others {
            if self.takes_part(other) && self.takes_part(value) {
                let (root, other) = (self.root(value), self.root(other));
                if root != other {
                    self.parents[root] = other;
                    self.votes[other] += self.votes[root];
                }
            }
        }
    }

    fn vote(&mut self, values: &[Value], signed: bool) {
        for &value in values {
            if self.takes_part(value) {
                let root = self.root(value);
                self.votes[root] += if signed { 1 } else { -1 };
            }
        }
    }

    fn join_pairs(&mut self, values: &[Value], args: &[Value]) {
        values.iter().zip(args).for_each(|(&value, &arg)| self.join(value, &[arg]));
    }
}

impl Writer<'_, '_> {
    pub(super) fn choose_signs(&self) -> IdVec<Value, bool> {
        let func = self.func;
        let parents = (0..func.insts.len()).map(Value::new).collect::<Vec<_>>().into();
        let mut classes = Classes { func, parents, votes: IdVec::filled(func.insts.len(), 0) };
        func.walk(Function::BODY, &mut |value| self.constrain(&mut classes, value));
        for (value, inst) in func.insts.pairs() {
            if let Op::Spec { key, .. } = inst.op {
                classes.vote(&[value], self.specialization_sign(key) == Some(true));
            }
        }
        let default = self.out.prefers_signed();
        let choose = |value| {
            let root = classes.root(value);
            let is_free = classes.takes_part(value) && !self.out.is_split(func.ty(value).scalar);
            is_free && (classes.votes[root] > 0 || (classes.votes[root] == 0 && default))
        };
        func.insts.ids().map(choose).collect::<Vec<_>>().into()
    }

    fn constrain(&self, classes: &mut Classes, value: Value) {
        let (func, args) = (self.func, self.func.args(value));
        match func[value].op {
            Op::Vec | Op::Extract(_) | Op::Swizzle(_) => classes.join(value, args),
            Op::Alu(Alu::Select) => classes.join(value, &args[1..]),
            Op::Alu(Alu::UBitExtract | Alu::SBitExtract | Alu::BitReverse) => classes.join(value, &args[..1]),
            Op::Alu(Alu::BitInsert) => classes.join(value, &args[..2]),
            Op::Alu(Alu::UDiv | Alu::URem | Alu::UMulHigh) => {
                classes.join(value, args);
                classes.vote(&[value], false);
            }
            Op::Alu(Alu::UConvert) if func.ty(value).scalar < func.ty(args[0]).scalar => {}
            Op::Alu(Alu::FToU | Alu::UConvert | Alu::UDot4) | Op::ArrayLength(_) => classes.vote(&[value], false),
            Op::Region(region) => classes.join_pairs(&func.regions[region].params, args),
            Op::Continue(region) => classes.join_pairs(&func.regions[region].params, args),
            Op::Exit(region) => classes.join_pairs(&func.regions[region].results, args),
            Op::Load(Place::Path(var)) | Op::Store(Place::Path(var)) | Op::Atomic(Place::Path(var), ..) => {
                let (path, data) = func.split_access(value);
                if func.ty(data.first().copied().unwrap_or(value)).scalar.is_int() {
                    let signed = self.leaf(var, path).is_some_and(|leaf| leaf.signed);
                    classes.vote(&[value], signed);
                    classes.vote(data, signed);
                }
            }
            Op::Image(op) if !matches!(op.kind, ImageKind::Size | ImageKind::Levels | ImageKind::Samples) => {
                let signed = self.shader.image_type(op.image).is_some_and(|image| image.signed);
                classes.vote(&[value], signed);
                classes.vote(op.args.get(args, ImageArg::Data).as_slice(), signed);
            }
            Op::Subgroup(op) if super::subgroup::takes_ballot(op) || op == SubgroupOp::Ballot => {
                classes.vote(&[value], false);
                classes.vote(args, false);
            }
            Op::Subgroup(_) if !args.is_empty() => {
                classes.join(value, &args[..1]);
                classes.vote(&args[1..], false);
            }
            _ => {}
        }
    }
}
