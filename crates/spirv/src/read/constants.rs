//! Constants and specialization constants.

use prismc_ir::{Op as Ir, Scalar, Value, eval};
use spirv::{Decoration, Op};

use super::Reader;
use super::emit::Components;
use super::types::Kind;
use super::values::Meaning;
use crate::Result;
use crate::binary::Instruction;
use crate::defaults::parse_value;
use crate::error::{bail, ensure, error, unsupported};

impl Reader<'_> {
    pub(super) fn declare_constant(&mut self, inst: Instruction) -> Result<()> {
        let ty = self.ty(inst.word(0)?)?;
        let entry = match inst.op {
            Op::ConstantNull => self.filled(ty, Meaning::Null),
            Op::Undef => self.filled(ty, Meaning::Undef),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                inst.rest(2)?.iter().try_for_each(|&id| self.require_constant(id))?;
                self.construct(ty, inst.rest(2)?)?
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                self.require_constant(inst.word(2)?)?;
                self.replicate(ty, inst.word(2)?)?
            }
            Op::SpecConstantOp => return self.spec_operation(inst),
            _ => {
                let value = self.scalar_constant(inst)?;
                return self.define_leaf(inst, value);
            }
        };
        self.define(inst, entry)
    }

    /// A constant that the IR cannot evaluate is one whose value is not known yet.
    pub(super) fn carry_constant(&mut self, inst: Instruction) -> Result<()> {
        let (id, ty) = (inst.word(1)?, self.types[self.ty(inst.word(0)?)?].leaf);
        ensure!(!ty.is_void(), "Op{:?} of this type is not supported", inst.op);
        if let Some(spec_id) = self.module.decoration(id, Decoration::SpecId) {
            let stays = self.options.keep_specialization && self.options.overrides.iter().all(|set| set.0 != spec_id);
            ensure!(stays, "fixing specialization constant {spec_id} is not supported for its type");
        }
        let component = |index| self.overridable(id, ty.is_vector().then_some(index), ty.scalar, 0);
        let components: Components = (0..ty.components).map(component).collect();
        let value = self.vector(&components);
        self.define_leaf(inst, value)
    }

    /// Outside functions, every value that is no pointer is a constant.
    fn require_constant(&self, id: u32) -> Result<()> {
        ensure!(!matches!(self.ids.get(id).meaning, Meaning::Pointer(_)), "%{id} is not a constant");
        Ok(())
    }

    fn scalar_constant(&mut self, inst: Instruction) -> Result<Value> {
        let (id, kind) = (inst.word(1)?, self.types[self.ty(inst.word(0)?)?].kind);
        let Kind::Scalar { scalar, signed } = kind else { bail!("Op{:?} of this type is not supported", inst.op) };
        let bits = match (inst.op, scalar.bits()) {
            (Op::ConstantTrue | Op::SpecConstantTrue, 1) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse, 1) => 0,
            (Op::Constant | Op::SpecConstant, 64) => u64::from(inst.word(2)?) | u64::from(inst.word(3)?) << 32,
            (Op::Constant | Op::SpecConstant, 8..) => u64::from(inst.word(2)?) & scalar.mask(),
            (op, _) => bail!("Op{op:?} of type {scalar} is not supported"),
        };
        let is_spec = matches!(inst.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse);
        let Some(spec_id) = is_spec.then(|| self.module.decoration(id, Decoration::SpecId)).flatten() else {
            return Ok(self.builder.constant(scalar, bits));
        };
        if let Some((_, text)) = self.options.overrides.iter().rfind(|(id, _)| *id == spec_id) {
            let bits = parse_value(spec_id, text, scalar, signed)?;
            self.origin.frozen.insert(id, bits);
            return Ok(self.builder.constant(scalar, bits));
        }
        if !self.options.keep_specialization {
            self.origin.frozen.insert(id, bits);
            return Ok(self.builder.constant(scalar, bits));
        }
        Ok(self.overridable(id, None, scalar, bits))
    }

    fn overridable(&mut self, id: u32, component: Option<u8>, scalar: Scalar, default: u64) -> Value {
        let key = self.origin.specs.len() as u32;
        self.origin.specs.push((id, component));
        self.builder.global(Ir::Spec { key, default }, scalar.times(1))
    }

    /// Translates the operation like any other, evaluates what that emitted, and takes it out again.
    fn spec_operation(&mut self, inst: Instruction) -> Result<()> {
        let (id, opcode) = (inst.word(1)?, inst.word(2)?);
        let op = Op::from_u32(opcode).ok_or_else(|| error!("opcode {opcode} is unknown"))?;
        let operands = [&inst.operands[..2], &inst.operands[3..]].concat();
        let body = self.builder.block();
        let length_before = self.builder.func.blocks[body].len();
        self.computation(Instruction { op, at: inst.at, operands: &operands })?;
        if matches!(op, Op::CompositeExtract | Op::CompositeInsert | Op::VectorShuffle) {
            // These look through vectors of constants, and so have left nothing to evaluate.
            return Ok(());
        }
        let Meaning::Leaf(result) = self.ids.get(id).meaning else {
            bail!("Op{op:?} on aggregates is not supported here")
        };
        let (ty, mut overridable) = (self.type_of(result), false);
        let bits = self.evaluate(result, &mut overridable)?;
        self.builder.func.blocks[body].truncate(length_before);
        let component = |index: u8| match bits[usize::from(index)] {
            bits if overridable => self.overridable(id, ty.is_vector().then_some(index), ty.scalar, bits),
            bits => self.builder.constant(ty.scalar, bits),
        };
        let components: Components = (0..ty.components).map(component).collect();
        let value = self.vector(&components);
        self.define_leaf(inst, value)
    }

    /// The default value of an expression of constants.
    fn evaluate(&self, value: Value, overridable: &mut bool) -> Result<[u64; 4]> {
        let func = &self.builder.func;
        let mut args = [[0; 4]; 4];
        for (slot, &arg) in args.iter_mut().zip(func.args(value)) {
            *slot = self.evaluate(arg, overridable)?;
        }
        let (ty, mut result) = (func.ty(value), [0; 4]);
        match func[value].op {
            Ir::Undef => {}
            Ir::Const(bits) => result[0] = bits,
            Ir::Spec { default, .. } => (result[0], *overridable) = (default, true),
            Ir::Vec => result = args.map(|arg| arg[0]),
            Ir::Extract(index) => result[0] = args[0][usize::from(index)],
            Ir::Alu(alu) => {
                let operands = func.args(value).iter().zip(&args);
                let operands: Vec<_> = operands.map(|(&arg, bits)| &bits[..func.ty(arg).components.into()]).collect();
                eval::vector(alu, ty, func.ty(func.args(value)[0]), &operands, &mut result[..ty.components.into()]);
            }
            _ => unsupported!("this operation in a specialization constant"),
        }
        Ok(result)
    }

    /// The bits of an integer constant, and whether they are only a default.
    pub(super) fn integer_constant(&self, id: u32) -> Result<(u64, bool)> {
        if let Meaning::Leaf(value) = self.ids.get(id).meaning
            && self.type_of(value).scalar.is_int()
        {
            match self.builder.func[value].op {
                Ir::Const(bits) => return Ok((bits, false)),
                Ir::Spec { default, .. } => return Ok((default, true)),
                _ => {}
            }
        }
        Err(self.misuse(id, "an integer constant"))
    }

    /// A constant that the IR needs to know at compile time.
    pub(super) fn literal(&self, id: u32) -> Result<u32> {
        let (bits, overridable) = self.integer_constant(id)?;
        if overridable {
            unsupported!("an overridable specialization constant (%{id}) in this place");
        }
        Ok(bits as u32)
    }
}
