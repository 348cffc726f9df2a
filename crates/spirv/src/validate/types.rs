//! The operands of types.

use smallvec::SmallVec;
use spirv::{Capability, Dim, Op};

use super::Validator;
use crate::Result;
use crate::binary::Instruction;
use crate::error::{bail, ensure, error};

/// The `Sampled` operand of an image that is used without a sampler.
const STORAGE_IMAGE: u32 = 2;

impl Validator<'_> {
    pub(super) fn type_operands(&self, inst: Instruction) -> Result<()> {
        match (inst.op, inst.operands) {
            (Op::TypeInt, &[_, _, signedness]) if signedness > 1 => bail!("an integer's signedness must be 0 or 1"),
            (Op::TypeVector, &[_, _, count]) if !(2..=4).contains(&count) => {
                let allowing = [Capability::Vector16, Capability::LongVectorEXT];
                let is_allowed = allowing.into_iter().any(|it| self.module.has_capability(it));
                ensure!(is_allowed, "a vector of {count} needs a capability");
            }
            (Op::TypeMatrix, &[_, _, count]) if !(2..=4).contains(&count) => {
                bail!("a matrix cannot have {count} columns")
            }
            (Op::TypeArray, &[_, _, length]) => {
                ensure!(self.may_be_length(length), "the length of an array must be an integer constant above 0");
            }
            (Op::TypeImage, &[_, _, dim, depth, arrayed, multisampled, sampled, ..]) => {
                let is_attachment = matches!(Dim::from_u32(dim), Some(Dim::DimSubpassData | Dim::DimTileImageDataEXT));
                let is_flat = is_attachment || dim == Dim::Dim2D as u32;
                let has_layers = !matches!(Dim::from_u32(dim), Some(Dim::Dim3D | Dim::DimBuffer));
                ensure!(has_layers || arrayed == 0, "a 3D image or a texel buffer cannot be arrayed");
                ensure!(is_flat || multisampled == 0, "only a 2D image can be multisampled");
                let is_allowed = is_attachment || self.has(Capability::StorageImageMultisample);
                ensure!(
                    is_allowed || multisampled == 0 || sampled != STORAGE_IMAGE,
                    "a multisampled storage image needs the capability StorageImageMultisample"
                );
                ensure!(!is_attachment || sampled == STORAGE_IMAGE, "an attachment cannot be sampled");
                ensure!(
                    depth <= 2 && arrayed <= 1 && multisampled <= 1 && (1..=2).contains(&sampled),
                    "an operand of OpTypeImage is out of range"
                );
            }
            (Op::TypeSampledImage, &[_, id]) => {
                let image = self.module.definition(id)?;
                let takes_sampler = image.op == Op::TypeImage && image.word(6)? != STORAGE_IMAGE;
                ensure!(takes_sampler, "%{id} is no image that can be sampled");
            }
            _ => {}
        }
        Ok(())
    }

    /// Only a plain constant has a value to check.
    fn may_be_length(&self, id: u32) -> bool {
        let Some(length) = self.module.declaration(id) else { return true };
        let ty = length.operands.first().and_then(|&ty| self.module.declaration(ty));
        let Some((Op::TypeInt, &[_, _, signedness])) = ty.map(|ty| (ty.op, ty.operands)) else { return false };
        match (length.op, length.operands) {
            (Op::Constant, &[_, _, .., high]) if signedness == 1 && (high as i32) < 0 => false,
            (Op::Constant, [_, _, words @ ..]) => words.iter().any(|&word| word != 0),
            (op, _) => matches!(op, Op::SpecConstant | Op::SpecConstantOp),
        }
    }
}

/// The types that a module may declare only once: those that no decoration can tell apart.
#[derive(Default)]
pub(super) struct UniqueTypes<'a>(SmallVec<[Instruction<'a>; 32]>);

impl<'a> UniqueTypes<'a> {
    pub fn add(&mut self, inst: Instruction<'a>) {
        use Op::*;
        let is_data = matches!(inst.op, TypeVoid | TypeBool | TypeInt | TypeFloat | TypeVector | TypeMatrix);
        if is_data || matches!(inst.op, TypeImage | TypeSampler | TypeSampledImage) {
            self.0.push(inst);
        }
    }

    pub fn check(mut self) -> Result<()> {
        let meaning = |inst: &Instruction<'a>| (inst.op, &inst.operands[1..]);
        self.0.sort_by_key(meaning);
        match self.0.windows(2).find(|pair| meaning(&pair[0]) == meaning(&pair[1])) {
            Some([first, second]) => {
                Err(error!("%{} is the same type as %{}", second.operands[0], first.operands[0]).at(second.at))
            }
            _ => Ok(()),
        }
    }
}
