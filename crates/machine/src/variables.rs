//! Where the variables lie that a shader itself owns, and how many descriptors the others have.

use prismc_ir::{IdVec, Shader, Space, Var};

use crate::target::TargetError;

/// The descriptors that a layout leaves room for in an array without a length.
const RUNTIME_ARRAY_LENGTH: u32 = 64;

/// How many descriptors a variable gets.
pub fn descriptor_count(shader: &Shader, var: Var) -> u32 {
    shader.descriptor_array(var).map_or(1, |(_, length)| length.unwrap_or(RUNTIME_ARRAY_LENGTH))
}

pub struct VariableLayout {
    /// The offset of each in shared memory, on the stack or in the constant data.
    pub bases: IdVec<Var, u32>,
    pub shared_bytes: u64,
    /// Of one invocation.
    pub local_bytes: u64,
    pub constant_data: Vec<u8>,
}

impl VariableLayout {
    pub fn new(shader: &Shader, is_used: impl Fn(Var) -> bool) -> Self {
        let bases = IdVec::filled(shader.vars.len(), 0);
        let mut layout = Self { bases, shared_bytes: 0, local_bytes: 0, constant_data: Vec::new() };
        for (var, variable) in shader.vars.pairs().filter(|&(var, _)| is_used(var)) {
            let size = shader.types.size(variable.ty);
            layout.bases[var] = match variable.space {
                Space::Shared => layout.add_shared(size),
                Space::Local => place(&mut layout.local_bytes, size),
                Space::Constant => {
                    let base = layout.constant_data.len();
                    layout.constant_data.extend(variable.initializer.iter().flatten());
                    layout.constant_data.resize(layout.constant_data.len().next_multiple_of(16), 0);
                    base as u32
                }
                _ => 0,
            };
        }
        layout
    }

    /// Takes more shared memory, and gives its offset.
    pub fn add_shared(&mut self, size: u32) -> u32 {
        place(&mut self.shared_bytes, size)
    }

    /// An error if the hardware has less memory of either kind.
    pub fn check(&self, most_shared: u64, most_local: u64) -> Result<(), TargetError> {
        let sizes = [(self.shared_bytes, most_shared, "shared memory"), (self.local_bytes, most_local, "local arrays")];
        sizes.into_iter().find(|(bytes, limit, _)| bytes > limit).map_or(Ok(()), |(bytes, limit, what)| {
            Err(TargetError::unsupported(format!("{bytes} bytes of {what} (the limit is {limit})")))
        })
    }
}

/// Takes `size` bytes from the end of an area, aligned for the widest access that fits them.
fn place(end: &mut u64, size: u32) -> u32 {
    let start = end.next_multiple_of(size.clamp(4, 16).next_power_of_two().into());
    *end = start + u64::from(size).next_multiple_of(4);
    start as u32
}
