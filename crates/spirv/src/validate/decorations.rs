//! Where a decoration may stand, and how often.

use smallvec::SmallVec;
use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::Validator;
use crate::Result;
use crate::binary::Instruction;
use crate::error::ensure;

impl Validator<'_> {
    /// Checks all that decorates a type, a constant or a variable, be it directly or through a group.
    pub(super) fn decorations(&mut self, id: u32, declaration: Instruction) -> Result<()> {
        let mut seen = SmallVec::<[(Option<u32>, Decoration); 64]>::new();
        for decorated in self.module.decorations(id) {
            let kind = decorated.kind;
            match decorated.member {
                Some(_) => ensure!(may_decorate_member(kind), "{kind:?} cannot decorate a member"),
                None => {
                    ensure!(may_decorate(kind, declaration.op), "{kind:?} cannot decorate an Op{:?}", declaration.op)
                }
            }
            let is_gone = kind == Decoration::BufferBlock && self.module.minor_version() > 3;
            ensure!(!is_gone, "BufferBlock needs SPIR-V 1.3 or earlier");
            if kind == Decoration::BuiltIn {
                let is_size = decorated.value() == BuiltIn::WorkgroupSize as u32;
                ensure!(
                    is_size == declaration.op.is_constant(),
                    "WorkgroupSize is a constant, and no other builtin is"
                );
            }
            if kind == Decoration::NonWritable && declaration.op == Op::Variable {
                ensure!(self.may_be_written(declaration)?, "%{id} is NonWritable, and is no buffer or image");
            }
            if kind != Decoration::UserSemantic {
                seen.push((decorated.member, kind));
            }
        }
        seen.sort_unstable();
        for pair in seen.windows(2) {
            let whose = if pair[0].0.is_some() { "a member of " } else { "" };
            ensure!(pair[0] != pair[1], "{whose}%{id} has the decoration {:?} twice", pair[0].1);
        }
        match (declaration.op, declaration.operands) {
            (Op::TypeStruct, [_, members @ ..]) => return self.structure(id, members, &seen),
            (Op::TypeArray | Op::TypeRuntimeArray, [_, element, ..]) => {
                self.blocks.extend(self.blocks.get(element).map(|&kind| (id, kind)));
            }
            _ => {}
        }
        Ok(())
    }

    /// `seen` has the decorations of the structure and of its members, sorted.
    fn structure(&mut self, id: u32, members: &[u32], seen: &[(Option<u32>, Decoration)]) -> Result<()> {
        let has = |member: Option<u32>, kind| seen.binary_search(&(member, kind)).is_ok();
        let (is_block, has_builtins) = (has(None, Decoration::Block), has(Some(0), Decoration::BuiltIn));
        ensure!(!is_block || !has(None, Decoration::BufferBlock), "%{id} is both a Block and a BufferBlock");
        ensure!(is_block || !has_builtins, "%{id} has builtins, and is no Block");
        for member in (0..members.len() as u32).map(Some) {
            ensure!(has(member, Decoration::BuiltIn) == has_builtins, "all members of %{id} must be builtins, or none");
            ensure!(
                !has(member, Decoration::MatrixStride)
                    || has(member, Decoration::RowMajor) != has(member, Decoration::ColMajor),
                "a matrix in %{id} is neither RowMajor nor ColMajor, or both"
            );
        }
        let kind = [Decoration::Block, Decoration::BufferBlock].into_iter().find(|&kind| has(None, kind));
        let holds_block = members.iter().any(|member| self.blocks.contains_key(member));
        ensure!(kind.is_none() || !holds_block, "the block %{id} has a block as a member");
        if kind.is_some() || holds_block {
            self.blocks.insert(id, kind);
        }
        Ok(())
    }

    fn may_be_written(&self, variable: Instruction) -> Result<bool> {
        use StorageClass::*;
        let pointee = self.module.definition(variable.word(0)?)?.operands.get(2);
        let block = pointee.and_then(|pointee| *self.blocks.get(pointee)?);
        Ok(match StorageClass::from_u32(variable.word(2)?) {
            Some(Uniform) => block.is_some(),
            Some(StorageBuffer) => block == Some(Decoration::Block),
            Some(Input | Output | Workgroup | PushConstant) => false,
            _ => true,
        })
    }
}

fn may_decorate(decoration: Decoration, target: Op) -> bool {
    use Decoration::*;
    match decoration {
        SpecId => matches!(target, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse),
        Block | BufferBlock | GLSLShared | GLSLPacked | CPacked => target == Op::TypeStruct,
        ArrayStride => {
            matches!(target, Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeUntypedPointerKHR)
        }
        BuiltIn => target == Op::Variable || target.is_constant(),
        Location | Component | Index | Binding | DescriptorSet | InputAttachmentIndex | Invariant | Constant | Flat
        | NoPerspective | Centroid | Sample | Patch | PerPrimitiveEXT | XfbBuffer | XfbStride | NonWritable
        | NonReadable | Restrict | Aliased | RestrictPointer | AliasedPointer | Coherent | Volatile => {
            target == Op::Variable
        }
        RelaxedPrecision | Uniform | UniformId => !target.is_type(),
        RowMajor | ColMajor | MatrixStride | FPRoundingMode => false,
        _ => true,
    }
}

fn may_decorate_member(decoration: Decoration) -> bool {
    use Decoration::*;
    let is_of_types = matches!(decoration, Block | BufferBlock | GLSLShared | GLSLPacked | CPacked | ArrayStride);
    let is_of_variables = matches!(
        decoration,
        Binding | DescriptorSet | Index | InputAttachmentIndex | Aliased | Constant | RestrictPointer | AliasedPointer
    );
    let is_of_values = matches!(
        decoration,
        SpecId | Uniform | NonUniform | NoContraction | FPRoundingMode | FPFastMathMode | NoSignedWrap | NoUnsignedWrap
    );
    !(is_of_types || is_of_variables || is_of_values)
}
