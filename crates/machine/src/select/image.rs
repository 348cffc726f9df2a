//! An image instruction, with its operands by name.

use prismc_ir::{ImageArg, ImageOp, ImageType, Shader, Value};

use super::{Result, unsupported};

#[derive(Clone, Copy)]
pub struct ImageAccess<'a> {
    pub value: Value,
    pub op: ImageOp,
    pub ty: ImageType,
    args: &'a [Value],
}

impl<'a> ImageAccess<'a> {
    pub fn new(shader: &'a Shader, value: Value, op: ImageOp) -> Result<Self> {
        let Some(ty) = shader.image_type(op.image) else { return unsupported("an image without a type") };
        Ok(Self { value, op, ty, args: shader.func.args(value) })
    }

    pub fn get(&self, arg: ImageArg) -> Option<Value> {
        self.op.args.get(self.args, arg)
    }

    /// What it writes, or else its result.
    pub fn texel(&self) -> Value {
        self.get(ImageArg::Data).unwrap_or(self.value)
    }
}
